//! Chooses the known facts that a job shows: those that its turns may replace, close, repeat or be caused by.

use std::{cmp::Reverse, collections::BTreeSet, sync::Arc};

use causeway_core::{Fact, FactId, Kind, Message, Relation, Result, Role, Scope, Status, folded, text};
use causeway_recall::{Finder, facts_near};
use causeway_store::{Entity, Graph, Lookup, Stage};

use super::job::JobContent;

const MOST_STANDING: usize = 40;
const MOST_OPEN: usize = 20;
/// Problems, changes, decisions and events are shown whatever their words, as possible causes.
const MOST_RECENT: usize = 10;
const PER_MESSAGE: usize = 6;
/// Related facts beside one for every third message.
const LEAST_RELATED: usize = 12;
/// A small memory is shown whole.
const LEAST_KNOWN: usize = 30;
const MOST_ENTITIES: usize = 40;
/// Of two facts' content words, the share that they must have in common to be repeats.
const LEAST_LIKENESS: f32 = 0.5;

/// The entities that some messages name, or that some facts are about.
pub fn entities_in(graph: &Graph, messages: &[Message], facts: &[FactId]) -> Vec<Entity> {
    let said = folded(&Vec::from_iter(messages.iter().map(|message| text::head(&message.text, 8000))).join("\n"));
    let terms = text::gist(&said);
    let is_said = |name: &String| said.contains(&folded(name)) && text::gist(name).is_subset(&terms);
    let named = graph.entities.all().filter(|entity| entity.aliases.iter().chain([&entity.name]).any(is_said));
    let mentions = facts.iter().filter_map(|&id| graph.get(id)).flat_map(|fact| &fact.about);
    let mut seen = BTreeSet::new();
    let all = named.chain(mentions.filter_map(|mention| graph.entities.get(mention.entity)));
    all.filter(|entity| seen.insert(entity.id)).take(MOST_ENTITIES).collect()
}

/// The current facts of the same speaker that may say what this one does.
pub fn likely_repeats<'a>(graph: &'a Graph, fact: &Fact) -> Vec<&'a Arc<Fact>> {
    let own = text::gist(&fact.text);
    let is_alike = |other: &&Arc<Fact>| {
        let theirs = text::gist(&other.text);
        let likeness = (2 * own.intersection(&theirs).count()) as f32 / (own.len() + theirs.len()).max(1) as f32;
        let is_same_occasion = fact.kind.lasts() || (other.when, other.kind) == (fact.when, fact.kind);
        other.id != fact.id
            && other.is_current()
            && other.speaker == fact.speaker
            && is_same_occasion
            && likeness >= LEAST_LIKENESS
    };
    graph.like(&own, fact.said(), PER_MESSAGE).into_iter().filter(is_alike).take(2).collect()
}

/// The causes of a lasting fact that no longer hold.
pub fn lapsed_causes<'a>(graph: &'a Graph, fact: &Fact) -> Vec<&'a Arc<Fact>> {
    let causes = graph.to(fact.id, Relation::Causes).into_iter().map(|(_, cause)| cause);
    causes.filter(|cause| fact.kind.lasts() && cause.status == Status::Superseded).collect()
}

/// Whether a model could find anything to do about a fact.
pub fn is_worth_tidying(graph: &Graph, fact: &Fact) -> bool {
    fact.is_current()
        && fact.is_written()
        && !(likely_repeats(graph, fact).is_empty() && lapsed_causes(graph, fact).is_empty())
}

fn current<'a>(graph: &'a Graph, lookup: &Lookup) -> impl Iterator<Item = &'a Arc<Fact>> + use<'a> {
    graph.under(lookup).rev().filter(|fact| fact.is_current())
}

impl JobContent {
    /// It searches, so it is not to be called while writing.
    pub fn add_known(&mut self, finder: &Finder, scope: &Scope) -> Result<()> {
        let messages = finder.store.read(scope, |reader| reader.messages(self.messages.iter().copied()))?;
        let mut related = Vec::new();
        for message in messages.iter().filter(|message| message.role == Role::User) {
            let found = facts_near(finder, scope, message, &self.messages, PER_MESSAGE)?;
            related.extend(found.into_iter().enumerate());
        }
        // Each message's best comes before any second best.
        related.sort_by_key(|&(place, _)| place);
        finder.store.read(scope, |reader| {
            let graph = reader.graph()?;
            match self.stage {
                Stage::Review => self.add_for_turns(&graph, &messages, related.iter().map(|&(_, id)| id)),
                Stage::Tidy => self.add_for_tidying(&graph),
                _ => {}
            }
            self.known.sort_by_key(|&id| (graph.get(id).map(|fact| fact.said()), id));
            Ok(())
        })
    }

    fn take<'a>(&mut self, most: usize, facts: impl IntoIterator<Item = &'a Arc<Fact>>) {
        let end = self.known.len().saturating_add(most);
        for fact in facts {
            if self.known.len() == end {
                break;
            } else if !self.known.contains(&fact.id) && !self.facts.contains(&fact.id) {
                self.known.push(fact.id);
            }
        }
    }

    fn add_for_turns(&mut self, graph: &Graph, messages: &[Message], related: impl Iterator<Item = FactId>) {
        let Some(latest) = messages.iter().map(|message| message.time).max() else { return };
        self.take(usize::MAX, messages.iter().flat_map(|message| current(graph, &Lookup::Message(message.id))));
        self.take(MOST_STANDING, current(graph, &Lookup::Always));
        let before = |kind| current(graph, &Lookup::Kind(kind)).filter(move |fact| fact.said() <= latest);
        self.take(MOST_OPEN, before(Kind::Commitment));
        self.take(LEAST_RELATED + messages.len() / 3, related.filter_map(|id| graph.get(id)));

        let newest = |kinds: &[Kind], most| {
            let mut facts: Vec<_> = kinds.iter().flat_map(|&kind| before(kind).take(most)).collect();
            facts.sort_by_key(|fact| Reverse((fact.said(), fact.id)));
            facts
        };
        self.take(MOST_RECENT, newest(&[Kind::Problem, Kind::Change, Kind::Decision, Kind::Event], MOST_RECENT));
        let room = (LEAST_KNOWN + messages.len() / 2).saturating_sub(self.known.len());
        self.take(room, newest(<Kind as strum::VariantArray>::VARIANTS, room));
    }

    fn add_for_tidying(&mut self, graph: &Graph) {
        for fact in self.known.clone().into_iter().filter_map(|id| graph.get(id)) {
            self.take(usize::MAX, likely_repeats(graph, fact));
            for cause in lapsed_causes(graph, fact) {
                let next = graph.successor(cause.id).and_then(|next| next.sources().next());
                self.messages.extend(next.or(cause.grounds.closer()).filter(|id| !self.messages.contains(id)));
            }
        }
        self.take(MOST_STANDING * 2, current(graph, &Lookup::Always));
    }
}
