//! Text as the rest of the engine needs it: words, sentences, parts, and no secrets.

mod secrets;
mod split;
mod words;

pub use secrets::{MASK, mask, mask_together};
pub(crate) use split::{parts, sentences};
pub(crate) use words::{Form, Term, Word, gist, is_unspaced, phrases, simplified, words};

/// A character of a script without spaces costs about one token, as four English characters do.
const UNSPACED_WIDTH: usize = 4;

fn char_width(c: char) -> usize {
    if is_unspaced(c) || matches!(c, '\u{3000}'..='\u{303f}' | '\u{ff00}'..='\u{ffef}') { UNSPACED_WIDTH } else { 1 }
}

/// The length of a text in English characters of the same token cost.
pub fn width(text: &str) -> usize {
    text.chars().map(char_width).sum()
}

/// The longest start of the text within a width, with an ellipsis if anything was cut.
pub fn clip(text: &str, most: usize) -> String {
    if width(text) <= most {
        return text.to_owned();
    }
    let mut used = 0;
    let kept = text.chars().take_while(|&c| {
        used += char_width(c);
        used < most
    });
    kept.chain((most > 0).then_some('…')).collect()
}

/// The first `most` characters.
pub fn head(text: &str, most: usize) -> &str {
    text.char_indices().nth(most).map_or(text, |(end, _)| &text[..end])
}

/// The last `most` characters.
pub fn tail(text: &str, most: usize) -> &str {
    &text[text.char_indices().rev().take(most).last().map_or(text.len(), |(start, _)| start)..]
}

/// The text on one line, so that it cannot pose as a heading or as another entry.
pub fn one_line(text: &str) -> String {
    text.split(|c: char| c.is_whitespace() || c.is_control())
        .filter(|word| !word.is_empty())
        .collect::<Vec<_>>()
        .join(" ")
}
