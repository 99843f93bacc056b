//! Masks credentials before anything is written or logged.

mod formats;
mod labels;
mod shape;
#[cfg(test)]
mod tests;

use std::{
    borrow::Cow,
    collections::{BTreeSet, VecDeque},
    ops::Range,
};

use aho_corasick::{AhoCorasick, AhoCorasickKind, MatchKind};
use regex::{Regex, RegexBuilder};

pub const MASK: &str = "[secret]";
/// The lengths of a value that is looked for in the rest of a turn. A shorter one would match ordinary words.
const ECHOED: Range<usize> = 6..512;
/// The secrets that are kept for one conversation.
const KEPT: usize = 128;

struct Secret {
    range: Range<usize>,
    /// It is a secret wherever it stands, and not only beside its label.
    echoes: bool,
}

fn regex(source: &str) -> Regex {
    // ASCII boundaries also fall between a Chinese character and a key.
    RegexBuilder::new(&source.replace(r"\b", r"(?-u:\b)")).crlf(true).build().expect("secret patterns are tested")
}

fn find(before: &str, text: &str) -> Vec<Secret> {
    let known = formats::find(text).into_iter().map(|range| {
        let value = &text[range.clone()];
        Secret { echoes: !value.chars().all(char::is_alphabetic), range }
    });
    known.chain(labels::find(text)).chain(labels::find_in_answer(before, text)).collect()
}

fn cover(text: &str, mut ranges: Vec<Range<usize>>) -> String {
    ranges.sort_by_key(|range| range.start);
    let (mut masked, mut done) = (String::new(), 0);
    for range in ranges {
        if range.start >= done {
            masked.push_str(&text[done..range.start]);
            masked.push_str(MASK);
        }
        done = done.max(range.end);
    }
    masked + &text[done..]
}

/// An earlier turn's "123456" is no secret within a telephone number. Letters may be an option, as in `-p123456`.
fn stands_alone(text: &str, range: Range<usize>) -> bool {
    let is_digit = |c: char| c.is_ascii_digit();
    !text[..range.start].ends_with(is_digit) && !text[range.end..].starts_with(is_digit)
}

pub fn mask(text: &str) -> Cow<'_, str> {
    let mut texts = [text.to_owned()];
    mask_together(texts.iter_mut());
    let [masked] = texts;
    if masked == text { text.into() } else { masked.into() }
}

/// Masks texts that belong together, since one may repeat a secret that is recognised in another.
pub fn mask_together<'a>(texts: impl IntoIterator<Item = &'a mut String>) {
    Secrets::default().mask("", texts);
}

/// The latest secrets of one conversation, which a later turn may repeat with no label. They are never written down.
#[derive(Clone, Default)]
pub struct Secrets(VecDeque<String>);

impl Secrets {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Masks texts that follow one another, and `before`. One may answer the request for a secret in the
    /// last, or merely repeat a secret. Returns the values that were masked.
    pub fn mask<'a>(&mut self, before: &str, texts: impl IntoIterator<Item = &'a mut String>) -> BTreeSet<String> {
        let texts: Vec<_> = texts.into_iter().collect();
        let befores = [before].into_iter().chain(texts.iter().map(|text| text.as_str()));
        let found: Vec<_> = befores.zip(&texts).map(|(before, text)| find(before, text)).collect();
        let echoed = found.iter().zip(&texts).flat_map(|(secrets, text)| {
            let echoing = secrets.iter().filter(|secret| secret.echoes && ECHOED.contains(&secret.range.len()));
            echoing.map(|secret| &text[secret.range.clone()])
        });
        let echoed: BTreeSet<_> = echoed.collect();
        let echoes = AhoCorasick::builder()
            .kind(Some(AhoCorasickKind::NoncontiguousNFA))
            .match_kind(MatchKind::LeftmostLongest)
            .build(echoed.iter().copied().chain(self.0.iter().map(String::as_str)));
        let echoes = echoes.ok().filter(|echoes| echoes.patterns_len() > 0);
        let own = echoed.len();
        self.keep(&echoed);

        let mut masked = BTreeSet::new();
        for (secrets, text) in found.into_iter().zip(texts) {
            let echoes = echoes.iter().flat_map(|echoes| echoes.find_iter(text.as_str()));
            let echoes = echoes.filter(|echo| echo.pattern().as_usize() < own || stands_alone(text, echo.range()));
            let echoes = echoes.map(|echo| echo.range());
            let ranges: Vec<_> = secrets.into_iter().map(|secret| secret.range).chain(echoes).collect();
            if !ranges.is_empty() {
                masked.extend(ranges.iter().map(|range| text[range.clone()].to_owned()));
                *text = cover(text, ranges);
            }
        }
        masked
    }

    /// An ordinary word is not kept: a turn later it most likely has its ordinary meaning.
    fn keep(&mut self, values: &BTreeSet<&str>) {
        self.0.retain(|kept| !values.contains(kept.as_str()));
        self.0.extend(values.iter().filter(|value| shape::is_marked(value)).take(KEPT).map(|&value| value.to_owned()));
        self.0.drain(..self.0.len().saturating_sub(KEPT));
    }
}
