//! Hands out one job at a time, takes its answer, and backs off when the model fails.

use causeway_core::{Author, Error, FactId, Operation, Result, Status, day_of, digest, text};
use causeway_store::{Reader, Stage, WholeReader, WholeWriter, Writer};
use causeway_wire::{Answer, Job, Reviewed};
use jiff::{SignedDuration, Timestamp, civil::Date};
use once_cell::sync::Lazy;
use regex::Regex;
use serde::{Deserialize, Serialize};

use super::{
    Review,
    checks::Checks,
    failure_key,
    job::{JobContent, Labels, MOST_ITEMS, WINDOW, message_of, pack, text_of, unjudged},
    reply::{self, Reply},
    spending::{Account, tokens},
};
use crate::{extraction::extract_some, reconcile::reconcile};

const LEASE: &str = "review-lease";
/// Room for any reply, and for a model that cannot help thinking first. Only what is used is paid for.
const REPLY_ROOM: u64 = 8192;
pub const MOST_ATTEMPTS: i64 = 3;
const IDLE: SignedDuration = SignedDuration::from_mins(2);
/// With a look once a minute, nothing waits for half an hour.
const LONGEST_WAIT: SignedDuration = SignedDuration::from_mins(25);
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
    since: Timestamp,
    until: Timestamp,
    day: Date,
    /// Counted as spent until the real figure is known.
    reserved: u64,
    prompt_tokens: u64,
}

/// Kept for each agent, so that one provider's trouble does not hold up the others.
#[derive(Default, Serialize, Deserialize)]
struct Backoff {
    /// In a row. Each doubles the pause and halves the next job.
    failures: u32,
    since: Timestamp,
    /// The most items in a job, since a reply was cut short. It grows back with each whole reply.
    fits: Option<usize>,
}

impl Backoff {
    fn of(whole: &WholeReader, agent: &str) -> Result<Self> {
        Ok(whole.entry(&format!("review-backoff:{agent}"))?.unwrap_or_default())
    }

    fn put(&self, whole: &WholeWriter, agent: &str) -> Result<()> {
        whole.put_entry(&format!("review-backoff:{agent}"), self)
    }

    fn most_items(&self) -> usize {
        MOST_ITEMS.checked_shr(self.failures).unwrap_or(0).min(self.fits.unwrap_or(MOST_ITEMS)).max(1)
    }

    fn holds_at(&self, now: Timestamp) -> bool {
        let pause = (FIRST_PAUSE * (1 << self.failures.saturating_sub(1).min(10))).min(LONGEST_PAUSE);
        self.failures > 0 && now.duration_since(self.since).abs() < pause
    }
}

pub enum Offer {
    /// With the items that it covers.
    Job(Job, Vec<i64>),
    /// These items needed no model, and are done.
    Cleared(Vec<i64>),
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
        // Most calls find nothing, and need no write lock to learn that.
        while self.store.read_whole(|whole| self.due(whole, urgent, now))?.is_some() {
            let offer = self.store.write_whole(|whole| {
                let Some((stage, queue)) = self.due(whole, urgent, now)? else { return Ok(Offer::Busy) };
                let allowance = self.store.config.review.daily_tokens.saturating_sub(Account::of(whole, day)?.tokens);
                let offer = self.offer(whole, stage, &queue, allowance, now)?;
                if let Offer::TooDear(price) = offer {
                    Account::change(whole, day, |account| account.wanted = price)?;
                }
                Ok(offer)
            })?;
            match offer {
                Offer::Job(job, _) => return Ok(Some(job)),
                Offer::Cleared(_) => {}
                Offer::TooDear(_) | Offer::Busy => break,
            }
        }
        Ok(None)
    }

    /// Leases the largest job from the start of a queue that cannot cost more than the allowance.
    pub(super) fn offer(
        &self,
        whole: &WholeWriter,
        stage: Stage,
        queue: &[i64],
        allowance: u64,
        now: Timestamp,
    ) -> Result<Offer> {
        let review = &self.store.config.review;
        if let Some(lease) = whole.entry::<Lease>(LEASE)? {
            if now.duration_since(lease.since).abs() < lease.until.duration_since(lease.since) {
                return Ok(Offer::Busy);
            }
            whole.delete_entry(LEASE)?;
            whole.put_entry(&failure_key(&lease.content.agent), &"the last job was never answered")?;
        }
        let mut most = MOST_ITEMS;
        loop {
            let packed = pack(whole, &self.store.config, stage, queue, most)?;
            packed.idle.iter().try_for_each(|&item| whole.dequeue(stage, item).map(drop))?;
            let Some((scope, content)) = packed.content else { return Ok(Offer::Cleared(packed.idle)) };
            let allowed = Backoff::of(whole, &content.agent)?.most_items();
            if content.items.len() > allowed {
                most = allowed;
                continue;
            }
            let prompt = content.prompt(&whole.reader(&scope), Labels::Short)?;
            let prompt_tokens = prompt.tokens();
            let max_tokens = REPLY_ROOM.min(allowance.saturating_sub(prompt_tokens)).max(prompt.least_reply);
            let reserved = prompt_tokens + max_tokens;
            if reserved > allowance {
                most = content.items.len() / 2;
                if most == 0 {
                    return Ok(Offer::TooDear(reserved));
                }
                continue;
            }
            let (id, day, items) =
                (format!("j-{:016x}", fastrand::u64(..)), day_of(now, &self.store.zone), content.items.clone());
            let until = now
                .checked_add(SignedDuration::from_secs(review.timeout_seconds as i64) + GRACE)
                .unwrap_or(Timestamp::MAX);
            Account::change(whole, day, |account| {
                *account = Account { tokens: account.tokens.saturating_add(reserved), wanted: 0 }
            })?;
            let agent = content.agent.clone();
            whole.put_entry(
                LEASE,
                &Lease {
                    id: id.clone(),
                    content,
                    digest: digest(&[&prompt.text]),
                    since: now,
                    until,
                    day,
                    reserved,
                    prompt_tokens,
                },
            )?;
            let (model, timeout_seconds) = (review.model.clone(), review.timeout_seconds);
            return Ok(Offer::Job(
                Job { id, agent, system: prompt.system, prompt: prompt.text, max_tokens, model, timeout_seconds },
                items,
            ));
        }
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
                account.tokens = account.tokens.saturating_sub(lease.reserved).saturating_add(spent)
            })?;

            let content = &lease.content;
            let left = content
                .items
                .iter()
                .find_map(|&item| message_of(whole, content.stage, item).transpose())
                .transpose()?;
            let moot = Settled { tokens: spent, ..Settled::default() };
            let Some(scope) = left.map(|message| self.store.config.scope(&message.origin)) else { return Ok(moot) };
            let (reader, error) = (whole.reader(&scope), answer.error.as_deref().unwrap_or_default());
            // A dream may have written a summary anew under the same id.
            let is_stale = content.stage == Stage::Rewrite
                && digest(&[&content.prompt(&reader, Labels::Short)?.text]) != lease.digest;
            let (failure, is_outage) = match parsed {
                Some(Ok(_)) if is_stale => return Ok(moot),
                Some(Ok(reply)) => {
                    return Ok(Settled { outcome: accept(whole, &whole.writer(&scope), content, reply)?, ..moot });
                }
                Some(Err(_)) if content.items.len() > 1 && reply.is_some_and(reply::is_cut) => {
                    Backoff { fits: Some(content.items.len() / 2), ..Backoff::default() }.put(whole, &content.agent)?;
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

    /// The first queue that it is time to work on, of an agent whose model can be asked.
    fn due(&self, whole: &WholeReader, urgent: bool, now: Timestamp) -> Result<Option<(Stage, Vec<i64>)>> {
        let agents = whole.agents()?;
        let served = agents.iter().filter(|agent| self.reach.obstacle(agent).is_none());
        served.map(|agent| due_of(whole, agent, urgent, now)).find_map(Result::transpose).transpose()
    }
}

/// Messages first, and summaries when none wait.
fn due_of(whole: &WholeReader, agent: &str, urgent: bool, now: Timestamp) -> Result<Option<(Stage, Vec<i64>)>> {
    if Backoff::of(whole, agent)?.holds_at(now) {
        return Ok(None);
    }
    let unextracted = whole.due(Stage::Extract, Timestamp::MAX, 1)?.first().copied().unwrap_or(i64::MAX);
    let mut queue = whole.due_of(Stage::Review, agent, now, WINDOW)?;
    queue.retain(|&item| item < unextracted);
    let Some((&first, &last)) = queue.first().zip(queue.last()) else {
        return Ok(Some((Stage::Rewrite, whole.due_of(Stage::Rewrite, agent, now, WINDOW)?))
            .filter(|(_, queue)| !queue.is_empty()));
    };
    let has_waited = |item, wait| {
        Ok::<_, Error>(whole.message_at(item)?.is_none_or(|message| now.duration_since(message.time).abs() >= wait))
    };
    let is_due = urgent || queue.len() >= MOST_ITEMS * 2 || has_waited(last, IDLE)? || has_waited(first, LONGEST_WAIT)?;
    Ok(is_due.then_some((Stage::Review, queue)))
}

fn accept(whole: &WholeWriter, writer: &Writer, content: &JobContent, reply: Reply) -> Result<Reviewed> {
    let Checks { outcome, judged, .. } = Checks::apply(writer, Some(content), reply)?;
    commit_in_order(writer, Author::Model, judged)?;
    for (place, &item) in content.items.iter().enumerate() {
        // A candidate that the model passed over would otherwise never be used.
        let waiting = content.messages.get(place).map_or(Ok(Vec::new()), |&message| unjudged(writer, message))?;
        match waiting.iter().any(|fact| fact.status == Status::Candidate) {
            true => miss(whole, content.stage, item)?,
            false => drop(whole.dequeue(content.stage, item)?),
        }
    }
    let fits = Backoff::of(whole, &content.agent)?.fits.map(|fits| (fits + 1).min(MOST_ITEMS));
    Backoff { fits, ..Backoff::default() }.put(whole, &content.agent)?;
    whole.delete_entry(&failure_key(&content.agent))?;
    Ok(outcome)
}

/// Commits in the order of saying, whatever the order of the reply. Returns the new statuses.
pub fn commit_in_order(writer: &Writer, author: Author, mut facts: Vec<FactId>) -> Result<Vec<Status>> {
    let graph = writer.graph()?;
    facts.sort_by_key(|&id| graph.get(id).map(|fact| fact.said()));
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
        Stage::Rewrite => whole.dequeue(stage, item).map(drop),
        _ => whole.postpone(stage, item, None),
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
