//! The inspector: one page, sent together with the replies of the methods that its address asks for.
//!
//! The page fetches no data. In OpenClaw it runs in a sandbox with no origin, and to let that read our replies
//! would let any site's sandbox read them too.

mod layout;

use std::collections::BTreeMap;

use causeway_brain::text;
pub use layout::lay_out;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use crate::{
    Code, Fault,
    methods::{Call, invalid},
};

const STYLE: &str = include_str!("page/style.css");
const SCRIPT: &str = concat!(
    include_str!("page/dom.js"),
    include_str!("page/cards.js"),
    include_str!("page/changes.js"),
    include_str!("page/graph.js"),
    include_str!("page/item.js"),
    include_str!("page/health.js"),
    include_str!("page/views.js"),
    include_str!("page/main.js"),
);
/// The methods that the page may post to.
const CHANGES: [&str; 4] = ["correct", "forget", "pin", "resolve"];
const HITS: usize = 30;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Request {
    method: String,
    path: String,
    #[serde(default)]
    query: String,
    #[serde(default)]
    body: String,
    /// The server has checked that a POST comes from the page itself. OpenClaw's tab may only read.
    #[serde(default)]
    editable: bool,
}

#[derive(Serialize)]
pub struct Response {
    status: u16,
    headers: BTreeMap<&'static str, String>,
    body: String,
}

impl Response {
    fn new(status: u16, kind: &str, body: String) -> Self {
        let headers = [
            ("content-type", format!("{kind}; charset=utf-8")),
            ("cache-control", "no-store".into()),
            ("referrer-policy", "same-origin".into()),
            ("x-content-type-options", "nosniff".into()),
        ];
        Self { status, headers: headers.into(), body }
    }
}

fn status_of(fault: &Fault) -> u16 {
    match fault.code {
        Code::Invalid => 400,
        Code::Denied => 403,
        Code::NotFound => 404,
        Code::TooLarge => 413,
        _ => 500,
    }
}

/// One request's address, and the methods as its caller may use them.
struct Visit<'a> {
    call: &'a Call<'a>,
    query: BTreeMap<String, String>,
}

pub fn respond(call: &Call, request: &Request) -> Response {
    let given =
        form_urlencoded::parse(request.query.as_bytes()).into_owned().filter(|(_, value)| !value.trim().is_empty());
    let visit = Visit { call, query: given.collect() };
    let answered =
        call.caller.administers(&call.brain.config).map_err(Fault::from).and_then(|()| match request.method.as_str() {
            // The page stands wherever the server mounts it, and has no files beside it.
            _ if request.path.rsplit('/').next().is_some_and(|name| name.contains('.')) => {
                Err(Fault::new(Code::NotFound, "there is no such file"))
            }
            "GET" => visit.page(request.editable),
            "HEAD" => visit.page(request.editable).map(|page| Response { body: String::new(), ..page }),
            "POST" if request.editable => {
                Ok(Response::new(200, "application/json", visit.change(&request.body)?.to_string()))
            }
            _ => {
                let mut refusal = Response::new(
                    405,
                    "text/plain",
                    "Changes are made in `causeway ui`, or with slash commands.".into(),
                );
                refusal.headers.insert("allow", if request.editable { "GET, HEAD, POST" } else { "GET, HEAD" }.into());
                Ok(refusal)
            }
        });
    answered.unwrap_or_else(|fault| Response::new(status_of(&fault), "application/json", fault.to_json().to_string()))
}

impl Visit<'_> {
    fn ask(&self, method: &str, mut request: Value) -> Result<Value, Fault> {
        let agent = self.query.get("agent").unwrap_or(&self.call.caller.origin.agent);
        request["ctx"] = json!({"agentId": agent, "trigger": "user"});
        request["now"] = json!(self.call.now);
        self.call.host.ask(method, request)
    }

    fn change(&self, body: &str) -> Result<Value, Fault> {
        let method = self.query.get("do").filter(|method| CHANGES.contains(&method.as_str()));
        let method = method.ok_or_else(|| invalid(format!("do: it is not one of {}", CHANGES.join(", "))))?;
        self.ask(method, serde_json::from_str::<Map<String, Value>>(body).map_err(invalid)?.into())
    }

    /// What a view shows. Null while it waits for something to be typed.
    fn content(&self, view: &str) -> Result<Value, Fault> {
        let given = |name: &str| self.query.get(name);
        match (view, given("q")) {
            ("search" | "prompt", None) => Ok(Value::Null),
            ("search", Some(words)) => self.ask(
                "search",
                json!({"query": words, "kind": given("kind"), "asOf": given("asOf"), "limit": HITS, "explain": true}),
            ),
            ("prompt", Some(words)) => self.ask("anchor", json!({"prompt": words})),
            ("timeline", _) => {
                let skip = given("skip")
                    .map(|skip| skip.parse::<u32>())
                    .transpose()
                    .map_err(|error| invalid(format!("skip: {error}")))?;
                self.ask("timeline", json!({"until": given("until"), "skip": skip}))
            }
            ("graph", _) => self.ask("graph", json!({"id": given("id")})),
            ("conflicts", _) => self.ask("conflicts", json!({})),
            ("health", _) => self.ask("status", json!({})),
            ("item", _) => {
                let mut item = self.ask("get", json!({"id": given("id")}))?;
                if item["fact"].is_object() {
                    item["why"] = self.ask("why", json!({"query": given("id")}))?["views"].take();
                    item["graph"] = self.ask("graph", json!({"id": given("id")}))?;
                }
                Ok(item)
            }
            _ => Err(Fault::new(Code::NotFound, format!("there is no view {:?}", text::head(view, 40)))),
        }
    }

    fn page(&self, editable: bool) -> Result<Response, Fault> {
        let Call { brain, caller, now, .. } = self.call;
        let view = self.query.get("view").map_or("timeline", String::as_str);
        let content = self.content(view);
        let conflicts =
            self.ask("conflicts", json!({})).ok().and_then(|found| found["conflicts"].as_array().map(Vec::len));
        let state = json!({
            "view": view,
            "query": self.query,
            "editable": editable,
            "agent": self.query.get("agent").unwrap_or(&caller.origin.agent),
            "agents": brain.agents(caller).unwrap_or_default(),
            "zone": brain.zone.iana_name(),
            "today": causeway_brain::day_of(*now, &brain.zone),
            "conflicts": conflicts,
            "content": content.as_ref().ok(),
            "error": content.as_ref().err(),
        });
        let nonce = secret()?;
        // With no `<` in it, stored text cannot end the element that carries it.
        let state = state.to_string().replace('<', "\\u003c");
        let body =
            format!(include_str!("page/page.html"), nonce = nonce, style = STYLE, state = state, script = SCRIPT);
        let mut page = Response::new(content.as_ref().map_or_else(status_of, |_| 200), "text/html", body);
        let policy = format!(
            "default-src 'none'; script-src 'nonce-{nonce}'; style-src 'nonce-{nonce}'; img-src data:; connect-src 'self'; \
             base-uri 'none'; form-action 'none'; frame-ancestors 'self'"
        );
        page.headers.insert("content-security-policy", policy);
        Ok(page)
    }
}

fn secret() -> Result<String, Fault> {
    let mut bytes = [0; 16];
    getrandom::fill(&mut bytes)
        .map_err(|error| Fault::new(Code::Internal, format!("the system gave no random numbers: {error}")))?;
    Ok(format!("{:032x}", u128::from_le_bytes(bytes)))
}
