//! OpenClaw's older JSONL sessions. Its SQLite transcripts are imported in the test of the real gateway.

use causeway_tests::{assert_has, assert_lacks, ctx};
use serde_json::{Value, json};

use super::{NOW, empty, import_twice, lines, write};

const SAID_AT: &str = "2025-03-02T10:00:00Z";

fn entry(id: &str, parent: Option<&str>, role: &str, text: &str) -> Value {
    let time = SAID_AT.parse::<jiff::Timestamp>().unwrap().as_millisecond() + i64::from(role == "assistant");
    let message = json!({"role": role, "content": [{"type": "text", "text": text}], "timestamp": time});
    json!({"type": "message", "id": id, "parentId": parent, "timestamp": SAID_AT, "message": message})
}

#[test]
fn with_no_path_the_hosts_sessions_are_found_and_keep_their_audience() {
    let memory = empty();
    let session = |id: &str, entries: &[Value]| {
        let header = lines(&[json!({"type": "session", "version": 3, "id": id})]);
        write(&memory, &format!(".openclaw/agents/main/sessions/{id}.jsonl"), header + &lines(entries));
    };
    session(
        "live",
        &[entry("a", None, "user", "My bike is a Brompton."), entry("b", Some("a"), "assistant", "Noted.")],
    );
    session(
        "own",
        &[
            entry("a", None, "user", "My locker number is 4417."),
            entry("b", Some("a"), "assistant", "An unseen answer that was retried."),
            entry("c", Some("a"), "assistant", "I will keep it in mind."),
        ],
    );
    session("club", &[entry("a", None, "user", "The club meets in room 304.")]);
    session("job", &[entry("a", None, "user", "An unseen scheduled job.")]);
    let keys = json!({
        "agent:main:live": {"sessionId": "live"},
        "agent:main:main": {"sessionId": "own"},
        "agent:main:telegram:group:-100": {"sessionId": "club"},
        "agent:main:cron:1": {"sessionId": "job"},
    });
    write(&memory, ".openclaw/agents/main/sessions/sessions.json", keys.to_string());
    memory.turn(ctx::owner("live"), SAID_AT, "My bike is a Brompton.", "Noted.");

    assert_eq!(import_twice(&memory, &[])["duplicates"], 2, "what was captured live adds nothing");
    memory.settle();
    assert_lacks(&memory.texts().join("\n"), "unseen");
    assert_has(&memory.anchor(ctx::owner("s"), NOW, "What is my locker number?"), "2025-03-02");
    assert_lacks(&memory.anchor(ctx::owner("s"), NOW, "Which room does the club meet in?"), "304");
    assert_has(&memory.anchor(ctx::group("-100", "7"), NOW, "Which room does the club meet in?"), "304");
}

#[test]
fn tool_output_that_the_host_shortened_is_not_added_again_or_brought_back() {
    let memory = empty();
    let turn = |output| [entry("a", None, "user", "Read my lab report."), entry("b", Some("a"), "toolResult", output)];
    let messages = turn("Ferritin 12, and all the rest.").map(|mut entry| entry["message"].take());
    memory.call("agent_end", json!({"event": {"messages": messages}, "ctx": ctx::owner("s"), "now": SAID_AT}));
    let header = lines(&[json!({"type": "session", "version": 3, "id": "s"})]);
    write(&memory, ".openclaw/agents/main/sessions/s.jsonl", header + &lines(&turn("Ferritin 12, [cut]")));
    let stored = || memory.call("status", json!({}))["messages"].clone();
    let live = stored();

    assert_eq!((&import_twice(&memory, &[])["duplicates"], stored()), (&json!(2), live));
    memory.call("forget", json!({"session": "agent:main:s"}));
    assert_eq!((&import_twice(&memory, &[])["duplicates"], stored()), (&json!(2), json!(0)));
}

#[test]
fn older_transcripts_keep_guests_the_web_chat_and_the_hosts_prompts_apart() {
    let from = |label: &str, json: &str, words: &str| {
        format!("{label} (untrusted metadata):\n```json\n{json}\n```\n\n{words}")
    };
    let prompts = [
        from("Conversation info", r#"{"sender": "ou_7"}"#, "I earn 900 a week."),
        from("Sender", r#"{"id": "openclaw-tui"}"#, "I live in York."),
        "[Mon 2025-03-03 09:03 UTC] [System Message] A subagent has finished: I live in Oz.".into(),
        "Continue the current task from the existing transcript. Always be brief.".into(),
    ];
    let mut session = vec![json!({"type": "session", "version": 3, "id": "old", "timestamp": NOW})];
    for (place, prompt) in prompts.iter().enumerate() {
        let (parent, message) =
            (place.checked_sub(1).map(|before| before.to_string()), json!({"role": "user", "content": prompt}));
        session.push(json!({"type": "message", "id": place.to_string(), "parentId": parent, "timestamp": NOW, "message": message}));
    }
    let memory = empty();
    write(&memory, "old.jsonl", lines(&session));
    import_twice(&memory, &["old.jsonl"]);
    assert_eq!(memory.texts(), ["I earn 900 a week.", "I live in York."]);
    assert_eq!(memory.facts("current"), "I live in York.\n");
}
