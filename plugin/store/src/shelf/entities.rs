//! A scope's entities, as its facts name them.

use std::{
    cmp::Reverse,
    collections::{BTreeMap, BTreeSet},
    ops::Bound::{Excluded, Included, Unbounded},
};

use causeway_core::{EntityId, Fact, Mention, SubjectKind, folded, text};
use jiff::Timestamp;

/// How many names that start alike are tried at one place in a text.
const MOST_ALIKE: usize = 16;

#[derive(Clone, Debug)]
pub struct Entity {
    pub id: EntityId,
    /// No other entity of the scope has it: a second Sam is "Sam (2)".
    pub name: String,
    pub kind: SubjectKind,
    pub aliases: Vec<String>,
    /// The user has merged or parted it.
    pub is_settled: bool,
}

/// A name as spelled, whether it was given as an alias, whether it is settled, and the kind that came with it.
type Usage = (String, bool, bool, Option<SubjectKind>);

#[derive(Default)]
pub struct Entities {
    usages: BTreeMap<EntityId, BTreeMap<Usage, usize>>,
    /// By folded name, with each time that a fact gave it.
    named: BTreeMap<String, BTreeMap<(EntityId, Timestamp), usize>>,
}

fn usage(mention: &Mention) -> Usage {
    (mention.name.clone(), mention.is_alias, mention.is_settled, mention.kind)
}

fn count_down<A: Ord, B: Ord>(counts: &mut BTreeMap<A, BTreeMap<B, usize>>, outer: &A, inner: &B) {
    let Some(own) = counts.get_mut(outer) else { return };
    own.retain(|key, count| {
        *count -= usize::from(key == inner);
        *count > 0
    });
    if own.is_empty() {
        counts.remove(outer);
    }
}

impl Entities {
    pub(super) fn add(&mut self, fact: &Fact) {
        for mention in fact.about.iter().filter(|_| fact.may_name()) {
            *self.usages.entry(mention.entity).or_default().entry(usage(mention)).or_default() += 1;
            *self.named.entry(folded(&mention.name)).or_default().entry((mention.entity, fact.said())).or_default() +=
                1;
        }
    }

    pub(super) fn remove(&mut self, fact: &Fact) {
        for mention in fact.about.iter().filter(|_| fact.may_name()) {
            count_down(&mut self.usages, &mention.entity, &usage(mention));
            count_down(&mut self.named, &folded(&mention.name), &(mention.entity, fact.said()));
        }
    }

    /// Its names, the best first: one that was never called an alias, and then the most used.
    fn names(&self, id: EntityId) -> Vec<&str> {
        let mut names = BTreeMap::<String, (bool, Reverse<usize>, &str)>::new();
        for ((name, is_alias, ..), count) in self.usages.get(&id).into_iter().flatten() {
            let known = names.entry(folded(name)).or_insert((false, Reverse(0), name));
            (known.0, known.1.0) = (known.0 || *is_alias, known.1.0 + count);
        }
        BTreeSet::from_iter(names.into_values()).into_iter().map(|(.., name)| name).collect()
    }

    /// Those that have a name among theirs.
    pub fn with_name(&self, name: &str) -> impl Iterator<Item = EntityId> + use<'_> {
        let uses = self.named.get(&folded(name));
        let first = uses.and_then(|uses| uses.keys().next());
        let next = move |&&(id, _): &&(EntityId, _)| {
            uses?.range((Excluded((id, Timestamp::MAX)), Unbounded)).next().map(|(key, _)| key)
        };
        std::iter::successors(first, next).map(|(id, _)| *id)
    }

    pub fn get(&self, id: EntityId) -> Option<Entity> {
        let (usages, names) = (self.usages.get(&id)?, self.names(id));
        let namesakes = self.with_name(names[0]).filter(|&other| folded(self.names(other)[0]) == folded(names[0]));
        let name = match namesakes.take_while(|&other| other != id).count() {
            0 => names[0].to_owned(),
            before => format!("{} ({})", names[0], before + 1),
        };
        let kinds = usages.iter().filter_map(|((.., kind), count)| Some((count, (*kind)?)));
        Some(Entity {
            id,
            name,
            kind: kinds.max().map_or(SubjectKind::Thing, |(_, kind)| kind),
            aliases: names[1..].iter().map(|&name| name.into()).collect(),
            is_settled: usages.keys().any(|&(_, _, is_settled, _)| is_settled),
        })
    }

    /// The one with this name, or else the last to be given this alias: "my boss" is the new one.
    pub fn find(&self, name: &str) -> Option<Entity> {
        let last = || self.named.get(&folded(name))?.keys().max_by_key(|(_, said)| said);
        self.find_only(name).or_else(|| self.get(last()?.0))
    }

    /// The one with this name, or else the only one with this alias.
    pub fn find_only(&self, name: &str) -> Option<Entity> {
        let unnumbered = name.rsplit_once(" (").map(|(start, _)| start);
        let ids = BTreeSet::from_iter([name].into_iter().chain(unnumbered).flat_map(|name| self.with_name(name)));
        let mut found: Vec<_> = ids.into_iter().filter_map(|id| self.get(id)).collect();
        let place = found.iter().position(|entity| folded(&entity.name) == folded(name));
        place.or((found.len() == 1 && self.with_name(name).count() == 1).then_some(0)).map(|at| found.swap_remove(at))
    }

    /// Those that a text names, by any of their names.
    pub fn named_in(&self, words: &str) -> Vec<Entity> {
        let words = if self.named.is_empty() { String::new() } else { text::simplified(words).to_lowercase() };
        let is_inner = |c: char| c.is_alphanumeric() && !text::is_unspaced(c);
        let is_edge = |at: usize| !(words[..at].ends_with(is_inner) && words[at..].starts_with(is_inner));
        let mut found = BTreeMap::new();
        for (start, first) in words.char_indices().filter(|&(at, c)| c.is_alphanumeric() && is_edge(at)) {
            let rest = &words[start..];
            let alike = self.named.range::<str, _>((Included(&rest[..first.len_utf8()]), Included(rest)));
            let mut names = alike.rev().take(MOST_ALIKE).map(|(name, _)| name);
            let name = names.find(|name| rest.starts_with(*name) && is_edge(start + name.len()));
            found.extend(name.and_then(|name| self.find(name)).map(|entity| (entity.id, entity)));
        }
        found.into_values().collect()
    }

    pub fn all(&self) -> impl Iterator<Item = Entity> {
        self.usages.keys().filter_map(|&id| self.get(id))
    }
}
