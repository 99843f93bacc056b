//! Keeps up with the workspace's notes and the configured Beads projects.

use std::path::PathBuf;

use jiff::Timestamp;

use super::{
    Import, Importer, Intake, Watcher,
    formats::{Beads, Notes, is_markdown},
    walk,
};
use crate::{Brain, Error, MAIN_AGENT, Result, store::FileLock};

/// With a path, the ledger's key for the size and time that the file had when it was last read.
const STAMP: &str = "sync:";

impl Watcher for Brain {
    fn wants_stop(&self) -> bool {
        self.worker.is_stopped()
    }
}

impl Brain {
    /// Reads the files that have changed. One that cannot be read does not hold up the others.
    pub(crate) fn sync_if_due(&self, now: Timestamp) -> Result<Vec<String>> {
        let workspace = self.config.workspace.as_deref().filter(|_| self.config.sync.notes);
        let notes: Vec<_> = workspace.into_iter().flat_map(Notes::in_workspace).filter(|path| path.exists()).collect();
        if notes.is_empty() && self.config.sync.beads.is_empty() {
            return Ok(Vec::new());
        }
        let Some(_one_process) = FileLock::attempt(&self.path, "sync")? else { return Ok(Vec::new()) };
        let request = Import::default();
        let mut intake = Intake::new(self, MAIN_AGENT, &request, self, now)?;
        self.sync(&notes, &Notes, &mut intake)?;
        for project in &self.config.sync.beads {
            // Joining an absolute path replaces the workspace.
            let project = self.config.workspace.clone().unwrap_or_default().join(project);
            let synced = Beads::file_of(&project).and_then(|file| self.sync(&[file], &Beads, &mut intake));
            intake.report(&project, None, synced)?;
        }
        let summary = intake.finish()?;
        match summary.problems.first() {
            Some(problem) => Err(Error::Invalid(problem.to_string())),
            None => Ok((summary.added + summary.replaced > 0).then(|| "sync".to_owned()).into_iter().collect()),
        }
    }

    fn sync(&self, paths: &[PathBuf], importer: &dyn Importer, intake: &mut Intake) -> Result<()> {
        for file in walk::list(paths, &[importer], intake)? {
            if !is_markdown(&file.path)
                && !paths.iter().any(|path| path.canonicalize().is_ok_and(|path| path == file.path))
            {
                continue;
            }
            let (key, stamp) = (format!("{STAMP}{}", file.path.display()), (file.size, file.modified));
            if self.read(|access| access.db.entry(&key))? == Some(stamp) {
                continue;
            }
            let broken = intake.summary.broken;
            walk::read_all(&[file.unnamed()], &[importer], intake)?;
            if intake.summary.broken == broken && !intake.is_stopped() {
                intake.write(0, move |access, _| access.db.put_entry(&key, &stamp))?;
            }
        }
        Ok(())
    }
}
