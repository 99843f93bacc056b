//! The released shapes: each method's request and reply, and the records of an export. They only ever gain fields.
//!
//! It must not know how anything is stored or worked out. Of the engine's types it shows only ids, dates and names.

mod changes;
mod control;
mod dreams;
mod facts;
mod records;
mod review;
mod search;
mod status;
mod transfer;
mod upkeep;
mod why;

pub use changes::*;
pub use control::*;
pub use dreams::*;
pub use facts::*;
pub use records::*;
pub use review::*;
pub use search::*;
pub use status::*;
pub use transfer::*;
pub use upkeep::*;
pub use why::*;
