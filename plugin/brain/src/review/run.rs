//! A review that was asked for. It takes imports too, and has its own budget.

use std::{
    collections::{BTreeMap, BTreeSet},
    time::{Duration, Instant},
};

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::{
    Answer, Job, Outcome,
    lease::{MOST_ATTEMPTS, Offer},
    sheet::{self, Labels, MOST_ITEMS, WINDOW},
};
use crate::{
    Brain, Caller, Moment, Result,
    period::between,
    store::{Db, Stage},
};

const STAGES: [Stage; 2] = [Stage::Review, Stage::Rewrite];
/// A model that gives no usable reply this often in a row is not worth the rest of the budget.
const MOST_FAILURES: usize = 6;

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub struct Run {
    pub since: Option<Moment>,
    /// In tokens. Default: what is left of today's.
    pub budget: Option<u64>,
    /// Only estimate.
    #[serde(default)]
    pub dry_run: bool,
}

#[derive(Debug, Default, Serialize)]
pub struct Estimate {
    pub messages: usize,
    pub summaries: usize,
    pub jobs: usize,
    pub tokens: u64,
    pub budget: u64,
}

#[derive(Debug, Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Ran {
    pub jobs: usize,
    pub tokens: u64,
    /// Messages and summaries that the model has answered for.
    pub reviewed: usize,
    /// The budget ended before the work did.
    pub is_over_budget: bool,
    #[serde(flatten)]
    pub outcome: Outcome,
}

/// Runs on from a given time, which may be a replay's.
pub(super) fn clock(start: Timestamp) -> impl Fn() -> Timestamp {
    let started = Instant::now();
    move || start.checked_add(started.elapsed()).unwrap_or(start)
}

impl Brain {
    pub fn review_estimate(&self, caller: &Caller, run: &Run, now: Timestamp) -> Result<Estimate> {
        caller.administers(&self.config)?;
        while self.extract_some()? {}
        self.read(|access| {
            let mut estimate = Estimate { budget: self.allowance(access.db, run, 0, now)?, ..Estimate::default() };
            for stage in STAGES {
                let mut queue = self.within_reach(access.db, stage, run.since)?;
                while !queue.is_empty() {
                    let packed = sheet::pack(
                        access,
                        &self.config,
                        stage,
                        &Vec::from_iter(queue.iter().copied().take(WINDOW)),
                        MOST_ITEMS,
                    )?;
                    let items = packed.sheet.iter().flat_map(|(_, sheet)| &sheet.items);
                    for item in packed.idle.iter().chain(items) {
                        queue.remove(item);
                    }
                    let Some((scope, sheet)) = packed.sheet else { continue };
                    *(if stage == Stage::Review { &mut estimate.messages } else { &mut estimate.summaries }) +=
                        sheet.items.len();
                    estimate.jobs += 1;
                    estimate.tokens += sheet.prompt(&access.view(&scope), Labels::Short)?.likely_tokens;
                }
            }
            Ok(estimate)
        })
    }

    /// Stops at the budget, or when the model cannot be reached. What was not reviewed waits as it did before.
    pub fn review_run(
        &self,
        caller: &Caller,
        run: &Run,
        start: Timestamp,
        mut ask: impl FnMut(&Job, &Ran) -> Answer,
    ) -> Result<Ran> {
        caller.administers(&self.config)?;
        while self.extract_some()? {}
        let (mut ran, mut failures, clock) = (Ran::default(), 0, clock(start));
        for stage in STAGES {
            let queue = self.read(|access| self.within_reach(access.db, stage, run.since))?;
            let mut attempts: BTreeMap<i64, i64> = queue.into_iter().map(|item| (item, 0)).collect();
            while !attempts.is_empty() {
                let window = Vec::from_iter(attempts.keys().copied().take(WINDOW));
                let offer = self.write(|access| {
                    let left = self.allowance(access.db, run, ran.tokens, clock())?;
                    // The background may have done some of them meanwhile.
                    let (mut waiting, mut done) = (Vec::new(), Vec::new());
                    for &item in &window {
                        if access.db.is_queued(stage, item)? { &mut waiting } else { &mut done }.push(item);
                    }
                    if done.is_empty() {
                        self.offer(access, stage, &waiting, left, clock())
                    } else {
                        Ok(Offer::Cleared(done))
                    }
                })?;
                let (job, items) = match offer {
                    Offer::Job(job, items) => (job, items),
                    Offer::Cleared(items) => {
                        attempts.retain(|item, _| items.binary_search(item).is_err());
                        continue;
                    }
                    Offer::TooDear(_) => return Ok(Ran { is_over_budget: true, ..ran }),
                    Offer::Busy => {
                        std::thread::sleep(Duration::from_millis(500));
                        continue;
                    }
                };
                let answer = ask(&job, &ran);
                let settled = self.settle_job(&job.id, &answer, clock())?;
                if settled.was_too_large {
                    ran.add(Outcome::default(), settled.tokens);
                    continue;
                }
                let has_failed = settled.outcome.failure.is_some();
                failures = if has_failed { failures + 1 } else { 0 };
                for item in items {
                    let tried = attempts.remove(&item).unwrap_or(0) + 1;
                    attempts.extend((has_failed && tried < MOST_ATTEMPTS).then_some((item, tried)));
                    ran.reviewed += usize::from(!has_failed);
                }
                ran.add(settled.outcome, settled.tokens);
                if settled.is_outage || failures >= MOST_FAILURES {
                    return Ok(ran);
                }
            }
        }
        Ok(ran)
    }

    /// With no budget of its own, a run shares the day's with every other process.
    fn allowance(&self, db: &Db, run: &Run, spent: u64, now: Timestamp) -> Result<u64> {
        let today = self.spending(db, now)?;
        Ok(run
            .budget
            .map_or(today.daily_tokens.saturating_sub(today.tokens_today), |budget| budget.saturating_sub(spent)))
    }

    /// What waits, of the agents whose model can be asked.
    fn within_reach(&self, db: &Db, stage: Stage, since: Option<Moment>) -> Result<BTreeSet<i64>> {
        let mut items = BTreeSet::new();
        for item in self.waiting_since(db, stage, since)? {
            let is_served = |message: crate::Message| self.environment.reach.obstacle(&message.origin.agent).is_none();
            items.extend(sheet::message_of(db, stage, item)?.is_none_or(is_served).then_some(item));
        }
        Ok(items)
    }

    pub(super) fn waiting_since(&self, db: &Db, stage: Stage, since: Option<Moment>) -> Result<BTreeSet<i64>> {
        let mut items = BTreeSet::new();
        for (item, _) in db.queued(stage)? {
            let is_recent = |message: crate::Message| between(message.time, since, None, &self.zone);
            if since.is_none() || sheet::message_of(db, stage, item)?.is_some_and(is_recent) {
                items.insert(item);
            }
        }
        Ok(items)
    }
}

impl Ran {
    fn add(&mut self, outcome: Outcome, tokens: u64) {
        let Outcome { approved, rejected, restated, added, linked, refused, failure } = outcome;
        self.jobs += 1;
        self.tokens = self.tokens.saturating_add(tokens);
        self.outcome.approved += approved;
        self.outcome.rejected += rejected;
        self.outcome.restated += restated;
        self.outcome.added += added;
        self.outcome.linked += linked;
        self.outcome.refused.extend(refused);
        self.outcome.failure = failure;
    }
}
