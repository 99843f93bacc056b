//! The methods by name, with JSON in and out: the way in for C and for Node.

mod faces;
mod hooks;

use std::collections::BTreeMap;

use causeway_brain::Brain;
use causeway_core::{Caller, Error, text};
use jiff::Timestamp;
use serde::{Deserialize, Serialize, de::value::MapDeserializer};
use serde_json::{Value, value::RawValue};

use crate::{Asker, Code, Fault, Host, openclaw::Context};

/// The most bytes in one request.
pub const REQUEST_LIMIT: usize = 64 << 20;

pub(crate) type Handler = fn(&Call) -> Result<Value, Fault>;

const AREAS: [&[(&str, Handler)]; 3] = [hooks::METHODS, crate::methods::METHODS, faces::METHODS];

/// One request.
pub(crate) struct Call<'a> {
    pub host: &'a Host,
    pub brain: &'a Brain,
    pub caller: Caller,
    /// The host's context, with what earlier hooks told of the same run.
    pub ctx: Context,
    pub now: Timestamp,
    /// The request set the clock.
    pub is_replay: bool,
    /// Left as text, so that a long history costs nothing until it is read.
    fields: BTreeMap<String, &'a RawValue>,
}

impl<'a> Call<'a> {
    /// The request, apart from `ctx` and `now`.
    pub fn parse<T: Deserialize<'a>>(&self) -> Result<T, Fault> {
        let own = self
            .fields
            .iter()
            .filter(|(name, value)| !["ctx", "now"].contains(&name.as_str()) && value.get() != "null");
        let fields = MapDeserializer::<_, serde_json::Error>::new(own.map(|(name, value)| (name.clone(), *value)));
        serde_path_to_error::deserialize(fields).map_err(invalid)
    }

    pub fn asker(&self) -> Asker<'_> {
        Asker { host: self.host, caller: &self.caller, now: self.now }
    }

    /// One field as it came.
    pub fn raw(&self, name: &str) -> Option<&'a RawValue> {
        self.fields.get(name).copied()
    }
}

pub(crate) fn reply(value: impl Serialize) -> Result<Value, Fault> {
    serde_json::to_value(value).map_err(|error| Fault::new(Code::Internal, error.to_string()))
}

pub(crate) fn invalid(error: impl std::fmt::Display) -> Fault {
    Fault::new(Code::Invalid, format!("bad request: {}", error.to_string().trim_start_matches(".: ")))
}

impl Host {
    /// Runs a method.
    pub fn call(&self, method: &str, request_json: &str) -> Result<Value, Fault> {
        call(self, method, request_json)
    }
}

fn call(host: &Host, name: &str, request: &str) -> Result<Value, Fault> {
    let Some((_, method)) = AREAS.into_iter().flatten().find(|(known, _)| *known == name) else {
        let known: Vec<_> = AREAS.into_iter().flatten().map(|(known, _)| *known).collect();
        let name = text::head(name, 60);
        return Err(Fault::new(
            Code::UnknownMethod,
            format!("unknown method {name:?}; there are {}", known.join(", ")),
        ));
    };
    if request.len() > REQUEST_LIMIT {
        return Err(Error::TooLarge { what: "the request".into(), limit: format!("{} MB", REQUEST_LIMIT >> 20) }.into());
    }
    let request = text::whole_characters(request);
    let fields: BTreeMap<String, &RawValue> =
        serde_json::from_str(&request).map_err(|error| invalid(format!("it is not a JSON object: {error}")))?;
    let (ctx, now) = (field::<Context>(&fields, "ctx")?, field::<Timestamp>(&fields, "now")?);
    let (brain, ctx) = (host.brain(), host.sessions.complete(ctx.unwrap_or_default()));
    let caller = ctx.caller(brain.config());
    method(&Call {
        host,
        brain,
        caller,
        ctx,
        is_replay: now.is_some(),
        now: now.unwrap_or_else(Timestamp::now),
        fields,
    })
}

fn field<T: serde::de::DeserializeOwned>(fields: &BTreeMap<String, &RawValue>, name: &str) -> Result<Option<T>, Fault> {
    let read =
        |raw: &&RawValue| serde_path_to_error::deserialize(*raw).map_err(|error| invalid(format!("{name}: {error}")));
    fields.get(name).map_or(Ok(None), read)
}
#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_two_methods_share_a_name() {
        let names: Vec<_> = AREAS.into_iter().flatten().map(|(name, _)| name).collect();
        assert_eq!(names.iter().collect::<std::collections::BTreeSet<_>>().len(), names.len());
    }
}
