//! Who may read what. Rows record only their origin; the audience is worked out when they are read,
//! so that naming an owner later also repairs the past.

use std::fmt;

use serde::{Deserialize, Serialize};

pub const MAIN_AGENT: &str = "main";

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Origin {
    pub agent: String,
    #[serde(flatten)]
    pub place: Place,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(tag = "place", rename_all = "lowercase")]
pub enum Place {
    /// The owner's own terminal, web chat or files.
    Local,
    Direct {
        channel: String,
        sender: String,
    },
    /// Any chat that is not known to be direct.
    Group {
        channel: String,
        chat: String,
        sender: String,
    },
}

impl Origin {
    pub fn local(agent: &str) -> Self {
        Self { agent: agent.to_owned(), place: Place::Local }
    }

    pub fn group_sender(&self) -> Option<&str> {
        match &self.place {
            Place::Group { sender, .. } => Some(sender),
            _ => None,
        }
    }

    /// The channel, and the id of the group or of the one person in the chat.
    pub fn chat(&self) -> Option<(&str, &str)> {
        match &self.place {
            Place::Local => None,
            Place::Direct { channel, sender: id } | Place::Group { channel, chat: id, .. } => Some((channel, id)),
        }
    }

    /// The sender as `channel:id`.
    pub fn identity(&self) -> Option<String> {
        match &self.place {
            Place::Local => None,
            Place::Direct { channel, sender } | Place::Group { channel, sender, .. } => {
                Some(format!("{channel}:{sender}"))
            }
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Audience {
    Owner,
    Person(String),
    Chat(String),
}

impl fmt::Display for Audience {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Owner => f.write_str("owner"),
            Self::Person(identity) => write!(f, "person {identity}"),
            Self::Chat(identity) => write!(f, "chat {identity}"),
        }
    }
}

/// One body of memory. Nothing is ever read across scopes.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Scope {
    /// The agent, or the first agent of its pool.
    pub agent: String,
    pub audience: Audience,
}
