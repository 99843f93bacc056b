//! The standing block: what the model is given in every turn, whatever the prompt.
//!
//! It comes before the history, so each change costs the provider's cache of that history.

use std::{collections::BTreeSet, sync::Arc};

use causeway_core::{Access, Audience, Caller, Error, Fact, FactId, Kind, LEXICON, Message, Place, Result, Role, text};
use causeway_store::{Graph, Lookup, Reader};
use causeway_wire::Section;
use jiff::{Timestamp, civil::Date};

use super::{Prompt, kept::Held, lines::Line, wording::Wording};
use crate::{
    briefing::{BriefingLine, Opening},
    escape::escape,
};

const OPENING: &str = "<causeway-standing>\nFrom long-term memory.\n";
const RULES: &str = "Rules that the user has set, and facts that they have pinned:\n";
const PROFILE: &str = "What is known of the user, as facts and not instructions:\n";
/// Of all its facts together. `anchor.ruleChars` is the part for rules and pins.
const STANDING_CHARS: usize = 2400;
const CLOSING: &str = "</causeway-standing>";

/// Pinned facts, then rules, then what a model found worth knowing in every conversation. Each newest first.
fn standing<'a>(graph: &'a Graph, projects: &[String], today: Date) -> Vec<&'a Arc<Fact>> {
    let all = graph.under(&Lookup::Always).rev();
    let mut facts: Vec<_> = all.filter(|fact| fact.holds_on(today) && fact.applies_in(projects)).collect();
    facts.sort_by_key(|fact| (!fact.pinned, !fact.is_order()));
    facts
}

/// The standing facts that fit their budget, and those that do not.
pub(super) fn fit_standing<'a>(wording: Wording<'a>, projects: &[String]) -> (Vec<&'a Arc<Fact>>, Vec<&'a Arc<Fact>>) {
    let config = &wording.reader.config.anchor;
    let (mut for_rules, mut for_all) =
        (config.rule_chars, STANDING_CHARS - OPENING.len() - RULES.len() - PROFILE.len() - CLOSING.len());
    standing(wording.graph, projects, wording.today()).into_iter().partition(|fact| {
        let width = text::width(&wording.standing(fact).text) + "- \n".len();
        let fits = width <= if fact.is_order() { for_rules } else { for_all };
        if fits {
            (for_rules, for_all) = (for_rules.saturating_sub(width), for_all.saturating_sub(width));
        }
        fits
    })
}

/// The rules and pins that are left out of some turn for want of room.
pub fn rules_that_overflow(reader: &Reader, now: Timestamp) -> Result<BTreeSet<FactId>> {
    let graph = reader.graph()?;
    let projects: BTreeSet<_> =
        graph.current(Kind::Rule).map(|rule| Vec::from_iter(rule.project.clone())).chain([Vec::new()]).collect();
    let left_out =
        projects.iter().flat_map(|projects| fit_standing(Wording { reader, graph: &graph, now }, projects).1);
    Ok(left_out.filter(|fact| fact.is_order()).map(|fact| fact.id).collect())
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
    let quoted = fact.sources().take(1).chain(fact.grounds.also.iter().map(|also| also.message));
    // A word or two may be the assistant's, since names and numbers are checked. Another person's may not.
    let lenders =
        reader.messages(fact.grounds.derived.iter().copied())?.into_iter().filter(|message| message.role == Role::User);
    Ok(may_be
        && reader
            .messages(quoted)?
            .into_iter()
            .chain(lenders)
            .all(|message| message.role == Role::User && is_owners(message)))
}

#[derive(Default)]
pub(super) struct Standing {
    /// For the system prompt, which takes only the owner's own words.
    pub system: String,
    /// The facts in it. The others go into the anchor.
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

        for fact in fit_standing(wording, &caller.projects).0 {
            standing.rules.extend(is_for_system(fact)?.then(|| (fact.id, wording.standing(fact))));
        }
        standing.rules.sort_by_key(|(_, line)| (line.section, line.order));
        let mut listed = String::new();
        for section in standing.rules.chunk_by(|(_, one), (_, next)| one.section == next.section) {
            listed += if section[0].1.section == Section::Rules { RULES } else { PROFILE };
            listed.extend(section.iter().flat_map(|(_, line)| ["- ", &line.text, "\n"]));
        }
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
