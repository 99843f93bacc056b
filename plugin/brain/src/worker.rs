//! Background work: the backlog as soon as there is one, and chores by the clock.

use std::{
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
    time::{Duration, Instant},
};

use jiff::Timestamp;
use parking_lot::{Condvar, Mutex};
use tokio::sync::Notify;

use crate::{Brain, Caller, MAIN_AGENT, Result, health::Area, runtime::RUNTIME, store::Stage};

/// How often an idle brain looks for other processes' work and for chores that are due.
const ROUND: Duration = Duration::from_secs(60);
const EMBED_BATCH: usize = 32;
const EMBED_PATIENCE: Duration = Duration::from_secs(60);

#[derive(Default)]
pub(crate) struct Worker {
    backlog_grew: Notify,
    chores_wanted: Notify,
    is_stopped: AtomicBool,
    guardian_wanted: AtomicBool,
    has_checked_model: AtomicBool,
    /// Held for each step of the backlog.
    stepping: Mutex<()>,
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
        repeat(brain.clone(), |worker| &worker.backlog_grew, Duration::ZERO, Brain::work_off_backlog);
        repeat(brain.clone(), |worker| &worker.chores_wanted, ROUND, Brain::do_chores);
    }

    pub fn wake(&self) {
        self.backlog_grew.notify_one();
    }

    /// Asks for the file to be checked now.
    pub fn call_guardian(&self) {
        self.guardian_wanted.store(true, Ordering::SeqCst);
        self.chores_wanted.notify_one();
    }

    /// Waits for the step under way, which is short. A chore ends at its next use of the brain.
    pub fn stop(&self) {
        self.is_stopped.store(true, Ordering::SeqCst);
        self.wake();
        self.chores_wanted.notify_one();
        drop(self.stepping.try_lock_for(Duration::from_secs(5)));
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

/// Runs a job whenever it is called for, and once a round besides.
fn repeat(brain: Arc<Brain>, call: fn(&Worker) -> &Notify, mut pause: Duration, job: fn(&Brain)) {
    RUNTIME.spawn(async move {
        loop {
            drop(tokio::time::timeout(pause, call(&brain.worker).notified()).await);
            if brain.worker.is_stopped() {
                break;
            }
            let brain = brain.clone();
            drop(tokio::task::spawn_blocking(move || job(&brain)).await);
            pause = ROUND;
        }
    });
}

impl Brain {
    fn work_off_backlog(&self) {
        // Loads the model ahead of the first prompt.
        drop(self.health.track(Area::Embedding, self.embedder.baseline(Instant::now() + EMBED_PATIENCE)));
        while !self.worker.is_stopped() && self.step().unwrap_or(false) {
            self.worker.note_started();
        }
        self.worker.note_started();
    }

    fn do_chores(&self) {
        if self.worker.guardian_wanted.swap(false, Ordering::SeqCst) {
            drop(self.health.track(Area::Guardian, self.check(Timestamp::now())));
        }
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
        let stepping = self.worker.stepping.lock();
        self.save_pending()?;
        let extracted = self.health.track(Area::Extraction, self.extract_some())?;
        // Without a model the vectors wait, and all else goes on.
        let embedded = self.embed_some().inspect_err(|error| self.health.fail(Area::Embedding, &error.to_string()));
        parking_lot::MutexGuard::unlock_fair(stepping);
        Ok(extracted || embedded.unwrap_or(false))
    }

    /// Works until the local backlog is done, or a deadline passes.
    pub fn settle(&self, deadline: Option<Instant>) -> Result<()> {
        while deadline.is_none_or(|deadline| Instant::now() < deadline) && self.step()? {}
        Ok(())
    }

    fn embed_some(&self) -> Result<bool> {
        let model = self.embedder.model.id();
        if !self.worker.has_checked_model.load(Ordering::SeqCst) {
            self.embedder.download_if_chosen()?;
            // The old vectors are only given up for a model that works.
            if self.read(|access| access.db.has_vectors_of_other_model(model))? {
                self.embedder.baseline(Instant::now() + EMBED_PATIENCE)?;
                self.write(|access| access.db.requeue_vectors_of_other_model(model))?;
            }
            self.worker.has_checked_model.store(true, Ordering::SeqCst);
        }
        let parts = self.read(|access| access.db.parts_to_embed(EMBED_BATCH))?;
        if parts.is_empty() {
            return Ok(false);
        }
        let texts: Vec<_> = parts.iter().map(|part| part.text.as_str()).collect();
        let embeddings =
            self.health.track(Area::Embedding, self.embedder.embed_all(&texts, Instant::now() + EMBED_PATIENCE))?;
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
