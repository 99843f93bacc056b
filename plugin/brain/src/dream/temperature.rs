//! Hot, warm and cold, by when memory was last said or last reached an anchor. Recall does not care.

use std::collections::BTreeSet;

use jiff::{SignedDuration, Timestamp, civil::Date};
use serde::Serialize;

use crate::{Period, Result, day_of, shelf::View};

pub(super) const HOT: SignedDuration = SignedDuration::from_hours(24 * 7);
pub(super) const WARM: SignedDuration = SignedDuration::from_hours(24 * 30);

pub(super) fn ago(now: Timestamp, span: SignedDuration) -> Timestamp {
    now.checked_sub(span).unwrap_or(Timestamp::MIN)
}

/// Counts of messages.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct Temperature {
    pub hot: usize,
    pub warm: usize,
    pub cold: usize,
}

impl Temperature {
    pub(crate) fn measure(view: &View, now: Timestamp) -> Result<Self> {
        let origins = view.origin_ids()?;
        let used_since = |since| -> Result<usize> {
            Ok(view.db.count_said(&origins, since..Timestamp::MAX)? + view.db.revived_since(&origins, since)?.len())
        };
        let (hot, not_cold) = (used_since(ago(now, HOT))?, used_since(ago(now, WARM))?);
        Ok(Self { hot, warm: not_cold - hot, cold: used_since(Timestamp::MIN)? - not_cold })
    }
}

/// The days that are not cold.
pub struct Warmth {
    since: Date,
    revived: BTreeSet<Date>,
}

impl Warmth {
    pub fn measure(view: &View, now: Timestamp) -> Result<Self> {
        let revived = view.db.revived_since(&view.origin_ids()?, ago(now, WARM))?;
        let revived = revived.into_iter().map(|said| day_of(said, view.zone)).collect();
        Ok(Self { since: day_of(ago(now, WARM), view.zone), revived })
    }

    pub fn is_cold(&self, period: Period) -> bool {
        period.last < self.since && self.revived.range(period.first..=period.last).next().is_none()
    }
}
