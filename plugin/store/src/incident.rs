//! The record of a recovery.

use std::path::PathBuf;

use causeway_core::Result;
use jiff::{Timestamp, tz::TimeZone};
use serde::{Deserialize, Serialize};

use crate::{
    database::Salvaged,
    tables::{Tables, TablesMut},
};

const INCIDENT: &str = "incident";

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Incident {
    pub time: Timestamp,
    /// None if the file had vanished.
    pub damage: Option<String>,
    pub set_aside: Option<PathBuf>,
    /// When the backup that was restored had been made.
    pub backup: Option<Timestamp>,
    pub salvaged: usize,
    /// How many messages are lost. None if all since the backup are, but for those salvaged.
    pub lost: Option<usize>,
    pub lost_between: Option<(Timestamp, Timestamp)>,
    /// Facts that could not be read. None if they cannot be counted.
    pub lost_facts: Option<usize>,
    pub(crate) is_told: bool,
    pub(crate) is_acknowledged: bool,
}

impl Incident {
    pub(crate) fn new(damage: Option<String>, backup: Option<Timestamp>) -> Self {
        Self { time: Timestamp::now(), damage, backup, ..Self::default() }
    }

    pub(crate) fn of<S>(db: &Tables<S>) -> Result<Option<Self>> {
        db.entry(INCIDENT)
    }

    pub(crate) fn save<S>(&self, db: &TablesMut<S>) -> Result<()> {
        db.put_entry(INCIDENT, self)
    }

    pub(crate) fn after(self, salvaged: &Salvaged) -> Self {
        let times: Option<Vec<_>> = salvaged.lost.iter().copied().collect();
        Self {
            salvaged: salvaged.saved,
            lost: salvaged.is_counted.then_some(salvaged.lost.len()),
            lost_between: times.and_then(|times| times.iter().copied().min().zip(times.iter().copied().max())),
            lost_facts: salvaged.lost_facts,
            is_told: false,
            ..self
        }
    }

    pub(crate) fn describe(&self, zone: &TimeZone) -> String {
        let at = |time: Timestamp| zone.to_datetime(time).strftime("%Y-%m-%d %H:%M").to_string();
        let messages = |count: usize| format!("{count} message{}", if count == 1 { "" } else { "s" });
        let mut story = vec![match &self.damage {
            Some(damage) => format!("On {} the brain's file was found damaged ({damage}).", at(self.time)),
            None => format!("On {} the brain's file was found missing.", at(self.time)),
        }];
        story
            .push(self.backup.map_or("There was no good backup.".into(), |time| {
                format!("The backup of {} was restored.", at(time))
            }));
        if self.salvaged > 0 {
            story.push(format!("Salvaged from the old file: {}.", messages(self.salvaged)));
        }
        story.push(match (self.lost, self.lost_between, self.backup) {
            (Some(0), ..) => "No message was lost.".into(),
            (Some(count), Some((first, last)), _) => {
                format!("Lost: {}, said between {} and {}.", messages(count), at(first), at(last))
            }
            (Some(count), None, _) => format!("Lost: {}.", messages(count)),
            (None, _, Some(time)) => format!("Lost: anything else that was said after {}.", at(time)),
            (None, _, None) => "Lost: anything else that it held.".into(),
        });
        if self.lost.is_some() && self.lost_facts != Some(0) {
            let facts = self.lost_facts.map_or("Some facts".into(), |count| format!("{count} of the facts"));
            story.push(format!("{facts} could not be read. Facts are extracted again from their messages, but recent pins and verdicts are lost."));
        }
        story.extend(self.set_aside.iter().map(|path| format!("The old file is kept as {}.", path.display())));
        story.join(" ")
    }
}
