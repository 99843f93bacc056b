//! Import and export, on small files with the quirks of real ones.

mod chats;
mod export;
mod lists;
mod notes;
mod options;
mod transcripts;

use std::{fs, path::PathBuf};

use causeway_tests::Memory;
use serde_json::{Value, json};

const NOW: &str = "2025-06-01T09:00:00Z";

fn empty() -> Memory {
    Memory::new(json!({"sync": {"notes": false}}))
}

fn write(memory: &Memory, name: &str, contents: impl AsRef<[u8]>) -> PathBuf {
    let path = memory.folder().join(name);
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(&path, contents).unwrap();
    path
}

fn lines(records: &[Value]) -> String {
    records.iter().map(|record| format!("{record}\n")).collect()
}

/// The summary of `causeway import`.
#[track_caller]
fn import(memory: &Memory, args: &[&str]) -> Value {
    memory.cli_json(&[&["import", "--no-wait"], args].concat())
}

/// The summary of a first import. A second one must add nothing.
#[track_caller]
fn import_twice(memory: &Memory, args: &[&str]) -> Value {
    let (first, stored) = (import(memory, args), memory.texts());
    assert_eq!(import(memory, args)["added"], 0);
    assert_eq!(memory.texts(), stored);
    first
}

/// What an import prints that can read nothing.
#[track_caller]
fn complaint(memory: &Memory, path: &str) -> String {
    let output = memory.command(&["import", "--no-wait", path]).output().unwrap();
    assert!(!output.status.success());
    String::from_utf8([output.stdout, output.stderr].concat()).unwrap()
}

/// The stored message that has these words.
#[track_caller]
fn message(memory: &Memory, words: &str) -> Value {
    let found = memory.records("message").into_iter().find(|message| message["text"].as_str().unwrap().contains(words));
    found.unwrap_or_else(|| panic!("no {words:?} in {:#?}", memory.texts()))
}

/// A history file with a message a day.
fn history(texts: &[&str]) -> Value {
    let message = |(day, text)| {
        let time = format!("2025-03-{day:02}T10:00:00Z");
        json!({"id": format!("d{day}"), "session": "s", "time": time, "speaker": "Mei", "text": text})
    };
    json!({"messages": Vec::from_iter((1..).zip(texts).map(message))})
}
