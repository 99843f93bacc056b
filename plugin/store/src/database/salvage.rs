//! Finding damage in a file, and reading what is left of it.

use std::{
    collections::{BTreeMap, BTreeSet},
    fs,
    io::Write,
    path::Path,
};

use causeway_core::{AtPath, Fact, FactId, Message, MessageId, Result, Role, Tombstone};
use jiff::Timestamp;
use rusqlite::{Connection, OpenFlags};

use super::{Database, FORMAT, PAGE_SIZE, STEPS, migrate};
use crate::{
    file::sibling,
    tables::{Admission, Db, Sql, Stage, Tables, TablesMut, tables, time_at},
};

/// Bounds the search when the count of messages is itself garbled.
const MOST_MESSAGES: i64 = 10_000_000;
/// In the file's header: its size in pages, and the list of free pages. SQLite takes zeros for "unknown" and "none".
const HEADER_COUNTS: std::ops::Range<usize> = 28..40;

/// What became of the messages that were in a damaged file and not in the backup.
#[derive(Debug, Default)]
pub struct Salvaged {
    pub saved: usize,
    /// With their times, where an index still tells them.
    pub lost: Vec<Option<Timestamp>>,
    /// False if the file no longer tells how many messages it had.
    pub is_counted: bool,
    /// Facts that could not be read, or None if they cannot even be counted.
    pub lost_facts: Option<usize>,
}

impl Database {
    /// What is wrong with the file, if anything.
    pub fn damage(&self) -> Result<Option<String>> {
        // A new connection, since a cached page would hide the damage under it.
        match self.connect().and_then(|mut connection| tables(&*connection.transaction().sql()?).damage()) {
            Err(error) if error.suggests_damage() => Ok(Some(error.database_cause())),
            result => result,
        }
    }

    /// Connects to a file that was set aside, without changing it.
    pub fn wreck(path: &Path) -> Result<Self> {
        let connection = Connection::open_with_flags(path, OpenFlags::SQLITE_OPEN_READ_ONLY).sql()?;
        // Otherwise SQLite refuses the whole of a file that was cut short.
        connection.execute_batch("PRAGMA writable_schema = ON").sql()?;
        connection.prepare("SELECT seq FROM messages").sql()?;
        Ok(Self::over(path, connection))
    }

    /// Reads a copy of a file whose first page is lost. That page only says where each table
    /// begins, which is the same in every brain of a format.
    pub fn wreck_with_new_head(path: &Path, scratch: &Path) -> Result<Self> {
        // The format was on that page too. Under another format's page, the indexes are not where it says.
        for format in (1..=STEPS.len()).rev() {
            let wreck = Self::wreck_as(format, path, &scratch.join(format!("format-{format}")))?;
            let count =
                |way| tables(&wreck.writer.lock()).number(&format!("SELECT sum(seq) FROM messages {way}"), []).ok();
            if count("NOT INDEXED").is_some_and(|rows| Some(rows) == count("INDEXED BY messages_by_time")) {
                return Ok(wreck);
            }
        }
        Self::wreck_as(STEPS.len(), path, &scratch.join("format-unknown"))
    }

    fn wreck_as(format: usize, path: &Path, scratch: &Path) -> Result<Self> {
        let (donor, copy) = (scratch.join("donor.db"), scratch.join("copy.db"));
        let model = Self::open_in_format(&donor, &STEPS[..format], |_| Ok(()))?;
        // Triggers have no pages, and with them the schema would not fit on the first.
        model.write(|db| {
            let triggers = db.all("SELECT name FROM sqlite_schema WHERE type = 'trigger'", [], |row| row.get(0))?;
            triggers.iter().try_for_each(|name: &String| db.run(&format!("DROP TRIGGER {name}"), []).map(drop))
        })?;
        model.scrub().and_then(|()| model.close())?;
        let mut head = fs::read(&donor).at(&donor)?;
        head[HEADER_COUNTS].fill(0);
        for suffix in ["", "-wal"].into_iter().filter(|suffix| sibling(path, suffix).exists()) {
            fs::copy(sibling(path, suffix), sibling(&copy, suffix)).at(&copy)?;
        }
        fs::OpenOptions::new()
            .write(true)
            .open(&copy)
            .and_then(|mut file| file.write_all(&head[..PAGE_SIZE]))
            .at(&copy)?;
        Self::wreck(&copy)
    }

    /// Adds all that can be read of another file. Only a failure to write here is an error.
    ///
    /// It reads through the other's first connection, which works even if the file has been deleted,
    /// and with no transaction, so that one damaged page does not spoil the next query.
    pub fn salvage(&self, from: &Self) -> Result<(Salvaged, Vec<Tombstone>)> {
        let connection = from.writer.lock();
        let wreck = tables(&connection);
        wreck.mend_origins();
        self.write(|db| {
            let (mut salvaged, added) = db.salvage_messages(&wreck)?;
            salvaged.lost_facts = db.salvage_facts(&wreck)?;
            db.salvage_history(&wreck)?;
            db.queue_salvaged(&wreck, &added)?;
            for (key, value) in wreck.entries("").unwrap_or_default() {
                db.run("INSERT OR REPLACE INTO ledger VALUES (?, ?)", [key, value])?;
            }
            wreck.uses().unwrap_or_default().into_iter().try_for_each(|(message, time)| db.put_use(message, time))?;
            Ok((salvaged, wreck.tombstones().unwrap_or_default()))
        })
    }
}

impl<S> Tables<'_, S> {
    fn damage(&self) -> Result<Option<String>> {
        let finding = self.one("PRAGMA integrity_check(1)", [], |row| row.get::<_, String>(0))?;
        if let Some(finding) = finding.filter(|finding| finding != "ok") {
            return Ok(finding.lines().last().map(Into::into));
        }
        if self.number("PRAGMA user_version", [])? != i64::from(FORMAT) {
            return Ok(None);
        }
        let mut model = Connection::open_in_memory().sql()?;
        migrate(&mut model, STEPS)?;
        let names = |db: &Db| db.all("SELECT name FROM sqlite_schema", [], |row| row.get::<_, String>(0));
        let present = names(&self.with(()))?;
        if let Some(missing) = names(&tables(&model))?.into_iter().find(|name| !present.contains(name)) {
            return Ok(Some(format!("{missing} is missing from its schema")));
        }
        // SQLite checks the structure of pages, not the text in them.
        for seq in self.all("SELECT seq FROM messages", [], |row| row.get(0))? {
            if self.intact_message(seq).is_none() {
                return Ok(Some("a message does not match its checksum".into()));
            }
        }
        self.each_fact(None, |_| Ok(())).map(|()| None)
    }

    fn intact_message(&self, seq: i64) -> Option<Message> {
        let digest = self.number("SELECT digest FROM messages WHERE seq = ?", [seq]).ok()?;
        self.message_at(seq).ok()?.filter(|message| message.digest() == digest)
    }

    /// No message can be read without its origin. Their index holds every column, so it can stand in for the table.
    fn mend_origins(&self) {
        let sql = "CREATE TEMP TABLE origins AS SELECT * FROM main.origins INDEXED BY sqlite_autoindex_origins_1";
        if self.all("SELECT * FROM origins NOT INDEXED", [], |_| Ok(())).is_err() {
            drop(self.connection.execute_batch(sql));
        }
        // Format 1 kept summaries and states among the facts. They are derived again.
        if self.number("PRAGMA user_version", []).is_ok_and(|format| format == 1) {
            let sql = "CREATE TEMP VIEW facts AS SELECT * FROM main.facts WHERE kind NOT IN ('summary', 'state')";
            drop(self.connection.execute_batch(sql));
        }
    }

    /// Each message's place and time, as far as the table or its index tell them, and whether that is all.
    fn census(&self) -> (BTreeMap<i64, Option<Timestamp>>, bool) {
        let (mut places, mut is_whole) = (BTreeMap::new(), false);
        for way in ["NOT INDEXED", "INDEXED BY messages_by_time"] {
            // A page that was cut short reads as blank rows, with no error.
            let mut is_legible = true;
            let note = |row: &rusqlite::Row| {
                let time = time_at(row, 1).ok();
                is_legible &= time.is_some();
                places.insert(row.get(0).sql()?, time);
                Ok(())
            };
            let has_ended = self.each(&format!("SELECT seq, time FROM messages {way}"), [], note).is_ok();
            is_whole |= has_ended && is_legible;
        }
        match self.last_seq() {
            Ok(last @ 1..=MOST_MESSAGES) if !is_whole => {
                (1..=last).for_each(|seq| _ = places.entry(seq).or_default());
                (places, true)
            }
            _ => (places, is_whole),
        }
    }

    /// Whether the messages that are left still bear a fact out.
    fn is_supported(&self, fact: &Fact) -> Result<bool> {
        let evidence = fact.sources().map(|id| self.message(id)).collect::<Result<Vec<_>>>()?;
        let grounds = fact.grounds.messages().map(|id| self.seq_of(id)).collect::<Result<Vec<_>>>()?;
        // With a message that it has words from lost, no forget could reach those words.
        Ok(!grounds.contains(&0)
            && (evidence.iter().all(Option::is_some)
                || evidence.iter().flatten().any(|message| message.text.contains(&fact.quote))))
    }

    /// The messages that a tombstone stands for: by id, or by their words and time.
    pub(crate) fn under_tombstone(&self, tombstone: &Tombstone) -> Result<Vec<Message>> {
        let sql = "SELECT seq FROM messages WHERE id = ?1 OR (digest = ?2 AND time = ?3)";
        let seqs = self.all(
            sql,
            rusqlite::params![tombstone.id.0, tombstone.digest.0, tombstone.time.as_millisecond()],
            |row| row.get(0),
        )?;
        seqs.into_iter().filter_map(|seq| self.message_at(seq).transpose()).collect()
    }

    pub fn message_ids(&self) -> Result<BTreeSet<MessageId>> {
        Ok(self.all("SELECT id FROM messages", [], |row| row.get(0).map(MessageId))?.into_iter().collect())
    }
}

impl<S> TablesMut<'_, S> {
    /// Also returns the messages that were added, each with its place in the wreck.
    fn salvage_messages(&self, wreck: &Db) -> Result<(Salvaged, Vec<(i64, MessageId)>)> {
        let (places, is_counted) = wreck.census();
        let backed_up = self.last_seq()?;
        let (mut lost, mut added, mut absent) = (Vec::new(), Vec::new(), 0);
        for (seq, time) in places {
            if let Some(message) = wreck.intact_message(seq) {
                // Places are kept, so that they still tell what an older backup lacks.
                self.run("UPDATE sqlite_sequence SET seq = max(seq, ?) WHERE name = 'messages'", [seq - 1])?;
                let admission = Admission { skip_extraction: true, ..Default::default() };
                added.extend(self.add_message(&message, admission)?.then_some((seq, message.id)));
            } else if seq > backed_up {
                match wreck.number("SELECT count(*) FROM messages WHERE seq = ?", [seq]) {
                    Ok(0) if time.is_none() => absent += 1,
                    _ => lost.push(time),
                }
            }
        }
        // A row that is not there was either deleted or blanked, and only a tombstone tells which.
        let forgotten = wreck.tombstones().unwrap_or_default().len().saturating_sub(self.tombstones()?.len());
        let is_counted = is_counted && absent <= forgotten;
        Ok((Salvaged { saved: added.len(), lost, is_counted, lost_facts: None }, added))
    }

    /// Takes over the wreck's facts and links, which hold the pins, verdicts and corrections since the backup.
    fn salvage_facts(&self, wreck: &Db) -> Result<Option<usize>> {
        let mut facts = Vec::new();
        let is_whole = wreck
            .each_fact(None, |fact| {
                facts.push(fact);
                Ok(())
            })
            .is_ok();
        let mut known: BTreeSet<FactId> = facts.iter().map(|fact| fact.id).collect();
        let mut lost = Some(0);
        if is_whole {
            let own = self.all("SELECT id FROM facts", [], |row| row.get(0).map(FactId))?;
            own.into_iter()
                .filter(|id| !known.contains(id))
                .try_for_each(|id| self.delete_fact(id).and_then(|()| self.unlog(id)))?;
        } else {
            let listed = wreck.all("SELECT id FROM facts", [], |row| row.get(0).map(FactId));
            lost = listed.is_ok().then_some(0);
            for id in listed.unwrap_or_default().into_iter().filter(|&id| known.insert(id)) {
                match wreck.fact(id, None) {
                    Ok(Some(fact)) => facts.push(fact),
                    _ if self.fact(id, None)?.is_none() => lost = lost.map(|count| count + 1),
                    _ => {}
                }
            }
        }
        for fact in &facts {
            if self.is_supported(fact)? && self.fact(fact.id, None)?.as_ref() != Some(fact) {
                self.put_fact(fact)?;
            }
        }
        for fact in &facts {
            if let Ok(links) = wreck.links_from(fact.id) {
                self.run("DELETE FROM links WHERE from_fact = ?", [fact.id.0])?;
                links.iter().try_for_each(|link| self.put_link(link).map(drop))?;
            }
        }
        Ok(lost)
    }

    /// The summaries and the log, as far as they can be read and their facts are here.
    fn salvage_history(&self, wreck: &Db) -> Result<()> {
        wreck.summaries(None).unwrap_or_default().iter().try_for_each(|summary| self.put_summary(summary).map(drop))?;
        let vetoes =
            wreck.all("SELECT * FROM vetoes", [], |row| Ok((MessageId(row.get(0)?), row.get(1)?..row.get(2)?)));
        vetoes.unwrap_or_default().into_iter().try_for_each(|(message, span)| self.put_veto(message, span))?;
        let mut lines = Vec::new();
        if wreck
            .each_logged(None, |line| {
                lines.push(line);
                true
            })
            .is_ok()
            && !lines.is_empty()
        {
            self.run("DELETE FROM log", [])?;
            for line in lines.into_iter().rev() {
                let facts = [line.fact].into_iter().chain(line.effect.other());
                if line.evidence.map_or(Ok(1), |message| self.seq_of(message))? > 0 {
                    self.add_logged(line)?;
                }
                facts.into_iter().try_for_each(|fact| self.unlog(fact))?;
            }
        }
        Ok(())
    }

    /// Queues extraction for the added messages that came without facts, and review where it was still due.
    fn queue_salvaged(&self, wreck: &Db, added: &[(i64, MessageId)]) -> Result<()> {
        let unreviewed = wreck.queued(Stage::Review).map(BTreeMap::from_iter);
        for &(old_seq, id) in added {
            if !self
                .message(id)?
                .is_some_and(|message| message.trusted && matches!(message.role, Role::User | Role::Assistant))
            {
                continue;
            }
            let seq = self.seq_of(id)?;
            let has_facts = !self.facts_citing(id)?.is_empty();
            if !has_facts {
                self.enqueue(Stage::Extract, seq, Some(Timestamp::UNIX_EPOCH))?;
            }
            // What a model had written of it can only be written again.
            let has_lost = !has_facts && wreck.facts_citing(id).map_or(true, |facts| !facts.is_empty());
            let queued = unreviewed.as_ref().map_or(Some(&true), |queued| queued.get(&old_seq));
            if let Some(&waits) = queued.or(has_lost.then_some(&true)) {
                self.enqueue(Stage::Review, seq, (!waits).then_some(Timestamp::UNIX_EPOCH))?;
            }
        }
        Ok(())
    }
}
