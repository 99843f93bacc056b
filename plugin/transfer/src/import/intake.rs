//! Where importers put what they read. It applies the filters, leaves out what is known or was
//! forgotten, and writes in short transactions, so that a live turn never waits long.

use std::{collections::HashSet, path::Path};

use causeway_core::{Access, AtPath, Caller, Config, Error, Message, Origin, Result, Role, text};
use causeway_learn::{Draft, Inbox, MESSAGE_LIMIT, Provenance, Turn, admit, on_record, store_in_order};
use causeway_store::{Admission, Store, WholeWriter};
use causeway_wire::{Import, Imported, MIN_LENGTH, MIN_TURNS, Skip};
use globset::{GlobBuilder, GlobSet};
use jiff::{SignedDuration, Timestamp, tz::TimeZone};
use serde::de::DeserializeOwned;

use super::{
    Watcher,
    input::Input,
    records::{parse, records},
    report::note_broken,
};

/// What one transaction may hold, in bytes of text.
const BATCH: usize = 256 << 10;
/// What a row costs besides its text, in the same unit.
const ROW: usize = 1 << 10;
/// The same words at the same moment are one message, whichever file they come from.
const CHAT: Admission = Admission { twin_within: Some(SignedDuration::ZERO), review: false, skip_extraction: false };

type Work<'a> = Box<dyn FnOnce(&WholeWriter, &mut Imported) -> Result<()> + 'a>;

/// Messages that follow one another, and are never edited.
pub(super) struct Dialogue<'a> {
    /// The namespace of its ids.
    pub source: &'a str,
    pub session: &'a str,
    pub project: Option<&'a str>,
    pub drafts: Vec<Draft>,
}

pub struct Intake<'a> {
    pub(super) inbox: &'a Inbox,
    pub(super) store: &'a Store,
    pub(super) request: &'a Import,
    pub(super) watcher: &'a dyn Watcher,
    pub(super) origin: Origin,
    pub(super) now: Timestamp,
    pub(super) imported: Imported,
    /// The documents that have writes waiting.
    pub(super) unwritten: HashSet<String>,
    excluded: GlobSet,
    waiting: Vec<Work<'a>>,
    waiting_size: usize,
    /// How many records of the present file have been read.
    records_read: usize,
}

impl<'a> Intake<'a> {
    pub(super) fn new(
        inbox: &'a Inbox,
        agent: &str,
        request: &'a Import,
        watcher: &'a dyn Watcher,
        now: Timestamp,
    ) -> Result<Self> {
        let invalid = |error: globset::Error| Error::Invalid(format!("exclude: {error}"));
        let mut excluded = GlobSet::builder();
        for pattern in &request.exclude {
            let pieces: Vec<_> = pattern.split('*').filter(|piece| !piece.is_empty()).collect();
            let anywhere = if pieces.is_empty() { pattern.clone() } else { format!("*{}*", pieces.join("*")) };
            excluded.add(GlobBuilder::new(&anywhere).case_insensitive(true).build().map_err(invalid)?);
        }
        Ok(Self {
            origin: Origin::local(request.agent.as_deref().unwrap_or(agent)),
            imported: Imported { dry_run: request.dry_run, ..Imported::default() },
            excluded: excluded.build().map_err(invalid)?,
            unwritten: HashSet::new(),
            waiting: Vec::new(),
            waiting_size: 0,
            records_read: 0,
            store: &inbox.store,
            inbox,
            request,
            watcher,
            now,
        })
    }

    /// The agent that the user chose, if any.
    pub fn chosen_agent(&self) -> Option<&'a str> {
        self.request.agent.as_deref()
    }

    pub fn config(&self) -> &'a Config {
        &self.store.config
    }

    pub(super) fn zone(&self) -> &'a TimeZone {
        &self.store.zone
    }

    pub fn skip(&mut self, why: Skip, count: usize) {
        self.imported.skip(why, count);
    }

    /// Skips one thing if it must, and says whether it did.
    pub fn skips(&mut self, why: Skip, must: bool) -> bool {
        self.skip(why, must.into());
        must
    }

    pub fn excludes(&mut self, title: &str) -> bool {
        self.skips(Skip::Excluded, !title.is_empty() && self.excluded.is_match(title))
    }

    /// The folders above the one that was named count only for a pattern that names them all.
    pub(super) fn excludes_path(&mut self, path: &Path, below: &Path) -> bool {
        let is_named =
            self.request.exclude.iter().any(|pattern| Path::new(pattern).is_absolute() && path.starts_with(pattern));
        self.skips(Skip::Excluded, is_named || self.excluded.is_match(Path::new("/").join(below)))
    }

    pub(super) fn is_too_old(&mut self, time: Timestamp) -> bool {
        self.skips(Skip::TooOld, self.request.since.is_some_and(|since| time < since.start(self.zone())))
    }

    pub fn is_stopped(&mut self) -> bool {
        self.imported.interrupted |= self.watcher.wants_stop();
        self.imported.interrupted
    }

    /// Starts on a file. False if there have been enough.
    pub(super) fn begin(&mut self, format: &'static str) -> bool {
        if self.skips(
            Skip::OverMaxFiles,
            self.request.max_files.is_some_and(|most| self.imported.files.values().sum::<usize>() >= most),
        ) {
            return false;
        }
        *self.imported.files.entry(format).or_default() += 1;
        self.records_read = 0;
        true
    }

    /// Counts one more record of the present file. False if the reading must end before it.
    pub fn takes_record(&mut self) -> bool {
        self.records_read += 1;
        let past = self.request.max_lines.map_or(0, |most| self.records_read.saturating_sub(most));
        self.skip(Skip::OverMaxLines, usize::from(past == 1));
        past == 0 && !self.is_stopped()
    }

    /// Notes a fault of the input and goes on. A fault of the brain ends the import.
    pub fn report(&mut self, file: &Path, place: Option<String>, outcome: Result<()>) -> Result<()> {
        let cause = match outcome {
            Err(Error::File { path, cause }) if path == file => cause.to_string(),
            Err(error @ (Error::Invalid(_) | Error::TooLarge { .. })) => error.to_string(),
            other => return other,
        };
        note_broken(&mut self.imported, &file.display().to_string(), place, &cause);
        Ok(())
    }

    /// Visits a JSON file's records, which may stand in an array under one of the `wrappers` keys.
    /// True if all of them were read and none was broken.
    pub fn each_record<T: DeserializeOwned>(
        &mut self,
        input: Input,
        wrappers: &'static [&'static str],
        mut visit: impl FnMut(&mut Self, T) -> Result<()>,
    ) -> Result<bool> {
        let (path, broken) = (input.path.clone(), self.imported.broken);
        let mut records = records(input, wrappers);
        loop {
            let record = match records.next().at(&path) {
                Ok(Some(record)) if self.takes_record() => record,
                Ok(rest) => return Ok(rest.is_none() && self.imported.broken == broken),
                Err(error) => return self.report(&path, None, Err(error)).map(|()| false),
            };
            let outcome = record.bytes.and_then(|bytes| parse(&bytes)).and_then(|parsed| visit(self, parsed));
            self.report(&path, Some(record.place), outcome)?;
        }
    }

    /// Whether a conversation of a chat export passes the filters.
    pub(super) fn wants_chat(&mut self, title: &str, drafts: &[Draft]) -> bool {
        let turns = drafts.iter().filter(|draft| draft.role == Role::User).count();
        let length: usize = drafts.iter().map(|draft| text::width(&draft.text)).sum();
        let Import { keep_all, min_turns, min_length, .. } = *self.request;
        !(self.excludes(title)
            || self.skips(Skip::FewTurns, !keep_all && turns < min_turns.unwrap_or(MIN_TURNS))
            || self.skips(Skip::TooShort, !keep_all && length < min_length.unwrap_or(MIN_LENGTH)))
    }

    pub(super) fn conversation(&mut self, Dialogue { source, session, project, drafts }: Dialogue) -> Result<()> {
        let is_long =
            |draft: &Draft| draft.text.len() > MESSAGE_LIMIT && draft.text.chars().nth(MESSAGE_LIMIT).is_some();
        let (long, drafts): (Vec<_>, Vec<_>) = drafts.into_iter().partition(is_long);
        let (source, session) = (text::mask(source), text::mask(session));
        let provenance =
            Provenance { origin: &self.origin, project, session: &session, source: &source, within: &session };
        let mut messages = admit(&self.store.config, provenance, on_record(drafts));
        messages.retain(|message| !self.is_too_old(message.time));
        let mut fresh = Vec::new();
        self.store.read_whole(|whole| {
            for message in messages {
                let is_forgotten =
                    whole.is_forgotten_turn(message.turn)? || whole.is_forgotten(&message, Some(message.time))?;
                match self.skips(Skip::Forgotten, is_forgotten) {
                    true => {}
                    false if whole.knows(&message, CHAT)? => self.imported.duplicates += 1,
                    false => fresh.push(message),
                }
            }
            Ok(())
        })?;
        for turn in fresh.chunk_by(|one, next| one.turn == next.turn) {
            self.imported.added += turn.len();
            let mut turn = turn.to_vec();
            self.write(turn.iter().map(cost).sum(), move |whole, imported| {
                let repeated = store_in_order(whole, &mut turn, CHAT)?.duplicates;
                (imported.added, imported.duplicates) = (imported.added - repeated, imported.duplicates + repeated);
                Ok(())
            })?;
        }
        long.first().map_or(Ok(()), |long| {
            let what = format!("message {:?}", long.source_id.as_deref().unwrap_or_default());
            Err(Error::TooLarge { what, limit: format!("{MESSAGE_LIMIT} characters") })
        })
    }

    /// Takes turns from the host's own records, with the audience that each had. `is_key_lost` if their session is a guess.
    pub fn transcript(&mut self, turns: Vec<(Caller, Turn)>, is_key_lost: bool) -> Result<()> {
        let (mut batch, mut size, mut secrets) = (Vec::new(), 0, text::Secrets::default());
        let mut turns = turns.into_iter().peekable();
        while let Some((mut caller, mut turn)) = turns.next() {
            let Caller { origin, session, .. } = &caller;
            // The turn in which the agent turns memory off begins before the pause.
            let times = turn.drafts.first().into_iter().chain(turn.drafts.last()).map(|draft| draft.time);
            let was_paused = self.store.read_whole(|whole| {
                let at = |time| match is_key_lost && origin.chat().is_none() {
                    true => whole.was_any_session_paused(&origin.agent, time),
                    false => whole.was_paused(&causeway_store::Chat::of(origin, session), time),
                };
                Ok(times.map(at).collect::<Result<Vec<_>>>()?.contains(&true))
            })?;
            let is_private = self.skips(Skip::Private, caller.access != Access::Write || was_paused);
            let left_out = turn.drafts.extract_if(.., |draft| is_private || self.is_too_old(draft.time)).collect();
            if turn.drafts.is_empty() {
                // It is read only for the secrets that a later turn may repeat.
                (caller.access, turn.drafts) = (Access::Read, left_out);
            } else {
                turn.drafts
                    .iter()
                    .filter(|draft| draft.role == Role::User)
                    .for_each(|draft| self.watcher.prompt(&draft.text));
            }
            size += turn.drafts.iter().map(|draft| ROW + draft.text.len()).sum::<usize>();
            batch.push((caller, turn));
            if size >= BATCH || turns.peek().is_none() {
                let outcome =
                    self.inbox.capture_transcript(std::mem::take(&mut batch), &mut secrets, self.request.dry_run)?;
                self.imported.added += outcome.captured.len();
                self.imported.duplicates += outcome.duplicates;
                size = 0;
                if self.is_stopped() {
                    break;
                }
            }
        }
        Ok(())
    }

    /// Queues a write. A dry run drops it.
    pub(super) fn write(
        &mut self,
        size: usize,
        work: impl FnOnce(&WholeWriter, &mut Imported) -> Result<()> + 'a,
    ) -> Result<()> {
        if !self.request.dry_run {
            self.waiting.push(Box::new(work));
            self.waiting_size += size.max(ROW);
        }
        if self.waiting_size >= BATCH { self.flush() } else { Ok(()) }
    }

    pub(super) fn flush(&mut self) -> Result<()> {
        self.waiting_size = 0;
        self.unwritten.clear();
        if !self.waiting.is_empty() {
            self.store
                .write_whole(|whole| self.waiting.drain(..).try_for_each(|work| work(whole, &mut self.imported)))?;
        }
        Ok(())
    }

    pub(super) fn finish(mut self) -> Result<Imported> {
        self.flush()?;
        self.store.wake();
        Ok(self.imported)
    }
}

pub(super) fn cost(message: &Message) -> usize {
    ROW + message.text.len()
}
