//! Stored text as it may stand inside one of our tags.

use once_cell::sync::Lazy;
use regex::Regex;

/// It can neither close the tag nor open another.
pub fn escape(text: &str) -> String {
    static TAG: Lazy<Regex> =
        Lazy::new(|| Regex::new(r"<(\s*[/!?|]|[A-Za-z_]|\s+(?i:causeway))").expect("it is a constant"));
    TAG.replace_all(text, "&lt;$1").into_owned()
}
