//! What can go wrong, worded for the person who has to fix it.

use std::path::{Path, PathBuf};

use rusqlite::ErrorCode;

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("{0}")]
    Invalid(String),
    #[error("bad setting: {0}")]
    Config(String),
    #[error("{0}")]
    NotFound(String),
    #[error("{0}")]
    Denied(String),
    #[error("{what} is over the limit of {limit}")]
    TooLarge { what: String, limit: String },
    #[error("the brain's database failed: {0}{advice}", advice = advice(.0))]
    Database(#[from] rusqlite::Error),
    #[error("{}: {cause}", path.display())]
    File { path: PathBuf, cause: std::io::Error },
    #[error(
        "{} was written by a newer Causeway (format {found}; this one reads up to {known}). \
         It was left untouched: upgrade Causeway",
        path.display()
    )]
    NewerFormat { path: PathBuf, found: u32, known: u32 },
    #[error("{0}")]
    Model(String),
    #[error("the brain is closed")]
    Closed,
    #[error("{0}")]
    Internal(String),
}

impl Error {
    fn sqlite_code(&self) -> Option<ErrorCode> {
        match self {
            Self::Database(error) => error.sqlite_error_code(),
            _ => None,
        }
    }

    /// Whether the database file seems damaged, as opposed to busy, full or unwritable.
    pub(crate) fn suggests_damage(&self) -> bool {
        matches!(self, Self::Database(error) if suggests_damage(error))
    }

    pub(crate) fn is_not_a_database(&self) -> bool {
        self.sqlite_code() == Some(ErrorCode::NotADatabase)
    }

    pub(crate) fn is_read_only(&self) -> bool {
        self.sqlite_code() == Some(ErrorCode::ReadOnly)
    }

    pub(crate) fn is_refusal_to_write(&self) -> bool {
        use std::io::ErrorKind::{PermissionDenied, ReadOnlyFilesystem};
        matches!(self.sqlite_code(), Some(ErrorCode::ReadOnly | ErrorCode::CannotOpen))
            || matches!(self, Self::File { cause, .. } if [PermissionDenied, ReadOnlyFilesystem].contains(&cause.kind()))
    }

    /// SQLite's own words, without our advice.
    pub(crate) fn database_cause(&self) -> String {
        match self {
            Self::Database(error) => error.to_string(),
            other => other.to_string(),
        }
    }
}

fn suggests_damage(error: &rusqlite::Error) -> bool {
    use rusqlite::Error::{FromSqlConversionFailure, IntegralValueOutOfRange, InvalidColumnType, Utf8Error};
    // The tables are strict, so a value of the wrong kind was not put there by a query.
    matches!(error, FromSqlConversionFailure(..) | IntegralValueOutOfRange(..) | InvalidColumnType(..) | Utf8Error(..))
        || matches!(error.sqlite_error_code(), Some(ErrorCode::DatabaseCorrupt | ErrorCode::NotADatabase))
}

fn advice(error: &rusqlite::Error) -> &'static str {
    match error.sqlite_error_code() {
        _ if suggests_damage(error) => "; run `causeway doctor --fix`",
        Some(ErrorCode::ReadOnly | ErrorCode::CannotOpen) => "; the file and its folder must be writable",
        Some(ErrorCode::SystemIoFailure) => "; the disk may be full or failing",
        _ => "",
    }
}

/// Names the file that an I/O error is about.
pub trait AtPath<T> {
    fn at(self, path: &Path) -> Result<T>;
}

impl<T, E: Into<std::io::Error>> AtPath<T> for Result<T, E> {
    fn at(self, path: &Path) -> Result<T> {
        self.map_err(|cause| Error::File { path: path.to_owned(), cause: cause.into() })
    }
}
