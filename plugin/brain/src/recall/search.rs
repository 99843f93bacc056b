//! Explicit search: filters, history as of a date, and untrusted text marked as such.

use std::sync::Arc;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::{Fusion, Options, Query, Ranked, Signal, Signals, rank};
use crate::{
    Brain, Caller, Error, Fact, FactId, Kind, Message, Moment, Result, Role, Status, day_of,
    id::named_enum,
    period::between,
    shelf::{Entry, Graph, Handle, Index, View},
    text,
};

const MOST_HITS: usize = 1000;
/// A longer message is shown by its best part.
const WHOLE_UP_TO: usize = 2000;

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub struct Search {
    pub query: String,
    pub limit: Option<usize>,
    /// "message", or a kind of fact; "fact" stands for all kinds.
    pub kind: Option<String>,
    pub tag: Option<String>,
    pub subject: Option<String>,
    pub agent: Option<String>,
    pub since: Option<Moment>,
    pub until: Option<Moment>,
    /// Answer as memory stood at this time.
    pub as_of: Option<Moment>,
    #[serde(default)]
    pub explain: bool,
    #[serde(default)]
    pub without: Vec<Signal>,
    #[serde(default)]
    pub fusion: Fusion,
    /// Only what the words surely name.
    #[serde(skip)]
    pub is_strict: bool,
}

named_enum! {
    pub enum HitKind { Message, Fact }
}

#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Hit {
    pub id: String,
    pub kind: HitKind,
    pub text: String,
    pub time: Timestamp,
    pub sources: Vec<String>,
    pub speaker: String,
    pub role: Role,
    pub trusted: bool,
    pub score: f32,
    /// The facts that a message states, or the fact itself.
    pub facts: Vec<FactId>,
    /// What is true now, or was on the day asked about, if this no longer is.
    pub superseded_by: Option<String>,
    /// The words that this applies to, where the rest of the text still holds.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub superseded_part: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub signals: Option<Signals>,
}

#[derive(Debug, Serialize)]
pub struct Found {
    pub hits: Vec<Hit>,
}

#[derive(Clone, Copy, PartialEq)]
enum Wanted {
    Anything,
    Messages,
    Facts(Option<Kind>),
}

struct Filter<'a> {
    search: &'a Search,
    wanted: Wanted,
    as_of: Option<Timestamp>,
}

impl Filter<'_> {
    fn passes(&self, graph: &Graph, fact: &Fact) -> bool {
        let is_named = |name: &str, wanted: &str| Handle::name(name) == Handle::name(wanted.trim_start_matches('#'));
        let Search { tag, subject, .. } = self.search;
        self.as_of.map_or(fact.is_committed(), |time| graph.held_at(fact, time))
            && !matches!(self.wanted, Wanted::Facts(Some(kind)) if kind != fact.kind)
            && tag.as_ref().is_none_or(|tag| fact.tags.iter().any(|own| is_named(own, tag)))
            && subject.as_ref().is_none_or(|subject| fact.names().any(|own| is_named(own, subject)))
    }

    fn needs_fact(&self) -> bool {
        matches!(self.wanted, Wanted::Facts(_)) || self.search.tag.is_some() || self.search.subject.is_some()
    }
}

impl Brain {
    pub fn search(&self, caller: &Caller, search: &Search, now: Timestamp) -> Result<Found> {
        let scope = caller.reads(&self.config)?;
        let wanted = match search.kind.as_deref() {
            None => Wanted::Anything,
            Some("message") => Wanted::Messages,
            Some("fact") => Wanted::Facts(None),
            Some(kind) => Wanted::Facts(Some(kind.parse().map_err(|_| {
                Error::Invalid(format!(
                    "kind: {kind:?} is not message, {}",
                    <Kind as strum::VariantNames>::VARIANTS.join(", ")
                ))
            })?)),
        };
        let filter = Filter { search, wanted, as_of: search.as_of.map(|moment| moment.end(&self.zone)) };
        let (now, limit) = (filter.as_of.unwrap_or(now), search.limit.unwrap_or(10).min(MOST_HITS));
        let query = Query::parse(&search.query, None, day_of(now, &self.zone));
        let meaning = self.understand(&scope, &query)?;
        let first = search.since.map_or(Timestamp::MIN, |since| since.start(&self.zone)).as_millisecond();
        let last = search
            .until
            .map(|until| until.end(&self.zone))
            .into_iter()
            .chain(filter.as_of)
            .min()
            .unwrap_or(Timestamp::MAX);
        let admits = |index: &Index, graph: &Graph, entry: &Entry| {
            (first..=last.as_millisecond()).contains(&entry.time)
                && search.agent.as_ref().is_none_or(|agent| index.agents[entry.agent as usize] == *agent)
                && (!filter.needs_fact()
                    || graph.under(&Handle::Message(entry.id)).any(|fact| filter.passes(graph, fact)))
        };
        self.view(&scope, |view| {
            if let Wanted::Facts(Some(kind @ (Kind::Summary | Kind::State))) = wanted {
                return unranked(view, &filter, &query, kind, limit);
            }
            let options = Options { limit, now, admits: &admits, without: &search.without, fusion: search.fusion };
            let ranking = rank(view, &query, meaning.as_ref(), &options)?;
            let grounded = ranking.hits.iter().rposition(Ranked::has_ground).map_or(0, |last| last + 1);
            let mut hits: Vec<Hit> = Vec::new();
            for ranked in ranking.hits[..grounded].iter().filter(|hit| !search.is_strict || hit.is_named()) {
                let Some(message) = view.message(ranked.id)? else { continue };
                let fresh = hits_of(view, &filter, &query, ranked, message)?;
                let fresh: Vec<_> =
                    fresh.into_iter().filter(|hit| hits.iter().all(|known| known.id != hit.id)).collect();
                hits.extend(fresh);
            }
            hits.truncate(limit);
            Ok(Found { hits })
        })
    }
}

/// Summaries and states are kept out of the index, and found by their words alone.
fn unranked(view: &View, filter: &Filter, query: &Query, kind: Kind, limit: usize) -> Result<Found> {
    let (graph, wanted) = (view.graph()?, query.gist());
    let is_in_time = |fact: &Fact| between(fact.last_said(), filter.search.since, filter.search.until, view.zone);
    let facts = graph.current(kind).rev().filter(|fact| filter.passes(&graph, fact) && is_in_time(fact));
    let mut scored: Vec<_> = facts.map(|fact| (text::gist(&fact.text).intersection(&wanted).count(), fact)).collect();
    scored.retain(|&(shared, _)| shared > 0 || wanted.is_empty());
    scored.sort_by_key(|&(shared, _)| std::cmp::Reverse(shared));
    let hits =
        scored.into_iter().take(limit).map(|(shared, fact)| Ok(Hit { score: shared as f32, ..fact_hit(view, fact)? }));
    Ok(Found { hits: hits.collect::<Result<_>>()? })
}

fn fact_hit(view: &View, fact: &Fact) -> Result<Hit> {
    Ok(Hit {
        id: fact.id.to_string(),
        kind: HitKind::Fact,
        text: fact.text.clone(),
        time: fact.said(),
        sources: view.given_ids(fact)?,
        speaker: fact.speaker.clone(),
        role: fact.role,
        trusted: true,
        score: 0.0,
        facts: vec![fact.id],
        superseded_by: None,
        superseded_part: None,
        signals: None,
    })
}

/// A message, after its best fact if that has the query's words and is more than the message again.
fn hits_of(view: &View, filter: &Filter, query: &Query, ranked: &Ranked, message: Message) -> Result<Vec<Hit>> {
    let graph = view.graph()?;
    let facts: Vec<&Arc<Fact>> = graph.under(&Handle::Message(message.id)).filter(|fact| fact.is_committed()).collect();
    let replacement = |fact: &Arc<Fact>| match filter.as_of {
        Some(time) if graph.held_at(fact, time) => None,
        Some(time) => graph.successor(fact.id).map(|next| graph.latest_by(next, time).text.clone()),
        None => (fact.status == Status::Superseded).then(|| graph.latest(fact).text.clone()),
    };
    let (score, signals) = (ranked.signals.total(), filter.search.explain.then_some(ranked.signals));
    let wanted = query.gist();
    let shared = |fact: &Fact| text::gist(&fact.text).intersection(&wanted).count();
    let mut shown: Vec<_> =
        facts.iter().filter(|fact| filter.wanted != Wanted::Messages && filter.passes(&graph, fact)).collect();
    shown.sort_by_cached_key(|fact| std::cmp::Reverse(shared(fact)));
    if filter.wanted == Wanted::Anything {
        shown.retain(|fact| shared(fact) * 2 > wanted.len() && fact.text != message.text);
    }
    let best = shown.first().map_or(0, |fact| shared(fact));
    let shown = shown.into_iter().take_while(|fact| shared(fact) == best);
    let hit = |fact: &Arc<Fact>| Ok(Hit { score, signals, superseded_by: replacement(fact), ..fact_hit(view, fact)? });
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
            id: message.id.to_string(),
            kind: HitKind::Message,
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
