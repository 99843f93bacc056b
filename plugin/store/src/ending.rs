//! Gives the brain's file another ending, for programs that know a database only by that.
//!
//! Its own name stays, as a link, and so do the names of its backups and all else that goes with it.

#[cfg(unix)]
use std::os::unix::fs::symlink;
#[cfg(windows)]
use std::os::windows::fs::symlink_file as symlink;

use std::{fs, path::Path};

use causeway_core::{AtPath, Result};

use crate::{
    database::Database,
    file::{FileLock, sibling, sync_folder_of},
    recover::{OPEN, set_aside_other},
};

/// It fails, and changes nothing, while anyone has the brain open, or where there are no links.
pub fn give_ending(brain: &Path, ending: &str) -> Result<()> {
    if brain.is_symlink() {
        return Ok(());
    }
    let _lock = FileLock::wait(brain, OPEN)?;
    if brain.is_symlink() {
        return Ok(());
    }
    let (file, link) = (brain.with_extension(ending), sibling(brain, ".link"));
    if brain.exists() {
        Database::attach(brain)?.close_alone()?;
    }
    drop(fs::remove_file(&link));
    symlink(Path::new(file.file_name().unwrap_or_default()), &link).at(&link)?;
    let finish = || {
        if brain.exists() {
            // A copy was put in the link's place by hand, or this was cut short before.
            if file.exists() {
                set_aside_other(brain, &file)?;
            }
            // The brain is under its own name at every moment.
            fs::hard_link(brain, &file).at(&file)?;
        }
        fs::rename(&link, brain).at(brain).and_then(|()| sync_folder_of(brain))
    };
    finish().inspect_err(|_| drop(fs::remove_file(&link)))
}
