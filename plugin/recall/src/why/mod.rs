//! Answers "why": one walk over the causal links, seen in thirteen ways.

mod views;

use std::{collections::VecDeque, sync::Arc};

use causeway_core::{Caller, Fact, FactId, Link, Relation, Result};
use causeway_store::Graph;
use causeway_wire::{Explanation, Lens, Search, Why};
use jiff::Timestamp;
use rustc_hash::FxHashSet;

use crate::{
    finder::Finder,
    present::{record, with_sources},
    search::{fact_meant, search},
};

pub use views::views;

const MOST_STEPS: usize = 24;
const MOST_EVIDENCE: usize = 4;

#[derive(Clone, Copy, PartialEq)]
pub enum Direction {
    Upstream,
    Downstream,
}

pub struct Step<'a> {
    pub fact: &'a Arc<Fact>,
    /// The link by which it was reached.
    pub link: &'a Link,
    pub depth: usize,
}

/// A fact's direct causes or effects, with those of the same thing told another time.
pub fn next_to(graph: &Graph, id: FactId, direction: Direction) -> Vec<(&Link, &Arc<Fact>)> {
    let tellings = graph.either_way(id, Relation::Evolves).into_iter().map(|(_, other)| other.id).chain([id]);
    let step = |id| {
        if direction == Direction::Upstream { graph.to(id, Relation::Causes) } else { graph.from(id, Relation::Causes) }
    };
    tellings.flat_map(step).filter(|(_, fact)| fact.is_committed()).collect()
}

/// The causes or effects of a fact, nearest first. Each is visited once, so cycles are safe.
pub fn walk<'a>(graph: &'a Graph, start: &Fact, direction: Direction) -> Vec<Step<'a>> {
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

pub fn why(finder: &Finder, caller: &Caller, request: &Why, now: Timestamp) -> Result<Explanation> {
    let (scope, found) = (caller.reads(&finder.store.config)?, fact_meant(finder, caller, &request.query, now)?);
    let mut explanation = finder.store.read(&scope, |reader| {
        let graph = reader.graph()?;
        let fact = found.and_then(|id| graph.get(id));
        Ok(Explanation {
            fact: found.map(|id| with_sources(reader, record(reader, id)?)).transpose()?,
            views: views(reader, &graph, fact, &request.query)?,
            evidence: Vec::new(),
        })
    })?;
    let has_cause = explanation.views.iter().any(|view| view.view == Lens::Causes && !view.findings.is_empty());
    if !has_cause && request.query.trim().parse::<FactId>().is_err() {
        let (query, kind, limit) = (request.query.clone(), Some("message".into()), Some(MOST_EVIDENCE));
        explanation.evidence =
            search(finder, caller, &Search { query, kind, limit, needs_match: true, ..Search::default() }, now)?.hits;
        explanation.evidence.retain(|hit| hit.trusted);
    }
    Ok(explanation)
}
