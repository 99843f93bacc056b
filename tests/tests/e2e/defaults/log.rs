//! The log of operations: who changed which fact, on what evidence.

use super::*;

fn lines(memory: &Memory, request: Value) -> Vec<Value> {
    memory.call("log", request)["lines"].as_array().unwrap().iter().rev().cloned().collect()
}

/// What was done to a fact itself, oldest first, as `author operation effect`.
fn story(memory: &Memory, fact: &Value) -> Vec<String> {
    let own = lines(memory, json!({"id": fact["id"]})).into_iter().filter(|line| line["fact"] == fact["id"]);
    own.map(|line| ["author", "operation", "effect"].map(|name| line[name].as_str().unwrap()).join(" ")).collect()
}

#[test]
fn a_replacement_is_one_operation_with_the_message_that_made_it() {
    let memory = told(&["I live in Leeds.", "I moved to Porto."]);
    let (old, new) = (fact(&memory, "superseded", "Leeds"), fact(&memory, "current", "Porto"));
    let all = lines(&memory, json!({}));
    let retired = all.iter().find(|line| line["fact"] == old["id"] && line["effect"] == "became").unwrap();
    assert_eq!([&retired["status"], &retired["was"]], ["superseded", "current"]);
    assert_eq!(retired["evidence"], new["evidence"][0]["message"]);
    let together = all.iter().filter(|line| line["number"] == retired["number"]).map(|line| &line["effect"]);
    assert_eq!(Vec::from_iter(together), ["added", "linked", "became"]);
    assert_lacks(&json!(all).to_string(), "Porto");
}

#[test]
fn each_change_has_its_author() {
    let memory = told(&["I bought a carbon road bike.", "I crashed the carbon road bike."]);
    let crash = fact(&memory, "current", "crashed");
    memory.call("dream", json!({"dream": "nightly", "now": LATER}));
    let verdict = json!({"verdicts": [{"fact": crash["id"], "verdict": "approve"}]});
    memory.call("review_apply", json!({"reply": verdict.to_string()}));
    memory.call("pin", json!({"id": crash["id"]}));
    let expected = ["grammar claim added", "dream link linked", "model judge judged", "user pin pinned"];
    assert_eq!(story(&memory, &crash), expected);

    let (export, copy) = (memory.folder().join("export.jsonl"), Memory::new(json!({})));
    memory.call("export", json!({"path": export}));
    copy.call("import", json!({"paths": [export]}));
    assert_eq!(story(&copy, &crash)[0], "import restore added");
}

#[test]
fn forget_takes_its_facts_and_its_messages_out_of_the_log() {
    let memory = told(&["I live in Leeds.", "I like jazz.", "I like jazz.", "I moved to Porto."]);
    let (old, new, jazz) =
        (fact(&memory, "superseded", "Leeds"), fact(&memory, "current", "Porto"), fact(&memory, "current", "jazz"));
    let gone = [&new["id"], &new["evidence"][0]["message"], &jazz["evidence"][1]["message"]];
    let rows = || {
        let sql = "SELECT group_concat(printf('f-%014x m-%014x %s', fact, evidence, effect)) FROM log";
        let copy = memory.call("backup", json!({}))["path"].clone();
        rusqlite::Connection::open(copy.as_str().unwrap())
            .unwrap()
            .query_row(sql, [], |row| row.get::<_, String>(0))
            .unwrap()
    };
    gone.iter().for_each(|id| assert_has(&rows(), id.as_str().unwrap()));

    memory.call("forget", json!({"ids": gone[1..]}));
    gone.iter().for_each(|id| assert_lacks(&rows(), id.as_str().unwrap()));
    assert_eq!(story(&memory, &old), ["grammar claim added", "user erase became"]);
    assert_eq!(story(&memory, &jazz), ["grammar claim added", "user erase changed"]);
}

#[test]
fn the_log_keeps_to_its_audience() {
    let memory = told(&["I live in Leeds."]);
    memory.turn(ctx::direct("77"), &day(2), "My parrot is called Biscuit.", "Noted.");
    let own = fact(&memory, "current", "Leeds");
    let (owners, guests) = (lines(&memory, json!({})), lines(&memory, json!({"ctx": ctx::direct("77")})));
    assert_eq!((owners.len(), guests.len()), (1, 1));
    assert!(owners[0]["fact"] == own["id"] && guests[0]["fact"] != own["id"]);
    assert_eq!(
        memory.try_call("log", json!({"id": own["id"], "ctx": ctx::direct("77")})).unwrap_err().code,
        "not_found"
    );
}
