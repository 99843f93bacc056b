//! The whole memory as JSON Lines. `docs/import.md` describes the format.

use std::{
    collections::{HashMap, HashSet},
    fs::File,
    io::{BufWriter, Read, Write},
    path::Path,
};

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::{
    AtPath, Brain, Caller, Error, Fact, Link, Message, Result,
    store::{Db, Stage, Tombstone},
};

/// Raised only when an older reader would misread a file. New fields and record types leave it.
pub const VERSION: u32 = 1;

/// How every export begins. No other file is written over.
const HEADER: &[u8] = br#"{"type":"causeway""#;

/// How the ledger's keys that belong to the memory begin. The others describe one installation.
const CARRIED: &[&str] = &["briefing:", "review-spent:"];

pub(crate) fn is_carried(key: &str) -> bool {
    CARRIED.iter().any(|start| key.starts_with(start))
}

/// Work that had not been done yet.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Pending {
    Extract,
    Review,
    Dream,
    Rewrite,
}

impl From<Pending> for Stage {
    fn from(pending: Pending) -> Self {
        match pending {
            Pending::Extract => Self::Extract,
            Pending::Review => Self::Review,
            Pending::Dream => Self::Dream,
            Pending::Rewrite => Self::Rewrite,
        }
    }
}

/// One line. They come in this order, so that each finds what it refers to.
#[derive(Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "lowercase", rename_all_fields = "camelCase")]
pub(crate) enum Record {
    Causeway {
        version: u32,
        exported: Timestamp,
    },
    Forgotten(Tombstone),
    Message {
        #[serde(flatten)]
        message: Message,
        last_used: Option<Timestamp>,
        #[serde(default)]
        pending: Vec<Pending>,
    },
    Fact {
        #[serde(flatten)]
        fact: Fact,
        #[serde(default)]
        pending: Vec<Pending>,
    },
    Link(Link),
    Ledger {
        key: String,
        value: serde_json::Value,
    },
    End(Exported),
    #[serde(other)]
    Unknown,
}

#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Exported {
    pub messages: usize,
    pub facts: usize,
    pub links: usize,
    pub forgotten: usize,
}

/// Says which of two kinds of work wait for an item.
fn backlog(db: &Db, kinds: [Pending; 2]) -> Result<impl Fn(i64) -> Vec<Pending>> {
    let items = |kind: Pending| Ok(db.queued(kind.into())?.into_iter().map(|(item, _)| item).collect());
    let queues = kinds.into_iter().map(items).collect::<Result<Vec<HashSet<_>>>>()?;
    Ok(move |item| {
        kinds.into_iter().zip(&queues).filter(|(_, queue)| queue.contains(&item)).map(|(kind, _)| kind).collect()
    })
}

fn each_record(db: &Db, now: Timestamp, mut emit: impl FnMut(Record) -> Result<()>) -> Result<Exported> {
    let tombstones = db.tombstones()?;
    let mut counts = Exported { forgotten: tombstones.len(), ..Exported::default() };
    emit(Record::Causeway { version: VERSION, exported: now })?;
    tombstones.into_iter().map(Record::Forgotten).try_for_each(&mut emit)?;

    let (uses, pending) =
        (db.uses()?.into_iter().collect::<HashMap<_, _>>(), backlog(db, [Pending::Extract, Pending::Review])?);
    db.each_message(|message| {
        counts.messages += 1;
        emit(Record::Message {
            last_used: uses.get(&message.id).copied(),
            pending: pending(db.seq_of(message.id)?),
            message,
        })
    })?;
    let pending = backlog(db, [Pending::Dream, Pending::Rewrite])?;
    db.each_fact(None, |fact| {
        counts.facts += 1;
        emit(Record::Fact { pending: pending(fact.id.0), fact })
    })?;
    db.each_link(|link| {
        counts.links += 1;
        emit(Record::Link(link))
    })?;
    for (key, value) in db.entries("")?.into_iter().filter(|(key, _)| is_carried(key)) {
        emit(Record::Ledger { key, value: serde_json::from_str(&value).unwrap_or_default() })?;
    }
    emit(Record::End(counts)).map(|()| counts)
}

impl Brain {
    /// Writes one snapshot of every agent and audience. `name` is what errors call the output.
    pub fn export(&self, caller: &Caller, output: impl Write, name: &Path, now: Timestamp) -> Result<Exported> {
        caller.administers(&self.config)?;
        // A full disk must not keep anyone from taking their memory elsewhere.
        if let Err(error) = self.save_pending() {
            log::warn!("the export lacks the turns that wait for the disk: {error}");
        }
        let mut output = BufWriter::new(output);
        let emit = |record| {
            serde_json::to_writer(&mut output, &record).at(name).and_then(|()| output.write_all(b"\n").at(name))
        };
        let counts = self.read(|access| each_record(access.db, now, emit))?;
        output.flush().at(name).map(|()| counts)
    }

    /// Writes a file that only its owner can read. An earlier one stays until the new one is complete.
    pub fn export_to(&self, caller: &Caller, path: &Path, now: Timestamp) -> Result<Exported> {
        caller.administers(&self.config)?;
        let target = path.canonicalize().or_else(|_| std::path::absolute(path)).at(path)?;
        let brain = self.path.canonicalize().at(&self.path)?;
        if ["", "-wal", "-shm"].iter().any(|end| target == crate::store::sibling(&brain, end)) {
            return Err(Error::Invalid(format!("{} is the brain itself; name another file", path.display())));
        } else if target.is_dir() {
            return Err(Error::Invalid(format!("{} is a folder; name a file in it", path.display())));
        } else if target.exists() && !target.is_file() {
            return self.export(caller, File::options().write(true).open(path).at(path)?, path, now);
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
        let counts = self.export(caller, file.as_file(), path, now)?;
        file.as_file().sync_all().at(path)?;
        file.persist(&target).at(path).map(|_| counts)
    }
}
