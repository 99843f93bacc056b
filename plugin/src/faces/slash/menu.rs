//! Numbered lists that were last shown to someone, so that a digit can stand for an id and still means
//! what they saw. They hold ids, never text.

use std::{collections::HashMap, path::PathBuf};

use causeway_core::{Language, Origin};
use jiff::{SignedDuration, Timestamp};
use parking_lot::Mutex;

use crate::Asker;

const LIFETIME: SignedDuration = SignedDuration::from_mins(10);

/// The lists of one purpose, by brain and sender.
pub struct Menus<T>(Mutex<HashMap<(PathBuf, Origin), Menu<T>>>);

#[derive(Clone)]
pub struct Menu<T> {
    pub choices: Vec<T>,
    pub language: &'static Language,
    shown: Timestamp,
}

impl<T: Clone> Menus<T> {
    pub fn new() -> Self {
        Self(Mutex::default())
    }

    pub fn show(&self, asker: Asker, choices: Vec<T>, language: &'static Language) {
        let mut menus = self.0.lock();
        menus.retain(|_, menu| asker.now.duration_since(menu.shown) <= LIFETIME);
        menus.insert(
            (asker.host.brain().path().to_owned(), asker.caller.origin.clone()),
            Menu { choices, language, shown: asker.now },
        );
    }

    pub fn last(&self, asker: Asker) -> Option<Menu<T>> {
        let menu = self.0.lock().get(&(asker.host.brain().path().to_owned(), asker.caller.origin.clone())).cloned()?;
        (asker.now.duration_since(menu.shown) <= LIFETIME && !menu.choices.is_empty()).then_some(menu)
    }
}

impl<T> Menu<T> {
    /// The choice with this number, counted from 1.
    pub fn choice(&self, number: &str) -> Option<&T> {
        self.choices.get(super::first_number(number).filter(|(_, rest)| rest.is_empty())?.0.checked_sub(1)?)
    }
}
