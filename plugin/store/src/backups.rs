//! Backups: whole, checked copies in a folder beside the brain, named by when they were made.

use std::{
    fs,
    path::{Path, PathBuf},
};

use causeway_core::{AtPath, DatabaseFault, Error, Result};
use causeway_wire::Backup;
use jiff::{SignedDuration, Timestamp, civil::DateTime, tz::TimeZone};

use crate::{
    database::Database,
    file::{companion, private_folder, sync_folder_of},
};

/// UTC, with no colon, which Windows does not allow.
pub(crate) const STAMP: &str = "%Y-%m-%dT%H%M%S%.3fZ";
const UNFINISHED: &str = ".unfinished-";

fn folder(brain: &Path) -> PathBuf {
    companion(brain, ".backups")
}

pub(crate) fn entries(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path())
}

/// Newest first. A file that someone else put in the folder is not ours to rotate.
pub(crate) fn list(brain: &Path) -> Vec<Backup> {
    let describe = |path: PathBuf| {
        let stamp = path.file_name()?.to_str()?.strip_suffix(".db")?;
        let time = TimeZone::UTC.to_timestamp(DateTime::strptime(STAMP, stamp).ok()?).ok()?;
        Some(Backup { bytes: path.metadata().ok()?.len(), path, time })
    };
    let mut backups: Vec<_> = entries(&folder(brain)).filter_map(describe).collect();
    backups.sort_by_key(|backup| std::cmp::Reverse(backup.time));
    backups
}

/// Adds a backup that sorts as the newest, even if the clock has been set back.
pub(crate) fn add(database: &Database) -> Result<Backup> {
    let after_newest = list(&database.path).first().map(|newest| newest.time + SignedDuration::from_millis(1));
    let time = Timestamp::now().max(after_newest.unwrap_or(Timestamp::MIN));
    private_folder(&folder(&database.path))?;
    write(database, &folder(&database.path).join(format!("{}.db", time.strftime(STAMP))))
}

/// The file appears only when it is complete, checked and on disk.
pub(crate) fn write(database: &Database, to: &Path) -> Result<Backup> {
    if to.exists() {
        return Err(Error::Invalid(format!("{} already exists; name a new file", to.display())));
    }
    let scratch = tempfile::Builder::new().prefix(UNFINISHED).tempdir_in(to.parent().unwrap_or(to)).at(to)?;
    let (copy, time) = (scratch.path().join("copy.db"), Timestamp::now());
    database.copy_to(&copy)?;
    let written = Database::attach(&copy)?;
    if let Some(damage) = written.damage()? {
        return Err(Error::Database(
            DatabaseFault::Damaged,
            format!("no backup was made, because the brain is damaged ({damage})"),
        ));
    }
    written.mark_as_backup()?;
    drop(written);
    fs::rename(&copy, to).at(to)?;
    sync_folder_of(to)?;
    Ok(Backup { path: to.to_owned(), time, bytes: to.metadata().at(to)?.len() })
}

/// Deletes all but the newest few, and whatever a killed process left unfinished.
pub(crate) fn prune(brain: &Path, keep: usize) -> Result<()> {
    let is_unfinished =
        |path: &PathBuf| path.file_name().is_some_and(|name| name.to_string_lossy().starts_with(UNFINISHED));
    entries(&folder(brain)).filter(is_unfinished).try_for_each(|path| fs::remove_dir_all(&path).at(&path))?;
    list(brain).iter().skip(keep).try_for_each(|old| fs::remove_file(&old.path).at(&old.path))
}
