//! All of the SQL. These queries see every audience.

mod anchors;
mod backlog;
mod facts;
mod ledger;
mod log;
mod messages;
mod parts;
mod pauses;
mod scans;
mod summaries;
mod vetoes;

use causeway_core::{DatabaseFault, Error, Result};
use jiff::Timestamp;
use rusqlite::{Connection, ErrorCode, OptionalExtension, Params, Row};
use serde::{Serialize, de::DeserializeOwned};

pub use anchors::KeptAnchor;
pub use backlog::{Pace, Queued, Stage};
pub(crate) use log::Act;
pub use messages::Admission;
pub use parts::Changes;
pub use pauses::{Chat, PAUSES};
pub use scans::{MessageRow, PartRow, Scan, VectorRow};

/// A transaction that can read. `S` is what is held in RAM beside the file, if anything is.
#[derive(Clone, Copy)]
pub struct Tables<'a, S> {
    pub(crate) connection: &'a Connection,
    pub(crate) shelves: S,
}

/// One that can write too.
pub struct TablesMut<'a, S>(pub(crate) Tables<'a, S>);

impl<'a, S> std::ops::Deref for TablesMut<'a, S> {
    type Target = Tables<'a, S>;

    fn deref(&self) -> &Self::Target {
        &self.0
    }
}

pub(crate) type Db<'a> = Tables<'a, ()>;
pub(crate) type DbMut<'a> = TablesMut<'a, ()>;

pub(crate) fn tables(connection: &Connection) -> DbMut<'_> {
    TablesMut(Tables { connection, shelves: () })
}

/// Turns SQLite's errors into ours.
pub(crate) trait Sql<T> {
    fn sql(self) -> Result<T>;
}

impl<T> Sql<T> for rusqlite::Result<T> {
    fn sql(self) -> Result<T> {
        use rusqlite::Error::{FromSqlConversionFailure, IntegralValueOutOfRange, InvalidColumnType, Utf8Error};
        self.map_err(|error| {
            let fault = match (&error, error.sqlite_error_code()) {
                // The tables are strict, so a value of the wrong kind was not put there by a query.
                (
                    FromSqlConversionFailure(..) | IntegralValueOutOfRange(..) | InvalidColumnType(..) | Utf8Error(..),
                    _,
                )
                | (_, Some(ErrorCode::DatabaseCorrupt)) => DatabaseFault::Damaged,
                (_, Some(ErrorCode::NotADatabase)) => DatabaseFault::NotADatabase,
                (_, Some(ErrorCode::ReadOnly)) => DatabaseFault::ReadOnly,
                (_, Some(ErrorCode::CannotOpen)) => DatabaseFault::CannotOpen,
                (_, Some(ErrorCode::SystemIoFailure)) => DatabaseFault::Disk,
                _ => DatabaseFault::Other,
            };
            Error::Database(fault, error.to_string())
        })
    }
}

impl<'a, S> Tables<'a, S> {
    pub(crate) fn with<T>(&self, shelves: T) -> Tables<'a, T> {
        Tables { connection: self.connection, shelves }
    }

    pub(crate) fn one<T>(
        &self,
        sql: &str,
        params: impl Params,
        read: impl FnOnce(&Row) -> rusqlite::Result<T>,
    ) -> Result<Option<T>> {
        self.connection.prepare_cached(sql).sql()?.query_row(params, read).optional().sql()
    }

    pub(crate) fn all<T>(
        &self,
        sql: &str,
        params: impl Params,
        read: impl FnMut(&Row) -> rusqlite::Result<T>,
    ) -> Result<Vec<T>> {
        self.connection.prepare_cached(sql).sql()?.query_map(params, read).and_then(Iterator::collect).sql()
    }

    /// Visits rows until `visit` returns false, and says whether it never did.
    pub(crate) fn each_while(
        &self,
        sql: &str,
        params: impl Params,
        mut visit: impl FnMut(&Row) -> Result<bool>,
    ) -> Result<bool> {
        let mut statement = self.connection.prepare_cached(sql).sql()?;
        let mut rows = statement.query(params).sql()?;
        while let Some(row) = rows.next().sql()? {
            if !visit(row)? {
                return Ok(false);
            }
        }
        Ok(true)
    }

    pub(crate) fn each(&self, sql: &str, params: impl Params, mut visit: impl FnMut(&Row) -> Result<()>) -> Result<()> {
        self.each_while(sql, params, |row| visit(row).map(|()| true)).map(drop)
    }

    pub(crate) fn number(&self, sql: &str, params: impl Params) -> Result<i64> {
        Ok(self.one(sql, params, |row| row.get::<_, Option<i64>>(0))?.flatten().unwrap_or(0))
    }
}

impl<S> TablesMut<'_, S> {
    pub(crate) fn run(&self, sql: &str, params: impl Params) -> Result<usize> {
        self.connection.prepare_cached(sql).sql()?.execute(params).sql()
    }

    /// Adds a row whose fields are named as the table's columns. With `replaces`, it updates the one with its id.
    fn insert(&self, table: &str, row: &impl Serialize, replaces: bool) -> Result<()> {
        let fields = serde_rusqlite::to_params_named(row).map_err(|error| Error::Internal(error.to_string()))?;
        let fields = fields.to_slice();
        let slots = Vec::from_iter(fields.iter().map(|(slot, _)| *slot)).join(", ");
        let columns = slots.replace(':', "");
        let update =
            if replaces { format!("ON CONFLICT (id) DO UPDATE SET ({columns}) = ({slots})") } else { String::new() };
        self.run(&format!("INSERT INTO {table} ({columns}) VALUES ({slots}) {update}"), &*fields).map(drop)
    }
}

fn unreadable(error: impl std::error::Error + Send + Sync + 'static) -> rusqlite::Error {
    rusqlite::Error::FromSqlConversionFailure(0, rusqlite::types::Type::Text, Box::new(error))
}

/// A row as a struct whose fields are named as its columns.
fn named<T: DeserializeOwned>(row: &Row) -> rusqlite::Result<T> {
    serde_rusqlite::from_row(row).map_err(unreadable)
}

fn time(milliseconds: i64) -> rusqlite::Result<Timestamp> {
    Timestamp::from_millisecond(milliseconds).map_err(|_| rusqlite::Error::IntegralValueOutOfRange(0, milliseconds))
}

pub(crate) fn time_at(row: &Row, column: usize) -> rusqlite::Result<Timestamp> {
    time(row.get(column)?)
}

fn json(value: &impl Serialize) -> String {
    serde_json::to_string(value).expect("stored values have string keys")
}
