//! Backups, checks and repairs by hand.

use serde_json::{Value, json};

use super::{Call, Method, reply};
use crate::Fault;

pub(super) const METHODS: &[(&str, Method)] =
    &[("backup", backup), ("backups", backups), ("restore", restore), ("check", check), ("repair", repair)];

fn backup(call: &Call) -> Result<Value, Fault> {
    reply(call.brain.back_up(&call.caller, &call.parse()?)?)
}

fn backups(call: &Call) -> Result<Value, Fault> {
    Ok(json!({ "backups": call.brain.list_backups(call.bare()?)? }))
}

fn restore(call: &Call) -> Result<Value, Fault> {
    reply(call.brain.restore(&call.caller, &call.parse()?, call.now)?)
}

fn check(call: &Call) -> Result<Value, Fault> {
    reply(call.brain.inspect(call.bare()?)?)
}

fn repair(call: &Call) -> Result<Value, Fault> {
    reply(call.brain.repair(&call.caller, &call.parse()?, call.now)?)
}
