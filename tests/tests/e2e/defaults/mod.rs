//! What must come out right with no setting changed.

mod corrections;
mod forgetting;
mod health;
mod log;
mod trust;

use causeway_tests::{Memory, assert_has, assert_lacks, ctx};
use serde_json::{Value, json};

const LATER: &str = "2026-04-01T09:00:00Z";

fn day(number: usize) -> String {
    format!("2026-03-{number:02}T09:00:00Z")
}

/// A memory that was told one line a day.
fn told(lines: &[&str]) -> Memory {
    let memory = Memory::new(json!({}));
    for (number, line) in (1..).zip(lines) {
        memory.turn(ctx::owner("chat"), &day(number), line, "Noted.");
    }
    memory.settle();
    memory
}

#[track_caller]
fn fact(memory: &Memory, status: &str, words: &str) -> Value {
    memory.settle();
    let facts = memory.call("facts", json!({"status": status}));
    let found = facts["facts"].as_array().unwrap().iter().find(|fact| fact["text"].as_str().unwrap().contains(words));
    found.unwrap_or_else(|| panic!("no {status} fact has {words:?}: {facts}")).clone()
}

fn said(role: &str, text: &str) -> Value {
    json!({"role": role, "content": [{"type": "text", "text": text}], "stopReason": "stop"})
}

/// The host's transcript of messages, each with the number of its day.
fn transcript(messages: impl IntoIterator<Item = (usize, Value)>) -> String {
    let entries = (1..).zip(messages).map(|(place, (number, message)): (usize, _)| {
        let (id, parent) = (format!("e{place}"), (place > 1).then(|| format!("e{}", place - 1)));
        json!({"type": "message", "id": id, "parentId": parent, "timestamp": day(number), "message": message})
    });
    let header = json!({"type": "session", "version": 3, "id": "s", "timestamp": day(1)});
    [header].into_iter().chain(entries).map(|line| format!("{line}\n")).collect()
}

/// A run in which the agent calls one tool. Causeway's own are really called.
fn run_with(memory: &Memory, now: &str, prompt: &str, (tool, given): (&str, Value), reply: &str) {
    let mut ctx = ctx::owner("chat");
    ctx["runId"] = json!(now);
    memory.call("before_prompt_build", json!({"event": {"prompt": prompt}, "ctx": ctx, "now": now}));
    let call = || memory.try_call("tool", json!({"name": tool, "arguments": given, "ctx": ctx, "now": now}));
    let result = given.as_str().map_or_else(|| format!("{:?}", call()), Into::into);
    let result = json!({"role": "toolResult", "toolName": tool, "content": result});
    let event = json!({"messages": [said("user", prompt), result, said("assistant", reply)]});
    memory.call("agent_end", json!({"event": event, "ctx": ctx, "now": now}));
    memory.settle();
}

fn everything(memory: &Memory) -> String {
    json!([memory.records("message"), memory.records("fact")]).to_string()
}
