//! Backups: whole, checked copies in a folder beside the brain, named by when they were made.

use std::{
    fs,
    path::{Path, PathBuf},
};

use jiff::{SignedDuration, Timestamp, civil::DateTime, tz::TimeZone};
use serde::Serialize;

use crate::{
    AtPath, Error, Result,
    store::{Store, companion, private_folder, sync_folder_of},
};

/// UTC, with no colon, which Windows does not allow.
pub(super) const STAMP: &str = "%Y-%m-%dT%H%M%S%.3fZ";
const UNFINISHED: &str = ".unfinished-";

#[derive(Clone, Debug, Serialize)]
pub struct Backup {
    pub path: PathBuf,
    pub time: Timestamp,
    pub bytes: u64,
}

fn folder(brain: &Path) -> PathBuf {
    companion(brain, ".backups")
}

pub(super) fn entries(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path())
}

/// Newest first. A file that someone else put in the folder is not ours to rotate.
pub(super) fn list(brain: &Path) -> Vec<Backup> {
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
pub(super) fn add(store: &Store) -> Result<Backup> {
    let after_newest = list(&store.path).first().map(|newest| newest.time + SignedDuration::from_millis(1));
    let time = Timestamp::now().max(after_newest.unwrap_or(Timestamp::MIN));
    private_folder(&folder(&store.path))?;
    write(store, &folder(&store.path).join(format!("{}.db", time.strftime(STAMP))))
}

/// The file appears only when it is complete, checked and on disk.
pub(super) fn write(store: &Store, to: &Path) -> Result<Backup> {
    if to.exists() {
        return Err(Error::Invalid(format!("{} already exists; name a new file", to.display())));
    }
    let scratch = tempfile::Builder::new().prefix(UNFINISHED).tempdir_in(to.parent().unwrap_or(to)).at(to)?;
    let (copy, time) = (scratch.path().join("copy.db"), Timestamp::now());
    store.copy_to(&copy)?;
    let written = Store::attach(&copy)?;
    if let Some(damage) = written.damage()? {
        return Err(Error::Internal(format!(
            "no backup was made, because the brain is damaged ({damage}); run `causeway doctor --fix`"
        )));
    }
    written.mark_as_backup()?;
    drop(written);
    fs::rename(&copy, to).at(to)?;
    sync_folder_of(to)?;
    Ok(Backup { path: to.to_owned(), time, bytes: to.metadata().at(to)?.len() })
}

/// Deletes all but the newest few, and whatever a killed process left unfinished.
pub(super) fn prune(brain: &Path, keep: usize) -> Result<()> {
    let is_unfinished =
        |path: &PathBuf| path.file_name().is_some_and(|name| name.to_string_lossy().starts_with(UNFINISHED));
    entries(&folder(brain)).filter(is_unfinished).try_for_each(|path| fs::remove_dir_all(&path).at(&path))?;
    list(brain).iter().skip(keep).try_for_each(|old| fs::remove_file(&old.path).at(&old.path))
}
