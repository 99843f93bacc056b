//! A review that was asked for. It takes imports too, and has its own budget.

use std::{
    collections::{BTreeMap, BTreeSet},
    time::{Duration, Instant},
};

use causeway_core::{Caller, Message, Moment, Result, between};
use causeway_store::{Stage, WholeReader};
use causeway_wire::{Answer, Estimate, Job, Ran, ReviewRun, Reviewed};
use jiff::Timestamp;

use super::{
    Review,
    job::{Labels, MOST_ITEMS, WINDOW, message_of, pack},
    lease::{MOST_ATTEMPTS, Offer},
};
use crate::extraction::extract_all;

const STAGES: [Stage; 2] = [Stage::Review, Stage::Rewrite];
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
            let mut estimate = Estimate { budget: self.allowance(whole, run, 0, now)?, ..Estimate::default() };
            for stage in STAGES {
                let mut queue = self.within_reach(whole, stage, run.since)?;
                while !queue.is_empty() {
                    let packed = pack(
                        whole,
                        &self.store.config,
                        stage,
                        &Vec::from_iter(queue.iter().copied().take(WINDOW)),
                        MOST_ITEMS,
                    )?;
                    let items = packed.content.iter().flat_map(|(_, content)| &content.items);
                    for item in packed.idle.iter().chain(items) {
                        queue.remove(item);
                    }
                    let Some((scope, content)) = packed.content else { continue };
                    *(if stage == Stage::Review { &mut estimate.messages } else { &mut estimate.summaries }) +=
                        content.items.len();
                    estimate.jobs += 1;
                    estimate.tokens += content.prompt(&whole.reader(&scope), Labels::Short)?.likely_tokens;
                }
            }
            Ok(estimate)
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
            let queue = self.store.read_whole(|whole| self.within_reach(whole, stage, run.since))?;
            let mut attempts: BTreeMap<i64, i64> = queue.into_iter().map(|item| (item, 0)).collect();
            while !attempts.is_empty() {
                let window = Vec::from_iter(attempts.keys().copied().take(WINDOW));
                let offer = self.store.write_whole(|whole| {
                    let left = self.allowance(whole, run, ran.tokens, clock())?;
                    // The background may have done some of them meanwhile.
                    let (mut waiting, mut done) = (Vec::new(), Vec::new());
                    for &item in &window {
                        if whole.is_queued(stage, item)? { &mut waiting } else { &mut done }.push(item);
                    }
                    if done.is_empty() {
                        self.offer(whole, stage, &waiting, left, clock())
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
                    ran.add(Reviewed::default(), settled.tokens);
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
    fn allowance(&self, whole: &WholeReader, run: &ReviewRun, spent: u64, now: Timestamp) -> Result<u64> {
        let today = self.spending(whole, now)?;
        Ok(run
            .budget
            .map_or(today.daily_tokens.saturating_sub(today.tokens_today), |budget| budget.saturating_sub(spent)))
    }

    /// What waits, of the agents whose model can be asked.
    fn within_reach(&self, whole: &WholeReader, stage: Stage, since: Option<Moment>) -> Result<BTreeSet<i64>> {
        let mut items = BTreeSet::new();
        for item in self.waiting_since(whole, stage, since)? {
            let is_served = |message: Message| self.reach.obstacle(&message.origin.agent).is_none();
            items.extend(message_of(whole, stage, item)?.is_none_or(is_served).then_some(item));
        }
        Ok(items)
    }

    pub(super) fn waiting_since(
        &self,
        whole: &WholeReader,
        stage: Stage,
        since: Option<Moment>,
    ) -> Result<BTreeSet<i64>> {
        let mut items = BTreeSet::new();
        for (item, _) in whole.queued(stage)? {
            let is_recent = |message: Message| between(message.time, since, None, &self.store.zone);
            if since.is_none() || message_of(whole, stage, item)?.is_some_and(is_recent) {
                items.insert(item);
            }
        }
        Ok(items)
    }
}
