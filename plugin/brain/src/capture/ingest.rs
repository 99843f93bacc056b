//! Messages handed over with their own ids and times.

use serde::{Deserialize, Serialize};

use super::{Draft, MESSAGE_LIMIT, Setting, admit, answers, on_record};
use crate::{
    Brain, Caller, Error, Message, Moment, Result, Role,
    store::{Admission, Db},
};

/// A larger batch is an import, which does not spend the review budget unasked.
const REVIEWED_BATCH: usize = 50;
/// Messages in one transaction, so that a live turn never waits long for the lock.
const PER_TRANSACTION: usize = 250;

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Ingest {
    pub messages: Vec<Given>,
    /// The namespace of the ids.
    pub source: Option<String>,
}

#[derive(Debug, Deserialize)]
pub struct Given {
    pub id: String,
    pub session: String,
    pub time: Moment,
    pub speaker: String,
    pub text: String,
    #[serde(default)]
    pub role: Role,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
pub struct Ingested {
    pub added: usize,
    pub duplicates: usize,
}

/// Stores messages that follow one another. A reply at the start joins the turn that is already stored.
pub(crate) fn store_in_order(db: &Db, messages: &mut [Message], admission: Admission) -> Result<Ingested> {
    let mut counts = Ingested::default();
    for turn in messages.chunk_by_mut(|one, next| one.turn == next.turn) {
        let first = &turn[0];
        if answers(first.role)
            && let Some(before) = db.message_before(&first.origin, &first.session, first.time)?
        {
            turn.iter_mut().for_each(|message| message.turn = before.turn);
        }
        for message in turn {
            *(if db.add_message(message, admission)? { &mut counts.added } else { &mut counts.duplicates }) += 1;
        }
    }
    Ok(counts)
}

impl Brain {
    pub fn ingest(&self, caller: &Caller, request: Ingest) -> Result<Ingested> {
        caller.writes(&self.config)?;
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
                ..Draft::new(given.role, &given.text, given.time.start(&self.zone))
            };
            let project = caller.projects.first().map(String::as_str);
            let (origin, first) = (&caller.origin, &session[0]);
            let after = &self.backdrop(origin, &first.session, first.time.start(&self.zone)).last_words;
            let setting = Setting { origin, project, session: &first.session, source: &source, within: "", after };
            messages.extend(admit(&self.config, setting, on_record(session.iter().map(draft).collect())));
        }
        let mut total = Ingested::default();
        for batch in messages.chunks_mut(PER_TRANSACTION) {
            let counts = self.write(|access| store_in_order(access.db, batch, admission))?;
            total = Ingested { added: total.added + counts.added, duplicates: total.duplicates + counts.duplicates };
        }
        self.worker.wake();
        Ok(total)
    }
}
