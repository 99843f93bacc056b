//! Seeing what is known and what changed, and putting it right.

use causeway_core::{Author, Ending, FactId, Moment, Period, named_enum};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::records::{FactView, RecordKind};

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct GetStanding {}

/// What the model is given in every turn.
#[derive(Debug, Serialize)]
pub struct StandingBlock {
    /// As it goes into the system prompt, with the briefing.
    pub text: String,
    /// Those that have room, the most harmful to miss first.
    pub facts: Vec<FactView>,
    /// Those that have none. They are still found when they bear on a prompt.
    pub overflow: Vec<FactView>,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct GetAgenda {}

#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct AgendaItem {
    /// When it next falls, or was due.
    pub on: Option<Period>,
    pub is_overdue: bool,
    #[serde(flatten)]
    pub fact: FactView,
}

#[derive(Debug, Serialize)]
pub struct Agenda {
    /// What falls in the next month; then what is overdue, the to-dos with no date, and what falls later.
    pub items: Vec<AgendaItem>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ListChanges {
    pub since: Option<Moment>,
    pub limit: Option<usize>,
}

named_enum! {
    pub enum ChangeKind { Learned, Replaced, Closed, Dropped, Pinned, Unpinned, Regraded, Settled }
}

#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Change {
    /// Its number in the log.
    pub number: i64,
    pub time: Timestamp,
    pub author: Author,
    pub what: ChangeKind,
    pub fact: FactView,
    /// What that fact took the place of.
    pub replaced: Vec<FactView>,
    /// The words that it rests on.
    pub quotes: Vec<String>,
    /// False once it is undone, or a later change has built on it.
    pub can_undo: bool,
    pub is_undone: bool,
}

#[derive(Debug, Serialize)]
pub struct ChangeList {
    /// Newest first.
    pub changes: Vec<Change>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Undo {
    /// Default: the last change that can be undone.
    pub number: Option<i64>,
}

/// What is not given stays as it is.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct EditFact {
    pub id: FactId,
    pub kind: Option<RecordKind>,
    pub weight: Option<u8>,
    pub close: Option<Ending>,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct RenameEntity {
    /// A name, an alias or an id.
    pub name: String,
    pub to: String,
}

#[derive(Debug, Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Pause {
    /// Leave it out only to ask.
    pub paused: Option<bool>,
    /// For the owner: `channel:id`, or the key of a terminal or web session. Default: the caller's own chat.
    pub chat: Option<String>,
}

#[derive(Debug, Serialize)]
pub struct Paused {
    pub paused: bool,
    /// No message has come from the chat that was named, so the name may be wrong.
    pub unknown: bool,
}
