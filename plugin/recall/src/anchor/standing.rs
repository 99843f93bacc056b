//! The standing block: what the model is given in every turn, whatever the prompt.
//!
//! It comes before the history, so each change costs the provider's cache of that history.

use std::{collections::BTreeSet, sync::Arc};

use causeway_core::{
    Access, Audience, Caller, Error, Fact, FactId, Importance, Kind, LEXICON, Message, Place, Result, Role, text,
};
use causeway_store::{Graph, Lookup, Reader};
use causeway_wire::Section;
use jiff::Timestamp;

use super::{
    Prompt,
    kept::Held,
    lines::Line,
    wording::{Wording, dated},
};
use crate::{
    briefing::{BriefingLine, Opening},
    escape::escape,
};

const OPENING: &str =
    "<causeway-standing>\nFrom long-term memory: rules that the user has set, and facts that they have pinned.\n";
const CLOSING: &str = "</causeway-standing>";

/// Pinned facts, then rules, newest first.
fn standing<'a>(graph: &'a Graph, projects: &'a [String]) -> impl Iterator<Item = &'a Arc<Fact>> {
    let pinned = graph.under(&Lookup::Pinned).rev().filter(|fact| fact.is_current());
    let rules = graph.current(Kind::Rule).rev().filter(|rule| !rule.pinned);
    pinned.chain(rules).filter(|fact| fact.importance() == Importance::Always && fact.applies_in(projects))
}

/// The standing facts that fit their budget, and those that do not.
pub(super) fn fit_rules<'a>(
    reader: &Reader,
    graph: &'a Graph,
    projects: &'a [String],
) -> (Vec<&'a Arc<Fact>>, Vec<&'a Arc<Fact>>) {
    let mut room = reader.config.anchor.rule_chars;
    standing(graph, projects).partition(|fact| {
        let left = (room > 0)
            .then(|| room.checked_sub(text::width(&dated(reader, fact.said(), &fact.speaker, &fact.text)) + 3))
            .flatten();
        room = left.unwrap_or(room);
        left.is_some()
    })
}

/// The standing facts that are left out of some turn for want of room.
pub fn rules_that_overflow(reader: &Reader) -> Result<BTreeSet<FactId>> {
    let graph = reader.graph()?;
    let projects: BTreeSet<_> =
        graph.current(Kind::Rule).map(|rule| Vec::from_iter(rule.project.clone())).chain([Vec::new()]).collect();
    Ok(projects.iter().flat_map(|projects| fit_rules(reader, &graph, projects).1).map(|fact| fact.id).collect())
}

/// Whether the owner said it in person. Anyone may have written a file, or joined one of the owner's chats.
fn is_owners_word(reader: &Reader, fact: &Fact) -> Result<bool> {
    let is_owners = |message: Message| match message.origin.place {
        Place::Group { channel, sender, .. } => {
            reader.config.audience(&Place::Direct { channel, sender }) == Audience::Owner
        }
        _ => LEXICON.is_user(&message.speaker) && !message.is_document(),
    };
    let may_be = reader.scope.audience == Audience::Owner && fact.role == Role::User;
    Ok(may_be && reader.message(fact.evidence[0].message)?.is_some_and(is_owners))
}

#[derive(Default)]
pub(super) struct Standing {
    /// For the system prompt, which takes only the owner's own words.
    pub system: String,
    /// The rules and pins in it. The others go into the anchor.
    pub rules: Vec<(FactId, Line)>,
    /// What is left of the briefing, to go before the prompt.
    rest: Option<(Opening, Vec<Line>)>,
}

impl Standing {
    pub fn of(reader: &Reader, caller: &Caller, prompt: &Prompt, now: Timestamp) -> Result<Self> {
        let is_briefed = reader.scope.audience == Audience::Owner && caller.access == Access::Write;
        let opening = if is_briefed { Opening::left(reader, &caller.projects)? } else { None };
        let graph = reader.graph()?;
        let (wording, mut standing) = (Wording { reader, graph: &graph, now }, Self::default());
        let is_for_system = |fact: &Fact| Ok::<_, Error>(prompt.takes_system && is_owners_word(reader, fact)?);

        for fact in fit_rules(reader, &graph, &caller.projects).0 {
            standing.rules.extend(is_for_system(fact)?.then(|| (fact.id, wording.standing(fact))));
        }
        standing.rules.sort_by_key(|(_, line)| line.order);
        let listed: String = standing.rules.iter().map(|(_, line)| format!("- {}\n", line.text)).collect();
        let mut blocks = Vec::from_iter((!listed.is_empty()).then(|| format!("{OPENING}{listed}{CLOSING}")));

        if let Some(mut rest) = opening {
            let mut own = Opening { items: Vec::new(), extras: String::new(), ..rest };
            for item in std::mem::take(&mut rest.items) {
                if is_for_system(&item.fact)? { &mut own } else { &mut rest }.items.push(item);
            }
            if prompt.takes_system {
                own.extras = std::mem::take(&mut rest.extras);
            }
            blocks.extend(own.block());
            let line = |item: &BriefingLine| wording.line(Section::Facts, escape(&item.text), &[&item.fact], None, 0);
            let lines = rest.items.iter().map(line).collect();
            standing.rest = Some((rest, lines));
        }
        Ok(Self { system: blocks.join("\n"), ..standing })
    }

    /// The rest of the briefing, without what the model has or the anchor says, and its lines.
    pub fn briefing(&mut self, held: &Held, anchor: &str) -> Option<(String, Vec<Line>)> {
        let (mut rest, lines) = self.rest.take()?;
        let is_new = |(item, line): &(BriefingLine, Line)| {
            !held.has(&line.text) && !anchor.contains(&escape(&text::one_line(&item.fact.text)))
        };
        let (items, lines): (Vec<_>, Vec<_>) =
            std::mem::take(&mut rest.items).into_iter().zip(lines).filter(is_new).unzip();
        let extras = if held.has(&rest.extras) { String::new() } else { rest.extras };
        Some((Opening { items, extras, ..rest }.block()?, lines))
    }
}
