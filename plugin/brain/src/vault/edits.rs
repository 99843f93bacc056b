//! What the user edits or adds comes back as the owner's word.

use std::collections::BTreeSet;

use jiff::Timestamp;

use super::{
    folder::Folder,
    markdown::{block_of, is_marked, link_targets, words_of},
    merge::Found,
};
use crate::{
    Brain, Draft, FactId, Message, Origin, Remember, Result, Role,
    audience::Scope,
    capture::{Setting, admit},
    facts::{correct, tell},
    shelf::View,
    store::Admission,
    text,
};

const SOURCE: &str = "vault";
const PER_TRANSACTION: usize = 25;

/// A line of the user's, and what memory knows of it.
pub enum Standing {
    /// It has no words, or they are those of its fact.
    Same,
    New(Box<Message>),
    Known(Vec<FactId>),
    Forgotten,
}

/// The same words are the same message on whichever page they stand, so a line is taken in once.
pub fn standing(view: &View, line: &str, now: Timestamp) -> Result<Standing> {
    let (words, block) = (words_of(line), block_of(line));
    let original = block.map(|id| view.graph().map(|graph| graph.get(id).cloned())).transpose()?.flatten();
    if !words.contains(char::is_alphanumeric) || original.is_some_and(|fact| text::one_line(&fact.text) == words) {
        return Ok(Standing::Same);
    }
    let (origin, within) = (Origin::local(&view.scope.agent), block.map(String::from).unwrap_or_default());
    let setting =
        Setting { origin: &origin, project: None, session: SOURCE, source: SOURCE, within: &within, after: "" };
    let Some(message) = admit(view.config, setting, vec![Draft::new(Role::User, words, now)]).pop() else {
        return Ok(Standing::Same);
    };
    Ok(match view.message(message.id)? {
        Some(_) => Standing::Known(view.db.facts_citing(message.id)?),
        None if view.db.knows(&message, Admission::default())? => Standing::Forgotten,
        None => Standing::New(Box::new(message)),
    })
}

fn take_in(view: &View, line: &str, is_dry: bool, now: Timestamp) -> Result<usize> {
    let Standing::New(message) = standing(view, line, now)? else { return Ok(0) };
    let graph = view.graph()?;
    let corrected = block_of(line).and_then(|id| graph.get(id)).map(|fact| graph.latest(fact).id);
    drop(graph);
    match corrected {
        _ if is_dry => Ok(1),
        Some(old) => correct(view, old, &message).map(|_| 1),
        None => tell(view, &message, &Remember::default()).map(|_| 1),
    }
}

impl Brain {
    /// Reads the files that changed since they were last read. Returns how many lines were new.
    pub(super) fn take_in_edits(
        &self,
        scope: &Scope,
        folder: &mut Folder,
        is_dry: bool,
        now: Timestamp,
    ) -> Result<usize> {
        let (notes, mut learned) = (folder.notes(), 0);
        let manifest = &mut folder.manifest;
        manifest.read.retain(|file, _| notes.contains_key(file));
        manifest.links.retain(|file, _| notes.contains_key(file));
        manifest.strays.retain(|file| notes.contains_key(file));
        manifest.earlier.retain(|file| notes.contains_key(file));
        for (file, stamp) in notes {
            if folder.manifest.read.get(&file) == Some(&stamp) {
                continue;
            }
            let record = folder.record(&file);
            let is_earlier = record.is_none() && folder.manifest.earlier.contains(&file);
            // One that cannot be read is never written either, and is named in the report.
            let Ok(note) = folder.read(&file) else {
                folder.manifest.read.remove(&file);
                continue;
            };
            let is_stray = record.is_none() && is_marked(&note);
            let found =
                Found::parse(if is_stray { "" } else { &note }, &record.map(|record| record.lines).unwrap_or_default());
            let lines: Vec<_> = found.prose().collect();
            for lines in lines.chunks(PER_TRANSACTION).filter(|_| !is_earlier) {
                let work =
                    |view: &View| lines.iter().map(|line| take_in(view, line, is_dry, now)).sum::<Result<usize>>();
                learned += if is_dry { self.view(scope, work)? } else { self.edit(scope, work)? };
            }
            let is_date =
                |name: &&str| name.len() <= "2026-03-02".len() && name.starts_with(|c: char| c.is_ascii_digit());
            let linked: BTreeSet<_> =
                lines.iter().flat_map(|line| link_targets(line)).filter(is_date).map(String::from).collect();
            let manifest = &mut folder.manifest;
            manifest.links.remove(&file);
            manifest.links.extend((!linked.is_empty()).then(|| (file.clone(), linked)));
            manifest.strays.remove(&file);
            manifest.strays.extend(is_stray.then(|| file.clone()));
            manifest.read.insert(file, stamp);
        }
        self.worker.wake();
        folder.save().map(|()| learned)
    }
}
