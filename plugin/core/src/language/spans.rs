//! Turns "the last 3 days", "since March" or "3月2日到12日" into a run of days.

use std::ops::Range;

use jiff::{Span, ToSpan, civil::Date};

use super::{
    Language,
    dates::{Tense, Unit},
};
use crate::period::Period;

/// What "a few" counts as.
const FEW: i16 = 4;

type Found = Option<(Period, Range<usize>)>;

impl Language {
    /// The days that a question is about, and where it names them.
    pub fn span(&self, text: &str, today: Date, tense: Tense) -> Found {
        let date = || self.date(text, today, tense);
        self.rolling(text, today)
            .or_else(|| self.range(text, today, tense))
            .or_else(|| self.since(text, today))
            .or_else(date)
    }

    /// The days that a text names, if it says nothing else: "yesterday", "last week", "march".
    pub fn days_named(text: &str, today: Date) -> Option<Period> {
        let (text, language) = (crate::script::simplified(text.trim()), Self::of(text));
        ["", "in ", "the "].into_iter().find_map(|lead| {
            let led = format!("{lead}{text}");
            let (days, range) = language.span(&led, today, Tense::Past)?;
            (range.end == led.len() && ["", "in", "the", "on"].contains(&led[..range.start].trim())).then_some(days)
        })
    }

    fn rolling(&self, text: &str, today: Date) -> Found {
        self.dates.rolling.iter().find_map(|rule| {
            let found = rule.pattern.captures(text)?;
            let count = found.name("n").map_or(1, |word| self.dates.number(word.as_str()).unwrap_or(FEW));
            let count = i64::from(count) * i64::from(rule.shift?);
            let span = match rule.unit {
                Unit::Week => Span::new().try_weeks(count),
                Unit::Month => Span::new().try_months(count),
                Unit::Year => Span::new().try_years(count),
                _ => Span::new().try_days(count),
            };
            let other = today.checked_add(span.ok()?).ok()?;
            Some((Period { first: today.min(other), last: today.max(other) }, found.get(0)?.range()))
        })
    }

    /// The date that a text starts with, and its length. A month alone needs a word before it to be known as one.
    fn leading_date(&self, text: &str, today: Date, tense: Tense) -> Option<(Period, usize)> {
        ["", "in "].into_iter().find_map(|lead| {
            let (period, range) = self.date(&format!("{lead}{text}"), today, tense)?;
            (range.start == 0).then(|| (period, range.end - lead.len()))
        })
    }

    fn since(&self, text: &str, today: Date) -> Found {
        self.dates.since.captures_iter(text).find_map(|found| {
            let rest = found.name("date")?;
            let (period, length) = self.leading_date(rest.as_str(), today, Tense::Past)?;
            Some((
                Period { first: period.first.min(today), last: today },
                found.get(0)?.start()..(rest.start() + length).max(found.name("end").map_or(0, |end| end.end())),
            ))
        })
    }

    fn range(&self, text: &str, today: Date, tense: Tense) -> Found {
        self.dates.joiner.find_iter(text).find_map(|joiner| {
            let (before, after) = (&text[..joiner.start()], &text[joiner.end()..]);
            let (from, start) = self.date(before, today, tense).filter(|(_, range)| range.end == before.len())?;
            let dated = self.leading_date(after, today, tense).filter(|(to, _)| to.last >= from.first);
            let bare_day = || {
                let digits = &after[..after.find(|c: char| !c.is_ascii_digit()).unwrap_or(after.len())];
                let day = from.first.with().day(digits.parse().ok()?).build().ok()?;
                (day > from.last).then(|| (Period::day(day), digits.len()))
            };
            let later = || self.leading_date(after, from.first.checked_add(1.day()).ok()?, Tense::Future);
            let (to, length) = dated.or_else(later).or_else(bare_day).filter(|(to, _)| to.last >= from.first)?;
            Some((Period { first: from.first, last: to.last }, start.start..joiner.end() + length))
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn spans_resolve_against_a_friday() {
        let today = jiff::civil::date(2026, 3, 20);
        for (text, expected) in [
            ("in the last 3 days", "2026-03-17/2026-03-20"),
            ("over the past two weeks", "2026-03-06/2026-03-20"),
            ("the past month", "2026-02-20/2026-03-20"),
            ("the last few days", "2026-03-16/2026-03-20"),
            ("in the next 10 days", "2026-03-20/2026-03-30"),
            ("last week", "2026-03-09/2026-03-15"),
            ("since March 3", "2026-03-03/2026-03-20"),
            ("since january", "2026-01-01/2026-03-20"),
            ("since last tuesday", "2026-03-17/2026-03-20"),
            ("between March 2 and March 12", "2026-03-02/2026-03-12"),
            ("between March 2 and March 30", "2026-03-02/2026-03-30"),
            ("from 20 dec to 5 jan", "2025-12-20/2026-01-05"),
            ("from november to january", "2025-11-01/2026-01-31"),
            ("march 2-12", "2026-03-02/2026-03-12"),
            ("yesterday and what else", "2026-03-19"),
            ("since we moved", ""),
            ("最近三天", "2026-03-17/2026-03-20"),
            ("这几天", "2026-03-16/2026-03-20"),
            ("过去两个月", "2026-01-20/2026-03-20"),
            ("未来一周", "2026-03-20/2026-03-27"),
            ("3月3号以来", "2026-03-03/2026-03-20"),
            ("我从上个月到现在", "2026-02-01/2026-03-20"),
            ("3月2日到12日", "2026-03-02/2026-03-12"),
            ("从1月5号至2月3号", "2026-01-05/2026-02-03"),
        ] {
            let found = Language::of(text).span(text, today, Tense::Past).map(|(period, _)| period.to_string());
            assert_eq!(found.unwrap_or_default(), expected, "{text}");
        }
    }
}
