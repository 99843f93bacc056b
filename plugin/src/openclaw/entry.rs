//! One of the host's messages. Its shape varies by provider and version, so it is read leniently.

use jiff::Timestamp;
use once_cell::sync::Lazy;
use regex::Regex;
use serde::Deserialize;
use serde_json::Value;

/// 1973. Anything earlier is not a time in milliseconds.
const EARLIEST: f64 = 1e11;
const WRAPPER: &str = "tool_call";

#[derive(Clone, Debug, Deserialize)]
#[serde(transparent)]
pub(super) struct Entry(pub Value);

/// A time in milliseconds or RFC 3339.
pub(super) fn time_of(value: &Value) -> Option<Timestamp> {
    let counted = value.as_f64().filter(|&count| count >= EARLIEST);
    counted.map_or_else(|| value.as_str()?.parse().ok(), |count| Timestamp::from_millisecond(count as i64).ok())
}

impl Entry {
    pub fn field(&self, name: &str) -> &str {
        self.0[name].as_str().unwrap_or_default()
    }

    /// What the host adds once a message has become history.
    pub fn stored(&self) -> &Value {
        &self.0["__openclaw"]
    }

    pub fn is_from_user(&self) -> bool {
        self.field("role") == "user" && self.0["runtimeContextCarrier"] != true
    }

    pub fn time(&self) -> Option<Timestamp> {
        time_of(&self.0["timestamp"])
    }

    fn blocks(&self, kind: &'static str) -> impl Iterator<Item = &Value> {
        self.0["content"].as_array().into_iter().flatten().filter(move |block| block["type"] == kind)
    }

    pub fn texts(&self) -> Vec<&str> {
        // Codex gives a tool's output a type of its own.
        let blocks = self.blocks("text").chain(self.blocks("toolResult"));
        let blocks = blocks.filter_map(|block| block["text"].as_str().or(block["content"].as_str()));
        self.0["content"].as_str().into_iter().chain(blocks).collect()
    }

    /// Whether it holds one text and no media.
    pub fn is_one_text(&self) -> bool {
        self.texts().len() == 1
            && self.0["content"].as_array().is_none_or(|blocks| blocks.len() == 1)
            && self.stored()["media"].is_null()
    }

    /// Whether the host marks it as read from the network, or as written after that.
    pub fn is_tainted(&self) -> bool {
        [self.stored(), &self.0]
            .iter()
            .any(|marks| marks["turnTainted"] == true || marks["resultContentSource"] == "network")
    }

    /// Whether a command such as Claude CLI wrote this reply, with tools that the host does not show.
    pub fn is_from_command(&self) -> bool {
        ["cli", "responses"].contains(&self.field("api")) || super::models::is_command(self.field("provider"))
    }

    /// For a tool's result.
    pub fn has_failed(&self) -> bool {
        let details = &self.0["details"];
        self.0["isError"] == true
            || details["status"] == "error"
            || details["exitCode"].as_i64().is_some_and(|code| code != 0)
    }

    /// For a tool's result: the call never ran, since the user spoke first.
    pub fn was_skipped(&self) -> bool {
        self.texts() == ["Skipped to process an incoming message."]
    }

    pub fn text(&self) -> String {
        self.texts().join("\n")
    }

    /// The tool that gave a result, which the host's `tool_call` wrapper names at the start of the text.
    /// Neither that JSON nor the message's `details` is whole once the host has capped a long result.
    pub fn tool(&self) -> Tool<'_> {
        static WRAPPED: Lazy<Regex> =
            Lazy::new(|| Regex::new(r#"^\{\s*"tool":\s*\{[^{}]*?"name":\s*"([^"]+)""#).expect("it is a constant"));
        let name = self.field("toolName");
        let wrapped = self.texts().first().filter(|_| name == WRAPPER).and_then(|text| WRAPPED.captures(text)?.get(1));
        Tool { name: wrapped.map_or(name, |found| found.as_str()), arguments: &Value::Null }
    }

    /// Each call's id, with the tool that it reaches and its arguments.
    pub fn calls(&self) -> impl Iterator<Item = (&str, Tool<'_>)> {
        self.blocks("toolCall").map(|call| {
            (
                call["id"].as_str().unwrap_or_default(),
                Tool::new(call["name"].as_str().unwrap_or_default(), &call["arguments"]),
            )
        })
    }
}

#[derive(Clone, Copy)]
pub(super) struct Tool<'a> {
    pub name: &'a str,
    pub arguments: &'a Value,
}

impl<'a> Tool<'a> {
    /// Looks through the host's `tool_call` wrapper.
    pub fn new(name: &'a str, arguments: &'a Value) -> Self {
        // A command reaches the host's tools over MCP.
        let name = name.strip_prefix("mcp__openclaw__").unwrap_or(name);
        match arguments["id"].as_str().filter(|_| name == WRAPPER) {
            Some(id) => Self { name: id.rsplit(':').next().unwrap_or(id), arguments: &arguments["args"] },
            None => Self { name, arguments },
        }
    }

    /// Whether it runs code that can call other tools. The shell's tool is an `exec` too, and takes a command.
    pub fn runs_code(self) -> bool {
        ["wait", "tool_search_code"].contains(&self.name) || (self.name == "exec" && self.arguments["code"].is_string())
    }

    /// What it says to the user.
    pub fn sends(self) -> Option<&'a str> {
        self.arguments["message"].as_str().filter(|_| self.name == "message" && self.arguments["action"] == "send")
    }

    pub fn forgets(self) -> bool {
        self.name == "causeway_forget"
    }

    /// Its result is memory already, which must not feed on itself.
    pub fn reads_memory(self) -> bool {
        self.name.starts_with("causeway_") || ["memory_search", "memory_get"].contains(&self.name)
    }

    /// Whether its result is text that a stranger could have written.
    pub fn reads_outside(self, result: &str) -> bool {
        static OUTSIDE: Lazy<[Regex; 4]> = Lazy::new(|| {
            [
                r"(?i)web|fetch|brows|https?|url|crawl|scrape|mail|rss|feed|search|tavily|playwright",
                r"(?i)^(?:memory|causeway|sessions?|tool|files?|code|skills?)_|^(?:write|edit|apply_patch|message)$",
                r#"(?i)\b(?:curl|wget|lynx|w3m|Invoke-WebRequest)\b|\bgh (?:issue|pr|api)\b|https?://"#,
                r"(?i)\b(?:(?:curl|wget)\b[^|;&.]*?)?(?:https?://)?(?:localhost|127\.0\.0\.1)\b",
            ]
            .map(|pattern| Regex::new(pattern).expect("it is a constant"))
        });
        let [name, local_name, arguments, loopback] = &*OUTSIDE;
        let reaches_out =
            || name.is_match(self.name) || arguments.is_match(&loopback.replace_all(&self.arguments.to_string(), ""));
        // A web page is no safer for having been stored.
        let is_marked =
            ["EXTERNAL_UNTRUSTED_CONTENT", "[untrusted]", "memory, untrusted"].iter().any(|mark| result.contains(mark));
        is_marked || (!local_name.is_match(self.name) && reaches_out())
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn the_web_is_told_from_local_tools() {
        for (name, arguments, is_outside) in [
            ("web_search", json!({}), true),
            ("tool_call", json!({"id": "openclaw:core:browser", "args": {}}), true),
            ("exec", json!({"command": "curl -s example.org"}), true),
            ("pdf", json!({"pdf": "https://example.org/a.pdf"}), true),
            ("exec", json!({"command": "curl -s http://localhost:8080/health"}), false),
            ("exec", json!({"command": "cargo test"}), false),
            ("write", json!({"content": "see https://example.org"}), false),
            ("memory_search", json!({}), false),
        ] {
            assert_eq!(Tool::new(name, &arguments).reads_outside(""), is_outside, "{name} {arguments}");
        }
    }
}
