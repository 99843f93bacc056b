//! Causeway inside the real OpenClaw. A start takes most of a minute, so the tests make few.

mod anthropic;
mod gateway;
mod one_shot;
mod runtimes;
mod setup;

use causeway_tests::{Memory, assert_has, assert_lacks, openclaw::OpenClaw};
use jiff::{SignedDuration, Timestamp};
use serde_json::{Value, json};

/// The current facts that hold some words.
fn facts_with(host: &OpenClaw, words: &str) -> Vec<Value> {
    let facts = host.causeway(&["facts"])["facts"].as_array().unwrap().clone();
    facts.into_iter().filter(|fact| fact["text"].as_str().unwrap().contains(words)).collect()
}

/// The day on which some words were stored.
fn day_of(host: &OpenClaw, words: &str) -> String {
    let time: Timestamp = host.causeway(&["search", words])["hits"][0]["time"].as_str().unwrap().parse().unwrap();
    assert!(Timestamp::now().duration_since(time).as_hours() < 1, "{words:?} is dated {time}");
    time.strftime("%F").to_string()
}

/// Stores turns from forty minutes ago, which is too long for review to wait for the chat to fall idle.
fn said_earlier(host: &OpenClaw, ctx: Value, lines: &[&str]) {
    let memory = Memory::new(json!({"path": host.state().join("causeway/brain.db")}));
    for line in lines {
        memory.turn(&ctx, &(Timestamp::now() - SignedDuration::from_mins(40)).to_string(), line, "Noted.");
    }
    memory.settle();
}

/// Every stored message, as `role: words`.
fn stored(host: &OpenClaw) -> String {
    let db = rusqlite::Connection::open(host.state().join("causeway/brain.db")).unwrap();
    let sql = "SELECT coalesce(group_concat(role || ': ' || text, char(10)), '') FROM messages";
    db.query_row(sql, [], |row| row.get(0)).unwrap()
}
