//! The user grades or ends a fact by hand, or takes a change back.

use causeway_core::{Author, Basis, Closure, Effect, Fact, FactId, Kind, Link, Logged, Relation, Result, Status};
use causeway_store::FactWriter;

use super::{
    commit::{quoted_spans, reject, veto},
    written::{settle, span},
};

fn change(writer: &FactWriter, id: FactId, edit: impl FnOnce(&mut Fact)) -> Result<()> {
    let mut fact = Fact::clone(&*writer.graph()?.require(id)?);
    edit(&mut fact);
    writer.put_fact(&fact)
}

/// It is on the user's word now, so nothing about it is in doubt.
fn vouch(fact: &mut Fact) {
    (fact.basis, fact.statement.confidence) = (Basis::Told, 1.0);
}

pub(super) fn edit(
    writer: &FactWriter,
    id: FactId,
    kind: Option<Kind>,
    weight: Option<u8>,
    closure: Option<Closure>,
) -> Result<()> {
    change(writer, id, |fact| {
        if kind.is_some() || weight.is_some() {
            vouch(fact);
        }
        (fact.statement.kind, fact.statement.weight) = (kind.unwrap_or(fact.kind), weight.or(fact.weight));
        fact.grounds.closed = closure.or(fact.grounds.closed.take());
    })?;
    settle(writer, id)
}

/// Makes a fact hold again. The words that had ended it cannot do so twice, and no model drops it again.
fn restore(writer: &FactWriter, id: FactId, status: Status, is_by_hand: bool) -> Result<()> {
    let fact = writer.graph()?.require(id)?;
    quoted_spans(writer, &fact)?.into_iter().try_for_each(|(message, span)| writer.lift_veto(message, span))?;
    if let Some(by) = fact.grounds.closed.as_ref().and_then(|closed| closed.by.as_ref()) {
        let words = writer.message(by.message)?.and_then(|message| span(&message, &by.quote));
        words.map_or(Ok(()), |words| writer.veto(by.message, words))?;
    }
    change(writer, id, |fact| {
        // An end date that has closed it would do so again.
        if fact.grounds.closed.take().is_some_and(|closed| closed.by.is_none() && !is_by_hand) {
            fact.statement.until = None;
        }
        if fact.status == Status::Rejected && status == Status::Current {
            (fact.basis, fact.verdict) = (Basis::Told, None);
        }
        fact.status = status;
    })
}

/// `lines` are those of one operation, newest first.
pub(super) fn undo(writer: &FactWriter, lines: &[Logged]) -> Result<()> {
    let entered: Vec<_> = lines.iter().filter(|line| line.effect.is_entry()).map(|line| line.fact).collect();
    for &Logged { fact: id, effect, author, .. } in lines {
        match effect {
            Effect::Linked { relation, to } if relation != Relation::Supersedes || !entered.contains(&id) => {
                writer.delete_link(id, relation, to)?
            }
            Effect::Unlinked { relation, to } => {
                let (from, to) = writer.graph().and_then(|graph| Ok((graph.require(id)?, graph.require(to)?)))?;
                writer.put_link(&Link::new(&from, relation, &to, 1.0).inferred())?;
            }
            _ if entered.contains(&id) => {}
            Effect::Became { was, .. } => restore(writer, id, was, author == Author::User)?,
            Effect::Pinned { pinned } => change(writer, id, |fact| fact.pinned = !pinned)?,
            Effect::Regraded { kind, weight } => change(writer, id, |fact| {
                (fact.statement.kind, fact.statement.weight) = (kind, weight);
                vouch(fact);
            })?,
            _ => {}
        }
    }
    for id in entered {
        let fact = writer.graph()?.require(id)?;
        veto(writer, &fact)?;
        reject(writer, &Fact { pinned: false, verdict: None, ..Fact::clone(&fact) })?;
    }
    lines.first().map_or(Ok(()), |line| writer.log(line.fact, Effect::Undid { change: line.number }))
}
