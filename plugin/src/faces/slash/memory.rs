//! `/memory`: the way to its lists and switches, and conflicts.

use causeway_core::{FactId, Language, Role};
use causeway_wire::{Browse, GetStatus, LastAnchor, OpenConflicts, Pause, ReadPast, Remembered, Resolve};
use once_cell::sync::Lazy;

use super::{
    changes::{changes, undo},
    first_number, first_word,
    lists::{List, more, put_right, show},
    menu::Menus,
};
use crate::{
    Asker, Fault,
    faces::{Render, render::lines},
};

const MOST_CONFLICTS: usize = 10;
/// The latest messages that vote on the user's language.
const VOTERS: usize = 12;

static CONFLICTS: Lazy<Menus<FactId>> = Lazy::new(Menus::new);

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
    Ok(match word.as_str() {
        "me" => show(asker, language, List::Me, false)?,
        "about" if ["", "me", "我"].contains(&rest.to_lowercase().as_str()) => show(asker, language, List::Me, false)?,
        "about" => show(asker, language, List::About(rest.trim_end_matches(['?', '？', '.']).into()), false)?,
        "rules" => show(asker, language, List::Rules, false)?,
        "agenda" => show(asker, language, List::Agenda, false)?,
        "more" => more(asker, language)?,
        verb @ ("fix" | "correct" | "pin" | "unpin" | "close" | "done" | "forget") => {
            put_right(asker, language, verb, rest)?
        }
        "changes" => changes(asker, language)?,
        "undo" => undo(asker, language, rest)?,
        // 关闭 is both "turn off" and "close".
        "off" if first_number(rest).is_some_and(|(_, rest)| rest.is_empty()) => {
            put_right(asker, language, "close", rest)?
        }
        "off" => switch(true).map(|_| language.label("paused"))?.into(),
        "on" => switch(false).map(|_| language.label("resumed"))?.into(),
        "last" => match asker.ask(LastAnchor {})?.lines.as_slice() {
            [] => "Nothing was recalled for the last reply.".into(),
            lines => render.anchor_lines(lines),
        },
        "status" => render.status(&asker.ask(GetStatus {})?),
        "conflicts" => conflicts(asker)?,
        "read" => match first_word(rest).0.as_str() {
            "" | "yes" => render.past(&asker.ask(ReadPast { read: Some(true) })?),
            "no" | "stop" | "不" | "否" => render.past(&asker.ask(ReadPast { read: Some(false) })?),
            _ => language.label("memory_help").into(),
        },
        "keep" | "both" => resolve(asker, rest, word == "both")?,
        _ => language.label("memory_help").into(),
    })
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
