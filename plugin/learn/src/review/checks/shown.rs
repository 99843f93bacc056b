//! All that a job showed, for telling where a model's words came from.

use std::{collections::BTreeSet, sync::Arc};

use causeway_core::{
    Fact, LEXICON, Language, Message, MessageId, Result, Role,
    text::{self, Form, Term},
};
use causeway_store::Reader;
use jiff::SignedDuration;

use super::marks::{Mark, Passage, of_name};
use crate::grammar::clauses;

/// Of a longer message, only the first and the last lines are taken to be typed and not pasted.
const LONGEST_TYPED: usize = 2000;
/// No job shows more of a message, counted in characters.
const LONGEST_READ: usize = 20_000;
/// A word of this many letters is seldom in two places by chance.
const RARE_FROM: usize = 8;
/// How many messages back a pronoun may reach, and how long.
const REACH: usize = 4;
const REACH_IN_TIME: SignedDuration = SignedDuration::from_hours(12);

/// What a person typed themselves: no quotation, code, pasted document or text to work on.
pub fn own_words(message: &Message) -> String {
    let words = match text::width(&message.text) {
        _ if message.role != Role::User => return String::new(),
        ..=LONGEST_TYPED => message.text.clone(),
        _ => {
            let (first, last) = (message.text.lines().next(), message.text.lines().next_back());
            let ends = first.into_iter().chain(last).filter(|line| text::width(line) <= LONGEST_TYPED / 2);
            Vec::from_iter(ends).join("\n")
        }
    };
    let own = clauses::of(&words).into_iter().filter(|clause| !clause.is_borrowed);
    Vec::from_iter(own.map(|clause| clause.quote).chain([message.speaker.as_str()])).join("\n")
}

fn passage(message: &Message) -> Passage {
    let tail = if message.text.len() > LONGEST_READ { text::tail(&message.text, LONGEST_READ / 4) } else { "" };
    Passage::new(&format!("{}\n{}\n{tail}", message.speaker, text::head(&message.text, LONGEST_READ)))
}

struct Said {
    message: Message,
    all: Passage,
    own: Passage,
}

pub struct Shown {
    messages: Vec<Said>,
    facts: Vec<(Arc<Fact>, Passage)>,
}

/// Where the words of a text were shown.
pub struct Traced {
    /// The messages beyond the cited turns.
    pub borrowed: BTreeSet<MessageId>,
    /// Every mark is in words that a person typed.
    pub is_users: bool,
}

impl Shown {
    pub fn new(mut messages: Vec<Message>, facts: Vec<Arc<Fact>>) -> Self {
        messages.sort_by_key(|message| message.time);
        let said = |message: Message| Said { all: passage(&message), own: Passage::new(&own_words(&message)), message };
        let known = |fact: Arc<Fact>| {
            let words = Vec::from_iter([fact.text.as_str()].into_iter().chain(fact.names())).join("\n");
            (fact, Passage::new(&words))
        };
        Self { messages: messages.into_iter().map(said).collect(), facts: facts.into_iter().map(known).collect() }
    }

    /// The messages that pass a test, nearest first: those before the last cited one, then those after it.
    fn nearest(&self, cited: &[Message], has: impl Fn(&Said) -> bool) -> impl Iterator<Item = &Said> {
        let time = cited.iter().map(|message| message.time).max();
        let (before, after) =
            self.messages.split_at(self.messages.partition_point(|said| Some(said.message.time) <= time));
        before.iter().rev().chain(after).filter(move |said| has(said))
    }

    /// The messages from which a known fact has some words. If none has them as they are, all that it is derived from.
    fn behind(reader: &Reader, fact: &Fact, has: impl Fn(&Passage) -> bool) -> Result<Vec<Message>> {
        let ids = BTreeSet::from_iter(
            fact.sources().take(1).chain(fact.grounds.derived.iter().chain(&fact.grounds.hinted).copied()),
        );
        let mut messages = Vec::new();
        for message in reader.messages(ids)? {
            messages.extend(reader.turn(message.turn)?.into_iter().filter(|said| said.role != Role::Tool));
        }
        messages.sort_by_key(|message| (message.role != Role::User, message.time));
        Ok(messages.iter().find(|message| has(&passage(message))).cloned().map_or(messages, |found| vec![found]))
    }

    /// Whether a message has a name.
    pub fn names(&self, name: &str) -> bool {
        let marks = of_name(name);
        self.messages.iter().any(|said| marks.iter().all(|mark| said.all.has(mark)))
    }

    /// None if a mark was not shown at all.
    pub fn trace(&self, reader: &Reader, cited: &[Message], marks: &[Mark], words: &str) -> Result<Option<Traced>> {
        let is_cited = |said: &Said| cited.iter().any(|message| message.turn == said.message.turn);
        let mut traced = Traced { borrowed: BTreeSet::new(), is_users: true };
        for mark in marks {
            // A near spelling is the source only if the very word was shown nowhere: Daniel is not Daniela.
            let passages = self.messages.iter().map(|said| &said.all).chain(self.facts.iter().map(|(_, known)| known));
            let is_spelled = passages.clone().any(|passage| passage.spells(mark));
            let has = |passage: &Passage| if is_spelled { passage.spells(mark) } else { passage.has(mark) };
            let is_in_cited = self.messages.iter().any(|said| is_cited(said) && has(&said.all));
            let is_typed = self.messages.iter().any(|said| said.own.has(mark));
            if is_in_cited && is_typed {
                continue;
            }
            let known = self.facts.iter().find(|(_, passage)| has(passage));
            let behind = known.map(|(fact, _)| Self::behind(reader, fact, has)).transpose()?;
            traced.is_users &=
                is_typed || behind.iter().flatten().any(|message| Passage::new(&own_words(message)).has(mark));
            let typed = self.nearest(cited, |said| has(&said.own)).next();
            match (typed.or_else(|| self.nearest(cited, |said| has(&said.all)).next()), behind) {
                _ if is_in_cited => {}
                (Some(said), _) => _ = traced.borrowed.insert(said.message.id),
                (None, Some(behind)) => traced.borrowed.extend(behind.iter().map(|message| message.id)),
                (None, None) => return Ok(None),
            }
        }
        traced.borrowed.extend(self.lenders(reader, cited, words)?);
        Ok(Some(traced))
    }

    /// Where a text's plain words may be from. Any word can be in an unrelated message by chance, and a forget of that
    /// must not take the fact. So it counts if it is rare, was said just before, comes with another of the text's words,
    /// or may stand for a pronoun in a later, short message.
    fn lenders(&self, reader: &Reader, cited: &[Message], words: &str) -> Result<BTreeSet<MessageId>> {
        let is_cited = |said: &&Said| cited.iter().any(|message| message.turn == said.message.turn);
        let mut wanted = lendable(words);
        let all = BTreeSet::from_iter(wanted.iter().map(|(term, _)| *term));
        wanted.retain(|(term, _)| self.messages.iter().filter(is_cited).all(|said| !said.all.terms.contains(term)));
        let follows = |own: &Message, said: &Message| {
            own.session == said.session && said.time < own.time && own.time.duration_since(said.time) < REACH_IN_TIME
        };
        let in_session = |said: &Said| cited.iter().any(|own| follows(own, &said.message));
        let close: Vec<_> = self.nearest(cited, |said| in_session(said) && !is_cited(&said)).take(REACH).collect();
        let has_pronoun = |message: &Message| {
            let words = text::simplified(text::head(&message.text, LONGEST_TYPED / 10));
            text::width(&message.text) <= LONGEST_TYPED / 10 && Language::of(&words).cues.follow_up.is_match(&words)
        };
        let (mut found, points_back) = (BTreeSet::new(), cited.iter().any(has_pronoun));
        let is_earlier = |time| cited.iter().any(|message| time <= message.time);
        for (term, is_rare) in wanted {
            let lends = |passage: &Passage, is_earlier: bool| {
                passage.terms.contains(&term)
                    && (is_rare || (points_back && is_earlier) || passage.terms.intersection(&all).count() >= 2)
            };
            let said = close.iter().copied().find(|said| said.all.terms.contains(&term));
            if let Some(said) =
                said.or_else(|| self.nearest(cited, |said| lends(&said.all, is_earlier(said.message.time))).next())
            {
                found.insert(said.message.id);
            } else if let Some((fact, _)) =
                self.facts.iter().find(|(fact, passage)| lends(passage, is_earlier(fact.said())))
            {
                // A word that is in none of its messages is a model's own.
                let has = |passage: &Passage| passage.terms.contains(&term);
                let behind = Self::behind(reader, fact, has)?;
                found.extend(behind.iter().filter(|message| has(&passage(message))).map(|message| message.id));
            }
        }
        Ok(found)
    }

    /// Whether a text has more of its wording from the assistant or a paste than from what people typed.
    pub fn is_lifted(&self, words: &str) -> bool {
        let own = BTreeSet::from_iter(text::phrases(words));
        let in_some =
            |words: &str| Vec::from_iter(text::phrases(words).into_iter().filter(|phrase| own.contains(phrase)));
        let typed = BTreeSet::from_iter(self.messages.iter().flat_map(|said| in_some(&own_words(&said.message))));
        let is_untyped = |term: &Term| self.messages.iter().all(|said| !said.own.terms.contains(term));
        let lifted = self.messages.iter().flat_map(|said| in_some(text::head(&said.message.text, LONGEST_READ)));
        let lifted = BTreeSet::from_iter(
            lifted.filter(|phrase| !typed.contains(phrase)).flat_map(|(one, next)| [one, next]).filter(is_untyped),
        );
        // It takes about two characters of an unspaced script to say what one word says.
        let least = if words.contains(text::is_unspaced) { 6 } else { 3 };
        lifted.len() >= least && lifted.len() * 2 > text::gist(words).len()
    }
}

/// The content words of a text, each with whether it is rare. Of an unspaced script, its pairs of characters.
fn lendable(words: &str) -> Vec<(Term, bool)> {
    let (plain, language) = (text::simplified(words), Language::of(words));
    let (cues, times) = (&language.cues, language.time_phrases(&plain));
    let lends = |word: &text::Word| {
        let spelled = &plain[word.range.clone()];
        let is_whole = match spelled.starts_with(text::is_unspaced) {
            true => word.form == Form::Pair && text::gist(spelled).len() == 2,
            false => word.form == Form::Single && spelled.starts_with(char::is_alphabetic),
        };
        let is_empty = LEXICON.is_user(spelled) || cues.hollow.is_match(spelled) || cues.light.is_match(spelled);
        is_whole && !is_empty && times.iter().all(|time| !time.contains(&word.range.start))
    };
    let found = text::words(&plain).into_iter().filter(lends);
    found.map(|word| (word.term, plain[word.range].chars().count() >= RARE_FROM)).collect()
}
