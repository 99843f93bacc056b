//! Reads hook traffic: a recording, a line at a time, or an OpenClaw transcript, which the library converts.

use std::{
    fs::File,
    io::{self, BufRead, BufReader},
    path::Path,
};

use anyhow::{Context, Result};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::Brain;

#[derive(Deserialize, Serialize)]
pub struct Line {
    pub hook: String,
    #[serde(default = "object")]
    pub event: Value,
    #[serde(default = "object")]
    pub ctx: Value,
    pub now: Option<Timestamp>,
    /// Where it is from, for messages.
    #[serde(skip)]
    pub place: String,
}

fn object() -> Value {
    json!({})
}

impl Line {
    /// When it happened, if it says. The messages of any hook but `agent_end` are history, and do not tell.
    pub fn time(&self) -> Option<Timestamp> {
        let newest = self.event["messages"].as_array().and_then(|all| all.last()).filter(|_| self.hook == "agent_end");
        let stamped = [&self.event, &self.event["message"]].into_iter().chain(newest);
        self.now
            .or_else(|| Timestamp::from_millisecond(stamped.filter_map(|part| part["timestamp"].as_i64()).next()?).ok())
    }
}

/// The lines of a file, or of standard input for `-`. One that cannot be read does not end the rest.
/// A transcript does not say which session it is of, so `session_key` does.
pub fn read(path: &Path, session_key: &str, brain: &Brain) -> Result<Box<dyn Iterator<Item = Result<Line>>>> {
    let name = path.display().to_string();
    if path == Path::new("-") {
        return Ok(Box::new(recording(io::stdin().lock(), "standard input".into())));
    }
    let open = || File::open(path).map(BufReader::new).with_context(|| format!("{name} cannot be opened"));
    anyhow::ensure!(!path.is_dir(), "{name} is a folder: name a recording or a transcript");
    let first =
        texts(open()?).find_map(|(_, text)| serde_json::from_str::<Value>(&text.ok()?).ok().filter(Value::is_object));
    if first.is_some_and(|first| first.get("hook").is_some()) {
        return Ok(Box::new(recording(open()?, name)));
    }
    let converted = brain.call("transcript", &json!({"path": std::path::absolute(path)?, "sessionKey": session_key}));
    let lines: Vec<Line> = serde_json::from_value(converted.with_context(|| neither(&name))?["lines"].take())?;
    anyhow::ensure!(!lines.is_empty(), "{}: it holds no turn", neither(&name));
    Ok(Box::new(lines.into_iter().map(move |line| Ok(Line { place: name.clone(), ..line }))))
}

fn neither(name: &str) -> String {
    format!("{name} is neither a recording nor an OpenClaw transcript")
}

fn recording(input: impl BufRead, name: String) -> impl Iterator<Item = Result<Line>> {
    texts(input).map(move |(number, text)| {
        let place = format!("{name}, line {number}");
        let line: Line = serde_json::from_str(&text.context(place.clone())?).context(place.clone())?;
        Ok(Line { place, ..line })
    })
}

/// The lines that are not blank, with their numbers.
fn texts(input: impl BufRead) -> impl Iterator<Item = (usize, io::Result<String>)> {
    let lines = input.lines().map(|text| text.map(|text| text.trim_start_matches('\u{feff}').trim().to_owned()));
    (1..).zip(lines).filter(|(_, text)| !text.as_ref().is_ok_and(String::is_empty))
}
