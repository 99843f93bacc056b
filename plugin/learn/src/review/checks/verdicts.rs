//! The checks on what a reply says of facts that are there: verdicts, links, weights and repeats.

use causeway_core::{
    Author, Fact, Kind, Language, Link, Notes, Operation, Period, Relation, Result, Role, Statement, Status, Summary,
    Verdict, day_of, text,
};

use causeway_store::Stage;

use super::{
    Checks, Stop,
    facts::{NOT_OWN, UNSHOWN, is_typed},
    marks::{Passage, is_german, marks},
    require,
    shown::Shown,
};
use crate::{
    grammar::describe,
    reconcile::reconcile,
    review::reply::{Connection, Judgement, Merger, Ruling, Weighing},
};

/// A link that nobody stated is never among the strong ones.
const STRONGEST_LINK: f32 = 0.7;
const USUAL_LINK: f32 = 0.5;
const NO_WORDING: &str = "there is no text to restate it with";
const VOUCHED: &str = "the user has vouched for this fact";

/// Whether a wording has no name, number or address beyond those of its source.
fn keeps_to(wording: &str, source: &str) -> bool {
    let passage = Passage::new(source);
    // Any of its sentences may start with a plain word.
    marks(wording, true, !is_german(wording)).iter().all(|mark| passage.has(mark))
}

impl Checks<'_> {
    fn judge_summary(&mut self, summary: Summary, ruling: Ruling, wording: Option<&str>) -> Result<(), Stop> {
        let (summary, count) = match ruling {
            Ruling::Approve => (summary, &mut self.outcome.approved),
            Ruling::Reject => return Err("what Causeway derives cannot be rejected".into()),
            Ruling::Restate => {
                let wording = wording.ok_or(NO_WORDING)?;
                require(
                    text::width(wording) <= text::width(&summary.text) * 5 / 4,
                    "the wording is longer than the summary",
                )?;
                require(
                    keeps_to(wording, &format!("{} {}", summary.text, summary.title.as_deref().unwrap_or_default())),
                    UNSHOWN,
                )?;
                (Summary { text: wording.into(), is_reworded: true, ..summary }, &mut self.outcome.restated)
            }
        };
        *count += 1;
        Ok(self.writer.put_summary(&Summary { is_approved: true, ..summary })?)
    }

    pub(super) fn judge(&mut self, judgement: &Judgement) -> Result<(), Stop> {
        let id = self.labels.fact(&judgement.fact).filter(|id| self.job.is_none_or(|job| job.facts.contains(id)));
        let id = id.ok_or("there is no such fact under review")?;
        require(self.ruled.insert(id), "the reply has already judged this fact")?;
        let wording = judgement.text.as_deref().map(str::trim).filter(|text| !text.is_empty());
        let summary = self.writer.graph()?.summaries.get(id).cloned();
        if let Some(summary) = summary {
            return self.judge_summary(summary, judgement.verdict, wording);
        }
        let fact = self.fact(&judgement.fact)?;
        require(!fact.is_vouched(), VOUCHED)?;
        require(fact.status != Status::Rejected || self.job.is_none(), "the fact was rejected meanwhile")?;
        let restated = match judgement.verdict {
            Ruling::Approve => None,
            Ruling::Restate => Some(self.restate(&fact, wording.ok_or(NO_WORDING)?)?),
            Ruling::Reject => {
                let is_marked = fact.role == Role::User
                    && Language::of(&fact.quote).cues.revision.is_match(&text::simplified(&fact.quote));
                let corrects = is_marked && !self.writer.graph()?.from(fact.id, Relation::Corrects).is_empty();
                require(self.job.is_none() || !corrects, "the user's own correction stands")?;
                self.note_rejection(&judgement.fact);
                return Ok(());
            }
        };
        *if restated.is_some() { &mut self.outcome.restated } else { &mut self.outcome.approved } += 1;
        self.record(Operation::Judge { fact: id, verdict: Verdict::Approved, restated })
    }

    /// A restated fact keeps its id and records no other source, so it can have only words of its own message.
    fn restate(&self, fact: &Fact, wording: &str) -> Result<Statement, Stop> {
        require(
            fact.evidence.len() == 1 && !fact.is_written(),
            "only a fact that rests on one message can be restated",
        )?;
        let message = self.writer.message(fact.evidence[0].message)?.ok_or("there is no such message under review")?;
        let source =
            format!("{} {}", if fact.kind == Kind::Rule { &fact.quote } else { &message.text }, message.speaker);
        let is_within = text::gist(wording).is_subset(&text::gist(&source));
        require(is_within && keeps_to(wording, &source), "the wording has words that are not in the evidence")?;
        let plain = Statement {
            quote: fact.quote.clone(),
            ..Statement::plain(fact.kind, &text::one_line(wording), fact.confidence)
        };
        let statement = describe(plain, day_of(message.time, self.writer.zone));
        let keeps_structure =
            (fact.key.is_none() || statement.key.is_some()) && (fact.cause.is_none() || statement.cause.is_some());
        require(keeps_structure, "the wording loses the fact's key or its reason")?;
        require(
            text::Gist::of(wording).negated == text::Gist::of(&fact.text).negated,
            "the wording changes a negation",
        )?;
        Ok(Statement {
            when: fact.when.or(statement.when),
            subject: statement.subject.clone().or(fact.subject.clone()),
            ..statement
        })
    }

    pub(super) fn link(&mut self, connection: &Connection) -> Result<(), Stop> {
        let (from, to) = (self.fact(&connection.from)?, self.fact(&connection.to)?);
        let relation = connection.relation.unwrap_or(Relation::Causes);
        require(
            matches!(relation, Relation::Causes | Relation::Correlates | Relation::Relates),
            "only code decides that relation",
        )?;
        let counts = |fact: &Fact| fact.status != Status::Rejected && fact.verdict != Some(Verdict::Rejected);
        require(from.id != to.id && counts(&from) && counts(&to), "a link joins two facts that stand")?;
        require(relation != Relation::Causes || self.may_precede(&from, &to), "a cause cannot come after its effect")?;
        let is_linked = self.writer.graph()?.either_way(from.id, relation).iter().any(|(_, other)| other.id == to.id);
        require(!is_linked, "the two are already linked")?;
        let strength = connection.strength.unwrap_or(USUAL_LINK);
        require(strength > 0.0 && strength <= 1.0, "its strength is not between 0 and 1")?;
        let link = Link::new(&from, relation, &to, strength.min(STRONGEST_LINK)).inferred();
        reconcile(self.writer, Author::Model, Operation::Link(link))?;
        self.outcome.linked += 1;
        Ok(())
    }

    /// By the day. What is planned can be a cause from the day on which it was known, and a lasting state has no start.
    fn may_precede(&self, cause: &Fact, effect: &Fact) -> bool {
        let said = |fact: &Fact| Period::day(day_of(fact.said(), self.writer.zone));
        let start = cause.when.unwrap_or(said(cause)).first.min(said(cause).first);
        let is_told_together = said(cause) == said(effect) && cause.when.is_none();
        start <= effect.when.unwrap_or(said(effect)).last
            || is_told_together
            || (cause.when.is_none() && matches!(cause.kind, Kind::Fact | Kind::Preference | Kind::Problem))
    }

    pub(super) fn weigh(&mut self, &Weighing { ref fact, weight }: &Weighing) -> Result<(), Stop> {
        let fact = self.fact(fact)?;
        require((1..=3).contains(&weight), "its weight or confidence is not allowed")?;
        let is_weighed_by_hand = fact.is_vouched() && fact.weight.is_some() && fact.confidence >= 1.0;
        require(!fact.is_order() && !is_weighed_by_hand, VOUCHED)?;
        if weight == 3 {
            let sources = self.writer.messages(fact.sources().take(1).chain(fact.grounds.derived.iter().copied()))?;
            let marks = Self::marks_of(&fact, &sources, day_of(fact.said(), self.writer.zone));
            let traced = Shown::new(sources.clone(), Vec::new()).trace(self.writer, &sources, &marks, "")?;
            let is_own =
                sources.iter().any(|message| message.text.contains(&fact.quote) && is_typed(message, &fact.quote));
            require(
                is_own && sources.iter().all(|message| !message.opaque) && traced.is_some_and(|traced| traced.is_users),
                NOT_OWN,
            )?;
        } else if fact.weight == Some(3) {
            self.lowered += 1;
            require(
                self.lowered <= super::endings::FREELY_RETIRED,
                "the reply takes too much out of the standing block",
            )?;
        }
        let notes = Notes { weight: Some(weight), ..Notes::default() };
        reconcile(self.writer, Author::Model, Operation::Annotate { fact: fact.id, notes })?;
        self.outcome.reweighed += 1;
        Ok(())
    }

    pub(super) fn merge(&mut self, merger: &Merger) -> Result<(), Stop> {
        require(self.job.is_none_or(|job| job.stage == Stage::Tidy), "the job did not ask for that")?;
        let keep = self.fact(&merger.keep)?;
        for label in &merger.repeats {
            let repeat = self.fact(label)?;
            require(
                keep.id != repeat.id && keep.is_current() && repeat.is_current(),
                "only two facts that hold can be merged",
            )?;
            require(!repeat.is_vouched(), VOUCHED)?;
            let voice = |fact: &Fact| {
                (fact.role, fact.speaker.clone(), fact.is_order(), fact.kind == Kind::Commitment, fact.project.clone())
            };
            let (own, other) = (text::gist(&keep.text), text::gist(&repeat.text));
            let is_about = |entity| keep.about.iter().any(|mention| mention.entity == entity);
            let says_it = own.intersection(&other).count() * 4 >= other.len() * 3
                && repeat.about.iter().all(|mention| is_about(mention.entity))
                && marks(&repeat.text, false, !is_german(&repeat.text))
                    .iter()
                    .all(|mark| Passage::new(&keep.text).has(mark))
                && text::Gist::of(&keep.text).negated == text::Gist::of(&repeat.text).negated
                && (repeat.when.is_none() || repeat.when == keep.when);
            require(voice(&keep) == voice(&repeat) && says_it, "the two do not say the same")?;
            reconcile(self.writer, Author::Model, Operation::Absorb { keep: keep.id, repeat: repeat.id })?;
            self.outcome.merged += 1;
        }
        Ok(())
    }
}
