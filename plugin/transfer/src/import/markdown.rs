//! Cuts Markdown into the blocks that are stored, replaced and forgotten one by one: paragraphs,
//! list items, tables and code.

use std::ops::Range;

use causeway_core::text;
use jiff::civil::Date;
use once_cell::sync::Lazy;
use pulldown_cmark::{Event, Options, Parser, Tag};
use regex::{Captures, Regex};

fn pattern(source: &str) -> Regex {
    Regex::new(source).expect("it is a constant")
}

static COMMENT: Lazy<Regex> = Lazy::new(|| pattern(r"(?s)<!--.*?-->"));
static BULLET: Lazy<Regex> = Lazy::new(|| pattern(r"^(?:[-*+•]|\d+[.)])\s+"));
static BOLD: Lazy<Regex> = Lazy::new(|| pattern(r"`[^`]*`|\*\*([^*\s/][^*\n]*)\*\*"));
/// A line that was wrapped in the middle of a sentence.
static WRAP: Lazy<Regex> = Lazy::new(|| pattern(r"[ \t]*\n[ \t]*(\p{Ll}[^\s:]*(?:\s|$))"));
static DATE: Lazy<Regex> =
    Lazy::new(|| pattern(r"^[\[(\s]*([0-9]{4})[-/._年]([0-9]{1,2})[-/._月]([0-9]{1,2})(?:日|[^0-9]|$)"));
static ANNOTATION: Lazy<Regex> = Lazy::new(|| pattern(r"(?:<!--|\|)\s*([a-z]+):\s*([^\s|]+?)(?:\s|-->)"));

/// A heading with nothing under it is kept if it is at least this long: it is then a note in itself.
const LONG_HEADING: usize = 24;

#[derive(Debug, PartialEq)]
pub(super) struct Block {
    /// The headings above it, outermost first.
    pub headings: Vec<String>,
    pub text: String,
    /// The date that it or its nearest dated heading begins with.
    pub date: Option<Date>,
    /// The comments in it and just before it.
    comments: String,
}

impl Block {
    /// The value of `<!-- name: value -->`.
    pub fn annotation(&self, name: &str) -> Option<&str> {
        ANNOTATION
            .captures_iter(&self.comments)
            .find(|found| &found[1] == name)
            .and_then(|found| found.get(2))
            .map(|value| value.as_str())
    }
}

pub(super) fn leading_date(text: &str) -> Option<Date> {
    let (_, [year, month, day]) = DATE.captures(text)?.extract();
    Date::new(year.parse().ok()?, month.parse().ok()?, day.parse().ok()?).ok()
}

/// The YAML between the two rules that open a file, and the rest.
pub(super) fn front_matter(text: &str) -> (&str, &str) {
    static FRONT: Lazy<Regex> = Lazy::new(|| {
        pattern(r"(?s)\A\s*---[ \t]*\n((?:#[^\n]*\n|\n)*[^\s:]+[ \t]*:.*?\n)(?:---|\.\.\.)[ \t]*(?:\n|\z)")
    });
    FRONT
        .captures(text)
        .map(|found| found.extract())
        .map_or(("", text), |(whole, [front])| (front, &text[whole.len()..]))
}

enum Piece {
    Heading(usize),
    /// A paragraph that leads into a list.
    Lead,
    Item,
    Prose,
    Verbatim,
}

fn pieces(text: &str) -> Vec<(Piece, Range<usize>)> {
    let (mut pieces, mut depth, mut is_in_list) = (Vec::new(), 0, false);
    for (event, range) in Parser::new_ext(text, Options::ENABLE_TABLES).into_offset_iter() {
        match &event {
            Event::Start(Tag::List(_)) if depth == 0 => {
                if let Some((piece @ Piece::Prose, lead)) = pieces.last_mut()
                    && text[Range::clone(lead)].trim_end_matches([' ', '\n', '*']).ends_with([':', '：'])
                    && text::width(&text[Range::clone(lead)]) < 100
                {
                    *piece = Piece::Lead;
                }
                is_in_list = true;
            }
            Event::Start(Tag::Item) if depth == 1 && is_in_list => pieces.push((Piece::Item, range)),
            Event::Start(tag) if depth == 0 => {
                is_in_list = false;
                pieces.push(match tag {
                    Tag::Heading { level, .. } => (Piece::Heading(*level as usize), range),
                    Tag::Paragraph | Tag::HtmlBlock => (Piece::Prose, range),
                    _ => (Piece::Verbatim, range),
                });
            }
            _ => {}
        }
        depth += i32::from(matches!(event, Event::Start(_))) - i32::from(matches!(event, Event::End(_)));
    }
    pieces
}

/// The author's words, without the marks that only lay them out.
fn plain(source: &str) -> String {
    let text = COMMENT.replace_all(source, "");
    let text =
        BOLD.replace_all(text.trim(), |found: &Captures| found.get(1).unwrap_or(found.get_match()).as_str().to_owned());
    let text = if text.contains("```") { text } else { WRAP.replace_all(&text, " $1").into_owned().into() };
    text.lines().map(str::trim_end).collect::<Vec<_>>().join("\n")
}

pub(super) fn blocks(text: &str) -> Vec<Block> {
    const LEAD: usize = 7;
    let (mut blocks, mut above, mut comments) = (Vec::new(), Vec::<(usize, String)>::new(), String::new());
    let mut pieces = pieces(text).into_iter().peekable();
    while let Some((piece, range)) = pieces.next() {
        let source = text[range].trim();
        let level = match piece {
            Piece::Heading(level) => level,
            Piece::Item => LEAD + 1,
            _ => LEAD,
        };
        above.retain(|(outer, _)| *outer < level);
        let words = match piece {
            Piece::Heading(_) => {
                plain(source.lines().next().unwrap_or_default().trim_start_matches('#').trim_end_matches(" #"))
            }
            Piece::Item => plain(&BULLET.replace(source, "")),
            Piece::Lead | Piece::Prose => plain(source),
            Piece::Verbatim => source.into(),
        };
        let is_childless = pieces.peek().is_none_or(|(next, _)| matches!(next, Piece::Heading(next) if *next <= level));
        if matches!(piece, Piece::Heading(_) | Piece::Lead) && !(is_childless && text::width(&words) >= LONG_HEADING) {
            above.push((level, text::clip(&words, 200)));
            continue;
        }
        comments.extend(
            COMMENT.find_iter(source).filter(|_| !matches!(piece, Piece::Verbatim)).map(|comment| comment.as_str()),
        );
        // A form's empty field, such as "Name:", says nothing.
        let is_blank = !words.contains(char::is_alphanumeric)
            || (matches!(piece, Piece::Item) && words.ends_with([':', '：']) && words.len() < 40);
        if !is_blank {
            let date =
                leading_date(&words).or_else(|| above.iter().rev().find_map(|(_, heading)| leading_date(heading)));
            let headings = above
                .iter()
                .map(|(_, heading)| heading)
                .filter(|heading| leading_date(heading).is_none() || heading.chars().count() > 11);
            blocks.push(Block {
                headings: headings.cloned().collect(),
                text: words,
                date,
                comments: std::mem::take(&mut comments),
            });
        }
    }
    blocks
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn blocks_keep_their_words_headings_and_dates() {
        let text = "# Home\n\nThe boiler is\nserviced in **May**.\nRun `a**b**c` in __init__.py\n\n## 2026-03-02\n\nAnn dislikes:\n- olives\n  - even green\n- **Name:**\n\n\
            <!-- observed: 2025-01-05 | status: active -->\n\n1. 2024年2月3日 搬家\n\n## We moved the piano upstairs\n## Empty";
        let found = blocks(text);
        let shown: Vec<_> = found
            .iter()
            .map(|block| (block.headings.join("/"), &*block.text, block.date.map(|date| date.to_string())))
            .collect();
        assert_eq!(
            shown,
            [
                ("Home".into(), "The boiler is serviced in May.\nRun `a**b**c` in __init__.py", None),
                ("Home/Ann dislikes:".into(), "olives\n  - even green", Some("2026-03-02".into())),
                ("Home".into(), "2024年2月3日 搬家", Some("2024-02-03".into())),
                ("Home".into(), "We moved the piano upstairs", None),
            ]
        );
        assert_eq!(
            (found[2].annotation("observed"), found[2].annotation("status")),
            (Some("2025-01-05"), Some("active"))
        );
    }

    #[test]
    fn two_rules_around_prose_are_not_front_matter() {
        assert_eq!(front_matter("---\ntitle: A\n---\nB"), ("title: A\n", "B"));
        assert_eq!(front_matter("---\nWe met at noon: it rained\n---\nB").0, "");
    }
}
