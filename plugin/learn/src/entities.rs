//! What a user does to entities by hand: merge two, part one, or rename one.

use causeway_core::{Author, Caller, EntityId, Error, FactId, Operation, Result, digest, folded, text};
use causeway_recall::entity_list;
use causeway_store::{Entity, Graph, Lookup, Store, Writer};
use causeway_wire::{EntityList, MergeEntities, PartEntity, RenameEntity};

use crate::reconcile::reconcile;

const LONGEST_NAME: usize = 80;

/// By its id, its name or an alias.
fn named(graph: &Graph, name: &str) -> Result<Entity> {
    let found = name.trim().parse().map_or_else(|_| graph.entities.find_only(name), |id| graph.entities.get(id));
    found.ok_or_else(|| match graph.entities.with_name(name).count() {
        0 => Error::NotFound(format!("nobody and nothing is known as {name:?}")),
        count => Error::Invalid(format!("{count} entities are known as {name:?}; give a name or an id")),
    })
}

fn facts_of(graph: &Graph, entity: EntityId) -> Vec<FactId> {
    graph.under(&Lookup::Entity(entity)).map(|fact| fact.id).collect()
}

/// Makes one entity's names aliases of another.
pub(crate) fn merge(writer: &Writer, author: Author, from: EntityId, to: EntityId) -> Result<()> {
    let facts = facts_of(&*writer.graph()?, from);
    reconcile(writer, author, Operation::Regroup { facts, from, to, name: None, is_name_alone: false }).map(drop)
}

fn edit(store: &Store, caller: &Caller, change: impl FnOnce(&Writer) -> Result<Vec<EntityId>>) -> Result<EntityList> {
    let list = store.write(&caller.writes(&store.config)?, |writer| {
        let (ids, graph) = (change(writer)?, writer.graph()?);
        writer.mark_final()?;
        Ok(entity_list(&graph, ids.into_iter().filter_map(|id| graph.entities.get(id))))
    });
    store.wake();
    list
}

pub fn merge_entities(store: &Store, caller: &Caller, request: &MergeEntities) -> Result<EntityList> {
    edit(store, caller, |writer| {
        let (from, to) =
            writer.graph().and_then(|graph| Ok((named(&graph, &request.name)?, named(&graph, &request.into)?)))?;
        if from.id == to.id {
            return Err(Error::Invalid(format!("{:?} and {:?} are one already", request.name, request.into)));
        }
        merge(writer, Author::User, from.id, to.id).map(|()| vec![to.id])
    })
}

/// Its old names stay as aliases.
pub fn rename_entity(store: &Store, caller: &Caller, request: &RenameEntity) -> Result<EntityList> {
    let name = text::one_line(&text::mask(&request.to));
    if name.is_empty() || text::width(&name) > LONGEST_NAME {
        return Err(Error::Invalid(format!("to: a name has 1 to {LONGEST_NAME} characters")));
    }
    edit(store, caller, |writer| {
        let graph = writer.graph()?;
        let id = named(&graph, &request.name)?.id;
        if graph.entities.find(&name).is_some_and(|other| other.id != id && folded(&other.name) == folded(&name)) {
            return Err(Error::Invalid(format!("another is known as {name:?}; merge the two if they are one")));
        }
        let facts = facts_of(&graph, id);
        drop(graph);
        reconcile(
            writer,
            Author::User,
            Operation::Regroup { facts, from: id, to: id, name: Some(name), is_name_alone: false },
        )?;
        Ok(vec![id])
    })
}

/// Makes an entity of its own of an alias, or of some facts about a namesake.
pub fn part_entity(store: &Store, caller: &Caller, request: &PartEntity) -> Result<EntityList> {
    edit(store, caller, |writer| {
        let graph = writer.graph()?;
        let entity = named(&graph, &request.name)?;
        let all = facts_of(&graph, entity.id);
        if let Some(other) = request.facts.iter().find(|id| !all.contains(id)) {
            return Err(Error::Invalid(format!("{other} is no fact about {}", entity.name)));
        }
        let alias = entity.aliases.iter().find(|alias| folded(alias) == folded(&request.name));
        let (name, facts) = match (alias, request.facts.is_empty()) {
            (Some(alias), true) => (alias.clone(), all),
            (_, false) if request.facts.len() < all.len() => {
                let own = graph.require(request.facts[0])?;
                let mention = own.about.iter().find(|mention| mention.entity == entity.id);
                (alias.or(mention.map(|mention| &mention.name)).cloned().unwrap_or_default(), request.facts.clone())
            }
            _ => return Err(Error::Invalid(format!("name an alias of {}, or some of its facts", entity.name))),
        };
        drop(graph);
        // Above the old id, since of two namesakes the lower keeps the plain name.
        let step = 1 + digest(&[&entity.id.to_string(), &facts[0].to_string(), &name]) % (1 << 32);
        let to = EntityId((entity.id.0 + step) % (1 << 56));
        reconcile(
            writer,
            Author::User,
            Operation::Regroup {
                facts,
                from: entity.id,
                to,
                name: Some(name),
                is_name_alone: request.facts.is_empty(),
            },
        )?;
        Ok(vec![entity.id, to])
    })
}
