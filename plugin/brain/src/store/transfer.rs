//! What an import asks of the brain.

use jiff::Timestamp;
use rusqlite::params;

use super::Db;
use crate::{Message, MessageId, Result};

impl Db<'_> {
    /// Whether this message was forgotten, or its words were: as said at a time, or at any.
    pub fn is_forgotten(&self, message: &Message, said: Option<Timestamp>) -> Result<bool> {
        let sql = "SELECT EXISTS (SELECT 1 FROM forgotten WHERE id = ?1)
            OR EXISTS (SELECT 1 FROM forgotten WHERE digest = ?2 AND time = coalesce(?3, time))";
        Ok(self.number(sql, params![message.id, message.digest(), said.map(Timestamp::as_millisecond)])? == 1)
    }

    pub fn has_or_forgot(&self, id: MessageId) -> Result<bool> {
        let sql =
            "SELECT EXISTS (SELECT 1 FROM messages WHERE id = ?1) OR EXISTS (SELECT 1 FROM forgotten WHERE id = ?1)";
        Ok(self.number(sql, [id])? == 1)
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

    /// Notes that the file that a message came from has a new name.
    pub fn move_message(&self, id: MessageId, source: &str) -> Result<()> {
        self.run("UPDATE messages SET source = ? WHERE id = ?", params![source, id]).map(drop)
    }
}
