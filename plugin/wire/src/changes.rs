//! Adding to memory, putting it right, and erasing.

use causeway_core::{FactId, MessageId, Moment, Role};
use serde::{Deserialize, Serialize};

use crate::records::{FactView, RecordKind, StatementRecord};

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Ingest {
    pub messages: Vec<Given>,
    /// The namespace of the ids.
    pub source: Option<String>,
}

#[derive(Debug, Deserialize)]
pub struct Given {
    pub id: String,
    pub session: String,
    pub time: Moment,
    pub speaker: String,
    pub text: String,
    #[serde(default)]
    pub role: Role,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
pub struct Ingested {
    pub added: usize,
    pub duplicates: usize,
}

/// On whose word something is remembered.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Vouch {
    #[default]
    User,
    /// The agent thought it worth keeping. It cannot override the user, or set a rule.
    Agent,
}

#[derive(Debug, Default, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub struct Remember {
    pub text: String,
    /// Makes `text` the value of this key, in place of any earlier one.
    pub key: Option<String>,
    pub kind: Option<RecordKind>,
    #[serde(default)]
    pub tags: Vec<String>,
    /// Give it to the model in every turn.
    #[serde(default)]
    pub pin: bool,
    /// Only show the structure that the rules find in the text.
    #[serde(default)]
    pub dry_run: bool,
    #[serde(skip)]
    pub vouch: Vouch,
    /// The words are the agent's, from sources that are unknown or not to be trusted. They set no rule.
    #[serde(skip)]
    pub opaque: bool,
    /// The run in which it is told. The note is part of that turn, and is forgotten with it.
    #[serde(skip)]
    pub run: Option<String>,
}

#[derive(Debug, Serialize)]
#[serde(untagged)]
pub enum Remembered {
    Stored { facts: Vec<FactView> },
    Found { facts: Vec<StatementRecord> },
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Correct {
    pub id: FactId,
    pub text: String,
    #[serde(skip)]
    pub vouch: Vouch,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Pin {
    pub id: FactId,
    pub pinned: Option<bool>,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Resolve {
    /// The side of a conflict that is right.
    pub keep: FactId,
    /// Both sides are true.
    #[serde(default)]
    pub both: bool,
}

/// Several selectors narrow each other.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub struct Forget {
    #[serde(default)]
    pub ids: Vec<String>,
    pub session: Option<String>,
    /// A speaker's name, or `channel:senderId`.
    pub person: Option<String>,
    pub since: Option<Moment>,
    pub until: Option<Moment>,
    #[serde(default)]
    pub dry_run: bool,
    /// The agent asks, in a turn that will itself be captured.
    #[serde(skip)]
    pub is_in_turn: bool,
}

#[derive(Debug, Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Forgotten {
    pub dry_run: bool,
    pub turns: usize,
    pub messages: usize,
    pub facts: usize,
    pub ids: Vec<MessageId>,
    /// In a dry run, the start of the first messages that the caller may read.
    pub preview: Vec<String>,
    /// In a dry run, each fact that goes.
    pub lost_facts: Vec<String>,
    /// The earlier values that hold again.
    pub revived: Vec<String>,
    /// Later messages that repeat the words. They stay, unless their ids are added.
    pub repeats: Vec<Repeat>,
    /// Copies that may still hold the text.
    pub unreachable: Vec<String>,
}

#[derive(Debug, Serialize)]
pub struct Repeat {
    pub id: MessageId,
    /// Its start, in a dry run.
    pub text: String,
}
