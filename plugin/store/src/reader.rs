//! Reading one audience. This is where audience is enforced: nothing here returns another's words.

use std::{
    collections::BTreeSet,
    ops::{Range, RangeInclusive},
    sync::Arc,
};

use causeway_core::{Config, FactId, Logged, Message, MessageId, Origin, Result, Scope, StateChange};
use jiff::{Timestamp, tz::TimeZone};
use parking_lot::RwLockReadGuard;
use serde::de::DeserializeOwned;

use crate::{
    shelf::{Graph, Index, Shelf, Shelves, Synced, Vectors},
    tables::{Admission, Db, Tables},
};

/// Reads every audience. It is for work that spans them, such as an export or a queue.
pub type WholeReader<'a> = Tables<'a, &'a Shelves>;

impl<'a> WholeReader<'a> {
    pub fn reader(&self, scope: &'a Scope) -> Reader<'a> {
        let shelves = self.shelves;
        Reader {
            scope,
            config: &shelves.config,
            zone: &shelves.zone,
            db: self.with(()),
            shelves,
            shelf: shelves.get(scope),
        }
    }

    pub fn scope_of(&self, message: &Message) -> Scope {
        self.shelves.config.scope(&message.origin)
    }

    /// Every scope that has any memory.
    pub fn scopes(&self) -> Result<BTreeSet<Scope>> {
        Ok(self.origins()?.iter().map(|(_, origin)| self.shelves.config.scope(origin)).collect())
    }
}

/// One scope's memory within one transaction.
///
/// Take the index, the vectors and the graph in that order, and hold none for long or across a write.
/// While writing, take only the graph.
pub struct Reader<'a> {
    pub scope: &'a Scope,
    pub config: &'a Config,
    pub zone: &'a TimeZone,
    pub(crate) db: Db<'a>,
    shelves: &'a Shelves,
    shelf: Arc<Shelf>,
}

impl Reader<'_> {
    pub fn index(&self) -> Result<RwLockReadGuard<'_, Synced<Index>>> {
        self.shelves.current(self.db, self.scope, &self.shelf.index)
    }

    pub fn vectors(&self) -> Result<RwLockReadGuard<'_, Synced<Vectors>>> {
        self.shelves.current(self.db, self.scope, &self.shelf.vectors)
    }

    pub fn graph(&self) -> Result<RwLockReadGuard<'_, Synced<Graph>>> {
        self.shelves.current(self.db, self.scope, &self.shelf.graph)
    }

    fn origin_ids(&self) -> Result<Vec<i64>> {
        Ok(self.shelves.origins(self.db, self.scope)?.into_iter().map(|(id, _)| id).collect())
    }

    pub fn sees(&self, origin: &Origin) -> bool {
        self.config.scope(origin) == *self.scope
    }

    fn own(&self, mut messages: Vec<Message>) -> Vec<Message> {
        messages.retain(|message| self.sees(&message.origin));
        messages
    }

    pub fn message(&self, id: MessageId) -> Result<Option<Message>> {
        Ok(self.db.message(id)?.filter(|message| self.sees(&message.origin)))
    }

    /// Those of these that are still there.
    pub fn messages(&self, ids: impl IntoIterator<Item = MessageId>) -> Result<Vec<Message>> {
        ids.into_iter().filter_map(|id| self.message(id).transpose()).collect()
    }

    pub fn has_message(&self, id: MessageId) -> Result<bool> {
        Ok(self.db.origin_of(id)?.is_some_and(|origin| self.sees(&origin)))
    }

    pub fn turn(&self, turn: MessageId) -> Result<Vec<Message>> {
        Ok(self.own(self.db.turn(turn)?))
    }

    /// The latest messages that an origin has in a session, in the day up to a time. Oldest first.
    pub fn messages_before(
        &self,
        origin: &Origin,
        session: &str,
        time: Timestamp,
        most: usize,
    ) -> Result<Vec<Message>> {
        Ok(self.own(self.db.messages_before(origin, session, time, most)?))
    }

    pub fn messages_from(&self, source: &str) -> Result<Vec<Message>> {
        Ok(self.own(self.db.messages_from(source)?))
    }

    /// Those that have some words, in any case of ASCII letters.
    pub fn messages_with(&self, words: &str) -> Result<Vec<Message>> {
        self.db.messages_with(&self.origin_ids()?, words)
    }

    /// The only message whose id lies in a range.
    pub fn message_within(&self, ids: Range<i64>) -> Result<Option<MessageId>> {
        let found = self.db.ids_between(&self.origin_ids()?, ids)?;
        Ok(found.first().copied().filter(|_| found.len() == 1))
    }

    /// The bytes of a message that the user has vetoed as the source of a fact.
    pub fn vetoes(&self, message: MessageId) -> Result<Vec<Range<usize>>> {
        if self.has_message(message)? { self.db.vetoes(message) } else { Ok(Vec::new()) }
    }

    /// Newest first.
    pub fn messages_given_as(&self, source: &str, source_id: &str) -> Result<Vec<Message>> {
        Ok(self.own(self.db.messages_given_as(source, source_id)?))
    }

    /// Visits messages newest first, until `visit` returns false.
    pub fn each_message_between(
        &self,
        times: RangeInclusive<Timestamp>,
        visit: impl FnMut(Message) -> bool,
    ) -> Result<()> {
        self.db.each_message_between(&self.origin_ids()?, times, visit)
    }

    /// Whether a message is already stored, or was forgotten.
    pub fn knows(&self, message: &Message) -> Result<bool> {
        self.db.knows(message, Admission::default())
    }

    /// Leaves out what Causeway itself observed.
    pub fn count_messages(&self, times: Range<Timestamp>) -> Result<usize> {
        self.db.count_said(&self.origin_ids()?, times)
    }

    /// When each message was said that is older than a time, and has reached an anchor since.
    pub fn revived_since(&self, since: Timestamp) -> Result<Vec<Timestamp>> {
        self.db.revived_since(&self.origin_ids()?, since)
    }

    /// The observations that carry an id, newest first.
    pub fn observed(&self, source_id: &str, times: Range<Timestamp>) -> Result<Vec<(MessageId, Timestamp)>> {
        self.db.observed(&self.origin_ids()?, source_id, times)
    }

    /// Oldest first.
    pub fn states(&self, times: Range<Timestamp>) -> Result<Vec<StateChange>> {
        Ok(self.db.observations(&self.origin_ids()?, times)?.into_iter().filter_map(StateChange::of).collect())
    }

    /// The ids of the facts that rest on one of this audience's messages, also where they rest on another's too.
    pub fn facts_citing(&self, message: MessageId) -> Result<Vec<FactId>> {
        if self.has_message(message)? { self.db.facts_citing(message) } else { Ok(Vec::new()) }
    }

    /// The latest lines of the log about one fact, or about any. Newest first.
    pub fn log(&self, fact: Option<FactId>, most: usize) -> Result<Vec<Logged>> {
        let (graph, mut lines) = (self.graph()?, Vec::new());
        self.db.each_logged(fact, |line| {
            let is_own = [line.fact].into_iter().chain(line.effect.other()).all(|id| graph.get(id).is_some());
            lines.extend((is_own && lines.len() < most).then_some(line));
            lines.len() < most
        })?;
        Ok(lines)
    }

    /// Visits the lines of each operation that changed this audience's facts, newest first, until `visit` returns false.
    pub fn each_operation(&self, mut visit: impl FnMut(&[Logged]) -> bool) -> Result<()> {
        let (graph, mut lines, mut goes_on) = (self.graph()?, Vec::<Logged>::new(), true);
        self.db.each_logged(None, |line| {
            if lines.last().is_some_and(|last| last.number != line.number) {
                goes_on = visit(&std::mem::take(&mut lines));
            }
            let is_own = [line.fact].into_iter().chain(line.effect.other()).all(|id| graph.get(id).is_some());
            lines.extend(is_own.then_some(line));
            goes_on
        })?;
        if goes_on && !lines.is_empty() {
            visit(&lines);
        }
        Ok(())
    }

    /// The ids of the facts and summaries, of any audience, that have changed since a point in the list of changes.
    /// None if that cannot be told, as after one was deleted.
    pub fn changed_since(&self, seq: i64) -> Result<Option<BTreeSet<FactId>>> {
        let Some(changes) = self.db.changes_since(seq)? else { return Ok(None) };
        let ids: BTreeSet<_> =
            changes.facts.into_iter().chain(changes.evidence.into_iter().map(|(id, _)| id)).collect();
        for &id in &ids {
            if !self.db.rests_on(id, |_| true)? && self.db.summary(id)?.is_none() {
                return Ok(None);
            }
        }
        Ok(Some(ids))
    }

    /// The sign bits of the tokens of a part that the index names.
    pub fn with_token_codes<T>(&self, vector: i64, read: impl FnOnce(&[u8]) -> T) -> Result<Option<T>> {
        self.db.with_token_codes(vector, read)
    }

    /// A value of the ledger, which holds nobody's words.
    pub fn entry<T: DeserializeOwned>(&self, key: &str) -> Result<Option<T>> {
        self.db.entry(key)
    }
}
