//! How changes of the agent's state bear on facts. These links are worked out when they are asked for.

use causeway_core::{Fact, FactId, Kind, Relation, Result, Role, StateChange, ago, text::Gist};
use causeway_store::Reader;
use causeway_wire::LinkRecord;
use jiff::{SignedDuration, Timestamp};

/// How far back a change of state may lie that a fact gives as its reason.
const CAUSE_WITHIN: SignedDuration = SignedDuration::from_hours(24 * 14);
/// A problem this soon after the agent came under strain may have to do with it.
const STRAIN_LASTS: SignedDuration = SignedDuration::from_mins(30);

/// A link between a fact and a change of state.
pub struct StateLink {
    pub link: LinkRecord,
    pub fact: FactId,
    pub change: StateChange,
}

fn is_trouble(fact: &Fact) -> bool {
    fact.kind == Kind::Problem || (fact.kind == Kind::Lesson && fact.role == Role::Observer)
}

fn may_have_links(fact: &Fact) -> bool {
    fact.is_committed() && (is_trouble(fact) || fact.cause.is_some())
}

/// The last change that the fact's reason names, and strain just before trouble. `states` are oldest first.
fn links(fact: &Fact, states: &[StateChange]) -> Vec<StateLink> {
    let before = |span| states.partition_point(|change| change.message.time < ago(fact.last_said(), span));
    let end = states.partition_point(|change| change.message.time <= fact.last_said());
    let link = |change: &StateChange, relation, strength| {
        let (from, to) = if relation == Relation::Causes { (change.id(), fact.id) } else { (fact.id, change.id()) };
        let (inferred, evidence) = (relation != Relation::Causes, fact.evidence[0].message);
        StateLink {
            link: LinkRecord { from, to, relation, strength, inferred, evidence },
            fact: fact.id,
            change: change.clone(),
        }
    };
    let recent = &states[before(CAUSE_WITHIN)..end];
    let named = fact.cause.as_deref().filter(|_| !recent.is_empty()).map(Gist::of).and_then(|reason| {
        recent
            .iter()
            .rev()
            .find_map(|change| Some(link(change, Relation::Causes, reason.restates(&Gist::of(&change.message.text))?)))
    });
    let strains =
        states[before(STRAIN_LASTS)..end].iter().filter(|change| is_trouble(fact) && change.state.is_strain());
    named.into_iter().chain(strains.map(|change| link(change, Relation::Correlates, 0.5))).collect()
}

/// Those of one fact.
pub(crate) fn states_behind(reader: &Reader, fact: &Fact) -> Result<Vec<StateLink>> {
    let times =
        ago(fact.last_said(), CAUSE_WITHIN)..fact.last_said().saturating_add(STRAIN_LASTS).unwrap_or(Timestamp::MAX);
    Ok(if may_have_links(fact) { links(fact, &reader.states(times)?) } else { Vec::new() })
}

/// Those of all of an audience's facts.
pub fn state_links(reader: &Reader) -> Result<Vec<StateLink>> {
    let states = reader.states(Timestamp::MIN..Timestamp::MAX)?;
    if states.is_empty() {
        return Ok(Vec::new());
    }
    let mut found: Vec<_> =
        reader.graph()?.all().filter(|fact| may_have_links(fact)).flat_map(|fact| links(fact, &states)).collect();
    found.sort_by_key(|one| (one.change.message.time, one.fact));
    Ok(found)
}
