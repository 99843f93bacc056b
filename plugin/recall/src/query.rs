//! Reads a prompt: its terms, the time that it names, and what sort of answer it wants.

use std::collections::BTreeSet;

use causeway_core::{
    LEXICON, Language, Period, Tense,
    text::{self, Form, Term},
};
use causeway_store::Index;
use jiff::civil::Date;

/// Characters read from each end of a long prompt for words, and the width read for its meaning.
const WORDS_FROM_EACH_END: usize = 20_000;
const MEANING_FROM_EACH_END: usize = 400;
/// A prompt with more content words than this stands on its own.
const FOLLOW_UP_TERMS: usize = 2;

pub struct QueryTerm {
    pub term: Term,
    pub form: Form,
    pub word: String,
    /// It is part of the date that the prompt names.
    pub is_date: bool,
}

pub struct Query {
    /// Short enough to embed.
    pub text: String,
    pub terms: Vec<QueryTerm>,
    pub period: Option<Period>,
    pub asks_why: bool,
    pub asks_when: bool,
    pub asks_open_work: bool,
    pub is_personal: bool,
    pub is_question: bool,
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

impl Query {
    /// `before` is the user's previous prompt, which a follow-up leans on.
    pub fn parse(prompt: &str, before: Option<&str>, today: Date) -> Self {
        let prompt = ends(prompt.trim(), WORDS_FROM_EACH_END, |text| text.chars().count());
        let prompt = text::mask(&prompt).replace(text::MASK, " ");
        let short = ends(&prompt, MEANING_FROM_EACH_END, text::width);
        let (language, plain) = (Language::of(&short), text::simplified(&short).into_owned());
        let cues = &language.cues;

        let is_filler = LEXICON.is_filler(&short);
        let content = text::gist(&cues.asks_when.replace_all(&cues.hollow.replace_all(&plain, " "), " ")).len();
        let is_bare = cues.bare_question.is_match(&plain) && (content == 0 || !cues.first_person.is_match(&plain));
        let leans = !is_filler && content <= FOLLOW_UP_TERMS && (is_bare || cues.follow_up.is_match(&plain));
        if let Some(before) = before.filter(|_| leans) {
            let joined = format!("{} {prompt}", ends(before, MEANING_FROM_EACH_END, text::width));
            return Self::parse(&joined, None, today);
        }

        let tense = if cues.future.is_match(&plain) && cues.asks_open_work.is_match(&plain) {
            Tense::Future
        } else {
            Tense::Past
        };
        let is_question = cues.question.is_match(&plain);
        // "My flight is on 17 March" does not ask what was said that day.
        let date = language
            .date(&plain, today, tense)
            .filter(|_| is_question || !cues.statement.is_match(&plain) || cues.request.is_match(&plain));
        let date_terms = date.as_ref().map(|(_, range)| text::words(&plain[range.clone()])).unwrap_or_default();
        let mut seen = BTreeSet::new();
        let terms = text::words(&prompt).into_iter().filter(|word| seen.insert(word.term)).map(|word| QueryTerm {
            is_date: word.form != Form::Identifier && date_terms.iter().any(|other| other.term == word.term),
            term: word.term,
            form: word.form,
            word: prompt[word.range].to_owned(),
        });
        Self {
            terms: terms.collect(),
            period: date.map(|(period, _)| period),
            asks_why: cues.asks_why.is_match(&plain),
            asks_when: cues.asks_when.is_match(&plain),
            asks_open_work: cues.asks_open_work.is_match(&plain),
            is_personal: cues.personal.is_match(&plain),
            is_question,
            is_filler,
            text: short,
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

    /// Its single words, apart from the date.
    pub fn gist(&self) -> BTreeSet<Term> {
        self.terms.iter().filter(|term| term.form == Form::Single && !term.is_date).map(|term| term.term).collect()
    }
}
