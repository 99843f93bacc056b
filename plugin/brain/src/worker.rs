//! Background work: the backlog as soon as there is one, and chores by the clock.

use std::{
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
    time::{Duration, Instant},
};

use causeway_core::{Area, MAIN_AGENT, Origin, Result};
use causeway_dream::dream_if_due;
use causeway_embed::{Background, RUNTIME};
use causeway_learn::extract_some;
use causeway_store::Reader;
use causeway_transfer::import;
use jiff::Timestamp;
use parking_lot::{Mutex, MutexGuard};
use tokio::sync::Notify;

use crate::{bells::Bells, engine::Engine, provider::review_directly, upkeep};

/// How often an idle brain looks for other processes' work and for chores that are due.
const ROUND: Duration = Duration::from_secs(60);
const STOP_PATIENCE: Duration = Duration::from_secs(2);
const EMBED_BATCH: usize = 32;
const EMBED_PATIENCE: Duration = Duration::from_secs(60);

pub(crate) struct Worker {
    pub engine: Arc<Engine>,
    /// Schedules follow a replay's clock, and not the wall's.
    pub is_replaying: AtomicBool,
    has_checked_model: AtomicBool,
    /// Each is held for one step of its work. They are apart, so that a stalled embedder holds up nothing else.
    extracting: Mutex<()>,
    embedding: Mutex<()>,
    checking: Mutex<()>,
}

impl std::ops::Deref for Worker {
    type Target = Engine;

    fn deref(&self) -> &Engine {
        &self.engine
    }
}

impl Worker {
    /// Only in a process that stays does it work unasked.
    pub fn start(engine: Arc<Engine>) -> Arc<Self> {
        let (is_replaying, has_checked_model, extracting, embedding, checking) = Default::default();
        let worker = Arc::new(Self { engine, is_replaying, has_checked_model, extracting, embedding, checking });
        if worker.environment.resident {
            worker.finder.set_catching_up(true);
            let own = worker.clone();
            RUNTIME.spawn_blocking(move || own.start_up());
            worker.repeat(|bells| &bells.vectors, Some(ROUND), Self::keep_embedding);
            worker.repeat(|bells| &bells.backlog, Some(ROUND), Self::keep_extracting);
            worker.store.wake();
        }
        worker
    }

    /// Loads the owner's memory ahead of the first prompt. The check reads the whole file, so it comes after that.
    fn start_up(self: &Arc<Self>) {
        let scope = self.store.config.scope(&Origin::local(MAIN_AGENT));
        let load = |piece: fn(&Reader) -> Result<()>| {
            let (store, scope) = (self.store.clone(), scope.clone());
            Background::start(move || store.read(&scope, piece))
        };
        let loads = [
            load(|reader| reader.graph().map(drop)),
            load(|reader| reader.index().map(drop).and_then(|()| reader.vectors().map(drop))),
        ];
        loads.into_iter().for_each(|load| drop(load.until(Instant::now() + ROUND)));
        self.repeat(|bells| &bells.chores, Some(ROUND), Self::do_chores);
        self.repeat(|bells| &bells.check, None, Self::do_check);
        self.bells.check.notify_one();
    }

    /// Waits briefly for the steps under way. Whatever takes longer ends at its next use of the brain.
    pub fn stop(&self) {
        self.store.begin_closing();
        let Bells { backlog, vectors, chores, check } = &*self.bells;
        [backlog, vectors, chores, check].into_iter().for_each(Notify::notify_one);
        let deadline = Instant::now() + STOP_PATIENCE;
        for step in [&self.extracting, &self.checking, &self.embedding] {
            drop(step.try_lock_until(deadline));
        }
    }

    /// Runs a job whenever its bell rings, and once a round besides if it has one.
    fn repeat(self: &Arc<Self>, bell: fn(&Bells) -> &Notify, round: Option<Duration>, job: fn(&Self)) {
        let worker = self.clone();
        RUNTIME.spawn(async move {
            loop {
                drop(tokio::time::timeout(round.unwrap_or(Duration::MAX), bell(&worker.bells).notified()).await);
                if worker.store.is_closing() {
                    break;
                }
                let worker = worker.clone();
                drop(tokio::task::spawn_blocking(move || job(&worker)).await);
            }
        });
    }

    fn keep_extracting(&self) {
        while !self.store.is_closing() && self.extraction_step().unwrap_or(false) {}
        // Turns that had waited for the disk need their vectors too.
        self.bells.vectors.notify_one();
    }

    fn keep_embedding(&self) {
        // Loads the model ahead of the first prompt.
        drop(self.store.health.track(Area::Embedding, self.finder.embedder.baseline(Instant::now() + EMBED_PATIENCE)));
        while !self.store.is_closing() && self.step().unwrap_or(false) {
            self.finder.set_catching_up(false);
        }
        self.finder.set_catching_up(false);
    }

    fn do_check(&self) {
        let _checking = self.checking.lock();
        if !self.store.is_closing() {
            drop(self.store.health.track(Area::Guardian, upkeep::check(self, Timestamp::now())));
        }
    }

    fn do_chores(&self) {
        if !self.is_replaying.load(Ordering::SeqCst) {
            self.tick(Timestamp::now());
        }
    }

    /// Does whatever is due by now, and names what it did. Failures show in `status`.
    pub fn tick(&self, now: Timestamp) -> Vec<String> {
        self.store.release_idle(now);
        let mut ran = Vec::new();
        let mut chore = |area: Area, result: Result<Vec<String>>| {
            ran.extend(self.store.health.track(area, result).unwrap_or_default())
        };
        chore(Area::Sync, import::sync_if_due(&self.inbox, now));
        chore(Area::Dream, dream_if_due(&self.store, now));
        chore(Area::Guardian, upkeep::guard_if_due(self, now));
        if self.store.config.review.provider.is_some() {
            chore(
                Area::Review,
                upkeep::scrubbed(&self.store, review_directly(&self.review, false, now), now)
                    .map(|has| Vec::from_iter(has.then(|| "review".into()))),
            );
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
        let Some(embedding) = self.embedding.try_lock_until(deadline) else { return Ok(extracted) };
        // Without a model the vectors wait, and all else goes on.
        let embedded = self.embed_some(deadline).inspect_err(|error| self.store.health.note(Area::Embedding, error));
        MutexGuard::unlock_fair(embedding);
        Ok(extracted || embedded.unwrap_or(false))
    }

    fn extraction_step(&self) -> Result<bool> {
        let extracting = self.extracting.lock();
        self.save_pending()?;
        let extracted = self.store.health.track(Area::Extraction, extract_some(&self.store));
        MutexGuard::unlock_fair(extracting);
        extracted
    }

    fn embed_some(&self, deadline: Instant) -> Result<bool> {
        let model = self.finder.embedder.model.id();
        if !self.has_checked_model.load(Ordering::SeqCst) {
            self.finder.embedder.download_if_chosen()?;
            // The old vectors are only given up for a model that works.
            if self.store.read_whole(|whole| whole.has_vectors_of_other_model(model))? {
                self.finder.embedder.baseline(deadline)?;
                self.store.write_whole(|whole| whole.requeue_vectors_of_other_model(model))?;
            }
            self.has_checked_model.store(true, Ordering::SeqCst);
        }
        let parts = self.store.read_whole(|whole| whole.parts_to_embed(EMBED_BATCH))?;
        if parts.is_empty() {
            return Ok(false);
        }
        let texts: Vec<_> = parts.iter().map(|part| part.text.as_str()).collect();
        let embeddings =
            self.store.health.track(Area::Embedding, self.finder.embedder.embed_passages(&texts, deadline))?;
        self.store.write_whole(|whole| {
            parts.iter().zip(&embeddings).try_for_each(|(part, embedding)| whole.put_vector(part.id, model, embedding))
        })?;
        Ok(true)
    }
}
