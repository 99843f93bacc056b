//! An open brain's file: whichever is at its path now, with its shelves.

use std::{
    collections::BTreeMap,
    panic::{self, AssertUnwindSafe},
    path::PathBuf,
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
};

use causeway_core::{Config, DatabaseFault, Error, Message, Result, Scope};
use jiff::{Timestamp, tz::TimeZone};
use parking_lot::{Mutex, RwLock};

use crate::{
    database::Database,
    forgotten,
    health::Health,
    incident::Incident,
    reader::{Reader, WholeReader},
    recover,
    shelf::Shelves,
    tables::TablesMut,
    writer::{WholeWriter, Writer},
};

/// What the store needs of the layers above it.
pub trait Keeper: Send + Sync {
    /// Erases messages, with all that was derived from them.
    fn erase(&self, whole: &WholeWriter, messages: &[Message]) -> Result<()>;
    /// There is new work for the background.
    fn wake(&self);
    /// A query has met damage.
    fn suspect_damage(&self);
}

/// A database file and what is in RAM of it. Both are replaced when the file is.
pub(crate) struct Attached {
    pub database: Database,
    shelves: Shelves,
}

/// Whether the owner knows of the last incident. It is kept in RAM, since a turn cannot wait for the disk.
#[derive(Default)]
pub(crate) enum News {
    #[default]
    None,
    Untold(Box<Incident>),
    /// The file does not record that yet.
    Told(Timestamp),
}

pub struct Store {
    pub config: Arc<Config>,
    pub zone: TimeZone,
    pub path: PathBuf,
    pub health: Health,
    /// The embedding model whose vectors are loaded.
    model: i64,
    keeper: Arc<dyn Keeper>,
    attached: RwLock<Option<Arc<Attached>>>,
    is_closing: AtomicBool,
    pub(crate) news: Mutex<News>,
}

impl Store {
    /// Opens the file at a path that `resolve` gave, creating, migrating or recovering it as need be.
    pub fn open(config: Config, path: PathBuf, model: i64, keeper: Arc<dyn Keeper>) -> Result<Self> {
        let (health, attached, is_closing, news) = Default::default();
        let store = Self {
            zone: config.zone()?,
            config: config.into(),
            path,
            health,
            model,
            keeper,
            attached,
            is_closing,
            news,
        };
        store.attached().map(|_| store)
    }

    /// From now on the file is not opened anew.
    pub fn begin_closing(&self) {
        self.is_closing.store(true, Ordering::SeqCst);
    }

    pub fn is_closing(&self) -> bool {
        self.is_closing.load(Ordering::SeqCst)
    }

    /// Lets go of the file.
    pub fn detach(&self) {
        self.attached.write().take();
    }

    /// Frees the RAM of audiences that have gone quiet.
    pub fn release_idle(&self, now: Timestamp) {
        self.attached.read().iter().for_each(|attached| attached.shelves.release_idle(now));
    }

    /// Tells the background that there is work.
    pub fn wake(&self) {
        self.keeper.wake();
    }

    /// The file that is at the brain's path now, which a restore may have changed.
    pub(crate) fn attached(&self) -> Result<Arc<Attached>> {
        let in_place =
            |attached: &Option<Arc<Attached>>| attached.clone().filter(|attached| attached.database.is_in_place());
        if let Some(attached) = in_place(&self.attached.read()) {
            return Ok(attached);
        }
        let mut attached = self.attached.write();
        if let Some(attached) = in_place(&attached) {
            return Ok(attached);
        }
        if self.is_closing() {
            return Err(Error::Closed);
        }
        let database = recover::open(&self.path, attached.as_ref().map(|old| &old.database)).or_else(|error| {
            is_refusal_to_write(&error).then(|| Database::frozen(&self.path)).flatten().ok_or(error)
        })?;
        let opened = Attached { database, shelves: Shelves::new(self.config.clone(), self.zone.clone(), self.model) };
        if self.forget_again(&opened)? {
            // If this fails it stays due, and the next check tries again.
            drop(opened.database.scrub());
        }
        if let Ok(incident) = self.watch(opened.database.read(Incident::of)) {
            let (untold, mut news) = (incident.filter(|incident| !incident.is_told), self.news.lock());
            if !matches!((&*news, &untold), (News::Told(time), Some(incident)) if *time == incident.time) {
                *news = untold.map_or(News::None, |incident| News::Untold(incident.into()));
            }
        }
        Ok(attached.insert(Arc::new(opened)).clone())
    }

    /// Erases whatever is on the list of forgotten things and unknown to this file. True if there was any.
    pub(crate) fn forget_again(&self, attached: &Attached) -> Result<bool> {
        if attached.database.read(|db| forgotten::unknown(&self.path, db))?.is_empty() {
            return Ok(false);
        }
        self.write_to(attached, |whole| {
            let mut messages = BTreeMap::new();
            for tombstone in forgotten::unknown(&self.path, whole)? {
                messages.extend(whole.under_tombstone(&tombstone)?.into_iter().map(|message| (message.id, message)));
                whole.put_tombstone(&tombstone)?;
            }
            self.keeper.erase(whole, &Vec::from_iter(messages.into_values())).map(|()| true)
        })
    }

    /// Reads one snapshot of one audience.
    pub fn read<T>(&self, scope: &Scope, work: impl FnOnce(&Reader) -> Result<T>) -> Result<T> {
        self.read_whole(|whole| work(&whole.reader(scope)))
    }

    /// Writes in one audience, in one transaction, which is on disk when this returns.
    pub fn write<T>(&self, scope: &Scope, work: impl FnOnce(&Writer) -> Result<T>) -> Result<T> {
        self.write_whole(|whole| work(&whole.writer(scope)))
    }

    pub fn read_whole<T>(&self, work: impl FnOnce(&WholeReader) -> Result<T>) -> Result<T> {
        let attached = self.attached()?;
        self.watch(attached.database.read(|db| work(&db.with(&attached.shelves))))
    }

    pub fn write_whole<T>(&self, work: impl FnOnce(&WholeWriter) -> Result<T>) -> Result<T> {
        let result = self.write_to(&*self.attached()?, work);
        // SQLite opens an unwritable file read-only, and only a new connection sees that this has changed.
        if result.as_ref().is_err_and(|error| error.is_database(DatabaseFault::ReadOnly)) {
            self.detach();
        }
        result
    }

    fn write_to<T>(&self, attached: &Attached, work: impl FnOnce(&WholeWriter) -> Result<T>) -> Result<T> {
        let mut before = i64::MAX;
        let result = attached.database.write(|db| {
            before = db.last_change()?;
            // The shelves must go back before the next writer can see what this one did.
            let outcome = panic::catch_unwind(AssertUnwindSafe(|| work(&TablesMut(db.with(&attached.shelves)))));
            if !matches!(outcome, Ok(Ok(_))) {
                attached.shelves.roll_back_to(before);
            }
            outcome.unwrap_or_else(|cause| panic::resume_unwind(cause))
        });
        self.watch(result.inspect_err(|_| attached.shelves.roll_back_to(before)))
    }

    pub(crate) fn watch<T>(&self, result: Result<T>) -> Result<T> {
        if result.as_ref().is_err_and(Error::suggests_damage) {
            self.keeper.suspect_damage();
        }
        result
    }
}

fn is_refusal_to_write(error: &Error) -> bool {
    use std::io::ErrorKind::{PermissionDenied, ReadOnlyFilesystem};
    matches!(error, Error::Database(DatabaseFault::ReadOnly | DatabaseFault::CannotOpen, _))
        || matches!(error, Error::File { cause, .. } if [PermissionDenied, ReadOnlyFilesystem].contains(&cause.kind()))
}
