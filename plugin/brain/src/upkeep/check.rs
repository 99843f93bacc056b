//! The check: at start, each night, when a query meets damage, and by hand.

use std::{
    sync::Arc,
    time::{Duration, Instant},
};

use causeway_core::{Area, Error, Result, Trouble, day_of};
use causeway_embed::Background;
use causeway_store::{FileLock, Store, WholeReader};
use causeway_wire::{Checked, Repair, Repaired};
use jiff::{SignedDuration, Timestamp};

use super::{UPKEEP, scrub, unless_damaged};
use crate::engine::Engine;

const LAST_CHECK: &str = "last-check";
/// The day of checks begins this long after midnight, when the dreams are over.
const NIGHT: SignedDuration = SignedDuration::from_hours(4);
/// A restart makes no backup if the newest is younger, so that a few restarts do not rotate the others away.
const FRESH_BACKUP: SignedDuration = SignedDuration::from_hours(20);
/// A check reads the whole file, so one that fails is not repeated at once.
const RETRY_AFTER: SignedDuration = SignedDuration::from_mins(10);
const IN_PASSING: Duration = Duration::from_secs(2);

#[derive(Clone, Copy, PartialEq, strum::Display)]
#[strum(serialize_all = "snake_case")]
enum Chore {
    Recover,
    Rebuild,
    Scrub,
    Backup,
}

/// Checks and mends, unless another thread or process is at it.
pub(crate) fn check(engine: &Engine, now: Timestamp) -> Result<()> {
    FileLock::attempt(&engine.store.path, UPKEEP)?
        .map_or(Ok(()), |lock| mend(&engine.store, lock, false, false, now).map(drop))
}

/// The nightly check and backup, and the end of an unfinished forget.
pub(crate) fn guard_if_due(engine: &Engine, now: Timestamp) -> Result<Vec<String>> {
    if let Some((_, cause)) =
        engine.failed_check.lock().as_ref().filter(|(time, _)| now.duration_since(*time).abs() < RETRY_AFTER)
    {
        return Err(Error::Internal(cause.clone()));
    }
    let result = guard(engine, now);
    *engine.failed_check.lock() = result.as_ref().err().map(|error| (now, error.to_string()));
    result
}

/// A process that exits after one turn has no night, so it waits a little for what is due.
pub(crate) fn guard_in_passing(engine: &Arc<Engine>, now: Timestamp) {
    let engine = engine.clone();
    Background::start(move || engine.store.health.track(Area::Guardian, guard_if_due(&engine, now)))
        .until(Instant::now() + IN_PASSING);
}

fn guard(engine: &Engine, now: Timestamp) -> Result<Vec<String>> {
    let night = day_of(now.saturating_sub(NIGHT).unwrap_or(now), &engine.store.zone);
    let is_due = || {
        engine.store.read_whole(|whole| whole.entry(LAST_CHECK)).or_else(unless_damaged).map(|last| last != Some(night))
    };
    if is_due()? {
        let lock = FileLock::wait(&engine.store.path, UPKEEP)?;
        if is_due()? {
            let chores = mend(&engine.store, lock, false, true, now)?;
            engine.store.write_whole(|whole| whole.put_entry(LAST_CHECK, &night))?;
            return Ok(["check".to_owned()].into_iter().chain(chores.iter().map(Chore::to_string)).collect());
        }
    }
    Ok(Vec::from_iter(scrub::scrub_if_due(&engine.store, now)?.then(|| Chore::Scrub.to_string())))
}

fn mend(store: &Store, lock: FileLock, rebuild: bool, is_nightly: bool, now: Timestamp) -> Result<Vec<Chore>> {
    let mut done = Vec::from_iter(store.recover()?.then_some(Chore::Recover));
    store.keep_forgotten_list()?;
    scrub::renew_terms(store)?;
    if rebuild || store.read_whole(|whole| whole.has_index_gaps())? {
        store.write_whole(|whole| whole.rebuild_parts())?;
        done.push(Chore::Rebuild);
    }
    if !done.is_empty() {
        store.wake();
    }
    let wants_backup =
        store.read_whole(|whole| wants_backup(store, whole, is_nightly || done.contains(&Chore::Recover)))?;
    if scrub::scrub(store, &lock, now)? {
        done.push(Chore::Scrub);
    }
    if wants_backup {
        store.rotate_backups(store.config.backups.keep)?;
        done.push(Chore::Backup);
    }
    Ok(done)
}

fn wants_backup(store: &Store, whole: &WholeReader, even_if_fresh: bool) -> Result<bool> {
    let is_fresh =
        store.backups().first().is_some_and(|newest| Timestamp::now().duration_since(newest.time) < FRESH_BACKUP);
    Ok(store.config.backups.keep > 0 && whole.last_seq()? > 0 && (even_if_fresh || !is_fresh))
}

/// What is known to be wrong with the file, without reading all of it.
pub(crate) fn troubles(engine: &Engine, whole: &WholeReader) -> Result<Vec<Trouble>> {
    let pending = scrub::is_due(whole)?.then_some(Trouble::ErasurePending);
    Ok([engine.store.incident(whole)?, pending, engine.inbox.trouble()].into_iter().flatten().collect())
}

/// Says what is wrong, and changes nothing.
pub(crate) fn inspect(engine: &Engine) -> Result<Checked> {
    let store = &engine.store;
    if let Some(damage) = store.damage()? {
        return Ok(Checked { sound: false, problems: Vec::new(), troubles: vec![Trouble::Damaged(damage)] });
    }
    store.read_whole(|whole| {
        let (sound, mut troubles) = (!whole.has_old_terms()? && !whole.has_index_gaps()?, troubles(engine, whole)?);
        troubles.extend((!sound).then_some(Trouble::IndexGaps));
        troubles
            .extend((store.backups().is_empty() && wants_backup(store, whole, false)?).then_some(Trouble::NoBackup));
        Ok(Checked { sound, problems: Vec::new(), troubles })
    })
}

/// Mends what `inspect` finds.
pub(crate) fn repair(store: &Store, request: &Repair, now: Timestamp) -> Result<Repaired> {
    let chores = mend(store, FileLock::wait(&store.path, UPKEEP)?, request.rebuild, false, now)?;
    store.health.clear(Area::Guardian);
    let sentence = |chore| match chore {
        Chore::Recover => None,
        Chore::Rebuild => Some("The search index was rebuilt. Its vectors follow in the background.".to_owned()),
        Chore::Scrub => Some("Forgotten text was erased from freed space, the backups and the vault.".to_owned()),
        Chore::Backup => Some("A backup was made.".to_owned()),
    };
    Ok(Repaired {
        done: store.acknowledge_incident()?.into_iter().chain(chores.into_iter().filter_map(sentence)).collect(),
    })
}
