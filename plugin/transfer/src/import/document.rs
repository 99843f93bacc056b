//! Sources that change: a note, a task, a page. Each is a set of entries, and reading it again
//! replaces the entries that differ.

use std::collections::{HashMap, HashSet};

use causeway_core::{
    Author, Basis, Error, FILE_SOURCE, Fact, Kind, Link, Message, MessageId, Operation, Relation, Result, Role,
    Statement, Subject, day_of, digest,
    text::{self, normal_key},
};
use causeway_learn::{
    Draft, MESSAGE_LIMIT, Provenance, Voice, admit, candidate, describe, phrase_tombstones, reconcile, statements,
};
use causeway_store::{Admission, Pace, Reader, WholeReader, Writer};
use causeway_wire::{Imported, Skip};
use jiff::Timestamp;

use super::intake::{Intake, cost};

/// A longer entry is left to extraction, which finds the facts in it one by one.
const LONGEST_FACT: usize = 600;
const CONFIDENCE: f32 = 0.8;

#[derive(Default)]
pub(super) struct Document {
    /// Names it for good.
    pub source: String,
    pub entries: Vec<Passage>,
    /// Only some of it was read, so what is absent has not been removed.
    pub is_partial: bool,
}

#[derive(Clone)]
pub(super) struct Passage {
    /// Unique in its document.
    pub id: String,
    pub role: Role,
    pub time: Timestamp,
    /// What it stands under. Recall sees it, and extraction does not.
    pub heading: String,
    pub text: String,
    pub project: Option<String>,
    /// Set when the source says that this is a fact.
    pub stated: Option<Stated>,
}

#[derive(Clone, Default)]
pub(super) struct Stated {
    /// The part of the text that is the fact. Default: all of it.
    pub words: Option<String>,
    /// Default: what the grammar makes of it.
    pub kind: Option<Kind>,
    pub subject: Option<Subject>,
    pub confidence: Option<f32>,
    pub cause_and_effect: Option<(String, String)>,
    pub tags: Vec<String>,
}

/// An entry by its document and id. With no id, the document's first entry that has a fact.
pub(super) type Address = (String, Option<String>);

impl Passage {
    /// An entry that is known by its words.
    pub fn new(text: impl Into<String>, time: Timestamp) -> Self {
        let text: String = text.into();
        let id = format!("{:014x}", digest(&[&text::one_line(&text::mask(&text))]));
        Self { id, role: Role::User, time, heading: String::new(), text, project: None, stated: None }
    }

    /// Puts a name before a text that would not say whom it is about.
    pub fn about(mut self, subject: &Subject) -> Self {
        if !self.text.to_lowercase().contains(&subject.name.to_lowercase()) {
            self.text = format!("{}: {}", subject.name, self.text);
        }
        self.stated.get_or_insert_default().subject = Some(subject.clone());
        self
    }

    fn draft(&self) -> Draft {
        let text = if self.heading.is_empty() {
            self.text.clone()
        } else {
            format!("# {}\n{}", text::one_line(&self.heading), self.text)
        };
        Draft { source_id: Some(text::mask(&self.id).into_owned()), ..Draft::new(self.role, text, self.time) }
    }
}

/// A paragraph without the sentences that have wording from a forgotten one of the same file.
fn without_forgotten(whole: &WholeReader, message: &Message) -> Result<String> {
    let mut rest = String::new();
    for sentence in text::sentences(&message.text).into_iter().map(|range| &message.text[range]) {
        let known = phrase_tombstones(message, sentence).map(|phrase| whole.has_or_forgot(phrase.id));
        if !known.collect::<Result<Vec<_>>>()?.contains(&true) {
            rest.push_str(sentence);
        }
    }
    Ok(rest.trim().into())
}

fn statement(message: &Message, stated: Stated, reader: &Reader) -> Option<Statement> {
    let masked = |words: &str| text::mask(words).trim().to_owned();
    let words = stated.words.map_or_else(|| message.body().to_owned(), |words| masked(&words));
    let is_task = message.role == Role::Task;
    if !message.text.contains(&words)
        || (!is_task && (text::width(&words) > LONGEST_FACT || words.contains(text::MASK)))
    {
        return None;
    }
    let today = day_of(message.time, reader.zone);
    let kind = stated.kind.or_else(|| statements(&words, today, Voice::Told).first().map(|found| found.kind));
    let confidence = stated.confidence.filter(|given| (0.0..=1.0).contains(given)).unwrap_or(CONFIDENCE);
    let mut statement = Statement::plain(kind.unwrap_or(Kind::Fact), &words, confidence);
    if !is_task {
        statement = describe(statement, today);
        statement.kind = stated.kind.unwrap_or(statement.kind);
    }
    if let Some((cause, effect)) = stated.cause_and_effect {
        (statement.cause, statement.effect) = (Some(masked(&cause)), Some(masked(&effect)));
    }
    if let Some(Subject { kind, name }) = stated.subject {
        let (name, owner) = (masked(&name), normal_key(&masked(&name)));
        // Two people's birthdays are not two values of one key.
        statement.key = statement.key.map(|key| if key.contains(&owner) { key } else { format!("{owner} {key}") });
        statement.subject = Some(Subject { kind, name });
    }
    let tags: Vec<_> = stated
        .tags
        .iter()
        .map(|tag| masked(tag))
        .filter(|tag| !tag.is_empty() && !statement.tags.contains(tag))
        .collect();
    statement.tags.extend(tags);
    Some(statement)
}

fn store(writer: &Writer, message: &Message, stated: Option<Stated>, imported: &mut Imported) -> Result<()> {
    let statement = stated.and_then(|stated| statement(message, stated, writer));
    if !writer.add_message(message, Admission { skip_extraction: statement.is_some(), ..Admission::default() })? {
        (imported.added, imported.duplicates) = (imported.added - 1, imported.duplicates + 1);
    } else if let Some(statement) = statement {
        // A tracker's own record of its tasks needs no review.
        let basis = if message.role == Role::Task { Basis::Derived } else { Basis::Extracted };
        if basis == Basis::Extracted {
            writer.set_review(message.id, Some(Pace::Unasked))?;
        }
        reconcile(writer, Author::Import, Operation::Claim(candidate(statement, basis, message)))?;
        imported.facts += 1;
    }
    Ok(())
}

/// The first fact that rests on an entry, and the entry's message.
fn fact_at(reader: &Reader, agent: &str, (source, id): &Address) -> Result<Option<(Fact, MessageId)>> {
    let (source, id) = (text::mask(source), id.as_deref().map(text::mask));
    let messages = id.map_or_else(|| reader.messages_from(&source), |id| reader.messages_given_as(&source, &id))?;
    for message in messages.iter().filter(|message| message.origin.agent == agent) {
        for id in reader.facts_citing(message.id)? {
            if let Some(fact) = reader.graph()?.get(id) {
                return Ok(Some((Fact::clone(fact), message.id)));
            }
        }
    }
    Ok(None)
}

impl Intake<'_> {
    pub(super) fn document(&mut self, document: Document) -> Result<()> {
        let Document { source, mut entries, is_partial } = document;
        let source = text::mask(&source).into_owned();
        if self.unwritten.contains(&source) {
            self.flush()?;
        }
        let is_long =
            |entry: &Passage| entry.text.chars().nth(MESSAGE_LIMIT - entry.heading.len().min(1000) - 4).is_some();
        let long = entries.extract_if(.., |entry| is_long(entry)).count();
        let (count, mut ids) = (entries.len(), HashSet::new());
        entries.retain(|entry| ids.insert(entry.id.clone()));
        self.imported.duplicates += count - entries.len();

        let drafts: Vec<_> = entries.iter().map(Passage::draft).collect();
        let mut entries: HashMap<_, _> = drafts.iter().map(|draft| draft.source_id.clone()).zip(entries).collect();
        let provenance =
            Provenance { origin: &self.origin, project: None, session: &source, source: &source, within: "" };
        let mut messages = admit(&self.store.config, provenance, drafts);
        // A task is forgotten as a whole, with what is added to it later.
        if let Some(turn) = messages.first().filter(|first| first.role == Role::Task).map(|first| first.id) {
            messages.iter_mut().for_each(|message| message.turn = turn);
        }
        let (messages, stored) = self.store.read_whole(|whole| {
            let stored = self.stored(whole, &source)?;
            Ok((self.unforgotten(whole, messages, &stored)?, stored))
        })?;
        let stored = if stored.is_empty() { self.elsewhere(&source, &messages)? } else { stored };

        let words = |message: &Message| (message.source_id.clone(), message.text.clone());
        let (old, new): (HashSet<_>, HashSet<_>) =
            (stored.iter().map(words).collect(), messages.iter().map(words).collect());
        let is_stale = |message: &&Message| {
            !new.contains(&words(message)) && (!is_partial || entries.contains_key(&message.source_id))
        };
        self.erase(stored.iter().filter(is_stale).map(|message| message.id).collect())?;
        for message in messages {
            let Some(Passage { project, stated, .. }) = entries.remove(&message.source_id) else { continue };
            if old.contains(&words(&message)) {
                self.imported.duplicates += 1;
            } else if !self.is_too_old(message.time) {
                let message = Message { project, ..message };
                self.imported.added += 1;
                self.edit(cost(&message), move |writer, imported| store(writer, &message, stated, imported))?;
            }
        }
        self.unwritten.insert(source);
        match long {
            0 => Ok(()),
            _ => Err(Error::TooLarge { what: "a paragraph".into(), limit: format!("{MESSAGE_LIMIT} characters") }),
        }
    }

    /// A document's times move as it is edited, so forgotten words are known at any time.
    fn unforgotten(&mut self, whole: &WholeReader, messages: Vec<Message>, stored: &[Message]) -> Result<Vec<Message>> {
        let (mut kept, unchanged) = (Vec::new(), stored.iter().map(|old| &old.text).collect::<HashSet<_>>());
        let may_return = whole.has_tombstones()?;
        for mut message in messages {
            let bare = Message { text: message.body().into(), ..message.clone() };
            let is_forgotten = whole.is_forgotten_turn(message.turn)?
                || whole.is_forgotten(&message, None)?
                || whole.is_forgotten(&bare, None)?;
            let mut rest = bare.text.clone();
            if may_return && !is_forgotten && message.is_document() && !unchanged.contains(&message.text) {
                rest = without_forgotten(whole, &bare)?;
                let heading = &message.text[..message.text.len() - bare.text.len()];
                message.text = format!("{heading}{rest}");
            }
            self.skip(Skip::Forgotten, usize::from(is_forgotten || rest != bare.text));
            if !is_forgotten && !rest.is_empty() {
                kept.push(message);
            }
        }
        Ok(kept)
    }

    fn stored(&self, whole: &WholeReader, source: &str) -> Result<Vec<Message>> {
        Ok(whole.messages_from(source)?.into_iter().filter(|message| message.origin == self.origin).collect())
    }

    /// The messages of a file that this one is a copy of. If that file is gone, they move to this one.
    fn elsewhere(&mut self, source: &str, messages: &[Message]) -> Result<Vec<Message>> {
        let (Some(path), Some(first)) = (file_of(source), messages.first()) else { return Ok(Vec::new()) };
        for other in self.store.read_whole(|whole| whole.sources_saying(first))? {
            let stored = self.store.read_whole(|whole| self.stored(whole, &other))?;
            let is_same_text = stored.iter().map(|old| &old.text).collect::<HashSet<_>>()
                == messages.iter().map(|new| &new.text).collect();
            // The same line in the notes of two days was said twice.
            let is_same_file = |old: &&std::path::Path| {
                old.file_name() == path.file_name() || stored.first().is_some_and(|old| old.time == first.time)
            };
            let Some(old_path) = file_of(&other).filter(|old| is_same_text && is_same_file(old)) else { continue };
            if !old_path.exists() {
                let (ids, source): (Vec<_>, _) = (stored.iter().map(|old| old.id).collect(), source.to_owned());
                self.write(0, move |whole, _| ids.iter().try_for_each(|&id| whole.move_message(id, &source)))?;
            }
            return Ok(stored);
        }
        Ok(Vec::new())
    }

    fn erase(&mut self, ids: Vec<MessageId>) -> Result<()> {
        self.imported.replaced += ids.len();
        ids.into_iter().try_for_each(|id| {
            self.edit(0, move |writer, _| reconcile(writer, Author::Import, Operation::Erase(vec![id])).map(drop))
        })
    }

    fn edit(&mut self, size: usize, work: impl FnOnce(&Writer, &mut Imported) -> Result<()> + 'static) -> Result<()> {
        let scope = self.store.config.scope(&self.origin);
        self.write(size, move |whole, imported| work(&whole.writer(&scope), imported))
    }

    /// Links the facts of two entries. The entry at `to` is the one that states the link.
    pub(super) fn link(&mut self, from: Address, relation: Relation, to: Address) -> Result<()> {
        let agent = self.origin.agent.clone();
        self.edit(0, move |writer, imported| {
            let (Some((from, _)), Some((to, evidence))) =
                (fact_at(writer, &agent, &from)?, fact_at(writer, &agent, &to)?)
            else {
                imported.skip(Skip::NoEvidence, 1);
                return Ok(());
            };
            let link = Link { evidence, ..Link::new(&from, relation, &to, 1.0) };
            reconcile(writer, Author::Import, Operation::Link(link)).map(|linked| imported.links += linked.len())
        })
    }

    /// Marks an entry's fact as no longer true, where the source names nothing in its place.
    pub(super) fn retire(&mut self, address: Address) -> Result<()> {
        let agent = self.origin.agent.clone();
        self.edit(0, move |writer, _| match fact_at(writer, &agent, &address)? {
            Some((fact, _)) if fact.is_current() && fact.evidence.len() == 1 => {
                reconcile(writer, Author::Import, Operation::Retire(fact.id)).map(drop)
            }
            _ => Ok(()),
        })
    }
}

/// The source of a document that is a whole file.
pub(super) fn file_source(path: &std::path::Path) -> String {
    format!("{FILE_SOURCE}{}", path.display())
}

fn file_of(source: &str) -> Option<&std::path::Path> {
    source.strip_prefix(FILE_SOURCE).map(std::path::Path::new)
}
