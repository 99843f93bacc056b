//! The brain's one SQLite file. All SQL lives in this folder.

mod backlog;
mod dreams;
mod facts;
mod file;
mod ledger;
mod messages;
mod parts;
mod salvage;
mod transfer;

use std::{
    path::{Path, PathBuf},
    time::Duration,
};

pub(crate) use backlog::Stage;
pub(crate) use file::{FileLock, create_private, private_folder, sibling};
use jiff::Timestamp;
pub(crate) use ledger::Tombstone;
pub(crate) use messages::Admission;
use once_cell::sync::Lazy;
use parking_lot::Mutex;
pub(crate) use parts::{Changes, IndexedMessage, StoredVector};
use rusqlite::{Connection, OpenFlags, OptionalExtension, Params, Row, TransactionBehavior};
use rusqlite_migration::{M, Migrations};

use crate::{Error, Result};

/// Released steps are never edited. The format's number is how many there are.
const STEPS: &[&str] = &[include_str!("migrations/001-initial.sql")];
pub const FORMAT: u32 = STEPS.len() as u32;
/// Raising this makes each brain rebuild its parts.
pub(crate) const INDEX_VERSION: u32 = 1;
const APPLICATION_ID: i32 = 0x4353_5759;
/// Tries for the write lock, about a millisecond apart. The host gives `agent_end` 30 seconds.
const LOCK_TRIES: i32 = 20_000;
const IDLE_READERS: usize = 4;

static MIGRATIONS: Lazy<Migrations> = Lazy::new(|| STEPS.iter().map(|sql| M::up(sql)).collect());

pub(crate) struct Store {
    pub path: PathBuf,
    identity: Option<file::Identity>,
    readers: Mutex<Vec<Connection>>,
    writer: Mutex<Connection>,
}

/// A connection inside a transaction.
pub(crate) struct Db<'a>(&'a Connection);

impl Store {
    /// Opens or creates the file. The caller holds the brain's file lock, because SQLite does not
    /// wait for its own locks while it turns a new file into a WAL database.
    pub fn open(path: &Path, before_migration: impl FnOnce(&Self) -> Result<()>) -> Result<Self> {
        create_private(path)?;
        let store = Self::attach(path)?;
        let found = store.format()?;
        store.writer.lock().pragma_update(None, "journal_mode", "WAL")?;
        if found < FORMAT {
            if found > 0 {
                before_migration(&store)?;
            }
            MIGRATIONS.to_latest(&mut store.writer.lock()).map_err(|error| match error {
                rusqlite_migration::Error::RusqliteError { err, .. } => err.into(),
                error => Error::Internal(format!("the migration failed: {error}")),
            })?;
        }
        Ok(store)
    }

    /// Connects to an existing file and changes nothing in it.
    pub fn attach(path: &Path) -> Result<Self> {
        let writer = Mutex::new(connect(path)?);
        Ok(Self { path: path.to_owned(), identity: file::identity(path), readers: Mutex::default(), writer })
    }

    /// The file's format, or 0 for an empty one. Refuses what this version must not touch.
    pub fn format(&self) -> Result<u32> {
        let sql = "SELECT *, (SELECT count(*) FROM sqlite_schema) FROM pragma_user_version, pragma_application_id";
        let (found, application, tables): (u32, i32, u32) =
            self.writer.lock().query_row(sql, [], |row| row.try_into())?;
        if tables > 0 && application != APPLICATION_ID {
            return Err(Error::Config(format!("path: {} is another program's database", self.path.display())));
        }
        if found > FORMAT {
            return Err(Error::NewerFormat { path: self.path.clone(), found, known: FORMAT });
        }
        Ok(found)
    }

    /// False once the file has been deleted, or replaced by a restore.
    pub fn is_in_place(&self) -> bool {
        self.identity.is_some() && file::identity(&self.path) == self.identity
    }

    /// Runs on one snapshot, and never waits for a writer.
    pub fn read<T>(&self, work: impl FnOnce(&Db) -> Result<T>) -> Result<T> {
        let idle = self.readers.lock().pop();
        let mut connection = idle.map_or_else(|| connect(&self.path), Ok)?;
        let result = work(&Db(&*connection.transaction()?));
        let mut readers = self.readers.lock();
        if readers.len() < IDLE_READERS {
            readers.push(connection);
        }
        result
    }

    /// Runs in one transaction, which is on disk when this returns.
    pub fn write<T>(&self, work: impl FnOnce(&Db) -> Result<T>) -> Result<T> {
        let mut connection = self.writer.lock();
        let transaction = connection.transaction_with_behavior(TransactionBehavior::Immediate)?;
        let result = work(&Db(&transaction))?;
        transaction.commit()?;
        // Hands over to a waiting turn, which a busy background loop would otherwise overtake.
        parking_lot::MutexGuard::unlock_fair(connection);
        Ok(result)
    }

    /// Reads through the first connection, with no transaction: it still works when the file has
    /// been deleted, and one damaged page does not spoil the next query.
    pub fn salvage<T>(&self, work: impl FnOnce(&Db) -> T) -> T {
        work(&Db(&self.writer.lock()))
    }

    /// Leaves no deleted byte in the file or its log. `secure_delete` alone misses the stale
    /// copies that rebalancing leaves inside live pages.
    pub fn scrub(&self) -> Result<()> {
        let connection = self.writer.lock();
        connection.execute_batch("VACUUM")?;
        // A checkpoint does not wait for another process's checkpoint.
        for _ in 0..20 {
            if !connection.query_row("PRAGMA wal_checkpoint(TRUNCATE)", [], |row| row.get::<_, bool>(0))? {
                return Ok(());
            }
            std::thread::sleep(Duration::from_millis(50));
        }
        Err(Error::Internal("another process kept the brain's log open".into()))
    }

    /// Writes a compact, consistent copy into an empty file, while others go on writing.
    pub fn copy_to(&self, path: &Path) -> Result<()> {
        connect(&self.path)?.execute("VACUUM INTO ?", [path.to_string_lossy()])?;
        Ok(())
    }

    /// What SQLite finds wrong with the file, if anything.
    pub fn damage(&self) -> Result<Option<String>> {
        // A new connection, since a cached page would hide the damage under it.
        let check =
            || Ok(connect(&self.path)?.query_row("PRAGMA integrity_check(1)", [], |row| row.get::<_, String>(0))?);
        match check() as Result<String> {
            Ok(finding) => Ok((finding != "ok").then_some(finding)),
            Err(error) if error.is_corruption() => Ok(Some(error.to_string())),
            Err(error) => Err(error),
        }
    }
}

fn connect(path: &Path) -> Result<Connection> {
    let mut connection =
        Connection::open_with_flags(path, OpenFlags::SQLITE_OPEN_READ_WRITE | OpenFlags::SQLITE_OPEN_NO_MUTEX)?;
    // SQLite's own handler backs off to 100 ms, and so starves beside a bulk import.
    connection.busy_handler(Some(|tries| {
        std::thread::sleep(Duration::from_micros(fastrand::u64(500..1500)));
        tries < LOCK_TRIES
    }))?;
    connection.set_prepared_statement_cache_capacity(96);
    connection.execute_batch(
        "PRAGMA page_size = 8192; PRAGMA synchronous = FULL; PRAGMA foreign_keys = ON;
         PRAGMA secure_delete = ON; PRAGMA journal_size_limit = 4000000;",
    )?;
    Ok(connection)
}

impl Db<'_> {
    fn run(&self, sql: &str, params: impl Params) -> Result<usize> {
        Ok(self.0.prepare_cached(sql)?.execute(params)?)
    }

    fn one<T>(
        &self,
        sql: &str,
        params: impl Params,
        read: impl FnOnce(&Row) -> rusqlite::Result<T>,
    ) -> Result<Option<T>> {
        Ok(self.0.prepare_cached(sql)?.query_row(params, read).optional()?)
    }

    fn all<T>(&self, sql: &str, params: impl Params, read: impl FnMut(&Row) -> rusqlite::Result<T>) -> Result<Vec<T>> {
        Ok(self.0.prepare_cached(sql)?.query_map(params, read)?.collect::<Result<_, _>>()?)
    }

    fn each(&self, sql: &str, params: impl Params, mut visit: impl FnMut(&Row) -> Result<()>) -> Result<()> {
        let mut statement = self.0.prepare_cached(sql)?;
        let mut rows = statement.query(params)?;
        while let Some(row) = rows.next()? {
            visit(row)?;
        }
        Ok(())
    }

    fn number(&self, sql: &str, params: impl Params) -> Result<i64> {
        Ok(self.one(sql, params, |row| row.get::<_, Option<i64>>(0))?.flatten().unwrap_or(0))
    }
}

fn time_at(row: &Row, column: usize) -> rusqlite::Result<Timestamp> {
    let milliseconds = row.get(column)?;
    Timestamp::from_millisecond(milliseconds)
        .map_err(|_| rusqlite::Error::IntegralValueOutOfRange(column, milliseconds))
}

fn json(value: &impl serde::Serialize) -> String {
    serde_json::to_string(value).expect("stored values have string keys")
}
