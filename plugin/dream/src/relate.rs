//! Links that nobody stated: contradictions, and facts about the same thing.

use std::{collections::BTreeSet, sync::Arc};

use causeway_core::{
    Fact, Language, Link, Relation, Result,
    text::{self, Gist, Term},
};
use causeway_learn::{Claim, related};
use causeway_store::Reader;
use strum::VariantArray;

const MOST_RELATED: usize = 3;
/// The share of two facts' content words that they must have in common.
const LEAST_OVERLAP: f32 = 0.3;

/// The links that a fact should have and lacks. Each starts at the later of its two facts.
pub fn links_of(reader: &Reader, fact: &Arc<Fact>) -> Result<Vec<Link>> {
    if !fact.is_current() {
        return Ok(Vec::new());
    }
    let mut others = related(reader, fact)?;
    others.retain(|other| other.is_current());
    let claim = Claim::of(fact);
    let is_rival = |other: &Arc<Fact>| fact.key.is_some() && fact.key == other.key && claim.rivals(&Claim::of(other));
    let (rivals, mut others): (Vec<_>, Vec<_>) = others.into_iter().partition(is_rival);
    others.retain(|other| other.sources().all(|message| fact.sources().all(|own| own != message)));

    let own = content_words(fact);
    let mut alike: Vec<_> = others.iter().filter_map(|other| Some((other, overlap(&own, fact, other)?))).collect();
    alike.sort_by(|(_, one), (_, other)| other.total_cmp(one));
    let alike = alike.into_iter().take(MOST_RELATED).map(|(other, strength)| (other, Relation::Relates, strength));

    let graph = reader.graph()?;

    let found = rivals.iter().map(|rival| (rival, Relation::Conflicts, 1.0)).chain(alike);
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

fn content_words(fact: &Fact) -> BTreeSet<Term> {
    let plain = text::simplified(&fact.text);
    Gist::of(&Language::of(&plain).cues.hollow.replace_all(&plain, " ")).terms
}

fn overlap(own: &BTreeSet<Term>, fact: &Fact, other: &Fact) -> Option<f32> {
    let theirs = content_words(other);
    let shared = own.intersection(&theirs).count();
    // It takes about two characters of an unspaced script to say what one word says.
    let enough = if fact.text.contains(text::is_unspaced) { 4 } else { 2 };
    let share = (2 * shared) as f32 / (own.len() + theirs.len()).max(1) as f32;
    (shared >= enough && share >= LEAST_OVERLAP).then_some(share)
}
