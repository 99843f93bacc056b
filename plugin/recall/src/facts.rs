//! Reading facts: lists, one item with its evidence, history, the profile and conflicts.

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::Arc,
};

use causeway_core::{
    COMPLETED, Caller, Ending, Error, Fact, FactId, Importance, Kind, LIVE_SOURCE, Logged, Period, Relation, Result,
    Role, StateChange, Status, Subject, SubjectKind, USER, between, day_of, folded, text::normal_key,
};
use causeway_store::{Graph, Lookup, Reader, Store};
use causeway_wire::{
    Agenda, AgendaItem, Conflict, Conflicts, FactList, FactRecord, Facts, Item, LinkRecord, List, Log, LogLine,
    LogLines, Profile, Profiles, RecordKind,
};
use jiff::{Timestamp, civil::Date};

use crate::{
    attention,
    finder::Finder,
    present::{concerns, derived, is_about, present, present_all, record, with_sources},
    search::fact_meant,
    states::{state_links, states_behind},
};

const MOST_ON_AGENDA: usize = 500;
const USUAL_LINES: usize = 100;
const MOST_LINES: usize = 10_000;

/// All versions of a fact, oldest first.
fn versions<'a>(graph: &'a Graph, fact: &'a Arc<Fact>) -> Vec<&'a Arc<Fact>> {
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

/// Oldest first.
pub fn facts(store: &Store, caller: &Caller, request: &Facts, now: Timestamp) -> Result<FactList> {
    let key = request.key.as_deref().map(normal_key);
    let is_done = |fact: &FactRecord| fact.grounds.closed.as_ref().is_some_and(|closed| closed.how == Ending::Done);
    let is_wanted = |fact: &FactRecord| {
        let is_listed = match request.list {
            Some(List::Decided) => fact.kind == RecordKind::Decision,
            Some(List::Learned) => fact.kind == RecordKind::Lesson,
            Some(List::Completed) => is_done(fact) || fact.tags.iter().any(|tag| tag == COMPLETED),
            Some(List::Next) => fact.kind == RecordKind::Commitment,
            None => true,
        };
        is_listed
            && (fact.status == request.status.unwrap_or(Status::Current)
                || (request.status.is_none() && request.list == Some(List::Completed) && is_done(fact)))
            && request.kind.is_none_or(|kind| fact.kind == kind)
            && (key.is_none() || fact.key == key)
            && between(fact.evidence[0].time, request.since, request.until, &store.zone)
    };
    store.read(&caller.reads(&store.config)?, |reader| {
        let (graph, today, subject) = (reader.graph()?, day_of(now, reader.zone), request.subject.as_deref());
        let mut facts: Vec<_> = match request.kind.filter(|&kind| Kind::try_from(kind).is_err()) {
            Some(kind) => derived(reader, kind)?
                .into_iter()
                .filter(|record| subject.is_none_or(|name| is_about(record, name)))
                .collect(),
            None => graph
                .all()
                .filter(|fact| subject.is_none_or(|name| concerns(&graph, fact, name)))
                .map(|fact| fact.as_of(today, reader.zone).into())
                .collect(),
        };
        facts.retain(is_wanted);
        facts.sort_by_key(|fact| (fact.evidence[0].time, fact.id));
        let newest = facts.split_off(facts.len().saturating_sub(request.limit.unwrap_or(usize::MAX)));
        Ok(FactList { facts: newest.into_iter().map(|fact| with_sources(reader, fact)).collect::<Result<_>>()? })
    })
}

/// Each link of a fact, a summary or a state.
fn links_of(reader: &Reader, graph: &Graph, id: FactId) -> Result<Vec<LinkRecord>> {
    let relations = <Relation as strum::VariantArray>::VARIANTS.iter();
    let mut links: Vec<_> =
        relations.flat_map(|&relation| graph.either_way(id, relation)).map(|(link, _)| link.clone().into()).collect();
    if let Some(fact) = graph.get(id) {
        links.extend(graph.summaries.covering(id).map(|summary| LinkRecord::covering(summary.id, fact)));
        links.extend(states_behind(reader, fact)?.into_iter().map(|one| one.link));
    } else {
        links.extend(state_links(reader)?.into_iter().filter(|one| one.change.id() == id).map(|one| one.link));
    }
    let covered = graph.summaries.get(id).into_iter().flat_map(|summary| graph.covered(summary));
    Ok(links.into_iter().chain(covered.map(|fact| LinkRecord::covering(id, fact))).collect())
}

/// Who changed which facts, newest first.
pub fn log(store: &Store, caller: &Caller, request: &Log) -> Result<LogLines> {
    let most = request.limit.unwrap_or(USUAL_LINES).min(MOST_LINES);
    let line = |Logged { number, time, author, operation, evidence, fact, effect }| LogLine {
        number,
        time,
        author,
        operation,
        evidence,
        fact,
        effect,
    };
    store.read(&caller.reads(&store.config)?, |reader| {
        request.id.map(|id| record(reader, id)).transpose()?;
        Ok(LogLines { lines: reader.log(request.id, most)?.into_iter().map(line).collect() })
    })
}

/// By the id of a fact, a message or a tool call.
pub fn get(store: &Store, caller: &Caller, id: &str) -> Result<Item> {
    store.read(&caller.reads(&store.config)?, |reader| {
        let graph = reader.graph()?;
        if let Ok(id) = id.parse::<FactId>() {
            let fact = with_sources(reader, record(reader, id)?)?;
            let (grounds, mut seen) = (&fact.grounds, BTreeSet::new());
            let quoted = grounds
                .also
                .iter()
                .chain(grounds.closed.iter().flat_map(|closed| &closed.by))
                .map(|quote| quote.message);
            let messages = reader.messages(
                fact.evidence.iter().map(|evidence| evidence.message).chain(quoted).filter(|&id| seen.insert(id)),
            )?;
            return Ok(Item {
                messages: messages.into_iter().map(Into::into).collect(),
                history: graph
                    .get(id)
                    .map_or(Ok(vec![fact.clone()]), |own| present_all(reader, versions(&graph, own)))?,
                links: links_of(reader, &graph, id)?,
                fact: Some(fact),
            });
        }
        let of_call = || Ok(reader.messages_given_as(LIVE_SOURCE, id)?.into_iter().next());
        let message = id.parse().map_or_else(|_| of_call(), |id| reader.message(id))?;
        let message = message.ok_or_else(|| Error::NotFound(format!("there is no message or fact {id:?}")))?;
        let mut history = present_all(reader, graph.under(&Lookup::Message(message.id)))?;
        history.extend(
            StateChange::of(message.clone())
                .map(|change| with_sources(reader, FactRecord::of_state(&change)))
                .transpose()?,
        );
        Ok(Item { fact: None, messages: vec![message.into()], history, links: Vec::new() })
    })
}

/// Lasting facts by whom or what they are about. One that names nobody is about its speaker.
pub fn profile(store: &Store, caller: &Caller, subject: Option<&str>, now: Timestamp) -> Result<Profiles> {
    store.read(&caller.reads(&store.config)?, |reader| {
        let (graph, today) = (reader.graph()?, day_of(now, reader.zone));
        let mut facts: Vec<_> =
            graph.all().filter(|fact| fact.holds_on(today) && fact.importance() >= Importance::Lasting).collect();
        facts.sort_by_key(|fact| (fact.said(), fact.id));
        let wanted = subject.map(|name| folded(&graph.subject_named(name).map_or(name.into(), |subject| subject.name)));
        let mut profiles = BTreeMap::new();
        for fact in facts {
            let speaker = Subject {
                kind: SubjectKind::Person,
                name: if fact.role == Role::User { &fact.speaker } else { USER }.into(),
            };
            let owners = match &fact.subject {
                _ if !fact.about.is_empty() => {
                    graph.subjects(fact).into_iter().chain(fact.describes_user().then_some(speaker)).collect()
                }
                Some(subject) => vec![graph.subject_named(&subject.name).unwrap_or(subject.clone())],
                None => vec![speaker],
            };
            // One that only mentions the name is listed under its own subject.
            let has_wanted = owners.iter().any(|owner| Some(folded(&owner.name)) == wanted);
            let is_wanted = |owner: &Subject| match &wanted {
                Some(wanted) if has_wanted => folded(&owner.name) == *wanted,
                Some(wanted) => concerns(&graph, fact, wanted),
                None => true,
            };
            for Subject { kind, name } in owners.iter().filter(|owner| is_wanted(owner)) {
                let aliases = || graph.entities.find(name).map(|entity| entity.aliases).unwrap_or_default();
                let profile = || Profile { name: name.clone(), kind: *kind, aliases: aliases(), facts: Vec::new() };
                profiles
                    .entry((name != USER, *kind, folded(name)))
                    .or_insert_with(profile)
                    .facts
                    .push(present(reader, fact)?);
            }
        }
        Ok(Profiles { profiles: profiles.into_values().collect() })
    })
}

pub fn agenda(store: &Store, caller: &Caller, now: Timestamp) -> Result<Agenda> {
    store.read(&caller.reads(&store.config)?, |reader| {
        let (graph, today) = (reader.graph()?, day_of(now, reader.zone));
        let coming = attention::agenda(&graph, Period { first: today, last: Date::MAX }, reader.zone);
        let listed = BTreeSet::from_iter(coming.iter().map(|(_, fact)| fact.id));
        let mut open: Vec<_> = graph
            .current(Kind::Commitment)
            .rev()
            .filter(|fact| fact.holds_on(today) && !listed.contains(&fact.id))
            .collect();
        open.sort_by_key(|fact| std::cmp::Reverse(fact.when.map(|due| due.last)));
        let (soon, later): (Vec<_>, Vec<_>) = coming
            .into_iter()
            .map(|(on, fact)| (Some(on), fact))
            .partition(|(on, _)| on.is_some_and(|on| on.first <= today.saturating_add(jiff::Span::new().months(1))));
        let all = soon.into_iter().chain(open.into_iter().map(|fact| (fact.when, fact))).chain(later);
        let items = all.take(MOST_ON_AGENDA).map(|(on, fact)| {
            Ok(AgendaItem { on, is_overdue: on.is_some_and(|on| on.last < today), fact: present(reader, fact)? })
        });
        Ok(Agenda { items: items.collect::<Result<_>>()? })
    })
}

/// Claims that wait for the user to say which is right.
pub fn conflicts(store: &Store, caller: &Caller) -> Result<Conflicts> {
    store.read(&caller.reads(&store.config)?, |reader| {
        let graph = reader.graph()?;
        let pair = |(fact, against): (&Arc<Fact>, &Arc<Fact>)| {
            Ok(Conflict { fact: present(reader, fact)?, against: present(reader, against)? })
        };
        Ok(Conflicts { conflicts: open_conflicts(&graph).into_iter().map(pair).collect::<Result<_>>()? })
    })
}

/// Oldest first.
pub fn open_conflicts(graph: &Graph) -> Vec<(&Arc<Fact>, &Arc<Fact>)> {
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

/// How something changed over time, oldest first. The query is a key, words, or a fact's id.
pub fn history(finder: &Finder, caller: &Caller, query: &str, now: Timestamp) -> Result<FactList> {
    let scope = caller.reads(&finder.store.config)?;
    let keyed = finder.store.read(&scope, |reader| {
        Ok(reader.graph()?.under(&Lookup::Key(normal_key(query).into())).next_back().map(|fact| fact.id))
    })?;
    let Some(id) = keyed.map_or_else(|| fact_meant(finder, caller, query, now), |id| Ok(Some(id)))? else {
        return Ok(FactList { facts: Vec::new() });
    };
    Ok(FactList { facts: get(&finder.store, caller, &id.to_string())?.history })
}
