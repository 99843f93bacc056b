//! Memory as text, for people and for models: the agent's tools, slash commands and the host's corpus.

pub(crate) mod corpus;
mod render;
pub(crate) mod slash;
pub mod tools;
mod turns;

use causeway_core::{Ending, FactId, Relation};
use causeway_wire::{EditFact, FactList, FactView, Get, Pause, RecordKind, Remembered};
use schemars::{JsonSchema, generate::SchemaSettings};
use serde_json::Value;

use crate::{Asker, Code, Fault};

pub use render::{Render, problems};
pub use tools::tools_json;

impl Asker<'_> {
    /// Refuses while memory is off in the caller's chat.
    pub(crate) fn require_on(self) -> Result<(), Fault> {
        match self.ask(Pause::default())?.paused {
            true => Err(Fault::new(Code::Denied, "memory is off in this chat, until /memory on is sent")),
            false => Ok(()),
        }
    }

    /// Ends a fact in the way that suits its kind.
    pub fn close(self, id: FactId) -> Result<FactList, Fault> {
        let how = match self.ask(Get { id: id.to_string() })?.fact.map(|fact| fact.kind) {
            Some(RecordKind::Commitment) => Ending::Done,
            Some(RecordKind::Rule) => Ending::Withdrawn,
            _ => Ending::Ended,
        };
        self.ask(EditFact { id, kind: None, weight: None, close: Some(how) })
    }

    /// The facts that were just superseded, so that a wrong replacement is seen at once.
    pub fn replaced_by(self, remembered: &Remembered) -> Result<Vec<FactView>, Fault> {
        let (Remembered::Stored { facts }, mut replaced) = (remembered, Vec::new()) else { return Ok(Vec::new()) };
        for fact in facts.iter().filter(|fact| fact.is_current()) {
            let item = self.ask(Get { id: fact.id.to_string() })?;
            let links =
                || item.links.iter().filter(|link| link.relation == Relation::Supersedes && link.from == fact.id);
            replaced.extend(item.history.iter().filter(|old| links().any(|link| link.to == old.id)).cloned());
        }
        Ok(replaced)
    }
}

/// A type's JSON Schema without references, which hosts and model providers do not all follow.
pub fn schema_of<T: JsonSchema>() -> Value {
    let settings = SchemaSettings::draft07().with(|settings| {
        settings.inline_subschemas = true;
        settings.meta_schema = None;
    });
    let mut schema = settings.into_generator().into_root_schema_for::<T>();
    schema.remove("title");
    schema.to_value()
}
