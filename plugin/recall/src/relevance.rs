//! Decides whether anything is relevant at all. Scores cannot: they are relative, so some message always
//! stands out. This looks at absolute evidence, and asks for more of it as the shelf grows.

use causeway_wire::Signal;

use crate::{
    query::Query,
    rank::{Ranked, Ranking},
};

/// The hits that are examined.
const EXAMINED: usize = 10;
/// A hit is shown if it scores at least this share of the best.
const SHARE_OF_BEST: f32 = 0.25;
/// One with no ground of its own must owe this share to its neighbours.
const SHARE_FROM_COMPANY: f32 = 0.08;
/// The share of the usual coverage that is asked for when words are all the evidence there can be.
const WITHOUT_MODEL: f32 = 0.6;

impl Ranked {
    /// Whether the message is surely what some words name, for when a wrong guess would mislead or erase.
    pub fn is_named(&self) -> bool {
        self.coverage.0 >= 0.3 || self.closeness >= 0.45
    }

    /// Whether the message bears on the query by itself, and not only by its company.
    pub fn has_ground(&self) -> bool {
        let is_pointed_at =
            [Signal::Time, Signal::Links, Signal::Identifier].iter().any(|&signal| self.signals[signal] > 0.0);
        is_pointed_at || self.coverage.1 > 0 || self.closeness >= 0.2
    }
}

impl Ranking {
    /// Whether a hit is evidence that the prompt is about something in memory.
    pub fn convinces(&self, query: &Query, hit: &Ranked) -> bool {
        // The more messages there are, the closer the nearest unrelated one comes by chance.
        let growth = (self.size as f32).ln() / 10.0;
        let (share, terms) = hit.coverage;
        let is_about_us = query.is_personal || self.names_speaker;
        let (closeness, coverage) = match is_about_us {
            true => (0.18 + 0.12 * growth, 0.2),
            false => (0.36 + 0.2 * growth, 0.45 + 0.25 * growth),
        };
        let coverage = coverage * (WITHOUT_MODEL + (1.0 - WITHOUT_MODEL) * self.readable);
        let is_asked_by_time =
            hit.signals[Signal::Time] > 0.0 && query.is_question && (is_about_us || query.gist().len() <= 2);
        hit.closeness >= closeness
            || (share >= coverage && terms > 0)
            || (hit.closeness >= closeness * 0.8 && share >= coverage * 0.6)
            || hit.signals[Signal::Identifier] > 0.0
            || is_asked_by_time
    }

    /// The hits that are worth a place before the prompt. Often there are none.
    pub fn relevant(&self, query: &Query) -> Vec<&Ranked> {
        if query.is_filler || !self.hits.iter().take(EXAMINED).any(|hit| self.convinces(query, hit)) {
            return Vec::new();
        }
        let best = self.hits[0].merit;
        let earns_place = |hit: &&Ranked| hit.has_ground() || hit.company >= best * SHARE_FROM_COMPANY;
        self.hits.iter().filter(|hit| hit.merit >= best.min(best * SHARE_OF_BEST)).filter(earns_place).collect()
    }
}
