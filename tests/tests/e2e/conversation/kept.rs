//! Anchors that go back into the history.

use super::*;

const KNOWN: [&str; 3] =
    ["My locker number is 4417.", "My sister Ana is allergic to peanuts.", "The boat is moored at pier 19."];
const LOCKER: &str = "What is my locker number?";

#[test]
fn an_anchor_comes_back_as_it_was_and_its_lines_are_not_sent_again() {
    let (mut memory, mut chat) = (knowing(json!({}), &KNOWN), Chat::default());
    let first = chat.ask(&memory, LOCKER).anchor;
    assert_has(&first, "4417");
    memory.reopen();
    for turns in 1..=3 {
        let given = chat.ask(&memory, LOCKER);
        assert_eq!((given.history.len(), given.anchor.as_str()), (turns, ""));
        assert_eq!(given.history[0], format!("{first}\n\n{LOCKER}"));
        assert!(given.history[1..].iter().all(|prompt| prompt == LOCKER));
    }
    assert_has(&memory.call("last_anchor", json!({"ctx": ctx::direct("111")})).to_string(), "4417");
    assert_eq!(memory.texts().iter().filter(|text| text.contains("4417")).count(), 1);
}

#[test]
fn the_lines_are_sent_again_once_their_turn_has_left_the_history() {
    let (memory, mut chat) = (knowing(json!({}), &KNOWN), Chat::default());
    chat.ask(&memory, LOCKER);
    assert_has(&chat.ask(&memory, "What is Ana allergic to?").anchor, "peanuts");
    chat.messages.splice(..2, [json!({"role": "compactionSummary", "summary": "They talked."})]);
    assert_has(&chat.ask(&memory, LOCKER).anchor, "4417");
    assert_lacks(&chat.ask(&memory, "What is Ana allergic to?").anchor, "peanuts");
    chat.messages.clear();
    assert_has(&chat.ask(&memory, "What is Ana allergic to?").anchor, "peanuts");
}

#[test]
fn the_model_is_told_once_of_each_change_to_a_line_that_it_has() {
    let (memory, mut chat) = (knowing(json!({}), &KNOWN), Chat::default());
    chat.ask(&memory, LOCKER);
    for (session, old, new) in [("elsewhere", "4417", "5528"), ("again", "5528", "6639")] {
        memory.turn(ctx::owner(session), &chat.now().to_string(), &format!("My locker number is {new} now."), "Noted.");
        memory.settle();
        let update = chat.ask(&memory, "Thanks!").anchor;
        let line = update.lines().find(|line| line.contains(old)).expect(&update);
        assert!(line.contains("[outdated;") && line.contains(new), "{line}");
        assert_eq!(chat.ask(&memory, "Thanks!").anchor, "");
    }
}

#[test]
fn an_anchor_goes_back_only_into_turns_of_its_audience() {
    let (mut memory, mut chat) = (knowing(json!({}), &KNOWN), Chat::default());
    chat.ask(&memory, LOCKER);
    let mut heartbeat = ctx::owner("main");
    heartbeat["trigger"] = json!("heartbeat");
    for ctx in [ctx::direct("222"), heartbeat] {
        assert_eq!(chat.say(&memory, ctx, "Anything new?").history[0], LOCKER);
    }
    assert_eq!(chat.say(&memory, ctx::owner("main"), "[Inter-session message] Anything new?").history[0], LOCKER);
    assert_has(&chat.say(&memory, ctx::owner("main"), "Anything new?").history[0], "4417");
    memory.reconfigure(json!({"owners": []}));
    assert_eq!(chat.ask(&memory, "Anything new?").history[0], LOCKER);
}

#[test]
fn a_forget_removes_the_anchors_that_held_the_words_and_no_others() {
    let (memory, mut chat) = (knowing(json!({}), &KNOWN), Chat::default());
    chat.ask(&memory, "What is Ana allergic to?");
    chat.ask(&memory, LOCKER);
    assert!(is_on_disk(&memory, "peanuts"));
    memory.call("forget", json!({"session": "agent:main:told-1"}));
    assert!(!is_on_disk(&memory, "peanuts"));
    let history = chat.ask(&memory, "ok").history;
    assert_eq!(history[0], "What is Ana allergic to?");
    assert_has(&history[1], "4417");
}

#[test]
fn an_anchor_that_is_not_yet_on_disk_does_not_outlive_a_forget() {
    let memory = knowing(json!({}), &KNOWN);
    let event = json!({"prompt": "What is Ana allergic to?"});
    let reply =
        memory.call("before_prompt_build", json!({"event": event, "ctx": ctx::owner("s"), "accepts": ["assemble"]}));
    assert_has(&reply.to_string(), "peanuts");
    memory.cli(&["forget", "--session", "agent:main:told-1"]);
    memory.settle();
    assert!(!is_on_disk(&memory, "peanuts") && is_on_disk(&memory, "4417"));
}

#[test]
fn kept_anchors_are_bounded_and_dropped_in_batches() {
    let codes = Vec::from_iter((0..40).map(|number| format!("ZX-{}", 7000 + number * 37)));
    let lines = Vec::from_iter(codes.iter().map(|code| format!("Crate {code} holds the lanterns.")));
    let memory = knowing(json!({"anchor": {"maxChars": 200}}), &Vec::from_iter(lines.iter().map(String::as_str)));
    let (mut chat, mut ctx) = (Chat::default(), ctx::direct("111"));
    ctx["contextTokenBudget"] = json!(6000);
    let (mut before, mut misses, mut most) = (Vec::new(), 0, 0);
    for code in &codes {
        let prompt = format!("What is in {code}?");
        let Given { mut history, anchor, .. } = chat.say(&memory, ctx.clone(), &prompt);
        assert_has(&anchor, code);
        misses += usize::from(history != before);
        most = most.max(history.iter().filter(|prompt| prompt.starts_with("<causeway-anchor>")).count());
        history.push(format!("{anchor}\n\n{prompt}"));
        before = history;
    }
    assert_eq!((most, misses), (15, 2));
}

#[test]
fn an_anchor_comes_back_while_another_program_holds_the_write_lock() {
    let memory = knowing(json!({}), &KNOWN);
    let other = rusqlite::Connection::open(memory.path()).unwrap();
    other.execute_batch("BEGIN IMMEDIATE").unwrap();
    let (ctx, now) = (ctx::direct("111"), "2026-03-02T09:00:00Z");
    let event = json!({"prompt": LOCKER, "messages": []});
    memory.call("before_prompt_build", json!({"event": event, "ctx": ctx, "now": now, "accepts": ["assemble"]}));
    let event = json!({"prompt": "Thanks", "messages": [{"role": "user", "content": LOCKER}]});
    assert_has(&memory.call("hook", json!({"hook": "assemble", "event": event, "ctx": ctx})).to_string(), "4417");
}
