//! The whole memory as JSON Lines. `docs/import.md` describes the format.

use std::{
    collections::{HashMap, HashSet},
    fs::File,
    io::{BufWriter, Read, Write},
    ops::Range,
    path::Path,
};

use causeway_core::{AtPath, Caller, Error, Result, State, StateChange, Tombstone};
use causeway_recall::state_links;
use causeway_store::{Stage, Store, WholeReader, sibling};
use causeway_wire::{Exported, FactRecord, LinkRecord, MessageRecord};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

/// Raised only when an older reader would misread a file. New fields and record types leave it.
pub const VERSION: u32 = 1;

/// How every export begins. No other file is written over.
const HEADER: &[u8] = br#"{"type":"causeway""#;

/// How the ledger's keys that belong to the memory begin. The others describe one installation.
const CARRIED: &[&str] = &[causeway_store::PAUSES, "briefing:", "review-spent:"];

pub(crate) fn is_carried(key: &str) -> bool {
    CARRIED.iter().any(|start| key.starts_with(start))
}

/// Work that had not been done yet.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum PendingWork {
    Extract,
    Review,
    Dream,
    Rewrite,
    Tidy,
}

impl From<PendingWork> for Stage {
    fn from(pending: PendingWork) -> Self {
        match pending {
            PendingWork::Extract => Self::Extract,
            PendingWork::Review => Self::Review,
            PendingWork::Dream => Self::Dream,
            PendingWork::Rewrite => Self::Rewrite,
            PendingWork::Tidy => Self::Tidy,
        }
    }
}

/// One line. They come in this order, so that each finds what it refers to.
#[derive(Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "lowercase", rename_all_fields = "camelCase")]
#[expect(clippy::large_enum_variant, reason = "one is held at a time")]
pub(crate) enum ExportRecord {
    Causeway {
        version: u32,
        exported: Timestamp,
    },
    Forgotten(Tombstone),
    Message {
        #[serde(flatten)]
        message: MessageRecord,
        last_used: Option<Timestamp>,
        /// The bytes from which the user has corrected a fact.
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        vetoes: Vec<Range<usize>>,
        #[serde(default)]
        pending: Vec<PendingWork>,
    },
    Fact {
        #[serde(flatten)]
        fact: Box<FactRecord>,
        #[serde(default)]
        pending: Vec<PendingWork>,
    },
    Link(LinkRecord),
    Ledger {
        key: String,
        value: serde_json::Value,
    },
    End(Exported),
    #[serde(other)]
    Unknown,
}

/// Says which of some kinds of work wait for an item.
fn backlog<const N: usize>(whole: &WholeReader, kinds: [PendingWork; N]) -> Result<impl Fn(i64) -> Vec<PendingWork>> {
    let items = |kind: PendingWork| Ok(whole.queued(kind.into())?.into_iter().map(|(item, _)| item).collect());
    let queues = kinds.into_iter().map(items).collect::<Result<Vec<HashSet<_>>>>()?;
    Ok(move |item| {
        kinds.into_iter().zip(&queues).filter(|(_, queue)| queue.contains(&item)).map(|(kind, _)| kind).collect()
    })
}

fn each_record(
    whole: &WholeReader,
    now: Timestamp,
    mut emit: impl FnMut(ExportRecord) -> Result<()>,
) -> Result<Exported> {
    let tombstones = whole.tombstones()?;
    let mut counts = Exported { forgotten: tombstones.len(), ..Exported::default() };
    emit(ExportRecord::Causeway { version: VERSION, exported: now })?;
    tombstones.into_iter().map(ExportRecord::Forgotten).try_for_each(&mut emit)?;

    let (uses, pending) = (
        whole.uses()?.into_iter().collect::<HashMap<_, _>>(),
        backlog(whole, [PendingWork::Extract, PendingWork::Review])?,
    );
    let mut states = Vec::new();
    whole.each_message(|message| {
        states.extend(State::of(&message).map(|state| StateChange { state, message: message.clone() }));
        counts.messages += 1;
        emit(ExportRecord::Message {
            vetoes: whole.vetoes(message.id)?,
            last_used: uses.get(&message.id).copied(),
            pending: pending(whole.seq_of(message.id)?),
            message: message.into(),
        })
    })?;
    let pending = backlog(whole, [PendingWork::Dream, PendingWork::Rewrite, PendingWork::Tidy])?;
    let mut emit_fact = |fact: FactRecord| {
        counts.facts += 1;
        emit(ExportRecord::Fact { pending: pending(fact.id.0), fact: fact.into() })
    };
    whole.each_fact(None, |fact| emit_fact(fact.into()))?;
    states.iter().map(FactRecord::of_state).try_for_each(&mut emit_fact)?;
    let mut derived = Vec::new();
    for summary in whole.summaries(None)? {
        let covered =
            summary.covers.iter().filter_map(|&id| whole.fact(id, None).transpose()).collect::<Result<Vec<_>>>()?;
        derived.extend(covered.iter().map(|fact| LinkRecord::covering(summary.id, fact)));
        emit_fact(FactRecord::of_summary(&summary, &Vec::from_iter(&covered)))?;
    }
    let mut emit_link = |link| {
        counts.links += 1;
        emit(ExportRecord::Link(link))
    };
    whole.each_link(|link| emit_link(link.into()))?;
    for scope in whole.scopes()? {
        derived.extend(state_links(&whole.reader(&scope))?.into_iter().map(|one| one.link));
    }
    derived.into_iter().try_for_each(emit_link)?;
    for (key, value) in whole.entries("")?.into_iter().filter(|(key, _)| is_carried(key)) {
        emit(ExportRecord::Ledger { key, value: serde_json::from_str(&value).unwrap_or_default() })?;
    }
    emit(ExportRecord::End(counts)).map(|()| counts)
}

/// Writes one snapshot of every agent and audience. `name` is what errors call the output.
pub fn export(store: &Store, caller: &Caller, output: impl Write, name: &Path, now: Timestamp) -> Result<Exported> {
    caller.administers(&store.config)?;

    let mut output = BufWriter::new(output);
    let emit =
        |record| serde_json::to_writer(&mut output, &record).at(name).and_then(|()| output.write_all(b"\n").at(name));
    let counts = store.read_whole(|whole| each_record(whole, now, emit))?;
    output.flush().at(name).map(|()| counts)
}

/// Writes a file that only its owner can read. An earlier one stays until the new one is complete.
pub fn export_to(store: &Store, caller: &Caller, path: &Path, now: Timestamp) -> Result<Exported> {
    caller.administers(&store.config)?;
    let target = path.canonicalize().or_else(|_| std::path::absolute(path)).at(path)?;
    let brain = store.path.canonicalize().at(&store.path)?;
    if ["", "-wal", "-shm"].iter().any(|end| target == sibling(&brain, end)) {
        return Err(Error::Invalid(format!("{} is the brain itself; name another file", path.display())));
    } else if target.is_dir() {
        return Err(Error::Invalid(format!("{} is a folder; name a file in it", path.display())));
    } else if target.exists() && !target.is_file() {
        return export(store, caller, File::options().write(true).open(path).at(path)?, path, now);
    }
    let mut start = Vec::new();
    if File::open(&target).and_then(|old| old.take(HEADER.len() as u64).read_to_end(&mut start)).is_ok()
        && !HEADER.starts_with(&start)
    {
        return Err(Error::Invalid(format!("{} exists and is not an export; name another file", path.display())));
    }
    let file = tempfile::NamedTempFile::new_in(target.parent().unwrap_or(&target))
        .map_err(|error| std::io::Error::from(error.kind()))
        .at(path)?;
    let counts = export(store, caller, file.as_file(), path, now)?;
    file.as_file().sync_all().at(path)?;
    file.persist(&target).at(path).map(|_| counts)
}
