//! `/memory`: what is known, as numbered lines that can be put right by number.

use causeway_core::{FactId, LEXICON, Language, Role};
use causeway_wire::{
    Browse, Correct, FactList, FactView, Facts, GetAgenda, GetStanding, GetStatus, LastAnchor, ListChanges,
    OpenConflicts, Pause, Pin, ProfileOf, ReadPast, RecordKind, Remembered, Resolve, Undo,
};
use once_cell::sync::Lazy;

use super::{first_word, forget, menu::Menus};
use crate::{
    Asker, Fault,
    faces::{Render, render::lines},
};

/// What a phone shows without much scrolling.
const PAGE: usize = 12;
const MOST_CHANGES: usize = 8;
const MOST_CONFLICTS: usize = 10;
/// The latest messages that vote on the user's language.
const VOTERS: usize = 12;

static FACTS: Lazy<Menus<FactId>> = Lazy::new(Menus::new);
/// The list that was last shown, and how many of its lines.
static PAGES: Lazy<Menus<(List, usize)>> = Lazy::new(Menus::new);
static CHANGES: Lazy<Menus<i64>> = Lazy::new(Menus::new);
static CONFLICTS: Lazy<Menus<FactId>> = Lazy::new(Menus::new);

#[derive(Clone)]
enum List {
    Me,
    About(String),
    Rules,
    Agenda,
}

/// That of the command if it shows one, or else of what the user has lately said.
fn language(asker: Asker, args: &str) -> &'static Language {
    if !args.is_ascii() {
        return Language::of(args);
    }
    let latest =
        asker.ask(Browse { limit: Some(VOTERS), ..Browse::default() }).map(|found| found.entries).unwrap_or_default();
    Language::of_most(
        latest.iter().filter(|said| said.message.role == Role::User).map(|said| said.message.text.as_str()),
    )
}

pub fn run(asker: Asker, args: &str) -> Result<String, Fault> {
    let ((word, rest), language) = (first_word(args), language(asker, args));
    let render = Render::for_chat(asker.host, language);
    let switch = |paused| asker.ask(Pause { paused: Some(paused), chat: None });
    Ok(match word.trim_end_matches(['.', '。']) {
        "me" | "我" => show(asker, language, List::Me, 0)?,
        "about" | "关于" if ["", "me", "我"].contains(&rest.to_lowercase().as_str()) => {
            show(asker, language, List::Me, 0)?
        }
        "about" | "关于" => show(asker, language, List::About(rest.trim_end_matches(['?', '？', '.']).into()), 0)?,
        "rules" | "规则" => show(asker, language, List::Rules, 0)?,
        "agenda" | "日程" => show(asker, language, List::Agenda, 0)?,
        "more" | "更多" => match PAGES.last(asker).and_then(|menu| menu.choices.into_iter().next()) {
            Some((list, shown)) => show(asker, language, list, shown)?,
            None => language.label("no_list").into(),
        },
        verb @ ("fix" | "correct" | "pin" | "unpin" | "close" | "done" | "forget") => {
            put_right(asker, language, verb, rest)?
        }
        "changes" | "变化" => changes(asker, language)?,
        "undo" | "撤销" => undo(asker, language, rest)?,
        "off" | "关闭" => switch(true).map(|_| language.label("paused"))?.into(),
        "on" | "开启" => switch(false).map(|_| language.label("resumed"))?.into(),
        "last" => match asker.ask(LastAnchor {})?.lines.as_slice() {
            [] => "Nothing was recalled for the last reply.".into(),
            lines => render.anchor_lines(lines),
        },
        "status" => render.status(&asker.ask(GetStatus {})?),
        "conflicts" => conflicts(asker)?,
        "read" => match first_word(rest).0.trim_end_matches(['.', '。']) {
            "" | "yes" | "是" | "好" => render.past(&asker.ask(ReadPast { read: Some(true) })?),
            "no" | "stop" | "不" | "否" => render.past(&asker.ask(ReadPast { read: Some(false) })?),
            _ => language.label("memory_help").into(),
        },
        "keep" | "both" => resolve(asker, rest, word == "both")?,
        _ => language.label("memory_help").into(),
    })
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
            profile(name)?.into_iter().chain(all.into_iter().rev()).collect()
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
fn show(asker: Asker, language: &'static Language, list: List, shown: usize) -> Result<String, Fault> {
    let mut ids = FACTS.last(asker).filter(|_| shown > 0).map(|menu| menu.choices).unwrap_or_default();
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
    PAGES.show(asker, vec![(list, ids.len())], language);
    FACTS.show(asker, ids, language);
    if numbered.is_empty() {
        return Ok(format!("{title}: {}", language.label("nothing")));
    }
    let more = (left > 0).then(|| language.phrase("more_lines", &[&left]));
    Ok(format!("{title}:\n{}\n\n{}", lines(numbered.into_iter().chain(more)), language.label("by_number")))
}

fn put_right(asker: Asker, language: &'static Language, verb: &str, args: &str) -> Result<String, Fault> {
    let (number, words) = first_word(args);
    let Some(id) = FACTS.last(asker).and_then(|menu| menu.choice(number.trim_end_matches(['.', ':', ','])).copied())
    else {
        return Ok(language.label("no_list").into());
    };
    let render = Render::for_chat(asker.host, language);
    let listed = |list: FactList| render.facts(&list.facts);
    let done = match verb {
        "forget" => return forget::offer(asker, &id.to_string()),
        "pin" | "unpin" => listed(asker.ask(Pin { id, pinned: Some(verb == "pin") })?),
        "close" | "done" => listed(asker.close(id)?),
        _ if words.is_empty() => return Ok(language.label("by_number").into()),
        _ => {
            let kept = Remembered::Stored { facts: asker.ask(Correct { id, text: words.into() })?.facts };
            render.remembered(&kept, &asker.replaced_by(&kept)?)
        }
    };
    Ok(format!("{done}\n\n{}", language.label("undo_hint")))
}

fn changes(asker: Asker, language: &'static Language) -> Result<String, Fault> {
    let (changes, title) = (asker.ask(ListChanges { limit: Some(MOST_CHANGES) })?.changes, language.label("changes"));
    CHANGES.show(asker, changes.iter().map(|change| change.number).collect(), language);
    if changes.is_empty() {
        return Ok(format!("{title}: {}", language.label("nothing")));
    }
    let render = Render::for_chat(asker.host, language);
    let numbered = (1..).zip(&changes).map(|(number, change)| format!("{number}. {}", render.change(change)));
    Ok(format!("{title}:\n{}\n\n{}", lines(numbered), language.label("how_to_undo")))
}

fn undo(asker: Asker, language: &'static Language, pick: &str) -> Result<String, Fault> {
    let number = CHANGES.last(asker).and_then(|menu| menu.choice(pick).copied());
    match number.is_none() && !pick.is_empty() {
        true => Ok(language.label("no_change").into()),
        false => Ok(Render::for_chat(asker.host, language).undone(&asker.ask(Undo { number })?)),
    }
}

fn conflicts(asker: Asker) -> Result<String, Fault> {
    let conflicts = asker.ask(OpenConflicts {})?.conflicts;
    let sides: Vec<_> =
        conflicts.iter().take(MOST_CONFLICTS).flat_map(|conflict| [&conflict.against, &conflict.fact]).collect();
    let language = Language::of_most(sides.iter().map(|fact| fact.text.as_str()));
    CONFLICTS.show(asker, sides.iter().map(|fact| fact.id).collect(), language);
    if sides.is_empty() {
        return Ok("No conflicts.".into());
    }
    let render = Render::for_chat(asker.host, language);
    let numbered: Vec<_> =
        (1..).zip(sides).map(|(number, fact)| format!("{number}. {}", render.dated_fact(fact))).collect();
    let pairs = numbered.chunks(2).map(|pair| pair.join("\n") + "\n");
    let title = format!("{} ({}):", language.label("conflicts"), conflicts.len());
    Ok(lines([title].into_iter().chain(pairs).chain([language.label("choose").into()])))
}

fn resolve(asker: Asker, number: &str, both: bool) -> Result<String, Fault> {
    let Some(menu) = CONFLICTS.last(asker) else { return conflicts(asker) };
    let Some(&keep) = menu.choice(number) else { return Ok(menu.language.label("choose").into()) };
    let mut facts = asker.ask(Resolve { keep, both })?.facts;
    facts.retain(|fact| fact.is_current());
    let kept = Remembered::Stored { facts };
    Ok(Render::for_chat(asker.host, menu.language).remembered(&kept, &asker.replaced_by(&kept)?))
}
