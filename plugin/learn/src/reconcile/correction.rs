//! The user says that a fact is wrong. That always wins, and keeps what it does not touch.

use causeway_core::{
    Fact, Language, Link, Period, Relation, Result, Status, day_of,
    text::{self, Gist},
};
use causeway_store::{FactWriter, Reader};

use super::{
    chain,
    claim::Claim,
    commit::{related, supersede, veto},
};

/// What the correction does not say anew is as it was.
fn inherit(reader: &Reader, mut new: Fact, old: &Fact) -> Fact {
    let (times, old_times) = (Gist::of(&new.text).times, Gist::of(&old.text).times);
    let day = || Period::day(day_of(old.said(), reader.zone));
    if times == old_times || (times.is_empty() && !old.kind.lasts()) {
        new.statement.when = old.when.or((!old.kind.lasts()).then(day));
    }
    // One that was set by its key stays the value of that key.
    let is_set = old.value.as_ref().is_some_and(|value| old.text.ends_with(&format!(": {value}")));
    if new.key.is_none() && is_set {
        let value = new.text.split_once(": ").map_or(new.text.as_str(), |(_, value)| value).to_owned();
        (new.statement.key, new.statement.value) = (old.key.clone(), Some(value));
    }
    let words = text::gist(&new.text);
    new.statement.about =
        old.about.iter().filter(|mention| text::gist(&mention.name).is_subset(&words)).cloned().collect();
    let cues = &Language::of(&new.text).cues;
    // "She is vegetarian" names nobody, and is about whom the old one was.
    if new.about.is_empty() && !old.about.is_empty() && cues.third_person.is_match(&text::simplified(&new.text)) {
        new.statement.about = old.about.clone();
        new.grounds.hinted = old
            .sources()
            .chain(old.grounds.messages())
            .collect::<std::collections::BTreeSet<_>>()
            .into_iter()
            .collect();
    }
    (new.statement.weight, new.statement.until) = (old.weight, old.until.filter(|_| times == old_times));
    Fact { status: Status::Current, pinned: old.pinned, ..new }
}

/// Puts a fact in the place of a wrong one.
pub(super) fn correct(writer: &FactWriter, new: Fact, old: &Fact) -> Result<()> {
    let (had_key, new) = (new.key.is_some(), inherit(writer, new, old));
    writer.put_fact(&new)?;
    veto(writer, old)?;
    if !had_key && new.key.as_ref().is_some_and(|key| !text::gist(key).is_subset(&text::gist(&new.text))) {
        writer.put_link(&Link::new(&new, Relation::Amends, old, 1.0))?;
    }

    let graph = writer.graph()?;
    let reason = |fact: &Fact| fact.cause.as_deref().map(text::gist);
    let has_new_reason = new.cause.is_some() && reason(&new) != reason(old);
    let kept = [Relation::Causes, Relation::Correlates, Relation::Evolves, Relation::Relates].into_iter();
    let links: Vec<_> = kept
        .flat_map(|relation| graph.either_way(old.id, relation))
        .filter(|(link, _)| !(has_new_reason && link.relation == Relation::Causes && link.to == old.id))
        .map(|(link, _)| link.clone())
        .collect();
    drop(graph);
    let moved = |end| if end == old.id { new.id } else { end };
    for link in links {
        writer.delete_link(link.from, link.relation, link.to)?;
        writer.put_link(&Link { from: moved(link.from), to: moved(link.to), ..link })?;
    }

    writer.put_link(&Link::new(&new, Relation::Corrects, old, 1.0))?;
    supersede(writer, &new, old.id)?;
    // Whenever they are dated, and however they came to stand beside the wrong one.
    let (claim, others) = (Claim::of(&new), related(writer, &new)?);
    let must_go = |other: &Claim| claim.replaces(other) || claim.repeats(other);
    for other in others.iter().filter(|other| other.is_current() && must_go(&Claim::of(other))) {
        supersede(writer, &new, other.id)?;
    }
    chain::link(writer, &new)
}
