//! Two agents on two providers: one on a Claude CLI log-in, and one on a local model.

use std::fs;

use causeway_tests::openclaw::{OpenClaw, eventually};
use serde_json::{Value, json};

use super::{assert_has, assert_lacks, facts_with, said_earlier, stored};

/// What the stand-in for `claude` noted that has this field.
fn given_to_claude(host: &OpenClaw, field: &str) -> Vec<Value> {
    let notes = fs::read_to_string(host.home().join("claude.jsonl")).unwrap_or_default();
    notes
        .lines()
        .filter_map(|line| serde_json::from_str::<Value>(line).ok())
        .filter(|note| note[field].is_string())
        .collect()
}

#[test]
fn claude_cli_remembers_and_reviews_and_each_agent_keeps_to_its_own_provider() {
    let claude = "anthropic/claude-opus-5";
    let key = json!({"source": "file", "provider": "keys", "id": "/review"});
    let keys = tempfile::NamedTempFile::new().unwrap();
    fs::write(&keys, r#"{"review": "unused"}"#).unwrap();
    let host = OpenClaw::new(json!({
        "models": {"mode": "merge"},
        "agents": {
            "defaults": {"model": {"primary": claude}, "models": {claude: {"agentRuntime": {"id": "claude-cli"}}}},
            "entries": {"main": {"default": true}, "diary": {"model": "mock/main"}},
        },
        "secrets": {"providers": {"keys": {"source": "file", "path": keys.path(), "mode": "json"}}},
        "plugins": {
            "allow": ["anthropic", "memory-core"],
            "entries": {"causeway": {"config": {"anchor": {"deadlineMs": causeway_tests::PATIENCE_MS}, "review": {"apiKey": key}}}},
        },
    }));
    let changes = host.causeway(&["setup"])["changes"].to_string();
    assert_has(&changes, "allowAgentIdOverride");
    assert_lacks(&changes, "contextEngine");
    said_earlier(
        &host,
        json!({"sessionKey": "agent:main:earlier"}),
        &["Always answer in metric units.", "My locker number is 4417."],
    );
    said_earlier(&host, json!({"sessionKey": "agent:diary:earlier"}), &["I am allergic to walnuts."]);

    let gateway = host.gateway();
    for prompt in ["What is my locker number?", "Tell me my locker number again.", "Read me that web page."] {
        gateway.tell("main", "chat", prompt);
    }
    let turns = given_to_claude(&host, "prompt");
    assert_has(turns[0]["system"].as_str().unwrap(), "metric units");
    assert_has(turns[0]["context"].as_str().unwrap(), "4417");
    assert_lacks(turns[1]["context"].as_str().unwrap(), "4417");

    eventually("the last turn to be stored", || stored(&host).contains("pier 9").then_some(()));
    assert_has(&stored(&host), "user: What is my locker number?\nassistant: Noted. I deployed");
    let best = |words: &str| host.causeway(&["search", words])["hits"][0]["trusted"].clone();
    assert_eq!([best("deployed billing service"), best("ferry pier")], [true, false]);

    let approved = |agent: &str, words: &str| {
        let facts = host.causeway(&["--agent", agent, "facts"])["facts"].as_array().unwrap().clone();
        facts.into_iter().find(|fact| fact["verdict"] == "approved" && fact["text"].as_str().unwrap().contains(words))
    };
    eventually("both reviews", || approved("main", "4417").and(approved("diary", "walnuts")));
    assert_eq!(facts_with(&host, "billing"), [] as [Value; 0]);
    let to_claude = Value::from(given_to_claude(&host, "review")).to_string();
    let to_local: String = host.model.reviews().iter().map(|review| review.prompts()).collect();
    assert_eq!([to_claude.contains("4417"), to_claude.contains("walnuts")], [true, false]);
    assert_eq!([to_local.contains("4417"), to_local.contains("walnuts")], [false, true]);
    gateway.stop();
}
