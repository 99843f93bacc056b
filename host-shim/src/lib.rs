//! A stand-in for the host: it loads the built library and plays hook traffic to it.

mod library;
mod model;
mod recording;
mod replay;
mod step;

pub use library::{Brain, Failure, Library, library_in};
pub use recording::read;
pub use replay::Replay;
pub use step::{Step, Summary};
