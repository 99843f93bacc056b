//! Backups, checks and repairs by hand.

use serde::Deserialize;
use serde_json::{Value, json};

use super::{Call, Method, reply};
use crate::Fault;

pub(super) const METHODS: &[(&str, Method)] =
    &[("backup", backup), ("backups", backups), ("restore", restore), ("check", check), ("repair", repair)];

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Nothing {}

fn backup(call: &Call) -> Result<Value, Fault> {
    reply(call.brain.back_up(&call.caller, &call.parse()?)?)
}

fn backups(call: &Call) -> Result<Value, Fault> {
    call.parse::<Nothing>()?;
    Ok(json!({ "backups": call.brain.list_backups(&call.caller)? }))
}

fn restore(call: &Call) -> Result<Value, Fault> {
    reply(call.brain.restore(&call.caller, &call.parse()?, call.now)?)
}

fn check(call: &Call) -> Result<Value, Fault> {
    call.parse::<Nothing>()?;
    reply(call.brain.inspect(&call.caller)?)
}

fn repair(call: &Call) -> Result<Value, Fault> {
    reply(call.brain.repair(&call.caller, &call.parse()?, call.now)?)
}
