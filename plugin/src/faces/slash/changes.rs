//! What has lately changed, and taking it back.

use causeway_core::Language;
use causeway_wire::{ListChanges, Undo};
use once_cell::sync::Lazy;

use super::{lists::FACTS, menu::Menus};
use crate::{
    Asker, Fault,
    faces::{Render, render::lines},
};

const MOST_CHANGES: usize = 8;

pub(super) static CHANGES: Lazy<Menus<i64>> = Lazy::new(Menus::new);

pub(super) fn last_change(asker: Asker) -> Result<Option<i64>, Fault> {
    Ok(asker.ask(ListChanges { limit: Some(1), since: None })?.changes.first().map(|change| change.number))
}

pub(super) fn changes(asker: Asker, language: &'static Language) -> Result<String, Fault> {
    let (changes, title) =
        (asker.ask(ListChanges { limit: Some(MOST_CHANGES), since: None })?.changes, language.label("changes"));
    CHANGES.show(asker, changes.iter().map(|change| change.number).collect(), language);
    // A number means a line of the list that was shown last.
    FACTS.show(asker, Vec::new(), language);
    if changes.is_empty() {
        return Ok(format!("{title}: {}", language.label("nothing")));
    }
    let render = Render::for_chat(asker.host, language);
    let numbered = (1..).zip(&changes).map(|(number, change)| format!("{number}. {}", render.change(change)));
    Ok(format!("{title}:\n{}\n\n{}", lines(numbered), language.label("how_to_undo")))
}

pub(super) fn undo(asker: Asker, language: &'static Language, pick: &str) -> Result<String, Fault> {
    let number = CHANGES.last(asker).and_then(|menu| menu.choice(pick).copied());
    match number.is_none() && !["", "last", "that"].contains(&pick.to_lowercase().as_str()) {
        true => Ok(language.label("no_change").into()),
        false => Ok(Render::for_chat(asker.host, language).undone(&asker.ask(Undo { number })?)),
    }
}
