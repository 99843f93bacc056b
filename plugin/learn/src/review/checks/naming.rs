//! The entities that a reply names: which known one each is, and which of its names can be kept.

use causeway_core::{Author, EntityId, Grounds, LEXICON, Mention, Message, Result, Statement, digest, folded, text};

use causeway_store::Entity;

use super::{
    Checks, Stop,
    facts::{UNSHOWN, hint},
    marks::{Passage, of_name},
    require,
};
use crate::{
    entities::merge,
    review::reply::{Addition, Naming, entries},
};

const MOST_ABOUT: usize = 6;
const MOST_ALIASES: usize = 4;
const LONGEST_NAME: usize = 80;

/// Not a pronoun, and not "the user".
fn is_name(name: &str) -> bool {
    text::width(name) <= LONGEST_NAME && !text::gist(name).is_empty() && !LEXICON.is_user(&folded(name))
}

fn aliases(naming: &Naming) -> impl Iterator<Item = &String> {
    let all = naming.aliases.iter().flatten();
    all.filter(|alias| is_name(alias) && folded(alias) != folded(&naming.name)).take(MOST_ALIASES)
}

impl Checks<'_> {
    /// An alias that is the very name of another known entity makes the two one.
    pub(super) fn join_entities(&mut self, naming: &Naming) -> Result<(), Stop> {
        for alias in aliases(naming) {
            let graph = self.writer.graph()?;
            let other = graph.entities.find(alias).filter(|other| folded(&other.name) == folded(alias));
            let pair = Option::zip(graph.entities.find(&naming.name), other).filter(|(own, other)| own.id != other.id);
            drop(graph);
            let Some((own, other)) = pair else { continue };
            require(!own.is_settled && !other.is_settled, "the user has settled who this is")?;
            let is_shown =
                |entity: &Entity| entity.aliases.iter().chain([&entity.name]).any(|name| self.shown.names(name));
            require(self.job.is_none() || (is_shown(&own) && is_shown(&other)), UNSHOWN)?;
            require(own.kind == other.kind, "the two are not of one kind")?;
            merge(self.writer, Author::Model, other.id, own.id)?;
            self.outcome.merged += 1;
        }
        Ok(())
    }

    /// Fills in what a fact is about. Returns whether those names in its text are all from a person's own words.
    pub(super) fn name(
        &self,
        addition: &Addition,
        cited: &[Message],
        statement: &mut Statement,
        grounds: &mut Grounds,
    ) -> Result<bool, Stop> {
        let (wording, mut is_users) = (Passage::new(&statement.text), true);
        for given in addition.about.iter().flatten().filter(|name| is_name(name)).take(MOST_ABOUT) {
            let is_given = |name: &String| folded(name) == folded(given);
            let naming =
                entries(&self.reply.entities).find(|naming| is_given(&naming.name) || aliases(naming).any(is_given));
            let names: Vec<_> =
                naming.map_or(vec![given], |naming| [&naming.name].into_iter().chain(aliases(naming)).collect());
            let graph = self.writer.graph()?;
            // "My friend" may be anyone's alias, so only a known name or the given one says who is meant.
            let by_name = |name: &&String| {
                graph.entities.find(name).filter(|known| folded(&known.name) == folded(name) && !known.is_settled)
            };
            let known = graph.entities.find(names[0]).or_else(|| names.iter().find_map(by_name));
            let entity = known
                .as_ref()
                .map_or_else(|| EntityId(digest(&[&cited[0].id.to_string(), &folded(names[0])])), |known| known.id);
            let is_anothers = |name: &str| {
                let other = graph.entities.find(name).filter(|other| other.id != entity);
                other.is_some_and(|other| other.is_settled || folded(&other.name) == folded(name))
            };
            let mut has_name = false;
            for name in names.iter().map(|name| text::one_line(name)).filter(|name| !is_anothers(name)) {
                // A namesake's number is no part of the name.
                let name =
                    name.rsplit_once(" (").filter(|_| known.is_some()).map_or(&*name, |(start, _)| start).to_owned();
                let marks = of_name(&name);
                let is_in_text = !marks.is_empty() && marks.iter().all(|mark| wording.has(mark));
                let Some(traced) = self.shown.trace(self.writer, cited, &marks, "")? else {
                    // Where capitals mark no names, this is the check on them. A thing can be called anything.
                    let is_somebody = naming
                        .and_then(|naming| naming.kind)
                        .is_none_or(|kind| kind != causeway_core::SubjectKind::Thing);
                    require(
                        !(is_in_text && is_somebody && is_given(&name) && !name.starts_with(char::is_lowercase)),
                        UNSHOWN,
                    )?;
                    continue;
                };
                if is_in_text {
                    is_users &= traced.is_users;
                    grounds
                        .derived
                        .extend(Vec::from_iter(traced.borrowed.into_iter().filter(|id| !grounds.derived.contains(id))));
                } else {
                    hint(grounds, traced.borrowed);
                }
                let was_alias = known
                    .as_ref()
                    .is_some_and(|known| known.aliases.iter().any(|alias| folded(alias) == folded(&name)));
                let is_alias = std::mem::replace(&mut has_name, true) || was_alias;
                let kind = naming.and_then(|naming| naming.kind).or(known.as_ref().map(|known| known.kind));
                if statement.about.iter().all(|mention| folded(&mention.name) != folded(&name)) {
                    statement.about.push(Mention { entity, name, kind, is_alias, is_settled: false });
                }
            }
        }
        Ok(is_users)
    }
}
