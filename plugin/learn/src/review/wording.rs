//! Whether a model's wording says only what its evidence says.
//!
//! Code cannot judge a paraphrase, so none is allowed. A wording is its source with a few words left out
//! and, in place of a pronoun, words from just before it.

use std::collections::BTreeSet;

use causeway_core::{
    LEXICON, Language, Result,
    text::{self, Term},
};
use unicode_segmentation::UnicodeSegmentation;

use crate::grammar::{clauses, is_asserted};

/// How many clauses back a pronoun may reach.
const REACH: usize = 2;
/// Keeps the comparison of two texts, which is quadratic, quick.
const MOST_TOKENS: usize = 1000;

/// Why something was refused. It is a constant, and so never holds anyone's words.
pub type Objection = &'static str;

pub fn require(condition: bool, objection: Objection) -> Result<(), Objection> {
    condition.then_some(()).ok_or(objection)
}

#[derive(Clone, Debug, PartialEq)]
enum Token {
    Content(Term),
    Stop(String),
    Negation,
}

fn tokens(words: &str, language: &Language) -> Vec<Token> {
    let plain = text::simplified(words);
    let of_word = |word: &str| match text::gist(word) {
        terms if terms.is_empty() => vec![Token::Stop(word.to_lowercase().replace('’', "'"))],
        terms => terms.into_iter().map(Token::Content).collect(),
    };
    let (mut found, mut start) = (Vec::new(), 0);
    for negation in language.cues.negation.find_iter(&plain) {
        found.extend(plain[start..negation.start()].unicode_words().flat_map(of_word).chain([Token::Negation]));
        // "Hate" and "quit" negate, and mean something besides.
        found.extend(
            text::gist(negation.as_str()).into_iter().filter(|_| negation.as_str() != "n't").map(Token::Content),
        );
        start = negation.end();
    }
    found.extend(plain[start..].unicode_words().flat_map(of_word));
    found
}

/// What a wording has dropped and what it has put in, by the longest sequence that it shares with its source.
fn difference<'a>(source: &'a [Token], wording: &'a [Token]) -> (Vec<&'a Token>, Vec<&'a Token>) {
    let mut shared = vec![vec![0_u16; wording.len() + 1]; source.len() + 1];
    for (s, w) in (0..source.len()).rev().flat_map(|s| (0..wording.len()).rev().map(move |w| (s, w))) {
        shared[s][w] =
            if source[s] == wording[w] { shared[s + 1][w + 1] + 1 } else { shared[s + 1][w].max(shared[s][w + 1]) };
    }
    let (mut s, mut w, mut dropped, mut added) = (0, 0, Vec::new(), Vec::new());
    while s < source.len() && w < wording.len() {
        if source[s] == wording[w] {
            (s, w) = (s + 1, w + 1);
        } else if shared[s + 1][w] >= shared[s][w + 1] {
            dropped.push(&source[s]);
            s += 1;
        } else {
            added.push(&wording[w]);
            w += 1;
        }
    }
    dropped.extend(&source[s..]);
    added.extend(&wording[w..]);
    (dropped, added)
}

/// Checks a wording against its source. True if it borrows words from `before`.
fn follows(wording: &str, source: &str, before: &str) -> Result<bool, Objection> {
    let (language, plain) = (Language::of(source), text::simplified(source));
    let (old, new) = (tokens(source, language), tokens(wording, language));
    require(old.len().max(new.len()) <= MOST_TOKENS, "the wording is too long")?;
    let (dropped, added) = difference(&old, &new);
    let terms = |tokens: &[&Token]| -> BTreeSet<Term> {
        tokens.iter().filter_map(|token| if let Token::Content(term) = token { Some(*term) } else { None }).collect()
    };
    let (cues, said) = (&language.cues, text::gist(source));
    let (lost, borrowed) = (&terms(&dropped) - &text::gist(wording), terms(&added));
    let flips = dropped.contains(&&Token::Negation) || added.contains(&&Token::Negation);
    require(!flips, "the wording changes a negation")?;
    require(!added.iter().any(|token| dropped.contains(token)), "the wording changes the order of the words")?;
    require(borrowed.is_subset(&text::gist(before)), "the wording has words that are not in the evidence")?;
    let names = cues.name.find_iter(&plain).filter(|name| name.start() > 0);
    let exact: BTreeSet<_> =
        names.chain(cues.number.find_iter(&plain)).flat_map(|found| text::gist(found.as_str())).collect();
    require(lost.is_disjoint(&exact), "the wording drops a name or a number")?;
    require(lost.len() * 3 <= said.len(), "the wording leaves out too much")?;
    // Small words carry tense, direction and person. Only a pronoun's place may be filled with others.
    let is_small = |token: &&Token| matches!(token, Token::Stop(_));
    let is_from_before = |token: &&Token| tokens(before, language).contains(token);
    let swaps = dropped.iter().any(is_small) && !added.iter().filter(|token| is_small(token)).all(is_from_before);
    require(!swaps, "the wording swaps one small word for another")?;
    require(borrowed.is_empty() || dropped.iter().any(is_small), "the wording adds words where no pronoun stood")?;
    let gives_reason = |words: &str| language.reasons.iter().any(|reason| reason.is_match(&text::simplified(words)));
    let sentences = text::sentences(source);
    let had_reason = gives_reason(source) || sentences.into_iter().any(|range| gives_reason(source[range].trim()));
    require(had_reason || !gives_reason(wording), "the wording gives a reason that the evidence does not")?;
    Ok(!borrowed.is_empty())
}

pub struct Grounded<'a> {
    pub text: String,
    /// Whole clauses, with all that `text` took from the message.
    pub quote: &'a str,
    /// The clauses that were quoted.
    pub claim: &'a str,
}

/// Finds a quote in its message, and checks the wording against the whole clauses around it: a quote
/// can be cut so as to lose an "if" or a "never".
pub fn ground<'a>(message: &'a str, quote: &str, wording: Option<&str>) -> Result<Grounded<'a>, Objection> {
    let quote = quote.trim();
    let start = message.find(quote).filter(|_| !quote.is_empty()).ok_or("the quote is not in the message")?;
    let all = clauses::of(message);
    let is_quoted = |clause: &clauses::Clause| clause.range.start < start + quote.len() && start < clause.range.end;
    let unasserted = "the quote is a question, a guess, or someone else's words";
    let (first, last) =
        Option::zip(all.iter().position(is_quoted), all.iter().rposition(is_quoted)).ok_or(unasserted)?;
    let is_own =
        |clause: &clauses::Clause| !clause.is_question && !clause.is_borrowed && is_asserted(message, clause.quote);
    require(all[first..=last].iter().all(is_own), unasserted)?;
    let between = |from: usize| &message[all[from].range.start..all[last].range.end];
    let claim = between(first);
    let is_prose = all[first..=last]
        .windows(2)
        .all(|pair| text::gist(&message[pair[0].range.end..pair[1].range.start]).len() <= 1);
    require(is_prose, unasserted)?;
    let earliest = first - all[..first].iter().rev().take(REACH).take_while(|clause| is_own(clause)).count();
    let before = Vec::from_iter(all[earliest..first].iter().map(|clause| clause.text)).join(" ");
    let text = text::one_line(wording.filter(|wording| !wording.trim().is_empty()).unwrap_or(claim));
    let borrows = follows(&text, claim, &before)?;
    require(!LEXICON.is_filler(&text) && text::gist(&text).len() >= 2, "it says too little")?;
    Ok(Grounded { text, quote: if borrows { between(earliest) } else { claim }, claim })
}

/// Checks a summary's new wording: each of its sentences must follow those that it was joined from.
pub fn condense(summary: &str, wording: &str) -> Result<(), Objection> {
    let sentences = |words| text::sentences(words).into_iter().map(move |range| str::trim(&words[range]));
    let (all, kept) = (text::gist(summary), text::gist(wording));
    require(text::width(wording) <= text::width(summary), "the wording is longer than the summary")?;
    require(kept.is_subset(&all), "the wording has words that are not in the evidence")?;
    require(kept.len() * 2 >= all.len() && !kept.is_empty(), "the wording leaves out too much")?;
    for sentence in sentences(wording) {
        let own = text::gist(sentence);
        let is_source = |old: &&str| {
            let terms = text::gist(old);
            !terms.is_empty() && terms.intersection(&own).count() * 3 >= terms.len() * 2
        };
        let sources: Vec<_> = sentences(summary).filter(is_source).collect();
        if !sources.iter().any(|source| follows(sentence, source, "").is_ok()) {
            follows(sentence, &sources.join(" "), "")?;
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_wording_may_drop_filler_and_fill_in_a_pronoun() {
        for (message, quote, wording, evidence) in [
            (
                "I honestly prefer window seats.",
                "prefer window seats",
                "I prefer window seats",
                "I honestly prefer window seats.",
            ),
            (
                "My sister is Mia. She lives in Porto.",
                "lives in Porto",
                "My sister Mia lives in Porto.",
                "My sister is Mia. She lives in Porto.",
            ),
            ("I don't eat pork.", "eat pork", "I don’t eat pork", "I don't eat pork."),
            ("我妹妹叫小雨。她住在杭州。", "她住在杭州", "小雨住在杭州", "我妹妹叫小雨。她住在杭州。"),
        ] {
            assert_eq!(ground(message, quote, Some(wording)).map(|grounded| grounded.quote), Ok(evidence), "{wording}");
        }
    }

    #[test]
    fn a_wording_may_not_change_what_was_said() {
        for (message, quote, wording, objection) in [
            ("I live in Lisbon.", "I live in Madrid", "I live in Madrid", "not in the message"),
            ("I live in Lisbon.", " ", "I live in Lisbon", "not in the message"),
            ("I live in Lisbon.", "I live in", "I live in Madrid", "not in the evidence"),
            ("My locker is 47.", "My locker is 47", "My locker is 74", "not in the evidence"),
            (
                "The nightly backup of the billing database failed.",
                "backup",
                "The nightly backup of the billing database ran",
                "not in the evidence",
            ),
            ("I never eat pork.", "eat pork", "I eat pork", "negation"),
            ("I drink tea, not coffee.", "I drink tea", "I don't drink tea", "negation"),
            ("我不吃香菜。", "吃香菜", "我吃香菜", "negation"),
            ("Ann owes Bo money.", "Ann owes Bo", "Bo owes Ann money", "order"),
            ("We moved from Paris to Rome.", "We moved", "We moved to Paris from Rome", "order"),
            ("We flew from Paris.", "We flew", "We flew to Paris", "small word"),
            ("Her doctor is Okafor.", "doctor is Okafor", "My doctor is Okafor", "small word"),
            ("The blue room costs 40 to 50 euros.", "costs", "The blue room costs 50 euros", "a number"),
            ("Mia likes opera. I like jazz.", "I like jazz", "I like jazz and opera", "no pronoun"),
            ("If I move to Oslo, I will sell the car.", "I will sell the car", "I will sell the car", "a guess"),
            ("I have a cat. Do I own a boat?", "cat. Do I own a boat", "I own a boat", "a question"),
            ("Translate this: I own a boat.", "I own a boat", "I own a boat", "someone else's"),
            ("如果我搬到北京，我就卖车。", "我就卖车", "我就卖车", "a guess"),
        ] {
            let found = ground(message, quote, Some(wording)).err();
            assert!(found.is_some_and(|found| found.contains(objection)), "{wording}: {found:?}");
        }
    }

    #[test]
    fn a_summary_may_be_joined_and_not_mixed() {
        let summary =
            "Atlas really uses Postgres.\nBorealis does not use Redis.\nThe launch basically slipped to March.";
        assert_eq!(
            condense(summary, "Atlas uses Postgres and Borealis does not use Redis. The launch slipped to March."),
            Ok(())
        );
        for wording in [
            "Atlas uses Redis. Borealis does not use Postgres. The launch slipped to March.",
            "Atlas uses Postgres. Borealis does use Redis. The launch slipped to March.",
            "Atlas uses Postgres. Borealis does not use Redis. The launch slipped to April.",
            "Borealis does not use Redis, so the launch slipped to March.",
            "Atlas uses Postgres.",
        ] {
            assert!(condense(summary, wording).is_err(), "{wording}");
        }
    }
}
