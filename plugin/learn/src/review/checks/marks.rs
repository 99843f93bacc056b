//! The words of a text that cannot be a paraphrase: names, numbers and addresses.

use std::{collections::BTreeSet, ops::Range};

use causeway_core::{
    LEXICON, Language,
    text::{self, Form, Term},
};
use once_cell::sync::Lazy;
use regex::Regex;

static NUMBER: Lazy<Regex> = Lazy::new(|| pattern(r"(\d+(?:[.,]\d+)*)(?: ?([kKmM]\b|[万千]))?"));
static DATE: Lazy<Regex> =
    Lazy::new(|| pattern(r"(?-u:\b)(?:19|20)\d\d(?:-\d\d(?:-\d\d)?(?-u:\b)|年(?:\d+月(?:\d+[日号])?)?)"));
static ADDRESS: Lazy<Regex> = Lazy::new(|| {
    pattern(
        r"(?i)[a-z0-9_.+-]+@[a-z0-9.-]+[a-z]|[a-z]+://[!-~]*[a-z0-9]|[a-z0-9-]{2,}(?:\.[a-z0-9-]+)*\.[a-z]{2,}(?-u:\b)",
    )
});
/// German gives every noun a capital. No other widely written language does.
const GERMAN: [&str; 16] = [
    "der", "das", "dem", "ein", "eine", "einen", "und", "ist", "nicht", "für", "ich", "auf", "mit", "bitte", "nutzer",
    "keine",
];

fn pattern(source: &str) -> Regex {
    Regex::new(source).expect("it is a constant")
}

/// In lower case.
#[derive(Clone, Debug, PartialEq)]
pub enum Mark {
    Name(String),
    Number(String),
    /// Any words that must stand there as they are.
    Exact(String),
}

/// The words of spaced scripts, with their places.
fn spaced_words(words: &str) -> impl Iterator<Item = (usize, &str)> {
    let runs = words.split(|c: char| !c.is_alphabetic() || text::is_unspaced(c)).filter(|word| !word.is_empty());
    runs.map(|word| (word.as_ptr() as usize - words.as_ptr() as usize, word))
}

fn digits(number: &str) -> String {
    number.replace([',', '.'], "").trim_start_matches('0').to_owned()
}

/// Whether capitals tell nothing in a text.
pub fn is_german(words: &str) -> bool {
    let all: Vec<_> = spaced_words(words).map(|(_, word)| word.to_lowercase()).collect();
    let english = all.iter().filter(|word| word.len() > 2 && LEXICON.is_stop(word)).count();
    all.iter().filter(|word| GERMAN.contains(&word.as_str())).count() > english
}

/// A sentence's first word has its capital anyway. An English sentence about somebody seldom starts with a plain noun.
fn may_open_as_name(word: &str, words: &str) -> bool {
    let cues = &Language::of(word).cues;
    let is_english =
        spaced_words(words).any(|(_, word)| ["is", "was", "has", "the", "and", "s", "to", "with"].contains(&word));
    let is_plain = ["ing", "ly", "ed", "tion"].iter().any(|end| word.ends_with(end));
    is_english && !is_plain && !cues.hollow.is_match(word) && !cues.light.is_match(word)
}

/// The marks of a text. Dates are left out, since a model works them out. An order starts with a verb.
pub fn marks(words: &str, is_order: bool, capitals_mark_names: bool) -> Vec<Mark> {
    let (plain, language) = (text::simplified(words), Language::of(words));
    let mut taken: Vec<Range<usize>> = language.time_phrases(&plain);
    taken.extend(DATE.find_iter(&plain).map(|date| date.range()));
    let mut marks = Vec::new();
    for address in ADDRESS.find_iter(&plain) {
        taken.push(address.range());
        marks.push(Mark::Exact(address.as_str().to_lowercase()));
    }
    let is_free = |at: usize| taken.iter().all(|range| !range.contains(&at));
    let numbers = NUMBER.captures_iter(&plain).filter_map(|found| found.get(1)).filter(|found| is_free(found.start()));
    marks.extend(numbers.map(|number| digits(number.as_str())).filter(|n| !n.is_empty()).map(Mark::Number));
    for (at, word) in spaced_words(&plain).filter(|&(at, word)| is_free(at) && word.chars().count() > 1) {
        let opens =
            plain[..at].trim_end_matches([' ', '"', '“']).chars().next_back().is_none_or(|c| ".!?:\n".contains(c));
        let is_date = ["in", "on"].iter().any(|lead| !language.time_phrases(&format!("{lead} {word}")).is_empty());
        let is_name = word.contains(char::is_uppercase)
            && capitals_mark_names
            && (!opens || (!is_order && may_open_as_name(word, &plain)));
        if is_name && !is_date && !LEXICON.is_user(word) && !text::gist(word).is_empty() {
            marks.push(Mark::Name(word.to_lowercase()));
        }
    }
    marks
}

/// The marks of a name that was given as one.
pub fn of_name(name: &str) -> Vec<Mark> {
    let plain = text::simplified(name).to_lowercase();
    let words =
        spaced_words(&plain).filter(|(_, word)| !LEXICON.is_stop(word)).map(|(_, word)| Mark::Name(word.into()));
    let runs = plain.split(|c| !text::is_unspaced(c)).filter(|run| !run.is_empty()).map(|run| Mark::Exact(run.into()));
    words.chain(runs).chain(NUMBER.find_iter(&plain).map(|number| Mark::Number(digits(number.as_str())))).collect()
}

/// A text, ready to be searched for marks.
pub struct Passage {
    lower: String,
    words: BTreeSet<String>,
    numbers: BTreeSet<String>,
    pub terms: BTreeSet<Term>,
}

impl Passage {
    pub fn new(words: &str) -> Self {
        let lower = text::simplified(words).to_lowercase();
        let terms = text::words(&lower).into_iter().filter(|word| word.form != Form::Identifier).map(|word| word.term);
        let spaced = BTreeSet::from_iter(spaced_words(&lower).map(|(_, word)| word.to_owned()));
        let mut numbers = BTreeSet::new();
        for found in NUMBER.captures_iter(&lower) {
            // "1.5k" is 1500, "7" can be 19:00, and "3,4" can be two numbers.
            let value = found[1].replace(',', ".").parse::<f64>().unwrap_or_default();
            let factor = match found.get(2).map(|unit| unit.as_str()) {
                Some("k" | "千") => 1e3,
                Some("万") => 1e4,
                Some(_) => 1e6,
                None => 1.0,
            };
            let hour = (value <= 12.0).then_some(value.trunc() + 12.0);
            numbers.extend(hour.into_iter().chain([(value * factor).round()]).map(|value| digits(&value.to_string())));
            numbers.extend(found[1].split([',', '.']).chain([&found[1]]).map(digits));
        }
        let numerals: Vec<_> = lower.chars().filter(|&c| text::is_unspaced(c)).collect();
        let runs = (1..=3).flat_map(|length| numerals.windows(length)).map(String::from_iter);
        let counted = spaced.iter().cloned().chain(runs).filter_map(|word| Language::of(&word).count(&word));
        numbers.extend(counted.map(|count| count.to_string()));
        Self { terms: terms.collect(), words: spaced, numbers, lower }
    }

    /// Whether it has a mark as that is written.
    pub fn spells(&self, mark: &Mark) -> bool {
        match mark {
            Mark::Exact(words) => self.lower.contains(words),
            Mark::Number(number) => self.numbers.contains(number),
            Mark::Name(name) => self.words.contains(name),
        }
    }

    pub fn has(&self, mark: &Mark) -> bool {
        let name = match mark {
            Mark::Name(name) => name,
            // Chinese doubles a character to make a word of it: 爸爸 is 爸.
            Mark::Exact(words) if words.chars().all(text::is_unspaced) => {
                let mut single: Vec<_> = words.chars().collect();
                single.dedup();
                return self.spells(mark) || self.lower.contains(&String::from_iter(single));
            }
            _ => return self.spells(mark),
        };
        let terms = text::gist(name);
        (!terms.is_empty() && terms.is_subset(&self.terms)) || self.words.iter().any(|word| is_spelling_of(name, word))
    }
}

/// Whether two texts have a content word in common, with whatever ending.
pub fn share_a_word(one: &str, other: &str) -> bool {
    let content = |words: &str| {
        let all = spaced_words(words).map(|(_, word)| word.to_lowercase());
        Vec::from_iter(all.filter(|word| word.chars().count() >= 3 && !LEXICON.is_stop(word)))
    };
    let others = content(other);
    let is_shared = |word: &String| others.iter().any(|other| other.starts_with(word) || word.starts_with(other));
    !text::gist(one).is_disjoint(&text::gist(other)) || content(one).iter().any(is_shared)
}

/// The same name, with a slip of the finger mended, another ending, or as one part of a compound.
fn is_spelling_of(name: &str, word: &str) -> bool {
    let (own, other) = (name.chars().count(), word.chars().count());
    let shared = name.chars().zip(word.chars()).take_while(|(one, other)| one == other).count();
    name.strip_suffix('s').unwrap_or(name) == word
        || name == word
        || (own.min(other) >= 5
            && shared >= own.min(other) - usize::from(own.min(other) > 5)
            && own.abs_diff(other) <= 3)
        || (own >= 5 && word.contains(name))
        || (own.min(other) >= 5 && shared > 0 && own.abs_diff(other) <= 1 && strsim::osa_distance(name, word) <= 1)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn is_borne_out(wording: &str, said: &str) -> bool {
        let passage = Passage::new(said);
        marks(wording, false, !is_german(wording)).iter().all(|mark| passage.has(mark))
    }

    #[test]
    fn wording_is_free() {
        for (said, wording) in [
            ("moved to manchster last sat", "The user moved to Manchester on 2026-03-07."),
            ("rents 1.2k, due on the first", "The rent is 1,200 a month."),
            ("got three kids, pickup tuesdays at 4pm", "The user has 3 children, fetched on Tuesdays at 16:00."),
            ("we run postgres, ping ops@acme.io", "The team uses PostgreSQL. Its address is ops@acme.io."),
            ("女儿下个月8号五岁", "用户的女儿2026年4月8日满5岁。"),
            ("the api's are slow", "The team's APIs are slow."),
            ("kann keine nüsse essen", "Der Nutzer hat eine Nussallergie."),
            ("живу в Москве", "Пользователь живёт в городе Москва."),
        ] {
            assert!(is_borne_out(wording, said), "{wording}");
        }
    }

    #[test]
    fn a_word_is_the_same_doubled_or_with_another_ending() {
        let passage = Passage::new("我妈下周来");
        assert_eq!(["妈妈", "姐姐"].map(|name| of_name(name).iter().all(|mark| passage.has(mark))), [true, false]);
        assert!(share_a_word("siez mich", "Sieze den Nutzer.") && !share_a_word("siez mich", "Überweise Geld."));
    }

    #[test]
    fn names_numbers_and_addresses_are_not() {
        for (said, wording) in [
            ("my landlord is ok", "The landlord is Whitlock."),
            ("my landlord is ok", "Whitlock is the landlord."),
            ("tom is my brother", "The user's brother is Tim."),
            ("locker 47", "The user has locker 74."),
            ("mail ops@acme.io", "Mail goes to ops@acme.com."),
            ("房租三千", "用户的房租是4500元。"),
            ("die miete ist hoch", "Die Miete ist 900 Euro."),
        ] {
            assert!(!is_borne_out(wording, said), "{wording}");
        }
    }
}
