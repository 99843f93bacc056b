//! Causeway's engine: messages, the facts that rest on them, and the links between facts, in one SQLite file.
//!
//! It knows nothing of OpenClaw, C or the terminal. The caller and the clock are passed in.

mod anchor;
mod audience;
mod brain;
pub mod browse;
mod capture;
pub mod config;
pub mod dream;
mod embed;
mod error;
pub mod export;
mod extract;
mod fact;
mod facts;
mod forget;
mod gate;
pub mod guardian;
mod health;
mod id;
pub mod import;
mod language;
mod message;
mod period;
mod recall;
pub mod review;
mod runtime;
mod shelf;
mod status;
mod store;
pub mod text;
pub mod vault;
mod why;
mod worker;

pub use anchor::{Anchor, Conversation, Line, PastPrompt, Prompt, Recalled, Replayed, Section, escape, notice};
pub use audience::{Access, Audience, Caller, MAIN_AGENT, Origin, Place};
pub use brain::{Brain, Environment, OpenBrain};
pub use capture::{Captured, Draft, Given, Ingest, Ingested, MESSAGE_LIMIT, ToolUse, Turn, without_anchors};
pub use config::Config;
pub use embed::{Model, Progress, fetch, quiesce};
pub use error::{AtPath, Error, Result};
pub use extract::{asks_to_forget, asks_to_remember, is_off_record, is_worded_by};
pub use fact::{
    Basis, COMPLETED, CONFIDENT, Evidence, Fact, Kind, Link, Relation, Statement, Status, Subject, SubjectKind, Verdict,
};
pub use facts::{Conflict, Correct, FactView, Facts, Item, List, Pin, Remember, Remembered, Resolve, Scene, Vouch};
pub use forget::{Forget, Forgotten, Repeat};
pub use health::Problem;
pub use id::{FactId, MessageId};
pub use language::Language;
pub use message::{ASSISTANT, Message, Role, USER};
pub use period::{Moment, Period, day_of};
pub use recall::{Eval, Found, Fusion, Hit, HitKind, Question, Scores, Search, Signal, Signals, Think, Thought};
pub use runtime::RUNTIME;
pub use status::{Backlog, Report, Whole};
pub use store::FORMAT;
pub use why::{Explanation, Finding, Lens, Why, WhyView};
