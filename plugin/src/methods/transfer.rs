//! Import and export.

use std::path::PathBuf;

use serde::Deserialize;
use serde_json::Value;

use super::{Call, Method, reply};
use crate::{Fault, openclaw::archive};

pub(super) const METHODS: &[(&str, Method)] = &[("import", import), ("export", export)];

fn import(call: &Call) -> Result<Value, Fault> {
    reply(archive::import(call.brain, &call.caller, &call.parse()?, &(), call.now)?)
}

fn export(call: &Call) -> Result<Value, Fault> {
    #[derive(Deserialize)]
    #[serde(deny_unknown_fields)]
    struct Export {
        path: PathBuf,
    }
    reply(call.brain.export_to(&call.caller, &call.parse::<Export>()?.path, call.now)?)
}
