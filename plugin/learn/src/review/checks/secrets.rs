//! A secret that a model points out, and that no pattern knew.

use std::collections::BTreeSet;

use causeway_core::{Author, Operation, Result, Role, text};
use regex::{NoExpand, Regex};

use super::{Checks, Stop, require};
use crate::{bury::SCRUB_DUE, reconcile::reconcile, review::reply::Citation};

const MOST_SECRETS: usize = 5;
const LENGTHS: std::ops::RangeInclusive<usize> = 4..=200;
/// Words that the user has typed in more turns are part of their everyday talk.
const MOST_TURNS: usize = 5;

impl Checks<'_> {
    /// Masks it wherever the audience has it. The bytes go with the next scrub.
    pub(super) fn mask(&mut self, citation: &Citation) -> Result<(), Stop> {
        let secret = citation.quote.trim();
        if self.masked.iter().any(|masked| masked == secret) {
            return Ok(());
        }
        self.cited(citation)?;
        let is_short =
            LENGTHS.contains(&text::width(secret)) && !secret.contains(text::MASK) && !text::MASK.contains(secret);
        require(is_short && !text::gist(secret).is_empty(), "it is too long or too short for a secret")?;
        require(self.masked.len() < MOST_SECRETS, "the reply names too many secrets")?;
        let edge = |c: Option<char>| if c.is_some_and(|c| c.is_ascii_alphanumeric()) { r"(?-u:\b)" } else { "" };
        let pattern =
            format!("(?i){}{}{}", edge(secret.chars().next()), regex::escape(secret), edge(secret.chars().last()));
        let pattern = Regex::new(&pattern).map_err(|_| "it is too long or too short for a secret")?;
        let mut holders = self.writer.messages_with(secret)?;
        holders.retain(|message| pattern.is_match(&message.text));
        let typed = BTreeSet::from_iter(holders.iter().filter(|said| said.role == Role::User).map(|said| said.turn));
        require(!holders.is_empty() && typed.len() <= MOST_TURNS, "the words are too common for a secret")?;
        let graph = self.writer.graph()?;
        for message in &holders {
            let facts = self.writer.facts_citing(message.id)?;
            let mut vouched = facts.iter().filter_map(|&id| graph.get(id)).filter(|fact| fact.is_vouched());
            let lies_under =
                vouched.any(|fact| fact.quotes().chain([&*fact.text]).any(|words| pattern.is_match(words)));
            require(!lies_under, "the user has vouched for a fact of these words")?;
        }
        // A fact can have it from a message that it does not name.
        let spell = |words: &str| Vec::from_iter(pattern.find_iter(words).map(|found| found.as_str().to_owned()));
        let (mut spellings, mut sources) = (BTreeSet::new(), BTreeSet::new());
        for fact in graph.all() {
            let found: Vec<_> = causeway_core::Fact::clone(fact).texts_mut().flat_map(|words| spell(words)).collect();
            sources.extend(fact.sources().take(1).filter(|_| !found.is_empty()));
            spellings.extend(found);
        }
        drop(graph);

        for message in &holders {
            self.writer.mask_message(message, pattern.replace_all(&message.text, NoExpand(text::MASK)).into_owned())?;
        }
        for message in sources {
            reconcile(
                self.writer,
                Author::Model,
                Operation::Mask { message, secrets: spellings.iter().cloned().collect() },
            )?;
        }
        self.writer.put_entry(SCRUB_DUE, &true)?;
        self.masked.push(secret.into());
        self.outcome.masked += 1;
        Ok(())
    }
}
