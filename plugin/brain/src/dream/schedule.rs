//! When dreams are due: cron expressions in the user's zone, against the time of the last one.

use croner::Cron;
use jiff::{SignedDuration, Timestamp, tz::TimeZone};
use serde::{Deserialize, Serialize};
use strum::VariantArray;

use super::Dream;
use crate::{
    Brain, Error, Result,
    config::DreamConfig,
    store::{Db, FileLock},
};

/// A last run further ahead than this was stamped by a wrong clock, and must not hold dreams off.
const CLOCK_SLACK: SignedDuration = SignedDuration::from_hours(24);

pub struct Schedule {
    nightly: Cron,
    weekly: Cron,
}

impl Schedule {
    pub fn new(config: &DreamConfig) -> Result<Self> {
        let parse = |dream: Dream, expression: &str| {
            let start = Timestamp::UNIX_EPOCH.to_zoned_datetime(TimeZone::UTC);
            let cron = expression.parse().and_then(|cron: Cron| cron.find_next_occurrence(&start, true).map(|_| cron));
            cron.map_err(|cause| {
                Error::Config(format!(
                    "dreams.{dream}: {expression:?} is not a cron expression such as \"30 2 * * *\" that ever comes due ({cause})"
                ))
            })
        };
        Ok(Self { nightly: parse(Dream::Nightly, &config.nightly)?, weekly: parse(Dream::Weekly, &config.weekly)? })
    }

    /// A time that daylight saving skips comes when the gap ends, and one that it repeats comes once.
    pub fn next(&self, dream: Dream, after: Timestamp, zone: &TimeZone) -> Option<Timestamp> {
        let cron = if dream == Dream::Nightly { &self.nightly } else { &self.weekly };
        cron.find_next_occurrence(&after.to_zoned_datetime(zone.clone()), false).ok().map(|time| time.timestamp())
    }
}

/// The time from which a dream's schedule counts.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub(super) struct Mark {
    pub time: Timestamp,
    /// False until the first dream, when `time` is the start of memory.
    pub dreamt: bool,
}

impl Dream {
    fn key(self) -> String {
        format!("dream:{self}")
    }

    pub(super) fn mark(self, db: &Db) -> Result<Option<Mark>> {
        db.entry(&self.key())
    }

    pub(super) fn put_mark(self, db: &Db, mark: Mark) -> Result<()> {
        db.put_entry(&self.key(), &mark)
    }
}

impl Brain {
    /// Runs each dream whose time has come since it last ran, once however many were missed.
    pub(crate) fn dream_if_due(&self, now: Timestamp) -> Result<Vec<String>> {
        let mut ran = Vec::new();
        if !self.config.dreams.enabled {
            return Ok(ran);
        }
        let Some(_alone) = FileLock::attempt(&self.path, "dream")? else { return Ok(ran) };
        let schedule = Schedule::new(&self.config.dreams)?;
        for &dream in Dream::VARIANTS {
            if schedule.next(dream, self.counts_from(dream, now)?, &self.zone).is_some_and(|due| due <= now) {
                self.run_dream(dream, None, false, now)?;
                ran.push(dream.to_string());
            }
        }
        Ok(ran)
    }

    fn counts_from(&self, dream: Dream, now: Timestamp) -> Result<Timestamp> {
        let known = self.read(|access| dream.mark(access.db))?;
        if let Some(mark) = known.filter(|mark| mark.time.duration_since(now) <= CLOCK_SLACK) {
            return Ok(mark.time);
        }
        let start = self.read(|access| access.db.first_message_time())?;
        let mark = Mark { time: start.map_or(now, |start| start.min(now)), dreamt: false };
        self.write(|access| dream.put_mark(access.db, mark)).map(|()| mark.time)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_skipped_or_repeated_half_past_two_comes_once() {
        let (schedule, zone) =
            (Schedule::new(&DreamConfig::default()).unwrap(), TimeZone::get("Europe/Berlin").unwrap());
        let next = |after: &str| schedule.next(Dream::Nightly, after.parse().unwrap(), &zone).unwrap().to_string();
        assert_eq!(next("2026-03-28T01:30:00Z"), "2026-03-29T01:00:00Z");
        assert_eq!(next("2026-10-24T00:30:00Z"), "2026-10-25T00:30:00Z");
        assert_eq!(next("2026-10-25T00:30:00Z"), "2026-10-26T01:30:00Z");
        assert_eq!(next("2026-10-25T01:10:00Z"), "2026-10-26T01:30:00Z");
    }

    #[test]
    fn a_bad_expression_is_refused_by_name() {
        for weekly in ["thursday", "", "0 3 30 2 *"] {
            let error = Schedule::new(&DreamConfig { weekly: weekly.into(), ..DreamConfig::default() }).err().unwrap();
            assert!(error.to_string().contains("dreams.weekly"), "{error}");
        }
    }
}
