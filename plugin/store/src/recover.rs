//! Opening the file, and replacing one that is damaged or gone.
//!
//! The replacement is built beside the brain and written into its file, since Windows lets no open file be renamed.
//! The old file is first copied to a folder with a fixed name, which gets its final name last, so a recovery
//! that is killed is finished by the next open.

use std::{
    fs,
    path::{Path, PathBuf},
};

use causeway_core::{AtPath, DatabaseFault, Error, Result};
use causeway_wire::Backup;
use jiff::Timestamp;

use crate::{
    backups,
    database::Database,
    file::{FileLock, companion, copy_in_use, next_generation, private_folder, sibling, sync_folder_of},
    forgotten,
    incident::Incident,
};

pub(crate) const OPEN: &str = "open";
const LOGS: [&str; 3] = ["-wal", "-shm", "-journal"];
/// The name of a file that was set aside, in a folder of its own with its logs.
const OLD_FILE: &str = "brain.db";
const UNFINISHED: &str = "unfinished";

fn attic(brain: &Path) -> PathBuf {
    companion(brain, ".set-aside")
}

/// The folders that hold files which were set aside.
pub(crate) fn set_aside(brain: &Path) -> Vec<PathBuf> {
    let mut folders: Vec<_> = backups::entries(&attic(brain)).collect();
    folders.sort();
    folders
}

/// Opens the brain, creating, migrating or recovering it as need be. `old` is the file that was at the path before.
pub(crate) fn open(path: &Path, old: Option<&Database>) -> Result<Database> {
    let _lock = FileLock::wait(path, OPEN)?;
    let had_brain = old.is_some() || forgotten::file(path).exists() || !backups::list(path).is_empty();
    let interrupted = attic(path).join(UNFINISHED);
    if interrupted.join(OLD_FILE).exists() {
        recover(path, Some("its repair was interrupted".into()), None)?;
    } else if has_bytes(path) {
        // A backup that was put here by hand must not take on the log of the file that it replaced.
        if sibling(path, "-wal").exists() && Database::is_backup(path) {
            move_logs_aside(path)?;
        }
        file_away(path, Timestamp::now())?;
    } else if had_brain {
        recover(path, path.exists().then(|| "it was empty".into()), old)?;
    }
    let open = || Database::open(path, |database| backups::add(database).map(drop));
    let database = match open() {
        Err(error) if error.is_database(DatabaseFault::NotADatabase) && !had_brain => {
            return Err(Error::Config(format!("path: {} is not a Causeway brain", path.display())));
        }
        Err(error) if error.suggests_damage() => {
            recover(path, Some(error.database_cause()), None).and_then(|()| open())?
        }
        result => result?,
    };
    if let Some(old) = old {
        salvage_late(&database, old)?;
    }
    // Even empty, the list shows that there was a brain here.
    forgotten::list(path, std::iter::empty())?;
    Ok(database)
}

/// Replaces a damaged file, unless another process has done so.
pub(crate) fn replace(database: &Database, damage: String) -> Result<()> {
    let _lock = FileLock::wait(&database.path, OPEN)?;
    if database.is_in_place() { recover(&database.path, Some(damage), None) } else { Ok(()) }
}

/// Puts a copy of a file, or of the newest good backup, in the brain's place. Returns that file, and where the brain went.
pub(crate) fn restore(path: &Path, from: Option<&Path>) -> Result<(PathBuf, PathBuf)> {
    let _lock = FileLock::wait(path, OPEN)?;
    let from = match from {
        Some(from) => match flaw(from)? {
            Some(flaw) => return Err(Error::Invalid(format!("{} cannot be restored: {flaw}", from.display()))),
            None => from.to_owned(),
        },
        None => newest_good(path)?.ok_or_else(|| Error::NotFound("there is no good backup to restore".into()))?.path,
    };
    let (replacement, now) = (prepare(path, Some(&from))?, Timestamp::now());
    // Going back must not turn memory on, or let an import bring in what was said while it was off. The brain may be past reading.
    let pauses =
        Database::attach(path).and_then(|old| old.read(|db| db.entries(crate::tables::PAUSES))).unwrap_or_default();
    replacement.write(|db| pauses.iter().try_for_each(|(key, entry)| db.merge_pauses(key, entry)))?;
    copy_aside(path)?;
    // One that fails has changed nothing, and must not be finished as a recovery.
    install(replacement, path, now).inspect_err(|_| drop(file_away(path, now)))?;
    Ok((from, final_folder(path, now).join(OLD_FILE)))
}

fn recover(path: &Path, damage: Option<String>, deleted: Option<&Database>) -> Result<()> {
    let backup = newest_good(path)?;
    let replacement = prepare(path, backup.as_ref().map(|backup| backup.path.as_path()))?;
    let mut incident = Incident::new(damage, backup.map(|backup| backup.time));
    let old_file = copy_aside(path)?;
    if let Some(deleted) = deleted.filter(|_| incident.damage.is_none()) {
        incident = salvage(&replacement, deleted, path, incident)?;
    } else if old_file.exists() {
        incident.set_aside = Some(final_folder(path, incident.time).join(OLD_FILE));
        match Database::wreck(&old_file).or_else(|_| Database::wreck_with_new_head(&old_file, &workshop(path))) {
            Ok(wreck) => incident = salvage(&replacement, &wreck, path, incident)?,
            Err(error @ Error::File { .. }) => return Err(error),
            Err(error) => log::warn!("nothing can be read of {}: {error}", old_file.display()),
        }
    }
    replacement.write(|db| incident.save(db))?;
    install(replacement, path, incident.time)?;
    log::warn!("{}", incident.describe(&jiff::tz::TimeZone::system()));
    Ok(())
}

fn salvage(into: &Database, from: &Database, brain: &Path, incident: Incident) -> Result<Incident> {
    let (salvaged, tombstones) = into.salvage(from)?;
    forgotten::complete(brain, tombstones)?;
    Ok(incident.after(&salvaged))
}

/// Another process may have met the vanished file first, while only this one can still read it.
fn salvage_late(database: &Database, old: &Database) -> Result<()> {
    let is_about_old =
        |incident: &Incident| incident.damage.is_none() && incident.lost.is_none() && incident.time >= old.opened;
    let Ok(Some(incident)) = database.read(Incident::of).map(|incident| incident.filter(is_about_old)) else {
        return Ok(());
    };
    let incident = salvage(database, old, &database.path, incident)?;
    database.write(|db| incident.save(db))
}

/// Why a file is no good as a brain. One of a newer format is an error, not a flaw: it may be the best there is.
fn flaw(file: &Path) -> Result<Option<String>> {
    let examine =
        |database: Database| if database.format()? == 0 { Ok(Some("it is empty".into())) } else { database.damage() };
    match Database::attach(file).and_then(examine) {
        Err(error) if error.suggests_damage() => Ok(Some(error.database_cause())),
        Err(Error::Config(_)) => Ok(Some("it is another program's database".into())),
        result => result,
    }
}

fn newest_good(brain: &Path) -> Result<Option<Backup>> {
    for backup in backups::list(brain) {
        match flaw(&backup.path)? {
            Some(flaw) => log::warn!("the backup {} is passed over: {flaw}", backup.path.display()),
            None => return Ok(Some(backup)),
        }
    }
    Ok(None)
}

fn workshop(brain: &Path) -> PathBuf {
    companion(brain, ".restoring")
}

/// A brain of the present format, made from a backup or from nothing.
fn prepare(brain: &Path, from: Option<&Path>) -> Result<Database> {
    clear_workshop(brain)?;
    let file = workshop(brain).join(OLD_FILE);
    from.map(|from| Database::attach(from)?.copy_to(&file)).transpose()?;
    Database::open(&file, |_| Ok(()))
}

fn install(replacement: Database, brain: &Path, now: Timestamp) -> Result<()> {
    if has_bytes(brain) {
        replacement.write_over(brain)?;
    } else {
        let file = replacement.path.clone();
        replacement.close()?;
        fs::rename(file, brain).at(brain)?;
        sync_folder_of(brain)?;
    }
    file_away(brain, now)
}

/// Sets aside a file that lies beside the brain and is not in use.
pub(crate) fn set_aside_other(brain: &Path, file: &Path) -> Result<()> {
    let target = final_folder(brain, Timestamp::now()).join(OLD_FILE);
    private_folder(target.parent().unwrap_or(&target))?;
    let mut present = LOGS.into_iter().chain([""]).filter(|suffix| sibling(file, suffix).exists());
    present.try_for_each(|suffix| fs::rename(sibling(file, suffix), sibling(&target, suffix)).at(file))
}

fn has_bytes(path: &Path) -> bool {
    path.metadata().is_ok_and(|file| file.len() > 0)
}

/// Keeps the brain as it is now, unless a repair that was cut short has done so. Returns where.
fn copy_aside(brain: &Path) -> Result<PathBuf> {
    // Before it is read: a process that writes to it later sees this, and writes again.
    next_generation(brain)?;
    let target = attic(brain).join(UNFINISHED).join(OLD_FILE);
    if !has_bytes(brain) {
        move_logs_aside(brain)?;
    } else if !target.exists() {
        for suffix in ["-wal", "-journal", ""].into_iter().filter(|suffix| sibling(brain, suffix).exists()) {
            copy_in_use(&sibling(brain, suffix), &sibling(&target, suffix))?;
        }
    }
    Ok(target)
}

/// Those of a file that is gone.
fn move_logs_aside(brain: &Path) -> Result<()> {
    let target = attic(brain).join(UNFINISHED).join(OLD_FILE);
    for suffix in LOGS.iter().filter(|suffix| sibling(brain, suffix).exists()) {
        private_folder(&attic(brain).join(UNFINISHED))?;
        if !sibling(&target, suffix).exists() || has_bytes(&sibling(brain, suffix)) {
            fs::rename(sibling(brain, suffix), sibling(&target, suffix)).at(brain)?;
            sync_folder_of(&target)?;
        }
    }
    Ok(())
}

fn final_folder(brain: &Path, time: Timestamp) -> PathBuf {
    attic(brain).join(time.strftime(backups::STAMP).to_string())
}

/// Ends a replacement, once there is a brain at the path again.
fn file_away(brain: &Path, time: Timestamp) -> Result<()> {
    let unfinished = attic(brain).join(UNFINISHED);
    if unfinished.exists() {
        fs::rename(&unfinished, final_folder(brain, time)).at(&unfinished)?;
        sync_folder_of(&unfinished)?;
    }
    clear_workshop(brain)
}

fn clear_workshop(brain: &Path) -> Result<()> {
    let folder = workshop(brain);
    if folder.exists() { fs::remove_dir_all(&folder).at(&folder) } else { Ok(()) }
}

#[cfg(test)]
mod tests;
