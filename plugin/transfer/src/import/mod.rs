//! History from files. `walk` finds them, an `Importer` reads each, and an `Intake` stores what is new.
//!
//! Nothing records how far an import got: ids follow from the source, so running it again resumes it.

mod branch;
mod document;
mod fields;
mod formats;
mod input;
mod intake;
mod markdown;
mod records;
mod report;
mod restore;
mod sync;
mod walk;

use std::path::{Path, PathBuf};

use causeway_core::{Caller, Error, Result};
use causeway_learn::Inbox;
use causeway_wire::{Import, Imported};
use jiff::Timestamp;

use self::{
    formats::{FactFiles, Notes},
    report::or_refusal,
};

pub use branch::live_branch;
pub use formats::repository_key;
pub use input::Input;
pub use intake::Intake;
pub use records::{RECORD_LIMIT, parse};
pub use sync::sync_if_due;

/// One format.
pub trait Importer {
    /// Its name in the reply.
    fn name(&self) -> &'static str;

    /// If a folder has a layout that this format knows, the paths in it that hold memory. Its other
    /// subfolders and Markdown files are then left out.
    fn claims(&self, _folder: &Path) -> Option<Vec<PathBuf>> {
        None
    }

    /// Refuses a file that must not even be opened.
    fn may_open(&self, _path: &Path) -> Result<()> {
        Ok(())
    }

    /// Judges by a file's name and its first bytes.
    fn recognises(&self, input: &Input) -> bool;

    fn read(&self, input: Input, intake: &mut Intake) -> Result<()>;
}

/// Follows an import, and can end it.
pub trait Watcher {
    /// In bytes of the files on disk.
    fn progress(&self, _done: u64, _total: u64) {}

    /// Each prompt of a host's transcript, as it is read.
    fn prompt(&self, _words: &str) {}

    fn wants_stop(&self) -> bool {
        false
    }
}

impl Watcher for () {}

/// Imports files, folders and zips. `more` are the formats that the engine does not know itself.
pub fn import(
    inbox: &Inbox,
    caller: &Caller,
    request: &Import,
    more: &[&dyn Importer],
    watcher: &dyn Watcher,
    now: Timestamp,
) -> Result<Imported> {
    caller.administers(&inbox.store.config)?;
    if request.paths.is_empty() {
        return Err(Error::Invalid("paths: name a file or a folder to import".into()));
    }
    let notes = Notes(inbox.store.config.workspace_layout);
    let facts = FactFiles(notes);
    let importers = [more, &[&notes], formats::OTHERS, &[&facts]].concat();
    let mut intake = Intake::new(inbox, &caller.origin.agent, request, watcher, now)?;
    let files = walk::list(&request.paths, &importers, &mut intake)?;
    walk::read_all(&files, &importers, &mut intake)?;
    or_refusal(intake.finish()?, &request.paths)
}
