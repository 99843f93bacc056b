//! `causeway mcp` under the official TypeScript SDK's client.

use std::process::Command;

use causeway_tests::{Memory, node, root, run};
use serde_json::{Value, json};

use super::*;

#[test]
fn a_real_client_uses_the_same_brain() {
    let memory = lived_in();
    let id = &memory.call("search", json!({"query": "Priya"}))["hits"][0]["id"];
    let calls = json!([
        {"name": "causeway_why", "arguments": {"query": "launch postponed", "view": "chain"}},
        {"name": "causeway_remember", "arguments": {"key": "build server", "text": "kestrel"}},
        {"name": "causeway_search", "arguments": {"query": "build server"}},
        {"name": "causeway_remember", "arguments": {"key": "locker number", "text": "99"}},
        {"name": "causeway_forget", "arguments": {"ids": [id]}},
        {"name": "causeway_search", "arguments": {"limit": "many"}},
        {"name": "causeway_profile"},
    ]);
    let (server, mut client) = (memory.command(&[]), Command::new(node()));
    client.arg(root().join("tests/openclaw/mcp-client.js")).arg(calls.to_string()).arg(server.get_program());
    let session: Value = serde_json::from_str(&run(client.arg(memory.folder().join(".openclaw")))).unwrap();

    assert_eq!(session["server"]["name"], "causeway");
    let own = memory.call("tools", json!({}));
    for (at, tool) in own["tools"].as_array().unwrap().iter().enumerate() {
        assert_eq!(
            (&session["tools"][at]["name"], &session["tools"][at]["inputSchema"]),
            (&tool["name"], &tool["parameters"])
        );
        assert_eq!(
            session["tools"][at]["annotations"]["destructiveHint"],
            ["causeway_forget", "causeway_change"].contains(&text(&tool["name"]).as_str())
        );
    }
    let expected = ["staging disk", "Remembered", "kestrel", "Held", "Erased 1 turn", "limit", "杭州"];
    for (at, words) in expected.into_iter().enumerate() {
        assert_in_order(&text(&session["results"][at]["content"][0]["text"]), &[words]);
        assert_eq!(session["results"][at]["isError"], words == "limit");
    }
    assert_eq!(memory.call("facts", json!({"key": "build server"}))["facts"][0]["basis"], "inferred");
    assert!(!holds(&memory, "Priya"));
}

#[test]
fn the_server_ends_quietly_when_its_client_goes() {
    assert_eq!(Memory::new(json!({})).cli(&["mcp"]), "");
}
