//! Backups, checks, repairs and background work.

use std::path::PathBuf;

use causeway_core::Trouble;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::status::Problem;

#[derive(Debug, Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct MakeBackup {
    /// A new file to write, in place of a rotating backup.
    pub to: Option<PathBuf>,
}

#[derive(Clone, Debug, Serialize)]
pub struct Backup {
    pub path: PathBuf,
    pub time: Timestamp,
    pub bytes: u64,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ListBackups {}

#[derive(Debug, Serialize)]
pub struct Backups {
    /// Newest first.
    pub backups: Vec<Backup>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Restore {
    /// Without it, the newest good backup.
    pub from: Option<PathBuf>,
}

#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Restored {
    pub from: PathBuf,
    /// Where the brain that was replaced is kept.
    pub set_aside: PathBuf,
    pub messages: usize,
    /// Messages that the replaced brain had and this one lacks.
    pub left_behind: usize,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Check {}

#[derive(Debug, Serialize)]
pub struct Checked {
    /// Whether the file and its index are whole.
    pub sound: bool,
    pub problems: Vec<Problem>,
    /// What the engine found, of which the host makes `problems`.
    #[serde(skip)]
    pub troubles: Vec<Trouble>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Repair {
    /// Derive the index again even if it looks whole.
    #[serde(default)]
    pub rebuild: bool,
}

#[derive(Debug, Serialize)]
pub struct Repaired {
    /// One sentence for each thing that was done.
    pub done: Vec<String>,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Tick {}

#[derive(Debug, Serialize)]
pub struct Ticked {
    pub ran: Vec<String>,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub struct Settle {
    pub timeout_ms: Option<u32>,
}

#[derive(Debug, Serialize)]
pub struct Done {}
