//! Decides which of a reply's operations count. Wording is free, and the source is not: every fact cites exact words
//! of trusted messages, and has no name or number that the job did not show.

mod endings;
mod facts;
mod marks;
mod naming;
mod secrets;
mod shown;
mod verdicts;

use std::{
    collections::{BTreeSet, HashMap},
    sync::Arc,
};

use causeway_core::{Author, Error, Fact, FactId, Message, MessageId, Operation, Period, Result, day_of, text};
use causeway_store::{Lookup, Writer};
use causeway_wire::{Refusal, Reviewed};

use self::{endings::Retirement, shown::Shown};
use super::{
    job::{JobContent, is_speech},
    known::entities_in,
    labels::Labels,
    reply::{Citation, List, Reply, entries},
    spending::count_refusals,
};
use crate::reconcile::reconcile;

/// Of one list. No job gives cause for more, and the rest is refused unread.
const MOST_ENTRIES: usize = 500;
/// Of the days that a reply with no job cites.
const MOST_MESSAGES: usize = 2000;
/// For each fact of a reply with no job, the known facts that are taken to have been shown.
const MOST_ALIKE: usize = 20;

/// Why something was refused. It is a constant, and so never holds anyone's words.
pub type Objection = &'static str;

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

fn require(condition: bool, objection: Objection) -> Result<(), Stop> {
    condition.then_some(()).ok_or(Stop::Refused(objection))
}

pub struct Checks<'a> {
    writer: &'a Writer<'a>,
    /// With no job, a reply may name anything in the scope.
    job: Option<&'a JobContent>,
    labels: Labels<'a>,
    reply: &'a Reply,
    shown: Shown,
    /// The entry that is being checked, such as `facts[0]`.
    entry: String,
    /// By the ids that the reply gave them.
    additions: HashMap<String, FactId>,
    retirements: Vec<Retirement>,
    /// The facts and summaries that have had their verdict.
    ruled: BTreeSet<FactId>,
    /// The messages that the reply is known to have been asked to read.
    listed: BTreeSet<MessageId>,
    /// The messages of the facts that were refused.
    unwritten: BTreeSet<MessageId>,
    /// How many facts it has taken out of the standing block.
    lowered: usize,
    masked: Vec<String>,
    pub outcome: Reviewed,
    /// The facts that now wait to be committed.
    pub judged: Vec<FactId>,
}

impl<'a> Checks<'a> {
    /// `listed` are the messages that a reply with no job is known to have been shown.
    pub fn apply(
        writer: &'a Writer<'a>,
        job: Option<&'a JobContent>,
        listed: Vec<Message>,
        reply: &'a Reply,
    ) -> Result<Self> {
        let labels = job.map_or_else(|| Labels::starts(writer), |job| Ok(Labels::Places(job)))?;
        let (shown, listed) =
            (shown(writer, job, &labels, listed.clone(), reply)?, listed.iter().map(|message| message.id));
        let listed = listed.chain(job.iter().flat_map(|job| job.messages.iter().copied())).collect();
        let (entry, additions, retirements, ruled, unwritten, lowered, masked, outcome, judged) = Default::default();
        let mut checks = Self {
            writer,
            job,
            labels,
            reply,
            shown,
            entry,
            additions,
            retirements,
            ruled,
            listed,
            unwritten,
            lowered,
            masked,
            outcome,
            judged,
        };
        checks.each("entities", &reply.entities, Self::join_entities)?;
        checks.each("verdicts", &reply.verdicts, Self::judge)?;
        checks.each("facts", &reply.facts, Self::write)?;
        checks.each("closed", &reply.closed, Self::close)?;
        checks.retire()?;
        checks.each("links", &reply.links, Self::link)?;
        checks.each("weights", &reply.weights, Self::weigh)?;
        checks.each("merged", &reply.merged, Self::merge)?;
        // Last, so that it also reaches the facts of this reply.
        checks.each("secrets", &reply.secrets, Self::mask)?;
        count_refusals(writer, &checks.outcome.refused)?;
        Ok(checks)
    }

    fn each<T>(&mut self, name: &str, list: &List<T>, check: fn(&mut Self, &T) -> Result<(), Stop>) -> Result<()> {
        for (place, entry) in list.iter().flatten().enumerate().take(MOST_ENTRIES + 1) {
            self.entry = format!("{name}[{place}]");
            let checked = match &entry.0 {
                _ if place == MOST_ENTRIES => Err("the list is too long, and the rest was not read".into()),
                Some(entry) => check(self, entry),
                None => Err("a field is missing, or has a value that is not allowed".into()),
            };
            self.settle(checked)?;
        }
        Ok(())
    }

    fn settle(&mut self, checked: Result<(), Stop>) -> Result<()> {
        match checked {
            Err(Stop::Refused(reason)) => self.outcome.refused.push(Refusal { entry: self.entry.clone(), reason }),
            Err(Stop::Failed(error)) => return Err(error),
            Ok(()) => {}
        }
        Ok(())
    }

    /// Refuses one field of the entry, whose rest counts.
    fn refuse_field(&mut self, field: &str, reason: Objection) {
        self.outcome.refused.push(Refusal { entry: format!("{}.{field}", self.entry), reason });
    }

    fn fact(&self, label: &str) -> Result<Arc<Fact>, Stop> {
        let (id, graph) =
            (self.additions.get(label).copied().or_else(|| self.labels.fact(label)), self.writer.graph()?);
        Ok(id.and_then(|id| graph.get(id).cloned()).ok_or("there is no such fact under review")?)
    }

    /// The message in which a quote stands.
    fn cited(&self, Citation { message, quote }: &Citation) -> Result<Message, Stop> {
        let id = self.labels.message(self.writer, message)?;
        let message =
            id.map_or(Ok(None), |id| self.writer.message(id))?.ok_or("there is no such message under review")?;
        require(is_speech(&message), "the message is not trusted")?;
        require(!quote.trim().is_empty() && message.text.contains(quote.trim()), "the quote is not in the message")?;
        Ok(message)
    }

    fn record(&mut self, operation: Operation) -> Result<(), Stop> {
        self.judged.extend(reconcile(self.writer, Author::Model, operation)?);
        Ok(())
    }
}

/// With no job, that is the days that the reply cites, and the known facts.
fn shown(
    writer: &Writer,
    job: Option<&JobContent>,
    labels: &Labels,
    mut messages: Vec<Message>,
    reply: &Reply,
) -> Result<Shown> {
    let (graph, mut known) = (writer.graph()?, Vec::new());
    if let Some(job) = job {
        messages = writer.messages(job.messages.iter().copied())?;
        known.extend(job.known.iter().chain(&job.facts));
    } else {
        let mut days = BTreeSet::new();
        for fact in entries(&reply.facts).take(MOST_ENTRIES) {
            for label in fact.also.iter().flatten().map(|also| &also.message).chain([&fact.message]) {
                let cited = writer.messages(labels.message(writer, label)?)?;
                days.extend(cited.iter().map(|message| day_of(message.time, writer.zone)));
                messages.extend(
                    cited.iter().map(|message| writer.turn(message.turn)).collect::<Result<Vec<_>>>()?.concat(),
                );
            }
            let words = fact.text.iter().chain(fact.about.iter().flatten()).chain(fact.cues.iter().flatten());
            for words in words.take(MOST_ALIKE) {
                let alike = graph.like(&text::gist(text::head(words, 1000)), jiff::Timestamp::MAX, MOST_ALIKE);
                let named = graph.under(&Lookup::name(words)).take(1);
                known.extend(alike.into_iter().chain(named).filter(|fact| fact.is_committed()).map(|fact| fact.id));
            }
        }
        for day in days.into_iter().map(Period::day) {
            writer.each_message_between(day.start(writer.zone)..=day.end(writer.zone), |message| {
                messages.push(message);
                messages.len() < MOST_MESSAGES
            })?;
        }
        let mut seen = BTreeSet::new();
        messages.retain(|message| is_speech(message) && seen.insert(message.id));
    }
    // An entity's names were shown, and each is from some fact.
    for entity in entities_in(&graph, &messages, &known) {
        let names = entity.aliases.iter().chain([&entity.name]);
        known.extend(names.filter_map(|name| graph.under(&Lookup::name(name)).next()).map(|fact| fact.id));
    }
    let facts = BTreeSet::from_iter(known).into_iter().filter_map(|id| graph.get(id).cloned());
    Ok(Shown::new(messages, facts.collect()))
}
