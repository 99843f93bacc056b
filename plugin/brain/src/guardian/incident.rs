//! The record of a recovery, and how the user learns of it.

use std::path::PathBuf;

use jiff::{SignedDuration, Timestamp, tz::TimeZone};
use serde::{Deserialize, Serialize};

use crate::{
    Brain, Problem, Result, escape,
    health::Area,
    notice,
    store::{Db, Salvaged, Store},
};

const INCIDENT: &str = "incident";
/// How long `status` goes on mentioning an incident that `doctor --fix` has shown.
const MENTIONED_FOR: SignedDuration = SignedDuration::from_hours(14 * 24);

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
    is_told: bool,
    is_acknowledged: bool,
}

impl Incident {
    pub(super) fn new(damage: Option<String>, backup: Option<Timestamp>) -> Self {
        Self { time: Timestamp::now(), damage, backup, ..Self::default() }
    }

    pub(super) fn of(db: &Db) -> Result<Option<Self>> {
        db.entry(INCIDENT)
    }

    pub(super) fn save(&self, db: &Db) -> Result<()> {
        db.put_entry(INCIDENT, self)
    }

    pub(super) fn after(self, salvaged: &Salvaged) -> Self {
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

    pub(super) fn describe(&self, zone: &TimeZone) -> String {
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

    fn problem(&self, zone: &TimeZone) -> Problem {
        let problem = |fix| Problem::new("recovered", self.describe(zone), fix);
        match self.lost {
            Some(0) => problem("Check the disk. Delete the old file when you no longer want it.").advisory(),
            _ if self.is_acknowledged => {
                problem("`causeway import` can bring lost turns back from the host's transcripts.").advisory()
            }
            _ => problem(
                "`causeway import` can bring lost turns back from the host's transcripts. `causeway doctor --fix` marks this as seen.",
            ),
        }
    }
}

/// Whether the owner knows of the last incident. It is kept in RAM, since a turn cannot wait for the disk.
#[derive(Default)]
pub(super) enum News {
    #[default]
    None,
    Untold(Box<Incident>),
    /// The file does not record that yet.
    Told(Timestamp),
}

impl Brain {
    /// Notes what a newly opened file has to tell.
    pub(crate) fn read_news(&self, store: &Store) -> Result<()> {
        let untold = store.read(Incident::of)?.filter(|incident| !incident.is_told);
        let mut news = self.guardian.news.lock();
        if !matches!((&*news, &untold), (News::Told(time), Some(incident)) if *time == incident.time) {
            *news = untold.map_or(News::None, |incident| News::Untold(incident.into()));
        }
        Ok(())
    }

    /// The blocks that ask the agent to tell the owner of trouble. Each is given once.
    pub(crate) fn take_notices(&self) -> Vec<String> {
        let mut notices = Vec::from_iter(self.health.announce(Area::Capture).map(|problem| notice(&problem)));
        let mut news = self.guardian.news.lock();
        if let News::Untold(incident) = &*news {
            let story = escape(&incident.describe(&self.zone));
            notices.push(format!("<causeway-notice>Tell the user briefly, in their language, that their long-term memory was repaired. {story}</causeway-notice>"));
            *news = News::Told(incident.time);
            self.worker.wake();
        }
        notices
    }

    pub(crate) fn save_news(&self) -> Result<()> {
        let News::Told(time) = *self.guardian.news.lock() else { return Ok(()) };
        self.write(|access| {
            let told = Incident::of(access.db)?.filter(|incident| incident.time == time);
            told.map_or(Ok(()), |incident| Incident { is_told: true, ..incident }.save(access.db))
        })?;
        let mut news = self.guardian.news.lock();
        if matches!(*news, News::Told(told) if told == time) {
            *news = News::None;
        }
        Ok(())
    }

    /// The story of an incident that no repair has shown yet.
    pub(super) fn acknowledge_incident(&self) -> Result<Option<String>> {
        self.write(|access| {
            let Some(incident) = Incident::of(access.db)?.filter(|incident| !incident.is_acknowledged) else {
                return Ok(None);
            };
            let story = incident.describe(&self.zone);
            Incident { is_acknowledged: true, ..incident }.save(access.db).map(|()| Some(story))
        })
    }

    pub(crate) fn guardian_problems(&self, db: &Db) -> Result<Vec<Problem>> {
        let is_recent = |incident: &Incident| Timestamp::now().duration_since(incident.time) < MENTIONED_FOR;
        let problem = Incident::of(db)?.map(|incident| (incident.problem(&self.zone), is_recent(&incident)));
        let mut problems = Vec::from_iter(
            problem.filter(|(problem, is_recent)| *is_recent || !problem.advisory).map(|(problem, _)| problem),
        );
        if crate::forget::is_scrub_due(db)? {
            let message = "forgotten text may still be in freed space, the backups or the vault";
            problems.push(Problem::new(
                "erasure_pending",
                message,
                "It is tried again by itself. Free some disk space, or run `causeway doctor --fix`.",
            ));
        }
        problems.extend(self.unsaved.problem());
        Ok(problems)
    }
}
