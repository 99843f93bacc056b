//! Deletes messages, and all that was derived from them.

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::Arc,
};

use causeway_core::{
    Basis, COMPLETED, Fact, FactId, Link, Message, MessageId, Relation, Result, Statement, day_of,
    text::{self, Term},
};
use causeway_store::{FactWriter, Reader};

use super::{
    chain,
    commit::{reject, release, revive},
    written,
};
use crate::grammar::{Voice, candidate, statements};

/// What does not depend on a fact's wording, and so outlives the loss of one of its messages.
const OF_STATUS: [Relation; 4] = [Relation::Supersedes, Relation::Corrects, Relation::Amends, Relation::Conflicts];

fn touched(reader: &Reader, erased: &BTreeSet<MessageId>) -> Result<BTreeSet<FactId>> {
    let each = erased.iter().map(|&message| reader.facts_citing(message));
    Ok(each.collect::<Result<Vec<_>>>()?.into_iter().flatten().collect())
}

/// Whether a fact's text and quote have nothing from these messages.
fn outlives(fact: &Fact, erased: &BTreeSet<MessageId>) -> bool {
    let mut own = if fact.is_written() { fact.grounds.derived.clone() } else { fact.sources().collect() };
    own.retain(|id| erased.contains(id));
    own.is_empty()
}

/// A fact without what it has from these messages: repeats, cues, aliases, and the words that closed it.
fn without(fact: &Fact, erased: &BTreeSet<MessageId>, words: &BTreeSet<Term>) -> Fact {
    let mut fact = fact.clone();
    if fact.grounds.hinted.iter().any(|id| erased.contains(id)) {
        written::strip(&mut fact, words);
    }
    fact.evidence.retain(|evidence| !erased.contains(&evidence.message));
    fact.grounds.hinted.retain(|id| !erased.contains(id));
    fact.grounds.closed =
        fact.grounds.closed.clone().filter(|_| fact.grounds.closer().is_none_or(|id| !erased.contains(&id)));
    fact
}

/// The facts that rest on some messages. Those that took words from them, at first or second hand, are marked true.
pub(crate) fn doomed(reader: &Reader, erased: &BTreeSet<MessageId>) -> Result<BTreeMap<FactId, bool>> {
    let (mut doomed, graph) = (BTreeMap::new(), reader.graph()?);
    for id in touched(reader, erased)? {
        let is_derived = graph.get(id).is_some_and(|fact| fact.grounds.derived.iter().any(|id| erased.contains(id)));
        if is_derived || !graph.get(id).is_some_and(|fact| outlives(fact, erased)) {
            doomed.insert(id, is_derived);
        }
    }
    let is_lost = |id: &FactId| {
        doomed[id] || graph.get(*id).is_some_and(|fact| fact.sources().all(|source| erased.contains(&source)))
    };
    let mut open: Vec<_> = doomed.keys().copied().filter(is_lost).collect();
    while let Some(id) = open.pop() {
        for (_, amended) in graph.to(id, Relation::Amends) {
            open.extend((doomed.insert(amended.id, true) != Some(true)).then_some(amended.id));
        }
    }
    Ok(doomed)
}

/// A fact in the words of one message alone, if that says it.
fn as_said_in(reader: &Reader, old: &Fact, message: &Message, is_borrowed: bool) -> Option<Fact> {
    if message.text.contains(&old.quote) && !is_borrowed {
        let mut statement = Statement { cues: Vec::new(), about: Vec::new(), ..old.statement.clone() };
        statement.tags.retain(|tag| tag == COMPLETED || message.text.contains(tag));
        return Some(Fact::new(statement, old.basis, message));
    }
    let words = text::gist(old.outcome());
    let says_it = |found: &Statement| {
        let is_same_value = found.value.is_some() && (&found.key, &found.value) == (&old.key, &old.value);
        is_same_value || text::gist(found.outcome()).intersection(&words).count() * 3 >= words.len() * 2
    };
    let found = statements(&message.text, day_of(message.time, reader.zone), Voice::Told).into_iter().find(says_it)?;
    Some(candidate(Statement { confidence: old.confidence, ..found }, Basis::Extracted, message))
}

/// Stores a fact again on the other messages that said it, with its id, its standing and its pin.
fn refound(writer: &FactWriter, old: &Fact, erased: &BTreeSet<MessageId>, is_borrowed: bool) -> Result<()> {
    let left: Vec<_> = old.evidence.iter().copied().filter(|evidence| !erased.contains(&evidence.message)).collect();
    for (place, evidence) in left.iter().enumerate() {
        let Some(message) = writer.message(evidence.message)? else { continue };
        if let Some(found) = as_said_in(writer, old, &message, is_borrowed) {
            let Fact { id, status, pinned, verdict, .. } = *old;
            let mut fact = Fact { id, status, pinned, verdict, evidence: left[place..].to_vec(), ..found };
            fact.grounds.closed = without(old, erased, &BTreeSet::new()).grounds.closed;
            if old.is_written() {
                fact.verdict = None;
            }
            writer.put_fact(&fact)?;
            return if fact.is_committed() { chain::link(writer, &fact) } else { Ok(()) };
        }
    }
    Ok(())
}

/// Deletes messages and what rests on them, in one scope. Returns the facts that went.
///
/// A fact that was also said elsewhere stays, in those words. What a lost one had replaced or held off is judged anew.
pub(super) fn erase(writer: &FactWriter, messages: &[MessageId]) -> Result<Vec<FactId>> {
    let erased = messages.iter().copied().collect();
    let (doomed, graph) = (doomed(writer, &erased)?, writer.graph()?);
    let facts: Vec<_> = doomed.keys().filter_map(|&id| graph.get(id).cloned()).collect();
    let around = |fact: &Fact| OF_STATUS.map(|relation| graph.either_way(fact.id, relation)).concat();
    let related = |fact: &Arc<Fact>| graph.from(fact.id, Relation::Relates).into_iter().map(|(_, other)| other.id);
    let bereft: Vec<_> = facts.iter().flat_map(related).collect();
    let others = touched(writer, &erased)?.into_iter().filter(|id| !doomed.contains_key(id));
    let others: Vec<_> = others.filter_map(|id| graph.get(id).cloned()).collect();
    // A link rests on its ends' first messages.
    let moved = others.iter().filter(|fact| erased.contains(&fact.evidence[0].message));
    let links: Vec<_> = facts.iter().chain(moved).flat_map(|fact| around(fact)).map(|(link, _)| link.clone()).collect();
    drop(graph);
    let words = BTreeSet::from_iter(
        writer.messages(messages.iter().copied())?.iter().flat_map(|message| text::gist(&message.text)),
    );
    for fact in &others {
        writer.put_fact(&without(fact, &erased, &words))?;
        writer.withdraw_summaries(fact.id)?;
    }
    bereft.into_iter().try_for_each(|id| writer.redream(id))?;
    doomed.keys().try_for_each(|&id| writer.delete_fact(id))?;
    messages.iter().try_for_each(|&id| writer.delete_message(id))?;
    // The shelf drops them before any comes back.
    drop(writer.graph()?);
    for fact in facts.iter() {
        refound(writer, fact, &erased, doomed[&fact.id])?;
    }

    let mut broken = Vec::new();
    for link in links {
        let graph = writer.graph()?;
        let ends = Option::zip(graph.get(link.from), graph.get(link.to));
        let mended =
            ends.map(|(from, to)| Link { evidence: Link::new(from, link.relation, to, 1.0).evidence, ..link.clone() });
        drop(graph);
        match mended {
            Some(link) => drop(writer.put_link(&link)?),
            None => broken.push(link),
        }
    }
    let of = |relation| broken.iter().filter(move |link| link.relation == relation);
    for link in of(Relation::Corrects) {
        let graph = writer.graph()?;
        let wrong = graph.get(link.to).filter(|_| graph.successor(link.to).is_none()).cloned();
        drop(graph);
        wrong.iter().try_for_each(|fact| reject(writer, fact))?;
    }
    for link in of(Relation::Supersedes) {
        // If what replaced it was replaced in turn, it stays history.
        let next = |&id: &FactId| of(Relation::Supersedes).find(|newer| newer.to == id).map(|newer| newer.from);
        let graph = writer.graph()?;
        let heir = std::iter::successors(Some(link.from), next).take(broken.len() + 1).find_map(|id| graph.get(id));
        let bridge = heir.zip(graph.get(link.to)).map(|(heir, old)| Link::new(heir, Relation::Supersedes, old, 1.0));
        drop(graph);
        bridge
            .iter()
            .filter(|bridge| bridge.from != bridge.to)
            .try_for_each(|bridge| writer.put_link(bridge).map(drop))?;
        revive(writer, link.to)?;
    }
    of(Relation::Conflicts).flat_map(|link| [link.from, link.to]).try_for_each(|id| release(writer, id))?;
    let reopened =
        others.iter().chain(&facts).filter(|fact| fact.grounds.closer().is_some_and(|id| erased.contains(&id)));
    reopened.into_iter().try_for_each(|fact| revive(writer, fact.id))?;
    // What is left of a written fact's messages may still say something.
    let cited = facts
        .iter()
        .filter(|fact| fact.is_written())
        .flat_map(|fact| fact.sources().chain(fact.grounds.also.iter().map(|also| also.message)));
    BTreeSet::from_iter(cited).difference(&erased).try_for_each(|&message| writer.reread(message))?;
    writer.withdraw_unnamed_summaries()?;
    Ok(doomed.into_keys().collect())
}
