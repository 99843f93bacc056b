//! The one way in for facts. Rules, models and users propose; this code decides what becomes current,
//! what it replaces, and what it is linked to.

mod chain;
mod claim;

use std::sync::Arc;

pub(crate) use claim::{Claim, Gist, is_same_sort};

use crate::{
    Basis, CONFIDENT, Fact, FactId, Kind, Link, Relation, Result, Role, Status,
    language::Language,
    shelf::{Handle, View},
    text,
};

/// How many facts with shared words a new one is compared with.
const COMPARED: usize = 12;

/// Stores a candidate and, unless it must wait for review, commits it.
pub(crate) fn propose(view: &View, fact: Fact) -> Result<FactId> {
    if view.graph()?.get(fact.id).is_some() {
        return Ok(fact.id);
    }
    if view.config.review.strict && fact.basis == Basis::Extracted {
        return view.db.put_fact(&fact).map(|()| fact.id);
    }
    commit(view, fact)
}

/// The committed facts that could be about the same thing.
pub(crate) fn related(view: &View, fact: &Fact) -> Result<Vec<Arc<Fact>>> {
    let graph = view.graph()?;
    let mut found = graph.like(&text::gist(&fact.text), fact.said(), COMPARED);
    if let Some(key) = fact.key.as_deref() {
        let keyed: Vec<_> = graph.under(&Handle::Key(key.into())).collect();
        let place = keyed.partition_point(|other| other.said() <= fact.said());
        found.extend(&keyed[place.saturating_sub(COMPARED)..(place + COMPARED).min(keyed.len())]);
    }
    found.retain(|other| other.id != fact.id && other.is_committed() && other.kind != Kind::Summary);
    found.sort_by_key(|other| (other.last_said(), other.id));
    found.dedup_by_key(|other| other.id);
    Ok(found.into_iter().cloned().collect())
}

/// Makes a fact count. Returns the fact that now says it, which is an older one if this is a repeat.
pub(crate) fn commit(view: &View, mut fact: Fact) -> Result<FactId> {
    let others = related(view, &fact)?;
    let others: Vec<_> = others.iter().map(|other| Claim::of(other)).collect();
    let claim = Claim::of(&fact);

    let graph = view.graph()?;
    let stands = |other: &Fact| graph.successor(other.id).is_none_or(|next| next.said() > fact.said());
    let intervenes = |old: &Claim| {
        others
            .iter()
            .any(|between| (fact.said()..old.fact.said()).contains(&between.fact.said()) && between.replaces(&claim))
    };
    let repeated = others.iter().rev().find(|old| claim.repeats(old) && stands(old.fact) && !intervenes(old));
    let is_weak = (fact.role != Role::User && fact.basis != Basis::Told) || is_guess(&fact);
    let is_confident = |old: &Fact| {
        old.is_current() && old.confidence >= CONFIDENT && old.kind != Kind::Commitment && old.said() <= fact.said()
    };
    let is_opposed = |old: &&Claim| {
        is_weak && is_confident(old.fact) && old.fact.role == Role::User && (claim.replaces(old) || claim.rivals(old))
    };
    let opposed: Vec<_> = others
        .iter()
        .filter(is_opposed)
        .map(|old| Link::new(&fact, Relation::Conflicts, old.fact, 1.0).inferred())
        .collect();
    drop(graph);

    if let Some(old) = repeated {
        view.db.delete_fact(fact.id)?;
        return reinforce(view, old.fact, &fact);
    }
    fact.status = if opposed.is_empty() { Status::Current } else { Status::Held };
    view.db.put_fact(&fact)?;
    opposed.iter().try_for_each(|link| view.db.put_link(link).map(drop))?;
    if fact.is_current() {
        place_in_time(view, &fact, &others)?;
        chain::link(view, &fact)?;
    }
    Ok(fact.id)
}

/// A model's wording is a guess unless the speaker marked the sentence as a correction.
fn is_guess(fact: &Fact) -> bool {
    let is_correction = Language::of(&fact.quote).cues.revision.is_match(&text::simplified(&fact.quote));
    fact.basis == Basis::Inferred && !is_correction
}

fn reinforce(view: &View, old: &Fact, repeat: &Fact) -> Result<FactId> {
    let mut fact = old.clone();
    let fresh: Vec<_> = repeat.evidence.iter().filter(|evidence| !old.evidence.contains(evidence)).collect();
    if !fresh.is_empty() {
        fact.statement.confidence = (old.confidence + (1.0 - old.confidence) / 3.0).max(repeat.confidence);
    }
    fact.evidence.extend(fresh);
    fact.evidence.sort();
    fact.pinned |= repeat.pinned;
    if repeat.basis == Basis::Told {
        fact.basis = Basis::Told;
    }
    view.db.put_fact(&fact).map(|()| fact.id)
}

/// Orders a fact among those about the same thing, by when each was said.
fn place_in_time(view: &View, fact: &Fact, others: &[Claim]) -> Result<()> {
    let claim = Claim::of(fact);
    let is_older = |other: &&Claim| other.fact.last_said() <= fact.last_said();
    for old in others.iter().filter(is_older).filter(|old| claim.replaces(old)) {
        let later = view.graph()?.successor(old.fact.id).cloned();
        if later.as_ref().is_none_or(|later| later.said() > fact.said()) {
            supersede(view, fact, old.fact.id)?;
        }
    }
    let has_weight =
        |newer: &&Claim| newer.fact.role == Role::User || fact.role != Role::User || fact.kind == Kind::Commitment;
    match others.iter().filter(|other| !is_older(other)).filter(has_weight).find(|newer| newer.replaces(&claim)) {
        Some(newer) => supersede(view, newer.fact, fact.id),
        None => Ok(()),
    }
}

pub(crate) fn supersede(view: &View, newer: &Fact, old: FactId) -> Result<()> {
    let old = view.graph()?.require(old)?;
    view.db.put_link(&Link::new(newer, Relation::Supersedes, &old, 1.0))?;
    view.db.put_fact(&Fact { status: Status::Superseded, ..Fact::clone(&old) })
}

/// Judges a superseded fact again after the one that replaced it has gone.
pub(crate) fn revive(view: &View, id: FactId) -> Result<()> {
    let graph = view.graph()?;
    let orphan =
        graph.get(id).filter(|fact| fact.status == Status::Superseded && graph.successor(id).is_none()).cloned();
    drop(graph);
    let Some(fact) = orphan.map(|fact| Fact { status: Status::Current, ..Fact::clone(&fact) }) else { return Ok(()) };
    view.db.put_fact(&fact)?;
    let others = related(view, &fact)?;
    place_in_time(view, &fact, &others.iter().map(|other| Claim::of(other)).collect::<Vec<_>>())
}

/// Rejects a fact, and brings back what it had replaced.
pub(crate) fn reject(view: &View, fact: &Fact) -> Result<()> {
    let replaced: Vec<_> = view.graph()?.from(fact.id, Relation::Supersedes).iter().map(|(_, old)| old.id).collect();
    view.db.put_fact(&Fact { status: Status::Rejected, ..fact.clone() })?;
    replaced
        .into_iter()
        .try_for_each(|old| view.db.delete_link(fact.id, Relation::Supersedes, old).and_then(|()| revive(view, old)))
}

#[cfg(test)]
mod tests;
