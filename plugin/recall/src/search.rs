//! Explicit search: filters, history as of a date, and untrusted text marked as such.

use std::sync::Arc;

use causeway_core::{Caller, Error, Fact, FactId, Message, MessageId, Relation, Result, Scope, between, day_of, text};
use causeway_store::{Graph, Index, IndexEntry, Lookup, Reader};
use causeway_wire::{FactRecord, FactView, Found, Fusion, Hit, HitKind, RecordKind, Search, Signal};
use jiff::{Timestamp, civil::Date};

use crate::{
    finder::Finder,
    present::{concerns, derived, is_about, present, record, with_sources},
    query::Query,
    rank::{Options, Ranked, rank},
};

const MOST_HITS: usize = 1000;
/// A longer message is shown by its best part.
const WHOLE_UP_TO: usize = 2000;

#[derive(Clone, Copy, PartialEq)]
enum Wanted {
    Anything,
    Messages,
    Facts(Option<RecordKind>),
}

struct Filter<'a> {
    search: &'a Search,
    wanted: Wanted,
    as_of: Option<Timestamp>,
    today: Date,
}

impl Filter<'_> {
    fn passes(&self, graph: &Graph, fact: &Fact) -> bool {
        let is_named = |name: &str, wanted: &str| Lookup::name(name) == Lookup::name(wanted.trim_start_matches('#'));
        let Search { tag, subject, .. } = self.search;
        self.as_of.map_or(fact.is_committed(), |time| graph.held_at(fact, time))
            && !matches!(self.wanted, Wanted::Facts(Some(kind)) if kind != fact.kind.into())
            && tag.as_ref().is_none_or(|tag| fact.tags.iter().any(|own| is_named(own, tag)))
            && subject.as_ref().is_none_or(|subject| concerns(graph, fact, subject.trim_start_matches('#')))
    }

    fn needs_fact(&self) -> bool {
        matches!(self.wanted, Wanted::Facts(_)) || self.search.tag.is_some() || self.search.subject.is_some()
    }
}

pub fn search(finder: &Finder, caller: &Caller, search: &Search, now: Timestamp) -> Result<Found> {
    let scope = caller.reads(&finder.store.config)?;
    let wanted = match search.kind.as_deref() {
        None => Wanted::Anything,
        Some("message") => Wanted::Messages,
        Some("fact") => Wanted::Facts(None),
        Some(kind) => Wanted::Facts(Some(kind.parse().map_err(|_| {
            Error::Invalid(format!(
                "kind: {kind:?} is not message, {}",
                <RecordKind as strum::VariantNames>::VARIANTS.join(", ")
            ))
        })?)),
    };
    let filter = Filter {
        search,
        wanted,
        today: day_of(now, &finder.store.zone),
        as_of: search.as_of.map(|moment| moment.end(&finder.store.zone)),
    };
    let (now, limit) = (filter.as_of.unwrap_or(now), search.limit.unwrap_or(10).min(MOST_HITS));
    let mut query = Query::parse(&search.query, None, day_of(now, &finder.store.zone));
    let meaning = finder.understand(&scope, &query)?;
    let first = search.since.map_or(Timestamp::MIN, |since| since.start(&finder.store.zone)).as_millisecond();
    let last = search
        .until
        .map(|until| until.end(&finder.store.zone))
        .into_iter()
        .chain(filter.as_of)
        .min()
        .unwrap_or(Timestamp::MAX);
    let admits = |index: &Index, graph: &Graph, entry: &IndexEntry| {
        (first..=last.as_millisecond()).contains(&entry.time)
            && search.agent.as_ref().is_none_or(|agent| index.agents[entry.agent as usize] == *agent)
            && (!filter.needs_fact() || graph.under(&Lookup::Message(entry.id)).any(|fact| filter.passes(graph, fact)))
    };
    finder.store.read(&scope, |reader| {
        if let Wanted::Facts(Some(kind @ (RecordKind::Summary | RecordKind::State))) = wanted {
            return unranked(reader, &filter, &query, kind, limit);
        }
        query.name_entities(&*reader.graph()?);
        let options =
            Options { limit, has_facts_apart: false, admits: &admits, without: &search.without, fusion: search.fusion };
        let ranking = rank(reader, &query, meaning.as_ref(), &options)?;
        let grounded = ranking.hits.iter().rposition(Ranked::has_ground).map_or(0, |last| last + 1);
        let grounded = if search.needs_match && !ranking.hits.iter().any(Ranked::is_match) { 0 } else { grounded };
        let mut hits: Vec<Hit> = Vec::new();
        for ranked in ranking.hits[..grounded].iter().filter(|hit| !search.is_strict || hit.is_named()) {
            let Some(message) = reader.message(ranked.id)? else { continue };
            let fresh = hits_of(reader, &filter, &query, ranked, message)?;
            let fresh: Vec<_> = fresh.into_iter().filter(|hit| hits.iter().all(|known| known.id != hit.id)).collect();
            hits.extend(fresh);
        }
        hits.truncate(limit);
        Ok(Found { hits })
    })
}

/// Summaries and states are kept out of the index, and found by their words alone.
fn unranked(reader: &Reader, filter: &Filter, query: &Query, kind: RecordKind, limit: usize) -> Result<Found> {
    let (wanted, Search { tag, subject, since, until, .. }) = (query.gist(), filter.search);
    let passes = |record: &FactRecord| {
        between(record.evidence[record.evidence.len() - 1].time, *since, *until, reader.zone)
            && filter.as_of.is_none_or(|time| record.evidence[0].time <= time)
            && tag.iter().chain(subject).all(|name| is_about(record, name.trim_start_matches('#')))
    };
    let records = derived(reader, kind)?.into_iter().rev().filter(passes);
    let mut scored: Vec<_> =
        records.map(|record| (text::gist(&record.text).intersection(&wanted).count(), record)).collect();
    scored.retain(|&(shared, _)| shared > 0 || wanted.is_empty());
    scored.sort_by_key(|&(shared, _)| std::cmp::Reverse(shared));
    let hit = |(shared, record)| Ok(Hit { score: shared as f32, ..fact_hit(with_sources(reader, record)?) });
    Ok(Found { hits: scored.into_iter().take(limit).map(hit).collect::<Result<_>>()? })
}

fn fact_hit(FactView { fact, time, sources }: FactView) -> Hit {
    Hit {
        quotes: fact.written_quotes(),
        id: fact.id.to_string(),
        kind: HitKind::Fact,
        fact_kind: Some(fact.statement.kind),
        text: fact.statement.text,
        time,
        sources,
        speaker: fact.speaker,
        role: fact.role,
        trusted: true,
        score: 0.0,
        facts: vec![fact.id],
        superseded_by: None,
        superseded_part: None,
        signals: None,
    }
}

/// A message, after its best fact if that has the query's words and is more than the message again.
fn hits_of(reader: &Reader, filter: &Filter, query: &Query, ranked: &Ranked, message: Message) -> Result<Vec<Hit>> {
    let graph = reader.graph()?;
    let facts: Vec<&Arc<Fact>> = graph.under(&Lookup::Message(message.id)).filter(|fact| fact.is_committed()).collect();
    let ending = |fact: &Fact| {
        fact.grounds.closed.as_ref().map(|closed| format!("{} {}", closed.how, day_of(closed.time, reader.zone)))
    };
    let now_of = |fact: &Arc<Fact>| {
        let fact = fact.as_of(filter.today, reader.zone);
        match ending(&fact).filter(|_| !fact.is_current()) {
            Some(ending) => format!("{} ({ending})", fact.text),
            None => fact.statement.text,
        }
    };
    let replacement = |fact: &Arc<Fact>| match filter.as_of {
        Some(time) if graph.held_at(fact, time) => None,
        Some(time) => graph.successor(fact.id).map(|next| graph.latest_by(next, time).text.clone()).or(ending(fact)),
        None if fact.holds_on(filter.today) => None,
        None if graph.successor(fact.id).is_none() => {
            ending(&fact.as_of(filter.today, reader.zone)).or(Some(fact.text.clone()))
        }
        None => Some(now_of(graph.latest(fact))),
    };
    let (score, signals) = (ranked.signals.total(), filter.search.explain.then(|| ranked.signals.shares()));
    let wanted = query.gist();
    let shared = |fact: &Fact| text::gist(&fact.text).intersection(&wanted).count();
    let mut shown: Vec<_> =
        facts.iter().filter(|fact| filter.wanted != Wanted::Messages && filter.passes(&graph, fact)).collect();
    shown.sort_by_cached_key(|fact| std::cmp::Reverse(shared(fact)));
    if filter.wanted == Wanted::Anything {
        shown.retain(|fact| (fact.is_written() || shared(fact) * 2 > wanted.len()) && fact.text != message.text);
    }
    let best = shown.first().map_or(0, |fact| shared(fact));
    let shown = shown.into_iter().take_while(|fact| shared(fact) == best);
    let hit = |fact: &Arc<Fact>| {
        Ok(Hit {
            score,
            signals: signals.clone(),
            superseded_by: replacement(fact),
            ..fact_hit(present(reader, fact)?)
        })
    };
    let mut hits: Vec<Hit> = shown.map(|fact| hit(fact)).collect::<Result<_>>()?;
    if filter.wanted == Wanted::Anything {
        // Of all the times that a fact was said, the one that matched comes first.
        hits.iter_mut().for_each(|hit| hit.sources.sort_by_key(|source| *source != message.given_id()));
    }
    if !matches!(filter.wanted, Wanted::Facts(_)) {
        let part = message.text.get(ranked.range.clone()).filter(|_| message.text.len() > WHOLE_UP_TO);
        let outdated: Vec<_> =
            facts.iter().filter_map(|fact| Some((fact.quote.as_str(), replacement(fact)?))).collect();
        let rest = outdated.iter().fold(message.text.clone(), |rest, (quote, _)| rest.replacen(quote, "", 1));
        let (old, new): (Vec<_>, Vec<_>) = outdated.into_iter().unzip();
        hits.push(Hit {
            quotes: Vec::new(),
            id: message.id.to_string(),
            kind: HitKind::Message,
            fact_kind: None,
            text: part.unwrap_or(&message.text).to_owned(),
            time: message.time,
            sources: vec![message.given_id()],
            facts: facts.iter().map(|fact| fact.id).collect(),
            superseded_by: (!new.is_empty()).then(|| new.join(" ")),
            superseded_part: (!old.is_empty() && text::gist(&rest).len() >= 2).then(|| old.join(" ")),
            speaker: message.speaker,
            role: message.role,
            trusted: message.trusted,
            score,
            signals,
        });
    }
    Ok(hits)
}

/// The current facts that a message bears on, best first. Those of the `others` do not count.
pub fn facts_near(
    finder: &Finder,
    scope: &Scope,
    message: &Message,
    others: &[MessageId],
    most: usize,
) -> Result<Vec<FactId>> {
    let query = Query::parse(&message.text, None, day_of(message.time, &finder.store.zone));
    if query.is_filler || finder.store.read(scope, |reader| Ok(reader.graph()?.all().next().is_none()))? {
        return Ok(Vec::new());
    }
    let meaning = finder.understand(scope, &query)?;
    finder.store.read(scope, |reader| {
        let current = |graph: &Graph, id| {
            Vec::from_iter(graph.under(&Lookup::Message(id)).filter(|fact| fact.is_current()).map(|fact| fact.id))
        };
        let admits = |_: &_, graph: &Graph, entry: &IndexEntry| {
            !current(graph, entry.id).is_empty() && !others.contains(&entry.id)
        };
        let options = Options {
            limit: most,
            has_facts_apart: false,
            admits: &admits,
            without: &[Signal::Context, Signal::Time],
            fusion: Fusion::Scores,
        };
        let (ranking, graph) = (rank(reader, &query, meaning.as_ref(), &options)?, reader.graph()?);
        Ok(ranking
            .hits
            .iter()
            .filter(|hit| hit.has_ground())
            .flat_map(|hit| current(&graph, hit.id))
            .take(most)
            .collect())
    })
}

/// The fact that some words, or an id, most likely refer to.
pub(crate) fn fact_meant(finder: &Finder, caller: &Caller, words: &str, now: Timestamp) -> Result<Option<FactId>> {
    let scope = caller.reads(&finder.store.config)?;
    if let Ok(id) = words.trim().parse() {
        return finder.store.read(&scope, |reader| record(reader, id).map(|_| Some(id)));
    }
    let query = Query::parse(words, None, day_of(now, &finder.store.zone));
    let meaning = finder.understand(&scope, &query)?;
    finder.store.read(&scope, |reader| {
        let admits = |_: &_, graph: &Graph, entry: &IndexEntry| {
            graph.under(&Lookup::Message(entry.id)).any(|fact| fact.is_committed())
        };
        let without = [Signal::Links, Signal::Context];
        let ranking = rank(
            reader,
            &query,
            meaning.as_ref(),
            &Options { limit: 8, has_facts_apart: false, admits: &admits, without: &without, fusion: Fusion::Scores },
        )?;
        let (graph, wanted) = (reader.graph()?, query.gist());
        let hits = ranking.hits.iter().filter(|hit| hit.is_named());
        let facts = hits.flat_map(|hit| graph.under(&Lookup::Message(hit.id))).filter(|fact| fact.is_committed());
        // The thing asked about is what a fact asserts, more than what it gives as a reason.
        let fit = |fact: &Fact| {
            (
                text::gist(fact.outcome()).intersection(&wanted).count(),
                text::gist(&fact.text).intersection(&wanted).count(),
            )
        };
        Ok(facts
            .min_by_key(|fact| {
                std::cmp::Reverse((
                    fit(fact).0,
                    fact.cause.is_some() || !graph.to(fact.id, Relation::Causes).is_empty(),
                    fit(fact).1,
                ))
            })
            .map(|fact| {
                // The reason for a change lies with the new value.
                let is_explained =
                    |fact: &Fact| fact.cause.is_some() || !graph.to(fact.id, Relation::Causes).is_empty();
                graph
                    .successor(fact.id)
                    .filter(|next| query.asks_why && !is_explained(fact) && is_explained(next))
                    .unwrap_or(fact)
                    .id
            }))
    })
}
