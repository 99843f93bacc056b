//! Dreams, the vault, the briefing and skills.

use std::path::PathBuf;

use causeway_brain::dream::Dream;
use serde::Deserialize;
use serde_json::json;

use super::{Method, reply};

const RUNS_SHOWN: usize = 10;

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
struct DreamNow {
    dream: Dream,
    #[serde(default)]
    dry_run: bool,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
struct Vault {
    path: Option<PathBuf>,
    #[serde(default)]
    dry_run: bool,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Runs {
    limit: Option<usize>,
}

pub(super) const METHODS: &[(&str, Method)] = &[
    ("dream", |call| {
        let DreamNow { dream, dry_run } = call.parse()?;
        reply(call.brain.dream(&call.caller, dream, dry_run, call.now)?)
    }),
    ("vault", |call| {
        let Vault { path, dry_run } = call.parse()?;
        reply(call.brain.write_vault(&call.caller, path.as_deref(), dry_run, call.now)?)
    }),
    ("archive", |call| {
        let Vault { path, dry_run } = call.parse()?;
        reply(call.brain.archive(&call.caller, path.as_deref(), dry_run, call.now)?)
    }),
    ("briefing", |call| reply(call.brain.briefing(call.bare()?, call.now)?)),
    ("runs", |call| {
        let Runs { limit } = call.parse()?;
        Ok(json!({"runs": call.brain.runs(&call.caller, limit.unwrap_or(RUNS_SHOWN))?}))
    }),
    ("skill", |call| reply(call.brain.make_skill(&call.caller, &call.parse()?)?)),
];
