//! Characters: which have no spaces between words, and what a text costs.

use std::borrow::Cow;

use hanconv::RawDictionary;
use once_cell::sync::Lazy;
use rustc_hash::FxHashMap;

/// Han, kana, Hangul, Thai, Lao, Khmer and Burmese, in which spaces do not part the stems.
pub fn is_unspaced(c: char) -> bool {
    matches!(c, '\u{e00}'..='\u{eff}' | '\u{1000}'..='\u{109f}' | '\u{1780}'..='\u{17ff}' | '\u{3041}'..='\u{30fa}'
        | '\u{30fc}' | '\u{3400}'..='\u{9fff}' | '\u{ac00}'..='\u{d7af}' | '\u{f900}'..='\u{faff}' | '\u{20000}'..='\u{3134f}')
}

/// The text in Simplified Chinese, with every byte offset unchanged.
pub fn simplified(text: &str) -> Cow<'_, str> {
    static SIMPLER: Lazy<FxHashMap<char, char>> = Lazy::new(|| {
        let pairs = RawDictionary::TSCharacters.iter().filter(|(old, new)| old.len() == new.len());
        pairs.filter_map(|(old, new)| old.chars().next().zip(new.chars().next())).collect()
    });
    match text.chars().any(is_unspaced) {
        true => text.chars().map(|c| SIMPLER.get(&c).copied().unwrap_or(c)).collect(),
        false => text.into(),
    }
}

/// A character of a script without spaces costs about one token, as four English characters do.
const UNSPACED_WIDTH: usize = 4;

pub(crate) fn char_width(c: char) -> usize {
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
