//! The brain's one SQLite file, what is held of it in RAM, its backups and its recovery.
//!
//! Code gets a [`Reader`] or a [`Writer`] of one audience, or asks by name for the whole file.
//! It must not know what a fact means: which replaces which is decided above it.

mod backups;
mod care;
mod database;
mod ending;
mod file;
mod forgotten;
mod health;
mod incident;
mod note;
mod reader;
mod recover;
mod shelf;
mod store;
mod tables;
mod writer;

pub use database::FORMAT;
pub use ending::give_ending;
pub use file::{FileLock, companion, create_private, known_as, private_folder, resolve, sibling};
pub use note::read_note;
pub use reader::{Reader, WholeReader};
pub use shelf::{Entity, Graph, Index, IndexEntry, Lookup, Vector, Vectors};
pub use store::{Keeper, Store};
pub use tables::{Admission, Chat, KeptAnchor, PAUSES, Pace, Queued, Stage};
pub use writer::{FactWriter, WholeWriter, Writer};
