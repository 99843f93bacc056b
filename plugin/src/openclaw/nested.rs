//! Tool calls that a run's messages do not show as such: those that Code Mode's cells make, and those of a
//! command such as Claude CLI.

use causeway_core::text;
use jiff::Timestamp;
use serde_json::{Value, json};

use super::entry::{Entry, Tool};

/// The type of the host's own record of a nested call.
const RECORD: &str = "openclaw.nested-tool.v1";
/// Bytes of results that are kept while a run lasts. A cell can make thousands of calls.
const MOST_BYTES: usize = 2 << 20;

/// A finished call.
#[derive(Clone, Debug)]
pub(crate) struct Called {
    pub id: String,
    pub name: String,
    pub result: String,
    /// What it said to the user.
    pub sent: Option<String>,
    pub failed: bool,
    pub reads_outside: bool,
    pub time: Timestamp,
}

impl Called {
    /// `result` has the shape of a tool's message, or is whatever the tool returned.
    pub(super) fn new(id: &str, tool: Tool, result: &Value, failed: bool, time: Timestamp) -> Self {
        let shown =
            Entry(json!({"content": result["content"], "details": result["details"], "isError": result["isError"]}));
        let text = match result {
            Value::String(text) => text.clone(),
            Value::Null => String::new(),
            _ if result["content"].is_null() => result.to_string(),
            _ => shown.text(),
        };
        let failed = failed || shown.has_failed();
        Self {
            id: id.into(),
            name: tool.name.into(),
            sent: tool.sends().filter(|_| !failed).map(Into::into),
            reads_outside: tool.reads_outside(&result.to_string()),
            result: if tool.reads_memory() { String::new() } else { text },
            failed,
            time,
        }
    }

    fn recorded(entry: &Entry, now: Timestamp) -> Option<Self> {
        let call = Some(&entry.0["details"]).filter(|_| entry.field("customType") == RECORD)?;
        let (id, tool) = (call["toolCallId"].as_str()?, Tool::new(call["toolName"].as_str()?, &call["input"]));
        Some(Self::new(id, tool, &call["result"], call["isError"] == true, entry.time().unwrap_or(now)))
    }

    pub(super) fn tool(&self) -> Tool<'_> {
        Tool { name: &self.name, arguments: &Value::Null }
    }
}

/// The calls that the tool hooks told of, in the order of ending.
#[derive(Clone, Debug, Default)]
pub(crate) struct Calls {
    pub(super) list: Vec<Called>,
    bytes: usize,
}

impl Calls {
    pub(super) fn push(&mut self, mut called: Called, most_chars: usize) {
        // The margin lets a secret that straddles the limit be recognised.
        let kept =
            if self.bytes < MOST_BYTES { text::head(&called.result, most_chars.saturating_add(4096)) } else { "" };
        called.result = kept.into();
        self.bytes += called.result.len();
        self.list.push(called);
    }
}

/// The calls beneath those that the messages show. The hooks have them whole; a stored session has the host's records.
pub(super) fn hidden(entries: &[Entry], heard: &[Called], now: Timestamp) -> Vec<Called> {
    let shown: Vec<_> = entries.iter().flat_map(Entry::calls).collect();
    let was_heard: std::collections::HashSet<_> = heard.iter().map(|called| called.id.as_str()).collect();
    let recorded = entries
        .iter()
        .filter_map(|entry| Called::recorded(entry, now))
        .filter(|called| !was_heard.contains(called.id.as_str()));
    // Behind the host's `tool_call` wrapper, a call is told of twice, under two ids.
    let is_shown = |called: &Called| {
        shown.iter().any(|(id, tool)| *id == called.id || (tool.name == called.name && !tool.runs_code()))
    };
    heard.iter().cloned().chain(recorded).filter(|called| !is_shown(called)).collect()
}
