//! Tokens spent by day. They are counted in the brain, so the cap holds across processes.

use causeway_core::{Result, day_of, text};
use causeway_store::{WholeReader, WholeWriter};
use causeway_wire::{Spending, Spent};
use jiff::{Timestamp, ToSpan, civil::Date};
use serde::{Deserialize, Serialize};

use super::Review;

const PREFIX: &str = "review-spent:";
const DAYS_KEPT: i64 = 30;

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Account {
    pub tokens: u64,
    /// The price of the job that had to wait.
    pub wanted: u64,
}

impl Account {
    pub fn of(whole: &WholeReader, day: Date) -> Result<Self> {
        Ok(whole.entry(&format!("{PREFIX}{day}"))?.unwrap_or_default())
    }

    pub fn change(whole: &WholeWriter, day: Date, change: impl FnOnce(&mut Self)) -> Result<()> {
        let mut account = Self::of(whole, day)?;
        change(&mut account);
        let mut expired = days(whole)?.into_iter().filter(|spent| spent.day <= day.saturating_sub(DAYS_KEPT.days()));
        expired.try_for_each(|spent| whole.delete_entry(&format!("{PREFIX}{}", spent.day)))?;
        whole.put_entry(&format!("{PREFIX}{day}"), &account)
    }
}

fn days(whole: &WholeReader) -> Result<Vec<Spent>> {
    let read = |(key, value): (String, String)| {
        Some(Spent {
            day: key[PREFIX.len()..].parse().ok()?,
            tokens: serde_json::from_str::<Account>(&value).ok()?.tokens,
        })
    };
    Ok(whole.entries(PREFIX)?.into_iter().filter_map(read).collect())
}

/// About how many tokens a text costs. JSON's punctuation makes it dearer than prose.
pub fn tokens(text: &str) -> u64 {
    (text::width(text) as u64 * 2).div_ceil(7)
}

impl Review {
    pub fn spending(&self, whole: &WholeReader, now: Timestamp) -> Result<Spending> {
        let (review, today) = (&self.store.config.review, Account::of(whole, day_of(now, &self.store.zone))?);
        Ok(Spending {
            enabled: review.enabled,
            model: review.model.clone(),
            tokens_today: today.tokens,
            daily_tokens: review.daily_tokens,
            is_used_up: today.tokens.saturating_add(today.wanted.max(1)) > review.daily_tokens,
            days: days(whole)?,
        })
    }
}
