//! The last steps, on the best candidates only: their facts, links, and near-copies.

use std::sync::Arc;

use causeway_core::{Fact, Relation, Role, text};
use causeway_embed::cosine;
use causeway_store::{Lookup, Vector};
use causeway_wire::Signal;
use rustc_hash::{FxHashMap, FxHashSet};

use super::{Candidate, Ranker};
use crate::{signals::differing_bits, weights};

/// The best hits, which pass something on to others.
const LEADERS: usize = 3;
/// The cosine above which two messages count as copies.
const NEAR_COPY: f32 = 0.9;
/// In content words: the length that neither gains nor loses, and that beyond which nothing more is gained.
const USUAL_LENGTH: f32 = 10.0;
const FULL_LENGTH: f32 = 20.0;

impl<'a> Ranker<'a> {
    fn facts_of(&self, candidate: &Candidate) -> impl Iterator<Item = &'a Arc<Fact>> + use<'a> {
        let (all, own) = (self.graph.under(&Lookup::Message(self.index.entry(candidate.entry).id)), candidate.fact);
        all.filter(move |fact| own.is_none_or(|id| id == fact.id))
    }

    /// A message that states a fact is worth more than chatter about it, and a dated one answers "when".
    pub(super) fn add_facts(&self, candidates: &mut [Candidate]) {
        for candidate in candidates.iter_mut() {
            let (entry, part) = (self.index.entry(candidate.entry), self.index.part(candidate.part));
            let facts = || self.facts_of(candidate).filter(|fact| fact.is_current());
            let is_dated = self.query.asks_when && facts().any(|fact| fact.when.is_some());
            let worth = weights::FACTS * f32::from(facts().next().is_some()) + weights::DATED * f32::from(is_dated);
            let substance = weights::SUBSTANCE * ((1.0 + part.terms as f32).min(FULL_LENGTH) / USUAL_LENGTH).ln();
            let is_hearsay = !entry.trusted || entry.role == Role::Tool;
            // The same question, asked before, is the closest match of all and answers nothing.
            let echo = weights::ECHO * f32::from(entry.only_asks) * candidate.own().max(0.0);
            let of_wording = if candidate.fact.is_some() { 0.0 } else { substance - echo };
            // Replies are most of the words, and say little of the user unless something was written from them.
            let is_chatter = entry.role == Role::Assistant && !self.query.asks_reply && candidate.fact.is_none();
            // One that has every word of the query is what was searched for.
            let is_chatter = is_chatter && self.words.coverage(self.index, candidate.part).share < 0.99;
            let chatter = if is_chatter { weights::CHATTER * candidate.signals.total().max(0.0) } else { 0.0 };
            candidate.signals[Signal::Facts] +=
                (worth + of_wording - chatter - f32::from(is_hearsay)) * self.uses(Signal::Facts);
        }
        self.sort(candidates);
    }

    /// Its own part, or else the first of the message that last said it.
    fn part_of(&self, fact: &Fact) -> Option<u32> {
        let parts = |id| Some(&self.index.entry(self.index.place(id).filter(|&entry| self.admits(entry))?).parts);
        let own =
            parts(fact.evidence[0].message).into_iter().flatten().find(|&&part| self.fact_of(part) == Some(fact.id));
        own.or_else(|| parts(fact.sources().last()?)?.first()).copied()
    }

    /// The best hits lift what replaced their facts and, for a why-question, what caused them.
    pub(super) fn spread(&self, candidates: &mut Vec<Candidate>) {
        let (mut lifted, wanted) = (FxHashMap::<u32, f32>::default(), self.query.gist());
        for candidate in candidates.iter().take(LEADERS).filter(|_| self.uses(Signal::Links) > 0.0) {
            let score = candidate.signals.total();
            // A message can state several things, and only what was asked about leads on.
            let shared = |fact: &Fact| text::gist(&fact.text).intersection(&wanted).count();
            let most = self.facts_of(candidate).map(|fact| shared(fact)).max();
            let mut open: Vec<_> =
                self.facts_of(candidate).filter(|fact| Some(shared(fact)) == most).map(|fact| (fact, score)).collect();
            let mut seen = FxHashSet::default();
            while let Some((fact, score)) = open.pop().filter(|_| seen.len() < 32) {
                let causes = self.graph.to(fact.id, Relation::Causes).into_iter().filter(|_| self.query.asks_why);
                let newer = Some(self.graph.latest(fact))
                    .filter(|newer| newer.id != fact.id)
                    .map(|newer| (newer, score * 1.01));
                for (next, score) in causes.map(|(_, cause)| (cause, score * weights::LINKS.sqrt())).chain(newer) {
                    if let Some(part) = self.part_of(next).filter(|_| next.is_committed() && seen.insert(next.id)) {
                        lifted.entry(part).and_modify(|best| *best = best.max(score)).or_insert(score);
                        open.push((next, score));
                    }
                }
            }
        }
        for (part, score) in lifted {
            let unit = (self.index.part(part).entry, self.fact_of(part));
            let at = candidates.iter().position(|candidate| (candidate.entry, candidate.fact) == unit).unwrap_or_else(
                || {
                    candidates.push(self.score(part));
                    candidates.len() - 1
                },
            );
            candidates[at].signals[Signal::Links] = (score - candidates[at].signals.total()).max(0.0);
        }
        self.sort(candidates);
    }

    /// Maximal marginal relevance, counting only near-copies as redundant.
    pub(super) fn diversify(&self, candidates: &mut Vec<Candidate>) {
        let limit = self.options.limit.min(candidates.len());
        let pool = candidates.len().min(limit + 30);
        for chosen in 0..limit.min(40) {
            let (done, rest) = candidates[..pool].split_at_mut(chosen + 1);
            let picked = &done[chosen];
            let Some(vector) = self.vector(picked.part).filter(|vector| picked.fact.is_none() && vector.readable > 0.5)
            else {
                continue;
            };
            // Copies differ in a seventh of their sign bits at most, so a quarter rules one out cheaply.
            let is_copy = |other: Vector| {
                differing_bits(vector.signs, other.signs) < vector.values.len() / 4
                    && cosine(vector.values, other.values) > NEAR_COPY
            };
            let mut has_moved = false;
            for other in rest.iter_mut().filter(|other| {
                other.fact.is_none() && other.signals[Signal::Identifier] == 0.0 && other.signals[Signal::Links] == 0.0
            }) {
                if self.vector(other.part).is_some_and(is_copy) {
                    has_moved = true;
                    other.signals[Signal::Diversity] -=
                        weights::DIVERSITY * other.signals.total().max(0.0) * self.uses(Signal::Diversity);
                }
            }
            if has_moved {
                self.sort(rest);
            }
        }
        candidates.truncate(limit);
    }
}
