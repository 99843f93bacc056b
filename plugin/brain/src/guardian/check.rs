//! The check: at start, each night, when a query meets damage, and by hand.

use std::time::{Duration, Instant};

use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};

use super::{UPKEEP, recover};
use crate::{
    Brain, Caller, Error, Problem, Result, day_of,
    health::Area,
    runtime::Pending,
    store::{Db, FileLock, INDEX_VERSION},
};

const LAST_CHECK: &str = "last-check";
const INDEXED_AS: &str = "index-version";
/// The guardian's day begins this long after midnight, when the dreams are over.
const NIGHT: SignedDuration = SignedDuration::from_hours(4);
/// A restart makes no backup if the newest is younger, so that a few restarts do not rotate the others away.
const FRESH_BACKUP: SignedDuration = SignedDuration::from_hours(20);
/// A check reads the whole file, so one that fails is not repeated at once.
const RETRY_AFTER: SignedDuration = SignedDuration::from_mins(10);
const IN_PASSING: Duration = Duration::from_secs(2);
const FIX: &str = "Run `causeway doctor --fix`.";

#[derive(Debug, Serialize)]
pub struct Checked {
    /// Whether the file and its index are whole.
    pub sound: bool,
    pub problems: Vec<Problem>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Repair {
    /// Derive the index again even if it looks whole.
    #[serde(default)]
    pub rebuild: bool,
}

#[derive(Debug, Serialize)]
pub struct Repaired {
    /// One sentence for each thing that was done.
    pub done: Vec<String>,
}

#[derive(Clone, Copy, PartialEq, strum::Display)]
#[strum(serialize_all = "snake_case")]
enum Chore {
    Recover,
    Rebuild,
    Scrub,
    Backup,
}

fn is_index_stale(db: &Db) -> Result<bool> {
    Ok(db.entry(INDEXED_AS)?.unwrap_or(1) != INDEX_VERSION || db.has_index_gaps()?)
}

impl Brain {
    /// Says what is wrong, and changes nothing.
    pub fn inspect(&self, caller: &Caller) -> Result<Checked> {
        caller.administers(&self.config)?;
        if let Some(damage) = self.attached()?.store.damage()? {
            return Ok(Checked {
                sound: false,
                problems: vec![Problem::new("damaged", format!("the brain's file is damaged: {damage}"), FIX)],
            });
        }
        self.read(|access| {
            let (sound, mut problems) = (!is_index_stale(access.db)?, self.guardian_problems(access.db)?);
            if !sound {
                problems.push(Problem::new("index_gaps", "the search index is incomplete or out of date", FIX));
            }
            if self.backups().is_empty() && self.wants_backup(access.db, false)? {
                problems.push(
                    Problem::new(
                        "no_backup",
                        "there is no backup yet",
                        "One is made each night, or by `causeway backup`.",
                    )
                    .advisory(),
                );
            }
            Ok(Checked { sound, problems })
        })
    }

    /// Mends what `inspect` finds.
    pub fn repair(&self, caller: &Caller, request: &Repair, now: Timestamp) -> Result<Repaired> {
        caller.administers(&self.config)?;
        let chores = self.mend(self.upkeep_lock()?, request.rebuild, false, now)?;
        self.health.clear(Area::Guardian);
        let sentence = |chore| match chore {
            Chore::Recover => None,
            Chore::Rebuild => Some("The search index was rebuilt. Its vectors follow in the background.".to_owned()),
            Chore::Scrub => Some("Forgotten text was erased from freed space, the backups and the vault.".to_owned()),
            Chore::Backup => Some("A backup was made.".to_owned()),
        };
        Ok(Repaired {
            done: self.acknowledge_incident()?.into_iter().chain(chores.into_iter().filter_map(sentence)).collect(),
        })
    }

    /// Checks and mends, unless another thread or process is at it.
    pub(crate) fn check(&self, now: Timestamp) -> Result<()> {
        self.attached()?;
        FileLock::attempt(&self.path, UPKEEP)?.map_or(Ok(()), |lock| self.mend(lock, false, false, now).map(drop))
    }

    /// The nightly check and backup, and the end of an unfinished forget.
    pub(crate) fn guard_if_due(&self, now: Timestamp) -> Result<Vec<String>> {
        if let Some((_, cause)) =
            self.guardian.failure.lock().as_ref().filter(|(time, _)| now.duration_since(*time).abs() < RETRY_AFTER)
        {
            return Err(Error::Internal(cause.clone()));
        }
        let result = self.guard(now);
        *self.guardian.failure.lock() = result.as_ref().err().map(|error| (now, error.to_string()));
        result
    }

    /// A process that exits after one turn has no night, so it waits a little for what is due.
    pub(crate) fn guard_in_passing(&self, now: Timestamp) {
        let brain = self.shared();
        Pending::start(move || brain.health.track(Area::Guardian, brain.guard_if_due(now)))
            .until(Instant::now() + IN_PASSING);
    }

    fn guard(&self, now: Timestamp) -> Result<Vec<String>> {
        let night = day_of(now.saturating_sub(NIGHT).unwrap_or(now), &self.zone);
        let is_due = || {
            self.read(|access| access.db.entry(LAST_CHECK))
                .or_else(super::unless_damaged)
                .map(|last| last != Some(night))
        };
        if is_due()? {
            let lock = self.upkeep_lock()?;
            if is_due()? {
                let chores = self.mend(lock, false, true, now)?;
                self.write(|access| access.db.put_entry(LAST_CHECK, &night))?;
                return Ok(["check".to_owned()].into_iter().chain(chores.iter().map(Chore::to_string)).collect());
            }
        }
        Ok(Vec::from_iter(self.scrub_if_due(now)?.then(|| Chore::Scrub.to_string())))
    }

    fn mend(&self, lock: FileLock, rebuild: bool, is_nightly: bool, now: Timestamp) -> Result<Vec<Chore>> {
        let mut done = Vec::new();
        let attached = self.attached()?;
        if let Some(damage) = attached.store.damage()? {
            recover::replace(&attached.store, damage)?;
            done.push(Chore::Recover);
        }
        drop(attached);
        self.keep_forgotten_list()?;
        if rebuild || self.read(|access| is_index_stale(access.db))? {
            self.write(|access| {
                access.db.rebuild_parts().and_then(|()| access.db.put_entry(INDEXED_AS, &INDEX_VERSION))
            })?;
            done.push(Chore::Rebuild);
        }
        if !done.is_empty() {
            self.worker.wake();
        }
        let wants_backup =
            self.read(|access| self.wants_backup(access.db, is_nightly || done.contains(&Chore::Recover)))?;
        if self.scrub(&lock, now)? {
            done.push(Chore::Scrub);
        }
        if wants_backup {
            self.rotate(self.config.backups.keep)?;
            done.push(Chore::Backup);
        }
        Ok(done)
    }

    fn wants_backup(&self, db: &Db, even_if_fresh: bool) -> Result<bool> {
        let is_fresh =
            self.backups().first().is_some_and(|newest| Timestamp::now().duration_since(newest.time) < FRESH_BACKUP);
        Ok(self.config.backups.keep > 0 && db.last_seq()? > 0 && (even_if_fresh || !is_fresh))
    }
}
