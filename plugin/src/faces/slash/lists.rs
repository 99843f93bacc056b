//! What is known, as numbered lines that can be put right by number.

use causeway_core::{FactId, LEXICON, Language, Role};
use causeway_wire::{
    Correct, FactList, FactView, Facts, Get, GetAgenda, GetStanding, Pin, ProfileOf, RecordKind, Remembered, Search,
    Vouch,
};
use once_cell::sync::Lazy;

use super::{
    changes::{CHANGES, last_change},
    first_number, forget,
    menu::Menus,
};
use crate::{
    Asker, Code, Fault,
    faces::{Render, render::lines},
};

/// What a phone shows without much scrolling.
const PAGE: usize = 12;

pub(super) static FACTS: Lazy<Menus<FactId>> = Lazy::new(Menus::new);
/// The list that was last shown.
static LISTS: Lazy<Menus<List>> = Lazy::new(Menus::new);

#[derive(Clone)]
pub(super) enum List {
    Me,
    About(String),
    Rules,
    Agenda,
}

/// For words that are nobody's name, such as "my mom" where she is known as Mum.
fn found_by(asker: Asker, words: &str) -> Result<Vec<FactView>, Fault> {
    let search = Search { query: words.into(), limit: Some(PAGE * 2), is_strict: true, ..Search::default() };
    let ids = asker.ask(search)?.hits.into_iter().flat_map(|hit| hit.id.parse::<FactId>().into_iter().chain(hit.facts));
    let items = ids.map(|id| asker.ask(Get { id: id.to_string() })).collect::<Result<Vec<_>, _>>()?;
    Ok(items
        .into_iter()
        .filter_map(|item| item.fact)
        .filter(|fact| fact.is_current() && fact.kind != RecordKind::Summary)
        .collect())
}

/// Each fact with its line.
fn entries(asker: Asker, render: Render, list: &List) -> Result<Vec<(FactId, String)>, Fault> {
    let profile = |subject: &str| {
        let profiles = asker.ask(ProfileOf { subject: Some(subject.into()) })?.profiles;
        Ok::<Vec<FactView>, Fault>(profiles.into_iter().flat_map(|profile| profile.facts.into_iter().rev()).collect())
    };
    let mut facts = match list {
        List::Agenda => {
            let items = asker.ask(GetAgenda {})?.items;
            return Ok(items.iter().map(|item| (item.fact.id, render.agenda_line(item))).collect());
        }
        List::Rules => {
            let mut facts = asker.ask(Facts::default())?.facts;
            facts.retain(|fact| fact.kind == RecordKind::Rule || fact.pinned);
            facts
        }
        List::About(name) => {
            let all = asker.ask(Facts { subject: Some(name.clone()), ..Facts::default() })?.facts;
            let named: Vec<_> = profile(name)?.into_iter().chain(all.into_iter().rev()).collect();
            if named.is_empty() { found_by(asker, name)? } else { named }
        }
        List::Me => {
            let standing = asker.ask(GetStanding {})?;
            let mut facts: Vec<_> =
                standing.facts.into_iter().chain(standing.overflow).chain(profile(causeway_core::USER)?).collect();
            // In a group, it is what the sender has said of themselves.
            if let Some(sender) = asker.caller.origin.group_sender() {
                facts = asker
                    .ask(Facts::default())?
                    .facts
                    .into_iter()
                    .rev()
                    .filter(|fact| fact.sender == sender && fact.role == Role::User)
                    .collect();
            }
            facts.retain(|fact| fact.kind != RecordKind::Rule);
            facts
        }
    };
    let mut seen = std::collections::BTreeSet::new();
    facts.retain(|fact| seen.insert(fact.id));
    let line = |fact: &FactView| {
        let is_unnamed = LEXICON.is_user(&fact.speaker) || !fact.written_quotes().is_empty();
        render.bare_fact(fact, if is_unnamed { "" } else { &fact.speaker })
    };
    Ok(facts.iter().map(|fact| (fact.id, line(fact))).collect())
}

/// A page of a list. Numbers that were shown keep their meaning, whatever has changed since.
pub(super) fn show(asker: Asker, language: &'static Language, list: List, goes_on: bool) -> Result<String, Fault> {
    let mut ids = FACTS.last(asker).filter(|_| goes_on).map(|menu| menu.choices).unwrap_or_default();
    let mut entries = entries(asker, Render::for_chat(asker.host, language), &list)?;
    entries.retain(|(id, _)| !ids.contains(id));
    let left = entries.len().saturating_sub(PAGE);
    entries.truncate(PAGE);
    let numbered: Vec<_> =
        (ids.len() + 1..).zip(&entries).map(|(number, (_, line))| format!("{number}. {line}")).collect();
    ids.extend(entries.iter().map(|(id, _)| id));
    let title = match &list {
        List::Me => language.label("about_you").to_owned(),
        List::About(name) => causeway_core::text::one_line(name),
        List::Rules => language.label("rules").into(),
        List::Agenda => language.label("agenda").into(),
    };
    LISTS.show(asker, vec![list], language);
    CHANGES.show(asker, Vec::new(), language);
    FACTS.show(asker, ids, language);
    if numbered.is_empty() {
        return Ok(format!("{title}: {}", language.label("nothing")));
    }
    let more = (left > 0).then(|| language.phrase("more_lines", &[&left]));
    Ok(format!("{title}:\n{}\n\n{}", lines(numbered.into_iter().chain(more)), language.label("by_number")))
}

pub(super) fn more(asker: Asker, language: &'static Language) -> Result<String, Fault> {
    match FACTS.last(asker).and(LISTS.last(asker)).and_then(|menu| menu.choices.into_iter().next()) {
        Some(list) => show(asker, language, list, true),
        None => Ok(language.label("no_list").into()),
    }
}

/// The fact that a line now stands for, which is its correction if it has had one.
fn as_it_is_now(asker: Asker, id: FactId) -> Result<Option<FactId>, Fault> {
    match asker.ask(Get { id: id.to_string() }) {
        Ok(item) if item.fact.as_ref().is_some_and(|fact| fact.is_current()) => Ok(Some(id)),
        Ok(item) => Ok(item.history.iter().rfind(|fact| fact.is_current()).map(|fact| fact.id)),
        Err(fault) if fault.code == Code::NotFound => Ok(None),
        Err(fault) => Err(fault),
    }
}

pub(super) fn put_right(asker: Asker, language: &'static Language, verb: &str, args: &str) -> Result<String, Fault> {
    let picked = first_number(args)
        .and_then(|(number, words)| Some((*FACTS.last(asker)?.choices.get(number.checked_sub(1)?)?, words)));
    let Some((id, words)) = picked else { return Ok(language.label("no_list").into()) };
    if !["fix", "correct"].contains(&verb) && first_number(words).is_some() {
        return Ok(language.label("one_line").into());
    }
    if verb == "forget" {
        return forget::offer(asker, &id.to_string());
    }
    let Some(id) = as_it_is_now(asker, id)? else { return Ok(language.label("old_line").into()) };
    let (render, before) = (Render::for_chat(asker.host, language), last_change(asker)?);
    let listed = |list: FactList| render.facts(&list.facts);
    let done = match verb {
        "pin" | "unpin" => listed(asker.ask(Pin { id, pinned: Some(verb == "pin") })?),
        "close" | "done" => listed(asker.close(id)?),
        _ if words.is_empty() => return Ok(language.label("by_number").into()),
        _ => {
            let kept =
                Remembered::Stored { facts: asker.ask(Correct { id, text: words.into(), vouch: Vouch::User })?.facts };
            render.remembered(&kept, &asker.replaced_by(&kept)?)
        }
    };
    Ok(format!("{done}\n\n{}", language.label(if last_change(asker)? == before { "unchanged" } else { "undo_hint" })))
}
