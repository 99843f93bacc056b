//! Raw evidence: who said what, when, in which session.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::{MessageId, Origin, id::named_enum};

/// The speaker of a chat that has only one human in it.
pub const USER: &str = "user";
pub const ASSISTANT: &str = "assistant";

named_enum! {
    #[derive(Default)]
    pub enum Role {
        #[default]
        User,
        Assistant,
        Tool,
        /// A task from an issue tracker.
        Task,
        /// What Causeway itself observed of a run.
        Observer,
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Message {
    pub id: MessageId,
    pub origin: Origin,
    pub project: Option<String>,
    pub session: String,
    /// Shared by the messages of one turn, which is the unit that `forget` erases.
    pub turn: MessageId,
    pub time: Timestamp,
    pub role: Role,
    pub speaker: String,
    /// Untrusted text can be searched for, but is never injected and yields no facts.
    pub trusted: bool,
    /// A reply whose runtime hides what it read. It is recalled as what the assistant said, and gives no fact.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub opaque: bool,
    /// The namespace of `source_id`.
    pub source: String,
    pub source_id: Option<String>,
    pub text: String,
}

impl Message {
    /// The id by which whoever supplied the message knows it.
    pub fn given_id(&self) -> String {
        self.source_id.clone().unwrap_or_else(|| self.id.to_string())
    }
}
