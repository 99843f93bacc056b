//! What deserves a second look: causal threads, causes that no longer hold, and broken promises.

use std::sync::Arc;

use causeway_core::{Fact, Kind, Period, Relation, Status};
use causeway_store::{Graph, Lookup};
use jiff::civil::Date;

/// Of each list, the newest.
const MOST_FLAGGED: usize = 30;

/// The last fact of each causal thread that was told in a period, oldest first.
pub fn thread_ends(graph: &Graph, period: Period) -> impl Iterator<Item = &Arc<Fact>> {
    let said = move || period.days().flat_map(|day| graph.under(&Lookup::Said(day)));
    let is_in_period = move |other: &Fact| said().any(|fact| fact.id == other.id);
    said().filter(move |fact| {
        let has_cause = || graph.to(fact.id, Relation::Causes).iter().any(|(_, cause)| cause.is_committed());
        let goes_on = || {
            let effects = graph.from(fact.id, Relation::Causes);
            effects.iter().any(|(_, effect)| effect.is_committed() && is_in_period(effect))
        };
        fact.is_committed() && (fact.cause.is_some() || has_cause()) && !goes_on()
    })
}

/// Open commitments whose date has passed, the last made first.
pub fn overdue(graph: &Graph, today: Date) -> impl Iterator<Item = &Arc<Fact>> {
    let open = graph.current(Kind::Commitment).rev();
    open.filter(move |fact| fact.when.is_some_and(|due| due.last < today)).take(MOST_FLAGGED)
}

/// Facts that still stand, each with a cause that has been replaced since. What happened once cannot go stale.
pub fn stale(graph: &Graph) -> Vec<(&Arc<Fact>, &Arc<Fact>)> {
    let causal = graph.links().filter(|link| link.relation == Relation::Causes);
    let mut pairs: Vec<_> = causal.filter_map(|link| graph.get(link.to).zip(graph.get(link.from))).collect();
    pairs.retain(|(effect, cause)| effect.is_current() && effect.kind.lasts() && cause.status == Status::Superseded);
    pairs.sort_by_key(|(effect, cause)| std::cmp::Reverse((effect.said(), effect.id, cause.id)));
    pairs.truncate(MOST_FLAGGED);
    pairs
}
