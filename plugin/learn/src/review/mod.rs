//! A model reads turns and proposes operations, the checks decide which count, and those are committed.
//!
//! A job is leased, answered by whoever has a model, and submitted. Between the two, the brain keeps only
//! the ids that the job was made of, and a reply to words that are forgotten meanwhile is dropped.

mod by_hand;
mod checks;
mod instruction;
mod job;
mod known;
mod labels;
mod lease;
mod pace;
mod page;
mod past;
mod reach;
mod reply;
mod run;
mod spending;

use std::sync::Arc;

use causeway_recall::Finder;
use causeway_store::Store;
use parking_lot::Mutex;

pub use known::is_worth_tidying;
pub use reach::Reach;
pub use run::clock;
pub use spending::tokens;

pub struct Review {
    pub store: Arc<Store>,
    /// Whose messages can be taken to a model.
    pub reach: Reach,
    finder: Finder,
    /// Whether to have the past read, until the owner has been asked.
    question: Mutex<Option<past::Question>>,
    /// The highest item of the past at the last look.
    last_unread: Mutex<i64>,
}

impl Review {
    pub fn new(finder: Finder, reach: Reach) -> Self {
        Self { store: finder.store.clone(), reach, finder, question: Mutex::default(), last_unread: Mutex::default() }
    }
}

/// The ledger's entry for why an agent's last job failed. Every process shows it in `status`.
fn failure_key(agent: &str) -> String {
    format!("review-failure:{agent}")
}
