//! The two ends of a live turn.

use std::sync::Arc;

use causeway_core::{Area, Caller, Message, Result};
use causeway_dream::learn_from_run;
use causeway_learn::{Captured, Turn};
use causeway_recall::{Prompt, Recalled, escape};
use causeway_store::Writer;
use causeway_wire::Past;
use jiff::Timestamp;

use crate::{engine::Engine, upkeep};

fn notice(news: &str, details: &str) -> String {
    format!(
        "<causeway-notice>Tell the user briefly, in their language, that their long-term memory {news}. {}</causeway-notice>",
        escape(details)
    )
}

/// Asks the agent to pass a problem on, which is the only way to a user who has only the chat.
pub fn not_saving(cause_and_fix: &str) -> String {
    notice("is not saving new conversations", cause_and_fix)
}

/// Each is given once.
fn take_notices(Engine { store, review, .. }: &Engine) -> Vec<String> {
    let fix = "Free some disk space, or make the brain's folder writable. Turns that wait are then saved.";
    let failing =
        store.health.announce(Area::Capture).map(|cause| not_saving(&format!("capture is failing: {cause} {fix}")));
    let question = review.take_question().map(|Past { unread, tokens, days, .. }| {
let details = format!("Ask whether their model should read those {unread} messages, to learn facts, people and reasons from them. \
             That costs about {tokens} tokens, over about {days} days. They agree by sending /memory read, and decline with /memory read no.");
notice("holds past conversations that no model has read", &details)
});
    failing.into_iter().chain(store.take_news().map(|story| notice("was repaired", &story))).chain(question).collect()
}

pub(crate) fn before_prompt(engine: &Engine, caller: &Caller, prompt: Prompt, now: Timestamp) -> Recalled {
    engine.anchors.before_prompt(caller, prompt, || take_notices(engine), now)
}

pub(crate) fn capture(engine: &Arc<Engine>, caller: &Caller, turn: Turn, now: Timestamp) -> Result<Captured> {
    let observe = |writer: &Writer, turn: &Turn, added: &[Message]| learn_from_run(writer, turn, added, now);
    if engine.environment.resident {
        return engine.inbox.capture(caller, turn, observe, None, now);
    }
    // A process that exits at once cannot leave a repair or the nightly check to the background.
    let captured = engine.inbox.capture(caller, turn, observe, Some(&|| upkeep::check(engine, Timestamp::now())), now);
    if captured.as_ref().map_or(true, |outcome| outcome.captured.len() + outcome.duplicates > 0) {
        upkeep::guard_in_passing(engine, now);
    }
    captured
}
