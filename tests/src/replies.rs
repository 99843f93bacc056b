//! Replies for a mock model, written with words in place of a job's ids.

use serde_json::{Value, json};

fn id_of<'a>(mut lines: impl Iterator<Item = &'a Value>, words: &str) -> Value {
    let line = lines.find(|line| line["text"].as_str().is_some_and(|text| text.contains(words)));
    line.unwrap_or_else(|| panic!("the job does not show {words:?}"))["id"].clone()
}

/// Gives each quote the id of the last message that has it, and each `~words` that of the first fact that has them.
pub fn labelled(page: &Value, reply: Value) -> Value {
    let list = |name: &str| page[name].as_array().into_iter().flatten();
    match reply {
        Value::String(text) if text.starts_with('~') => {
            let guesses = list("messages").filter_map(|message| message["facts"].as_array()).flatten();
            id_of(list("known").chain(guesses).chain(list("summaries")), &text[1..])
        }
        Value::Array(items) => items.into_iter().map(|item| labelled(page, item)).collect(),
        Value::Object(mut fields) => {
            if let Some(quote) = fields.get("quote").and_then(Value::as_str).filter(|_| !fields.contains_key("message"))
            {
                fields.insert("message".into(), id_of(list("messages").rev(), quote));
            }
            fields.into_iter().map(|(name, field)| (name, labelled(page, field))).collect()
        }
        other => json!(other),
    }
}
