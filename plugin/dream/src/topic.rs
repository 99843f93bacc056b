//! What a fact is about: its entities, or where no model has read it, the names in it.

use std::{collections::BTreeSet, sync::Arc};

use causeway_core::{COMPLETED, Fact, folded};
use causeway_store::Graph;

/// How far back a topic's facts are looked for.
const RECENT: usize = 200;

/// Each by its folded name.
pub fn topics_of(graph: &Graph, fact: &Fact) -> BTreeSet<String> {
    let is_unknown = |tag: &&String| fact.about.is_empty() && *tag != COMPLETED && graph.subject_named(tag).is_none();
    let subjects = graph.subjects(fact).into_iter().map(|subject| folded(&subject.name));
    subjects.chain(fact.tags.iter().filter(is_unknown).map(|tag| folded(tag))).collect()
}

/// A topic's recent facts that still hold, oldest first. One that has become an alias has none.
pub fn facts_on(graph: &Graph, topic: &str) -> Vec<Arc<Fact>> {
    let is_own_name = graph.subject_named(topic).is_none_or(|subject| folded(&subject.name) == topic);
    let mut facts = graph.about(topic);
    facts.retain(|fact| is_own_name && fact.is_current());
    facts[facts.len().saturating_sub(RECENT)..].iter().copied().cloned().collect()
}
