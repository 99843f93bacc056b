//! Turns "last Friday" or "上个月" into days of the calendar.

use std::{collections::HashMap, ops::Range};

use jiff::{Span, ToSpan, civil::Date};
use regex::Captures;
use serde::Deserialize;

use super::{Language, pattern::Pattern};
use crate::{error::Result, period::Period, script::head};

/// Which way to look for a date that does not say, such as "on Friday".
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Tense {
    Past,
    Future,
}

#[derive(Deserialize)]
pub(super) struct Calendar {
    /// Counts, months, and weekdays from Monday = 1. A longer word is known by its first three letters.
    numbers: HashMap<String, i16>,
    /// What recurs, and so names no one date.
    habit: Pattern,
    /// The first that matches wins.
    rules: Vec<Rule>,
    /// So many units up to today, or from today on.
    pub rolling: Vec<Rule>,
    /// With a group `date`, from which a period runs up to today, and perhaps a group `end` after it.
    pub since: Pattern,
    /// What stands between the two ends of a range.
    pub joiner: Pattern,
}

/// A pattern with any of the groups `n`, `year`, `month`, `day` and `weekday`.
#[derive(Deserialize)]
pub(super) struct Rule {
    pub pattern: Pattern,
    pub unit: Unit,
    /// How many units from today, times `n`. Without it the tense decides.
    pub shift: Option<i16>,
}

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum Unit {
    Day,
    /// The nearest such weekday, before or after today.
    Weekday,
    Week,
    Weekend,
    Month,
    Year,
}

impl Language {
    /// The first date that a text names, and where it stands.
    pub fn date(&self, text: &str, today: Date, tense: Tense) -> Option<(Period, Range<usize>)> {
        let calendar = &self.dates;
        calendar.rules.iter().find_map(|rule| {
            let found = rule.pattern.captures(text)?;
            let range = found.get(0)?.range();
            let recurs =
                calendar.habit.find_iter(text).any(|habit| habit.start() < range.end && range.start < habit.end());
            Some((calendar.resolve(rule, &found, today, tense).filter(|_| !recurs)?, range))
        })
    }

    /// The number that a word such as "three" or "二十" stands for.
    pub fn count(&self, word: &str) -> Option<i16> {
        let is_numeral = |c: char| self.dates.numbers.contains_key(&c.to_string());
        let is_listed = self.dates.numbers.contains_key(word) || (!word.is_ascii() && word.chars().all(is_numeral));
        self.dates.number(word).filter(|_| is_listed)
    }

    /// Where a text speaks of time, habits included.
    pub fn time_phrases(&self, text: &str) -> Vec<Range<usize>> {
        let patterns = self.dates.rules.iter().map(|rule| &rule.pattern).chain([&self.dates.habit]);
        patterns.flat_map(|pattern| pattern.find_iter(text)).map(|found| found.range()).collect()
    }
}

impl Calendar {
    pub fn number(&self, word: &str) -> Option<i16> {
        let word = word.to_lowercase();
        let listed = |word: &str| self.numbers.get(word).copied();
        // Numerals such as 二十三 multiply a digit by the ten after it.
        let composed = || {
            let digit =
                |sum: i16, c: char| listed(&c.to_string()).map(|n| if n == 10 { sum.max(1) * 10 } else { sum + n });
            word.chars().take(3).try_fold(0, digit)
        };
        word.parse().ok().or_else(|| listed(&word)).or_else(composed).or_else(|| listed(head(&word, 3)))
    }

    fn resolve(&self, rule: &Rule, found: &Captures, today: Date, tense: Tense) -> Option<Period> {
        let group = |name: &str| found.name(name).and_then(|word| self.number(word.as_str()));
        let small = |name: &str| group(name).and_then(|number| i8::try_from(number).ok());
        let shift = rule.shift.map(|shift| i64::from(shift) * i64::from(group("n").unwrap_or(1)));
        let step = if tense == Tense::Past { -1 } else { 1 };
        let moved = |span: Result<Span, jiff::Error>| today.checked_add(span.ok()?).ok();
        let fits = |period: &Period| if tense == Tense::Past { period.first <= today } else { period.last >= today };

        if let Some(month) = small("month") {
            let in_year = |year: i16| match small("day") {
                Some(day) => Date::new(year, month, day).ok().map(Period::day),
                None => Date::new(year, month, 1).ok().map(Period::month),
            };
            return match group("year").or(rule.shift.map(|shift| today.year() + shift)) {
                Some(year) => in_year(year),
                None => in_year(today.year()).filter(fits).or_else(|| in_year(today.year() + step)),
            };
        }
        if let Some(year) = group("year") {
            return Date::new(year, 1, 1).ok().map(Period::year);
        }
        let weekday = small("weekday").and_then(|number| jiff::civil::Weekday::from_monday_one_offset(number).ok());
        let week = |shift: i64| moved(Span::new().try_weeks(shift)).map(Period::week);
        match rule.unit {
            Unit::Day => moved(Span::new().try_days(shift?)).map(Period::day),
            Unit::Weekday if shift.is_none() && weekday == Some(today.weekday()) => Some(Period::day(today)),
            Unit::Weekday => today.nth_weekday(rule.shift.unwrap_or(step).into(), weekday?).ok().map(Period::day),
            Unit::Week => match weekday {
                Some(weekday) => week(shift?)?.days().find(|day| day.weekday() == weekday).map(Period::day),
                None => week(shift?),
            },
            Unit::Weekend => {
                let weekend =
                    |shift| week(shift).map(|week| Period { first: week.last.saturating_sub(1.day()), ..week });
                shift.map_or_else(|| weekend(0).filter(fits).or_else(|| weekend(step.into())), weekend)
            }
            Unit::Month => {
                let in_month = |shift: i64| {
                    let date = moved(Span::new().try_months(shift))?;
                    small("day")
                        .map_or(Some(Period::month(date)), |day| date.with().day(day).build().ok().map(Period::day))
                };
                shift.map_or_else(|| in_month(0).filter(fits).or_else(|| in_month(step.into())), in_month)
            }
            Unit::Year => moved(Span::new().try_years(shift?)).map(Period::year),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn dates_resolve_against_a_wednesday() {
        let today = jiff::civil::date(2026, 3, 4);
        for (text, tense, expected) in [
            ("the day before yesterday", Tense::Past, "2026-03-02"),
            ("last Friday", Tense::Past, "2026-02-27"),
            ("on Friday", Tense::Future, "2026-03-06"),
            ("on Friday", Tense::Past, "2026-02-27"),
            ("three days ago", Tense::Past, "2026-03-01"),
            ("in 2 weeks", Tense::Future, "2026-03-16/2026-03-22"),
            ("last weekend", Tense::Past, "2026-02-28/2026-03-01"),
            ("in June", Tense::Future, "2026-06"),
            ("in June", Tense::Past, "2025-06"),
            ("on 3rd of May, 2023", Tense::Past, "2023-05-03"),
            ("Sept 9", Tense::Past, "2025-09-09"),
            ("back in 2019", Tense::Past, "2019"),
            ("大前天", Tense::Past, "2026-03-01"),
            ("上周五", Tense::Past, "2026-02-27"),
            ("下个月十五号", Tense::Future, "2026-04-15"),
            ("去年十二月", Tense::Past, "2025-12"),
            ("二十三天前", Tense::Past, "2026-02-09"),
            ("2024年2月29日", Tense::Past, "2024-02-29"),
            ("every Friday", Tense::Future, ""),
            ("每周五开会", Tense::Future, ""),
            ("I may go", Tense::Future, ""),
        ] {
            let found = Language::of(text).date(text, today, tense).map(|(period, _)| period.to_string());
            assert_eq!(found.unwrap_or_default(), expected, "{text}");
        }
    }
}
