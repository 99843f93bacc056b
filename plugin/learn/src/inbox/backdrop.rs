//! What was said just before a turn. It may have asked for a secret, or brought in text that the turn repeats.

use std::collections::BTreeSet;

use causeway_core::{
    Message, Role,
    text::{self, Form, Term},
};
use rustc_hash::FxHashSet;

use crate::admit::Draft;

/// The messages of a session that are looked back on.
pub(super) const REACH: usize = 60;
/// The bytes of outside text that are compared, newest first.
const MOST_READ: usize = 500_000;

#[derive(Default)]
pub(crate) struct Backdrop {
    pub last_words: String,
    /// The wording of the turns that read the web, a forward or an attached file.
    outside: FxHashSet<(Term, Term)>,
}

/// Neighbouring words, and wholes such as an account number or an address.
fn wording(words: &str) -> impl Iterator<Item = ((Term, Term), bool)> {
    let wholes = text::words(words).into_iter().filter(|word| word.form == Form::Identifier);
    let wholes = wholes.map(|word| ((word.term, word.term), true));
    text::phrases(words).into_iter().map(|phrase| (phrase, false)).chain(wholes)
}

impl Backdrop {
    /// Takes in messages that follow those so far.
    pub fn extend(&mut self, messages: &[Message]) {
        // All tool output is untrusted, but only outside text makes the rest of its turn so.
        let is_marked = |message: &&Message| !message.trusted && message.role != Role::Tool;
        let tainted: BTreeSet<_> = messages.iter().filter(is_marked).map(|message| message.turn).collect();
        let mut room = MOST_READ;
        for message in messages.iter().rev().filter(|message| !message.trusted && tainted.contains(&message.turn)) {
            let words = text::head(&message.text, room);
            room = room.saturating_sub(words.len());
            self.outside.extend(wording(words).map(|(phrase, _)| phrase));
        }
        if let Some(last) = messages.iter().rfind(|message| matches!(message.role, Role::User | Role::Assistant)) {
            self.last_words.clone_from(&last.text);
        }
    }

    /// Takes the trust from replies that repeat outside text which the user has not said themselves.
    pub fn distrust_echoes(&self, drafts: &mut [Draft]) {
        if self.outside.is_empty() {
            return;
        }
        let prompts = drafts.iter().filter(|draft| draft.role == Role::User && draft.trusted);
        let own: FxHashSet<_> = prompts.flat_map(|draft| wording(&draft.text)).map(|(phrase, _)| phrase).collect();
        let is_echo = |sentence: &str| {
            let all: Vec<_> = wording(sentence).filter(|(phrase, _)| !own.contains(phrase)).collect();
            let echoed: Vec<_> = all.iter().filter(|(phrase, _)| self.outside.contains(phrase)).collect();
            echoed.iter().any(|(_, is_whole)| *is_whole) || (echoed.len() >= 2 && echoed.len() * 3 >= all.len())
        };
        for draft in drafts.iter_mut().filter(|draft| draft.role == Role::Assistant && draft.trusted) {
            draft.trusted = !text::sentences(&draft.text).into_iter().any(|range| is_echo(&draft.text[range]));
        }
    }
}
