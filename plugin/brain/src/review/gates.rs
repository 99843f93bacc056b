//! Decides which of a reply's proposals count. `apply` records those that pass, and `commit` acts on them.

use std::{collections::HashMap, sync::Arc};

use serde::Serialize;

use super::{
    reply::{Addition, Connection, Entry, Judgement, Reply, Ruling},
    sheet::Sheet,
    wording::{self, Objection, require},
};
use crate::{
    Basis, CONFIDENT, Error, Fact, FactId, Kind, Link, Message, MessageId, Period, Relation, Result, Role, Statement,
    Status, Verdict, day_of,
    extract::{self, ASSISTANT_CONFIDENCE, LONGEST_MESSAGE, USER_CONFIDENCE},
    gate,
    language::Language,
    shelf::{Handle, View},
    text,
};

/// A link that nobody stated is never among the strong ones.
const STRONGEST_LINK: f32 = 0.7;
const USUAL_LINK: f32 = 0.5;

#[derive(Debug, Default, Serialize)]
pub struct Outcome {
    pub approved: usize,
    pub rejected: usize,
    pub restated: usize,
    pub added: usize,
    pub linked: usize,
    pub refused: Vec<Refusal>,
    /// Why the job as a whole came to nothing. Its messages still wait.
    pub failure: Option<String>,
}

#[derive(Debug, Serialize)]
pub struct Refusal {
    /// Its place in the reply, such as `facts[0]`.
    pub entry: String,
    pub reason: &'static str,
}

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

pub struct Gates<'a> {
    view: &'a View<'a>,
    /// What the labels stand for. Without one, the reply gives ids and may name anything in the scope.
    sheet: Option<&'a Sheet>,
    additions: HashMap<String, FactId>,
    pub outcome: Outcome,
    /// The facts that now have a verdict to be committed.
    pub judged: Vec<FactId>,
}

impl<'a> Gates<'a> {
    pub fn apply(view: &'a View<'a>, sheet: Option<&'a Sheet>, reply: Reply) -> Result<Self> {
        let mut gates =
            Self { view, sheet, additions: HashMap::new(), outcome: Outcome::default(), judged: Vec::new() };
        gates.each("verdicts", reply.verdicts, Self::judge)?;
        gates.each("facts", reply.facts, Self::add)?;
        gates.each("links", reply.links, Self::link)?;
        Ok(gates)
    }

    fn each<T>(
        &mut self,
        list: &str,
        entries: Option<Vec<Entry<T>>>,
        gate: fn(&mut Self, T) -> Result<(), Stop>,
    ) -> Result<()> {
        for (place, Entry(entry)) in entries.into_iter().flatten().enumerate() {
            match entry
                .map_or(Err("a field is missing, or has a value that is not allowed".into()), |entry| gate(self, entry))
            {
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
        let graph = self.view.graph()?;
        Ok(id.and_then(|id| graph.get(id).cloned()).ok_or("there is no such fact under review")?)
    }

    fn message(&self, id: Option<MessageId>) -> Result<Message, Stop> {
        Ok(id.map_or(Ok(None), |id| self.view.message(id))?.ok_or("there is no such message under review")?)
    }

    fn under_review(&self, label: &str) -> Option<FactId> {
        self.sheet.map_or_else(|| label.parse().ok(), |sheet| sheet.fact(label))
    }

    fn record(&mut self, fact: Fact, verdict: Verdict) -> Result<(), Stop> {
        self.judged.push(fact.id);
        Ok(self.view.db.put_fact(&Fact { verdict: Some(verdict), ..fact })?)
    }

    fn judge(&mut self, judgement: Judgement) -> Result<(), Stop> {
        let mut fact = Fact::clone(&*self.fact(self.under_review(&judgement.fact))?);
        require(!self.judged.contains(&fact.id), "the reply has already judged this fact")?;
        require(fact.basis != Basis::Told && !fact.pinned, "the user has vouched for this fact")?;
        if fact.status == Status::Rejected {
            require(self.sheet.is_none(), "the fact was rejected meanwhile")?;
            fact.status = Status::Candidate;
        }
        match judgement.verdict {
            Ruling::Approve => {
                self.record(fact, Verdict::Approved)?;
                self.outcome.approved += 1;
            }
            Ruling::Reject => {
                require(fact.kind.is_spoken(), "what Causeway derives cannot be rejected")?;
                let is_marked = fact.role == Role::User
                    && Language::of(&fact.quote).cues.revision.is_match(&text::simplified(&fact.quote));
                let corrects = is_marked && !self.view.graph()?.from(fact.id, Relation::Supersedes).is_empty();
                require(self.sheet.is_none() || !corrects, "the user's own correction stands")?;
                self.record(fact, Verdict::Rejected)?;
                self.outcome.rejected += 1;
            }
            Ruling::Restate => {
                let wording = judgement
                    .text
                    .as_deref()
                    .map(str::trim)
                    .filter(|text| !text.is_empty())
                    .ok_or("there is no text to restate it with")?;
                let statement = self.restate(&fact, wording)?;
                self.record(Fact { statement, basis: Basis::Inferred, ..fact }, Verdict::Approved)?;
                self.outcome.restated += 1;
            }
        }
        Ok(())
    }

    /// The fact keeps its id, and so its links and its place in history.
    fn restate(&self, fact: &Fact, wording: &str) -> Result<Statement, Stop> {
        if fact.kind == Kind::Summary {
            wording::condense(&fact.text, wording)?;
            return Ok(Statement { text: wording.into(), ..fact.statement.clone() });
        }
        require(
            fact.kind.is_spoken() && fact.evidence.len() == 1,
            "only a fact that rests on one message can be restated",
        )?;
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
        let statement = extract::describe(plain, day_of(message.time, self.view.zone));
        if matches!(statement.kind, Kind::Fact | Kind::Preference | Kind::Rule) || statement.key.is_some() {
            require(
                confidence >= CONFIDENT || message.role != Role::User,
                "a profile fact needs a confidence of 0.75",
            )?;
            require(!extract::is_passing(grounded.claim), "a passing state is not a profile fact")?;
        }
        Ok(statement)
    }

    fn add(&mut self, addition: Addition) -> Result<(), Stop> {
        let Addition { kind, confidence, .. } = addition;
        let message = self.message(
            self.sheet.map_or_else(|| addition.message.parse().ok(), |sheet| sheet.message(&addition.message)),
        )?;
        require(message.trusted && matches!(message.role, Role::User | Role::Assistant), "the message is not trusted")?;
        require(!message.opaque, "it is not known what the reply had read")?;
        require(text::width(&message.text) <= LONGEST_MESSAGE, "the message is a pasted document")?;
        require(kind.is_spoken() && (0.0..=1.0).contains(&confidence), "its kind or confidence is not allowed")?;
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

        let is_same = |known: &&Arc<Fact>| known.kind.is_spoken() && known.quote.contains(addition.quote.trim());
        let is_repeat = |known: &&Arc<Fact>| is_same(known) || text::gist(&known.text) == text::gist(&statement.text);
        let known = self.view.graph()?.under(&Handle::Message(message.id)).find(is_repeat).map(|known| known.id);
        let fact = extract::candidate(statement, Basis::Inferred, &message);
        self.additions.extend(addition.id.map(|label| (label, known.unwrap_or(fact.id))));
        require(known.is_none(), "the message already has this fact")?;
        self.record(fact, Verdict::Approved)?;
        self.outcome.added += 1;
        Ok(())
    }

    fn link(&mut self, connection: Connection) -> Result<(), Stop> {
        let fresh = |label: &str| self.under_review(label).or_else(|| self.additions.get(label).copied());
        let end = |label: &str| self.fact(fresh(label).or_else(|| self.sheet?.known_fact(label)));
        let (from, to, relation) = (end(&connection.from)?, end(&connection.to)?, connection.relation);
        require(
            matches!(relation, Relation::Causes | Relation::Correlates | Relation::Relates),
            "only code decides that relation",
        )?;
        require(fresh(&connection.from).or(fresh(&connection.to)).is_some(), "neither end is under review")?;
        let counts = |fact: &Fact| {
            fact.kind.is_spoken() && fact.status != Status::Rejected && fact.verdict != Some(Verdict::Rejected)
        };
        require(from.id != to.id && counts(&from) && counts(&to), "a link joins two facts that stand")?;
        require(relation != Relation::Causes || self.may_precede(&from, &to), "a cause cannot come after its effect")?;
        let is_linked = self.view.graph()?.either_way(from.id, relation).iter().any(|(_, other)| other.id == to.id);
        require(!is_linked, "the two are already linked")?;
        let strength = connection.strength.unwrap_or(USUAL_LINK);
        require(strength > 0.0 && strength <= 1.0, "its strength is not between 0 and 1")?;
        self.view.db.put_link(&Link::new(&from, relation, &to, strength.min(STRONGEST_LINK)).inferred())?;
        self.outcome.linked += 1;
        Ok(())
    }

    /// By when each happened, where that was said, and otherwise by when it was said.
    fn may_precede(&self, cause: &Fact, effect: &Fact) -> bool {
        let period = |fact: &Fact| fact.when.unwrap_or(Period::day(day_of(fact.said(), self.view.zone)));
        match (cause.when, effect.when) {
            (None, None) => cause.said() <= effect.said(),
            _ => period(cause).first <= period(effect).last,
        }
    }
}

/// Acts on a fact's verdict, or commits a candidate that has none. Returns its status if that changed.
pub fn commit(view: &View, id: FactId) -> Result<Option<Status>> {
    let Some(fact) = view.graph()?.get(id).cloned() else { return Ok(None) };
    if fact.verdict == Some(Verdict::Rejected) && fact.status != Status::Rejected {
        return gate::reject(view, &fact).map(|()| Some(Status::Rejected));
    }
    if fact.status != Status::Candidate {
        return Ok(None);
    }
    let graph = view.graph()?;
    let proposed =
        [Relation::Causes, Relation::Correlates, Relation::Relates].map(|relation| graph.either_way(id, relation));
    let links: Vec<_> = proposed.into_iter().flatten().map(|(link, _)| link.clone()).collect();
    drop(graph);
    // A restated fact is still the user's own claim, and replaces older ones as that would.
    let is_restated = view
        .message(fact.evidence[0].message)?
        .is_some_and(|message| Fact::new(fact.statement.clone(), fact.basis, &message).id != id);
    let kept = gate::commit(
        view,
        Fact { basis: if is_restated { Basis::Extracted } else { fact.basis }, ..Fact::clone(&fact) },
    )?;
    let mut stored = Fact::clone(&*view.graph()?.require(kept)?);
    if kept == id {
        stored.basis = fact.basis;
    }
    stored.verdict = stored.verdict.or(fact.verdict);
    view.db.put_fact(&stored)?;
    // A repeat is merged into the older fact, which takes over its links.
    let moved = |end: FactId| if end == id { kept } else { end };
    for link in links {
        view.db.put_link(&Link { from: moved(link.from), to: moved(link.to), ..link })?;
    }
    Ok(Some(stored.status))
}
