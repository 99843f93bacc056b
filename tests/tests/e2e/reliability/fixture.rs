//! A brain of each format, made by `src/bin/fixture.rs`. Every later version must read them just so.

use std::fs;

use causeway_tests::{Memory, ctx, root};
use serde_json::{Value, json};

use super::{Contents, list};

#[test]
fn a_brain_of_format_1_keeps_its_meaning() {
    let folder = tempfile::tempdir().unwrap();
    let memory = Memory::new(json!({"path": copy_of_format_1(folder.path())}));
    assert!(!memory.call("repair", json!({})).to_string().contains("damaged"), "its checksums and schema still hold");
    memory.settle();
    let facts = |status: &str| memory.call("facts", json!({"status": status})).to_string();
    assert!(
        facts("current").contains("Porto")
            && !facts("current").contains("Leeds")
            && facts("superseded").contains("Leeds")
    );
    assert!(memory.call("why", json!({"query": "postponed the launch"})).to_string().contains("the port was closed"));
    assert!(
        memory.anchor(ctx::owner("new"), "2026-04-01T09:00:00Z", "How far is the station?").contains("metric units")
    );

    let best = |ctx: Value, query: &str| {
        memory.call("search", json!({"query": query, "ctx": ctx}))["hits"][0]["text"].to_string()
    };
    assert!(best(ctx::owner("new"), "花生").contains("过敏"));
    assert!(
        best(ctx::direct("77"), "pet bird").contains("Biscuit")
            && !best(ctx::owner("new"), "parrot").contains("Biscuit")
    );

    // Ids are still worked out in the same way, so a known turn is not stored twice nor a forgotten one again.
    for (run, day, words) in [("day-1", 1, "I live in Leeds."), ("regretted", 7, "I hid the gift in the boathouse.")] {
        let mut ctx = ctx::owner("fixture");
        ctx["runId"] = run.into();
        assert!(
            list(&memory.turn(ctx, &format!("2026-03-0{day}T09:00:00Z"), words, "Noted.")["captured"]).is_empty(),
            "{words}"
        );
    }
    assert_eq!(Contents::in_memory(&memory).column("SELECT text FROM messages WHERE role = 'user'").len(), 7);
}

#[test]
fn a_brain_of_format_2_keeps_what_a_model_wrote_its_log_and_its_pauses() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("brain.db");
    fs::copy(root().join("tests/fixtures/format-2.db"), &path).unwrap();
    let memory = Memory::new(json!({"path": path}));
    assert!(!memory.call("repair", json!({})).to_string().contains("damaged"));
    for (method, request, expected) in [
        ("profile", json!({"subject": "my aunt"}), "Ilse lives with the user."),
        ("why", json!({"query": "given up drums"}), "Ilse lives with the user."),
        ("search", json!({"query": "a quiet hobby"}), "given up drums"),
        ("facts", json!({"list": "completed"}), "gp sorted"),
        ("facts", json!({"status": "superseded"}), "Leeds"),
        ("changes", json!({}), "no more drums"),
        ("pause", json!({"ctx": ctx::direct("88")}), r#""paused":true"#),
    ] {
        causeway_tests::assert_has(&memory.call(method, request).to_string(), expected);
    }
}

#[test]
fn a_brain_of_format_1_that_has_lost_its_first_page_is_salvaged_whole() {
    let folder = tempfile::tempdir().unwrap();
    let [sound, damaged] = ["sound.db", "damaged.db"].map(|name| folder.path().join(name));
    let mut bytes = fs::read(root().join("tests/fixtures/format-1.db")).unwrap();
    fs::write(&sound, &bytes).unwrap();
    bytes[..4096].fill(0);
    fs::write(&damaged, bytes).unwrap();
    fs::write(folder.path().join("damaged.db.forgotten"), "").unwrap();
    let [sound, damaged] = [sound, damaged].map(|path| Memory::new(json!({"path": path})));
    assert_eq!(damaged.texts(), sound.texts());
    assert_eq!(damaged.facts("superseded"), "I live in Leeds.\n");
}

fn copy_of_format_1(folder: &std::path::Path) -> std::path::PathBuf {
    let path = folder.join("brain.db");
    fs::copy(root().join("tests/fixtures/format-1.db"), &path).unwrap();
    path
}

#[test]
fn the_summaries_of_format_1_are_listed_exported_and_forgotten_as_they_were() {
    let folder = tempfile::tempdir().unwrap();
    let path = copy_of_format_1(folder.path());
    let stored: Vec<(String, String)> = {
        let old = rusqlite::Connection::open(&path).unwrap();
        let mut rows = old.prepare("SELECT printf('f-%014x', id), text FROM facts WHERE kind = 'summary'").unwrap();
        rows.query_map([], |row| row.try_into()).unwrap().map(Result::unwrap).collect()
    };
    let (memory, copy) = (Memory::new(json!({"path": path})), Memory::new(json!({})));
    let export = folder.path().join("export.jsonl");
    let written = memory.call("export", json!({"path": export}));
    let read = copy.call("import", json!({"paths": [export]}));
    assert_eq!([&written["facts"], &written["links"], &read["facts"], &read["links"]], [15, 10, 15, 10]);
    for brain in [&memory, &copy] {
        let summaries = brain.records("fact").into_iter().filter(|fact| fact["kind"] == "summary");
        let mut found: Vec<_> = summaries.map(|summary| json!([summary["id"], summary["text"]]).to_string()).collect();
        found.retain(|one| stored.iter().any(|old| serde_json::to_string(old).unwrap() == *one));
        assert_eq!(found.len(), 8);
    }

    let summaries = || memory.call("facts", json!({"kind": "summary"})).to_string();
    assert!(summaries().contains("Porto"));
    memory.call("forget", json!({"since": "2026-03-04", "until": "2026-03-04"}));
    assert!(!summaries().contains("Porto") && summaries().contains("pumps"));
}

#[test]
fn terms_that_an_earlier_version_made_otherwise_are_renewed_and_the_rest_keep_their_vectors() {
    let folder = tempfile::tempdir().unwrap();
    let path = copy_of_format_1(folder.path());
    let sql = "UPDATE parts SET terms = x'01020304' WHERE message = (SELECT id FROM messages WHERE text LIKE '%花生%')";
    let old = rusqlite::Connection::open(&path).unwrap();
    old.execute(sql, []).unwrap();
    let (count, last): (usize, i64) =
        old.query_row("SELECT count(*), max(id) FROM vectors", [], |row| row.try_into()).unwrap();
    drop(old);
    let memory = Memory::new(json!({"path": path}));
    let found = memory.call("search", json!({"query": "花生", "kind": "message", "explain": true}));
    assert!(found["hits"][0]["signals"]["words"].as_f64() > Some(0.0), "{found}");
    let kept = Contents::in_memory(&memory).column(&format!("SELECT CAST(id AS TEXT) FROM vectors WHERE id <= {last}"));
    assert_eq!(kept.len(), count - 1);
}
