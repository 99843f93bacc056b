//! What the user edits or adds comes back as the owner's word.

use std::collections::BTreeSet;

use causeway_core::{FactId, Message, Origin, Result, Role, Scope, text};
use causeway_learn::{Draft, Provenance, admit, correct_by, tell};
use causeway_store::{Reader, Store, Writer};
use causeway_wire::Remember;
use jiff::Timestamp;

use super::{
    folder::Folder,
    markdown::{block_of, is_marked, link_targets, words_of},
    merge::OnDisk,
};

const SOURCE: &str = "vault";
const PER_TRANSACTION: usize = 25;

/// A line of the user's, and what memory knows of it.
pub enum LineStatus {
    /// It has no words, or they are those of its fact.
    Same,
    New(Box<Message>),
    Known(Vec<FactId>),
    Forgotten,
}

/// The same words are the same message on whichever page they stand, so a line is taken in once.
pub fn status_of(reader: &Reader, line: &str, now: Timestamp) -> Result<LineStatus> {
    let (words, block) = (words_of(line), block_of(line));
    let original = block.map(|id| reader.graph().map(|graph| graph.get(id).cloned())).transpose()?.flatten();
    if !words.contains(char::is_alphanumeric) || original.is_some_and(|fact| text::one_line(&fact.text) == words) {
        return Ok(LineStatus::Same);
    }
    let (origin, within) = (Origin::local(&reader.scope.agent), block.map(String::from).unwrap_or_default());
    let provenance = Provenance { origin: &origin, project: None, session: SOURCE, source: SOURCE, within: &within };
    let Some(message) = admit(reader.config, provenance, vec![Draft::new(Role::User, words, now)]).pop() else {
        return Ok(LineStatus::Same);
    };
    Ok(match reader.message(message.id)? {
        Some(_) => LineStatus::Known(reader.facts_citing(message.id)?),
        None if reader.knows(&message)? => LineStatus::Forgotten,
        None => LineStatus::New(Box::new(message)),
    })
}

fn take_in(writer: &Writer, line: &str, now: Timestamp) -> Result<usize> {
    let LineStatus::New(message) = status_of(writer, line, now)? else { return Ok(0) };
    let graph = writer.graph()?;
    let corrected = block_of(line).and_then(|id| graph.get(id)).map(|fact| graph.latest(fact).id);
    drop(graph);
    match corrected {
        Some(old) => correct_by(writer, old, &message).map(|_| 1),
        None => tell(writer, &message, &Remember::default()).map(|_| 1),
    }
}

/// Reads the files that changed since they were last read. Returns how many lines were new.
pub(super) fn take_in_edits(
    store: &Store,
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
            OnDisk::parse(if is_stray { "" } else { &note }, &record.map(|record| record.lines).unwrap_or_default());
        let lines: Vec<_> = found.prose().collect();
        for lines in lines.chunks(PER_TRANSACTION).filter(|_| !is_earlier) {
            let is_new =
                |reader: &Reader, line| Ok(usize::from(matches!(status_of(reader, line, now)?, LineStatus::New(_))));
            learned += match is_dry {
                true => {
                    store.read(scope, |reader| lines.iter().map(|line| is_new(reader, line)).sum::<Result<usize>>())?
                }
                false => store.write(scope, |writer| {
                    lines.iter().map(|line| take_in(writer, line, now)).sum::<Result<usize>>()
                })?,
            };
        }
        let is_date = |name: &&str| name.len() <= "2026-03-02".len() && name.starts_with(|c: char| c.is_ascii_digit());
        let linked: BTreeSet<_> =
            lines.iter().flat_map(|line| link_targets(line)).filter(is_date).map(String::from).collect();
        let manifest = &mut folder.manifest;
        manifest.links.remove(&file);
        manifest.links.extend((!linked.is_empty()).then(|| (file.clone(), linked)));
        manifest.strays.remove(&file);
        manifest.strays.extend(is_stray.then(|| file.clone()));
        manifest.read.insert(file, stamp);
    }
    store.wake();
    folder.save().map(|()| learned)
}
