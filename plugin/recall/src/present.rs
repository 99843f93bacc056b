//! The engine's facts, summaries and states in their released shape.

use std::sync::Arc;

use causeway_core::{Evidence, Fact, FactId, Result, Summary, folded};
use causeway_store::{Graph, Lookup, Reader};
use causeway_wire::{FactRecord, FactView, RecordKind};
use jiff::Timestamp;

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

/// Whether a fact is about whatever has a name, under any of its names.
pub(crate) fn concerns(graph: &Graph, fact: &Fact, name: &str) -> bool {
    let wanted = folded(&graph.subject_named(name).map_or(name.into(), |subject| subject.name));
    let is_own = |own: &str| folded(own) == wanted;
    graph.subjects(fact).iter().any(|subject| is_own(&subject.name))
        || fact.tags.iter().any(|tag| is_own(tag) && (fact.about.is_empty() || graph.entities.find(tag).is_none()))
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
