//! The engine's facts, summaries and states in their released shape.

use std::sync::Arc;

use causeway_core::{Evidence, Fact, FactId, Kind, Relation, Result, Role, StateChange, Summary, ago, text::Gist};
use causeway_store::{Graph, Lookup, Reader};
use causeway_wire::{FactRecord, FactView, LinkRecord, RecordKind};
use jiff::{SignedDuration, Timestamp};

/// How far back a change of state may lie that a fact gives as its reason.
const CAUSE_WITHIN: SignedDuration = SignedDuration::from_hours(24 * 14);
/// A problem this soon after the agent came under strain may have to do with it.
const STRAIN_LASTS: SignedDuration = SignedDuration::from_mins(30);

pub(crate) fn with_sources(reader: &Reader, fact: FactRecord) -> Result<FactView> {
    let given_id = |evidence: &Evidence| {
        reader.message(evidence.message).map(|found| found.map(|message| message.given_id())).transpose()
    };
    Ok(FactView {
        time: fact.evidence[0].time,
        sources: fact.evidence.iter().filter_map(given_id).collect::<Result<_>>()?,
        fact,
    })
}

pub(crate) fn present(reader: &Reader, fact: &Fact) -> Result<FactView> {
    with_sources(reader, fact.clone().into())
}

pub fn present_all<'a>(reader: &Reader, facts: impl IntoIterator<Item = &'a Arc<Fact>>) -> Result<Vec<FactView>> {
    facts.into_iter().map(|fact| present(reader, fact)).collect()
}

fn summary_record(graph: &Graph, summary: &Summary) -> FactRecord {
    FactRecord::of_summary(summary, &Vec::from_iter(graph.covered(summary).into_iter().map(Arc::as_ref)))
}

/// The summaries or the states, oldest first.
pub(crate) fn derived(reader: &Reader, kind: RecordKind) -> Result<Vec<FactRecord>> {
    let graph = reader.graph()?;
    let mut records: Vec<_> = match kind {
        RecordKind::Summary => graph.summaries.all().map(|summary| summary_record(&graph, summary)).collect(),
        _ => reader.states(Timestamp::MIN..Timestamp::MAX)?.iter().map(FactRecord::of_state).collect(),
    };
    records.sort_by_key(|record| (record.evidence[0].time, record.id));
    Ok(records)
}

/// The fact, summary or state with an id.
pub fn record(reader: &Reader, id: FactId) -> Result<FactRecord> {
    let graph = reader.graph()?;
    match (graph.require(id), graph.summaries.get(id)) {
        (Ok(fact), _) => Ok(Fact::clone(&fact).into()),
        (_, Some(summary)) => Ok(summary_record(&graph, summary)),
        (Err(missing), None) => {
            let states = reader.states(Timestamp::MIN..Timestamp::MAX)?;
            states.iter().find(|change| change.id() == id).map(FactRecord::of_state).ok_or(missing)
        }
    }
}

/// Whether a name is a record's subject, or one of its tags.
pub(crate) fn is_about(record: &FactRecord, name: &str) -> bool {
    record
        .subject
        .iter()
        .map(|subject| &subject.name)
        .chain(&record.tags)
        .any(|own| Lookup::name(own) == Lookup::name(name))
}

/// The changes of the agent's state that bear on a fact: the last that its reason names, and strain just before trouble.
pub(crate) fn states_behind(reader: &Reader, fact: &Fact) -> Result<Vec<(LinkRecord, StateChange)>> {
    let is_trouble = fact.kind == Kind::Problem || (fact.kind == Kind::Lesson && fact.role == Role::Observer);
    let (reason, said) = (fact.cause.as_deref().map(Gist::of), fact.last_said());
    let times = ago(said, CAUSE_WITHIN)..ago(said, -SignedDuration::from_millis(1));
    let states = if is_trouble || reason.is_some() { reader.states(times)? } else { Vec::new() };
    let link = |change: &StateChange, relation, strength, inferred| {
        let (from, to) = if relation == Relation::Causes { (change.id(), fact.id) } else { (fact.id, change.id()) };
        (LinkRecord { from, to, relation, strength, inferred, evidence: fact.evidence[0].message }, change.clone())
    };
    let named = |change| {
        Some(link(change, Relation::Causes, reason.as_ref()?.restates(&Gist::of(&change.message.text))?, false))
    };
    let is_strain = |change: &&StateChange| {
        is_trouble && change.state.is_strain() && change.message.time >= ago(said, STRAIN_LASTS)
    };
    let strains = states.iter().filter(is_strain).map(|change| link(change, Relation::Correlates, 0.5, true));
    Ok(states.iter().rev().find_map(named).into_iter().chain(strains).collect())
}
