//! Memory to be looked through with no query: by time, and by cause.

use std::{
    collections::{BTreeSet, VecDeque},
    sync::Arc,
};

use causeway_core::{Caller, Fact, FactId, Link, Message, Relation, Result, Role, text};
use causeway_store::{Graph, Lookup, Store};
use causeway_wire::{Browse, Draw, FactRecord, Said, Timeline, Web, Webs};
use jiff::Timestamp;

use crate::{
    present::{present_all, record, with_sources},
    states::{StateLink, state_links},
};

const USUAL_ENTRIES: usize = 40;
const MOST_ENTRIES: usize = 500;
/// `get` gives the whole of a longer message.
const ENTRY_WIDTH: usize = 1000;
/// More could not be read on one page.
const MOST_NODES: usize = 60;
const DRAWN: [Relation; 3] = [Relation::Causes, Relation::Correlates, Relation::Evolves];

fn neighbours(graph: &Graph, id: FactId) -> impl Iterator<Item = (&Link, &Arc<Fact>)> {
    DRAWN.into_iter().flat_map(move |relation| graph.either_way(id, relation)).filter(|(_, fact)| fact.is_committed())
}

/// What people and the assistant said, with the facts that rest on it.
pub fn timeline(store: &Store, caller: &Caller, browse: &Browse) -> Result<Timeline> {
    let limit = browse.limit.unwrap_or(USUAL_ENTRIES).clamp(1, MOST_ENTRIES);
    let until = browse.until.map_or(Timestamp::MAX, |until| until.end(&store.zone));
    store.read(&caller.reads(&store.config)?, |reader| {
        let (mut messages, mut seen) = (Vec::new(), 0);
        reader.each_message_between(Timestamp::MIN..=until, |message| {
            if !matches!(message.role, Role::Tool | Role::Observer)
                && browse.session.as_ref().is_none_or(|session| *session == message.session)
            {
                seen += 1;
                messages.extend((seen > browse.skip).then_some(message));
            }
            messages.len() <= limit
        })?;
        let next = (messages.len() > limit).then(|| browse.skip + limit);
        let graph = reader.graph()?;
        let entry = |message: Message| {
            let facts = present_all(reader, graph.under(&Lookup::Message(message.id)))?;
            Ok(Said { facts, message: Message { text: text::clip(&message.text, ENTRY_WIDTH), ..message }.into() })
        };
        Ok(Timeline { entries: messages.into_iter().take(limit).map(entry).collect::<Result<_>>()?, next })
    })
}

/// The web around one fact, nearest facts first, or else the latest webs.
pub fn webs(store: &Store, caller: &Caller, &Draw { id: around, skip }: &Draw) -> Result<Webs> {
    store.read(&caller.reads(&store.config)?, |reader| {
        let graph = reader.graph()?;
        let of_states = state_links(reader)?;
        let beside = |state: Option<FactId>| {
            of_states.iter().filter(move |one| state.is_none_or(|id| one.change.id() == id)).map(|one| one.fact)
        };
        let mut starts: Vec<_> = match around {
            Some(id) => {
                beside(Some(id)).chain([record(reader, id)?.id]).filter_map(|id| graph.get(id).cloned()).collect()
            }
            None => graph
                .links()
                .filter(|link| link.relation != Relation::Evolves && DRAWN.contains(&link.relation))
                .map(|link| link.to)
                .chain(beside(None))
                .filter_map(|id| graph.get(id).cloned())
                .collect(),
        };
        let stated: BTreeSet<_> = beside(None).collect();
        starts.retain(|fact| {
            fact.is_committed() && (neighbours(&graph, fact.id).next().is_some() || stated.contains(&fact.id))
        });
        starts.sort_by_key(|fact| std::cmp::Reverse((fact.said(), fact.id)));
        let (mut seen, mut room, mut found) =
            (BTreeSet::new(), MOST_NODES, Webs { webs: Vec::new(), more: 0, next: None });
        let mut passed = 0;
        for start in &starts {
            let (mut facts, mut open) = (Vec::new(), VecDeque::from_iter(seen.insert(start.id).then_some(start)));
            while let Some(fact) = open.pop_front() {
                open.extend(neighbours(&graph, fact.id).map(|(_, other)| other).filter(|other| seen.insert(other.id)));
                facts.push(fact);
            }
            passed += usize::from(!facts.is_empty());
            if facts.is_empty() || passed <= skip {
                continue;
            }
            // Only a web that no page could hold is cut.
            if facts.len() > room && !found.webs.is_empty() {
                found.next.get_or_insert(passed - 1);
            }
            let shown = if found.next.is_some() { 0 } else { facts.len().min(room) };
            found.more += facts.drain(shown..).count();
            room -= shown;
            let ids: BTreeSet<_> = facts.iter().map(|fact| fact.id).collect();
            let own = |&id: &FactId| {
                neighbours(&graph, id).filter(move |(link, _)| link.from == id).map(|(link, _)| link.clone())
            };
            let mut links: Vec<_> =
                ids.iter().flat_map(own).filter(|link| ids.contains(&link.to)).map(Into::into).collect();
            let mut facts = present_all(reader, facts)?;
            for StateLink { link, change, .. } in of_states.iter().filter(|one| ids.contains(&one.fact)) {
                links.push(link.clone());
                if facts.iter().all(|known| known.id != change.id()) {
                    facts.push(with_sources(reader, FactRecord::of_state(change))?);
                }
            }
            found.webs.extend((shown > 0).then_some(Web { facts, links }));
        }
        Ok(found)
    })
}
