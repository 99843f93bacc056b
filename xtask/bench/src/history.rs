//! Conversations with questions whose evidence is known, and a lifetime of any size made from them.

use std::{fs, path::Path};

use anyhow::{Context, Result, ensure};
use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};

/// The share of a copy's words that are exchanged, so that no two messages are the same.
const CHANGED: f32 = 0.2;

#[derive(Clone, Deserialize, Serialize)]
pub struct Message {
    pub id: String,
    pub session: String,
    pub time: Timestamp,
    pub speaker: String,
    pub text: String,
}

#[derive(Deserialize, Serialize)]
pub struct Question {
    pub text: String,
    #[serde(default)]
    pub kind: String,
    pub evidence: Vec<String>,
}

#[derive(Deserialize)]
pub struct History {
    pub messages: Vec<Message>,
    pub questions: Vec<Question>,
}

pub fn read_all(folder: &Path) -> Result<Vec<History>> {
    let entries = fs::read_dir(folder).with_context(|| folder.display().to_string())?;
    let mut paths: Vec<_> = entries.flatten().map(|entry| entry.path()).collect();
    paths.retain(|path| path.extension().is_some_and(|ending| ending == "json"));
    paths.sort();
    ensure!(!paths.is_empty(), "{} has no .json history", folder.display());
    let read = |path: &Path| {
        let history: History = serde_json::from_slice(&fs::read(path)?)?;
        ensure!(!history.messages.is_empty() && !history.questions.is_empty(), "it needs messages and questions");
        Ok(history)
    };
    paths.iter().map(|path| read(path).with_context(|| path.display().to_string())).collect()
}

pub fn end(messages: &[Message]) -> Timestamp {
    messages.iter().map(|message| message.time).max().unwrap_or_default()
}

/// The histories over and over, each round a year earlier and worded differently.
pub fn lifetime(histories: &[History]) -> impl Iterator<Item = Message> {
    let all = histories
        .iter()
        .enumerate()
        .flat_map(|(number, history)| history.messages.iter().map(move |message| (number, message)));
    let words: Vec<&str> = all.clone().flat_map(|(_, message)| message.text.split(' ')).collect();
    let mut random = fastrand::Rng::with_seed(7);
    (0..).flat_map(move |round| all.clone().map(move |message| (round, message))).map(
        move |(round, (number, message))| {
            let vary =
                |word| if round > 0 && random.f32() < CHANGED { words[random.usize(..words.len())] } else { word };
            Message {
                id: format!("{round}.{number}.{}", message.id),
                session: format!("{round}.{number}.{}", message.session),
                time: message.time - SignedDuration::from_hours(24 * 365 * (round % 40)),
                speaker: message.speaker.clone(),
                text: message.text.split(' ').map(vary).collect::<Vec<_>>().join(" "),
            }
        },
    )
}
