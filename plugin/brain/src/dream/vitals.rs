//! The dreams' part of `status`.

use std::{collections::BTreeMap, path::PathBuf};

use jiff::{SignedDuration, Timestamp};
use serde::Serialize;
use strum::VariantArray;

use super::{
    Dream, Schedule, State, Temperature, briefing,
    state::Working,
    temperature::{HOT, WARM, ago},
};
use crate::{Brain, Kind, Problem, Result, shelf::View};

/// The host puts all of MEMORY.md in every prompt.
const LARGEST_MEMORY_FILE: u64 = 5 * 1024;

#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Vitals {
    pub temperature: Temperature,
    /// What was added in the last `day`, `week` and `month`.
    pub growth: BTreeMap<&'static str, Growth>,
    pub lessons: usize,
    pub dreams: BTreeMap<Dream, LastDream>,
    pub working_state: Vec<State>,
    pub vault: Option<PathBuf>,
}

#[derive(Debug, Serialize)]
pub struct Growth {
    pub messages: usize,
    pub facts: usize,
}

#[derive(Debug, Serialize)]
pub struct LastDream {
    pub last: Option<Timestamp>,
    /// None when dreams are off. In the past, it waits for a running gateway.
    pub next: Option<Timestamp>,
}

impl Brain {
    pub(crate) fn vitals(&self, view: &View, now: Timestamp) -> Result<Vitals> {
        let growth = |(name, span)| {
            let since = ago(now, span);
            let facts = view
                .graph()?
                .all()
                .filter(|fact| fact.kind.is_spoken() && fact.is_committed() && fact.said() >= since)
                .count();
            Ok((name, Growth { messages: view.db.count_said(&view.origin_ids()?, since..Timestamp::MAX)?, facts }))
        };
        let schedule = Schedule::new(&self.config.dreams)?;
        let last = |&dream: &Dream| {
            let mark = dream.mark(view.db)?;
            let next = schedule.next(dream, mark.map_or(now, |mark| mark.time), &self.zone);
            let last = mark.filter(|mark| mark.dreamt).map(|mark| mark.time);
            Ok((dream, LastDream { last, next: next.filter(|_| self.config.dreams.enabled) }))
        };
        let spans = [("day", SignedDuration::from_hours(24)), ("week", HOT), ("month", WARM)];
        let lessons = view.graph()?.current(Kind::Lesson).count();
        Ok(Vitals {
            temperature: Temperature::measure(view, now)?,
            growth: spans.into_iter().map(growth).collect::<Result<_>>()?,
            dreams: Dream::VARIANTS.iter().map(last).collect::<Result<_>>()?,
            working_state: Working::states(view)?,
            vault: self.own_vault(view.scope),
            lessons,
        })
    }

    pub(crate) fn dream_problems(&self, view: &View) -> Result<Vec<Problem>> {
        let mut problems = super::opening::problems(view);
        problems.extend(self.vault_problems(view)?);
        let size = briefing::workspace(view)
            .and_then(|folder| folder.join("MEMORY.md").metadata().ok())
            .map_or(0, |file| file.len());
        if size > LARGEST_MEMORY_FILE {
            let message =
                format!("MEMORY.md has grown to {:.1} KB, and all of it goes into every prompt", size as f64 / 1024.0);
            let fix = "Keep it under 5 KB: move details to notes in the workspace's memory folder, which Causeway recalls when they matter.";
            problems.push(Problem::new("memory_md_size", message, fix).advisory());
        }
        Ok(problems)
    }
}
