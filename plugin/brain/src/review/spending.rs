//! Tokens spent by day. They are counted in the brain, so the cap holds across processes.

use jiff::{Timestamp, ToSpan, civil::Date};
use serde::{Deserialize, Serialize};

use crate::{Brain, Result, day_of, store::Db, text};

const PREFIX: &str = "review-spent:";
const DAYS_KEPT: i64 = 30;

#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Spending {
    pub enabled: bool,
    /// None for the host's own.
    pub model: Option<String>,
    pub tokens_today: u64,
    pub daily_tokens: u64,
    /// What is left of today's tokens does not pay for the next job.
    pub is_used_up: bool,
    /// The days of the last month on which a model was asked, oldest first.
    pub days: Vec<Spent>,
}

#[derive(Debug, Serialize)]
pub struct Spent {
    pub day: Date,
    pub tokens: u64,
}

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Account {
    pub tokens: u64,
    /// The price of the job that had to wait.
    pub wanted: u64,
}

impl Account {
    pub fn of(db: &Db, day: Date) -> Result<Self> {
        Ok(db.entry(&format!("{PREFIX}{day}"))?.unwrap_or_default())
    }

    pub fn change(db: &Db, day: Date, change: impl FnOnce(&mut Self)) -> Result<()> {
        let mut account = Self::of(db, day)?;
        change(&mut account);
        let mut expired = days(db)?.into_iter().filter(|spent| spent.day <= day.saturating_sub(DAYS_KEPT.days()));
        expired.try_for_each(|spent| db.delete_entry(&format!("{PREFIX}{}", spent.day)))?;
        db.put_entry(&format!("{PREFIX}{day}"), &account)
    }
}

fn days(db: &Db) -> Result<Vec<Spent>> {
    let read = |(key, value): (String, String)| {
        Some(Spent {
            day: key[PREFIX.len()..].parse().ok()?,
            tokens: serde_json::from_str::<Account>(&value).ok()?.tokens,
        })
    };
    Ok(db.entries(PREFIX)?.into_iter().filter_map(read).collect())
}

/// About how many tokens a text costs. JSON's punctuation makes it dearer than prose.
pub(super) fn tokens(text: &str) -> u64 {
    (text::width(text) as u64 * 2).div_ceil(7)
}

impl Brain {
    pub(crate) fn spending(&self, db: &Db, now: Timestamp) -> Result<Spending> {
        let (review, today) = (&self.config.review, Account::of(db, day_of(now, &self.zone))?);
        Ok(Spending {
            enabled: review.enabled,
            model: review.model.clone(),
            tokens_today: today.tokens,
            daily_tokens: review.daily_tokens,
            is_used_up: today.tokens.saturating_add(today.wanted.max(1)) > review.daily_tokens,
            days: days(db)?,
        })
    }
}
