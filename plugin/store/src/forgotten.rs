//! The list of what was forgotten: hashes, one JSON line a message, kept outside the database so that no restore undoes it.

use std::{
    collections::BTreeMap,
    fs,
    io::{ErrorKind, Write},
    path::{Path, PathBuf},
};

use causeway_core::{AtPath, MessageId, Result, Tombstone};

use crate::{
    file::{companion, create_private, sync_folder_of},
    tables::Tables,
};

pub(crate) fn file(brain: &Path) -> PathBuf {
    companion(brain, ".forgotten")
}

/// Adds to the list, which is on disk when this returns.
pub(crate) fn list(brain: &Path, tombstones: impl Iterator<Item = Tombstone>) -> Result<()> {
    let path = file(brain);
    // Each entry starts its own line, so one that a crash cut short cannot spoil the next.
    let lines: String = tombstones.map(|tombstone| format!("\n{}", serde_json::json!(tombstone))).collect();
    if lines.is_empty() && path.exists() {
        return Ok(());
    }
    create_private(&path)?;
    let append = |mut file: fs::File| file.write_all(lines.as_bytes()).and_then(|()| file.sync_all());
    fs::OpenOptions::new().append(true).open(&path).and_then(append).at(&path)?;
    sync_folder_of(&path)
}

fn read(brain: &Path) -> Result<BTreeMap<MessageId, Tombstone>> {
    let bytes = match fs::read(file(brain)) {
        Err(error) if error.kind() == ErrorKind::NotFound => Vec::new(),
        result => result.at(&file(brain))?,
    };
    let entries = bytes.split(|&byte| byte == b'\n').filter_map(|line| serde_json::from_slice::<Tombstone>(line).ok());
    Ok(entries.map(|tombstone| (tombstone.id, tombstone)).collect())
}

/// Adds those that the list lacks.
pub(crate) fn complete(brain: &Path, tombstones: Vec<Tombstone>) -> Result<()> {
    let listed = read(brain)?;
    list(brain, tombstones.into_iter().filter(|tombstone| !listed.contains_key(&tombstone.id)))
}

/// Those on the list that a file does not know, however the file got here.
pub(crate) fn unknown<S>(brain: &Path, db: &Tables<S>) -> Result<Vec<Tombstone>> {
    let mut listed = read(brain)?;
    if !listed.is_empty() {
        db.tombstones()?.iter().for_each(|known| _ = listed.remove(&known.id));
    }
    Ok(listed.into_values().collect())
}
