//! Gives a large brain the facts that a model would have written, as far as their cost goes.

use anyhow::{Context, Result};
use causeway_tests::{Memory, ctx};
use jiff::Timestamp;
use serde_json::{Value, json};

const MESSAGES_PER_FACT: usize = 5;
const FACTS_PER_REPLY: usize = 200;
const QUOTED_WORDS: usize = 14;
const CUE_WORDS: usize = 6;
/// For the standing block, which takes only the owner's own words.
const OWN_WORDS: [&str; 3] = ["Never book night flights.", "I am allergic to walnuts.", "I live in Tromsø."];

fn first_words(text: &str, count: usize) -> &str {
    text.match_indices(' ').nth(count - 1).map_or(text, |(end, _)| &text[..end])
}

/// A fact and three cues for every fifth message, through the real checks. The cues are words of other messages.
pub fn write(memory: &Memory, now: Timestamp) -> Result<()> {
    let messages = memory.records("message");
    let words = |message: &Value| message["text"].as_str().unwrap_or_default().to_owned();
    let mut random = fastrand::Rng::with_seed(7);
    let mut fact = |message: &Value| {
        let (said, speaker) = (words(message), &message["speaker"]);
        let cues =
            [(); 3].map(|()| first_words(&words(&messages[random.usize(..messages.len())]), CUE_WORDS).to_lowercase());
        let quote = first_words(&said, QUOTED_WORDS);
        let text = format!("{}: {quote}", speaker.as_str().unwrap_or_default());
        json!({"message": message["id"], "quote": quote, "text": text, "about": [speaker], "weight": 2, "cues": cues})
    };
    let facts: Vec<_> = messages.iter().step_by(MESSAGES_PER_FACT).map(&mut fact).collect();
    let mut added = 0;
    for facts in facts.chunks(FACTS_PER_REPLY) {
        let outcome = memory.try_call("review_apply", json!({"reply": json!({"facts": facts}).to_string()}))?;
        added += outcome["added"].as_u64().context("the reply has no count")?;
        memory.try_call("review_commit", json!({}))?;
    }
    for words in OWN_WORDS {
        memory.try_call("remember", json!({"text": words, "ctx": ctx::owner("bench"), "now": now}))?;
    }
    println!("{added} written facts, of {} proposed.", facts.len());
    Ok(memory.try_call("settle", json!({})).map(drop)?)
}
