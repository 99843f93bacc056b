//! A correction wins, and nothing true is retired.

use super::*;

fn correct(memory: &Memory, words: &str, text: &str) {
    memory.call("correct", json!({"id": fact(memory, "current", words)["id"], "text": text, "now": LATER}));
}

#[test]
fn the_smallest_correction_counts() {
    for (old, new) in [
        ("I prefer trains to planes.", "I prefer planes to trains."),
        ("I am engaged to Noor.", "I was engaged to Noor."),
        ("My balance is 40.", "My balance is -40."),
        ("My handle is KimLee.", "My handle is kimlee."),
    ] {
        let memory = told(&[old]);
        correct(&memory, old, new);
        assert_eq!([memory.facts("current"), memory.facts("superseded")], [format!("{new}\n"), format!("{old}\n")]);
    }
}

#[test]
fn a_correction_keeps_the_date_the_links_and_the_pin() {
    let memory = told(&[
        "The cellar flooded yesterday because the pump failed.",
        "We cancelled the tasting because the cellar flooded.",
    ]);
    memory.call("pin", json!({"id": fact(&memory, "current", "pump")["id"]}));
    correct(&memory, "pump", "The basement flooded yesterday because the pump failed.");
    let new = fact(&memory, "current", "basement");
    assert_eq!((&new["when"], &new["pinned"]), (&json!("2026-02-28"), &json!(true)));
    assert_has(&memory.call("why", json!({"query": "cancelled the tasting"})).to_string(), "basement");
}

#[test]
fn a_pin_follows_a_change_and_the_value_shown_is_that_of_the_day_asked_about() {
    let memory = told(&["My desk number is 11."]);
    memory.call("pin", json!({"id": fact(&memory, "current", "11")["id"]}));
    for (number, desk) in [(5, 22), (10, 33), (15, 44)] {
        memory.turn(ctx::owner("chat"), &day(number), &format!("My desk number is {desk}."), "Noted.");
    }
    assert_eq!(fact(&memory, "current", "44")["pinned"], true);
    for (as_of, shown) in [("2026-03-12", "33"), ("2026-03-30", "44")] {
        let hits = memory.call("search", json!({"query": "desk number 11", "asOf": as_of, "kind": "message"}));
        let hit = hits["hits"].as_array().unwrap().iter().find(|hit| hit["text"] == "My desk number is 11.").unwrap();
        assert_has(hit["supersededBy"].as_str().unwrap(), shown);
    }
}

#[test]
fn only_the_sentence_that_changed_is_marked() {
    let memory = told(&["I live in York. I am allergic to latex.", "I live in Derby now."]);
    let anchor = memory.anchor(ctx::owner("new"), LATER, "What am I allergic to?");
    assert_has(
        &anchor,
        "I live in York. [outdated, this part only; 2026-03-02: I live in Derby now.] I am allergic to latex.\n",
    );
    assert_has(&memory.cli(&["search", "latex"]), "“I live in York.” no longer holds: I live in Derby now.");
    for (both, change, marked) in [
        ("i live in york, im allergic to latex", "i live in derby now", "york [outdated, this part only"),
        ("i live in york. im allergic to latex", "i live in derby now", "york. [outdated, this part only"),
        ("我住在苏州 对乳胶过敏", "我搬到成都了", "苏州 [outdated, this part only"),
    ] {
        assert_has(&told(&[both, change]).anchor(ctx::owner("new"), LATER, both), marked);
    }
}

#[test]
fn grammar_retires_only_when_it_is_sure() {
    for (old, new, stays) in [
        ("I live in York.", "I moved to Neovim.", true),
        ("I live in York.", "I moved to GitLab.", true),
        ("I live in York.", "I moved to Hebden Bridge.", false),
        ("My car is a Honda.", "My car is in the shop.", true),
        ("我住在苏州。", "我搬到了二楼会议室。", true),
        ("My vet is Dr Amari.", "sorry i was wrong, my vet is Dr Boateng.", false),
        ("I drink coffee.", "I don't drink coffee on weekends.", true),
        ("I drink coffee.", "i dont drink coffee anymore", false),
        ("I like F#.", "I don't like F.", true),
        ("Always reply in Dutch.", "Stop replying in Dutch.", false),
    ] {
        assert_eq!(told(&[old, new]).facts("current").contains(old), stays, "{new}");
    }
}

#[test]
fn careless_typing_gives_what_tidy_typing_gives() {
    for pair in [["I'm allergic to latex", "im allergic to latex"], ["My exam is on May 4", "my exam is on may 4"]] {
        let [tidy, careless] = pair.map(|line| fact(&told(&[line]), "current", line));
        assert_eq!([&tidy["kind"], &tidy["when"]], [&careless["kind"], &careless["when"]]);
    }
    assert_eq!(told(&["I may sell the car."]).facts("current"), "");
}

#[test]
fn the_assistants_chores_are_no_facts() {
    let memory = told(&[]);
    memory.turn(ctx::owner("chat"), &day(1), "new address btw", "I've updated your delivery address.");
    run_with(&memory, &day(2), "Do it.", ("exec", json!("ok")), "I booked your flight to Oslo.");
    assert_eq!(memory.facts("current"), "I booked your flight to Oslo.\n");
}

#[test]
fn a_turn_under_a_wrong_clock_gives_way() {
    let memory = told(&[]);
    memory.turn(ctx::owner("chat"), "2099-03-01T09:00:00Z", "My desk number is 11.", "Noted.");
    memory.turn(ctx::owner("chat"), &day(2), "My desk number is 22.", "Noted.");
    assert_eq!(memory.facts("current"), "My desk number is 22.\n");
}

#[test]
fn rivals_are_marked_while_they_wait_and_none_is_stranded() {
    let memory = told(&["My desk number is 11."]);
    for (number, desk) in [(2, 22), (3, 33)] {
        let note = json!({"text": format!("My desk number is {desk}.")});
        run_with(&memory, &day(number), "Look around.", ("causeway_remember", note), "Done.");
    }
    let held = fact(&memory, "held", "22");
    assert_has(&memory.anchor(ctx::owner("new"), LATER, "Is my desk number 22?"), "22. [disputed");
    assert_lacks(&memory.call("why", json!({"query": held["id"]})).to_string(), "\"still holds");
    memory.call("resolve", json!({"keep": held["id"]}));
    assert_eq!([memory.facts("current"), memory.facts("held")], ["My desk number is 22.\n", ""]);
}
