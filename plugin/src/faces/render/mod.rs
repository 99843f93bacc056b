//! Plain text for the engine's answers. Stored text is folded onto one line or indented, so it cannot
//! pose as a heading or as another entry.

mod changes;
mod facts;
mod recall;
mod status;

use std::fmt::Display;

use causeway_core::{Language, day_of, text};
use causeway_wire::Past;
use jiff::{Timestamp, tz::TimeZone};

use crate::Host;

pub use status::problems;

/// The width of a stored text in a chat message.
const CHAT_WIDTH: usize = 300;

#[derive(Clone, Copy)]
pub struct Render<'a> {
    zone: &'a TimeZone,
    language: &'static Language,
    /// A chat gets short entries and no ids, which nobody would type on a phone.
    is_chat: bool,
}

impl<'a> Render<'a> {
    /// For a terminal or a model.
    pub fn new(host: &'a Host) -> Self {
        Self { zone: host.zone(), language: Language::of(""), is_chat: false }
    }

    pub(crate) fn for_chat(host: &'a Host, language: &'static Language) -> Self {
        Self { zone: host.zone(), language, is_chat: true }
    }

    fn label<'n>(&self, name: &'n str) -> &'n str {
        self.language.label(name)
    }

    fn words(&self, stored: &str) -> String {
        text::clip(&text::one_line(stored), if self.is_chat { CHAT_WIDTH } else { usize::MAX })
    }

    /// Who said what on which day, with remarks.
    pub(crate) fn dated(&self, time: Timestamp, speaker: &str, stored: &str, remarks: &[String]) -> String {
        let remarks =
            if remarks.is_empty() { String::new() } else { format!(" [{}]", self.words(&remarks.join("; "))) };
        format!("{} {}: {}{remarks}", day_of(time, self.zone), text::one_line(speaker), self.words(stored))
    }

    /// The words that a model wrote a fact from, as a remark.
    fn quoted(&self, quotes: &[String]) -> Option<String> {
        let quotes: Vec<_> = quotes.iter().map(|quote| format!("“{quote}”")).collect();
        (!quotes.is_empty()).then(|| self.language.phrase("quoted", &[&quotes.join(", ")]))
    }

    /// Whether the model is reading the past.
    pub fn past(&self, past: &Past) -> String {
        match (past.reading, past.unread) {
            (0, 0) => self.label("past_none").into(),
            (0, _) => self.label("past_declined").into(),
            (reading, _) => self.language.phrase("past_reading", &[&reading, &past.tokens, &past.days]),
        }
    }

    fn entry(&self, id: impl Display, dated: String) -> String {
        if self.is_chat { format!("• {dated}") } else { format!("{id}  {dated}") }
    }

    /// The lines, or "nothing known".
    fn list(&self, entries: impl IntoIterator<Item = String>) -> String {
        Some(lines(entries)).filter(|list| !list.is_empty()).unwrap_or_else(|| self.label("nothing").into())
    }

    fn section(&self, title: &str, body: &str) -> String {
        let body = if self.is_chat { body.to_owned() } else { indented(body) };
        format!("{}:\n{body}", text::one_line(title))
    }
}

pub(crate) fn lines(lines: impl IntoIterator<Item = String>) -> String {
    lines.into_iter().collect::<Vec<_>>().join("\n")
}

fn paragraphs(paragraphs: impl IntoIterator<Item = String>) -> String {
    paragraphs.into_iter().collect::<Vec<_>>().join("\n\n")
}

fn indented(text: &str) -> String {
    lines(text.lines().map(|line| format!("  {line}")))
}

/// Names and values in two columns.
fn table<'n>(rows: impl IntoIterator<Item = (&'n str, String)>) -> String {
    let rows: Vec<_> = rows.into_iter().collect();
    let width = rows.iter().map(|(name, _)| name.len()).max().unwrap_or(0);
    lines(rows.iter().map(|(name, value)| format!("{name:<width$}  {}", text::one_line(value))))
}

fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
