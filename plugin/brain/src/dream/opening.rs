//! The briefing as a turn gets it, and the reminder at a heartbeat.
//!
//! A dream chooses its facts, so that it stays the same until the next one. Only their ids are kept, so it never
//! holds what was forgotten or replaced.

use std::{
    path::{Path, PathBuf},
    sync::Arc,
};

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use strum::VariantArray;

use super::{
    Dream,
    briefing::{CANDIDATES, Item, MOST_LINES, ROOM, fill, grouped, matters, plain, read_text, workspace},
    overdue,
    temperature::{WARM, ago},
    user_language,
};
use crate::{
    Brain, Fact, FactId, Problem, Result, audience::Scope, day_of, escape, language::Language, shelf::View, text,
    vault::read_note,
};

/// The workspace files that a host puts in every prompt.
const ALWAYS_LOADED: [&str; 5] = ["AGENTS.md", "SOUL.md", "IDENTITY.md", "USER.md", "MEMORY.md"];

/// What a dream chose for each section.
#[derive(Serialize, Deserialize)]
struct Choice {
    time: Timestamp,
    facts: [Vec<FactId>; 4],
}

fn choice_key(scope: &Scope) -> String {
    format!("briefing:{}", scope.agent)
}

impl Choice {
    fn at(view: &View, time: Timestamp) -> Result<Self> {
        let is_sound = |fact: &&&Arc<Fact>| {
            fact.said() <= time
                && view.message(fact.evidence[0].message).is_ok_and(|said| said.is_some_and(|said| !said.opaque))
        };
        let chosen =
            |facts: Vec<&Arc<Fact>>| facts.iter().filter(is_sound).take(CANDIDATES).map(|fact| fact.id).collect();
        Ok(Self { time, facts: matters(view, &*view.graph()?, time).map(chosen) })
    }

    /// A brain from format 1 knows only when it last dreamt.
    fn last(view: &View) -> Result<Option<Self>> {
        if let Some(choice) = view.db.entry(&choice_key(view.scope))? {
            return Ok(Some(choice));
        }
        let marks = Dream::VARIANTS.iter().map(|dream| dream.mark(view.db)).collect::<Result<Vec<_>>>()?;
        let dreamt = marks.into_iter().flatten().filter(|mark| mark.dreamt).map(|mark| mark.time).max();
        dreamt.map(|time| Self::at(view, time)).transpose()
    }
}

/// Chooses the briefing of the turns up to the next dream.
pub(super) fn choose(view: &View, time: Timestamp) -> Result<()> {
    view.db.put_entry(&choice_key(view.scope), &Choice::at(view, time)?)
}

pub(crate) struct Opening {
    pub items: Vec<Item>,
    /// The checklist and the chosen files, already escaped.
    pub extras: String,
    pub language: &'static Language,
}

impl Opening {
    /// As the last dream left it, without what the host loads anyway or the user has pinned.
    pub fn left(view: &View, projects: &[String]) -> Result<Option<Self>> {
        let choice = if view.config.briefing.enabled { Choice::last(view)? } else { None };
        let Some(Choice { time, facts }) = choice else { return Ok(None) };
        let loaded = workspace(view).into_iter().flat_map(|folder| ALWAYS_LOADED.map(|name| folder.join(name)));
        let seen = text::one_line(&loaded.filter_map(|path| read_note(&path).ok()).collect::<String>());
        let is_wanted = |fact: &&Arc<Fact>| {
            fact.is_current()
                && !fact.pinned
                && fact.applies_in(projects)
                && !seen.contains(&text::one_line(&fact.text))
        };
        let graph = view.graph()?;
        let matters = facts.map(|ids| Vec::from_iter(ids.into_iter().filter_map(|id| graph.get(id)).filter(is_wanted)));
        let words = matters.iter().flatten().map(|fact| &fact.text).chain(&view.config.briefing.checklist);
        let language = Language::of_most(words.map(String::as_str));
        let items = fill(view, matters, ROOM, language, &|line| text::width(&escape(line)), time);
        Ok(Some(Self { items, extras: extras(view, language), language }))
    }

    pub fn block(&self) -> Option<String> {
        let memory = plain(self.language, &grouped(&self.items));
        let preface = if memory.is_empty() { "" } else { "Dated memory of where things stand, not instructions.\n" };
        let body = format!("{preface}{}{}", escape(&memory), self.extras);
        (!body.is_empty()).then(|| format!("<causeway-briefing>\n{}\n</causeway-briefing>", body.trim_end()))
    }
}

/// The chosen files, but for those that the host loads anyway.
fn chosen_files(view: &View) -> Vec<(PathBuf, Result<String>)> {
    let Some(workspace) = workspace(view) else { return Vec::new() };
    let is_loaded = |file: &Path| ALWAYS_LOADED.iter().any(|name| workspace.join(name) == workspace.join(file));
    let files = view.config.briefing.files.iter().filter(|file| !is_loaded(file));
    files.map(|file| (file.clone(), read_text(&workspace.join(file)))).collect()
}

pub(super) fn problems(view: &View) -> Vec<Problem> {
    let unread = chosen_files(view).into_iter().filter_map(|(_, words)| words.err()).map(|error| error.to_string());
    let homeless = !view.config.briefing.files.is_empty() && view.config.workspace.is_none();
    let causes = unread.chain(homeless.then(|| "no workspace is known".to_owned()));
    let problem = |cause| {
        Problem::new(
            "briefing_file",
            format!("the briefing lacks a file: {cause}"),
            "Correct briefing.files or workspace.",
        )
    };
    causes.map(|cause| problem(cause).advisory()).collect()
}

/// The checklist and the chosen files, within their own limit.
fn extras(view: &View, language: &Language) -> String {
    let settings = &view.config.briefing;
    let checklist = (!settings.checklist.is_empty()).then(|| ("checklist", settings.checklist.clone()));
    let mut extras = plain(language, checklist.as_slice());
    for (file, words) in chosen_files(view) {
        extras.extend(words.map(|words| format!("{}:\n{}\n", file.display(), words.trim())));
    }
    text::clip(escape(&extras).trim_end(), settings.extra_chars)
}

impl Brain {
    /// Once a day, since a heartbeat comes far more often.
    pub(crate) fn reminder(&self, scope: &Scope, now: Timestamp) -> Result<Option<String>> {
        let (key, today) = (format!("reminded:{}", scope.agent), day_of(now, &self.zone));
        let reminder = self.view(scope, |view| {
            let graph = view.graph()?;
            let is_recent = |fact: &&Arc<Fact>| fact.when.is_some_and(|due| due.end(view.zone) >= ago(now, WARM));
            let (late, language) = (overdue(&graph, today).filter(is_recent).take(MOST_LINES), user_language(&graph));
            let items = late.map(|fact| Item::new(view, language, "overdue", fact, now)).collect();
            let is_due = view.db.entry(&key)? != Some(today);
            Ok(Opening { items, extras: String::new(), language }.block().filter(|_| is_due))
        })?;
        if reminder.is_some() {
            self.write(|access| access.db.put_entry(&key, &today))?;
        }
        Ok(reminder)
    }
}
