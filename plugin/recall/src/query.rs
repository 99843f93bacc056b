//! Reads a prompt: its terms, the time that it names, and what sort of answer it wants.

use std::collections::{BTreeMap, BTreeSet};

use causeway_core::{
    LEXICON, Language, Pattern, Period, Tense,
    text::{self, Form, Term},
};
use causeway_store::{Entity, Graph, Index};
use jiff::civil::Date;

/// Characters read from each end of a long prompt for words, and the width read for its meaning.
const WORDS_FROM_EACH_END: usize = 20_000;
const MEANING_FROM_EACH_END: usize = 400;
/// A longer prompt is taken to be a paste, with a request at one end.
const LONGEST_TYPED: usize = 1000;
/// A prompt with more content words than this stands on its own.
const FOLLOW_UP_TERMS: usize = 2;

pub struct QueryTerm {
    pub term: Term,
    pub form: Form,
    pub word: String,
    /// It is part of the date that the prompt names, or of a question word.
    pub is_aside: bool,
    /// It names one thing and no other, as a ticket's number or an error's type does.
    pub identifies: bool,
    /// How often the prompt has it.
    pub count: usize,
}

/// A kind of thing of which a prompt wants all.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Listing {
    OpenWork,
    Upcoming,
    /// What happened in the prompt's period.
    Period,
    /// Where the last conversation stopped.
    Latest,
    Profile,
}

/// How likely a prompt is, by its form alone, to be about something in memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Stance {
    /// Anyone could send it, and get the same answer.
    General,
    /// It takes something as known.
    Definite,
    /// The answer may depend on who asks.
    Involved,
    /// It asks about the user's own life.
    Personal,
    /// They tell of themselves and ask nothing, so they have no reason to use the words of what it bears on.
    Remark,
}

impl Stance {
    fn of(Language { cues, .. }: &Language, plain: &str, is_request: bool) -> Self {
        let has = |cue: &Pattern| cue.is_match(plain);
        if !is_request && has(&cues.first_person) && !has(&cues.addressee) {
            Self::Remark
        } else if has(&cues.personal) && !has(&cues.asks_advice) {
            Self::Personal
        } else if has(&cues.asks_advice) || has(&cues.asks_past) || (has(&cues.speaker) && !has(&cues.anyone)) {
            Self::Involved
        } else if has(&cues.asks_when) && is_request || has(&cues.definite) && !has(&cues.described) {
            Self::Definite
        } else {
            Self::General
        }
    }
}

pub struct Query {
    /// Short enough to embed.
    pub text: String,
    pub terms: Vec<QueryTerm>,
    pub period: Option<Period>,
    pub asks_why: bool,
    pub asks_when: bool,
    pub asks_reply: bool,
    pub listing: Option<Listing>,
    /// Its words beyond those that ask for a listing or name a time.
    pub subject: BTreeSet<Term>,
    /// Those that it names.
    pub entities: Vec<Entity>,
    pub is_personal: bool,
    pub is_question: bool,
    pub stance: Stance,
    pub is_filler: bool,
}

/// The two ends of a text, where a request stands when the middle is pasted material.
fn ends(text: &str, most: usize, cost: fn(&str) -> usize) -> String {
    if text.len() <= 2 * most || cost(text) <= 2 * most {
        return text.to_owned();
    }
    let chars = most * text.chars().count() / cost(text);
    let tail = text.char_indices().rev().nth(chars).map_or(text, |(start, _)| &text[start..]);
    format!("{}\n{tail}", text::head(text, chars))
}

/// The line at either end of a long prompt that asks for something of its own, and not about the paste.
fn request(prompt: &str) -> Option<&str> {
    let is_request = |line: &&str| {
        let (plain, cues) = (text::simplified(line), &Language::of(line).cues);
        let content = text::gist(&cues.hollow.replace_all(&plain, " ")).len();
        text::width(line) <= MEANING_FROM_EACH_END
            && [&cues.question, &cues.asks_plainly, &cues.request].iter().any(|cue| cue.is_match(&plain))
            && !cues.pretence.is_match(&plain)
            && content > if cues.follow_up.is_match(&plain) { FOLLOW_UP_TERMS + 1 } else { 1 }
    };
    let end = text::tail(prompt.lines().next_back()?, 2 * MEANING_FROM_EACH_END);
    let sentence = text::sentences(end).pop().map(|range| &end[range]);
    [Some(end), sentence, prompt.lines().next()].into_iter().flatten().map(str::trim).find(is_request)
}

/// Such as `PoolTimedOut`. One inner capital, as in "JavaScript", makes an ordinary name.
fn is_camel_case(word: &str) -> bool {
    word.as_bytes().windows(2).filter(|pair| pair[0].is_ascii_lowercase() && pair[1].is_ascii_uppercase()).count() >= 2
}

impl Query {
    /// `before` is the user's previous prompt, which a follow-up leans on.
    pub fn parse(prompt: &str, before: Option<&str>, today: Date) -> Self {
        let prompt = ends(prompt.trim(), WORDS_FROM_EACH_END, |text| text.chars().count());
        let prompt = text::mask(&prompt).replace(text::MASK, " ");
        let prompt = (text::width(&prompt) > LONGEST_TYPED).then(|| request(&prompt)).flatten().unwrap_or(&prompt);
        let short = ends(prompt, MEANING_FROM_EACH_END, text::width);
        let (language, plain) = (Language::of(&short), text::simplified(&short).into_owned());
        let cues = &language.cues;

        let is_filler = LEXICON.is_filler(&short);
        let content = text::gist(&cues.asks_when.replace_all(&cues.hollow.replace_all(&plain, " "), " ")).len();
        let asked = [
            (&cues.asks_open_work, Listing::OpenWork),
            (&cues.asks_upcoming, Listing::Upcoming),
            (&cues.asks_profile, Listing::Profile),
            (&cues.asks_latest, Listing::Latest),
        ];
        let asked = asked.into_iter().find_map(|(cue, listing)| Some((listing, cue.find(&plain)?.range())));
        let is_bare = cues.bare_question.is_match(&plain) && (content == 0 || !cues.first_person.is_match(&plain));
        let leans =
            !is_filler && asked.is_none() && content <= FOLLOW_UP_TERMS && (is_bare || cues.follow_up.is_match(&plain));
        if let Some(before) = before.filter(|_| leans) {
            let joined = format!("{} {prompt}", ends(before, MEANING_FROM_EACH_END, text::width));
            let query = Self::parse(&joined, None, today);
            return Self { stance: query.stance.max(Stance::Definite), ..query };
        }

        let listing = asked.as_ref().map(|(listing, _)| *listing);
        let looks_ahead =
            listing == Some(Listing::Upcoming) || (listing == Some(Listing::OpenWork) && cues.future.is_match(&plain));
        let is_question = cues.question.is_match(&plain) || cues.asks_plainly.is_match(&plain);
        let is_request = is_question
            || cues.request.is_match(&plain)
            || cues.recap.find(&plain).is_some_and(|found| found.start() == 0);
        let stance = Stance::of(language, &plain, is_request);
        // "My flight is on 17 March" does not ask what was said that day.
        let date = language
            .span(&plain, today, if looks_ahead { Tense::Future } else { Tense::Past })
            .filter(|_| is_request || !(stance == Stance::Remark || cues.statement.is_match(&plain)));
        let asides = date.iter().map(|(_, range)| &plain[range.clone()]).chain(
            [&cues.question, &cues.asks_when]
                .into_iter()
                .flat_map(|cue| cue.find_iter(&plain))
                .map(|found| found.as_str()),
        );
        let aside_terms: Vec<_> = asides.flat_map(text::words).collect();

        let empty =
            [&cues.recap, &cues.hollow].into_iter().flat_map(|cue| cue.find_iter(&plain)).map(|found| found.range());
        let empty: Vec<_> =
            empty.chain(date.iter().map(|(_, range)| range.clone())).chain(asked.map(|(_, range)| range)).collect();
        let names_subject = |word: &text::Word| {
            word.form == Form::Single && empty.iter().all(|range| !range.contains(&word.range.start))
        };
        let subject: BTreeSet<_> =
            text::words(&plain).into_iter().filter(names_subject).map(|word| word.term).collect();

        // "The upcoming features of Rust" are not on the user's calendar.
        let listing = listing.filter(|&listing| {
            listing != Listing::Upcoming || subject.len() <= 1 || cues.first_person.is_match(&plain)
        });
        let is_recap = date.is_some() && is_request && (subject.is_empty() || listing == Some(Listing::Latest));

        let (words, mut counts) = (text::words(prompt), BTreeMap::new());
        words.iter().for_each(|word| *counts.entry(word.term).or_insert(0) += 1);
        let term = |word: text::Word| {
            Some(QueryTerm {
                count: counts.remove(&word.term)?,
                is_aside: word.form != Form::Identifier && aside_terms.iter().any(|other| other.term == word.term),
                identifies: word.form == Form::Identifier || is_camel_case(&prompt[word.range.clone()]),
                term: word.term,
                form: word.form,
                word: prompt[word.range].to_owned(),
            })
        };
        Self {
            terms: words.into_iter().filter_map(term).collect(),
            period: date.map(|(period, _)| period),
            asks_why: cues.asks_why.is_match(&plain),
            asks_when: cues.asks_when.is_match(&plain),
            asks_reply: cues.asks_reply.is_match(&plain),
            listing: listing
                .filter(|&listing| !(is_recap && listing == Listing::Latest))
                .or(is_recap.then_some(Listing::Period)),
            subject,
            entities: Vec::new(),
            is_personal: cues.personal.is_match(&plain),
            is_question,
            stance,
            is_filler,
            text: short,
        }
    }

    /// Whether a listing is the whole answer, so that nothing needs to be searched for.
    pub fn wants_only_listing(&self) -> bool {
        self.listing.is_some_and(|listing| self.subject.is_empty() && listing != Listing::OpenWork)
    }

    /// Notes whom and what it names. Facts call "mum" by her name, so that becomes one of its words.
    pub fn name_entities(&mut self, graph: &Graph) {
        self.entities = graph.entities.named_in(&self.text);
        for name in self.entities.iter().map(|entity| &entity.name) {
            for text::Word { term, form, range } in text::words(name) {
                if self.terms.iter().all(|known| known.term != term) {
                    let word = name[range].to_owned();
                    self.terms.push(QueryTerm { term, form, word, is_aside: false, identifies: false, count: 1 });
                }
            }
        }
    }

    /// The text to embed. A speaker's name is left out: others use it, and what the speaker said does not.
    pub fn subject_matter(&self, index: &Index) -> String {
        let (gist, mut text) = (self.gist(), self.text.clone());
        let named = index.speakers.iter().filter(|speaker| speaker.is_named_by(&gist));
        let names: BTreeSet<_> = named.flat_map(|speaker| speaker.terms.iter().copied()).collect();
        if !names.is_empty() && !gist.is_subset(&names) {
            let is_name = |word: &&text::Word| word.form == Form::Single && names.contains(&word.term);
            for word in text::words(&self.text).iter().rev().filter(is_name) {
                let possessive = ["'s", "’s"].iter().find(|ending| text[word.range.end..].starts_with(**ending));
                text.replace_range(word.range.start..word.range.end + possessive.map_or(0, |ending| ending.len()), "");
            }
        }
        text
    }

    /// Its single words, apart from those asides.
    pub fn gist(&self) -> BTreeSet<Term> {
        self.terms.iter().filter(|term| term.form == Form::Single && !term.is_aside).map(|term| term.term).collect()
    }
}
