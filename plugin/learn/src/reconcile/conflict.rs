//! The user settles a conflict.

use causeway_core::{Error, Fact, FactId, Link, Relation, Result, Status};
use causeway_store::FactWriter;

use super::{
    claim::Claim,
    commit::{held_against, reject, supersede, veto},
    written,
};

/// Returns the side that is kept, then its rivals.
pub(super) fn resolve(writer: &FactWriter, keep: FactId, both: bool) -> Result<Vec<FactId>> {
    let graph = writer.graph()?;
    let kept = Fact { status: Status::Current, ..Fact::clone(&*graph.require(keep)?) };
    let rivals: Vec<_> = graph
        .either_way(kept.id, Relation::Conflicts)
        .into_iter()
        .map(|(link, other)| (link.clone(), other.clone()))
        .collect();
    // A third value would otherwise wait for ever on a fact that no longer holds.
    let claim = Claim::of(&kept);
    let is_beaten = |other: &std::sync::Arc<Fact>| {
        let other = Claim::of(other);
        other.fact.id != kept.id && !both && (claim.replaces(&other) || claim.rivals(&other))
    };
    let waiting = rivals.iter().flat_map(|(_, rival)| held_against(&graph, rival.id));
    let beaten: Vec<_> = waiting.filter_map(|id| graph.get(id).cloned()).filter(is_beaten).collect();
    drop(graph);
    if rivals.is_empty() {
        return Err(Error::Invalid(format!("{} is in no conflict", kept.id)));
    }
    writer.put_fact(&kept)?;
    beaten.iter().try_for_each(|other| reject(writer, other))?;
    for (link, rival) in &rivals {
        writer.delete_link(link.from, Relation::Conflicts, link.to)?;
        match (both, rival.status) {
            // The link records that the pair has been looked at.
            (true, _) => {
                writer.put_link(&Link { relation: Relation::Relates, inferred: false, ..link.clone() })?;
                writer.put_fact(&Fact { status: Status::Current, ..Fact::clone(rival) })?;
            }
            (false, Status::Held) => veto(writer, rival).and_then(|()| reject(writer, rival))?,
            (false, _) => supersede(writer, &kept, rival.id)?,
        }
    }
    // It may also have been waiting to replace others.
    written::settle(writer, keep)?;
    Ok([kept.id].into_iter().chain(rivals.iter().map(|(_, rival)| rival.id)).collect())
}
