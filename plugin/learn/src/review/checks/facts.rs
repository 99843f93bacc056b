//! The checks on a fact that a model has written.

use std::collections::BTreeSet;

use causeway_core::{
    Basis, Fact, Grounds, Kind, LEXICON, Language, Message, MessageId, Operation, Period, Quote, Result, Role,
    Statement, day_of, text,
};
use jiff::civil::Date;

use super::{
    Checks, Stop,
    marks::{Mark, is_german, marks, share_a_word},
    require,
    shown::own_words,
};
use crate::{
    grammar::{ASSISTANT_CONFIDENCE, candidate, describe},
    reconcile::{overlap, span},
    review::reply::{Addition, Citation},
};

const LONGEST_TEXT: usize = 600;
const LONGEST_QUOTE: usize = 1200;
const MOST_QUOTES: usize = 8;
const MOST_CUES: usize = 3;
const LONGEST_CUE: usize = 160;
const CONFIDENCE: f32 = 0.9;
/// How many years from its saying a date may lie, back and ahead.
const YEARS: (i16, i16) = (150, 60);

pub(super) const UNSHOWN: &str = "it has a name, number or address that the job did not show";
pub(super) const NOT_OWN: &str = "a rule or a standing fact must rest on the user's own words";

/// "Ok thanks" supports nothing.
pub(super) fn has_substance(quote: &str) -> bool {
    !LEXICON.is_filler(quote) && !text::gist(quote).is_empty()
}

/// Whether a person typed these words, and did not paste them.
pub(super) fn is_typed(message: &Message, quote: &str) -> bool {
    let (own, quoted) = (text::gist(&own_words(message)), text::gist(quote));
    has_substance(quote) && quoted.intersection(&own).count() * 5 >= quoted.len() * 4
}

/// A date that cannot be read is left out, since the fact holds without it.
fn period(given: Option<&str>, today: Date) -> Option<Period> {
    let period = given?.trim().split(['T', ' ']).next()?.parse::<Period>().ok()?;
    let years = today.year() - YEARS.0..=today.year().saturating_add(YEARS.1);
    (period.first <= period.last && years.contains(&period.first.year()) && years.contains(&period.last.year()))
        .then_some(period)
}

impl Checks<'_> {
    /// Each quote with its message. Those that say nothing are left out.
    fn quotes(&self, addition: &Addition) -> Result<Vec<(Message, String)>, Stop> {
        let first = Citation { message: addition.message.clone(), quote: addition.quote.clone() };
        let mut quotes = Vec::new();
        for citation in [&first].into_iter().chain(addition.also.iter().flatten()).take(MOST_QUOTES) {
            let (message, quote) = (self.cited(citation)?, citation.quote.trim());
            require(text::width(quote) <= LONGEST_QUOTE, "the quote is too long")?;
            quotes.extend(has_substance(quote).then(|| (message, quote.to_owned())));
        }
        require(!quotes.is_empty(), "the quote says nothing")?;
        let has_users = quotes.iter().any(|(message, _)| message.role == Role::User);
        require(
            has_users || quotes.iter().all(|(message, _)| !message.opaque),
            "it is not known what the reply had read",
        )?;
        Ok(quotes)
    }

    /// The assistant's echo of corrected words must not give their fact either.
    pub(super) fn require_unvetoed(&self, quotes: &[(Message, String)], wording: &str) -> Result<(), Stop> {
        let own = text::gist(wording);
        for (cited, quote) in quotes {
            for message in self.writer.turn(cited.turn)? {
                for veto in self.writer.vetoes(message.id)? {
                    let words = text::gist(message.text.get(veto.clone()).unwrap_or_default());
                    let is_quoted =
                        message.id == cited.id && span(cited, quote).is_some_and(|quote| overlap(&quote, &veto));
                    let is_echoed = message.id != cited.id
                        && !own.is_empty()
                        && words.intersection(&own).count() * 3 >= words.len() * 2;
                    require(!is_quoted && !is_echoed, "the user has corrected these words")?;
                }
            }
        }
        Ok(())
    }

    /// The marks of a wording, without the numbers that are parts of its dates.
    pub(super) fn marks_of(statement: &Statement, cited: &[Message], today: Date) -> Vec<Mark> {
        let said = Vec::from_iter(cited.iter().map(|message| text::head(&message.text, 500))).join(" ");
        let is_order = matches!(statement.kind, Kind::Rule | Kind::Lesson | Kind::Commitment);
        let mut marks = marks(&statement.text, is_order, !is_german(&statement.text) && !is_german(&said));
        let dates = statement.when.iter().flat_map(|when| [when.first, when.last]).chain(statement.until);
        let parts = dates.flat_map(|date| [date.year(), date.month().into(), date.day().into()]).chain([today.year()]);
        let parts: Vec<_> = parts.map(|part| Mark::Number(part.to_string())).collect();
        marks.retain(|mark| !parts.contains(mark));
        marks
    }

    fn statement(&mut self, addition: &Addition, (message, quote): &(Message, String)) -> Result<Statement, Stop> {
        let today = day_of(message.time, self.writer.zone);
        let wording = text::one_line(addition.text.as_deref().filter(|text| !text.trim().is_empty()).unwrap_or(quote));
        require(text::width(&wording) <= LONGEST_TEXT, "the text is too long for one claim")?;
        let (kind, confidence) = (addition.kind.unwrap_or_default(), addition.confidence.unwrap_or(CONFIDENCE));
        let is_allowed =
            (0.0..=1.0).contains(&confidence) && addition.weight.is_none_or(|weight| (1..=3).contains(&weight));
        require(is_allowed, "its weight or confidence is not allowed")?;
        let ceiling = if message.role == Role::User { CONFIDENCE } else { ASSISTANT_CONFIDENCE };
        let plain = Statement { quote: quote.clone(), ..Statement::plain(kind, &wording, confidence.min(ceiling)) };
        let mut statement = Statement { kind, weight: addition.weight, ..describe(plain, today) };
        // The grammar's keys are for sentences as people say them.
        if !Language::of(&wording).cues.first_person.is_match(&wording) && !message.text.contains(&wording) {
            (statement.key, statement.value) = (None, None);
        }
        let [when, until] = [&addition.when, &addition.until].map(|given| period(given.as_deref(), today));
        for (field, given, read) in [("when", &addition.when, when), ("until", &addition.until, until)] {
            if given.as_ref().is_some_and(|given| !given.is_empty()) && read.is_none() {
                self.refuse_field(field, "it is not a date");
            }
        }
        // A date in the text of a lasting fact can be its end, or anything.
        statement.when = when.or(statement.when.filter(|_| !kind.lasts() || kind == Kind::Commitment));
        statement.until = until.map(|until| until.last);
        Ok(statement)
    }

    pub(super) fn write(&mut self, addition: &Addition) -> Result<(), Stop> {
        let written = self.try_to_write(addition);
        if matches!(written, Err(Stop::Refused(UNSHOWN))) {
            self.unwritten.extend(self.labels.message(self.writer, &addition.message)?);
        }
        written
    }

    fn try_to_write(&mut self, addition: &Addition) -> Result<(), Stop> {
        let mut quotes = self.quotes(addition)?;
        let is_rule = addition.kind == Some(Kind::Rule);
        if is_rule || addition.weight == Some(3) {
            quotes.sort_by_cached_key(|(message, quote)| !is_typed(message, quote));
        }
        let cited: Vec<_> = quotes.iter().map(|(message, _)| message.clone()).collect();
        let (mut statement, (first, quote)) = (self.statement(addition, &quotes[0])?, &quotes[0]);
        self.require_unvetoed(&quotes, &statement.text)?;
        let has_users = cited.iter().any(|message| message.role == Role::User);
        require(has_users || statement.kind != Kind::Preference, "only the user's words give a preference")?;

        let marks = Self::marks_of(&statement, &cited, day_of(first.time, self.writer.zone));
        let traced = self.shown.trace(self.writer, &cited, &marks, &statement.text)?.ok_or(UNSHOWN)?;
        let mut grounds = Grounds {
            also: quotes[1..]
                .iter()
                .map(|(message, quote)| Quote { message: message.id, quote: quote.clone() })
                .collect(),
            derived: BTreeSet::from_iter(cited.iter().map(|message| message.id).chain(traced.borrowed))
                .into_iter()
                .collect(),
            ..Grounds::default()
        };
        let names_are_users = self.name(addition, &cited, &mut statement, &mut grounds)?;
        if is_rule || statement.weight == Some(3) {
            let is_own = is_typed(first, quote)
                && traced.is_users
                && names_are_users
                && !cited.iter().any(|message| message.opaque);
            // A true fact is often put in the words of the assistant's answer. A rule must not be.
            let is_planted = || {
                let is_worded_by = |message: &Message| {
                    share_a_word(own_words(message).trim_end_matches(&message.speaker), &statement.text)
                };
                self.shown.is_lifted(&statement.text) || !cited.iter().any(is_worded_by)
            };
            let is_lifted =
                || self.shown.is_lifted(&statement.text) && text::gist(quote).is_disjoint(&text::gist(&statement.text));
            require(!is_rule || (is_own && !is_planted()), NOT_OWN)?;
            if !is_own || is_lifted() {
                statement.weight = Some(2);
                self.refuse_field("weight", NOT_OWN);
            }
        }
        self.cue(addition, &cited, &mut statement, &mut grounds)?;

        let mut fact = Fact { grounds, ..candidate(statement, Basis::Inferred, first) };
        if !fact.about.is_empty() || fact.weight == Some(3) {
            fact.statement.subject = None;
        }
        // The grammar's fact of the same words has the id that this would get.
        if self.writer.graph()?.get(fact.id).is_some_and(|same| !same.is_written()) {
            fact.id = causeway_core::FactId::of(first.id, &format!("{}\n", fact.text));
        }
        self.additions.extend(addition.id.clone().map(|label| (label, fact.id)));
        require(self.writer.graph()?.get(fact.id).is_none(), "the message already has this fact")?;
        self.record(Operation::Nominate(fact.clone()))?;
        self.outcome.added += 1;
        self.note_replacements(&fact, &quotes, addition.replaces.as_deref().unwrap_or_default())
    }

    /// A cue may name anything. Only where its words were shown is recorded.
    fn cue(
        &self,
        addition: &Addition,
        cited: &[Message],
        statement: &mut Statement,
        grounds: &mut Grounds,
    ) -> Result<(), Stop> {
        let cues = addition.cues.iter().flatten().map(|cue| text::one_line(cue));
        statement.cues =
            cues.filter(|cue| has_substance(cue) && text::width(cue) <= LONGEST_CUE).take(MOST_CUES).collect();
        for cue in &statement.cues {
            let mut lenders = BTreeSet::new();
            for marks in marks(cue, true, true).chunks(1).chain([&[][..]]) {
                let words = if marks.is_empty() { cue.as_str() } else { "" };
                lenders.extend(
                    self.shown.trace(self.writer, cited, marks, words)?.into_iter().flat_map(|traced| traced.borrowed),
                );
            }
            hint(grounds, lenders);
        }
        Ok(())
    }
}

pub(super) fn hint(grounds: &mut Grounds, messages: BTreeSet<MessageId>) {
    let fresh = Vec::from_iter(messages.into_iter().filter(|&id| grounds.messages().all(|known| known != id)));
    grounds.hinted.extend(fresh);
}
