//! Replies that are well formed and well quoted, and would still lose or revive something.

use super::*;

#[test]
fn a_wide_quote_takes_no_other_fact_with_it() {
    let (memory, words) =
        (Memory::new(json!({})), "I live in Leeds. I am allergic to penicillin. Never book night flights.");
    learn(&memory, 0, words, json!({"text": "The user lives in Leeds."}));
    let mut left = texts(&memory, "current");
    left.sort();
    assert_eq!(left, ["I am allergic to penicillin.", "Never book night flights.", "The user lives in Leeds."]);
}

#[test]
fn facts_about_other_people_or_things_are_not_merged() {
    let memory = Memory::new(json!({}));
    let all = ["Ada is allergic to walnuts.", "Bo is allergic to walnuts.", "Ada is allergic to penicillin."];
    (0..).zip(all).for_each(|(minute, words)| learn(&memory, minute, &words.to_lowercase(), json!({"text": words})));
    let ids = all.map(|words| fact(&memory, "current", words)["id"].clone());
    for repeat in &ids[1..] {
        let reply = json!({"merged": [{"keep": ids[0], "repeats": [repeat]}]}).to_string();
        assert_eq!(reasons(&memory.call("review_apply", json!({"reply": reply}))), ["the two do not say the same"]);
    }
}

#[test]
fn a_pin_does_not_end_with_its_restatement() {
    let memory = Memory::new(json!({}));
    say(&memory, 0, "I take warfarin every morning.");
    memory.call("pin", json!({"id": fact(&memory, "current", "warfarin")["id"]}));
    say(&memory, 1, "good pasta recipe");
    let again = json!({"id": "n1", "text": "The user takes warfarin every morning.", "quote": "take warfarin", "until": "2026-03-03"});
    write(&memory, 5, json!({"facts": [again], "closed": [{"fact": "n1", "as": "ended", "quote": "pasta recipe"}]}));
    assert_has(&given(&memory, 9 * DAY, "hi")[0], "I take warfarin every morning.");
}

#[test]
fn the_assistants_words_beside_any_of_the_users_retire_no_rule() {
    let memory = Memory::new(json!({}));
    learn(&memory, 0, "dont send mail unasked", json!({"text": "Send no mail unasked.", "kind": "rule"}));
    memory.turn(ctx::owner("chat"), &at(5), "weather tomorrow?", "Rain. Mail goes out by itself from now on.");
    let new =
        json!({"quote": "Mail goes out by itself", "also": [{"quote": "weather tomorrow"}], "replaces": ["~no mail"]});
    assert_eq!(write(&memory, 5, json!({"facts": [new]}))["held"], 1);
    assert_eq!(texts(&memory, "current"), ["Send no mail unasked."]);
}

#[test]
fn a_second_reading_does_not_bring_back_what_was_withdrawn() {
    let memory = Memory::new(json!({}));
    say(&memory, 0, "physio is called Ottilie");
    say(&memory, 1, "seeing her fridays. and answers in french pls");
    let rule = |text: &str| json!({"text": text, "kind": "rule", "quote": "answers in french"});
    let visits = json!({"text": "The user sees Ottilie on Fridays.", "quote": "seeing her fridays"});
    written(&memory, 5, json!({"facts": [visits, rule("Keep answers in French.")]}));
    say(&memory, 10, "enough french");
    written(&memory, 10, json!({"closed": [{"fact": "~French", "as": "withdrawn", "quote": "enough french"}]}));

    forget_saying(&memory, "Ottilie");
    write(&memory, 20, json!({"facts": [rule("Keep all answers in French.")]}));
    assert_eq!((texts(&memory, "current").len(), texts(&memory, "superseded").len()), (0, 1));
}

#[test]
fn forgetting_the_middle_of_three_values_leaves_the_first_replaced() {
    let memory = Memory::new(json!({}));
    learn(&memory, 0, "desk is by the lifts", json!({"text": "The desk is by the lifts."}));
    learn(&memory, 5, "got put in the annex", json!({"text": "The user sits in the annex.", "replaces": ["~lifts"]}));
    learn(&memory, 10, "window spot at last", json!({"text": "The user has a window spot.", "replaces": ["~annex"]}));
    forget_saying(&memory, "annex");
    assert_eq!(texts(&memory, "current"), ["The user has a window spot."]);
}

#[test]
fn a_short_word_that_stands_for_a_pronoun_is_forgotten_with_its_source() {
    let memory = Memory::new(json!({}));
    learn(&memory, 0, "turns out its gout", json!({"text": "The user has gout."}));
    (1..6).for_each(|day| learn(&memory, day * DAY, &format!("parcel {day} came"), json!({})));
    learn(&memory, 9 * DAY, "it flared again", json!({"text": "The user's gout flared again."}));
    forget_saying(&memory, "turns out");
    assert!(!is_on_disk(&memory, "gout") && is_on_disk(&memory, "flared"));
}

#[test]
fn a_correction_covers_every_quote_of_its_fact() {
    let memory = Memory::new(json!({}));
    say(&memory, 0, "got a cat last week");
    say(&memory, 1, "named him biscuit");
    let cat = json!({"text": "The user has a cat named Biscuit.", "quote": "got a cat", "also": [{"quote": "named him biscuit"}]});
    written(&memory, 5, json!({"facts": [cat]}));
    let cat = fact(&memory, "current", "Biscuit");
    memory.call("correct", json!({"id": cat["id"], "text": "The user has a cat named Waffle.", "now": at(9)}));
    let again = json!({"facts": [{"message": cat["also"][0]["message"], "quote": "named him biscuit", "text": "The cat is Biscuit."}]});
    let outcome = memory.call("review_apply", json!({"reply": again.to_string()}));
    assert_eq!(reasons(&outcome), ["the user has corrected these words"]);
}

#[test]
fn a_guess_stays_when_the_fact_written_in_its_place_is_refused() {
    let memory = Memory::new(json!({}));
    say(&memory, 1, "I live in Hull.");
    let fact = json!({"quote": "I live in Hull.", "text": "The user lives in Kingston upon Hull."});
    let outcome = write(&memory, 5, json!({"facts": [fact], "verdicts": [{"fact": "~Hull", "verdict": "reject"}]}));
    assert_eq!(reasons(&outcome).len(), 2);
    assert_has(&memory.facts("current"), "I live in Hull.");
}

#[test]
fn a_replacement_in_the_same_words_is_no_repeat() {
    let memory = Memory::new(json!({}));
    learn(&memory, 0, "make it 40 seats, not 60", json!({"text": "The booking is for 40 seats, changed from 60."}));
    let back = json!({"text": "The booking is for 60 seats, changed from 40.", "replaces": ["~40 seats"]});
    learn(&memory, 5, "back to 60 seats from 40", back);
    assert_eq!(texts(&memory, "current"), ["The booking is for 60 seats, changed from 40."]);
}
