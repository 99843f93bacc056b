//! Erases turns, all that was derived from them, and their bytes.

mod erase;
mod preview;
mod remask;
mod request;

use std::collections::BTreeSet;

pub(crate) use erase::{bury, erase, phrase_tombstones, tombstones};
pub use preview::Repeat;
pub(crate) use request::Erased;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::{
    Audience, Brain, Caller, Error, FactId, Message, MessageId, Moment, Place, Result, Role,
    audience::Scope,
    brain::Transaction,
    guardian,
    health::Area,
    shelf::View,
    store::{Db, FileLock},
};

/// Set from the erasing transaction until the bytes are gone everywhere, so that a crash cannot skip that.
const SCRUB_DUE: &str = "scrub-due";

/// Several selectors narrow each other.
#[derive(Debug, Default, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub struct Forget {
    #[serde(default)]
    pub ids: Vec<String>,
    pub session: Option<String>,
    /// A speaker's name, or `channel:senderId`.
    pub person: Option<String>,
    pub since: Option<Moment>,
    pub until: Option<Moment>,
    #[serde(default)]
    pub dry_run: bool,
    /// The agent asks, in a turn that will itself be captured.
    #[serde(skip)]
    pub is_in_turn: bool,
}

#[derive(Debug, Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Forgotten {
    pub dry_run: bool,
    pub turns: usize,
    pub messages: usize,
    pub facts: usize,
    pub ids: Vec<MessageId>,
    /// In a dry run, the start of the first messages that the caller may read.
    pub preview: Vec<String>,
    /// In a dry run, each fact that goes.
    pub lost_facts: Vec<String>,
    /// The earlier values that hold again.
    pub revived: Vec<String>,
    /// Later messages that repeat the words. They stay, unless their ids are added.
    pub repeats: Vec<Repeat>,
    /// Copies that may still hold the text.
    pub unreachable: Vec<String>,
}

pub(crate) fn is_scrub_due(db: &Db) -> Result<bool> {
    Ok(db.entry::<bool>(SCRUB_DUE)?.is_some() || is_mask_due(db)?)
}

pub(crate) fn is_mask_due(db: &Db) -> Result<bool> {
    Ok(db.entry::<bool>(remask::MASK_DUE)?.is_some())
}

impl Brain {
    pub fn forget(&self, caller: &Caller, request: &Forget, now: Timestamp) -> Result<Forgotten> {
        let scope = caller.writes(&self.config)?;
        let Forget { ids, session, person, since, until, dry_run, is_in_turn } = request;
        if ids.is_empty() && session.is_none() && person.is_none() && since.is_none() && until.is_none() {
            return Err(Error::Invalid("say what to forget: ids, session, person, since or until".into()));
        }
        if !dry_run {
            // A turn that still waits in RAM would be stored afterwards.
            self.save_pending()?;
        }
        let mut outcome = Forgotten { dry_run: *dry_run, ..Forgotten::default() };
        self.read(|access| {
            let messages = self.select(access, caller, &scope, request)?;
            outcome.count(&messages);
            let view = access.view(&scope);
            self.erased.note(&view, &caller.session, if *is_in_turn { &messages } else { &[] })?;
            outcome.foresee(&view, &messages)
        })?;
        if !dry_run {
            // The answer must not be one more copy.
            (outcome.preview, outcome.lost_facts) = Default::default();
            outcome.repeats.iter_mut().for_each(|repeat| repeat.text.clear());
            self.write(|access| {
                let messages = self.select(access, caller, &scope, request)?;
                outcome.count(&messages);
                if !messages.is_empty() {
                    guardian::list_forgotten(&self.path, messages.iter().flat_map(tombstones))?;
                    outcome.facts = bury(access, &self.config, &messages)?;
                }
                Ok(())
            })?;
        }
        outcome.unreachable = self.unreachable(scope.audience == Audience::Owner);
        if !dry_run && let Err(error) = self.health.track(Area::Guardian, self.scrub_if_due(now)) {
            outcome.unreachable.push(format!(
                "for now, freed space in the brain, its backups and the vault ({error}); this is tried again"
            ));
        }
        self.worker.wake();
        Ok(outcome)
    }

    /// Whole turns, with the messages that match and all that was said around them.
    fn select(&self, access: &Transaction, caller: &Caller, scope: &Scope, request: &Forget) -> Result<Vec<Message>> {
        let is_person = |message: &Message, person: &str| {
            message.origin.identity().as_deref() == Some(person)
                || (message.role == Role::User && message.speaker.to_lowercase() == person.to_lowercase())
        };
        // In a shared chat, one member cannot erase another's words. The owner can.
        let own = match &caller.origin.place {
            Place::Group { channel, sender, .. } => {
                let alone = Place::Direct { channel: channel.clone(), sender: sender.clone() };
                caller.origin.identity().filter(|_| self.config.audience(&alone) != Audience::Owner)
            }
            _ => None,
        };
        let matches = |message: &Message| {
            request.session.as_ref().is_none_or(|session| message.session == *session)
                && request.person.as_deref().is_none_or(|person| is_person(message, person))
                && crate::period::between(message.time, request.since, request.until, &self.zone)
        };
        // The owner can erase a person or a session in any audience of the agent, without reading it.
        let names_sender = request.person.as_ref().is_some_and(|person| person.contains(':'));
        let reaches_all =
            scope.audience == Audience::Owner && (names_sender || request.session.is_some()) && request.ids.is_empty();
        let scopes = access.scopes()?;
        let others = scopes.iter().filter(|other| reaches_all && *other != scope && other.agent == scope.agent);
        let mut selected = Vec::new();
        for other in [scope].into_iter().chain(others) {
            let view = access.view(other);
            let mut found = Vec::new();
            if request.ids.is_empty() {
                view.each_message_between(Timestamp::MIN..=Timestamp::MAX, |message| {
                    found.extend(Some(message).filter(matches));
                    true
                })?;
            }
            for id in &request.ids {
                found.extend(named(&view, id)?.into_iter().filter(matches));
            }
            let count = found.len();
            found.retain(|message| own.is_none() || message.origin.identity() == own);
            if found.len() < count && !request.ids.is_empty() {
                return Err(Error::Denied("in a shared chat you can only forget your own turns".into()));
            }
            for turn in found.iter().map(|message| message.turn).collect::<BTreeSet<_>>() {
                selected.extend(view.turn(turn)?);
            }
            // Many senders can share a session. If it is the owner's too, the owner's part is meant.
            if other == scope && !names_sender && !selected.is_empty() {
                break;
            }
        }
        selected.sort_by_key(|message| message.time);
        Ok(selected)
    }

    /// Takes erased text out of the file, its log, the backups and the vault. False if there was none.
    pub(crate) fn scrub_if_due(&self, now: Timestamp) -> Result<bool> {
        Ok(self.read(|access| is_scrub_due(access.db))? && self.watch(self.scrub(&self.upkeep_lock()?, now))?)
    }

    /// The lock keeps out a backup that began before the text was erased.
    pub(crate) fn scrub(&self, _upkeep: &FileLock, now: Timestamp) -> Result<bool> {
        if self.read(|access| is_mask_due(access.db))? {
            self.write(|access| remask::remask(access.db))?;
        }
        let buried = |db: &Db| Ok(is_scrub_due(db)?.then_some(db.tombstones()?.len()));
        let Some(before) = self.read(|access| buried(access.db))? else { return Ok(false) };
        // Each is tried even if another fails.
        let steps = [self.attached()?.store.scrub(), self.renew_backups(), self.purge_vaults(now)];
        steps.into_iter().collect::<Result<()>>()?;
        self.write(
            |access| if buried(access.db)? == Some(before) { access.db.delete_entry(SCRUB_DUE) } else { Ok(()) },
        )?;
        Ok(true)
    }

    fn unreachable(&self, is_owner: bool) -> Vec<String> {
        let mut copies = vec![
            "the host's own transcripts, logs and trajectory records".to_owned(),
            "MEMORY.md and other notes in the workspace, files that were imported or exported, and backups that you keep elsewhere".to_owned(),
            "the threads that a coding agent keeps for itself, as Claude CLI and Codex do, with the memory that was recalled into them".to_owned(),
            "the chat service and the model providers".to_owned(),
        ];
        let files = self.config.record.iter().cloned().chain(guardian::set_aside(&self.path));
        copies.extend(files.filter(|_| is_owner).map(|path| path.display().to_string()));
        copies
    }
}

/// The messages that an id stands for. An id that is already gone names none.
fn named(view: &View, id: &str) -> Result<Vec<Message>> {
    let ids: Vec<MessageId> = match (id.parse(), id.parse::<FactId>()) {
        (Ok(message), _) => vec![message],
        (_, Ok(fact)) => match view.graph()?.get(fact) {
            Some(fact) if !fact.kind.is_spoken() && fact.evidence.len() > 1 => {
                return Err(Error::Invalid(format!(
                    "{id} is a summary of many turns; forget the facts that it covers"
                )));
            }
            fact => fact.into_iter().flat_map(|fact| fact.sources()).collect(),
        },
        _ => return Err(Error::Invalid(format!("{id:?} is not an id as search shows them, such as m-0123456789abcd"))),
    };
    ids.into_iter().filter_map(|id| view.message(id).transpose()).collect()
}
