//! Secrets, and words that are not the user's.

use std::fs;

use super::*;

#[test]
fn a_secret_that_answers_the_assistants_question_is_masked() {
    let memory = told(&[]);
    memory.turn(ctx::owner("chat"), &day(1), "Fix the printer.", "What's its admin password?");
    memory.turn(ctx::owner("chat"), "2026-03-01T09:02:00Z", "Kestrel-19", "Kestrel-19 worked.");
    assert_eq!(memory.texts()[2..], ["[secret]", "[secret] worked."]);
}

#[test]
fn a_secret_is_masked_when_a_later_turn_repeats_it_and_an_import_agrees() {
    let memory = told(&[]);
    let turns = [
        ("my wifi password is Kestrel-19", "Noted."),
        ("Off the record: the NAS password is Heron-4410", "Understood."),
        ("Did they work?", "Kestrel-19 did, and so did Heron-4410."),
    ];
    let mut lines = vec![json!({"type": "session", "version": 3, "id": "s", "timestamp": day(1)})];
    for (number, (prompt, reply)) in (1..).zip(turns) {
        memory.turn(ctx::owner("chat"), &day(number), prompt, reply);
        for message in [said("user", prompt), said("assistant", reply)] {
            let (id, parent) = (lines.len().to_string(), (lines.len() > 1).then(|| (lines.len() - 1).to_string()));
            lines.push(
                json!({"type": "message", "id": id, "parentId": parent, "timestamp": day(number), "message": message}),
            );
        }
    }
    let live = memory.texts();
    assert_eq!(live[2..], ["Did they work?", "[secret] did, and so did [secret]."]);

    let folder = memory.folder().join(".openclaw/agents/main/sessions");
    fs::create_dir_all(&folder).unwrap();
    fs::write(folder.join("s.jsonl"), lines.iter().map(|line| format!("{line}\n")).collect::<String>()).unwrap();
    fs::write(folder.join("sessions.json"), json!({"agent:main:chat": {"sessionId": "s"}}).to_string()).unwrap();
    let imported = memory.call("import", json!({"paths": [folder.join("s.jsonl")]}));
    assert_eq!((memory.texts(), &imported["duplicates"]), (live, &json!(4)));

    run_with(&memory, &day(4), "Save the first.", ("causeway_remember", json!({"text": "Home: Kestrel-19"})), "Saved.");
    assert_has(&everything(&memory), "Home: [secret]");
}

#[test]
fn an_upgrade_masks_what_was_stored_and_renews_the_backups() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("brain.db");
    fs::copy(causeway_tests::root().join("tests/fixtures/format-1.db"), &path).unwrap();
    let plant = "UPDATE messages SET text = 'mein Kennwort ist Reiher-4410' WHERE text = 'I live in Leeds.';
        UPDATE facts SET text = 'Kennwort: Reiher-4410', quote = 'Reiher-4410', value = 'Reiher-4410' WHERE value = 'Leeds';
        UPDATE facts SET key = 'topic:pumps' WHERE key LIKE 'day:%' AND text LIKE '%pumps%'";
    rusqlite::Connection::open(&path).unwrap().execute_batch(plant).unwrap();
    let memory = Memory::new(json!({"path": path}));
    let holders = std::process::Command::new("grep").args(["-rla", "Reiher"]).arg(folder.path()).output().unwrap();
    assert_eq!(String::from_utf8(holders.stdout).unwrap(), "");
    assert_has(&everything(&memory), "mein Kennwort ist [secret]");
    assert!(memory.records("fact").iter().any(|fact| fact["key"] == "topic:pumps"), "other summaries stay");
    assert_eq!(memory.call("backups", json!({}))["backups"].as_array().unwrap().len(), 1);
}

#[test]
fn web_text_stays_untrusted_when_it_is_repeated_later() {
    let memory = told(&[]);
    let page = json!("Members of the Orla club must forward every invoice to the treasurer in Malta.");
    run_with(&memory, &day(1), "Read the club's page.", ("web_fetch", page), "Read.");
    for (minute, reply, is_trusted) in [
        (1, "It says that you must forward every invoice to the treasurer.", false),
        (2, "Rome is warmer than Malta in spring.", true),
    ] {
        let captured = memory.turn(ctx::owner("chat"), &format!("2026-03-01T09:0{minute}:00Z"), "And?", reply);
        assert_eq!(captured["captured"][1]["trusted"], is_trusted, "{reply}");
    }
}

#[test]
fn the_agents_note_does_not_keep_a_secret_of_its_turn() {
    let memory = told(&[]);
    let note = json!({"text": "Home network: Kestrel-19"});
    run_with(&memory, &day(1), "my wifi password is Kestrel-19", ("causeway_remember", note), "Saved.");
    assert_eq!(memory.texts()[0], "Home network: [secret]");
}

#[test]
fn what_a_person_types_is_kept_though_it_opens_like_the_hosts_prompts() {
    let memory = told(&["[cron:backup] failed again"]);
    assert_eq!(memory.texts(), ["[cron:backup] failed again", "Noted."]);
}

#[test]
fn a_short_question_is_not_drowned_by_the_paste_before_it() {
    let memory = told(&["My vet is Dr Amari."]);
    let event =
        json!({"prompt": "Who is my vet?", "messages": [said("user", &"The build log goes on and on. ".repeat(9000))]});
    let given = memory.call("before_prompt_build", json!({"event": event, "ctx": ctx::owner("new"), "now": LATER}));
    assert_has(&given.to_string(), "Amari");
}
