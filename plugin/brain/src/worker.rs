//! Background work: the backlog as soon as there is one, and chores by the clock.

use std::{
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
    time::{Duration, Instant},
};

use jiff::Timestamp;
use parking_lot::{Condvar, Mutex, MutexGuard};
use tokio::sync::Notify;

use crate::{Brain, Caller, MAIN_AGENT, Result, health::Area, runtime::RUNTIME, store::Stage};

/// How often an idle brain looks for other processes' work and for chores that are due.
const ROUND: Duration = Duration::from_secs(60);
const STOP_PATIENCE: Duration = Duration::from_secs(2);
const EMBED_BATCH: usize = 32;
const EMBED_PATIENCE: Duration = Duration::from_secs(60);

#[derive(Default)]
pub(crate) struct Worker {
    backlog_grew: Notify,
    vectors_wanted: Notify,
    chores_wanted: Notify,
    guardian_wanted: Notify,
    is_stopped: AtomicBool,

    has_checked_model: AtomicBool,
    /// Each is held for one step of its work. They are apart, so that a stalled embedder holds up nothing else.
    extracting: Mutex<()>,
    embedding: Mutex<()>,
    checking: Mutex<()>,
    is_starting: Mutex<bool>,
    started: Condvar,
}

impl Worker {
    pub fn start(brain: &Arc<Brain>) {
        *brain.worker.is_starting.lock() = true;
        let shelver = brain.clone();
        RUNTIME.spawn_blocking(move || {
            let scope = Caller::owner(MAIN_AGENT).reads(&shelver.config)?;
            shelver.view(&scope, |view| view.index().map(drop).and(view.graph().map(drop)))
        });
        repeat(brain.clone(), |worker| &worker.backlog_grew, Some(ROUND), Brain::keep_extracting);
        repeat(brain.clone(), |worker| &worker.vectors_wanted, Some(ROUND), Brain::keep_embedding);
        repeat(brain.clone(), |worker| &worker.chores_wanted, Some(ROUND), Brain::do_chores);
        repeat(brain.clone(), |worker| &worker.guardian_wanted, None, Brain::do_check);
        brain.worker.wake();
        brain.worker.call_guardian();
    }

    pub fn wake(&self) {
        self.backlog_grew.notify_one();
        self.vectors_wanted.notify_one();
    }

    /// Asks for the file to be checked now.
    pub fn call_guardian(&self) {
        self.guardian_wanted.notify_one();
    }

    /// Waits briefly for the steps under way. Whatever takes longer ends at its next use of the brain.
    pub fn stop(&self) {
        self.is_stopped.store(true, Ordering::SeqCst);
        self.wake();
        self.call_guardian();
        self.chores_wanted.notify_one();
        let deadline = Instant::now() + STOP_PATIENCE;
        for step in [&self.extracting, &self.checking, &self.embedding] {
            drop(step.try_lock_until(deadline));
        }
    }

    pub fn is_stopped(&self) -> bool {
        self.is_stopped.load(Ordering::SeqCst)
    }

    /// Waits for the first step, which finishes what a process that exited at once left undone.
    pub fn await_start(&self, deadline: Instant) {
        self.started.wait_while_until(&mut self.is_starting.lock(), |is_starting| *is_starting, deadline);
    }

    fn note_started(&self) {
        *self.is_starting.lock() = false;
        self.started.notify_all();
    }
}

/// Runs a job whenever it is called for, and once a round besides if it has one.
fn repeat(brain: Arc<Brain>, call: fn(&Worker) -> &Notify, round: Option<Duration>, job: fn(&Brain)) {
    RUNTIME.spawn(async move {
        loop {
            drop(tokio::time::timeout(round.unwrap_or(Duration::MAX), call(&brain.worker).notified()).await);
            if brain.worker.is_stopped() {
                break;
            }
            let brain = brain.clone();
            drop(tokio::task::spawn_blocking(move || job(&brain)).await);
        }
    });
}

impl Brain {
    fn keep_extracting(&self) {
        while !self.worker.is_stopped() && self.extraction_step().unwrap_or(false) {}
        // Turns that had waited for the disk need their vectors too.
        self.worker.vectors_wanted.notify_one();
    }

    fn keep_embedding(&self) {
        // Loads the model ahead of the first prompt.
        drop(self.health.track(Area::Embedding, self.embedder.baseline(Instant::now() + EMBED_PATIENCE)));
        while !self.worker.is_stopped() && self.step().unwrap_or(false) {
            self.worker.note_started();
        }
        self.worker.note_started();
    }

    fn do_check(&self) {
        let _checking = self.worker.checking.lock();
        if !self.worker.is_stopped() {
            drop(self.health.track(Area::Guardian, self.check(Timestamp::now())));
        }
    }

    fn do_chores(&self) {
        if !self.is_replaying() {
            self.tick(Timestamp::now());
        }
    }

    /// Does whatever is due by now, and names what it did. Failures show in `status`.
    pub fn tick(&self, now: Timestamp) -> Vec<String> {
        let mut ran = Vec::new();
        let mut chore =
            |area: Area, result: Result<Vec<String>>| ran.extend(self.health.track(area, result).unwrap_or_default());
        chore(Area::Sync, self.sync_if_due(now));
        chore(Area::Dream, self.dream_if_due(now));
        chore(Area::Guardian, self.guard_if_due(now));
        if self.config.review.provider.is_some() {
            chore(Area::Review, self.review_if_due(now));
        }
        ran
    }

    /// Does a little of the backlog. False when nothing is left that can be done now.
    pub fn step(&self) -> Result<bool> {
        self.step_until(Instant::now() + EMBED_PATIENCE)
    }

    /// Works until the local backlog is done, or a deadline passes.
    pub fn settle(&self, deadline: Option<Instant>) -> Result<()> {
        let patience = || deadline.into_iter().fold(Instant::now() + EMBED_PATIENCE, Instant::min);
        while deadline.is_none_or(|deadline| Instant::now() < deadline) && self.step_until(patience())? {}
        Ok(())
    }

    fn step_until(&self, deadline: Instant) -> Result<bool> {
        let extracted = self.extraction_step()?;
        let Some(embedding) = self.worker.embedding.try_lock_until(deadline) else { return Ok(extracted) };
        // Without a model the vectors wait, and all else goes on.
        let embedded = self.embed_some(deadline).inspect_err(|error| self.health.note(Area::Embedding, error));
        MutexGuard::unlock_fair(embedding);
        Ok(extracted || embedded.unwrap_or(false))
    }

    fn extraction_step(&self) -> Result<bool> {
        let extracting = self.worker.extracting.lock();
        self.save_pending()?;
        let extracted = self.health.track(Area::Extraction, self.extract_some());
        MutexGuard::unlock_fair(extracting);
        extracted
    }

    fn embed_some(&self, deadline: Instant) -> Result<bool> {
        let model = self.embedder.model.id();
        if !self.worker.has_checked_model.load(Ordering::SeqCst) {
            self.embedder.download_if_chosen()?;
            // The old vectors are only given up for a model that works.
            if self.read(|access| access.db.has_vectors_of_other_model(model))? {
                self.embedder.baseline(deadline)?;
                self.write(|access| access.db.requeue_vectors_of_other_model(model))?;
            }
            self.worker.has_checked_model.store(true, Ordering::SeqCst);
        }
        let parts = self.read(|access| access.db.parts_to_embed(EMBED_BATCH))?;
        if parts.is_empty() {
            return Ok(false);
        }
        let texts: Vec<_> = parts.iter().map(|part| part.text.as_str()).collect();
        let embeddings = self.health.track(Area::Embedding, self.embedder.embed_all(&texts, deadline))?;
        self.write(|access| {
            parts
                .iter()
                .zip(&embeddings)
                .try_for_each(|(part, embedding)| access.db.put_vector(part.id, model, embedding))
        })?;
        Ok(true)
    }

    /// How many parts wait for a vector, and how many messages for extraction.
    pub fn local_backlog(&self) -> Result<(usize, usize)> {
        self.read(|access| Ok((access.db.backlog(Stage::Embed)?.0, access.db.backlog(Stage::Extract)?.0)))
    }
}
