//! ChatGPT, Claude.ai and Claude Code.

use std::io::{Cursor, Write};

use causeway_tests::assert_has;
use serde_json::{Value, json};
use zip::{ZipWriter, write::SimpleFileOptions};

use super::{complaint, empty, import, import_twice, lines, message, write};

fn node(parent: &str, role: &str, second: f64, content: Value) -> Value {
    json!({"parent": parent, "message": {"author": {"role": role}, "create_time": 1_700_000_000.0 + second, "content": content}})
}

fn text(words: &str) -> Value {
    json!({"content_type": "text", "parts": [words]})
}

fn chatgpt() -> Value {
    let spoken = json!([{"content_type": "image_asset_pointer"}, {"content_type": "audio_transcription", "text": "我对花生过敏。"}]);
    let mut mapping = json!({
        "root": {"parent": null, "message": null},
        "context": node("root", "user", 0.0, json!({"content_type": "user_editable_context", "user_profile": "unseen"})),
        "hidden": node("context", "user", 0.5, text("unseen")),
        "draft": node("hidden", "user", 90.0, text("unseen, since it was edited away")),
        "prompt": node("hidden", "user", 1.25, text("I live in Porto.")),
        "thought": node("prompt", "assistant", 2.0, json!({"content_type": "thoughts", "thoughts": [{"content": "unseen"}]})),
        "call": node("thought", "assistant", 3.0, text("unseen")),
        "result": node("call", "tool", 4.0, text("unseen")),
        "answer": node("result", "assistant", 5.0, text("Porto is rainy.\u{e200}cite\u{e202}turn0search1\u{e201}")),
        "voice": node("answer", "user", 6.0, json!({"content_type": "multimodal_text", "parts": spoken})),
    });
    mapping["hidden"]["message"]["metadata"] = json!({"is_visually_hidden_from_conversation": true});
    mapping["call"]["message"]["recipient"] = json!("python");
    json!({"id": "c1", "title": null, "create_time": 1_700_000_000.5, "current_node": "voice", "mapping": mapping})
}

const SAID: [&str; 3] = ["I live in Porto.", "Porto is rainy.", "我对花生过敏。"];

fn zipped(files: &[(&str, String)]) -> Vec<u8> {
    let mut zip = ZipWriter::new(Cursor::new(Vec::new()));
    for (name, contents) in files {
        zip.start_file(*name, SimpleFileOptions::default()).unwrap();
        zip.write_all(contents.as_bytes()).unwrap();
    }
    zip.finish().unwrap().into_inner()
}

#[test]
fn chatgpt_gives_the_prose_of_the_live_branch_from_a_zip_a_folder_or_a_file() {
    let memory = empty();
    let secret =
        json!({"id": "c2", "is_do_not_remember": true, "mapping": {"a": node("", "user", 0.0, text("unseen"))}});
    let parts = [
        ("conversations-000.json", json!([secret]).to_string()),
        ("conversations-001.json", json!({"conversations": [chatgpt()]}).to_string()),
        ("file-1/attached.md", "I am an unseen attachment.".into()),
        ("user.json", "{}".into()),
    ];
    write(&memory, "export.zip", zipped(&parts));
    let summary = import_twice(&memory, &["export.zip", "--keep-all"]);
    assert_eq!(memory.texts(), SAID);
    assert_eq!((&summary["skipped"]["private"], &summary["skipped"]["otherBranch"]), (&json!(1), &json!(1)));
    assert_eq!(message(&memory, "I live")["time"], "2023-11-14T22:13:21.25Z");
    assert_eq!(message(&memory, "rainy")["trusted"], false, "it cites the web");

    parts.iter().for_each(|(name, contents)| drop(write(&memory, &format!("unpacked/{name}"), contents)));
    for path in ["unpacked", "unpacked/conversations-001.json"] {
        let again = import(&memory, &[path, "--keep-all"]);
        assert_eq!((&again["added"], &again["duplicates"]), (&json!(0), &json!(3)));
    }
}

#[test]
fn slight_conversations_are_left_out_and_counted() {
    let memory = empty();
    write(&memory, "conversations.json", json!([chatgpt()]).to_string());
    assert_eq!(import(&memory, &["conversations.json"])["skipped"]["tooShort"], 1);
    assert_eq!(import(&memory, &["conversations.json", "--min-turns", "3"])["skipped"]["fewTurns"], 1);
    assert!(memory.texts().is_empty());
    assert_eq!(import(&memory, &["conversations.json", "--min-length", "10"])["added"], 3);
}

#[test]
fn a_zip_that_was_cut_short_is_named() {
    let (memory, zip) = (empty(), zipped(&[("conversations.json", json!([chatgpt()]).to_string())]));
    write(&memory, "export.zip", &zip[..zip.len() / 2]);
    assert_has(&complaint(&memory, "export.zip"), "downloaded in full");
}

#[test]
fn claude_gives_the_newest_branch_and_its_text_blocks() {
    let memory = empty();
    let said = |id: &str, parent: &str, sender: &str, minute: u8, words: &str| {
        let time = format!("2024-05-01T10:0{minute}:00.123456Z");
        json!({"uuid": id, "parent_message_uuid": parent, "sender": sender, "created_at": time, "text": words})
    };
    let mut first = said("a", "00000000-0000-4000-8000-000000000000", "human", 0, "unseen I keep bees.");
    first["content"] =
        json!([{"type": "injected_prompt_block", "text": "unseen"}, {"type": "text", "text": "I keep bees."}]);
    let messages = [
        first,
        said("retried", "a", "assistant", 2, "How many hives?"),
        said("dropped", "a", "assistant", 1, "unseen"),
        said("b", "retried", "human", 3, "Four."),
    ];
    write(&memory, "conversations.json", json!([{"uuid": "c", "name": "Bees", "chat_messages": messages}]).to_string());
    import_twice(&memory, &["conversations.json", "--keep-all"]);
    assert_eq!(memory.texts(), ["I keep bees.", "How many hives?", "Four."]);

    write(
        &memory,
        "manifest.json",
        json!({"data_files": [{"category": "conversations", "export_url": "…"}]}).to_string(),
    );
    assert_has(&complaint(&memory, "manifest.json"), "download the conversations zip");
}

#[test]
fn claude_code_gives_what_was_said_and_not_its_machinery() {
    let memory = empty();
    let line = |role: &str, id: &str, content: Value| {
        let message = json!({"id": (role == "assistant").then_some("msg_1"), "content": content});
        json!({"type": role, "uuid": id, "parentUuid": null, "sessionId": "s1", "timestamp": "2025-02-03T10:00:00Z", "message": message})
    };
    let flagged = |flag: &str| {
        let mut line = line("user", flag, json!("unseen"));
        line[flag] = json!(true);
        line
    };
    let session = [
        json!({"type": "summary", "summary": "unseen", "leafUuid": "x"}),
        flagged("isMeta"),
        flagged("isCompactSummary"),
        flagged("isSidechain"),
        line(
            "user",
            "1",
            json!("<command-name>/clear</command-name>\n<local-command-stdout>unseen</local-command-stdout>"),
        ),
        line("user", "2", json!("Why does the build fail?")),
        line("assistant", "3", json!([{"type": "text", "text": "The lock file is stale."}])),
        line("assistant", "4", json!([{"type": "tool_use", "name": "Bash", "input": {"command": "unseen"}}])),
        line("user", "5", json!([{"type": "tool_result", "content": "unseen"}])),
        line("assistant", "6", json!([{"type": "text", "text": "I regenerated it."}])),
    ];
    write(&memory, ".claude/projects/-shop/s1.jsonl", lines(&session));
    write(&memory, ".claude/CLAUDE.md", "Instructions stay unseen.");
    import_twice(&memory, &[".claude"]);
    assert_eq!(memory.texts(), ["Why does the build fail?", "The lock file is stale.\n\nI regenerated it."]);
}

#[test]
fn chatgpts_saved_memories_come_in_from_a_zip_of_zips() {
    let given =
        json!({"content_type": "model_editable_context", "model_set_context": "1. [2023-05-04]. Rows on Sundays."});
    let mut mapping = json!({
        "given": node("", "assistant", 0.0, given),
        "prompt": node("given", "user", 1.0, text("I keep hens.")),
        "saved": node("prompt", "assistant", 2.0, text("The user keeps hens.")),
    });
    mapping["saved"]["message"]["recipient"] = json!("bio");
    let inner = zipped(&[(
        "conversations.json",
        json!([{"id": "c", "mapping": mapping, "current_node": "saved"}]).to_string(),
    )]);
    let mut outer = ZipWriter::new(Cursor::new(Vec::new()));
    for (name, zip) in
        [("Activity/Conversations__1.zip", inner), ("Activity/Files__1.zip", zipped(&[("a.md", "unseen".into())]))]
    {
        outer.start_file(name, SimpleFileOptions::default()).unwrap();
        outer.write_all(&zip).unwrap();
    }
    let memory = empty();
    write(&memory, "portal.zip", outer.finish().unwrap().into_inner());
    import_twice(&memory, &["portal.zip"]);
    assert_eq!(memory.texts(), ["Rows on Sundays.", "I keep hens.", "The user keeps hens."]);
    assert_eq!(message(&memory, "Rows")["time"], "2023-05-04T12:00:00Z");
}

#[test]
fn claudes_memories_and_pasted_text_come_in() {
    let pasted = json!({"uuid": "m", "sender": "human", "text": "Read it.", "attachments": [{"extracted_content": "Gate 4 is shut."}]});
    let files = [
        ("conversations.json", json!([{"uuid": "c", "chat_messages": [pasted]}]).to_string()),
        (
            "memories.json",
            json!([{"conversations_memory": "Kim rows.", "project_memories": {"p": "The loft is damp."}}]).to_string(),
        ),
    ];
    let memory = empty();
    write(&memory, "claude.zip", zipped(&files));
    import_twice(&memory, &["claude.zip", "--keep-all"]);
    assert_eq!(memory.texts(), ["Read it.", "Gate 4 is shut.", "Kim rows.", "The loft is damp."]);
    let (prompt, pasted) = (message(&memory, "Read"), message(&memory, "Gate"));
    assert_eq!((&pasted["trusted"], &pasted["turn"]), (&json!(false), &prompt["turn"]));
}

#[test]
fn claude_code_gives_queued_prompts_and_no_rewound_ones() {
    let line = |kind: &str, id: &str, parent: &str, words: &str| json!({"type": kind, "uuid": id, "parentUuid": parent, "message": {"content": words}});
    let queued = json!({"type": "queued_command", "commandMode": "prompt", "prompt": "And lint."});
    let session = [
        line("user", "1", "", "Start."),
        line("assistant", "2", "1", "Which way?"),
        line("user", "3", "2", "Left."),
        line("assistant", "4", "3", "Going left."),
        line("user", "5", "2", "Right."),
        json!({"type": "attachment", "uuid": "6", "parentUuid": "5", "attachment": queued}),
    ];
    let memory = empty();
    write(&memory, "session.jsonl", lines(&session));
    import_twice(&memory, &["session.jsonl"]);
    assert_eq!(memory.texts(), ["Start.", "Which way?", "Right.", "And lint."]);
}
