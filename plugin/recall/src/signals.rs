//! The signals that make up a score, and how each is measured against one shelf.

use std::collections::BTreeMap;

use causeway_core::{
    Embedding, signs,
    text::{Form, Term},
};
use causeway_embed::cosine;
use causeway_store::{Index, Vector, Vectors};
use causeway_wire::Signal;
use rustc_hash::FxHashMap;
use strum::VariantArray;

use crate::{
    query::{Query, QueryTerm},
    weights,
};

const SATURATION: f32 = 1.2;
const LENGTH_NORMALISATION: f32 = 0.75;
/// A long prompt is cut to its rarest words.
const MOST_TERMS: usize = 96;
/// A long list is not read for a word with less than this share of the rarest one's weight.
const LONG_LIST: usize = 2000;
const NEGLIGIBLE: f32 = 0.15;
const MOST_TOKENS: usize = 24;
/// A word that a prompt repeats counts for more, up to this many times.
const MOST_REPEATS: usize = 4;

/// A query as the model sees it.
pub(crate) struct Meaning {
    pub embedding: Embedding,
    /// The cosine of unrelated texts.
    pub baseline: f32,
}

/// What each signal gave to a score.
#[derive(Clone, Copy, Debug, Default)]
pub struct Signals([f32; Signal::VARIANTS.len()]);

impl std::ops::Index<Signal> for Signals {
    type Output = f32;
    fn index(&self, signal: Signal) -> &f32 {
        &self.0[signal as usize]
    }
}

impl std::ops::IndexMut<Signal> for Signals {
    fn index_mut(&mut self, signal: Signal) -> &mut f32 {
        &mut self.0[signal as usize]
    }
}

impl Signals {
    pub fn total(&self) -> f32 {
        self.0.iter().sum()
    }

    /// Those that gave anything, to two decimals.
    pub fn shares(&self) -> BTreeMap<Signal, f64> {
        let rounded =
            Signal::VARIANTS.iter().map(|&signal| (signal, (f64::from(self[signal]) * 100.0).round() / 100.0));
        rounded.filter(|&(_, share)| share != 0.0).collect()
    }
}

/// Turns a raw score into standard deviations above the shelf's mean.
#[derive(Clone, Copy)]
pub(crate) struct Scale {
    mean: f32,
    deviation: f32,
}

impl Scale {
    /// A few imagined unrelated messages, with the expected mean and deviation, steady a small shelf.
    pub fn of(scores: impl Iterator<Item = f32>, zeros: usize, expected: (f32, f32)) -> Self {
        const IMAGINED: f32 = 16.0;
        let (mean, deviation) = expected;
        let start = (IMAGINED + zeros as f32, IMAGINED * mean, IMAGINED * (mean * mean + deviation * deviation));
        let (count, sum, squares) =
            scores.fold(start, |(count, sum, squares), score| (count + 1.0, sum + score, squares + score * score));
        let mean = sum / count;
        Self { mean, deviation: (squares / count - mean * mean).max(1e-6).sqrt() }
    }

    pub fn z(self, score: f32) -> f32 {
        (score - self.mean) / self.deviation
    }
}

/// BM25 over the whole shelf.
pub(crate) struct Words {
    /// By part.
    pub scores: Vec<f32>,
    matched: Vec<u32>,
    pub scale: Scale,
    /// How much each of the query's terms tells, whether or not the shelf has it.
    pub weights: FxHashMap<Term, f32>,
    /// Those that say what it is about and that the shelf has, and the weight of all that say so.
    telling: Vec<(Term, f32)>,
    total: f32,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Coverage {
    /// Of the query's words, by weight.
    pub share: f32,
    pub weight: f32,
    pub terms: usize,
}

impl Words {
    /// `names` are the terms by which the query names a speaker: they say who, more than what.
    pub fn measure(index: &Index, query: &Query, names: &[Term]) -> Self {
        let size = index.size as f32;
        let weigh = |term: &QueryTerm| {
            let holders = index.postings(term.term).chunk_by(|one, next| one == next).count() as f32;
            let is_minor = term.is_aside || names.contains(&term.term);
            let rarity = (1.0 + (size - holders + 0.5) / (holders + 0.5)).ln();
            let rarity = rarity * if term.form == Form::Pair { weights::PAIR } else { 1.0 };
            (term.term, rarity * if is_minor { weights::ASIDE } else { (term.count.min(MOST_REPEATS) as f32).sqrt() })
        };
        let weights: FxHashMap<Term, f32> = query.terms.iter().map(weigh).collect();
        let mut terms: Vec<_> = weights.iter().filter(|(term, _)| !index.postings(**term).is_empty()).collect();
        terms.sort_by(|one, other| other.1.total_cmp(one.1).then(one.0.cmp(other.0)));

        let mean_length = (index.total_terms as f32 / size).max(1.0);
        let (mut scores, mut matched) = (vec![0.0; index.parts.len()], Vec::new());
        let (k1, b) = (SATURATION, LENGTH_NORMALISATION);
        let least_weight = terms.first().map_or(0.0, |(_, weight)| **weight * NEGLIGIBLE);
        let is_worth_reading =
            |&&(&term, &weight): &&(&Term, &f32)| weight >= least_weight || index.postings(term).len() < LONG_LIST;
        for &(&term, weight) in terms.iter().take(MOST_TERMS).filter(is_worth_reading) {
            for repeats in index.postings(term).chunk_by(|one, next| one == next) {
                let (part, count) = (repeats[0], repeats.len() as f32);
                let length = 1.0 - b + b * index.part(part).terms as f32 / mean_length;
                if scores[part as usize] == 0.0 {
                    matched.push(part);
                }
                scores[part as usize] += weight * count * (k1 + 1.0) / (count + k1 * length);
            }
        }
        let best_weight = terms.first().map_or(1.0, |(_, weight)| **weight);
        let scale = Scale::of(
            matched.iter().map(|&part| scores[part as usize]),
            index.size - matched.len(),
            (0.0, best_weight / 8.0),
        );
        let is_known = |term: &&QueryTerm| !index.postings(term.term).is_empty();
        let telling = query.terms.iter().filter(|term| !term.is_aside).take(4 * MOST_TERMS);
        // A pair that nothing has is most often an accident of where two words meet.
        let counted = telling.clone().filter(|term| term.form != Form::Pair || is_known(term));
        let total = counted.map(|term| weights[&term.term]).sum::<f32>().max(f32::MIN_POSITIVE);
        let telling = telling.filter(is_known).map(|term| (term.term, weights[&term.term])).collect();
        Self { scores, matched, scale, weights, telling, total }
    }

    /// Admitted parts, among them the `most` best. Admission is costly, so it is first asked of the best alone.
    pub fn leading(&self, most: usize, admits: impl Fn(u32) -> bool) -> Vec<u32> {
        let mut scores: Vec<f32> = self.matched.iter().map(|&part| self.scores[part as usize]).collect();
        let bar = match scores.len() > most * 2 {
            true => *scores.select_nth_unstable_by(most * 2, |one, other| other.total_cmp(one)).1,
            false => 0.0,
        };
        let above = |bar: f32| {
            Vec::from_iter(
                self.matched.iter().copied().filter(|&part| self.scores[part as usize] >= bar && admits(part)),
            )
        };
        Some(above(bar)).filter(|found| found.len() >= most || bar == 0.0).unwrap_or_else(|| above(0.0))
    }

    /// How much of the query a part holds.
    pub fn coverage(&self, index: &Index, part: u32) -> Coverage {
        let held = self.telling.iter().filter(|(term, _)| index.postings(*term).binary_search(&part).is_ok());
        let (weight, terms) = held.fold((0.0, 0), |(sum, count), (_, weight)| (sum + weight, count + 1));
        Coverage { share: weight / self.total, weight, terms }
    }
}

/// Always inlined, so that it counts with the instructions that its caller was compiled for.
#[inline(always)]
pub(crate) fn differing_bits(one: &[u8], other: &[u8]) -> usize {
    let ((words, rest), (other_words, other_rest)) = (one.as_chunks(), other.as_chunks());
    let in_words = words
        .iter()
        .zip(other_words)
        .map(|(&one, &other)| (u64::from_ne_bytes(one) ^ u64::from_ne_bytes(other)).count_ones());
    let in_rest = rest.iter().zip(other_rest).map(|(one, other)| (one ^ other).count_ones());
    (in_words.sum::<u32>() + in_rest.sum::<u32>()) as usize
}

/// How far each of many codes is from one. A call of a library for each would cost more than the counting.
#[multiversion::multiversion(targets("x86_64+popcnt"))]
fn distances(own: &[u8], codes: &[u8]) -> Vec<u16> {
    let mut all = vec![0; codes.len() / own.len()];
    for (distance, code) in all.iter_mut().zip(codes.chunks_exact(own.len())) {
        *distance = differing_bits(own, code) as u16;
    }
    all
}

impl Meaning {
    pub(crate) fn cosine(&self, vector: Vector) -> f32 {
        cosine(&self.embedding.vector, vector.values)
    }

    /// About `most` admitted parts, nearest by sign bits: a scan eight times lighter than the vectors'.
    pub(crate) fn nearest(
        &self,
        index: &Index,
        vectors: &Vectors,
        most: usize,
        admits: impl Fn(u32) -> bool,
    ) -> Vec<u32> {
        let own: Vec<u8> = signs(&self.embedding.vector).collect();
        let distances = distances(&own, vectors.signs());
        let mut counts = vec![0; own.len() * 8 + 1];
        distances.iter().for_each(|&distance| counts[usize::from(distance)] += 1);
        // A filter can turn most of the nearest away, so the circle widens until enough remain.
        let mut wanted = most;
        loop {
            let mut seen = 0;
            let radius = counts.iter().position(|count| {
                seen += count;
                seen >= wanted
            });
            let limit = radius.map_or(u16::MAX, |radius| radius as u16);
            let near = distances.iter().enumerate().filter(|&(_, &distance)| distance <= limit);
            let near = near.filter_map(|(place, _)| index.part_of_row(vectors.part_at(place)?));
            let found: Vec<u32> = near.filter(|&part| admits(part)).collect();
            if radius.is_none() || found.len() * 2 >= most {
                return found;
            }
            wanted *= 8;
        }
    }
}

/// Late interaction: each of the query's tokens scores its best match in a part, weighted by rarity.
pub(crate) struct Tokens<'a> {
    codes: Vec<(&'a [u8], f32)>,
}

impl<'a> Tokens<'a> {
    pub fn of(meaning: &'a Meaning, words: &Words) -> Option<Self> {
        let (terms, codes) = (&meaning.embedding.tokens, &meaning.embedding.codes);
        let width = codes.len().checked_div(terms.len())?;
        let weigh = |term: &Term| words.weights.get(term).copied().unwrap_or_default();
        let mut codes: Vec<_> = codes.chunks(width).zip(terms.iter().map(weigh)).collect();
        codes.sort_by(|one, other| other.1.total_cmp(&one.1));
        codes.truncate(MOST_TOKENS);
        let total: f32 = codes.iter().map(|(_, weight)| weight).sum();
        codes.iter_mut().for_each(|(_, weight)| *weight /= total);
        (total > 0.0).then_some(Self { codes })
    }

    pub fn score(&self, part: &[u8]) -> f32 {
        let best = |own: &[u8]| {
            let fewest = distances(own, part).into_iter().min();
            fewest.map_or(0.0, |bits| 1.0 - f32::from(bits) / (own.len() * 4) as f32)
        };
        self.codes.iter().map(|(own, weight)| weight * best(own)).sum()
    }
}
