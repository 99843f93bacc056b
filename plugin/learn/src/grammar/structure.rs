//! The fields of a fact: kind, date, reason, key, subject and tags.

use causeway_core::{
    COMPLETED, Kind, LEXICON, Language, Period, Statement, Subject, Tense,
    text::{self, normal_key},
};
use jiff::civil::Date;
use once_cell::sync::Lazy;
use regex::{Captures, Regex};

use super::clauses::Clause;

static HASHTAG: Lazy<Regex> = Lazy::new(|| Regex::new(r"(?:^|\s)#(\p{L}[\p{L}0-9_-]*)").expect("it is a constant"));
const MOST_TAGS: usize = 6;

pub struct Reason {
    cause: String,
    effect: String,
}

/// A group of a match on `plain`, in the speaker's own characters.
fn group<'a>(clause: &Clause<'a>, found: &Captures, name: &str) -> Option<&'a str> {
    let words = clause.text[found.name(name)?.range()].trim_matches([' ', ',', '，', '-', '.']);
    (!words.is_empty()).then_some(words)
}

pub fn kind(clause: &Clause) -> Option<Kind> {
    let (language, plain) = (clause.language, &*clause.plain);
    // An order for one occasion is no standing rule.
    let is_one_off = || {
        let is_dated = language.date(plain, jiff::civil::date(2000, 1, 1), Tense::Future).is_some();
        (is_dated || language.cues.temporary.is_match(plain)) && !language.cues.onward.is_match(plain)
    };
    let mut kinds = language.kinds.iter().filter(|cue| cue.pattern.is_match(plain)).map(|cue| cue.kind);
    kinds.find(|&kind| kind != Kind::Rule || !is_one_off())
}

fn halves<'a>(clause: &Clause<'a>) -> Option<(Option<&'a str>, Option<String>)> {
    let found = clause.language.reasons.iter().find_map(|pattern| pattern.captures(&clause.plain))?;
    let (cause, subject) = (group(clause, &found, "cause"), group(clause, &found, "subject").unwrap_or_default());
    let effect = group(clause, &found, "effect").map(|effect| format!("{subject}{effect}"));
    let cues = &clause.language.cues;
    let is_denied = effect.as_deref().is_some_and(|effect| cues.denial.is_match(effect));
    (!is_denied && cause.is_none_or(|cause| !cues.unfinished.is_match(cause))).then_some((cause, effect))
}

fn reason_of(cause: &str, effect: &str) -> Option<Reason> {
    [cause, effect]
        .iter()
        .all(|half| !text::gist(half).is_empty())
        .then(|| Reason { cause: cause.into(), effect: effect.into() })
}

pub fn reason(clause: &Clause) -> Option<Reason> {
    let (cause, effect) = halves(clause)?;
    reason_of(cause?, &effect?)
}

/// Two sentences as one, when the second is "That's why…" or "It was because…".
pub fn continued<'a>(message: &'a str, before: &Clause<'a>, clause: &Clause<'a>) -> Option<(Clause<'a>, Reason)> {
    let earlier = &before.text[..before.plain.len()];
    let reason = match halves(clause)? {
        (Some(cause), None) => reason_of(cause, earlier),
        // A greeting or a word of praise causes nothing.
        (None, Some(effect)) if kind(before).is_some() || before.language.cues.statement.is_match(&before.plain) => {
            reason_of(earlier, &effect)
        }
        _ => None,
    }?;
    let joined = Clause::new(message, before.range.start..clause.range.end);
    Some((Clause { is_borrowed: before.is_borrowed || clause.is_borrowed, ..joined }, reason))
}

/// The structure of a text that is known to be a fact.
pub fn describe(statement: Statement, today: Date) -> Statement {
    let (text, quote) = (statement.text.clone(), statement.quote.clone());
    let clause = Clause::new(&text, 0..text.len());
    Statement { quote, ..fill(statement, &clause, reason(&clause), today) }
}

pub fn fill(mut statement: Statement, clause: &Clause, reason: Option<Reason>, today: Date) -> Statement {
    let (language, plain) = (clause.language, &*clause.plain);
    statement.quote = clause.quote.into();
    (statement.cause, statement.effect) = reason.map(|reason| (reason.cause, reason.effect)).unzip();
    statement.intent =
        language.cues.purpose.captures(plain).and_then(|found| group(clause, &found, "intent")).map(Into::into);

    let outcome_text = statement.outcome().to_owned();
    let outcome = Clause::new(&outcome_text, 0..outcome_text.len());
    if statement.cause.is_some() && !matches!(statement.kind, Kind::Rule | Kind::Lesson) {
        statement.kind = kind(&outcome).unwrap_or(if statement.kind.lasts() { statement.kind } else { Kind::Event });
    }
    let looks_ahead = statement.kind == Kind::Commitment
        || language.cues.planned.is_match(&outcome.plain)
        || (statement.kind.lasts() && language.cues.future.is_match(&outcome.plain));
    let tense = if looks_ahead { Tense::Future } else { Tense::Past };
    if statement.kind != Kind::Rule {
        let date = |tense| {
            [&*outcome.plain, plain].iter().find_map(|text| language.date(text, today, tense)).map(|(period, _)| period)
        };
        // With no verb to tell, "on 5 January" said in December is the one that is near.
        let is_near =
            |ahead: &Period| ahead.first == ahead.last && ahead.first.duration_since(today).as_hours() <= 45 * 24;
        let is_far =
            |past: &Period| statement.kind == Kind::Fact && today.duration_since(past.last).as_hours() > 300 * 24;
        statement.when =
            date(tense).map(|when| date(Tense::Future).filter(|ahead| is_far(&when) && is_near(ahead)).unwrap_or(when));
    }
    if !matches!(statement.kind, Kind::Commitment | Kind::Lesson | Kind::Problem) {
        (statement.key, statement.value) = slot(&outcome, statement.kind).unzip();
    }
    statement.subject = subject(clause);
    statement.tags = tags(clause, statement.subject.as_ref());
    if !statement.kind.lasts()
        && language.cues.completion.is_match(&outcome.plain)
        && !language.cues.negation.is_match(&outcome.plain)
    {
        statement.kind = Kind::Event;
        statement.tags.push(COMPLETED.into());
    }
    statement
}

fn slot(clause: &Clause, kind: Kind) -> Option<(String, String)> {
    clause.language.slots.iter().find_map(|cue| {
        let found = cue.pattern.captures(&clause.plain)?;
        let key = cue.key.as_deref().or_else(|| group(clause, &found, "key"))?;
        let key = normal_key(&format!("{} {key}", group(clause, &found, "owner").unwrap_or_default()));
        // Where someone stays tonight is not where they live.
        let is_passing = cue.key.is_some()
            && matches!(kind, Kind::Fact | Kind::Event)
            && clause.language.cues.temporary.is_match(&clause.plain);
        let is_no_place = |value: &str| {
            key == "home" && Language::all().iter().any(|language| language.cues.no_place.is_match(value))
        };
        let value = group(clause, &found, "value").filter(|value| !is_passing && !is_no_place(value))?;
        // What is given up, as in "52, not 47", is not part of the value.
        let former = clause
            .language
            .cues
            .former
            .iter()
            .find_map(|pattern| pattern.find(&text::simplified(value)).map(|found| found.start()));
        let value = value[..former.unwrap_or(value.len())].trim().trim_end_matches(" now").trim_end_matches('了');
        (!text::gist(&key).is_empty() && !value.is_empty()).then(|| (key, value.to_owned()))
    })
}

/// Not a date, a pronoun, or a word that only has a capital because it starts the sentence.
fn is_name(clause: &Clause, name: &str) -> bool {
    !text::gist(name).is_empty()
        && clause.language.time_phrases(&format!("in {name}")).is_empty()
        && !clause.language.cues.hollow.is_match(name)
}

/// "The Atlas" names Atlas.
fn without_article(name: &str) -> &str {
    name.split_once(' ').filter(|(first, _)| LEXICON.is_stop(&first.to_lowercase())).map_or(name, |(_, rest)| rest)
}

fn subject(clause: &Clause) -> Option<Subject> {
    clause.language.subjects.iter().find_map(|cue| {
        let name = without_article(group(clause, &cue.pattern.captures(&clause.plain)?, "name")?);
        is_name(clause, name).then(|| Subject { kind: cue.kind, name: name.into() })
    })
}

fn tags(clause: &Clause, subject: Option<&Subject>) -> Vec<String> {
    let opens_sentence =
        |found: &regex::Match| found.start() == 0 && clause.plain.is_ascii() && !found.as_str().contains(' ');
    let is_possessor = |found: &regex::Match| clause.plain[found.end()..].starts_with("'s");
    let names = clause
        .language
        .cues
        .name
        .find_iter(&clause.plain)
        .filter(|found| !opens_sentence(found) || is_possessor(found));
    let names = names
        .map(|found| without_article(&clause.text[found.range()]))
        .filter(|name| name.len() > 1 && is_name(clause, name));
    let hashtags = HASHTAG.captures_iter(clause.text).filter_map(|found| found.get(1)).map(|tag| tag.as_str());
    let mut tags: Vec<String> = Vec::new();
    for tag in hashtags.chain(names) {
        if tags.len() < MOST_TAGS
            && !tags.iter().any(|known| known == tag)
            && subject.is_none_or(|subject| !subject.name.contains(tag))
        {
            tags.push(tag.into());
        }
    }
    tags
}
