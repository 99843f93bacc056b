//! Work on an open brain's file as a whole: checking, backing up, restoring, and telling of a recovery.
//!
//! Two file locks order this between processes, always taken in this order. `upkeep` covers a check, a backup
//! and the erasing of bytes, and is the caller's to hold. `open` covers opening the file and replacing it.

use std::path::{Path, PathBuf};

use causeway_core::{Result, Tombstone, Trouble};
use causeway_wire::Backup;
use jiff::{SignedDuration, Timestamp};

use crate::{
    backups, forgotten,
    incident::Incident,
    reader::WholeReader,
    recover,
    store::{News, Store},
};

/// How long an incident that the owner has seen goes on being mentioned.
const MENTIONED_FOR: SignedDuration = SignedDuration::from_hours(14 * 24);

impl Store {
    /// What is wrong with the file, if anything.
    pub fn damage(&self) -> Result<Option<String>> {
        self.attached()?.database.damage()
    }

    /// Replaces the file if it is damaged, and says whether it was.
    pub fn recover(&self) -> Result<bool> {
        let database = &self.attached()?.database;
        database.damage()?.map_or(Ok(false), |damage| recover::replace(database, damage).map(|()| true))
    }

    /// Leaves no deleted byte in the file or its log.
    pub fn scrub(&self) -> Result<()> {
        self.watch(self.attached()?.database.scrub())
    }

    /// The rotating backups, newest first.
    pub fn backups(&self) -> Vec<Backup> {
        backups::list(&self.path)
    }

    pub fn back_up_to(&self, path: &Path) -> Result<Backup> {
        self.watch(backups::write(&self.attached()?.database, path))
    }

    /// Makes a backup, and only then deletes those beyond a number.
    pub fn rotate_backups(&self, keep: usize) -> Result<Backup> {
        let backup = self.watch(backups::add(&self.attached()?.database))?;
        backups::prune(&self.path, keep).map(|()| backup)
    }

    /// Replaces the backups with one that lacks what was forgotten.
    pub fn renew_backups(&self) -> Result<()> {
        if self.backups().is_empty() { backups::prune(&self.path, 0) } else { self.rotate_backups(1).map(drop) }
    }

    /// Puts a copy of a file, or of the newest good backup, in the brain's place. Returns that file, and where the brain went.
    pub fn restore(&self, from: Option<&Path>) -> Result<(PathBuf, PathBuf)> {
        recover::restore(&self.path, from)
    }

    /// The folders that hold files which were set aside.
    pub fn set_aside(&self) -> Vec<PathBuf> {
        recover::set_aside(&self.path)
    }

    /// Adds to the list of forgotten things, which is kept outside the database so that no restore undoes it.
    pub fn list_forgotten(&self, tombstones: impl Iterator<Item = Tombstone>) -> Result<()> {
        forgotten::list(&self.path, tombstones)
    }

    /// Makes that list and the database agree, in both directions.
    pub fn keep_forgotten_list(&self) -> Result<()> {
        self.forget_again(&*self.attached()?)?;
        forgotten::complete(&self.path, self.read_whole(|whole| whole.tombstones())?)
    }

    /// The story of a recovery, once.
    pub fn take_news(&self) -> Option<String> {
        let mut news = self.news.lock();
        let News::Untold(incident) = &*news else { return None };
        let story = incident.describe(&self.zone);
        *news = News::Told(incident.time);
        self.wake();
        Some(story)
    }

    /// Records that the story was told.
    pub fn save_news(&self) -> Result<()> {
        let News::Told(time) = *self.news.lock() else { return Ok(()) };
        self.write_whole(|whole| {
            let told = Incident::of(whole)?.filter(|incident| incident.time == time);
            told.map_or(Ok(()), |incident| Incident { is_told: true, ..incident }.save(whole))
        })?;
        let mut news = self.news.lock();
        if matches!(*news, News::Told(told) if told == time) {
            *news = News::None;
        }
        Ok(())
    }

    /// The story of a recovery that no repair has shown yet.
    pub fn acknowledge_incident(&self) -> Result<Option<String>> {
        self.write_whole(|whole| {
            let Some(incident) = Incident::of(whole)?.filter(|incident| !incident.is_acknowledged) else {
                return Ok(None);
            };
            let story = incident.describe(&self.zone);
            Incident { is_acknowledged: true, ..incident }.save(whole).map(|()| Some(story))
        })
    }

    /// The last recovery, while it is recent or has a loss that the owner has not seen.
    pub fn incident(&self, whole: &WholeReader) -> Result<Option<Trouble>> {
        let Some(incident) = Incident::of(whole)? else { return Ok(None) };
        let (has_lost, is_acknowledged) = (incident.lost != Some(0), incident.is_acknowledged);
        let is_due = (has_lost && !is_acknowledged) || Timestamp::now().duration_since(incident.time) < MENTIONED_FOR;
        Ok(is_due.then(|| Trouble::Recovered { story: incident.describe(&self.zone), has_lost, is_acknowledged }))
    }
}
