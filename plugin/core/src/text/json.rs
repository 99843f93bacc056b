//! JSON text as JavaScript writes it.

use std::borrow::Cow;

use once_cell::sync::Lazy;
use regex::{Captures, Regex};

/// JavaScript cuts strings in the middle of an emoji, and JSON then holds half a surrogate pair.
pub fn whole_characters(json: &str) -> Cow<'_, str> {
    static ESCAPES: Lazy<Regex> = Lazy::new(|| {
        Regex::new(r"\\\\|\\u[dD][89abAB]..\\u[dD][c-fC-F]..|(\\u[dD][89a-fA-F]..)").expect("it is a constant")
    });
    if !ESCAPES.find_iter(json).any(|escape| escape.len() == r"\ud800".len()) {
        return json.into();
    }
    ESCAPES.replace_all(json, |found: &Captures| found.get(1).map_or(&found[0], |_| r"\ufffd").to_owned())
}
#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn half_an_emoji_is_replaced_and_a_whole_one_kept() {
        let text: String = serde_json::from_str(&whole_characters(r#""\ud83d\ude42 \\ud83d \ud83d""#)).unwrap();
        assert_eq!(text, "🙂 \\ud83d \u{fffd}");
    }
}
