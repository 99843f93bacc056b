//! One audience's memory, held in RAM and kept current from the list of changes.
//!
//! A shelf is loaded from the origins of one scope, and holds nothing else.

mod entities;
mod graph;
mod index;
mod summaries;

use std::{collections::HashMap, sync::Arc, time::Duration};

use causeway_core::{Audience, Config, Error, Origin, Result, Scope};
use jiff::tz::TimeZone;
use parking_lot::{Mutex, RwLock, RwLockReadGuard, RwLockWriteGuard};

use crate::tables::{Changes, Db};

pub use entities::Entity;
pub use graph::{Graph, Lookup};
pub use index::{Index, IndexEntry};

/// Far longer than any load, so that a mistake in the order of locks is an error and not a hang.
const PATIENCE: Duration = Duration::from_secs(120);

const FEW_CHANGES: usize = 64;

/// What a shelf is loaded from.
pub(crate) struct Source<'a> {
    db: Db<'a>,
    origins: &'a [(i64, Origin)],
    origin_ids: &'a [i64],
    /// They hold most of the brain.
    is_most: bool,
    model: i64,
    zone: &'a jiff::tz::TimeZone,
}

pub(crate) trait Contents: Default {
    fn load(&mut self, source: &Source) -> Result<()>;
    fn size(&self) -> usize;
    fn apply(&mut self, source: &Source, changes: Changes) -> Result<()>;
}

#[derive(Default)]
pub struct Synced<T> {
    contents: T,
    /// The last change that it reflects. None until it is loaded.
    seq: Option<i64>,
}

impl<T> std::ops::Deref for Synced<T> {
    type Target = T;
    fn deref(&self) -> &T {
        &self.contents
    }
}

/// The halves load apart, so that extraction never needs the vectors.
#[derive(Default)]
pub(crate) struct Shelf {
    pub index: RwLock<Synced<Index>>,
    pub graph: RwLock<Synced<Graph>>,
}

/// Those of one file.
pub struct Shelves {
    pub(crate) config: Arc<Config>,
    pub(crate) zone: TimeZone,
    /// The embedding model whose vectors are loaded.
    model: i64,
    loaded: Mutex<HashMap<Scope, Arc<Shelf>>>,
}

impl Shelves {
    pub(crate) fn new(config: Arc<Config>, zone: TimeZone, model: i64) -> Self {
        Self { config, zone, model, loaded: Mutex::default() }
    }

    pub(crate) fn get(&self, scope: &Scope) -> Arc<Shelf> {
        self.loaded.lock().entry(scope.clone()).or_default().clone()
    }

    /// One half of a scope's shelf, as of this transaction or later.
    pub(crate) fn current<'a, T: Contents>(
        &self,
        db: Db,
        scope: &Scope,
        half: &'a RwLock<Synced<T>>,
    ) -> Result<RwLockReadGuard<'a, Synced<T>>> {
        let latest = Some(db.last_change()?);
        // A plain read would queue behind a waiting writer, which may be waiting for a guard of this very thread.
        let read = half.read_recursive();
        if read.seq >= latest {
            return Ok(read);
        }
        drop(read);
        let busy = || Error::Internal("memory is held by other work for too long".into());
        let mut write = half.try_write_for(PATIENCE).ok_or_else(busy)?;
        if write.seq < latest {
            let origins = self.origins(db, scope)?;
            let origin_ids: Vec<_> = origins.iter().map(|(id, _)| *id).collect();
            let is_most = scope.audience == Audience::Owner;
            // The list has the changes of all scopes, so a small shelf that is far behind is quicker loaded anew.
            let most = FEW_CHANGES + write.size() * 4;
            let since = write.seq.take().filter(|seq| latest.is_some_and(|latest| latest - seq <= most as i64));
            let source =
                Source { db, origins: &origins, origin_ids: &origin_ids, is_most, model: self.model, zone: &self.zone };
            // With its place in the list taken, an error half way leaves the shelf to be loaded anew.
            match since.map(|seq| db.changes_since(seq)).transpose()?.flatten() {
                Some(changes) => write.contents.apply(&source, changes)?,
                None => {
                    write.contents = T::default();
                    if !origins.is_empty() {
                        write.contents.load(&source)?;
                    }
                }
            }
            write.seq = latest;
        }
        Ok(RwLockWriteGuard::downgrade(write))
    }

    pub(crate) fn origins(&self, db: Db, scope: &Scope) -> Result<Vec<(i64, Origin)>> {
        let near = match &scope.audience {
            Audience::Owner => db.origins()?,
            Audience::Person(identity) | Audience::Chat(identity) => db.origins_named(identity)?,
        };
        Ok(near.into_iter().filter(|(_, origin)| self.config.scope(origin) == *scope).collect())
    }

    /// Drops what was read from a transaction that then failed.
    pub(crate) fn roll_back_to(&self, seq: i64) {
        let shelves: Vec<_> = self.loaded.lock().values().cloned().collect();
        for shelf in shelves.iter().filter(|shelf| shelf.graph.read_recursive().seq > Some(seq)) {
            *shelf.graph.write() = Synced::default();
        }
    }
}
