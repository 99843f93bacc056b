//! The anchor's lines that are messages: which passage, how much around it, and without what a fact already says.

use std::{collections::BTreeSet, ops::Range, sync::Arc};

use causeway_core::{Fact, Kind, Message, Result, Role, Status, text};
use causeway_store::Lookup;
use causeway_wire::{Section, Signal};

use super::{
    compose::{Composer, LEADING_HITS},
    wording::dated,
};
use crate::relevance::Admitted;

/// A reply with no more content words says nothing.
const SLIGHT: usize = 1;
/// A prompt with no more terms goes on with the subject of the one before.
const GOES_ON: u32 = 3;
const MOST_FOLLOWING: usize = 3;
const MOST_MENTIONS: usize = 50;
/// What a message may have beside its facts, such as "Found it.", and still say no more than they do.
const ASIDE_BYTES: usize = 12;
/// The same beside written facts, in content words.
const ASIDE_WORDS: usize = 2;

/// The width to which the passage of a leading hit grows.
const AROUND: usize = 1200;
/// What a line needs beside its words.
const LINE_WIDTH: usize = 40;

impl<'a> Composer<'a> {
    pub fn add_hit(&mut self, admitted: &Admitted, place: usize) -> Result<()> {
        let (hit, leads) = (admitted.hit, place < LEADING_HITS && admitted.is_sure);
        let Some(entry) = self.index.place(hit.id) else { return Ok(()) };
        let reach = if (leads && place == 0) || !hit.is_reply { AROUND } else { 0 };
        self.add_passage(entry, Some(hit.range.clone()), reach, hit.coverage.terms > 0)?;
        if leads && self.query.is_question {
            self.later_word_on(entry).into_iter().try_for_each(|later| self.add_passage(later, None, 0, true))?;
        }
        if leads && place < 2 && (self.query.is_personal || hit.signals[Signal::Identifier] > 0.0) {
            self.exchange(entry).into_iter().try_for_each(|next| self.add_passage(next, None, 0, false))?;
        }
        Ok(())
    }

    pub fn add_neighbours(&mut self, admitted: &Admitted) -> Result<()> {
        let near = self.index.place(admitted.hit.id).map(|entry| self.index.neighbours(entry)).unwrap_or_default();
        near.into_iter().flatten().try_for_each(|entry| self.add_passage(entry, None, 0, false))
    }

    /// The message that a fact was written from, if that is short and says more.
    pub fn add_source(&mut self, fact: &Fact) -> Result<()> {
        let entry = self.index.place(fact.evidence[0].message).filter(|&entry| self.index.passages(entry).count() == 1);
        entry.map_or(Ok(()), |entry| self.add_passage(entry, None, 0, false))
    }

    /// The reply that the best hit is or was given. It may take most of the anchor.
    pub fn add_reply_asked_for(&mut self, hits: &[Admitted]) -> Result<()> {
        let Some(best) = hits.first().filter(|best| best.is_sure) else { return Ok(()) };
        let Some(entry) = self.index.place(best.hit.id) else { return Ok(()) };
        let is_reply = |&entry: &u32| self.index.entry(entry).role == Role::Assistant;
        let Some(reply) = [entry].into_iter().chain(self.index.neighbours(entry)[2]).find(is_reply) else {
            return Ok(());
        };
        if reply != entry && best.hit.fact.is_none() {
            self.add_passage(entry, Some(best.hit.range.clone()), 0, true)?;
        }
        self.add_passage(reply, None, self.page.room() * 9 / 10, true)
    }

    /// The user's last mention of each value that the grammar took from a message. It misses most changes: "quit Acme".
    fn later_word_on(&self, entry: u32) -> Vec<u32> {
        let (index, said) = (self.index, self.index.entry(entry));
        let facts = self.graph.under(&Lookup::Message(said.id)).filter(|fact| fact.is_current() && !fact.is_written());
        let last = |value: &str| {
            let rarest =
                text::gist(value).into_iter().map(|term| index.postings(term)).min_by_key(|parts| parts.len())?;
            let entries = rarest.iter().rev().take(MOST_MENTIONS).map(|&part| index.part(part).entry);
            let is_later = |&at: &u32| index.entry(at).time > said.time && index.entry(at).speaker == said.speaker;
            entries.filter(is_later).max_by_key(|&at| index.entry(at).time)
        };
        facts.filter_map(|fact| last(fact.value.as_deref()?)).collect()
    }

    /// The answer to a question, and how the talk went on, up to the next subject.
    fn exchange(&self, entry: u32) -> Vec<u32> {
        let is_prompt = |entry: u32| self.index.entry(entry).role == Role::User;
        let goes_on = |&entry: &u32| !is_prompt(entry) || self.index.passages(entry).all(|part| part.terms <= GOES_ON);
        let following = std::iter::successors(Some(entry), |&entry| self.index.neighbours(entry)[2]).skip(1);
        let following: Vec<_> = following.take_while(goes_on).take(MOST_FOLLOWING).collect();
        let is_asked = is_prompt(entry) && self.index.entry(entry).asks;
        if is_asked || following.iter().any(|&next| is_prompt(next)) { following } else { Vec::new() }
    }

    /// A passage with the parts around it, as far as they stay within a width.
    fn grown(&self, entry: u32, message: &Message, passage: Option<Range<usize>>, reach: usize) -> Range<usize> {
        let parts: Vec<_> =
            self.index.passages(entry).map(|part| part.range.start as usize..part.range.end as usize).collect();
        let mut first = parts.iter().position(|part| Some(part) == passage.as_ref()).unwrap_or(0);
        let mut last = first;
        let reach = reach.min(self.page.room_in(Section::Evidence).saturating_sub(LINE_WIDTH));
        let fits = |first: usize, last: usize| {
            let words = parts.get(last).and_then(|last| message.text.get(parts[first].start..last.end));
            words.is_some_and(|words| text::width(words) <= reach)
        };
        loop {
            let was = (first, last);
            last += usize::from(fits(first, last + 1));
            first -= usize::from(first > 0 && fits(first - 1, last));
            if was == (first, last) {
                return parts.get(first).map_or(0..0, |first| first.start..parts[last].end);
            }
        }
    }

    /// With no passage, the one that was found, or else its start. `matches` if it has a word of the prompt.
    pub fn add_passage(
        &mut self,
        entry: u32,
        passage: Option<Range<usize>>,
        reach: usize,
        matches: bool,
    ) -> Result<()> {
        let known = self.index.entry(entry);
        if !known.trusted || !self.page.has_room_for_cut(Section::Evidence) || !self.messages.insert(known.id) {
            return Ok(());
        }
        if let Some(message) = self.reader.message(known.id)? {
            let range = self.grown(entry, &message, passage.or_else(|| self.passages.get(&known.id).cloned()), reach);
            let words = message.text.get(range).unwrap_or(&message.text).trim();
            let is_slight = message.role == Role::Assistant && !matches && text::gist(words).len() <= SLIGHT;
            if !is_slight && !self.is_in_history(words) {
                self.add_words(&message, words);
            }
        }
        Ok(())
    }

    /// Whether some words say nothing beyond some written facts.
    fn adds_nothing(&self, words: &str, facts: &[&Arc<Fact>]) -> bool {
        let said = BTreeSet::from_iter(
            facts.iter().flat_map(|fact| fact.quotes().chain([fact.text.as_str()])).flat_map(text::gist),
        );
        let rest =
            text::words(words).into_iter().filter(|word| word.form == text::Form::Single && !said.contains(&word.term));

        let rest: Vec<_> = rest.map(|word| &words[word.range]).collect();
        !facts.is_empty()
            && rest.len() <= ASIDE_WORDS
            && !rest.iter().any(|word| word.contains(|c: char| c.is_ascii_digit()))
    }

    /// A message is shown once: under its fact's heading if it is little more than that fact, else as evidence.
    fn add_words(&mut self, message: &Message, words: &str) {
        let stated = self.graph.under(&Lookup::Message(message.id)).filter(|fact| fact.status != Status::Candidate);
        let stated: Vec<_> = stated.filter(|fact| words.len() == message.text.len() || overlaps(words, fact)).collect();
        if stated.iter().any(|fact| fact.is_committed() && !self.may_show(fact)) {
            return;
        }
        let is_due = |fact: &&Arc<Fact>| {
            fact.is_written() && (self.shown.contains(&fact.id) || self.admitted.contains(&fact.id))
        };
        let written: Vec<_> = stated.iter().copied().filter(is_due).collect();
        if self.adds_nothing(words, &written) {
            return written.into_iter().for_each(|fact| self.add_found(fact));
        }

        let (facts, doubted): (Vec<_>, Vec<_>) = stated.iter().copied().partition(|fact| fact.is_committed());
        let is_covered = |facts: &[&Arc<Fact>]| {
            let rest = facts.iter().fold(words.to_owned(), |rest, fact| rest.replace(&fact.quote, " "));
            !facts.is_empty() && rest.len() <= ASIDE_BYTES && !rest.contains(|c: char| c.is_ascii_digit())
        };
        let already: Vec<_> = facts.iter().copied().filter(|fact| self.shown.contains(&fact.id)).collect();
        let is_repeat =
            is_covered(&already) && already.iter().all(|fact| fact.kind.lasts() || fact.evidence.len() == 1);
        let section = match facts.first().map(|fact| fact.kind).filter(|_| is_covered(&facts)) {
            Some(Kind::Decision) => Section::Decisions,
            Some(Kind::Commitment) if facts[0].is_current() => Section::OpenWork,
            Some(_) => Section::Facts,
            None => Section::Evidence,
        };
        let is_first = self
            .page
            .lines
            .iter()
            .all(|line| matches!(line.section, Section::Updates | Section::Rules | Section::Profile));
        let line = dated(self.reader, message.time, &message.speaker, words);
        if words.is_empty() || is_repeat || !(is_first || text::width(&line) <= self.page.room_in(section)) {
            return;
        }
        let echoes = self.echoes(message, words, &stated);
        if echoes.iter().any(|(_, fact)| !self.may_show(fact)) || !self.said.insert(line.clone()) {
            return;
        }
        let own = facts.iter().chain(&doubted).map(|&fact| (fact.quote.as_str(), fact));
        let mut marks: Vec<_> = own.chain(echoes).collect();
        let cited: Vec<_> = marks.iter().map(|&(_, fact)| fact).collect();
        marks.retain(|(_, fact)| !fact.is_current() || fact.kind != Kind::Commitment || section == Section::OpenWork);
        let text = self.wording.marked(line, &marks, is_first.then(|| self.page.room_in(section)));
        // A written fact still gets its line if it says what the message leaves unsaid, such as who "she" is.
        let said = &text::gist(words) | &text::gist(&message.speaker);
        let says_more = |fact: &&&Arc<Fact>| {
            let own = text::gist(&fact.text);
            fact.is_written() && !self.shown.contains(&fact.id) && own.intersection(&said).count() * 2 < own.len()
        };
        let unsaid: Vec<_> = cited.iter().filter(says_more).map(|fact| fact.id).collect();
        self.add(section, text, &cited, Some(message.id), message.time.as_millisecond());
        unsaid.iter().for_each(|id| _ = self.shown.remove(id));
    }
}

/// Whether some words have a sentence of a fact's quote.
fn overlaps(words: &str, fact: &Fact) -> bool {
    text::sentences(&fact.quote).into_iter().any(|range| words.contains(fact.quote[range].trim()))
}
