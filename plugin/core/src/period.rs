//! A run of calendar days.

use std::{fmt, str::FromStr};

use jiff::{
    SignedDuration, Timestamp, ToSpan,
    civil::{Date, DateTime},
    tz::TimeZone,
};
use serde::{Deserialize, Serialize};

use crate::error::{Error, Result};

pub const WEEK: SignedDuration = SignedDuration::from_hours(24 * 7);
pub const MONTH: SignedDuration = SignedDuration::from_hours(24 * 30);

/// Written as `2026`, `2026-03`, `2026-03-02` or `2026-03-02/2026-03-08`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub struct Period {
    pub first: Date,
    pub last: Date,
}

impl Period {
    pub fn day(date: Date) -> Self {
        Self { first: date, last: date }
    }

    /// Monday to Sunday.
    pub fn week(date: Date) -> Self {
        let first = date.saturating_sub(date.weekday().to_monday_zero_offset().days());
        Self { first, last: first.saturating_add(6.days()) }
    }

    pub fn month(date: Date) -> Self {
        Self { first: date.first_of_month(), last: date.last_of_month() }
    }

    pub fn year(date: Date) -> Self {
        Self { first: date.first_of_year(), last: date.last_of_year() }
    }

    pub fn days(self) -> impl Iterator<Item = Date> {
        self.first.series(1.day()).take_while(move |&day| day <= self.last)
    }

    pub fn start(self, zone: &TimeZone) -> Timestamp {
        zone.to_timestamp(DateTime::from(self.first)).unwrap_or(Timestamp::MIN)
    }

    /// The first moment after the period.
    pub fn end(self, zone: &TimeZone) -> Timestamp {
        self.last.tomorrow().and_then(|next| zone.to_timestamp(next.into())).unwrap_or(Timestamp::MAX)
    }
}

/// The calendar day of a moment in a zone.
pub fn day_of(time: Timestamp, zone: &TimeZone) -> Date {
    zone.to_datetime(time).date()
}

impl fmt::Display for Period {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match *self {
            period if period == Self::day(self.first) => write!(f, "{}", self.first),
            period if period == Self::month(self.first) => write!(f, "{}", self.first.strftime("%Y-%m")),
            period if period == Self::year(self.first) => write!(f, "{}", self.first.strftime("%Y")),
            _ => write!(f, "{}/{}", self.first, self.last),
        }
    }
}

impl FromStr for Period {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let period = match (text.split_once('/'), text.len()) {
            (Some((first, last)), _) => first.parse().and_then(|first| Ok(Self { first, last: last.parse()? })),
            (None, 4) => format!("{text}-01-01").parse().map(Self::year),
            (None, 7) => format!("{text}-01").parse().map(Self::month),
            (None, _) => text.parse().map(Self::day),
        };
        period.map_err(|_| Error::Invalid(format!("{text:?} is not a date such as 2026-03-02, 2026-03 or 2026")))
    }
}

impl From<Period> for String {
    fn from(period: Period) -> Self {
        period.to_string()
    }
}

impl TryFrom<String> for Period {
    type Error = Error;
    fn try_from(text: String) -> Result<Self, Error> {
        text.parse()
    }
}

/// A point in time as people write one: RFC 3339, a local time, or a day, month or year.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(try_from = "String")]
pub enum Moment {
    Exact(Timestamp),
    Local(DateTime),
    During(Period),
}

impl Moment {
    pub fn start(self, zone: &TimeZone) -> Timestamp {
        match self {
            Self::Exact(time) => time,
            Self::Local(time) => zone.to_timestamp(time).unwrap_or(Timestamp::MAX),
            Self::During(period) => period.start(zone),
        }
    }

    /// The last millisecond that it covers.
    pub fn end(self, zone: &TimeZone) -> Timestamp {
        match self {
            Self::During(period) => period.end(zone) - 1.millisecond(),
            _ => self.start(zone),
        }
    }
}

impl FromStr for Moment {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let text = text.trim();
        let local = || text.parse().ok().filter(|_| text.contains(':')).map(Self::Local);
        text.parse()
            .ok()
            .map(Self::Exact)
            .or_else(local)
            .or_else(|| text.parse().ok().map(Self::During))
            .ok_or_else(|| Error::Invalid(format!("{text:?} is not a time such as 2026-03-02 or 2026-03-02T09:30:00Z")))
    }
}

impl TryFrom<String> for Moment {
    type Error = Error;
    fn try_from(text: String) -> Result<Self, Error> {
        text.parse()
    }
}

/// Whether a time falls between two optional bounds, both included.
pub fn between(time: Timestamp, since: Option<Moment>, until: Option<Moment>, zone: &TimeZone) -> bool {
    since.is_none_or(|since| time >= since.start(zone)) && until.is_none_or(|until| time <= until.end(zone))
}

/// The moment a span earlier, or else the earliest there is.
pub fn ago(now: Timestamp, span: SignedDuration) -> Timestamp {
    now.checked_sub(span).unwrap_or(Timestamp::MIN)
}
