//! Keeps up with the workspace's notes and the configured Beads projects.

use std::path::PathBuf;

use causeway_core::{Error, MAIN_AGENT, Result};
use causeway_learn::Inbox;
use causeway_store::{FileLock, Store};
use causeway_wire::Import;
use jiff::Timestamp;

use super::{
    Importer, Watcher,
    formats::{Beads, Notes, is_markdown},
    intake::Intake,
    walk,
};

/// With a path, the ledger's key for the size and time that the file had when it was last read.
const STAMP: &str = "sync:";

impl Watcher for Store {
    fn wants_stop(&self) -> bool {
        self.is_closing()
    }
}

/// Reads the files that have changed. One that cannot be read does not hold up the others.
pub fn sync_if_due(inbox: &Inbox, now: Timestamp) -> Result<Vec<String>> {
    let store = &*inbox.store;
    let format = Notes(store.config.workspace_layout);
    let workspace = store.config.workspace.as_deref().filter(|_| store.config.sync.notes);
    let notes: Vec<_> =
        workspace.into_iter().flat_map(|folder| format.in_workspace(folder)).filter(|path| path.exists()).collect();
    if notes.is_empty() && store.config.sync.beads.is_empty() {
        return Ok(Vec::new());
    }
    let Some(_one_process) = FileLock::attempt(&store.path, "sync")? else { return Ok(Vec::new()) };
    let request = Import::default();
    let mut intake = Intake::new(inbox, MAIN_AGENT, &request, store, now)?;
    sync(store, &notes, &format, &mut intake)?;
    for project in &store.config.sync.beads {
        // Joining an absolute path replaces the workspace.
        let project = store.config.workspace.clone().unwrap_or_default().join(project);
        let synced = Beads::file_of(&project).and_then(|file| sync(store, &[file], &Beads, &mut intake));
        intake.report(&project, None, synced)?;
    }
    let imported = intake.finish()?;
    match imported.problems.first() {
        Some(problem) => Err(Error::Invalid(problem.to_string())),
        None => Ok((imported.added + imported.replaced > 0).then(|| "sync".to_owned()).into_iter().collect()),
    }
}

fn sync(store: &Store, paths: &[PathBuf], importer: &dyn Importer, intake: &mut Intake) -> Result<()> {
    for file in walk::list(paths, &[importer], intake)? {
        if !is_markdown(&file.path) && !paths.iter().any(|path| path.canonicalize().is_ok_and(|path| path == file.path))
        {
            continue;
        }
        let (key, stamp) = (format!("{STAMP}{}", file.path.display()), (file.size, file.modified));
        if store.read_whole(|whole| whole.entry(&key))? == Some(stamp) {
            continue;
        }
        let broken = intake.imported.broken;
        walk::read_all(&[file.unnamed()], &[importer], intake)?;
        if intake.imported.broken == broken && !intake.is_stopped() {
            intake.write(0, move |whole, _| whole.put_entry(&key, &stamp))?;
        }
    }
    Ok(())
}
