//! Reading facts: lists, one item with its evidence, history, the profile and conflicts.

mod edit;

use std::{collections::BTreeMap, sync::Arc};

pub use edit::{Correct, Pin, Remember, Remembered, Resolve, Vouch};
pub(crate) use edit::{correct, tell};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::{
    Brain, COMPLETED, CONFIDENT, Caller, Error, Fact, FactId, Kind, Link, Message, Moment, Relation, Result, Role,
    Status, SubjectKind,
    extract::{is_passing, normal_key},
    id::named_enum,
    period::between,
    shelf::{Graph, Handle, View},
};

/// A fact as the faces show it.
#[derive(Clone, Debug, Serialize)]
pub struct FactView {
    #[serde(flatten)]
    pub fact: Fact,
    pub time: Timestamp,
    /// Its messages, by the ids that they were given.
    pub sources: Vec<String>,
}

impl std::ops::Deref for FactView {
    type Target = Fact;
    fn deref(&self) -> &Fact {
        &self.fact
    }
}

impl View<'_> {
    pub(crate) fn given_ids(&self, fact: &Fact) -> Result<Vec<String>> {
        fact.sources().filter_map(|id| self.message(id).transpose()).map(|message| Ok(message?.given_id())).collect()
    }

    pub(crate) fn present(&self, fact: &Fact) -> Result<FactView> {
        Ok(FactView { fact: fact.clone(), time: fact.said(), sources: self.given_ids(fact)? })
    }

    pub(crate) fn present_all<'a>(&self, facts: impl IntoIterator<Item = &'a Arc<Fact>>) -> Result<Vec<FactView>> {
        facts.into_iter().map(|fact| self.present(fact)).collect()
    }
}

named_enum! {
    pub enum List { Decided, Learned, Completed, Next }
}

#[derive(Debug, Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Facts {
    /// Default: current.
    pub status: Option<Status>,
    pub kind: Option<Kind>,
    pub list: Option<List>,
    pub key: Option<String>,
    /// A subject or a tag.
    pub subject: Option<String>,
    pub since: Option<Moment>,
    pub until: Option<Moment>,
    /// Keep only the newest.
    pub limit: Option<usize>,
}

/// A message or a fact, with all that hangs on it.
#[derive(Debug, Serialize)]
pub struct Item {
    pub fact: Option<FactView>,
    /// A fact's evidence, or the message itself.
    pub messages: Vec<Message>,
    /// The versions of a fact, oldest first, or the facts that a message states.
    pub history: Vec<FactView>,
    pub links: Vec<Link>,
}

/// The current, stable facts about one person or project.
#[derive(Debug, Serialize)]
pub struct Scene {
    pub name: String,
    pub kind: SubjectKind,
    pub facts: Vec<FactView>,
}

#[derive(Debug, Serialize)]
pub struct Conflict {
    pub fact: FactView,
    pub against: FactView,
}

/// All versions of a fact, oldest first.
pub(crate) fn versions<'a>(graph: &'a Graph, fact: &'a Arc<Fact>) -> Vec<&'a Arc<Fact>> {
    let mut found = vec![fact];
    let mut next = 0;
    while let Some(fact) = found.get(next) {
        let linked = graph.either_way(fact.id, Relation::Supersedes).into_iter().map(|(_, other)| other);
        let fresh: Vec<_> = linked.filter(|other| found.iter().all(|known| known.id != other.id)).collect();
        found.extend(fresh);
        next += 1;
    }
    found.sort_by_key(|fact| (fact.last_said(), fact.is_current()));
    found
}

/// Whether a fact belongs in a profile or scene.
pub(crate) fn is_stable(fact: &Fact) -> bool {
    let is_about_project = fact.subject.as_ref().is_some_and(|subject| subject.kind != SubjectKind::Person);
    let is_lasting = match fact.kind {
        // An appointment passes, and a birthday does not.
        Kind::Fact if fact.when.is_some_and(|when| when.first == when.last) && fact.basis != crate::Basis::Told => {
            fact.key.as_deref().is_some_and(|key| crate::language::Language::of(key).cues.unique_key.is_match(key))
                || is_about_project
        }
        Kind::Fact | Kind::Preference | Kind::Rule => true,
        Kind::Decision | Kind::Lesson | Kind::Commitment => is_about_project,
        _ => {
            fact.kind.is_spoken()
                && fact
                    .value
                    .as_deref()
                    .is_some_and(|value| crate::language::Language::of(value).time_phrases(value).is_empty())
        }
    };
    is_lasting
        && fact.is_current()
        && fact.confidence >= CONFIDENT
        && fact.role != Role::Task
        && !is_passing(&fact.text)
}

impl Brain {
    /// Oldest first.
    pub fn facts(&self, caller: &Caller, request: &Facts) -> Result<Vec<FactView>> {
        let key = request.key.as_deref().map(normal_key);
        let is_listed = |fact: &Fact| match request.list {
            Some(List::Decided) => fact.kind == Kind::Decision,
            Some(List::Learned) => fact.kind == Kind::Lesson,
            Some(List::Completed) => fact.tags.iter().any(|tag| tag == COMPLETED),
            Some(List::Next) => fact.kind == Kind::Commitment,
            None => true,
        };
        self.view(&caller.reads(&self.config)?, |view| {
            let wanted = |fact: &&Arc<Fact>| {
                fact.status == request.status.unwrap_or(Status::Current)
                    && request.kind.map_or(fact.kind.is_spoken(), |kind| fact.kind == kind)
                    && is_listed(fact)
                    && (key.is_none() || fact.key == key)
                    && request
                        .subject
                        .as_deref()
                        .is_none_or(|name| fact.names().any(|own| Handle::name(own) == Handle::name(name)))
                    && between(fact.said(), request.since, request.until, &self.zone)
            };
            let mut facts: Vec<_> = view.graph()?.all().filter(wanted).cloned().collect();
            facts.sort_by_key(|fact| (fact.said(), fact.id));
            view.present_all(&facts[facts.len().saturating_sub(request.limit.unwrap_or(usize::MAX))..])
        })
    }

    /// By the id of a fact, a message or a tool call.
    pub fn get(&self, caller: &Caller, id: &str) -> Result<Item> {
        self.view(&caller.reads(&self.config)?, |view| {
            let graph = view.graph()?;
            if let Ok(id) = id.parse::<FactId>() {
                let fact = graph.require(id)?;
                let relations = <Relation as strum::VariantArray>::VARIANTS.iter();
                return Ok(Item {
                    fact: Some(view.present(&fact)?),
                    messages: fact.sources().filter_map(|id| view.message(id).transpose()).collect::<Result<_>>()?,
                    history: view.present_all(versions(&graph, &fact))?,
                    links: relations
                        .flat_map(|&relation| graph.either_way(id, relation))
                        .map(|(link, _)| link.clone())
                        .collect(),
                });
            }
            let message = id.parse().map_or_else(|_| self.tool_result(view, id), |id| view.message(id))?;
            let message = message.ok_or_else(|| Error::NotFound(format!("there is no message or fact {id:?}")))?;
            let history = view.present_all(graph.under(&Handle::Message(message.id)))?;
            Ok(Item { fact: None, messages: vec![message], history, links: Vec::new() })
        })
    }

    /// How something changed over time, oldest first. The query is a key, words, or a fact's id.
    pub fn history(&self, caller: &Caller, query: &str, now: Timestamp) -> Result<Vec<FactView>> {
        let scope = caller.reads(&self.config)?;
        let keyed = self.view(&scope, |view| {
            Ok(view.graph()?.under(&Handle::Key(normal_key(query).into())).next_back().map(|fact| fact.id))
        })?;
        let Some(id) = keyed.map_or_else(|| self.fact_meant(caller, query, now), |id| Ok(Some(id)))? else {
            return Ok(Vec::new());
        };
        self.view(&scope, |view| {
            let graph = view.graph()?;
            view.present_all(versions(&graph, &graph.require(id)?))
        })
    }

    /// Stable facts by whom or what they are about. A fact with no subject is about its speaker.
    pub fn profile(&self, caller: &Caller, subject: Option<&str>) -> Result<Vec<Scene>> {
        self.view(&caller.reads(&self.config)?, |view| {
            let mut facts: Vec<_> = view.graph()?.all().cloned().collect();
            facts.retain(|fact| is_stable(fact));
            facts.sort_by_key(|fact| (fact.said(), fact.id));
            let mut scenes = BTreeMap::new();
            for fact in &facts {
                let speaker = if fact.role == Role::User { fact.speaker.as_str() } else { crate::USER };
                let (kind, name) = fact
                    .subject
                    .as_ref()
                    .map_or((SubjectKind::Person, speaker), |subject| (subject.kind, &subject.name));
                if subject.is_none_or(|wanted| {
                    fact.names().chain([name]).any(|own| Handle::name(own) == Handle::name(wanted))
                }) {
                    let scene = || Scene { name: name.into(), kind, facts: Vec::new() };
                    scenes
                        .entry((name != crate::USER, kind, Handle::name(name)))
                        .or_insert_with(scene)
                        .facts
                        .push(view.present(fact)?);
                }
            }
            Ok(scenes.into_values().collect())
        })
    }

    /// Claims that wait for the user to say which is right.
    pub fn conflicts(&self, caller: &Caller) -> Result<Vec<Conflict>> {
        self.view(&caller.reads(&self.config)?, |view| {
            let graph = view.graph()?;
            let present = |(fact, against): (&Arc<Fact>, &Arc<Fact>)| {
                Ok(Conflict { fact: view.present(fact)?, against: view.present(against)? })
            };
            open_conflicts(&graph).into_iter().map(present).collect()
        })
    }
}

/// Oldest first.
pub(crate) fn open_conflicts(graph: &Graph) -> Vec<(&Arc<Fact>, &Arc<Fact>)> {
    let pairs = graph
        .links()
        .filter(|link| link.relation == Relation::Conflicts)
        .filter_map(|link| graph.get(link.from).zip(graph.get(link.to)));
    let mut open: Vec<_> = pairs
        .filter(|(fact, against)| matches!(fact.status, Status::Held | Status::Current) && against.is_current())
        .collect();
    open.sort_by_key(|(fact, against)| (fact.said(), fact.id, against.id));
    open
}
