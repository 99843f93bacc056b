//! The grammar as a proposer: it reads the messages that wait, and claims what it is sure of.

use causeway_core::{Author, Basis, Language, Message, Operation, Result, Role, Statement, day_of, text};
use causeway_store::{Lookup, Reader, Stage, Store, Writer};
use jiff::{SignedDuration, Timestamp};

use crate::{
    grammar::clauses,
    grammar::{Voice, candidate, describe, statements},
    reconcile::{is_same_sort, reconcile},
};

const BATCH: usize = 64;

/// None for what the assistant wrote to order, such as a draft in the user's name, or from sources unknown.
fn voice(reader: &Reader, message: &Message) -> Result<Option<Voice>> {
    if message.role == Role::User {
        return Ok(Some(Voice::User));
    }
    if message.opaque {
        return Ok(None);
    }
    let turn = reader.turn(message.turn)?;
    let orders_text =
        |said: &Message| said.role == Role::User && clauses::of(&said.text).iter().any(|clause| clause.is_borrowed);
    Ok(match turn.iter().any(|other| other.role == Role::Tool) {
        true => Some(Voice::AssistantWithTools),
        false => (!turn.iter().any(orders_text)).then_some(Voice::Assistant),
    })
}

/// "Sorry, 47" gives only the new value of what was said in the turn before.
/// This proposes that fact with the new value in its place, if exactly one has a value of that sort.
fn amend(writer: &Writer, message: &Message) -> Result<()> {
    let (said, plain) = (&message.text, text::simplified(&message.text));
    let found = Language::of(said).cues.amendment.captures(&plain).and_then(|found| found.name("value"));
    let Some(value) = found.filter(|_| message.role == Role::User).map(|value| &said[value.range()]) else {
        return Ok(());
    };
    let just_before = message.time - SignedDuration::from_millis(1);
    let Some(before) = writer.messages_before(&message.origin, &message.session, just_before, 1)?.pop() else {
        return Ok(());
    };
    let (turn, graph) = (writer.turn(before.turn)?, writer.graph()?);
    let own = turn.iter().filter(|earlier| earlier.speaker == message.speaker);
    let facts = own.flat_map(|earlier| graph.under(&Lookup::Message(earlier.id)));
    let valued = facts.filter_map(|fact| Some((fact, fact.value.as_deref()?)));
    let [(old, former)] = valued.filter(|(_, former)| is_same_sort(former, value)).collect::<Vec<_>>()[..] else {
        return Ok(());
    };
    let restated = Statement::plain(old.kind, &old.text.replacen(former, value, 1), old.confidence);
    let statement = describe(Statement { quote: said.clone(), ..restated }, day_of(message.time, writer.zone));
    let (new, old) = (candidate(statement, Basis::Extracted, message), old.id);
    drop(graph);
    reconcile(writer, Author::Grammar, Operation::Amend { new, old }).map(drop)
}

/// Extracts from the oldest waiting messages. False if there were none.
pub fn extract_some(store: &Store) -> Result<bool> {
    // The grammar runs outside the write lock.
    let batch = store.read_whole(|whole| {
        let read = |seq| {
            let Some(message) = whole.message_at(seq)? else { return Ok((seq, None)) };
            let scope = store.config.scope(&message.origin);
            let reader = whole.reader(&scope);
            drop(reader.graph()?);
            let found = voice(&reader, &message)?
                .into_iter()
                .flat_map(|voice| statements(&message.text, day_of(message.time, &store.zone), voice));
            let facts: Vec<_> = found.map(|statement| candidate(statement, Basis::Extracted, &message)).collect();
            Ok((seq, Some((scope.clone(), message, facts))))
        };
        whole.due(Stage::Extract, Timestamp::MAX, BATCH)?.into_iter().map(read).collect::<Result<Vec<_>>>()
    })?;
    if batch.is_empty() {
        return Ok(false);
    }
    store.write_whole(|whole| {
        for (seq, found) in batch {
            // It is gone from the queue if it was forgotten, or another process was quicker.
            if let (true, Some((scope, message, facts))) = (whole.dequeue(Stage::Extract, seq)?, found) {
                let writer = whole.writer(&scope);
                // It needs the facts of the turn before, which may be in this very batch.
                if facts.is_empty() {
                    amend(&writer, &message)?;
                }
                facts
                    .into_iter()
                    .try_for_each(|fact| reconcile(&writer, Author::Grammar, Operation::Claim(fact)).map(drop))?;
            }
        }
        Ok(true)
    })
}

pub fn extract_all(store: &Store) -> Result<()> {
    while extract_some(store)? {}
    Ok(())
}

#[cfg(test)]
mod tests;
