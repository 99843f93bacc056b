//! Bookkeeping: what was forgotten, what was last used, and small named values.

use causeway_core::{MessageId, Result, Tombstone};
use jiff::Timestamp;
use rusqlite::params;
use serde::{Serialize, de::DeserializeOwned};

use super::{Tables, TablesMut, json, time, time_at};

impl<S> Tables<'_, S> {
    pub fn tombstones(&self) -> Result<Vec<Tombstone>> {
        self.all("SELECT * FROM forgotten", [], |row| {
            let id = |column| row.get(column).map(MessageId);
            Ok(Tombstone { id: id("id")?, digest: id("digest")?, time: time(row.get("time")?)?, turn: id("turn")? })
        })
    }

    pub fn is_forgotten_turn(&self, turn: MessageId) -> Result<bool> {
        Ok(self.number("SELECT EXISTS (SELECT 1 FROM forgotten WHERE turn = ?)", [turn.0])? == 1)
    }

    /// When each message last reached an anchor.
    pub fn uses(&self) -> Result<Vec<(MessageId, Timestamp)>> {
        self.all("SELECT * FROM uses", [], |row| Ok((MessageId(row.get(0)?), time_at(row, 1)?)))
    }

    pub fn entry<T: DeserializeOwned>(&self, key: &str) -> Result<Option<T>> {
        let value = self.one("SELECT value FROM ledger WHERE key = ?", [key], |row| row.get::<_, String>(0))?;
        Ok(value.and_then(|value| serde_json::from_str(&value).ok()))
    }

    /// The keys that start with a prefix, with their values as JSON text.
    pub fn entries(&self, prefix: &str) -> Result<Vec<(String, String)>> {
        self.all("SELECT * FROM ledger WHERE key BETWEEN ?1 AND ?1 || char(0x10ffff)", [prefix], |row| row.try_into())
    }
}

impl<S> TablesMut<'_, S> {
    pub fn put_tombstone(&self, tombstone: &Tombstone) -> Result<()> {
        let Tombstone { id, digest, time, turn } = tombstone;
        self.run(
            "INSERT OR IGNORE INTO forgotten VALUES (?, ?, ?, ?)",
            params![id.0, digest.0, time.as_millisecond(), turn.0],
        )
        .map(drop)
    }

    pub fn put_use(&self, message: MessageId, time: Timestamp) -> Result<()> {
        let sql =
            "INSERT INTO uses SELECT id, ?2 FROM messages WHERE id = ?1 ON CONFLICT DO UPDATE SET time = max(time, ?2)";
        self.run(sql, params![message.0, time.as_millisecond()]).map(drop)
    }

    pub fn put_entry(&self, key: &str, value: &impl Serialize) -> Result<()> {
        self.run("INSERT OR REPLACE INTO ledger VALUES (?, ?)", [key, &json(value)]).map(drop)
    }

    pub fn delete_entry(&self, key: &str) -> Result<()> {
        self.run("DELETE FROM ledger WHERE key = ?", [key]).map(drop)
    }
}
