//! Takes the records of our own export. A file can be edited, so they are masked and checked like any
//! other input, and nothing that the brain already holds is overwritten.

use causeway_core::{
    Author, Basis, Config, Error, Evidence, Fact, Link, Message, MessageId, Operation, Place, Quote, Relation, Result,
    Role, State, Summary, Tombstone, text,
};
use causeway_learn::{Draft, MESSAGE_LIMIT, Provenance, admit, reconcile};
use causeway_store::{Admission, Stage, WholeReader};
use causeway_wire::{Imported, Skip};
use jiff::Timestamp;

use super::intake::{Intake, cost};
use crate::export::{PendingWork, is_carried};

/// In the ledger while an export goes into a brain that had no facts, so that resuming does the same.
const RESTORING: &str = "restoring";
const RESTORED: Admission = Admission { twin_within: None, review: false, skip_extraction: true };

impl Intake<'_> {
    /// Whether the export's facts meet others here, and so must be reconciled with them.
    pub(super) fn begin_restore(&mut self, exported: Timestamp) -> Result<bool> {
        self.flush()?;
        let is_merging =
            self.store.read_whole(|whole| Ok(whole.has_facts()? && whole.entry(RESTORING)? != Some(exported)))?;
        if !is_merging {
            self.write(0, move |whole, _| whole.put_entry(RESTORING, &exported))?;
        }
        Ok(is_merging)
    }

    pub(super) fn end_restore(&mut self) -> Result<()> {
        self.write(0, |whole, _| whole.delete_entry(RESTORING))
    }

    /// A file cannot erase what is here. It only keeps what is absent from coming in.
    pub(super) fn restore_tombstones(&mut self, mut tombstones: Vec<Tombstone>) -> Result<()> {
        let store = self.store;
        self.write(tombstones.len() * 100, move |whole, _| {
            let known =
                tombstones.iter().map(|tombstone| whole.has_or_forgot(tombstone.id)).collect::<Result<Vec<_>>>()?;
            let mut known = known.into_iter();
            tombstones.retain(|_| known.next() == Some(false));
            if !tombstones.is_empty() {
                store.list_forgotten(tombstones.iter().copied())?;
            }
            tombstones.iter().try_for_each(|tombstone| whole.put_tombstone(tombstone))
        })?;
        self.flush()
    }

    pub(super) fn restore_message(
        &mut self,
        given: Message,
        last_used: Option<Timestamp>,
        vetoes: Vec<std::ops::Range<usize>>,
        pending: Vec<PendingWork>,
    ) -> Result<()> {
        let is_other = self.chosen_agent().is_some_and(|agent| agent != given.origin.agent);
        if self.skips(Skip::OtherAgent, is_other) || self.is_too_old(given.time) {
            return Ok(());
        }
        let message = checked(self.config(), given)?;
        let (is_forgotten, is_known) = self.store.read_whole(|whole| {
            let is_forgotten =
                whole.is_forgotten_turn(message.turn)? || whole.is_forgotten(&message, Some(message.time))?;
            Ok((is_forgotten, whole.knows(&message, RESTORED)?))
        })?;
        if self.skips(Skip::Forgotten, is_forgotten) {
            return Ok(());
        }
        *(if is_known { &mut self.imported.duplicates } else { &mut self.imported.added }) += 1;
        self.write(cost(&message), move |whole, imported| {
            let is_new = whole.add_message(&message, RESTORED)?;
            // The export lists it as a fact too.
            imported.facts += usize::from(is_new && State::of(&message).is_some());
            if is_new && message.trusted && matches!(message.role, Role::User | Role::Assistant) {
                let seq = whole.seq_of(message.id)?;
                for stage in
                    pending.into_iter().map(Stage::from).filter(|stage| matches!(stage, Stage::Extract | Stage::Review))
                {
                    whole.enqueue(stage, seq, (stage == Stage::Extract).then_some(Timestamp::UNIX_EPOCH))?;
                }
            }
            let mut vetoes = vetoes.into_iter().filter(|span| message.text.get(span.clone()).is_some());
            vetoes.try_for_each(|span| whole.put_veto(message.id, span))?;
            last_used.map_or(Ok(()), |time| whole.put_use(message.id, time))
        })
    }

    pub(super) fn restore_fact(&mut self, mut fact: Fact, pending: Vec<PendingWork>, is_merging: bool) -> Result<()> {
        within_one("confidence", fact.confidence)?;
        if fact.weight.is_some_and(|weight| !(1..=3).contains(&weight)) {
            return Err(Error::Invalid("weight: it is not 1, 2 or 3".into()));
        }
        text::mask_together(fact.texts_mut());
        self.write(fact.text.len(), move |whole, imported| {
            if whole.fact(fact.id, None)?.is_some() {
                return Ok(());
            }
            let Some(evidence) = evidence(whole, &mut fact)? else {
                imported.skip(Skip::NoEvidence, 1);
                return Ok(());
            };
            let (scope, id, is_merged) = (whole.scope_of(&evidence), fact.id, is_merging && fact.is_current());
            let is_untidy = pending.contains(&PendingWork::Tidy);
            let operation = if is_merged { Operation::Merge(fact) } else { Operation::Restore(fact) };
            imported.facts += usize::from(reconcile(&whole.writer(&scope), Author::Import, operation)? == [id]);
            if is_untidy {
                whole.writer(&scope).offer_fact(id)?;
            }
            if is_merged || pending.contains(&PendingWork::Dream) {
                Ok(())
            } else {
                whole.dequeue(Stage::Dream, id.0).map(drop)
            }
        })
    }

    /// It may hold the words of any of its facts, so it comes only with all of them.
    pub(super) fn restore_summary(&mut self, mut summary: Summary, pending: Vec<PendingWork>) -> Result<()> {
        text::mask_together(summary.texts_mut());
        self.write(summary.text.len(), move |whole, imported| {
            if whole.summary(summary.id)?.is_some() {
                return Ok(());
            }
            if summary.covers.is_empty() || !whole.put_summary(&summary)? {
                imported.skip(Skip::NoEvidence, 1 + summary.covers.len());
                return Ok(());
            }
            imported.facts += 1;
            imported.links += summary.covers.len();
            if pending.contains(&PendingWork::Rewrite) {
                whole.enqueue(Stage::Rewrite, summary.id.0, None)
            } else {
                Ok(())
            }
        })
    }

    pub(super) fn restore_link(&mut self, link: Link) -> Result<()> {
        within_one("strength", link.strength)?;
        self.write(0, move |whole, imported: &mut Imported| {
            let is_like = |known: &Link| (known.to, known.relation) == (link.to, link.relation);
            if whole.links_from(link.from)?.iter().any(is_like) {
                return Ok(());
            }
            let mut linked = Vec::new();
            if let Some(from) = whole.fact(link.from, None)?
                && let Some(message) = whole.message(from.evidence[0].message)?
            {
                let scope = whole.scope_of(&message);
                let restore = |link| reconcile(&whole.writer(&scope), Author::Import, Operation::RestoreLink(link));
                // Version 1.0 did not record that a fact which is not in its own quote was built from the one that it replaced.
                if link.relation == Relation::Supersedes
                    && from.basis == Basis::Extracted
                    && !from.quote.contains(&from.text)
                {
                    for relation in [Relation::Amends, Relation::Corrects] {
                        restore(Link { relation, ..link.clone() })?;
                    }
                }
                linked = restore(link)?;
            }
            imported.links += linked.len();
            imported.skip(Skip::NoEvidence, usize::from(linked.is_empty()));
            Ok(())
        })
    }

    pub(super) fn restore_entry(&mut self, key: String, value: serde_json::Value) -> Result<()> {
        if !is_carried(&key) || text::mask(&value.to_string()) != value.to_string() {
            return Err(Error::Invalid(format!("the ledger entry {key:?} is not one that an export carries")));
        }
        self.write(0, move |whole, _| match whole.entry::<serde_json::Value>(&key)? {
            _ if key.starts_with(causeway_store::PAUSES) => whole.merge_pauses(&key, &value.to_string()),
            Some(_) => Ok(()),
            None => whole.put_entry(&key, &value),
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
    if text.chars().nth(MESSAGE_LIMIT).is_some() {
        return Err(Error::TooLarge { what: format!("message {id}"), limit: format!("{} characters", MESSAGE_LIMIT) });
    }
    let mut config = std::borrow::Cow::Borrowed(config);
    if role == Role::Tool && text.len() > config.tools.stored_chars {
        config.to_mut().tools.stored_chars = text.len();
    }
    let draft = Draft { role, speaker, text, time, trusted: trusted && role != Role::Tool, opaque, source_id };
    let provenance =
        Provenance { origin: &origin, project: project.as_deref(), session: &session, source: &source, within: "" };
    let message = admit(&config, provenance, vec![draft]).pop().ok_or_else(|| super::fields::missing("text"))?;
    Ok(Message { id, turn, ..message })
}

/// Keeps the evidence that is here, and returns a message that bears the fact out.
fn evidence(whole: &WholeReader, fact: &mut Fact) -> Result<Option<Message>> {
    let found = fact.sources().filter_map(|id| whole.message(id).transpose()).collect::<Result<Vec<_>>>()?;

    fact.evidence = found.iter().map(|message| Evidence { time: message.time, message: message.id }).collect();
    fact.evidence.sort();
    let is_quoted = |message: &Message| !fact.quote.is_empty() && message.text.contains(&fact.quote);
    let Some(first) = found.into_iter().find(|message| message.trusted && is_quoted(message)) else { return Ok(None) };
    // It comes only with all that it has words from, or a forget could not reach it.
    let scope = whole.scope_of(&first);
    let reader = whole.reader(&scope);
    let stands = |cited: &Quote| {
        Ok::<_, Error>(
            reader
                .message(cited.message)?
                .is_some_and(|message| message.trusted && message.text.contains(&cited.quote)),
        )
    };
    let has_all = |ids: &[MessageId]| Ok::<_, Error>(reader.messages(ids.iter().copied())?.len() == ids.len());
    if !has_all(&fact.grounds.hinted)? {
        (fact.statement.cues, fact.grounds.hinted) = Default::default();
        let own = text::gist(&fact.text);
        fact.statement.about.retain(|mention| text::gist(&mention.name).is_subset(&own));
    }
    if let Some(closed) = &mut fact.grounds.closed
        && closed.by.as_ref().map(stands).transpose()? == Some(false)
    {
        closed.by = None;
    }
    let also = fact.grounds.also.iter().map(stands).collect::<Result<Vec<_>>>()?;
    Ok((has_all(&fact.grounds.derived)? && !also.contains(&false)).then_some(first))
}
