//! A scope's messages, arranged for ranking: postings, vectors and neighbours. It holds no text.

use std::{
    collections::{BTreeMap, BTreeSet},
    ops::Range,
};

use causeway_core::{
    LEXICON, MessageId, Result, Role, day_of, digest, signs,
    text::{self, Term},
};
use jiff::ToSpan;
use rustc_hash::{FxHashMap, FxHashSet};

use super::{Contents, Source};
use crate::tables::{Changes, IndexedMessage, Scan, StoredVector};

/// A session can last for years, so context is taken from one day of it. Late nights belong to the day before.
const DAY_STARTS_AT: i64 = 4;

pub struct IndexEntry {
    pub id: MessageId,
    seq: i64,
    /// In milliseconds.
    pub time: i64,
    pub episode: u32,
    /// A place in `Index::speakers`.
    pub speaker: u32,
    /// A place in `Index::agents`.
    pub agent: u32,
    pub role: Role,
    pub trusted: bool,
    pub asks: bool,
    pub only_asks: bool,
    /// Empty once the message is gone.
    pub parts: Vec<u32>,
}

pub struct Part {
    row: i64,
    pub entry: u32,
    pub terms: u32,
    /// Empty for the wording of a fact.
    pub range: Range<u32>,
    /// The row of its vector, or 0.
    pub vector: i64,
    pub readable: f32,
}

pub struct Speaker {
    pub name: String,
    /// Empty for "user", "assistant" and tools, which no question names.
    pub terms: BTreeSet<Term>,
}

impl Speaker {
    /// One word of a spaced name will do; one character of an unspaced name will not.
    pub fn is_named_by(&self, words: &BTreeSet<Term>) -> bool {
        match self.name.contains(text::is_unspaced) {
            true => !self.terms.is_empty() && self.terms.is_subset(words),
            false => !self.terms.is_disjoint(words),
        }
    }
}

#[derive(Default)]
pub struct Index {
    pub entries: Vec<IndexEntry>,
    pub parts: Vec<Part>,
    pub speakers: Vec<Speaker>,
    pub agents: Vec<String>,
    /// Live parts, and the terms in them.
    pub size: usize,
    pub total_terms: usize,
    by_id: BTreeMap<MessageId, u32>,
    speaker_places: FxHashMap<String, u32>,
    /// A part stands in a list once for each time that it has the term.
    postings: FxHashMap<Term, Vec<u32>>,
    episodes: Vec<Vec<u32>>,
    episode_places: FxHashMap<i64, u32>,
    dimensions: usize,
    vectors: Vec<i8>,
    signs: Vec<u8>,
}

impl Contents for Index {
    fn load(&mut self, source: &Source) -> Result<()> {
        let scan = if source.is_most { Scan::All } else { Scan::ByOrigin };
        source.db.each_indexed(source.origin_ids, source.model, scan, |message| drop(self.put(source, message)))
    }

    fn size(&self) -> usize {
        self.parts.len()
    }

    fn apply(&mut self, source: &Source, changes: Changes) -> Result<()> {
        let mut gone = FxHashSet::default();
        for id in changes.messages {
            let mut found = None;
            source.db.each_indexed(source.origin_ids, source.model, Scan::One(id), |message| found = Some(message))?;
            let is_rewritten =
                |&at: &u32| found.as_ref().is_none_or(|found| found.seq != self.entries[at as usize].seq);
            if let Some(at) = self.place(id).filter(is_rewritten) {
                self.by_id.remove(&id);
                let entry = &mut self.entries[at as usize];
                self.episodes[entry.episode as usize].retain(|&other| other != at);
                gone.extend(std::mem::take(&mut entry.parts));
            }
            gone.extend(found.into_iter().flat_map(|message| self.put(source, message)));
        }
        for &part in &gone {
            let part = &mut self.parts[part as usize];
            part.vector = 0;
            self.size -= 1;
            self.total_terms -= part.terms as usize;
        }
        if !gone.is_empty() {
            self.postings.values_mut().for_each(|list| list.retain(|part| !gone.contains(part)));
        }
        Ok(())
    }
}

impl Index {
    /// Adds a message or brings it up to date. Returns the parts that it no longer has.
    fn put(&mut self, source: &Source, message: IndexedMessage) -> Vec<u32> {
        let entry = self.place(message.id).unwrap_or_else(|| self.add_entry(source, &message));
        let old = std::mem::take(&mut self.entries[entry as usize].parts);
        let mut old: FxHashMap<_, _> = old.into_iter().map(|at| (self.parts[at as usize].row, at)).collect();
        let mut parts = Vec::with_capacity(message.parts.len());
        for part in message.parts {
            let at = old.remove(&part.id).unwrap_or_else(|| {
                let at = self.parts.len() as u32;
                part.terms.iter().for_each(|&term| self.postings.entry(term).or_default().push(at));
                let (terms, range) = (part.terms.len() as u32, part.range.start as u32..part.range.end as u32);
                self.parts.push(Part { row: part.id, entry, terms, range, vector: 0, readable: 0.0 });
                self.size += 1;
                self.total_terms += part.terms.len();
                at
            });
            part.vector.into_iter().for_each(|vector| self.set_vector(at as usize, &vector));
            parts.push(at);
        }
        self.entries[entry as usize].parts = parts;
        old.into_values().collect()
    }

    fn add_entry(&mut self, source: &Source, message: &IndexedMessage) -> u32 {
        let at = self.entries.len() as u32;
        let agent = source.origin_ids.binary_search(&message.origin).map_or("", |at| &source.origins[at].1.agent);
        let agent = self.agents.iter().position(|known| known == agent).unwrap_or_else(|| {
            self.agents.push(agent.to_owned());
            self.agents.len() - 1
        });
        let speaker = self.speaker_places.get(&message.speaker).copied().unwrap_or_else(|| {
            let is_named = message.role == Role::User && !LEXICON.is_user(&message.speaker);
            let terms = if is_named { text::gist(&message.speaker) } else { BTreeSet::new() };
            self.speakers.push(Speaker { name: message.speaker.clone(), terms });
            *self.speaker_places.entry(message.speaker.clone()).or_insert(self.speakers.len() as u32 - 1)
        });
        let day = day_of(message.time.checked_sub(DAY_STARTS_AT.hours()).unwrap_or(message.time), source.zone);
        // Notes belong to no session, and are no context for each other.
        let key = if message.session.is_empty() { message.id.0 } else { digest(&[&message.session, &day.to_string()]) };
        let episode = *self.episode_places.entry(key).or_insert_with(|| {
            self.episodes.push(Vec::new());
            self.episodes.len() as u32 - 1
        });
        let IndexedMessage { id, seq, role, trusted, asks, only_asks, .. } = *message;
        let time = message.time.as_millisecond();
        self.entries.push(IndexEntry {
            id,
            seq,
            time,
            episode,
            speaker,
            agent: agent as u32,
            role,
            trusted,
            asks,
            only_asks,
            parts: Vec::new(),
        });
        self.by_id.insert(id, at);
        if matches!(role, Role::User | Role::Assistant) {
            let place = self.place_in_episode(at);
            self.episodes[episode as usize].insert(place, at);
        }
        at
    }

    fn set_vector(&mut self, at: usize, vector: &StoredVector) {
        if self.dimensions == 0 {
            self.dimensions = vector.values.len();
        }
        let (width, sign_width) = (self.dimensions, self.dimensions.div_ceil(8));
        if vector.values.len() != width || self.parts[at].vector == vector.id {
            return;
        }
        self.vectors.resize(self.parts.len() * width, 0);
        self.signs.resize(self.parts.len() * sign_width, 0);
        self.vectors[at * width..][..width].copy_from_slice(&vector.values);
        self.signs[at * sign_width..].iter_mut().zip(signs(&vector.values)).for_each(|(byte, signs)| *byte = signs);
        (self.parts[at].vector, self.parts[at].readable) = (vector.id, vector.readable);
    }

    fn place_in_episode(&self, at: u32) -> usize {
        let order = |at: u32| (self.entry(at).time, self.entry(at).seq);
        self.episodes[self.entry(at).episode as usize].partition_point(|&other| order(other) < order(at))
    }

    pub fn place(&self, id: MessageId) -> Option<u32> {
        self.by_id.get(&id).copied()
    }

    /// First parts of messages from all over the shelf. Ids are hashes, so the lowest are a fair draw.
    pub fn sample(&self, most: usize) -> Vec<u32> {
        let parts = self.by_id.values().filter_map(|&at| self.entry(at).parts.first().copied());
        parts.take(most * 20).filter(|&part| self.part(part).vector != 0).take(most).collect()
    }

    pub fn entry(&self, at: u32) -> &IndexEntry {
        &self.entries[at as usize]
    }

    pub fn part(&self, at: u32) -> &Part {
        &self.parts[at as usize]
    }

    pub fn postings(&self, term: Term) -> &[u32] {
        self.postings.get(&term).map_or(&[], Vec::as_slice)
    }

    /// The messages two and one before an entry, then one and two after it.
    pub fn neighbours(&self, at: u32) -> [Option<u32>; 4] {
        let (episode, place) = (&self.episodes[self.entry(at).episode as usize], self.place_in_episode(at));
        if episode.get(place) != Some(&at) {
            return [None; 4];
        }
        [-2, -1, 1, 2].map(|offset| episode.get(place.checked_add_signed(offset)?).copied())
    }

    pub fn vector(&self, part: u32) -> Option<&[i8]> {
        (self.part(part).vector != 0).then(|| &self.vectors[part as usize * self.dimensions..][..self.dimensions])
    }

    /// The sign bits of each part's vector, in the order of `parts`. Those without one hold zeros.
    pub fn signs(&self) -> std::slice::ChunksExact<'_, u8> {
        self.signs.chunks_exact(self.dimensions.div_ceil(8).max(1))
    }
}
