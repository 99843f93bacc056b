//! Methods that answer in text: the agent's tools, slash commands and the host's corpus.

use causeway_brain::asks_to_forget;
use serde::{Deserialize, de::DeserializeOwned};
use serde_json::{Map, Value, json};

use super::{Call, Method};
use crate::{
    Fault,
    faces::{
        Asker, corpus, slash,
        tools::{self, Trust},
    },
};

pub(super) const METHODS: &[(&str, Method)] = &[
    ("tools", |_| Ok(tools::tools_json())),
    ("tool", tool),
    ("command", command),
    ("corpus_search", |call| Ok(json!({"results": in_turn(call, corpus::search)?}))),
    ("corpus_get", |call| Ok(json!({"result": in_turn(call, corpus::get)?}))),
];

fn asker<'a>(call: &'a Call) -> Asker<'a> {
    Asker { brain: call.brain, caller: &call.caller, now: call.now }
}

/// The host gives a corpus only the session's key, which senders share. Who asks is known only while
/// their turn runs, so at any other time there is no answer.
fn in_turn<R: DeserializeOwned, T: Default>(call: &Call, answer: fn(Asker, R) -> Result<T, Fault>) -> Result<T, Fault> {
    let request = call.parse()?;
    call.host.sessions.run(&call.ctx).map_or(Ok(T::default()), |_| answer(asker(call), request))
}

fn tool(call: &Call) -> Result<Value, Fault> {
    #[derive(Deserialize)]
    #[serde(deny_unknown_fields)]
    struct Request {
        name: String,
        #[serde(default)]
        arguments: Map<String, Value>,
    }
    let Request { name, arguments } = call.parse()?;
    let may_erase = call.host.sessions.run(&call.ctx).is_none_or(|run| !run.is_tainted || asks_to_forget(&run.said));
    let text = tools::run(asker(call), &name, arguments, Trust { vouch: call.vouch(), may_erase })?;
    // A web page is no safer for having been stored.
    call.host.sessions.update(&call.ctx, |run| run.is_tainted |= text.contains(tools::UNTRUSTED));
    Ok(json!({"text": text}))
}

fn command(call: &Call) -> Result<Value, Fault> {
    #[derive(Deserialize)]
    #[serde(deny_unknown_fields)]
    struct Request {
        name: String,
        #[serde(default)]
        args: String,
    }
    let Request { name, args } = call.parse()?;
    Ok(json!({"text": slash::run(asker(call), &name, &args)?}))
}
