//! Causeway inside the real OpenClaw. A start takes most of a minute, so each test is a story with many steps.

mod gateway;
mod one_shot;
mod setup;

use causeway_tests::{assert_has, assert_lacks, openclaw::OpenClaw};
use jiff::Timestamp;
use serde_json::Value;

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
