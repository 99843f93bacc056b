//! Methods that answer in text: the agent's tools, slash commands, the host's corpus and the inspector's page.

use causeway_brain::{asks_to_forget, asks_to_remember, is_off_record, is_worded_by};
use causeway_wire::Vouch;
use serde::{Deserialize, de::DeserializeOwned};
use serde_json::{Map, Value, json};

use super::{Call, Handler, reply};
use crate::{
    Asker, Code, Fault,
    faces::{
        corpus, slash,
        tools::{self, Trust},
    },
    openclaw::Run,
};

pub(super) const METHODS: &[(&str, Handler)] = &[
    ("tools", |_| Ok(tools::tools_json())),
    ("tool", tool),
    ("command", command),
    ("http", |call| reply(call.asker().ask(call.parse::<crate::inspector::Request>()?)?)),
    ("corpus_search", |call| Ok(json!({"results": in_turn(call, corpus::search)?}))),
    ("corpus_get", |call| Ok(json!({"result": in_turn(call, corpus::get)?}))),
];

/// The host gives a corpus only the session's key, which senders share. Who asks is known only while
/// their turn runs, so at any other time there is no answer.
fn in_turn<R: DeserializeOwned, T: Default>(call: &Call, answer: fn(Asker, R) -> Result<T, Fault>) -> Result<T, Fault> {
    let request = call.parse()?;
    call.host
        .sessions
        .running(&call.ctx, |_| ())
        .filter(|()| call.asker().require_on().is_ok())
        .map_or(Ok(T::default()), |()| answer(call.asker(), request))
}

/// How far a run may change memory with these words.
fn trust(run: &Run, words: &str) -> Trust {
    let refusal = "this turn has read outside text, so nothing is remembered unless the user asks for it";
    let vouch = match asks_to_remember(&run.said) {
        _ if is_off_record(&run.said) => {
            Err(Fault::new(Code::Denied, "the user asked that this turn not be remembered"))
        }
        true => Ok(Vouch::User),

        false if run.is_tainted => Err(Fault::new(Code::Denied, refusal)),
        false => Ok(Vouch::Agent),
    };
    Trust {
        vouch,
        said: run.said.clone(),
        run: Some(run.ctx.run_id.clone()).filter(|run| !run.is_empty()),
        opaque: (run.is_tainted || run.has_own_tools) && !is_worded_by(words, &run.said),
        may_erase: !run.is_tainted || asks_to_forget(&run.said),
        may_change: !run.is_tainted,
    }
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
    let words = Vec::from_iter(arguments.values().filter_map(Value::as_str)).join(" ");

    let trust = call.host.sessions.running(&call.ctx, |run| trust(run, &words)).unwrap_or_else(Trust::unwatched);
    call.host.sessions.update(&call.ctx, |run| {
        run.has_read_memory = true;
        run.has_forgotten |= name == "causeway_forget";
    });
    let text = tools::run(call.asker(), &name, arguments, trust)?;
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
    Ok(json!({"text": slash::run(call.asker(), &name, &args)?}))
}
