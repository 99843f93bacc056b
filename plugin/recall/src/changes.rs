//! The log as a user would tell it: what was learned, replaced or closed, by whom and on which words.

use std::{collections::BTreeSet, sync::Arc};

use causeway_core::{Author, Caller, Effect, Fact, Logged, Relation, Result, Status, between};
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
    // An undo takes the link away, and leaves the line of the fact that had ended.
    let has_ended =
        |line: &Logged| matches!(line.effect, Effect::Became { status: Status::Superseded, was: Status::Current });
    let replaces = |entry: &Logged| {
        !graph.from(entry.fact, Relation::Supersedes).is_empty()
            || lines.iter().any(|line| line.fact != entry.fact && line.operation == entry.operation && has_ended(line))
    };
    let kind = |line: &Logged| {
        let fact = graph.get(line.fact)?;
        let kind = match line.effect {
            Effect::Unlinked { relation: Relation::Conflicts, .. } if operation == "resolve" => ChangeKind::Settled,
            _ if operation == "resolve" => return None,
            effect if effect.is_entry() && !replaces(line) => ChangeKind::Learned,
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
    lines.iter().filter_map(kind).min_by_key(|&(kind, _)| (kind != ChangeKind::Replaced, kind))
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
        is_undone: false,
    }))
}

/// Visits each change up to a number, with its lines of the log, newest first, until `visit` returns false.
pub fn each_change(
    reader: &Reader,
    up_to: Option<i64>,
    mut visit: impl FnMut(Change, &[Logged]) -> Result<bool>,
) -> Result<()> {
    let (graph, mut undone, mut outcome) = (reader.graph()?, BTreeSet::new(), Ok(true));
    reader.each_operation(|lines| {
        undone.extend(lines.iter().filter_map(|line| match line.effect {
            Effect::Undid { change } => Some(change),
            _ => None,
        }));
        if up_to.is_none_or(|number| lines[0].number <= number) {
            let is_undone = undone.contains(&lines[0].number);
            let visit =
                |change: Change| visit(Change { can_undo: change.can_undo && !is_undone, is_undone, ..change }, lines);
            outcome = change(reader, &graph, lines).and_then(|found| found.map_or(Ok(true), visit));
        }
        matches!(outcome, Ok(true))
    })?;
    outcome.map(drop)
}

pub fn changes(store: &Store, caller: &Caller, request: &ListChanges) -> Result<ChangeList> {
    let (most, mut changes) = (request.limit.unwrap_or(USUAL_CHANGES).clamp(1, MOST_CHANGES), Vec::new());
    store.read(&caller.reads(&store.config)?, |reader| {
        each_change(reader, None, |change, _| {
            let is_wanted = between(change.time, request.since, None, reader.zone);
            changes.extend(is_wanted.then_some(change));
            Ok(is_wanted && changes.len() < most)
        })
    })?;
    Ok(ChangeList { changes })
}
