//! What other tools have already structured: fact lists, Beads and gbrain.

use causeway_tests::{Memory, assert_has, assert_lacks, ctx};
use serde_json::{Value, json};

use super::{NOW, empty, import, import_twice, lines, message, write};

fn relations(memory: &Memory) -> Vec<Value> {
    memory.records("link").iter().map(|link| link["relation"].clone()).collect()
}

#[test]
fn fact_lists_keep_their_subjects_kinds_and_history() {
    let memory = empty();
    let extracted =
        json!({"type": "preference", "content": "Prefers aisle seats", "subject": "user", "confidence": 0.9});
    write(&memory, "memory/extracted.jsonl", lines(&[extracted]));
    let items = json!([
        {"id": "ana-1", "fact": "Works at Tern", "category": "status", "timestamp": "2024-01-10", "status": "superseded", "supersededBy": "ana-2"},
        {"id": "ana-2", "fact": "Runs her own studio", "category": "status", "timestamp": "2025-02-01", "status": "active"},
    ]);
    write(&memory, "life/areas/people/ana-reis/items.json", format!("{items:#}"));
    import_twice(&memory, &["memory", "life"]);
    assert_has(&memory.facts("superseded"), "Works at Tern");
    assert_has(&memory.call("facts", json!({"kind": "preference"})).to_string(), "aisle seats");
    let profile = memory.call("profile", json!({"subject": "Ana Reis"})).to_string();
    assert_has(&profile, "her own studio");
    assert_lacks(&profile, "Tern");
    assert_has(&message(&memory, "Tern")["time"].to_string(), "2024-01-10");
}

fn issue(id: &str, title: &str, status: &str) -> Value {
    json!({"id": id, "title": title, "status": status, "priority": 0, "issue_type": "spike", "created_at": "2025-05-01T10:00:00+02:00"})
}

#[test]
fn beads_tasks_are_open_work_with_links_and_never_a_profile() {
    let memory = empty();
    let mut crash = issue("sh-2", "Checkout crashes on login", "in_review");
    crash["description"] = json!("I prefer tabs. My name is Nobody.");
    crash["dependencies"] = json!([{"issue_id": "sh-2", "depends_on_id": "sh-1", "type": "caused-by"}]);
    let mut issues = vec![
        json!({"_schema": "beads-jsonl/1"}),
        json!({"_type": "memory", "key": "k", "value": "unseen"}),
        issue("sh-0", "An unseen task", "tombstone"),
        issue("sh-1", "Session library upgrade", "closed"),
        crash,
    ];
    write(&memory, "shop/.beads/issues.jsonl", lines(&issues));
    import_twice(&memory, &["shop"]);
    memory.settle();
    assert_lacks(&memory.texts().join("\n"), "unseen");
    assert!(relations(&memory).contains(&json!("causes")));
    assert_eq!(memory.call("profile", json!({}))["scenes"], json!([]));
    let open_work = || memory.call("facts", json!({"kind": "commitment"})).to_string();
    assert_lacks(&open_work(), "Session library");
    assert_has(&memory.anchor(ctx::owner("s"), NOW, "What tasks are still open?"), "Checkout crashes");

    write(&memory, "list.json", json!({"schema_version": 1, "data": issues[3..]}).to_string());
    assert_eq!(import(&memory, &["list.json"])["added"], 0);

    issues[4]["status"] = json!("closed");
    write(&memory, "shop/.beads/issues.jsonl", lines(&issues));
    import(&memory, &["shop"]);
    assert_lacks(&open_work(), "Checkout crashes");
}

#[test]
fn gbrain_pages_keep_their_causes_lists_and_links() {
    let memory = empty();
    let schema = "
        CREATE TABLE pages(id INTEGER PRIMARY KEY, slug, type, title, compiled_truth, timeline, concepts, decided, learned,
            completed, next_steps, cause, effect, created_at, updated_at);
        CREATE TABLE links(from_page, to_slug);
        CREATE TABLE page_embeddings(page_id, embedding);
        INSERT INTO pages VALUES (1, 'outage', 'event', '仓库停机', '周二仓库系统停了两小时。', NULL, '[\"仓库\"]', '改用双路供电', 'none',
            NULL, '[\"采购备用电源\"]', '机房断电', '订单延误', '2025-04-01 23:30:00', '2025-04-02 08:00:00');
        INSERT INTO pages(id, slug, type, title, compiled_truth, created_at)
            VALUES (2, 'lin', 'person', 'Lin', 'Runs the warehouse.', '2025-03-01 08:00:00');
        INSERT INTO links VALUES (1, 'lin'), (1, 'gone');";
    rusqlite::Connection::open(memory.folder().join("brain.db")).unwrap().execute_batch(schema).unwrap();
    assert_eq!(import_twice(&memory, &["brain.db"])["skipped"]["noEvidence"], 1);
    memory.settle();
    let facts = memory.records("fact");
    assert!(facts.iter().any(|fact| fact["cause"] == "机房断电" && fact["effect"] == "订单延误"), "{facts:#?}");
    assert!(facts.iter().any(|fact| fact["kind"] == "decision" && fact["text"] == "改用双路供电"), "{facts:#?}");
    assert_has(&memory.call("facts", json!({"kind": "commitment"})).to_string(), "采购备用电源");
    assert_lacks(&memory.texts().join("\n"), "none");
    assert_eq!(message(&memory, "两小时")["time"], "2025-04-01T23:30:00Z");
    assert!(relations(&memory).contains(&json!("relates")));
}
