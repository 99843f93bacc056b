//! Admits each hit to the anchor on its own evidence. Scores cannot decide that: they are relative, so some
//! message always stands out.
//!
//! Evidence is counted in closeness, the cosine with the prompt. `docs/benchmarks.md` says how the weights were fitted.

use causeway_wire::Signal;

use crate::{
    query::{Query, Stance},
    rank::{Ranked, Ranking},
    weights,
};

/// The evidence that a line needs.
const BAR: f32 = 0.73;
/// For holding all of the prompt's words.
const COVERAGE: f32 = 0.38;
/// Where the model cannot read: for shared words as rare together as one that the shelf has once.
const RARITY: f32 = 0.27;
/// For a score of `FULL_SCORE` or more.
const SCORE: f32 = 0.32;
const FULL_SCORE: f32 = 25.0;
const IDENTIFIER: f32 = 0.3;
const PERIOD: f32 = 0.1;
const STATES_FACT: f32 = 0.04;
/// Lost by a reply that was not asked about.
const CHATTER: f32 = 0.1;
/// Lost by a written fact, which is found by the nearest of its cues and so comes closer by chance.
const CUED: f32 = 0.1;
/// Lost each time that the shelf is e times larger, since the nearest unrelated line comes closer by chance.
const SIZE: f32 = 0.05;
const USUAL_SIZE: f32 = 400.0;
/// On a smaller shelf every word looks rare, so it counts as this large.
const SMALLEST_SIZE: usize = 100;
/// By the prompt's stance.
const DEFINITE: f32 = 0.1;
const INVOLVED: f32 = 0.32;
const PERSONAL: f32 = 0.39;
const REMARK: f32 = 0.44;
/// What the best line has over the bar shows that the prompt is about memory. Each line is lent this many times that,
/// times the square of its share of the top score.
const LENT: f32 = 2.3;
/// The hits among which that line is looked for.
const EXAMINED: usize = 10;

impl Ranked {
    /// Whether the message is surely what some words name, for when a wrong guess would mislead or erase.
    pub fn is_named(&self) -> bool {
        self.coverage.share >= 0.3 || self.closeness >= 0.45
    }

    /// Whether it is more like the query than any text is like nonsense.
    pub fn is_match(&self) -> bool {
        self.coverage.terms > 0 || self.closeness >= 0.4 || self.signals[Signal::Time] > 0.0
    }

    /// Whether the message bears on the query by itself, and not only by its company.
    pub fn has_ground(&self) -> bool {
        let is_pointed_at =
            [Signal::Time, Signal::Links, Signal::Identifier].iter().any(|&signal| self.signals[signal] > 0.0);
        is_pointed_at || self.coverage.terms > 0 || self.closeness >= 0.2
    }
}

pub struct Admitted<'a> {
    pub hit: &'a Ranked,
    /// It needed no loan, and so may bring other lines with it.
    pub is_sure: bool,
}

impl Ranking {
    /// Its evidence, less the bar.
    fn surplus(&self, query: &Query, hit: &Ranked) -> f32 {
        let names_someone = self.names_speaker || !query.entities.is_empty();
        let expected = match query.stance {
            Stance::Remark => REMARK,
            Stance::Personal => PERSONAL,
            _ if names_someone => PERSONAL,
            Stance::Involved => INVOLVED,
            Stance::Definite => DEFINITE,
            Stance::General => 0.0,
        };
        let size = self.size.max(SMALLEST_SIZE) as f32;
        let of_words =
            COVERAGE * hit.coverage.share + RARITY * (1.0 - hit.trust) * (hit.coverage.weight / size.ln()).sqrt();
        let of_score = SCORE * (hit.signals.total() / FULL_SCORE).clamp(0.0, 1.0)
            + IDENTIFIER * f32::from(hit.signals[Signal::Identifier] > 0.0)
            + PERIOD * hit.signals[Signal::Time] / weights::TIME;
        let of_kind = STATES_FACT * f32::from(hit.states_fact)
            - CUED * f32::from(hit.fact.is_some())
            - CHATTER * f32::from(hit.is_reply && hit.fact.is_none() && !query.asks_reply);
        hit.closeness * hit.trust.sqrt() + of_words + of_score + of_kind + expected
            - SIZE * (size / USUAL_SIZE).ln()
            - BAR
    }

    /// The hits that are worth a place before the prompt, best first. Often there are none.
    pub fn admitted(&self, query: &Query) -> Vec<Admitted<'_>> {
        let surpluses: Vec<_> = self.hits.iter().map(|hit| self.surplus(query, hit)).collect();
        let best = surpluses.iter().take(EXAMINED).copied().fold(0.0, f32::max);
        // All that was said in a period has the same share of its score from that.
        let merit = |hit: &Ranked| hit.signals.total() - hit.signals[Signal::Time];
        let top = self.hits.iter().take(EXAMINED).map(merit).fold(1.0, f32::max);
        let is_timed = query.is_question && self.hits.first().is_some_and(|hit| hit.signals[Signal::Time] > 0.0);
        let is_outside = |hit: &Ranked| is_timed && hit.signals[Signal::Time] == 0.0;
        let loan = |hit: &Ranked| if is_outside(hit) { 0.0 } else { LENT * best * (merit(hit) / top).max(0.0).powi(2) };
        // What a sure hit leads to, such as its cause, needs no likeness to the prompt.
        let passes = |&(hit, surplus): &(&Ranked, f32)| {
            surplus + loan(hit) >= 0.0 || (best > 0.0 && hit.signals[Signal::Links] > 0.0)
        };
        self.hits
            .iter()
            .zip(surpluses)
            .filter(passes)
            .map(|(hit, surplus)| Admitted { hit, is_sure: surplus >= 0.0 })
            .collect()
    }
}
