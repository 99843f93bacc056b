//! What one job shows the model: waiting messages or summaries of one scope, under short labels.

use std::sync::Arc;

use jiff::{Timestamp, civil::Date};
use serde::{Deserialize, Serialize};

use super::spending::tokens;
use crate::{
    Basis, Config, Fact, FactId, Kind, Message, MessageId, Result, Role, Status,
    audience::Scope,
    brain::Transaction,
    day_of,
    extract::{LONGEST_MESSAGE, clauses, is_asserted},
    language::LEXICON,
    shelf::{Handle, View},
    store::{Db, Stage},
    text,
};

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
pub struct Sheet {
    pub stage: Stage,
    /// The agent to which its messages were said. Agents of one pool can have different providers.
    pub agent: String,
    /// As the backlog names them.
    pub items: Vec<i64>,
    pub messages: Vec<MessageId>,
    /// To be judged.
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

pub struct Prompt {
    pub system: &'static str,
    pub text: String,
    /// With less room than this for the reply, the job is not worth sending.
    pub least_reply: u64,
    /// What prompt and reply are likely to cost.
    pub likely_tokens: u64,
}

impl Prompt {
    pub fn tokens(&self) -> u64 {
        tokens(self.system) + tokens(&self.text)
    }
}

#[derive(Default, Serialize)]
struct Page {
    #[serde(skip_serializing_if = "Vec::is_empty")]
    known: Vec<Line>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    messages: Vec<Line>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    summaries: Vec<Line>,
}

#[derive(Default, Serialize)]
struct Line {
    id: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    date: Option<Date>,
    #[serde(skip_serializing_if = "Option::is_none")]
    speaker: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    kind: Option<Kind>,
    text: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    facts: Option<Vec<Line>>,
}

/// The message that an item of a queue is, or first rests on.
pub fn message_of(db: &Db, stage: Stage, item: i64) -> Result<Option<Message>> {
    match stage {
        Stage::Rewrite => {
            db.fact(FactId(item), None)?.map_or(Ok(None), |summary| db.message(summary.evidence[0].message))
        }
        _ => db.message_at(item),
    }
}

/// The facts of a message that still wait for a verdict.
pub fn unjudged(view: &View, message: MessageId) -> Result<Vec<Arc<Fact>>> {
    let waits =
        |fact: &&Arc<Fact>| fact.basis == Basis::Extracted && fact.verdict.is_none() && fact.status != Status::Rejected;
    Ok(view.graph()?.under(&Handle::Message(message)).filter(waits).cloned().collect())
}

/// Whether the gates could let through a fact that the rules missed here.
pub fn may_hold_more(message: &Message) -> bool {
    let is_claim =
        |clause: &clauses::Clause| !LEXICON.is_filler(clause.text) && is_asserted(&message.text, clause.quote);
    message.role == Role::User
        && text::width(&message.text) <= LONGEST_MESSAGE
        && clauses::of(&message.text).iter().any(is_claim)
}

pub struct Packed {
    pub sheet: Option<(Scope, Sheet)>,
    /// Items that give a model nothing to do, such as questions and thanks.
    pub idle: Vec<i64>,
}

/// Fills a sheet from the start of a queue, with items of one scope and one agent.
pub fn pack(access: &Transaction, config: &Config, stage: Stage, queue: &[i64], most: usize) -> Result<Packed> {
    let mut sheet = Sheet::empty(stage);
    let (mut chosen, mut idle, mut width) = (None::<Scope>, Vec::new(), 0);
    for &item in queue {
        if sheet.items.len() >= most || width >= MOST_WIDTH {
            break;
        }
        let Some(message) = message_of(access.db, stage, item)? else {
            idle.push(item);
            continue;
        };
        let scope = config.scope(&message.origin);
        if chosen.as_ref().is_some_and(|chosen| *chosen != scope || sheet.agent != message.origin.agent) {
            continue;
        }
        let view = access.view(&scope);
        let facts = match stage {
            Stage::Rewrite => {
                Vec::from_iter(view.graph()?.get(FactId(item)).filter(|summary| summary.is_current()).cloned())
            }
            _ => unjudged(&view, message.id)?,
        };
        if facts.is_empty() && !(stage == Stage::Review && may_hold_more(&message)) {
            idle.push(item);
            continue;
        }
        width += facts.iter().map(|fact| text::width(&fact.text)).sum::<usize>();
        width += if stage == Stage::Review { text::width(&message.text).min(MESSAGE_WIDTH) } else { 0 };
        sheet.add(item, &message, &facts);
        chosen = Some(scope.clone());
    }
    if let Some(scope) = &chosen {
        sheet.add_known(&access.view(scope))?;
    }
    Ok(Packed { sheet: chosen.map(|scope| (scope, sheet)), idle })
}

impl Sheet {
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

    pub fn add(&mut self, item: i64, message: &Message, facts: &[Arc<Fact>]) {
        self.agent.clone_from(&message.origin.agent);
        self.items.push(item);
        self.messages.extend((self.stage == Stage::Review).then_some(message.id));
        for fact in facts {
            if !self.facts.contains(&fact.id) {
                self.facts.push(fact.id);
            }
        }
    }

    pub fn add_known(&mut self, view: &View) -> Result<()> {
        let messages =
            self.messages.iter().filter_map(|&id| view.message(id).transpose()).collect::<Result<Vec<_>>>()?;
        let Some(latest) = messages.iter().map(|message| message.time).max() else { return Ok(()) };
        let graph = view.graph()?;
        let is_other = |fact: &&Arc<Fact>| fact.is_current() && fact.kind.is_spoken() && !self.facts.contains(&fact.id);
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

    pub fn prompt(&self, view: &View, labels: Labels) -> Result<Prompt> {
        let graph = view.graph()?;
        let label = |letter: char, place: usize, id: String| {
            if labels == Labels::Short { format!("{letter}{}", place + 1) } else { id }
        };
        let date = |time: Timestamp| Some(day_of(time, view.zone));
        let present = |ids: &[FactId]| {
            Vec::from_iter(ids.iter().enumerate().filter_map(|(place, &id)| Some((place, graph.get(id)?))))
        };
        let judged = |(place, fact): &(usize, &Arc<Fact>)| Line {
            id: label('f', *place, fact.id.to_string()),
            kind: Some(fact.kind).filter(|kind| kind.is_spoken()),
            text: fact.text.clone(),
            ..Line::default()
        };
        let (facts, mut page) = (present(&self.facts), Page::default());
        for (place, fact) in present(&self.known) {
            let (id, text) = (label('k', place, fact.id.to_string()), text::clip(&fact.text, KNOWN_WIDTH));
            page.known.push(Line { id, date: date(fact.said()), text, ..Line::default() });
        }
        for (place, &id) in self.messages.iter().enumerate() {
            let Some(message) = view.message(id)? else { continue };
            page.messages.push(Line {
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
        page.summaries.extend(facts.iter().filter(|_| is_rewrite).map(judged));
        let text = serde_json::to_string(&page).expect("a page is plain data");
        let system = if is_rewrite { include_str!("summaries.txt") } else { include_str!("facts.txt") };
        let likely_reply =
            if is_rewrite { tokens(&text) } else { TOKENS_PER_VERDICT * (self.items.len() + facts.len()) as u64 };
        Ok(Prompt {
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
