//! Fields as other programs write them: absent, null, or of more than one type.

use causeway_core::{Error, Moment, Period, Result};
use jiff::{Timestamp, tz::TimeZone};
use serde::{Deserialize, Deserializer, de::Error as _};
use serde_json::Value;

/// A string or a number as text. Null is empty.
#[derive(Clone, Debug, Default, PartialEq)]
pub(super) struct Text(pub String);

impl<'de> Deserialize<'de> for Text {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        match Value::deserialize(deserializer)? {
            Value::Null => Ok(Self::default()),
            Value::String(text) => Ok(Self(text)),
            Value::Number(number) => Ok(Self(number.to_string())),
            _ => Err(D::Error::custom("expected text")),
        }
    }
}

impl std::ops::Deref for Text {
    type Target = str;
    fn deref(&self) -> &str {
        self.0.trim()
    }
}

impl Text {
    pub fn filled(&self) -> Option<&str> {
        Some(&**self).filter(|text| !text.is_empty())
    }

    pub fn is(&self, word: &str) -> bool {
        self.eq_ignore_ascii_case(word)
    }

    pub fn required(&self, field: &str) -> Result<&str> {
        self.filled().ok_or_else(|| missing(field))
    }
}

pub(super) fn missing(field: &str) -> Error {
    Error::Invalid(format!("it has no `{field}`"))
}

/// A date, a time, or seconds or milliseconds since 1970.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct When(Option<Moment>);

impl When {
    pub fn parse(text: &str) -> Result<Self> {
        let text = text.trim();
        // A shorter number is a year, or a date without its dashes.
        let epoch = text.parse::<f64>().ok().filter(|number| !(1.0..1e8).contains(number));
        match epoch {
            _ if text.is_empty() => Ok(Self(None)),
            Some(0.0) => Ok(Self(None)),
            Some(number) => {
                let milliseconds = if number.abs() < 1e11 { number * 1000.0 } else { number };
                let time = Timestamp::from_millisecond(milliseconds.round() as i64).ok().filter(|_| number.is_finite());
                time.map(|time| Self(Some(Moment::Exact(time))))
                    .ok_or_else(|| Error::Invalid(format!("{text} is not a time")))
            }
            None => text.replace('/', "-").parse().or_else(|_| text.parse()).map(|moment| Self(Some(moment))),
        }
    }

    pub fn time(self, zone: &TimeZone) -> Option<Timestamp> {
        self.0.map(|moment| match moment {
            Moment::During(period) => noon(period.first, zone),
            exact => exact.start(zone),
        })
    }
}

/// The time given to what has only a date. It falls on that date in most other zones too.
pub(super) fn noon(day: jiff::civil::Date, zone: &TimeZone) -> Timestamp {
    zone.to_timestamp(day.at(12, 0, 0, 0)).unwrap_or_else(|_| Period::day(day).start(zone))
}

impl<'de> Deserialize<'de> for When {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Self::parse(&Text::deserialize(deserializer)?).map_err(D::Error::custom)
    }
}

/// The prose of a message's content: a string, or the blocks of type `text`.
pub(super) fn prose(content: &Value) -> String {
    let texts = blocks(content, "text").filter_map(|block| block["text"].as_str());
    content.as_str().into_iter().chain(texts).collect::<Vec<_>>().join("\n\n")
}

pub(super) fn blocks<'a>(content: &'a Value, kind: &'a str) -> impl Iterator<Item = &'a Value> {
    content.as_array().into_iter().flatten().filter(move |block| block["type"] == kind)
}

/// Whether a tool brings in text from the web.
pub(super) fn is_web_tool(name: &str) -> bool {
    let name = name.to_lowercase();
    ["web", "browser", "fetch", "research", "extended_search"].iter().any(|word| name.contains(word))
}

/// Whether content blocks call such a tool.
pub(super) fn calls_web(content: &Value) -> bool {
    let calls = blocks(content, "tool_use").chain(blocks(content, "server_tool_use"));
    calls.filter_map(|call| call["name"].as_str()).any(is_web_tool)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn times_are_read_or_refused_but_never_guessed() {
        let read = |text| When::parse(text).map(|when| when.time(&TimeZone::UTC).map(|time| time.to_string())).ok();
        for text in [
            "1772452800",
            "1772452800000",
            "2026-03-02",
            "2026/03/02",
            "2026-03-02 12:00:00",
            "2026-03-02T20:00:00+08:00",
        ] {
            assert_eq!(read(text), Some(Some("2026-03-02T12:00:00Z".into())), "{text}");
        }
        assert_eq!(read("1772452800.25"), Some(Some("2026-03-02T12:00:00.25Z".into())));
        assert_eq!(read(" "), Some(None));
        for text in ["01/02/2024", "NaN", "1e300", "45000", "soon"] {
            assert_eq!(read(text), None, "{text}");
        }
    }
}
