//! Markdown notes, imported and kept up with.

use causeway_tests::{Memory, assert_has, assert_lacks, ctx};
use serde_json::json;

use super::{NOW, complaint, empty, import, import_twice, message, write};

#[test]
fn a_workspace_gives_its_notes_with_their_dates_and_nothing_generated() {
    let memory = empty();
    for (name, text) in [
        ("AGENTS.md", "Instructions stay unseen."),
        ("DREAMS.md", "An unseen dream."),
        ("memory/dreaming/light/2025-01-06.md", "An unseen report."),
        (
            "MEMORY.md",
            "# Home\n\n- The boiler code is K-4471.\n- The deploy key is ghp_0123456789abcdefghijklmnopqrstuvwxyz\n",
        ),
        ("memory/2025-01-05-trip.md", "We took the night train to Vienna."),
        ("memory/people/ana.md", "---\nname: Ana Reis\ntags: [family]\n---\n- Allergic to peanuts.\n"),
        ("memory/decisions/db.md", "---\ndate: November 2, 2024\n---\nPostgres for the ledger.\n"),
        ("self-improving/corrections.md", "- Run the migrations before the seeds.\n"),
    ] {
        write(&memory, &format!("work/{name}"), text);
    }
    import_twice(&memory, &["work"]);
    let stored = memory.texts().join("\n");
    for absent in ["unseen", "ghp_0123", "tags:"] {
        assert_lacks(&stored, absent);
    }
    assert_has(&stored, "K-4471");
    assert_has(&message(&memory, "Vienna")["time"].to_string(), "2025-01-05");
    assert_has(&message(&memory, "Postgres")["time"].to_string(), "2024-11-02");
    memory.settle();
    assert_has(&memory.call("facts", json!({"kind": "decision"})).to_string(), "Postgres");
    assert_has(&memory.call("facts", json!({"kind": "lesson"})).to_string(), "migrations");
    assert_has(&memory.call("profile", json!({"subject": "Ana Reis"})).to_string(), "peanuts");
}

#[test]
fn an_edited_note_replaces_its_older_text() {
    let memory = empty();
    write(&memory, "note.md", "- I live in Leeds.\n- My bike is a Brompton.\n");
    import(&memory, &["note.md"]);
    assert_has(&memory.facts("current"), "Leeds");
    write(&memory, "note.md", "- I live in Porto.\n- My bike is a Brompton.\n");
    let summary = import_twice(&memory, &["note.md"]);
    assert_eq!((&summary["added"], &summary["replaced"]), (&json!(1), &json!(1)));
    assert_lacks(&(memory.texts().join("\n") + &memory.facts("current")), "Leeds");
    assert_has(&memory.facts("current"), "Porto");
}

#[test]
fn a_note_reads_the_same_however_it_was_saved_or_says_why_not() {
    const NOTE: &str = "---\ndate: 2025-01-05\n---\n# Café\n\n- 我住在杭州。\n- Zoë has the key.\n";
    let stored = |bytes: Vec<u8>| {
        let memory = empty();
        write(&memory, "note.md", bytes);
        import(&memory, &["note.md"]);
        (memory.texts(), message(&memory, "杭州")["time"].clone())
    };
    let windows = format!("\u{feff}{}", NOTE.replace('\n', "\r\n"));
    let clean = stored(NOTE.into());
    assert_eq!(stored(windows.encode_utf16().flat_map(u16::to_le_bytes).collect()), clean);
    assert_eq!(stored(windows.into()), clean);

    let memory = empty();
    write(&memory, "latin.md", b"Zo\xeb has the key.");
    assert_has(&complaint(&memory, "latin.md"), "save it as UTF-8");
}

#[test]
fn the_running_plugin_keeps_up_with_notes_and_tasks() {
    let memory = Memory::new(json!({"sync": {"beads": ["shop"]}}));
    let task = json!({"id": "sh-1", "title": "Renew the TLS certificate", "status": "open", "priority": 1, "created_at": "2025-05-01T10:00:00Z"});
    write(&memory, ".openclaw/workspace/shop/.beads/issues.jsonl", task.to_string());
    for (hour, code) in [(10, "K-4471"), (11, "K-90210")] {
        write(&memory, ".openclaw/workspace/MEMORY.md", format!("The boiler code is {code}."));
        memory.call("tick", json!({"now": format!("2025-05-30T{hour}:00:00Z")}));
        memory.settle();
        let anchor = memory.anchor(ctx::owner("s"), NOW, "What is the boiler code?");
        assert_eq!((anchor.contains(code), anchor.matches("K-").count()), (true, 1), "{anchor}");
    }
    assert_has(&memory.anchor(ctx::owner("s"), NOW, "What is still on my to-do list?"), "TLS certificate");
}

#[test]
fn a_note_keeps_its_date_behind_other_front_matter_and_names_a_paragraph_that_is_too_long() {
    let memory = empty();
    let front = "---\nid: 7\n---\n---\ntitle: @home: [draft\ndate: 2024-08-09\n---\n";
    write(&memory, "note.md", format!("{front}The gutter was cleared.\n\n{}", "long ".repeat(220_000)));
    assert_has(&import(&memory, &["note.md"])["problems"].to_string(), "1000000 characters");
    assert_eq!(message(&memory, "gutter")["time"], "2024-08-09T12:00:00Z");
}
