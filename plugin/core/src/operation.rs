//! Every way in which a fact or a link can change. Whoever wants a change proposes one of these.

use jiff::{Timestamp, civil::Date};
use serde::{Deserialize, Serialize};

use crate::{
    entity::Mention,
    fact::{Fact, Kind, Link, Relation, Statement, Status, Verdict},
    grounds::Closure,
    id::{EntityId, FactId, MessageId},
    named_enum,
};

named_enum! {
    /// Who proposed an operation.
    pub enum Author { User, Model, Grammar, Dream, Import, Upgrade }
}

/// What `Annotate` changes. What is empty stays as it is.
#[derive(Clone, Debug, Default)]
pub struct Notes {
    pub weight: Option<u8>,
    pub until: Option<Date>,
    pub cues: Vec<String>,
    pub about: Vec<Mention>,
    /// The messages that these have words from.
    pub hinted: Vec<MessageId>,
}

#[derive(Clone, Debug, strum::IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
pub enum Operation {
    /// A new claim. It may repeat, replace or contradict another, or wait for review.
    Claim(Fact),
    /// A claim made of an earlier one's words and a new value, as by "Sorry, 47".
    Amend {
        new: Fact,
        old: FactId,
    },
    /// Takes the place of a wrong fact, whatever else is known.
    Correct {
        new: Fact,
        old: FactId,
    },
    /// What Causeway saw itself. It holds at once, and the same id again is more evidence.
    Observe(Fact),
    /// A fact that a model has written, to wait for `Commit`.
    Nominate(Fact),
    /// That a nominated fact replaces, yields to or conflicts with another. It counts from `Commit` on.
    Intend(Link),
    /// Holds the words that end a fact, for `Commit` to act on.
    Close {
        fact: FactId,
        closure: Closure,
    },
    /// Changes how a fact is found and how much it matters, and not what it says.
    Annotate {
        fact: FactId,
        notes: Notes,
    },
    /// Two facts say the same. One goes, and the other takes its evidence and its links.
    Absorb {
        keep: FactId,
        repeat: FactId,
    },
    /// Puts some facts' mentions of one entity with another, which may be new.
    Regroup {
        facts: Vec<FactId>,
        from: EntityId,
        to: EntityId,
        name: Option<String>,
        /// Their other names for it stay where they are.
        is_name_alone: bool,
    },
    /// Records review's verdict, and perhaps a new wording, for `Commit` to act on.
    Judge {
        fact: FactId,
        verdict: Verdict,
        restated: Option<Statement>,
    },
    /// Acts on a fact's verdict, or accepts a candidate that has none.
    Commit(FactId),
    Pin {
        fact: FactId,
        pinned: bool,
    },
    /// The user gives a fact another kind or weight, or ends it. No model changes those again.
    Edit {
        fact: FactId,
        kind: Option<Kind>,
        weight: Option<u8>,
        closure: Option<Closure>,
    },
    /// Takes back what one operation did, given its lines of the log.
    Undo(Vec<Logged>),
    /// Settles a conflict for one side, or for both.
    Resolve {
        keep: FactId,
        both: bool,
    },
    /// It no longer holds, and nothing is named in its place.
    Retire(FactId),
    /// One that supersedes also retires its target.
    Link(Link),
    /// A fact of an export, as it was there.
    Restore(Fact),
    /// A current fact of an export, which meets others here.
    Merge(Fact),
    /// A link of an export, as it was there.
    RestoreLink(Link),
    /// Takes secrets out of the facts that rest on a message.
    Mask {
        message: MessageId,
        secrets: Vec<String>,
    },
    /// Deletes messages, and all that was derived from them.
    Erase(Vec<MessageId>),
}

impl Operation {
    /// The fact that it brings in.
    pub fn fact_mut(&mut self) -> Option<&mut Fact> {
        match self {
            Self::Claim(new)
            | Self::Amend { new, .. }
            | Self::Correct { new, .. }
            | Self::Observe(new)
            | Self::Nominate(new)
            | Self::Restore(new)
            | Self::Merge(new) => Some(new),
            _ => None,
        }
    }
}

/// What one operation did to one fact. It holds no words, so the log holds none.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "effect", rename_all = "snake_case")]
pub enum Effect {
    Added {
        status: Status,
    },
    Became {
        status: Status,
        was: Status,
    },
    Pinned {
        pinned: bool,
    },
    Judged {
        verdict: Verdict,
    },
    Reworded,
    /// With the kind and weight that it had before.
    Regraded {
        kind: Kind,
        weight: Option<u8>,
    },
    Repeated,
    /// It took back the operation with this number.
    Undid {
        change: i64,
    },
    /// In some other field, such as its quote or its date.
    Changed,
    Linked {
        relation: Relation,
        to: FactId,
    },
    Unlinked {
        relation: Relation,
        to: FactId,
    },
}

impl Effect {
    /// The far end of a link.
    pub fn other(self) -> Option<FactId> {
        match self {
            Self::Linked { to, .. } | Self::Unlinked { to, .. } => Some(to),
            _ => None,
        }
    }

    /// The status that it left the fact with, if it set one.
    pub fn status(self) -> Option<Status> {
        match self {
            Self::Added { status } | Self::Became { status, .. } => Some(status),
            _ => None,
        }
    }

    /// Whether a fact came to be believed by it, for the first time.
    pub fn is_entry(self) -> bool {
        let is_new = matches!(self, Self::Added { .. } | Self::Became { was: Status::Candidate, .. });
        is_new && matches!(self.status(), Some(Status::Current | Status::Superseded))
    }

    /// How a fact differs from what it was.
    pub fn between(old: Option<&Fact>, new: &Fact) -> Vec<Self> {
        let status = match old {
            None => Some(Self::Added { status: new.status }),
            Some(old) => (old.status != new.status).then_some(Self::Became { status: new.status, was: old.status }),
        };
        let effects = [
            status,
            (old.is_some_and(|old| old.pinned) != new.pinned).then_some(Self::Pinned { pinned: new.pinned }),
            new.verdict
                .filter(|_| old.and_then(|old| old.verdict) != new.verdict)
                .map(|verdict| Self::Judged { verdict }),
            old.filter(|old| old.text != new.text).map(|_| Self::Reworded),
            old.filter(|old| (old.kind, old.weight) != (new.kind, new.weight))
                .map(|old| Self::Regraded { kind: old.kind, weight: old.weight }),
            old.filter(|old| old.evidence.len() < new.evidence.len()).map(|_| Self::Repeated),
        ];
        let mut effects = Vec::from_iter(effects.into_iter().flatten());
        effects.extend((effects.is_empty() && old != Some(new)).then_some(Self::Changed));
        effects
    }
}

/// One line of the log.
#[derive(Clone, Debug)]
pub struct Logged {
    /// Shared by the effects of one operation.
    pub number: i64,
    pub time: Timestamp,
    pub author: Author,
    pub operation: String,
    /// None for an order that came with no words, such as a pin.
    pub evidence: Option<MessageId>,
    pub fact: FactId,
    pub effect: Effect,
}
