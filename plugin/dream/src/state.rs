//! The agent's working state, read off four gauges after each run. Only changes are recorded.

use std::collections::BTreeMap;

use causeway_core::{Fact, Kind, MONTH, Result, State, ago, digest, named_enum};
use causeway_learn::Turn;
use causeway_store::{Reader, Writer};
use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};

/// A pause this long ends a stretch of work.
const REST: SignedDuration = SignedDuration::from_hours(1);

named_enum! {
    enum Gauge {
        /// Seconds that the run took for each call of the model.
        Latency,
        /// Per cent of the model's window.
        Context,
        /// Minutes of work since the last rest.
        Stretch,
        /// Open commitments, made or due in the last month.
        Load,
    }
}

/// Each gauge starts in its first state. A reading in no row changes nothing, so a state does not flicker.
const THRESHOLDS: [(Gauge, State, std::ops::RangeInclusive<u64>); 9] = [
    (Gauge::Latency, State::Fast, 0..=10),
    (Gauge::Latency, State::Slow, 30..=u64::MAX),
    (Gauge::Context, State::Roomy, 0..=50),
    (Gauge::Context, State::ContextFull, 80..=u64::MAX),
    (Gauge::Stretch, State::Fresh, 0..=10),
    (Gauge::Stretch, State::LongRunning, 120..=u64::MAX),
    (Gauge::Load, State::Idle, 0..=0),
    (Gauge::Load, State::Focused, 1..=5),
    (Gauge::Load, State::Backlogged, 8..=u64::MAX),
];

#[derive(Serialize, Deserialize)]
pub(crate) struct Working {
    states: BTreeMap<Gauge, State>,
    since: Timestamp,
    last_run: Timestamp,
}

impl Working {
    fn new(now: Timestamp) -> Self {
        let states = THRESHOLDS.iter().rev().map(|(gauge, state, _)| (*gauge, *state)).collect();
        Self { states, since: now, last_run: now }
    }

    fn key(reader: &Reader) -> String {
        format!("state:{:x}", digest(&[&reader.scope.agent, &reader.scope.audience.to_string()]))
    }

    /// Empty before the first run.
    pub fn states(reader: &Reader) -> Result<Vec<State>> {
        Ok(reader.entry::<Self>(&Self::key(reader))?.into_iter().flat_map(|known| known.states.into_values()).collect())
    }

    /// The states that a run has brought about, each with its reading.
    pub fn after(writer: &Writer, turn: &Turn, now: Timestamp) -> Result<Vec<(State, u64)>> {
        let mut working = writer.entry(&Self::key(writer))?.unwrap_or_else(|| Self::new(now));
        let changes = working.read(turn, open_work(writer, now)?, now);
        writer.put_entry(&Self::key(writer), &working).map(|()| changes)
    }

    fn read(&mut self, turn: &Turn, open_work: u64, now: Timestamp) -> Vec<(State, u64)> {
        let has_rested = now.duration_since(self.last_run).abs() >= REST;
        (self.since, self.last_run) = (if has_rested { now } else { self.since }, now);
        let reading = |gauge| match gauge {
            Gauge::Latency => turn.duration.map(|took| took.as_secs().max(0) as u64 / (turn.tools.len() as u64 + 1)),
            Gauge::Context => turn.context_use.map(|share| (share * 100.0 + 0.5) as u64),
            Gauge::Stretch => Some(now.duration_since(self.since).as_mins().max(0) as u64),
            Gauge::Load => Some(open_work),
        };
        let mut changes = Vec::new();
        for (gauge, state, range) in THRESHOLDS {
            let Some(reading) = reading(gauge).filter(|reading| range.contains(reading)) else { continue };
            // Running out of work is being done, until the next rest.
            let state = match (state, self.states.get(&gauge)) {
                (State::Idle, Some(State::Focused | State::Backlogged)) => State::Done,
                (State::Idle, Some(State::Done)) if !has_rested => State::Done,
                _ => state,
            };
            if self.states.insert(gauge, state) != Some(state) {
                changes.push((state, reading));
            }
        }
        changes
    }
}

fn open_work(reader: &Reader, now: Timestamp) -> Result<u64> {
    let since = ago(now, MONTH);
    let is_live = |fact: &Fact| fact.last_said() >= since || fact.when.is_some_and(|due| due.end(reader.zone) >= since);
    Ok(reader.graph()?.current(Kind::Commitment).filter(|fact| is_live(fact)).count() as u64)
}

#[cfg(test)]
mod tests {
    use super::{State::*, *};

    #[test]
    fn each_state_is_reported_when_it_begins_and_not_again() {
        let at = |minute: i64| Timestamp::from_second(minute * 60).unwrap();
        let mut working = Working::new(at(0));
        let runs: [(i64, i64, f32, u64, &[State]); 9] = [
            (0, 2, 0.1, 0, &[]),
            (1, 45, 0.1, 1, &[Slow, Focused]),
            (50, 20, 0.6, 6, &[]),
            (100, 45, 0.9, 9, &[ContextFull, Backlogged]),
            (130, 3, 0.7, 9, &[Fast, LongRunning]),
            (131, 3, 0.2, 0, &[Roomy, Done]),
            (132, 3, 0.2, 0, &[]),
            (300, 3, 0.2, 0, &[Fresh, Idle]),
            (301, 3, 0.2, 0, &[]),
        ];
        for (minute, seconds, context, open, expected) in runs {
            let duration = Some(SignedDuration::from_secs(seconds));
            let turn = Turn { duration, context_use: Some(context), ..Turn::default() };
            let changes: Vec<_> = working.read(&turn, open, at(minute)).into_iter().map(|(state, _)| state).collect();
            assert_eq!(changes, expected, "at minute {minute}");
        }
    }
}
