//! Beads: a project's `.beads/issues.jsonl`, or the output of `bd list --json`.

use std::{
    collections::HashMap,
    path::{Path, PathBuf},
};

use causeway_core::{COMPLETED, Error, Kind, Relation, Result, Role, text};
use causeway_wire::Skip;
use jiff::Timestamp;
use serde::Deserialize;
use serde_json::Value;

use super::{
    super::{
        Importer,
        document::{Document, Passage, Stated},
        fields::{Text, When},
        input::Input,
        intake::Intake,
    },
    claude_code::repository_key,
};

const SOURCE: &str = "beads:";

pub struct Beads;

#[derive(Default, Deserialize)]
#[serde(default)]
struct Issue {
    _schema: Value,
    _type: Text,
    id: Text,
    title: Text,
    status: Text,
    priority: Text,
    issue_type: Text,
    description: Text,
    design: Text,
    acceptance_criteria: Text,
    notes: Text,
    close_reason: Text,
    created_at: When,
    updated_at: When,
    closed_at: When,
    comments: Option<Vec<Comment>>,
    dependencies: Option<Vec<Dependency>>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Comment {
    author: Text,
    text: Text,
    created_at: When,
}

/// `bd show` gives the other issue itself, with `id` and `dependency_type`.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Dependency {
    depends_on_id: Text,
    id: Text,
    r#type: Text,
    dependency_type: Text,
}

impl Dependency {
    fn target(&self) -> &str {
        self.depends_on_id.filled().unwrap_or(&self.id)
    }

    /// How the issue that is depended on stands to the one that depends on it, and that in words.
    fn meaning(&self) -> (Relation, &str) {
        let name = self.r#type.filled().or(self.dependency_type.filled()).unwrap_or("blocks");
        match &*name.to_lowercase() {
            "caused-by" => (Relation::Causes, "Caused by"),
            "discovered-from" => (Relation::Evolves, "Discovered from"),
            "supersedes" => (Relation::Supersedes, "Superseded by"),
            "blocks" => (Relation::Relates, "Blocked by"),
            "parent-child" => (Relation::Relates, "Part of"),
            _ => (Relation::Relates, name),
        }
    }
}

impl Beads {
    /// The issues of a project, given its folder, its `.beads` folder or the file itself.
    pub fn file_of(project: &Path) -> Result<PathBuf> {
        let places =
            [".beads/issues.jsonl", ".beads/beads.jsonl", "issues.jsonl", "beads.jsonl"].map(|name| project.join(name));
        let file = places.into_iter().chain([project.to_owned()]).find(|file| file.is_file());
        file.ok_or_else(|| {
            Error::Invalid(
                "it has no .beads/issues.jsonl; write one there with `bd export -o .beads/issues.jsonl`".into(),
            )
        })
    }
}

impl Importer for Beads {
    fn name(&self) -> &'static str {
        "beads"
    }

    fn claims(&self, folder: &Path) -> Option<Vec<PathBuf>> {
        (folder.ends_with(".beads") || folder.join(".beads").is_dir())
            .then(|| Self::file_of(folder).into_iter().collect())
    }

    fn recognises(&self, input: &Input) -> bool {
        let has_issue = input.has_key("title")
            && input.has_key("status")
            && (input.has_key("issue_type") || input.has_key("priority"));
        has_issue || input.path.ends_with(".beads/issues.jsonl")
    }

    fn read(&self, input: Input, intake: &mut Intake) -> Result<()> {
        let folder = input.path.parent().filter(|folder| folder.ends_with(".beads")).and_then(Path::parent);
        let project =
            folder.map(|folder| repository_key(folder).unwrap_or_else(|| format!("path:{}", folder.display())));
        let listing = folder.map(|_| format!("{SOURCE}{}:{}", intake.origin.agent, input.path.display()));
        let (modified, mut sources, mut dependencies) = (input.modified, HashMap::new(), Vec::new());
        let is_whole = intake.each_record(input, &["data", "issues"], |intake, issue: Issue| {
            if intake
                .skips(Skip::NotProse, (!issue._schema.is_null() && issue.id.is_empty()) || issue._type.is("memory"))
            {
                return Ok(());
            }
            // Two projects can use the same ids.
            let (id, created) = (issue.id.required("id")?, issue.created_at.time(intake.zone()));
            let source = format!("{SOURCE}{id}@{}", created.unwrap_or_default().as_second());
            if intake.skips(Skip::Deleted, issue.status.is("tombstone")) {
                return intake.document(Document { source, ..Document::default() });
            }
            let mut entries = entries(&issue, created.unwrap_or(modified), intake)?;
            entries.iter_mut().for_each(|entry| entry.project.clone_from(&project));
            let closing = entries.iter().find(|entry| entry.id == format!("{id}/closed")).map(|entry| entry.id.clone());
            intake.document(Document { source: source.clone(), entries, is_partial: false })?;
            let task = (source, Some(id.to_owned()));
            if closing.is_some() {
                intake.link((task.0.clone(), closing), Relation::Supersedes, task.clone())?;
            }
            dependencies.extend(
                issue.dependencies.iter().flatten().map(|on| (on.target().to_owned(), on.meaning().0, task.clone())),
            );
            sources.insert(id.to_owned(), task);
            Ok(())
        })?;
        for (target, relation, task) in dependencies {
            match sources.get(&target) {
                Some(target) => intake.link(target.clone(), relation, task)?,
                None => intake.skip(Skip::NoEvidence, 1),
            }
        }
        let present = sources.into_values().map(|(source, _)| source).collect();
        listing.filter(|_| is_whole).map_or(Ok(()), |listing| drop_deleted(listing, present, intake))
    }
}

/// A project's own file lists all its issues, so one that it no longer lists was deleted.
fn drop_deleted(listing: String, present: std::collections::BTreeSet<String>, intake: &mut Intake) -> Result<()> {
    let before: Vec<String> = intake.store.read_whole(|whole| whole.entry(&listing))?.unwrap_or_default();
    for source in before.into_iter().filter(|source| !present.contains(source)) {
        intake.document(Document { source, ..Document::default() })?;
    }
    intake.write(0, move |whole, _| whole.put_entry(&listing, &present))
}

/// The task, its comments, and its closing.
fn entries(issue: &Issue, created: Timestamp, intake: &Intake) -> Result<Vec<Passage>> {
    let (id, zone) = (&*issue.id, intake.zone());
    let name = format!("{id}: {}", text::one_line(issue.title.required("title")?));
    let closed = issue.closed_at.time(zone);
    let is_closed =
        issue.status.is("closed") || issue.status.is("done") || (closed.is_some() && !issue.status.is("open"));
    let priority = issue.priority.filled().map(|priority| format!("priority {priority}"));
    let status =
        issue.status.filled().filter(|_| !is_closed && !issue.status.is("open")).map(|status| status.replace('_', " "));
    let details: Vec<_> = [issue.issue_type.filled().map(Into::into), priority, status].into_iter().flatten().collect();
    let headline = if details.is_empty() { name.clone() } else { format!("{name} ({})", details.join(", ")) };

    let entry = |id: String, lines: Vec<String>, time, stated| Passage {
        id,
        role: Role::Task,
        stated,
        ..Passage::new(lines.join("\n"), time)
    };
    let stated = |words: &str, kind, tags| {
        Some(Stated { words: Some(words.into()), kind: Some(kind), tags, confidence: Some(1.0), ..Stated::default() })
    };
    let body = [&issue.description, &issue.design, &issue.acceptance_criteria, &issue.notes]
        .into_iter()
        .filter_map(Text::filled)
        .map(String::from);
    let needs = issue.dependencies.iter().flatten().map(|on| format!("{} {}", on.meaning().1, on.target()));
    let lines = [headline.clone()].into_iter().chain(body).chain(needs).collect();
    let mut entries = vec![entry(id.into(), lines, created, stated(&headline, Kind::Commitment, Vec::new()))];

    for (number, comment) in issue.comments.iter().flatten().filter(|comment| !comment.text.is_empty()).enumerate() {
        let said = comment
            .author
            .filled()
            .map_or_else(|| comment.text.to_string(), |author| format!("{author}: {}", &*comment.text));
        entries.push(entry(
            format!("{id}/comment-{}", number + 1),
            vec![name.clone(), said],
            comment.created_at.time(zone).unwrap_or(created),
            None,
        ));
    }
    if is_closed {
        let time = closed.or(issue.updated_at.time(zone)).unwrap_or(created).max(created);
        let reason = issue.close_reason.filled().filter(|_| !issue.close_reason.is("closed"));
        let words = format!("Closed {name}");
        let lines = [words.clone()].into_iter().chain(reason.map(String::from)).collect();
        entries.push(entry(format!("{id}/closed"), lines, time, stated(&words, Kind::Event, vec![COMPLETED.into()])));
    }
    Ok(entries)
}
