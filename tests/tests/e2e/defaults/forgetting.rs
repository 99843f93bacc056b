//! Forget takes all that was derived, shows what it takes, and takes no more.

use std::fs;

use super::*;

fn forget(memory: &Memory, words: &str, is_dry: bool) -> Value {
    let stored = memory.records("message");
    let found =
        stored.iter().find(|message| message["role"] == "user" && message["text"].as_str().unwrap().contains(words));
    memory.call("forget", json!({"ids": [found.unwrap()["id"]], "dryRun": is_dry}))
}

#[test]
fn a_note_of_the_turn_and_a_later_amendment_go_with_it() {
    let memory = told(&[]);
    let note = json!({"text": "The user sees a hepatologist."});
    run_with(&memory, &day(1), "My hepatologist visit is on Monday.", ("causeway_remember", note), "Saved.");
    memory.turn(ctx::owner("chat"), "2026-03-01T09:01:00Z", "Oops, Tuesday.", "Noted.");
    assert_has(&memory.facts("current"), "hepatologist visit is Tuesday");
    assert_has(&forget(&memory, "Monday", true)["lostFacts"].to_string(), "Tuesday");
    forget(&memory, "Monday", false);
    assert_lacks(&everything(&memory), "hepatologist");
}

#[test]
fn every_face_previews_what_goes_what_returns_and_what_repeats() {
    let long = format!("{} I live in Zwolle now. Always answer in metric units.", "Well, what a week. ".repeat(12));
    let memory = told(&["I live in York.", &long, "Is there a pool in Zwolle?"]);
    let id = forget(&memory, "what a week", true)["ids"][0].as_str().unwrap().to_owned();
    let ctx = ctx::owner("chat");
    let slash = |args: &str| memory.call("command", json!({"name": "forget", "args": args, "ctx": ctx})).to_string();
    let tool = json!({"name": "causeway_forget", "arguments": {"ids": [id], "dryRun": true}, "ctx": ctx});
    for preview in [memory.cli(&["forget", "--dry-run", &id]), memory.call("tool", tool).to_string(), slash(&id)] {
        for shown in ["[rule] Always answer in metric units.", "I live in York.", "a pool in Zwolle"] {
            assert_has(&preview, shown);
        }
    }
    slash("yes all");
    assert_eq!(memory.texts(), ["I live in York.", "Noted."]);
    assert_eq!(memory.facts("current"), "I live in York.\n");
}

#[test]
fn a_value_that_was_wrong_does_not_return() {
    let memory = told(&["My desk number is 11.", "My desk number is 22."]);
    memory.call("correct", json!({"id": fact(&memory, "current", "22")["id"], "text": "My desk number is 23."}));
    assert_eq!(forget(&memory, "23", true)["revived"], json!(["My desk number is 11."]));
    forget(&memory, "23", false);
    assert_eq!(memory.facts("current"), "My desk number is 11.\n");

    let memory = told(&["My vet is Dr Amari.", "Sorry, I was wrong. My vet is Dr Boateng."]);
    forget(&memory, "Boateng", false);
    assert_eq!(memory.facts("current"), "");
}

#[test]
fn a_fact_that_was_said_twice_keeps_its_standing_and_its_pin_when_one_is_forgotten() {
    let memory = told(&["My aunt is a vet.", "my aunt is a vet!", "I am allergic to latex.", "I'm allergic to latex!"]);
    memory.call("correct", json!({"id": fact(&memory, "current", "aunt")["id"], "text": "My niece is a vet."}));
    memory.call("pin", json!({"id": fact(&memory, "current", "latex")["id"]}));
    for words in ["My aunt", "I am allergic"] {
        forget(&memory, words, false);
    }
    assert_eq!(memory.facts("superseded"), "my aunt is a vet!\n");
    assert_eq!(fact(&memory, "current", "I'm allergic")["pinned"], true);
    forget(&memory, "niece", false);
    assert_eq!(memory.facts("current"), "I'm allergic to latex!\n");
}

#[test]
fn no_tag_or_key_of_a_forgotten_note_stays() {
    let memory = told(&[]);
    memory.call("remember", json!({"text": "I live in Oslo.", "tags": ["zorvex"], "now": day(1)}));
    memory.turn(ctx::owner("chat"), &day(2), "I live in Oslo.", "Noted.");
    memory.call("remember", json!({"key": "zorvex clinic", "text": "Alder Street"}));
    memory.call("correct", json!({"id": fact(&memory, "current", "Alder")["id"], "text": "Rowan Street"}));
    for words in ["Oslo", "Alder"] {
        forget(&memory, words, false);
    }
    assert_lacks(&everything(&memory), "zorvex");
    assert_has(&memory.facts("current"), "Oslo");
}

#[test]
fn the_turn_that_forgets_keeps_only_what_is_new() {
    for (old, prompt, kept) in [
        (
            "My address is 4 Alder Street.",
            "Forget my old address. My address is 9 Rowan Street.",
            "My address is 9 Rowan Street.",
        ),
        ("My address is 4 Alder Street.", "Alder was awful. Forget it, I live in Ghent now.", "I live in Ghent now."),
        ("My address is 4 Alder Street.", "forget that. im allergic to latex", "im allergic to latex"),
        ("我住在苏州。", "忘掉苏州的事，我搬到成都了。", "我搬到成都了。"),
    ] {
        let memory = told(&[old]);
        let ids = json!({"ids": forget(&memory, old, true)["ids"]});
        run_with(&memory, &day(2), prompt, ("causeway_forget", ids), &format!("I have forgotten: {old}"));
        assert_eq!(memory.texts(), [kept]);
    }
}

#[test]
fn what_is_off_the_record_is_kept_out_also_of_an_import() {
    let secret = [
        "Off the record: I may quit.",
        "I may quit, but pls dont save this",
        "这个别记：我想辞职。",
        "我想辞职，不要记住。",
    ];
    let ordinary = [
        "I don't remember this song.",
        "She said it off the record to me.",
        "The milk is sour, don't keep it.",
        "别记错了，是周五。",
    ];
    let (live, imported) = (told(&[]), told(&[]));
    let mut messages = Vec::new();
    for (number, prompt) in (1..).zip(secret.iter().chain(&ordinary)) {
        run_with(&live, &day(number), prompt, ("causeway_remember", json!({"text": prompt})), prompt);
        messages.push((number, said("user", prompt)));
    }
    let path = imported.folder().join("s.jsonl");
    fs::write(&path, transcript(messages)).unwrap();
    imported.call("import", json!({"paths": [path]}));
    for mut texts in [live.texts(), imported.texts()] {
        texts.dedup();
        assert_eq!(texts, ordinary);
    }
}

#[test]
fn an_anchor_goes_with_the_turn_that_lent_an_amended_fact_its_words() {
    let memory = told(&["My hepatologist visit is on Monday."]);
    memory.turn(ctx::owner("chat"), "2026-03-01T09:01:00Z", "Oops, Tuesday.", "Noted.");
    memory.settle();
    let event = json!({"prompt": "What is coming up?", "messages": []});
    let request = json!({"event": event, "ctx": ctx::owner("later"), "now": day(2), "accepts": ["assemble"]});
    assert_has(&memory.call("before_prompt_build", request).to_string(), "hepatologist visit is Tuesday");
    memory.settle();

    forget(&memory, "Monday", false);
    assert_lacks(&memory.call("last_anchor", json!({"ctx": ctx::owner("later")})).to_string(), "hepatologist");
    assert_eq!(crate::reliability::holders(memory.folder(), &["hepatologist".into()]), [""; 0]);
}

#[test]
fn a_forgotten_sentence_of_a_note_stays_out_when_it_is_edited() {
    let memory = Memory::new(json!({"sync": {"notes": false}}));
    let path = memory.folder().join("note.md");
    let import = |text: &str| {
        fs::write(&path, text).unwrap();
        memory.call("import", json!({"paths": [path]}))
    };
    import("I take Zorvex daily.\n\nThe shed is green.");
    forget(&memory, "Zorvex", false);
    import("The fence is new. Since June I take Zorvex twice daily.\n\nThe shed is green.");
    assert_eq!(memory.texts(), ["The shed is green.", "The fence is new."]);
}

#[test]
fn the_users_lines_outlive_the_page_of_a_forgotten_name_until_they_are_forgotten() {
    let memory = told(&["My lawyer is Mr Thistlewood.", "I live in Leeds."]);
    let vault = memory.path().with_file_name("vault");
    memory.call("dream", json!({"dream": "nightly", "now": day(2)}));
    let page = vault.join("people/Mr Thistlewood.md");
    fs::write(
        &page,
        fs::read_to_string(&page).unwrap() + "\nThe office is on the third floor.\r\nThe door is green.\n",
    )
    .unwrap();
    forget(&memory, "Thistlewood", false);
    let grep =
        |words: &str| std::process::Command::new("grep").args(["-rli", words]).arg(&vault).output().unwrap().stdout;
    assert!(!page.exists() && grep("Thistlewood").is_empty());
    assert_has(&String::from_utf8(grep("third floor")).unwrap(), "Kept ");

    memory.call("dream", json!({"dream": "nightly", "now": day(3)}));
    forget(&memory, "third floor", false);
    assert!(grep("third floor").is_empty());
    assert_has(&String::from_utf8(grep("door is green")).unwrap(), "Kept ");
}
