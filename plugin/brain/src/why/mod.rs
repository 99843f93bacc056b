//! Answers "why": one walk over the causal links, seen in thirteen ways.

mod views;

use std::{collections::VecDeque, sync::Arc};

use jiff::Timestamp;
use rustc_hash::FxHashSet;
use serde::{Deserialize, Serialize};
pub(crate) use views::views;
pub use views::{Finding, Lens, WhyView};

use crate::{
    Brain, Caller, Fact, FactId, FactView, Link, Relation, Result, Signal, day_of,
    recall::{Fusion, Options, Query, rank},
    shelf::{Entry, Graph, Handle},
    text,
};

const MOST_STEPS: usize = 24;

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Direction {
    Upstream,
    Downstream,
}

pub(crate) struct Step<'a> {
    pub fact: &'a Arc<Fact>,
    /// The link by which it was reached.
    pub link: &'a Link,
    pub depth: usize,
}

/// A fact's direct causes or effects, with those of the same thing told another time.
pub(crate) fn next_to(graph: &Graph, id: FactId, direction: Direction) -> Vec<(&Link, &Arc<Fact>)> {
    let tellings = graph.either_way(id, Relation::Evolves).into_iter().map(|(_, other)| other.id).chain([id]);
    let step = |id| {
        if direction == Direction::Upstream { graph.to(id, Relation::Causes) } else { graph.from(id, Relation::Causes) }
    };
    tellings.flat_map(step).filter(|(_, fact)| fact.is_committed()).collect()
}

/// The causes or effects of a fact, nearest first. Each is visited once, so cycles are safe.
pub(crate) fn walk<'a>(graph: &'a Graph, start: &Fact, direction: Direction) -> Vec<Step<'a>> {
    let (mut steps, mut seen, mut open) =
        (Vec::new(), FxHashSet::from_iter([start.id]), VecDeque::from([(start.id, 1)]));
    while let Some((id, depth)) = open.pop_front() {
        for (link, fact) in next_to(graph, id, direction) {
            if steps.len() < MOST_STEPS && seen.insert(fact.id) {
                open.push_back((fact.id, depth + 1));
                steps.push(Step { fact, link, depth });
            }
        }
    }
    steps
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Why {
    /// Words, or a fact's id.
    pub query: String,
}

#[derive(Debug, Serialize)]
pub struct Explanation {
    /// The fact that was taken to be meant.
    pub fact: Option<FactView>,
    pub views: Vec<WhyView>,
}

impl Brain {
    pub fn why(&self, caller: &Caller, why: &Why, now: Timestamp) -> Result<Explanation> {
        let (scope, found) = (caller.reads(&self.config)?, self.fact_meant(caller, &why.query, now)?);
        self.view(&scope, |view| {
            let graph = view.graph()?;
            let fact = found.and_then(|id| graph.get(id));
            Ok(Explanation {
                fact: fact.map(|fact| view.present(fact)).transpose()?,
                views: views(view, &graph, fact, &why.query),
            })
        })
    }

    /// The fact that some words, or an id, most likely refer to.
    pub(crate) fn fact_meant(&self, caller: &Caller, words: &str, now: Timestamp) -> Result<Option<FactId>> {
        let scope = caller.reads(&self.config)?;
        if let Ok(id) = words.trim().parse() {
            return self.view(&scope, |view| view.graph()?.require(id).map(|fact| Some(fact.id)));
        }
        let query = Query::parse(words, None, day_of(now, &self.zone));
        let meaning = self.understand(&scope, &query)?;
        self.view(&scope, |view| {
            let admits = |_: &_, graph: &Graph, entry: &Entry| {
                graph.under(&Handle::Message(entry.id)).any(|fact| fact.is_committed())
            };
            let without = [Signal::Links, Signal::Context];
            let ranking = rank(
                view,
                &query,
                meaning.as_ref(),
                &Options { limit: 8, now, admits: &admits, without: &without, fusion: Fusion::Scores },
            )?;
            let (graph, wanted) = (view.graph()?, query.gist());
            let hits = ranking.hits.iter().filter(|hit| hit.is_named());
            let facts = hits.flat_map(|hit| graph.under(&Handle::Message(hit.id))).filter(|fact| fact.is_committed());
            // The thing asked about is what a fact asserts, more than what it gives as a reason.
            let fit = |fact: &Fact| {
                (
                    text::gist(fact.outcome()).intersection(&wanted).count(),
                    text::gist(&fact.text).intersection(&wanted).count(),
                )
            };
            Ok(facts
                .min_by_key(|fact| std::cmp::Reverse((fit(fact).0, fact.cause.is_some(), fit(fact).1)))
                .map(|fact| fact.id))
        })
    }
}
