//! Counts, backlog, and whatever is off, blocked or behind, each with its fix.

use std::{
    collections::BTreeMap,
    path::PathBuf,
    time::{Duration, Instant},
};

use jiff::Timestamp;
use serde::Serialize;

use crate::{
    Audience, Brain, Caller, Place, Problem, Result, Status, anchor, facts::open_conflicts, health::Area,
    review::Spending, shelf::View, store::Stage,
};

/// Below this share of readable text, the multilingual model is suggested.
const READABLE_ENOUGH: f32 = 0.7;
const ENOUGH_TO_JUDGE: usize = 10;

#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Report {
    pub audience: String,
    pub messages: usize,
    pub facts: usize,
    pub facts_by_status: BTreeMap<Status, usize>,
    pub links: usize,
    pub conflicts: usize,
    /// Standing rules that do not fit their budget.
    pub rule_overflow: usize,
    pub problems: Vec<Problem>,
    /// Only the owner sees what concerns the whole brain.
    #[serde(flatten)]
    pub whole: Option<Whole>,
}

#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Whole {
    pub path: PathBuf,
    pub bytes: u64,
    pub format: u32,
    pub model: String,
    /// Whether recall has vectors, or words alone.
    pub semantic: bool,
    pub backlog: Backlog,
    pub review: Spending,
    pub backups: usize,
    /// When the last turn was said that the hooks stored.
    pub last_capture: Option<Timestamp>,
    #[serde(flatten)]
    pub vitals: crate::dream::Vitals,
}

#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Backlog {
    pub embed: usize,
    pub extract: usize,
    pub review: usize,
    /// Imported messages, and those that the model kept failing on. They wait for `review run`.
    pub unreviewed: usize,
    /// Messages that the disk has refused so far.
    pub unsaved: usize,
}

impl Brain {
    pub fn status(&self, caller: &Caller, now: Timestamp) -> Result<Report> {
        let scope = caller.reads(&self.config)?;
        let is_owner = scope.audience == Audience::Owner;
        let probe = || {
            self.health.track(Area::Embedding, self.embedder.embed("status", Instant::now() + Duration::from_secs(5)))
        };
        let semantic = is_owner && probe().is_ok();
        self.view(&scope, |view| {
            let (rule_overflow, readable) = (anchor::rules_that_overflow(view)?.len(), readable_share(view)?);
            let graph = view.graph()?;
            let mut facts_by_status = BTreeMap::new();
            graph
                .all()
                .filter(|fact| fact.kind.is_spoken())
                .for_each(|fact| *facts_by_status.entry(fact.status).or_default() += 1);
            let mut report = Report {
                audience: format!("{} of agent {}", scope.audience, scope.agent),
                messages: view.count_messages(Timestamp::MIN)?,
                facts: facts_by_status.get(&Status::Current).copied().unwrap_or(0),
                links: graph.links().count(),
                conflicts: open_conflicts(&graph).len(),
                whole: is_owner.then(|| self.whole(view, semantic, now)).transpose()?,
                problems: Vec::new(),
                facts_by_status,
                rule_overflow,
            };
            drop(graph);
            report.problems = self.problems(view, &report, readable)?;
            Ok(report)
        })
    }

    fn whole(&self, view: &View, semantic: bool, now: Timestamp) -> Result<Whole> {
        let (review, unreviewed) = view.db.backlog(Stage::Review)?;
        let (embed, extract) = (view.db.backlog(Stage::Embed)?.0, view.db.backlog(Stage::Extract)?.0);
        Ok(Whole {
            path: self.path.clone(),
            bytes: self.path.metadata().map_or(0, |metadata| metadata.len()),
            format: crate::FORMAT,
            model: self.embedder.model.name(),
            semantic,
            backlog: Backlog { embed, extract, review, unreviewed, unsaved: self.unsaved.count() },
            review: self.spending(view.db, now)?,
            backups: self.backups().len(),
            last_capture: view.db.last_said_in(crate::capture::LIVE)?,
            vitals: self.vitals(view, now)?,
        })
    }

    fn problems(&self, view: &View, report: &Report, readable: Option<f32>) -> Result<Vec<Problem>> {
        let mut problems = Vec::new();
        let mut advise = |code, message: String, fix: &str| problems.push(Problem::new(code, message, fix).advisory());
        if report.rule_overflow > 0 {
            let message = format!("{} standing rules do not fit in their room", report.rule_overflow);
            advise("rule_overflow", message, "Raise anchor.ruleChars, pin those that matter most, or forget some.");
        }
        if report.conflicts > 0 {
            advise(
                "conflicts",
                format!("{} conflicts wait for you", report.conflicts),
                "See /memory conflicts, or `causeway conflicts`.",
            );
        }
        let Some(whole) = &report.whole else { return Ok(problems) };
        if let Some(share) = readable.filter(|&share| share < READABLE_ENOUGH && self.embedder.model.is_default()) {
            let message = format!(
                "the English embedding model can read only {:.0}% of your text, so it is found by words alone",
                share * 100.0
            );
            advise("model_language", message, "Run `causeway setup --model multilingual`.");
        }
        if whole.review.is_used_up && whole.backlog.review > 0 {
            advise(
                "review_cap",
                "review has used today's tokens".into(),
                "It goes on tomorrow; or raise review.dailyTokens.",
            );
        }
        if self.config.review.strict && !self.config.review.enabled {
            advise(
                "review_off",
                "review.strict is on and review is off, so no new fact is used".into(),
                "Turn review.enabled on, or review.strict off.",
            );
        }
        problems.extend(self.health.problems());
        problems.extend(self.review_problems(view.db)?);
        problems.extend(self.guardian_problems(view.db)?);
        problems.extend(self.dream_problems(view)?);
        problems.extend(self.unknown_owner(view)?);
        problems.sort_by_key(|problem| (problem.advisory, problem.code));
        // Review has a problem for each agent.
        problems.dedup_by(|next, one| {
            one.code == next.code && (!one.code.starts_with("review") || one.message == next.message)
        });
        Ok(problems)
    }

    /// One person who talks to the agent, where nobody is named as its owner, is most likely the owner.
    fn unknown_owner(&self, view: &View) -> Result<Option<Problem>> {
        let direct = view
            .db
            .origins()?
            .into_iter()
            .map(|(_, origin)| origin)
            .filter(|origin| matches!(origin.place, Place::Direct { .. }));
        let (owners, strangers): (Vec<_>, Vec<_>) =
            direct.partition(|origin| self.config.audience(&origin.place) == Audience::Owner);
        let identities: std::collections::BTreeSet<_> =
            strangers.iter().filter_map(|origin| origin.identity()).collect();
        let channels: std::collections::BTreeSet<_> =
            identities.iter().filter_map(|identity| identity.split(':').next()).collect();
        let is_lone = owners.is_empty() && !identities.is_empty() && identities.len() == channels.len();
        Ok(is_lone.then(|| {
            let flags: Vec<_> = identities.iter().map(|identity| format!("--owner {identity}")).collect();
            let who = Vec::from_iter(identities.iter().cloned()).join(" and ");
            Problem::new(
                "unknown_owner",
                format!("{who} is the only one who chats with the agent, but is not known as its owner, so that memory is kept apart from yours"),
                format!("If that is you, run `causeway setup {}`. Earlier chats then join your memory.", flags.join(" ")),
            )
        }))
    }
}

/// How much of the recent text the model could read.
fn readable_share(view: &View) -> Result<Option<f32>> {
    let index = view.index()?;
    let recent: Vec<f32> =
        index.parts.iter().rev().filter(|part| part.vector != 0).take(2000).map(|part| part.readable.sqrt()).collect();
    Ok((recent.len() >= ENOUGH_TO_JUDGE).then(|| recent.iter().sum::<f32>() / recent.len() as f32))
}
