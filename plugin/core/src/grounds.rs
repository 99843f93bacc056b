//! What a written fact rests on beside its quote, and how a fact ends.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::{id::MessageId, named_enum};

/// Words that stand in a message.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Quote {
    pub message: MessageId,
    pub quote: String,
}

named_enum! {
    pub enum Ending { Done, Cancelled, Withdrawn, Ended }
}

impl Ending {
    /// Its name among a language's labels.
    pub fn label(self) -> &'static str {
        match self {
            Self::Done => "is_done",
            Self::Cancelled => "cancelled",
            Self::Withdrawn => "withdrawn",
            Self::Ended => "ended",
        }
    }
}

/// The end of a fact that nothing has replaced.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Closure {
    #[serde(rename = "as")]
    pub how: Ending,
    pub time: Timestamp,
    /// None if its date passed, or the user closed it by hand.
    pub by: Option<Quote>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Grounds {
    /// The quotes that it needs beside its first.
    pub also: Vec<Quote>,
    /// Every message that its text has words from, cited or not. It is forgotten with any of them.
    pub derived: Vec<MessageId>,
    /// The messages that only its cues or aliases have words from.
    pub hinted: Vec<MessageId>,
    pub closed: Option<Closure>,
}

impl Grounds {
    pub fn closer(&self) -> Option<MessageId> {
        Some(self.closed.as_ref()?.by.as_ref()?.message)
    }

    /// A message may come more than once.
    pub fn messages(&self) -> impl Iterator<Item = MessageId> {
        let cited = self.also.iter().map(|quote| quote.message);
        cited.chain(self.derived.iter().chain(&self.hinted).copied()).chain(self.closer())
    }

    pub(crate) fn texts_mut(&mut self) -> impl Iterator<Item = &mut String> {
        let Self { also, closed, derived: _, hinted: _ } = self;
        also.iter_mut().chain(closed.iter_mut().flat_map(|closed| &mut closed.by)).map(|quote| &mut quote.quote)
    }
}
