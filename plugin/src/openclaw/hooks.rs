//! What each hook does.

use causeway_brain::{MESSAGE_LIMIT, Prompt, Recalled, without_anchors};
use causeway_core::{Access, Place, text};
use jiff::SignedDuration;
use serde::Deserialize;
use serde_json::{Value, json, value::RawValue};

use super::{
    entry::{Entry, Tool},
    envelope, history,
    nested::Called,
    recorder,
    sessions::Run,
    turn::{self, Reading},
};
use crate::{
    Fault,
    calls::{Call, Handler, invalid},
};

/// How far back the model's context is read, to leave out of the anchor what it already shows.
const HISTORY_READ: usize = 400;
/// Characters of the user's words by which a tool call is judged.
const SAID_KEPT: usize = 20_000;

pub(crate) fn handle(call: &Call, hook: &str) -> Result<Value, Fault> {
    let handler: Handler = match hook {
        "before_prompt_build" => before_prompt_build,
        "agent_end" => agent_end,
        "assemble" => assemble,
        "before_dispatch" | "message_received" => inbound,
        "subagent_spawned" => subagent_spawned,
        "model_call_ended" => model_call_ended,
        "after_tool_call" => after_tool_call,
        "before_tool_call" => before_tool_call,
        "tool_result_persist" => |call| Ok(call.host.policy.shorten(call, event(call)?)),
        _ => return Ok(json!({"skipped": true})),
    };
    if call.is_replay {
        call.brain.begin_replay();
    }
    if hook != "assemble" {
        recorder::record(call, hook);
    }
    handler(call)
}

fn event<'a, T: Deserialize<'a>>(call: &Call<'a>) -> Result<T, Fault> {
    let raw = call.raw("event").ok_or_else(|| invalid("missing field `event`"))?;
    serde_path_to_error::deserialize(raw).map_err(|error| invalid(format!("event: {error}")))
}

fn before_prompt_build(call: &Call) -> Result<Value, Fault> {
    #[derive(Deserialize)]
    #[serde(rename_all = "camelCase")]
    struct Event<'a> {
        prompt: String,
        /// The user's words, where the prompt has more around them.
        current_user_message: Option<String>,
        #[serde(borrow)]
        messages: Option<Vec<&'a RawValue>>,
    }
    let Event { prompt, current_user_message, messages } = event(call)?;
    let accepts = call.raw("accepts").map(|raw| serde_json::from_str::<Option<Vec<String>>>(raw.get()));
    let accepts =
        accepts.transpose().map_err(|error| invalid(format!("accepts: {error}")))?.flatten().unwrap_or_default();
    let accepts = |what: &str| accepts.iter().any(|accepted| accepted == what);
    // Only a harness with a thread of its own, such as Codex, names the user's words apart.
    let is_thread = call.ctx.is_on_command() || current_user_message.is_some();
    let prompt = current_user_message.unwrap_or(prompt);
    let mut opened = envelope::open(&prompt);
    // After a provider's error the host prompts the model to go on, with the user's request.
    if let Some(said) = call.host.sessions.said_in(&call.ctx).filter(|_| super::transcript::is_host_prompt(&prompt)) {
        opened.said = said;
    }
    let may_write = call.caller.access == Access::Write;
    call.host.sessions.start(Run {
        ctx: call.ctx.clone(),
        prompt: may_write.then(|| (text::head(&prompt, MESSAGE_LIMIT).into(), call.now)),
        said: text::head(&opened.said, if may_write { SAID_KEPT } else { 0 }).into(),
        is_tainted: !opened.foreign.is_empty(),
        has_own_tools: is_thread,
        ..Run::default()
    });

    let (messages, keeps_anchors) = (messages.unwrap_or_default(), is_thread || accepts("assemble"));
    let entries = parsed(&messages[if keeps_anchors { 0 } else { messages.len().saturating_sub(HISTORY_READ) }..]);
    let recent = || entries.iter().rev().take(HISTORY_READ);
    let previous = || recent().find(|entry| entry.is_from_user()).map(|entry| envelope::open(&entry.text()).said);
    let spoken = recent().filter(|entry| entry.field("role") != "toolResult");
    let texts = spoken.flat_map(|entry| entry.texts().into_iter().chain(entry.0["summary"].as_str()));
    let history = texts
        .map(|text| if keeps_anchors { without_anchors(text) } else { text.into() })
        .collect::<Vec<_>>()
        .join("\n");
    let prompt = Prompt {
        conversation: keeps_anchors.then(|| history::conversation(call, &entries, &prompt, is_thread)),
        text: if opened.said.is_empty() { opened.foreign.join("\n") } else { opened.said },
        previous: opened.quoted.or_else(previous),
        history,
        is_heartbeat: call.ctx.trigger == "heartbeat" && call.ctx.place().is_some() && !call.ctx.is_incognito(),
        takes_system: accepts("appendSystemContext"),
    };
    let Recalled { system, before_prompt } = call.brain.before_prompt(&call.caller, prompt, call.now);
    let fields = [("prependContext", before_prompt), ("appendSystemContext", system)];
    Ok(Value::from_iter(fields.into_iter().filter(|(_, text)| !text.is_empty())))
}

/// Each keeps its place, also one that cannot be read.
fn parsed(messages: &[&RawValue]) -> Vec<Entry> {
    messages.iter().map(|raw| serde_json::from_str(raw.get()).unwrap_or(Entry(Value::Null))).collect()
}

/// The context engine's part: it comes before `before_prompt_build`.
fn assemble(call: &Call) -> Result<Value, Fault> {
    #[derive(Deserialize)]
    struct Event<'a> {
        #[serde(default)]
        prompt: String,
        #[serde(borrow)]
        messages: Vec<&'a RawValue>,
    }
    let Event { prompt, messages } = event(call)?;
    Ok(json!({"restore": history::restorations(call, &parsed(&messages), &prompt)}))
}

fn agent_end(call: &Call) -> Result<Value, Fault> {
    #[derive(Deserialize)]
    #[serde(rename_all = "camelCase")]
    struct Event<'a> {
        #[serde(borrow)]
        messages: Vec<&'a RawValue>,
        run_id: Option<String>,
        success: Option<bool>,
        duration_ms: Option<f64>,
    }
    let (Event { messages, run_id, success, duration_ms }, sessions) = (event(call)?, &call.host.sessions);
    let run = run_id.filter(|_| call.ctx.run_id.is_empty()).unwrap_or_else(|| call.ctx.run_id.clone());
    let entries = turn::current(&messages, &run);
    let has_stopped = entries.last().is_some_and(|last| last.field("stopReason") == "stop");
    let heard = sessions.end(&call.ctx, !has_stopped).unwrap_or_default();
    let is_relayed =
        entries.first().is_some_and(|first| super::transcript::is_relayed(first, call.ctx.trigger == "user"));
    let run =
        if run.is_empty() { entries.iter().rev().find_map(Entry::time).unwrap_or(call.now).to_string() } else { run };
    let speaker = matches!(call.caller.origin.place, Place::Group { .. }).then(|| sessions.name(&call.ctx));
    let reading = Reading { ctx: &call.ctx, run: &heard, speaker, now: call.now };
    let mut turn = reading.turn(run, if is_relayed { &[] } else { &entries });
    turn.failed |= success == Some(false);
    turn.duration = duration_ms.map(|duration| SignedDuration::from_millis(duration as i64));
    let outcome = call.brain.capture(&call.caller, turn, call.now)?;
    let captured = outcome.captured.iter().map(|message| {
        json!({"id": message.id, "role": message.role, "speaker": message.speaker, "trusted": message.trusted, "text": text::clip(&message.text, 2000)})
    });
    Ok(json!({"captured": captured.collect::<Vec<_>>(), "duplicates": outcome.duplicates}))
}

/// Only these say whether a chat is a group, and what its senders are called.
fn inbound(call: &Call) -> Result<Value, Fault> {
    let event: Value = event(call)?;
    let ctx: Value = call.raw("ctx").and_then(|raw| serde_json::from_str(raw.get()).ok()).unwrap_or_default();
    let channel = event["channel"].as_str().or(ctx["channelId"].as_str()).unwrap_or_default().to_lowercase();
    if let Some((chat, is_group)) = Option::zip(ctx["conversationId"].as_str(), event["isGroup"].as_bool()) {
        call.host.sessions.note_chat(&channel, chat, is_group);
    }
    let metadata = &event["metadata"];
    if let Some((sender, name)) = Option::zip(metadata["senderId"].as_str(), metadata["senderName"].as_str()) {
        call.host.sessions.note_name(&channel, sender, text::head(name, 100));
    }
    Ok(json!({}))
}

fn subagent_spawned(call: &Call) -> Result<Value, Fault> {
    let ctx: Value = call.raw("ctx").and_then(|raw| serde_json::from_str(raw.get()).ok()).unwrap_or_default();
    if let Some((child, parent)) = Option::zip(ctx["childSessionKey"].as_str(), ctx["requesterSessionKey"].as_str()) {
        call.host.sessions.note_subagent(child, parent);
    }
    Ok(json!({}))
}

fn model_call_ended(call: &Call) -> Result<Value, Fault> {
    let budget = event::<Value>(call)?["contextTokenBudget"].as_f64().filter(|&budget| budget > 0.0);
    call.host.sessions.update(&call.ctx, |run| run.ctx.context_token_budget = budget.map(|budget| budget as f32));
    Ok(json!({}))
}

/// A command's own tools are told of only here, before they run.
fn before_tool_call(call: &Call) -> Result<Value, Fault> {
    let event: Value = event(call)?;
    let verdict = call.host.policy.judge(&event);
    let tool = Tool::new(event["toolName"].as_str().unwrap_or_default(), &event["params"]);
    let is_outside = verdict["block"] != true && tool.reads_outside("");
    call.host.sessions.update(&call.ctx, |run| run.is_tainted |= is_outside);
    Ok(verdict)
}

fn after_tool_call(call: &Call) -> Result<Value, Fault> {
    let event: Value = event(call)?;
    let tool = Tool::new(event["toolName"].as_str().unwrap_or_default(), &event["params"]);
    let id = event["toolCallId"].as_str().unwrap_or_default();
    let called = Called::new(id, tool, &event["result"], !event["error"].is_null(), call.now);
    call.host.sessions.update(&call.ctx, |run| {
        run.is_tainted |= called.reads_outside;
        run.has_read_memory |= tool.reads_memory();
        run.has_forgotten |= tool.forgets();
        if !run.is_over && call.caller.access == Access::Write {
            run.calls.push(called, call.brain.config().tools.stored_chars);
        }
    });
    Ok(json!({}))
}
