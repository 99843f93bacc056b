//! A review that was asked for. It takes imports too, and has its own budget.

use std::{
    collections::{BTreeMap, VecDeque},
    time::{Duration, Instant},
};

use causeway_core::{Caller, Moment, Result, between};
use causeway_store::{Pace, Queued, Stage, WholeReader};
use causeway_wire::{Answer, Estimate, Job, Ran, ReviewRun, Reviewed};
use jiff::Timestamp;

use super::{
    Review,
    job::{WINDOW, room_for},
    lease::{MOST_ATTEMPTS, Offer},
    pace::Due,
    spending::likely_cost,
};
use crate::extraction::extract_all;

const STAGES: [Stage; 3] = [Stage::Review, Stage::Tidy, Stage::Rewrite];
/// Of a summary, or of a fact with those like it.
const USUAL_BYTES: usize = 500;
/// A model that gives no usable reply this often in a row is not worth the rest of the budget.
const MOST_FAILURES: usize = 6;

/// Runs on from a given time, which may be a replay's.
pub fn clock(start: Timestamp) -> impl Fn() -> Timestamp {
    let started = Instant::now();
    move || start.checked_add(started.elapsed()).unwrap_or(start)
}

impl Review {
    pub fn estimate(&self, caller: &Caller, run: &ReviewRun, now: Timestamp) -> Result<Estimate> {
        caller.administers(&self.store.config)?;
        extract_all(&self.store)?;
        self.store.read_whole(|whole| {
            let [messages, facts, summaries] = STAGES.map(|stage| self.within_reach(whole, stage, run.since));
            let (messages, others, summaries) = (messages?, facts?.len(), summaries?.len());
            let bytes = messages.iter().map(|queued| queued.bytes.min(room_for(queued.is_users))).sum();
            let costs = [
                likely_cost(messages.len(), bytes),
                likely_cost(others, others * USUAL_BYTES),
                likely_cost(summaries, summaries * USUAL_BYTES),
            ];
            Ok(Estimate {
                messages: messages.len(),
                summaries,
                jobs: costs.iter().map(|cost| cost.0).sum(),
                tokens: costs.iter().map(|cost| cost.1).sum(),
                budget: self.allowance(whole, run, 0, now)?,
            })
        })
    }

    /// Stops at the budget, or when the model cannot be reached. What was not reviewed waits as it did before.
    pub fn run(
        &self,
        caller: &Caller,
        run: &ReviewRun,
        start: Timestamp,
        mut ask: impl FnMut(&Job, &Ran) -> Answer,
    ) -> Result<Ran> {
        caller.administers(&self.store.config)?;
        extract_all(&self.store)?;
        let (mut ran, mut failures, clock) = (Ran::default(), 0, clock(start));
        for stage in STAGES {
            let mut queue = VecDeque::from(self.store.read_whole(|whole| self.within_reach(whole, stage, run.since))?);
            let mut attempts = BTreeMap::<i64, i64>::new();
            loop {
                // What is done leaves the queue, by this run or by the background.
                let mut window = Vec::new();
                while window.len() < WINDOW
                    && let Some(queued) = queue.get(window.len()).cloned()
                {
                    let is_open = attempts.get(&queued.item).is_none_or(|&tried| tried < MOST_ATTEMPTS);
                    match is_open && self.store.read_whole(|whole| whole.is_queued(stage, queued.item))? {
                        true => window.push(queued),
                        false => drop(queue.remove(window.len())),
                    }
                }
                if window.is_empty() {
                    break;
                }
                let allowance = |whole: &WholeReader| self.allowance(whole, run, ran.tokens, clock());
                let (job, items) =
                    match self.offer(&Due { stage, is_live: false, queue: window }, &allowance, clock())? {
                        Offer::Job(job, items) => (job, items),
                        Offer::Changed => continue,
                        Offer::TooDear(_) => return Ok(Ran { is_over_budget: true, ..ran }),
                        Offer::Busy => {
                            std::thread::sleep(Duration::from_millis(500));
                            continue;
                        }
                    };
                let answer = ask(&job, &ran);
                let settled = self.settle_job(&job.id, &answer, clock())?;
                if settled.was_too_large {
                    ran.add(Reviewed::default(), settled.tokens);
                    continue;
                }
                let has_failed = settled.outcome.failure.is_some();
                failures = if has_failed { failures + 1 } else { 0 };
                for item in items {
                    *attempts.entry(item).or_default() += 1;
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
    fn allowance(&self, whole: &WholeReader, run: &ReviewRun, spent: u64, now: Timestamp) -> Result<u64> {
        let today = self.spending(whole, now)?;
        Ok(run
            .budget
            .map_or(today.daily_tokens.saturating_sub(today.tokens_today), |budget| budget.saturating_sub(spent)))
    }

    /// What waits, of the agents whose model can be asked.
    fn within_reach(&self, whole: &WholeReader, stage: Stage, since: Option<Moment>) -> Result<Vec<Queued>> {
        let mut queue = self.waiting_since(whole, stage, since)?;
        queue.retain(|queued| self.reach.obstacle(&queued.agent).is_none());
        Ok(queue)
    }

    /// At any pace, in the order of saying.
    pub(super) fn waiting_since(
        &self,
        whole: &WholeReader,
        stage: Stage,
        since: Option<Moment>,
    ) -> Result<Vec<Queued>> {
        let paces = [Pace::Live, Pace::Past, Pace::Unasked].map(|pace| whole.waiting(stage, pace, None, usize::MAX));
        let mut queue = paces.into_iter().collect::<Result<Vec<_>>>()?.concat();
        queue.retain(|queued| between(queued.time, since, None, &self.store.zone));
        queue.sort_by_key(|queued| (queued.time, queued.item));
        Ok(queue)
    }
}
