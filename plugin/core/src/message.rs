//! Raw evidence: who said what, when, in which session.

use jiff::Timestamp;

use crate::{
    audience::Origin,
    id::{MessageId, digest},
    named_enum,
};

/// The speaker of a chat that has only one human in it.
pub const USER: &str = "user";
pub const ASSISTANT: &str = "assistant";
/// The source of turns that were stored as they were said.
pub const LIVE_SOURCE: &str = "live";
/// The source of what was given to be kept, and not just said.
pub const TOLD_SOURCE: &str = "remember";
/// Followed by a path, the source of a file's paragraphs.
pub const FILE_SOURCE: &str = "file:";
/// The source of observations that are not to be recalled.
pub const UNRECALLED_SOURCE: &str = "state";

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

#[derive(Clone, Debug, PartialEq)]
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
    pub opaque: bool,
    /// The namespace of `source_id`.
    pub source: String,
    pub source_id: Option<String>,
    pub text: String,
}

impl Message {
    /// Recognises the same words under another id.
    pub fn digest(&self) -> i64 {
        digest(&[&self.origin.agent, &self.origin.identity().unwrap_or_default(), self.role.into(), &self.text])
    }

    /// Whether it is a paragraph of a file.
    pub fn is_document(&self) -> bool {
        self.source.starts_with(FILE_SOURCE)
    }

    /// Its text without the heading that it stood under.
    pub fn body(&self) -> &str {
        self.text.strip_prefix("# ").and_then(|rest| rest.split_once('\n')).map_or(&self.text, |(_, body)| body.trim())
    }

    /// The id by which whoever supplied the message knows it.
    pub fn given_id(&self) -> String {
        self.source_id.clone().unwrap_or_else(|| self.id.to_string())
    }
}

/// What is kept of a forgotten message, so that it cannot come back.
#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
pub struct Tombstone {
    pub id: MessageId,
    /// A hash of its words, which looks like an id so that JSON readers keep all its digits.
    pub digest: MessageId,
    pub time: Timestamp,
    pub turn: MessageId,
}

impl Tombstone {
    pub fn of(message: &Message) -> Self {
        Self { id: message.id, digest: MessageId(message.digest()), time: message.time, turn: message.turn }
    }
}
