//! The trace of one recall, step by step.

use jiff::{Timestamp, ToSpan};
use serde::{Deserialize, Serialize};

use super::{Hit, Query, Search};
use crate::{
    Anchor, Brain, Caller, Conflict, FactView, Message, Period, Prompt, Result, Role, Section, day_of, text::Form,
};

const RECENT_MESSAGES: usize = 4;

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Think {
    pub query: String,
}

#[derive(Debug, Serialize)]
pub struct Thought {
    pub terms: Vec<String>,
    pub intent: Vec<&'static str>,
    pub period: Option<Period>,
    pub recent: Vec<Message>,
    pub episodes: Vec<Hit>,
    pub facts: Vec<FactView>,
    pub conflicts: Vec<Conflict>,
    /// Words of the input that memory has nothing on.
    pub gaps: Vec<String>,
    pub risks: Vec<String>,
    pub anchor: Anchor,
}

impl Brain {
    pub fn think(&self, caller: &Caller, think: Think, now: Timestamp) -> Result<Thought> {
        let scope = caller.reads(&self.config)?;
        let query = Query::parse(&think.query, None, day_of(now, &self.zone));
        let anchor = self.preview(caller, &Prompt { text: think.query.clone(), ..Prompt::default() }, now)?;
        let search = Search {
            query: think.query,
            kind: Some("message".into()),
            limit: Some(6),
            explain: true,
            ..Search::default()
        };
        let episodes = self.search(caller, &search, now)?.hits;
        let mut ids: Vec<_> = episodes.iter().flat_map(|hit| hit.facts.clone()).collect();
        ids.dedup();
        let mut conflicts = self.conflicts(caller)?;
        conflicts.retain(|conflict| ids.contains(&conflict.fact.id) || ids.contains(&conflict.against.id));
        let mut recent = Vec::new();
        let facts = self.view(&scope, |view| {
            view.each_message_between(now.checked_sub((24 * 7).hours()).unwrap_or(now)..=now, |message| {
                recent.extend(
                    Some(message)
                        .filter(|message| message.trusted && matches!(message.role, Role::User | Role::Assistant)),
                );
                recent.len() < RECENT_MESSAGES
            })?;
            let graph = view.graph()?;
            ids.iter().filter_map(|&id| graph.get(id)).map(|fact| view.present(fact)).collect()
        })?;
        recent.reverse();
        let intents = [
            ("why", query.asks_why),
            ("when", query.asks_when),
            ("open work", query.asks_open_work),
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
            anchor,
        })
    }
}
