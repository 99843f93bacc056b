//! The list of what was forgotten: hashes, one JSON line a message, kept outside the database so that no restore undoes it.

use std::{
    collections::{BTreeMap, BTreeSet},
    fs,
    io::{ErrorKind, Write},
    path::{Path, PathBuf},
};

use crate::{
    AtPath, Brain, MessageId, Result,
    brain::Attached,
    forget::bury,
    store::{Db, Tombstone, companion, create_private, sync_folder_of},
};

pub(super) fn file(brain: &Path) -> PathBuf {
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
pub(super) fn complete(brain: &Path, tombstones: Vec<Tombstone>) -> Result<()> {
    let listed = read(brain)?;
    list(brain, tombstones.into_iter().filter(|tombstone| !listed.contains_key(&tombstone.id)))
}

/// Forgets again whatever is on the list and unknown to this file, however the file got here. True if there was any.
pub(crate) fn apply(brain: &Brain, attached: &Attached) -> Result<bool> {
    let listed = read(&brain.path)?;
    let unknown = |db: &Db| -> Result<Vec<&Tombstone>> {
        let known: BTreeSet<_> = db.tombstones()?.iter().map(|tombstone| tombstone.id).collect();
        Ok(listed.values().filter(|tombstone| !known.contains(&tombstone.id)).collect())
    };
    if listed.is_empty() || attached.store.read(unknown)?.is_empty() {
        return Ok(false);
    }
    brain.write_to(attached, |access| {
        let mut messages = BTreeMap::new();
        for tombstone in unknown(access.db)? {
            messages.extend(access.db.under_tombstone(tombstone)?.into_iter().map(|message| (message.id, message)));
            access.db.put_tombstone(tombstone)?;
        }
        bury(access, &brain.config, &Vec::from_iter(messages.into_values())).map(|_| true)
    })
}

impl Brain {
    /// Makes the list and the database agree, in both directions.
    pub(crate) fn keep_forgotten_list(&self) -> Result<()> {
        apply(self, &*self.attached()?)?;
        complete(&self.path, self.read(|access| access.db.tombstones())?)
    }
}
