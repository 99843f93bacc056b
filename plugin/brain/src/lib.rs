//! Causeway's engine behind one facade, with its background work. The caller and the clock are passed in.
//!
//! It must not know OpenClaw, C or the terminal.

mod bells;
mod brain;
mod engine;
mod provider;
mod status;
mod turn;
mod upkeep;
mod worker;

pub use brain::Brain;
pub use causeway_embed::{Model, Progress, RUNTIME, fetch, quiesce};
pub use causeway_learn::{
    Captured, Draft, MESSAGE_LIMIT, Reach, ToolUse, Turn,
    grammar::{asks_to_forget, asks_to_remember, is_off_record, is_worded_by, saves_users_rule},
    without_anchors,
};
pub use causeway_recall::{Conversation, PastPrompt, Prompt, Recalled, Replayed};
pub use causeway_store::give_ending;
pub use causeway_transfer::import;
pub use engine::{Environment, validate};
pub use turn::not_saving;
