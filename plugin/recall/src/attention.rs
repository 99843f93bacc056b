//! What deserves a second look: causal threads, causes that no longer hold, and broken promises.

use std::sync::Arc;

use causeway_core::{Fact, Kind, Language, Period, Relation, Status, Tense, day_of, text};
use causeway_store::{Graph, Lookup};
use jiff::{ToSpan, civil::Date, tz::TimeZone};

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

/// What falls in some days, with its date there, soonest first. A birthday falls in every year.
pub fn agenda<'a>(graph: &'a Graph, days: Period, zone: &TimeZone) -> Vec<(Period, &'a Arc<Fact>)> {
    let next_yearly = |fact: &Fact| {
        let said = || {
            Some(
                Language::of(&fact.text)
                    .date(&text::simplified(&fact.text), day_of(fact.said(), zone), Tense::Future)?
                    .0,
            )
        };
        let day = fact.when.into_iter().chain(said()).find(|when| when.first == when.last)?.first;
        // A model gives no year to what recurs, unless it began in an earlier one.
        let rest = fact.text.replace(&day.to_string(), "");
        let is_once = fact.is_written()
            && rest != fact.text
            && day.year() >= day_of(fact.said(), zone).year()
            && Language::of(&rest).time_phrases(&text::simplified(&rest)).is_empty();
        if is_once {
            return None;
        }
        let in_year = |year: i16| day.checked_add((year - day.year()).years()).ok().filter(|&day| day >= days.first);
        in_year(days.first.year()).or_else(|| in_year(days.first.year() + 1)).map(Period::day)
    };
    let date = |fact: &Fact| {
        let own = fact.when.filter(|when| when.last >= days.first);
        own.or_else(|| {
            (fact.kind.lasts() && fact.kind != Kind::Commitment && fact.is_yearly())
                .then(|| next_yearly(fact))
                .flatten()
        })
    };
    let dated = graph
        .under(&Lookup::Ahead)
        .filter(|fact| fact.holds_on(days.first))
        .filter_map(|fact| Some((date(fact)?, fact)));
    let mut found: Vec<_> =
        dated.filter(|(when, _)| when.first <= days.last && *when != Period::year(when.first)).collect();
    found.sort_by_key(|(when, fact)| (when.last, fact.said(), fact.id));
    found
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
