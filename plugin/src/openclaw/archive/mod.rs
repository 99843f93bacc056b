//! OpenClaw's stored conversations, as two more formats to import.

mod database;
mod files;

use std::{
    collections::HashSet,
    path::{Path, PathBuf},
};

use causeway_brain::{
    Brain,
    import::{Intake, Watcher, live_branch},
};
use causeway_core::{AtPath, Caller, Error, MAIN_AGENT, Result};
use causeway_wire::{Import, Imported, Skip};
use jiff::Timestamp;
use serde_json::Value;

use super::transcript;

/// Imports any format, OpenClaw's among them.
pub fn import(
    brain: &Brain,
    caller: &Caller,
    request: &Import,
    watcher: &dyn Watcher,
    now: Timestamp,
) -> Result<Imported> {
    // A brain that works in the background may be in the gateway's process, and closing the host's
    // database there would drop the host's own locks on it.
    let may_open_databases = !brain.environment().resident;
    brain.import(
        caller,
        request,
        &[&database::Databases { may_open_databases }, &files::SessionFiles::new(may_open_databases)],
        watcher,
        now,
    )
}

/// The folders of all agents that have transcripts, or of one.
pub fn find(state_dir: &Path, only: Option<&str>) -> Result<Vec<PathBuf>> {
    let agents = state_dir.join("agents");
    let entries = if agents.is_dir() { agents.read_dir().at(&agents)?.flatten().collect() } else { Vec::new() };
    let folders =
        entries.iter().map(|entry| entry.path()).filter(|folder| only.is_none_or(|agent| folder.ends_with(agent)));
    let mut found: Vec<_> =
        folders.filter(|folder| database::of_agent(folder).exists() || folder.join("sessions").is_dir()).collect();
    found.sort();
    if found.is_empty() {
        let of_agent = only.map(|agent| format!(" of the agent {agent:?}")).unwrap_or_default();
        return Err(Error::NotFound(format!(
            "there are no transcripts{of_agent} in {}; name a file or folder to import",
            agents.display()
        )));
    }
    Ok(found)
}

/// The folder `agents/<id>` that a file is in.
fn agent_folder(path: &Path) -> Option<&Path> {
    path.ancestors().skip(2).take(2).find(|folder| folder.parent().is_some_and(|above| above.ends_with("agents")))
}

/// One session's entries, in the order of writing.
#[derive(Default)]
struct Session {
    is_key_lost: bool,
    key: String,
    entries: Vec<Value>,
    /// Each entry's number in the database.
    seqs: Vec<i64>,
    /// The numbers of the live branch, where the host has worked it out.
    active: HashSet<i64>,
}

impl Session {
    /// Keeps an entry without its bulk: images, and the state of plugins.
    fn push(&mut self, seq: i64, mut entry: Value) {
        let blocks = entry.pointer_mut("/message/content").and_then(Value::as_array_mut).into_iter().flatten();
        blocks.filter_map(|block| block.get_mut("data")).for_each(|data| *data = Value::Null);
        if let Some(data) = entry.get_mut("data") {
            *data = Value::Null;
        }
        if entry["type"] != "session" {
            self.entries.push(entry);
            self.seqs.push(seq);
        }
    }

    fn live(&self) -> HashSet<usize> {
        let places = 0..self.entries.len();
        if !self.active.is_empty() {
            return places.filter(|&place| self.active.contains(&self.seqs[place])).collect();
        }
        // The first version had no ids, and so no branches.
        if self.entries.iter().all(|entry| entry["parentId"].is_null()) {
            return places.collect();
        }
        // A `leaf` entry moves the end of the conversation to its target.
        let parent = |entry: &Value| if entry["type"] == "leaf" { "targetId" } else { "parentId" };
        let tree: Vec<_> = self
            .entries
            .iter()
            .map(|entry| (entry["id"].as_str().unwrap_or_default(), entry[parent(entry)].as_str()))
            .collect();
        let last = self.entries.iter().rposition(|entry| entry["id"].is_string() && entry["appendMode"] != "side");
        live_branch(&tree, last.unwrap_or_default()).into_iter().collect()
    }

    fn store(self, file: &Path, intake: &mut Intake) -> Result<()> {
        if intake.excludes(&self.key) {
            return Ok(());
        }
        let live = self.live();
        intake.skip(Skip::OtherBranch, self.entries.len() - live.len());
        let entries: Vec<_> = self
            .entries
            .into_iter()
            .enumerate()
            .filter(|(place, _)| live.contains(place))
            .map(|(_, entry)| entry)
            .collect();
        let keyed = self.key.strip_prefix("agent:").and_then(|rest| rest.split(':').next());
        let agent = intake.chosen_agent().or(keyed).unwrap_or_else(|| agent_of(file));
        intake.transcript(transcript::turns(agent, &self.key, &entries, intake.config()), self.is_key_lost)
    }
}

fn agent_of(file: &Path) -> &str {
    agent_folder(file).and_then(|folder| folder.file_name()?.to_str()).unwrap_or(MAIN_AGENT)
}
