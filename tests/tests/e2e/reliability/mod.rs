//! Nothing lost and nothing leaked: crashes, sharing, faults, recovery and forgetting.
//!
//! No test here opens a live brain's files in its own process, which would drop the library's locks on them.

mod backups;
mod faults;
mod fixture;
mod forget;
mod gateway;
mod kills;
mod models;
mod properties;
mod recovery;
mod sharing;
mod writer;

use std::{
    fs,
    path::{Path, PathBuf},
    process::Command,
    thread,
    time::{Duration, Instant},
};

use causeway_tests::{Memory, ctx};
use jiff::{Timestamp, ToSpan};
use rusqlite::Connection;
use serde_json::{Value, json};

/// Only a test that has already failed waits this long.
const PATIENCE: Duration = Duration::from_secs(120);

/// So many minutes after nine on a Monday.
fn at(minutes: usize) -> Timestamp {
    "2026-03-02T09:00:00Z".parse::<Timestamp>().unwrap() + (minutes as i64).minutes()
}

/// A word that is in no other text.
fn marker(number: usize) -> String {
    let letters = format!("{number:05}")
        .bytes()
        .map(|digit| char::from(b"bdfghkmnpr"[usize::from(digit - b'0')]))
        .collect::<String>();
    format!("zo{letters}ux")
}

/// What the user and the assistant say in a numbered turn.
fn words(number: usize) -> [String; 2] {
    let (firm, topic) = (marker(number), ["pumps", "valves", "filters"][number % 3]);
    [format!("We decided to order the {topic} from {firm} because their price fell."), format!("Noted: {firm}.")]
}

fn entries(number: usize) -> [Value; 2] {
    let ([user, assistant], time) = (words(number), at(number).as_millisecond());
    [
        json!({"role": "user", "content": [{"type": "text", "text": user}], "timestamp": time}),
        json!({"role": "assistant", "content": [{"type": "text", "text": assistant}], "stopReason": "stop", "timestamp": time + 1}),
    ]
}

/// The `agent_end` of a numbered turn, the same each time.
fn turn(number: usize) -> Value {
    let mut ctx = ctx::owner("main");
    ctx["runId"] = json!(format!("turn-{number}"));
    json!({"event": {"messages": entries(number), "success": true}, "ctx": ctx, "now": at(number)})
}

fn say(memory: &Memory, numbers: impl IntoIterator<Item = usize>) {
    numbers.into_iter().for_each(|number| drop(memory.call("agent_end", turn(number))));
}

/// The host's own record of some turns.
fn transcript(folder: &Path, numbers: std::ops::Range<usize>) -> PathBuf {
    let path = folder.join(format!("session-{}.jsonl", numbers.start));
    let mut lines = vec![
        json!({"type": "session", "version": 3, "id": format!("s{}", numbers.start), "timestamp": at(numbers.start)}),
    ];
    let mut parent = Value::Null;
    for (place, message) in (numbers.start * 2..).zip(numbers.flat_map(entries)) {
        let id = json!(format!("e{place}"));
        lines.push(json!({"type": "message", "id": id, "parentId": parent, "message": message}));
        parent = id;
    }
    fs::write(&path, lines.iter().map(|line| format!("{line}\n")).collect::<String>()).unwrap();
    path
}

fn prompt(text: &str) -> Value {
    json!({"event": {"prompt": text, "messages": []}, "ctx": ctx::owner("later"), "now": at(100_000)})
}

/// The reply of a model that agrees with the rules.
fn approval(job_prompt: &str) -> String {
    let page: Value = serde_json::from_str(job_prompt).unwrap();
    let facts =
        list(&page["messages"]).iter().flat_map(|message| list(&message["facts"])).chain(list(&page["summaries"]));
    json!({"verdicts": Vec::from_iter(facts.map(|fact| json!({"fact": fact["id"], "verdict": "approve"})))}).to_string()
}

fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

fn problem(status: &Value, code: &str) -> Option<String> {
    let found = list(&status["problems"]).iter().find(|problem| problem["code"] == code);
    found.map(|problem| problem["message"].as_str().unwrap().to_owned())
}

fn beside(brain: &Path, suffix: &str) -> PathBuf {
    format!("{}{suffix}", brain.display()).into()
}

/// The files under a folder that have any of these words in their bytes or their names.
pub fn holders(folder: &Path, words: &[String]) -> Vec<String> {
    let patterns = words.iter().flat_map(|word| ["-e", word]);
    let contents = Command::new("grep").arg("-rlaiFs").args(patterns).arg(folder).output().unwrap().stdout;
    let names = String::from_utf8(Command::new("find").arg(folder).output().unwrap().stdout).unwrap();
    let named = names.lines().filter(|name| words.iter().any(|word| name.to_lowercase().contains(word)));
    String::from_utf8(contents).unwrap().lines().chain(named).map(Into::into).collect()
}

/// What is in a brain, read from a copy by the tests' own SQLite.
struct Contents {
    connection: Connection,
    _folder: tempfile::TempDir,
}

impl Contents {
    /// Fails unless the brain is sound.
    #[track_caller]
    fn of(call: impl Fn(&str, Value) -> Value) -> Self {
        let checked = call("check", json!({}));
        assert_eq!(checked["sound"], true, "{checked}");
        let folder = tempfile::tempdir().unwrap();
        let copy = folder.path().join("copy.db");
        call("backup", json!({"to": copy}));
        let contents = Self { connection: Connection::open(copy).unwrap(), _folder: folder };
        assert_eq!(contents.column("SELECT \"table\" FROM pragma_foreign_key_check"), [""; 0]);
        contents
    }

    #[track_caller]
    fn in_memory(memory: &Memory) -> Self {
        Self::of(|method, request| memory.call(method, request))
    }

    fn column(&self, sql: &str) -> Vec<String> {
        self.connection.prepare(sql).unwrap().query_map([], |row| row.get(0)).unwrap().map(Result::unwrap).collect()
    }

    /// The numbered turns that are there. Fails if one is there twice, or in part.
    #[track_caller]
    fn turns(&self) -> Vec<usize> {
        let sql = "SELECT (time - ?) / 60000, text FROM messages WHERE text GLOB '* zo*ux*' ORDER BY time";
        let mut query = self.connection.prepare(sql).unwrap();
        let rows = query.query_map([at(0).as_millisecond()], |row| row.try_into()).unwrap();
        let rows: Vec<(usize, String)> = rows.map(Result::unwrap).collect();
        let whole = |turn: &[(usize, String)]| {
            assert_eq!(Vec::from_iter(turn.iter().map(|(_, text)| text.clone())), words(turn[0].0));
            turn[0].0
        };
        rows.chunk_by(|one, next| one.0 == next.0).map(whole).collect()
    }
}

/// Waits for what happens in the background.
#[track_caller]
fn eventually<T>(what: &str, mut look: impl FnMut() -> Option<T>) -> T {
    let start = Instant::now();
    loop {
        if let Some(found) = look() {
            return found;
        }
        assert!(start.elapsed() < PATIENCE, "never: {what}");
        thread::sleep(Duration::from_millis(50));
    }
}
