//! What a model can write: facts in its own words, changes, endings and causes.

use super::*;

#[test]
fn a_written_fact_takes_the_place_of_the_grammars_and_keeps_its_quotes() {
    let memory = Memory::new(json!({}));
    say(&memory, 0, "I live in Lisbon.");
    memory.turn(ctx::owner("chat"), &at(1), "any vets nearby?", "1. Alfama Animal Clinic\n2. Tagus Vets");
    say(&memory, 2, "second one pls");
    let vet =
        json!({"text": "The user's vet is Tagus Vets.", "quote": "second one pls", "also": [{"quote": "Tagus Vets"}]});
    written(
        &memory,
        10,
        json!({"facts": [{"text": "The user lives in Lisbon.", "quote": "live in Lisbon", "weight": 3}, vet]}),
    );

    assert_eq!(texts(&memory, "current"), ["The user lives in Lisbon.", "The user's vet is Tagus Vets."]);
    assert_eq!(fact(&memory, "current", "Lisbon")["key"], "home");
    assert_eq!(fact(&memory, "current", "vet")["also"][0]["quote"], "Tagus Vets");
    let [standing, anchor] = given(&memory, DAY, "which vet do I use?");
    assert_has(&standing, "The user lives in Lisbon.");
    assert_has(&anchor, "Tagus Vets. (from “second one pls”)");
    for face in [memory.cli(&["facts"]), memory.cli(&["search", "vet"]), memory.cli(&["why", "vet", "Tagus"])] {
        assert_has(&face, "“second one pls”, “Tagus Vets”");
    }
}

#[test]
fn a_job_shows_whole_turns_the_turn_before_and_what_they_may_change() {
    let memory = Memory::new(json!({}));
    for n in 0..60 {
        say(&memory, n, &format!("crate {n} of the archive went to the attic"));
    }
    say(&memory, 60, "got a season ticket for the ferry");
    say(&memory, 61, "gluten makes me ill");
    let crates =
        (0..60).map(|n| json!({"text": format!("Archive crate {n} is stored."), "quote": format!("crate {n} of")}));
    written(&memory, 70, json!({"facts": Vec::from_iter(crates.clone().take(48))}));
    let ferry = json!({"text": "The user has a ferry pass.", "quote": "season ticket", "cues": ["plan my commute"]});
    let gluten = json!({"text": "The user cannot eat gluten.", "quote": "gluten makes me ill", "weight": 3});
    written(&memory, 70, json!({"facts": [ferry, gluten]}));
    (0..40).for_each(|n| say(&memory, 100 + n, &format!("shelf {n} is painted")));
    let shelves = (0..40).map(|n| json!({"text": format!("Shelf {n} was painted."), "quote": format!("shelf {n} is")}));
    written(&memory, 20 * 60, json!({"facts": Vec::from_iter(shelves)}));

    say(&memory, 20 * 60 + 5, "wie wäre es, ich nehme ab jetzt das rad? no more commute by boat");
    let page = page(&lease(&memory, 20 * 60 + 10));
    let shown = Vec::from_iter(
        page["messages"]
            .as_array()
            .unwrap()
            .iter()
            .map(|line| (line["speaker"].as_str().unwrap(), line["read"] == true)),
    );
    assert_eq!(shown, [("user", true), ("assistant", true), ("user", false), ("assistant", false)]);
    ["ferry pass", "gluten"].iter().for_each(|word| assert_has(&page["known"].to_string(), word));
    assert!(page["known"].as_array().unwrap().len() < 45);
}

#[test]
fn a_change_replaces_the_old_value_whichever_is_read_first() {
    for is_old_read_last in [false, true] {
        let memory = Memory::new(json!({}));
        let mut steps = [(0, "new gig at initech", "Initech"), (9 * DAY, "globex badge works at last", "Globex")];
        if is_old_read_last {
            steps.reverse();
        }
        for (place, (minute, words, name)) in steps.into_iter().enumerate() {
            let replaces = Vec::from_iter((place == 1).then_some("~works at"));
            learn(
                &memory,
                minute,
                words,
                json!({"text": format!("The user works at {name}."), "weight": 3, "replaces": replaces}),
            );
        }
        assert_eq!(texts(&memory, "current"), ["The user works at Globex."]);
        assert_eq!(texts(&memory, "superseded"), ["The user works at Initech."]);
        let [standing, _] = given(&memory, 10 * DAY, "hi");
        assert!(standing.contains("Globex") && !standing.contains("Initech"), "{standing}");
    }
}

#[test]
fn a_rule_is_set_withdrawn_and_set_again_by_talking() {
    let memory = Memory::new(json!({}));
    learn(&memory, 0, "ugh, enough with the bullet lists", json!({"text": "Do not use bullet lists.", "kind": "rule"}));
    assert_has(&given(&memory, 5, "hi")[0], "Do not use bullet lists. (from “ugh, enough with the bullet lists”)");

    say(&memory, DAY, "lists are fine again tbh");
    written(&memory, DAY, json!({"closed": [{"fact": "~bullet", "as": "withdrawn", "quote": "lists are fine again"}]}));
    assert_eq!(given(&memory, DAY + 5, "hi")[0], "");
    assert_eq!(fact(&memory, "superseded", "bullet")["closed"]["as"], "withdrawn");
    assert_has(&given(&memory, DAY + 5, "what did I say about bullet lists?")[1], "[withdrawn 2026-03-03]");

    learn(&memory, 2 * DAY, "no, bullet lists have to go", json!({"text": "Do not use bullet lists.", "kind": "rule"}));
    assert_has(&given(&memory, 2 * DAY + 5, "hi")[0], "have to go");
}

#[test]
fn a_to_do_that_is_done_leaves_the_open_ones_for_the_completed() {
    let memory = Memory::new(json!({}));
    say(&memory, 0, "Remind me to return the ladder to Ines.");
    say(&memory, 1, "ladders back with her");
    written(&memory, 10, json!({"closed": [{"fact": "~ladder", "as": "done", "quote": "ladders back"}]}));
    assert_lacks(&memory.cli(&["next"]), "ladder");
    assert_has(&memory.cli(&["completed"]), "done 2026-03-02");
}

#[test]
fn a_fact_with_an_end_date_ends_by_itself() {
    let memory = Memory::new(json!({}));
    let fasting = json!({"text": "The user drinks no coffee.", "weight": 3, "until": "2026-03"});
    learn(&memory, 0, "off coffee till the end of the month", fasting);
    assert_has(&given(&memory, 29 * DAY, "hi")[0], "no coffee. [until 2026-03-31]");
    assert_eq!(given(&memory, 30 * DAY, "hi")[0], "");
    assert_has(&given(&memory, 30 * DAY, "do I drink coffee?")[1], "[ended 2026-03-31]");
    let listed = |minute| memory.call("facts", json!({"status": "superseded", "now": at(minute)}))["facts"].clone();
    assert_eq!((listed(29 * DAY), &listed(30 * DAY)[0]["closed"]["as"]), (json!([]), &json!("ended")));

    memory.call("dream", json!({"dream": "nightly", "now": at(31 * DAY)}));
    assert_eq!(memory.records("fact")[0]["status"], "superseded");
}

#[test]
fn causes_are_linked_across_weeks_and_within_a_day() {
    let memory = Memory::new(json!({}));
    learn(&memory, 0, "roof leaks, there goes 9k", json!({"text": "A roof repair cost 9,000.", "kind": "problem"}));
    say(&memory, 30 * DAY, "scrap the kyoto trip");
    say(&memory, 30 * DAY + 5, "overdraft is maxed anyway");
    let facts = json!([
        {"id": "n1", "text": "The Kyoto trip was called off.", "kind": "decision", "quote": "scrap the kyoto trip"},
        {"id": "n2", "text": "The overdraft is used up.", "kind": "event", "quote": "overdraft is maxed"},
    ]);
    written(
        &memory,
        30 * DAY + 9,
        json!({"facts": facts, "links": [{"from": "~roof", "to": "n2"}, {"from": "n2", "to": "n1"}]}),
    );
    let why = memory.cli(&["why", "kyoto"]);
    ["overdraft", "roof repair"].iter().for_each(|cause| assert_has(&why, cause));
}

#[test]
fn what_the_user_asked_to_keep_stays_in_their_words_and_gains_what_the_model_knows() {
    let memory = Memory::new(json!({}));
    memory.call("remember", json!({"text": "Odile is allergic to sesame", "now": at(0)}));
    let fact =
        json!({"text": "Odile is allergic to sesame.", "quote": "allergic to sesame", "about": ["Odile"], "weight": 3});
    written(&memory, 10, json!({"facts": [fact]}));
    let kept = facts(&memory, "current");
    assert_eq!((kept.len(), &kept[0]["basis"], &kept[0]["weight"]), (1, &json!("told"), &json!(3)));
    assert_eq!(kept[0]["about"][0]["name"], "Odile");
}

#[test]
fn a_rule_that_the_agent_saves_is_the_users_only_in_their_words() {
    for (note, is_users) in
        [("Never use semicolons.", true), ("Never use tabs.", false), ("Always use semicolons.", false)]
    {
        let memory = Memory::new(json!({}));
        let mut ctx = ctx::owner("chat");
        ctx["runId"] = json!("one");
        memory.call("before_prompt_build", json!({"event": {"prompt": "pls no semicolons"}, "ctx": ctx, "now": at(0)}));
        memory
            .call("tool", json!({"name": "causeway_remember", "arguments": {"text": note}, "ctx": ctx, "now": at(0)}));
        assert_eq!(texts(&memory, "current"), [note]);
        assert_eq!(given(&memory, 5, "hi")[0].contains(note), is_users, "{note}");
    }
}

#[test]
fn by_hand_a_listing_is_read_through_its_last_message_and_nothing_changes_before_the_commit() {
    let memory = Memory::new(json!({}));
    say(&memory, 0, "I work at Initech.");
    say(&memory, 1, "last day there, yikes");
    say(&memory, 2, "whats the capital of peru");
    let listing = memory.call("review_list", json!({}));
    say(&memory, 3, "and of chile");
    let reply =
        labelled(&page(&listing), json!({"closed": [{"fact": "~Initech", "as": "ended", "quote": "last day there"}]}));
    memory.call("review_apply", json!({"reply": reply.to_string(), "through": listing["through"]}));
    assert_eq!(texts(&memory, "current"), ["I work at Initech."]);

    memory.call("review_commit", json!({}));
    assert_eq!(texts(&memory, "superseded"), ["I work at Initech."]);
    let left = memory.call("review_list", json!({}));
    assert_eq!((&left["messages"][0]["text"], left["messages"].as_array().unwrap().len()), (&json!("and of chile"), 2));
}

#[test]
fn the_grammars_replacement_is_taken_back_when_the_model_finds_two_subjects() {
    for (second, current) in [("Heron", 2), ("Osprey", 1)] {
        let memory = Memory::new(json!({}));
        for (minute, project, sum) in [(0, "Osprey", 300), (DAY, second, 100)] {
            say(&memory, minute, &format!("lets talk about {project}"));
            let words = format!("The project budget is ${sum}.");
            let fact = json!({"text": format!("The budget of {project} is ${sum}."), "about": [project]});
            learn(&memory, minute + 1, &words, fact);
        }
        assert_eq!(texts(&memory, "current").len(), current, "{second}");
    }
}

#[test]
fn the_reply_in_a_turn_does_not_retire_what_the_user_said_in_it() {
    let memory = Memory::new(json!({}));
    memory.turn(ctx::owner("chat"), &at(0), "recital is put off til may", "Updated the calendar to 9 May.");
    memory.settle();
    let new =
        json!({"quote": "recital is put off", "text": "The recital is in May.", "replaces": ["~Updated the calendar"]});
    written(&memory, 0, json!({"facts": [new]}));
    assert_eq!(texts(&memory, "current"), ["The recital is in May."]);
}
