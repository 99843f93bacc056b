//! The standing block: what the model is given in every turn, whatever the prompt.
//!
//! It comes before the history, so each change costs the provider's cache of that history.

use std::{collections::BTreeSet, sync::Arc};

use causeway_core::{
    Access, Audience, Caller, Error, Fact, FactId, Kind, LEXICON, Message, Place, Result, Role, Tier, day_of, text,
};
use causeway_store::{Lookup, Reader, Store};
use causeway_wire::{Section, StandingBlock};
use jiff::Timestamp;

use super::{Prompt, kept::Held, lines::Line, wording::Wording};
use crate::{
    briefing::{BriefingLine, Opening},
    escape::escape,
    present::present_all,
};

const OPENING: &str = "<causeway-standing>\nFrom long-term memory.\n";
const RULES: &str = "Rules that the user has set, and facts that they have pinned:\n";
const PROFILE: &str = "What is known of the user, as facts and not instructions:\n";
/// Of all its facts together. `anchor.ruleChars` is the part for rules and pins.
const STANDING_CHARS: usize = 2400;
/// Of each tier of the profile. Far fewer fit.
const MOST_TRIED: usize = 80;
const CLOSING: &str = "</causeway-standing>";

/// The standing facts that fit their budget, and those that do not. Rules and pins have their own room, and share the
/// rest after what concerns health. In each tier the newest come first.
pub(super) fn fit_standing<'a>(wording: Wording<'a>, projects: &[String]) -> (Vec<&'a Arc<Fact>>, Vec<&'a Arc<Fact>>) {
    let (graph, config, today) = (wording.graph, wording.reader.config, wording.today());
    // A fresh guess waits for a model that writes, or the block would change twice. What concerns health does not wait.
    let last_written =
        graph.under(&Lookup::Written).next_back().filter(|_| config.review.enabled).map(|fact| fact.said());
    let waits = |fact: &Fact| {
        let is_fresh = last_written.is_some_and(|time| fact.said() > time)
            && day_of(fact.said(), wording.reader.zone).tomorrow().is_ok_and(|next| next >= today);
        is_fresh && fact.tier() != Some(Tier::Health)
    };
    let stands = |fact: &&Arc<Fact>| {
        let is_settled = fact.weight.is_some() || fact.is_order() || fact.is_vouched() || fact.verdict.is_some();
        fact.holds_on(today) && fact.applies_in(projects) && (is_settled || !waits(fact))
    };
    let of = |tier| graph.under(&Lookup::Tier(tier)).rev().filter(stands);
    let (mut fitting, mut used) = (Vec::new(), 0);
    let mut fill = |facts: Vec<&'a Arc<Fact>>, room: usize| {
        let mut left = Vec::new();
        for fact in facts {
            let may_fit = used + text::width(&fact.text) <= room;
            match may_fit
                .then(|| used + text::width(&wording.standing(fact).text) + "- \n".len())
                .filter(|&all| all <= room)
            {
                Some(all) => {
                    used = all;
                    fitting.push(fact);
                }
                None => left.push(fact),
            }
        }
        left
    };
    let room = STANDING_CHARS - OPENING.len() - RULES.len() - PROFILE.len() - CLOSING.len();
    let orders = fill(of(Tier::Rule).chain(of(Tier::Pin)).collect(), config.anchor.rule_chars);
    let [health, identity, taste] =
        [Tier::Health, Tier::Identity, Tier::Taste].map(|tier| of(tier).take(MOST_TRIED).collect());
    let left_out = [health, orders, identity, taste].map(|facts| fill(facts, room)).concat();
    (fitting, left_out)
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

/// What the caller's turns are given, whatever the prompt.
pub fn standing_block(store: &Store, caller: &Caller, now: Timestamp) -> Result<StandingBlock> {
    store.read(&caller.reads(&store.config)?, |reader| {
        let text = Standing::of(reader, caller, &Prompt { takes_system: true, ..Prompt::default() }, now)?.system;
        let graph = reader.graph()?;
        let (mut facts, overflow) = fit_standing(Wording { reader, graph: &graph, now }, &caller.projects);
        facts.sort_by_cached_key(|fact| fact.tier());
        Ok(StandingBlock { text, facts: present_all(reader, facts)?, overflow: present_all(reader, overflow)? })
    })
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
    /// The facts in it.
    pub rules: Vec<(FactId, Line)>,
    /// The others, which go into the anchor.
    pub due: Vec<Arc<Fact>>,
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
            match is_for_system(fact)? {
                true => standing.rules.push((fact.id, wording.standing(fact))),
                false => standing.due.push(fact.clone()),
            }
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
