//! Dreams, the vault, the briefing and learning from runs.

mod briefing;
mod passes;
mod runs;
mod schedule;
mod vault;

use std::{
    collections::BTreeMap,
    fs,
    path::{Path, PathBuf},
};

use causeway_tests::{Memory, ctx};
use serde_json::{Value, json};

const NIGHT: &str = "2026-03-05T02:30:00Z";

/// The owner says each line in a turn of its own, a minute apart from 09:00.
fn say(memory: &Memory, day: &str, lines: &[&str]) {
    for (minute, line) in lines.iter().enumerate() {
        memory.turn(ctx::owner(day), &format!("{day}T09:{minute:02}:00Z"), line, "Noted.");
    }
    memory.settle();
}

/// Three days with a topic, a person, a causal chain, a change of value and a promise.
fn story(config: Value) -> Memory {
    let memory = Memory::new(config);
    let first = ["I planted tomatoes at Elmfield.", "My sister Anna lives in Lisbon.", "My locker number is 47."];
    say(&memory, "2026-03-02", &first);
    let second = [
        "The backup failed because the disk filled up.",
        "We decided to postpone the release because the backup failed.",
        "I fixed the fence around Elmfield.",
        "I will send the invoice tomorrow.",
    ];
    say(&memory, "2026-03-03", &second);
    say(&memory, "2026-03-04", &["I bought a bench for Elmfield.", "My locker number is now 52."]);
    memory
}

fn dream(memory: &Memory, dream: &str, now: &str) -> Value {
    let dreamt = memory.call("dream", json!({"dream": dream, "now": now}));
    assert_eq!(dreamt["failures"], json!([]));
    dreamt
}

fn facts(memory: &Memory, request: Value) -> Vec<Value> {
    memory.call("facts", request)["facts"].as_array().unwrap().clone()
}

fn fact_saying(memory: &Memory, words: &str) -> Value {
    let found = facts(memory, json!({})).into_iter().find(|fact| fact["text"].as_str().unwrap().contains(words));
    found.unwrap_or_else(|| panic!("no current fact says {words:?}"))
}

fn vault_of(memory: &Memory) -> PathBuf {
    memory.path().with_file_name("vault")
}

/// Every file under a folder, by its path from there.
fn files(root: &Path) -> BTreeMap<String, String> {
    let (mut found, mut open) = (BTreeMap::new(), vec![root.to_owned()]);
    while let Some(path) = open.pop() {
        if path.is_dir() {
            open.extend(fs::read_dir(path).unwrap().map(|entry| entry.unwrap().path()));
        } else if let Ok(bytes) = fs::read(&path) {
            let name = path.strip_prefix(root).unwrap().to_str().unwrap().replace('\\', "/");
            found.insert(name, String::from_utf8_lossy(&bytes).into_owned());
        }
    }
    found
}

fn pages(root: &Path) -> BTreeMap<String, String> {
    files(root).into_iter().filter(|(name, _)| name.ends_with(".md")).collect()
}

/// As Obsidian resolves them: never into a dot folder, and down to the heading.
#[track_caller]
fn assert_links_resolve(root: &Path) {
    let (pages, mut count) = (pages(root), 0);
    for (name, page) in &pages {
        for link in page.split("[[").skip(1).map(|rest| rest.split(['|', ']']).next().unwrap()) {
            let (target, heading) = link.split_once('#').unwrap_or((link, ""));
            let is_meant = |file: &str| format!("/{file}").ends_with(&format!("/{target}.md"));
            let found = pages.iter().find(|(file, _)| is_meant(file) && !file.starts_with('.'));
            let (_, found) = found.unwrap_or_else(|| panic!("{name} links to {link}, which is not there"));
            assert!(heading.is_empty() || found.contains(&format!("# {heading}\n")), "{name} links to {link}");
            count += 1;
        }
    }
    assert!(count > 0, "the vault has no links");
}
