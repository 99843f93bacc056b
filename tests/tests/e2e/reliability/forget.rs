//! A forget leaves no byte, and nothing brings the text back.

use std::{fs, io::Write};

use causeway_tests::{Memory, ctx};
use serde_json::{Value, json};

use super::{Contents, approval, at, beside, entries, holders, marker, recovery::close, say, transcript, turn};

const NOWHERE: [&str; 0] = [];

fn forget(memory: &Memory, number: usize) -> Value {
    let forgotten = memory.call("forget", json!({"since": at(number), "until": at(number), "now": at(2000)}));
    assert_eq!((&forgotten["turns"], &forgotten["messages"]), (&json!(1), &json!(2)));
    forgotten
}

#[test]
fn no_byte_stays_in_the_database_its_log_the_backups_or_the_vault() {
    let memory = Memory::new(json!({}));
    say(&memory, 0..40);
    // Long enough for pages of its own, and in Chinese.
    let long = format!("我把礼物藏在青鸾阁。{}", "The tide tables are in the drawer. ".repeat(400));
    memory.turn(ctx::owner("gifts"), &at(41).to_string(), &long, "青鸾阁，记住了。");
    memory.settle();
    memory.call("dream", json!({"dream": "nightly", "now": at(1440)}));
    memory.call("dream", json!({"dream": "weekly", "now": at(1441)}));
    (0..2).for_each(|_| drop(memory.call("backup", json!({}))));
    say(&memory, [42]);
    let doomed = [marker(39), marker(42), "青鸾阁".into(), "tide tables".into()];
    let before = holders(memory.folder(), &doomed).join("\n");
    assert!(["brain.db-wal", ".backups/", "/vault/"].iter().all(|place| before.contains(place)), "{before}");

    let unreachable = forget(&memory, 39)["unreachable"].to_string();
    forget(&memory, 42);
    memory.call("forget", json!({"session": "agent:main:gifts", "now": at(2000)}));
    assert_eq!(holders(memory.folder(), &doomed), NOWHERE);
    assert!(
        unreachable.contains("transcripts")
            && unreachable.contains("MEMORY.md")
            && !unreachable.contains("tried again")
    );
    let after = holders(memory.folder(), &[marker(38)]).join("\n");
    assert!(after.contains(".backups/") && after.contains("/vault/"), "the rest is still kept: {after}");
    assert_eq!(Contents::in_memory(&memory).turns(), Vec::from_iter(0..39));
}

#[test]
fn a_review_that_was_out_brings_nothing_back() {
    let memory = Memory::new(json!({}));
    say(&memory, 0..2);
    memory.settle();
    let job = &memory.call("review_lease", json!({"urgent": true, "now": at(5)}))["job"];
    let prompt = job["prompt"].as_str().unwrap();
    assert!(prompt.contains(&marker(0)));
    forget(&memory, 0);

    let mut reply: Value = serde_json::from_str(&approval(prompt)).unwrap();
    let quote = &super::words(0)[0];
    reply["verdicts"][0] = json!({"fact": "f1", "verdict": "restate", "text": quote});
    reply["facts"] = (1..=4).map(|n| json!({"id": format!("n{n}"), "message": format!("m{n}"), "quote": quote, "kind": "decision", "confidence": 0.9})).collect();
    memory.call("review_submit", json!({"job": job["id"], "reply": reply.to_string(), "now": at(6)}));
    memory.settle();
    assert_eq!(holders(memory.folder(), &[marker(0)]), NOWHERE);
}

#[test]
fn a_failed_review_that_quotes_the_text_leaves_no_trace_of_it() {
    let memory = Memory::new(json!({}));
    for (number, field, is_forgotten_first) in [(0, "reply", false), (1, "error", false), (2, "error", true)] {
        say(&memory, [number]);
        memory.settle();
        let now = at((number + 1) * 1440);
        let mut answer =
            json!({"job": memory.call("review_lease", json!({"urgent": true, "now": now}))["job"]["id"], "now": now});
        answer[field] = json!(format!("I cannot read {:?}", super::words(number)[0]));
        let steps: [&dyn Fn() -> Value; 2] = [&|| memory.call("review_submit", &answer), &|| forget(&memory, number)];
        [is_forgotten_first, !is_forgotten_first].into_iter().for_each(|step| drop(steps[usize::from(step)]()));
        assert_eq!(holders(memory.folder(), &[marker(number)]), NOWHERE, "{field}");
    }
}

#[test]
fn neither_a_retry_nor_the_hosts_history_nor_an_import_brings_it_back() {
    let (memory, elsewhere) = (Memory::new(json!({})), tempfile::tempdir().unwrap());
    say(&memory, 0..3);
    memory.settle();
    let export = elsewhere.path().join("export.jsonl");
    memory.call("export", json!({"path": export}));
    forget(&memory, 1);

    say(&memory, [1]);
    let mut with_history = turn(3);
    with_history["event"]["messages"] = (0..4).flat_map(entries).collect();
    memory.call("agent_end", with_history);
    memory.call("import", json!({"paths": [export, transcript(elsewhere.path(), 0..5)]}));
    memory.settle();
    assert_eq!(Contents::in_memory(&memory).turns(), [0, 2, 3, 4]);
    assert_eq!(holders(memory.folder(), &[marker(1)]), NOWHERE);
}

#[test]
fn no_restore_brings_it_back_not_even_one_by_hand() {
    let (mut memory, elsewhere) = (Memory::new(json!({})), tempfile::tempdir().unwrap());
    say(&memory, 0..3);
    memory.settle();
    let old = elsewhere.path().join("old.db");
    memory.call("backup", json!({"to": old}));
    forget(&memory, 0);
    // As a crash in the middle of writing would leave it.
    fs::OpenOptions::new()
        .append(true)
        .open(beside(&memory.path(), ".forgotten"))
        .unwrap()
        .write_all(b"\n{\"id\":\"m-0")
        .unwrap();
    forget(&memory, 1);

    for is_by_hand in [true, false] {
        if is_by_hand {
            close(&mut memory);
            fs::copy(&old, memory.path()).unwrap();
            memory.reopen();
        } else {
            memory.call("restore", json!({"from": old}));
        }
        let found = memory.call("search", json!({"query": "what did we decide to order"})).to_string();
        assert!(found.contains(&marker(2)) && !found.contains(&marker(0)) && !found.contains(&marker(1)), "{found}");
        assert_eq!(holders(memory.folder(), &[marker(0), marker(1)]), NOWHERE);
    }
    assert!(forget(&memory, 2)["unreachable"].to_string().contains(".set-aside"), "a file that was set aside is named");
}

#[test]
fn a_shared_session_is_the_owners_part_of_it_and_a_person_goes_with_their_id() {
    let memory = Memory::new(json!({"owners": ["telegram:111"]}));
    memory.turn(ctx::direct("111"), &at(1).to_string(), "I keep bees.", "Noted.");
    memory.turn(ctx::direct("447700900123"), &at(2).to_string(), "I keep goats.", "Noted.");
    memory.call("forget", json!({"session": "agent:main:main"}));
    assert_eq!(memory.texts(), ["I keep goats.", "Noted."]);
    memory.call("forget", json!({"person": "telegram:447700900123"}));
    assert!(!String::from_utf8_lossy(&std::fs::read(memory.path()).unwrap()).contains("447700900123"));
}

#[test]
fn in_a_group_only_the_owner_forgets_anothers_turn() {
    let memory = Memory::new(json!({"owners": ["1"]}));
    let said = memory.turn(ctx::group("-5", "2"), &at(0).to_string(), "I moved to Porto.", "Noted.");
    let by = |sender| {
        memory.try_call("forget", json!({"ids": [said["captured"][0]["id"]], "ctx": ctx::group("-5", sender)}))
    };
    assert_eq!(by("3").unwrap_err().code, "denied");
    assert_eq!(by("1").unwrap()["turns"], 1);
}
