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
mod restore;
mod summary;
mod sync;
mod walk;

use std::path::{Path, PathBuf};

pub use branch::live_branch;
pub(crate) use document::{body, is_document};
pub use formats::repository_key;
pub use input::Input;
pub use intake::Intake;
use jiff::Timestamp;
pub use records::{RECORD_LIMIT, parse};
use serde::Deserialize;
pub use summary::{Broken, Skip, Summary};

use crate::{Brain, Caller, Error, Moment, Result};

pub const MIN_TURNS: usize = 2;
pub const MIN_LENGTH: usize = 200;

/// One format.
pub trait Importer {
    /// Its name in the summary.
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

    fn wants_stop(&self) -> bool {
        false
    }
}

impl Watcher for () {}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct Import {
    pub paths: Vec<PathBuf>,
    pub dry_run: bool,
    /// Whose memory it becomes. Of an export, only this agent's part is taken.
    pub agent: Option<String>,
    pub since: Option<Moment>,
    pub max_files: Option<usize>,
    /// The most lines or records to read of each file.
    pub max_lines: Option<usize>,
    /// Leaves out the paths and conversation titles that hold one of these. `*` and `?` are wildcards.
    pub exclude: Vec<String>,
    /// The fewest prompts in a conversation of a chat export.
    pub min_turns: Option<usize>,
    /// The fewest characters in it.
    pub min_length: Option<usize>,
    pub keep_all: bool,
}

impl Brain {
    /// Imports files, folders and zips. `more` are the formats that the engine does not know itself.
    pub fn import(
        &self,
        caller: &Caller,
        request: &Import,
        more: &[&dyn Importer],
        watcher: &dyn Watcher,
        now: Timestamp,
    ) -> Result<Summary> {
        caller.administers(&self.config)?;
        if request.paths.is_empty() {
            return Err(Error::Invalid("paths: name a file or a folder to import".into()));
        }
        let importers = [more, formats::ALL].concat();
        let mut intake = Intake::new(self, &caller.origin.agent, request, watcher, now)?;
        let files = walk::list(&request.paths, &importers, &mut intake)?;
        walk::read_all(&files, &importers, &mut intake)?;
        intake.finish()?.or_refusal(&request.paths)
    }
}
