//! One audience's memory, held in RAM and kept current from the list of changes.
//!
//! A shelf is loaded from the origins of one scope, and holds nothing else.

mod entities;
mod graph;
mod index;
mod summaries;
mod vectors;

use std::{collections::HashMap, sync::Arc, time::Duration};

use causeway_core::{Audience, Config, Error, Origin, Result, Scope};
use jiff::{SignedDuration, Timestamp, tz::TimeZone};
use parking_lot::{Mutex, RwLock, RwLockReadGuard, RwLockWriteGuard};

use crate::tables::{Changes, Db, Scan};

pub use entities::Entity;
pub use graph::{Graph, Lookup};
pub use index::{Index, IndexEntry};
pub use vectors::{Vector, Vectors};

/// Far longer than any load, so that a mistake in the order of locks is an error and not a hang.
const PATIENCE: Duration = Duration::from_secs(120);

const FEW_CHANGES: usize = 64;
const IDLE: SignedDuration = SignedDuration::from_mins(30);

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

impl Source<'_> {
    /// The quickest way to all its rows. It may give others' too.
    fn scan(&self) -> Scan<'_> {
        if self.is_most { Scan::All } else { Scan::Origins(self.origin_ids) }
    }

    /// None for an origin of another scope.
    fn agent_of(&self, origin: i64) -> Option<&str> {
        self.origin_ids.binary_search(&origin).ok().map(|at| self.origins[at].1.agent.as_str())
    }

    fn other_origins(&self) -> Result<Vec<i64>> {
        Ok(self.db.origins()?.into_iter().map(|(id, _)| id).filter(|&id| self.agent_of(id).is_none()).collect())
    }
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

/// The three load apart, and each only when it is needed.
#[derive(Default)]
pub(crate) struct Shelf {
    pub index: RwLock<Synced<Index>>,
    pub vectors: RwLock<Synced<Vectors>>,
    pub graph: RwLock<Synced<Graph>>,
}

/// With the time at which it was first seen idle.
type Loaded = (Arc<Shelf>, Option<Timestamp>);

/// Those of one file.
pub struct Shelves {
    pub(crate) config: Arc<Config>,
    pub(crate) zone: TimeZone,
    /// The embedding model whose vectors are loaded.
    model: i64,
    loaded: Mutex<HashMap<Scope, Loaded>>,
}

impl Shelves {
    pub(crate) fn new(config: Arc<Config>, zone: TimeZone, model: i64) -> Self {
        Self { config, zone, model, loaded: Mutex::default() }
    }

    pub(crate) fn get(&self, scope: &Scope) -> Arc<Shelf> {
        let mut loaded = self.loaded.lock();
        let (shelf, idle_since) = loaded.entry(scope.clone()).or_default();
        *idle_since = None;
        shelf.clone()
    }

    /// Lets go of what nobody has read for a while. The owner's stay, since they are large and slow to load.
    pub(crate) fn release_idle(&self, now: Timestamp) {
        self.loaded.lock().retain(|scope, (shelf, idle_since)| {
            let is_idle = now.duration_since(*idle_since.get_or_insert(now)) >= IDLE && Arc::strong_count(shelf) == 1;
            scope.audience == Audience::Owner || !is_idle
        });
    }

    /// One piece of a scope's shelf, as of this transaction or later.
    pub(crate) fn current<'a, T: Contents>(
        &self,
        db: Db,
        scope: &Scope,
        piece: &'a RwLock<Synced<T>>,
    ) -> Result<RwLockReadGuard<'a, Synced<T>>> {
        let latest = Some(db.last_change()?);
        // A plain read would queue behind a waiting writer, which may be waiting for a guard of this very thread.
        let read = piece.read_recursive();
        if read.seq >= latest {
            return Ok(read);
        }
        drop(read);
        let busy = || Error::Internal("memory is held by other work for too long".into());
        let mut write = piece.try_write_for(PATIENCE).ok_or_else(busy)?;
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
        let shelves: Vec<_> = self.loaded.lock().values().map(|(shelf, _)| shelf.clone()).collect();
        for shelf in shelves.iter().filter(|shelf| shelf.graph.read_recursive().seq > Some(seq)) {
            *shelf.graph.write() = Synced::default();
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_guests_idle_shelf_is_let_go() {
        let shelves = Shelves::new(Arc::default(), TimeZone::UTC, 0);
        let scope = |audience| Scope { agent: "main".into(), audience };
        let [owner, idle, busy] =
            [Audience::Owner, Audience::Person("chat:1".into()), Audience::Chat("chat:2".into())].map(scope);
        let held = [&owner, &idle, &busy].map(|scope| Arc::downgrade(&shelves.get(scope)));
        shelves.release_idle(Timestamp::UNIX_EPOCH);
        shelves.get(&busy);
        shelves.release_idle(Timestamp::UNIX_EPOCH + IDLE);
        assert_eq!(held.map(|shelf| shelf.upgrade().is_some()), [true, false, true]);
    }
}
