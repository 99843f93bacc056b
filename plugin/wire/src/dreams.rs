//! Dreams, the vault, the briefing and skills.

use std::path::PathBuf;

use causeway_core::{FactId, MessageId, named_enum};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

named_enum! {
    pub enum Dream { Nightly, Weekly }
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub struct DreamNow {
    pub dream: Dream,
    #[serde(default)]
    pub dry_run: bool,
}

/// What a dream did, or in a dry run would do. The counts are those of all audiences.
#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Dreamt {
    pub dream: Dream,
    pub dry_run: bool,
    /// The facts that changed since the last dream.
    pub facts: usize,
    /// Summaries written, rewritten or withdrawn.
    pub summaries: usize,
    pub links: usize,
    pub conflicts: usize,
    /// The caller's commitments that are past their date.
    pub overdue: Vec<String>,
    /// The caller's facts whose cause no longer holds. Only the weekly dream looks for them.
    pub stale: Vec<String>,
    pub vaults: Vec<Written>,
    /// Why a vault could not be kept current.
    pub failures: Vec<String>,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub struct WriteVault {
    pub path: Option<PathBuf>,
    #[serde(default)]
    pub dry_run: bool,
}

/// What writing a vault did, or in a dry run would do.
#[derive(Debug, Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Written {
    pub path: PathBuf,
    pub pages: usize,
    pub written: usize,
    pub removed: usize,
    /// Into the archive or out of it.
    pub moved: Vec<Move>,
    /// The user's lines that were taken into memory.
    pub learned: usize,
    /// Pages whose place holds a file that is not ours.
    pub skipped: Vec<String>,
    /// Files that are not text, and were left as they are.
    pub unreadable: Vec<String>,
    /// Copies of our pages under other names. They are not kept current, and `forget` does not reach them.
    pub strays: Vec<String>,
}

#[derive(Debug, Serialize)]
pub struct Move {
    pub from: String,
    pub to: String,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub struct Archive {
    pub path: Option<PathBuf>,
    #[serde(default)]
    pub dry_run: bool,
}

#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Archived {
    pub dry_run: bool,
    pub path: PathBuf,
    pub moved: Vec<Move>,
    pub temperature: Temperature,
}

/// Counts of messages.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct Temperature {
    pub hot: usize,
    pub warm: usize,
    pub cold: usize,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Brief {}

#[derive(Debug, Serialize)]
pub struct Briefing {
    pub text: String,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct LatestRuns {
    pub limit: Option<usize>,
}

#[derive(Debug, Serialize)]
pub struct AfterAction {
    pub id: MessageId,
    pub time: Timestamp,
    pub session: String,
    pub points: Vec<String>,
}

#[derive(Debug, Serialize)]
pub struct AfterActions {
    /// Newest first.
    pub runs: Vec<AfterAction>,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct MakeSkill {
    /// A lesson's id, or words of it.
    pub lesson: String,
    pub name: Option<String>,
    /// The folder of skills. Default: `skills` in the workspace.
    pub into: Option<PathBuf>,
}

#[derive(Debug, Serialize)]
pub struct Skill {
    pub name: String,
    pub path: PathBuf,
    pub lesson: FactId,
}
