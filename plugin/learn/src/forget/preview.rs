//! What a forget will change, for the user to see first.

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::Arc,
};

use causeway_core::{
    Fact, Kind, Message, MessageId, Relation, Result, Role, Status,
    text::{self, Term},
};
use causeway_store::{Graph, Lookup, Reader};
use causeway_wire::{Forgotten, Repeat};

use crate::{bury::count_records, reconcile::doomed};

const SHOWN: usize = 50;
const GLIMPSE: usize = 160;
const MOST_REPEATS: usize = 10;
/// The sentences whose repeats are looked for.
const MOST_SOUGHT: usize = 200;

fn glimpse(message: &Message) -> String {
    format!("{}: {}", message.speaker, text::clip(&text::one_line(&message.text), GLIMPSE))
}

/// The values that these facts had replaced, and that were not wrong.
fn revived<'a>(graph: &'a Graph, going: &[&'a Arc<Fact>]) -> BTreeSet<String> {
    let gone: BTreeSet<_> = going.iter().map(|fact| fact.id).collect();
    let mut open: Vec<_> = going.iter().copied().filter(|fact| fact.is_current()).collect();
    let (mut seen, mut found) = (BTreeSet::new(), BTreeSet::new());
    while let Some(fact) = open.pop() {
        for (_, old) in graph.from(fact.id, Relation::Supersedes).into_iter().filter(|(_, old)| seen.insert(old.id)) {
            if gone.contains(&old.id) || !graph.to(old.id, Relation::Corrects).is_empty() {
                open.push(old);
            } else if old.status == Status::Superseded && old.grounds.closed.is_none() {
                found.insert(text::one_line(&old.text));
            }
        }
    }
    found
}

/// Later messages that have all of a value, or most of what is rare in one of the user's sentences.
fn repeats(reader: &Reader, messages: &[&Message], erased: &BTreeSet<MessageId>) -> Result<Vec<Repeat>> {
    let (index, graph) = (reader.index()?, reader.graph()?);
    let mut sought: Vec<(i64, BTreeSet<Term>, f32)> = Vec::new();
    for message in messages.iter().filter(|message| message.role == Role::User).take(MOST_SOUGHT) {
        let (time, words) = (message.time.as_millisecond(), text::head(&message.text, 8000));
        sought.extend(text::sentences(words).into_iter().map(|range| (time, text::gist(&words[range]), 0.6)));
        let facts = graph.under(&Lookup::Message(message.id));
        let values = facts.flat_map(|fact| {
            fact.value.iter().chain(&fact.tags).chain(fact.subject.iter().map(|subject| &subject.name))
        });
        sought.extend(values.filter(|value| **value != message.speaker).map(|value| (time, text::gist(value), 0.99)));
    }
    let mut found = BTreeSet::new();
    for (time, terms, share) in sought.into_iter().take(MOST_SOUGHT) {
        let rarity = |term: Term| (1.0 + index.size as f32 / index.postings(term).len().max(1) as f32).ln();
        let mut weights = BTreeMap::<u32, f32>::new();
        for &term in &terms {
            for part in index.postings(term).chunk_by(|one, next| one == next) {
                *weights.entry(part[0]).or_default() += rarity(term);
            }
        }
        let least = terms.iter().map(|&term| rarity(term)).sum::<f32>() * share;
        let entries = weights.into_iter().filter(|&(_, weight)| weight >= least);
        let entries = entries.map(|(part, _)| index.entry(index.part(part).entry));
        found.extend(
            entries
                .filter(|entry| entry.time >= time && !erased.contains(&entry.id))
                .map(|entry| (entry.time, entry.id)),
        );
    }
    drop((index, graph));
    let (mut turns, mut repeats) = (BTreeSet::new(), Vec::new());
    for (_, id) in found {
        let message = reader.message(id)?.filter(|message| turns.insert(message.turn));
        repeats.extend(message.map(|message| Repeat { id, text: glimpse(&message) }));
        if repeats.len() == MOST_REPEATS {
            break;
        }
    }
    Ok(repeats)
}

pub(super) fn count(outcome: &mut Forgotten, messages: &[Message]) {
    outcome.turns = messages.iter().map(|message| message.turn).collect::<BTreeSet<_>>().len();
    outcome.messages = messages.len();
    outcome.ids = messages.iter().map(|message| message.id).collect();
}

/// Fills in what the reader's audience may read of it.
pub(super) fn foresee(outcome: &mut Forgotten, reader: &Reader, messages: &[Message]) -> Result<()> {
    let erased = outcome.ids.iter().copied().collect();
    let doomed = doomed(reader, &erased)?;
    let readable: Vec<_> = messages.iter().filter(|message| reader.sees(&message.origin)).collect();
    outcome.facts = count_records(reader, messages, doomed.keys().copied())?;
    outcome.preview = readable.iter().take(SHOWN).map(|message| glimpse(message)).collect();
    if !readable.is_empty() {
        outcome.repeats = repeats(reader, &readable, &erased)?;
    }
    let graph = reader.graph()?;
    // One that was also said in another turn stays, unless that turn only amended it.
    let goes = |fact: &&Arc<Fact>| {
        let left = fact.sources().filter(|id| !erased.contains(id)).count();
        left <= usize::from(doomed[&fact.id]) || fact.is_written()
    };
    let mut going: Vec<_> = doomed.keys().filter_map(|&id| graph.get(id)).filter(goes).collect();
    going.sort_by_key(|fact| (!fact.pinned, fact.kind != Kind::Rule, fact.said()));
    let line = |fact: &&Arc<Fact>| {
        let mark = if fact.pinned {
            "[pinned] "
        } else if fact.kind == Kind::Rule {
            "[rule] "
        } else {
            ""
        };
        format!("{mark}{}", text::one_line(&fact.text))
    };
    outcome.lost_facts = going.iter().map(line).collect();
    let closed = erased.iter().map(|&id| reader.facts_citing(id)).collect::<Result<Vec<_>>>()?.concat();
    let closed = closed.iter().filter(|id| !doomed.contains_key(id)).filter_map(|&id| graph.get(id));
    let reopened = closed.filter(|fact| {
        fact.grounds.closer().is_some_and(|id| erased.contains(&id)) && graph.successor(fact.id).is_none()
    });
    let mut revived = revived(&graph, &going);
    revived.extend(reopened.map(|fact| text::one_line(&fact.text)));
    outcome.revived = revived.into_iter().collect();
    Ok(())
}
