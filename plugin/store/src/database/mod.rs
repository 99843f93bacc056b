//! One SQLite file: opening, migrating, transactions, copies and salvage.

mod copy;
mod salvage;

use std::{
    path::{Path, PathBuf},
    time::{Duration, SystemTime},
};

use causeway_core::{AtPath, Error, Result};
use jiff::Timestamp;
use parking_lot::{Mutex, MutexGuard};
use rusqlite::{Connection, OpenFlags, TransactionBehavior};
use rusqlite_migration::{M, Migrations};

use crate::{
    file::{self, create_private},
    tables::{Db, DbMut, Sql, tables},
};

pub(crate) use salvage::Salvaged;

/// Released steps are never edited. The format's number is how many there are.
pub(crate) const STEPS: &[&str] =
    &[include_str!("../migrations/001-initial.sql"), include_str!("../migrations/002-conversations.sql")];
pub const FORMAT: u32 = STEPS.len() as u32;
const APPLICATION_ID: i32 = 0x4353_5759;
/// Tries for the write lock, about a millisecond apart. The host gives `agent_end` 30 seconds.
const LOCK_TRIES: i32 = 20_000;
const IDLE_READERS: usize = 4;

const PAGE_SIZE: usize = 8192;

pub(crate) struct Database {
    pub path: PathBuf,
    pub opened: Timestamp,
    identity: Option<file::Identity>,
    /// When the file was last changed, if it is read with no log and no locks.
    frozen: Option<SystemTime>,
    readers: Mutex<Vec<Connection>>,
    writer: Mutex<Connection>,
}

impl Database {
    /// Opens or creates the file. The caller holds the brain's file lock, because SQLite does not
    /// wait for its own locks while it turns a new file into a WAL database.
    pub fn open(path: &Path, before_migration: impl FnOnce(&Self) -> Result<()>) -> Result<Self> {
        Self::open_in_format(path, STEPS, before_migration)
    }

    pub fn open_in_format(
        path: &Path,
        steps: &[&str],
        before_migration: impl FnOnce(&Self) -> Result<()>,
    ) -> Result<Self> {
        create_private(path)?;
        let database = Self::attach(path)?;
        let found = database.format_within(steps.len() as u32)?;
        let mut connection = database.writer.lock();
        if found > 0 && tables(&connection).entry::<bool>(copy::BACKUP_MARK)?.is_some() {
            tables(&connection).delete_entry(copy::BACKUP_MARK)?;
        }
        connection.pragma_update(None, "journal_mode", "WAL").sql()?;
        if (found as usize) < steps.len() {
            if found > 0 {
                MutexGuard::unlocked(&mut connection, || before_migration(&database))?;
            }
            migrate(&mut connection, steps)?;
            // Gives the tables the first pages that they have after any later VACUUM, which salvage relies on.
            connection.execute_batch("VACUUM").sql()?;
        }
        // The first read opens the log, which this connection must hold in case the files are deleted.
        tables(&connection).last_seq()?;
        drop(connection);
        Ok(database)
    }

    /// Connects to an existing file and changes nothing in it.
    pub fn attach(path: &Path) -> Result<Self> {
        Ok(Self::over(path, connect(path)?))
    }

    /// Reads a file in a folder where SQLite cannot make its log, for as long as nobody else writes it.
    pub fn frozen(path: &Path) -> Option<Self> {
        let database = Self { frozen: Some(file::at_rest(path)?), ..Self::over(path, connect_frozen(path).ok()?) };
        (database.format().ok()? == FORMAT).then_some(database)
    }

    fn connect(&self) -> Result<Connection> {
        if self.frozen.is_some() { connect_frozen(&self.path) } else { connect(&self.path) }
    }

    fn over(path: &Path, connection: Connection) -> Self {
        let (identity, writer) = (file::identity(path), Mutex::new(connection));
        Self {
            path: path.to_owned(),
            opened: Timestamp::now(),
            identity,
            frozen: None,
            readers: Mutex::default(),
            writer,
        }
    }

    /// The file's format, or 0 for an empty one. Refuses what this version must not touch.
    pub fn format(&self) -> Result<u32> {
        self.format_within(FORMAT)
    }

    fn format_within(&self, known: u32) -> Result<u32> {
        let sql = "SELECT *, (SELECT count(*) FROM sqlite_schema) FROM pragma_user_version, pragma_application_id";
        let (found, application, tables): (u32, i32, u32) =
            self.writer.lock().query_row(sql, [], |row| row.try_into()).sql()?;
        if tables > 0 && application != APPLICATION_ID {
            return Err(Error::Config(format!("path: {} is another program's database", self.path.display())));
        }
        self.refuse_newer(found, known).map(|()| found)
    }

    fn refuse_newer(&self, found: u32, known: u32) -> Result<()> {
        if found > known { Err(Error::NewerFormat { path: self.path.clone(), found, known }) } else { Ok(()) }
    }

    /// False once the file has been deleted, or replaced by a restore.
    pub fn is_in_place(&self) -> bool {
        self.identity.is_some()
            && file::identity(&self.path) == self.identity
            && self.frozen.is_none_or(|changed| file::at_rest(&self.path) == Some(changed))
    }

    fn stayed(&self) -> Result<()> {
        let moved = || std::io::Error::other("the file was replaced just now; try again");
        self.is_in_place().then_some(()).ok_or_else(moved).at(&self.path)
    }

    /// Runs on one snapshot, and never waits for a writer.
    pub fn read<T>(&self, work: impl FnOnce(&Db) -> Result<T>) -> Result<T> {
        let idle = self.readers.lock().pop();
        let mut connection = idle.map_or_else(|| self.connect().and_then(|new| self.stayed().map(|()| new)), Ok)?;
        let result = work(&tables(&*connection.transaction().sql()?));
        let mut readers = self.readers.lock();
        if readers.len() < IDLE_READERS {
            readers.push(connection);
        }
        result
    }

    /// Runs in one transaction, which is on disk when this returns.
    pub fn write<T>(&self, work: impl FnOnce(&DbMut) -> Result<T>) -> Result<T> {
        let mut connection = self.writer.lock();
        let transaction = connection.transaction_with_behavior(TransactionBehavior::Immediate).sql()?;
        // A newer version may have migrated the file since it was opened.
        self.refuse_newer(tables(&transaction).number("PRAGMA user_version", [])? as u32, FORMAT)?;
        let result = work(&tables(&transaction))?;
        self.stayed()?;
        transaction.commit().sql()?;
        // Hands over to a waiting turn, which a busy background loop would otherwise overtake.
        MutexGuard::unlock_fair(connection);
        // A recovery says that it replaces the file and then reads it, so what was committed while it was in place is safe.
        self.stayed().map(|()| result)
    }
}

/// All steps are one transaction.
fn migrate(connection: &mut Connection, steps: &[&str]) -> Result<()> {
    Migrations::from_iter(steps.iter().map(|sql| M::up(sql))).to_latest(connection).or_else(|error| match error {
        rusqlite_migration::Error::RusqliteError { err, .. } => Err(err).sql(),
        error => Err(Error::Internal(format!("the migration failed: {error}"))),
    })
}

fn connect(path: &Path) -> Result<Connection> {
    let mut connection =
        Connection::open_with_flags(path, OpenFlags::SQLITE_OPEN_READ_WRITE | OpenFlags::SQLITE_OPEN_NO_MUTEX).sql()?;
    // SQLite's own handler backs off to 100 ms, and so starves beside a bulk import.
    connection
        .busy_handler(Some(|tries| {
            std::thread::sleep(Duration::from_micros(fastrand::u64(500..1500)));
            tries < LOCK_TRIES
        }))
        .sql()?;
    connection.set_prepared_statement_cache_capacity(96);
    // Otherwise SQLite plans a cached statement anew for each value that is bound to it.
    connection.set_db_config(rusqlite::config::DbConfig::SQLITE_DBCONFIG_ENABLE_QPSG, true).sql()?;
    // On macOS only `fullfsync` reaches the disk itself.
    connection
        .execute_batch(&format!(
        "PRAGMA page_size = {PAGE_SIZE}; PRAGMA synchronous = FULL; PRAGMA fullfsync = ON; PRAGMA foreign_keys = ON;
         PRAGMA secure_delete = ON; PRAGMA journal_size_limit = 4000000;"
    ))
        .sql()?;
    Ok(connection)
}

/// Ignores any log, and takes no lock.
fn connect_frozen(path: &Path) -> Result<Connection> {
    let url = url::Url::from_file_path(path).map_err(|()| Error::Internal(format!("{} is no URL", path.display())))?;
    let flags = OpenFlags::SQLITE_OPEN_READ_ONLY | OpenFlags::SQLITE_OPEN_URI;
    Connection::open_with_flags(format!("{url}?immutable=1"), flags).sql()
}
