//! Finds what bears on a prompt or a question: search, the anchor and the standing block, lists of facts, and why.
//!
//! It must not change a message or a fact. All that it writes down is what it gave to the model.

mod anchor;
mod attention;
mod briefing;
mod browse;
mod changes;
mod entities;
mod escape;
mod eval;
mod facts;
mod finder;
mod present;
mod query;
mod rank;
mod relevance;
mod search;
mod signals;
mod states;
mod think;
mod weights;
mod why;

pub use anchor::{
    Anchors, Conversation, PastPrompt, Prompt, Recalled, Replayed, preview, rules_that_overflow, standing_block,
};
pub use attention::{overdue, stale, thread_ends};
pub use briefing::{briefing, briefing_sections, briefing_troubles, choose_briefing, user_language};
pub use browse::{timeline, webs};
pub use changes::{changes, each_change};
pub use entities::{entities, entity_list};
pub use escape::escape;
pub use eval::eval;
pub use facts::{agenda, conflicts, facts, get, history, log, open_conflicts, profile};
pub use finder::Finder;
pub use present::{present_all, record};
pub use search::{facts_near, search};
pub use states::state_links;
pub use think::think;
pub use why::{Direction, views, walk, why};
