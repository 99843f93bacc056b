//! What can go wrong, worded for the person who has to fix it.

use std::path::{Path, PathBuf};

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
    #[error("the brain's database failed: {1}{hint}", hint = .0.hint())]
    Database(DatabaseFault, String),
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
    pub fn is_database(&self, fault: DatabaseFault) -> bool {
        matches!(self, Self::Database(own, _) if *own == fault)
    }

    /// Whether the database file seems damaged, as opposed to busy, full or unwritable.
    pub fn suggests_damage(&self) -> bool {
        self.is_database(DatabaseFault::Damaged) || self.is_database(DatabaseFault::NotADatabase)
    }

    /// The database's own words, where it is the cause.
    pub fn database_cause(&self) -> String {
        match self {
            Self::Database(_, cause) => cause.clone(),
            other => other.to_string(),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum DatabaseFault {
    Damaged,
    NotADatabase,
    ReadOnly,
    CannotOpen,
    Disk,
    Other,
}

impl DatabaseFault {
    fn hint(self) -> &'static str {
        match self {
            Self::ReadOnly | Self::CannotOpen => "; the file and its folder must be writable",
            Self::Disk => "; the disk may be full or failing",
            Self::Damaged | Self::NotADatabase | Self::Other => "",
        }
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

impl From<std::convert::Infallible> for Error {
    fn from(never: std::convert::Infallible) -> Self {
        match never {}
    }
}
