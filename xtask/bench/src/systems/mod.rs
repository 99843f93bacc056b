//! What is compared.

mod bm25;
mod causeway;
mod floor;
mod memory_core;

use anyhow::Result;
pub use causeway::Causeway;
pub use floor::Floor;

use crate::history::Message;

/// The characters that any system may put before the model.
pub const BUDGET: usize = 4000;

pub trait System {
    fn name(&self) -> &'static str;

    /// What is put before the model.
    fn context(&mut self, prompt: &str) -> Result<String>;

    /// Message ids, best first. None from a system that does not rank messages.
    fn ranking(&mut self, prompt: &str) -> Result<Option<Vec<String>>>;
}

#[derive(Clone, Copy, clap::ValueEnum)]
pub enum Peer {
    Bm25,
    MemoryCore,
}

impl Peer {
    pub fn holding(self, messages: &[Message]) -> Result<Box<dyn System>> {
        Ok(match self {
            Self::Bm25 => Box::new(bm25::Bm25::holding(messages)?),
            Self::MemoryCore => Box::new(memory_core::MemoryCore::holding(messages)?),
        })
    }
}
