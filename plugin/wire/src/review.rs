//! Review by a model.

use std::collections::BTreeMap;

use causeway_core::{MessageId, Moment};
use jiff::civil::Date;
use serde::{Deserialize, Serialize};

use crate::records::{FactView, MessageRecord};

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct LeaseJob {
    /// Do not wait for the chat to fall idle.
    #[serde(default)]
    pub urgent: bool,
}

#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Job {
    pub id: String,
    /// Whose messages it holds. Only this agent's own provider may get it, unless `model` names another.
    pub agent: String,
    pub system: &'static str,
    pub prompt: String,
    pub max_tokens: u64,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub model: Option<String>,
    pub timeout_seconds: u64,
}

/// What came of asking a model.
#[derive(Debug, Default, Deserialize)]
pub struct Answer {
    pub reply: Option<String>,
    pub error: Option<String>,
    /// Prompt and reply together. Estimated if it is not known.
    pub tokens: Option<u64>,
}

impl Answer {
    pub fn failed(error: impl Into<String>) -> Self {
        Self { error: Some(error.into()), ..Self::default() }
    }
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct SubmitJob {
    pub job: String,
    pub reply: Option<String>,
    pub error: Option<String>,
    pub tokens: Option<u64>,
}

#[derive(Debug, Default, Serialize)]
pub struct Reviewed {
    pub approved: usize,
    pub rejected: usize,
    pub restated: usize,
    pub added: usize,
    pub linked: usize,
    pub replaced: usize,
    pub closed: usize,
    /// What it would have retired, and the user is to decide.
    pub held: usize,
    /// Facts and entities.
    pub merged: usize,
    pub reweighed: usize,
    pub masked: usize,

    #[serde(skip)]
    pub recorded: Option<RecordedReply>,
    pub refused: Vec<Refusal>,
    /// Why the job as a whole came to nothing. Its messages still wait.
    pub failure: Option<String>,
}

/// A reply as `review_apply` takes it, for a recording.
#[derive(Debug)]
pub struct RecordedReply {
    pub agent: String,
    /// With whole ids.
    pub reply: serde_json::Value,
    pub through: Option<MessageId>,
}

#[derive(Debug, Serialize)]
pub struct Refusal {
    /// Its place in the reply, such as `facts[0]`.
    pub entry: String,
    pub reason: &'static str,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ListWaiting {
    pub since: Option<Moment>,
    pub limit: Option<usize>,
}

#[derive(Debug, Serialize)]
pub struct Listing {
    /// Oldest first.
    pub messages: Vec<Waiting>,
    /// The last of them, for `review_apply`.
    pub through: Option<MessageId>,
    /// How many more wait.
    pub more: usize,
    /// Verdicts that are applied and not yet committed.
    pub uncommitted: usize,
    /// What a model would be told, for its reply to be applied.
    pub system: &'static str,
    pub prompt: String,
}

#[derive(Debug, Serialize)]
pub struct Waiting {
    #[serde(flatten)]
    pub message: MessageRecord,
    /// Those that have no verdict.
    pub facts: Vec<FactView>,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ApplyReply {
    pub reply: String,
    /// As `review_list` gave it. The messages up to it count as read.
    pub through: Option<MessageId>,
    /// As `review_list` was given it.
    pub since: Option<Moment>,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub struct CommitVerdicts {
    /// Also commit the candidates that have no verdict.
    #[serde(default)]
    pub allow_ungated: bool,
}

#[derive(Debug, Default, Serialize)]
pub struct Committed {
    pub committed: usize,
    /// In conflict with a confident fact, and left for the user.
    pub held: usize,
    pub rejected: usize,
    /// Candidates that still have no verdict.
    pub ungated: usize,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub struct ReviewRun {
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
    pub outcome: Reviewed,
}

impl Ran {
    pub fn add(&mut self, outcome: Reviewed, tokens: u64) {
        let Reviewed {
            approved,
            rejected,
            restated,
            added,
            linked,
            replaced,
            closed,
            held,
            merged,
            reweighed,
            masked,
            recorded: _,
            refused,
            failure,
        } = outcome;
        self.jobs += 1;
        self.tokens = self.tokens.saturating_add(tokens);
        self.outcome.approved += approved;
        self.outcome.rejected += rejected;
        self.outcome.restated += restated;
        self.outcome.added += added;
        self.outcome.linked += linked;
        self.outcome.replaced += replaced;
        self.outcome.closed += closed;
        self.outcome.held += held;
        self.outcome.merged += merged;
        self.outcome.reweighed += reweighed;
        self.outcome.masked += masked;
        self.outcome.refused.extend(refused);
        self.outcome.failure = failure;
    }
}

#[derive(Debug, Serialize)]
pub struct ReviewReport {
    pub estimate: Estimate,
    pub ran: Option<Ran>,
}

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
    /// How often the checks have refused something, by reason.
    pub refused: BTreeMap<String, u64>,
    pub past: Past,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ReadPast {
    /// The user's answer. False also stops a reading that has begun.
    pub read: Option<bool>,
}

/// Imported history, and what an earlier version stored.
#[derive(Clone, Copy, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Past {
    /// Messages that no model reads unless the user agrees.
    pub unread: usize,
    /// Messages that are agreed to, and still to be read.
    pub reading: usize,
    /// An estimate for both.
    pub tokens: u64,
    /// How long that takes under the daily cap.
    pub days: u64,
    /// The user has not answered yet.
    pub is_open: bool,
}

#[derive(Debug, Serialize)]
pub struct Spent {
    pub day: Date,
    pub tokens: u64,
}
