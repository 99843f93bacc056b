//! Review by a model: candidates, then its verdicts, then the checks, then commit. The model only returns JSON.
//!
//! A job is leased, answered by whoever has a model, and submitted. Between the two, the brain keeps only
//! the ids that the job was made of, so whatever is forgotten meanwhile is simply not there to be judged.

mod by_hand;
mod checks;
mod job;
mod lease;
mod reach;
mod reply;
mod run;
mod spending;
mod wording;

use std::sync::Arc;

use causeway_store::Store;

pub use reach::Reach;
pub use run::clock;
pub use spending::tokens;

pub struct Review {
    pub store: Arc<Store>,
    /// Whose messages can be taken to a model.
    pub reach: Reach,
}

/// The ledger's entry for why an agent's last job failed. Every process shows it in `status`.
fn failure_key(agent: &str) -> String {
    format!("review-failure:{agent}")
}
