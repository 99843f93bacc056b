//! Markdown notes: a workspace's, a skill's, or any folder of them.

use std::{
    io::Read,
    path::{Path, PathBuf},
};

use jiff::civil::Date;
use once_cell::sync::Lazy;
use regex::Regex;
use serde_json::Value;

use super::fact_list::{kind_named, subject_of};
use crate::{
    AtPath, Error, Kind, Result, SubjectKind, day_of,
    import::{
        Importer, Input, Intake, Skip,
        document::{Document, Entry, Stated, file_source},
        fields::noon,
        input::lower_name,
        markdown::{self, leading_date},
        records::NOT_UTF8,
    },
    language::{Language, Tense},
    text, without_anchors,
};

const SIZE_LIMIT: u64 = 16 << 20;
const FRONT_MATTER_LIMIT: usize = 8 << 10;

/// The passages that dreaming writes into other notes.
static DREAMT: Lazy<Regex> = Lazy::new(|| {
    let marked = r"(?s:<!--\s*[a-z]+:dreaming:[a-z-]+:start\s*-->.*?(?:<!--\s*[a-z]+:dreaming:[a-z-]+:end\s*-->|\z))";
    Regex::new(&format!(
        r"{marked}|(?m:^#+ Promoted From Short-Term Memory.*)|<!--\s*[a-z]+-memory-promotion:.*-->\s*\n.*"
    ))
    .expect("it is a constant")
});

/// How the sentences of a new workspace's `USER.md` begin. They are no one's words.
const TEMPLATE: &[&str] = &[
    "Store stable user preferences and profile facts",
    "Use one directive per entry",
    "```md\n<!-- observed: YYYY-MM-DD",
    "Begin each directive with an imperative",
    "Record the observation date and either",
    "When a preference changes, mark the old entry",
    "Keep stable communication style, relationships",
    "Save this file at the workspace root",
    "Replace the example below with a real directive",
    "Prefer ...",
    "[Agent workspace](",
    "Learn about the person you're helping",
    "Pronouns: _(optional)",
    "Pronouns: *(optional)",
    "(What do they care about?",
    "The more you know, the better you can help",
];

pub struct Notes;

pub fn is_markdown(path: &Path) -> bool {
    [".md", ".markdown"].iter().any(|end| lower_name(path).ends_with(end))
}

/// A folder where an agent works, in which most Markdown is instructions or the work itself.
pub(super) fn is_workspace(folder: &Path) -> bool {
    ["AGENTS.md", "SOUL.md", "SKILL.md"].iter().any(|name| folder.join(name).is_file())
}

impl Notes {
    pub fn in_workspace(folder: &Path) -> Vec<PathBuf> {
        let names = ["MEMORY.md", "memory.md", "USER.md", "memory", "self-improving", "proactivity", ".learnings"];
        names.iter().map(|name| folder.join(name)).collect()
    }
}

fn is_generated(path: &Path, front: &str, body: &str) -> bool {
    let is_in_vault = path.ancestors().skip(1).any(|folder| folder.join(".causeway").is_dir());
    let is_page = front.lines().any(|line| {
        line.split_once(':').is_some_and(|(key, _)| key.trim_end().trim_matches(['"', '\'']) == "causeway")
    });
    let is_dream = lower_name(path) == "dreams.md"
        || path.ancestors().any(|folder| folder.ends_with("memory/dreaming") || folder.ends_with(".dreams"));
    // The copy of a transcript has lost who was speaking, and to whom.
    let is_transcript = body.trim_start().starts_with("# Session:") && body.contains("**Session Key**");
    is_in_vault || is_page || is_dream || is_transcript
}

/// What a file's name, folder and front matter say of all its blocks.
struct Label {
    title: Option<String>,
    date: Option<Date>,
    stated: Option<Stated>,
    subject: Option<crate::Subject>,
}

/// Such as "March 2, 2026".
fn spelt_date(text: &str) -> Option<Date> {
    let (period, _) = Language::of(text).date(text, Date::ZERO, Tense::Past)?;
    Some(period.first).filter(|&day| day == period.last && day.year() > 1)
}

/// Sync tools put their own front matter before the note's.
fn front_matters(mut text: &str) -> (String, &str) {
    let mut all = String::new();
    while let (front, rest) = markdown::front_matter(text)
        && !front.is_empty()
    {
        all += front;
        text = rest;
    }
    (all, text)
}

/// Each is read by itself, so that one that is no YAML does not cost the others.
fn properties(front: &str) -> Value {
    let lines: Vec<_> = front.split_inclusive('\n').collect();
    let each = lines.chunk_by(|_, next| next.starts_with([' ', '\t', '-'])).map(<[_]>::concat);
    let read = |property: String| {
        let as_typed =
            || property.split_once(':').map(|(key, value)| [(key.into(), value.trim().into())].into_iter().collect());
        serde_norway::from_str::<serde_json::Map<_, _>>(&property).ok().or_else(as_typed)
    };
    Value::Object(each.filter(|property| property.len() <= FRONT_MATTER_LIMIT).filter_map(read).flatten().collect())
}

fn label(path: &Path, front: &Value) -> Label {
    let field = |names: &[&str]| {
        names.iter().find_map(|name| front[name].as_str()).map(str::trim).filter(|value| !value.is_empty())
    };
    let (name, folder) = (lower_name(path), path.parent().map(lower_name).unwrap_or_default());
    let title = field(&["title", "name"]);
    let kind = match (&*name, &*folder) {
        ("corrections.md", _) | (_, "lessons") => Some(Kind::Lesson),
        (_, "decisions") => Some(Kind::Decision),
        _ => field(&["type"]).and_then(kind_named),
    };
    let subject = subject_of(&path.with_extension(""))
        .map(|subject| crate::Subject { name: field(&["name"]).map_or(subject.name, Into::into), ..subject });
    let person = subject.clone().filter(|subject| subject.kind == SubjectKind::Person);
    let tags = front["tags"].as_array().into_iter().flatten().filter_map(Value::as_str).map(Into::into).collect();
    let is_curated = kind.is_some() || person.is_some() || ["user.md", "patterns.md"].contains(&&*name);
    Label {
        title: title.map(Into::into).or(subject.map(|subject| subject.name)),
        date: field(&["date", "created"])
            .and_then(|date| leading_date(date).or_else(|| spelt_date(date)))
            .or_else(|| leading_date(&name)),
        stated: is_curated.then(|| Stated { kind, tags, ..Stated::default() }),
        subject: person,
    }
}

impl Importer for Notes {
    fn name(&self) -> &'static str {
        "notes"
    }

    fn claims(&self, folder: &Path) -> Option<Vec<PathBuf>> {
        // A skill may keep its notes beside its own instructions.
        let is_skill = folder.join("SKILL.md").is_file();
        let of_skill =
            ["corrections.md", "patterns.md", "session-state.md", "domains", "projects"].iter().filter(|_| is_skill);
        is_workspace(folder)
            .then(|| Self::in_workspace(folder).into_iter().chain(of_skill.map(|name| folder.join(name))).collect())
    }

    fn recognises(&self, input: &Input) -> bool {
        is_markdown(&input.path)
    }

    fn read(&self, input: Input, intake: &mut Intake) -> Result<()> {
        let (path, modified, zone) = (input.path.clone(), input.modified.min(intake.now), intake.zone());
        let whole = text_of(input)?;
        let lines: Vec<_> = whole.split_inclusive('\n').take_while(|_| intake.takes_record()).collect();
        let taken = lines.concat();
        let (front, body) = front_matters(&taken);
        if intake.skips(Skip::Generated, is_generated(&path, &front_matters(&whole).0, body)) {
            return Ok(());
        }
        let front = properties(&front);
        let label = label(&path, &front);
        if let Some(date) = front["date"]
            .as_str()
            .or(front["created"].as_str())
            .filter(|date| label.date.is_none() && !date.trim().is_empty())
        {
            let cause = format!("date: {date:?} is not like 2026-03-02, so the note is dated by its file");
            intake.report(&path, Some("front matter".into()), Err(Error::Invalid(cause)))?;
        }
        intake.skip(Skip::Generated, DREAMT.find_iter(body).count());
        let mut blocks = markdown::blocks(&text::mask(&without_anchors(&DREAMT.replace_all(body, ""))));
        let is_partial = taken.len() < whole.len();
        if is_partial && !(taken.ends_with("\n\n") || whole[taken.len()..].starts_with(['\n', '#', '-', '*'])) {
            // The cut went through it.
            blocks.pop();
        }
        let (mut entries, is_user_file) = (Vec::new(), lower_name(&path) == "user.md");
        for block in blocks {
            let is_template = is_user_file
                && TEMPLATE.iter().any(|start| block.text.trim_start_matches(['_', '*']).starts_with(start));
            if intake.skips(Skip::Generated, is_template)
                || intake.skips(Skip::Deleted, block.annotation("status") == Some("superseded"))
            {
                continue;
            }
            let date = block.annotation("observed").and_then(leading_date).or(block.date).or(label.date);
            // A date to come is what the note is about, and not when it was written.
            let date = date.filter(|&date| date != day_of(modified, zone) && date <= day_of(intake.now, zone));
            let title = label.title.iter().filter(|title| !block.headings.contains(title));
            let entry = Entry {
                heading: title.chain(&block.headings).map(String::as_str).collect::<Vec<_>>().join(" › "),
                project: block.annotation("project").map(Into::into),
                stated: label.stated.clone().filter(|_| !block.text.starts_with(['`', '|', '>', '~'])),
                ..Entry::new(&block.text, date.map_or(modified, |date| noon(date, zone).min(intake.now)))
            };
            entries.push(match label.subject.as_ref().filter(|_| entry.stated.is_some()) {
                Some(subject) => entry.about(subject),
                None => entry,
            });
        }
        // The same words under two headings, or on two days, are two entries.
        let mut seen = std::collections::HashMap::<String, usize>::new();
        for entry in &mut entries {
            let count = seen.entry(entry.id.clone()).or_default();
            *count += 1;
            if *count > 1 {
                entry.id += &format!("-{count}");
            }
        }
        intake.document(Document { source: file_source(&path), entries, is_partial })
    }
}

fn text_of(input: Input) -> Result<String> {
    let (path, mut bytes) = (input.path.clone(), Vec::new());
    input.text().take(SIZE_LIMIT + 1).read_to_end(&mut bytes).at(&path)?;
    if bytes.len() as u64 > SIZE_LIMIT {
        return Err(Error::TooLarge { what: "the note".into(), limit: format!("{} MB", SIZE_LIMIT >> 20) });
    }
    let text = String::from_utf8(bytes)
        .ok()
        .filter(|text| !text.contains('\0'))
        .ok_or_else(|| Error::Invalid(NOT_UTF8.into()))?;
    Ok(text.replace("\r\n", "\n").replace('\r', "\n"))
}
