//! Memory as text, for people and for models: the agent's tools, slash commands and the host's corpus.

pub(crate) mod corpus;
mod render;
pub(crate) mod slash;
pub mod tools;

use causeway_core::{Ending, FactId, Relation};
use causeway_wire::{EditFact, FactList, FactView, Forget, Forgotten, Get, Pause, RecordKind, Remembered, Search};
use schemars::{JsonSchema, generate::SchemaSettings};
use serde_json::Value;

use crate::{Asker, Fault};

pub use render::{Render, problems};
pub use tools::tools_json;

impl Asker<'_> {
    pub(crate) fn is_paused(self) -> bool {
        self.ask(Pause::default()).is_ok_and(|state| state.paused)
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

    /// What would go with each turn that some words surely name, the best first.
    pub fn turns_named(self, words: &str) -> Result<Vec<Forgotten>, Fault> {
        let search = Search { query: words.into(), kind: Some("message".into()), is_strict: true, ..Search::default() };
        let foresee = |id| self.ask(Forget { ids: vec![id], dry_run: true, ..Forget::default() });
        let (turns, refusals): (Vec<_>, Vec<_>) =
            self.ask(search)?.hits.into_iter().map(|hit| foresee(hit.id)).partition(Result::is_ok);
        // In a group, other members' turns are passed over, unless nothing else matches.
        let mut turns: Vec<Forgotten> =
            (if turns.is_empty() { refusals } else { turns }).into_iter().collect::<Result<_, _>>()?;
        let mut seen = std::collections::BTreeSet::new();
        turns.retain(|turn| seen.insert(turn.ids.clone()));
        Ok(turns)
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
