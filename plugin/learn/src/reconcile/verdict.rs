//! Review's verdicts. They are recorded first, and acted on in the order of saying.

use causeway_core::{Basis, Fact, FactId, Link, Relation, Result, Statement, Status, Verdict};
use causeway_store::FactWriter;

use super::{
    commit::{commit, reject},
    mask, written,
};

pub(super) fn record(writer: &FactWriter, id: FactId, verdict: Verdict, restated: Option<Statement>) -> Result<()> {
    let mut fact = Fact { verdict: Some(verdict), ..Fact::clone(&*writer.graph()?.require(id)?) };
    if fact.status == Status::Rejected {
        fact.status = Status::Candidate;
    }
    // It keeps its id, and so its links and its place in history.
    if let Some(statement) = restated {
        (fact.statement, fact.basis) = (statement, Basis::Inferred);
        mask(&mut fact);
    }
    writer.put_fact(&fact)
}

/// Acts on a fact's verdict, or commits a candidate that has none. Returns the fact that now stands for it, if anything changed.
pub(super) fn act(writer: &FactWriter, id: FactId) -> Result<Option<FactId>> {
    let Some(fact) = writer.graph()?.get(id).cloned() else { return Ok(None) };
    if fact.verdict == Some(Verdict::Rejected) && fact.status != Status::Rejected {
        return reject(writer, &fact).map(|()| Some(id));
    }
    if fact.is_current() && fact.grounds.closed.is_some() {
        return written::settle(writer, id).map(|()| Some(id));
    }
    if fact.status != Status::Candidate {
        return Ok(None);
    }
    if fact.is_written() {
        return written::commit(writer, &fact).map(Some);
    }
    let graph = writer.graph()?;
    let proposed =
        [Relation::Causes, Relation::Correlates, Relation::Relates].map(|relation| graph.either_way(id, relation));
    let links: Vec<_> = proposed.into_iter().flatten().map(|(link, _)| link.clone()).collect();
    drop(graph);
    // A restated fact is still the user's own claim, and replaces older ones as that would.
    let is_restated = writer
        .message(fact.evidence[0].message)?
        .is_some_and(|message| Fact::new(fact.statement.clone(), fact.basis, &message).id != id);
    let kept =
        commit(writer, Fact { basis: if is_restated { Basis::Extracted } else { fact.basis }, ..Fact::clone(&fact) })?;
    let mut stored = Fact::clone(&*writer.graph()?.require(kept)?);
    if kept == id {
        stored.basis = fact.basis;
    }
    stored.verdict = stored.verdict.or(fact.verdict);
    writer.put_fact(&stored)?;
    // A repeat is merged into the older fact, which takes over its links.
    let moved = |end: FactId| if end == id { kept } else { end };
    for link in links {
        writer.put_link(&Link { from: moved(link.from), to: moved(link.to), ..link })?;
    }
    written::settle(writer, kept)?;
    Ok(Some(kept))
}
