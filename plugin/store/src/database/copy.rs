//! Work on the file as a whole: copying it, compacting it, and closing it.

use std::{path::Path, time::Duration};

use causeway_core::{Error, Result};
use rusqlite::{
    Connection, OpenFlags,
    backup::{Backup, StepResult},
    config::DbConfig,
};

use super::{Database, PAGE_SIZE, connect, connect_frozen};
use crate::{
    file::create_private,
    tables::{Sql, tables},
};

/// In the ledger of a backup, until it is opened as a brain.
pub(super) const BACKUP_MARK: &str = "is-backup";

impl Database {
    /// Leaves no deleted byte in the file or its log. `secure_delete` alone misses the stale
    /// copies that rebalancing leaves inside live pages.
    pub fn scrub(&self) -> Result<()> {
        self.writer.lock().execute_batch("VACUUM").sql()?;
        self.empty_log()
    }

    /// Closes a file that nobody else has open, leaving nothing in its log.
    pub fn close(self) -> Result<()> {
        self.empty_log()
    }

    /// Closes the file and leaves no log at all, which SQLite refuses while anyone else has it open.
    pub fn close_alone(self) -> Result<()> {
        self.format()?;
        let connection = self.writer.lock();
        connection.busy_timeout(Duration::ZERO).sql()?;
        connection.pragma_update(None, "journal_mode", "DELETE").sql()
    }

    fn empty_log(&self) -> Result<()> {
        // A checkpoint keeps writers out while it waits for readers, so it waits in short spells.
        let connection = connect(&self.path)?;
        connection.busy_timeout(Duration::from_millis(100)).sql()?;
        for _ in 0..100 {
            if !connection.query_row("PRAGMA wal_checkpoint(TRUNCATE)", [], |row| row.get::<_, bool>(0)).sql()? {
                return Ok(());
            }
            std::thread::sleep(Duration::from_millis(50));
        }
        Err(Error::Internal("another program kept the brain's log open".into()))
    }

    /// Writes a compact, consistent copy to a new file, while others go on writing.
    pub fn copy_to(&self, path: &Path) -> Result<()> {
        create_private(path)?;
        self.connect()?.execute("VACUUM INTO ?", [path.to_string_lossy()]).sql()?;
        Ok(())
    }

    /// Puts all of this in place of what another file holds, in one transaction, whoever has that open.
    pub fn write_over(self, path: &Path) -> Result<()> {
        let write = |clears: bool| -> Result<()> {
            // Our usual settings need a schema that can be read.
            let mut target = Connection::open_with_flags(path, OpenFlags::SQLITE_OPEN_READ_WRITE).sql()?;
            target.busy_timeout(Duration::from_secs(30)).sql()?;
            if clears {
                target.set_db_config(DbConfig::SQLITE_DBCONFIG_RESET_DATABASE, true).sql()?;
                target.execute_batch(&format!("PRAGMA page_size = {PAGE_SIZE}; VACUUM")).sql()?;
                target.set_db_config(DbConfig::SQLITE_DBCONFIG_RESET_DATABASE, false).sql()?;
            }
            match Backup::new(&self.writer.lock(), &mut target).sql()?.step(-1).sql()? {
                StepResult::Done => Ok(()),
                _ => Err(Error::Internal("another program keeps the brain locked".into())),
            }
        };
        // A file with no sound first page has to be cleared before SQLite writes to it.
        write(false).or_else(|error| if error.suggests_damage() { write(true) } else { Err(error) })
    }

    pub fn mark_as_backup(&self) -> Result<()> {
        tables(&self.writer.lock()).put_entry(BACKUP_MARK, &true)
    }

    /// Whether the file itself, whatever log lies beside it, is a backup.
    pub fn is_backup(path: &Path) -> bool {
        // Through SQLite, since closing a descriptor of our own would drop this process's locks on the file.
        connect_frozen(path).is_ok_and(|connection| matches!(tables(&connection).entry(BACKUP_MARK), Ok(Some(true))))
    }
}
