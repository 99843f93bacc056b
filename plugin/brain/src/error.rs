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
    #[error("the brain's database failed: {0}")]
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
    #[error("{0}")]
    Internal(String),
}

impl Error {
    /// Whether the database file itself is damaged, as opposed to busy, full or unwritable.
    pub(crate) fn is_corruption(&self) -> bool {
        matches!(self, Self::Database(error)
            if matches!(error.sqlite_error_code(), Some(ErrorCode::DatabaseCorrupt | ErrorCode::NotADatabase)))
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
