//! Reading entities.

use causeway_core::{Caller, Result};
use causeway_store::{Entity, Graph, Lookup, Store};
use causeway_wire::{EntityList, EntityView};

pub fn entity_list(graph: &Graph, entities: impl Iterator<Item = Entity>) -> EntityList {
    let view = |Entity { id, name, kind, aliases, is_settled: _ }| {
        let facts = graph.under(&Lookup::Entity(id)).filter(|fact| fact.is_current()).count();
        EntityView { id, name, kind, aliases, facts }
    };
    EntityList { entities: entities.map(view).collect() }
}

/// By kind, and those with most facts first.
pub fn entities(store: &Store, caller: &Caller) -> Result<EntityList> {
    store.read(&caller.reads(&store.config)?, |reader| {
        let graph = reader.graph()?;
        let mut list = entity_list(&graph, graph.entities.all());
        list.entities.sort_by_cached_key(|entity| (entity.kind, std::cmp::Reverse(entity.facts), entity.name.clone()));
        Ok(list)
    })
}
