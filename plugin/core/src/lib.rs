//! What memory is made of: messages, facts, links, audiences and operations; words, dates, languages and secrets.
//!
//! It must not know any I/O: no file, database or network.

mod audience;
mod caller;
pub mod config;
mod embedding;
mod entity;
mod error;
mod fact;
mod grounds;
mod id;
mod importance;
mod language;
mod message;
mod operation;
mod period;
mod script;
mod state;
mod summary;
pub mod text;
mod trouble;
mod workspace;

pub use audience::*;
pub use caller::*;
pub use config::Config;
pub use embedding::*;
pub use entity::*;
pub use error::*;
pub use fact::*;
pub use grounds::*;
pub use id::*;
pub use importance::*;
pub use language::*;
pub use message::*;
pub use operation::*;
pub use period::*;
pub use state::*;
pub use summary::*;
pub use trouble::*;
pub use workspace::*;
