//! Review by a model. The library never calls the host: the host leases a job, asks its model and submits the reply.

use causeway_brain::{
    Moment,
    review::{Answer, Run},
};
use serde::Deserialize;
use serde_json::{Value, json};

use super::{Call, Method, reply};
use crate::{Code, Fault};

const LISTED: usize = 20;

pub(super) const METHODS: &[(&str, Method)] = &[
    ("review_lease", lease),
    ("review_submit", submit),
    ("review_list", list),
    ("review_apply", apply),
    ("review_commit", commit),
    ("review_run", run),
];

fn lease(call: &Call) -> Result<Value, Fault> {
    #[derive(Deserialize)]
    #[serde(deny_unknown_fields)]
    struct Request {
        #[serde(default)]
        urgent: bool,
    }
    let job = call.brain.review_lease(&call.caller, call.parse::<Request>()?.urgent, call.now)?;
    Ok(json!({"job": job.map(|job| call.host.addressed(&job))}))
}

fn submit(call: &Call) -> Result<Value, Fault> {
    #[derive(Deserialize)]
    #[serde(deny_unknown_fields)]
    struct Request {
        job: String,
        reply: Option<String>,
        error: Option<String>,
        tokens: Option<u64>,
    }
    let Request { job, reply: text, error, tokens } = call.parse()?;
    reply(call.brain.review_submit(&call.caller, &job, &Answer { reply: text, error, tokens }, call.now)?)
}

fn list(call: &Call) -> Result<Value, Fault> {
    #[derive(Deserialize)]
    #[serde(deny_unknown_fields)]
    struct Request {
        since: Option<Moment>,
        limit: Option<usize>,
    }
    let Request { since, limit } = call.parse()?;
    reply(call.brain.review_list(&call.caller, since, limit.unwrap_or(LISTED))?)
}

fn apply(call: &Call) -> Result<Value, Fault> {
    #[derive(Deserialize)]
    #[serde(deny_unknown_fields)]
    struct Request {
        reply: String,
    }
    reply(call.brain.review_apply(&call.caller, &call.parse::<Request>()?.reply)?)
}

fn commit(call: &Call) -> Result<Value, Fault> {
    #[derive(Deserialize)]
    #[serde(deny_unknown_fields, rename_all = "camelCase")]
    struct Request {
        #[serde(default)]
        allow_ungated: bool,
    }
    reply(call.brain.review_commit(&call.caller, call.parse::<Request>()?.allow_ungated)?)
}

fn run(call: &Call) -> Result<Value, Fault> {
    let (brain, run) = (call.brain, call.parse::<Run>()?);
    if !run.dry_run && brain.config.review.provider.is_none() {
        return Err(Fault::new(Code::Config, "there is no model to ask: set review.provider and review.model"));
    }
    let estimate = brain.review_estimate(&call.caller, &run, call.now)?;
    let ran = (!run.dry_run).then(|| brain.review_run(&call.caller, &run, call.now, |job, _| brain.ask_provider(job)));
    Ok(json!({"estimate": estimate, "ran": ran.transpose()?}))
}
