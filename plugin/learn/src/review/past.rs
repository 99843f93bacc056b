//! Imported history, and what an earlier version stored. A model reads it only once the user has agreed to the cost.

use causeway_core::{Caller, Result, Trouble};
use causeway_store::{Pace, Stage, WholeReader};
use causeway_wire::{Past, ReadPast};
use serde::{Deserialize, Serialize};

use super::{
    Review,
    job::{REPLY_WIDTH, USERS_WIDTH},
    pace::PASTS_SHARE,
    spending::likely_cost,
};

const ANSWERS: &str = "review-past";
/// Fewer new messages than this, such as an edited note, are covered by the last answer.
const WORTH_ASKING: usize = 200;

/// Each number is the highest item that it covers.
#[derive(Default, Serialize, Deserialize)]
struct Answers {
    asked: i64,
    answered: i64,
    has_agreed: bool,
}

/// Whether enough has come since an item to put the question.
fn is_news(whole: &WholeReader, since: i64) -> Result<bool> {
    let (count, _) = whole.count_waiting(Stage::Review, Pace::Unasked, since)?;
    Ok(count >= if since == 0 { 1 } else { WORTH_ASKING })
}

impl Review {
    pub fn past_now(&self, whole: &WholeReader) -> Result<Past> {
        let answers: Answers = whole.entry(ANSWERS)?.unwrap_or_default();
        let [unread, reading] = [Pace::Unasked, Pace::Past].map(|pace| whole.count_waiting(Stage::Review, pace, 0));
        let (unread, reading) = (unread?.0, reading?.0);
        let (_, tokens) = likely_cost(unread + reading, whole.bytes_of_past(USERS_WIDTH, REPLY_WIDTH)?);
        let daily = (self.store.config.review.daily_tokens as f64 * PASTS_SHARE).max(1.0);
        let is_open = self.store.config.review.enabled && is_news(whole, answers.answered)?;
        Ok(Past { unread, reading, tokens, days: (tokens as f64 / daily).ceil() as u64, is_open })
    }

    /// Takes the user's answer, if there is one, and says how things stand.
    pub fn past(&self, caller: &Caller, request: &ReadPast) -> Result<Past> {
        caller.administers(&self.store.config)?;
        if let Some(has_agreed) = request.read {
            self.store.write_whole(|whole| {
                let (from, to) = if has_agreed { (Pace::Unasked, Pace::Past) } else { (Pace::Past, Pace::Unasked) };
                whole.change_pace(Stage::Review, from, to)?;
                let last = whole.last_seq()?;
                whole.put_entry(ANSWERS, &Answers { asked: last, answered: last, has_agreed })
            })?;
            self.question.lock().take();
        }
        self.store.read_whole(|whole| self.past_now(whole))
    }

    pub(super) fn past_trouble(&self, whole: &WholeReader) -> Result<Option<Trouble>> {
        let past = self.past_now(whole)?;
        Ok(past.is_open.then_some(Trouble::PastUnread { messages: past.unread, tokens: past.tokens }))
    }

    /// Called when a model is at hand and has nothing to do, since only then is the question worth asking.
    pub(super) fn look_at_past(&self) -> Result<()> {
        let (answers, (count, last)) = self.store.read_whole(|whole| {
            let answers: Answers = whole.entry(ANSWERS)?.unwrap_or_default();
            whole.count_waiting(Stage::Review, Pace::Unasked, answers.answered).map(|waiting| (answers, waiting))
        })?;
        // While it grows, an import is still under way.
        if count == 0 || std::mem::replace(&mut *self.last_unread.lock(), last) != last {
            return Ok(());
        }
        if answers.has_agreed && count < WORTH_ASKING {
            return self.store.write_whole(|whole| {
                whole.change_pace(Stage::Review, Pace::Unasked, Pace::Past)?;
                whole.put_entry(ANSWERS, &Answers { asked: last, answered: last, ..answers })
            });
        }
        if self.question.lock().is_none() && self.store.read_whole(|whole| is_news(whole, answers.asked))? {
            *self.question.lock() = Some(Question::Due(self.store.read_whole(|whole| self.past_now(whole))?));
        }
        Ok(())
    }

    /// The question for the owner, once. It costs a turn nothing.
    pub fn take_question(&self) -> Option<Past> {
        let mut question = self.question.lock();
        let Some(Question::Due(past)) = *question else { return None };
        *question = Some(Question::Put);
        self.store.wake();
        Some(past)
    }

    /// Records that it was put.
    pub fn save_question(&self) -> Result<()> {
        if !matches!(*self.question.lock(), Some(Question::Put)) {
            return Ok(());
        }
        self.store.write_whole(|whole| {
            let answers = whole.entry(ANSWERS)?.unwrap_or_default();
            whole.put_entry(ANSWERS, &Answers { asked: whole.last_seq()?, ..answers })
        })?;
        self.question.lock().take();
        Ok(())
    }
}

#[derive(Clone, Copy)]
pub(super) enum Question {
    Due(Past),
    Put,
}
