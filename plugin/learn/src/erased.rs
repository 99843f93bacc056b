//! The turn that asks to forget repeats what is to go, and may also tell something new.

use std::collections::{BTreeSet, VecDeque};

use causeway_core::{
    Message, Result, Role, Scope,
    text::{self, Form, Term, Word},
};
use causeway_store::{Lookup, Reader};
use jiff::civil::Date;
use once_cell::sync::Lazy;
use parking_lot::Mutex;
use regex::Regex;

use crate::{
    admit::Draft,
    grammar::{Voice, asks_to_forget, statements},
};

const REMEMBERED: usize = 32;

/// The words of what one call erased or previewed, as hashes.
struct Words {
    scope: Scope,
    session: String,
    /// Without those of the keys, such as "address", which give nothing away.
    content: BTreeSet<Term>,
    values: Vec<(String, BTreeSet<Term>)>,
}

/// What the running turns have erased. It is never written down.
#[derive(Default)]
pub(crate) struct Erased(Mutex<VecDeque<Words>>);

/// All of the user's words, and of a reply those that are unlikely to come up by chance.
fn giveaways(message: &Message) -> Vec<Term> {
    let words = text::head(&message.text, 8000);
    let is_rare = |word: &str| word.len() >= 8 || word.contains(|c: char| c.is_ascii_digit());
    let counts =
        |word: &Word| word.form == Form::Single && (message.role == Role::User || is_rare(&words[word.range.clone()]));
    text::words(words).into_iter().filter(counts).map(|word| word.term).collect()
}

impl Erased {
    pub fn note(&self, reader: &Reader, session: &str, messages: &[Message]) -> Result<()> {
        if messages.is_empty() {
            return Ok(());
        }
        let graph = reader.graph()?;
        let facts = messages.iter().flat_map(|message| graph.under(&Lookup::Message(message.id)));
        let values: Vec<_> =
            facts.filter_map(|fact| Some((fact.key.clone()?, text::gist(fact.value.as_ref()?)))).collect();
        let keys = values.iter().flat_map(|(key, _)| text::gist(key)).collect();
        let said = messages.iter().filter(|message| message.role != Role::Tool).take(1000);
        let said: BTreeSet<_> = said.flat_map(giveaways).collect();
        let mut recent = self.0.lock();
        recent.push_front(Words {
            scope: reader.scope.clone(),
            session: session.into(),
            content: &said - &keys,
            values,
        });
        recent.truncate(REMEMBERED);
        Ok(())
    }

    /// What the user said beside the request. Nothing, if it is not known what was erased.
    pub fn rest_of(&self, scope: &Scope, session: &str, mut drafts: Vec<Draft>) -> Vec<Draft> {
        static JOINT: Lazy<Regex> =
            Lazy::new(|| Regex::new(r"[,;] (?:and |but )?|[，；]| (?:and|but) ").expect("it is a constant"));
        let mut recent = self.0.lock();
        let (erased, others): (VecDeque<_>, _) =
            recent.drain(..).partition(|words| words.scope == *scope && words.session == session);
        *recent = others;
        drop(recent);
        let is_new = |piece: &&str| {
            let (own, stated) = (text::gist(piece), statements(piece, Date::ZERO, Voice::User));
            let is_apart = |words: &Words| {
                // A new address may share "Street" with the old one.
                let refilled = words.values.iter().filter(|(key, old)| {
                    stated.iter().any(|new| new.key.as_ref() == Some(key))
                        && old.intersection(&own).count() * 2 < old.len()
                });
                let excused: BTreeSet<_> = refilled.flat_map(|(_, old)| old).collect();
                own.intersection(&words.content).all(|term| excused.contains(term))
            };
            !own.is_empty() && !asks_to_forget(piece) && erased.iter().all(is_apart)
        };
        drafts.retain(|draft| draft.role == Role::User && draft.trusted && !erased.is_empty());
        for draft in &mut drafts {
            let sentences = text::sentences(&draft.text).into_iter().map(|range| draft.text[range].trim());
            let pieces = sentences.flat_map(|sentence| match asks_to_forget(sentence) {
                // Only a statement of its own is no part of the request.
                true => JOINT
                    .split(sentence)
                    .filter(|piece| !statements(piece, Date::ZERO, Voice::User).is_empty())
                    .collect(),
                false => vec![sentence],
            });
            draft.text = pieces.filter(is_new).collect::<Vec<_>>().join("\n");
        }
        drafts
    }
}
