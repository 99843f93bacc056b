//! Messages and their origins.

use std::ops::Range;

use causeway_core::{Message, MessageId, Origin, Place, Result, Role};
use jiff::{SignedDuration, Timestamp};
use rusqlite::{Row, params};
use serde::{Deserialize, Serialize};

use super::{Sql, Tables, TablesMut, backlog::Stage, json, named, time, time_at};

const SELECT: &str = "SELECT m.*, agent, channel, chat, sender FROM messages m JOIN origins o ON o.id = m.origin";
const OF_ORIGINS: &str = "origin IN (SELECT value FROM json_each(?1))";

/// In the `trusted` column, beside 0 and 1.
const OPAQUE: i64 = 2;

/// How a new message is to be treated.
#[derive(Clone, Copy, Debug, Default)]
pub struct Admission {
    /// It repeats a message of another source that has the same words within this time.
    pub twin_within: Option<SignedDuration>,
    /// Review it without being asked.
    pub review: bool,
    /// Its facts come with it.
    pub skip_extraction: bool,
}

#[derive(Serialize, Deserialize)]
struct MessageRow {
    id: i64,
    origin: i64,
    project: Option<String>,
    session: String,
    turn: i64,
    time: i64,
    role: Role,
    speaker: String,
    trusted: i64,
    source: String,
    source_id: Option<String>,
    digest: i64,
    text: String,
}

pub(super) fn origin(row: &Row) -> rusqlite::Result<Origin> {
    let (channel, chat, sender): (String, String, String) = (row.get("channel")?, row.get("chat")?, row.get("sender")?);
    let place = match (channel.is_empty(), chat.is_empty()) {
        (true, _) => Place::Local,
        (false, true) => Place::Direct { channel, sender },
        (false, false) => Place::Group { channel, chat, sender },
    };
    Ok(Origin { agent: row.get("agent")?, place })
}

fn key(origin: &Origin) -> [&str; 4] {
    match &origin.place {
        Place::Local => [&origin.agent, "", "", ""],
        Place::Direct { channel, sender } => [&origin.agent, channel, "", sender],
        Place::Group { channel, chat, sender } => [&origin.agent, channel, chat, sender],
    }
}

fn message(row: &Row) -> rusqlite::Result<Message> {
    let MessageRow { id, project, session, turn, time: said, role, speaker, trusted, source, source_id, text, .. } =
        named(row)?;
    let (id, turn, time, origin) = (MessageId(id), MessageId(turn), time(said)?, origin(row)?);
    let (trusted, opaque) = (trusted != 0, trusted == OPAQUE);
    Ok(Message { id, origin, project, session, turn, time, role, speaker, trusted, opaque, source, source_id, text })
}

impl<S> Tables<'_, S> {
    pub fn origins(&self) -> Result<Vec<(i64, Origin)>> {
        self.all("SELECT id, agent, channel, chat, sender FROM origins ORDER BY id", [], |row| {
            Ok((row.get(0)?, origin(row)?))
        })
    }

    /// Those of one direct chat or group, given as `channel:id`.
    pub(crate) fn origins_named(&self, identity: &str) -> Result<Vec<(i64, Origin)>> {
        let sql = "SELECT id, agent, channel, chat, sender FROM origins
            WHERE channel || ':' || iif(chat = '', sender, chat) = ? ORDER BY id";
        self.all(sql, [identity], |row| Ok((row.get(0)?, origin(row)?)))
    }

    pub fn agents(&self) -> Result<Vec<String>> {
        self.all("SELECT DISTINCT agent FROM origins ORDER BY agent", [], |row| row.get(0))
    }

    /// 0 for one that has no messages.
    fn origin_id(&self, origin: &Origin) -> Result<i64> {
        self.number("SELECT id FROM origins WHERE (agent, channel, chat, sender) = (?, ?, ?, ?)", key(origin))
    }

    /// Whether the message is already stored, or was forgotten.
    pub fn knows(&self, message: &Message, admission: Admission) -> Result<bool> {
        let time = message.time.as_millisecond();
        let slack = admission.twin_within.map(|window| window.as_millis() as i64);
        let sql =
            "SELECT EXISTS (SELECT 1 FROM messages WHERE id = ?1) OR EXISTS (SELECT 1 FROM forgotten WHERE id = ?1)
            OR EXISTS (SELECT 1 FROM forgotten WHERE digest = ?2 AND abs(time - ?3) <= coalesce(?4, 0))
            OR EXISTS (SELECT 1 FROM messages WHERE digest = ?2 AND time BETWEEN ?3 - ?4 AND ?3 + ?4 AND source != ?5)";
        Ok(self.number(sql, params![message.id.0, message.digest(), time, slack, message.source])? == 1)
    }

    /// In the order of storing.
    pub fn turns(&self) -> Result<Vec<MessageId>> {
        self.all("SELECT turn FROM messages GROUP BY turn ORDER BY min(seq)", [], |row| row.get(0).map(MessageId))
    }

    /// When the last stored message of a source was said.
    pub fn last_said_in(&self, source: &str) -> Result<Option<Timestamp>> {
        let sql = "SELECT time FROM messages WHERE seq = (SELECT max(seq) FROM messages WHERE source = ?)";
        self.one(sql, [source], |row| time_at(row, 0))
    }

    pub fn message(&self, id: MessageId) -> Result<Option<Message>> {
        self.one(&format!("{SELECT} WHERE m.id = ?"), [id.0], message)
    }

    pub(crate) fn origin_of(&self, message: MessageId) -> Result<Option<Origin>> {
        self.one("SELECT o.* FROM messages m JOIN origins o ON o.id = m.origin WHERE m.id = ?", [message.0], origin)
    }

    /// What Causeway itself observed, oldest first.
    pub(crate) fn observations(&self, origins: &[i64], times: Range<Timestamp>) -> Result<Vec<Message>> {
        let sql = format!(
            "{SELECT} WHERE {OF_ORIGINS} AND time >= ?2 AND time < ?3 AND role = 'observer' ORDER BY time, seq"
        );
        self.all(&sql, params![json(&origins), times.start.as_millisecond(), times.end.as_millisecond()], message)
    }

    /// By its place in the order of storing, which is how the backlog names it.
    pub fn message_at(&self, seq: i64) -> Result<Option<Message>> {
        self.one(&format!("{SELECT} WHERE m.seq = ?"), [seq], message)
    }

    pub fn seq_of(&self, id: MessageId) -> Result<i64> {
        self.number("SELECT seq FROM messages WHERE id = ?", [id.0])
    }

    /// The highest place ever given out.
    pub fn last_seq(&self) -> Result<i64> {
        self.number("SELECT seq FROM sqlite_sequence WHERE name = 'messages'", [])
    }

    pub fn turn(&self, turn: MessageId) -> Result<Vec<Message>> {
        self.all(&format!("{SELECT} WHERE m.turn = ? ORDER BY m.seq"), [turn.0], message)
    }

    /// The latest messages that the same origin has in this session, in the day up to a time. Oldest first.
    pub fn messages_before(
        &self,
        origin: &Origin,
        session: &str,
        time: Timestamp,
        most: usize,
    ) -> Result<Vec<Message>> {
        let sql = format!(
            "{SELECT} WHERE m.origin = ?1 AND m.time BETWEEN ?2 - 86400000 AND ?2 AND m.session = ?3
             ORDER BY m.time DESC, m.seq DESC LIMIT ?4"
        );
        let found = self.all(&sql, params![self.origin_id(origin)?, time.as_millisecond(), session, most], message)?;
        Ok(found.into_iter().rev().collect())
    }

    pub fn message_before(&self, origin: &Origin, session: &str, time: Timestamp) -> Result<Option<Message>> {
        Ok(self.messages_before(origin, session, time, 1)?.pop())
    }

    /// Those of these origins that have some words, in any case of ASCII letters.
    pub(crate) fn messages_with(&self, origins: &[i64], words: &str) -> Result<Vec<Message>> {
        let sql = format!("{SELECT} WHERE {OF_ORIGINS} AND instr(lower(text), lower(?2))");
        self.all(&sql, params![json(&origins), words], message)
    }

    /// The first two ids in a range.
    pub(crate) fn ids_between(&self, origins: &[i64], ids: Range<i64>) -> Result<Vec<MessageId>> {
        let sql = format!("SELECT id FROM messages WHERE +{OF_ORIGINS} AND id >= ?2 AND id < ?3 LIMIT 2");
        self.all(&sql, params![json(&origins), ids.start, ids.end], |row| row.get(0).map(MessageId))
    }

    pub fn messages_from(&self, source: &str) -> Result<Vec<Message>> {
        self.all(&format!("{SELECT} WHERE m.source = ? ORDER BY m.seq"), [source], message)
    }

    /// Newest first.
    pub fn messages_given_as(&self, source: &str, source_id: &str) -> Result<Vec<Message>> {
        self.all(
            &format!("{SELECT} WHERE m.source = ? AND m.source_id = ? ORDER BY m.seq DESC"),
            [source, source_id],
            message,
        )
    }

    /// Visits the messages of these origins in a time range, newest first, until `visit` returns false.
    pub fn each_message_between(
        &self,
        origins: &[i64],
        times: std::ops::RangeInclusive<Timestamp>,
        mut visit: impl FnMut(Message) -> bool,
    ) -> Result<()> {
        let sql = "SELECT seq FROM messages WHERE origin IN (SELECT value FROM json_each(?)) AND time BETWEEN ? AND ?
            ORDER BY time DESC, seq DESC";
        let range = params![json(&origins), times.start().as_millisecond(), times.end().as_millisecond()];
        for seq in self.all(sql, range, |row| row.get(0))? {
            if !self.message_at(seq)?.is_none_or(&mut visit) {
                break;
            }
        }
        Ok(())
    }

    pub fn first_message_time(&self) -> Result<Option<Timestamp>> {
        self.one("SELECT time FROM messages ORDER BY time LIMIT 1", [], |row| time_at(row, 0))
    }

    /// Leaves out what Causeway itself observed.
    pub(crate) fn count_said(&self, origins: &[i64], times: Range<Timestamp>) -> Result<usize> {
        let sql = format!(
            "SELECT count(*) FROM messages WHERE {OF_ORIGINS} AND time >= ?2 AND time < ?3 AND role != 'observer'"
        );
        let range = params![json(&origins), times.start.as_millisecond(), times.end.as_millisecond()];
        Ok(self.number(&sql, range)? as usize)
    }

    /// When each message was said that is older than a time, and has reached an anchor since.
    pub(crate) fn revived_since(&self, origins: &[i64], since: Timestamp) -> Result<Vec<Timestamp>> {
        let sql = format!(
            "SELECT m.time FROM uses u CROSS JOIN messages m ON m.id = u.message
             WHERE u.time >= ?2 AND m.time < ?2 AND +{OF_ORIGINS} AND m.role != 'observer'"
        );
        self.all(&sql, params![json(&origins), since.as_millisecond()], |row| time_at(row, 0))
    }

    /// The observations that carry an id, newest first.
    pub(crate) fn observed(
        &self,
        origins: &[i64],
        source_id: &str,
        times: Range<Timestamp>,
    ) -> Result<Vec<(MessageId, Timestamp)>> {
        let sql = format!(
            "SELECT id, time FROM messages WHERE {OF_ORIGINS} AND time >= ?2 AND time < ?3
             AND role = 'observer' AND source_id = ?4 ORDER BY time DESC, seq DESC"
        );
        let range = params![json(&origins), times.start.as_millisecond(), times.end.as_millisecond(), source_id];
        self.all(&sql, range, |row| Ok((MessageId(row.get(0)?), time_at(row, 1)?)))
    }

    /// Whether this message was forgotten, or its words were: as said at a time, or at any.
    pub fn is_forgotten(&self, message: &Message, said: Option<Timestamp>) -> Result<bool> {
        let sql = "SELECT EXISTS (SELECT 1 FROM forgotten WHERE id = ?1)
            OR EXISTS (SELECT 1 FROM forgotten WHERE digest = ?2 AND time = coalesce(?3, time))";
        Ok(self.number(sql, params![message.id.0, message.digest(), said.map(Timestamp::as_millisecond)])? == 1)
    }

    pub fn has_or_forgot(&self, id: MessageId) -> Result<bool> {
        let sql =
            "SELECT EXISTS (SELECT 1 FROM messages WHERE id = ?1) OR EXISTS (SELECT 1 FROM forgotten WHERE id = ?1)";
        Ok(self.number(sql, [id.0])? == 1)
    }

    pub fn has_tombstones(&self) -> Result<bool> {
        Ok(self.number("SELECT EXISTS (SELECT 1 FROM forgotten)", [])? == 1)
    }

    pub fn has_facts(&self) -> Result<bool> {
        Ok(self.number("SELECT EXISTS (SELECT 1 FROM facts)", [])? == 1)
    }

    /// The sources that hold the same words, those nearest in time first.
    pub fn sources_saying(&self, message: &Message) -> Result<Vec<String>> {
        let sql = "SELECT source FROM messages WHERE digest = ? GROUP BY 1 ORDER BY min(abs(time - ?)) LIMIT 8";
        self.all(sql, params![message.digest(), message.time.as_millisecond()], |row| row.get(0))
    }

    /// Visits every message of every audience, in the order of storing.
    pub fn each_message(&self, mut visit: impl FnMut(Message) -> Result<()>) -> Result<()> {
        self.each(&format!("{SELECT} ORDER BY m.seq"), [], |row| visit(message(row).sql()?))
    }
}

impl<S> TablesMut<'_, S> {
    /// Stores and indexes a message, and queues the work that follows. False if it was known.
    pub fn add_message(&self, message: &Message, admission: Admission) -> Result<bool> {
        if self.knows(message, admission)? {
            return Ok(false);
        }
        let Message {
            id,
            project,
            session,
            turn,
            time,
            role,
            speaker,
            trusted,
            opaque,
            source,
            source_id,
            text,
            origin: _,
        } = message.clone();
        self.run(
            "INSERT OR IGNORE INTO origins (agent, channel, chat, sender) VALUES (?, ?, ?, ?)",
            key(&message.origin),
        )?;
        let (origin, time) = (self.origin_id(&message.origin)?, time.as_millisecond());
        let (id, turn, digest, trusted) =
            (id.0, turn.0, message.digest(), if trusted && opaque { OPAQUE } else { trusted.into() });
        let row = MessageRow {
            id,
            origin,
            project,
            session,
            turn,
            time,
            role,
            speaker,
            trusted,
            source,
            source_id,
            digest,
            text,
        };
        self.insert("messages", &row, false)?;
        let seq = self.connection.last_insert_rowid();
        self.index_message(message)?;
        if message.trusted && matches!(role, Role::User | Role::Assistant) && !admission.skip_extraction {
            self.enqueue(Stage::Extract, seq, Some(Timestamp::UNIX_EPOCH))?;
            self.enqueue(Stage::Review, seq, admission.review.then_some(Timestamp::UNIX_EPOCH))?;
        }
        Ok(true)
    }

    /// Gives a stored message other words.
    pub fn rewrite_message(&self, message: &Message) -> Result<()> {
        let Some(old) = self.message(message.id)? else { return Ok(()) };
        self.move_vetoes(message.id, &old.text, &message.text)?;
        let sql = "UPDATE messages SET text = ?, digest = ? WHERE id = ?";
        self.run(sql, params![message.text, message.digest(), message.id.0])?;
        self.run("DELETE FROM parts WHERE message = ?", [message.id.0])?;
        self.index_message(message)?;
        self.facts_citing(message.id)?
            .into_iter()
            .try_for_each(|id| self.fact(id, None)?.iter().try_for_each(|fact| self.index_fact(fact)))
    }

    /// A sender's id can be a phone number, so it goes with their last message.
    pub fn delete_unused_origins(&self) -> Result<()> {
        self.run("DELETE FROM origins WHERE NOT EXISTS (SELECT 1 FROM messages WHERE origin = origins.id)", [])
            .map(drop)
    }

    /// Its facts must be gone first.
    pub(crate) fn delete_message(&self, id: MessageId) -> Result<()> {
        self.run("DELETE FROM messages WHERE id = ?", [id.0]).map(drop)
    }

    /// Notes that the file that a message came from has a new name.
    pub fn move_message(&self, id: MessageId, source: &str) -> Result<()> {
        self.run("UPDATE messages SET source = ? WHERE id = ?", params![source, id.0]).map(drop)
    }
}
