//! Causal links with no model: one fact's stated cause, or its stated effect, restates another fact.

use std::sync::Arc;

use causeway_core::{
    Fact, Kind, Language, Link, Relation, Result,
    text::{self, Gist},
};
use causeway_store::{FactWriter, Graph};
use jiff::SignedDuration;

const COMPARED: usize = 16;
/// People often give the reason for something first, and the story of that reason a little later.
const TOLD_AFTERWARDS: SignedDuration = SignedDuration::from_hours(24 * 14);
/// A backup that failed years ago is not the one that is meant.
const LONGEST_GAP: SignedDuration = SignedDuration::from_hours(24 * 366);

fn candidates<'a>(graph: &'a Graph, fact: &'a Fact, words: &str) -> impl Iterator<Item = &'a Arc<Fact>> {
    let usable = |other: &&Arc<Fact>| other.id != fact.id && other.is_committed();
    graph.like(&text::gist(words), fact.said(), COMPARED).into_iter().filter(usable)
}

/// How well `cause` is what `effect` gives as its reason.
fn fit(cause: &Fact, effect: &Fact) -> Option<f32> {
    let gap = effect.said().duration_since(cause.said());
    let happened_later = Option::zip(cause.when, effect.when).is_some_and(|(cause, effect)| cause.first > effect.last);
    // Said afterwards, it must be an explanation and not a new occurrence of the same thing.
    let is_in_time = if gap.is_negative() {
        -gap <= TOLD_AFTERWARDS && (cause.cause.is_some() || gap.as_hours() > -20)
    } else {
        gap <= LONGEST_GAP || cause.kind.lasts()
    };
    if !is_in_time || happened_later || cause.kind == Kind::Commitment {
        return None;
    }
    let reason = effect.cause.as_deref()?;
    let is_own = |text: &str| Language::of(text).cues.first_person.is_match(text);
    if is_own(reason) && is_own(cause.outcome()) && (&cause.speaker, &cause.sender) != (&effect.speaker, &effect.sender)
    {
        return None;
    }
    let whole = Gist::of(cause.outcome());
    // A reason may have several parts, each with a story of its own.
    let parts =
        reason.split([',', '，', ';', '；']).flat_map(|part| part.split(" and ")).flat_map(|part| part.split("而且"));
    std::iter::once(reason).chain(parts).filter_map(|part| Gist::of(part).restates(&whole)).max_by(f32::total_cmp)
}

/// Links a fact to what explains it, and to what it explains.
pub fn link(writer: &FactWriter, fact: &Fact) -> Result<()> {
    let graph = writer.graph()?;
    let mut links = Vec::new();
    if let Some(reason) = &fact.cause {
        let mut causes: Vec<_> =
            candidates(&graph, fact, reason).filter_map(|cause| Some((cause, fit(cause, fact)?))).collect();
        // Of several occurrences of one thing, the last one before the effect is meant.
        causes.sort_by_key(|(cause, _)| {
            (cause.said() > fact.said(), cause.said().duration_since(fact.said()).abs(), cause.id)
        });
        let mut chosen: Vec<Gist> = Vec::new();
        for (cause, strength) in causes {
            let gist = Gist::of(cause.outcome());
            if chosen.iter().all(|known| known.restates(&gist).is_none()) {
                links.push(Link::new(cause, Relation::Causes, fact, strength));
                chosen.push(gist);
            }
        }
    }
    let own = Gist::of(fact.outcome());
    for other in candidates(&graph, fact, fact.outcome()) {
        let is_explained = || {
            graph
                .to(other.id, Relation::Causes)
                .iter()
                .any(|(_, known)| Gist::of(known.outcome()).restates(&own).is_some())
        };
        let is_rival_root = |known: &Arc<Fact>| known.cause.is_none() && fact.cause.is_some();
        let deepens = graph.to(other.id, Relation::Causes).iter().all(|(_, known)| is_rival_root(known));
        if let Some(strength) = fit(fact, other).filter(|_| deepens || !is_explained()) {
            links.push(Link::new(fact, Relation::Causes, other, strength));
        } else if fact.cause.is_some()
            && other.cause.is_none()
            && fact.said().duration_since(other.said()).abs() <= TOLD_AFTERWARDS
            && let Some(strength) = own.restates(&Gist::of(&other.text))
        {
            // The same thing, told again with its reason.
            links.push(Link::new(other, Relation::Evolves, fact, strength));
        }
    }
    drop(graph);
    links.iter().try_for_each(|link| writer.put_link(link).map(drop))
}
