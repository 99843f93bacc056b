//! Work that waits. It is queued in the transaction that causes it, so a crash loses none.

use causeway_core::{MessageId, Result, named_enum};
use jiff::Timestamp;
use rusqlite::params;

use super::{Tables, TablesMut, time_at};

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
/// Items are facts that a dream wants a model to look at again.
Tidy,
}
}

/// When a model is to get an item. It is kept as the time at which that is due.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Pace {
    Live,
    /// It is of the past, and the user has agreed to have that read when nothing live waits.
    Past,
    /// Only when asked for.
    Unasked,
}

impl Pace {
    pub fn due(self) -> Option<Timestamp> {
        match self {
            Self::Live => Some(Timestamp::UNIX_EPOCH),
            Self::Past => Some(Timestamp::constant(1, 0)),
            Self::Unasked => None,
        }
    }
}

/// An item that waits for a model, with the message that it is or first rests on.
#[derive(Clone, Debug)]
pub struct Queued {
    pub item: i64,
    pub message: MessageId,
    pub time: Timestamp,
    pub agent: String,
    pub is_users: bool,
    pub bytes: usize,
    pub attempts: i64,
}

/// The items of a stage that a model works on, each with its message `m` and that one's origin `o`.
const WITH_MESSAGE: &str = "backlog CROSS JOIN messages m ON m.seq = iif(stage = 'review', item, (SELECT seq FROM messages WHERE id =
    (SELECT message FROM evidence WHERE fact = iif(stage = 'tidy', item, (SELECT fact FROM covers WHERE summary = item)) ORDER BY time)))
    JOIN origins o ON o.id = m.origin WHERE stage = ?1";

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

    /// What waits for a model at a pace, in the order of saying. It can be limited to what was said to one agent.
    pub fn waiting(&self, stage: Stage, pace: Pace, agent: Option<&str>, most: usize) -> Result<Vec<Queued>> {
        let sql = format!(
            "SELECT item, m.id, m.time, agent, role = 'user', octet_length(text), attempts
            FROM {WITH_MESSAGE} AND due IS ?2 AND agent = coalesce(?3, agent) ORDER BY m.time, m.seq LIMIT ?4"
        );
        let values =
            params![stage, pace.due().map(Timestamp::as_millisecond), agent, i64::try_from(most).unwrap_or(-1)];
        self.all(&sql, values, |row| {
            Ok(Queued {
                item: row.get(0)?,
                message: MessageId(row.get(1)?),
                time: time_at(row, 2)?,
                agent: row.get(3)?,
                is_users: row.get(4)?,
                bytes: row.get(5)?,
                attempts: row.get(6)?,
            })
        })
    }

    /// How many items above one wait at a pace and have not been tried, and the highest of them.
    pub fn count_waiting(&self, stage: Stage, pace: Pace, above: i64) -> Result<(usize, i64)> {
        let sql = "SELECT count(*), coalesce(max(item), 0) FROM backlog WHERE stage = ? AND due IS ? AND item > ? AND attempts = 0";
        Ok(self
            .one(sql, params![stage, pace.due().map(Timestamp::as_millisecond), above], |row| row.try_into())?
            .unwrap_or_default())
    }

    /// Of the messages that wait for review and are not live, each counted up to a limit for its role.
    pub fn bytes_of_past(&self, users: usize, replies: usize) -> Result<usize> {
        let sql = "SELECT sum(min(octet_length(text), iif(role = 'user', ?, ?))) FROM backlog
            CROSS JOIN messages ON seq = item WHERE stage = 'review' AND due IS NOT 0";
        Ok(self.number(sql, [users, replies])? as usize)
    }

    /// As `backlog`, for what was said to one agent.
    pub fn backlog_of(&self, stage: Stage, agent: &str) -> Result<(usize, usize)> {
        let sql = format!("SELECT count(due), count(*) - count(due) FROM {WITH_MESSAGE} AND agent = ?2");
        Ok(self.one(&sql, params![stage, agent], |row| row.try_into())?.unwrap_or_default())
    }

    /// Every item, with whether it waits to be asked for.
    pub fn queued(&self, stage: Stage) -> Result<Vec<(i64, bool)>> {
        self.all("SELECT item, due IS NOT 0 FROM backlog WHERE stage = ? ORDER BY item", [stage], |row| row.try_into())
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

    /// Changes the pace of all that waits at one, and lets its attempts begin again.
    pub fn change_pace(&self, stage: Stage, from: Pace, to: Pace) -> Result<()> {
        let [from, to] = [from, to].map(|pace| pace.due().map(Timestamp::as_millisecond));
        self.run("UPDATE backlog SET due = ?, attempts = 0 WHERE stage = ? AND due IS ?", params![to, stage, from])
            .map(drop)
    }

    /// Changes when a queued item is due.
    pub fn postpone(&self, stage: Stage, item: i64, due: Option<Timestamp>) -> Result<()> {
        let sql = "UPDATE backlog SET due = ? WHERE stage = ? AND item = ?";
        self.run(sql, params![due.map(Timestamp::as_millisecond), stage, item]).map(drop)
    }
}
