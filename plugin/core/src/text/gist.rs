//! What one proposition says, for comparing it with another.

use std::collections::BTreeSet;

use super::words::{Form, Term, words};
use crate::{language::Language, script::simplified};

type Terms = BTreeSet<Term>;

/// The words of one proposition.
pub struct Gist {
    /// Without its dates, and the words that only mark negation or revision.
    pub terms: Terms,
    /// Character pairs, which keep the order of an unspaced script.
    pub pairs: Terms,
    pub times: Terms,
    pub negated: bool,
}

impl Gist {
    pub fn of(sentence: &str) -> Self {
        let (language, plain) = (Language::of(sentence), simplified(sentence));
        let (cues, time_phrases) = (&language.cues, language.time_phrases(&plain));
        let marks = [&cues.negation, &cues.revision, &cues.light].into_iter().flat_map(|cue| cue.find_iter(&plain));
        let marks: Vec<_> = marks.map(|mark| mark.range()).collect();
        let mut gist = Self {
            terms: Terms::new(),
            pairs: Terms::new(),
            times: Terms::new(),
            negated: cues.negation.is_match(&plain),
        };
        for word in words(&plain) {
            let within = |ranges: &[std::ops::Range<usize>]| {
                ranges.iter().any(|range| range.start < word.range.end && word.range.start < range.end)
            };
            match word.form {
                Form::Single if within(&time_phrases) => gist.times.insert(word.term),
                _ if within(&time_phrases) || within(&marks) => false,
                Form::Single => gist.terms.insert(word.with_signs(&plain)),
                Form::Pair => gist.pairs.insert(word.term),
                Form::Identifier => false,
            };
        }
        gist
    }

    /// How well this restates another, from 0 to 1. One may say more than the other, but swapping a
    /// word makes a different thing: "the backup failed" is not "the backup ran".
    pub fn restates(&self, other: &Self) -> Option<f32> {
        let (fewer, more) = if self.terms.len() <= other.terms.len() { (self, other) } else { (other, self) };
        let shared = fewer.terms.intersection(&more.terms).count();
        // It takes about two characters of an unspaced script to say what one word says.
        let enough = if fewer.pairs.is_empty() { 2 } else { 3 }.min(more.terms.len()).max(1);
        let keeps_order = fewer.pairs.intersection(&more.pairs).count() * 3 >= fewer.pairs.len();
        let share = shared as f32 / more.terms.len().max(1) as f32;
        let is_contained = shared + fewer.terms.len() / 7 >= fewer.terms.len();
        (self.negated == other.negated && shared >= enough && is_contained && keeps_order && share >= 0.3)
            .then_some(0.5 + share / 2.0)
    }
}
