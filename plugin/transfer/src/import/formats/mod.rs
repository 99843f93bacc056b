//! One file a format.

mod beads;
mod causeway;
mod chatgpt;
mod claude;
mod claude_code;
mod fact_list;
mod gbrain;
mod history;
mod notes;

use std::path::{Path, PathBuf};

use super::{Importer, input::lower_name};

pub(super) use beads::Beads;
pub use claude_code::repository_key;
pub(super) use fact_list::FactFiles;
pub(super) use notes::{Notes, is_markdown};

/// The first that recognises a file reads it: notes come before these, and lists of facts after.
/// Those whose records can hold any JSON come early.
pub(super) const OTHERS: &[&dyn Importer] = &[
    &gbrain::Gbrain,
    &causeway::Causeway,
    &claude::Claude,
    &claude_code::ClaudeCode,
    &chatgpt::ChatGpt,
    &Beads,
    &history::History,
];

/// Whether this is where a chat export keeps its conversations.
pub(super) fn is_conversations(path: &Path) -> bool {
    let name = lower_name(path);
    name.starts_with("conversations") && name.ends_with(".json")
}

/// Whether a chat export keeps anything to be remembered here. All else is attachments and settings.
pub(super) fn is_of_export(path: &Path) -> bool {
    is_conversations(path) || lower_name(path) == "memories.json"
}

/// The conversations of an unpacked chat export, which has one of these files beside them.
fn conversations_in(folder: &Path, companions: &[&str]) -> Option<Vec<PathBuf>> {
    companions.iter().find(|name| folder.join(name).is_file())?;
    let files: Vec<_> =
        folder.read_dir().ok()?.flatten().map(|entry| entry.path()).filter(|path| is_of_export(path)).collect();
    (!files.is_empty()).then_some(files)
}
