//! The inspector's page, and the two methods that it adds to those of the other faces.

use causeway_brain::FactId;
use serde::Deserialize;
use serde_json::{Value, json};

use super::{Call, Method, reply};
use crate::{Fault, inspector};

pub(super) const METHODS: &[(&str, Method)] = &[
    ("http", |call| reply(inspector::respond(call, &call.parse()?))),
    ("timeline", |call| reply(call.brain.timeline(&call.caller, &call.parse()?)?)),
    ("graph", graph),
];

fn graph(call: &Call) -> Result<Value, Fault> {
    #[derive(Deserialize)]
    #[serde(deny_unknown_fields)]
    struct Request {
        id: Option<FactId>,
    }
    let found = call.brain.webs(&call.caller, call.parse::<Request>()?.id)?;
    let drawn = found.webs.iter().map(|web| {
        let place = |id| web.facts.iter().position(|fact| fact.id == id).expect("a web holds both ends of its links");
        let edges: Vec<_> = web.links.iter().map(|link| (place(link.from), place(link.to))).collect();
        json!({"facts": web.facts, "links": web.links, "layout": inspector::lay_out(web.facts.len(), &edges)})
    });
    Ok(json!({"webs": Vec::from_iter(drawn), "more": found.more}))
}
