//! The last steps, on the best candidates only: their facts, links, and near-copies.

use causeway_core::{Relation, Role};
use causeway_embed::cosine;
use causeway_store::Lookup;
use causeway_wire::Signal;
use rustc_hash::{FxHashMap, FxHashSet};

use super::{Candidate, Ranker};
use crate::weights;

/// The best hits, which pass something on to others.
const LEADERS: usize = 3;
/// The cosine above which two messages count as copies.
const NEAR_COPY: f32 = 0.9;
/// In content words: the length that neither gains nor loses, and that beyond which nothing more is gained.
const USUAL_LENGTH: f32 = 10.0;
const FULL_LENGTH: f32 = 20.0;

impl Ranker<'_> {
    /// A message that states a fact is worth more than chatter about it, and a dated one answers "when".
    pub(super) fn add_facts(&self, candidates: &mut [Candidate]) {
        for candidate in candidates.iter_mut() {
            let (entry, part) = (self.index.entry(candidate.entry), self.index.part(candidate.part));
            let facts = || self.graph.under(&Lookup::Message(entry.id)).filter(|fact| fact.is_current());
            let is_dated = self.query.asks_when && facts().any(|fact| fact.when.is_some());
            let worth = weights::FACTS * f32::from(facts().next().is_some()) + weights::DATED * f32::from(is_dated);
            let substance = weights::SUBSTANCE * ((1.0 + part.terms as f32).min(FULL_LENGTH) / USUAL_LENGTH).ln();
            let is_hearsay = !entry.trusted || entry.role == Role::Tool;
            // The same question, asked before, is the closest match of all and answers nothing.
            let echo = weights::ECHO * f32::from(entry.only_asks) * candidate.own().max(0.0);
            candidate.signals[Signal::Facts] =
                (worth + substance - echo - f32::from(is_hearsay)) * self.uses(Signal::Facts);
        }
        self.sort(candidates);
    }

    /// The best hits lift what replaced their facts and, for a why-question, what caused them.
    pub(super) fn spread(&self, candidates: &mut Vec<Candidate>) {
        let mut lifted = FxHashMap::<u32, f32>::default();
        for candidate in candidates.iter().take(LEADERS).filter(|_| self.uses(Signal::Links) > 0.0) {
            let score = candidate.signals.total();
            let mut open: Vec<_> = self
                .graph
                .under(&Lookup::Message(self.index.entry(candidate.entry).id))
                .map(|fact| (fact, score))
                .collect();
            let mut seen = FxHashSet::default();
            while let Some((fact, score)) = open.pop().filter(|_| seen.len() < 32) {
                let causes = self.graph.to(fact.id, Relation::Causes).into_iter().filter(|_| self.query.asks_why);
                let newer = Some(self.graph.latest(fact))
                    .filter(|newer| newer.id != fact.id)
                    .map(|newer| (newer, score * 1.01));
                for (next, score) in causes.map(|(_, cause)| (cause, score * weights::LINKS.sqrt())).chain(newer) {
                    let place =
                        next.sources().last().and_then(|id| self.index.place(id)).filter(|&entry| self.admits(entry));
                    if let Some(entry) = place.filter(|_| next.is_committed() && seen.insert(next.id)) {
                        lifted.entry(entry).and_modify(|best| *best = best.max(score)).or_insert(score);
                        open.push((next, score));
                    }
                }
            }
        }
        for (entry, score) in lifted {
            let at = candidates.iter().position(|candidate| candidate.entry == entry).unwrap_or_else(|| {
                candidates.push(self.score(self.index.entry(entry).parts[0]));
                candidates.len() - 1
            });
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
            let Some(vector) = self.index.vector(picked.part).filter(|_| self.index.part(picked.part).readable > 0.5)
            else {
                continue;
            };
            for other in rest
                .iter_mut()
                .filter(|other| other.signals[Signal::Identifier] == 0.0 && other.signals[Signal::Links] == 0.0)
            {
                if self.index.vector(other.part).is_some_and(|other| cosine(vector, other) > NEAR_COPY) {
                    other.signals[Signal::Diversity] -=
                        weights::DIVERSITY * other.signals.total().max(0.0) * self.uses(Signal::Diversity);
                }
            }
            self.sort(rest);
        }
        candidates.truncate(limit);
    }
}
