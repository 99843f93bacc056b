//! Capture of a live turn: exactly once, and kept in RAM while the disk refuses it.

use std::{
    collections::VecDeque,
    sync::atomic::{AtomicUsize, Ordering},
};

use jiff::{SignedDuration, Timestamp};
use parking_lot::Mutex;
use serde::Serialize;

use super::{Backdrop, Draft, Setting, admit, backdrop::REACH, on_record};
use crate::{
    Access, Brain, Caller, Error, Message, MessageId, Origin, Problem, Result, Role,
    brain::Transaction,
    health::Area,
    id::digest,
    shelf::View,
    store::{Admission, Db},
};

pub(crate) const LIVE: &str = "live";
const TRANSCRIPT: &str = "transcript";
/// A host stamps a prompt when it arrives and again when its run starts, which can be after a queue.
const CLOCK_GAP: SignedDuration = SignedDuration::from_mins(30);
/// Bytes of text that may wait for the disk. Beyond that the oldest turns are dropped.
const UNSAVED_LIMIT: usize = 32 << 20;

/// One run of the agent.
#[derive(Clone, Debug, Default)]
pub struct Turn {
    /// The same on every retry of the run.
    pub run: String,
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

#[derive(Debug, Default, Serialize)]
pub struct Captured {
    pub captured: Vec<Message>,
    pub duplicates: usize,
}

#[derive(Default)]
pub(crate) struct Unsaved {
    waiting: Mutex<VecDeque<Message>>,
    dropped: AtomicUsize,
}

impl Unsaved {
    pub fn count(&self) -> usize {
        self.waiting.lock().len()
    }

    pub fn problem(&self) -> Option<Problem> {
        let dropped = Some(self.dropped.load(Ordering::Relaxed)).filter(|&dropped| dropped > 0)?;
        let message = format!("{dropped} messages were dropped, because the disk refused them for too long");
        Some(Problem::new("dropped", message, "`causeway import` can bring them back from the host's transcripts."))
    }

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

pub(crate) fn turn_id(Caller { origin, session, .. }: &Caller, run: &str) -> MessageId {
    MessageId(digest(&[&origin.agent, &origin.identity().unwrap_or_default(), session, run]))
}

fn store(db: &Db, messages: &[Message], admission: Admission) -> Result<Captured> {
    let mut outcome = Captured::default();
    for message in messages {
        // A retry must not bring back the answer to a forgotten prompt.
        if !db.is_forgotten_turn(message.turn)? && db.add_message(message, admission)? {
            outcome.captured.push(message.clone());
        } else {
            outcome.duplicates += 1;
        }
    }
    Ok(outcome)
}

/// What is neither stored nor forgotten. A host shortens the tool output that it writes down, so that is known by its prompt.
fn unknown(db: &Db, turns: &[Vec<Message>], admission: Admission) -> Result<Vec<Message>> {
    let mut new = Vec::new();
    for turn in turns {
        let mut is_prompt_known = None;
        for message in turn {
            let is_known = db.knows(message, admission)?;
            let is_covered = *is_prompt_known.get_or_insert(is_known) && message.role == Role::Tool;
            new.extend((!is_known && !is_covered).then(|| message.clone()));
        }
    }
    Ok(new)
}

impl Brain {
    /// What a session has said up to a time. A brain that cannot be read has only what waits for it.
    pub(crate) fn backdrop(&self, origin: &Origin, session: &str, time: Timestamp) -> Backdrop {
        let mut messages =
            self.read(|access| access.db.messages_before(origin, session, time, REACH)).unwrap_or_default();
        let is_own =
            |message: &&Message| message.origin == *origin && message.session == session && message.time <= time;
        messages.extend(self.unsaved.waiting.lock().iter().filter(is_own).cloned());
        let mut backdrop = Backdrop::default();
        backdrop.extend(&messages);
        backdrop
    }

    /// The messages of a whole turn, without what must not be kept.
    fn turn_of(&self, caller: &Caller, source: &str, turn: &Turn, backdrop: &Backdrop) -> Vec<Message> {
        let mut drafts = on_record(turn.drafts.clone());
        if turn.forgets {
            drafts = self.erased.rest_of(&self.config.scope(&caller.origin), &caller.session, drafts);
        }
        backdrop.distrust_echoes(&mut drafts);
        self.messages_of(caller, source, (&turn.run, &backdrop.last_words), drafts)
    }

    /// The messages of a run that comes `after` these words, or none if the caller may not write.
    pub(crate) fn messages_of(
        &self,
        caller: &Caller,
        source: &str,
        (run, after): (&str, &str),
        drafts: Vec<Draft>,
    ) -> Vec<Message> {
        if caller.access != Access::Write {
            return Vec::new();
        }
        let (origin, session) = (&caller.origin, caller.session.as_str());
        let project = caller.projects.first().map(String::as_str);
        let turn = turn_id(caller, run);
        let messages =
            admit(&self.config, Setting { origin, project, session, source, within: &turn.to_string(), after }, drafts);
        messages.into_iter().map(|message| Message { turn, ..message }).collect()
    }

    /// Stores a turn. When this returns without error, the turn is on disk.
    pub fn capture(&self, caller: &Caller, turn: Turn, now: Timestamp) -> Result<Captured> {
        let start = turn.drafts.first().map_or(now, |first| first.time);
        let messages = self.turn_of(caller, LIVE, &turn, &self.backdrop(&caller.origin, &caller.session, start));
        if messages.is_empty() {
            return Ok(Captured::default());
        }
        // A record of the run would be made of its tools, and of the request to forget.
        let turn = if turn.forgets { Turn { run: turn.run, ..Turn::default() } } else { turn };
        let saved = self.save(messages, |access, messages| self.learn_from_run(access, caller, &turn, messages, now));
        self.worker.wake();
        if !self.environment.resident {
            self.guard_in_passing(now);
        }
        saved
    }

    /// Stores part of a running turn in the background, for a caller that must not wait.
    pub fn capture_later(&self, caller: &Caller, run: &str, draft: Draft) {
        self.unsaved.keep(self.messages_of(caller, LIVE, (run, ""), vec![draft]));
        self.worker.wake();
    }

    /// Stores turns from the host's own records, leaving out what was captured live.
    pub fn capture_transcript(&self, turns: Vec<(Caller, Turn)>, dry_run: bool) -> Result<Captured> {
        let admission = Admission { twin_within: Some(CLOCK_GAP), ..Admission::default() };
        let first = turns.first().and_then(|(caller, turn)| Some((caller, turn.drafts.first()?.time)));
        let mut backdrop =
            first.map(|(caller, time)| self.backdrop(&caller.origin, &caller.session, time)).unwrap_or_default();
        let admit = |(caller, turn): (Caller, Turn)| {
            // What a forget erased is known only to the process that ran it, and only for a while.
            let messages = if turn.forgets { Vec::new() } else { self.turn_of(&caller, TRANSCRIPT, &turn, &backdrop) };
            backdrop.extend(&messages);
            messages
        };
        let turns: Vec<_> = turns.into_iter().map(admit).collect();
        let captured = match dry_run {
            true => self.read(|access| unknown(access.db, &turns, admission))?,
            false => {
                self.write(|access| store(access.db, &unknown(access.db, &turns, admission)?, admission))?.captured
            }
        };
        Ok(Captured { duplicates: turns.iter().flatten().count() - captured.len(), captured })
    }

    /// A live tool result, by the id of its call.
    pub(crate) fn tool_result(&self, view: &View, call: &str) -> Result<Option<Message>> {
        Ok(view.db.messages_given_as(LIVE, call)?.into_iter().find(|message| view.sees(message)))
    }

    fn save(&self, messages: Vec<Message>, then: impl Fn(&Transaction, &[Message]) -> Result<()>) -> Result<Captured> {
        let admission = Admission { review: true, ..Admission::default() };
        let mut waiting = Vec::new();
        let mut attempt = || {
            self.write(|access| {
                waiting.extend(self.unsaved.waiting.lock().drain(..));
                store(access.db, &waiting, admission)?;
                let outcome = store(access.db, &messages, admission)?;
                then(access, &outcome.captured)?;
                Ok(outcome)
            })
        };
        let saved = match attempt() {
            // A file that was replaced or read-only is opened anew, and storing twice does no harm.
            Err(error) if matches!(error, Error::File { .. }) || error.is_read_only() => attempt(),
            // A process that exits at once cannot leave the repair to the background.
            Err(error) if error.suggests_damage() && !self.environment.resident => {
                self.check(Timestamp::now()).and_then(|()| attempt())
            }
            saved => saved,
        };
        self.health.track(Area::Capture, saved).inspect_err(|_| self.unsaved.keep([waiting, messages].concat()))
    }

    /// Writes what is only in RAM: turns that the disk refused, what the owner and the model were told, and when messages were last used.
    pub(crate) fn save_pending(&self) -> Result<()> {
        if self.unsaved.count() > 0 {
            self.save(Vec::new(), |_, _| Ok(()))?;
        }
        self.save_news()?;
        self.save_anchors()?;
        let uses = self.injections.take_uses();
        if uses.is_empty() {
            return Ok(());
        }
        self.write(|access| uses.iter().try_for_each(|(&message, &time)| access.db.put_use(message, time)))
    }
}
