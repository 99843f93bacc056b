//! Sentences, and the parts in which a long message is indexed.

use std::ops::Range;

use unicode_segmentation::UnicodeSegmentation;

use crate::{
    language::LEXICON,
    script::{char_width, tail, width},
};

/// About 128 tokens. Embedding costs more than in proportion beyond that, and a vector blurs.
const PART_WIDTH: usize = 560;

/// After a full stop, the segmenter looks ahead for a letter from each space, which costs the square of their number.
const LONGEST_GAP: usize = 64;

/// A full stop after a word, before one with no capital. The segmenter takes it for an abbreviation.
fn ends_carelessly(before: &str, next: char) -> bool {
    let word = before.strip_suffix(". ").and_then(|rest| tail(rest, 8).rsplit(' ').next());
    next.is_lowercase() && word.is_some_and(|word| word.len() > 1 && !word.contains('.'))
}

/// The text, cut at such full stops, and wherever it has gone on for too long with no letter.
fn stretches(text: &str) -> impl Iterator<Item = (usize, &str)> {
    let mut gap = 0;
    let is_cut = move |&(at, c): &(usize, char)| {
        gap = if c.is_alphabetic() { 0 } else { gap + 1 };
        (gap > 0 && gap % LONGEST_GAP == 0) || ends_carelessly(&text[..at], c)
    };
    let mut start = 0;
    text.char_indices().filter(is_cut).map(|(at, _)| at).chain([text.len()]).map(move |end| {
        let from = std::mem::replace(&mut start, end);
        (from, &text[from..end])
    })
}

/// The ranges of a text's sentences, which together cover it.
pub fn sentences(text: &str) -> Vec<Range<usize>> {
    let mut found: Vec<Range<usize>> = Vec::new();
    let mut is_open = false;
    for (start, sentence) in stretches(text).flat_map(|(from, stretch)| {
        stretch.split_sentence_bound_indices().map(move |(start, sentence)| (from + start, sentence))
    }) {
        match found.last_mut() {
            Some(last) if is_open => last.end = start + sentence.len(),
            _ => found.push(start..start + sentence.len()),
        }
        let last_word = sentence.strip_suffix(". ").and_then(|rest| rest.rsplit(' ').next());
        is_open = last_word.is_some_and(|word| LEXICON.is_abbreviation(word));
    }
    found
}

/// Whole sentences where they fit; a longer one is cut at a space.
pub fn parts(text: &str) -> Vec<Range<usize>> {
    let mut found = Vec::new();
    let (mut start, mut used) = (0, 0);
    if width(text) > PART_WIDTH {
        for sentence in sentences(text) {
            if used > PART_WIDTH / 4 && used + width(&text[sentence.clone()]) > PART_WIDTH {
                found.push(start..sentence.start);
                (start, used) = (sentence.start, 0);
            }
            for (offset, c) in text[sentence.clone()].char_indices() {
                if used >= PART_WIDTH && (c.is_whitespace() || used >= PART_WIDTH + 40) {
                    found.push(start..sentence.start + offset);
                    (start, used) = (sentence.start + offset, 0);
                }
                used += char_width(c);
            }
        }
    }
    found.push(start..text.len());
    found
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_title_does_not_end_a_sentence() {
        let text = "I saw Dr. Okafor. She is kind. so is dr. wu, e.g. to me. 好的。再见";
        let found: Vec<_> = sentences(text).into_iter().map(|range| text[range].trim()).collect();
        assert_eq!(found, ["I saw Dr. Okafor.", "She is kind.", "so is dr. wu, e.g. to me.", "好的。", "再见"]);
    }

    #[test]
    fn parts_cover_the_text_and_stay_short() {
        for text in ["One short sentence. ".repeat(200), "长".repeat(999), "x".repeat(5000)] {
            let parts = parts(&text);
            assert_eq!(parts.iter().map(|range| &text[range.clone()]).collect::<String>(), text);
            assert!(parts.iter().all(|range| width(&text[range.clone()]) <= PART_WIDTH + 44));
        }
    }
}
