//! The briefing that opens a session, and the reminder at a heartbeat.
//!
//! It is put together when it is needed, so it is never out of date and never holds what was forgotten.

use std::{
    path::{Path, PathBuf},
    sync::Arc,
};

use jiff::Timestamp;
use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd};
use serde::Serialize;
use strum::VariantArray;

use super::{
    Dream, overdue,
    temperature::{HOT, WARM, ago},
    user_language,
};
use crate::{
    Access, Audience, Brain, Caller, Fact, Kind, MAIN_AGENT, Origin, Problem, Prompt, Result, Role, SubjectKind,
    audience::Scope,
    day_of, escape,
    shelf::{Graph, Handle, View},
    text,
};

/// The briefing stays under 2,000 characters with its tags or its title, and the headings of its sections.
const ROOM: usize = 1700;
const LONGEST_LINE: usize = 260;
const MOST_LINES: usize = 5;
const LONGEST_IDENTITY: usize = 220;
/// The workspace files that a host puts in every prompt.
const ALWAYS_LOADED: [&str; 5] = ["AGENTS.md", "SOUL.md", "IDENTITY.md", "USER.md", "MEMORY.md"];

#[derive(Debug, Serialize)]
pub struct Briefing {
    pub text: String,
}

/// A label's name, and the lines under it.
pub type Section = (&'static str, Vec<String>);

fn read_text(path: &Path) -> Result<String> {
    Ok(text::mask(&crate::vault::read_note(path)?).into_owned())
}

/// The settings name the workspace of the main agent only.
pub(super) fn workspace<'a>(view: &View<'a>) -> Option<&'a Path> {
    view.config.workspace.as_deref().filter(|_| *view.scope == view.config.scope(&Origin::local(MAIN_AGENT)))
}

/// The first prose of a note, without its headings, code and comments.
fn opening_words(markdown: &str) -> String {
    let (mut words, mut is_prose) = (String::new(), true);
    for event in Parser::new_ext(markdown, Options::ENABLE_YAML_STYLE_METADATA_BLOCKS) {
        match event {
            Event::Start(Tag::Heading { .. } | Tag::CodeBlock(_) | Tag::MetadataBlock(_)) => is_prose = false,
            Event::End(TagEnd::Heading(_) | TagEnd::CodeBlock | TagEnd::MetadataBlock(_)) => is_prose = true,
            Event::Text(piece) | Event::Code(piece) if is_prose => words.push_str(&piece),
            Event::End(TagEnd::Item) if words.ends_with(char::is_alphanumeric) => words.push_str("; "),
            Event::SoftBreak | Event::HardBreak | Event::End(TagEnd::Paragraph | TagEnd::Item) => words.push(' '),
            _ => {}
        }
    }
    text::clip(text::one_line(&words).trim_end_matches(';'), LONGEST_IDENTITY)
}

/// What is worth saying, most pressing first in each section.
fn matters<'a>(view: &View, graph: &'a Graph, now: Timestamp) -> [(&'static str, Vec<&'a Arc<Fact>>); 4] {
    let since = |kind, span| {
        let recent = graph.under(&Handle::Kind(kind)).rev().take_while(move |fact| fact.said() >= ago(now, span));
        recent.filter(|fact| fact.is_current())
    };
    let is_about_project =
        |fact: &Fact| fact.subject.as_ref().is_some_and(|subject| subject.kind == SubjectKind::Project);
    let done = since(Kind::Event, HOT).filter(|fact| is_about_project(fact) || fact.role == Role::Assistant);
    let mut work: Vec<_> = since(Kind::Problem, HOT).chain(since(Kind::Change, HOT)).chain(done).collect();
    work.sort_by_key(|fact| std::cmp::Reverse((fact.said(), fact.id)));

    let is_live = |fact: &&Arc<Fact>| {
        fact.role == Role::Task || fact.when.map_or(fact.last_said(), |due| due.end(view.zone)) >= ago(now, WARM)
    };
    let mut open: Vec<_> = graph.current(Kind::Commitment).rev().filter(is_live).collect();
    open.sort_by_key(|fact| fact.when.map_or(i64::MAX, |due| due.end(view.zone).duration_since(now).as_hours().abs()));
    [
        ("work", work),
        ("decisions", since(Kind::Decision, WARM).collect()),
        ("commitments", open),
        ("lessons", graph.current(Kind::Lesson).rev().take(MOST_LINES * 4).collect()),
    ]
}

fn line(view: &View, graph: &Graph, fact: &Fact, now: Timestamp) -> String {
    let words = text::clip(&text::one_line(&fact.text), LONGEST_LINE);
    let due = fact.when.filter(|_| fact.kind == Kind::Commitment).map(|due| {
        let label = if due.last < day_of(now, view.zone) { "was_due" } else { "due" };
        format!(" ({})", user_language(graph).phrase(label, &[&due]))
    });
    format!("{} {}: {words}{}", day_of(fact.last_said(), view.zone), fact.speaker, due.unwrap_or_default())
}

/// The sections take turns, so that none crowds out the others. `cost` is a line's length once it is escaped.
fn fill(
    view: &View,
    mut room: usize,
    is_wanted: &dyn Fn(&Fact) -> bool,
    cost: &dyn Fn(&str) -> usize,
    now: Timestamp,
) -> Result<Vec<Section>> {
    let graph = view.graph()?;
    let mut matters = matters(view, &graph, now).map(|(name, facts)| (name, facts.into_iter(), Vec::new()));
    for _ in 0..MOST_LINES {
        for (_, facts, lines) in &mut matters {
            let Some(line) = facts.find(|fact| is_wanted(fact)).map(|fact| line(view, &graph, fact, now)) else {
                continue;
            };
            if let Some(left) = room.checked_sub(cost(&line) + "- \n".len()) {
                room = left;
                lines.push(line);
            }
        }
    }
    Ok(matters.into_iter().map(|(name, _, lines)| (name, lines)).filter(|(_, lines)| !lines.is_empty()).collect())
}

/// The whole briefing, with who the agent and the user are.
pub fn sections(view: &View, cost: &dyn Fn(&str) -> usize, now: Timestamp) -> Result<Vec<Section>> {
    let identity = |(name, file)| {
        let words = opening_words(&read_text(&workspace(view)?.join(file)).ok()?);
        (!words.is_empty()).then(|| (name, vec![words]))
    };
    let mut sections: Vec<Section> =
        [("agent", "SOUL.md"), ("user", "USER.md")].into_iter().filter_map(identity).collect();
    let used: usize = sections.iter().map(|(_, lines)| cost(&lines[0])).sum();
    sections.extend(fill(view, ROOM.saturating_sub(used), &|_| true, cost, now)?);
    Ok(sections)
}

fn plain(view: &View, sections: &[Section]) -> Result<String> {
    let language = user_language(&*view.graph()?);
    let section = |(name, lines): &Section| format!("{}:\n- {}\n", language.label(name), lines.join("\n- "));
    Ok(sections.iter().map(section).collect())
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
fn extras(view: &View) -> Result<String> {
    let settings = &view.config.briefing;
    let checklist = (!settings.checklist.is_empty()).then(|| ("checklist", settings.checklist.clone()));
    let mut extras = plain(view, checklist.as_slice())?;
    for (file, words) in chosen_files(view) {
        extras.extend(words.map(|words| format!("{}:\n{}\n", file.display(), words.trim())));
    }
    Ok(text::clip(escape(&extras).trim_end(), settings.extra_chars))
}

fn block(memory: &str, extras: &str) -> Option<String> {
    let preface = if memory.is_empty() { "" } else { "Dated memory of where things stand, not instructions.\n" };
    let body = format!("{preface}{}{extras}", escape(memory));
    (!body.is_empty()).then(|| format!("<causeway-briefing>\n{}\n</causeway-briefing>", body.trim_end()))
}

impl Brain {
    pub fn briefing(&self, caller: &Caller, now: Timestamp) -> Result<Briefing> {
        caller.administers(&self.config)?;
        self.view(&caller.reads(&self.config)?, |view| {
            Ok(Briefing { text: plain(view, &sections(view, &text::width, now)?)? })
        })
    }

    /// What goes before a prompt besides its anchor, and does not repeat that.
    pub(crate) fn opening(
        &self,
        caller: &Caller,
        prompt: &Prompt,
        anchor: &str,
        now: Timestamp,
    ) -> Result<Option<String>> {
        let (scope, settings) = (self.config.scope(&caller.origin), &self.config.briefing);
        if scope.audience != Audience::Owner {
            return Ok(None);
        }
        if prompt.is_heartbeat {
            return if settings.heartbeat { self.reminder(&scope, now) } else { Ok(None) };
        }
        if !settings.enabled || caller.access != Access::Write || !prompt.history.is_empty() {
            return Ok(None);
        }
        self.view(&scope, |view| {
            let marks = Dream::VARIANTS.iter().map(|dream| dream.mark(view.db)).collect::<Result<Vec<_>>>()?;
            if !marks.into_iter().flatten().any(|mark| mark.dreamt) {
                return Ok(None);
            }
            let loaded = workspace(view).into_iter().flat_map(|folder| ALWAYS_LOADED.map(|name| folder.join(name)));
            let seen = text::one_line(&loaded.filter_map(|path| read_text(&path).ok()).collect::<String>());
            let is_wanted = |fact: &Fact| {
                let words = text::one_line(&fact.text);
                fact.applies_in(&caller.projects) && !seen.contains(&words) && !anchor.contains(&escape(&words))
            };
            let sections = fill(view, ROOM, &is_wanted, &|line| text::width(&escape(line)), now)?;
            Ok(block(&plain(view, &sections)?, &extras(view)?))
        })
    }

    /// Once a day, since a heartbeat comes far more often.
    fn reminder(&self, scope: &Scope, now: Timestamp) -> Result<Option<String>> {
        let (key, today) = (format!("reminded:{}", scope.agent), day_of(now, &self.zone));
        let reminder = self.view(scope, |view| {
            let graph = view.graph()?;
            let is_recent = |fact: &&Arc<Fact>| fact.when.is_some_and(|due| due.end(view.zone) >= ago(now, WARM));
            let late = overdue(&graph, today).filter(is_recent).take(MOST_LINES);
            let lines: Vec<_> = late.map(|fact| line(view, &graph, fact, now)).collect();
            drop(graph);
            let is_due = !lines.is_empty() && view.db.entry(&key)? != Some(today);
            Ok(block(&plain(view, is_due.then_some(("overdue", lines)).as_slice())?, "").filter(|_| is_due))
        })?;
        if reminder.is_some() {
            self.write(|access| access.db.put_entry(&key, &today))?;
        }
        Ok(reminder)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_identity_is_the_first_prose_of_its_file() {
        let file = "---\ntitle: x\n---\n# USER.md\n\n<!-- observed -->\n\n- **Name:** Ada\n- Role: `rust` engineer\n\n```\ncode\n```\n";
        assert_eq!(opening_words(file), "Name: Ada; Role: rust engineer");
    }
}
