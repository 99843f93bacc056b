//! What only a host calls: its hooks, its clock, and its transcripts.

use std::path::PathBuf;

use causeway_wire::Tick;
use serde::Deserialize;
use serde_json::{Value, json};

use super::{Call, Handler, reply};
use crate::{
    Fault,
    openclaw::{hooks, transcript},
};

pub(super) const METHODS: &[(&str, Handler)] = &[
    ("before_prompt_build", |call| hooks::handle(call, "before_prompt_build")),
    ("agent_end", |call| hooks::handle(call, "agent_end")),
    ("hook", |call| hooks::handle(call, &call.parse::<Hook>()?.hook)),
    ("transcript", replayable),
    ("tick", tick),
];

#[derive(Deserialize)]
struct Hook {
    hook: String,
}

fn tick(call: &Call) -> Result<Value, Fault> {
    let Tick {} = call.parse()?;
    call.caller.administers(call.brain.config())?;
    if call.is_replay {
        call.brain.begin_replay();
    }
    reply(call.brain.tick(&call.caller, call.now)?)
}

fn replayable(call: &Call) -> Result<Value, Fault> {
    #[derive(Deserialize)]
    #[serde(deny_unknown_fields, rename_all = "camelCase")]
    struct Request {
        path: PathBuf,
        session_key: Option<String>,
    }
    call.caller.administers(call.brain.config())?;
    let Request { path, session_key } = call.parse()?;
    let key = session_key.as_deref().unwrap_or("agent:main:main");
    Ok(json!({"lines": transcript::recording(key, &transcript::read(&path)?, call.brain.config())}))
}
