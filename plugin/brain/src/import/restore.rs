//! Takes the records of our own export. A file can be edited, so they are masked and checked like any
//! other input, and nothing that the brain already holds is overwritten.

use jiff::Timestamp;

use super::{Intake, Skip, Summary, intake::cost};
use crate::{
    Config, Draft, Error, Fact, Link, Message, Place, Result, Role, Statement,
    brain::Transaction,
    capture::{Setting, admit},
    export::{self, Pending},
    gate, guardian,
    store::{Admission, Stage, Tombstone},
    text,
};

/// In the ledger while an export goes into a brain that had no facts, so that resuming does the same.
const RESTORING: &str = "restoring";
const RESTORED: Admission = Admission { twin_within: None, review: false, skip_extraction: true };

impl Intake<'_> {
    /// Whether the export's facts meet others here, and so must pass the gate again.
    pub(super) fn begin_restore(&mut self, exported: Timestamp) -> Result<bool> {
        self.flush()?;
        let is_merging =
            self.brain.read(|access| Ok(access.db.has_facts()? && access.db.entry(RESTORING)? != Some(exported)))?;
        if !is_merging {
            self.write(0, move |access, _| access.db.put_entry(RESTORING, &exported))?;
        }
        Ok(is_merging)
    }

    pub(super) fn end_restore(&mut self) -> Result<()> {
        self.write(0, |access, _| access.db.delete_entry(RESTORING))
    }

    /// A file cannot erase what is here. It only keeps what is absent from coming in.
    pub(super) fn restore_tombstones(&mut self, mut tombstones: Vec<Tombstone>) -> Result<()> {
        let brain = self.brain;
        self.write(tombstones.len() * 100, move |access, _| {
            let known =
                tombstones.iter().map(|tombstone| access.db.has_or_forgot(tombstone.id)).collect::<Result<Vec<_>>>()?;
            let mut known = known.into_iter();
            tombstones.retain(|_| known.next() == Some(false));
            if !tombstones.is_empty() {
                guardian::list_forgotten(&brain.path, tombstones.iter().copied())?;
            }
            tombstones.iter().try_for_each(|tombstone| access.db.put_tombstone(tombstone))
        })?;
        self.flush()
    }

    pub(super) fn restore_message(
        &mut self,
        given: Message,
        last_used: Option<Timestamp>,
        pending: Vec<Pending>,
    ) -> Result<()> {
        let is_other = self.chosen_agent().is_some_and(|agent| agent != given.origin.agent);
        if self.skips(Skip::OtherAgent, is_other) || self.is_too_old(given.time) {
            return Ok(());
        }
        let message = checked(self.config(), given)?;
        let (is_forgotten, is_known) = self.brain.read(|access| {
            let is_forgotten =
                access.db.is_forgotten_turn(message.turn)? || access.db.is_forgotten(&message, Some(message.time))?;
            Ok((is_forgotten, access.db.knows(&message, RESTORED)?))
        })?;
        if self.skips(Skip::Forgotten, is_forgotten) {
            return Ok(());
        }
        *(if is_known { &mut self.summary.duplicates } else { &mut self.summary.added }) += 1;
        self.write(cost(&message), move |access, _| {
            if access.db.add_message(&message, RESTORED)?
                && message.trusted
                && matches!(message.role, Role::User | Role::Assistant)
            {
                let seq = access.db.seq_of(message.id)?;
                for stage in
                    pending.into_iter().map(Stage::from).filter(|stage| matches!(stage, Stage::Extract | Stage::Review))
                {
                    access.db.enqueue(stage, seq, (stage == Stage::Extract).then_some(Timestamp::UNIX_EPOCH))?;
                }
            }
            last_used.map_or(Ok(()), |time| access.db.put_use(message.id, time))
        })
    }

    pub(super) fn restore_fact(&mut self, mut fact: Fact, pending: Vec<Pending>, is_merging: bool) -> Result<()> {
        within_one("confidence", fact.confidence)?;
        let Statement { text, quote, cause, effect, intent, key, value, subject, tags, .. } = &mut fact.statement;
        let optional = [cause, effect, intent, key, value]
            .into_iter()
            .flatten()
            .chain(subject.iter_mut().map(|subject| &mut subject.name));
        text::mask_together("", [text, quote, &mut fact.speaker].into_iter().chain(optional).chain(tags));
        let config = self.config();
        self.write(fact.text.len(), move |access, summary| {
            if access.db.fact(fact.id, None)?.is_some() {
                return Ok(());
            }
            let Some(evidence) = evidence(access, &mut fact)? else {
                summary.skip(Skip::NoEvidence, 1);
                return Ok(());
            };
            if is_merging && fact.is_current() && fact.kind.is_spoken() {
                let id = fact.id;
                summary.facts += usize::from(gate::commit(&access.view(&config.scope(&evidence.origin)), fact)? == id);
                return Ok(());
            }
            access.db.put_fact(&fact)?;
            summary.facts += 1;
            if !pending.contains(&Pending::Dream) {
                access.db.dequeue(Stage::Dream, fact.id.0)?;
            }
            if pending.contains(&Pending::Rewrite) {
                access.db.enqueue(Stage::Rewrite, fact.id.0, None)
            } else {
                Ok(())
            }
        })
    }

    pub(super) fn restore_link(&mut self, link: Link) -> Result<()> {
        within_one("strength", link.strength)?;
        self.write(0, move |access, summary: &mut Summary| {
            let is_new = access.db.put_link(&link)?;
            summary.links += usize::from(is_new);
            let is_like = |known: &Link| (known.to, known.relation) == (link.to, link.relation);
            summary
                .skip(Skip::NoEvidence, usize::from(!is_new && !access.db.links_from(link.from)?.iter().any(is_like)));
            Ok(())
        })
    }

    pub(super) fn restore_entry(&mut self, key: String, value: serde_json::Value) -> Result<()> {
        if !export::is_carried(&key) || text::mask(&value.to_string()) != value.to_string() {
            return Err(Error::Invalid(format!("the ledger entry {key:?} is not one that an export carries")));
        }
        self.write(0, move |access, _| match access.db.entry::<serde_json::Value>(&key)? {
            Some(_) => Ok(()),
            None => access.db.put_entry(&key, &value),
        })
    }
}

fn within_one(field: &str, value: f32) -> Result<()> {
    if (0.0..=1.0).contains(&value) {
        Ok(())
    } else {
        Err(Error::Invalid(format!("{field}: {value} is not between 0 and 1")))
    }
}

/// The message as capture would have made it, under its own ids.
fn checked(config: &Config, given: Message) -> Result<Message> {
    let Message { id, origin, project, session, turn, time, role, speaker, trusted, opaque, source, source_id, text } =
        given;
    // The store tells places apart by which names are empty, so an empty one would change the audience.
    let is_named = match &origin.place {
        Place::Local => true,
        Place::Direct { channel, .. } => !channel.is_empty(),
        Place::Group { channel, chat, .. } => !channel.is_empty() && !chat.is_empty(),
    };
    if !is_named || origin.agent.is_empty() {
        return Err(Error::Invalid("origin: its agent, channel or chat is empty".into()));
    }
    if text.chars().nth(crate::MESSAGE_LIMIT).is_some() {
        return Err(Error::TooLarge {
            what: format!("message {id}"),
            limit: format!("{} characters", crate::MESSAGE_LIMIT),
        });
    }
    let mut config = std::borrow::Cow::Borrowed(config);
    if role == Role::Tool && text.len() > config.tools.stored_chars {
        config.to_mut().tools.stored_chars = text.len();
    }
    let draft = Draft { role, speaker, text, time, trusted: trusted && role != Role::Tool, opaque, source_id };
    let setting = Setting {
        origin: &origin,
        project: project.as_deref(),
        session: &session,
        source: &source,
        within: "",
        after: "",
    };
    let message = admit(&config, setting, vec![draft]).pop().ok_or_else(|| super::fields::missing("text"))?;
    Ok(Message { id, turn, ..message })
}

/// Keeps the evidence that is here, and returns a message that bears the fact out.
fn evidence(access: &Transaction, fact: &mut Fact) -> Result<Option<Message>> {
    let found = fact.sources().filter_map(|id| access.db.message(id).transpose()).collect::<Result<Vec<_>>>()?;
    let is_whole = found.len() == fact.evidence.len();
    fact.evidence = found.iter().map(|message| crate::Evidence { time: message.time, message: message.id }).collect();
    fact.evidence.sort();
    let is_quoted = |message: &Message| !fact.quote.is_empty() && message.text.contains(&fact.quote);
    // A summary quotes no one, and may hold the words of any message that it rests on.
    Ok(found
        .into_iter()
        .find(|message| message.trusted && if fact.kind.is_spoken() { is_quoted(message) } else { is_whole }))
}
