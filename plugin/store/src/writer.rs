//! Writing in one audience. Whatever is written rests on that audience's messages, so it never shows to another.

use std::{
    cell::{Cell, RefCell},
    collections::BTreeMap,
};

use causeway_core::{
    Author, Effect, Error, Fact, FactId, Link, Logged, Message, MessageId, Relation, Result, Scope, Summary, Theme,
    Tombstone, digest, text,
};
use jiff::Timestamp;
use serde::Serialize;

use crate::{
    reader::Reader,
    shelf::Shelves,
    tables::{Act, Admission, DbMut, Pace, Stage, TablesMut},
};

/// Writes what belongs to no one audience: queues, the ledger, and messages as they arrive. It cannot change a fact.
pub type WholeWriter<'a> = TablesMut<'a, &'a Shelves>;

impl<'a> WholeWriter<'a> {
    pub fn writer(&self, scope: &'a Scope) -> Writer<'a> {
        Writer { reader: self.reader(scope), db: TablesMut(self.with(())), number: Cell::new(None) }
    }
}

/// One scope's memory within a writing transaction. It reads what it has written so far.
pub struct Writer<'a> {
    reader: Reader<'a>,
    db: DbMut<'a>,
    /// The number in the log that the operations under way share.
    number: Cell<Option<i64>>,
}

impl<'a> std::ops::Deref for Writer<'a> {
    type Target = Reader<'a>;

    fn deref(&self) -> &Self::Target {
        &self.reader
    }
}

fn require_own(is_own: bool) -> Result<()> {
    is_own.then_some(()).ok_or_else(|| Error::Denied("that belongs to another audience".into()))
}

impl Writer<'_> {
    /// Stores and indexes a message, and queues the work that follows. False if it was known.
    pub fn add_message(&self, message: &Message, admission: Admission) -> Result<bool> {
        require_own(self.sees(&message.origin))?;
        self.db.add_message(message, admission)
    }

    /// Puts a message into review's queue, or takes it out.
    pub fn set_review(&self, message: MessageId, pace: Option<Pace>) -> Result<()> {
        require_own(self.has_message(message)?)?;
        let item = self.db.seq_of(message)?;
        match pace {
            Some(pace) => self.db.enqueue(Stage::Review, item, pace.due()),
            None => self.db.dequeue(Stage::Review, item).map(drop),
        }
    }

    /// Gives a message words that lack a secret. Its old words cannot be imported again, and no anchor keeps them.
    pub fn mask_message(&self, old: &Message, text: String) -> Result<()> {
        require_own(self.has_message(old.id)?)?;
        let id = MessageId(digest(&[&old.id.to_string(), &old.digest().to_string()]));
        self.db.put_tombstone(&Tombstone { id, turn: id, ..Tombstone::of(old) })?;
        self.db.delete_anchors_of(old.id)?;
        self.db.rewrite_message(&Message { text, ..old.clone() })
    }

    /// Has a model look at a fact again, among those like it.
    pub fn offer_fact(&self, id: FactId) -> Result<()> {
        let is_own = self.graph()?.get(id).is_some();
        if is_own { self.db.enqueue(Stage::Tidy, id.0, Pace::Live.due()) } else { Ok(()) }
    }

    /// Adds a summary, or replaces the one with its id.
    pub fn put_summary(&self, summary: &Summary) -> Result<()> {
        let is_own = self.graph()?.summaries.get(summary.id).is_some() || self.db.summary(summary.id)?.is_none();
        require_own(is_own && self.graph()?.covered(summary).len() == summary.covers.len())?;
        let mut summary = summary.clone();
        text::mask_together(summary.texts_mut());
        self.db.put_summary(&summary).map(drop)
    }

    /// Offers a summary to review for a better wording: unasked if it `is_due`.
    pub fn offer_summary(&self, id: FactId, is_due: bool) -> Result<()> {
        self.db.enqueue(Stage::Rewrite, id.0, is_due.then_some(Timestamp::UNIX_EPOCH))
    }

    pub fn delete_summary(&self, id: FactId) -> Result<()> {
        let is_own = self.graph()?.summaries.get(id).is_some();
        if is_own { self.db.delete_summary(id) } else { Ok(()) }
    }

    pub fn put_entry(&self, key: &str, value: &impl Serialize) -> Result<()> {
        self.db.put_entry(key, value)
    }

    fn last_final_key(&self) -> String {
        format!("final:{:x}", digest(&[&self.scope.agent, &self.scope.audience.to_string()]))
    }

    /// Notes that the user has just done something that cannot be taken back.
    pub fn mark_final(&self) -> Result<()> {
        self.db.put_entry(&self.last_final_key(), &self.db.next_operation()?)
    }

    /// Whether such a thing came after the operation with this number.
    pub fn has_final_after(&self, number: i64) -> Result<bool> {
        Ok(self.db.entry::<i64>(&self.last_final_key())?.is_some_and(|next| number < next))
    }

    /// Logs the operations of `work` under one number, so that they are shown and taken back together. Returns their lines too.
    pub fn as_one_change<T>(&self, work: impl FnOnce() -> Result<T>) -> Result<(T, Vec<Logged>)> {
        let number = self.db.next_operation()?;
        self.number.set(Some(number));
        let result = work();
        self.number.set(None);
        let mut lines = Vec::new();
        self.db.each_logged(None, |line| {
            let is_own = line.number == number;
            lines.extend(is_own.then_some(line));
            is_own
        })?;
        Ok((result?, lines))
    }

    /// The only way to change a fact or a link. All that `work` does is logged as one operation.
    ///
    /// It is for `reconcile` alone, which `clippy.toml` enforces.
    pub fn change_facts<T>(
        &self,
        author: Author,
        operation: &'static str,
        evidence: Option<MessageId>,
        work: impl FnOnce(&FactWriter) -> Result<T>,
    ) -> Result<T> {
        let number = self.number.get().map_or_else(|| self.db.next_operation(), Ok)?;
        let act = Act { number, time: Timestamp::now(), author, operation, evidence };
        let facts = FactWriter { writer: self, act, deleted: RefCell::default() };
        let result = work(&facts)?;
        // Only now, since a fact that was also said elsewhere comes back under its id, with the lines that rest on other messages.
        facts.deleted.take().into_keys().try_for_each(|id| self.db.unlog(id)).map(|()| result)
    }
}

/// One operation under way.
pub struct FactWriter<'a> {
    writer: &'a Writer<'a>,
    act: Act,
    /// As they were.
    deleted: RefCell<BTreeMap<FactId, Fact>>,
}

impl<'a> std::ops::Deref for FactWriter<'a> {
    type Target = Reader<'a>;

    fn deref(&self) -> &Self::Target {
        self.writer
    }
}

impl FactWriter<'_> {
    /// A fact can rest on two audiences' messages once the owners have changed. Neither sees it, and either can erase it.
    fn rests_here(&self, id: FactId) -> Result<bool> {
        self.db.rests_on(id, |origin| self.sees(origin))
    }

    /// A fact as it is stored, if it rests on a message of this audience.
    pub fn stored(&self, id: FactId) -> Result<Option<Fact>> {
        if self.rests_here(id)? { self.db.fact(id, None) } else { Ok(None) }
    }

    pub fn log(&self, fact: FactId, effect: Effect) -> Result<()> {
        self.writer.db.log(self.act, fact, effect)
    }

    /// Adds a fact or replaces the one with its id, and marks it for the next dream.
    pub fn put_fact(&self, fact: &Fact) -> Result<()> {
        let old = self.db.fact(fact.id, None)?;
        require_own(old.is_none() || self.rests_here(fact.id)?)?;
        fact.grounds.messages().try_for_each(|message| require_own(self.has_message(message)?))?;
        self.writer.db.put_fact(fact)?;
        require_own(self.rests_here(fact.id)?)?;
        let old = old.or_else(|| self.deleted.borrow().get(&fact.id).cloned());
        Effect::between(old.as_ref(), fact).into_iter().try_for_each(|effect| self.log(fact.id, effect))
    }

    /// One more message that says a fact, later than its first.
    pub fn add_evidence(&self, id: FactId, message: MessageId) -> Result<()> {
        require_own(self.rests_here(id)? && self.has_message(message)?)?;
        self.writer.db.add_evidence(id, message)?;
        self.log(id, Effect::Repeated)
    }

    /// With its links, and the summaries that cover it.
    pub fn delete_fact(&self, id: FactId) -> Result<()> {
        let Some(fact) = self.stored(id)? else { return Ok(()) };
        self.deleted.borrow_mut().insert(id, fact);
        self.writer.db.delete_fact(id)
    }

    /// False if there is one like it, or one of its ends is gone.
    pub fn put_link(&self, link: &Link) -> Result<bool> {
        let is_own = self.rests_here(link.from)? && self.rests_here(link.to)? && self.has_message(link.evidence)?;
        let is_new = is_own && self.writer.db.put_link(link)?;
        if is_new {
            self.log(link.from, Effect::Linked { relation: link.relation, to: link.to })?;
        }
        Ok(is_new)
    }

    pub fn delete_link(&self, from: FactId, relation: Relation, to: FactId) -> Result<()> {
        match self.rests_here(from)? && self.writer.db.delete_link(from, relation, to)? {
            true => self.log(from, Effect::Unlinked { relation, to }),
            false => Ok(()),
        }
    }

    /// Its facts must be gone first. The log loses what rested on it.
    pub fn delete_message(&self, id: MessageId) -> Result<()> {
        if self.has_message(id)? { self.writer.db.delete_message(id) } else { Ok(()) }
    }

    /// Deletes the summaries that hold a fact's words. The next dream writes them again.
    pub fn withdraw_summaries(&self, fact: FactId) -> Result<()> {
        if self.rests_here(fact)? { self.writer.db.delete_summaries_covering(fact) } else { Ok(()) }
    }

    /// Deletes the summaries whose title no fact has any more.
    pub fn withdraw_unnamed_summaries(&self) -> Result<()> {
        let graph = self.graph()?;
        // Format 1 also had summaries of a word that several facts share.
        let is_said = |name: &str, summary: &Summary| {
            let (words, mut facts) = (text::gist(name), summary.covers.iter().filter_map(|&id| graph.get(id)));
            !words.is_empty() && facts.any(|fact| words.is_subset(&text::gist(&fact.text)))
        };
        let is_unnamed = |summary: &&Summary| match (&summary.theme, &summary.subject) {
            (Theme::Topic(name), Some(subject)) => graph.subject_named(name).is_none_or(|now| now.name != subject.name),
            (Theme::Topic(name), None) => graph.about(name).is_empty() && !is_said(name, summary),
            _ => false,
        };
        let ids: Vec<_> = graph.summaries.all().filter(is_unnamed).map(|summary| summary.id).collect();
        drop(graph);
        ids.into_iter().try_for_each(|id| self.writer.db.delete_summary(id))
    }

    /// These bytes of a message never give a fact again.
    pub fn veto(&self, message: MessageId, span: std::ops::Range<usize>) -> Result<()> {
        require_own(self.has_message(message)?)?;
        self.writer.db.put_veto(message, span)
    }

    pub fn lift_veto(&self, message: MessageId, span: std::ops::Range<usize>) -> Result<()> {
        require_own(self.has_message(message)?)?;
        self.writer.db.delete_veto(message, span)
    }

    /// Has the grammar and the model read a message again.
    pub fn reread(&self, message: MessageId) -> Result<()> {
        self.writer.set_review(message, Some(Pace::Live))?;
        self.writer.db.enqueue(Stage::Extract, self.db.seq_of(message)?, Pace::Live.due())
    }

    /// Has the next dream look at a fact, though it has not changed.
    pub fn redream(&self, id: FactId) -> Result<()> {
        self.writer.db.enqueue(Stage::Dream, id.0, Some(Timestamp::UNIX_EPOCH))
    }
}
