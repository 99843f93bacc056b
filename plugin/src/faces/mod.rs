//! Memory as text, for people and for models: the agent's tools, slash commands and the host's corpus.

pub(crate) mod corpus;
mod render;
pub(crate) mod slash;
pub mod tools;

use causeway_core::Relation;
use causeway_wire::{FactView, Get, Remembered};
use schemars::{JsonSchema, generate::SchemaSettings};
use serde_json::Value;

use crate::{Asker, Fault};

pub use render::{Render, problems};
pub use tools::tools_json;

impl Asker<'_> {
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
