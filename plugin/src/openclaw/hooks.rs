//! What each hook does.

use causeway_brain::{Access, Place, Prompt, text};
use jiff::SignedDuration;
use serde::Deserialize;
use serde_json::{Value, json, value::RawValue};

use super::{
    entry::{Entry, Tool},
    envelope, recorder,
    sessions::Run,
    turn::{self, Reading},
};
use crate::{
    Fault,
    methods::{Call, Method, invalid},
};

/// How far back the model's context is read, to leave out of the anchor what it already shows.
const HISTORY_READ: usize = 400;
/// Characters of a prompt that are kept while its run lasts.
const PROMPT_KEPT: usize = 20_000;

pub(crate) fn handle(call: &Call, hook: &str) -> Result<Value, Fault> {
    let handler: Method = match hook {
        "before_prompt_build" => before_prompt_build,
        "agent_end" => agent_end,
        "before_dispatch" | "message_received" => inbound,
        "subagent_spawned" => subagent_spawned,
        "model_call_ended" => model_call_ended,
        "after_tool_call" => after_tool_call,
        "before_tool_call" => |call| Ok(call.host.policy.judge(&event(call)?)),
        "tool_result_persist" => |call| Ok(call.host.policy.shorten(call, event(call)?)),
        _ => return Ok(json!({"skipped": true})),
    };
    if call.is_replay {
        call.brain.replay_at(call.now);
    }
    recorder::record(call, hook);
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
    let opened = envelope::open(current_user_message.as_ref().unwrap_or(&prompt));
    let kept = |words: &str| {
        if call.caller.access == Access::Write { text::head(words, PROMPT_KEPT).into() } else { String::new() }
    };
    let is_tainted = !opened.foreign.is_empty();
    call.host.sessions.start(Run {
        ctx: call.ctx.clone(),
        prompt: kept(&prompt),
        said: kept(&opened.said),
        is_tainted,
        is_over: false,
    });

    let recent = messages.iter().flatten().rev().take(HISTORY_READ);
    let recent: Vec<Entry> = recent.filter_map(|raw| serde_json::from_str(raw.get()).ok()).collect();
    let previous = || recent.iter().find(|entry| entry.is_from_user()).map(|entry| envelope::open(&entry.text()).said);
    let spoken = recent.iter().filter(|entry| entry.field("role") != "toolResult");
    let history = spoken
        .flat_map(|entry| entry.texts().into_iter().chain(entry.0["summary"].as_str()))
        .collect::<Vec<_>>()
        .join("\n");
    let text = if opened.said.is_empty() { opened.foreign.join("\n") } else { opened.said };
    let is_heartbeat = call.ctx.trigger == "heartbeat" && call.ctx.place().is_some() && !call.ctx.is_incognito();
    let prompt = Prompt { text, previous: opened.quoted.or_else(previous), history, is_heartbeat };
    let context = call.brain.before_prompt(&call.caller, prompt, call.now);
    Ok(if context.is_empty() { json!({}) } else { json!({"prependContext": context}) })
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
    let prompt = sessions.update(&call.ctx, |run| {
        (run.is_over, run.said) = (true, String::new());
        std::mem::take(&mut run.prompt)
    });
    let run = run_id.filter(|_| call.ctx.run_id.is_empty()).unwrap_or_else(|| call.ctx.run_id.clone());
    let entries = turn::current(&messages, &run);
    let is_relayed = entries.first().is_some_and(super::transcript::is_relayed);
    let run =
        if run.is_empty() { entries.iter().rev().find_map(Entry::time).unwrap_or(call.now).to_string() } else { run };
    let speaker = matches!(call.caller.origin.place, Place::Group { .. }).then(|| sessions.name(&call.ctx));
    let reading = Reading {
        ctx: &call.ctx,
        prompt: prompt.as_deref().filter(|prompt| !prompt.is_empty()),
        speaker,
        now: call.now,
    };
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

fn after_tool_call(call: &Call) -> Result<Value, Fault> {
    let event: Value = event(call)?;
    let tool = Tool::new(event["toolName"].as_str().unwrap_or_default(), &event["params"]);
    let is_outside = tool.reads_outside(&event["result"].to_string());
    call.host.sessions.update(&call.ctx, |run| run.is_tainted |= is_outside);
    Ok(json!({}))
}
