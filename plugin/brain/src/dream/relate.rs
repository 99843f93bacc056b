//! Links that nobody stated: contradictions, facts about the same thing, and trouble under strain.

use std::{collections::BTreeSet, sync::Arc};

use jiff::SignedDuration;
use strum::VariantArray;

use super::State;
use crate::{
    Fact, Kind, Link, Relation, Result, Role, day_of,
    gate::{self, Claim, Gist},
    language::Language,
    shelf::{Graph, Handle, View},
    text::{self, Term},
};

const MOST_RELATED: usize = 3;
/// The share of two facts' telling words that they must have in common.
const LEAST_OVERLAP: f32 = 0.3;
/// A problem this soon after the agent came under strain may have to do with it.
const STRAIN_LASTS: SignedDuration = SignedDuration::from_mins(30);

/// The links that a fact should have and lacks. Each starts at the later of its two facts.
pub fn links_of(view: &View, fact: &Arc<Fact>) -> Result<Vec<Link>> {
    if !fact.is_current() {
        return Ok(Vec::new());
    }
    let mut others = gate::related(view, fact)?;
    others.retain(|other| other.is_current() && other.kind.is_spoken());
    let claim = Claim::of(fact);
    let is_rival = |other: &Arc<Fact>| fact.key.is_some() && fact.key == other.key && claim.rivals(&Claim::of(other));
    let (rivals, mut others): (Vec<_>, Vec<_>) = others.into_iter().partition(is_rival);
    others.retain(|other| other.sources().all(|message| fact.sources().all(|own| own != message)));

    let own = telling(fact);
    let mut alike: Vec<_> = others.iter().filter_map(|other| Some((other, overlap(&own, fact, other)?))).collect();
    alike.sort_by(|(_, one), (_, other)| other.total_cmp(one));
    let alike = alike.into_iter().take(MOST_RELATED).map(|(other, strength)| (other, Relation::Relates, strength));

    let graph = view.graph()?;
    let strained = strains(&graph, fact, view).map(|state| (state, Relation::Correlates, 0.5));
    let found = rivals.iter().map(|rival| (rival, Relation::Conflicts, 1.0)).chain(alike).chain(strained);
    // Any link between the two, such as the one left by resolving their conflict, says that the pair is known.
    let known = Relation::VARIANTS.iter().flat_map(|&relation| graph.either_way(fact.id, relation));
    let known: BTreeSet<_> = known.map(|(_, other)| other.id).collect();
    let link = |(other, relation, strength): (&Arc<Fact>, Relation, f32)| {
        let is_later = (fact.said(), fact.id) > (other.said(), other.id);
        let (from, to) = if is_later { (fact, other) } else { (other, fact) };
        Link::new(from, relation, to, strength).inferred()
    };
    Ok(found.filter(|(other, ..)| !known.contains(&other.id)).map(link).collect())
}

fn telling(fact: &Fact) -> BTreeSet<Term> {
    let plain = text::simplified(&fact.text);
    Gist::of(&Language::of(&plain).cues.hollow.replace_all(&plain, " ")).terms
}

fn overlap(own: &BTreeSet<Term>, fact: &Fact, other: &Fact) -> Option<f32> {
    let theirs = telling(other);
    let shared = own.intersection(&theirs).count();
    // It takes about two characters of an unspaced script to say what one word says.
    let enough = if fact.text.contains(text::is_unspaced) { 4 } else { 2 };
    let share = (2 * shared) as f32 / (own.len() + theirs.len()).max(1) as f32;
    (shared >= enough && share >= LEAST_OVERLAP).then_some(share)
}

fn strains<'a>(graph: &'a Graph, fact: &'a Fact, view: &View) -> impl Iterator<Item = &'a Arc<Fact>> {
    let is_trouble = fact.kind == Kind::Problem || (fact.kind == Kind::Lesson && fact.role == Role::Observer);
    let day = is_trouble.then(|| graph.under(&Handle::Said(day_of(fact.last_said(), view.zone))));
    day.into_iter().flatten().filter(|state| {
        let after = fact.last_said().duration_since(state.said());
        State::of(state).is_some_and(State::is_strain) && (SignedDuration::ZERO..=STRAIN_LASTS).contains(&after)
    })
}
