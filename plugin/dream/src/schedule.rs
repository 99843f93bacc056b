//! When dreams are due: cron expressions in the user's zone, against the time of the last one.

use causeway_core::{Error, Result, config::DreamConfig};
use causeway_store::{WholeReader, WholeWriter};
use causeway_wire::Dream;
use croner::Cron;
use jiff::{Timestamp, tz::TimeZone};
use serde::{Deserialize, Serialize};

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
pub(crate) struct Mark {
    pub time: Timestamp,
    /// False until the first dream, when `time` is the start of memory.
    pub dreamt: bool,
}

impl Mark {
    pub fn of(whole: &WholeReader, dream: Dream) -> Result<Option<Self>> {
        whole.entry(&format!("dream:{dream}"))
    }

    pub fn put(self, whole: &WholeWriter, dream: Dream) -> Result<()> {
        whole.put_entry(&format!("dream:{dream}"), &self)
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
