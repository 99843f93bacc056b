//! What a dream does about the facts themselves: it ends those whose day has passed, and chooses some for a model
//! to merge, reweigh or recheck.

use std::collections::BTreeSet;

use causeway_core::{Author, FactId, Operation, Relation, Result, Scope, day_of};
use causeway_learn::{is_worth_tidying, reconcile};
use causeway_store::{Lookup, Store};
use causeway_wire::Dream;
use jiff::Timestamp;

/// With fewer standing facts there is room for all, and nothing to weigh against each other.
const CROWDED: usize = 20;

pub fn close_ended(store: &Store, scope: &Scope, now: Timestamp) -> Result<()> {
    let today = day_of(now, &store.zone);
    let ended = store.read(scope, |reader| {
        Ok(Vec::from_iter(
            reader.graph()?.all().filter(|fact| fact.is_current() && !fact.holds_on(today)).map(|fact| fact.id),
        ))
    })?;
    ended.into_iter().try_for_each(|id| {
        store.write(scope, |writer| {
            let closure = writer.graph()?.get(id).and_then(|fact| fact.as_of(today, writer.zone).grounds.closed);
            let Some(closure) = closure else { return Ok(()) };
            reconcile(writer, Author::Dream, Operation::Close { fact: id, closure })?;
            reconcile(writer, Author::Dream, Operation::Commit(id)).map(drop)
        })
    })
}

/// Those that changed or whose cause did, if there may be something to do. Once a week, a crowded standing block too.
pub fn offer_for_tidying(
    store: &Store,
    scope: &Scope,
    changed: impl Iterator<Item = FactId>,
    dream: Dream,
) -> Result<()> {
    let mut offered = BTreeSet::new();
    for id in changed {
        store.read(scope, |reader| {
            let graph = reader.graph()?;
            let effects = graph.from(id, Relation::Causes).into_iter().map(|(_, effect)| effect);
            let effects = effects.filter(|_| graph.get(id).is_some_and(|cause| !cause.is_current()));
            offered
                .extend(effects.chain(graph.get(id)).filter(|fact| is_worth_tidying(&graph, fact)).map(|fact| fact.id));
            Ok(())
        })?;
    }
    if dream == Dream::Weekly {
        store.read(scope, |reader| {
            let graph = reader.graph()?;
            let standing: Vec<_> =
                graph.under(&Lookup::Always).filter(|fact| fact.is_current() && !fact.is_order()).collect();
            // A job shows all of them with any one.
            offered.extend(standing.last().filter(|_| standing.len() >= CROWDED).map(|fact| fact.id));
            Ok(())
        })?;
    }
    if offered.is_empty() {
        return Ok(());
    }
    store.write(scope, |writer| offered.iter().try_for_each(|&id| writer.offer_fact(id)))
}
