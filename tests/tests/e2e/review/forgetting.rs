//! A written fact goes with any message that it has words from, and with no other.

use super::*;

#[test]
fn a_fact_goes_with_an_uncited_source_and_the_rest_is_read_again() {
    for (source, text, word) in [
        ("my physio is Thistlewood", "The user sees Thistlewood on Fridays.", "thistlewood"),
        ("turns out its sarcoidosis", "The user has sarcoidosis checks on Fridays.", "sarcoidosis"),
        ("room 4471 at the clinic", "The user goes to room 4471 on Fridays.", "room 4471"),
    ] {
        for is_known_fact in [false, true] {
            let memory = Memory::new(json!({}));
            say(&memory, 0, source);
            if is_known_fact {
                written(&memory, 5, json!({"facts": [{"quote": source}]}));
            }
            learn(&memory, 9 * DAY, "going there fridays now", json!({"text": text}));
            memory.call("dream", json!({"dream": "weekly", "now": at(10 * DAY)}));
            assert!(is_on_disk(&memory, word));

            forget_saying(&memory, source);
            assert!(!is_on_disk(&memory, word), "{word}");
            assert_has(&page(&lease(&memory, 11 * DAY)).to_string(), "going there fridays now");
        }
    }
}

#[test]
fn being_shown_does_not_make_a_source() {
    let memory = Memory::new(json!({}));
    say(&memory, 0, "can you order ink for the printer");
    say(&memory, 3 * DAY, "cant do dairy");
    let fact =
        json!({"quote": "cant do dairy", "text": "The user must not order food with milk.", "cues": ["order a pizza"]});
    written(&memory, 3 * DAY, json!({"facts": [fact]}));
    forget_saying(&memory, "printer");
    assert_eq!(facts(&memory, "current")[0]["cues"], json!(["order a pizza"]));
}

#[test]
fn a_message_that_only_repeats_a_fact_goes_and_the_fact_stays() {
    for minute in [0, 9 * DAY] {
        let memory = Memory::new(json!({}));
        learn(&memory, 3 * DAY, "I live in Leeds.", json!({"text": "The user lives in Leeds.", "key": "home"}));
        say(&memory, minute, "Bah, humbug. I live in Leeds.");
        assert_eq!(fact(&memory, "current", "Leeds")["sources"].as_array().unwrap().len(), 2);

        forget_saying(&memory, "humbug");
        assert!(!is_on_disk(&memory, "humbug"));
        assert_eq!(texts(&memory, "current"), ["The user lives in Leeds."]);
        assert_eq!(fact(&memory, "current", "Leeds")["sources"].as_array().unwrap().len(), 1);
    }
}

#[test]
fn a_cue_or_an_alias_goes_with_its_source_and_the_fact_stays() {
    let memory = Memory::new(json!({}));
    say(&memory, 0, "off to Zanzibar with Perpetua");
    say(&memory, 3 * DAY, "my aunt gets seasick");
    let fact = json!({"quote": "my aunt gets seasick", "text": "The aunt gets seasick.", "about": ["aunt"], "cues": ["ferry to Zanzibar", "book a boat"]});
    written(
        &memory,
        3 * DAY,
        json!({"facts": [fact], "entities": [{"name": "aunt", "kind": "person", "aliases": ["Perpetua"]}]}),
    );
    assert_has(&memory.cli(&["entities"]), "Perpetua");

    forget_saying(&memory, "Zanzibar");
    assert!(!is_on_disk(&memory, "zanzibar") && !is_on_disk(&memory, "perpetua"));
    assert_eq!(facts(&memory, "current")[0]["cues"], json!(["book a boat"]));
}

#[test]
fn forgetting_a_change_or_an_ending_brings_the_fact_back_as_the_preview_says() {
    for reply in [
        json!({"facts": [{"quote": "gave the bees away", "text": "The user has no bees.", "replaces": ["~keeps"]}]}),
        json!({"closed": [{"fact": "~keeps", "as": "ended", "quote": "gave the bees away"}]}),
    ] {
        let memory = Memory::new(json!({}));
        learn(&memory, 0, "bees arrived!", json!({"text": "The user keeps bees."}));
        say(&memory, DAY, "sigh, gave the bees away");
        written(&memory, DAY, reply);
        assert_eq!(
            memory.call("forget", json!({"since": at(DAY), "dryRun": true}))["revived"],
            json!(["The user keeps bees."])
        );
        memory.call("forget", json!({"since": at(DAY)}));
        assert_eq!(texts(&memory, "current"), ["The user keeps bees."]);
        assert!(!is_on_disk(&memory, "gave the bees"));
    }
}

#[test]
fn an_export_and_a_salvage_keep_all_that_a_model_wrote() {
    let mut memory = Memory::new(json!({}));
    memory.call("backup", json!({}));
    say(&memory, 0, "my nephew Caspian visits");
    say(&memory, 1, "he stays till easter");
    say(&memory, 2, "he left early");
    let fact = json!({"id": "n1", "quote": "stays till easter", "also": [{"quote": "Caspian visits"}], "text": "Caspian is staying.",
        "about": ["Caspian"], "weight": 2, "cues": ["shop for the week"], "until": "2026-04-05"});
    let entities = json!([{"name": "Caspian", "kind": "person", "aliases": ["my nephew"]}]);
    written(
        &memory,
        10,
        json!({"facts": [fact], "entities": entities, "closed": [{"fact": "n1", "as": "ended", "quote": "left early"}]}),
    );
    let all = |memory: &Memory| (facts(memory, "superseded"), memory.call("entities", json!({})));
    let before = all(&memory);
    assert_eq!(before.1["entities"][0]["aliases"], json!(["my nephew"]));

    let (copy, path) = (Memory::new(json!({})), memory.folder().join("all.jsonl"));
    memory.call("export", json!({"path": path}));
    copy.call("import", json!({"paths": [path]}));
    assert_eq!(all(&copy), before);

    memory.close();
    let mut bytes = std::fs::read(memory.path()).unwrap();
    bytes[..4096].fill(0xff);
    std::fs::write(memory.path(), bytes).unwrap();
    memory.reopen();
    assert_eq!(all(&memory), before);
    assert!(problem(&status(&memory, 20), "recovered").is_some());
}
