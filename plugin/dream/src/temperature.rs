//! Hot, warm and cold, by when memory was last said or last reached an anchor. Recall does not care.

use std::collections::BTreeSet;

use causeway_core::{MONTH, Period, Result, WEEK, ago, day_of};
use causeway_store::Reader;
use causeway_wire::Temperature;
use jiff::{Timestamp, civil::Date};

pub(crate) fn measure(reader: &Reader, now: Timestamp) -> Result<Temperature> {
    let used_since = |since| -> Result<usize> {
        Ok(reader.count_messages(since..Timestamp::MAX)? + reader.revived_since(since)?.len())
    };
    let (hot, not_cold) = (used_since(ago(now, WEEK))?, used_since(ago(now, MONTH))?);
    Ok(Temperature { hot, warm: not_cold - hot, cold: used_since(Timestamp::MIN)? - not_cold })
}

/// The days that are not cold.
pub struct Warmth {
    since: Date,
    revived: BTreeSet<Date>,
}

impl Warmth {
    pub fn measure(reader: &Reader, now: Timestamp) -> Result<Self> {
        let revived = reader.revived_since(ago(now, MONTH))?;
        let revived = revived.into_iter().map(|said| day_of(said, reader.zone)).collect();
        Ok(Self { since: day_of(ago(now, MONTH), reader.zone), revived })
    }

    pub fn is_cold(&self, period: Period) -> bool {
        period.last < self.since && self.revived.range(period.first..=period.last).next().is_none()
    }
}
