//! Cuts text into terms: stems where a script has spaces, characters and pairs where it has none.
//!
//! Terms are stored. After changing what this file yields, raise the store's `INDEX_VERSION`.

use std::{
    collections::BTreeSet,
    hash::{DefaultHasher, Hasher},
    ops::Range,
    sync::atomic::{AtomicU64, Ordering},
};

use once_cell::sync::Lazy;
use rust_stemmers::{Algorithm, Stemmer};
use unicode_normalization::{UnicodeNormalization, char::is_combining_mark};

use crate::{
    language::LEXICON,
    script::{is_unspaced, simplified},
};

/// Longer runs are blobs, not words.
const LONGEST_WORD: usize = 96;
const IDENTIFIER_JOINERS: &[u8] = b"-_./:@#";

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Term(pub u32);

impl Term {
    /// FNV-1a, which no library update can change.
    fn of(text: &str) -> Self {
        Self(text.bytes().fold(0x811c_9dc5, |hash, byte| (hash ^ u32::from(byte)).wrapping_mul(0x0100_0193)))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Form {
    /// A word, or one character of an unspaced script.
    Single,
    /// Two neighbouring characters of an unspaced script.
    Pair,
    /// A whole such as `QX-7741` or `src/main.rs`, whose pieces are words too.
    Identifier,
}

#[derive(Clone, Debug)]
pub struct Word {
    pub term: Term,
    pub form: Form,
    pub range: Range<usize>,
}

impl Word {
    /// Its term, with the signs that tell C from C++ and C#. The index leaves them out.
    pub fn with_signs(&self, text: &str) -> Term {
        let rest = text[self.range.end..].trim_start_matches(['+', '#']);
        match text.len() - rest.len() {
            end if end == self.range.end || rest.starts_with(|c: char| c.is_ascii_alphabetic()) => self.term,
            end => Term::of(&text[self.range.start..end].to_lowercase()),
        }
    }
}

/// The content words of a text, in order. Stop words are left out.
pub fn words(text: &str) -> Vec<Word> {
    let text = simplified(text);
    let mut found = Vec::new();
    let mut chars = text.char_indices().peekable();
    let mut before: Option<(usize, bool)> = None;
    while let Some((start, c)) = chars.next() {
        let mut end = start + c.len_utf8();
        if is_unspaced(c) {
            let is_stop = LEXICON.is_stop(&text[start..end]);
            if let Some((from, was_stop)) = before
                && !(is_stop && was_stop)
                && !LEXICON.is_stop(&text[from..end])
            {
                found.push(Word { term: Term::of(&text[from..end]), form: Form::Pair, range: from..end });
            }
            if !is_stop {
                found.push(Word { term: Term::of(&text[start..end]), form: Form::Single, range: start..end });
            }
            before = Some((start, is_stop));
            continue;
        }
        before = None;
        if c.is_alphanumeric() {
            let continues = |&(_, c): &(usize, char)| (c.is_alphanumeric() || is_combining_mark(c)) && !is_unspaced(c);
            while let Some((at, c)) = chars.next_if(continues) {
                end = at + c.len_utf8();
            }
            let is_negated_helper = text[end..].starts_with("'t") || text[end..].starts_with("’t");
            if !is_negated_helper && let Some(term) = stem(&text[start..end]) {
                found.push(Word { term, form: Form::Single, range: start..end });
            }
        }
    }
    found.extend(identifiers(&text));
    found
}

/// The set of single words, for comparing what two sentences are about.
pub fn gist(text: &str) -> BTreeSet<Term> {
    words(text).iter().filter(|word| word.form == Form::Single).map(|word| word.term).collect()
}

/// Each content word with the next. Two texts that share these share their wording, and not just a subject.
pub fn phrases(text: &str) -> Vec<(Term, Term)> {
    let words = words(text);
    let singles = || words.iter().filter(|word| word.form == Form::Single).map(|word| word.term);
    match singles().count() {
        1 => singles().zip(singles()).collect(),
        _ => singles().zip(singles().skip(1)).collect(),
    }
}

/// A key as it is stored and compared.
pub fn normal_key(key: &str) -> String {
    let key = simplified(key).to_lowercase().replace('的', "");
    let words =
        key.split([' ', '_', '\'', '’']).filter(|word| !["", "s", "my", "our", "the", "new", "current"].contains(word));
    words.map(|word| LEXICON.base_form(word)).collect::<Vec<_>>().join(" ")
}

/// Stemming is most of the cost of reading a text, and the same words come again and again.
fn stem(word: &str) -> Option<Term> {
    // Each slot has half of a word's hash beside its term, or beside 0 for a stop word.
    static KNOWN: [AtomicU64; 1 << 14] = [const { AtomicU64::new(0) }; 1 << 14];
    let mut hasher = DefaultHasher::new();
    hasher.write(word.as_bytes());
    let hash = hasher.finish();
    let (slot, check) = (&KNOWN[hash as usize % KNOWN.len()], hash >> 32);
    let known = slot.load(Ordering::Relaxed);
    if known >> 32 == check {
        return Some(Term(known as u32)).filter(|term| term.0 != 0);
    }
    let term = stem_anew(word);
    slot.store(check << 32 | u64::from(term.map_or(0, |term| term.0)), Ordering::Relaxed);
    term
}

fn stem_anew(word: &str) -> Option<Term> {
    static STEMMER: Lazy<Stemmer> = Lazy::new(|| Stemmer::create(Algorithm::English));
    if word.len() > LONGEST_WORD {
        return None;
    }
    let folded = match word.is_ascii() {
        true => word.to_ascii_lowercase(),
        false => word.nfkd().filter(|c| !('\u{300}'..='\u{36f}').contains(c)).flat_map(char::to_lowercase).collect(),
    };
    (!LEXICON.is_stop(&folded)).then(|| Term::of(&STEMMER.stem(LEXICON.base_form(&folded))))
}

fn identifiers(text: &str) -> impl Iterator<Item = Word> {
    let in_identifier =
        |c: char| c.is_ascii_alphanumeric() || (c.is_ascii() && IDENTIFIER_JOINERS.contains(&(c as u8)));
    text.split(move |c| !in_identifier(c)).filter_map(move |run| {
        let run = run.trim_matches(|c: char| !c.is_ascii_alphanumeric());
        let has = |test: fn(&u8) -> bool| run.as_bytes().iter().any(test);
        // A hyphen between letters only makes an ordinary compound word.
        let is_code = has(u8::is_ascii_digit) || has(|byte| b"_./@".contains(byte));
        let is_whole =
            has(|byte| IDENTIFIER_JOINERS.contains(byte)) && is_code && (4..=LONGEST_WORD).contains(&run.len());
        let start = run.as_ptr() as usize - text.as_ptr() as usize;
        is_whole.then(|| Word {
            term: Term::of(&run.to_ascii_lowercase()),
            form: Form::Identifier,
            range: start..start + run.len(),
        })
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn spellings_of_one_word_meet() {
        for (one, other) in
            [("Running", "ran"), ("café", "CAFE"), ("ＡＢＣ１", "abc1"), ("記憶體", "记忆体"), ("children", "child")]
        {
            assert!(!gist(one).is_empty());
            assert_eq!(gist(one), gist(other), "{one} and {other}");
        }
    }

    #[test]
    fn mixed_text_yields_words_pairs_and_identifiers() {
        let text = "用Docker部署 QX-7741, won't well-known";
        let found: Vec<_> = words(text).iter().map(|word| &text[word.range.clone()]).collect();
        assert_eq!(found, ["用", "Docker", "部", "部署", "署", "QX", "7741", "well", "known", "QX-7741"]);
    }
}
