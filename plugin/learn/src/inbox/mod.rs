//! Capture of live turns: exactly once, and kept in RAM while the disk refuses them.

mod backdrop;
mod heard;
mod ingest;
mod pause;
mod transcript;

use std::{
    collections::VecDeque,
    sync::{
        Arc,
        atomic::{AtomicUsize, Ordering},
    },
};

use causeway_core::{Area, Caller, DatabaseFault, Error, LIVE_SOURCE, Message, Origin, Result, Trouble, text::Secrets};
use causeway_store::{Admission, Chat, Store, WholeWriter, Writer};
use jiff::{SignedDuration, Timestamp};
use parking_lot::Mutex;

use self::{
    backdrop::{Backdrop, REACH},
    heard::Heard,
};
use crate::{
    admit::{Draft, messages_of, on_record, overhear},
    erased::Erased,
};

pub use ingest::store_in_order;
pub use pause::pause;

/// Bytes of text that may wait for the disk. Beyond that the oldest turns are dropped.
const UNSAVED_LIMIT: usize = 32 << 20;

/// One run of the agent.
#[derive(Clone, Debug, Default)]
pub struct Turn {
    /// The same on every retry of the run.
    pub run: String,
    /// The host's record that it is in. A session may start a new one.
    pub transcript: String,
    pub drafts: Vec<Draft>,
    pub tools: Vec<ToolUse>,
    pub failed: bool,
    /// It called for a forget, and so repeats what was to go.
    pub forgets: bool,
    pub duration: Option<SignedDuration>,
    /// The share of the model's context window that is in use.
    pub context_use: Option<f32>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct ToolUse {
    pub name: String,
    pub failed: bool,
}

#[derive(Debug, Default)]
pub struct Captured {
    pub captured: Vec<Message>,
    pub duplicates: usize,
}

#[derive(Default)]
struct Unsaved {
    waiting: Mutex<VecDeque<Message>>,
    dropped: AtomicUsize,
}

impl Unsaved {
    fn keep(&self, messages: Vec<Message>) {
        let mut waiting = self.waiting.lock();
        waiting.extend(messages);
        let mut size: usize = waiting.iter().map(|message| message.text.len()).sum();
        while size > UNSAVED_LIMIT {
            size -= waiting.pop_front().map_or(size, |dropped| dropped.text.len());
            self.dropped.fetch_add(1, Ordering::Relaxed);
        }
    }
}

fn store_new(whole: &WholeWriter, messages: &[Message], admission: Admission) -> Result<Captured> {
    let mut outcome = Captured::default();
    for message in messages {
        // It is judged here, so that a turn which had to wait for the disk is too.
        let chat = Chat::of(&message.origin, &message.session);
        if whole.was_paused(&chat, message.time)? || (message.source == LIVE_SOURCE && whole.is_paused(&chat)?) {
            continue;
        }
        // A retry must not bring back the answer to a forgotten prompt.
        if !whole.is_forgotten_turn(message.turn)? && whole.add_message(message, admission)? {
            outcome.captured.push(message.clone());
        } else {
            outcome.duplicates += 1;
        }
    }
    Ok(outcome)
}

pub struct Inbox {
    pub store: Arc<Store>,
    unsaved: Unsaved,
    pub(crate) erased: Erased,
    heard: Heard,
}

impl Inbox {
    pub fn new(store: Arc<Store>) -> Self {
        Self { store, unsaved: Unsaved::default(), erased: Erased::default(), heard: Heard::default() }
    }

    /// How many messages the disk has refused so far.
    pub fn waiting(&self) -> usize {
        self.unsaved.waiting.lock().len()
    }

    pub fn trouble(&self) -> Option<Trouble> {
        Some(self.unsaved.dropped.load(Ordering::Relaxed)).filter(|&dropped| dropped > 0).map(Trouble::Dropped)
    }

    /// Writes the turns that the disk had refused.
    pub fn save_waiting(&self) -> Result<()> {
        if self.waiting() == 0 { Ok(()) } else { self.save(Vec::new(), |_, _| Ok(()), None).map(drop) }
    }

    /// What a session has said up to a time. A brain that cannot be read has only what waits for it.
    pub(crate) fn backdrop(&self, origin: &Origin, session: &str, time: Timestamp) -> Backdrop {
        let mut messages = self
            .store
            .read(&self.store.config.scope(origin), |reader| reader.messages_before(origin, session, time, REACH))
            .unwrap_or_default();
        let is_own =
            |message: &&Message| message.origin == *origin && message.session == session && message.time <= time;
        messages.extend(self.unsaved.waiting.lock().iter().filter(is_own).cloned());
        let mut backdrop = Backdrop::default();
        backdrop.extend(&messages);
        backdrop
    }

    /// The message of something that is said within a run.
    pub(crate) fn message_of(&self, caller: &Caller, source: &str, run: &str, draft: Draft) -> Option<Message> {
        let (_, mut secrets) = self.heard.latest(&caller.origin, &caller.session);
        messages_of(&self.store.config, caller, source, run, Some(("", &mut secrets)), vec![draft]).pop()
    }

    /// The messages of what is `kept` of a turn.
    fn turn_of(
        &self,
        caller: &Caller,
        source: &str,
        turn: &Turn,
        mut kept: Vec<Draft>,
        backdrop: &Backdrop,
        secrets: &mut Secrets,
    ) -> Vec<Message> {
        overhear(&self.store.config, (&backdrop.last_words, secrets), &turn.drafts, &kept);
        backdrop.distrust_echoes(&mut kept);
        messages_of(&self.store.config, caller, source, &turn.run, Some((&backdrop.last_words, secrets)), kept)
    }

    /// Stores a turn. When this returns without error, the turn is on disk.
    ///
    /// `observe` is given what was added, in the same transaction. `repair` is tried if the file is damaged.
    pub fn capture(
        &self,
        caller: &Caller,
        turn: Turn,
        observe: impl Fn(&Writer, &Turn, &[Message]) -> Result<()>,
        repair: Option<&dyn Fn() -> Result<()>>,
        now: Timestamp,
    ) -> Result<Captured> {
        let Ok(scope) = caller.writes(&self.store.config) else { return Ok(Captured::default()) };
        let Caller { origin, session, .. } = caller;
        let backdrop = self.backdrop(origin, session, turn.drafts.first().map_or(now, |first| first.time));
        let kept = on_record(turn.drafts.clone());
        let kept = if turn.forgets { self.erased.rest_of(&scope, session, kept) } else { kept };
        let messages = self.heard.with(origin, session, &turn.transcript, |secrets| {
            self.turn_of(caller, LIVE_SOURCE, &turn, kept, &backdrop, secrets)
        });
        if messages.is_empty() {
            return Ok(Captured::default());
        }
        // A record of the run would be made of its tools, and of the request to forget.
        let turn = if turn.forgets { Turn { run: turn.run, ..Turn::default() } } else { turn };
        let saved = self.save(messages, |whole, added| observe(&whole.writer(&scope), &turn, added), repair);
        self.store.wake();

        saved
    }

    /// Stores part of a running turn in the background, for a caller that must not wait.
    pub fn capture_later(&self, caller: &Caller, run: &str, draft: Draft) {
        self.unsaved.keep(self.message_of(caller, LIVE_SOURCE, run, draft).into_iter().collect());
        self.store.wake();
    }

    fn save(
        &self,
        messages: Vec<Message>,
        then: impl Fn(&WholeWriter, &[Message]) -> Result<()>,
        repair: Option<&dyn Fn() -> Result<()>>,
    ) -> Result<Captured> {
        let admission = Admission { review: true, ..Admission::default() };
        let mut waiting = Vec::new();
        let mut attempt = || {
            self.store.write_whole(|whole| {
                waiting.extend(self.unsaved.waiting.lock().drain(..));
                store_new(whole, &waiting, admission)?;
                let outcome = store_new(whole, &messages, admission)?;
                then(whole, &outcome.captured)?;
                Ok(outcome)
            })
        };
        let saved = match attempt() {
            // A file that was replaced or read-only is opened anew, and storing twice does no harm.
            Err(error) if matches!(error, Error::File { .. }) || error.is_database(DatabaseFault::ReadOnly) => {
                attempt()
            }
            Err(error)
                if error.suggests_damage()
                    && let Some(repair) = repair =>
            {
                repair().and_then(|()| attempt())
            }
            saved => saved,
        };
        self.store.health.track(Area::Capture, saved).inspect_err(|_| self.unsaved.keep([waiting, messages].concat()))
    }
}
