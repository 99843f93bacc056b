//! Messages and their origins.

use jiff::{SignedDuration, Timestamp};
use rusqlite::{Row, params};

use super::{Db, Stage, json, time_at};
use crate::{Message, MessageId, Origin, Place, Result, Role};

const SELECT: &str = "SELECT m.id, o.agent, o.channel, o.chat, o.sender, m.project, m.session, m.turn, m.time, m.role,
    m.speaker, m.trusted, m.source, m.source_id, m.text FROM messages m JOIN origins o ON o.id = m.origin";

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

fn origin_at(row: &Row, first: usize) -> rusqlite::Result<Origin> {
    let (channel, chat, sender): (String, String, String) =
        (row.get(first + 1)?, row.get(first + 2)?, row.get(first + 3)?);
    let place = match (channel.is_empty(), chat.is_empty()) {
        (true, _) => Place::Local,
        (false, true) => Place::Direct { channel, sender },
        (false, false) => Place::Group { channel, chat, sender },
    };
    Ok(Origin { agent: row.get(first)?, place })
}

fn key(origin: &Origin) -> [&str; 4] {
    match &origin.place {
        Place::Local => [&origin.agent, "", "", ""],
        Place::Direct { channel, sender } => [&origin.agent, channel, "", sender],
        Place::Group { channel, chat, sender } => [&origin.agent, channel, chat, sender],
    }
}

fn message(row: &Row) -> rusqlite::Result<Message> {
    Ok(Message {
        id: row.get(0)?,
        origin: origin_at(row, 1)?,
        project: row.get(5)?,
        session: row.get(6)?,
        turn: row.get(7)?,
        time: time_at(row, 8)?,
        role: row.get(9)?,
        speaker: row.get(10)?,
        trusted: row.get(11)?,
        opaque: row.get::<_, i64>(11)? == OPAQUE,
        source: row.get(12)?,
        source_id: row.get(13)?,
        text: row.get(14)?,
    })
}

impl Message {
    /// Recognises the same words under another id.
    pub(super) fn digest(&self) -> i64 {
        crate::id::digest(&[
            &self.origin.agent,
            &self.origin.identity().unwrap_or_default(),
            self.role.into(),
            &self.text,
        ])
    }
}

impl Db<'_> {
    pub fn origins(&self) -> Result<Vec<(i64, Origin)>> {
        self.all("SELECT id, agent, channel, chat, sender FROM origins ORDER BY id", [], |row| {
            Ok((row.get(0)?, origin_at(row, 1)?))
        })
    }

    /// Those of one direct chat or group, given as `channel:id`.
    pub fn origins_named(&self, identity: &str) -> Result<Vec<(i64, Origin)>> {
        let sql = "SELECT id, agent, channel, chat, sender FROM origins
            WHERE channel || ':' || iif(chat = '', sender, chat) = ? ORDER BY id";
        self.all(sql, [identity], |row| Ok((row.get(0)?, origin_at(row, 1)?)))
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
        Ok(self.number(sql, params![message.id, message.digest(), time, slack, message.source])? == 1)
    }

    /// Stores and indexes a message, and queues the work that follows. False if it was known.
    pub fn add_message(&self, message: &Message, admission: Admission) -> Result<bool> {
        if self.knows(message, admission)? {
            return Ok(false);
        }
        let Message { id, project, session, turn, role, speaker, trusted, source, source_id, text, .. } = message;
        self.run(
            "INSERT OR IGNORE INTO origins (agent, channel, chat, sender) VALUES (?, ?, ?, ?)",
            key(&message.origin),
        )?;
        let (origin, time) = (self.origin_id(&message.origin)?, message.time.as_millisecond());
        let trust = if *trusted && message.opaque { OPAQUE } else { i64::from(*trusted) };
        self.run(
            "INSERT INTO messages (id, origin, project, session, turn, time, role, speaker, trusted, source, source_id, digest, text)
             VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
            params![id, origin, project, session, turn, time, role, speaker, trust, source, source_id, message.digest(), text],
        )?;
        let seq = self.0.last_insert_rowid();
        self.index_message(message)?;
        if *trusted && matches!(role, Role::User | Role::Assistant) && !admission.skip_extraction {
            self.enqueue(Stage::Extract, seq, Some(Timestamp::UNIX_EPOCH))?;
            self.enqueue(Stage::Review, seq, admission.review.then_some(Timestamp::UNIX_EPOCH))?;
        }
        Ok(true)
    }

    /// Gives a stored message other words.
    pub fn rewrite_message(&self, message: &Message) -> Result<()> {
        let sql = "UPDATE messages SET text = ?, digest = ? WHERE id = ?";
        self.run(sql, params![message.text, message.digest(), message.id])?;
        self.run("DELETE FROM parts WHERE message = ?", [message.id])?;
        self.index_message(message)
    }

    /// In the order of storing.
    pub fn turns(&self) -> Result<Vec<MessageId>> {
        self.all("SELECT turn FROM messages GROUP BY turn ORDER BY min(seq)", [], |row| row.get(0))
    }

    /// When the last stored message of a source was said.
    pub fn last_said_in(&self, source: &str) -> Result<Option<Timestamp>> {
        let sql = "SELECT time FROM messages WHERE seq = (SELECT max(seq) FROM messages WHERE source = ?)";
        self.one(sql, [source], |row| time_at(row, 0))
    }

    /// A sender's id can be a phone number, so it goes with their last message.
    pub fn delete_unused_origins(&self) -> Result<()> {
        self.run("DELETE FROM origins WHERE NOT EXISTS (SELECT 1 FROM messages WHERE origin = origins.id)", [])
            .map(drop)
    }

    /// Its facts must be gone first.
    pub fn delete_message(&self, id: MessageId) -> Result<()> {
        self.run("DELETE FROM messages WHERE id = ?", [id]).map(drop)
    }

    pub fn message(&self, id: MessageId) -> Result<Option<Message>> {
        self.one(&format!("{SELECT} WHERE m.id = ?"), [id], message)
    }

    /// By its place in the order of storing, which is how the backlog names it.
    pub fn message_at(&self, seq: i64) -> Result<Option<Message>> {
        self.one(&format!("{SELECT} WHERE m.seq = ?"), [seq], message)
    }

    pub fn seq_of(&self, id: MessageId) -> Result<i64> {
        self.number("SELECT seq FROM messages WHERE id = ?", [id])
    }

    /// The highest place ever given out.
    pub fn last_seq(&self) -> Result<i64> {
        self.number("SELECT seq FROM sqlite_sequence WHERE name = 'messages'", [])
    }

    pub fn turn(&self, turn: MessageId) -> Result<Vec<Message>> {
        self.all(&format!("{SELECT} WHERE m.turn = ? ORDER BY m.seq"), [turn], message)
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

    /// Visits every message of every audience, in the order of storing.
    pub fn each_message(&self, mut visit: impl FnMut(Message) -> Result<()>) -> Result<()> {
        self.each(&format!("{SELECT} ORDER BY m.seq"), [], |row| visit(message(row)?))
    }
}
