//! What one job shows the model: waiting messages or summaries of one scope, under short labels.

use std::sync::Arc;

use causeway_core::{
    Basis, Config, Fact, FactId, Kind, LEXICON, Message, MessageId, Result, Role, Scope, Status, day_of, text,
};
use causeway_store::{Graph, Lookup, Reader, Stage, WholeReader};
use jiff::{Timestamp, civil::Date};
use serde::{Deserialize, Serialize};

use super::spending::tokens;
use crate::grammar::{LONGEST_MESSAGE, clauses, is_asserted};

pub const MOST_ITEMS: usize = 16;
/// How far into a queue one job looks for items of its scope.
pub const WINDOW: usize = 256;
const MOST_WIDTH: usize = 6000;
const MESSAGE_WIDTH: usize = 2000;
const KNOWN_WIDTH: usize = 200;
const KNOWN_PER_MESSAGE: usize = 2;
/// Earlier problems, changes, decisions and events are shown whatever their words, as possible causes.
const RECENT_KNOWN: usize = 8;
/// The least room for a reply, beyond what grows with the prompt.
const REPLY_TOKENS: u64 = 1024;
const TOKENS_PER_VERDICT: u64 = 25;

/// Ids only, since it is stored while the job is out.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct JobContent {
    pub stage: Stage,
    /// The agent to which its messages were said. Agents of one pool can have different providers.
    pub agent: String,
    /// As the backlog names them.
    pub items: Vec<i64>,
    pub messages: Vec<MessageId>,
    /// To be judged: facts, or in a job of rewriting, summaries.
    pub facts: Vec<FactId>,
    /// Only to be linked to.
    pub known: Vec<FactId>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Labels {
    /// `m1`, `f1` and `k1`, which cost one token and which small models can copy.
    Short,
    Ids,
}

pub struct JobText {
    pub system: &'static str,
    pub text: String,
    /// With less room than this for the reply, the job is not worth sending.
    pub least_reply: u64,
    /// What prompt and reply are likely to cost.
    pub likely_tokens: u64,
}

impl JobText {
    pub fn tokens(&self) -> u64 {
        tokens(self.system) + tokens(&self.text)
    }
}

#[derive(Default, Serialize)]
struct JobJson {
    #[serde(skip_serializing_if = "Vec::is_empty")]
    known: Vec<JobLine>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    messages: Vec<JobLine>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    summaries: Vec<JobLine>,
}

#[derive(Default, Serialize)]
struct JobLine {
    id: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    date: Option<Date>,
    #[serde(skip_serializing_if = "Option::is_none")]
    speaker: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    kind: Option<Kind>,
    text: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    facts: Option<Vec<JobLine>>,
}

/// The message that an item of a queue is, or first rests on.
pub fn message_of(whole: &WholeReader, stage: Stage, item: i64) -> Result<Option<Message>> {
    match stage {
        Stage::Rewrite => {
            let first = whole.summary(FactId(item))?.map_or(Ok(None), |summary| whole.fact(summary.covers[0], None))?;
            first.map_or(Ok(None), |fact| whole.message(fact.evidence[0].message))
        }
        _ => whole.message_at(item),
    }
}

/// The words of a fact or a summary.
pub fn text_of(graph: &Graph, id: FactId) -> Option<&str> {
    graph.get(id).map(|fact| &*fact.text).or_else(|| graph.summaries.get(id).map(|summary| &*summary.text))
}

/// The facts of a message that still wait for a verdict.
pub fn unjudged(reader: &Reader, message: MessageId) -> Result<Vec<Arc<Fact>>> {
    let waits =
        |fact: &&Arc<Fact>| fact.basis == Basis::Extracted && fact.verdict.is_none() && fact.status != Status::Rejected;
    Ok(reader.graph()?.under(&Lookup::Message(message)).filter(waits).cloned().collect())
}

/// Whether the checks could let through a fact that the rules missed here.
pub fn may_hold_more(message: &Message) -> bool {
    let is_claim =
        |clause: &clauses::Clause| !LEXICON.is_filler(clause.text) && is_asserted(&message.text, clause.quote);
    message.role == Role::User
        && text::width(&message.text) <= LONGEST_MESSAGE
        && clauses::of(&message.text).iter().any(is_claim)
}

pub struct Packed {
    pub content: Option<(Scope, JobContent)>,
    /// Items that give a model nothing to do, such as questions and thanks.
    pub idle: Vec<i64>,
}

/// Fills a job from the start of a queue, with items of one scope and one agent.
pub fn pack(whole: &WholeReader, config: &Config, stage: Stage, queue: &[i64], most: usize) -> Result<Packed> {
    let mut content = JobContent::empty(stage);
    let (mut chosen, mut idle, mut width) = (None::<Scope>, Vec::new(), 0);
    for &item in queue {
        if content.items.len() >= most || width >= MOST_WIDTH {
            break;
        }
        let Some(message) = message_of(whole, stage, item)? else {
            idle.push(item);
            continue;
        };
        let scope = config.scope(&message.origin);
        if chosen.as_ref().is_some_and(|chosen| *chosen != scope || content.agent != message.origin.agent) {
            continue;
        }
        let reader = whole.reader(&scope);
        let facts = match stage {
            Stage::Rewrite => Vec::from_iter(reader.graph()?.summaries.get(FactId(item)).map(|summary| summary.id)),
            _ => unjudged(&reader, message.id)?.iter().map(|fact| fact.id).collect(),
        };
        if facts.is_empty() && !(stage == Stage::Review && may_hold_more(&message)) {
            idle.push(item);
            continue;
        }
        let graph = reader.graph()?;
        width += facts.iter().filter_map(|&id| text_of(&graph, id)).map(text::width).sum::<usize>();
        width += if stage == Stage::Review { text::width(&message.text).min(MESSAGE_WIDTH) } else { 0 };
        content.add(item, &message, &facts);
        chosen = Some(scope.clone());
    }
    if let Some(scope) = &chosen {
        content.add_known(&whole.reader(scope))?;
    }
    Ok(Packed { content: chosen.map(|scope| (scope, content)), idle })
}

impl JobContent {
    pub fn empty(stage: Stage) -> Self {
        Self {
            stage,
            agent: String::new(),
            items: Vec::new(),
            messages: Vec::new(),
            facts: Vec::new(),
            known: Vec::new(),
        }
    }

    pub fn add(&mut self, item: i64, message: &Message, facts: &[FactId]) {
        self.agent.clone_from(&message.origin.agent);
        self.items.push(item);
        self.messages.extend((self.stage == Stage::Review).then_some(message.id));
        for fact in facts {
            if !self.facts.contains(fact) {
                self.facts.push(*fact);
            }
        }
    }

    pub fn add_known(&mut self, reader: &Reader) -> Result<()> {
        let messages = reader.messages(self.messages.iter().copied())?;
        let Some(latest) = messages.iter().map(|message| message.time).max() else { return Ok(()) };
        let graph = reader.graph()?;
        let is_other = |fact: &&Arc<Fact>| fact.is_current() && !self.facts.contains(&fact.id);
        let recent_of =
            |kind| graph.current(kind).rev().filter(|fact| fact.said() <= latest).filter(is_other).take(RECENT_KNOWN);
        let mut known: Vec<_> =
            [Kind::Problem, Kind::Change, Kind::Decision, Kind::Event].into_iter().flat_map(recent_of).collect();
        known.sort_by_key(|fact| std::cmp::Reverse(fact.said()));
        known.truncate(RECENT_KNOWN);
        for message in &messages {
            let alike = graph.like(&text::gist(&message.text), message.time, MOST_ITEMS);
            known.extend(alike.into_iter().filter(is_other).take(KNOWN_PER_MESSAGE));
        }
        known.sort_by_key(|fact| (fact.said(), fact.id));
        known.dedup_by_key(|fact| fact.id);
        self.known = known.iter().map(|fact| fact.id).collect();
        Ok(())
    }

    pub fn prompt(&self, reader: &Reader, labels: Labels) -> Result<JobText> {
        let graph = reader.graph()?;
        let label = |letter: char, place: usize, id: String| {
            if labels == Labels::Short { format!("{letter}{}", place + 1) } else { id }
        };
        let date = |time: Timestamp| Some(day_of(time, reader.zone));
        let present = |ids: &[FactId]| {
            Vec::from_iter(ids.iter().enumerate().filter_map(|(place, &id)| Some((place, graph.get(id)?))))
        };
        let judged = |(place, fact): &(usize, &Arc<Fact>)| JobLine {
            id: label('f', *place, fact.id.to_string()),
            kind: Some(fact.kind),
            text: fact.text.clone(),
            ..JobLine::default()
        };
        let (facts, mut page) = (present(&self.facts), JobJson::default());
        for (place, fact) in present(&self.known) {
            let (id, text) = (label('k', place, fact.id.to_string()), text::clip(&fact.text, KNOWN_WIDTH));
            page.known.push(JobLine { id, date: date(fact.said()), text, ..JobLine::default() });
        }
        for (place, &id) in self.messages.iter().enumerate() {
            let Some(message) = reader.message(id)? else { continue };
            page.messages.push(JobLine {
                id: label('m', place, id.to_string()),
                date: date(message.time),
                speaker: Some(message.speaker),
                kind: None,
                text: text::clip(&message.text, MESSAGE_WIDTH),
                facts: Some(
                    facts.iter().filter(|(_, fact)| fact.sources().any(|source| source == id)).map(judged).collect(),
                ),
            });
        }
        let is_rewrite = self.stage == Stage::Rewrite;
        for (place, summary) in
            self.facts.iter().enumerate().filter_map(|(place, &id)| Some((place, graph.summaries.get(id)?)))
        {
            page.summaries.push(JobLine {
                id: label('f', place, summary.id.to_string()),
                text: summary.text.clone(),
                ..JobLine::default()
            });
        }
        let text = serde_json::to_string(&page).expect("a page is plain data");
        let system = if is_rewrite { include_str!("summaries.txt") } else { include_str!("facts.txt") };
        let likely_reply =
            if is_rewrite { tokens(&text) } else { TOKENS_PER_VERDICT * (self.items.len() + facts.len()) as u64 };
        Ok(JobText {
            system,
            least_reply: REPLY_TOKENS + tokens(&text),
            likely_tokens: tokens(system) + tokens(&text) + likely_reply,
            text,
        })
    }

    pub fn message(&self, label: &str) -> Option<MessageId> {
        labelled(&self.messages, 'm', label)
    }

    pub fn fact(&self, label: &str) -> Option<FactId> {
        labelled(&self.facts, 'f', label)
    }

    pub fn known_fact(&self, label: &str) -> Option<FactId> {
        labelled(&self.known, 'k', label)
    }
}

fn labelled<T: Copy>(ids: &[T], letter: char, label: &str) -> Option<T> {
    ids.get(label.strip_prefix(letter)?.parse::<usize>().ok()?.checked_sub(1)?).copied()
}
