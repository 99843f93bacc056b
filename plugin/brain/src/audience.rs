//! Who may read what. Rows record only their origin; the audience is worked out when they are read,
//! so that naming an owner later also repairs the past.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::{Config, Error, Result};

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

    pub(crate) fn group_sender(&self) -> Option<&str> {
        match &self.place {
            Place::Group { sender, .. } => Some(sender),
            _ => None,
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
pub(crate) struct Scope {
    /// The agent, or the first agent of its pool.
    pub agent: String,
    pub audience: Audience,
}

/// Whether a list of `channel:id` entries names this id. A bare id counts on any channel.
fn lists(entries: &[String], channel: &str, id: &str) -> bool {
    entries.iter().map(|entry| entry.trim()).any(|entry| {
        entry == id
            || entry.split_once(':').is_some_and(|(on, listed)| on.eq_ignore_ascii_case(channel) && listed == id)
    })
}

impl Config {
    pub fn audience(&self, place: &Place) -> Audience {
        match place {
            Place::Direct { channel, sender } if !lists(self.owners(), channel, sender) => {
                Audience::Person(format!("{channel}:{sender}"))
            }
            Place::Group { channel, chat, .. } if !lists(&self.owner_chats, channel, chat) => {
                Audience::Chat(format!("{channel}:{chat}"))
            }
            _ => Audience::Owner,
        }
    }

    pub(crate) fn scope(&self, origin: &Origin) -> Scope {
        let pool = self.pools.iter().find(|pool| pool.contains(&origin.agent));
        Scope { agent: pool.map_or(&origin.agent, |pool| &pool[0]).clone(), audience: self.audience(&origin.place) }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Access {
    /// With the reason, for the error message.
    None(&'static str),
    Read,
    Write,
}

/// On whose behalf a method runs.
#[derive(Clone, Debug, PartialEq)]
pub struct Caller {
    pub origin: Origin,
    pub access: Access,
    pub session: String,
    /// The repositories being worked in, most recent first.
    pub projects: Vec<String>,
}

impl Caller {
    pub fn owner(agent: &str) -> Self {
        Self::at(Origin::local(agent))
    }

    pub fn at(origin: Origin) -> Self {
        Self { origin, access: Access::Write, session: String::new(), projects: Vec::new() }
    }

    /// The only way from a caller to a scope.
    pub(crate) fn reads(&self, config: &Config) -> Result<Scope> {
        match self.access {
            Access::None(reason) => Err(Error::Denied(format!("memory is off here: {reason}"))),
            _ => Ok(config.scope(&self.origin)),
        }
    }

    pub(crate) fn writes(&self, config: &Config) -> Result<Scope> {
        match self.access {
            Access::Read => Err(Error::Denied("memory is read-only in turns that no person started".into())),
            _ => self.reads(config),
        }
    }

    /// Guards what reaches the whole brain or the file system.
    pub fn administers(&self, config: &Config) -> Result<()> {
        match self.writes(config)?.audience {
            Audience::Owner => Ok(()),
            _ => Err(Error::Denied("only the owner can do this".into())),
        }
    }
}
