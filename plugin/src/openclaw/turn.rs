//! The current run's messages as a `Turn`.

use std::collections::HashMap;

use causeway_brain::{Draft, Role, ToolUse, Turn};
use jiff::Timestamp;
use once_cell::sync::Lazy;
use regex::Regex;
use serde_json::value::RawValue;

use super::{Context, entry::Entry, envelope};

/// Reasoning, and the host's directives, in what the assistant wrote.
static NOT_SAID: Lazy<Regex> = Lazy::new(|| {
    Regex::new(r"(?s)<think(?:ing)?>.*?</think(?:ing)?>|</?final>|\[\[ ?(?:reply_to|audio_as_voice)[^\]]*\]\]|^\s*(?:NO_REPLY|HEARTBEAT_OK)\s*$")
        .expect("it is a constant")
});

/// The end of the context that this run added. Earlier messages are not even parsed.
pub(super) fn current(messages: &[&RawValue], run: &str) -> Vec<Entry> {
    let mut found: Vec<Entry> = Vec::new();
    let mut length = 0;
    for entry in messages.iter().rev().filter_map(|raw| serde_json::from_str::<Entry>(raw.get()).ok()) {
        let is_older = entry.stored()["runId"].as_str().is_some_and(|other| !run.is_empty() && other != run);
        // A prompt that steers a run follows a tool result, and the run's own prompt is not history yet.
        let was_steered = length < found.len() || entry.field("role") == "toolResult";
        let is_history = entry.is_from_user() && (entry.0["content"].is_string() || !entry.stored().is_null());
        if is_older || (length > 0 && (!was_steered || is_history || entry.field("stopReason") == "stop")) {
            break;
        }
        let opens = entry.is_from_user();
        found.push(entry);
        length = if opens { found.len() } else { length };
    }
    found.truncate(length);
    found.reverse();
    found
}

/// What is known of a run beside its messages.
pub(super) struct Reading<'a> {
    pub ctx: &'a Context,
    /// The prompt that the run started with, if it was seen.
    pub prompt: Option<&'a str>,
    /// The sender's name, in a chat that has several people.
    pub speaker: Option<Option<String>>,
    pub now: Timestamp,
}

impl Reading<'_> {
    /// The host merges a failed turn's prompt, perhaps another sender's, into the next one.
    fn own_words(&self, entry: &Entry) -> String {
        let texts = entry.texts();
        let could_be_merged = !self.ctx.sender_id.is_empty() || !entry.stored().is_null();
        let is_own = |text: &&&str| self.prompt.map_or(!could_be_merged, |prompt| prompt.contains(text.trim()));
        let Some((last, earlier)) = texts.split_last() else { return String::new() };
        earlier.iter().filter(is_own).chain([last]).copied().collect::<Vec<_>>().join("\n")
    }

    fn user_drafts(&self, entry: &Entry, time: Timestamp) -> Vec<Draft> {
        let opened = envelope::open(&self.own_words(entry));
        let mut drafts = vec![Draft::new(Role::User, opened.said, time)];
        drafts.extend(
            opened.foreign.into_iter().map(|text| Draft { trusted: false, ..Draft::new(Role::User, text, time) }),
        );
        if let Some(known) = &self.speaker {
            let name = known.as_deref().or(entry.stored()["senderName"].as_str()).or(opened.sender_name.as_deref());
            drafts.iter_mut().for_each(|draft| draft.speaker = name.unwrap_or(&self.ctx.sender_id).into());
        }
        drafts
    }

    pub fn turn(&self, run: String, entries: &[Entry]) -> Turn {
        let mut turn = Turn { run, ..Turn::default() };
        let (mut calls, mut is_tainted) = (HashMap::new(), false);
        for entry in entries {
            let time = entry.time().or(turn.drafts.last().map(|last| last.time)).unwrap_or(self.now);
            match entry.field("role") {
                "user" if entry.is_from_user() => {
                    let sender = entry.stored()["senderId"].as_str().filter(|_| !self.ctx.sender_id.is_empty());
                    if sender.is_some_and(|sender| sender != self.ctx.sender_id) {
                        break;
                    }
                    turn.drafts.extend(self.user_drafts(entry, time));
                    is_tainted |= turn.drafts.iter().any(|draft| draft.role == Role::User && !draft.trusted);
                }
                "assistant" => {
                    turn.failed = ["error", "aborted"].contains(&entry.field("stopReason"));
                    let used = entry.0["usage"]["totalTokens"].as_f64().filter(|&used| used > 0.0);
                    turn.context_use =
                        Option::zip(used, self.ctx.context_token_budget).map(|(used, budget)| used as f32 / budget);
                    calls.extend(entry.calls());
                    let sent =
                        entry.calls().filter(|(_, tool)| tool.name == "message" && tool.arguments["action"] == "send");
                    let said = entry
                        .texts()
                        .into_iter()
                        .chain(sent.filter_map(|(_, tool)| tool.arguments["message"].as_str()));
                    let said = NOT_SAID.replace_all(&said.collect::<Vec<_>>().join("\n"), "").into_owned();
                    if entry.field("stopReason") != "error" && !said.starts_with("⚠️ Agent run failed") {
                        turn.drafts.push(Draft { trusted: !is_tainted, ..Draft::new(Role::Assistant, said, time) });
                    }
                }
                "toolResult" => {
                    let tool = calls.get(entry.field("toolCallId")).copied().unwrap_or(entry.tool());
                    let result = entry.text();
                    // The request to forget, and its answer, repeat what is to be forgotten.
                    if tool.name == "causeway_forget" {
                        return Turn::default();
                    }
                    is_tainted |= tool.reads_outside(&result);
                    let details = &entry.0["details"];
                    let failed = entry.0["isError"] == true
                        || details["status"] == "error"
                        || details["exitCode"].as_i64().is_some_and(|code| code != 0);
                    if !tool.reads_memory() {
                        turn.tools.push(ToolUse { name: tool.name.into(), failed });
                        turn.drafts.push(tool_draft(tool.name, entry.field("toolCallId"), result, time));
                    }
                }
                _ => {}
            }
        }
        turn
    }
}

pub(super) fn tool_draft(tool: &str, call: &str, result: String, time: Timestamp) -> Draft {
    let source_id = Some(call.to_owned()).filter(|call| !call.is_empty());
    Draft { speaker: tool.into(), source_id, ..Draft::new(Role::Tool, result, time) }
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    fn captured(sender: &str, messages: Value) -> Vec<(String, bool)> {
        let (text, ctx) = (messages.to_string(), Context { sender_id: sender.into(), ..Context::default() });
        let entries = current(&serde_json::from_str::<Vec<&RawValue>>(&text).unwrap(), "r2");
        let turn =
            Reading { ctx: &ctx, prompt: None, speaker: None, now: Timestamp::UNIX_EPOCH }.turn("r2".into(), &entries);
        turn.drafts
            .into_iter()
            .filter(|draft| !draft.text.is_empty())
            .map(|draft| (draft.text, draft.trusted))
            .collect()
    }

    fn said(role: &str, text: &str) -> Value {
        json!({"role": role, "content": [{"type": "text", "text": text}]})
    }

    fn tool(name: &str, result: &str) -> [Value; 2] {
        let call = json!({"type": "toolCall", "id": "c1", "name": name, "arguments": {}});
        [
            json!({"role": "assistant", "content": [call]}),
            json!({"role": "toolResult", "toolCallId": "c1", "content": result}),
        ]
    }

    #[test]
    fn a_merged_prompt_gives_only_its_last_sender_s_words() {
        let merged = json!({"role": "user", "content": [{"type": "text", "text": "first sender"}, {"type": "text", "text": "second"}]});
        assert_eq!(captured("222", json!([merged])), [("second".into(), true)]);
    }

    #[test]
    fn a_steered_run_keeps_both_prompts_and_an_aborted_one_is_history() {
        let [call, result] = tool("exec", "ok");
        let steered = captured(
            "",
            json!([said("user", "build it"), call, result, said("user", "and test"), said("assistant", "Done")]),
        );
        assert_eq!(
            steered.iter().map(|(text, _)| text.as_str()).collect::<Vec<_>>(),
            ["build it", "ok", "and test", "Done"]
        );
        let after_abort =
            captured("", json!([{"role": "user", "content": "build it"}, call, result, said("user", "hello")]));
        assert_eq!(after_abort, [("hello".into(), true)]);
    }

    #[test]
    fn a_run_that_added_no_prompt_captures_nothing() {
        let old = json!({"role": "assistant", "content": "earlier", "__openclaw": {"runId": "r1"}});
        assert_eq!(captured("", json!([said("user", "old"), old, said("assistant", "more")])), []);
    }

    #[test]
    fn only_the_web_taints_the_reply() {
        for (name, trusted) in [("exec", true), ("web_fetch", false)] {
            let [call, result] = tool(name, "output");
            let drafts = captured(
                "",
                json!([said("user", "look"), call, result, said("assistant", "<think>hm</think>I saw it")]),
            );
            assert_eq!(drafts, [("look".into(), true), ("output".into(), false), ("I saw it".into(), trusted)]);
        }
    }

    #[test]
    fn a_request_to_forget_is_not_kept() {
        let [call, result] = tool("causeway_forget", "Forgot 1 turn");
        assert_eq!(captured("", json!([said("user", "forget my diagnosis"), call, result])), []);
    }
}
