//! Import of other programs' history, and Causeway's own export.
//!
//! It must not know dreams or any host, nor change a fact but by proposing an operation.

mod export;
pub mod import;

pub use export::{export, export_to};
