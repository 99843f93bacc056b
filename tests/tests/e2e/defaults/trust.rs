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

const REPEATED: [(&str, &str); 3] = [
    ("my wifi password is Kestrel-19", "Noted."),
    ("Off the record: the NAS password is Heron-4410", "Understood."),
    ("Does Kestrel-19 open the biopsy folder?", "No, but Heron-4410 does."),
];

/// Imports the host's transcript of those turns, one a day.
fn import_repeated(memory: &Memory, since: Option<String>) -> Value {
    let messages = (1..)
        .zip(REPEATED)
        .flat_map(|(number, (prompt, reply))| [(number, said("user", prompt)), (number, said("assistant", reply))]);
    let folder = memory.folder().join(".openclaw/agents/main/sessions");
    fs::create_dir_all(&folder).unwrap();
    fs::write(folder.join("s.jsonl"), transcript(messages)).unwrap();
    fs::write(folder.join("sessions.json"), json!({"agent:main:chat": {"sessionId": "s"}}).to_string()).unwrap();
    memory.call("import", json!({"paths": [folder.join("s.jsonl")], "since": since}))
}

#[test]
fn a_secret_is_masked_when_a_later_turn_repeats_it_and_an_import_agrees() {
    let (memory, ingested) = (told(&[]), told(&[]));
    for (number, (prompt, reply)) in (1..).zip(REPEATED) {
        memory.turn(ctx::owner("chat"), &day(number), prompt, reply);
        let given = [("user", prompt), ("assistant", reply)]
            .map(|(role, text)| json!({"id": text, "session": "s", "role": role, "speaker": role, "text": text, "time": day(number)}));
        ingested.call("ingest", json!({"messages": given}));
    }
    let live = memory.texts();
    assert_eq!(live[2..], ["Does [secret] open the biopsy folder?", "No, but [secret] does."]);
    assert_eq!(ingested.texts(), live);
    for (since, duplicates) in [(None, 4), (Some(day(3)), 2)] {
        assert_eq!(import_repeated(&memory, since)["duplicates"], duplicates);
        assert_eq!(memory.texts(), live);
    }

    run_with(&memory, &day(4), "Save the first.", ("causeway_remember", json!({"text": "Home: Kestrel-19"})), "Saved.");
    assert_has(&everything(&memory), "Home: [secret]");
}

#[test]
fn what_was_forgotten_with_a_secret_unmasked_does_not_return_masked() {
    let mut memory = told(&[]);
    let mut last = Value::Null;
    for (number, (prompt, reply)) in (1..).zip(REPEATED) {
        memory.reopen();
        last = memory.turn(ctx::owner("chat"), &day(number), prompt, reply);
    }
    assert_eq!(last["captured"][0]["text"], REPEATED[2].0, "a new process does not know the secret");
    memory.call("forget", json!({"ids": [last["captured"][0]["id"]]}));
    assert_eq!(import_repeated(&memory, None)["added"], 0);
    assert_lacks(&everything(&memory), "biopsy");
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
