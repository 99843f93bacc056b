//! Fuses the signals into one order.
//!
//! Words and sign bits pick a few hundred seeds from the whole shelf. The seeds and their neighbours
//! are scored cheaply, the best of them again by token matching, and near-copies are then moved down.

mod reorder;

use std::ops::Range;

use causeway_core::{
    FactId, MessageId, Result, Role,
    text::{Form, Term},
};
use causeway_store::{Graph, Index, IndexEntry, Lookup, Reader, Vector, Vectors};
use causeway_wire::{Fusion, Signal};
use jiff::ToSpan;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::{
    query::{Query, QueryTerm, Stance},
    signals::{Coverage, Meaning, Scale, Signals, Tokens, Words},
    weights,
};

const SEEDS: usize = 120;
/// The best candidates, whose neighbours in the conversation become candidates too.
const WITH_NEIGHBOURS: usize = 60;
const RERANKED: usize = 140;
/// Messages drawn from the whole shelf, to learn what an ordinary score is.
const SAMPLE: usize = 48;
/// Parts of a long message that are looked at when it was not found by one of them.
const LEADING_PARTS: usize = 3;
/// Things are often told a few days after they happen.
const TOLD_WITHIN_DAYS: i64 = 7;
const RANK_OFFSET: f32 = 60.0;

pub struct Options<'a> {
    pub limit: usize,
    /// A written fact is a hit of its own. Otherwise it is one more way to find its message.
    pub has_facts_apart: bool,
    pub admits: &'a dyn Fn(&Index, &Graph, &IndexEntry) -> bool,
    pub without: &'a [Signal],
    pub fusion: Fusion,
}

#[derive(Clone, Debug)]
pub struct Ranked {
    pub id: MessageId,
    /// The fact of that message that was found, and not the message itself.
    pub fact: Option<FactId>,
    /// The bytes of its best part.
    pub range: Range<usize>,
    pub signals: Signals,
    /// Its cosine with the query, where 0 is that of unrelated texts, as far as the model can read both.
    pub closeness: f32,
    pub coverage: Coverage,
    /// How far the model can read both.
    pub trust: f32,
    pub is_reply: bool,
    /// It is a fact, or states one that holds.
    pub states_fact: bool,
}

#[derive(Default)]
pub struct Ranking {
    pub hits: Vec<Ranked>,
    /// The parts on the shelf.
    pub size: usize,
    pub names_speaker: bool,
    /// The query's words that nothing on the shelf has.
    pub unknown: Vec<String>,
}

struct Candidate {
    entry: u32,
    fact: Option<FactId>,
    part: u32,
    cosine: Option<f32>,
    /// How far the model's signals are believed for this pair of texts.
    trust: f32,
    neighbours: [Option<u32>; 4],
    signals: Signals,
    /// As of the last sorting.
    total: f32,
}

impl Candidate {
    /// What the message scores by its own text.
    fn own(&self) -> f32 {
        self.signals[Signal::Words] + self.signals[Signal::Vector] + self.signals[Signal::Tokens]
    }
}

type Found = FxHashMap<(u32, Option<FactId>), Candidate>;

struct Ranker<'a> {
    reader: &'a Reader<'a>,
    index: &'a Index,
    vectors: &'a Vectors,
    graph: &'a Graph,
    query: &'a Query,
    meaning: Option<&'a Meaning>,
    options: &'a Options<'a>,
    words: Words,
    sample: Vec<Vector<'a>>,
    cosines: Scale,
    /// How far the query's very words, and the talk around them, count.
    literal: f32,
    named: Vec<bool>,
    identifiers: Vec<Term>,
    /// What each message gains from the time that the query names.
    timely: FxHashMap<u32, f32>,
}

pub fn rank(reader: &Reader, query: &Query, meaning: Option<&Meaning>, options: &Options) -> Result<Ranking> {
    let (index, vectors, graph) = (reader.index()?, meaning.map(|_| reader.vectors()).transpose()?, reader.graph()?);
    let none = Vectors::default();
    if index.size == 0 {
        return Ok(Ranking::default());
    }
    let ranker = Ranker::new(
        reader,
        (&index, vectors.as_ref().map_or(&none, |vectors| vectors), &graph),
        query,
        meaning,
        options,
    );
    let mut candidates = ranker.candidates();
    ranker.add_context(&mut candidates);
    ranker.match_tokens(&mut candidates)?;
    if options.fusion == Fusion::Ranks {
        ranker.fuse_ranks(&mut candidates);
    }
    ranker.add_context(&mut candidates);
    candidates.truncate(RERANKED.max(options.limit * 3 / 2));
    ranker.add_facts(&mut candidates);

    ranker.spread(&mut candidates);
    ranker.diversify(&mut candidates);
    let is_unknown =
        |term: &&QueryTerm| term.form != Form::Pair && !term.is_aside && index.postings(term.term).is_empty();
    Ok(Ranking {
        hits: candidates.iter().map(|candidate| ranker.ranked(candidate)).collect(),
        size: index.size,
        names_speaker: ranker.named.contains(&true),

        unknown: query.terms.iter().filter(is_unknown).map(|term| term.word.clone()).collect(),
    })
}

impl<'a> Ranker<'a> {
    fn new(
        reader: &'a Reader,
        (index, vectors, graph): (&'a Index, &'a Vectors, &'a Graph),
        query: &'a Query,
        meaning: Option<&'a Meaning>,
        options: &'a Options,
    ) -> Self {
        let gist = query.gist();
        let named: Vec<bool> = index.speakers.iter().map(|speaker| speaker.is_named_by(&gist)).collect();
        let names: Vec<Term> = index
            .speakers
            .iter()
            .zip(&named)
            .filter(|(_, named)| **named)
            .flat_map(|(speaker, _)| speaker.terms.clone())
            .collect();
        let meaning =
            meaning.filter(|meaning| meaning.embedding.readable > 0.0 && (query.period.is_none() || !gist.is_empty()));
        let sample: Vec<_> =
            index.sample().take(SAMPLE * 20).filter_map(|part| vectors.of(index.part(part).row)).take(SAMPLE).collect();
        let baseline = meaning.map_or(0.0, |meaning| meaning.baseline);
        let cosines = sample.iter().filter_map(|&vector| Some(meaning?.cosine(vector)));
        let mut ranker = Self {
            words: Words::measure(index, query, &names),
            cosines: Scale::of(cosines, 0, (baseline + 0.1 * (1.0 - baseline), 0.1 * (1.0 - baseline))),
            identifiers: query.terms.iter().filter(|term| term.identifies).map(|term| term.term).take(16).collect(),
            literal: if query.stance == Stance::Remark { weights::LITERAL_IN_REMARK } else { 1.0 },
            timely: FxHashMap::default(),
            reader,
            index,
            vectors,
            graph,
            query,
            meaning,
            options,
            sample,
            named,
        };
        ranker.timely = ranker.timely();
        ranker
    }

    fn uses(&self, signal: Signal) -> f32 {
        f32::from(!self.options.without.contains(&signal))
    }

    fn vector(&self, part: u32) -> Option<Vector<'a>> {
        self.vectors.of(self.index.part(part).row)
    }

    fn cosine(&self, part: u32) -> Option<f32> {
        Some(self.meaning?.cosine(self.vector(part)?))
    }

    fn admits(&self, entry: u32) -> bool {
        let entry = self.index.entry(entry);
        !entry.parts.is_empty() && (self.options.admits)(self.index, self.graph, entry)
    }

    /// Messages said in the period, then those said just after it, and those whose facts fall in it.
    fn timely(&self) -> FxHashMap<u32, f32> {
        let Some(period) = self.query.period else { return FxHashMap::default() };
        let (start, end) =
            (period.start(self.reader.zone).as_millisecond(), period.end(self.reader.zone).as_millisecond());
        let late = end + TOLD_WITHIN_DAYS * 86_400_000;
        let said = (0..).zip(&self.index.entries).filter(|(_, entry)| (start..late).contains(&entry.time));
        let mut timely: FxHashMap<u32, f32> =
            said.map(|(at, entry)| (at, if entry.time < end { 1.0 } else { weights::TOLD_LATE })).collect();
        let happened = period.days().take(366).flat_map(|day| self.graph.under(&Lookup::When(day)));
        let within =
            happened.filter(|fact| fact.when.is_some_and(|when| when.last <= period.last.saturating_add(6.days())));
        timely.extend(within.flat_map(|fact| fact.sources()).filter_map(|id| Some((self.index.place(id)?, 1.0))));
        timely
    }

    fn candidates(&self) -> Vec<Candidate> {
        let index = self.index;
        let admits_part = |part: u32| self.admits(index.part(part).entry);
        let seeds = SEEDS.max(self.options.limit * 3 / 2);
        // Equal scores are ordered by time and id, which no rebuild changes.
        let best = |mut scored: Vec<(f32, u32)>| {
            let age = |part: u32| index.entry(index.part(part).entry);
            let order = |one: &(f32, u32), other: &(f32, u32)| {
                other
                    .0
                    .total_cmp(&one.0)
                    .then_with(|| (age(other.1).time, age(other.1).id).cmp(&(age(one.1).time, age(one.1).id)))
            };
            if scored.len() > seeds {
                scored.select_nth_unstable_by(seeds, order);
            }
            scored.into_iter().take(seeds).map(|(_, part)| part)
        };
        let by_words = |part: u32| (self.words.scores[part as usize], part);
        let mut parts: Vec<u32> = Vec::new();
        if self.uses(Signal::Words) > 0.0 {
            parts.extend(best(self.words.leading(seeds, admits_part).into_iter().map(by_words).collect()));
        }
        let by_meaning = |part: u32| (self.cosine(part).unwrap_or(by_words(part).0), part);
        if let Some(meaning) = self.meaning.filter(|_| self.uses(Signal::Vector) > 0.0) {
            parts.extend(best(
                meaning.nearest(index, self.vectors, seeds * 3, admits_part).into_iter().map(by_meaning).collect(),
            ));
        }
        let timely = self.timely.keys().filter(|&&entry| self.admits(entry)).map(|&entry| index.entry(entry).parts[0]);
        parts.extend(best(timely.map(by_meaning).collect()));

        let mut found = Found::default();
        parts.into_iter().for_each(|part| self.offer(&mut found, part));
        if self.uses(Signal::Context) > 0.0 {
            let mut seeds: Vec<&Candidate> = found.values().collect();
            seeds.sort_unstable_by(|one, other| other.own().total_cmp(&one.own()).then_with(|| self.tie(one, other)));
            let near: FxHashSet<u32> =
                seeds.iter().take(WITH_NEIGHBOURS).flat_map(|seed| seed.neighbours).flatten().collect();
            for entry in near
                .into_iter()
                .filter(|&entry| !found.contains_key(&(entry, None)) && self.admits(entry))
                .collect::<Vec<_>>()
            {
                index.entry(entry).parts.iter().take(LEADING_PARTS).for_each(|&part| self.offer(&mut found, part));
            }
        }
        found.into_values().collect()
    }

    fn fact_of(&self, part: u32) -> Option<FactId> {
        self.index.part(part).fact.filter(|_| self.options.has_facts_apart)
    }

    /// Keeps the best part of each message and fact.
    fn offer(&self, found: &mut Found, part: u32) {
        let unit = (self.index.part(part).entry, self.fact_of(part));
        let known = found.get(&unit);
        if known.is_none_or(|known| known.part != part) {
            let candidate = self.score(part);
            if known.is_none_or(|known| (candidate.signals.total(), known.part) > (known.signals.total(), part)) {
                found.insert(unit, candidate);
            }
        }
    }

    fn score(&self, at: u32) -> Candidate {
        let part = self.index.part(at);
        let entry = self.index.entry(part.entry);
        let pair = self.meaning.and_then(|meaning| Some((meaning, self.vector(at)?)));
        let cosine = pair.map(|(meaning, vector)| meaning.cosine(vector));
        let trust = pair.map_or(0.0, |(meaning, vector)| meaning.embedding.readable.min(vector.readable));
        let by_words = self.words.scale.z(self.words.scores[at as usize]) * self.uses(Signal::Words);
        let by_vector = cosine.map_or(0.0, |cosine| self.cosines.z(cosine)) * self.uses(Signal::Vector);

        let mut signals = Signals::default();
        let is_apt = self.fact_of(at).is_some() && self.query.stance == Stance::Remark;
        signals[Signal::Facts] = weights::WRITTEN_IN_REMARK * f32::from(is_apt) * self.uses(Signal::Facts);
        // What the model cannot read, words must make up for. Their score is damped, since one rare word
        // stands ever more deviations above the mean as the shelf grows.
        let damped = by_words.min(4.0) + (by_words - 3.0).max(1.0).ln() * 2.0;
        signals[Signal::Words] = self.literal * weights::WORDS * trust * by_words
            + (1.0 - trust) * (weights::WORDS + weights::VECTOR + weights::TOKENS) * damped;
        signals[Signal::Vector] =
            (weights::VECTOR + (1.0 - self.literal) * (weights::WORDS + weights::TOKENS)) * trust * by_vector;
        // An estimate, until the tokens are matched.
        signals[Signal::Tokens] =
            self.literal * weights::TOKENS * trust * (0.5 * by_vector + 0.3 * damped) * self.uses(Signal::Tokens);
        let has = |&&term: &&Term| self.index.postings(term).binary_search(&at).is_ok();
        let identified = self.identifiers.iter().filter(has).count() as f32 / self.identifiers.len().max(1) as f32;
        signals[Signal::Identifier] = weights::IDENTIFIER * identified * self.uses(Signal::Identifier);
        signals[Signal::Speaker] =
            weights::SPEAKER * f32::from(self.named[entry.speaker as usize]) * self.uses(Signal::Speaker);
        signals[Signal::Time] = weights::TIME * self.timely.get(&part.entry).unwrap_or(&0.0) * self.uses(Signal::Time);

        Candidate {
            entry: part.entry,
            fact: self.fact_of(at),
            part: at,
            cosine,
            trust,
            neighbours: self.index.neighbours(part.entry),
            total: 0.0,
            signals,
        }
    }

    fn tie(&self, one: &Candidate, other: &Candidate) -> std::cmp::Ordering {
        let age = |own: &Candidate| (self.index.entry(own.entry).time, self.index.entry(own.entry).id, own.fact);
        age(other).cmp(&age(one))
    }

    fn sort(&self, candidates: &mut [Candidate]) {
        candidates.iter_mut().for_each(|candidate| candidate.total = candidate.signals.total());
        candidates.sort_unstable_by(|one, other| other.total.total_cmp(&one.total).then_with(|| self.tie(one, other)));
    }

    /// A message gains from its neighbours, most from a question just before it, and from the best of its day.
    fn add_context(&self, candidates: &mut [Candidate]) {
        let mut own = FxHashMap::<u32, f32>::default();
        for candidate in candidates.iter() {
            let best = own.entry(candidate.entry).or_default();
            *best = best.max(candidate.own());
        }
        let mut episodes = FxHashMap::<u32, f32>::default();
        for (&entry, &score) in &own {
            let best = episodes.entry(self.index.entry(entry).episode).or_default();
            *best = best.max(score);
        }
        for candidate in candidates.iter_mut() {
            let mut shares = weights::NEIGHBOURS;
            if let Some(question) =
                candidate.neighbours[1].map(|before| self.index.entry(before)).filter(|before| before.asks)
            {
                shares[1] += weights::ANSWER;
                // The assistant's question is about what the user had just said.
                shares[0] += weights::ANSWER * f32::from(question.role == Role::Assistant);
            }
            let near = candidate
                .neighbours
                .iter()
                .zip(shares)
                .filter_map(|(entry, weight)| Some(own.get(&(*entry)?)? * weight));
            let episode = weights::EPISODE * episodes[&self.index.entry(candidate.entry).episode];

            candidate.signals[Signal::Context] =
                (near.sum::<f32>() + episode) * self.literal * self.uses(Signal::Context);
        }
        self.sort(candidates);
    }

    fn match_tokens(&self, candidates: &mut [Candidate]) -> Result<()> {
        let tokens = self
            .meaning
            .filter(|_| self.uses(Signal::Tokens) > 0.0)
            .and_then(|meaning| Tokens::of(meaning, &self.words));
        let Some(tokens) = tokens else { return Ok(()) };
        let score = |vector: Vector| self.reader.with_token_codes(vector.id, |codes| tokens.score(codes));
        let sample: Vec<Option<f32>> = self.sample.iter().map(|&vector| score(vector)).collect::<Result<_>>()?;
        let baseline = self.meaning.map_or(0.0, |meaning| meaning.baseline);
        let scale = Scale::of(
            sample.into_iter().flatten(),
            0,
            (0.7 * baseline + 0.17 * (1.0 - baseline), 0.07 * (1.0 - baseline)),
        );
        for candidate in candidates.iter_mut().take(RERANKED).filter(|candidate| candidate.trust > 0.0) {
            if let Some(score) = self.vector(candidate.part).map_or(Ok(None), score)? {
                candidate.signals[Signal::Tokens] = self.literal * weights::TOKENS * candidate.trust * scale.z(score);
            }
        }
        Ok(())
    }

    /// Replaces each text signal by its reciprocal rank, on a like scale.
    fn fuse_ranks(&self, candidates: &mut [Candidate]) {
        for signal in [Signal::Words, Signal::Vector, Signal::Tokens] {
            candidates.sort_by(|one, other| other.signals[signal].total_cmp(&one.signals[signal]));
            for (rank, candidate) in
                candidates.iter_mut().enumerate().filter(|(_, candidate)| candidate.signals[signal] > 0.0)
            {
                candidate.signals[signal] = 2.0 * RANK_OFFSET / (RANK_OFFSET + rank as f32);
            }
        }
    }

    fn ranked(&self, candidate: &Candidate) -> Ranked {
        let entry = self.index.entry(candidate.entry);
        let shown = Some(self.index.part(candidate.part))
            .filter(|part| !part.range.is_empty())
            .unwrap_or(self.index.part(entry.parts[0]));
        let baseline = self.meaning.map_or(0.0, |meaning| meaning.baseline);
        Ranked {
            id: entry.id,
            fact: candidate.fact,
            is_reply: entry.role == Role::Assistant,
            states_fact: candidate.fact.is_some()
                || self.graph.under(&Lookup::Message(entry.id)).any(|fact| fact.is_current()),
            trust: candidate.trust,
            range: shown.range.start as usize..shown.range.end as usize,
            signals: candidate.signals,
            closeness: candidate.cosine.map_or(0.0, |cosine| (cosine - baseline) / (1.0 - baseline))
                * candidate.trust.sqrt(),
            coverage: self.words.coverage(self.index, candidate.part),
        }
    }
}
