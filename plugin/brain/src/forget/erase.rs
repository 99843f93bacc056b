//! Deletes messages, and all that was derived from them.

use std::collections::{BTreeMap, BTreeSet};

use jiff::Timestamp;

use super::SCRUB_DUE;
use crate::{
    Basis, COMPLETED, Config, Fact, FactId, Link, Message, MessageId, Relation, Result, Statement,
    audience::Scope,
    brain::Transaction,
    day_of,
    extract::{self, Voice},
    gate,
    id::digest,
    import::is_document,
    shelf::View,
    store::{Stage, Tombstone},
    text,
};

/// Of one paragraph. The list of what was forgotten is read at each start.
const MOST_PHRASES: usize = 1000;

/// What does not depend on a fact's wording, and so outlives the loss of one of its messages.
const STANDING: [Relation; 4] = [Relation::Supersedes, Relation::Corrects, Relation::Amends, Relation::Conflicts];

/// The facts that rest on some messages, and those that took their words from one that rests on no other.
/// The latter are marked true.
pub(super) fn doomed(view: &View, erased: &BTreeSet<MessageId>) -> Result<BTreeMap<FactId, bool>> {
    let mut doomed = BTreeMap::new();
    for &message in erased {
        doomed.extend(view.db.facts_citing(message)?.into_iter().map(|id| (id, false)));
    }
    let graph = view.graph()?;
    let is_lost =
        |id: &FactId| graph.get(*id).is_some_and(|fact| fact.sources().all(|source| erased.contains(&source)));
    let mut open: Vec<_> = doomed.keys().copied().filter(is_lost).collect();
    while let Some(id) = open.pop() {
        for (_, amended) in graph.to(id, Relation::Amends) {
            open.extend((doomed.insert(amended.id, true) != Some(true)).then_some(amended.id));
        }
    }
    Ok(doomed)
}

/// A fact in the words of one message alone, if that says it.
fn as_said_in(view: &View, old: &Fact, message: &Message, is_borrowed: bool) -> Option<Fact> {
    if message.text.contains(&old.quote) && !is_borrowed {
        let mut statement = old.statement.clone();
        statement.tags.retain(|tag| tag == COMPLETED || message.text.contains(tag));
        return Some(Fact::new(statement, old.basis, message));
    }
    let words = text::gist(old.outcome());
    let says_it = |found: &Statement| {
        let is_same_value = found.value.is_some() && (&found.key, &found.value) == (&old.key, &old.value);
        is_same_value || text::gist(found.outcome()).intersection(&words).count() * 3 >= words.len() * 2
    };
    let found =
        extract::statements(&message.text, day_of(message.time, view.zone), Voice::Told).into_iter().find(says_it)?;
    Some(extract::candidate(Statement { confidence: old.confidence, ..found }, Basis::Extracted, message))
}

/// Stores a fact again on the other messages that said it, with its id, its standing and its pin.
fn refound(view: &View, old: &Fact, erased: &BTreeSet<MessageId>, is_borrowed: bool) -> Result<()> {
    let left: Vec<_> = old.evidence.iter().copied().filter(|evidence| !erased.contains(&evidence.message)).collect();
    for (place, evidence) in left.iter().enumerate() {
        let Some(message) = view.message(evidence.message)? else { continue };
        if let Some(found) = as_said_in(view, old, &message, is_borrowed) {
            let Fact { id, status, pinned, verdict, .. } = *old;
            let fact = Fact { id, status, pinned, verdict, evidence: left[place..].to_vec(), ..found };
            view.db.put_fact(&fact)?;
            return if fact.is_committed() { gate::link_causes(view, &fact) } else { Ok(()) };
        }
    }
    Ok(())
}

/// Deletes messages and what rests on them, in one scope. Returns how many facts went.
///
/// A fact that was also said elsewhere stays, in those words. What a lost one had replaced or held off is judged anew.
pub(crate) fn erase(view: &View, messages: &[MessageId]) -> Result<usize> {
    let erased = messages.iter().copied().collect();
    let (doomed, graph) = (doomed(view, &erased)?, view.graph()?);
    let facts: Vec<_> = doomed.keys().filter_map(|&id| graph.get(id).cloned()).collect();
    let around = |fact: &Fact| STANDING.map(|relation| graph.either_way(fact.id, relation)).concat();
    let links: Vec<_> = facts.iter().flat_map(|fact| around(fact)).map(|(link, _)| link.clone()).collect();
    drop(graph);
    for &id in doomed.keys() {
        // What a summary covered is summarised again by the next dream.
        for link in view.db.links_from(id)?.iter().filter(|link| !doomed.contains_key(&link.to)) {
            view.db.enqueue(Stage::Dream, link.to.0, Some(Timestamp::UNIX_EPOCH))?;
        }
    }
    doomed.keys().try_for_each(|&id| view.db.delete_fact(id))?;
    messages.iter().try_for_each(|&id| view.db.delete_message(id))?;
    // The shelf drops them before any comes back.
    drop(view.graph()?);
    for fact in facts.iter().filter(|fact| fact.kind.is_spoken()) {
        refound(view, fact, &erased, doomed[&fact.id])?;
    }

    let mut broken = Vec::new();
    for link in links {
        let graph = view.graph()?;
        let ends = Option::zip(graph.get(link.from), graph.get(link.to));
        let mended =
            ends.map(|(from, to)| Link { evidence: Link::new(from, link.relation, to, 1.0).evidence, ..link.clone() });
        drop(graph);
        match mended {
            Some(link) => drop(view.db.put_link(&link)?),
            None => broken.push(link),
        }
    }
    let of = |relation| broken.iter().filter(move |link| link.relation == relation);
    for link in of(Relation::Corrects) {
        let graph = view.graph()?;
        let wrong = graph.get(link.to).filter(|_| graph.successor(link.to).is_none()).cloned();
        drop(graph);
        wrong.iter().try_for_each(|fact| gate::reject(view, fact))?;
    }
    of(Relation::Supersedes).try_for_each(|link| gate::revive(view, link.to))?;
    of(Relation::Conflicts).flat_map(|link| [link.from, link.to]).try_for_each(|id| gate::release(view, id))?;
    Ok(doomed.len())
}

/// What is kept of some words in a file, to know them there again after the text around them is edited.
pub(crate) fn phrase_tombstones<'a>(message: &'a Message, words: &str) -> impl Iterator<Item = Tombstone> + use<'a> {
    text::phrases(words).into_iter().map(|(one, next)| {
        let id = MessageId(digest(&[&message.origin.agent, &message.source, &format!("{} {}", one.0, next.0)]));
        Tombstone { id, digest: id, ..Tombstone::of(message) }
    })
}

/// What is kept of a message, so that it cannot come back.
pub(crate) fn tombstones(message: &Message) -> impl Iterator<Item = Tombstone> {
    let words = if is_document(&message.source) { crate::import::body(message) } else { "" };
    let phrases = text::sentences(words).into_iter().flat_map(move |range| phrase_tombstones(message, &words[range]));
    [Tombstone::of(message)].into_iter().chain(phrases.take(MOST_PHRASES))
}

/// Erases messages of any scopes, and notes that they must not return.
pub(crate) fn bury(access: &Transaction, config: &Config, messages: &[Message]) -> Result<usize> {
    let mut by_scope = BTreeMap::<Scope, Vec<MessageId>>::new();
    for message in messages {
        tombstones(message).try_for_each(|tombstone| access.db.put_tombstone(&tombstone))?;
        by_scope.entry(config.scope(&message.origin)).or_default().push(message.id);
    }
    access.db.put_entry(SCRUB_DUE, &true)?;
    let facts = by_scope.iter().map(|(scope, ids)| erase(&access.view(scope), ids)).sum::<Result<_>>()?;
    access.db.delete_unused_origins().map(|()| facts)
}
