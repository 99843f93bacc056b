//! What a user does to facts by hand: remember, correct, pin and resolve.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::FactView;
use crate::{
    Basis, Brain, Caller, Draft, Error, Fact, FactId, Kind, Message, Relation, Result, Role, Statement, Status, day_of,
    extract::{self, Voice},
    gate,
    shelf::View,
    store::Admission,
    text,
};

const LONGEST_NOTE: usize = 20_000;
const SOURCE: &str = "remember";

/// On whose word something is remembered.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Vouch {
    #[default]
    User,
    /// The agent thought it worth keeping. It cannot override the user, or set a rule.
    Agent,
}

#[derive(Debug, Default, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub struct Remember {
    pub text: String,
    /// Makes `text` the value of this key, in place of any earlier one.
    pub key: Option<String>,
    pub kind: Option<Kind>,
    #[serde(default)]
    pub tags: Vec<String>,
    /// Give it to the model in every turn.
    #[serde(default)]
    pub pin: bool,
    /// Only show the structure that the rules find in the text.
    #[serde(default)]
    pub dry_run: bool,
    #[serde(skip)]
    pub vouch: Vouch,
    /// The words are the agent's, from sources that are unknown or not to be trusted. They set no rule.
    #[serde(skip)]
    pub opaque: bool,
    /// The run in which it is told. The note is part of that turn, and is forgotten with it.
    #[serde(skip)]
    pub run: Option<String>,
}

#[derive(Debug, Serialize)]
#[serde(untagged)]
pub enum Remembered {
    Stored { facts: Vec<FactView> },
    Found { facts: Vec<Statement> },
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Correct {
    pub id: FactId,
    pub text: String,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Pin {
    pub id: FactId,
    pub pinned: Option<bool>,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Resolve {
    /// The side of a conflict that is right.
    pub keep: FactId,
    /// Both sides are true.
    #[serde(default)]
    pub both: bool,
}

const TOLD: Admission = Admission { skip_extraction: true, review: false, twin_within: None };

/// Stores a message that was given to be kept, and commits all that it states.
pub(crate) fn tell(view: &View, message: &Message, request: &Remember) -> Result<Vec<FactId>> {
    match view.db.add_message(message, TOLD)? {
        true => told(view, message, request).into_iter().map(|fact| gate::commit(view, fact)).collect(),
        false => view.db.facts_citing(message.id),
    }
}

/// At least one fact.
fn told(view: &View, message: &Message, request: &Remember) -> Vec<Fact> {
    let today = day_of(message.time, view.zone);
    let whole = || Statement::plain(Kind::Fact, &message.text, 1.0);
    let mut statements = match &request.key {
        Some(key) => {
            let value = message.text.get(key.trim().len() + 2..).unwrap_or(&message.text).to_owned();
            let described = extract::describe(whole(), today);
            vec![Statement { kind: Kind::Fact, key: Some(extract::normal_key(key)), value: Some(value), ..described }]
        }
        None => extract::statements(&message.text, today, Voice::Told),
    };
    if statements.is_empty() {
        statements.push(whole());
    }
    let fact = |mut statement: Statement| {
        statement.kind = request.kind.unwrap_or(statement.kind);
        if message.opaque && statement.kind == Kind::Rule {
            statement.kind = Kind::Fact;
        }
        statement.tags.extend(request.tags.iter().map(|tag| text::mask(tag).trim_start_matches('#').to_owned()));
        match request.vouch {
            Vouch::User => Fact { pinned: request.pin, ..extract::candidate(statement, Basis::Told, message) },
            Vouch::Agent => extract::candidate(Statement { confidence: 0.6, ..statement }, Basis::Inferred, message),
        }
    };
    statements.into_iter().map(fact).collect()
}

/// Replaces a fact with the user's new wording.
pub(crate) fn correct(view: &View, old: FactId, message: &Message) -> Result<Vec<FactId>> {
    let graph = view.graph()?;
    let named = graph.require(old)?;
    // A second correction of the same words corrects the first.
    let old = if graph.to(old, Relation::Corrects).is_empty() { &named } else { graph.latest(&named) }.clone();
    drop(graph);
    let message = Message { project: old.project.clone(), ..message.clone() };
    if !view.db.add_message(&message, TOLD)? {
        return view.db.facts_citing(message.id);
    }
    let kind = Some(old.kind).filter(|kind| kind.is_spoken());
    let mut facts = told(view, &message, &Remember { kind, pin: old.pinned, ..Remember::default() });
    // Of several sentences, the one most like the old fact takes its place.
    let words = text::gist(&old.text);
    facts.sort_by_cached_key(|fact| std::cmp::Reverse(text::gist(&fact.text).intersection(&words).count()));
    let new = facts.remove(0);
    let id = new.id;
    gate::correct(view, new, &old)?;
    [Ok(id)].into_iter().chain(facts.into_iter().map(|fact| gate::commit(view, fact))).collect()
}

impl Brain {
    fn note(&self, caller: &Caller, words: &str, request: &Remember, now: Timestamp) -> Result<Message> {
        if words.chars().nth(LONGEST_NOTE).is_some() {
            return Err(Error::TooLarge {
                what: "the text to remember".into(),
                limit: format!("{LONGEST_NOTE} characters"),
            });
        }
        let is_users = request.vouch == Vouch::User && !request.opaque;
        let mut draft = Draft::new(if is_users { Role::User } else { Role::Assistant }, words, now);
        draft.opaque = request.opaque;
        if let Some(sender) = caller.origin.group_sender().filter(|_| is_users) {
            draft.speaker = sender.into();
        }
        self.messages_of(caller, SOURCE, (&request.run.clone().unwrap_or_else(|| now.to_string()), ""), vec![draft])
            .pop()
            .ok_or_else(|| Error::Invalid("there is no text to remember".into()))
    }

    fn edit_facts(&self, caller: &Caller, edit: impl FnOnce(&View) -> Result<Vec<FactId>>) -> Result<Vec<FactView>> {
        let facts = self.edit(&caller.writes(&self.config)?, |view| {
            let ids = edit(view)?;
            let graph = view.graph()?;
            view.present_all(ids.iter().filter_map(|&id| graph.get(id)))
        });
        self.worker.wake();
        facts
    }

    pub fn remember(&self, caller: &Caller, request: &Remember, now: Timestamp) -> Result<Remembered> {
        if request.dry_run {
            return Ok(Remembered::Found {
                facts: extract::statements(&text::mask(&request.text), day_of(now, &self.zone), Voice::User),
            });
        }
        caller.writes(&self.config)?;
        if request.kind.is_some_and(|kind| !kind.is_spoken()) {
            return Err(Error::Invalid("kind: summaries and states are written by Causeway itself".into()));
        }
        let words = match request.key.as_deref().filter(|_| !request.text.trim().is_empty()) {
            Some(key) if extract::normal_key(key).is_empty() => return Err(Error::Invalid("key: it is empty".into())),
            Some(key) => format!("{}: {}", key.trim(), request.text.trim()),
            None => request.text.clone(),
        };
        let message = self.note(caller, &words, request, now)?;
        Ok(Remembered::Stored { facts: self.edit_facts(caller, |view| tell(view, &message, request))? })
    }

    pub fn correct(&self, caller: &Caller, request: &Correct, now: Timestamp) -> Result<Vec<FactView>> {
        caller.writes(&self.config)?;
        let message = self.note(caller, &request.text, &Remember::default(), now)?;
        self.edit_facts(caller, |view| correct(view, request.id, &message))
    }

    pub fn pin(&self, caller: &Caller, request: &Pin) -> Result<Vec<FactView>> {
        self.edit_facts(caller, |view| {
            let fact = view.graph()?.require(request.id)?;
            view.db
                .put_fact(&Fact { pinned: request.pinned.unwrap_or(true), ..Fact::clone(&fact) })
                .map(|()| vec![fact.id])
        })
    }

    pub fn resolve(&self, caller: &Caller, request: &Resolve) -> Result<Vec<FactView>> {
        self.edit_facts(caller, |view| {
            let graph = view.graph()?;
            let kept = Fact { status: Status::Current, ..Fact::clone(&*graph.require(request.keep)?) };
            let rivals: Vec<_> = graph
                .either_way(kept.id, Relation::Conflicts)
                .into_iter()
                .map(|(link, other)| (link.clone(), other.clone()))
                .collect();
            // A third value would otherwise wait for ever on a fact that no longer holds.
            let claim = gate::Claim::of(&kept);
            let is_beaten = |other: &std::sync::Arc<Fact>| {
                let other = gate::Claim::of(other);
                other.fact.id != kept.id && !request.both && (claim.replaces(&other) || claim.rivals(&other))
            };
            let waiting = rivals.iter().flat_map(|(_, rival)| gate::held_against(&graph, rival.id));
            let beaten: Vec<_> = waiting.filter_map(|id| graph.get(id).cloned()).filter(is_beaten).collect();
            drop(graph);
            if rivals.is_empty() {
                return Err(Error::Invalid(format!("{} is in no conflict", kept.id)));
            }
            view.db.put_fact(&kept)?;
            beaten.iter().try_for_each(|other| gate::reject(view, other))?;
            for (link, rival) in &rivals {
                view.db.delete_link(link.from, Relation::Conflicts, link.to)?;
                match (request.both, rival.status) {
                    // The link records that the pair has been looked at.
                    (true, _) => {
                        view.db.put_link(&crate::Link {
                            relation: Relation::Relates,
                            inferred: false,
                            ..link.clone()
                        })?;
                        view.db.put_fact(&Fact { status: Status::Current, ..Fact::clone(rival) })?;
                    }
                    (false, Status::Held) => gate::reject(view, rival)?,
                    (false, _) => gate::supersede(view, &kept, rival.id)?,
                }
            }
            Ok([kept.id].into_iter().chain(rivals.iter().map(|(_, rival)| rival.id)).collect())
        })
    }
}
