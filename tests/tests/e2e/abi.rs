//! Bad input at the C boundary: each gets an error that names its cause, and the brain goes on.

use std::{ffi::CString, fs, thread};

use causeway_tests::{Failure, Memory, ctx, library, root};
use serde_json::{Value, json};

const NOW: &str = "2026-03-02T09:00:00Z";

#[track_caller]
fn assert_refused<T>(result: Result<T, Failure>, (status, code): (i32, &str), cause: &str) {
    let failure = result.err().expect("it is refused");
    assert_eq!((failure.status, failure.code.as_str()), (status, code), "{failure}");
    assert!(failure.message.contains(cause), "{failure} does not name {cause:?}");
}

#[test]
fn a_bad_request_is_refused_and_costs_no_later_turn() {
    let memory = Memory::new(json!({}));
    let call = |method: &str, request: &[u8]| {
        memory.brain().call_raw(&CString::new(method).unwrap(), &CString::new(request).unwrap())
    };
    let invalid = (2, "invalid");
    assert_refused(call("search", b""), invalid, "JSON");
    assert_refused(call("agent_end", br#"{"event": {"messages": ["#), invalid, "line 1 column 24");
    assert_refused(call("search", b"[]"), invalid, "object");
    assert_refused(call("search", b"{\"query\": \"caf\xe9\"}"), invalid, "UTF-8");
    assert_refused(call("search", b"{}"), invalid, "query");
    assert_refused(call("search", br#"{"query": "tea", "limit": "ten"}"#), invalid, "limit");
    assert_refused(call("search", br#"{"query": "tea", "limt": 3}"#), invalid, "limt");
    assert_refused(call("search", br#"{"query": "tea", "now": "yesterday"}"#), invalid, "now");
    assert_refused(call("before_prompt_build", b"{}"), invalid, "event");
    assert_refused(call("serach", b"{}"), (3, "unknown_method"), "serach");
    assert_refused(call("get", br#"{"id": "f999"}"#), (5, "not_found"), "f999");
    assert_refused(call("search", &vec![b' '; (64 << 20) + 1]), (7, "too_large"), "64 MB");
    let nested = format!(r#"{{"ctx": {{"inputProvenance": {}{}}}}}"#, "[".repeat(100_000), "]".repeat(100_000));
    assert_refused(call("status", nested.as_bytes()), invalid, "recursion limit");

    memory.turn(ctx::owner("a"), NOW, "My bicycle is a green Brompton.", "Nice.");
    assert!(memory.call("search", json!({"query": "bicycle"})).to_string().contains("green Brompton"));
}

#[test]
fn a_bad_setting_is_named_and_nothing_is_created() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("brain.db");
    for (config, cause) in [
        (json!({"path": path, "timzone": "UTC"}), "timzone"),
        (json!({"path": path, "anchor": {"maxchars": 10}}), "maxChars"),
        (json!({"path": path, "anchor": {"maxChars": "many"}}), "anchor.maxChars"),
        (json!({"path": path, "timezone": "Mars/Olympus"}), "Mars/Olympus"),
        (json!({"path": folder.path()}), "is a folder"),
    ] {
        assert_refused(library().open(&config), (4, "config"), cause);
    }
    assert_refused(library().open_raw(c"{path: 1}"), (4, "config"), "line 1 column 2");
    assert_eq!(fs::read_dir(&folder).unwrap().count(), 0);
}

#[test]
fn an_unwritable_path_is_named() {
    // Unlike a read-only folder, a file in a folder's place stops root too.
    let file = tempfile::NamedTempFile::new().unwrap();
    let opened = library().open(&json!({"path": file.path().join("memory/brain.db")}));
    assert_refused(opened, (8, "storage"), file.path().to_str().unwrap());
}

#[test]
fn one_handle_serves_many_threads() {
    let memory = &Memory::new(json!({}));
    thread::scope(|threads| {
        for thread in 0..8 {
            threads.spawn(move || {
                for parcel in 0..5 {
                    let ctx = ctx::owner(&format!("s{thread}"));
                    memory.turn(
                        &ctx,
                        NOW,
                        &format!("Parcel {parcel} of van {thread} has arrived."),
                        &format!("Logged {thread}.{parcel}."),
                    );
                    memory.anchor(&ctx, NOW, "Which parcels have arrived?");
                }
            });
        }
    });
    assert_eq!(memory.call("status", json!({}))["messages"], 80);
}

#[test]
fn the_example_settings_are_valid() {
    let examples: Vec<_> =
        fs::read_dir(root().join("examples/config")).unwrap().map(|file| file.unwrap().path()).collect();
    assert!(!examples.is_empty());
    for path in examples {
        let mut config: Value = serde_json::from_slice(&fs::read(&path).unwrap()).unwrap();
        // The settings are checked before the path is used, so this opens nothing and downloads no model.
        config["path"] = json!(path.join("brain.db"));
        assert_refused(library().open(&config), (8, "storage"), path.to_str().unwrap());
    }
}
