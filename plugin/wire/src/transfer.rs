//! Import and export.

use std::{collections::BTreeMap, path::PathBuf};

use causeway_core::Moment;
use serde::{Deserialize, Serialize};

pub const MIN_TURNS: usize = 2;

pub const MIN_LENGTH: usize = 200;

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct Import {
    pub paths: Vec<PathBuf>,
    pub dry_run: bool,
    /// Whose memory it becomes. Of an export, only this agent's part is taken.
    pub agent: Option<String>,
    pub since: Option<Moment>,
    pub max_files: Option<usize>,
    /// The most lines or records to read of each file.
    pub max_lines: Option<usize>,
    /// Leaves out the paths and conversation titles that hold one of these. `*` and `?` are wildcards.
    pub exclude: Vec<String>,
    /// The fewest prompts in a conversation of a chat export.
    pub min_turns: Option<usize>,
    /// The fewest characters in it.
    pub min_length: Option<usize>,
    pub keep_all: bool,
}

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

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Broken {
    pub file: String,
    /// Such as "line 12". None when the whole file is meant.
    pub place: Option<String>,
    pub cause: String,
}

impl std::fmt::Display for Broken {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        match &self.place {
            Some(place) => write!(f, "{}, {place}: {}", self.file, self.cause),
            None => write!(f, "{}: {}", self.file, self.cause),
        }
    }
}

#[derive(Debug, Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Imported {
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

impl Imported {
    pub fn skip(&mut self, why: Skip, count: usize) {
        if count > 0 {
            *self.skipped.entry(why).or_default() += count;
        }
    }
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Export {
    pub path: PathBuf,
}

#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Exported {
    pub messages: usize,
    pub facts: usize,
    pub links: usize,
    pub forgotten: usize,
}
