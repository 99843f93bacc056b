//! Reading the past, and what a day's reading costs.

use super::*;

/// Answers every job that is due with nothing, and returns their pages.
fn drain(memory: &Memory, minute: i64) -> Vec<Value> {
    let mut pages = Vec::new();
    while let job @ Value::Object(_) = lease(memory, minute) {
        pages.push(page(&job));
        submit(memory, minute, &job, json!({"facts": []}));
    }
    pages
}

#[test]
fn the_owner_is_asked_once_with_an_estimate_and_nothing_is_sent_before_a_yes() {
    let mut memory = Memory::new(json!({}));
    import(&memory, 60);
    assert!(drain(&memory, 0).is_empty() && drain(&memory, 1).is_empty());
    assert!(problem(&status(&memory, 1), "past_unread").unwrap().contains("60 messages"));
    assert_eq!(memory.anchor(ctx::direct("77"), &at(2), "hi"), "");
    assert_has(&memory.anchor(ctx::owner("chat"), &at(2), "hi"), "/memory read");
    memory.reopen();
    assert!(drain(&memory, 3).is_empty() && drain(&memory, 4).is_empty());
    assert_eq!(memory.anchor(ctx::owner("chat"), &at(5), "hi"), "");

    let command = |args, ctx: Value| {
        memory.call("command", json!({"name": "memory", "args": args, "ctx": ctx}))["text"].to_string()
    };
    assert_has(&command("read", ctx::direct("77")), "did not work");
    assert_has(&command("read no", ctx::owner("chat")), "will not read");
    assert_eq!((problem(&status(&memory, 6), "past_unread"), drain(&memory, 6).len()), (None, 0));
    assert_has(&command("Read", ctx::owner("chat")), "Messages: 60");
    assert_eq!(drain(&memory, 7).len(), 1);
}

#[test]
fn the_past_is_read_oldest_first_under_the_cap_and_live_turns_go_first() {
    let memory = Memory::new(json!({"review": {"dailyTokens": 30_000}}));
    import(&memory, 600);
    memory.cli(&["review", "past", "yes"]);
    say(&memory, 0, "I live in Lisbon.");
    let pages = drain(&memory, 5);
    assert_eq!(pages[0]["messages"][0]["text"], "I live in Lisbon.");
    assert_eq!(pages[1]["messages"][0]["text"], "I planted 100 tulips in bed 0.");
    let reading = |minute| status(&memory, minute)["review"]["past"]["reading"].as_u64().unwrap();
    assert!((1..600).contains(&reading(5)));
    assert_has(&memory.cli(&["status"]), "of the past for the model to read");

    for hour in 1..4 * 24 {
        drain(&memory, hour * 60);
    }
    let days = status(&memory, 4 * DAY)["review"]["days"].as_array().unwrap().clone();
    assert!(reading(4 * DAY) == 0 && days.iter().all(|day| day["tokens"].as_u64() <= Some(30_000)), "{days:?}");
}

#[test]
fn a_day_of_a_hundred_scattered_turns_fits_the_default_cap() {
    let memory = Memory::new(json!({}));
    let (mut instructions, mut read) = (std::collections::BTreeSet::new(), 0);
    for n in 0..100 {
        let words = format!("parcel {n} for the depot needs a new label, and the courier wants it weighed before noon");
        memory.turn(ctx::owner("chat"), &at(n * 8), &words, &"Here is what I found about that parcel. ".repeat(40));
        memory.settle();
        // After the last turn, the poll goes on until midnight.
        for minute in if n < 99 { n * 8 + 3..n * 8 + 4 } else { n * 8 + 3..15 * 60 } {
            let job @ Value::Object(_) = lease(&memory, minute) else { continue };
            let turns = page(&job)["messages"].as_array().unwrap().clone();
            let turns = Vec::from_iter(turns.iter().filter(|line| line["speaker"] == "user" && line["read"] != true));
            let fact = |line: &&Value| json!({"message": line["id"], "quote": line["text"], "cues": ["ship it", "print a label"]});
            submit(&memory, minute, &job, json!({"facts": Vec::from_iter(turns.iter().map(fact))}));
            instructions.insert(job["system"].to_string());
            read += turns.len();
        }
    }
    let spent = status(&memory, 15 * 60 - 1)["review"].clone();
    assert!(spent["tokensToday"].as_u64() <= Some(100_000) && spent["isUsedUp"] == false, "{spent}");
    assert_eq!((read, instructions.len()), (100, 1), "{spent}");
}
