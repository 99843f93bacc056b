//! What a user does to facts by hand: remember, correct, edit, pin, resolve and undo.

use causeway_core::{
    Author, Basis, Caller, Closure, Effect, Error, Fact, FactId, Kind, Logged, Message, Operation, Relation, Result,
    Role, Statement, TOLD_SOURCE, day_of,
    text::{self, normal_key},
};
use causeway_recall::{each_change, present_all};
use causeway_store::{Admission, Pace, Reader, Store, Writer};
use causeway_wire::{Change, Correct, EditFact, FactList, Pin, Remember, Remembered, Resolve, Undo, Vouch};
use jiff::Timestamp;

use crate::{
    admit::Draft,
    grammar::{Voice, candidate, describe, statements},
    inbox::Inbox,
    reconcile::reconcile,
};

const LONGEST_NOTE: usize = 20_000;

const TOLD: Admission = Admission { skip_extraction: true, review: false, twin_within: None };

/// A model reads it too, to say whom it is about and when it matters.
fn for_review(writer: &Writer, message: &Message, facts: Vec<FactId>) -> Result<Vec<FactId>> {
    let is_wanted = message.role == Role::User && writer.has_message(message.id)?;
    if is_wanted {
        writer.set_review(message.id, Some(Pace::Live))?;
    }
    Ok(facts)
}

/// Stores a message that was given to be kept, and commits all that it states.
pub fn tell(writer: &Writer, message: &Message, request: &Remember) -> Result<Vec<FactId>> {
    match writer.add_message(message, TOLD)? {
        true => claim_all(
            writer,
            if request.vouch == Vouch::User { Author::User } else { Author::Model },
            told(writer, message, request),
        ),
        false => writer.facts_citing(message.id),
    }
}

fn claim_all(writer: &Writer, author: Author, facts: Vec<Fact>) -> Result<Vec<FactId>> {
    let each = facts.into_iter().map(|fact| reconcile(writer, author, Operation::Claim(fact)));
    Ok(each.collect::<Result<Vec<_>>>()?.concat())
}

/// At least one fact.
fn told(reader: &Reader, message: &Message, request: &Remember) -> Vec<Fact> {
    let today = day_of(message.time, reader.zone);
    let whole = || Statement::plain(Kind::Fact, &message.text, 1.0);
    let mut statements = match &request.key {
        Some(key) => {
            let value = message.text.get(key.trim().len() + 2..).unwrap_or(&message.text).to_owned();
            let described = describe(whole(), today);
            vec![Statement { kind: Kind::Fact, key: Some(normal_key(key)), value: Some(value), ..described }]
        }
        None => statements(&message.text, today, Voice::Told),
    };
    if statements.is_empty() {
        statements.push(whole());
    }
    let fact = |mut statement: Statement| {
        statement.kind = request.kind.and_then(|kind| kind.try_into().ok()).unwrap_or(statement.kind);
        if message.opaque && statement.kind == Kind::Rule {
            statement.kind = Kind::Fact;
        }
        statement.tags.extend(request.tags.iter().map(|tag| text::mask(tag).trim_start_matches('#').to_owned()));
        match request.vouch {
            Vouch::User => Fact { pinned: request.pin, ..candidate(statement, Basis::Told, message) },
            Vouch::Agent => candidate(Statement { confidence: 0.6, ..statement }, Basis::Inferred, message),
        }
    };
    statements.into_iter().map(fact).collect()
}

/// Replaces a fact with the user's new wording.
pub fn correct_by(writer: &Writer, old: FactId, message: &Message) -> Result<Vec<FactId>> {
    let graph = writer.graph()?;
    let named = graph.require(old)?;
    // A second correction of the same words corrects the first.
    let old = if graph.to(old, Relation::Corrects).is_empty() { &named } else { graph.latest(&named) }.clone();
    drop(graph);
    let message = Message { project: old.project.clone(), ..message.clone() };
    if !writer.add_message(&message, TOLD)? {
        return writer.facts_citing(message.id);
    }
    let (kind, is_users) = (Some(old.kind.into()), message.role == Role::User);
    let (vouch, author) = if is_users { (Vouch::User, Author::User) } else { (Vouch::Agent, Author::Model) };
    let mut facts = told(writer, &message, &Remember { kind, vouch, pin: old.pinned, ..Remember::default() });
    // Of several sentences, the one most like the old fact takes its place.
    let words = text::gist(&old.text);
    facts.sort_by_cached_key(|fact| std::cmp::Reverse(text::gist(&fact.text).intersection(&words).count()));
    let corrected = reconcile(writer, author, Operation::Correct { new: facts.remove(0), old: old.id })?;
    Ok([corrected, claim_all(writer, author, facts)?].concat())
}

fn note(inbox: &Inbox, caller: &Caller, words: &str, request: &Remember, now: Timestamp) -> Result<Message> {
    if words.chars().nth(LONGEST_NOTE).is_some() {
        return Err(Error::TooLarge {
            what: "the text to remember".into(),
            limit: format!("{LONGEST_NOTE} characters"),
        });
    }
    let is_users = request.vouch == Vouch::User && !request.opaque;
    let mut draft = Draft::new(if is_users { Role::User } else { Role::Assistant }, words, now);
    draft.opaque = request.opaque;
    if let Some(sender) = caller.origin.group_sender().filter(|_| is_users) {
        draft.speaker = sender.into();
    }
    let run = request.run.clone().unwrap_or_else(|| now.to_string());
    inbox
        .message_of(caller, TOLD_SOURCE, &run, draft)
        .ok_or_else(|| Error::Invalid("there is no text to remember".into()))
}

/// Whether these lines of the log leave alone what other members of a shared chat have said.
fn is_own(writer: &Writer, caller: &Caller, lines: &[Logged]) -> Result<bool> {
    let (Some(member), graph) = (caller.member(writer.config), writer.graph()?) else { return Ok(true) };
    let alters = |line: &&Logged| {
        matches!(
            line.effect,
            Effect::Added { .. } | Effect::Became { .. } | Effect::Pinned { .. } | Effect::Regraded { .. }
        )
    };
    let firsts = lines.iter().filter(alters).filter_map(|line| graph.get(line.fact)?.sources().next());
    Ok(writer.messages(firsts)?.iter().all(|message| message.origin.identity().as_ref() == Some(&member)))
}

/// All that `edit` does is one change, and none if it is refused.
fn as_change<T>(store: &Store, caller: &Caller, edit: impl FnOnce(&Writer) -> Result<T>) -> Result<T> {
    let result = store.write(&caller.writes(&store.config)?, |writer| {
        let (result, lines) = writer.as_one_change(|| edit(writer))?;
        let refusal = || Error::Denied("in a shared chat you can only change what you said yourself".into());
        is_own(writer, caller, &lines)?.then_some(result).ok_or_else(refusal)
    });
    store.wake();
    result
}

fn edit_facts(store: &Store, caller: &Caller, edit: impl FnOnce(&Writer) -> Result<Vec<FactId>>) -> Result<FactList> {
    as_change(store, caller, |writer| {
        let ids = edit(writer)?;
        let graph = writer.graph()?;
        Ok(FactList { facts: present_all(writer, ids.iter().filter_map(|&id| graph.get(id)))? })
    })
}

pub fn remember(inbox: &Inbox, caller: &Caller, request: &Remember, now: Timestamp) -> Result<Remembered> {
    let store = &inbox.store;
    if request.dry_run {
        return Ok(Remembered::Found {
            facts: statements(&text::mask(&request.text), day_of(now, &store.zone), Voice::User)
                .into_iter()
                .map(Into::into)
                .collect(),
        });
    }
    caller.writes(&store.config)?;
    request.kind.map(Kind::try_from).transpose()?;
    let words = match request.key.as_deref().filter(|_| !request.text.trim().is_empty()) {
        Some(key) if normal_key(key).is_empty() => return Err(Error::Invalid("key: it is empty".into())),
        Some(key) => format!("{}: {}", key.trim(), request.text.trim()),
        None => request.text.clone(),
    };
    let message = note(inbox, caller, &words, request, now)?;
    Ok(Remembered::Stored {
        facts: edit_facts(store, caller, |writer| for_review(writer, &message, tell(writer, &message, request)?))?
            .facts,
    })
}

pub fn correct(inbox: &Inbox, caller: &Caller, request: &Correct, now: Timestamp) -> Result<FactList> {
    let store = &inbox.store;
    caller.writes(&store.config)?;
    let message = note(inbox, caller, &request.text, &Remember { vouch: request.vouch, ..Remember::default() }, now)?;
    edit_facts(store, caller, |writer| for_review(writer, &message, correct_by(writer, request.id, &message)?))
}

pub fn pin(store: &Store, caller: &Caller, request: &Pin) -> Result<FactList> {
    let operation = Operation::Pin { fact: request.id, pinned: request.pinned.unwrap_or(true) };
    edit_facts(store, caller, |writer| reconcile(writer, Author::User, operation))
}

pub fn resolve(store: &Store, caller: &Caller, &Resolve { keep, both }: &Resolve) -> Result<FactList> {
    edit_facts(store, caller, |writer| reconcile(writer, Author::User, Operation::Resolve { keep, both }))
}

pub fn edit(store: &Store, caller: &Caller, request: &EditFact, now: Timestamp) -> Result<FactList> {
    let &EditFact { id, kind, weight, close } = request;
    if weight.is_some_and(|weight| !(1..=3).contains(&weight)) {
        return Err(Error::Invalid("weight: it is 1 for a detail, 2 if it lasts, or 3 for every turn".into()));
    } else if kind.is_none() && weight.is_none() && close.is_none() {
        return Err(Error::Invalid("give a kind, a weight, or a way to close it".into()));
    }
    let (kind, closure) =
        (kind.map(Kind::try_from).transpose()?, close.map(|how| Closure { how, time: now, by: None }));
    edit_facts(store, caller, |writer| {
        if !writer.graph()?.require(id)?.is_current() {
            return Err(Error::Invalid("that fact no longer holds".into()));
        }
        reconcile(writer, Author::User, Operation::Edit { fact: id, kind, weight, closure })
    })
}

/// Returns the change as it was.
pub fn undo(store: &Store, caller: &Caller, &Undo { number }: &Undo) -> Result<Change> {
    as_change(store, caller, |writer| {
        let mut found = None;
        each_change(writer, number, |change, lines| {
            let goes_on = number.is_none() && !(change.can_undo && is_own(writer, caller, lines)?);
            found = (!goes_on && number.is_none_or(|number| change.number == number)).then(|| (change, lines.to_vec()));
            Ok(goes_on)
        })?;
        let (change, lines) = found.ok_or_else(|| Error::NotFound("there is no such change to take back".into()))?;
        if number.is_none() && writer.has_final_after(change.number)? {
            let why =
                "a forget, a merge or a new name came last, and cannot be undone. Name an earlier change by its number";
            return Err(Error::Invalid(why.into()));
        } else if !change.can_undo {
            return Err(Error::Invalid(
                "that change was taken back already, or a later one must be taken back first".into(),
            ));
        }
        reconcile(writer, Author::User, Operation::Undo(lines)).map(|_| change)
    })
}
