//! An open brain: its file, its shelves and its background work. The methods that the faces call are
//! defined beside what they do, in `impl Brain` blocks.

use std::{
    collections::HashMap,
    panic::{self, AssertUnwindSafe},
    path::{Path, PathBuf},
    sync::{Arc, Weak},
};

use jiff::{Timestamp, tz::TimeZone};
use once_cell::sync::Lazy;
use parking_lot::{Mutex, RwLock};

use crate::{
    Config, Error, Result,
    anchor::Injections,
    audience::Scope,
    capture::Unsaved,
    embed::Embedder,
    guardian::{self, Guardian},
    health::Health,
    shelf::{Shelves, View},
    store::{Db, Store},
    worker::Worker,
};

/// What a brain needs to know of the process that it lives in.
#[derive(Clone, Debug, PartialEq)]
pub struct Environment {
    /// Where ONNX Runtime and the default model are shipped.
    pub package: PathBuf,
    /// Where downloads go.
    pub downloads: PathBuf,
    /// Whether to work in the background and keep schedules. A command that exits at once does not.
    pub resident: bool,
    /// Whose messages the host can take to a model.
    pub reach: crate::review::Reach,
}

/// A database file and what is in RAM of it. Both are replaced when the file is.
pub(crate) struct Attached {
    pub store: Store,
    shelves: Shelves,
}

pub struct Brain {
    pub config: Config,
    pub zone: TimeZone,
    pub path: PathBuf,
    pub environment: Environment,
    pub(crate) embedder: Arc<Embedder>,
    pub(crate) health: Health,
    pub(crate) worker: Worker,
    pub(crate) guardian: Guardian,
    pub(crate) unsaved: Unsaved,
    pub(crate) injections: Injections,
    pub(crate) erased: crate::forget::Erased,
    model: i64,
    me: Weak<Self>,
    attached: RwLock<Option<Arc<Attached>>>,
    /// The time that a replay last gave. Schedules then follow it, and not the wall clock.
    replay_time: Mutex<Option<Timestamp>>,
}

/// A share in an open brain. Dropping the last one ends its background work.
pub struct OpenBrain(Arc<Brain>);

impl std::ops::Deref for OpenBrain {
    type Target = Brain;
    fn deref(&self) -> &Brain {
        &self.0
    }
}

impl Drop for OpenBrain {
    fn drop(&mut self) {
        self.worker.stop();
        if let Err(error) = self.save_pending() {
            log::error!("closing the brain: {error}");
        }
        self.attached.write().take();
    }
}

impl Brain {
    /// Opens the brain, or joins it if this process has it open with the same settings.
    pub fn open(config: Config, environment: Environment) -> Result<Arc<OpenBrain>> {
        static OPEN: Lazy<Mutex<HashMap<String, Weak<OpenBrain>>>> = Lazy::new(Mutex::default);
        config.validate()?;
        let path = config.path.as_deref().ok_or_else(|| Error::Config("path: no file is named".into()))?;
        let path = crate::store::resolve(path)?;
        if path.is_dir() {
            return Err(Error::Config(format!("path: {} is a folder; name a file in it", path.display())));
        }
        let mut open = OPEN.lock();
        open.retain(|_, brain| brain.strong_count() > 0);
        let slot = open.entry(format!("{path:?}{config:?}{environment:?}")).or_default();
        if let Some(brain) = slot.upgrade() {
            return Ok(brain);
        }
        let (zone, embedder) = (config.zone()?, Embedder::shared(&config.embedding, &environment)?);
        let brain = Arc::new_cyclic(|me| Self {
            model: embedder.model.id(),
            health: Health::default(),
            worker: Worker::default(),
            guardian: Guardian::default(),
            unsaved: Unsaved::default(),
            injections: Injections::default(),
            erased: Default::default(),
            me: me.clone(),
            attached: RwLock::default(),
            replay_time: Mutex::default(),
            config,
            zone,
            path,
            environment,
            embedder,
        });
        if brain.attached()?.store.read(crate::forget::is_mask_due).unwrap_or_default() {
            // Before anything is recalled. If this fails it stays due, and the guardian tries again.
            drop(brain.health.track(crate::health::Area::Guardian, brain.scrub_if_due(Timestamp::now())));
        }
        if brain.environment.resident {
            Worker::start(&brain);
        }
        let brain = Arc::new(OpenBrain(brain));
        *slot = Arc::downgrade(&brain);
        Ok(brain)
    }

    /// The folder that holds the brain, its backups and, by default, its vault.
    pub fn folder(&self) -> &Path {
        self.path.parent().unwrap_or(&self.path)
    }

    /// Hands the schedules over to a replay's clock.
    pub fn replay_at(&self, now: Timestamp) {
        *self.replay_time.lock() = Some(now);
    }

    pub(crate) fn is_replaying(&self) -> bool {
        self.replay_time.lock().is_some()
    }

    pub(crate) fn shared(&self) -> Arc<Self> {
        self.me.upgrade().expect("a brain lives in an Arc")
    }

    /// The file that is at the brain's path now, which a restore may have changed.
    pub(crate) fn attached(&self) -> Result<Arc<Attached>> {
        let in_place =
            |attached: &Option<Arc<Attached>>| attached.clone().filter(|attached| attached.store.is_in_place());
        if let Some(attached) = in_place(&self.attached.read()) {
            return Ok(attached);
        }
        let mut attached = self.attached.write();
        if let Some(attached) = in_place(&attached) {
            return Ok(attached);
        }
        if self.worker.is_stopped() {
            return Err(Error::Closed);
        }
        let store = guardian::open(&self.path, attached.as_ref().map(|old| &old.store))
            .or_else(|error| error.is_refusal_to_write().then(|| Store::frozen(&self.path)).flatten().ok_or(error))?;
        let opened = Attached { store, shelves: Shelves::default() };
        if guardian::apply_forgotten(self, &opened)? {
            // If this fails it stays due, and the guardian tries again.
            drop(opened.store.scrub());
        }
        drop(self.watch(self.read_news(&opened.store)));
        Ok(attached.insert(Arc::new(opened)).clone())
    }

    /// Reads one snapshot.
    pub(crate) fn read<T>(&self, work: impl FnOnce(&Transaction) -> Result<T>) -> Result<T> {
        let attached = self.attached()?;
        self.watch(attached.store.read(|db| work(&Transaction { db, brain: self, shelves: &attached.shelves })))
    }

    /// Writes in one transaction. A view taken inside sees what has been written so far.
    pub(crate) fn write<T>(&self, work: impl FnOnce(&Transaction) -> Result<T>) -> Result<T> {
        let result = self.write_to(&*self.attached()?, work);
        // SQLite opens an unwritable file read-only, and only a new connection sees that this has changed.
        if result.as_ref().is_err_and(Error::is_read_only) {
            self.attached.write().take();
        }
        result
    }

    pub(crate) fn write_to<T>(&self, attached: &Attached, work: impl FnOnce(&Transaction) -> Result<T>) -> Result<T> {
        let mut before = i64::MAX;
        let result = attached.store.write(|db| {
            before = db.last_change()?;
            // The shelves must go back before the next writer can see what this one did.
            let access = Transaction { db, brain: self, shelves: &attached.shelves };
            let outcome = panic::catch_unwind(AssertUnwindSafe(|| work(&access)));
            if !matches!(outcome, Ok(Ok(_))) {
                attached.shelves.roll_back_to(before);
            }
            outcome.unwrap_or_else(|cause| panic::resume_unwind(cause))
        });
        self.watch(result.inspect_err(|_| attached.shelves.roll_back_to(before)))
    }

    /// Reads one scope.
    pub(crate) fn view<T>(&self, scope: &Scope, work: impl FnOnce(&View) -> Result<T>) -> Result<T> {
        self.read(|access| work(&access.view(scope)))
    }

    /// Writes in one scope.
    pub(crate) fn edit<T>(&self, scope: &Scope, work: impl FnOnce(&View) -> Result<T>) -> Result<T> {
        self.write(|access| work(&access.view(scope)))
    }

    pub(crate) fn watch<T>(&self, result: Result<T>) -> Result<T> {
        if result.as_ref().is_err_and(Error::suggests_damage) {
            self.worker.call_guardian();
        }
        result
    }
}

/// A transaction that is not yet tied to a scope.
pub(crate) struct Transaction<'a> {
    pub db: &'a Db<'a>,
    brain: &'a Brain,
    shelves: &'a Shelves,
}

impl Transaction<'_> {
    pub fn view<'a>(&'a self, scope: &'a Scope) -> View<'a> {
        let Brain { config, zone, model, .. } = self.brain;
        View { db: self.db, scope, config, zone, model: *model, shelf: self.shelves.get(scope) }
    }

    /// Every scope that has any memory.
    pub fn scopes(&self) -> Result<std::collections::BTreeSet<Scope>> {
        Ok(self.db.origins()?.iter().map(|(_, origin)| self.brain.config.scope(origin)).collect())
    }
}
