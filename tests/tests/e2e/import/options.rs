//! Filters, broken input and interruption, on history files.

use std::process::Stdio;

use causeway_tests::{assert_has, openclaw::eventually};
use serde_json::{Value, json};

use super::{complaint, empty, history, import, import_twice, lines, write};

const TEXTS: [&str; 3] = ["I live in Leeds.", "My bike is a Brompton.", "我对花生过敏。"];

#[test]
fn each_filter_leaves_out_what_it_names_and_counts_it() {
    let memory = empty();
    write(&memory, "in/a.json", history(&TEXTS).to_string());
    write(&memory, "in/scratch.json", history(&["I keep bees."]).to_string());
    write(&memory, "in/photo.jpg", [0xff, 0xd8, 0xff]);
    for (filter, added, skipped) in [
        (["--since", "2025-03-02"], 2, "tooOld"),
        (["--max-files", "1"], 3, "overMaxFiles"),
        (["--max-lines", "1"], 2, "overMaxLines"),
        (["--exclude", "scr*ch"], 3, "excluded"),
    ] {
        let summary = import(&memory, &[&["in", "--dry-run"], &filter[..]].concat());
        assert_eq!((&summary["added"], &summary["skipped"]["unknownFile"]), (&json!(added), &json!(1)), "{summary}");
        assert!(summary["skipped"][skipped].is_number(), "{summary}");
    }
    assert!(memory.texts().is_empty(), "a dry run stores nothing");

    import_twice(&memory, &["in", "--agent", "coach"]);
    assert_eq!(memory.cli_json(&["search", "Brompton"])["hits"], json!([]));
    assert_has(&memory.cli(&["--agent", "coach", "search", "Brompton"]), "My bike");
}

#[test]
fn a_broken_record_is_named_and_the_rest_comes_in() {
    let memory = empty();
    let mut records: Vec<Value> = history(&TEXTS)["messages"].as_array().unwrap().clone();
    records[1]["time"] = json!("some day");
    write(&memory, "history.jsonl", lines(&records[..2]) + "{\"id\": \"cut\n" + &lines(&records[2..]));
    let said = memory.cli(&["import", "--no-wait", "history.jsonl"]);
    assert_has(&said, "history.jsonl, line 2: time");
    assert_has(&said, "history.jsonl, line 3");
    assert_eq!(memory.texts(), [TEXTS[0], TEXTS[2]]);

    write(&memory, "sheet.csv", "a,b\n1,2\n");
    assert_has(&complaint(&memory, "sheet.csv"), "known format");
    assert_has(&complaint(&memory, "absent.json"), "no such file");
}

#[test]
fn an_import_that_was_killed_resumes_and_words_answer_before_the_vectors() {
    const COUNT: usize = 20_000;
    let mut memory = empty();
    let message = |n| json!({"id": n, "session": n / 50, "time": 1_700_000_000 + n, "speaker": "Mei", "text": format!("Crate K{n}Z?")});
    write(&memory, "big.jsonl", lines(&Vec::from_iter((0..COUNT).map(message))));
    memory.close();
    let stored = || memory.cli_json(&["status"])["messages"].as_u64().unwrap();
    let mut first = memory.command(&["import", "--no-wait", "big.jsonl"]).stdout(Stdio::null()).spawn().unwrap();
    eventually("the first messages", || (stored() > 0).then_some(()));
    first.kill().and_then(|()| first.wait()).unwrap();

    let before = stored();
    assert_eq!(import(&memory, &["big.jsonl"])["duplicates"], before);
    assert_eq!(stored(), COUNT as u64);
    assert_eq!(memory.cli_json(&["search", "K19999Z"])["hits"][0]["text"], "Crate K19999Z?");
}
