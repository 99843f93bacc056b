//! Review by a model. The tests play the model, or stand a mock of its provider on loopback.

mod by_hand;
mod careless;
mod checks;
mod control;
mod entities;
mod forgetting;
mod jobs;
mod past;
mod providers;
mod reading;
mod tidying;
mod verdicts;
mod writing;

use causeway_tests::{Memory, assert_has, assert_lacks, ctx, labelled};
use jiff::{Timestamp, ToSpan};
use serde_json::{Value, json};

/// So many minutes after nine on a Monday.
fn at(minutes: i64) -> String {
    ("2026-03-02T09:00:00Z".parse::<Timestamp>().unwrap() + minutes.minutes()).to_string()
}

fn say(memory: &Memory, minute: i64, words: &str) {
    memory.turn(ctx::owner("chat"), &at(minute), words, "Noted.");
    memory.settle();
}

/// Null if there is none.
fn lease(memory: &Memory, minute: i64) -> Value {
    memory.call("review_lease", json!({"now": at(minute)}))["job"].clone()
}

fn page(job: &Value) -> Value {
    serde_json::from_str(job["prompt"].as_str().expect("a job is due")).unwrap()
}

/// The user's messages that a job asks to have read.
fn asked(job: &Value) -> Vec<String> {
    let lines = page(job)["messages"].as_array().unwrap().clone();
    let own = lines.iter().filter(|line| line["speaker"] == "user" && line["read"] != true);
    own.map(|line| line["text"].as_str().unwrap().into()).collect()
}

fn submit(memory: &Memory, minute: i64, job: &Value, reply: impl ToString) -> Value {
    memory.call("review_submit", json!({"job": job["id"], "reply": reply.to_string(), "now": at(minute)}))
}

fn review(memory: &Memory, minute: i64, reply: Value) -> Value {
    submit(memory, minute, &lease(memory, minute), reply)
}

/// Has the model answer the job that is due. The reply names messages and facts by their words.
fn write(memory: &Memory, minute: i64, reply: Value) -> Value {
    let job = memory.call("review_lease", json!({"now": at(minute), "urgent": true}))["job"].take();
    let outcome = submit(memory, minute, &job, labelled(&page(&job), reply));
    memory.settle();
    outcome
}

/// The same, where the checks must refuse nothing.
#[track_caller]
fn written(memory: &Memory, minute: i64, reply: Value) {
    assert_eq!(reasons(&write(memory, minute, reply)), [""; 0]);
}

/// Says something, and has the model write one fact of all of it.
#[track_caller]
fn learn(memory: &Memory, minute: i64, words: &str, mut fact: Value) {
    say(memory, minute, words);
    fact["quote"] = json!(words);
    written(memory, minute, json!({"facts": [fact]}));
}

#[track_caller]
fn fact(memory: &Memory, status: &str, word: &str) -> Value {
    facts(memory, status).into_iter().find(|fact| fact["text"].as_str().unwrap().contains(word)).expect(word)
}

/// The system prompt's part, and the anchor.
fn given(memory: &Memory, minute: i64, prompt: &str) -> [String; 2] {
    let request = json!({"event": {"prompt": prompt}, "ctx": ctx::owner("later"), "accepts": ["appendSystemContext"], "now": at(minute)});
    let reply = memory.call("before_prompt_build", request);
    ["appendSystemContext", "prependContext"].map(|field| reply[field].as_str().unwrap_or_default().to_owned())
}

fn forget_saying(memory: &Memory, words: &str) -> Value {
    let said =
        memory.records("message").into_iter().filter(|message| message["text"].as_str().unwrap().contains(words));
    memory.call("forget", json!({"ids": Vec::from_iter(said.map(|message| message["id"].clone()))}))
}

/// In any file, or in its name.
fn is_on_disk(memory: &Memory, word: &str) -> bool {
    !crate::reliability::holders(memory.folder(), &[word.to_lowercase()]).is_empty()
}

const DAY: i64 = 24 * 60;

/// The reply of a model that agrees with the rules.
fn approval(page: &Value) -> Value {
    let facts = page["messages"].as_array().unwrap().iter().filter_map(|message| message["facts"].as_array()).flatten();
    json!({"verdicts": Vec::from_iter(facts.map(|fact| json!({"fact": fact["id"], "verdict": "approve"})))})
}

fn facts(memory: &Memory, status: &str) -> Vec<Value> {
    memory.call("facts", json!({"status": status}))["facts"].as_array().unwrap().clone()
}

fn texts(memory: &Memory, status: &str) -> Vec<String> {
    facts(memory, status).iter().map(|fact| fact["text"].as_str().unwrap().to_owned()).collect()
}

fn reasons(outcome: &Value) -> Vec<&str> {
    outcome["refused"].as_array().unwrap().iter().map(|refusal| refusal["reason"].as_str().unwrap()).collect()
}

fn status(memory: &Memory, minute: i64) -> Value {
    memory.call("status", json!({"now": at(minute)}))
}

fn problem(status: &Value, code: &str) -> Option<String> {
    let found = status["problems"].as_array().unwrap().iter().find(|problem| problem["code"] == code);
    found.map(|problem| problem["message"].as_str().unwrap().to_owned())
}

/// Too many messages for one batch, so that they count as an import.
fn import(memory: &Memory, count: i64) {
    let message = |n: i64| {
        let text = format!("I planted {} tulips in bed {n}.", n + 100);
        json!({"id": n.to_string(), "session": "garden", "time": at(n * 24 * 60), "speaker": "user", "text": text})
    };
    memory.call("ingest", json!({"messages": Vec::from_iter((0..count).map(message))}));
    memory.settle();
}
