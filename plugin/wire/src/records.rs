//! Facts, messages and links, as replies and exports show them.

use std::collections::BTreeSet;

use causeway_core::{
    Basis, Closure, Error, Evidence, Fact, FactId, Grounds, Kind, Link, Mention, Message, MessageId, Origin, Period,
    Quote, Relation, Result, Role, StateChange, Statement, Status, Subject, Summary, Theme, Verdict, named_enum,
};
use jiff::{Timestamp, civil::Date};
use serde::{Deserialize, Serialize};

/// Declares the released form of one of the engine's types, with the conversions both ways. They name every field,
/// so a change to the engine's type does not compile until it is settled what is released of it.
macro_rules! released {
    ($(#[$outer:meta])* $name:ident = $own:ident { $($(#[$attribute:meta])* $field:ident: $type:ty,)* }) => {
        #[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
        $(#[$outer])*
        pub struct $name { $($(#[$attribute])* pub $field: $type,)* }

        impl From<$own> for $name {
            fn from($own { $($field),* }: $own) -> Self {
                Self { $($field: $field.into()),* }
            }
        }

        impl TryFrom<$name> for $own {
            type Error = Error;

            fn try_from($name { $($field),* }: $name) -> Result<Self> {
                Ok(Self { $($field: $field.try_into().map_err(Error::from)?),* })
            }
        }
    };
}

named_enum! {
    /// Summaries and changes of the agent's state are listed as two more kinds of fact.
    pub enum RecordKind { Fact, Preference, Rule, Decision, Commitment, Lesson, Problem, Change, Event, Summary, State }
}

impl From<Kind> for RecordKind {
    fn from(kind: Kind) -> Self {
        match kind {
            Kind::Fact => Self::Fact,
            Kind::Preference => Self::Preference,
            Kind::Rule => Self::Rule,
            Kind::Decision => Self::Decision,
            Kind::Commitment => Self::Commitment,
            Kind::Lesson => Self::Lesson,
            Kind::Problem => Self::Problem,
            Kind::Change => Self::Change,
            Kind::Event => Self::Event,
        }
    }
}

impl TryFrom<RecordKind> for Kind {
    type Error = Error;

    fn try_from(kind: RecordKind) -> Result<Self> {
        let own = <Self as strum::VariantArray>::VARIANTS.iter().copied().find(|&own| kind == own.into());
        own.ok_or_else(|| Error::Invalid("kind: summaries and states are written by Causeway itself".into()))
    }
}

released! {
    StatementRecord = Statement {
        kind: RecordKind,
        text: String,
        quote: String,
        when: Option<Period>,
        cause: Option<String>,
        effect: Option<String>,
        intent: Option<String>,
        key: Option<String>,
        value: Option<String>,
        subject: Option<Subject>,
        tags: Vec<String>,
        confidence: f32,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        weight: Option<u8>,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        until: Option<Date>,
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        cues: Vec<String>,
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        about: Vec<Mention>,
    }
}

released! {
    FactRecord = Fact {
        id: FactId,
        #[serde(flatten)]
        statement: StatementRecord,
        status: Status,
        basis: Basis,
        verdict: Option<Verdict>,
        pinned: bool,
        role: Role,
        speaker: String,
        sender: String,
        project: Option<String>,
        evidence: Vec<Evidence>,
        #[serde(flatten)]
        grounds: GroundsRecord,
    }
}

released! {
    #[derive(Default)]
    #[serde(default)]
    GroundsRecord = Grounds {
        #[serde(skip_serializing_if = "Vec::is_empty")]
        also: Vec<Quote>,
        #[serde(skip_serializing_if = "Vec::is_empty")]
        derived: Vec<MessageId>,
        #[serde(skip_serializing_if = "Vec::is_empty")]
        hinted: Vec<MessageId>,
        #[serde(skip_serializing_if = "Option::is_none")]
        closed: Option<Closure>,
    }
}

released! {
    #[serde(rename_all = "camelCase")]
    MessageRecord = Message {
        id: MessageId,
        origin: Origin,
        project: Option<String>,
        session: String,
        turn: MessageId,
        time: Timestamp,
        role: Role,
        speaker: String,
        trusted: bool,
        #[serde(default, skip_serializing_if = "std::ops::Not::not")]
        opaque: bool,
        source: String,
        source_id: Option<String>,
        text: String,
    }
}

released! {
    LinkRecord = Link {
        from: FactId,
        to: FactId,
        relation: Relation,
        strength: f32,
        inferred: bool,
        evidence: MessageId,
    }
}

impl std::ops::Deref for FactRecord {
    type Target = StatementRecord;

    fn deref(&self) -> &StatementRecord {
        &self.statement
    }
}

impl FactRecord {
    /// `covered` are the summary's facts, in its order.
    pub fn of_summary(summary: &Summary, covered: &[&Fact]) -> Self {
        let statement = Statement {
            quote: covered.first().map(|first| first.quote.clone()).unwrap_or_default(),
            when: summary.theme.period(),
            key: Some(summary.theme.key()),
            subject: summary.subject.clone(),
            tags: Vec::from_iter(summary.title.clone()),
            ..Statement::plain(
                Kind::Fact,
                &summary.text,
                covered.iter().map(|fact| fact.confidence).fold(1.0, f32::min),
            )
        };
        let evidence: BTreeSet<_> = covered.iter().flat_map(|fact| fact.evidence.iter().copied()).collect();
        Self {
            id: summary.id,
            statement: StatementRecord { kind: RecordKind::Summary, ..statement.into() },
            status: Status::Current,
            basis: if summary.is_reworded { Basis::Inferred } else { Basis::Derived },
            verdict: summary.is_approved.then_some(Verdict::Approved),
            pinned: false,
            role: Role::Observer,
            speaker: Role::Observer.to_string(),
            sender: String::new(),
            project: None,
            evidence: evidence.into_iter().collect(),
            grounds: GroundsRecord::default(),
        }
    }

    /// The summary that it stands for, without the facts that its links name. None if it is none.
    pub fn summary(&self) -> Option<Summary> {
        Some(Summary {
            id: self.id,
            theme: Theme::of_key(self.key.as_deref().filter(|_| self.kind == RecordKind::Summary)?)?,
            title: self.tags.first().cloned(),
            subject: self.subject.clone(),
            text: self.text.clone(),
            is_reworded: self.basis == Basis::Inferred,
            is_approved: self.verdict.is_some(),
            covers: Vec::new(),
        })
    }

    pub fn of_state(change: &StateChange) -> Self {
        let statement = Statement {
            value: Some(change.state.to_string()),
            ..Statement::plain(Kind::Fact, &change.message.text, 1.0)
        };
        let mut record =
            Self { status: Status::Current, ..Fact::new(statement, Basis::Derived, &change.message).into() };
        record.statement.kind = RecordKind::State;
        record
    }

    /// The words that a model wrote it from. None, if it is in its speaker's own.
    pub fn written_quotes(&self) -> Vec<String> {
        let quotes = [&self.quote].into_iter().chain(self.grounds.also.iter().map(|also| &also.quote));
        quotes.filter(|quote| !self.grounds.derived.is_empty() && **quote != self.text).cloned().collect()
    }

    pub fn is_current(&self) -> bool {
        self.status == Status::Current
    }
}

impl LinkRecord {
    /// That a summary covers a fact.
    pub fn covering(summary: FactId, fact: &Fact) -> Self {
        let evidence = fact.evidence[0].message;
        Self { from: summary, to: fact.id, relation: Relation::Relates, strength: 1.0, inferred: true, evidence }
    }
}

/// A fact in a reply.
#[derive(Clone, Debug, Serialize)]
pub struct FactView {
    #[serde(flatten)]
    pub fact: FactRecord,
    pub time: Timestamp,
    /// Its messages, by the ids that they were given.
    pub sources: Vec<String>,
}

impl std::ops::Deref for FactView {
    type Target = FactRecord;

    fn deref(&self) -> &FactRecord {
        &self.fact
    }
}
