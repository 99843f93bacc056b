//! Finds where a message repeats a fact without its quote. Its words are then as outdated, or as local.

use std::{collections::BTreeSet, sync::Arc};

use causeway_core::{
    Fact, Message, Role,
    text::{self, Term},
};

use causeway_store::Lookup;

use super::compose::Composer;

const COMPARED: usize = 6;

impl<'a> Composer<'a> {
    /// Each such fact, with the sentence that has most of it.
    pub fn echoes<'w>(
        &self,
        message: &Message,
        words: &'w str,
        stated: &[&Arc<Fact>],
    ) -> Vec<(&'w str, &'a Arc<Fact>)> {
        let own = text::gist(words);
        let is_limited = |fact: &&Arc<Fact>| !fact.holds_on(self.wording.today()) || !self.may_show(fact);
        let before = self
            .index
            .place(message.id)
            .and_then(|entry| self.index.neighbours(entry)[1])
            .filter(|_| message.role == Role::Assistant);
        let answered: Vec<_> = before
            .into_iter()
            .flat_map(|entry| self.graph.under(&Lookup::Message(self.index.entry(entry).id)))
            .filter(|fact| fact.is_committed())
            .collect();
        let mut facts = self.graph.limited_like(&own, message.time, COMPARED);
        facts.retain(|fact| !answered.contains(fact));
        let is_echo = |fact: &&Arc<Fact>| {
            is_limited(fact) && !stated.contains(fact) && self.is_echo(message, &own, fact, answered.contains(fact))
        };
        let place = |fact: &'a Arc<Fact>| {
            let all = text::gist(&fact.text);
            let sentences = text::sentences(words).into_iter().map(|range| words[range].trim());
            Some((sentences.max_by_key(|sentence| text::gist(sentence).intersection(&all).count())?, fact))
        };
        facts.into_iter().chain(answered.iter().copied()).filter(is_echo).filter_map(place).collect()
    }

    fn is_echo(&self, message: &Message, own: &BTreeSet<Term>, fact: &Fact, answers_it: bool) -> bool {
        let next = self.graph.successor(fact.id);
        let end = next.map(|next| next.said()).or(fact.grounds.closed.as_ref().map(|closed| closed.time));
        if fact.said() > message.time || end.is_some_and(|end| end <= message.time) {
            return false;
        }
        let all = text::gist(fact.outcome());
        let shared = all.intersection(own).count();
        // It said the fact once more, in other words than the quote's.
        if fact.sources().any(|id| id == message.id) {
            return shared * 2 >= all.len();
        }
        if !fact.is_written() {
            let value = text::gist(fact.value.as_deref().unwrap_or_default());
            let is_most = shared * 3 >= all.len() * if value.is_empty() { 2 } else { 1 };
            return message.role == Role::Assistant && value.is_subset(own) && is_most;
        }
        // A model names no value. It lies in the words that were said and written, and that the new fact lacks.
        let said = BTreeSet::from_iter(fact.quotes().flat_map(text::gist));
        let said = &all & &said;
        let value = &said - &next.map(|next| text::gist(&next.text)).unwrap_or_default();
        let repeated = value.intersection(own).count();
        match answers_it {
            true => repeated > 0 || shared >= 2,
            // The words that a model added, such as a project's name, are in many messages.
            false => {
                repeated > 0
                    && repeated * 3 >= value.len() * 2
                    && shared >= 2
                    && said.intersection(own).count() >= said.len().min(2)
            }
        }
    }
}
