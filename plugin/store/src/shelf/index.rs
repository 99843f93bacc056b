//! A scope's messages, arranged for ranking: postings and neighbours. It holds no text.

use std::{
    collections::{BTreeMap, BTreeSet},
    ops::Range,
};

use causeway_core::{
    FactId, LEXICON, MessageId, Result, Role, day_of,
    text::{self, Term},
};
use jiff::{SignedDuration, civil::Date};
use rustc_hash::{FxHashMap, FxHashSet};

use super::{Contents, Source};
use crate::tables::{Changes, MessageRow, PartRow, Scan};

/// A session can last for years, so context is taken from one day of it. Late nights belong to the day before.
const DAY_STARTS_AT: SignedDuration = SignedDuration::from_hours(4);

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
    /// It is one question and nothing else.
    pub only_asks: bool,
    /// Its own text, then that of each of its facts, then their cues. Empty once the message is gone.
    pub parts: Vec<u32>,
}

pub struct Part {
    pub row: i64,
    pub entry: u32,
    pub terms: u32,
    /// The fact whose text or cue it is.
    pub fact: Option<FactId>,
    /// For a fact, `0..0` is its text and `1..1` its first cue.
    pub range: Range<u32>,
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
    episode_places: FxHashMap<(Box<str>, Date), u32>,
    by_row: FxHashMap<i64, u32>,
}

impl Contents for Index {
    fn load(&mut self, source: &Source) -> Result<()> {
        source.db.scan_messages(source.scan(), |message| self.add_entry(source, &message))?;
        // Parts come mostly in the order of their messages.
        let mut last = 0;
        source.db.scan_parts(source.scan(), |part| {
            let is_next = |&at: &u32| self.entries.get(at as usize).is_some_and(|entry| entry.id == part.message);
            if let Some(entry) = [last, last + 1].into_iter().find(is_next).or_else(|| self.place(part.message)) {
                self.add_part(entry, &part);
                last = entry;
            }
        })
    }

    fn size(&self) -> usize {
        self.parts.len()
    }

    fn apply(&mut self, source: &Source, changes: Changes) -> Result<()> {
        let mut gone = FxHashSet::default();
        for id in changes.messages {
            let (known, mut is_same) = (self.by_id.remove(&id), false);
            source.db.scan_messages(Scan::One(id), |message| {
                match known.filter(|&at| self.entry(at).seq == message.seq) {
                    Some(at) => is_same = self.by_id.insert(id, at).is_none(),
                    None => self.add_entry(source, &message),
                }
            })?;
            if let Some(at) = known {
                let entry = &mut self.entries[at as usize];
                self.episodes[entry.episode as usize].retain(|&other| is_same || other != at);
                gone.extend(std::mem::take(&mut entry.parts));
            }
            let Some(entry) = self.place(id) else { continue };
            source.db.scan_parts(Scan::One(id), |part| {
                match self.part_of_row(part.id).filter(|at| is_same && gone.remove(at)) {
                    Some(kept) => self.list_part(entry, kept),
                    None => self.add_part(entry, &part),
                }
            })?;
        }
        for &at in &gone {
            let part = &self.parts[at as usize];
            if self.by_row.get(&part.row) == Some(&at) {
                self.by_row.remove(&part.row);
            }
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
    fn add_part(&mut self, entry: u32, part: &PartRow) {
        let (at, terms) = (self.parts.len() as u32, part.terms().len());
        part.terms().for_each(|term| self.postings.entry(term).or_default().push(at));
        self.parts.push(Part { row: part.id, fact: part.fact, entry, terms: terms as u32, range: part.range.clone() });
        self.by_row.insert(part.id, at);
        self.list_part(entry, at);
        self.size += 1;
        self.total_terms += terms;
    }

    /// Ranking may look at the first few only, so their order must not depend on when they were written.
    fn list_part(&mut self, entry: u32, at: u32) {
        let order = |at: u32| (self.part(at).fact.is_some(), self.part(at).range.start, self.part(at).fact);
        let place = self.entry(entry).parts.partition_point(|&other| order(other) < order(at));
        self.entries[entry as usize].parts.insert(place, at);
    }

    /// Does nothing for a message of another scope.
    fn add_entry(&mut self, source: &Source, message: &MessageRow) {
        let Some(agent) = source.agent_of(message.origin) else { return };
        let at = self.entries.len() as u32;
        let agent = self.agents.iter().position(|known| known == agent).unwrap_or_else(|| {
            self.agents.push(agent.to_owned());
            self.agents.len() - 1
        });
        let speaker = self.speaker_places.get(message.speaker).copied().unwrap_or_else(|| {
            let is_named = message.role == Role::User && !LEXICON.is_user(message.speaker);
            let terms = if is_named { text::gist(message.speaker) } else { BTreeSet::new() };
            self.speakers.push(Speaker { name: message.speaker.into(), terms });
            *self.speaker_places.entry(message.speaker.into()).or_insert(self.speakers.len() as u32 - 1)
        });
        let day = day_of(message.time.checked_sub(DAY_STARTS_AT).unwrap_or(message.time), source.zone);
        let next = self.episodes.len() as u32;
        let episode = match message.session {
            // Notes belong to no session, and are no context for each other.
            "" => next,
            session => *self.episode_places.entry((session.into(), day)).or_insert(next),
        };
        self.episodes.extend((episode == next).then(Vec::new));
        let MessageRow { id, seq, role, trusted, text, .. } = *message;
        let is_question = text.ends_with(['?', '？']);
        self.entries.push(IndexEntry {
            id,
            seq,
            time: message.time.as_millisecond(),
            episode,
            speaker,
            agent: agent as u32,
            role,
            trusted,
            asks: is_question || text.contains('?') || text.contains('？'),
            only_asks: is_question && !text.contains(['.', '!', '。', '！', ',', '，']),
            parts: Vec::new(),
        });
        self.by_id.insert(id, at);
        if matches!(role, Role::User | Role::Assistant) {
            let place = self.place_in_episode(at);
            self.episodes[episode as usize].insert(place, at);
        }
    }

    fn place_in_episode(&self, at: u32) -> usize {
        let order = |at: u32| (self.entry(at).time, self.entry(at).seq);
        self.episodes[self.entry(at).episode as usize].partition_point(|&other| order(other) < order(at))
    }

    pub fn place(&self, id: MessageId) -> Option<u32> {
        self.by_id.get(&id).copied()
    }

    /// First parts of messages from all over the shelf. Ids are hashes, so the lowest are a fair draw.
    pub fn sample(&self) -> impl Iterator<Item = u32> {
        self.by_id.values().filter_map(|&at| self.entry(at).parts.first().copied())
    }

    /// None once the part is gone.
    pub fn part_of_row(&self, row: i64) -> Option<u32> {
        self.by_row.get(&row).copied()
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

    /// The parts of a message's own text, in order.
    pub fn passages(&self, entry: u32) -> impl Iterator<Item = &Part> {
        self.entry(entry).parts.iter().map(|&part| self.part(part)).filter(|part| part.fact.is_none())
    }
}
