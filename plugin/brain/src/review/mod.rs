//! Review by a model: candidates, then its verdicts, then the gates, then commit. The model only returns JSON.
//!
//! A job is leased, answered by whoever has a model, and submitted. Between the two, the brain keeps only
//! the ids that the job was made of, so whatever is forgotten meanwhile is simply not there to be judged.

mod by_hand;
mod gates;
mod lease;
mod provider;
mod reach;
mod reply;
mod run;
mod sheet;
mod spending;
mod wording;

pub use by_hand::{Committed, Listing, Waiting};
pub use gates::{Outcome, Refusal};
pub use lease::{Answer, Job};
pub use reach::{Obstacle, Reach};
pub use run::{Estimate, Ran, Run};
pub use spending::{Spending, Spent};

/// The ledger's entry for why an agent's last job failed. Every process shows it in `status`.
fn failure_key(agent: &str) -> String {
    format!("review-failure:{agent}")
}
