//! Checks, backups and recovery.

use std::path::{Path, PathBuf};

use jiff::Timestamp;

use crate::{
    Brain, Problem, Result,
    store::{Db, FileLock, Store, Tombstone},
};

pub(crate) fn open(path: &Path, _: Option<&Store>) -> Result<Store> {
    let _lock = FileLock::wait(path, "open")?;
    Store::open(path, |_| Ok(()))
}

pub(crate) fn list_forgotten(_: &Path, _: impl Iterator<Item = Tombstone>) -> Result<()> {
    Ok(())
}

pub(crate) fn set_aside(_: &Path) -> Vec<PathBuf> {
    Vec::new()
}

impl Brain {
    pub(crate) fn check(&self, _: Timestamp) -> Result<()> {
        Ok(())
    }

    pub(crate) fn guard_if_due(&self, _: Timestamp) -> Result<Vec<String>> {
        Ok(Vec::new())
    }

    pub(crate) fn renew_backups(&self, _: Timestamp) -> Result<()> {
        Ok(())
    }

    pub(crate) fn backups(&self) -> Vec<PathBuf> {
        Vec::new()
    }

    pub(crate) fn guardian_problems(&self, _: &Db) -> Result<Vec<Problem>> {
        Ok(Vec::new())
    }
}
