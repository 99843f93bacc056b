//! The native library: one set of methods, the faces over them, a C ABI and a Node-API entry, and OpenClaw's events
//! turned into the engine's types.
//!
//! It must not know the engine's inner types. It sees the facade and the released shapes.

mod advice;
mod calls;
mod exit;
pub mod faces;
mod fault;
mod ffi;
mod host;
pub mod inspector;
mod layout;
mod methods;
pub mod node;
pub mod openclaw;
mod telemetry;
pub mod warnings;

pub use calls::REQUEST_LIMIT;
pub use causeway_brain::{Environment, Model, Progress, RUNTIME, fetch, import::Watcher, quiesce, validate};
pub use fault::{Code, Fault};
pub use host::{Host, Surroundings};
pub use methods::{Asker, LentReview, Method, StreamedExport, WatchedImport, WorkOff};
