//! Keeps the brain sound: checks at start and nightly, backups, and recovery from a damaged or vanished file.
//!
//! Two file locks order this between processes, always taken in this order. `upkeep` covers a check, a backup
//! and the erasing of bytes. `open` covers opening the file and replacing it.

mod backups;
mod check;
mod ending;
mod forgotten;
mod incident;
mod recover;
#[cfg(test)]
mod tests;

use std::path::{Path, PathBuf};

pub use backups::Backup;
pub use check::{Checked, Repair, Repaired};
pub use ending::give_ending;
pub(crate) use forgotten::{apply as apply_forgotten, list as list_forgotten};
pub use incident::Incident;
use jiff::Timestamp;
use parking_lot::Mutex;
pub(crate) use recover::{open, set_aside};
use serde::{Deserialize, Serialize};

use crate::{AtPath, Brain, Caller, Error, Result, store::FileLock};

const UPKEEP: &str = "upkeep";

/// What the guardian of one open brain keeps in RAM.
#[derive(Default)]
pub(crate) struct Guardian {
    /// When a scheduled check last failed, and why.
    failure: Mutex<Option<(Timestamp, String)>>,
    news: Mutex<incident::News>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct MakeBackup {
    /// A new file to write, in place of a rotating backup.
    pub to: Option<PathBuf>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Restore {
    /// Without it, the newest good backup.
    pub from: Option<PathBuf>,
}

#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Restored {
    pub from: PathBuf,
    /// Where the brain that was replaced is kept.
    pub set_aside: PathBuf,
    pub messages: usize,
    /// Messages that the replaced brain had and this one lacks.
    pub left_behind: usize,
}

impl Brain {
    pub(crate) fn upkeep_lock(&self) -> Result<FileLock> {
        FileLock::wait(&self.path, UPKEEP)
    }

    /// The rotating backups, newest first.
    pub(crate) fn backups(&self) -> Vec<Backup> {
        backups::list(&self.path)
    }

    pub fn list_backups(&self, caller: &Caller) -> Result<Vec<Backup>> {
        caller.administers(&self.config).map(|()| self.backups())
    }

    /// Makes a checked copy of the brain, while others go on using it.
    pub fn back_up(&self, caller: &Caller, request: &MakeBackup) -> Result<Backup> {
        caller.administers(&self.config)?;
        self.save_pending()?;
        let _lock = self.upkeep_lock()?;
        match &request.to {
            Some(to) => backups::write(&self.attached()?.store, &std::path::absolute(to).at(to)?),
            None => self.rotate(self.config.backups.keep.max(1)),
        }
    }

    /// Makes a backup, and only then deletes those beyond a number. The caller holds the upkeep lock.
    fn rotate(&self, keep: usize) -> Result<Backup> {
        let backup = backups::add(&self.attached()?.store)?;
        backups::prune(&self.path, keep).map(|()| backup)
    }

    /// Replaces the backups with one that lacks what was forgotten. The caller holds the upkeep lock.
    pub(crate) fn renew_backups(&self) -> Result<()> {
        match self.backups().is_empty() {
            true => backups::prune(&self.path, 0),
            false => self.rotate(1).map(drop),
        }
    }

    /// Goes back to a backup. The present brain is set aside, and what was forgotten stays so.
    pub fn restore(&self, caller: &Caller, request: &Restore, now: Timestamp) -> Result<Restored> {
        caller.administers(&self.config)?;
        let from = request.from.as_deref().map(|from| self.restorable(from)).transpose()?;
        self.save_pending().or_else(unless_damaged)?;
        let lock = self.upkeep_lock()?;
        self.keep_forgotten_list().or_else(unless_damaged)?;
        let before = self.read(|access| access.db.message_ids()).or_else(unless_damaged)?;
        let (from, set_aside) = recover::restore(&self.path, from.as_deref())?;
        let after = self.read(|access| access.db.message_ids())?;
        // Or a later recovery would start from a backup of what was just undone.
        if !self.backups().is_empty() {
            backups::add(&self.attached()?.store)?;
        }
        drop(lock);
        self.scrub_if_due(now)?;
        self.worker.wake();
        Ok(Restored { from, set_aside, messages: after.len(), left_behind: before.difference(&after).count() })
    }

    fn restorable(&self, from: &Path) -> Result<PathBuf> {
        let file = from.canonicalize().at(from)?;
        if !file.is_file() || self.path.canonicalize().is_ok_and(|brain| brain == file) {
            return Err(Error::Invalid(format!(
                "{} is not a backup; name a file that `causeway backup` made",
                from.display()
            )));
        }
        Ok(file)
    }
}

/// Lets work go on without what a damaged file cannot give.
fn unless_damaged<T: Default>(error: Error) -> Result<T> {
    if error.suggests_damage() { Ok(T::default()) } else { Err(error) }
}
