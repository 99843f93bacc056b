//! The history that the host shows the model, and how to lay it out again as the model first saw it.
//!
//! Three things differ between a turn and its record: the anchor has gone, so have the host's notes on attached
//! media, and the prompts of failed turns have been merged into the next one.

use causeway_brain::{Conversation, PastPrompt, Replayed, without_anchors};
use causeway_core::text;
use once_cell::sync::Lazy;
use regex::Regex;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::{entry::Entry, envelope, transcript};
use crate::calls::Call;

/// Enough of a prompt to reach the user's words, behind whatever the host puts first.
const PROMPT_READ: usize = 8000;
/// The turns for which a runtime's own thread is trusted to have an anchor. It is compacted and replaced unseen.
const THREAD_TRUSTED: usize = 8;

/// How a turn looked, beyond its anchor.
#[derive(Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
struct Layout {
    /// The host's notes on attached media, with which the prompt began.
    media: String,
    /// When each of the unanswered prompts just before it was said, in milliseconds.
    unanswered: Vec<i64>,
}

/// The user's words in a prompt, far enough to know it by.
fn words(prompt: &str) -> String {
    envelope::open(text::head(&without_anchors(prompt), PROMPT_READ)).said
}

/// One for each text of each of the user's messages, with that message's place.
fn prompts(entries: &[Entry], is_thread: bool) -> Vec<(usize, PastPrompt)> {
    let (mut prompts, mut after, mut answered) = (Vec::<(usize, PastPrompt)>::new(), None, 0);
    for (place, entry) in entries.iter().enumerate() {
        if entry.is_from_user() {
            let texts = Some(entry.texts()).filter(|texts| !texts.is_empty()).unwrap_or(vec![""]);
            for (number, text) in (1..).zip(&texts) {
                // A merged message has the time of its last prompt.
                let said = entry.time().filter(|_| number == texts.len());
                let has_anchor = text.starts_with("<causeway-");
                let may_have_anchor = is_thread || has_anchor;
                prompts.push((
                    place,
                    PastPrompt { words: words(text), said, after, before: None, has_anchor, may_have_anchor },
                ));
            }
        } else if entry.field("role") == "assistant" {
            prompts[answered..].iter_mut().for_each(|(_, prompt)| prompt.before = entry.time());
            if let Some((_, last)) = prompts[answered..].last_mut().filter(|_| is_thread) {
                last.has_anchor = true;
            }
            // A thread that fails is often replaced.
            if is_thread && ["error", "aborted"].contains(&entry.field("stopReason")) {
                let recent = prompts.iter_mut().rev().take(THREAD_TRUSTED);
                recent.for_each(|(_, prompt)| prompt.has_anchor = false);
            }
            (answered, after) = (prompts.len(), entry.time());
        }
    }
    if is_thread {
        prompts.iter_mut().rev().skip(THREAD_TRUSTED).for_each(|(_, prompt)| prompt.has_anchor = false);
    }
    prompts
}

/// A turn that is starting, for a host whose model will see its anchor again.
pub(super) fn conversation(call: &Call, entries: &[Entry], prompt: &str, is_thread: bool) -> Conversation {
    static MEDIA: Lazy<Regex> = Lazy::new(|| {
        let pattern = format!(r"^(?:\[media attached[^\n]*\]\n)+(?:{}$)?", regex::escape(envelope::NO_CAPTION));
        Regex::new(&pattern).expect("it is a constant")
    });
    let spoken = entries.iter().rev().filter(|entry| entry.field("role") != "custom");
    let unanswered: Vec<_> = spoken.take_while(|entry| entry.is_from_user()).collect();
    // Parted again, each takes the sender of the merged message, so that must be its own.
    let is_plain = |entry: &&Entry| {
        entry.is_one_text() && entry.stored()["senderId"].as_str().unwrap_or_default() == call.ctx.sender_id
    };
    let times = unanswered.iter().rev().map(|entry| Some(entry).filter(|entry| is_plain(entry))?.time());
    let layout = Layout {
        media: MEDIA.find(prompt).map_or("", |notes| notes.as_str()).into(),
        unanswered: times.map(|time| Some(time?.as_millisecond())).collect::<Option<_>>().unwrap_or_default(),
    };
    Conversation {
        past: prompts(entries, is_thread).into_iter().map(|(_, prompt)| prompt).collect(),
        thread: if is_thread { format!("of {}", call.ctx.model_provider_id) } else { String::new() },
        run: call.ctx.run_id.clone(),
        words: words(prompt),
        layout: if is_thread || layout == Layout::default() { String::new() } else { json!(layout).to_string() },
        window: call.ctx.context_token_budget,
    }
}

/// What to change in each of the user's messages: `prefixes` go before its texts, and its first texts become
/// messages of their own, with the times in `parted`.
pub(super) fn restorations(call: &Call, entries: &[Entry], prompt: &str) -> Vec<Value> {
    // The context comes from an earlier hook, which does not tell where a prompt is from.
    if transcript::is_host_prompt(prompt) {
        return Vec::new();
    }
    let (places, past): (Vec<_>, Vec<_>) = prompts(entries, false).into_iter().unzip();
    let found: Vec<_> = places.into_iter().zip(call.brain.replay(&call.caller, past)).collect();
    let restore = |texts: &[(usize, Option<Replayed>)]| {
        let (index, mut prefixes, mut parted) = (texts[0].0, Vec::new(), Vec::new());
        for (number, (_, replayed)) in texts.iter().enumerate() {
            let Replayed { text: anchor, layout } = replayed.clone().unwrap_or_default();
            let Layout { media, unanswered } = serde_json::from_str(&layout).unwrap_or_default();
            let text = entries[index].texts().get(number).copied().unwrap_or_default();
            let gap = if anchor.is_empty() { "" } else { "\n\n" };
            let media = if text.contains(&media) { "" } else { &media };
            // A retry may hand back a history that already has its anchors.
            prefixes.push(if text.starts_with("<causeway-") { String::new() } else { format!("{anchor}{gap}{media}") });
            parted = if unanswered.len() == number { unanswered } else { Vec::new() };
        }
        let is_changed = !parted.is_empty() || prefixes.iter().any(|prefix| !prefix.is_empty());
        is_changed.then(|| json!({"index": index, "prefixes": prefixes, "parted": parted}))
    };
    found.chunk_by(|one, next| one.0 == next.0).filter_map(restore).collect()
}
