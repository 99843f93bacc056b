//! `/forget` in two steps: it lists what matches, and erases what `/forget yes` then picks.

use causeway_core::{Language, MessageId, day_of};
use causeway_wire::{Forget, Forgotten, Get};

use once_cell::sync::Lazy;

use super::{first_number, first_word, menu::Menus};
use crate::{
    Asker, Fault,
    faces::{Render, render::lines},
};

const MOST_CHOICES: usize = 5;
const MOST_LINES: usize = 4;

/// Each choice, and whether it was asked for and is no mere repeat.
static MENUS: Lazy<Menus<(Vec<MessageId>, bool)>> = Lazy::new(Menus::new);

pub fn run(asker: Asker, args: &str) -> Result<String, Fault> {
    let (word, rest) = first_word(args);
    let rest = rest.replace("全部", "all");
    let picks: Vec<_> = rest.split([' ', ',', '，']).filter(|pick| !pick.is_empty()).collect();
    match word.as_str() {
        "yes" | "confirm"
            if picks
                .iter()
                .all(|pick| *pick == "all" || first_number(pick).is_some_and(|(_, rest)| rest.is_empty())) =>
        {
            confirm(asker, &picks)
        }
        _ => offer(asker, args),
    }
}

fn dry_run(asker: Asker, request: Forget) -> Result<Forgotten, Fault> {
    asker.ask(Forget { dry_run: true, ..request })
}

pub(super) fn offer(asker: Asker, args: &str) -> Result<String, Fault> {
    let mut choices: Vec<Forgotten> = Vec::new();
    for found in asker.turns_meant(args)?.0 {
        if !found.ids.is_empty() && choices.len() < MOST_CHOICES && choices.iter().all(|known| known.ids != found.ids) {
            choices.push(found);
        }
    }
    let (asked, repeats) =
        (choices.len(), Vec::from_iter(choices.iter().flat_map(|choice| &choice.repeats).map(|repeat| repeat.id)));
    for id in repeats {
        if choices.len() < asked + MOST_CHOICES && choices.iter().all(|known| !known.ids.contains(&id)) {
            // In a group, another member's turn is not offered.
            choices.extend(dry_run(asker, Forget { ids: vec![id.to_string()], ..Forget::default() }));
        }
    }
    let first_words = choices.iter().filter_map(|choice| choice.preview.first()).map(String::as_str);
    let language = if args.is_ascii() { Language::of_most(first_words) } else { Language::of(args) };
    MENUS.show(
        asker,
        (0..).zip(&choices).map(|(place, choice)| (choice.ids.clone(), place < asked)).collect(),
        language,
    );
    if choices.is_empty() {
        return Ok(language.label("nothing").into());
    }
    let mut entries = Vec::new();
    for (number, choice) in (1..).zip(&choices) {
        let first = asker.ask(Get { id: choice.ids[0].to_string() })?.messages;
        let day = lines(first.iter().map(|message| day_of(message.time, asker.host.zone()).to_string()));
        let shown = lines(choice.preview.iter().take(MOST_LINES).cloned());
        let more = (choice.messages > MOST_LINES)
            .then(|| language.phrase("more_messages", &[&(choice.messages - MOST_LINES)]));
        entries.extend((number == asked + 1).then(|| format!("{}:", language.label("repeats"))));
        let consequences = Render::for_chat(asker.host, language).consequences(choice);
        entries.push(lines([format!("{number}. {day}"), shown].into_iter().chain(more).chain(consequences)));
    }
    let how = language.label(if choices.len() == 1 { "forget_one" } else { "forget_some" });
    Ok(format!("{}\n\n{how}", entries.join("\n\n")))
}

fn confirm(asker: Asker, picks: &[&str]) -> Result<String, Fault> {
    let Some(menu) = MENUS.last(asker) else {
        return Ok("Nothing waits to be confirmed. Send /forget with a few words first.".into());
    };
    let chosen: Option<Vec<_>> = match picks {
        ["all"] => Some(menu.choices.iter().collect()),
        [] => {
            Some(Vec::from_iter(menu.choices.iter().filter(|(_, is_asked)| *is_asked))).filter(|asked| asked.len() == 1)
        }
        _ => picks.iter().map(|pick| menu.choice(pick)).collect(),
    };
    let Some(chosen) = chosen else {
        return Ok(menu.language.label(if menu.choices.len() == 1 { "forget_one" } else { "forget_some" }).into());
    };
    let ids = chosen.into_iter().flat_map(|(ids, _)| ids).map(ToString::to_string).collect();
    let forgotten = asker.ask(Forget { ids, ..Forget::default() })?;
    let erased = menu.language.phrase("erased", &[&forgotten.messages, &forgotten.facts]);
    Ok(format!("{erased}\n\n{}", Render::for_chat(asker.host, menu.language).unreachable(&forgotten)))
}
