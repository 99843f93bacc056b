//! What can be off, blocked or behind. Which command mends it is for whoever shows it to say.

use std::path::PathBuf;

use crate::named_enum;

named_enum! {
    pub enum Area { Capture, Recall, Embedding, Extraction, Review, Sync, Dream, Vault, Guardian }
}

#[derive(Clone, Debug)]
pub enum Trouble {
    /// With its cause.
    Failing(Area, String),
    /// This many messages were dropped, because the disk refused them for too long.
    Dropped(usize),
    /// This many standing rules do not fit in their room.
    RuleOverflow(usize),
    Conflicts(usize),
    /// So many messages have given no fact.
    NoFacts(usize),
    /// Memory is off in the chat that asks.
    Paused,
    /// The embedding model can read only this share of the user's text.
    Unreadable(f32),
    ReviewUsedUp,
    /// So many messages of the past wait for the user's word, and would cost so many tokens.
    PastUnread {
        messages: usize,
        tokens: u64,
    },
    /// Facts wait for a review that is off.
    ReviewOff,
    /// An agent's messages can go to no model.
    ReviewWaits {
        agent: String,
        messages: usize,
        obstacle: Obstacle,
    },
    /// These are the only people who chat with the agent, and none is known as its owner.
    UnknownOwner(Vec<String>),
    Damaged(String),
    IndexGaps,
    NoBackup,
    Recovered {
        story: String,
        has_lost: bool,
        is_acknowledged: bool,
    },
    ErasurePending,
    /// Why the briefing lacks one of its files.
    BriefingFile(String),
    /// Files in a vault that `forget` does not reach.
    VaultStrays {
        files: usize,
        vault: PathBuf,
    },
}

/// Why an agent's messages wait, and what ends that.
#[derive(Clone, Debug, PartialEq)]
pub struct Obstacle {
    pub cause: String,
    pub fix: String,
}
