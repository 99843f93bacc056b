//! Text on its way to a terminal.

use std::io::Write;

use causeway_core::{FactId, MessageId};
use console::style;

/// Spells out the characters that could move the cursor, set the clipboard or reorder a line. The
/// spelling is JSON's, so JSON keeps its meaning.
pub fn inert(text: &str) -> String {
    let mut safe = String::with_capacity(text.len());
    for c in text.chars() {
        let reorders = matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
        if reorders || (c.is_control() && !matches!(c, '\n' | '\t')) {
            safe += &format!("\\u{:04x}", u32::from(c));
        } else {
            safe.push(c);
        }
    }
    safe
}

/// Headings in bold and ids dimmed, if standard output is a terminal that wants colour.
pub fn coloured(text: &str) -> String {
    let word = |word: &str| {
        let bare = word.trim_matches(['[', ']', ',']);
        let is_id = bare.parse::<FactId>().is_ok() || bare.parse::<MessageId>().is_ok();
        if is_id { style(word).dim().to_string() } else { word.to_owned() }
    };
    let line = |line: &str| match line.ends_with(':') && line.starts_with(char::is_alphanumeric) {
        true => style(line).bold().to_string(),
        false => line.split(' ').map(word).collect::<Vec<_>>().join(" "),
    };
    if console::colors_enabled() { text.lines().map(line).collect::<Vec<_>>().join("\n") } else { text.to_owned() }
}

/// A remark on standard error, which stays out of pipes and of `--json`.
pub fn remark(text: &str) {
    // There is nowhere left to report a closed standard error.
    drop(writeln!(std::io::stderr(), "{}", inert(text)));
}
