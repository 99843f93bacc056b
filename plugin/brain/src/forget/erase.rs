//! Deletes messages, and all that was derived from them.

use std::collections::{BTreeMap, BTreeSet};

use jiff::Timestamp;

use super::SCRUB_DUE;
use crate::{
    Basis, Config, Evidence, Fact, FactId, Message, MessageId, Relation, Result, Status,
    audience::Scope,
    brain::Transaction,
    gate,
    id::digest,
    import::is_document,
    shelf::View,
    store::{Stage, Tombstone},
    text,
};

/// Of one paragraph. The list of what was forgotten is read at each start.
const MOST_PHRASES: usize = 1000;

/// The facts that rest on some messages, and those that took their words from these.
pub(super) fn doomed(view: &View, messages: &[MessageId]) -> Result<BTreeSet<FactId>> {
    let citing = messages.iter().map(|&id| view.db.facts_citing(id)).collect::<Result<Vec<_>>>()?;
    let (mut open, mut doomed): (Vec<_>, _) = (citing.concat(), BTreeSet::new());
    let graph = view.graph()?;
    while let Some(id) = open.pop() {
        if doomed.insert(id) {
            open.extend(graph.to(id, Relation::Amends).into_iter().map(|(_, amended)| amended.id));
        }
    }
    Ok(doomed)
}

/// Finds a fact again in the other messages that said it.
fn refound(view: &View, old: Fact, erased: &BTreeSet<MessageId>) -> Result<()> {
    let mut again: Option<Fact> = None;
    for id in old.sources().filter(|id| !erased.contains(id)) {
        let Some(message) = view.db.message(id)? else { continue };
        if !message.text.contains(&old.quote) {
            view.db.enqueue(Stage::Extract, view.db.seq_of(id)?, Some(Timestamp::UNIX_EPOCH))?;
        } else if view.sees(&message) && (old.status != Status::Rejected || old.basis == Basis::Told) {
            match &mut again {
                Some(fact) => fact.evidence.push(Evidence { time: message.time, message: id }),
                None => again = Some(Fact::new(old.statement.clone(), old.basis, &message)),
            }
        }
    }
    again
        .map_or(Ok(()), |fact| gate::propose(view, Fact { pinned: old.pinned, verdict: old.verdict, ..fact }).map(drop))
}

/// Deletes messages and what rests on them, in one scope. Returns how many facts went.
///
/// A fact that was also said elsewhere is found again there, and what it had replaced or held off is judged anew.
pub(crate) fn erase(view: &View, messages: &[MessageId]) -> Result<usize> {
    let (doomed, erased) = (doomed(view, messages)?, messages.iter().copied().collect::<BTreeSet<_>>());
    let (mut replaced, mut wrong, mut held, mut survivors) = (Vec::new(), Vec::new(), Vec::new(), Vec::new());
    for &id in &doomed {
        let Some(fact) = view.db.fact(id, None)? else { continue };
        let links = view.db.links_from(id)?;
        let ends = |relation| links.iter().filter(move |link| link.relation == relation).map(|link| link.to);
        replaced.extend(ends(Relation::Supersedes));
        wrong.extend(ends(Relation::Corrects));
        held.extend(gate::held_against(&*view.graph()?, id));
        // What a summary covered is summarised again by the next dream.
        for link in links.iter().filter(|link| !doomed.contains(&link.to)) {
            view.db.enqueue(Stage::Dream, link.to.0, Some(Timestamp::UNIX_EPOCH))?;
        }
        let is_borrowed = ends(Relation::Amends).any(|source| doomed.contains(&source));
        survivors.extend((fact.kind.is_spoken() && !is_borrowed).then_some(fact));
    }
    doomed.iter().try_for_each(|&id| view.db.delete_fact(id))?;
    messages.iter().try_for_each(|&id| view.db.delete_message(id))?;
    survivors.into_iter().try_for_each(|fact| refound(view, fact, &erased))?;
    for id in wrong {
        let graph = view.graph()?;
        let orphan = graph.get(id).filter(|_| graph.successor(id).is_none()).cloned();
        drop(graph);
        orphan.iter().try_for_each(|fact| gate::reject(view, fact))?;
    }
    replaced.into_iter().try_for_each(|id| gate::revive(view, id))?;
    held.into_iter().try_for_each(|id| gate::release(view, id))?;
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
