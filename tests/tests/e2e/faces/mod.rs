//! The command line, the agent's tools, slash commands and MCP, on one small history.

mod cli;
mod mcp;
mod shell;
mod slash;
mod tools;

use causeway_tests::{Memory, assert_in_order, assert_lacks, ctx};
use serde_json::{Value, json};

/// The day after the history ends.
const NOW: &str = "2025-03-21T09:00:00Z";

const HISTORY: [(&str, &str, &str); 10] = [
    ("03-03", "My locker number is 12.", "Noted."),
    ("03-04", "The staging disk filled up.", "That needs a look."),
    ("03-06", "The nightly backup failed because the staging disk filled up.", "Understood."),
    ("03-08", "We postponed the launch because the nightly backup failed.", "Understood."),
    ("03-10", "We decided to use Postgres for the Atlas project.", "Good choice."),
    ("03-12", "I learned that the importer needs a warm cache.", "Good to know."),
    ("03-14", "I finished the tax return.", "Well done."),
    ("03-16", "I will send the contract to Priya by Friday.", "All right."),
    ("03-18", "我住在杭州。", "好的。"),
    ("03-20", "My locker number is 47 now.", "Noted."),
];

/// The owner's memory of three weeks. Telegram's sender 111 is the owner.
fn lived_in() -> Memory {
    let memory = Memory::new(json!({"owners": ["telegram:111"]}));
    for (day, user, assistant) in HISTORY {
        memory.turn(ctx::owner(day), &format!("2025-{day}T10:00:00Z"), user, assistant);
    }
    memory.settle();
    memory
}

/// Leaves a guess of the agent's held against the user's own word on the locker.
fn provoke_conflict(memory: &Memory) {
    let reply = tool(memory, &ctx::owner("s"), "remember", json!({"key": "locker number", "text": "99"}));
    assert!(reply.starts_with("Held"), "{reply}");
}

fn try_tool(memory: &Memory, ctx: &Value, name: &str, arguments: Value) -> Result<String, String> {
    let request = json!({"name": format!("causeway_{name}"), "arguments": arguments, "ctx": ctx, "now": NOW});
    memory.try_call("tool", request).map(|reply| text(&reply["text"])).map_err(|failure| failure.to_string())
}

#[track_caller]
fn tool(memory: &Memory, ctx: &Value, name: &str, arguments: Value) -> String {
    try_tool(memory, ctx, name, arguments).unwrap()
}

#[track_caller]
fn text(value: &Value) -> String {
    value.as_str().expect("a string").to_owned()
}

/// The id that opens the first line with these words.
#[track_caller]
fn id_of(listing: &str, words: &str) -> String {
    let line =
        listing.lines().find(|line| line.contains(words)).unwrap_or_else(|| panic!("no {words:?} in:\n{listing}"));
    line.split_whitespace().next().unwrap().to_owned()
}

/// Whether the owner's search still finds these words.
fn holds(memory: &Memory, words: &str) -> bool {
    memory.call("search", json!({"query": words}))["hits"].to_string().contains(words)
}
