//! The regular expressions of a language file, compiled on first use so that opening stays quick.

use once_cell::sync::{Lazy, OnceCell};
use regex::{Regex, RegexBuilder};
use serde::Deserialize;
use toml::{Table, Value};

/// The apostrophes that people leave out, where no other word results: "im", "ive", "dont".
static SLURRED: Lazy<Regex> = Lazy::new(|| Regex::new(r"([a-z]n)'(t)\b|'(m|ve)\b").expect("it is a constant"));

#[derive(Deserialize)]
#[serde(from = "String")]
pub struct Pattern {
    source: String,
    regex: OnceCell<Regex>,
}

impl From<String> for Pattern {
    fn from(source: String) -> Self {
        Self { source, regex: OnceCell::new() }
    }
}

impl std::ops::Deref for Pattern {
    type Target = Regex;

    fn deref(&self) -> &Regex {
        self.regex.get_or_init(|| {
            // ASCII word boundaries keep the fast engine usable on text that is not ASCII.
            let source = SLURRED
                .replace_all(&self.source.replace('\n', ""), "${1}'?${2}${3}")
                .replace('\'', "['’]")
                .replace(r"\b", r"(?-u:\b)");
            RegexBuilder::new(&source).case_insensitive(true).build().expect("language files are tested")
        })
    }
}

/// Parses a language file and writes out each `%name%`. An entry of `[words]` may use those above it.
pub(super) fn expand(source: &str) -> Table {
    let mut file: Table = source.parse().expect("language files are tested");
    let words = file.remove("words");
    for (name, alternatives) in words.iter().filter_map(Value::as_table).flatten().rev() {
        let (name, group) = (format!("%{name}%"), format!("(?:{})", alternatives.as_str().unwrap_or_default()));
        for (_, value) in file.iter_mut() {
            each_string(value, &mut |text| {
                if text.contains(&name) {
                    *text = text.replace(&name, &group);
                }
            });
        }
    }
    file
}

pub(super) fn each_string(value: &mut Value, change: &mut impl FnMut(&mut String)) {
    match value {
        Value::String(text) => change(text),
        Value::Array(items) => items.iter_mut().for_each(|item| each_string(item, change)),
        Value::Table(table) => table.iter_mut().for_each(|(_, item)| each_string(item, change)),
        _ => {}
    }
}
