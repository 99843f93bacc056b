//! Decides which of a reply's proposals count. Those that pass are recorded, to be committed.

use std::{
    collections::{BTreeSet, HashMap},
    sync::Arc,
};

use causeway_core::{
    Author, Basis, CONFIDENT, Error, Fact, FactId, Kind, Language, Link, Message, MessageId, Operation, Period,
    Relation, Result, Role, Statement, Status, Summary, Verdict, day_of, text,
};
use causeway_store::{Lookup, Writer};
use causeway_wire::{Refusal, Reviewed};

use super::{
    job::JobContent,
    reply::{Addition, Connection, Judgement, Lenient, Reply, Ruling},
    wording::{self, Objection, require},
};
use crate::{
    grammar::{ASSISTANT_CONFIDENCE, LONGEST_MESSAGE, USER_CONFIDENCE, candidate, describe},
    reconcile::reconcile,
};

/// A link that nobody stated is never among the strong ones.
const STRONGEST_LINK: f32 = 0.7;
const USUAL_LINK: f32 = 0.5;
const NO_WORDING: Objection = "there is no text to restate it with";

enum Stop {
    Refused(Objection),
    Failed(Error),
}

impl From<Objection> for Stop {
    fn from(objection: Objection) -> Self {
        Self::Refused(objection)
    }
}

impl From<Error> for Stop {
    fn from(error: Error) -> Self {
        Self::Failed(error)
    }
}

pub struct Checks<'a> {
    writer: &'a Writer<'a>,
    /// What the labels stand for. Without one, the reply gives ids and may name anything in the scope.
    content: Option<&'a JobContent>,
    additions: HashMap<String, FactId>,
    /// Those that the reply has judged.
    summaries: BTreeSet<FactId>,
    pub outcome: Reviewed,
    /// The facts that now have a verdict to be committed.
    pub judged: Vec<FactId>,
}

impl<'a> Checks<'a> {
    pub fn apply(writer: &'a Writer<'a>, content: Option<&'a JobContent>, reply: Reply) -> Result<Self> {
        let mut checks = Self {
            writer,
            content,
            additions: HashMap::new(),
            summaries: BTreeSet::new(),
            outcome: Reviewed::default(),
            judged: Vec::new(),
        };
        checks.each("verdicts", reply.verdicts, Self::judge)?;
        checks.each("facts", reply.facts, Self::add)?;
        checks.each("links", reply.links, Self::link)?;
        Ok(checks)
    }

    fn each<T>(
        &mut self,
        list: &str,
        entries: Option<Vec<Lenient<T>>>,
        check: fn(&mut Self, T) -> Result<(), Stop>,
    ) -> Result<()> {
        for (place, Lenient(entry)) in entries.into_iter().flatten().enumerate() {
            match entry.map_or(Err("a field is missing, or has a value that is not allowed".into()), |entry| {
                check(self, entry)
            }) {
                Ok(()) => {}
                Err(Stop::Refused(reason)) => {
                    self.outcome.refused.push(Refusal { entry: format!("{list}[{place}]"), reason })
                }
                Err(Stop::Failed(error)) => return Err(error),
            }
        }
        Ok(())
    }

    fn fact(&self, id: Option<FactId>) -> Result<Arc<Fact>, Stop> {
        let graph = self.writer.graph()?;
        Ok(id.and_then(|id| graph.get(id).cloned()).ok_or("there is no such fact under review")?)
    }

    fn message(&self, id: Option<MessageId>) -> Result<Message, Stop> {
        Ok(id.map_or(Ok(None), |id| self.writer.message(id))?.ok_or("there is no such message under review")?)
    }

    fn under_review(&self, label: &str) -> Option<FactId> {
        self.content.map_or_else(|| label.parse().ok(), |content| content.fact(label))
    }

    fn record(&mut self, operation: Operation) -> Result<(), Stop> {
        self.judged.extend(reconcile(self.writer, Author::Model, operation)?);
        Ok(())
    }

    fn judge_summary(&mut self, summary: Summary, ruling: Ruling, wording: Option<&str>) -> Result<(), Stop> {
        require(self.summaries.insert(summary.id), "the reply has already judged this fact")?;
        let (summary, count) = match ruling {
            Ruling::Approve => (summary, &mut self.outcome.approved),
            Ruling::Reject => return Err("what Causeway derives cannot be rejected".into()),
            Ruling::Restate => {
                let wording = wording.ok_or(NO_WORDING)?;
                wording::condense(&summary.text, wording)?;
                (Summary { text: wording.into(), is_reworded: true, ..summary }, &mut self.outcome.restated)
            }
        };
        *count += 1;
        Ok(self.writer.put_summary(&Summary { is_approved: true, ..summary })?)
    }

    fn judge(&mut self, judgement: Judgement) -> Result<(), Stop> {
        let id = self.under_review(&judgement.fact);
        let wording = judgement.text.as_deref().map(str::trim).filter(|text| !text.is_empty());
        let summary = self.writer.graph().map(|graph| graph.summaries.get(id?).cloned())?;
        if let Some(summary) = summary {
            return self.judge_summary(summary, judgement.verdict, wording);
        }
        let fact = self.fact(id)?;
        let judge = |verdict, restated| Operation::Judge { fact: fact.id, verdict, restated };
        require(!self.judged.contains(&fact.id), "the reply has already judged this fact")?;
        require(fact.basis != Basis::Told && !fact.pinned, "the user has vouched for this fact")?;
        require(fact.status != Status::Rejected || self.content.is_none(), "the fact was rejected meanwhile")?;
        match judgement.verdict {
            Ruling::Approve => {
                self.record(judge(Verdict::Approved, None))?;
                self.outcome.approved += 1;
            }
            Ruling::Reject => {
                let is_marked = fact.role == Role::User
                    && Language::of(&fact.quote).cues.revision.is_match(&text::simplified(&fact.quote));
                let corrects = is_marked && !self.writer.graph()?.from(fact.id, Relation::Supersedes).is_empty();
                require(self.content.is_none() || !corrects, "the user's own correction stands")?;
                self.record(judge(Verdict::Rejected, None))?;
                self.outcome.rejected += 1;
            }
            Ruling::Restate => {
                let statement = self.restate(&fact, wording.ok_or(NO_WORDING)?)?;
                self.record(judge(Verdict::Approved, Some(statement)))?;
                self.outcome.restated += 1;
            }
        }
        Ok(())
    }

    fn restate(&self, fact: &Fact, wording: &str) -> Result<Statement, Stop> {
        require(fact.evidence.len() == 1, "only a fact that rests on one message can be restated")?;
        let message = self.message(fact.sources().next())?;
        let statement = self.statement(&message, &fact.quote, Some(wording), fact.kind, fact.confidence)?;
        let keeps_structure =
            (fact.key.is_none() || statement.key.is_some()) && (fact.cause.is_none() || statement.cause.is_some());
        require(keeps_structure, "the wording loses the fact's key or its reason")?;
        Ok(Statement {
            when: fact.when.or(statement.when),
            subject: statement.subject.clone().or(fact.subject.clone()),
            ..statement
        })
    }

    fn statement(
        &self,
        message: &Message,
        quote: &str,
        wording: Option<&str>,
        kind: Kind,
        confidence: f32,
    ) -> Result<Statement, Stop> {
        let grounded = wording::ground(&message.text, quote, wording)?;
        let plain = Statement { quote: grounded.quote.into(), ..Statement::plain(kind, &grounded.text, confidence) };
        let statement = describe(plain, day_of(message.time, self.writer.zone));
        if matches!(statement.kind, Kind::Fact | Kind::Preference | Kind::Rule) || statement.key.is_some() {
            require(
                confidence >= CONFIDENT || message.role != Role::User,
                "a profile fact needs a confidence of 0.75",
            )?;
            require(!Language::is_passing(grounded.claim), "a passing state is not a profile fact")?;
        }
        Ok(statement)
    }

    fn add(&mut self, addition: Addition) -> Result<(), Stop> {
        let confidence = addition.confidence;
        let message = self.message(
            self.content.map_or_else(|| addition.message.parse().ok(), |content| content.message(&addition.message)),
        )?;
        require(message.trusted && matches!(message.role, Role::User | Role::Assistant), "the message is not trusted")?;
        require(!message.opaque, "it is not known what the reply had read")?;
        require(text::width(&message.text) <= LONGEST_MESSAGE, "the message is a pasted document")?;
        let kind = Kind::try_from(addition.kind).ok().filter(|_| (0.0..=1.0).contains(&confidence));
        let kind = kind.ok_or("its kind or confidence is not allowed")?;
        let is_report = matches!(kind, Kind::Event | Kind::Change | Kind::Problem);
        require(message.role == Role::User || is_report, "only the assistant's reports of its work are kept")?;
        let ceiling = if message.role == Role::User { USER_CONFIDENCE } else { ASSISTANT_CONFIDENCE };
        let statement =
            self.statement(&message, &addition.quote, addition.text.as_deref(), kind, confidence.min(ceiling))?;
        let (cues, plain) = (&Language::of(&statement.text).cues, text::simplified(&statement.text).into_owned());
        let is_order = matches!(kind, Kind::Rule | Kind::Lesson | Kind::Decision | Kind::Commitment);
        require(
            !cues.small_talk.is_match(&plain) && (is_order || !cues.request.is_match(&plain)),
            "it is small talk or a request",
        )?;

        let is_same = |known: &&Arc<Fact>| known.quote.contains(addition.quote.trim());
        let is_repeat = |known: &&Arc<Fact>| is_same(known) || text::gist(&known.text) == text::gist(&statement.text);
        let known = self.writer.graph()?.under(&Lookup::Message(message.id)).find(is_repeat).map(|known| known.id);
        let fact = candidate(statement, Basis::Inferred, &message);
        self.additions.extend(addition.id.map(|label| (label, known.unwrap_or(fact.id))));
        require(known.is_none(), "the message already has this fact")?;
        self.record(Operation::Nominate(fact))?;
        self.outcome.added += 1;
        Ok(())
    }

    fn link(&mut self, connection: Connection) -> Result<(), Stop> {
        let fresh = |label: &str| self.under_review(label).or_else(|| self.additions.get(label).copied());
        let end = |label: &str| self.fact(fresh(label).or_else(|| self.content?.known_fact(label)));
        let (from, to, relation) = (end(&connection.from)?, end(&connection.to)?, connection.relation);
        require(
            matches!(relation, Relation::Causes | Relation::Correlates | Relation::Relates),
            "only code decides that relation",
        )?;
        require(fresh(&connection.from).or(fresh(&connection.to)).is_some(), "neither end is under review")?;
        let counts = |fact: &Fact| fact.status != Status::Rejected && fact.verdict != Some(Verdict::Rejected);
        require(from.id != to.id && counts(&from) && counts(&to), "a link joins two facts that stand")?;
        require(relation != Relation::Causes || self.may_precede(&from, &to), "a cause cannot come after its effect")?;
        let is_linked = self.writer.graph()?.either_way(from.id, relation).iter().any(|(_, other)| other.id == to.id);
        require(!is_linked, "the two are already linked")?;
        let strength = connection.strength.unwrap_or(USUAL_LINK);
        require(strength > 0.0 && strength <= 1.0, "its strength is not between 0 and 1")?;
        let link = Link::new(&from, relation, &to, strength.min(STRONGEST_LINK)).inferred();
        reconcile(self.writer, Author::Model, Operation::Link(link))?;
        self.outcome.linked += 1;
        Ok(())
    }

    /// By when each happened, where that was said, and otherwise by when it was said.
    fn may_precede(&self, cause: &Fact, effect: &Fact) -> bool {
        let period = |fact: &Fact| fact.when.unwrap_or(Period::day(day_of(fact.said(), self.writer.zone)));
        match (cause.when, effect.when) {
            (None, None) => cause.said() <= effect.said(),
            _ => period(cause).first <= period(effect).last,
        }
    }
}
