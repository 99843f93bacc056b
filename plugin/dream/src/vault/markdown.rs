//! Users' text as Markdown, as a file's name and as a diagram's label, and back again.

use causeway_core::{FactId, digest, text};
use once_cell::sync::Lazy;
use pulldown_cmark::{Event, Options, Parser};
use regex::{Captures, Regex};
use unicode_normalization::UnicodeNormalization;

/// In characters of up to four bytes, with room for a suffix within the usual 255.
const LONGEST_NAME: usize = 48;
const LONGEST_LABEL: usize = 90;

fn constant(pattern: &str) -> Regex {
    Regex::new(pattern).expect("it is a constant")
}

/// One line that neither CommonMark nor Obsidian reads as anything but its words.
pub fn escape(words: &str) -> String {
    static MARK: Lazy<Regex> =
        Lazy::new(|| constant(r"[\\`*\[\]<#|~^$]|\b_+|_+\b|%%+|==+|&#?\w+;|^[-+>]|^[0-9]+[.)](?: |$)"));
    let escaped = |found: &Captures| {
        let protect = |c: char| [c.is_ascii_punctuation().then_some('\\'), Some(c)];
        found[0].chars().flat_map(protect).flatten().collect::<String>().replace("\\<", "&lt;")
    };
    MARK.replace_all(&text::one_line(words), escaped).into_owned()
}

/// The text of a node in a Mermaid diagram, to stand in double quotes.
pub fn label(words: &str) -> String {
    let safe = |c: char| if "\"#%&<>[]`\\$".contains(c) { format!("#{};", u32::from(c)) } else { c.to_string() };
    text::clip(&text::one_line(words), LONGEST_LABEL).chars().map(safe).collect()
}

/// A name with nothing in it that a file system or a wikilink could misread.
pub fn tame(name: &str) -> String {
    let safe: String = name.nfc().map(|c| if c.is_alphanumeric() || "-.,&'".contains(c) { c } else { ' ' }).collect();
    text::head(&text::one_line(&safe), LONGEST_NAME).trim_matches([' ', '.']).to_owned()
}

/// A name that had to be changed gains a hash, so that two never meet in one file.
pub fn file_stem(name: &str) -> String {
    let options = sanitize_filename::Options { windows: true, truncate: true, replacement: "" };
    match sanitize_filename::sanitize_with_options(tame(name), options) {
        stem if stem == name => stem,
        stem => format!("{stem} {:06x}", digest(&[&name.to_lowercase()]) >> 32).trim_start().to_owned(),
    }
}

/// Obsidian's block id, with which the line of a fact ends.
static BLOCK: Lazy<Regex> = Lazy::new(|| constant(r" \^(f-[0-9a-f]{14})\b"));

pub fn block_of(line: &str) -> Option<FactId> {
    BLOCK.captures(line)?[1].parse().ok()
}

/// The words of a line, without its markup or what we put around a fact.
pub fn words_of(line: &str) -> String {
    static NOTES: Lazy<Regex> = Lazy::new(|| constant(r" · (?:\[\[[^\]]*\]\]|_[^_]+_)"));
    static SPEAKER: Lazy<Regex> = Lazy::new(|| constant(r"^([-*+] )\*\*.+?:\*\* "));
    let mut line = line.trim().to_owned();
    if block_of(&line).is_some() {
        line = SPEAKER.replace(&BLOCK.replace(&line, ""), "$1").into_owned();
    }
    let line = NOTES.replace_all(&line, "");
    let pieces =
        Parser::new_ext(&line, Options::ENABLE_WIKILINKS | Options::ENABLE_TASKLISTS).filter_map(|event| match event {
            Event::Text(piece) | Event::Code(piece) => Some(piece.into_string()),
            Event::InlineHtml(piece) if !piece.starts_with("<!--") => Some(piece.into_string()),
            _ => None,
        });
    text::one_line(&pieces.collect::<String>())
}

/// The names of the pages that a text links to, without their folders.
pub fn link_targets(markdown: &str) -> impl Iterator<Item = &str> {
    static TARGET: Lazy<Regex> = Lazy::new(|| constant(r"\[\[([^\]|#]+)|\]\(([^)#]+)"));
    let targets = TARGET.captures_iter(markdown).filter_map(|found| found.get(1).or(found.get(2)));
    targets.filter_map(|target| target.as_str().trim().trim_end_matches(".md").rsplit('/').next())
}

/// The front matter with its fences, and the rest.
pub fn split_front_matter(page: &str) -> (&str, &str) {
    static FRONT: Lazy<Regex> = Lazy::new(|| constant(r"^---[ \t]*\r?\n(?s:.*?\n)??---[ \t]*(?:\r?\n|$)"));
    page.split_at(FRONT.find(page).map_or(0, |front| front.end()))
}

/// Whether a page says that Causeway wrote it.
pub fn is_marked(page: &str) -> bool {
    split_front_matter(page).0.lines().any(|line| line.starts_with("causeway:"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_words_survive_the_round_trip() {
        let mut random = fastrand::Rng::with_seed(6);
        let pieces: Vec<_> =
            "a|b|1.|2)| | |[[|]]|*|_|`|<b>|&amp;|#|-|+|>|\\|^f-0123456789abcd|·|%%|==|~~|$|![x](y)|中|:**"
                .split('|')
                .collect();
        for _ in 0..3000 {
            let words: String = (0..random.usize(1..9)).map(|_| pieces[random.usize(..pieces.len())]).collect();
            let line = format!("- {} · [[timeline/2026-03|2026-03-02]] · _inferred_ ^f-00000000000001", escape(&words));
            assert_eq!(words_of(&line), text::one_line(&words), "{line}");
            assert_eq!(block_of(&line), Some(FactId(1)), "{line}");
        }
    }

    #[test]
    fn names_are_safe_and_distinct() {
        let long = "名".repeat(300);
        let names = ["../../etc", "a/b", "a:b", "a b", "CON", "nul.txt", "..", "trailing.", "[[x|y#z]]", "😀", &long];
        let stems: std::collections::BTreeSet<_> = names.iter().map(|name| file_stem(name)).collect();
        assert_eq!(stems.len(), names.len());
        let options = sanitize_filename::OptionsForCheck { windows: true, truncate: true };
        for stem in stems {
            assert!(sanitize_filename::is_sanitized_with_options(format!("{stem}.md"), options.clone()), "{stem}");
            assert!(!stem.is_empty() && !stem.starts_with('.') && !stem.contains(['[', '#', '^']), "{stem}");
        }
        assert_eq!(["Dr. Okafor", "老王"].map(file_stem), ["Dr. Okafor", "老王"]);
    }
}
