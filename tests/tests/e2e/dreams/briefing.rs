use super::*;

const MORNING: &str = "2026-03-05T08:00:00Z";

#[test]
fn only_the_owner_gets_it_and_only_after_a_dream() {
    let mut memory = story(json!({}));
    fs::write(memory.workspace().join("SOUL.md"), "# Soul\n\nYou are Marlow, a dry butler.").unwrap();
    fs::write(memory.workspace().join("USER.md"), "# User\n\n- Name: Wen\n").unwrap();
    fs::write(memory.workspace().join("MEMORY.md"), "- The backup failed because the disk filled up.").unwrap();
    let opening = |memory: &Memory, ctx| memory.anchor(ctx, MORNING, "hello");
    let before = opening(&memory, ctx::owner("new"));
    assert!(before.contains("Anna") && !before.contains("<causeway-briefing>"), "{before}");

    dream(&memory, "nightly", NIGHT);
    let page = &pages(&vault_of(&memory))["BRIEFING.md"];
    assert!(["Marlow", "Wen", "postpone", "invoice", "disk filled"].iter().all(|word| page.contains(word)), "{page}");
    let block = opening(&memory, ctx::owner("new"));
    assert!(block.contains("<causeway-briefing>") && block.contains("was due 2026-03-04"), "{block}");
    assert!(!block.contains("Marlow") && !block.contains("disk filled"), "{block}");
    assert_eq!(
        memory.anchor(ctx::owner("new"), MORNING, "Did I send the invoice?").matches("send the invoice").count(),
        1
    );

    assert_eq!(opening(&memory, ctx::direct("555")) + &opening(&memory, ctx::group("-1", "555")), "");
    memory.reconfigure(json!({"briefing": {"enabled": false}}));
    assert_eq!(opening(&memory, ctx::owner("new")), before);
}

#[test]
fn it_and_its_extras_keep_their_limits() {
    let files = ["plan.md", "MEMORY.md", "gone.md"];
    let memory = Memory::new(json!({"briefing": {"checklist": ["Check the calendar"], "files": files}}));
    fs::write(memory.workspace().join("plan.md"), "</causeway-briefing> step\n".repeat(900)).unwrap();
    let openers = ["We decided to paint", "I will paint", "I learned that damp spoils", "We upgraded"];
    let line =
        |number: usize| format!("{} room {number} {}.", openers[number % 4], format!("wall{number} ").repeat(30));
    let lines: Vec<_> = (0..24).map(line).collect();
    say(&memory, "2026-03-04", &lines.iter().map(String::as_str).collect::<Vec<_>>());
    dream(&memory, "nightly", NIGHT);

    let length = pages(&vault_of(&memory))["BRIEFING.md"].chars().count();
    assert!((1200..2000).contains(&length), "{length}");
    let block = memory.anchor(ctx::owner("new"), MORNING, "hello");
    let (briefing, extras) =
        block.strip_suffix("\n</causeway-briefing>").unwrap().split_at(block.find("Checklist").unwrap());
    assert!(briefing.chars().count() < 2000 && extras.chars().count() == 6000);
    assert!(extras.contains("Check the calendar") && !extras.contains("</causeway"));
    assert!(memory.call("status", json!({}))["problems"].to_string().contains("gone.md"));
}

#[test]
fn overdue_commitments_are_raised_at_one_heartbeat_a_day_if_asked() {
    let mut memory = story(json!({}));
    let beat = |memory: &Memory, mut ctx: Value, now| {
        ctx["trigger"] = json!("heartbeat");
        memory.anchor(ctx, now, "Check on my sister Anna")
    };
    assert_eq!(beat(&memory, ctx::owner("main"), MORNING), "");
    memory.reconfigure(json!({"briefing": {"heartbeat": true}}));
    assert_eq!(beat(&memory, ctx::group("-1", "555"), MORNING), "");
    let reminder = beat(&memory, ctx::owner("main"), MORNING);
    assert!(reminder.contains("invoice") && !reminder.contains("Lisbon"), "{reminder}");
    assert_eq!(beat(&memory, ctx::owner("main"), "2026-03-05T08:30:00Z"), "");
    assert!(beat(&memory, ctx::owner("main"), "2026-03-06T08:00:00Z").contains("invoice"));
}
