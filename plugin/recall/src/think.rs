//! The trace of one recall, step by step.

use causeway_core::{Caller, Result, Role, day_of, text::Form};
use causeway_wire::{Search, Section, Think, Thought};
use jiff::{Timestamp, ToSpan};

use crate::{
    anchor::{Prompt, composed},
    facts::conflicts,
    finder::Finder,
    present::present,
    query::{Listing, Query},
    search::search,
};

const RECENT_MESSAGES: usize = 4;

pub fn think(finder: &Finder, caller: &Caller, think: Think, now: Timestamp) -> Result<Thought> {
    let scope = caller.reads(&finder.store.config)?;
    let query = Query::parse(&think.query, None, day_of(now, &finder.store.zone));
    let anchor = composed(finder, caller, &Prompt { text: think.query.clone(), ..Prompt::default() }, now)?;
    let request =
        Search { query: think.query, kind: Some("message".into()), limit: Some(6), explain: true, ..Search::default() };
    let episodes = search(finder, caller, &request, now)?.hits;
    let mut ids: Vec<_> = episodes.iter().flat_map(|hit| hit.facts.clone()).collect();
    ids.dedup();
    let mut conflicts = conflicts(&finder.store, caller)?.conflicts;
    conflicts.retain(|conflict| ids.contains(&conflict.fact.id) || ids.contains(&conflict.against.id));
    let mut recent = Vec::new();
    let facts = finder.store.read(&scope, |reader| {
        reader.each_message_between(now.checked_sub((24 * 7).hours()).unwrap_or(now)..=now, |message| {
            recent.extend(
                Some(message)
                    .filter(|message| message.trusted && matches!(message.role, Role::User | Role::Assistant))
                    .map(Into::into),
            );
            recent.len() < RECENT_MESSAGES
        })?;
        let graph = reader.graph()?;
        ids.iter().filter_map(|&id| graph.get(id)).map(|fact| present(reader, fact)).collect()
    })?;
    recent.reverse();
    let intents = [
        ("why", query.asks_why),
        ("when", query.asks_when),
        ("open work", query.listing == Some(Listing::OpenWork)),
        ("personal", query.is_personal),
        ("question", query.is_question),
        ("filler", query.is_filler),
    ];
    Ok(Thought {
        terms: query.terms.iter().filter(|term| term.form != Form::Pair).map(|term| term.word.clone()).collect(),
        intent: intents.into_iter().filter(|(_, holds)| *holds).map(|(name, _)| name).collect(),
        period: query.period,
        gaps: anchor.unknown_words.clone(),
        risks: anchor
            .lines
            .iter()
            .filter(|line| line.section == Section::Hunches)
            .map(|line| line.text.clone())
            .collect(),
        recent,
        episodes,
        facts,
        conflicts,
        anchor: anchor.into(),
    })
}
