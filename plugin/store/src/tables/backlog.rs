//! Work that waits. It is queued in the transaction that causes it, so a crash loses none.

use causeway_core::{Result, named_enum};
use jiff::Timestamp;
use rusqlite::params;

use super::{Tables, TablesMut};

named_enum! {
    pub enum Stage {
        /// Items are parts.
        Embed,
        /// Items are messages, by their place in the order of storing.
        Extract,
        /// Items are as for `Extract`.
        Review,
        /// Items are facts that changed since the last dream.
        Dream,
        /// Items are summaries that a model may word better.
        Rewrite,
    }
}

/// Whether an item to review, or the first message of a summary to rewrite, is the agent's that `?2` names.
const IS_AGENTS: &str = "?2 = (SELECT agent FROM origins WHERE id = iif(stage = 'rewrite',
    (SELECT origin FROM covers JOIN evidence USING (fact) WHERE summary = item ORDER BY time, message), (SELECT origin FROM messages WHERE seq = item)))";

impl rusqlite::ToSql for Stage {
    fn to_sql(&self) -> rusqlite::Result<rusqlite::types::ToSqlOutput<'_>> {
        Ok(<&str>::from(self).into())
    }
}

impl<S> Tables<'_, S> {
    pub fn is_queued(&self, stage: Stage, item: i64) -> Result<bool> {
        Ok(self.number("SELECT EXISTS (SELECT 1 FROM backlog WHERE stage = ? AND item = ?)", params![stage, item])?
            == 1)
    }

    /// The first items that are due by a time.
    pub fn due(&self, stage: Stage, now: Timestamp, most: usize) -> Result<Vec<i64>> {
        let sql = "SELECT item FROM backlog WHERE stage = ? AND due <= ? ORDER BY item LIMIT ?";
        self.all(sql, params![stage, now.as_millisecond(), i64::try_from(most).unwrap_or(-1)], |row| row.get(0))
    }

    /// As `due`, for what was said to one agent.
    pub fn due_of(&self, stage: Stage, agent: &str, now: Timestamp, most: usize) -> Result<Vec<i64>> {
        let sql =
            format!("SELECT item FROM backlog WHERE stage = ?1 AND due <= ?3 AND {IS_AGENTS} ORDER BY item LIMIT ?4");
        self.all(&sql, params![stage, agent, now.as_millisecond(), most], |row| row.get(0))
    }

    /// As `backlog`, for what was said to one agent.
    pub fn backlog_of(&self, stage: Stage, agent: &str) -> Result<(usize, usize)> {
        let sql = format!("SELECT count(due), count(*) - count(due) FROM backlog WHERE stage = ?1 AND {IS_AGENTS}");
        Ok(self.one(&sql, params![stage, agent], |row| row.try_into())?.unwrap_or_default())
    }

    /// Every item, with whether it waits to be asked for.
    pub fn queued(&self, stage: Stage) -> Result<Vec<(i64, bool)>> {
        self.all("SELECT item, due IS NULL FROM backlog WHERE stage = ? ORDER BY item", [stage], |row| row.try_into())
    }

    /// How many items will be done unasked, and how many wait to be asked for.
    pub fn backlog(&self, stage: Stage) -> Result<(usize, usize)> {
        let sql = "SELECT count(due), count(*) - count(due) FROM backlog WHERE stage = ?";
        Ok(self.one(sql, [stage], |row| row.try_into())?.unwrap_or_default())
    }
}

impl<S> TablesMut<'_, S> {
    /// With no due time, the item waits until someone asks for it.
    pub fn enqueue(&self, stage: Stage, item: i64, due: Option<Timestamp>) -> Result<()> {
        let sql = "INSERT INTO backlog (stage, item, due) VALUES (?1, ?2, ?3) ON CONFLICT DO UPDATE SET due = ?3";
        self.run(sql, params![stage, item, due.map(Timestamp::as_millisecond)]).map(drop)
    }

    /// False if it was not there.
    pub fn dequeue(&self, stage: Stage, item: i64) -> Result<bool> {
        Ok(self.run("DELETE FROM backlog WHERE stage = ? AND item = ?", params![stage, item])? > 0)
    }

    /// Counts one more failure, and returns how many there have been.
    pub fn count_attempt(&self, stage: Stage, item: i64) -> Result<i64> {
        self.number(
            "UPDATE backlog SET attempts = attempts + 1 WHERE stage = ? AND item = ? RETURNING attempts",
            params![stage, item],
        )
    }

    /// Changes when a queued item is due.
    pub fn postpone(&self, stage: Stage, item: i64, due: Option<Timestamp>) -> Result<()> {
        let sql = "UPDATE backlog SET due = ? WHERE stage = ? AND item = ?";
        self.run(sql, params![due.map(Timestamp::as_millisecond), stage, item]).map(drop)
    }
}
