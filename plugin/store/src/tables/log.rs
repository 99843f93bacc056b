//! The log of operations: who changed which fact, and on what evidence.

use causeway_core::{Author, Effect, FactId, Logged, MessageId, Result};
use jiff::Timestamp;
use rusqlite::Row;
use serde::{Deserialize, Serialize};

use super::{Sql, Tables, TablesMut, json, named, time, unreadable};

/// One operation, as the log names it.
#[derive(Clone, Copy)]
pub(crate) struct Act {
    pub number: i64,
    pub time: Timestamp,
    pub author: Author,
    pub operation: &'static str,
    pub evidence: Option<MessageId>,
}

#[derive(Serialize, Deserialize)]
struct LogRow {
    number: i64,
    time: i64,
    author: Author,
    operation: String,
    evidence: Option<i64>,
    fact: i64,
    /// The far end of a link.
    other: Option<i64>,
    /// As JSON.
    effect: String,
}

fn logged(row: &Row) -> rusqlite::Result<Logged> {
    let LogRow { number, time: applied, author, operation, evidence, fact, effect, other: _ } = named(row)?;
    let effect = serde_json::from_str(&effect).map_err(unreadable)?;
    Ok(Logged {
        number,
        time: time(applied)?,
        author,
        operation,
        evidence: evidence.map(MessageId),
        fact: FactId(fact),
        effect,
    })
}

impl<S> Tables<'_, S> {
    pub(crate) fn next_operation(&self) -> Result<i64> {
        Ok(self.number("SELECT number FROM log ORDER BY seq DESC LIMIT 1", [])? + 1)
    }

    /// Visits the lines about one fact, or about any, newest first, until `visit` returns false.
    pub(crate) fn each_logged(&self, fact: Option<FactId>, mut visit: impl FnMut(Logged) -> bool) -> Result<()> {
        let about = if fact.is_some() { "fact = ?1 OR other = ?1" } else { "?1 IS NULL" };
        let sql = format!("SELECT * FROM log WHERE {about} ORDER BY seq DESC");
        self.each_while(&sql, [fact.map(|id| id.0)], |row| Ok(visit(logged(row).sql()?))).map(drop)
    }
}

impl<S> TablesMut<'_, S> {
    pub(crate) fn log(&self, act: Act, fact: FactId, effect: Effect) -> Result<()> {
        let Act { number, time, author, operation, evidence } = act;
        self.add_logged(Logged { number, time, author, operation: operation.into(), evidence, fact, effect })
    }

    pub(crate) fn add_logged(
        &self,
        Logged { number, time, author, operation, evidence, fact, effect }: Logged,
    ) -> Result<()> {
        let (time, evidence, other) = (time.as_millisecond(), evidence.map(|id| id.0), effect.other().map(|id| id.0));
        self.insert(
            "log",
            &LogRow { number, time, author, operation, evidence, fact: fact.0, other, effect: json(&effect) },
            false,
        )
    }

    /// Takes a fact out of the log, unless it still exists.
    pub(crate) fn unlog(&self, fact: FactId) -> Result<()> {
        let sql = "DELETE FROM log WHERE (fact = ?1 OR other = ?1) AND NOT EXISTS (SELECT 1 FROM facts WHERE id = ?1)";
        self.run(sql, [fact.0]).map(drop)
    }
}
