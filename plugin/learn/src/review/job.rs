//! What one job holds: whole turns, facts to tidy, or summaries, of one scope and one agent.

use std::{collections::BTreeSet, sync::Arc};

use causeway_core::{Basis, Fact, FactId, LEXICON, Message, MessageId, Result, Role, Scope, Status, text};
use causeway_store::{Graph, Lookup, Queued, Reader, Stage, WholeReader};
use jiff::SignedDuration;
use serde::{Deserialize, Serialize};

pub const MOST_ITEMS: usize = 96;
/// How far into a queue one job looks for items of its scope.
pub const WINDOW: usize = 512;
/// Of the messages of one job. A dense talk of this length gives a reply that still fits its room.
pub const MOST_WIDTH: usize = 12_000;
/// How much is shown of what a person said, and of a reply.
pub const USERS_WIDTH: usize = 4000;
pub const REPLY_WIDTH: usize = 900;
/// Of a long run, the last replies. The earlier ones only say what it is about to do.
const MOST_REPLIES: usize = 3;

/// Ids only, since it is stored while the job is out.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct JobContent {
    pub stage: Stage,
    /// The agent to which its messages were said. Agents of one pool can have different providers.
    pub agent: String,
    /// As the backlog names them.
    pub items: Vec<i64>,
    /// How many turns, facts or summaries those make.
    pub units: usize,
    /// In the order of saying.
    pub messages: Vec<MessageId>,
    /// Those of the messages that were read before, and are shown for the sake of the next.
    pub context: Vec<MessageId>,
    /// To be judged: the grammar's facts, or in a job of rewriting, summaries.
    pub facts: Vec<FactId>,
    pub known: Vec<FactId>,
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

/// Whether a model may be shown a message, and may quote it.
pub fn is_speech(message: &Message) -> bool {
    message.trusted && matches!(message.role, Role::User | Role::Assistant)
}

pub fn room_for(is_users: bool) -> usize {
    if is_users { USERS_WIDTH } else { REPLY_WIDTH }
}

/// What a model is shown of a turn.
fn spoken(reader: &Reader, turn: MessageId) -> Result<Vec<Message>> {
    let mut messages = reader.turn(turn)?;
    messages.retain(is_speech);
    let mut replies = messages.iter().filter(|message| message.role == Role::Assistant).count();
    messages.retain(|message| {
        replies -= usize::from(message.role == Role::Assistant);
        message.role == Role::User || replies < MOST_REPLIES
    });
    Ok(messages)
}

/// "Thanks" and "You're welcome". A bare "yes" counts if the reply then reports something.
fn is_idle(turn: &[Message]) -> bool {
    turn.iter().all(|message| {
        LEXICON.is_filler(&message.text) || (message.role == Role::Assistant && text::gist(&message.text).len() <= 1)
    })
}

/// A job ends with the turn that reaches one of these.
#[derive(Clone, Copy)]
pub struct Size {
    pub units: usize,
    pub items: usize,
    pub width: usize,
}

pub const FULL: Size = Size { units: MOST_ITEMS, items: MOST_ITEMS, width: MOST_WIDTH };

pub struct Packed {
    pub content: Option<(Scope, JobContent)>,
    /// Items that give a model nothing to do.
    pub idle: Vec<i64>,
}

/// Fills a job from the start of a queue. The known facts are added later.
pub fn pack(whole: &WholeReader, stage: Stage, queue: &[Queued], most: Size) -> Result<Packed> {
    let mut content = JobContent::empty(stage);
    let (mut chosen, mut idle, mut width) = (None::<Scope>, Vec::new(), 0);
    let (mut seen, mut shown) = (BTreeSet::new(), Vec::new());
    for queued in queue {
        if content.units >= most.units || content.items.len() >= most.items || width >= most.width {
            break;
        }
        let Some(message) = whole.message(queued.message)? else { continue };
        let scope = whole.scope_of(&message);
        if chosen.as_ref().is_some_and(|chosen| *chosen != scope || content.agent != queued.agent) {
            continue;
        }
        let (reader, id) = (whole.reader(&scope), FactId(queued.item));
        if stage != Stage::Review {
            let graph = reader.graph()?;
            let stands = stage == Stage::Rewrite || graph.get(id).is_some_and(|fact| fact.is_current());
            let Some(words) = text_of(&graph, id).filter(|_| stands) else {
                idle.push(queued.item);
                continue;
            };
            // Each fact to tidy brings those like it.
            width += text::width(words) * if stage == Stage::Tidy { 3 } else { 1 };
            content.items.push(queued.item);
            if stage == Stage::Tidy { &mut content.known } else { &mut content.facts }.push(id);
        } else if seen.insert(message.turn) {
            let mut items = Vec::new();
            for message in reader.turn(message.turn)? {
                let item = whole.seq_of(message.id)?;
                items.extend(whole.is_queued(stage, item)?.then_some(item));
            }
            let turn = spoken(&reader, message.turn)?;
            if is_idle(&turn) {
                idle.extend(items);
                continue;
            }
            width +=
                turn.iter().map(|said| text::width(&said.text).min(room_for(said.role == Role::User))).sum::<usize>();
            content.items.extend(items);
            shown.extend(turn);
        } else {
            continue;
        }
        content.units += 1;
        content.agent.clone_from(&queued.agent);
        chosen = Some(scope.clone());
    }
    if let Some(scope) = &chosen {
        content.add_turns(&whole.reader(scope), shown)?;
    }
    Ok(Packed { content: chosen.map(|scope| (scope, content)), idle })
}

impl JobContent {
    pub fn empty(stage: Stage) -> Self {
        let (agent, items, units, messages, context, facts, known) = Default::default();
        Self { stage, agent, items, units, messages, context, facts, known }
    }

    /// With the grammar's facts, and the turn before the first, which "the second one" may answer.
    fn add_turns(&mut self, reader: &Reader, mut messages: Vec<Message>) -> Result<()> {
        for message in &messages {
            let facts = unjudged(reader, message.id)?;
            self.facts.extend(Vec::from_iter(facts.iter().map(|fact| fact.id).filter(|id| !self.facts.contains(id))));
        }
        if let Some(first) = messages.first().filter(|first| !first.is_document()) {
            let just_before = first.time - SignedDuration::from_millis(1);
            let before = reader.messages_before(&first.origin, &first.session, just_before, 1)?.pop();
            let before = before.filter(|before| messages.iter().all(|message| message.turn != before.turn));
            let context = before.map_or(Ok(Vec::new()), |before| spoken(reader, before.turn))?;
            self.context = context.iter().map(|message| message.id).collect();
            messages.splice(..0, context);
        }
        self.messages = messages.iter().map(|message| message.id).collect();
        Ok(())
    }

    /// Whether all that it showed is still there. A reply to words that are forgotten since could hold them.
    pub fn is_intact(&self, reader: &Reader) -> Result<bool> {
        let graph = reader.graph()?;
        let has_facts = self.facts.iter().chain(&self.known).all(|&id| text_of(&graph, id).is_some());
        Ok(has_facts && reader.messages(self.messages.iter().copied())?.len() == self.messages.len())
    }
}
