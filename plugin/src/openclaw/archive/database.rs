//! The transcripts in an agent's SQLite file. It also holds credentials, so only these tables are read.

use std::{
    fs::File,
    io::{BufRead, BufReader, Read},
    path::{Path, PathBuf},
    time::Duration,
};

use causeway_brain::import::{Importer, Input, Intake, RECORD_LIMIT, parse};
use causeway_core::{Error, Result};
use rusqlite::{Connection, OpenFlags, OptionalExtension, Row};
use serde_json::Value;

use super::Session;

pub struct Databases {
    pub may_open_databases: bool,
}

pub fn of_agent(folder: &Path) -> PathBuf {
    folder.join("agent/openclaw-agent.sqlite")
}

fn unreadable(error: impl std::fmt::Display) -> Error {
    Error::Invalid(format!("the transcript cannot be read: {error}"))
}

fn open(path: &Path) -> rusqlite::Result<Connection> {
    let db = Connection::open_with_flags(path, OpenFlags::SQLITE_OPEN_READ_ONLY)?;
    db.busy_timeout(Duration::from_secs(10)).map(|()| db)
}

/// The key of a session that the database knows, or has archived.
pub fn key_of(path: &Path, session: &str) -> Option<String> {
    let db = open(path).ok()?;
    let key_in = |table| {
        db.query_row(&format!("SELECT session_key FROM {table} WHERE session_id = ?"), [session], |row| row.get(0)).ok()
    };
    key_in("session_windows").or_else(|| key_in("session_transcript_archives"))
}

impl Importer for Databases {
    fn name(&self) -> &'static str {
        "openclaw"
    }

    fn claims(&self, folder: &Path) -> Option<Vec<PathBuf>> {
        if folder.join("agents").is_dir() && folder.join("openclaw.json").is_file() {
            return Some(vec![folder.join("agents"), folder.join("workspace")]);
        }
        let is_agent =
            of_agent(folder).exists() || (folder.join("sessions").is_dir() && folder.parent()?.ends_with("agents"));
        is_agent.then(|| vec![of_agent(folder), folder.join("sessions")])
    }

    fn may_open(&self, path: &Path) -> Result<()> {
        match self.may_open_databases || path.extension().is_none_or(|extension| extension != "sqlite") {
            true => Ok(()),
            false => Err(Error::Invalid(
                "OpenClaw's databases cannot be opened safely from inside the gateway; run `causeway import`".into(),
            )),
        }
    }

    fn recognises(&self, input: &Input) -> bool {
        let has_events = |db: Connection| db.prepare("SELECT seq FROM transcript_events").map(drop);
        input.name() == "openclaw-agent.sqlite" || (input.is_sqlite() && open(&input.path).and_then(has_events).is_ok())
    }

    fn read(&self, input: Input, intake: &mut Intake) -> Result<()> {
        let db = open(&input.path).map_err(unreadable)?;
        let windows = db.prepare("SELECT session_id, session_key FROM session_windows ORDER BY rowid");
        let windows = windows.and_then(|mut windows| windows.query_map([], |row| row.try_into())?.collect());
        let windows: Vec<(String, String)> = windows.map_err(unreadable)?;
        for (id, key) in windows {
            let mut session = Session { key, ..Session::default() };
            let read = read_session(&db, &input.path, &id, &mut session, intake);
            intake.report(&input.path, Some(format!("session {id}")), read)?;
            if intake.is_stopped() {
                break;
            }
            session.store(&input.path, intake)?;
        }
        Ok(())
    }
}

fn read_session(db: &Connection, path: &Path, id: &str, session: &mut Session, intake: &mut Intake) -> Result<()> {
    // One snapshot for each session: a longer one would keep the host's log from being cut.
    let db = db.unchecked_transaction().map_err(unreadable)?;
    if let Some(archive) = cold_archive(&db, path, id)? {
        return read_cold(archive, session, intake);
    }
    let mut events =
        db.prepare("SELECT * FROM transcript_events WHERE session_id = ? ORDER BY seq").map_err(unreadable)?;
    let mut rows = events.query([id]).map_err(unreadable)?;
    while let Some(row) = rows.next().map_err(unreadable)?.filter(|_| intake.takes_record()) {
        let seq = row.get("seq").map_err(unreadable)?;
        let pushed = event(row).map(|entry| session.push(seq, entry));
        intake.report(path, Some(format!("session {id}, event {seq}")), pushed)?;
    }
    // The host's list of the live branch can lag, and older databases have none.
    let sql = "SELECT indexed_seq FROM session_transcript_index_state WHERE session_id = ? AND NOT needs_rebuild";
    let is_current = db
        .query_row(sql, [id], |row| row.get::<_, i64>(0))
        .map_or(true, |indexed| session.seqs.last() <= Some(&indexed));
    let active = db.prepare("SELECT event_seq FROM session_transcript_active_events WHERE session_id = ?");
    let active = active.and_then(|mut active| active.query_map([id], |row| row.get::<_, i64>(0))?.collect());
    session.active = active.ok().filter(|_| is_current).unwrap_or_default();
    Ok(())
}

fn within_limit(bytes: Vec<u8>) -> Result<Vec<u8>> {
    match bytes.len() > RECORD_LIMIT {
        true => Err(Error::TooLarge { what: "the event".into(), limit: format!("{} MB", RECORD_LIMIT >> 20) }),
        false => Ok(bytes),
    }
}

fn event(row: &Row) -> Result<Value> {
    let column = |name| row.get_ref(name).ok().and_then(|value| value.as_bytes().ok());
    let mut bytes = column("event_json").map(Vec::from).unwrap_or_default();
    if let Some(packed) = column("event_zstd").filter(|_| bytes.is_empty()) {
        zstd::Decoder::new(packed)
            .and_then(|text| text.take(RECORD_LIMIT as u64 + 1).read_to_end(&mut bytes))
            .map_err(unreadable)?;
    }
    parse(&within_limit(bytes)?)
}

/// The host moves old sessions out of its tables, into a compressed file or blob.
fn cold_archive(db: &Connection, path: &Path, id: &str) -> Result<Option<Box<dyn Read>>> {
    let sql = "SELECT archive_name, archive_blob FROM session_transcript_cold_archives WHERE session_id = ?";
    let Ok(mut archives) = db.prepare(sql) else { return Ok(None) };
    let found: Option<(PathBuf, Option<Vec<u8>>)> = archives
        .query_row([id], |row| Ok((row.get::<_, String>(0)?.into(), row.get(1)?)))
        .optional()
        .map_err(unreadable)?;
    let Some((name, blob)) = found else { return Ok(None) };
    if let Some(blob) = blob {
        return Ok(Some(Box::new(std::io::Cursor::new(blob))));
    }
    let folder = path.parent().unwrap_or(path);
    let cold =
        if folder.ends_with("agent") { folder.with_file_name("sessions").join("cold") } else { folder.join("cold") };
    let file = cold.join(name.file_name().unwrap_or_default());
    File::open(&file)
        .map(|file| Some(Box::new(file) as _))
        .map_err(|error| unreadable(format!("{}: {error}", file.display())))
}

fn read_cold(archive: impl Read, session: &mut Session, intake: &mut Intake) -> Result<()> {
    let mut lines = BufReader::new(zstd::Decoder::new(archive).map_err(unreadable)?);
    loop {
        let mut line = Vec::new();
        if lines.by_ref().take(RECORD_LIMIT as u64 + 1).read_until(b'\n', &mut line).map_err(unreadable)? == 0 {
            return Ok(());
        }
        let record: Value = parse(&within_limit(line)?)?;
        let row = &record["row"];
        match (record["kind"].as_str(), row["seq"].as_i64(), row["event_json"].as_str()) {
            (Some("event"), Some(seq), Some(json)) if intake.takes_record() => {
                session.push(seq, parse(json.as_bytes())?)
            }
            (Some("active"), ..) => session.active.extend(row["event_seq"].as_i64()),
            _ => {}
        }
    }
}
