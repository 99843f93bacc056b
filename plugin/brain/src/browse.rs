//! Memory to be looked through with no query: by time, and by cause.

use std::{
    collections::{BTreeSet, VecDeque},
    sync::Arc,
};

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::{
    Brain, Caller, Fact, FactId, FactView, Link, Message, Moment, Relation, Result, Role,
    shelf::{Graph, Handle},
    text,
};

const USUAL_ENTRIES: usize = 40;
const MOST_ENTRIES: usize = 500;
/// `get` gives the whole of a longer message.
const ENTRY_WIDTH: usize = 1000;
/// More could not be read on one page.
const MOST_NODES: usize = 60;
const DRAWN: [Relation; 3] = [Relation::Causes, Relation::Correlates, Relation::Evolves];

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Browse {
    pub until: Option<Moment>,
    pub skip: usize,
    pub limit: Option<usize>,
}

#[derive(Debug, Serialize)]
pub struct Timeline {
    /// Newest first.
    pub entries: Vec<Said>,
    /// The `skip` of the next page, if there is one.
    pub next: Option<usize>,
}

#[derive(Debug, Serialize)]
pub struct Said {
    #[serde(flatten)]
    pub message: Message,
    pub facts: Vec<FactView>,
}

/// Facts that causal links join into one piece.
#[derive(Debug, Serialize)]
pub struct Web {
    pub facts: Vec<FactView>,
    pub links: Vec<Link>,
}

#[derive(Debug, Serialize)]
pub struct Webs {
    /// The one that grew last comes first.
    pub webs: Vec<Web>,
    /// Linked facts that were left out.
    pub more: usize,
}

fn neighbours(graph: &Graph, id: FactId) -> impl Iterator<Item = (&Link, &Arc<Fact>)> {
    DRAWN.into_iter().flat_map(move |relation| graph.either_way(id, relation)).filter(|(_, fact)| fact.is_committed())
}

impl Brain {
    /// What people and the assistant said, with the facts that rest on it.
    pub fn timeline(&self, caller: &Caller, browse: &Browse) -> Result<Timeline> {
        let limit = browse.limit.unwrap_or(USUAL_ENTRIES).clamp(1, MOST_ENTRIES);
        let until = browse.until.map_or(Timestamp::MAX, |until| until.end(&self.zone));
        self.view(&caller.reads(&self.config)?, |view| {
            let (mut messages, mut seen) = (Vec::new(), 0);
            view.each_message_between(Timestamp::MIN..=until, |message| {
                if !matches!(message.role, Role::Tool | Role::Observer) {
                    seen += 1;
                    messages.extend((seen > browse.skip).then_some(message));
                }
                messages.len() <= limit
            })?;
            let next = (messages.len() > limit).then(|| browse.skip + limit);
            let graph = view.graph()?;
            let entry = |message: Message| {
                let facts = view.present_all(graph.under(&Handle::Message(message.id)))?;
                Ok(Said { facts, message: Message { text: text::clip(&message.text, ENTRY_WIDTH), ..message } })
            };
            Ok(Timeline { entries: messages.into_iter().take(limit).map(entry).collect::<Result<_>>()?, next })
        })
    }

    /// The web around one fact, nearest facts first, or else the latest webs.
    pub fn webs(&self, caller: &Caller, around: Option<FactId>) -> Result<Webs> {
        self.view(&caller.reads(&self.config)?, |view| {
            let graph = view.graph()?;
            let mut starts = match around {
                Some(id) => vec![graph.require(id)?],
                None => graph
                    .links()
                    .filter(|link| link.relation != Relation::Evolves && DRAWN.contains(&link.relation))
                    .filter_map(|link| graph.get(link.to).cloned())
                    .collect(),
            };
            starts.retain(|fact| fact.is_committed() && neighbours(&graph, fact.id).next().is_some());
            starts.sort_by_key(|fact| std::cmp::Reverse((fact.said(), fact.id)));
            let (mut seen, mut room, mut found) = (BTreeSet::new(), MOST_NODES, Webs { webs: Vec::new(), more: 0 });
            for start in &starts {
                let (mut facts, mut open) = (Vec::new(), VecDeque::from_iter(seen.insert(start.id).then_some(start)));
                while let Some(fact) = open.pop_front() {
                    open.extend(
                        neighbours(&graph, fact.id).map(|(_, other)| other).filter(|other| seen.insert(other.id)),
                    );
                    facts.push(fact);
                }
                let shown = if room < 2 { 0 } else { facts.len().min(room) };
                found.more += facts.drain(shown..).count();
                room -= shown;
                let ids: BTreeSet<_> = facts.iter().map(|fact| fact.id).collect();
                let own = |&id: &FactId| {
                    neighbours(&graph, id).filter(move |(link, _)| link.from == id).map(|(link, _)| link.clone())
                };
                let links = ids.iter().flat_map(own).filter(|link| ids.contains(&link.to)).collect();
                found.webs.extend((shown > 0).then_some(Web { facts: view.present_all(facts)?, links }));
            }
            Ok(found)
        })
    }

    /// The agents that have memory, with one name for a pool.
    pub fn agents(&self, caller: &Caller) -> Result<BTreeSet<String>> {
        caller.administers(&self.config)?;
        Ok(self.read(|access| access.scopes())?.into_iter().map(|scope| scope.agent).collect())
    }
}
