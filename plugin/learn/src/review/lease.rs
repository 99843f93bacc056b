//! Hands out one job at a time, takes its answer, and backs off when the model fails.

use causeway_core::{Author, Error, FactId, Operation, Result, Scope, Status, Verdict, day_of, digest, text};
use causeway_store::{Reader, Stage, WholeReader, WholeWriter, Writer};
use causeway_wire::{Answer, Job, RecordedReply, Reviewed};
use jiff::{SignedDuration, Timestamp, civil::Date};
use once_cell::sync::Lazy;
use regex::Regex;
use serde::{Deserialize, Serialize};

use super::{
    Review,
    checks::Checks,
    failure_key,
    job::{FULL, JobContent, MOST_ITEMS, pack, text_of, unjudged},
    labels::Labels,
    pace::Due,
    reply::{self, Reply},
    spending::{Account, tokens},
};
use crate::{extraction::extract_some, reconcile::reconcile};

const LEASE: &str = "review-lease";
/// Room for any reply, and for a model that cannot help thinking first. Only what is used is paid for.
const REPLY_ROOM: u64 = 8192;
pub const MOST_ATTEMPTS: i64 = 3;
/// With less room than this, beyond what grows with the prompt, a job is not worth sending.
const LEAST_REPLY: u64 = 1024;
const FIRST_PAUSE: SignedDuration = SignedDuration::from_secs(15);
const LONGEST_PAUSE: SignedDuration = SignedDuration::from_mins(30);
/// Beyond the model's time, for the answer to come back.
const GRACE: SignedDuration = SignedDuration::from_secs(30);
const FAILURE_WIDTH: usize = 300;

/// The provider objects to this very request, so waiting would not help.
static BAD_REQUEST: Lazy<Regex> =
    Lazy::new(|| Regex::new(r"(?i)(?:^|HTTP|status(?: code)?)\W*(?:400|413|422)\b").expect("it is a constant"));

#[derive(Serialize, Deserialize)]
struct Lease {
    id: String,
    content: JobContent,
    /// A hash of the prompt.
    digest: i64,
    is_live: bool,
    since: Timestamp,
    until: Timestamp,
    day: Date,
    /// Counted as spent until the real figure is known.
    reserved: u64,
    prompt_tokens: u64,
}

impl Lease {
    fn holds_at(&self, now: Timestamp) -> bool {
        now.duration_since(self.since).abs() < self.until.duration_since(self.since)
    }
}

/// Kept for each agent, so that one provider's trouble does not hold up the others.
#[derive(Default, Serialize, Deserialize)]
pub(super) struct Backoff {
    /// In a row. Each doubles the pause and halves the next job.
    failures: u32,
    since: Timestamp,
    /// The most turns in a job, since a reply was cut short. It grows back with each whole reply.
    fits: Option<usize>,
}

impl Backoff {
    pub fn of(whole: &WholeReader, agent: &str) -> Result<Self> {
        Ok(whole.entry(&format!("review-backoff:{agent}"))?.unwrap_or_default())
    }

    fn put(&self, whole: &WholeWriter, agent: &str) -> Result<()> {
        whole.put_entry(&format!("review-backoff:{agent}"), self)
    }

    fn most_units(&self) -> usize {
        MOST_ITEMS.checked_shr(self.failures).unwrap_or(0).min(self.fits.unwrap_or(MOST_ITEMS)).max(1)
    }

    pub fn holds_at(&self, now: Timestamp) -> bool {
        let pause = (FIRST_PAUSE * (1 << self.failures.saturating_sub(1).min(10))).min(LONGEST_PAUSE);
        self.failures > 0 && now.duration_since(self.since).abs() < pause
    }
}

pub enum Offer {
    /// With the items that it covers.
    Job(Job, Vec<i64>),
    /// The queue has changed, and is to be looked at again.
    Changed,
    /// The smallest job could cost this much.
    TooDear(u64),
    Busy,
}

/// What a submitted job came to.
#[derive(Default)]
pub struct Settled {
    pub outcome: Reviewed,
    pub tokens: u64,
    /// The model could not be reached, through no fault of the job.
    pub is_outage: bool,
    /// The reply was cut short, and smaller jobs follow at once.
    pub was_too_large: bool,
}

impl Review {
    pub fn submit(&self, job: &str, answer: &Answer, now: Timestamp) -> Result<Reviewed> {
        if answer.reply.is_none() && answer.error.is_none() {
            return Err(Error::Invalid("give the model's reply, or an error".into()));
        }
        Ok(self.settle_job(job, answer, now)?.outcome)
    }

    /// The next job, if one is due. `urgent` does not wait for the chat to fall idle.
    pub fn next_job(&self, urgent: bool, now: Timestamp) -> Result<Option<Job>> {
        if !self.store.config.review.enabled {
            return Ok(None);
        }
        if urgent {
            extract_some(&self.store)?;
        }
        let day = day_of(now, &self.store.zone);
        let allowance = |whole: &WholeReader| {
            Ok(self.store.config.review.daily_tokens.saturating_sub(Account::of(whole, day)?.tokens))
        };
        // Most calls find nothing, and need no write lock to learn that.
        let due = |whole: &WholeReader| match Account::of(whole, day)?.wanted > allowance(whole)? {
            true => Ok(None),
            false => self.due(whole, urgent, now),
        };
        while let Some(due) = self.store.read_whole(due)? {
            match self.offer(&due, &allowance, now)? {
                Offer::Job(job, _) => return Ok(Some(job)),
                Offer::Changed => {}
                Offer::TooDear(price) => {
                    return self
                        .store
                        .write_whole(|whole| Account::change(whole, day, |account| account.wanted = price))
                        .map(|()| None);
                }
                Offer::Busy => return Ok(None),
            }
        }
        self.look_at_past().map(|()| None)
    }

    /// Leases the largest job from the start of a queue that cannot cost more than the allowance.
    pub(super) fn offer(
        &self,
        due: &Due,
        allowance: &dyn Fn(&WholeReader) -> Result<u64>,
        now: Timestamp,
    ) -> Result<Offer> {
        let is_out =
            |whole: &WholeReader| Ok::<_, Error>(whole.entry::<Lease>(LEASE)?.is_some_and(|lease| lease.holds_at(now)));
        if self.store.read_whole(is_out)? {
            return Ok(Offer::Busy);
        }
        let mut size = FULL;
        loop {
            let packed = self.store.read_whole(|whole| pack(whole, due.stage, &due.queue, size))?;
            if !packed.idle.is_empty() {
                self.store.write_whole(|whole| {
                    packed.idle.iter().try_for_each(|&item| whole.dequeue(due.stage, item).map(drop))
                })?;
                return Ok(Offer::Changed);
            }
            let Some((scope, mut content)) = packed.content else { return Ok(Offer::Changed) };
            let allowed = self.store.read_whole(|whole| Backoff::of(whole, &content.agent))?.most_units();
            if content.units > allowed {
                size.units = allowed;
                continue;
            }
            content.add_known(&self.finder, &scope)?;
            size.units = content.units / 2;
            let offer = self.store.write_whole(|whole| {
                // All this was read outside the lock.
                let queued =
                    content.items.iter().map(|&item| whole.is_queued(due.stage, item)).collect::<Result<Vec<_>>>()?;
                match (is_out(whole)?, queued.contains(&false) || !content.is_intact(&whole.reader(&scope))?) {
                    (true, _) => Ok(Offer::Busy),
                    (_, true) => Ok(Offer::Changed),
                    _ => self.lease(whole, (&scope, content), due.is_live, allowance(whole)?, now),
                }
            })?;
            if size.units == 0 || !matches!(offer, Offer::TooDear(_)) {
                return Ok(offer);
            }
        }
    }

    fn lease(
        &self,
        whole: &WholeWriter,
        (scope, content): (&Scope, JobContent),
        is_live: bool,
        allowance: u64,
        now: Timestamp,
    ) -> Result<Offer> {
        let review = &self.store.config.review;
        if let Some(lost) = whole.entry::<Lease>(LEASE)? {
            whole.delete_entry(LEASE)?;
            whole.put_entry(&failure_key(&lost.content.agent), &"the last job was never answered")?;
        }
        let prompt = content.prompt(&whole.reader(scope), &Labels::Places(&content))?;
        let (prompt_tokens, least_reply) = (prompt.tokens(), (LEAST_REPLY + tokens(&prompt.text) / 2).min(REPLY_ROOM));
        let max_tokens = allowance.saturating_sub(prompt_tokens).clamp(least_reply, REPLY_ROOM);
        let reserved = prompt_tokens + max_tokens;
        if reserved > allowance {
            return Ok(Offer::TooDear(reserved));
        }
        let (id, day) = (format!("j-{:016x}", fastrand::u64(..)), day_of(now, &self.store.zone));
        let until =
            now.checked_add(SignedDuration::from_secs(review.timeout_seconds as i64) + GRACE).unwrap_or(Timestamp::MAX);
        Account::change(whole, day, |account| {
            (account.tokens, account.wanted) = (account.tokens.saturating_add(reserved), 0)
        })?;
        let (agent, items, digest) = (content.agent.clone(), content.items.clone(), digest(&[&prompt.text]));
        whole.put_entry(
            LEASE,
            &Lease { id: id.clone(), content, digest, is_live, since: now, until, day, reserved, prompt_tokens },
        )?;
        let (model, timeout_seconds) = (review.model.clone(), review.timeout_seconds);
        Ok(Offer::Job(
            Job { id, agent, system: prompt.system, prompt: prompt.text, max_tokens, model, timeout_seconds },
            items,
        ))
    }

    pub(super) fn settle_job(&self, job: &str, answer: &Answer, now: Timestamp) -> Result<Settled> {
        let reply = answer.reply.as_deref().filter(|_| answer.error.is_none());
        let parsed = reply.map(Reply::parse);
        let settled = self.store.write_whole(|whole| {
            let lease = whole.entry::<Lease>(LEASE)?.filter(|lease| lease.id == job);
            let lease = lease.ok_or_else(|| {
                Error::NotFound(format!("job {job:?} is not out: it was answered, or its time ran out"))
            })?;
            let estimate = reply.map_or(0, |reply| lease.prompt_tokens + tokens(reply));
            let spent = answer.tokens.filter(|&tokens| tokens > 0).unwrap_or(estimate);
            whole.delete_entry(LEASE)?;
            Account::change(whole, lease.day, |account| {
                account.tokens = account.tokens.saturating_sub(lease.reserved).saturating_add(spent);
                account.unhurried = account.unhurried.saturating_add(if lease.is_live { 0 } else { spent });
            })?;

            let content = &lease.content;
            let moot = Settled { tokens: spent, ..Settled::default() };
            let Some(scope) = scope_of(whole, content)? else { return Ok(moot) };
            let (reader, error) = (whole.reader(&scope), answer.error.as_deref().unwrap_or_default());
            // A dream may have written a summary anew under the same id.
            let is_stale = !content.is_intact(&reader)?
                || (content.stage == Stage::Rewrite
                    && digest(&[&content.prompt(&reader, &Labels::Places(content))?.text]) != lease.digest);
            let (failure, is_outage) = match parsed {
                Some(Ok(_)) if is_stale => return Ok(moot),
                Some(Ok(reply)) => {
                    return Ok(Settled { outcome: accept(whole, &whole.writer(&scope), content, &reply)?, ..moot });
                }
                Some(Err(_)) if content.units > 1 && reply.is_some_and(reply::is_cut) => {
                    Backoff { fits: Some(content.units / 2), ..Backoff::default() }.put(whole, &content.agent)?;
                    let failure = Some("the reply was cut short, so smaller jobs follow".into());
                    return Ok(Settled {
                        outcome: Reviewed { failure, ..Reviewed::default() },
                        was_too_large: true,
                        ..moot
                    });
                }
                Some(Err(error)) => (error.to_string(), false),
                None => (without_memory(&reader, content, error)?, !BAD_REQUEST.is_match(error)),
            };
            content.items.iter().filter(|_| !is_outage).try_for_each(|&item| miss(whole, content.stage, item))?;
            let before = Backoff::of(whole, &content.agent)?;
            Backoff { failures: before.failures.saturating_add(1), since: now, ..before }.put(whole, &content.agent)?;
            whole.put_entry(&failure_key(&content.agent), &failure)?;
            Ok(Settled { outcome: Reviewed { failure: Some(failure), ..Reviewed::default() }, is_outage, ..moot })
        });
        self.store.wake();
        settled
    }
}

/// None if all that it showed is gone.
fn scope_of(whole: &WholeReader, content: &JobContent) -> Result<Option<Scope>> {
    let mut messages = content.messages.clone();
    for &id in content.facts.iter().chain(&content.known) {
        let covered = whole.summary(id)?.map_or(id, |summary| summary.covers[0]);
        messages.extend(whole.fact(covered, None)?.and_then(|fact| fact.sources().next()));
    }
    let first = messages.into_iter().find_map(|id| whole.message(id).transpose()).transpose()?;
    Ok(first.map(|message| whole.scope_of(&message)))
}

fn accept(whole: &WholeWriter, writer: &Writer, content: &JobContent, reply: &Reply) -> Result<Reviewed> {
    let mut recorded = serde_json::from_str(&reply.source).unwrap_or_default();
    Labels::Places(content).expand(writer, &mut recorded);
    let Checks { mut outcome, judged, .. } = Checks::apply(writer, Some(content), Vec::new(), reply)?;
    commit_in_order(writer, Author::Model, judged)?;
    for &item in &content.items {
        // A candidate that the model passed over would otherwise never be used.
        let message = if content.stage == Stage::Review { whole.message_at(item)? } else { None };
        let waiting = message.map_or(Ok(Vec::new()), |message| unjudged(writer, message.id))?;
        match waiting.iter().any(|fact| fact.status == Status::Candidate) {
            true => miss(whole, content.stage, item)?,
            false => drop(whole.dequeue(content.stage, item)?),
        }
    }
    let through = content.messages.last().copied().filter(|_| content.stage == Stage::Review);
    outcome.recorded = Some(RecordedReply { agent: content.agent.clone(), reply: recorded, through });
    let fits = Backoff::of(whole, &content.agent)?.fits.map(|fits| (fits + 1 + fits / 4).min(MOST_ITEMS));
    Backoff { fits, ..Backoff::default() }.put(whole, &content.agent)?;
    whole.delete_entry(&failure_key(&content.agent))?;
    Ok(outcome)
}

/// Commits in the order of saying, whatever the order of the reply. Returns the new statuses.
pub fn commit_in_order(writer: &Writer, author: Author, mut facts: Vec<FactId>) -> Result<Vec<Status>> {
    let graph = writer.graph()?;
    // Rejections come first, since they restore what a written fact may then replace.
    facts.sort_by_key(|&id| graph.get(id).map(|fact| (fact.verdict != Some(Verdict::Rejected), fact.said(), id)));
    facts.dedup();
    drop(graph);
    let mut statuses = Vec::new();
    for id in facts {
        for kept in reconcile(writer, author, Operation::Commit(id))? {
            statuses.push(writer.graph()?.require(kept)?.status);
        }
    }
    Ok(statuses)
}

/// After its last attempt a message waits to be asked for, and a summary stays as it is.
fn miss(whole: &WholeWriter, stage: Stage, item: i64) -> Result<()> {
    match stage {
        _ if whole.count_attempt(stage, item)? < MOST_ATTEMPTS => Ok(()),
        Stage::Review => whole.postpone(stage, item, None),
        _ => whole.dequeue(stage, item).map(drop),
    }
}

/// A provider's error may quote the prompt. It is kept where `forget` does not look, so the job's words are taken out.
fn without_memory(reader: &Reader, content: &JobContent, error: &str) -> Result<String> {
    let messages = content
        .messages
        .iter()
        .map(|&id| Ok(reader.message(id)?.map(|message| format!("{} {}", message.speaker, message.text))));
    let mut texts = messages.collect::<Result<Vec<_>>>()?;
    let graph = reader.graph()?;
    texts.extend(content.facts.iter().chain(&content.known).map(|&id| text_of(&graph, id).map(Into::into)));
    let Some(texts) = texts.into_iter().collect::<Option<Vec<_>>>() else {
        return Ok("the model's call failed".into());
    };
    let remembered = text::gist(&texts.join(" "));
    let error = reader
        .config
        .review
        .api_key
        .iter()
        .filter(|key| !key.is_empty())
        .fold(error.to_owned(), |error, key| error.replace(key, text::MASK));
    let error = text::mask(text::head(&error, FAILURE_WIDTH * 10)).replace("\\n", " ");
    let mut words: Vec<_> = error
        .split_whitespace()
        .map(|word| if text::gist(word).is_disjoint(&remembered) { word } else { "…" })
        .collect();
    words.dedup();
    Ok(text::clip(&words.join(" "), FAILURE_WIDTH))
}
