//! The log as a user would tell it: what was learned, replaced or closed, by whom and on which words.

use std::sync::Arc;

use causeway_core::{Author, Caller, Effect, Fact, Logged, Relation, Result, Status};
use causeway_store::{Graph, Reader, Store};
use causeway_wire::{Change, ChangeKind, ChangeList, ListChanges};

use crate::present::{present, present_all};

const USUAL_CHANGES: usize = 20;
const MOST_CHANGES: usize = 500;

/// What an operation came to, and for which fact. None for one that only prepared or tidied.
fn gist<'a>(graph: &'a Graph, lines: &[Logged]) -> Option<(ChangeKind, &'a Arc<Fact>)> {
    let (operation, author) = (lines[0].operation.as_str(), lines[0].author);
    if ["undo", "erase", "restore", "absorb", "mask", "observe"].contains(&operation) {
        return None;
    }
    let kind = |line: &Logged| {
        let fact = graph.get(line.fact)?;
        let kind = match line.effect {
            Effect::Unlinked { relation: Relation::Conflicts, .. } if operation == "resolve" => ChangeKind::Settled,
            _ if operation == "resolve" => return None,
            effect if effect.is_entry() && graph.from(fact.id, Relation::Supersedes).is_empty() => ChangeKind::Learned,
            effect if effect.is_entry() => ChangeKind::Replaced,
            Effect::Became { status: Status::Superseded, .. }
                if fact.grounds.closed.is_some() || operation == "edit" =>
            {
                ChangeKind::Closed
            }
            Effect::Became { status: Status::Rejected, was: Status::Current } => ChangeKind::Dropped,
            Effect::Pinned { pinned } if author == Author::User => {
                if pinned {
                    ChangeKind::Pinned
                } else {
                    ChangeKind::Unpinned
                }
            }
            Effect::Regraded { .. } if operation != "commit" => ChangeKind::Regraded,
            _ => return None,
        };
        let rival = line.effect.other().and_then(|id| graph.get(id)).filter(|_| !fact.is_current());
        Some((kind, rival.unwrap_or(fact)))
    };
    lines.iter().filter_map(kind).min_by_key(|&(kind, _)| kind)
}

/// Whether all is still as the operation left it. `lines` are newest first.
fn stands(graph: &Graph, lines: &[Logged]) -> bool {
    let is_last = |at: usize, line: &Logged| {
        lines[..at].iter().all(|later| {
            later.fact != line.fact || !(later.effect.status().is_some() && line.effect.status().is_some())
        })
    };
    lines.iter().enumerate().filter(|&(at, line)| is_last(at, line)).all(|(_, line)| {
        graph.get(line.fact).is_some_and(|fact| match line.effect {
            Effect::Pinned { pinned } => fact.pinned == pinned,
            Effect::Regraded { kind, weight } => (fact.kind, fact.weight) != (kind, weight),
            effect => effect.status().is_none_or(|status| fact.status == status),
        })
    })
}

fn change(reader: &Reader, graph: &Graph, lines: &[Logged]) -> Result<Option<Change>> {
    let Some((what, fact)) = gist(graph, lines) else { return Ok(None) };
    let Logged { number, time, author, .. } = lines[0];
    let closer = fact.grounds.closed.as_ref().and_then(|closed| closed.by.as_ref());
    let quotes = match what {
        ChangeKind::Learned | ChangeKind::Replaced if fact.is_written() => fact.quotes().map(Into::into).collect(),
        ChangeKind::Closed => Vec::from_iter(closer.map(|by| by.quote.clone())),
        _ => Vec::new(),
    };
    let replaced = graph.from(fact.id, Relation::Supersedes).into_iter().map(|(_, old)| old);
    let replaced =
        present_all(reader, replaced.filter(|_| matches!(what, ChangeKind::Replaced | ChangeKind::Settled)))?;
    Ok(Some(Change {
        number,
        time,
        author,
        what,
        fact: present(reader, fact)?,
        replaced,
        quotes,
        can_undo: stands(graph, lines),
    }))
}

/// Visits each change with its lines of the log, newest first, until `visit` returns false.
pub fn each_change(reader: &Reader, mut visit: impl FnMut(Change, &[Logged]) -> bool) -> Result<()> {
    let (graph, mut outcome) = (reader.graph()?, Ok(()));
    reader.each_operation(|lines| match change(reader, &graph, lines) {
        Ok(found) => found.is_none_or(|change| visit(change, lines)),
        Err(error) => {
            outcome = Err(error);
            false
        }
    })?;
    outcome
}

pub fn changes(store: &Store, caller: &Caller, request: &ListChanges) -> Result<ChangeList> {
    let (most, mut changes) = (request.limit.unwrap_or(USUAL_CHANGES).clamp(1, MOST_CHANGES), Vec::new());
    store.read(&caller.reads(&store.config)?, |reader| {
        each_change(reader, |change, _| {
            changes.push(change);
            changes.len() < most
        })
    })?;
    Ok(ChangeList { changes })
}
