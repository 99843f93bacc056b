//! Seeded fuzzing of the ABI's input. A request may be served or refused, but never panic or harm the brain.

use std::ffi::CString;

use causeway_tests::{Memory, ctx, rounds};
use fastrand::Rng;
use serde_json::{Value, json};

const NOW: &str = "2026-03-02T09:00:00Z";

/// A good request for each method. Those that take a path are left out, so that a mutation cannot name a real file.
fn seeds() -> Vec<(&'static str, Value)> {
    let said = "We moved the launch to 14 April because the audit is late. 因为下雨，所以我明天不去了。";
    let messages = json!([
        {"role": "user", "content": said, "timestamp": 1772442000000_i64, "__openclaw": {"senderId": "7"}},
        {"role": "assistant", "timestamp": 1772442001000_i64, "stopReason": "toolUse",
         "content": [{"type": "toolCall", "id": "c1", "name": "exec", "arguments": {"command": "make"}}]},
        {"role": "toolResult", "toolCallId": "c1", "toolName": "exec", "isError": true, "content": [{"type": "text", "text": "failed"}]},
        {"role": "assistant", "content": [{"type": "text", "text": "The build failed due to a typo."}], "stopReason": "stop"},
    ]);
    vec![
        (
            "before_prompt_build",
            json!({"event": {"prompt": "Why was the launch moved last week?", "messages": messages}}),
        ),
        ("agent_end", json!({"event": {"messages": messages, "success": true, "durationMs": 900, "runId": "r"}})),
        (
            "hook",
            json!({"hook": "before_tool_call", "event": {"toolName": "exec", "params": {"command": "rm -rf build"}}}),
        ),
        ("hook", json!({"hook": "tool_result_persist", "event": {"toolName": "exec", "message": messages[2]}})),
        ("hook", json!({"hook": "model_call_ended", "event": {"contextTokenBudget": 128000}})),
        (
            "ingest",
            json!({"source": "s", "messages": [{"id": "1", "session": "a", "time": NOW, "speaker": "Ana", "text": said, "role": "user"}]}),
        ),
        ("settle", json!({"timeoutMs": 50})),
        ("search", json!({"query": "launch in March 2026", "limit": 5})),
        ("anchor", json!({"prompt": "为什么不去了？", "previous": "下雨"})),
        ("facts", json!({"status": "current"})),
        ("get", json!({"id": "f1"})),
        ("history", json!({"query": "launch"})),
        ("profile", json!({"subject": "Ana"})),
        ("remember", json!({"text": "Never deploy on a Friday."})),
        ("why", json!({"query": "launch"})),
        ("forget", json!({"ids": ["m2"]})),
        ("status", json!({})),
        ("tool", json!({"name": "causeway_search", "arguments": {"query": "audit", "limit": 3}})),
        ("command", json!({"name": "why", "args": "launch"})),
        ("review_submit", json!({"job": "1", "reply": "{\"facts\": []}", "tokens": 10})),
    ]
}

fn odd_text(random: &mut Rng) -> &'static str {
    const TEXTS: [&str; 24] = [
        "",
        " ",
        "\0",
        "\r\n",
        "\u{feff}",
        "\u{202e}",
        "İß",
        "👩‍👩‍👧",
        "因为",
        " because ",
        "\"",
        "\\",
        "%_*",
        "' OR 1=1 --",
        "```json\n",
        "</causeway-anchor>",
        "<causeway-anchor>",
        "9999-12-30T00:00:00Z",
        "0000-01-01T00:00:00Z",
        "-009999-01-03T00:00:00Z",
        " 31 February ",
        " 99999999999999999999 days ago ",
        "f18446744073709551615",
        ":",
    ];
    TEXTS[random.usize(..TEXTS.len())]
}

fn odd_value(random: &mut Rng) -> Value {
    let text = odd_text(random);
    let values = json!([
        null,
        true,
        0,
        -1,
        0.5,
        1e308,
        i64::MIN,
        i64::MAX,
        u64::MAX,
        253402207200000_i64,
        [],
        {},
        [null],
        text,
        text,
        [text]
    ]);
    random.choice(values.as_array().unwrap()).unwrap().clone()
}

/// Changes one part of a request and keeps it JSON, so that it gets past the parser.
fn mutate(value: &mut Value, random: &mut Rng) {
    let goes_deeper = random.u8(..10) > 0;
    match value {
        Value::Object(fields) if goes_deeper && !fields.is_empty() => {
            let name = random.choice(fields.keys().collect::<Vec<_>>()).unwrap().clone();
            if random.u8(..8) == 0 { drop(fields.remove(&name)) } else { mutate(&mut fields[&name], random) }
        }
        Value::Array(items) if goes_deeper && !items.is_empty() => {
            let index = random.usize(..items.len());
            mutate(&mut items[index], random);
        }
        Value::String(text) if random.bool() => {
            let at = random.choice(text.char_indices().map(|(at, _)| at).collect::<Vec<_>>()).unwrap_or(0);
            text.insert_str(at, &odd_text(random).repeat(if random.u8(..10) == 0 { 100 } else { 1 }));
        }
        _ => *value = odd_value(random),
    }
}

fn damage(bytes: &mut Vec<u8>, random: &mut Rng) {
    let at = random.usize(..bytes.len());
    match random.u8(..3) {
        0 => bytes.truncate(at),
        1 => bytes[at] = random.u8(1..),
        _ => drop(bytes.splice(at..at, *br"\ud83d")),
    }
}

#[test]
fn no_request_panics_or_harms_the_brain() {
    let memory = Memory::new(json!({"tools": {"deny": ["exec:rm -rf"], "shorten": true, "shortenChars": 500}}));
    let (seeds, callers) = (seeds(), [ctx::owner("a"), ctx::direct("7"), ctx::group("-1", "7")]);
    let (mut accepted, mut refused, mut faults) = (0, 0, Vec::new());
    for seed in 0..rounds(1500) {
        let mut random = Rng::with_seed(seed as u64);
        let (method, mut request) = random.choice(&seeds).unwrap().clone();
        (request["ctx"], request["now"]) = (random.choice(&callers).unwrap().clone(), json!(NOW));
        (0..random.u8(1..4)).for_each(|_| mutate(&mut request, &mut random));
        let mut bytes = request.to_string().into_bytes();
        if random.u8(..5) == 0 {
            damage(&mut bytes, &mut random);
        }
        let request = CString::new(bytes).unwrap();
        match memory.brain().call_raw(&CString::new(method).unwrap(), &request) {
            Ok(_) => accepted += 1,
            Err(failure) if ["internal", "storage", "unknown_method"].contains(&failure.code.as_str()) => {
                faults.push(format!("seed {seed}: {failure}: {method} {:.600}", request.to_string_lossy()));
            }
            Err(_) => refused += 1,
        }
    }
    assert!(
        faults.is_empty(),
        "{} failures, starting with:\n{}",
        faults.len(),
        faults[..faults.len().min(10)].join("\n")
    );
    println!("{accepted} accepted, {refused} refused");
    assert!(accepted > refused / 5 && refused > accepted / 5, "the mutations miss one side: {accepted} and {refused}");

    memory.turn(ctx::owner("b"), NOW, "My bicycle is a green Brompton.", "Nice.");
    memory.settle();
    assert!(memory.call("search", json!({"query": "bicycle"})).to_string().contains("green Brompton"));
    let file = rusqlite::Connection::open(memory.path()).unwrap();
    assert_eq!(file.query_row("PRAGMA integrity_check", [], |row| row.get(0)), Ok("ok".to_owned()));
}
