//! Lists of facts that other memory systems keep: `extracted.jsonl`, and `items.json` of one person,
//! company or project.

use std::path::{Path, PathBuf};

use causeway_core::{Kind, LEXICON, Relation, Result, Subject, SubjectKind};
use serde::Deserialize;

use super::{
    super::{
        Importer,
        document::{Document, Passage, Stated, file_source},
        fields::{Text, When, missing},
        input::Input,
        intake::Intake,
    },
    notes::Notes,
};

pub struct FactFiles(pub Notes);

#[derive(Default, Deserialize)]
#[serde(default)]
struct Item {
    id: Text,
    fact: Text,
    content: Text,
    r#type: Text,
    category: Text,
    subject: Text,
    confidence: Text,
    timestamp: When,
    date: When,
    created_at: When,
    status: Text,
    #[serde(alias = "supersededBy")]
    superseded_by: Text,
}

/// Whom the files in `people/<name>`, `companies/<name>` or `projects/<name>` are about.
pub(super) fn subject_of(path: &Path) -> Option<Subject> {
    let kind = match path.parent()?.file_name()?.to_str()? {
        "people" => SubjectKind::Person,
        "companies" => SubjectKind::Company,
        "projects" => SubjectKind::Project,
        _ => return None,
    };
    let capitalised =
        |word: &str| word.chars().take(1).flat_map(char::to_uppercase).chain(word.chars().skip(1)).collect::<String>();
    let words: Vec<_> = path.file_name()?.to_str()?.split(['-', '_']).map(capitalised).collect();
    Some(Subject { kind, name: words.join(" ") })
}

/// One of our kinds, if a label such as "Decisions" names it.
pub(super) fn kind_named(label: &str) -> Option<Kind> {
    label.to_lowercase().trim_end_matches('s').parse().ok()
}

impl Importer for FactFiles {
    fn name(&self) -> &'static str {
        "facts"
    }

    fn claims(&self, folder: &Path) -> Option<Vec<PathBuf>> {
        self.0.is_workspace(folder).then(|| vec![folder.join("life")])
    }

    fn recognises(&self, input: &Input) -> bool {
        let is_labelled = input.has_key("subject") || input.has_key("confidence") || input.name() == "extracted.jsonl";
        input.has_key("fact") || (input.has_key("content") && is_labelled && (input.has_key("type") || input.is_named))
    }

    fn read(&self, input: Input, intake: &mut Intake) -> Result<()> {
        let (source, modified) = (file_source(&input.path), input.modified.min(intake.now));
        let owner = input.path.parent().filter(|_| input.name() == "items.json").and_then(subject_of);
        let (mut entries, mut retired) = (Vec::new(), Vec::new());
        let is_whole = intake.each_record(input, &["items", "facts"], |intake, item: Item| {
            let words = item.fact.filled().or(item.content.filled()).ok_or_else(|| missing("fact` or `content"))?;
            let time = [item.timestamp, item.date, item.created_at].iter().find_map(|when| when.time(intake.zone()));
            let label = item.r#type.filled().or(item.category.filled());
            let kind = label.and_then(kind_named);
            let tags = label.filter(|_| kind.is_none()).map(String::from).into_iter().collect();
            let stated = Stated { kind, tags, confidence: item.confidence.parse().ok(), ..Stated::default() };
            let mut entry = Passage { stated: Some(stated), ..Passage::new(words, time.unwrap_or(modified)) };
            let named = item.subject.filled().filter(|name| !LEXICON.is_user(name));
            match (&owner, named) {
                (Some(owner), _) => entry = entry.about(owner),
                (None, Some(name)) => {
                    let kind = if item.r#type.is("project") { SubjectKind::Project } else { SubjectKind::Person };
                    entry = entry.about(&Subject { kind, name: name.into() });
                }
                (None, None) => {}
            }
            entry.id = item.id.filled().map_or_else(|| Passage::new(&entry.text, entry.time).id, Into::into);
            if item.superseded_by.filled().is_some() || item.status.is("superseded") {
                retired.push((entry.id.clone(), item.superseded_by.filled().map(String::from)));
            }
            entries.push(entry);
            Ok(())
        })?;
        intake.document(Document { source: source.clone(), entries, is_partial: !is_whole })?;
        for (old, successor) in retired {
            let old = (source.clone(), Some(old));
            if successor.is_some() {
                intake.link((source.clone(), successor), Relation::Supersedes, old.clone())?;
            }
            intake.retire(old)?;
        }
        Ok(())
    }
}
