//! What the library and its hosts agree on. Within ABI 1 things are added here, and never changed or removed.

pub mod status;
mod table;

pub use table::{Handle, Table, TableRef};
