//! Slash commands, as sent from a phone.

use causeway_tests::{Memory, ctx};
use serde_json::{Value, json};

use super::*;

fn send_at(memory: &Memory, ctx: &Value, now: &str, line: &str) -> String {
    let (name, args) = line[1..].split_once(' ').unwrap_or((&line[1..], ""));
    let reply = text(&memory.call("command", json!({"name": name, "args": args, "ctx": ctx, "now": now}))["text"]);
    println!("{line}\n{reply}\n");
    reply
}

/// From the owner's phone.
fn send(memory: &Memory, line: &str) -> String {
    send_at(memory, &ctx::direct("111"), NOW, line)
}

#[test]
fn remember_recall_and_why_answer_in_the_senders_language() {
    let memory = lived_in();
    assert_in_order(&send(&memory, "/remember 我搬到了成都。"), &["已记住", "成都", "取代了", "杭州"]);
    assert_in_order(&send(&memory, "/recall 杭州"), &["2025-03-18", "不再成立：我搬到了成都"]);
    let why = send(&memory, "/why the launch was postponed");
    assert_in_order(&why, &["Causes:", "backup failed", "The whole chain:", "staging disk"]);
    ["Surprises", "m-", "f-"].iter().for_each(|piece| assert_lacks(&why, piece));
    assert_in_order(&send(&memory, "/why --all the launch was postponed"), &["Surprises: nothing known"]);
    assert_in_order(&send(&memory, "/recall —trace launch"), &["terms: launch\n", "Episodes:", "postponed", "Gaps"]);
    for command in ["/remember", "/recall", "/why", "/forget", "/memory"] {
        assert!(send(&memory, command).starts_with(command));
    }
}

#[test]
fn others_get_nothing_of_the_owners() {
    let memory = lived_in();
    memory.anchor(ctx::direct("111"), NOW, "Why did we postpone the launch?");
    assert_in_order(&send(&memory, "/memory Last"), &["postponed"]);
    assert_in_order(&send(&memory, "/memory status"), &["Messages: 20", "brain.db"]);
    for other in [ctx::direct("222"), ctx::group("-5", "111")] {
        for line in [
            "/recall launch",
            "/recall --trace launch",
            "/why launch",
            "/forget launch",
            "/forget last",
            "/memory last",
            "/memory status",
        ] {
            let reply = send_at(&memory, &other, NOW, line);
            ["postponed", "locker", "brain.db"].iter().for_each(|private| assert_lacks(&reply, private));
        }
    }
    assert_in_order(&send_at(&memory, &ctx::owner("web:incognito-1"), NOW, "/remember I keep bees."), &["incognito"]);
}

#[test]
fn forget_waits_for_the_same_senders_yes() {
    let memory = lived_in();
    assert_in_order(&send(&memory, "/forget contract Priya"), &["1. 2025-03-16", "Priya", "/forget yes"]);
    assert_in_order(&send_at(&memory, &ctx::direct("222"), NOW, "/forget yes 1"), &["Nothing waits"]);
    assert_in_order(
        &send_at(&memory, &ctx::direct("111"), "2025-03-21T09:11:00Z", "/forget yes 1"),
        &["Nothing waits"],
    );
    assert_in_order(&send(&memory, "/forget yes 9"), &["/forget yes"]);
    assert!(holds(&memory, "Priya"));
    assert_in_order(&send(&memory, "/forget Yes 1"), &["Erased. Messages: 2", "transcripts"]);
    assert!(!holds(&memory, "Priya"));

    // With several matches, a bare yes picks none.
    assert_in_order(&send(&memory, "/forget locker number"), &["1. ", "2. "]);
    send(&memory, "/forget yes");
    assert!(holds(&memory, "is 12") && holds(&memory, "is 47"));

    for (line, words) in [("/forget last", "is 47"), ("/forget 2025-03-18", "杭州")] {
        assert_in_order(&send(&memory, line), &[words]);
        send(&memory, "/forget yes");
        assert!(!holds(&memory, words));
    }
    assert_eq!(memory.call("status", json!({}))["messages"], 14);
}

#[test]
fn a_group_member_forgets_only_their_own_turns() {
    let (memory, ann, bob) = (Memory::new(json!({})), ctx::group("-5", "222"), ctx::group("-5", "333"));
    memory.turn(&ann, "2025-03-20T10:00:00Z", "I bring the salad to the picnic.", "Noted.");
    memory.turn(&bob, "2025-03-20T11:00:00Z", "I bring the melon to the picnic.", "Noted.");
    assert_lacks(&send_at(&memory, &ann, NOW, "/forget picnic"), "melon");
    send_at(&memory, &ann, NOW, "/forget yes all");
    let left = send_at(&memory, &bob, NOW, "/recall picnic");
    assert!(left.contains("melon") && !left.contains("salad"), "{left}");
}

#[test]
fn a_conflict_is_resolved_by_its_number() {
    for (choice, values) in [("keep 1", &["47"][..]), ("keep 2", &["99"]), ("both 1", &["47", "99"])] {
        let memory = lived_in();
        provoke_conflict(&memory);
        // A number means nothing until its list has been seen.
        assert_in_order(&send(&memory, "/memory keep 2"), &["1. ", "47", "2. ", "99", "/memory keep N"]);
        send(&memory, &format!("/memory {choice}"));
        let facts = memory.call("facts", json!({"key": "locker number"}));
        assert_eq!(
            facts["facts"].as_array().unwrap().iter().map(|fact| text(&fact["value"])).collect::<Vec<_>>(),
            values
        );
        assert_eq!(send(&memory, "/memory conflicts"), "No conflicts.");
    }
}
