//! Turns what was said into messages and facts, and erases them again. Capture stores messages; the grammar, the
//! user and review propose operations; and `reconcile` alone applies them.
//!
//! It must not know any host, nor call a model: a review job is handed out, and its reply handed in.

mod admit;
mod bury;
mod entities;
mod erased;
mod extraction;
mod forget;
pub mod grammar;
mod inbox;
mod reconcile;
mod remask;
mod review;
mod told;

pub use admit::{Draft, MESSAGE_LIMIT, Provenance, admit, on_record, without_anchors};
pub use bury::{SCRUB_DUE, bury, phrase_tombstones};
pub use entities::{merge_entities, part_entity, rename_entity};
pub use extraction::{extract_all, extract_some};
pub use grammar::{Voice, candidate, describe, is_asserted, statements};
pub use inbox::{Captured, Inbox, ToolUse, Turn, pause, store_in_order};
pub use reconcile::{Claim, reconcile, related};
pub use remask::{MASK_DUE, remask};
pub use review::{Reach, Review, clock, is_worth_tidying, tokens};
pub use told::{correct, correct_by, edit, pin, remember, resolve, tell, undo};
