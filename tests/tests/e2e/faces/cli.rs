//! What each command answers.

use std::fs;

use causeway_tests::{Memory, ctx};
use serde_json::json;

use super::*;

#[test]
fn search_filters_explains_and_looks_back() {
    let memory = lived_in();
    let hits = memory.cli(&["search", "locker", "number", "--explain"]);
    assert_in_order(&hits, &["2025-03-03 user: My locker number is 12. [no longer holds: My locker number is 47"]);
    assert_in_order(&hits, &["score", "words +", "vector +"]);

    let then = memory.cli(&["search", "locker", "--as-of", "2025-03-10"]);
    assert_in_order(&then, &["is 12"]);
    assert_lacks(&then, "47");
    assert_lacks(&memory.cli(&["search", "locker", "--since", "2025-03-10"]), "2025-03-03");

    let decisions = memory.cli_json(&["search", "Postgres backup", "--kind", "decision", "--subject", "atlas"]);
    assert_eq!(decisions["hits"].as_array().unwrap().len(), 1, "{decisions}");
    assert_eq!(decisions["hits"][0]["text"], "We decided to use Postgres for the Atlas project.");
}

#[test]
fn why_anchor_and_think_follow_the_chain() {
    let memory = lived_in();
    let why = memory.cli(&["why", "the launch was postponed"]);
    assert_in_order(
        &why,
        &["The whole chain:", "03-04 user: The staging disk", "03-06", "03-08", "Surprises: nothing known"],
    );
    assert_eq!(
        why.lines().filter(|line| line.ends_with(':') || line.ends_with(": nothing known")).count(),
        13,
        "{why}"
    );

    let effects = memory.cli(&["why", &id_of(&why, "user: The staging disk"), "--view", "effects"]);
    assert_in_order(&effects, &["Likely effects:", "backup failed", "postponed"]);
    assert_lacks(&effects, "Causes");

    let question = "Why did we postpone the launch?";
    assert_in_order(&memory.cli(&["anchor", question]), &["<causeway-anchor>", "staging disk", "</causeway-anchor>"]);
    let standing = memory.cli(&["anchor", "thanks"]);
    assert!(standing.contains("About the user") && !standing.contains("launch"), "{standing}");
    let steps = [
        "Input:",
        "launch",
        "intent: why",
        "Recent turns",
        "Episodes:",
        "postponed",
        "Facts:",
        "Conflicts",
        "Gaps",
        "Risks",
    ];
    assert_in_order(&memory.cli(&["think", question]), &steps);
}

#[test]
fn each_list_has_its_own_facts() {
    let memory = lived_in();
    for (list, words) in
        [("decided", "Postgres"), ("learned", "warm cache"), ("completed", "tax return"), ("next", "contract")]
    {
        let listed = memory.cli(&[list]);
        assert_in_order(&listed, &[words]);
        assert_lacks(&listed, "locker");
    }
    assert_in_order(&memory.cli(&["profile"]), &["user (person):", "杭州", "is 47", "Atlas (project):", "Postgres"]);
    let request = json!({"status": "superseded"});
    assert_eq!(memory.cli_json(&["facts", "--status", "superseded"]), memory.call("facts", request));
}

#[test]
fn a_key_has_one_value_and_a_history() {
    let memory = lived_in();
    assert_in_order(&memory.cli(&["set", "Locker number", "-3"]), &["Remembered:", "-3", "In place of:", "is 47"]);
    assert_eq!(memory.cli(&["get", "locker", "number"]), "-3\n");
    let history = memory.cli(&["history", "locker number"]);
    assert_in_order(&history, &["is 12. [superseded]", "47 now. [superseded]", "-3"]);
    assert_in_order(
        &memory.cli(&["show", &id_of(&history, "47")]),
        &["value", "47", "Evidence:", "History:", "Links:"],
    );
}

#[test]
fn what_is_remembered_can_be_found_corrected_and_pinned() {
    let mut memory = Memory::new(json!({}));
    memory.close();
    let dry = memory.cli(&["remember", "--dry-run", "因为下雨，所以比赛取消了。"]);
    assert_in_order(&dry, &["cause", "下雨", "effect", "比赛取消了"]);
    memory.cli(&["remember", "My dentist's surgery is on Elm Street.", "--tag", "health"]);
    let status = memory.cli_json(&["status"]);
    assert_eq!((&status["messages"], &status["backlog"]["embed"]), (&json!(1), &json!(0)), "{status}");

    // No word is shared, and the hit is a message, which stands for its one fact.
    let message = id_of(&memory.cli(&["search", "where do I get my teeth fixed"]), "Elm Street");
    let corrected = memory.cli(&["correct", &message, "My dentist's surgery is on Oak Road."]);
    assert_in_order(&corrected, &["Oak Road", "In place of:", "Elm Street"]);
    let fact = id_of(&corrected, "Oak Road");
    memory.cli(&["pin", &fact]);
    assert_in_order(&memory.cli(&["anchor", "What is 17 times 3?"]), &["Oak Road"]);
    assert_lacks(&memory.cli(&["pin", &fact, "--off"]), "pinned");
}

#[test]
fn a_conflict_is_listed_and_resolved() {
    let memory = lived_in();
    provoke_conflict(&memory);
    let conflicts = memory.cli(&["conflicts"]);
    assert_in_order(&conflicts, &["is 47", "99 [held]", "causeway resolve"]);
    memory.cli(&["resolve", &id_of(&conflicts, "99 [held]")]);
    assert_eq!(memory.cli(&["get", "locker number"]), "99\n");
    assert_eq!(memory.cli_json(&["conflicts"]), json!({"conflicts": []}));
}

#[test]
fn forget_has_a_dry_run_and_names_what_it_cannot_reach() {
    let memory = lived_in();
    let days = ["forget", "--since", "2025-03-14", "--until", "2025-03-16"];
    let preview = memory.cli(&[&days[..], &["--dry-run"]].concat());
    assert_in_order(&preview, &["would erase 2 turns (4 messages", "tax return", "Priya"]);
    assert!(holds(&memory, "Priya"));
    assert_in_order(&memory.cli(&days), &["Erased 2 turns", "transcripts", "MEMORY.md"]);
    assert!(!holds(&memory, "Priya") && holds(&memory, "warm cache"));
}

#[test]
fn db_and_agent_choose_the_memory() {
    let memory = Memory::new(json!({}));
    memory.cli(&["--agent", "work", "set", "desk", "4F"]);
    memory.cli(&["set", "desk", "home", "--db", "other.db"]);
    assert_eq!(memory.cli(&["get", "desk", "--agent", "work"]), "4F\n");
    assert_eq!(memory.cli(&["--db", "other.db", "get", "desk"]), "home\n");
    assert_eq!(memory.call("facts", json!({})), json!({"facts": []}));
}

#[test]
fn eval_scores_a_history_apart_and_questions_on_the_own_brain() {
    let memory = lived_in();
    let message =
        |id, text| json!({"id": id, "session": id, "time": "2024-05-08T13:00:00Z", "speaker": "Mira", "text": text});
    let history = json!({
        "messages": [message("a", "I adopted a greyhound called Biscuit."), message("b", "The boiler was serviced.")],
        "questions": [
            {"text": "Which greyhound was adopted?", "kind": "found", "evidence": ["a"]},
            {"text": "Which greyhound was adopted?", "kind": "missed", "evidence": ["b"]},
        ],
    });
    fs::write(memory.folder().join("history.json"), format!("\u{feff}{history}")).unwrap();
    let report = memory.cli_json(&["eval", "history.json", "-k", "1", "--ablate"]);
    let recalls = ["found", "missed", "all"].map(|kind| report["scores"][kind]["recall"].as_f64().unwrap());
    assert_eq!(recalls, [1.0, 0.0, 0.5]);
    assert_eq!(report["ablation"]["without words"]["questions"], 2);
    assert!(!holds(&memory, "greyhound"));

    let own = json!({"questions": [{"text": "Which database is Atlas on?", "expect": "postgres"}]});
    fs::write(memory.folder().join("own.json"), own.to_string()).unwrap();
    assert_in_order(&memory.cli(&["eval", "own.json"]), &["hit@10", "MRR", "all", "1.000"]);
}

#[test]
fn doctor_names_problems_with_their_fixes() {
    let memory = Memory::new(json!({}));
    memory.turn(ctx::direct("222"), NOW, "My locker number is 12.", "Noted.");
    let path = memory.folder().join(".openclaw/openclaw.json");
    let config = fs::read_to_string(&path).unwrap();
    let doctor = |config: String| {
        fs::write(&path, config).unwrap();
        let output = memory.command(&["doctor"]).output().unwrap();
        assert_eq!(output.status.code(), Some(1));
        String::from_utf8(output.stdout).unwrap()
    };
    let findings = doctor(config.replace(r#""allowConversationAccess":true"#, ""));
    assert_in_order(&findings, &["Fix:", "--owner telegram:222"]);
    assert_in_order(&findings, &["allowConversationAccess"]);
    assert_in_order(&doctor(config.replace("timezone", "timezome")), &["timezome", "Fix:"]);
}

#[test]
fn doctor_fix_works_off_the_backlog() {
    let mut memory = Memory::new(json!({"embedding": {"model": "/no/such/model"}}));
    memory.turn(ctx::owner("s"), NOW, "The boiler was serviced on Monday.", "Noted.");
    assert_in_order(&memory.cli(&["status"]), &["by words alone", "to index", "Problems:", "/no/such/model", "Fix:"]);
    memory.close();
    let path = memory.folder().join(".openclaw/openclaw.json");
    fs::write(&path, fs::read_to_string(&path).unwrap().replace("/no/such/model", "english")).unwrap();
    let output = memory.command(&["doctor", "--fix"]).output().unwrap();
    assert_in_order(&String::from_utf8_lossy(&output.stdout), &["Worked off"]);
    assert_in_order(&memory.cli(&["status"]), &["by words and meaning", "Waiting"]);
    assert_lacks(&memory.cli(&["status"]), "is failing");
    assert_eq!(memory.cli_json(&["status"])["backlog"]["embed"], 0);
}
