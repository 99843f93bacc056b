//! The current run's messages as a `Turn`.

use std::collections::HashMap;

use causeway_brain::{Draft, ToolUse, Turn};
use causeway_core::Role;
use jiff::Timestamp;
use once_cell::sync::Lazy;
use regex::Regex;
use serde_json::value::RawValue;

use super::{
    Context,
    entry::Entry,
    envelope,
    nested::{self, Called},
    sessions::Run,
};

/// Reasoning, another plugin's recall, and the host's directives, in what the assistant wrote.
static NOT_SAID: Lazy<Regex> = Lazy::new(|| {
    Regex::new(r"(?s)<think(?:ing)?>.*?</think(?:ing)?>|<relevant[-_]memories>.*?</relevant[-_]memories>|</?final>|\[\[ ?(?:reply_to|audio_as_voice)[^\]]*\]\]|^\s*(?:NO_REPLY|HEARTBEAT_OK)\s*$")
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
    /// What the hooks told of it, if they were heard.
    pub run: &'a Run,
    /// The sender's name, in a chat that has several people.
    pub speaker: Option<Option<String>>,
    pub now: Timestamp,
}

impl Reading<'_> {
    /// The host merges a failed turn's prompt, perhaps another sender's, into the next one.
    fn own_words(&self, entry: &Entry) -> String {
        let texts = entry.texts();
        let could_be_merged = !self.ctx.sender_id.is_empty() || !entry.stored().is_null();
        let is_own = |text: &&&str| {
            self.run.prompt.as_ref().map_or(!could_be_merged, |(prompt, _)| prompt.contains(text.trim()))
        };
        let Some((last, earlier)) = texts.split_last() else { return String::new() };
        earlier.iter().filter(is_own).chain([last]).copied().collect::<Vec<_>>().join("\n")
    }

    fn user_drafts(&self, entry: &Entry, is_first: bool, mut time: Timestamp) -> Vec<Draft> {
        let mut opened = envelope::open(&self.own_words(entry));
        // Such a runtime reports the whole prompt, with what the host and other plugins added, and stamps it at the end.
        if let Some((prompt, started)) =
            self.run.prompt.as_ref().filter(|_| is_first && self.run.has_own_tools && !opened.is_forward)
        {
            let envelope::Opened { said, foreign, .. } = envelope::open(prompt);
            (opened.said, opened.foreign, time) = (said, foreign, time.min(*started));
        }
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
        let mut hidden = nested::hidden(entries, &self.run.calls.list, self.now);
        let forgets = self.run.has_forgotten || hidden.iter().any(|called| called.tool().forgets());
        let has_cells = entries.iter().flat_map(Entry::calls).any(|(_, tool)| tool.runs_code());
        // A cell's output may quote memory, which must not feed on itself. Its calls' own results are kept instead.
        let keeps_cells =
            has_cells && !self.run.has_read_memory && !hidden.iter().any(|called| called.tool().reads_memory());
        let is_on_command = self.ctx.is_on_command() || entries.iter().any(Entry::is_from_command);
        let turn = Turn { run, transcript: self.ctx.session_id.clone(), forgets, ..Turn::default() };
        let mut log = Log { turn, is_tainted: false, is_opaque: is_on_command };
        let (mut calls, has_hidden) = (HashMap::new(), !hidden.is_empty());
        for (place, entry) in entries.iter().enumerate() {
            let time = entry.time().or(log.turn.drafts.last().map(|last| last.time)).unwrap_or(self.now);
            match entry.field("role") {
                "user" if entry.is_from_user() => {
                    let sender = entry.stored()["senderId"].as_str().filter(|_| !self.ctx.sender_id.is_empty());
                    if sender.is_some_and(|sender| sender != self.ctx.sender_id) {
                        break;
                    }
                    log.turn.drafts.extend(self.user_drafts(entry, place == 0, time));
                    log.is_tainted |= log.turn.drafts.iter().any(|draft| draft.role == Role::User && !draft.trusted);
                }
                "assistant" => {
                    log.turn.failed = ["error", "aborted"].contains(&entry.field("stopReason"));
                    let used = entry.0["usage"]["totalTokens"].as_f64().filter(|&used| used > 0.0);
                    log.turn.context_use =
                        Option::zip(used, self.ctx.context_token_budget).map(|(used, budget)| used as f32 / budget);
                    calls.extend(entry.calls());
                    // With no calls to be seen, the hidden ones came before the reply.
                    if calls.is_empty() {
                        log.is_tainted |= self.run.is_tainted;
                        hidden.drain(..).for_each(|called| log.hidden_call(called, true));
                    }
                    log.is_tainted |= entry.is_tainted();
                    if entry.field("stopReason") != "error" {
                        let sent = entry.calls().filter_map(|(_, tool)| tool.sends());
                        log.reply(&entry.texts().into_iter().chain(sent).collect::<Vec<_>>().join("\n"), time);
                    }
                }
                "toolResult" if !entry.was_skipped() => {
                    let tool = calls.get(entry.field("toolCallId")).copied().unwrap_or(entry.tool());
                    log.turn.forgets |= tool.forgets();
                    if tool.runs_code() {
                        hidden.drain(..).for_each(|called| log.hidden_call(called, !keeps_cells));
                    }
                    let (result, failed) = (entry.text(), entry.has_failed());
                    log.is_tainted |= entry.is_tainted() || tool.reads_outside(&result);
                    if !tool.reads_memory() && (failed || !(tool.runs_code() && has_hidden)) {
                        log.turn.tools.push(ToolUse { name: tool.name.into(), failed });
                    }
                    if !tool.reads_memory() && (keeps_cells || !tool.runs_code()) {
                        log.turn.drafts.push(tool_draft(tool.name, entry.field("toolCallId"), result, time));
                    }
                }
                _ => {}
            }
        }
        log.turn
    }
}

/// A turn as far as it has been read.
struct Log {
    turn: Turn,
    is_tainted: bool,
    is_opaque: bool,
}

impl Log {
    fn reply(&mut self, words: &str, time: Timestamp) {
        let said = NOT_SAID.replace_all(words, "");
        if !said.starts_with("⚠️ Agent run failed") {
            let draft = Draft::new(Role::Assistant, said, time);
            self.turn.drafts.push(Draft { trusted: !self.is_tainted, opaque: self.is_opaque, ..draft });
        }
    }

    fn hidden_call(&mut self, called: Called, keeps_result: bool) {
        called.sent.iter().for_each(|words| self.reply(words, called.time));
        self.is_tainted |= called.reads_outside;
        if !called.tool().reads_memory() {
            self.turn.tools.push(ToolUse { name: called.name.clone(), failed: called.failed });
            self.turn
                .drafts
                .extend(keeps_result.then(|| tool_draft(&called.name, &called.id, called.result, called.time)));
        }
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
        let turn = Reading { ctx: &ctx, run: &Run::default(), speaker: None, now: Timestamp::UNIX_EPOCH }
            .turn("r2".into(), &entries);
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
}
