//! What a claim does to the facts before it: it repeats, replaces or contradicts them, in the order of saying.

use std::{ops::Range, sync::Arc};

use causeway_core::{
    Basis, CONFIDENT, Fact, FactId, Kind, Language, Link, MessageId, Relation, Result, Role, Status, text,
};
use causeway_store::{FactWriter, Graph, Lookup, Reader};
use jiff::{SignedDuration, Timestamp};

use super::{
    chain,
    claim::Claim,
    written::{overlap, quotes, span},
};

/// How many facts with shared words a new one is compared with.
const COMPARED: usize = 12;
/// No time zone or drift puts a clock further ahead.
const CLOCK_LEAD: SignedDuration = SignedDuration::from_hours(26);

/// Stores a candidate and, unless it must wait for review, commits it.
pub(super) fn propose(writer: &FactWriter, fact: Fact) -> Result<FactId> {
    if writer.graph()?.get(fact.id).is_some() {
        return Ok(fact.id);
    }
    if writer.config.review.strict && fact.basis == Basis::Extracted {
        return writer.put_fact(&fact).map(|()| fact.id);
    }
    commit(writer, fact)
}

/// Whether a model has written a fact of a claim's words, or the user has corrected them.
pub(super) fn is_overruled(reader: &Reader, fact: &Fact) -> Result<bool> {
    let id = fact.evidence[0].message;
    let (vetoes, citing, graph) = (reader.vetoes(id)?, reader.facts_citing(id)?, reader.graph()?);
    let written: Vec<_> = citing
        .iter()
        .filter_map(|&id| graph.get(id))
        .filter(|other| other.is_written() && other.is_committed())
        .collect();
    if vetoes.is_empty() && written.is_empty() {
        return Ok(false);
    }
    Ok(reader.message(id)?.is_some_and(|message| {
        let is_vetoed = span(&message, &fact.quote).is_some_and(|own| vetoes.iter().any(|veto| overlap(veto, &own)));
        is_vetoed || written.iter().any(|other| quotes(other, &message, &fact.quote))
    }))
}

/// Where a fact's quotes stand in its messages.
pub(super) fn quoted_spans(reader: &Reader, fact: &Fact) -> Result<Vec<(MessageId, Range<usize>)>> {
    let (also, mut spans) = (fact.grounds.also.iter().map(|also| (also.message, &also.quote)), Vec::new());
    for (id, quote) in fact.sources().map(|id| (id, &fact.quote)).chain(also) {
        spans.extend(reader.message(id)?.and_then(|message| Some((id, span(&message, quote)?))));
    }
    Ok(spans)
}

/// The user has found a fact wrong, so its words must not give it again.
pub(super) fn veto(writer: &FactWriter, fact: &Fact) -> Result<()> {
    quoted_spans(writer, fact)?.into_iter().try_for_each(|(id, span)| writer.veto(id, span))
}

/// The committed facts that could be about the same thing.
pub fn related(reader: &Reader, fact: &Fact) -> Result<Vec<Arc<Fact>>> {
    let graph = reader.graph()?;
    let mut found = graph.like(&text::gist(&fact.text), fact.said(), COMPARED);
    if let Some(key) = fact.key.as_deref() {
        let keyed: Vec<_> = graph.under(&Lookup::Key(key.into())).collect();
        let place = keyed.partition_point(|other| other.said() <= fact.said());
        found.extend(&keyed[place.saturating_sub(COMPARED)..(place + COMPARED).min(keyed.len())]);
    }
    found.retain(|other| other.id != fact.id && other.is_committed());
    found.sort_by_key(|other| (other.last_said(), other.id));
    found.dedup_by_key(|other| other.id);
    Ok(found.into_iter().cloned().collect())
}

/// Makes a fact count. Returns the fact that now says it, which is an older one if this is a repeat.
pub(super) fn commit(writer: &FactWriter, mut fact: Fact) -> Result<FactId> {
    let others = related(writer, &fact)?;
    let others: Vec<_> = others.iter().map(|other| Claim::of(other)).collect();
    let claim = Claim::of(&fact);

    let graph = writer.graph()?;
    let stands = |other: &Fact| {
        let closed = other.grounds.closed.as_ref().map(|closed| closed.time);
        graph.successor(other.id).map(|next| next.said()).into_iter().chain(closed).all(|end| end > fact.said())
    };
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
        writer.delete_fact(fact.id)?;
        return reinforce(writer, old.fact, &fact);
    }
    fact.status = if opposed.is_empty() { Status::Current } else { Status::Held };
    writer.put_fact(&fact)?;
    opposed.iter().try_for_each(|link| writer.put_link(link).map(drop))?;
    if fact.is_current() {
        place_in_time(writer, &fact, &others)?;
        chain::link(writer, &fact)?;
    }
    Ok(fact.id)
}

/// A model's wording is a guess unless the speaker marked the sentence as a correction.
fn is_guess(fact: &Fact) -> bool {
    let is_correction = Language::of(&fact.quote).cues.revision.is_match(&text::simplified(&fact.quote));
    fact.basis == Basis::Inferred && !is_correction && !fact.is_written()
}

fn reinforce(writer: &FactWriter, old: &Fact, repeat: &Fact) -> Result<FactId> {
    let fresh: Vec<_> =
        repeat.evidence.iter().filter(|evidence| old.evidence.binary_search(evidence).is_err()).collect();
    let raised = (old.confidence + (1.0 - old.confidence) / 3.0).max(repeat.confidence);
    let is_settled = raised - old.confidence < 0.001 && old.pinned >= repeat.pinned;
    // Writing the whole fact for each repeat would cost the square of their number.
    if is_settled && (repeat.basis != Basis::Told || old.basis == Basis::Told) && old.said() < repeat.said() {
        return fresh.iter().try_for_each(|evidence| writer.add_evidence(old.id, evidence.message)).map(|()| old.id);
    }
    let mut fact = old.clone();
    if !fresh.is_empty() {
        fact.statement.confidence = raised;
    }
    fact.evidence.extend(fresh);
    fact.evidence.sort();
    fact.pinned |= repeat.pinned;
    if repeat.basis == Basis::Told {
        fact.basis = Basis::Told;
    }
    writer.put_fact(&fact).map(|()| fact.id)
}

/// Orders a fact among those about the same thing, by when each was said.
fn place_in_time(writer: &FactWriter, fact: &Fact, others: &[Claim]) -> Result<()> {
    let claim = Claim::of(fact);
    // What is dated in the future was said under a wrong clock, and before now.
    let is_misdated = |fact: &Fact| fact.last_said() > Timestamp::now() + CLOCK_LEAD;
    let is_older =
        |other: &&Claim| other.fact.last_said() <= fact.last_said() || (is_misdated(other.fact) && !is_misdated(fact));
    for old in others.iter().filter(is_older).filter(|old| claim.replaces(old)) {
        let later = writer.graph()?.successor(old.fact.id).cloned();
        if later.as_ref().is_none_or(|later| later.said() > fact.said()) {
            supersede(writer, fact, old.fact.id)?;
            if claim.retracts(old) || admits_mistake(writer, fact)? {
                writer.put_link(&Link::new(fact, Relation::Corrects, old.fact, 1.0))?;
            }
        }
    }
    let has_weight =
        |newer: &&Claim| newer.fact.role == Role::User || fact.role != Role::User || fact.kind == Kind::Commitment;
    match others.iter().filter(|other| !is_older(other)).filter(has_weight).find(|newer| newer.replaces(&claim)) {
        Some(newer) => supersede(writer, newer.fact, fact.id),
        None => Ok(()),
    }
}

/// Stores a fact as replaced if the user has since given its key another value.
pub(super) fn yield_to_newer(writer: &FactWriter, fact: &Fact) -> Result<()> {
    let (claim, others) = (Claim::of(fact), related(writer, fact)?);
    let is_newer = |other: &&Arc<Fact>| {
        other.role == Role::User
            && other.key == fact.key
            && other.said() > fact.last_said()
            && Claim::of(other).replaces(&claim)
    };
    others.iter().find(is_newer).filter(|_| !fact.pinned).map_or(Ok(()), |newer| supersede(writer, newer, fact.id))
}

/// The admission is often a sentence of its own.
fn admits_mistake(reader: &Reader, fact: &Fact) -> Result<bool> {
    let said = reader.message(fact.evidence[0].message)?.map(|message| message.text).unwrap_or_default();
    let end = said.find(&fact.quote).map_or(0, |start| start + fact.quote.len());
    let near = text::simplified(text::tail(&said[..end], fact.quote.chars().count() + 60)).into_owned();
    Ok(Language::of(&fact.quote).cues.mistake.is_match(&near))
}

pub(super) fn supersede(writer: &FactWriter, newer: &Fact, old: FactId) -> Result<()> {
    let old = writer.graph()?.require(old)?;
    writer.put_link(&Link::new(newer, Relation::Supersedes, &old, 1.0))?;
    writer.put_fact(&Fact { status: Status::Superseded, ..Fact::clone(&old) })?;
    // A pin follows its fact, but not into the report that a promise was kept.
    let newer = writer.graph()?.require(newer.id)?;
    if old.pinned && !newer.pinned && (newer.kind.lasts() || !old.kind.lasts()) {
        writer.put_fact(&Fact { pinned: true, ..Fact::clone(&newer) })?;
    }
    let held = held_against(&*writer.graph()?, old.id);
    held.into_iter().try_for_each(|rival| release(writer, rival))
}

/// The claims that wait because they conflict with a fact.
pub(super) fn held_against(graph: &Graph, id: FactId) -> Vec<FactId> {
    let rivals = graph.either_way(id, Relation::Conflicts).into_iter().map(|(_, rival)| rival);
    rivals.filter(|rival| rival.status == Status::Held).map(|rival| rival.id).collect()
}

/// Judges a held claim again, once nothing that it conflicted with still holds.
pub(super) fn release(writer: &FactWriter, id: FactId) -> Result<()> {
    let graph = writer.graph()?;
    let conflicts = graph.either_way(id, Relation::Conflicts);
    let is_free =
        |fact: &&Arc<Fact>| fact.status == Status::Held && conflicts.iter().all(|(_, other)| !other.is_current());
    let Some(fact) = graph.get(id).filter(is_free).cloned() else { return Ok(()) };
    let links: Vec<_> = conflicts.iter().map(|(link, _)| (link.from, link.to)).collect();
    drop(graph);
    links.into_iter().try_for_each(|(from, to)| writer.delete_link(from, Relation::Conflicts, to))?;
    commit(writer, Fact::clone(&fact)).map(drop)
}

/// Judges a superseded fact again after the one that replaced it has gone.
pub(super) fn revive(writer: &FactWriter, id: FactId) -> Result<()> {
    let graph = writer.graph()?;
    let orphan = graph
        .get(id)
        .filter(|fact| {
            fact.status == Status::Superseded && graph.successor(id).is_none() && fact.grounds.closed.is_none()
        })
        .cloned();
    drop(graph);
    let Some(fact) = orphan.map(|fact| Fact { status: Status::Current, ..Fact::clone(&fact) }) else { return Ok(()) };
    writer.put_fact(&fact)?;
    let others = related(writer, &fact)?;
    place_in_time(writer, &fact, &others.iter().map(|other| Claim::of(other)).collect::<Vec<_>>())
}

/// Rejects a fact, and brings back what it had replaced.
pub(super) fn reject(writer: &FactWriter, fact: &Fact) -> Result<()> {
    let replaced: Vec<_> = writer.graph()?.from(fact.id, Relation::Supersedes).iter().map(|(_, old)| old.id).collect();
    writer.put_fact(&Fact { status: Status::Rejected, ..fact.clone() })?;
    let held = held_against(&*writer.graph()?, fact.id);
    held.into_iter().try_for_each(|rival| release(writer, rival))?;
    replaced
        .into_iter()
        .try_for_each(|old| writer.delete_link(fact.id, Relation::Supersedes, old).and_then(|()| revive(writer, old)))
}
