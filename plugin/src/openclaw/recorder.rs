//! Appends hook traffic to a file, in the form that host-shim replays.

use std::{fs::OpenOptions, io::Write, path::Path};

use causeway_core::{Config, text};
use causeway_wire::{RecordedReply, Reviewed};
use jiff::Timestamp;
use serde_json::{Value, json};

use crate::calls::Call;

fn strings<'a>(value: &'a mut Value, found: &mut Vec<&'a mut String>) {
    match value {
        Value::String(text) => found.push(text),
        Value::Array(items) => items.iter_mut().for_each(|item| strings(item, found)),
        Value::Object(fields) => {
            for (name, field) in fields {
                // Only its name tells that a tool's argument is a secret.
                if let Some(text) = field.as_str().filter(|text| text.len() < 200 && !name.ends_with("Key"))
                    && text::mask(&format!("{name}={text}")).starts_with(&format!("{name}={}", text::MASK))
                    && !text::mask(text).starts_with(text::MASK)
                {
                    *field = text::MASK.into();
                }
                strings(field, found);
            }
        }
        _ => {}
    }
}

/// A recording is an aid: failing to write it costs the turn nothing.
pub(super) fn record(call: &Call, hook: &str) {
    let is_off = || {
        call.ctx.is_incognito()
            || call.brain.config().excludes(&call.caller.origin)
            || call.asker().require_on().is_err()
    };
    let Some(path) = call.brain.config().record.as_ref().filter(|_| !is_off()) else { return };
    let field = |name| call.raw(name).and_then(|raw| serde_json::from_str::<Value>(raw.get()).ok());
    append(path, json!({"hook": hook, "event": field("event"), "ctx": field("ctx"), "now": call.now}));
}

/// A model's reply, so that a replay needs no model.
pub(crate) fn record_reply(config: &Config, outcome: &Reviewed, now: Timestamp) {
    if let Some((path, RecordedReply { agent, reply, through })) = config.record.as_ref().zip(outcome.recorded.as_ref())
    {
        let event = json!({"reply": reply, "through": through});
        append(path, json!({"hook": "recorded_reply", "event": event, "ctx": {"agentId": agent}, "now": now}));
    }
}

fn append(path: &Path, mut line: Value) {
    let mut texts = Vec::new();
    strings(&mut line, &mut texts);
    text::mask_together(texts);
    let mut options = OpenOptions::new();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    if let Err(error) =
        options.create(true).append(true).open(path).and_then(|mut file| file.write_all(format!("{line}\n").as_bytes()))
    {
        log::warn!("{}: {error}", path.display());
    }
}
