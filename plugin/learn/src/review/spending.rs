//! Tokens spent by day. They are counted in the brain, so the cap holds across processes.

use std::collections::BTreeMap;

use causeway_core::{Result, day_of, text};
use causeway_store::{Stage, WholeReader, WholeWriter, Writer};
use causeway_wire::{Refusal, Spending, Spent};
use jiff::{Timestamp, ToSpan, civil::Date};
use serde::{Deserialize, Serialize};

use super::{
    Review,
    instruction::instruction,
    job::{MOST_ITEMS, MOST_WIDTH},
};

const PREFIX: &str = "review-spent:";
const DAYS_KEPT: i64 = 30;
const REFUSED: &str = "review-refused";
/// What a job's known facts cost, and the JSON around one message.
const KNOWN_TOKENS: u64 = 1500;
const MESSAGE_TOKENS: u64 = 12;

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Account {
    pub tokens: u64,
    /// The price of the job that had to wait.
    pub wanted: u64,
    /// What of the tokens was not for live turns.
    pub unhurried: u64,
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

/// The jobs that so many messages of so many bytes make, and their tokens. A reply is about as long as what it reads.
pub(super) fn likely_cost(messages: usize, bytes: usize) -> (usize, u64) {
    let jobs = messages.div_ceil(MOST_ITEMS).max(bytes.div_ceil(MOST_WIDTH));
    let fixed = tokens(instruction(Stage::Review)) + KNOWN_TOKENS;
    (jobs, jobs as u64 * fixed + messages as u64 * MESSAGE_TOKENS + 2 * (bytes as u64 * 2).div_ceil(7))
}

pub(super) fn count_refusals(writer: &Writer, refused: &[Refusal]) -> Result<()> {
    if refused.is_empty() {
        return Ok(());
    }
    let mut counts: BTreeMap<String, u64> = writer.entry(REFUSED)?.unwrap_or_default();
    refused.iter().for_each(|refusal| *counts.entry(refusal.reason.into()).or_default() += 1);
    writer.put_entry(REFUSED, &counts)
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
            refused: whole.entry(REFUSED)?.unwrap_or_default(),
            past: self.past_now(whole)?,
        })
    }
}
