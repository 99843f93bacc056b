//! On whose behalf a method runs, and what it may do.

use crate::{
    audience::{Audience, Origin, Place, Scope},
    config::Config,
    error::{Error, Result},
    id::{MessageId, digest},
};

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

    /// The turn that one of its runs is stored as.
    pub fn turn(&self, run: &str) -> MessageId {
        MessageId(digest(&[&self.origin.agent, &self.origin.identity().unwrap_or_default(), &self.session, run]))
    }

    /// The only way from a caller to a scope.
    pub fn reads(&self, config: &Config) -> Result<Scope> {
        match self.access {
            Access::None(reason) => Err(Error::Denied(format!("memory is off here: {reason}"))),
            _ => Ok(config.scope(&self.origin)),
        }
    }

    pub fn writes(&self, config: &Config) -> Result<Scope> {
        match self.access {
            Access::Read => Err(Error::Denied("memory is read-only in turns that no person started".into())),
            _ => self.reads(config),
        }
    }

    /// In a shared chat, the identity whose words alone it may erase or change. None for the owner, who may change any.
    pub fn member(&self, config: &Config) -> Option<String> {
        let Place::Group { channel, sender, .. } = &self.origin.place else { return None };
        let alone = Place::Direct { channel: channel.clone(), sender: sender.clone() };
        self.origin.identity().filter(|_| config.audience(&alone) != Audience::Owner)
    }

    /// Guards what reaches the whole brain or the file system.
    pub fn administers(&self, config: &Config) -> Result<()> {
        match self.writes(config)?.audience {
            Audience::Owner => Ok(()),
            _ => Err(Error::Denied("only the owner can do this".into())),
        }
    }
}
