//! Cuts a message into the stretches that could each be one fact.

use std::{borrow::Cow, ops::Range};

use causeway_core::{Kind, Language, text};
use once_cell::sync::Lazy;
use regex::Regex;

/// Code, block quotes, tables, headings and bracketed asides: none is the speaker's prose.
static NOT_PROSE: Lazy<Regex> = Lazy::new(|| {
    Regex::new(r"(?ms)^ *(?:```|~~~).*?(?:^ *(?:```|~~~)|\z)|^ *(?:>|\||#+ )[^\n]*|\[[^\]\n]{12,}\](?: |$)")
        .expect("it is a constant")
});
static QUOTATION: Lazy<Regex> = Lazy::new(|| Regex::new(r#""[^"]*"|“[^”]*”|「[^」]*」"#).expect("it is a constant"));
const END_MARKS: &[char] = &['.', '!', '。', '！', '…', ' ', '~', '～', ';', '；', ',', '，'];

pub struct Clause<'a> {
    /// Without its opener.
    pub text: &'a str,
    pub quote: &'a str,
    /// Where `text` stands in the message.
    pub range: Range<usize>,
    /// What cues are matched against: `text` in Simplified characters, without its end mark.
    pub plain: Cow<'a, str>,
    pub language: &'static Language,
    pub is_question: bool,
    /// Inside quotation marks, or after "imagine" or "translate".
    pub is_borrowed: bool,
}

impl<'a> Clause<'a> {
    pub fn new(message: &'a str, range: Range<usize>) -> Self {
        let quote = message[range.clone()].trim();
        let (language, simple) = (Language::of(quote), text::simplified(quote));
        let text = &quote[language.cues.opener.find(&simple).map_or(0, |opener| opener.end())..];
        let start = text.as_ptr() as usize - message.as_ptr() as usize;
        let is_trailing =
            |c: char| END_MARKS.contains(&c) || (c > '\u{2100}' && !c.is_alphanumeric() && !"？」）》".contains(c));
        let plain = text::simplified(text.trim_end_matches(is_trailing));
        let is_question = language.cues.question.is_match(&plain);
        Self { text, quote, range: start..start + text.len(), plain, language, is_question, is_borrowed: false }
    }

    /// `plain` without a date at its end, where "this" points at nothing.
    pub fn undated(&self) -> &str {
        let last = self.language.time_phrases(&self.plain).into_iter().find(|range| range.end == self.plain.len());
        self.plain[..last.map_or(self.plain.len(), |range| range.start)].trim_end()
    }

    pub fn is_guess(&self) -> bool {
        let cues = &self.language.cues;
        cues.hypothesis.is_match(&self.plain) && cues.hypothesis.is_match(&cues.no_guess.replace_all(&self.plain, " "))
    }

    pub fn has_date(&self) -> bool {
        !self.language.time_phrases(&self.plain).is_empty()
    }
}

pub fn of(message: &str) -> Vec<Clause<'_>> {
    let mut prose = Vec::new();
    let mut start = 0;
    for skipped in NOT_PROSE.find_iter(message).map(|found| found.range()).chain(Some(message.len()..message.len())) {
        let sentences = text::sentences(&message[start..skipped.start]);
        prose.extend(sentences.into_iter().map(|range| start + range.start..start + range.end));
        start = skipped.end;
    }
    let quotations: Vec<_> = QUOTATION.find_iter(message).map(|found| found.range()).collect();
    let mut is_pretending = false;
    let mut clauses = Vec::new();
    for sentence in prose.into_iter().map(|range| (range.start, Clause::new(message, range))) {
        let (start, sentence) = sentence;
        if sentence.plain.is_empty() {
            continue;
        }
        is_pretending |= sentence.language.cues.pretence.is_match(&sentence.plain);
        for mut clause in split(message, start, sentence) {
            let Range { start, end } = clause.range;
            let quoted: usize =
                quotations.iter().map(|span| span.end.min(end).saturating_sub(span.start.max(start))).sum();
            clause.is_borrowed = is_pretending || quoted * 3 > (end - start) * 2;
            clauses.push(clause);
        }
    }
    clauses
}

/// Parts a statement from a question that follows it, and independent clauses from each other, so that
/// correcting one does not retire the other.
fn split<'a>(message: &'a str, start: usize, sentence: Clause<'a>) -> Vec<Clause<'a>> {
    let (cues, at) = (&sentence.language.cues, sentence.range.start);
    if let Some(statement) = cues.before_question.captures(&sentence.plain).and_then(|found| found.get(1))
        && super::structure::kind(&sentence) != Some(Kind::Rule)
        && (sentence.is_question
            || cues.request.is_match(sentence.plain[statement.end()..].trim_start_matches(END_MARKS)))
    {
        return split(message, start, Clause::new(message, start..at + statement.end()));
    }
    let is_bound = sentence.is_question || sentence.is_guess() || super::structure::reason(&sentence).is_some();
    let breaks =
        cues.clause_break.captures_iter(&sentence.plain).filter_map(|found| found.iter().skip(1).flatten().next());
    let stands_alone = |joint: &regex::Match| {
        let head = &sentence.plain[..joint.start()];
        cues.statement.is_match(head) && text::gist(head).len() >= 2
    };
    match breaks.filter(|_| !is_bound).find(stands_alone).map(|joint| joint.range()) {
        Some(joint) => {
            let rest = Clause::new(message, at + joint.end..sentence.range.end);
            let mut clauses = vec![Clause::new(message, start..at + joint.start)];
            clauses.extend(split(message, at + joint.end, rest));
            clauses
        }
        None => vec![sentence],
    }
}
