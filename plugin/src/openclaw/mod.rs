//! All that is known of OpenClaw: its files, its hook events, and who is talking in them.

pub mod archive;
mod context;
pub mod diagnose;
mod entry;
mod envelope;
mod history;
pub(crate) mod hooks;
mod install;
mod models;
mod nested;
mod policy;
pub(crate) mod recorder;
mod sessions;
pub mod transcript;
mod turn;
mod workspace;

pub(crate) use context::Context;
pub use install::Install;
pub(crate) use models::Models;
pub(crate) use policy::ToolPolicy;
pub(crate) use sessions::{Run, Sessions};
pub(crate) use workspace::heavy_memory_file;
