//! Keeps the brain sound: checks at start and nightly, backups, and the erasing of forgotten bytes.

mod check;
mod scrub;

use std::path::{Path, PathBuf};

use causeway_core::{AtPath, Error, Result};
use causeway_store::{FileLock, Store};
use causeway_wire::{Backup, MakeBackup, Restore, Restored};
use jiff::Timestamp;

use crate::engine::Engine;

pub(crate) use check::{check, guard_if_due, guard_in_passing, inspect, repair, troubles};
pub(crate) use scrub::{finish_upgrade, forget, scrubbed};

/// The file lock that covers a check, a backup and the erasing of bytes.
const UPKEEP: &str = "upkeep";

/// Makes a checked copy of the brain, while others go on using it.
pub(crate) fn back_up(engine: &Engine, request: &MakeBackup) -> Result<Backup> {
    let store = &engine.store;
    engine.save_pending()?;
    let _lock = FileLock::wait(&store.path, UPKEEP)?;
    match &request.to {
        Some(to) => store.back_up_to(&std::path::absolute(to).at(to)?),
        None => store.rotate_backups(store.config.backups.keep.max(1)),
    }
}

/// Goes back to a backup. The present brain is set aside, and what was forgotten stays so.
pub(crate) fn restore(engine: &Engine, request: &Restore, now: Timestamp) -> Result<Restored> {
    let store = &engine.store;
    let from = request.from.as_deref().map(|from| restorable(store, from)).transpose()?;
    engine.save_pending().or_else(unless_damaged)?;
    let lock = FileLock::wait(&store.path, UPKEEP)?;
    store.keep_forgotten_list().or_else(unless_damaged)?;
    let before = store.read_whole(|whole| whole.message_ids()).or_else(unless_damaged)?;
    let (from, set_aside) = store.restore(from.as_deref())?;
    let after = store.read_whole(|whole| whole.message_ids())?;
    // Or a later recovery would start from a backup of what was just undone.
    if !store.backups().is_empty() {
        store.rotate_backups(usize::MAX)?;
    }
    drop(lock);
    scrub::renew_terms(store)?;
    scrub::scrub_if_due(store, now)?;
    store.wake();
    Ok(Restored { from, set_aside, messages: after.len(), left_behind: before.difference(&after).count() })
}

fn restorable(store: &Store, from: &Path) -> Result<PathBuf> {
    let file = from.canonicalize().at(from)?;
    if !file.is_file() || store.path.canonicalize().is_ok_and(|brain| brain == file) {
        return Err(Error::Invalid(format!("{} is not a backup; name a file that was made as one", from.display())));
    }
    Ok(file)
}

/// Lets work go on without what a damaged file cannot give.
fn unless_damaged<T: Default>(error: Error) -> Result<T> {
    if error.suggests_damage() { Ok(T::default()) } else { Err(error) }
}
