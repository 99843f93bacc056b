//! Hooks, and the methods on messages and facts.

use std::{
    path::PathBuf,
    time::{Duration, Instant},
};

use causeway_brain::Prompt;
use serde::Deserialize;
use serde_json::{Value, json};

use super::{Call, Method, reply};
use crate::{
    Fault,
    openclaw::{hooks, transcript},
};

pub(super) const METHODS: &[(&str, Method)] = &[
    ("before_prompt_build", |call| hooks::handle(call, "before_prompt_build")),
    ("agent_end", |call| hooks::handle(call, "agent_end")),
    ("hook", |call| hooks::handle(call, &call.parse::<Hook>()?.hook)),
    ("transcript", replayable),
    ("tick", tick),
    ("settle", settle),
    ("ingest", |call| reply(call.brain.ingest(&call.caller, call.parse()?)?)),
    ("search", |call| reply(call.brain.search(&call.caller, &call.parse()?, call.now)?)),
    ("anchor", anchor),
    ("last_anchor", |call| Ok(json!({"lines": call.brain.last_anchor(call.bare()?)?}))),
    ("think", |call| reply(call.brain.think(&call.caller, call.parse()?, call.now)?)),
    ("eval", |call| Ok(json!({"scores": call.brain.eval(&call.caller, &call.parse()?, call.now)?}))),
    ("facts", |call| Ok(json!({"facts": call.brain.facts(&call.caller, &call.parse()?)?}))),
    ("get", |call| reply(call.brain.get(&call.caller, &call.parse::<Get>()?.id)?)),
    ("history", |call| {
        Ok(json!({"facts": call.brain.history(&call.caller, &call.parse::<History>()?.query, call.now)?}))
    }),
    ("profile", |call| {
        Ok(json!({"scenes": call.brain.profile(&call.caller, call.parse::<Profile>()?.subject.as_deref())?}))
    }),
    ("conflicts", |call| Ok(json!({"conflicts": call.brain.conflicts(call.bare()?)?}))),
    ("remember", |call| reply(call.brain.remember(&call.caller, &call.parse()?, call.now)?)),
    ("correct", |call| Ok(json!({"facts": call.brain.correct(&call.caller, &call.parse()?, call.now)?}))),
    ("pin", |call| Ok(json!({"facts": call.brain.pin(&call.caller, &call.parse()?)?}))),
    ("resolve", |call| Ok(json!({"facts": call.brain.resolve(&call.caller, &call.parse()?)?}))),
    ("why", |call| reply(call.brain.why(&call.caller, &call.parse()?, call.now)?)),
    ("forget", |call| reply(call.brain.forget(&call.caller, &call.parse()?, call.now)?)),
    ("status", |call| reply(call.host.status(call.bare()?, call.now)?)),
];

#[derive(Deserialize)]
struct Hook {
    hook: String,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Get {
    id: String,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct History {
    query: String,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Profile {
    subject: Option<String>,
}

fn anchor(call: &Call) -> Result<Value, Fault> {
    #[derive(Deserialize)]
    #[serde(deny_unknown_fields)]
    struct Request {
        prompt: String,
        previous: Option<String>,
    }
    let Request { prompt, previous } = call.parse()?;
    reply(call.brain.preview(&call.caller, &Prompt { text: prompt, previous, ..Prompt::default() }, call.now)?)
}

fn tick(call: &Call) -> Result<Value, Fault> {
    call.bare()?.administers(&call.brain.config)?;
    if call.is_replay {
        call.brain.replay_at(call.now);
    }
    Ok(json!({"ran": call.brain.tick(call.now)}))
}

fn settle(call: &Call) -> Result<Value, Fault> {
    #[derive(Deserialize)]
    #[serde(deny_unknown_fields, rename_all = "camelCase")]
    struct Request {
        timeout_ms: Option<u32>,
    }
    let limit = call.parse::<Request>()?.timeout_ms.map(|limit| Duration::from_millis(limit.into()));
    call.brain.settle(limit.map(|limit| Instant::now() + limit))?;
    Ok(json!({}))
}

fn replayable(call: &Call) -> Result<Value, Fault> {
    #[derive(Deserialize)]
    #[serde(deny_unknown_fields, rename_all = "camelCase")]
    struct Request {
        path: PathBuf,
        session_key: Option<String>,
    }
    call.caller.administers(&call.brain.config)?;
    let Request { path, session_key } = call.parse()?;
    let key = session_key.as_deref().unwrap_or("agent:main:main");
    Ok(json!({"lines": transcript::recording(key, &transcript::read(&path)?, &call.brain.config)}))
}
