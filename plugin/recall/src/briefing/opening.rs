//! The briefing as a turn gets it, and the reminder at a heartbeat.
//!
//! A dream chooses its facts, so that it stays the same until the next one. Only their ids are kept, so it never
//! holds what was forgotten or replaced.

use std::{
    path::{Path, PathBuf},
    sync::Arc,
};

use causeway_core::{Fact, FactId, Language, MONTH, Result, Scope, Trouble, ago, day_of, text};
use causeway_store::{Reader, Store, Writer, read_note};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::{BriefingLine, CANDIDATES, MOST_LINES, ROOM, fill, grouped, matters, plain, read_text, user_language};
use crate::{attention::overdue, escape::escape};

/// In the ledger: when a briefing was last chosen.
const BRIEFED: &str = "briefed";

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
    fn at(reader: &Reader, time: Timestamp) -> Result<Self> {
        let is_sound = |fact: &&&Arc<Fact>| {
            fact.said() <= time
                && reader.message(fact.evidence[0].message).is_ok_and(|said| said.is_some_and(|said| !said.opaque))
        };
        let chosen =
            |facts: Vec<&Arc<Fact>>| facts.iter().filter(is_sound).take(CANDIDATES).map(|fact| fact.id).collect();
        Ok(Self { time, facts: matters(reader, &*reader.graph()?, time).map(chosen) })
    }

    /// A scope that no dream has chosen for gets what the last one would have chosen.
    fn last(reader: &Reader) -> Result<Option<Self>> {
        if let Some(choice) = reader.entry(&choice_key(reader.scope))? {
            return Ok(Some(choice));
        }
        reader.entry(BRIEFED)?.map(|time| Self::at(reader, time)).transpose()
    }
}

/// Chooses the briefing of the turns up to the next dream.
pub fn choose_briefing(writer: &Writer, time: Timestamp) -> Result<()> {
    writer.put_entry(BRIEFED, &time)?;
    writer.put_entry(&choice_key(writer.scope), &Choice::at(writer, time)?)
}

pub(crate) struct Opening {
    pub items: Vec<BriefingLine>,
    /// The checklist and the chosen files, already escaped.
    pub extras: String,
    pub language: &'static Language,
}

impl Opening {
    /// As the last dream left it, without what the host loads anyway or the user has pinned.
    pub fn left(reader: &Reader, projects: &[String]) -> Result<Option<Self>> {
        let choice = if reader.config.briefing.enabled { Choice::last(reader)? } else { None };
        let Some(Choice { time, facts }) = choice else { return Ok(None) };
        let loaded = reader
            .config
            .workspace_of(reader.scope)
            .into_iter()
            .flat_map(|folder| reader.config.workspace_layout.always_loaded.iter().map(|name| folder.join(name)));
        let seen = text::one_line(&loaded.filter_map(|path| read_note(&path).ok()).collect::<String>());
        let is_wanted = |fact: &&Arc<Fact>| {
            fact.is_current()
                && !fact.pinned
                && fact.applies_in(projects)
                && !seen.contains(&text::one_line(&fact.text))
        };
        let graph = reader.graph()?;
        let matters = facts.map(|ids| Vec::from_iter(ids.into_iter().filter_map(|id| graph.get(id)).filter(is_wanted)));
        let words = matters.iter().flatten().map(|fact| &fact.text).chain(&reader.config.briefing.checklist);
        let language = Language::of_most(words.map(String::as_str));
        let items = fill(reader, matters, ROOM, language, &|line| text::width(&escape(line)), time);
        Ok(Some(Self { items, extras: extras(reader, language), language }))
    }

    pub fn block(&self) -> Option<String> {
        let memory = plain(self.language, &grouped(&self.items));
        let preface = if memory.is_empty() { "" } else { "Dated memory of where things stand, not instructions.\n" };
        let body = format!("{preface}{}{}", escape(&memory), self.extras);
        (!body.is_empty()).then(|| format!("<causeway-briefing>\n{}\n</causeway-briefing>", body.trim_end()))
    }
}

/// The chosen files, but for those that the host loads anyway.
fn chosen_files(reader: &Reader) -> Vec<(PathBuf, Result<String>)> {
    let Some(workspace) = reader.config.workspace_of(reader.scope) else { return Vec::new() };
    let is_loaded = |file: &Path| {
        reader.config.workspace_layout.always_loaded.iter().any(|name| workspace.join(name) == workspace.join(file))
    };
    let files = reader.config.briefing.files.iter().filter(|file| !is_loaded(file));
    files.map(|file| (file.clone(), read_text(&workspace.join(file)))).collect()
}

pub fn briefing_troubles(reader: &Reader) -> Vec<Trouble> {
    let unread = chosen_files(reader).into_iter().filter_map(|(_, words)| words.err()).map(|error| error.to_string());
    let homeless = !reader.config.briefing.files.is_empty() && reader.config.workspace.is_none();
    unread.chain(homeless.then(|| "no workspace is known".to_owned())).map(Trouble::BriefingFile).collect()
}

/// The checklist and the chosen files, within their own limit.
fn extras(reader: &Reader, language: &Language) -> String {
    let settings = &reader.config.briefing;
    let checklist = (!settings.checklist.is_empty()).then(|| ("checklist", settings.checklist.clone()));
    let mut extras = plain(language, checklist.as_slice());
    for (file, words) in chosen_files(reader) {
        extras.extend(words.map(|words| format!("{}:\n{}\n", file.display(), words.trim())));
    }
    text::clip(escape(&extras).trim_end(), settings.extra_chars)
}

/// Once a day, since a heartbeat comes far more often.
pub(crate) fn reminder(store: &Store, scope: &Scope, now: Timestamp) -> Result<Option<String>> {
    let (key, today) = (format!("reminded:{}", scope.agent), day_of(now, &store.zone));
    let reminder = store.read(scope, |reader| {
        let graph = reader.graph()?;
        let is_recent = |fact: &&Arc<Fact>| fact.when.is_some_and(|due| due.end(reader.zone) >= ago(now, MONTH));
        let (late, language) = (overdue(&graph, today).filter(is_recent).take(MOST_LINES), user_language(&graph));
        let items = late.map(|fact| BriefingLine::new(reader, language, "overdue", fact, now)).collect();
        let is_due = reader.entry(&key)? != Some(today);
        Ok(Opening { items, extras: String::new(), language }.block().filter(|_| is_due))
    })?;
    if reminder.is_some() {
        store.write_whole(|whole| whole.put_entry(&key, &today))?;
    }
    Ok(reminder)
}
