//! The round trip.

use causeway_tests::{Memory, assert_has, assert_lacks, ctx};
use serde_json::json;

use super::{NOW, complaint, empty, import, import_twice, write};

fn lived_in() -> Memory {
    let memory = empty();
    let said = [
        "I live in Leeds.",
        "The port was closed.",
        "We postponed the launch because the port was closed.",
        "I live in Porto now.",
        "I hid the gift in the boathouse.",
    ];
    for (day, words) in (1..).zip(said) {
        memory.turn(ctx::owner("s"), &format!("2025-03-0{day}T09:00:00Z"), words, "Noted.");
    }
    memory.turn(ctx::direct("77"), "2025-03-06T09:00:00Z", "我的鹦鹉叫饼干。", "好的。");
    memory.call(
        "remember",
        json!({"text": "Always answer in metric units.", "pin": true, "now": "2025-03-06T10:00:00Z"}),
    );
    memory.settle();
    memory.call("dream", json!({"dream": "nightly", "now": "2025-03-08T02:30:00Z"}));
    memory.call("forget", json!({"ids": [memory.call("search", json!({"query": "boathouse"}))["hits"][0]["id"]]}));
    memory.settle();
    memory
}

#[test]
fn an_export_gives_an_empty_brain_the_same_memory() {
    let (old, new) = (lived_in(), empty());
    let export = old.cli(&["export"]);
    assert_lacks(&export, "boathouse");
    write(&new, "memory.jsonl", export);
    import_twice(&new, &["memory.jsonl"]);
    new.settle();
    for kind in ["message", "fact", "link", "forgotten"] {
        assert!(!old.records(kind).is_empty(), "{kind}");
        assert_eq!(new.records(kind), old.records(kind));
    }
    for (ctx, prompt, answer) in [
        (ctx::owner("t"), "Why did we postpone the launch?", "port was closed"),
        (ctx::owner("t"), "Where do I live?", "Porto"),
        (ctx::direct("77"), "我的鹦鹉叫什么？", "饼干"),
    ] {
        let anchor = new.anchor(&ctx, NOW, prompt);
        assert_has(&anchor, answer);
        assert_eq!(anchor, old.anchor(&ctx, NOW, prompt));
    }
}

#[test]
fn an_export_that_is_cut_short_or_newer_says_so() {
    let (export, memory) = (lived_in().cli(&["export"]), empty());
    let notes = write(&memory, "notes.md", "Mine.");
    assert_has(&memory.try_call("export", json!({"path": notes})).unwrap_err().message, "is not an export");
    write(&memory, "newer.jsonl", export.replacen("\"version\":1", "\"version\":2", 1));
    assert_has(&complaint(&memory, "newer.jsonl"), "upgrade");
    assert!(memory.texts().is_empty());
    write(&memory, "cut.jsonl", export.trim_end().rsplit_once('\n').unwrap().0);
    assert_has(&import(&memory, &["cut.jsonl"])["problems"].to_string(), "cut short");
    assert_has(&memory.facts("current"), "Porto");
}
