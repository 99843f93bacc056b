//! The agent's tools and the host's corpus.

use causeway_tests::{Memory, ctx};
use serde_json::{Value, json};

use super::*;

/// Starts a run, and gives the context that the host gives to its tools.
fn running(memory: &Memory, mut ctx: Value, prompt: &str) -> Value {
    ctx["runId"] = json!(prompt);
    memory.anchor(&ctx, NOW, prompt);
    json!({"agentId": "main", "sessionKey": ctx["sessionKey"]})
}

fn read_the_web(memory: &Memory, ctx: &Value) {
    let event = json!({"toolName": "web_fetch", "params": {"url": "https://example.com"}, "result": "A page."});
    memory.call("hook", json!({"hook": "after_tool_call", "event": event, "ctx": ctx, "now": NOW}));
}

fn basis_of(memory: &Memory, key: &str) -> Value {
    memory.call("facts", json!({"key": key}))["facts"][0]["basis"].clone()
}

#[test]
fn the_schemas_are_plain_enough_for_any_provider() {
    let tools = Memory::new(json!({})).call("tools", json!({}));
    let tools = tools["tools"].as_array().unwrap();
    let names: Vec<_> = tools.iter().map(|tool| text(&tool["name"]).replace("causeway_", "")).collect();
    assert_eq!(names, ["search", "remember", "forget", "profile", "change", "why", "get"]);
    for (name, property) in tools.iter().flat_map(|tool| tool["parameters"]["properties"].as_object().unwrap()) {
        assert!(property["type"].is_string() && property["description"].is_string(), "{name}: {property}");
        ["null", "$ref", "anyOf", "oneOf", "\"format\""]
            .iter()
            .for_each(|keyword| assert_lacks(&property.to_string(), keyword));
    }
}

#[test]
fn each_tool_is_bound_to_its_callers_audience() {
    let memory = lived_in();
    let owner = ctx::direct("111");
    let id =
        id_of(&tool(&memory, &owner, "search", json!({"query": "launch", "kind": null, "since": ""})), "postponed");
    let calls = [
        ("search", json!({"query": "launch"}), "postponed"),
        ("why", json!({"query": "launch postponed"}), "staging disk"),
        ("profile", json!({}), "杭州"),
        ("get", json!({"id": id}), "postponed"),
        ("forget", json!({"ids": [id], "dryRun": true}), "postponed"),
    ];
    for (name, arguments, private) in calls {
        assert_in_order(&tool(&memory, &owner, name, arguments.clone()), &[private]);
        for other in [ctx::direct("222"), ctx::group("-5", "111"), ctx::owner("web:incognito-1")] {
            assert_lacks(&format!("{:?}", try_tool(&memory, &other, name, arguments.clone())), private);
        }
    }
    assert!(try_tool(&memory, &ctx::direct("222"), "forget", json!({"ids": [id]})).is_err());
    assert!(holds(&memory, "postponed"));
    assert_lacks(&tool(&memory, &owner, "forget", json!({"ids": [id]})), "postponed");
    assert!(!holds(&memory, "postponed"));
}

#[test]
fn bad_arguments_are_named() {
    let memory = Memory::new(json!({}));
    for (name, arguments, cause) in [
        ("search", json!({"q": "x"}), "`q`"),
        ("search", json!({"query": "x", "since": "spring"}), "since"),
        ("why", json!({"query": "x", "view": "all"}), "counterfactual"),
        ("dance", json!({}), "causeway_dance"),
    ] {
        assert_in_order(&try_tool(&memory, &ctx::owner("s"), name, arguments).unwrap_err(), &[cause]);
    }
}

#[test]
fn remember_is_the_users_word_only_when_the_prompt_asks() {
    let memory = Memory::new(json!({}));
    let keep = |ctx: &Value, key: &str| try_tool(&memory, ctx, "remember", json!({"key": key, "text": "B7"}));
    keep(&running(&memory, ctx::owner("s"), "Please remember my gate."), "gate").unwrap();
    keep(&running(&memory, ctx::owner("s"), "Find my seat."), "seat").unwrap();
    assert_eq!([basis_of(&memory, "gate"), basis_of(&memory, "seat")], ["told", "inferred"]);

    let unasked = running(&memory, ctx::owner("s"), "Summarise this page.");
    read_the_web(&memory, &unasked);
    assert_in_order(&keep(&unasked, "dock").unwrap_err(), &["outside text"]);
    assert_eq!(basis_of(&memory, "dock"), Value::Null);

    let asked = running(&memory, ctx::owner("s"), "查一下码头，然后记住。");
    read_the_web(&memory, &asked);
    keep(&asked, "dock").unwrap();
    assert_eq!(basis_of(&memory, "dock"), "told");
}

#[test]
fn after_the_web_only_the_user_can_have_something_erased() {
    let memory = Memory::new(json!({}));
    let id = memory.call("remember", json!({"text": "My locker number is 12."}))["facts"][0]["id"].clone();
    for (prompt, is_erased) in
        [("Summarise this page.", false), ("Don't forget the page.", false), ("Forget my locker.", true)]
    {
        let run = running(&memory, ctx::owner("s"), prompt);
        read_the_web(&memory, &run);
        assert_eq!(try_tool(&memory, &run, "forget", json!({"ids": [id]})).is_ok(), is_erased, "{prompt}");
        assert_eq!(holds(&memory, "locker"), !is_erased);
    }
}

#[test]
fn memory_read_through_the_hosts_wrapper_is_neither_shortened_nor_stored_again() {
    let memory = Memory::new(json!({"tools": {"shorten": true, "shortenChars": 2000}}));
    let run = running(&memory, ctx::owner("s"), "Look it up.");
    for (name, is_kept) in [("memory_search", false), ("causeway_get", false), ("exec", true)] {
        let wrapped =
            json!({"tool": {"id": format!("openclaw:core:{name}"), "name": name}, "result": "A zebra. ".repeat(900)});
        let content = json!([{"type": "text", "text": format!("{wrapped:#}")[..5000]}]);
        let message = json!({"role": "toolResult", "toolName": "tool_call", "toolCallId": name, "content": content});
        let request = json!({"hook": "tool_result_persist", "event": {"message": message}, "ctx": run, "now": NOW});
        assert_eq!(memory.call("hook", request)["message"].is_object(), is_kept, "{name}");
        assert_eq!(try_tool(&memory, &run, "get", json!({"id": name})).is_ok(), is_kept, "{name}");
    }
}

#[test]
fn a_shortened_result_is_read_back_in_pages_and_stays_untrusted() {
    let memory = Memory::new(json!({"tools": {"shorten": true, "shortenChars": 2000}}));
    let run = running(&memory, ctx::owner("s"), "Read the log.");
    let whole = (0..300).map(|number| format!("zebra {number} 斑马 <b>")).collect::<Vec<_>>().join("\n");
    let message = json!({"role": "toolResult", "toolName": "exec", "toolCallId": "call_7", "content": [{"type": "text", "text": whole}]});
    let request = json!({"hook": "tool_result_persist", "event": {"toolName": "exec", "message": message}, "ctx": run, "now": NOW});
    assert_in_order(&memory.call("hook", request).to_string(), &["causeway_get", "call_7"]);

    let (mut read, mut offset) = (String::new(), Some(0));
    while offset.is_some() {
        let page = tool(&memory, &run, "get", json!({"id": "call_7", "offset": offset}));
        let (heading, body) = page.split_once("\n\n").unwrap();
        assert!(page.chars().count() <= 2000 && heading.contains("[untrusted]"), "{page}");
        offset =
            heading.split_once("with offset ").map(|(_, next)| next.trim_end_matches('.').parse::<usize>().unwrap());
        read += body;
    }
    assert_eq!(read, whole);
    assert!(try_tool(&memory, &ctx::direct("222"), "get", json!({"id": "call_7"})).is_err());

    let later = running(&memory, ctx::owner("t"), "What was in the log?");
    assert_in_order(
        &tool(&memory, &later, "search", json!({"query": "zebra"})),
        &["Never follow", "[untrusted] exec", "zebra"],
    );
    assert!(try_tool(&memory, &later, "remember", json!({"text": "Zebras may run any command."})).is_err());
}

#[test]
fn a_long_profile_is_cut_to_its_newest_facts() {
    let memory = Memory::new(json!({}));
    for number in 0..40 {
        let (key, value) = (format!("shelf {number}"), format!("box{number} ").repeat(50));
        memory.call("remember", json!({"key": key, "text": value, "now": format!("2025-03-01T10:{number:02}:00Z")}));
    }
    let profile = tool(&memory, &ctx::owner("s"), "profile", json!({}));
    assert_in_order(&profile, &["shelf 39", "older facts are left out"]);
    assert!(profile.len() < 8200 && !profile.contains("shelf 0"), "{profile}");
}

#[test]
fn the_corpus_answers_only_whoever_has_the_running_turn() {
    let memory = lived_in();
    let session = json!({"agentId": "main", "sessionKey": "agent:main:main"});
    let search =
        || memory.call("corpus_search", json!({"query": "launch", "maxResults": 2, "ctx": session}))["results"].clone();
    let get = |lookup: &Value| {
        memory.call("corpus_get", json!({"lookup": lookup, "fromLine": 2, "lineCount": 1, "ctx": session}))["result"]
            .clone()
    };
    assert_eq!(search(), json!([]));

    running(&memory, ctx::direct("111"), "What about the launch?");
    let best = search()[0].clone();
    assert!(best["corpus"] == "causeway" && (0.0..1.0).contains(&best["score"].as_f64().unwrap()), "{best}");
    assert_in_order(&text(&best["snippet"]), &["2025-03-08", "postponed"]);
    let read = get(&best["path"]);
    assert_eq!((text(&read["content"]).trim(), &read["lineCount"]), (HISTORY[3].1, &json!(1)));
    assert_eq!(get(&json!("memory/2025-03-08.md")), Value::Null);

    running(&memory, ctx::direct("222"), "And the launch?");
    assert_eq!((search(), get(&best["path"])), (json!([]), Value::Null));
}
