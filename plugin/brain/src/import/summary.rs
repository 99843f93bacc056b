//! What an import did, and what it left out and why.

use std::{collections::BTreeMap, fmt, path::PathBuf};

use serde::Serialize;

use crate::{Error, Result, text};

/// Broken records beyond this many are only counted.
const MOST_LISTED: usize = 100;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "camelCase")]
pub enum Skip {
    UnknownFile,
    NotMemory,
    Generated,
    Excluded,
    OverMaxFiles,
    OverMaxLines,
    TooOld,
    FewTurns,
    TooShort,
    Private,
    OtherBranch,
    NotProse,
    Deleted,
    Forgotten,
    OtherAgent,
    NoEvidence,
}

impl Skip {
    /// What is counted, and why it was left out.
    pub fn reason(self) -> &'static str {
        match self {
            Self::UnknownFile => "files in no known format",
            Self::NotMemory => "files and folders that are not memory (name one to import it)",
            Self::Generated => "generated files and passages, which are not evidence",
            Self::Excluded => "paths and conversations that match --exclude",
            Self::OverMaxFiles => "files past --max-files",
            Self::OverMaxLines => "files cut short by --max-lines",
            Self::TooOld => "messages from before --since",
            Self::FewTurns => "conversations under --min-turns",
            Self::TooShort => "conversations under --min-length",
            Self::Private => "conversations and prompts that are not to be remembered",
            Self::OtherBranch => "entries on a branch that was edited away",
            Self::NotProse => "records with nothing said: tool calls, thoughts, hidden context, metadata",
            Self::Deleted => "records and sessions that were deleted or retired at the source",
            Self::Forgotten => "messages that were forgotten",
            Self::OtherAgent => "messages of other agents",
            Self::NoEvidence => "facts and links whose evidence or other end is not here",
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Broken {
    pub file: String,
    /// Such as "line 12". None when the whole file is meant.
    pub place: Option<String>,
    pub cause: String,
}

impl fmt::Display for Broken {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match &self.place {
            Some(place) => write!(f, "{}, {place}: {}", self.file, self.cause),
            None => write!(f, "{}: {}", self.file, self.cause),
        }
    }
}

#[derive(Debug, Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Summary {
    pub dry_run: bool,
    pub interrupted: bool,
    /// How many files were read, by format.
    pub files: BTreeMap<&'static str, usize>,
    pub added: usize,
    pub duplicates: usize,
    /// Older text of notes and tasks that was taken out.
    pub replaced: usize,
    /// Those that came with the source. Others are extracted afterwards.
    pub facts: usize,
    pub links: usize,
    pub skipped: BTreeMap<Skip, usize>,
    pub broken: usize,
    /// The first of what was broken.
    pub problems: Vec<Broken>,
}

impl Summary {
    pub(super) fn skip(&mut self, why: Skip, count: usize) {
        if count > 0 {
            *self.skipped.entry(why).or_default() += count;
        }
    }

    pub(super) fn note_broken(&mut self, file: &str, place: Option<String>, cause: &str) {
        self.broken += 1;
        if self.problems.len() < MOST_LISTED {
            // A parser's message can quote the record.
            let cause = text::clip(&text::one_line(&text::mask(text::head(cause, 10_000))), 300);
            self.problems.push(Broken { file: file.into(), place, cause });
        }
    }

    /// An import that could read nothing at all is an error.
    pub(super) fn or_refusal(self, paths: &[PathBuf]) -> Result<Self> {
        let was_chosen =
            self.skipped.keys().any(|why| !matches!(why, Skip::UnknownFile | Skip::NotMemory | Skip::NotProse));
        if self.interrupted || was_chosen || self.added + self.duplicates + self.replaced + self.facts > 0 {
            return Ok(self);
        }
        match self.problems.first() {
            Some(first) if self.broken > 1 => {
                Err(Error::Invalid(format!("{first} (and {} more problems)", self.broken - 1)))
            }
            Some(first) => Err(Error::Invalid(first.to_string())),
            None if self.files.is_empty() => {
                let paths: Vec<_> = paths.iter().map(|path| path.display().to_string()).collect();
                Err(Error::Invalid(format!("{}: {UNKNOWN}", paths.join(", "))))
            }
            None => Ok(self),
        }
    }
}

pub(super) const UNKNOWN: &str = "nothing here is in a known format: transcripts, Markdown notes, fact lists, ChatGPT or \
    Claude exports, Claude Code sessions, Beads, gbrain, a history file or a Causeway export";
