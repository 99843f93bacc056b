//! A scope's facts and links, with the ways to look them up.

use std::{
    collections::BTreeSet,
    sync::{Arc, OnceLock},
};

use causeway_core::{
    EntityId, Error, Fact, FactId, Importance, Kind, Link, MessageId, Relation, Result, Subject, Summary, Tier, day_of,
    folded,
    text::{self, Term},
};
use jiff::{Timestamp, civil::Date, tz::TimeZone};
use rustc_hash::{FxHashMap, FxHashSet};

use super::{Contents, Source, entities::Entities, summaries::Summaries};
use crate::tables::Changes;

/// How far back in one term's list a search for related facts looks.
const RECENT_PER_TERM: usize = 300;

/// Something that facts can be looked up by.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Lookup {
    /// A word of a fact that is limited.
    LimitedTerm(Term),
    Kind(Kind),
    Message(MessageId),
    Key(Box<str>),
    /// A subject or tag, in lower case.
    Name(Box<str>),
    Entity(EntityId),
    /// Given to the agent in every turn, while it holds.
    Always,
    Tier(Tier),
    Written,
    /// It has a date that lay ahead when it was said, or that comes round each year.
    Ahead,
    /// The local day on which it was first said.
    Said(Date),
    /// The first day of its `when`.
    When(Date),
    /// The local day on which someone said that it was over.
    Closed(Date),
}

impl Lookup {
    pub fn name(name: &str) -> Self {
        Self::Name(folded(name).into())
    }

    fn of(fact: &Fact, zone: &TimeZone) -> BTreeSet<Self> {
        let said = day_of(fact.said(), zone);
        let mut lookups = BTreeSet::from([Self::Kind(fact.kind), Self::Said(said)]);
        if fact.is_limited() {
            lookups.extend(text::gist(&fact.text).into_iter().map(Self::LimitedTerm));
        }
        if fact.is_current() {
            lookups.extend(fact.tier().map(Self::Tier));
            lookups
                .extend((fact.when.is_some_and(|when| when.last >= said) || fact.is_yearly()).then_some(Self::Ahead));
        }
        lookups.extend(fact.is_written().then_some(Self::Written));
        lookups.extend(fact.sources().map(Self::Message));
        lookups.extend(fact.names().map(Self::name));
        lookups.extend(fact.key.as_deref().map(|key| Self::Key(key.into())));
        lookups.extend(fact.when.map(|when| Self::When(when.first)));
        lookups.extend(fact.closed_on(zone).map(Self::Closed));
        lookups.extend(fact.about.iter().map(|mention| Self::Entity(mention.entity)));
        lookups.extend((fact.importance() == Importance::Always).then_some(Self::Always));
        lookups
    }
}

type List = Vec<(i64, FactId)>;

#[derive(Default)]
pub struct Graph {
    facts: FxHashMap<FactId, Arc<Fact>>,
    /// Each list is in the order of saying, however the facts arrived.
    lists: FxHashMap<Lookup, List>,
    /// Made when it is first needed, since a prompt does not need it and must not wait for it.
    by_term: OnceLock<FxHashMap<Term, List>>,
    outgoing: FxHashMap<FactId, Vec<Link>>,
    incoming: FxHashMap<FactId, Vec<Link>>,
    pub summaries: Summaries,
    pub entities: Entities,
}

impl Contents for Graph {
    fn load(&mut self, source: &Source) -> Result<()> {
        let add = |fact: Fact| {
            for lookup in Lookup::of(&fact, source.zone) {
                self.lists.entry(lookup).or_insert_with(|| Vec::with_capacity(1)).push(place(&fact));
            }
            self.entities.add(&fact);
            self.facts.insert(fact.id, Arc::new(fact));
            Ok(())
        };
        match source.is_most {
            true => source.db.each_fact_but(&source.other_origins()?, add)?,
            false => source.db.each_fact(Some(source.origin_ids), add)?,
        }
        self.lists.values_mut().for_each(|list| list.sort_unstable());
        match source.is_most {
            true => source.db.each_link(|link| {
                self.add_link(link);
                Ok(())
            })?,
            false => source.db.links_in(source.origin_ids)?.into_iter().for_each(|link| self.add_link(link)),
        }
        source.db.summaries(Some(source.origin_ids))?.into_iter().for_each(|summary| self.add_summary(summary));
        Ok(())
    }

    fn size(&self) -> usize {
        self.facts.len()
    }

    fn apply(&mut self, source: &Source, changes: Changes) -> Result<()> {
        let mut others = Vec::new();
        for id in changes.facts {
            self.remove(id, source.zone);
            let Some(fact) = source.db.fact(id, Some(source.origin_ids))? else {
                others.push(id);
                continue;
            };
            for lookup in Lookup::of(&fact, source.zone) {
                enter(self.lists.entry(lookup).or_default(), &fact);
            }
            if let Some(lists) = self.by_term.get_mut() {
                text::gist(&fact.text).into_iter().for_each(|term| enter(lists.entry(term).or_default(), &fact));
            }
            self.entities.add(&fact);
            self.facts.insert(id, Arc::new(fact));
            source.db.links_from(id)?.into_iter().for_each(|link| self.add_link(link));
        }
        for id in others {
            self.summaries.remove(id);
            source.db.summary(id)?.into_iter().for_each(|summary| self.add_summary(summary));
        }
        for (id, evidence) in changes.evidence {
            let Some(fact) = self.facts.get_mut(&id) else { continue };
            if let Err(at) = fact.evidence.binary_search(&evidence) {
                Arc::make_mut(fact).evidence.insert(at, evidence);
                enter(self.lists.entry(Lookup::Message(evidence.message)).or_default(), fact);
            }
        }
        Ok(())
    }
}

fn place(fact: &Fact) -> (i64, FactId) {
    (fact.said().as_millisecond(), fact.id)
}

fn enter(list: &mut List, fact: &Fact) {
    list.insert(list.partition_point(|&other| other < place(fact)), place(fact));
}

fn strike(list: Option<&mut List>, fact: &Fact) {
    if let Some(list) = list
        && let Ok(at) = list.binary_search(&place(fact))
    {
        list.remove(at);
    }
}

impl Graph {
    /// It has the words of all its facts, so all of them must be this audience's.
    fn add_summary(&mut self, summary: Summary) {
        if summary.covers.iter().all(|id| self.facts.contains_key(id)) {
            self.summaries.add(summary);
        }
    }

    /// The facts that a summary stands for, oldest first.
    pub fn covered(&self, summary: &Summary) -> Vec<&Arc<Fact>> {
        summary.covers.iter().filter_map(|&id| self.get(id)).collect()
    }

    fn add_link(&mut self, link: Link) {
        if self.facts.contains_key(&link.from) {
            self.incoming.entry(link.to).or_default().push(link.clone());
            self.outgoing.entry(link.from).or_default().push(link);
        }
    }

    fn remove(&mut self, id: FactId, zone: &TimeZone) {
        let Some(fact) = self.facts.remove(&id) else { return };
        self.entities.remove(&fact);
        Lookup::of(&fact, zone).iter().for_each(|lookup| strike(self.lists.get_mut(lookup), &fact));
        if let Some(lists) = self.by_term.get_mut() {
            text::gist(&fact.text).iter().for_each(|term| strike(lists.get_mut(term), &fact));
        }
        for link in self.outgoing.remove(&id).unwrap_or_default() {
            self.incoming.entry(link.to).or_default().retain(|link| link.from != id);
        }
    }

    pub fn get(&self, id: FactId) -> Option<&Arc<Fact>> {
        self.facts.get(&id)
    }

    pub fn require(&self, id: FactId) -> Result<Arc<Fact>> {
        self.get(id).cloned().ok_or_else(|| Error::NotFound(format!("there is no fact {id}")))
    }

    /// In no order.
    pub fn all(&self) -> impl Iterator<Item = &Arc<Fact>> {
        self.facts.values()
    }

    /// Oldest first.
    pub fn under(&self, lookup: &Lookup) -> impl DoubleEndedIterator<Item = &Arc<Fact>> + use<'_> {
        self.lists.get(lookup).into_iter().flatten().map(|(_, id)| &self.facts[id])
    }

    /// Oldest first.
    pub fn current(&self, kind: Kind) -> impl DoubleEndedIterator<Item = &Arc<Fact>> {
        self.under(&Lookup::Kind(kind)).filter(|fact| fact.is_current())
    }

    /// The facts about whatever has a name, under any of its names. Oldest first.
    pub fn about(&self, name: &str) -> Vec<&Arc<Fact>> {
        let Some(entity) = self.entities.find(name) else { return self.under(&Lookup::name(name)).collect() };
        // One that no model has read knows only the name.
        let named = entity.aliases.iter().chain([&entity.name]).flat_map(|name| self.under(&Lookup::name(name)));
        let mut facts: Vec<_> =
            named.filter(|fact| fact.about.is_empty()).chain(self.under(&Lookup::Entity(entity.id))).collect();
        facts.sort_by_key(|fact| place(fact));
        facts.dedup_by_key(|fact| fact.id);
        facts
    }

    /// The entity or the grammar's subject that a name stands for.
    pub fn subject_named(&self, name: &str) -> Option<Subject> {
        let entity = self.entities.find(name).map(|entity| Subject { kind: entity.kind, name: entity.name });
        let facts = self.under(&Lookup::name(name)).filter(|fact| fact.is_committed());
        entity.or_else(|| {
            facts.filter_map(|fact| fact.subject.clone()).find(|subject| folded(&subject.name) == folded(name))
        })
    }

    /// Whom and what a fact is about, each by its best name.
    pub fn subjects(&self, fact: &Fact) -> BTreeSet<Subject> {
        let entities = fact.about.iter().filter_map(|mention| self.entities.get(mention.entity));
        let tags = fact.tags.iter().filter(|_| fact.about.is_empty());
        let named =
            fact.subject.iter().map(|subject| &subject.name).chain(tags).filter_map(|name| self.subject_named(name));
        entities.map(|entity| Subject { kind: entity.kind, name: entity.name }).chain(named).collect()
    }

    /// The facts that share most of these terms, rare ones counting more, and nearest in time among equals.
    pub fn like(&self, terms: &BTreeSet<Term>, near: Timestamp, most: usize) -> Vec<&Arc<Fact>> {
        let by_term = self.by_term.get_or_init(|| {
            let mut lists = FxHashMap::<Term, List>::default();
            for fact in self.all() {
                text::gist(&fact.text).into_iter().for_each(|term| lists.entry(term).or_default().push(place(fact)));
            }
            lists.values_mut().for_each(|list| list.sort_unstable());
            lists
        });
        self.most_listed(terms.iter().filter_map(|term| by_term.get(term)), near, most)
    }

    /// The same, among the facts that are limited.
    pub fn limited_like(&self, terms: &BTreeSet<Term>, near: Timestamp, most: usize) -> Vec<&Arc<Fact>> {
        self.most_listed(terms.iter().filter_map(|&term| self.lists.get(&Lookup::LimitedTerm(term))), near, most)
    }

    fn most_listed<'a>(&self, lists: impl Iterator<Item = &'a List>, near: Timestamp, most: usize) -> Vec<&Arc<Fact>> {
        let near = near.as_millisecond();
        let mut shared = FxHashMap::<(i64, FactId), f32>::default();
        for list in lists {
            let end = (list.partition_point(|&(said, _)| said <= near) + RECENT_PER_TERM / 4).min(list.len());
            let rarity = 1.0 / (2.0 + list.len() as f32).ln();
            list[end.saturating_sub(RECENT_PER_TERM)..end]
                .iter()
                .for_each(|&place| *shared.entry(place).or_default() += rarity);
        }
        let mut ranked: Vec<_> =
            shared.into_iter().map(|((said, id), score)| (-(score * 1e4) as i64, said.abs_diff(near), id)).collect();
        ranked.sort_unstable();
        ranked.iter().take(most).map(|(_, _, id)| &self.facts[id]).collect()
    }

    fn across<'a>(
        &'a self,
        links: Option<&'a Vec<Link>>,
        relation: Relation,
        end: fn(&Link) -> FactId,
    ) -> Vec<(&'a Link, &'a Arc<Fact>)> {
        let links = links.into_iter().flatten().filter(|link| link.relation == relation);
        let mut found: Vec<_> = links.filter_map(|link| Some((link, self.get(end(link))?))).collect();
        found.sort_by_key(|(_, fact)| place(fact));
        found
    }

    /// The links of one relation that start at a fact, with their far ends, oldest first.
    pub fn from(&self, id: FactId, relation: Relation) -> Vec<(&Link, &Arc<Fact>)> {
        self.across(self.outgoing.get(&id), relation, |link| link.to)
    }

    /// The links of one relation that end at a fact, with their far ends, oldest first.
    pub fn to(&self, id: FactId, relation: Relation) -> Vec<(&Link, &Arc<Fact>)> {
        self.across(self.incoming.get(&id), relation, |link| link.from)
    }

    pub fn either_way(&self, id: FactId, relation: Relation) -> Vec<(&Link, &Arc<Fact>)> {
        [self.to(id, relation), self.from(id, relation)].concat()
    }

    /// Every link with both ends on this shelf, in no order.
    pub fn links(&self) -> impl Iterator<Item = &Link> {
        self.outgoing.values().flatten().filter(|link| self.facts.contains_key(&link.to))
    }

    /// The fact that directly replaced this one.
    pub fn successor(&self, id: FactId) -> Option<&Arc<Fact>> {
        self.to(id, Relation::Supersedes).into_iter().map(|(_, fact)| fact).find(|fact| fact.is_committed())
    }

    /// What stands in this fact's place now, which may be itself.
    pub fn latest<'a>(&'a self, fact: &'a Arc<Fact>) -> &'a Arc<Fact> {
        self.latest_by(fact, Timestamp::MAX)
    }

    /// What stood in its place at a time.
    pub fn latest_by<'a>(&'a self, mut fact: &'a Arc<Fact>, time: Timestamp) -> &'a Arc<Fact> {
        let mut seen = FxHashSet::from_iter([fact.id]);
        while let Some(next) = self.successor(fact.id).filter(|next| next.said() <= time && seen.insert(next.id)) {
            fact = next;
        }
        fact
    }

    /// Whether a fact was held true at a time.
    pub fn held_at(&self, fact: &Fact, time: Timestamp) -> bool {
        let outlived = |next: &Arc<Fact>| next.evidence.iter().any(|again| (fact.said()..=time).contains(&again.time));
        let is_closed = fact.grounds.closed.as_ref().is_some_and(|closed| !fact.is_current() && closed.time <= time);
        fact.is_committed() && fact.said() <= time && !is_closed && !self.successor(fact.id).is_some_and(outlived)
    }
}
