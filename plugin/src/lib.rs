//! The native library: a C ABI and a Node-API entry over one set of methods, and OpenClaw's events
//! turned into the engine's types.

mod exit;
pub mod faces;
mod fault;
mod ffi;
mod host;
mod inspector;
mod methods;
pub mod node;
pub mod openclaw;
mod telemetry;
pub mod warnings;

pub use fault::{Code, Fault};
pub use host::{Host, Surroundings};
pub use methods::REQUEST_LIMIT;
