//! The checks on what a reply would retire: by replacing it, closing it or rejecting it.

use std::{collections::BTreeSet, sync::Arc};

use causeway_core::{
    Basis, CONFIDENT, Closure, Fact, FactId, Grounds, Importance, Kind, Link, Message, Operation, Quote, Relation,
    Result, Role, Statement, Status, Verdict,
};

use super::{Checks, Stop, facts::has_substance, require};
use crate::{
    reconcile::{Claim, forerunners, related},
    review::reply::{Citation, Closing},
};

/// A reply may retire this many facts, however few it was shown.
pub(super) const FREELY_RETIRED: usize = 5;
/// About as many as a job shows. A reply with no job is measured against no more.
const USUALLY_SHOWN: usize = 80;

pub(super) struct Retirement {
    entry: String,
    old: String,
    how: How,
}

enum How {
    /// With the messages that the new fact cites.
    Replaced(FactId, Vec<Message>),
    Closed(Closure, Box<Message>),
    Rejected,
}

/// What may come of some words against a fact.
#[derive(PartialEq)]
enum Force {
    Retires,
    /// They are older than it.
    Yields,
    /// It is for the user to say.
    Disputes,
}

fn force(cited: &[Message], old: &Fact) -> Result<Force, Stop> {
    let is_users = old.role == Role::User || old.is_vouched();
    let last =
        cited.iter().filter(|message| !is_users || message.role == Role::User).max_by_key(|message| message.time);
    let last = last.ok_or("only the user's words retire the user's fact")?;
    let sender = last.origin.group_sender().unwrap_or_default();
    let is_anothers = !sender.is_empty() && !old.sender.is_empty() && sender != old.sender;
    Ok(match old.last_said() > last.time {
        true => Force::Yields,
        false if old.pinned || (is_anothers && (old.is_vouched() || old.importance() == Importance::Always)) => {
            Force::Disputes
        }
        false => Force::Retires,
    })
}

impl Checks<'_> {
    fn note(&mut self, field: &str, old: &str, how: How) {
        self.retirements.push(Retirement { entry: format!("{}{field}", self.entry), old: old.into(), how });
    }

    pub(super) fn note_rejection(&mut self, old: &str) {
        self.note("", old, How::Rejected);
    }

    /// They are looked at once all facts are written, since one may name another that comes later in the reply.
    pub(super) fn note_replacements(
        &mut self,
        fact: &Fact,
        quotes: &[(Message, String)],
        olds: &[String],
    ) -> Result<(), Stop> {
        let cited = || quotes.iter().map(|(message, _)| message.clone()).collect();
        olds.iter().take(USUALLY_SHOWN).for_each(|old| self.note(".replaces", old, How::Replaced(fact.id, cited())));
        // Another value for a key, where the model has not said that it replaces the known one.
        if olds.is_empty() && fact.key.is_some() {
            let (claim, own) = (Claim::of(fact), forerunners(self.writer, fact)?);
            let is_rival = |old: &&Arc<Fact>| {
                let is_sure = old.is_current() && old.confidence >= CONFIDENT && old.last_said() <= fact.said();
                is_sure && old.key == fact.key && !own.contains(old) && claim.replaces(&Claim::of(old))
            };
            for old in related(self.writer, fact)?.iter().filter(is_rival) {
                self.record(Operation::Intend(Link::new(fact, Relation::Conflicts, old, 1.0).inferred()))?;
            }
        }
        Ok(())
    }

    pub(super) fn close(&mut self, closing: &Closing) -> Result<(), Stop> {
        let message = self.cited(&Citation { message: closing.message.clone(), quote: closing.quote.clone() })?;
        let by = Quote { message: message.id, quote: closing.quote.trim().into() };
        // "Done" can close a to-do, where "ok" cannot.
        require(
            has_substance(&by.quote) || by.quote.eq_ignore_ascii_case(closing.how.into()),
            "the quote says nothing",
        )?;
        require(!message.opaque, "it is not known what the reply had read")?;
        self.require_unvetoed(&[(message.clone(), by.quote.clone())], "")?;
        self.note(
            "",
            &closing.fact,
            How::Closed(Closure { how: closing.how, time: message.time, by: Some(by) }, message.into()),
        );
        Ok(())
    }

    /// Whether the reply would retire most of what it was shown. Its own facts do not count, nor the grammar's guesses
    /// as far as it has written or approved others.
    fn is_sweeping(&self) -> Result<bool> {
        let (mut known, mut guesses) = (BTreeSet::new(), BTreeSet::new());
        for Retirement { old, how, .. } in &self.retirements {
            let Some(old) = self.fact(old).ok().filter(|old| old.is_current()) else { continue };
            let is_asked = matches!(how, How::Rejected) || old.sources().any(|message| self.listed.contains(&message));
            let is_guess = is_asked && old.basis == Basis::Extracted && old.verdict.is_none();
            if is_guess { &mut guesses } else { &mut known }.insert(old.id);
        }
        let retired = known.len()
            + guesses.len().saturating_sub(self.outcome.added + self.outcome.approved + self.outcome.restated);
        let shown = match self.job {
            Some(job) => job.known.len() + job.facts.len(),
            None => self.writer.graph()?.all().filter(|fact| fact.is_current()).take(USUALLY_SHOWN).count(),
        };
        Ok(retired > FREELY_RETIRED && retired * 2 > shown)
    }

    pub(super) fn retire(&mut self) -> Result<()> {
        let is_sweeping = self.is_sweeping()?;
        for Retirement { entry, old, how } in std::mem::take(&mut self.retirements) {
            self.entry = entry;
            let checked = self.fact(&old).and_then(|old| match how {
                How::Replaced(new, cited) => self.replace(new, &cited, &old, is_sweeping),
                How::Closed(closure, message) => self.end(closure, &message, &old, is_sweeping),
                How::Rejected => {
                    require(!is_sweeping, "the reply would retire most of what it was shown")?;
                    let is_unreplaced = old.sources().any(|message| self.unwritten.contains(&message));
                    require(!is_unreplaced, "the fact that was written in its place is refused")?;
                    self.outcome.rejected += 1;
                    self.record(Operation::Judge { fact: old.id, verdict: Verdict::Rejected, restated: None })
                }
            });
            self.settle(checked)?;
        }
        Ok(())
    }

    fn replace(&mut self, new: FactId, cited: &[Message], old: &Arc<Fact>, is_sweeping: bool) -> Result<(), Stop> {
        let new = self.writer.graph()?.require(new)?;
        // It takes the place of the grammar's fact of its own words in any case.
        let is_own = forerunners(self.writer, &new)?.contains(old) && !old.is_vouched();
        if old.id == new.id || old.status == Status::Rejected || is_own {
            return Ok(());
        }
        // Any word of the user's can be cited beside the assistant's, so that is not enough against what always holds.
        let is_hearsay =
            old.importance() == Importance::Always && (new.role != Role::User || self.shown.is_lifted(&new.text));
        // A reply comes after its prompt, and is no newer word than that.
        let is_reply = |said: &Message| said.role == Role::Assistant && cited.iter().any(|own| own.turn == said.turn);
        let is_reply = new.role == Role::User && self.writer.messages(old.sources())?.iter().all(is_reply);
        let link = match force(cited, old)? {
            Force::Yields if !is_reply => Link::new(old, Relation::Supersedes, &new, 1.0),
            force
                if old.is_current()
                    && (force == Force::Disputes
                        || is_sweeping
                        || is_hearsay
                        || (new.role == Role::User && new.confidence < CONFIDENT)) =>
            {
                self.outcome.held += 1;
                Link::new(&new, Relation::Conflicts, old, 1.0).inferred()
            }
            _ => Link::new(&new, Relation::Supersedes, old, 1.0),
        };
        self.outcome.replaced += usize::from(link.relation == Relation::Supersedes);
        self.record(Operation::Intend(link))
    }

    fn end(&mut self, closure: Closure, message: &Message, old: &Fact, is_sweeping: bool) -> Result<(), Stop> {
        require(matches!(old.status, Status::Current | Status::Candidate), "the fact does not hold as it is")?;
        let force = force(std::slice::from_ref(message), old)?;
        require(force != Force::Yields, "older words do not end a newer fact")?;
        if force == Force::Retires && !is_sweeping {
            self.outcome.closed += 1;
            return self.record(Operation::Close { fact: old.id, closure });
        }
        // A conflict needs a second side, so the words themselves stand as one.
        let words = closure.by.map(|by| by.quote).unwrap_or_default();
        let mut side = Fact::new(Statement::plain(Kind::Change, &words, CONFIDENT), Basis::Inferred, message);
        side.id = FactId::of(message.id, &format!("{words}\n{}", old.id));
        side.grounds = Grounds { derived: vec![message.id], ..Grounds::default() };
        require(self.writer.graph()?.get(side.id).is_none(), "the message already has this fact")?;
        self.outcome.held += 1;
        self.record(Operation::Nominate(side.clone()))?;
        self.record(Operation::Intend(Link::new(&side, Relation::Conflicts, old, 1.0).inferred()))
    }
}
