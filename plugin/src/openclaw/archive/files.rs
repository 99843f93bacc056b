//! Sessions as JSON Lines, plain or compressed: what older hosts wrote, and what newer ones archive.

use std::{
    cell::RefCell,
    collections::HashMap,
    path::{Path, PathBuf},
};

use causeway_brain::import::{Importer, Input, Intake, parse};
use causeway_core::Result;
use causeway_wire::Skip;
use serde_json::Value;

use super::{Session, agent_folder, agent_of, database};

pub struct SessionFiles {
    may_open_databases: bool,
    /// For each folder, its sessions' keys by their ids and file names.
    keys: RefCell<HashMap<PathBuf, HashMap<String, String>>>,
}

impl SessionFiles {
    pub fn new(may_open_databases: bool) -> Self {
        Self { may_open_databases, keys: RefCell::default() }
    }

    /// A file does not say which chat it is of. The `sessions.json` beside it may, or the agent's database.
    fn key(&self, file: &Path, id: &str) -> Option<String> {
        let (folder, name) = (file.parent()?, file.file_name()?.to_str()?);
        let mut keys = self.keys.borrow_mut();
        let listed = keys.entry(folder.to_owned()).or_insert_with(|| listed_keys(folder));
        let in_database =
            || database::key_of(&database::of_agent(agent_folder(file).filter(|_| self.may_open_databases)?), id);
        listed.get(id).or(listed.get(name)).cloned().or_else(in_database)
    }
}

fn listed_keys(folder: &Path) -> HashMap<String, String> {
    let file = Some(folder.join("sessions.json")).filter(|file| file.is_file());
    let sessions: Option<HashMap<String, Value>> = file.and_then(|file| parse(&std::fs::read(file).ok()?).ok());
    let names = |(key, session): (String, Value)| {
        let names = ["sessionId", "sessionFile"]
            .map(|field| session[field].as_str()?.rsplit(['/', '\\']).next().map(String::from));
        names.into_iter().flatten().map(move |name| (name, key.clone()))
    };
    sessions.into_iter().flatten().flat_map(names).collect()
}

impl Importer for SessionFiles {
    fn name(&self) -> &'static str {
        "openclaw"
    }

    fn recognises(&self, input: &Input) -> bool {
        let name = input.name();
        let first: Value = input
            .sample()
            .lines()
            .find(|line| !line.trim().is_empty())
            .and_then(|line| parse(line.as_bytes()).ok())
            .unwrap_or_default();
        let is_entry = first["type"] == "session" || (first["type"] == "message" && first["message"].is_object());
        let has_tree = input.has_pair("type", "session") && input.has_key("parentId");
        let is_packed = name.contains(".jsonl") && name.ends_with(".zst");
        // Cold archives are read through the database, which knows their sessions.
        let is_side_file =
            name.contains(".trajectory") || input.path.parent().is_some_and(|folder| folder.ends_with("sessions/cold"));
        (is_packed || is_entry || has_tree) && !is_side_file
    }

    fn read(&self, input: Input, intake: &mut Intake) -> Result<()> {
        let (path, name) = (input.path.clone(), input.name());
        let is_copy = [".checkpoint.", ".bak"].iter().any(|mark| name.contains(mark));
        if !input.is_named
            && (intake.skips(Skip::Deleted, name.contains(".deleted.")) || intake.skips(Skip::NotMemory, is_copy))
        {
            return Ok(());
        }
        let input = if name.ends_with(".zst") { input.unpacked(zstd::Decoder::new)? } else { input };
        let (mut session, mut id) = (Session::default(), name.split(".jsonl").next().unwrap_or_default().to_owned());
        intake.each_record(input, &[], |_, entry: Value| {
            if let Some(own) = entry["id"].as_str().filter(|_| entry["type"] == "session") {
                id = own.into();
            }
            session.push(0, entry);
            Ok(())
        })?;
        // Half a tree may end on a branch that was later given up.
        if intake.is_stopped() {
            return Ok(());
        }
        let key = self.key(&path, &id);
        session.is_key_lost = key.is_none();
        session.key = key.unwrap_or_else(|| format!("agent:{}:{id}", agent_of(&path)));
        session.store(&path, intake)
    }
}
