//! Compares what two facts say: the same thing again, a newer value, or something else.

use std::collections::BTreeSet;

use causeway_core::{
    Basis, COMPLETED, Fact, Kind, LEXICON, Language, Pattern, Role, day_of,
    text::{self, Gist, Term},
};

type Terms = BTreeSet<Term>;

/// Whether a model, reading what was said around them, found that two facts are about different things.
/// "The budget is 300" and "the budget is 100" can be of two projects, which no grammar can tell.
pub(super) fn are_told_apart(one: &Fact, other: &Fact) -> bool {
    // What the words themselves name may be the value that changed.
    let has_unsaid_subject = |fact: &Fact| {
        let said = Terms::from_iter(fact.quotes().flat_map(text::gist));
        fact.is_written()
            && !fact.about.is_empty()
            && fact.about.iter().all(|mention| text::gist(&mention.name).is_disjoint(&said))
    };
    let is_shared = |entity| other.about.iter().any(|mention| mention.entity == entity);
    has_unsaid_subject(one) && has_unsaid_subject(other) && !one.about.iter().any(|mention| is_shared(mention.entity))
}

/// The sort of thing that a value is. Only a value of the same sort replaces it.
#[derive(Clone, Copy, PartialEq)]
enum Shape {
    Time,
    Number,
    Name,
    Description,
    Other,
}

impl Shape {
    fn of(value: &str) -> Self {
        let (language, plain) = (Language::of(value), text::simplified(value));
        let leads =
            |cue: &Pattern| cue.find(&plain).is_some_and(|found| text::gist(&plain[..found.start()]).is_empty());
        if language.time_phrases(&plain).iter().any(|range| text::gist(&plain[..range.start]).is_empty()) {
            Self::Time
        } else if language.cues.origin.is_match(&plain)
            || (language.cues.description.is_match(&plain) && !leads(&language.cues.name))
        {
            Self::Description
        } else if leads(&language.cues.number) {
            Self::Number
        } else if leads(&language.cues.name) {
            Self::Name
        } else {
            Self::Other
        }
    }
}

/// Whether two values are both times, both numbers or both names.
pub fn is_same_sort(one: &str, other: &str) -> bool {
    Shape::of(one) == Shape::of(other) && matches!(Shape::of(one), Shape::Time | Shape::Number | Shape::Name)
}

pub struct Claim<'a> {
    pub fact: &'a Fact,
    pub gist: Gist,
    language: &'static Language,
    /// Marked as a correction or a change.
    revises: bool,
    /// Marked as one more of its sort.
    adds: bool,
    is_personal: bool,
    /// What it says was given up.
    former: Terms,
    numbers: Terms,
    names: Terms,
    first_term: Option<Term>,
}

impl<'a> Claim<'a> {
    pub fn of(fact: &'a Fact) -> Self {
        let (plain, quote) = (text::simplified(fact.outcome()), text::simplified(&fact.quote));
        let language = Language::of(&plain);
        let cues = &language.cues;
        let former = cues.former.iter().find_map(|pattern| pattern.captures(&plain)?.name("former"));
        let terms_in = |cue: &Pattern, from: usize| {
            cue.find_iter(&plain)
                .filter(|found| found.start() >= from)
                .flat_map(|found| text::gist(found.as_str()))
                .collect()
        };
        let gist = Gist::of(&plain);
        Self {
            fact,
            language,
            revises: cues.revision.is_match(&quote),
            adds: cues.addition.is_match(&quote),
            is_personal: cues.first_person.is_match(&plain),
            former: former.map(|former| Gist::of(former.as_str()).terms).unwrap_or_default(),
            numbers: terms_in(&cues.number, 0),
            names: terms_in(&cues.name, 1),
            first_term: text::words(&plain)
                .iter()
                .map(|word| word.with_signs(&plain))
                .find(|term| gist.terms.contains(term)),
            gist,
        }
    }

    /// "I" is someone else in another mouth.
    fn is_about_the_same(&self, other: &Self) -> bool {
        let (one, other_fact) = (self.fact, other.fact);
        let is_user = |fact: &Fact| {
            LEXICON.is_user(&fact.speaker) || (fact.basis != Basis::Extracted && fact.role == Role::Assistant)
        };
        let is_same_voice = match one.sender.is_empty() || other_fact.sender.is_empty() {
            true => one.speaker == other_fact.speaker || (is_user(one) && is_user(other_fact)),
            false => one.sender == other_fact.sender,
        };
        let is_local = |fact: &Fact| matches!(fact.kind, Kind::Rule | Kind::Lesson);
        let is_same_project = match (&one.project, &other_fact.project) {
            (Some(one), Some(other)) => one == other || (self.is_personal && !is_local(self.fact)),
            (one, other) => one == other || !(is_local(self.fact) && is_local(other_fact)),
        };
        is_same_project && (is_same_voice || !(self.is_personal || other.is_personal || other_fact.kind == Kind::Rule))
    }

    fn values(&self, other: &'a Self) -> Option<(&str, &str)> {
        Option::zip(self.fact.value.as_deref(), other.fact.value.as_deref()).filter(|_| self.fact.key == other.fact.key)
    }

    pub fn repeats(&self, other: &Self) -> bool {
        let (one, old) = (self.fact, other.fact);
        let is_same_occasion = match (one.when, old.when) {
            (None, None) => one.kind.lasts() || one.said().duration_since(old.said()).abs().as_hours() < 20,
            (one, other) => one == other,
        };
        let is_same_value = self.values(other).is_some_and(|(one, other)| one.eq_ignore_ascii_case(other));
        // The words' order matters: "Ann owes Bo" is not "Bo owes Ann".
        let is_same_words = one.kind == old.kind
            && (&self.gist.terms, &self.gist.pairs, self.first_term)
                == (&other.gist.terms, &other.gist.pairs, other.first_term)
            && (one.when.is_some() || self.gist.times == other.gist.times)
            && self.former == other.former
            && self.values(other).is_none();
        let adds_reason =
            one.cause.as_deref().is_some_and(|cause| old.cause.as_deref().map(text::gist) != Some(text::gist(cause)));
        (is_same_value || is_same_words)
            && is_same_occasion
            && self.gist.negated == other.gist.negated
            && !adds_reason
            && self.is_about_the_same(other)
    }

    /// Whether this, said later, makes the other no longer true.
    pub fn replaces(&self, old: &Self) -> bool {
        self.is_about_the_same(old)
            && !are_told_apart(self.fact, old.fact)
            && (old.fact.kind.lasts() || old.fact.key.is_some())
            && !self.is_long_past()
            && (self.refills(old)
                || self.takes_back(old)
                || self.reverses(old)
                || self.gives_up(old)
                || self.revalues(old)
                || self.fulfils(old))
    }

    /// A move made years ago says nothing of where someone lives now.
    fn is_long_past(&self) -> bool {
        let said = day_of(self.fact.said(), &jiff::tz::TimeZone::UTC);
        self.fact.kind == Kind::Change
            && self.fact.when.is_some_and(|when| when.last.duration_until(said).as_hours() > 24 * 366)
    }

    /// Whether it says that what it replaces was never true.
    pub fn retracts(&self, old: &Self) -> bool {
        self.fact.said().duration_since(old.fact.last_said()).as_mins() < 30
            && self.language.cues.retraction.is_match(&text::simplified(&self.fact.quote))
    }

    /// "Sorry, I meant…", moments later and in much the same words.
    fn takes_back(&self, old: &Self) -> bool {
        let shared = self.gist.terms.intersection(&old.gist.terms).count();
        (self.fact.kind, &self.fact.key, self.first_term) == (old.fact.kind, &old.fact.key, old.first_term)
            && shared * 2 >= old.gist.terms.len().max(self.gist.terms.len())
            && !self.adds
            && self.retracts(old)
    }

    /// Two different values for one key, where the grammar cannot tell whether both may hold.
    pub fn rivals(&self, other: &Self) -> bool {
        let differ = |(one, other): (&str, &str)| {
            Shape::of(one) == Shape::of(other)
                && Shape::of(one) == Shape::Other
                && text::gist(one).is_disjoint(&text::gist(other))
        };
        self.is_about_the_same(other)
            && !self.adds
            && !other.adds
            && !self.has_plural_key()
            && self.values(other).is_some_and(differ)
    }

    fn has_plural_key(&self) -> bool {
        self.fact.key.as_deref().is_some_and(|key| self.language.cues.plural_key.is_match(key))
    }

    /// A new value for the same key.
    fn refills(&self, old: &Self) -> bool {
        let (Some((value, old_value)), Some(key)) = (self.values(old), self.fact.key.as_deref()) else { return false };
        let is_set = |fact: &Fact| {
            fact.basis == Basis::Told
                && fact.text.ends_with(&format!(": {}", fact.value.as_deref().unwrap_or_default()))
        };
        if value.eq_ignore_ascii_case(old_value) && self.fact.when == old.fact.when {
            return false;
        }
        if is_set(self.fact) || is_set(old.fact) {
            return true;
        }
        // "My car is in the shop" does not say what car it is.
        let is_place = |value| self.language.cues.whereabouts.is_match(value);
        if is_place(value) && !is_place(old_value) {
            return false;
        }
        let (shape, old_shape) = (Shape::of(value), Shape::of(old_value));
        let is_comparable = shape == old_shape
            || (shape != Shape::Description && old_shape != Shape::Description && self.has_unique_key(key));
        let is_single =
            self.has_unique_key(key) || (!matches!(shape, Shape::Other | Shape::Description) && !self.has_plural_key());
        let is_marked = self.revises && shape != Shape::Description && !self.has_plural_key();
        is_comparable && (is_single || is_marked) && !self.adds && !self.gist.negated && !old.gist.negated
    }

    fn has_unique_key(&self, key: &str) -> bool {
        self.language.cues.unique_key.is_match(key)
            || self.language.slots.iter().any(|slot| slot.key.as_deref() == Some(key))
    }

    /// The same words, with the opposite sign.
    fn reverses(&self, old: &Self) -> bool {
        // "I like jazz" is reversed by "I hate jazz", whose verb is its negation.
        let content_words = |claim: &Self| {
            let hollow = claim
                .language
                .cues
                .hollow
                .find_iter(claim.fact.outcome())
                .flat_map(|word| text::gist(word.as_str()))
                .collect();
            &claim.gist.terms - &hollow
        };
        self.gist.negated != old.gist.negated
            && self.fact.kind != Kind::Problem
            && (self.fact.when.is_none() || self.fact.when == old.fact.when)
            // "Not on Fridays" is an exception.
            && (self.gist.times.is_subset(&old.gist.times) || !self.gist.negated)
            && (self.fact.kind == Kind::Preference)
                >= (old.fact.kind == Kind::Preference && self.gist.terms != old.gist.terms)
            && !content_words(self).is_empty()
            && content_words(self) == content_words(old)
    }

    /// "We switched from MySQL to Postgres" ends "We use MySQL".
    fn gives_up(&self, old: &Self) -> bool {
        let says_only_that = old.gist.terms.is_subset(&self.gist.terms);
        let had_adopted_it = !old.former.is_empty() && (&old.gist.terms - &old.former).is_subset(&self.gist.terms);
        let leaves_employer = old.fact.key.as_deref() == Some("employer");
        !self.former.is_empty()
            && self.former.is_subset(&old.gist.terms)
            && self.former.is_disjoint(&old.former)
            && !(old.gist.negated && old.former.is_empty())
            && (says_only_that
                || had_adopted_it
                || (leaves_employer && old.fact.value.as_deref().map(text::gist).as_ref() == Some(&self.former)))
    }

    /// A marked correction that differs in one number, time or name.
    fn revalues(&self, old: &Self) -> bool {
        let own = &self.gist.terms - &self.former;
        let (new, lost, shared) =
            (&own - &old.gist.terms, &old.gist.terms - &own, own.intersection(&old.gist.terms).count());
        let swaps = |ours: &Terms, theirs: &Terms| {
            !new.is_empty() && !lost.is_empty() && new.is_subset(ours) && lost.is_subset(theirs)
        };
        let swaps_time = new.is_empty()
            && lost.is_empty()
            && !self.gist.times.is_empty()
            && !old.gist.times.is_empty()
            && self.gist.times != old.gist.times;
        let is_decided_again = self.fact.kind == Kind::Decision && old.fact.kind == Kind::Decision;
        (self.revises || !self.former.is_empty())
            && !self.adds
            && self.gist.negated == old.gist.negated
            && (self.first_term == old.first_term || is_decided_again)
            && ((shared >= 1 && (swaps_time || swaps(&self.numbers, &old.numbers)))
                || (shared + usize::from(is_decided_again) >= 2 && swaps(&self.names, &old.names)))
    }

    /// A commitment ends when its work is reported done.
    fn fulfils(&self, old: &Self) -> bool {
        let is_done = matches!(self.fact.kind, Kind::Event | Kind::Change) && !self.gist.negated;
        let (promised, kept) = (&old.gist.terms, old.gist.terms.intersection(&self.gist.terms).count());
        // "I finished the report" need not repeat the verb of "I will write the report".
        let is_completed = self.fact.tags.iter().any(|tag| tag == COMPLETED);
        let is_done = is_done && (is_completed || self.first_term == old.first_term);
        let slack = usize::from(is_completed && self.gist.terms.is_subset(promised)) * promised.len().div_ceil(2);
        is_done && old.fact.kind == Kind::Commitment && kept >= 1 && kept + slack >= promised.len()
    }
}
