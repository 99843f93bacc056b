//! Verdicts on the grammar's facts, and replies in the form that version 1.0 took.

use super::*;

fn addition(message: &str, quote: &str, kind: &str, confidence: f64) -> Value {
    json!({"message": message, "quote": quote, "kind": kind, "confidence": confidence})
}

#[test]
fn a_model_approves_rejects_restates_and_adds() {
    let memory = Memory::new(json!({}));
    say(&memory, 0, "I live in Lisbon.");
    say(&memory, 1, "I own a million socks.");
    say(&memory, 2, "I really prefer window seats on trains.");
    say(&memory, 3, "My sister is Mia. She teaches violin in Porto.");
    let seats = facts(&memory, "current")[2]["id"].clone();
    let mut missed = addition("m7", "She teaches violin in Porto", "fact", 0.9);
    missed["text"] = json!("Mia teaches violin in Porto.");
    let verdicts = json!([
        {"fact": "f1", "verdict": "approve"},
        {"fact": "f2", "verdict": "reject"},
        {"fact": "f3", "verdict": "restate", "text": "I prefer window seats on trains."},
    ]);
    let outcome = review(&memory, 10, json!({"verdicts": verdicts, "facts": [missed]}));

    assert_eq!(reasons(&outcome), [""; 0]);
    assert_eq!(texts(&memory, "rejected"), ["I own a million socks."]);
    let current = facts(&memory, "current");
    assert_eq!((&current[0]["text"], &current[0]["verdict"]), (&json!("I live in Lisbon."), &json!("approved")));
    assert_eq!((&current[1]["id"], &current[1]["text"]), (&seats, &json!("I prefer window seats on trains.")));
    let added = current.iter().find(|fact| fact["text"] == "Mia teaches violin in Porto.").unwrap();
    assert_eq!((&added["basis"], &added["quote"]), (&json!("inferred"), &json!("She teaches violin in Porto")));
    assert_eq!(status(&memory, 10)["backlog"]["review"], 0);
}

#[test]
fn a_proposed_link_is_inferred_and_obeys_time() {
    let memory = Memory::new(json!({}));
    say(&memory, 0, "我们把数据库迁移到了新机房。");
    review(&memory, 10, json!({"verdicts": []}));
    say(&memory, 3000, "我昨天取消了夜间备份。");
    let link = |from, to, relation| json!({"from": from, "to": to, "relation": relation, "strength": 1});
    let links = [
        link("f1", "k1", "causes"),
        link("f1", "k1", "supersedes"),
        link("f1", "f1", "causes"),
        link("k1", "f1", "causes"),
    ];
    let outcome = review(&memory, 3010, json!({"links": links}));
    assert_eq!(
        reasons(&outcome),
        [
            "a cause cannot come after its effect",
            "only code decides that relation",
            "a link joins two facts that stand"
        ]
    );

    let why = memory.call("why", json!({"query": facts(&memory, "current")[1]["id"]}));
    let cause = &why["views"][0]["findings"][0];
    assert_eq!((&cause["text"], &cause["inferred"]), (&json!("我们把数据库迁移到了新机房。"), &json!(true)));
}

#[test]
fn an_inferred_rival_is_held_and_the_users_correction_stands() {
    let memory = Memory::new(json!({}));
    say(&memory, 0, "My locker number is 47.");
    say(&memory, 1, "Actually, my locker number is 52 now.");
    say(&memory, 2, "I stared at my locker number. It is 61.");
    let job = lease(&memory, 10);
    let mut rival = addition("m5", "It is 61", "fact", 0.9);
    rival["text"] = json!("My locker number is 61");
    let outcome =
        submit(&memory, 10, &job, json!({"verdicts": [{"fact": "f2", "verdict": "reject"}], "facts": [rival]}));

    assert_eq!(reasons(&outcome), ["the user's own correction stands"]);
    assert_eq!(texts(&memory, "held"), ["My locker number is 61"]);
    assert!(memory.call("conflicts", json!({}))["conflicts"][0]["against"]["text"].as_str().unwrap().contains("52"));
}

#[test]
fn strict_review_uses_approved_facts_only() {
    let memory = Memory::new(json!({"review": {"strict": true}}));
    say(&memory, 0, "My locker number is 47.");
    say(&memory, 1, "My locker number is really 52.");
    say(&memory, 2, "I live in Lisbon.");
    assert_eq!(texts(&memory, "current"), [""; 0]);

    // Out of order, restated, and with the last one passed over.
    let verdicts = json!([{"fact": "f2", "verdict": "restate", "text": "My locker number is 52."}, {"fact": "f1", "verdict": "approve"}]);
    review(&memory, 10, json!({"verdicts": verdicts}));
    assert_eq!(texts(&memory, "current"), ["My locker number is 52."]);
    assert_eq!(texts(&memory, "superseded"), ["My locker number is 47."]);
    assert_eq!(asked(&lease(&memory, 11)), ["I live in Lisbon."]);
}
