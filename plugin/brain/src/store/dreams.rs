//! What dreams ask of messages: how many, how lately used, and what was observed of runs.

use std::ops::Range;

use jiff::Timestamp;
use rusqlite::params;

use super::{Db, json, time_at};
use crate::{MessageId, Result};

const OF_ORIGINS: &str = "origin IN (SELECT value FROM json_each(?1))";

impl Db<'_> {
    pub fn first_message_time(&self) -> Result<Option<Timestamp>> {
        self.one("SELECT time FROM messages ORDER BY time LIMIT 1", [], |row| time_at(row, 0))
    }

    /// Leaves out what Causeway itself observed.
    pub fn count_said(&self, origins: &[i64], times: Range<Timestamp>) -> Result<usize> {
        let sql = format!(
            "SELECT count(*) FROM messages WHERE {OF_ORIGINS} AND time >= ?2 AND time < ?3 AND role != 'observer'"
        );
        let range = params![json(&origins), times.start.as_millisecond(), times.end.as_millisecond()];
        Ok(self.number(&sql, range)? as usize)
    }

    /// When each message was said that is older than a time, and has reached an anchor since.
    pub fn revived_since(&self, origins: &[i64], since: Timestamp) -> Result<Vec<Timestamp>> {
        let sql = format!(
            "SELECT m.time FROM uses u CROSS JOIN messages m ON m.id = u.message
             WHERE u.time >= ?2 AND m.time < ?2 AND +{OF_ORIGINS} AND m.role != 'observer'"
        );
        self.all(&sql, params![json(&origins), since.as_millisecond()], |row| time_at(row, 0))
    }

    /// The observations that carry an id, newest first.
    pub fn observed(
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
        self.all(&sql, range, |row| Ok((row.get(0)?, time_at(row, 1)?)))
    }
}
