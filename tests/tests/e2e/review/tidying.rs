//! What a dream has a model do: merge repeats, reweigh, and recheck what has lost its cause.

use super::*;

fn tidy(memory: &Memory, minute: i64, reply: Value) -> (Value, Value) {
    memory.call("dream", json!({"dream": "nightly", "now": at(minute)}));
    let job = lease(memory, minute);
    assert!(job["system"].as_str().unwrap().starts_with("You tidy"));
    (page(&job), submit(memory, minute, &job, labelled(&page(&job), reply)))
}

#[test]
fn repeats_are_merged_if_nothing_is_lost() {
    let memory = Memory::new(json!({}));
    learn(&memory, 0, "i row most mornings", json!({"text": "The user rows in the morning."}));
    learn(&memory, 5, "rowing at 6 as always", json!({"text": "The user rows at 6 every morning."}));
    let merged = json!([{"keep": "~rows in", "repeats": ["~at 6"]}, {"keep": "~at 6", "repeats": ["~rows in"]}]);
    let (_, outcome) = tidy(&memory, DAY, json!({"merged": merged}));
    assert_eq!(reasons(&outcome), ["the two do not say the same"]);
    let left = facts(&memory, "current");
    assert_eq!((left.len(), left[0]["evidence"].as_array().unwrap().len()), (1, 2));

    forget_saying(&memory, "most mornings");
    assert_eq!(texts(&memory, "current"), ["The user rows at 6 every morning."]);
}

#[test]
fn a_weight_is_raised_only_on_the_users_own_words() {
    let memory = Memory::new(json!({}));
    learn(&memory, 0, "penicillin gives me hives", json!({"text": "The user reacts to penicillin.", "weight": 1}));
    memory.turn(ctx::owner("chat"), &at(5), "is that bad?", "You react badly to penicillin.");
    written(
        &memory,
        5,
        json!({"facts": [{"quote": "react badly to penicillin", "text": "The user reacts badly to penicillin."}]}),
    );
    learn(
        &memory,
        9,
        "yep hives from penicillin",
        json!({"text": "The user reacts to penicillin with hives.", "weight": 3}),
    );
    let weights = [("~reacts to penicillin.", 3), ("~with hives", 2)]
        .map(|(fact, weight)| json!({"fact": fact, "weight": weight}));
    tidy(&memory, DAY, json!({"weights": weights}));
    let [standing, _] = given(&memory, DAY, "hi");
    assert!(standing.contains("reacts to penicillin.") && !standing.contains("hives"), "{standing}");

    let reply = json!({"weights": [{"fact": fact(&memory, "current", "badly")["id"], "weight": 3}]});
    assert_eq!(reasons(&memory.call("review_apply", json!({"reply": reply.to_string()}))).len(), 1);
}

#[test]
fn a_fact_whose_cause_was_replaced_is_looked_at_again() {
    let memory = Memory::new(json!({}));
    learn(&memory, 0, "office is in delft", json!({"text": "The office is in Delft."}));
    say(&memory, 5, "so its the 7.10 train daily");
    let commute = json!({"id": "n1", "quote": "7.10 train daily", "text": "The user commutes by train."});
    written(&memory, 5, json!({"facts": [commute], "links": [{"from": "~Delft", "to": "n1"}]}));
    learn(
        &memory,
        9 * DAY,
        "office shut, fully remote from now",
        json!({"text": "The user works at home.", "replaces": ["~Delft"]}),
    );

    let (page, _) =
        tidy(&memory, 10 * DAY, json!({"closed": [{"fact": "~train", "as": "ended", "quote": "fully remote"}]}));
    assert_eq!(page["known"][0]["recheck"], "The office is in Delft.");
    assert_eq!(texts(&memory, "current"), ["The user works at home."]);
}
