//! The inspector: one page, sent together with the replies of the methods that its address asks for.
//!
//! The page fetches no data. In OpenClaw it runs in a sandbox with no origin, and to let that read our replies
//! would let any site's sandbox read them too.

use std::collections::BTreeMap;

use causeway_core::{Caller, Error, day_of, text};
use causeway_wire::{
    Browse, Correct, Draw, EditFact, Facts, Forget, Get, GetAgenda, GetStanding, GetStatus, ListChanges, ListEntities,
    MergeEntities, OpenConflicts, Pin, Preview, Remember, RenameEntity, Resolve, Search, Undo, Why,
};
use serde::{Deserialize, Serialize, de::DeserializeOwned};
use serde_json::{Value, json};

use crate::{
    Asker, Code, Fault, Method,
    calls::{invalid, reply},
};

const STYLE: &str = include_str!("page/style.css");
const SCRIPT: &str = concat!(
    include_str!("page/chinese.js"),
    include_str!("page/dom.js"),
    include_str!("page/cards.js"),
    include_str!("page/changes.js"),
    include_str!("page/graph.js"),
    include_str!("page/item.js"),
    include_str!("page/health.js"),
    include_str!("page/known.js"),
    include_str!("page/views.js"),
    include_str!("page/main.js"),
);
const HITS: usize = 30;
/// The most changes that one Save makes.
const SAVED_AT_ONCE: usize = 2;
const CHANGES: usize = 100;
const FACTS: usize = 200;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Request {
    pub method: String,
    pub path: String,
    #[serde(default)]
    pub query: String,
    #[serde(default)]
    pub body: String,
    /// The server has checked that a POST comes from the page itself. OpenClaw's tab may only read.
    #[serde(default)]
    pub editable: bool,
}

#[derive(Serialize)]
pub struct Response {
    pub status: u16,
    pub headers: BTreeMap<&'static str, String>,
    pub body: String,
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
    owner: Asker<'a>,
    /// The owner, with the agent that the address names.
    asker: Asker<'a>,
    query: BTreeMap<String, String>,
}

impl Method for Request {
    type Reply = Response;

    fn run(self, asker: Asker) -> Result<Response, Error> {
        Ok(respond(asker, &self))
    }
}

fn respond(owner: Asker, request: &Request) -> Response {
    let given =
        form_urlencoded::parse(request.query.as_bytes()).into_owned().filter(|(_, value)| !value.trim().is_empty());
    let query: BTreeMap<_, _> = given.collect();
    let caller = Caller::owner(query.get("agent").unwrap_or(&owner.caller.origin.agent));
    let visit = Visit { owner, asker: Asker { caller: &caller, ..owner }, query };
    let answered = owner.caller.administers(owner.host.config()).map_err(Fault::from).and_then(|()| {
        match request.method.as_str() {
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
        }
    });
    answered.unwrap_or_else(|fault| Response::new(status_of(&fault), "application/json", fault.to_json().to_string()))
}

impl Visit<'_> {
    fn ask<M: Method<Reply: Serialize>>(&self, request: M) -> Result<Value, Fault> {
        reply(self.asker.ask(request)?)
    }

    fn change(&self, body: &str) -> Result<Value, Fault> {
        match self.query.get("do").map(String::as_str) {
            Some("correct") => self.ask::<Correct>(posted(body)?),
            Some("forget") => self.ask::<Forget>(posted(body)?),
            Some("pin") => self.ask::<Pin>(posted(body)?),
            Some("resolve") => self.ask::<Resolve>(posted(body)?),
            Some("remember") => self.ask::<Remember>(posted(body)?),
            Some("edit") => self.ask::<EditFact>(posted(body)?),
            Some("undo") => self.ask::<Undo>(posted(body)?),
            Some("merge") => self.ask::<MergeEntities>(posted(body)?),
            Some("rename") => self.ask::<RenameEntity>(posted(body)?),
            // What is typed travels in a body where it can, so that the browser's history does not keep it.
            Some("view") => {
                let mut query: BTreeMap<String, String> = posted(body)?;
                query.retain(|_, value| !value.trim().is_empty());
                let view = query.get("view").cloned().unwrap_or_default();
                Visit { query, ..*self }.content(&view)
            }
            _ => Err(invalid("do: it is not a change that the page makes")),
        }
    }

    /// A field of the address.
    fn given<T: std::str::FromStr<Err: std::fmt::Display>>(&self, name: &str) -> Result<Option<T>, Fault> {
        self.query.get(name).map(|value| value.parse().map_err(|error| invalid(format!("{name}: {error}")))).transpose()
    }

    /// The name of the entity whose id is in the address. Names stay out of addresses too.
    fn entity(&self) -> Result<Option<String>, Fault> {
        let id = self.given("id")?;
        let found = self.asker.ask(ListEntities {})?.entities.into_iter().find(|entity| Some(entity.id) == id);
        found
            .map(|entity| Some(entity.name))
            .ok_or_else(|| Fault::new(Code::NotFound, "nobody and nothing has this id"))
    }

    /// What a view shows. Null while it waits for something to be typed.
    fn content(&self, view: &str) -> Result<Value, Fault> {
        let skip = self.given::<u32>("skip")?.unwrap_or(0) as usize;
        match (view, self.given("q")?) {
            ("known", _) => {
                let status = self.asker.ask(GetStatus {})?;
                Ok(json!({
                    "standing": self.ask(GetStanding {})?,
                    "agenda": self.ask(GetAgenda {})?["items"],
                    "entities": self.ask(ListEntities {})?["entities"],
                    "changes": self.ask(ListChanges { limit: Some(3), since: None })?["changes"],
                    "strangers": status.whole.map(|whole| whole.strangers),
                }))
            }
            ("people", _) => self.ask(ListEntities {}),
            ("about", _) => {
                let name = self.entity()?;
                Ok(
                    json!({"name": name, "facts": self.ask(Facts { subject: name.clone(), limit: Some(FACTS), ..Facts::default() })?["facts"]}),
                )
            }
            ("changes", _) => self.ask(ListChanges { limit: Some(CHANGES), since: None }),
            ("search" | "prompt", None) => Ok(Value::Null),
            ("search", Some(query)) => {
                let (kind, as_of) = (self.given("kind")?, self.given("asOf")?);
                self.ask(Search {
                    query,
                    kind,
                    as_of,
                    limit: Some(HITS),
                    explain: true,
                    needs_match: true,
                    ..Search::default()
                })
            }
            ("prompt", Some(prompt)) => self.ask(Preview { prompt, previous: None, standing: true }),
            ("timeline", _) => {
                self.ask(Browse { until: self.given("until")?, session: self.given("session")?, skip, limit: None })
            }
            ("graph", _) => self.ask(Draw { id: self.given("id")?, skip }),
            ("conflicts", _) => self.ask(OpenConflicts {}),
            ("health", _) => self.ask(GetStatus {}),
            ("item", _) => {
                let item =
                    self.asker.ask(Get { id: self.given("id")?.ok_or_else(|| invalid("missing field `id`"))? })?;
                let mut content = reply(&item)?;
                if let Some(fact) = item.fact {
                    content["why"] = reply(self.asker.ask(Why { query: fact.id.to_string() })?.views)?;
                    content["graph"] = self.ask(Draw { id: Some(fact.id), skip: 0 })?;
                }
                Ok(content)
            }
            _ => Err(Fault::new(Code::NotFound, format!("there is no view {:?}", text::head(view, 40)))),
        }
    }

    fn page(&self, editable: bool) -> Result<Response, Fault> {
        let Asker { host, caller, now } = self.owner;
        let view = self.query.get("view").map_or("known", String::as_str);
        let content = self.content(view);
        let conflicts = self.asker.ask(OpenConflicts {}).ok().map(|found| found.conflicts.len());
        let state = json!({
            "view": view,
            "query": self.query,
            "editable": editable,
            "agent": self.asker.caller.origin.agent,
            "agents": host.brain().agents(caller).unwrap_or_default(),
            "zone": host.zone().iana_name(),
            "today": day_of(now, host.zone()),
            "conflicts": conflicts,
            "latest": self.asker.ask(ListChanges { limit: Some(SAVED_AT_ONCE), since: None }).map(|found| found.changes).unwrap_or_default(),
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

fn posted<T: DeserializeOwned>(body: &str) -> Result<T, Fault> {
    serde_path_to_error::deserialize(serde_json::from_str::<Value>(&text::whole_characters(body)).map_err(invalid)?)
        .map_err(invalid)
}

fn secret() -> Result<String, Fault> {
    let mut bytes = [0; 16];
    getrandom::fill(&mut bytes)
        .map_err(|error| Fault::new(Code::Internal, format!("the system gave no random numbers: {error}")))?;
    Ok(format!("{:032x}", u128::from_le_bytes(bytes)))
}
