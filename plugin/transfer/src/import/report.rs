//! What an import says of the input that it could not read.

use std::path::PathBuf;

use causeway_core::{Error, Result, text};
use causeway_wire::{Broken, Imported, Skip};

/// Broken records beyond this many are only counted.
const MOST_LISTED: usize = 100;

pub(super) const UNKNOWN: &str = "nothing here is in a known format: transcripts, Markdown notes, fact lists, ChatGPT or \
    Claude exports, Claude Code sessions, Beads, gbrain, a history file or a Causeway export";

pub(super) fn note_broken(imported: &mut Imported, file: &str, place: Option<String>, cause: &str) {
    imported.broken += 1;
    if imported.problems.len() < MOST_LISTED {
        // A parser's message can quote the record.
        let cause = text::clip(&text::one_line(&text::mask(text::head(cause, 10_000))), 300);
        imported.problems.push(Broken { file: file.into(), place, cause });
    }
}

/// An import that could read nothing at all is an error.
pub(super) fn or_refusal(imported: Imported, paths: &[PathBuf]) -> Result<Imported> {
    let was_chosen =
        imported.skipped.keys().any(|why| !matches!(why, Skip::UnknownFile | Skip::NotMemory | Skip::NotProse));
    if imported.interrupted
        || was_chosen
        || imported.added + imported.duplicates + imported.replaced + imported.facts > 0
    {
        return Ok(imported);
    }
    match imported.problems.first() {
        Some(first) if imported.broken > 1 => {
            Err(Error::Invalid(format!("{first} (and {} more problems)", imported.broken - 1)))
        }
        Some(first) => Err(Error::Invalid(first.to_string())),
        None if imported.files.is_empty() => {
            let paths: Vec<_> = paths.iter().map(|path| path.display().to_string()).collect();
            Err(Error::Invalid(format!("{}: {UNKNOWN}", paths.join(", "))))
        }
        None => Ok(imported),
    }
}
