//! Which pages there are, where each lives, and on which of them a fact appears.

use std::collections::BTreeSet;

use causeway_core::{Fact, Kind, Period, Relation, SubjectKind, Summary, Theme, USER, day_of, folded};
use causeway_recall::{Direction, walk};
use causeway_store::Graph;
use jiff::{civil::Date, tz::TimeZone};
use serde::{Deserialize, Serialize};

use super::markdown::file_stem;

pub const ARCHIVE: &str = ".archive";
pub const FOLDERS: [&str; 12] = [
    "people",
    "pets",
    "companies",
    "projects",
    "places",
    "topics",
    "timeline",
    "events",
    "decisions",
    "lessons",
    "relations",
    "dreams",
];

/// A month is named by its first day, and a subject or topic by its folded name.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Page {
    User,
    Subject(String),
    Topic(String),
    Timeline(Date),
    Events(Date),
    Decisions(i16),
    Lessons(i16),
    Relations(Date),
    Diary(Date),
    Week(Date),
    Attention,
    Briefing,
    /// Last, since it lists the others.
    Index,
}

/// The day under which an event is filed: the day on which it happened, if that is known to the month.
pub fn happened(fact: &Fact, zone: &TimeZone) -> Option<Date> {
    let said = day_of(fact.said(), zone);
    // Of an earlier year, no month can be named.
    if fact.when.is_some_and(|when| when == Period::year(when.first) && when.last < said) {
        return None;
    }
    let when = fact.when.filter(|when| *when != Period::year(when.first) && (when.first <= said || fact.is_written()));
    matches!(fact.kind, Kind::Event | Kind::Change | Kind::Problem).then(|| when.map_or(said, |when| when.first))
}

impl Page {
    pub fn of_summary(summary: &Summary) -> Vec<Self> {
        match summary.theme.clone() {
            // The timeline links to the diary.
            Theme::Day(day) => vec![Self::Diary(day), Self::Timeline(day.first_of_month())],
            Theme::Week(day) => vec![Self::Week(day)],
            Theme::Topic(name) => vec![Self::Subject(name.clone()), Self::Topic(name)],
            Theme::User => vec![Self::User],
            Theme::Agent(_) => Vec::new(),
        }
    }

    /// The pages that a fact is filed on. Some of them may turn out to be empty.
    pub fn filing(graph: &Graph, fact: &Fact, zone: &TimeZone) -> Vec<Self> {
        let day = day_of(fact.said(), zone);
        let mut pages =
            vec![Self::Timeline(day.first_of_month()), Self::Relations(day.first_of_month()), Self::Diary(day)];
        // A page under a name that has become an alias is taken away.
        pages.extend(
            fact.names()
                .map(folded)
                .chain(graph.subjects(fact).iter().map(|subject| folded(&subject.name)))
                .map(Self::Subject),
        );
        pages.extend(fact.closed_on(zone).map(|day| Self::Timeline(day.first_of_month())));
        pages.extend(fact.describes_user().then_some(Self::User));
        pages.extend(happened(fact, zone).map(|day| Self::Events(day.first_of_month())));
        pages.extend((fact.kind == Kind::Decision).then_some(Self::Decisions(day.year())));
        pages.extend((fact.kind == Kind::Lesson).then_some(Self::Lessons(day.year())));
        pages
    }

    /// Those too that show it as part of a summary, a chain or a history.
    pub fn showing(graph: &Graph, fact: &Fact, zone: &TimeZone) -> BTreeSet<Self> {
        let chained = [Direction::Upstream, Direction::Downstream].into_iter().flat_map(|way| walk(graph, fact, way));
        let replaced = graph.from(fact.id, Relation::Supersedes).into_iter().map(|(_, old)| &**old);
        let facts = chained.map(|step| &**step.fact).chain(replaced).chain([fact]);
        let pages = |fact: &Fact| {
            Self::filing(graph, fact, zone)
                .into_iter()
                .chain(graph.summaries.covering(fact.id).flat_map(Self::of_summary))
        };
        facts.flat_map(pages).collect()
    }

    /// The days of a diary page, which is archived when they are cold.
    pub fn diary_period(&self) -> Option<Period> {
        match *self {
            Self::Diary(day) => Some(Period::day(day)),
            Self::Week(day) => Some(Period::week(day)),
            _ => None,
        }
    }

    /// Its place when it is not archived, without `.md`. None if there is no such subject or topic.
    pub fn home(&self, graph: &Graph) -> Option<String> {
        let month = |day: &Date| Period::month(*day);
        Some(match self {
            Self::User => format!("people/{USER}"),
            Self::Subject(name) => {
                let subject =
                    graph.subject_named(name).filter(|subject| name != USER && folded(&subject.name) == *name)?;
                // A thing that came up once is no more than its line in the timeline.
                if subject.kind == SubjectKind::Thing && graph.about(name).len() < 2 {
                    return None;
                }
                let folder = match subject.kind {
                    SubjectKind::Person => "people",
                    SubjectKind::Company => "companies",
                    SubjectKind::Project => "projects",
                    SubjectKind::Pet => "pets",
                    SubjectKind::Place => "places",
                    SubjectKind::Thing => "topics",
                };
                format!("{folder}/{}", file_stem(&subject.name))
            }
            Self::Topic(name) => {
                let summary = graph
                    .summaries
                    .of(&Theme::Topic(name.clone()))
                    .next()
                    .filter(|summary| summary.subject.is_none() && graph.subject_named(name).is_none())?;
                format!("topics/{}", file_stem(summary.title.as_ref()?))
            }
            Self::Timeline(day) => format!("timeline/{}", month(day)),
            Self::Events(day) => format!("events/{}", month(day)),
            Self::Decisions(year) => format!("decisions/{year}"),
            Self::Lessons(year) => format!("lessons/{year}"),
            Self::Relations(day) => format!("relations/{}", month(day)),
            Self::Diary(day) => format!("dreams/{day}"),
            Self::Week(day) => format!("dreams/{}", day.strftime("%G-W%V")),
            Self::Attention => "attention".into(),
            Self::Briefing => "BRIEFING".into(),
            Self::Index => "index".into(),
        })
    }

    /// The `causeway` key marks it as ours, so that it is never taken for new evidence.
    pub fn front_matter(&self) -> String {
        let (kind, date) = match self {
            Self::User | Self::Subject(_) => ("profile", None),
            Self::Topic(_) => ("topic", None),
            Self::Timeline(day) => ("timeline", Some(day)),
            Self::Events(day) => ("events", Some(day)),
            Self::Decisions(_) => ("decisions", None),
            Self::Lessons(_) => ("lessons", None),
            Self::Relations(day) => ("relations", Some(day)),
            Self::Diary(day) => ("diary", Some(day)),
            Self::Week(day) => ("week", Some(day)),
            Self::Attention => ("attention", None),
            Self::Briefing => ("briefing", None),
            Self::Index => ("index", None),
        };
        format!("---\ncauseway: {kind}\n{}---\n", date.map(|date| format!("date: {date}\n")).unwrap_or_default())
    }
}
