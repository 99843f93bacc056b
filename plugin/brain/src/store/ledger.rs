//! Bookkeeping: what was forgotten, what was last used, and small named values.

use jiff::Timestamp;
use rusqlite::params;
use serde::{Deserialize, Serialize, de::DeserializeOwned};

use super::{Db, json, time_at};
use crate::{Message, MessageId, Result};

/// What is kept of a forgotten message, so that it cannot come back.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Tombstone {
    pub id: MessageId,
    /// A hash of its words, which looks like an id so that JSON readers keep all its digits.
    pub digest: MessageId,
    pub time: Timestamp,
    pub turn: MessageId,
}

impl Tombstone {
    pub fn of(message: &Message) -> Self {
        Self { id: message.id, digest: MessageId(message.digest()), time: message.time, turn: message.turn }
    }
}

impl Db<'_> {
    pub fn put_tombstone(&self, tombstone: &Tombstone) -> Result<()> {
        let Tombstone { id, digest, time, turn } = tombstone;
        self.run(
            "INSERT OR IGNORE INTO forgotten VALUES (?, ?, ?, ?)",
            params![id, digest, time.as_millisecond(), turn],
        )
        .map(drop)
    }

    pub fn tombstones(&self) -> Result<Vec<Tombstone>> {
        self.all("SELECT * FROM forgotten", [], |row| {
            Ok(Tombstone { id: row.get(0)?, digest: row.get(1)?, time: time_at(row, 2)?, turn: row.get(3)? })
        })
    }

    pub fn is_forgotten_turn(&self, turn: MessageId) -> Result<bool> {
        Ok(self.number("SELECT EXISTS (SELECT 1 FROM forgotten WHERE turn = ?)", [turn])? == 1)
    }

    pub fn put_use(&self, message: MessageId, time: Timestamp) -> Result<()> {
        let sql =
            "INSERT INTO uses SELECT id, ?2 FROM messages WHERE id = ?1 ON CONFLICT DO UPDATE SET time = max(time, ?2)";
        self.run(sql, params![message, time.as_millisecond()]).map(drop)
    }

    /// When each message last reached an anchor.
    pub fn uses(&self) -> Result<Vec<(MessageId, Timestamp)>> {
        self.all("SELECT * FROM uses", [], |row| Ok((row.get(0)?, time_at(row, 1)?)))
    }

    pub fn entry<T: DeserializeOwned>(&self, key: &str) -> Result<Option<T>> {
        let value = self.one("SELECT value FROM ledger WHERE key = ?", [key], |row| row.get::<_, String>(0))?;
        Ok(value.and_then(|value| serde_json::from_str(&value).ok()))
    }

    pub fn put_entry(&self, key: &str, value: &impl Serialize) -> Result<()> {
        self.run("INSERT OR REPLACE INTO ledger VALUES (?, ?)", [key, &json(value)]).map(drop)
    }

    pub fn delete_entry(&self, key: &str) -> Result<()> {
        self.run("DELETE FROM ledger WHERE key = ?", [key]).map(drop)
    }

    /// The keys that start with a prefix, with their values as JSON text.
    pub fn entries(&self, prefix: &str) -> Result<Vec<(String, String)>> {
        self.all("SELECT * FROM ledger WHERE key BETWEEN ?1 AND ?1 || char(0x10ffff)", [prefix], |row| row.try_into())
    }
}
