//! Claims that rest on messages, and the links between them.

use jiff::{Timestamp, civil::Date, tz::TimeZone};
use serde::{Deserialize, Serialize};

use crate::{
    entity::{Mention, SubjectKind},
    grounds::{Closure, Ending, Grounds},
    id::{FactId, MessageId},
    message::{Message, Role},
    named_enum,
    period::{Period, day_of},
};

/// The confidence that a fact needs to enter the profile, or to hold off an inferred rival.
pub const CONFIDENT: f32 = 0.75;
/// The tag of a fact that reports finished work.
pub const COMPLETED: &str = "completed";

named_enum! {
    #[derive(Default)]
    pub enum Kind {
        #[default]
        Fact,
        Preference,
        Rule,
        Decision,
        Commitment,
        Lesson,
        Problem,
        Change,
        Event,
    }
}

impl Kind {
    /// Whether facts of this kind stay true until something replaces them.
    pub fn lasts(self) -> bool {
        !matches!(self, Self::Event | Self::Problem)
    }
}

named_enum! {
    pub enum Status { Candidate, Current, Held, Rejected, Superseded }
}

named_enum! {
    /// How a fact came to be.
    pub enum Basis {
        /// Found word for word by the grammar rules.
        Extracted,
        /// Someone asked for it to be remembered.
        Told,
        /// Worded by a model.
        Inferred,
        /// Put together by Causeway from other memory.
        Derived,
    }
}

named_enum! {
    pub enum Verdict { Approved, Rejected }
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Subject {
    pub kind: SubjectKind,
    pub name: String,
}

/// One message that a fact rests on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Evidence {
    pub time: Timestamp,
    pub message: MessageId,
}

/// What a sentence says, apart from who said it and when. Each field is kept in the column of its name.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Statement {
    pub kind: Kind,
    pub text: String,
    /// Stands word for word in the evidence.
    pub quote: String,
    #[serde(rename = "period")]
    pub when: Option<Period>,
    pub cause: Option<String>,
    pub effect: Option<String>,
    /// The stated purpose.
    pub intent: Option<String>,
    /// The attribute that `value` fills, such as "locker number".
    pub key: Option<String>,
    pub value: Option<String>,
    #[serde(skip)]
    pub subject: Option<Subject>,
    #[serde(skip)]
    pub tags: Vec<String>,
    pub confidence: f32,
    /// By a model's judgement. 3: worth knowing in every conversation; 2: it lasts; 1: a detail.
    pub weight: Option<u8>,
    /// The last day on which it holds.
    pub until: Option<Date>,
    /// Later requests that it bears on. They find it, and are never given to the agent.
    #[serde(skip)]
    pub cues: Vec<String>,
    #[serde(skip)]
    pub about: Vec<Mention>,
}

impl Statement {
    /// A statement that is its own quote, with no structure.
    pub fn plain(kind: Kind, text: &str, confidence: f32) -> Self {
        Self { kind, text: text.to_owned(), quote: text.to_owned(), confidence, ..Self::default() }
    }

    /// What is asserted, without the reason given for it.
    pub fn outcome(&self) -> &str {
        self.effect.as_deref().unwrap_or(&self.text)
    }

    /// The subject's name, the tags, and the names that it has for entities.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        let mentioned = self.about.iter().map(|mention| &mention.name);
        self.subject.iter().map(|subject| &subject.name).chain(&self.tags).chain(mentioned).map(String::as_str)
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Fact {
    pub id: FactId,
    pub statement: Statement,
    pub status: Status,
    pub basis: Basis,
    pub verdict: Option<Verdict>,
    pub pinned: bool,
    pub role: Role,
    pub speaker: String,
    /// Tells apart the people in a group. Empty where the speaker's name does that.
    pub sender: String,
    pub project: Option<String>,
    /// Oldest first, and never empty.
    pub evidence: Vec<Evidence>,
    pub grounds: Grounds,
}

impl std::ops::Deref for Fact {
    type Target = Statement;
    fn deref(&self) -> &Statement {
        &self.statement
    }
}

impl Fact {
    /// A candidate that rests on one message.
    pub fn new(statement: Statement, basis: Basis, message: &Message) -> Self {
        Self {
            id: FactId::of(message.id, &statement.text),
            statement,
            status: Status::Candidate,
            basis,
            verdict: None,
            pinned: false,
            role: message.role,
            speaker: message.speaker.clone(),
            sender: message.origin.group_sender().unwrap_or_default().to_owned(),
            project: message.project.clone(),
            evidence: vec![Evidence { time: message.time, message: message.id }],
            grounds: Grounds::default(),
        }
    }

    /// All of its text, to be masked. The patterns name every field, so a new one does not compile until it is placed.
    pub fn texts_mut(&mut self) -> impl Iterator<Item = &mut String> {
        let Self {
            statement,
            speaker,
            grounds,
            id: _,
            status: _,
            basis: _,
            verdict: _,
            pinned: _,
            role: _,
            sender: _,
            project: _,
            evidence: _,
        } = self;
        let Statement {
            text,
            quote,
            cause,
            effect,
            intent,
            key,
            value,
            subject,
            tags,
            cues,
            about,
            weight: _,
            until: _,
            kind: _,
            when: _,
            confidence: _,
        } = statement;
        let optional = [cause, effect, intent, key, value].into_iter().flatten();
        [text, quote, speaker]
            .into_iter()
            .chain(optional)
            .chain(subject.iter_mut().map(|subject| &mut subject.name))
            .chain(tags)
            .chain(cues)
            .chain(about.iter_mut().map(|mention| &mut mention.name))
            .chain(grounds.texts_mut())
    }

    /// Whether a model wrote it, and it knows where its words are from.
    pub fn is_written(&self) -> bool {
        !self.grounds.derived.is_empty()
    }

    /// What is asserted, in words that make sense alone.
    pub fn headline(&self) -> &str {
        if self.is_written() { &self.text } else { self.outcome() }
    }

    /// Whether the user asked for it to be kept, or pinned it.
    pub fn is_vouched(&self) -> bool {
        self.basis == Basis::Told || self.pinned
    }

    /// Its quotes, the first one first.
    pub fn quotes(&self) -> impl Iterator<Item = &str> {
        [&self.quote].into_iter().chain(self.grounds.also.iter().map(|also| &also.quote)).map(String::as_str)
    }

    /// Whether its names count as those of entities.
    pub fn may_name(&self) -> bool {
        self.status != Status::Rejected
    }

    /// When it was first said.
    pub fn said(&self) -> Timestamp {
        self.evidence[0].time
    }

    pub fn last_said(&self) -> Timestamp {
        self.evidence[self.evidence.len() - 1].time
    }

    pub fn sources(&self) -> impl Iterator<Item = MessageId> {
        self.evidence.iter().map(|evidence| evidence.message)
    }

    /// Whether it is or once was held true.
    pub fn is_committed(&self) -> bool {
        matches!(self.status, Status::Current | Status::Superseded)
    }

    pub fn is_current(&self) -> bool {
        self.status == Status::Current
    }

    /// Whether it is current and its last day has not passed. Only a dream notes that passing in its status.
    pub fn holds_on(&self, day: Date) -> bool {
        self.is_current() && self.until.is_none_or(|until| day <= until)
    }

    /// The day on which someone said that it was over.
    pub fn closed_on(&self, zone: &TimeZone) -> Option<Date> {
        let closed =
            self.grounds.closed.as_ref().filter(|closed| {
                (closed.by.is_some() || closed.how != Ending::Ended) && self.status == Status::Superseded
            });
        closed.map(|closed| day_of(closed.time, zone))
    }

    /// As it stands on a day.
    pub fn as_of(&self, day: Date, zone: &TimeZone) -> Self {
        let mut fact = self.clone();
        if let Some(until) = self.until.filter(|_| self.is_current() && !self.holds_on(day)) {
            fact.status = Status::Superseded;
            fact.grounds.closed = Some(Closure { how: Ending::Ended, time: Period::day(until).start(zone), by: None });
        }
        fact
    }

    /// Whether words that repeat it could mislead: it is over, will be, or holds in one project only.
    pub fn is_limited(&self) -> bool {
        self.is_committed() && (!self.is_current() || self.until.is_some() || !self.applies_in(&[]))
    }

    /// Rules and lessons about one repository stay with it.
    pub fn applies_in(&self, projects: &[String]) -> bool {
        !matches!(self.kind, Kind::Rule | Kind::Lesson)
            || self.project.as_ref().is_none_or(|own| projects.contains(own))
    }
}

named_enum! {
    pub enum Relation {
        Causes,
        Correlates,
        Supersedes,
        Conflicts,
        Evolves,
        Relates,
        /// What it superseded was never true, and so cannot hold again.
        Corrects,
        /// Its words are taken from the other, and are forgotten with it.
        Amends,
    }
}

/// Reads as "`from` causes `to`", "`from` supersedes `to`", and so on.
#[derive(Clone, Debug, PartialEq)]
pub struct Link {
    pub from: FactId,
    pub to: FactId,
    pub relation: Relation,
    pub strength: f32,
    /// False when someone stated the connection.
    pub inferred: bool,
    pub evidence: MessageId,
}

impl Link {
    /// A stated link whose evidence is that of whichever fact was said later.
    pub fn new(from: &Fact, relation: Relation, to: &Fact, strength: f32) -> Self {
        let evidence = from.evidence[0].max(to.evidence[0]).message;
        Self { from: from.id, to: to.id, relation, strength, inferred: false, evidence }
    }

    pub fn inferred(self) -> Self {
        Self { inferred: true, ..self }
    }
}
