//! Chooses the turns that a forget is about, shows what will go, and erases them.

mod preview;

use std::collections::BTreeSet;

use causeway_core::{Audience, Caller, Error, FactId, Message, MessageId, Result, Role, Scope, between};
use causeway_recall::record;
use causeway_store::{Reader, Store, WholeReader};
use causeway_wire::{Forget, Forgotten, RecordKind};
use jiff::Timestamp;

use crate::{
    bury::{bury, tombstones},
    inbox::Inbox,
};

impl Inbox {
    /// The bytes of what it erases are still to be scrubbed.
    pub fn forget(&self, caller: &Caller, request: &Forget) -> Result<Forgotten> {
        let scope = caller.writes(&self.store.config)?;
        let Forget { ids, session, person, since, until, dry_run, is_in_turn } = request;
        if ids.is_empty() && session.is_none() && person.is_none() && since.is_none() && until.is_none() {
            return Err(Error::Invalid("say what to forget: ids, session, person, since or until".into()));
        }

        let mut outcome = Forgotten { dry_run: *dry_run, ..Forgotten::default() };
        self.store.read_whole(|whole| {
            let messages = select(&self.store, whole, caller, &scope, request)?;
            preview::count(&mut outcome, &messages);
            let reader = whole.reader(&scope);
            self.erased.note(&reader, &caller.session, if *is_in_turn { &messages } else { &[] })?;
            preview::foresee(&mut outcome, &reader, &messages)
        })?;
        if !dry_run {
            // The answer must not be one more copy.
            (outcome.preview, outcome.lost_facts) = Default::default();
            outcome.repeats.iter_mut().for_each(|repeat| repeat.text.clear());
            self.store.write_whole(|whole| {
                let messages = select(&self.store, whole, caller, &scope, request)?;
                preview::count(&mut outcome, &messages);
                if !messages.is_empty() {
                    self.store.list_forgotten(messages.iter().flat_map(tombstones))?;
                    outcome.facts = bury(whole, &messages)?;
                }
                Ok(())
            })?;
        }
        self.store.wake();
        Ok(outcome)
    }
}

/// The messages that an id stands for. An id that is already gone names none.
fn named(reader: &Reader, id: &str) -> Result<Vec<Message>> {
    let ids: Vec<MessageId> = match (id.parse(), id.parse::<FactId>()) {
        (Ok(message), _) => vec![message],
        (_, Ok(fact)) => match record(reader, fact) {
            Ok(record) if record.kind == RecordKind::Summary && record.evidence.len() > 1 => {
                return Err(Error::Invalid(format!(
                    "{id} is a summary of many turns; forget the facts that it covers"
                )));
            }
            Err(Error::NotFound(_)) => Vec::new(),
            found => found?.evidence.iter().map(|evidence| evidence.message).collect(),
        },
        _ => return Err(Error::Invalid(format!("{id:?} is not an id as search shows them, such as m-0123456789abcd"))),
    };
    reader.messages(ids)
}

/// Whole turns, with the messages that match and all that was said around them.
fn select(
    store: &Store,
    whole: &WholeReader,
    caller: &Caller,
    scope: &Scope,
    request: &Forget,
) -> Result<Vec<Message>> {
    let is_person = |message: &Message, person: &str| {
        message.origin.identity().as_deref() == Some(person)
            || (message.role == Role::User && message.speaker.to_lowercase() == person.to_lowercase())
    };
    let own = caller.member(&store.config);
    let matches = |message: &Message| {
        request.session.as_ref().is_none_or(|session| message.session == *session)
            && request.person.as_deref().is_none_or(|person| is_person(message, person))
            && between(message.time, request.since, request.until, &store.zone)
    };
    // The owner can erase a person or a session in any audience of the agent, without reading it.
    let names_sender = request.person.as_ref().is_some_and(|person| person.contains(':'));
    let reaches_all =
        scope.audience == Audience::Owner && (names_sender || request.session.is_some()) && request.ids.is_empty();
    let scopes = whole.scopes()?;
    let others = scopes.iter().filter(|other| reaches_all && *other != scope && other.agent == scope.agent);
    let mut selected = Vec::new();
    for other in [scope].into_iter().chain(others) {
        let reader = whole.reader(other);
        let mut found = Vec::new();
        if request.ids.is_empty() {
            reader.each_message_between(Timestamp::MIN..=Timestamp::MAX, |message| {
                found.extend(Some(message).filter(matches));
                true
            })?;
        }
        for id in &request.ids {
            found.extend(named(&reader, id)?.into_iter().filter(matches));
        }
        let count = found.len();
        found.retain(|message| own.is_none() || message.origin.identity() == own);
        if found.len() < count && !request.ids.is_empty() {
            return Err(Error::Denied("in a shared chat you can only forget your own turns".into()));
        }
        for turn in found.iter().map(|message| message.turn).collect::<BTreeSet<_>>() {
            selected.extend(reader.turn(turn)?);
        }
        // Many senders can share a session. If it is the owner's too, the owner's part is meant.
        if other == scope && !names_sender && !selected.is_empty() {
            break;
        }
    }
    selected.sort_by_key(|message| message.time);
    Ok(selected)
}
