//! Facts that a model has written: how one comes to count, takes the place of the grammar's, and is annotated.

use std::{collections::BTreeSet, ops::Range, sync::Arc};

use causeway_core::{
    Basis, EntityId, Fact, FactId, Kind, Link, Mention, Message, Notes, Relation, Result, Status, TOLD_SOURCE, folded,
    text::{self, Term},
};
use causeway_store::{FactWriter, Lookup, Reader};
use strum::VariantArray;

use super::{
    chain,
    claim::{Claim, are_told_apart},
    commit::{held_against, related, release, revive, supersede, yield_to_newer},
};

/// Where some words first stand in a message.
pub(crate) fn span(message: &Message, words: &str) -> Option<Range<usize>> {
    message.text.find(words).filter(|_| !words.is_empty()).map(|start| start..start + words.len())
}

pub(crate) fn overlap(one: &Range<usize>, other: &Range<usize>) -> bool {
    one.start < other.end && other.start < one.end
}

/// Whether a fact quotes any of these words of a message.
pub(super) fn quotes(fact: &Fact, message: &Message, words: &str) -> bool {
    let also = fact.grounds.also.iter().filter(|also| also.message == message.id).map(|also| &also.quote);
    let first = fact.sources().any(|id| id == message.id).then_some(&fact.quote);
    let mut own = first.into_iter().chain(also).filter_map(|quote| span(message, quote));
    span(message, words).is_some_and(|words| own.any(|quote| overlap(&quote, &words)))
}

/// The share of another fact's content words that a written one has.
fn share(written: &Fact, other: &Fact) -> f32 {
    let (own, theirs) = (text::gist(&written.text), text::gist(other.outcome()));
    own.intersection(&theirs).count() as f32 / theirs.len().max(1) as f32
}

/// Whether a written fact says again what a fact that no model wrote does. A wide quote does not make it so.
fn retells(written: &Fact, message: &Message, other: &Fact) -> bool {
    let theirs = text::gist(&other.quote);
    let is_within = |quote: &str| {
        let own = text::gist(quote);
        own.intersection(&theirs).count() * 3 >= own.len() * 2
    };
    // What has ended would hand on its end, and a rule or an approved fact is not lightly lost.
    let is_guess = matches!(other.status, Status::Current | Status::Candidate)
        && other.verdict.is_none()
        && (other.kind != Kind::Rule || written.kind == Kind::Rule);
    let is_same = share(written, other) >= 0.33 || (is_guess && written.quotes().any(is_within));
    (message.source == TOLD_SOURCE && share(written, other) >= 0.6)
        || (is_same && quotes(written, message, &other.quote))
}

/// The facts that no model wrote, and that a written one says again: those on its words, and notes of its turns.
pub(crate) fn forerunners(reader: &Reader, written: &Fact) -> Result<Vec<Arc<Fact>>> {
    let cited = reader.messages(written.sources().chain(written.grounds.also.iter().map(|also| also.message)))?;
    let (graph, mut found) = (reader.graph()?, Vec::new());
    for turn in BTreeSet::from_iter(cited.iter().map(|message| message.turn)) {
        for message in reader.turn(turn)? {
            let counts = |other: &&Arc<Fact>| {
                !other.is_written()
                    && other.basis != Basis::Derived
                    && !matches!(other.status, Status::Held | Status::Rejected)
            };
            let others = graph.under(&Lookup::Message(message.id)).filter(counts);
            found.extend(others.filter(|other| retells(written, &message, other)).cloned());
        }
    }
    Ok(found)
}

/// What an earlier reading wrote of the same words, if that has ended since. To read them again must not bring it back.
fn ended_twin(reader: &Reader, fact: &Fact) -> Result<Option<FactId>> {
    let Some(message) = reader.message(fact.evidence[0].message)? else { return Ok(None) };
    let graph = reader.graph()?;
    let is_twin = |old: &&Arc<Fact>| {
        let is_in_same_reply = graph.from(fact.id, Relation::Supersedes).iter().any(|(_, other)| other.id == old.id);
        old.is_written()
            && old.status == Status::Superseded
            && !is_in_same_reply
            && quotes(old, &message, &fact.quote)
            && share(fact, old).min(share(old, fact)) > 0.7
    };
    Ok(graph.under(&Lookup::Message(message.id)).find(is_twin).map(|old| old.id))
}

/// Takes back the replacements that a guess was part of, where the fact written in its place is about another thing.
/// Returns the facts that they had retired.
fn unlink_told_apart(writer: &FactWriter, written: &Fact, guess: FactId) -> Result<Vec<FactId>> {
    let graph = writer.graph()?;
    let wrong =
        graph.either_way(guess, Relation::Supersedes).into_iter().filter(|(_, other)| are_told_apart(written, other));
    let wrong: Vec<_> = wrong.map(|(link, _)| (link.from, link.to)).collect();
    drop(graph);
    wrong.iter().try_for_each(|&(from, to)| writer.delete_link(from, Relation::Supersedes, to))?;
    Ok(wrong.into_iter().map(|(_, old)| old).collect())
}

/// Makes a written fact count. Returns the fact that now says it.
pub(super) fn commit(writer: &FactWriter, fact: &Fact) -> Result<FactId> {
    let is_disputed = writer.graph()?.from(fact.id, Relation::Conflicts).iter().any(|(_, other)| other.is_current());
    writer.put_fact(&Fact { status: if is_disputed { Status::Held } else { Status::Current }, ..fact.clone() })?;
    if is_disputed {
        return Ok(fact.id);
    }
    let mut kept = fact.id;
    for other in forerunners(writer, fact)? {
        // Of several facts that were written of one sentence, the one most like it takes its links.
        let is_better = |rival: &Arc<Fact>| {
            rival.is_written() && rival.status == Status::Candidate && share(rival, &other) > share(fact, &other)
        };
        let is_outdone =
            writer.graph().map(|graph| other.sources().any(|id| graph.under(&Lookup::Message(id)).any(is_better)))?;
        match other.is_vouched() {
            _ if is_outdone => {}
            false => {
                let wrongly_replaced = unlink_told_apart(writer, fact, other.id)?;
                absorb(writer, kept, other.id)?;
                wrongly_replaced.into_iter().try_for_each(|old| revive(writer, old))?;
            }
            true if kept == fact.id && share(fact, &other) >= 0.5 => {
                absorb(writer, other.id, kept)?;
                kept = other.id;
            }
            true => {}
        }
    }
    let (claim, others) = (Claim::of(fact), related(writer, fact)?);
    // "From 200 to 300" has the words of "from 300 to 200", which it was written to replace.
    let replaced =
        Vec::from_iter(writer.graph()?.either_way(fact.id, Relation::Supersedes).iter().map(|(_, other)| other.id));
    let is_same = |old: &&Arc<Fact>| {
        old.is_current() && old.is_written() && !replaced.contains(&old.id) && claim.repeats(&Claim::of(old))
    };
    if kept == fact.id
        && let Some(old) = ended_twin(writer, fact)?.or(others.iter().find(is_same).map(|old| old.id))
    {
        absorb(writer, old, kept)?;
        kept = old;
    }
    settle(writer, kept)?;
    let stored = writer.graph()?.require(kept)?;
    if stored.is_current() && stored.key.is_some() {
        // A newer value of its key holds, whether or not the model saw that.
        yield_to_newer(writer, &stored)?;
    }
    chain::link(writer, &stored).map(|()| kept)
}

/// Brings a fact's status, and that of what it replaces, in line with its links and its closure.
pub(super) fn settle(writer: &FactWriter, id: FactId) -> Result<()> {
    let graph = writer.graph()?;
    let fact = graph.require(id)?;
    let replaced = graph.from(id, Relation::Supersedes);
    let replaced: Vec<_> = replaced.iter().filter(|(_, old)| old.is_current()).map(|(_, old)| old.id).collect();
    let has_ended = fact.is_current() && (fact.grounds.closed.is_some() || graph.successor(id).is_some());
    let held = held_against(&graph, id);
    drop(graph);
    replaced.into_iter().filter(|_| fact.is_committed()).try_for_each(|old| supersede(writer, &fact, old))?;
    if has_ended {
        let fact = writer.graph()?.require(id)?;
        writer.put_fact(&Fact { status: Status::Superseded, ..Fact::clone(&fact) })?;
        held.into_iter().try_for_each(|rival| release(writer, rival))?;
    }
    Ok(())
}

/// Deletes a fact that says what another does, which takes its evidence, its links and what else it lacks.
pub(super) fn absorb(writer: &FactWriter, keep: FactId, repeat: FactId) -> Result<()> {
    let graph = writer.graph()?;
    let (mut kept, gone) = (Fact::clone(&*graph.require(keep)?), graph.require(repeat)?);
    let links = Relation::VARIANTS.iter().flat_map(|&relation| graph.either_way(repeat, relation));
    // Nothing ends a pin but the user.
    let ends_pin = |link: &Link| kept.pinned && link.relation == Relation::Supersedes && link.to == repeat;
    let links: Vec<_> = links.map(|(link, _)| link.clone()).filter(|link| !ends_pin(link)).collect();
    drop(graph);
    let (until, closed) = if kept.pinned { (None, None) } else { (gone.until, gone.grounds.closed.clone()) };

    kept.evidence.extend(&gone.evidence);
    kept.evidence.sort();
    kept.evidence.dedup();
    kept.pinned |= gone.pinned;
    kept.grounds.closed = kept.grounds.closed.or(closed);
    // With the key, the grammar can still retire it in the minutes before the model reads the next value.
    let has_value = |value: &String| text::gist(value).is_subset(&text::gist(&kept.text));
    if kept.is_written() && !gone.is_written() && kept.key.is_none() && gone.value.as_ref().is_some_and(has_value) {
        (kept.statement.key, kept.statement.value) = (gone.key.clone(), gone.value.clone());
        kept.grounds
            .derived
            .extend(gone.sources().take(1).filter(|id| !kept.grounds.derived.contains(id)).collect::<Vec<_>>());
    }
    if gone.is_written() {
        let cues = if kept.cues.is_empty() { gone.cues.clone() } else { Vec::new() };
        let hinted = gone.grounds.derived.iter().chain(&gone.grounds.hinted).copied().collect();
        let (weight, until) = (kept.weight.or(gone.weight), kept.until.or(until));
        annotate(&mut kept, Notes { weight, until, cues, about: gone.about.clone(), hinted });
    }
    writer.delete_fact(repeat)?;
    writer.put_fact(&kept)?;
    let moved = |end: FactId| if end == repeat { keep } else { end };
    links
        .into_iter()
        .try_for_each(|link| writer.put_link(&Link { from: moved(link.from), to: moved(link.to), ..link }).map(drop))
}

pub(super) fn annotate(fact: &mut Fact, Notes { weight, until, cues, about, hinted }: Notes) {
    let statement = &mut fact.statement;
    (statement.weight, statement.until) = (weight.or(statement.weight), until.or(statement.until));
    if !cues.is_empty() {
        statement.cues = cues;
    }
    for mention in about {
        if statement.about.iter().all(|own| folded(&own.name) != folded(&mention.name)) {
            statement.about.push(mention);
        }
    }
    let all = BTreeSet::from_iter(fact.grounds.hinted.iter().copied().chain(hinted));
    fact.grounds.hinted = all.into_iter().filter(|id| !fact.grounds.derived.contains(id)).collect();
}

/// Takes out the cues and names that have any of these words, unless the fact's own text and quotes have them too.
pub(super) fn strip(fact: &mut Fact, erased: &BTreeSet<Term>) {
    let own = BTreeSet::from_iter(fact.quotes().chain([fact.text.as_str()]).flat_map(text::gist));
    let is_clean = |words: &str| text::gist(words).iter().all(|term| own.contains(term) || !erased.contains(term));
    fact.statement.cues.retain(|cue| is_clean(cue));
    fact.statement.about.retain(|mention| is_clean(&mention.name));
}

/// The name leads the entity that the mentions go to, and the others that go become its aliases. Within one entity, that renames it.
pub(super) fn regroup(
    fact: &mut Fact,
    (from, to): (EntityId, EntityId),
    (name, is_name_alone): (Option<&str>, bool),
    is_settled: bool,
) {
    let has_name = |name: &&str| fact.about.iter().any(|mention| mention.entity == from && mention.name == *name);
    if let Some(name) = name.filter(|name| from == to && !has_name(name)) {
        fact.statement.about.retain(|mention| mention.entity != from || folded(&mention.name) != folded(name));
        let kind = fact.about.iter().find(|mention| mention.entity == from).and_then(|mention| mention.kind);
        fact.statement.about.push(Mention { entity: from, name: name.into(), kind, is_alias: false, is_settled });
    }
    for mention in fact.statement.about.iter_mut().filter(|mention| mention.entity == from) {
        mention.is_settled |= is_settled;
        let leads = name.is_some_and(|name| folded(name) == folded(&mention.name));
        if leads || !is_name_alone {
            (mention.entity, mention.is_alias) = (to, !leads);
        }
    }
}
