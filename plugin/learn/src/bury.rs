//! What is kept of erased messages so that they cannot come back, and the note that their bytes are still to go.

use std::collections::{BTreeMap, BTreeSet};

use causeway_core::{Author, FactId, Message, MessageId, Operation, Result, Scope, State, Tombstone, digest, text};
use causeway_store::{Reader, WholeWriter};

use crate::reconcile::{doomed, reconcile};

/// Set from the erasing transaction until the bytes are gone everywhere, so that a crash cannot skip that.
pub const SCRUB_DUE: &str = "scrub-due";
/// Of one paragraph. The list of what was forgotten is read at each start.
const MOST_PHRASES: usize = 1000;

/// What is kept of some words in a file, to know them there again after the text around them is edited.
pub fn phrase_tombstones<'a>(message: &'a Message, words: &str) -> impl Iterator<Item = Tombstone> + use<'a> {
    text::phrases(words).into_iter().map(|(one, next)| {
        let id = MessageId(digest(&[&message.origin.agent, &message.source, &format!("{} {}", one.0, next.0)]));
        Tombstone { id, digest: id, ..Tombstone::of(message) }
    })
}

/// What is kept of a message, so that it cannot come back.
pub(crate) fn tombstones(message: &Message) -> impl Iterator<Item = Tombstone> {
    let words = if message.is_document() { message.body() } else { "" };
    let phrases = text::sentences(words).into_iter().flat_map(move |range| phrase_tombstones(message, &words[range]));
    [Tombstone::of(message)].into_iter().chain(phrases.take(MOST_PHRASES))
}

/// How many of the records that `facts` lists go with some messages: their facts, summaries and states.
pub(crate) fn count_records(
    reader: &Reader,
    messages: &[Message],
    facts: impl Iterator<Item = FactId>,
) -> Result<usize> {
    let graph = reader.graph()?;
    let ids = facts.flat_map(|id| graph.summaries.covering(id).map(|summary| summary.id).chain([id]));
    Ok(ids.collect::<BTreeSet<_>>().len()
        + messages.iter().filter(|message| reader.sees(&message.origin)).filter_map(State::of).count())
}

/// Erases messages of any scopes, and notes that they must not return. Returns how many records went with them.
pub fn bury(whole: &WholeWriter, messages: &[Message]) -> Result<usize> {
    let mut by_scope = BTreeMap::<Scope, Vec<Message>>::new();
    for message in messages {
        tombstones(message).try_for_each(|tombstone| whole.put_tombstone(&tombstone))?;
        by_scope.entry(whole.scope_of(message)).or_default().push(message.clone());
    }
    whole.put_entry(SCRUB_DUE, &true)?;
    let mut records = 0;
    for (scope, messages) in &by_scope {
        let (writer, ids) = (whole.writer(scope), Vec::from_iter(messages.iter().map(|message| message.id)));
        records += count_records(&writer, messages, doomed(&writer, &ids.iter().copied().collect())?.into_keys())?;
        reconcile(&writer, Author::User, Operation::Erase(ids))?;
        writer.mark_final()?;
    }
    whole.delete_unused_origins().map(|()| records)
}
