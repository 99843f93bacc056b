//! One scope's memory, held in RAM and kept current from the change log.
//!
//! This is where audience is enforced: a shelf is loaded from the origins of one scope and holds
//! nothing else, and a `View` is the only way to a message's text.

mod graph;
mod index;

use std::{collections::HashMap, sync::Arc, time::Duration};

pub(crate) use graph::{Graph, Handle};
pub(crate) use index::{Entry, Index};
use jiff::Timestamp;
use parking_lot::{Mutex, RwLock, RwLockReadGuard, RwLockWriteGuard};

use crate::{
    Audience, Config, Error, Message, MessageId, Origin, Result,
    audience::Scope,
    store::{Changes, Db},
};

/// Far longer than any load, so that a mistake in the order of locks is an error and not a hang.
const PATIENCE: Duration = Duration::from_secs(120);

const FEW_CHANGES: usize = 64;

/// What a shelf is loaded from.
pub(crate) struct Source<'a> {
    db: &'a Db<'a>,
    origins: &'a [(i64, Origin)],
    origin_ids: &'a [i64],
    /// They hold most of the brain.
    is_most: bool,
    model: i64,
    zone: &'a jiff::tz::TimeZone,
}

trait Contents: Default {
    fn load(&mut self, source: &Source) -> Result<()>;
    fn size(&self) -> usize;
    fn apply(&mut self, source: &Source, changes: Changes) -> Result<()>;
}

#[derive(Default)]
pub(crate) struct Synced<T> {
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
    index: RwLock<Synced<Index>>,
    graph: RwLock<Synced<Graph>>,
}

#[derive(Default)]
pub(crate) struct Shelves(Mutex<HashMap<Scope, Arc<Shelf>>>);

impl Shelves {
    pub fn get(&self, scope: &Scope) -> Arc<Shelf> {
        self.0.lock().entry(scope.clone()).or_default().clone()
    }

    /// Drops what was read from a transaction that then failed.
    pub fn roll_back_to(&self, seq: i64) {
        let shelves: Vec<_> = self.0.lock().values().cloned().collect();
        for shelf in shelves.iter().filter(|shelf| shelf.graph.read_recursive().seq > Some(seq)) {
            *shelf.graph.write() = Synced::default();
        }
    }
}

/// One scope's memory within one transaction.
///
/// Take the index before the graph, hold neither for long or across a write, and never take the index while writing.
pub(crate) struct View<'a> {
    pub db: &'a Db<'a>,
    pub scope: &'a Scope,
    pub config: &'a Config,
    pub zone: &'a jiff::tz::TimeZone,
    pub model: i64,
    pub shelf: Arc<Shelf>,
}

impl View<'_> {
    pub fn index(&self) -> Result<RwLockReadGuard<'_, Synced<Index>>> {
        self.current(&self.shelf.index)
    }

    pub fn graph(&self) -> Result<RwLockReadGuard<'_, Synced<Graph>>> {
        self.current(&self.shelf.graph)
    }

    fn current<'a, T: Contents>(&self, half: &'a RwLock<Synced<T>>) -> Result<RwLockReadGuard<'a, Synced<T>>> {
        let latest = Some(self.db.last_change()?);
        // A plain read would queue behind a waiting writer, which may be waiting for a guard of this very thread.
        let read = half.read_recursive();
        if read.seq >= latest {
            return Ok(read);
        }
        drop(read);
        let busy = || Error::Internal("memory is held by other work for too long".into());
        let mut write = half.try_write_for(PATIENCE).ok_or_else(busy)?;
        if write.seq < latest {
            let origins = self.origins()?;
            let origin_ids: Vec<_> = origins.iter().map(|(id, _)| *id).collect();
            let is_most = self.scope.audience == Audience::Owner;
            // The log has the changes of all scopes, so a small shelf that is far behind is quicker loaded anew.
            let most = FEW_CHANGES + write.size() * 4;
            let since = write.seq.take().filter(|seq| latest.is_some_and(|latest| latest - seq <= most as i64));
            let source = Source {
                db: self.db,
                origins: &origins,
                origin_ids: &origin_ids,
                is_most,
                model: self.model,
                zone: self.zone,
            };
            // With its place in the log taken, an error half way leaves the shelf to be loaded anew.
            match since.map(|seq| self.db.changes_since(seq)).transpose()?.flatten() {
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

    fn origins(&self) -> Result<Vec<(i64, Origin)>> {
        let near = match &self.scope.audience {
            Audience::Owner => self.db.origins()?,
            Audience::Person(identity) | Audience::Chat(identity) => self.db.origins_named(identity)?,
        };
        Ok(near.into_iter().filter(|(_, origin)| self.config.scope(origin) == *self.scope).collect())
    }

    pub fn origin_ids(&self) -> Result<Vec<i64>> {
        Ok(self.origins()?.into_iter().map(|(id, _)| id).collect())
    }

    pub fn sees(&self, message: &Message) -> bool {
        self.config.scope(&message.origin) == *self.scope
    }

    pub fn message(&self, id: MessageId) -> Result<Option<Message>> {
        Ok(self.db.message(id)?.filter(|message| self.sees(message)))
    }

    pub fn turn(&self, turn: MessageId) -> Result<Vec<Message>> {
        Ok(self.db.turn(turn)?.into_iter().filter(|message| self.sees(message)).collect())
    }

    /// Visits messages newest first, until `visit` returns false.
    pub fn each_message_between(
        &self,
        times: std::ops::RangeInclusive<Timestamp>,
        visit: impl FnMut(Message) -> bool,
    ) -> Result<()> {
        self.db.each_message_between(&self.origin_ids()?, times, visit)
    }

    pub fn count_messages(&self, since: Timestamp) -> Result<usize> {
        self.db.count_said(&self.origin_ids()?, since..Timestamp::MAX)
    }
}
