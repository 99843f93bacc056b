//! Counts, and what is wrong.

use std::{collections::BTreeMap, path::PathBuf};

use causeway_core::{State, Status, Trouble};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::{
    dreams::{Dream, Temperature},
    review::Spending,
};

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct GetStatus {}

#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Report {
    pub audience: String,
    pub messages: usize,
    pub facts: usize,
    pub facts_by_status: BTreeMap<Status, usize>,
    pub links: usize,
    pub conflicts: usize,
    /// Standing rules that do not fit their budget.
    pub rule_overflow: usize,
    pub problems: Vec<Problem>,
    /// What the engine found, of which the host makes `problems`.
    #[serde(skip)]
    pub troubles: Vec<Trouble>,
    /// Only the owner sees what concerns the whole brain.
    #[serde(flatten)]
    pub whole: Option<FileStatus>,
}

#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct FileStatus {
    pub path: PathBuf,
    pub bytes: u64,
    pub format: u32,
    pub model: String,
    /// Whether recall has vectors, or words alone.
    pub semantic: bool,
    pub backlog: Backlog,
    pub review: Spending,
    pub backups: usize,
    /// The direct chats whose memory is apart from the owner's, while no direct chat is known as theirs.
    pub strangers: Vec<String>,
    /// When the last turn was said that the hooks stored.
    pub last_capture: Option<Timestamp>,
    #[serde(flatten)]
    pub vitals: Vitals,
}

#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Backlog {
    pub embed: usize,
    pub extract: usize,
    pub review: usize,
    /// Imported messages, and those that the model kept failing on. They wait for `review run`.
    pub unreviewed: usize,
    /// Messages that the disk has refused so far.
    pub unsaved: usize,
}

#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Vitals {
    pub temperature: Temperature,
    /// What was added in the last `day`, `week` and `month`.
    pub growth: BTreeMap<&'static str, Growth>,
    pub lessons: usize,
    pub dreams: BTreeMap<Dream, LastDream>,
    pub working_state: Vec<State>,
    pub vault: Option<PathBuf>,
}

#[derive(Debug, Serialize)]
pub struct Growth {
    pub messages: usize,
    pub facts: usize,
}

#[derive(Debug, Serialize)]
pub struct LastDream {
    pub last: Option<Timestamp>,
    /// None when dreams are off. In the past, it waits for a running gateway.
    pub next: Option<Timestamp>,
}

/// Something that is off, blocked or behind, with its fix.
#[derive(Clone, Debug, Serialize)]
pub struct Problem {
    pub code: &'static str,
    pub message: String,
    pub fix: String,
    /// Advice, while memory works.
    pub advisory: bool,
}

impl Problem {
    pub fn new(code: &'static str, message: impl Into<String>, fix: impl Into<String>) -> Self {
        Self { code, message: message.into(), fix: fix.into(), advisory: false }
    }

    pub fn advisory(self) -> Self {
        Self { advisory: true, ..self }
    }
}
