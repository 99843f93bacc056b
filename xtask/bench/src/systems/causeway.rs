//! The built library, through its C ABI.

use anyhow::Result;
use causeway_tests::{Memory, ctx};
use jiff::Timestamp;
use serde_json::{Value, json};

use super::System;
use crate::history::{self, Message};

pub struct Causeway {
    pub memory: Memory,
    pub now: Timestamp,
}

impl Causeway {
    /// Dreams and backups wait to be asked for, so that none falls into a measurement.
    pub fn settings(model: &str) -> Value {
        json!({"embedding": {"model": model}, "dreams": {"enabled": false}, "backups": {"keep": 0}})
    }

    pub fn holding(messages: &[Message], model: &str) -> Result<Self> {
        let memory = Memory::new(Self::settings(model));
        for batch in messages.chunks(1000) {
            memory.try_call("ingest", json!({"messages": batch}))?;
        }
        memory.try_call("settle", json!({}))?;
        Ok(Self { memory, now: history::end(messages) })
    }

    pub fn hook(&self, event: Value) -> Value {
        json!({"event": event, "ctx": ctx::owner("bench"), "accepts": ["appendSystemContext"], "now": self.now})
    }
}

impl System for Causeway {
    fn name(&self) -> &'static str {
        "Causeway"
    }

    fn context(&mut self, prompt: &str) -> Result<String> {
        let reply =
            self.memory.try_call("before_prompt_build", self.hook(json!({"prompt": prompt, "messages": []})))?;
        Ok(reply["prependContext"].as_str().unwrap_or_default().into())
    }

    fn ranking(&mut self, prompt: &str) -> Result<Option<Vec<String>>> {
        let found = self.memory.try_call("search", json!({"query": prompt, "limit": 30, "now": self.now}))?;
        let sources =
            found["hits"].as_array().into_iter().flatten().filter_map(|hit| hit["sources"].as_array()).flatten();
        let mut seen = std::collections::HashSet::new();
        Ok(Some(sources.filter_map(Value::as_str).filter(|id| seen.insert(*id)).map(Into::into).collect()))
    }
}
