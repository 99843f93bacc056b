//! Scheduled passes over facts and links.

use jiff::Timestamp;

use crate::{Brain, Caller, Message, Prompt, Result, Turn, brain::Transaction, config::DreamConfig};

pub(crate) struct Schedule;

impl Schedule {
    pub fn new(_: &DreamConfig) -> Result<Self> {
        Ok(Self)
    }
}

impl Brain {
    pub(crate) fn dream_if_due(&self, _: Timestamp) -> Result<Vec<String>> {
        Ok(Vec::new())
    }

    pub(crate) fn learn_from_run(
        &self,
        _: &Transaction,
        _: &Caller,
        _: &Turn,
        _: &[Message],
        _: Timestamp,
    ) -> Result<()> {
        Ok(())
    }

    pub(crate) fn opening(&self, _: &Caller, _: &Prompt, _: Timestamp) -> Result<Option<String>> {
        Ok(None)
    }
}
