//! Messages handed over with their own ids and times.

use causeway_core::{Caller, Error, Message, Result};
use causeway_store::{Admission, WholeWriter};
use causeway_wire::{Given, Ingest, Ingested};

use super::Inbox;
use crate::admit::{Draft, MESSAGE_LIMIT, Provenance, admit_after, answers, on_record, overhear};

/// A larger batch is an import, which does not spend the review budget unasked.
const REVIEWED_BATCH: usize = 50;
/// Messages in one transaction, so that a live turn never waits long for the lock.
const PER_TRANSACTION: usize = 250;

/// Stores messages that follow one another. A reply at the start joins the turn that is already stored.
pub fn store_in_order(whole: &WholeWriter, messages: &mut [Message], admission: Admission) -> Result<Ingested> {
    let mut counts = Ingested::default();
    for turn in messages.chunk_by_mut(|one, next| one.turn == next.turn) {
        let first = &turn[0];
        if answers(first.role)
            && let Some(before) = whole.message_before(&first.origin, &first.session, first.time)?
        {
            turn.iter_mut().for_each(|message| message.turn = before.turn);
        }
        for message in turn {
            *(if whole.add_message(message, admission)? { &mut counts.added } else { &mut counts.duplicates }) += 1;
        }
    }
    Ok(counts)
}

impl Inbox {
    pub fn ingest(&self, caller: &Caller, request: Ingest) -> Result<Ingested> {
        caller.writes(&self.store.config)?;
        if let Some(long) = request.messages.iter().find(|given| given.text.chars().nth(MESSAGE_LIMIT).is_some()) {
            return Err(Error::TooLarge {
                what: format!("message {:?}", long.id),
                limit: format!("{MESSAGE_LIMIT} characters"),
            });
        }
        let admission = Admission { review: request.messages.len() <= REVIEWED_BATCH, ..Admission::default() };
        let source = format!("ingest:{}", request.source.unwrap_or_default());
        let mut messages = Vec::new();
        for session in request.messages.chunk_by(|one, next| one.session == next.session) {
            let draft = |given: &Given| Draft {
                speaker: given.speaker.clone(),
                source_id: Some(given.id.clone()),
                ..Draft::new(given.role, &given.text, given.time.start(&self.store.zone))
            };
            let project = caller.projects.first().map(String::as_str);
            let (origin, first) = (&caller.origin, &session[0]);
            let after = &self.backdrop(origin, &first.session, first.time.start(&self.store.zone)).last_words;
            let provenance = Provenance { origin, project, session: &first.session, source: &source, within: "" };
            let drafts: Vec<_> = session.iter().map(draft).collect();
            let kept = on_record(drafts.clone());
            messages.extend(self.heard.with(origin, &first.session, &source, |secrets| {
                overhear(&self.store.config, (after, secrets), &drafts, &kept);
                admit_after(&self.store.config, provenance, Some((after, secrets)), kept)
            }));
        }
        let mut total = Ingested::default();
        for batch in messages.chunks_mut(PER_TRANSACTION) {
            let counts = self.store.write_whole(|whole| store_in_order(whole, batch, admission))?;
            total = Ingested { added: total.added + counts.added, duplicates: total.duplicates + counts.duplicates };
        }
        self.store.wake();
        Ok(total)
    }
}
