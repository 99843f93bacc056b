//! The end of a forget: erased text leaves the file, its log, the backups and the vault.

use causeway_core::{Area, Caller, Result};
use causeway_dream::purge_vaults;
use causeway_learn::{MASK_DUE, SCRUB_DUE, remask};
use causeway_store::{FileLock, Store, WholeReader};
use causeway_wire::{Forget, Forgotten};
use jiff::Timestamp;

use super::UPKEEP;
use crate::engine::Engine;

pub(super) fn is_due(whole: &WholeReader) -> Result<bool> {
    Ok(whole.entry::<bool>(SCRUB_DUE)?.or(whole.entry(MASK_DUE)?).is_some())
}

pub(crate) fn forget(engine: &Engine, caller: &Caller, request: &Forget, now: Timestamp) -> Result<Forgotten> {
    let store = &engine.store;
    let is_owner = caller.administers(&store.config).is_ok();
    if !request.dry_run {
        // What still waits in RAM would be stored afterwards.
        caller.writes(&store.config).and_then(|_| engine.save_pending())?;
    }
    let mut outcome = Forgotten { unreachable: unreachable(store, is_owner), ..engine.inbox.forget(caller, request)? };
    if !request.dry_run
        && let Err(error) = store.health.track(Area::Guardian, scrub_if_due(store, now))
    {
        outcome.unreachable.push(format!(
            "for now, freed space in the brain, its backups and the vault ({error}); this is tried again"
        ));
    }
    Ok(outcome)
}

fn unreachable(store: &Store, is_owner: bool) -> Vec<String> {
    let named =
        store.config.workspace_layout.notes.first().map(|name| format!("{name} and other ")).unwrap_or_default();
    let copies = [
        "the host's own transcripts, logs and trajectory records",
        &format!(
            "{named}notes in the workspace, files that were imported or exported, and backups that you keep elsewhere"
        ),
        "the threads that a coding agent keeps for itself, as Claude CLI and Codex do, with the memory that was recalled into them",
        "the chat service and the model providers",
    ];
    let files = store.config.record.iter().cloned().chain(store.set_aside()).filter(|_| is_owner);
    copies.into_iter().map(String::from).chain(files.map(|path| path.display().to_string())).collect()
}

/// Brings what an earlier version stored up to today's rules. If this fails it stays due, and the next check tries again.
pub(crate) fn finish_upgrade(store: &Store) {
    drop(renew_terms(store));
    if store.read_whole(|whole| whole.entry::<bool>(MASK_DUE)).is_ok_and(|due| due.is_some()) {
        drop(store.health.track(Area::Guardian, scrub_if_due(store, Timestamp::now())));
    }
}

pub(super) fn renew_terms(store: &Store) -> Result<()> {
    if store.read_whole(|whole| whole.has_old_terms())? {
        store.write_whole(|whole| whole.renew_terms())
    } else {
        Ok(())
    }
}

/// After a model's reply, which may have pointed out a secret. A failure shows in `status`, and is tried again.
pub(crate) fn scrubbed<T>(store: &Store, outcome: T, now: Timestamp) -> T {
    if let Err(error) = scrub_if_due(store, now) {
        store.health.note(Area::Guardian, &error);
    }
    outcome
}

/// False if nothing was due.
pub(super) fn scrub_if_due(store: &Store, now: Timestamp) -> Result<bool> {
    Ok(store.read_whole(is_due)? && scrub(store, &FileLock::wait(&store.path, UPKEEP)?, now)?)
}

/// The lock keeps out a backup that began before the text was erased.
pub(super) fn scrub(store: &Store, _upkeep: &FileLock, now: Timestamp) -> Result<bool> {
    if store.read_whole(|whole| whole.entry::<bool>(MASK_DUE))?.is_some() {
        store.write_whole(remask)?;
    }
    let buried = |whole: &WholeReader| Ok(is_due(whole)?.then_some(whole.tombstones()?.len()));
    let Some(before) = store.read_whole(buried)? else { return Ok(false) };
    // Each is tried even if another fails.
    let steps = [store.scrub(), store.renew_backups(), purge_vaults(store, now)];
    steps.into_iter().collect::<Result<()>>()?;
    store.write_whole(|whole| if buried(whole)? == Some(before) { whole.delete_entry(SCRUB_DUE) } else { Ok(()) })?;
    Ok(true)
}
