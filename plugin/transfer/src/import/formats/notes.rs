//! Markdown notes: a workspace's, a skill's, or any folder of them.

use std::{
    io::Read,
    path::{Path, PathBuf},
};

use causeway_core::{
    AtPath, Error, Kind, Language, Result, Subject, SubjectKind, Tense, WorkspaceLayout, day_of, text,
};
use causeway_learn::without_anchors;
use causeway_wire::Skip;
use jiff::civil::Date;
use serde_json::Value;

use super::{
    super::{
        Importer,
        document::{Document, Passage, Stated, file_source},
        fields::noon,
        input::{Input, lower_name},
        intake::Intake,
        markdown::{self, leading_date},
        records::NOT_UTF8,
    },
    fact_list::{kind_named, subject_of},
};

const SKILL: &str = "SKILL.md";
const SIZE_LIMIT: u64 = 16 << 20;
const FRONT_MATTER_LIMIT: usize = 8 << 10;

#[derive(Clone, Copy)]
pub struct Notes(pub WorkspaceLayout);

pub fn is_markdown(path: &Path) -> bool {
    [".md", ".markdown"].iter().any(|end| lower_name(path).ends_with(end))
}

impl Notes {
    /// A folder where an agent works, in which most Markdown is instructions or the work itself.
    pub fn is_workspace(&self, folder: &Path) -> bool {
        self.0.marks.iter().chain([&SKILL]).any(|name| folder.join(name).is_file())
    }

    pub fn in_workspace(&self, folder: &Path) -> Vec<PathBuf> {
        self.0.notes.iter().map(|name| folder.join(name)).collect()
    }

    fn is_about_user(&self, path: &Path) -> bool {
        self.0.about_user.is_some_and(|name| name.to_lowercase() == lower_name(path))
    }
}

fn is_generated(layout: WorkspaceLayout, path: &Path, front: &str, body: &str) -> bool {
    let is_in_vault = path.ancestors().skip(1).any(|folder| folder.join(".causeway").is_dir());
    let is_page = front.lines().any(|line| {
        line.split_once(':').is_some_and(|(key, _)| key.trim_end().trim_matches(['"', '\'']) == "causeway")
    });
    let lower = PathBuf::from(path.to_string_lossy().to_lowercase());
    let is_hosts = lower.ancestors().any(|above| layout.generated.iter().any(|name| above.ends_with(name)));
    is_in_vault || is_page || is_hosts || layout.generated_note.is_some_and(|pattern| pattern.is_match(body))
}

/// What a file's name, folder and front matter say of all its blocks.
struct Label {
    title: Option<String>,
    date: Option<Date>,
    stated: Option<Stated>,
    subject: Option<Subject>,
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

fn label(path: &Path, front: &Value, is_about_user: bool) -> Label {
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
        .map(|subject| Subject { name: field(&["name"]).map_or(subject.name, Into::into), ..subject });
    let person = subject.clone().filter(|subject| subject.kind == SubjectKind::Person);
    let tags = front["tags"].as_array().into_iter().flatten().filter_map(Value::as_str).map(Into::into).collect();
    let is_curated = kind.is_some() || person.is_some() || is_about_user || name == "patterns.md";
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
        let is_skill = folder.join(SKILL).is_file();
        let of_skill =
            ["corrections.md", "patterns.md", "session-state.md", "domains", "projects"].iter().filter(|_| is_skill);
        self.is_workspace(folder)
            .then(|| self.in_workspace(folder).into_iter().chain(of_skill.map(|name| folder.join(name))).collect())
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
        if intake.skips(Skip::Generated, is_generated(self.0, &path, &front_matters(&whole).0, body)) {
            return Ok(());
        }
        let front = properties(&front);
        let label = label(&path, &front, self.is_about_user(&path));
        if let Some(date) = front["date"]
            .as_str()
            .or(front["created"].as_str())
            .filter(|date| label.date.is_none() && !date.trim().is_empty())
        {
            let cause = format!("date: {date:?} is not like 2026-03-02, so the note is dated by its file");
            intake.report(&path, Some("front matter".into()), Err(Error::Invalid(cause)))?;
        }
        intake.skip(Skip::Generated, self.0.generated_text.map_or(0, |pattern| pattern.find_iter(body).count()));
        let body = self.0.generated_text.map_or(body.into(), |pattern| pattern.replace_all(body, ""));
        let mut blocks = markdown::blocks(&text::mask(&without_anchors(&body)));
        let is_partial = taken.len() < whole.len();
        if is_partial && !(taken.ends_with("\n\n") || whole[taken.len()..].starts_with(['\n', '#', '-', '*'])) {
            // The cut went through it.
            blocks.pop();
        }
        let (mut entries, is_user_file) = (Vec::new(), self.is_about_user(&path));
        for block in blocks {
            let is_template = is_user_file
                && self.0.template.iter().any(|start| block.text.trim_start_matches(['_', '*']).starts_with(start));
            if intake.skips(Skip::Generated, is_template)
                || intake.skips(Skip::Deleted, block.annotation("status") == Some("superseded"))
            {
                continue;
            }
            let date = block.annotation("observed").and_then(leading_date).or(block.date).or(label.date);
            // A date to come is what the note is about, and not when it was written.
            let date = date.filter(|&date| date != day_of(modified, zone) && date <= day_of(intake.now, zone));
            let title = label.title.iter().filter(|title| !block.headings.contains(title));
            let entry = Passage {
                heading: title.chain(&block.headings).map(String::as_str).collect::<Vec<_>>().join(" › "),
                project: block.annotation("project").map(Into::into),
                stated: label.stated.clone().filter(|_| !block.text.starts_with(['`', '|', '>', '~'])),
                ..Passage::new(&block.text, date.map_or(modified, |date| noon(date, zone).min(intake.now)))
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
