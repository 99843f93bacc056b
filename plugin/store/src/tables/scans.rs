//! The rows that a shelf is loaded from.
//!
//! A start reads hundreds of thousands of them. So they go by position, lend their bytes, and come from one table at
//! a time: a join costs several times as much as a scan.

use std::ops::Range;

use causeway_core::{FactId, MessageId, Result, Role, UNRECALLED_SOURCE, text::Term};
use jiff::Timestamp;
use rusqlite::{Row, params, types::Value};

use super::{Sql, Tables, json, time_at, unreadable};

#[derive(Clone, Copy)]
pub enum Scan<'a> {
    /// Of every audience.
    All,
    Origins(&'a [i64]),
    One(MessageId),
}

impl Scan<'_> {
    /// A condition on a message `m`, and the value of its `?1`.
    fn condition(self) -> (&'static str, Value) {
        match self {
            Self::All => ("?1 IS NULL", Value::Null),
            Self::Origins(origins) => ("m.origin IN (SELECT value FROM json_each(?1))", json(&origins).into()),
            Self::One(id) => ("m.id = ?1", id.0.into()),
        }
    }
}

pub struct MessageRow<'a> {
    pub id: MessageId,
    pub seq: i64,
    pub origin: i64,
    pub session: &'a str,
    pub time: Timestamp,
    pub role: Role,
    pub speaker: &'a str,
    pub trusted: bool,
    pub text: &'a str,
}

pub struct PartRow<'a> {
    pub id: i64,
    pub message: MessageId,
    pub fact: Option<FactId>,
    pub range: Range<u32>,
    terms: &'a [u8],
}

impl PartRow<'_> {
    pub fn terms(&self) -> impl ExactSizeIterator<Item = Term> {
        self.terms.as_chunks().0.iter().map(|&bytes| Term(u32::from_le_bytes(bytes)))
    }
}

pub struct VectorRow<'a> {
    pub id: i64,
    pub part: i64,
    pub readable: f32,
    pub values: &'a [u8],
}

fn message_row<'a>(row: &'a Row) -> rusqlite::Result<MessageRow<'a>> {
    Ok(MessageRow {
        id: MessageId(row.get(0)?),
        seq: row.get(1)?,
        origin: row.get(2)?,
        session: row.get_ref(3)?.as_str()?,
        time: time_at(row, 4)?,
        role: row.get_ref(5)?.as_str()?.parse().map_err(unreadable)?,
        speaker: row.get_ref(6)?.as_str()?,
        trusted: row.get(7)?,
        text: row.get_ref(8)?.as_str()?,
    })
}

fn part_row<'a>(row: &'a Row) -> rusqlite::Result<PartRow<'a>> {
    Ok(PartRow {
        id: row.get(0)?,
        message: MessageId(row.get(1)?),
        fact: row.get::<_, Option<i64>>(2)?.map(FactId),
        range: row.get(3)?..row.get(4)?,
        terms: row.get_ref(5)?.as_blob()?,
    })
}

fn vector_row<'a>(row: &'a Row) -> rusqlite::Result<VectorRow<'a>> {
    Ok(VectorRow { id: row.get(0)?, part: row.get(1)?, readable: row.get(2)?, values: row.get_ref(3)?.as_blob()? })
}

impl<S> Tables<'_, S> {
    /// In the order of storing, without what is not to be recalled.
    pub(crate) fn scan_messages(&self, scan: Scan, mut visit: impl FnMut(MessageRow)) -> Result<()> {
        let (condition, value) = scan.condition();
        // A tool's output is bulky, and asks nothing.
        let sql = format!(
            "SELECT id, seq, origin, session, time, role, speaker, trusted, iif(role = 'tool', '', text) FROM messages m
            WHERE {condition} AND NOT (role = 'observer' AND source = ?2) ORDER BY seq"
        );
        self.each(&sql, params![value, UNRECALLED_SOURCE], |row| message_row(row).map(&mut visit).sql())
    }

    /// In the order of storing.
    pub(crate) fn scan_parts(&self, scan: Scan, mut visit: impl FnMut(PartRow)) -> Result<()> {
        let from =
            if matches!(scan, Scan::All) { "parts p" } else { "messages m CROSS JOIN parts p ON p.message = m.id" };
        let (condition, value) = scan.condition();
        let sql = format!("SELECT p.id, message, fact, start, end, terms FROM {from} WHERE {condition} ORDER BY p.id");
        self.each(&sql, [value], |row| part_row(row).map(&mut visit).sql())
    }

    /// Those that one model made.
    pub(crate) fn scan_vectors(&self, scan: Scan, model: i64, mut visit: impl FnMut(VectorRow)) -> Result<()> {
        let from = match scan {
            Scan::All => "vectors v",
            _ => "messages m CROSS JOIN parts p ON p.message = m.id CROSS JOIN vectors v ON v.part = p.id",
        };
        let (condition, value) = scan.condition();
        let sql = format!("SELECT v.id, part, readable, vector FROM {from} WHERE {condition} AND model = ?2");
        self.each(&sql, params![value, model], |row| vector_row(row).map(&mut visit).sql())
    }
}
