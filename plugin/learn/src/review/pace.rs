//! Which queue it is time to work on. Each job repeats the instruction and the known facts, so the more of the day's
//! tokens are gone, the more turns wait to share one.

use causeway_core::{Period, Result, day_of};
use causeway_store::{Pace, Queued, Stage, WholeReader};
use jiff::{SignedDuration, Timestamp};

use super::{
    Review,
    job::{MOST_ITEMS, MOST_WIDTH, WINDOW, room_for},
    lease::Backoff,
    spending::Account,
};

const IDLE: SignedDuration = SignedDuration::from_mins(2);
/// With a look once a minute, a busy chat waits less than half an hour.
const LONGEST_WAIT: SignedDuration = SignedDuration::from_mins(25);

/// The share of the day's tokens up to which live turns get a job that is not full, by the share of the day that is gone.
/// In the last hours it is all that is left, which midnight would take.
fn for_live(day: f64) -> f64 {
    0.15 + 0.45 * day + 0.4 * day.powi(8)
}

/// The share up to which anything else is done. It grows late, to leave live turns what they may need.
fn for_rest(day: f64) -> f64 {
    0.1 + 0.8 * day * day
}

/// The share of the daily cap that the past gets on a day with nothing else.
pub const PASTS_SHARE: f64 = 0.9;

pub struct Due {
    pub stage: Stage,
    pub is_live: bool,
    pub queue: Vec<Queued>,
}

impl Review {
    /// Of the agents whose model can be asked. `urgent` does not wait for the chat to fall idle.
    pub(super) fn due(&self, whole: &WholeReader, urgent: bool, now: Timestamp) -> Result<Option<Due>> {
        let (zone, cap) = (&self.store.zone, self.store.config.review.daily_tokens as f64);
        let (today, mut agents) = (day_of(now, zone), Vec::new());
        let day = now.duration_since(Period::day(today).start(zone)).as_secs_f64() / 86_400.0;
        let account = Account::of(whole, today)?;
        for agent in whole.agents()?.into_iter().filter(|agent| self.reach.obstacle(agent).is_none()) {
            agents.extend((!Backoff::of(whole, &agent)?.holds_at(now)).then_some(agent));
        }
        // The grammar reads first, so that the model sees its facts.
        let unextracted = whole.due(Stage::Extract, Timestamp::MAX, 1)?.first().copied().unwrap_or(i64::MAX);
        let waiting = |stage, pace, agent| {
            let mut queue = whole.waiting(stage, pace, Some(agent), WINDOW)?;
            queue.retain(|queued| stage != Stage::Review || queued.item < unextracted);
            Ok::<_, causeway_core::Error>(queue)
        };
        let mut is_live_waiting = false;
        for agent in &agents {
            let queue = waiting(Stage::Review, Pace::Live, agent)?;
            let Some((first, last)) = queue.first().zip(queue.last()) else { continue };
            let width: usize = queue.iter().map(|queued| queued.bytes.min(room_for(queued.is_users))).sum();
            let has_waited = |queued: &Queued, wait| now.duration_since(queued.time).abs() >= wait;
            let is_ready = urgent || has_waited(last, IDLE) || has_waited(first, LONGEST_WAIT);
            let is_affordable = account.tokens.saturating_sub(account.unhurried) as f64 <= cap * for_live(day);
            if queue.len() >= MOST_ITEMS || width >= MOST_WIDTH || (is_ready && is_affordable) {
                return Ok(Some(Due { stage: Stage::Review, is_live: true, queue }));
            }
            is_live_waiting = true;
        }
        if is_live_waiting || account.tokens as f64 > cap * for_rest(day) {
            return Ok(None);
        }
        for (stage, pace) in [(Stage::Tidy, Pace::Live), (Stage::Rewrite, Pace::Live), (Stage::Review, Pace::Past)] {
            // A run that is about to exit has no time for the past.
            for agent in agents.iter().filter(|_| !urgent || pace == Pace::Live) {
                let queue = waiting(stage, pace, agent)?;
                if !queue.is_empty() {
                    return Ok(Some(Due { stage, is_live: false, queue }));
                }
            }
        }
        Ok(None)
    }
}
