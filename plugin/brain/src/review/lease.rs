//! Hands out one job at a time, takes its answer, and backs off when the model fails.

use jiff::{SignedDuration, Timestamp, civil::Date};
use once_cell::sync::Lazy;
use regex::Regex;
use serde::{Deserialize, Serialize};

use super::{
    failure_key,
    gates::{self, Gates, Outcome},
    reply::{self, Reply},
    sheet::{self, Labels, MOST_ITEMS, Sheet, WINDOW},
    spending::{Account, tokens},
};
use crate::{
    Brain, Caller, Error, Result, Status,
    brain::Transaction,
    day_of,
    id::digest,
    shelf::View,
    store::{Db, Stage},
    text,
};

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

#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Job {
    pub id: String,
    /// Whose messages it holds. Only this agent's own provider may get it, unless `model` names another.
    pub agent: String,
    pub system: &'static str,
    pub prompt: String,
    pub max_tokens: u64,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub model: Option<String>,
    pub timeout_seconds: u64,
}

/// What came of asking a model.
#[derive(Debug, Default, Deserialize)]
pub struct Answer {
    pub reply: Option<String>,
    pub error: Option<String>,
    /// Prompt and reply together. Estimated if it is not known.
    pub tokens: Option<u64>,
}

impl Answer {
    pub fn failed(error: impl Into<String>) -> Self {
        Self { error: Some(error.into()), ..Self::default() }
    }
}

#[derive(Serialize, Deserialize)]
struct Lease {
    id: String,
    sheet: Sheet,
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
    fn of(db: &Db, agent: &str) -> Result<Self> {
        Ok(db.entry(&format!("review-backoff:{agent}"))?.unwrap_or_default())
    }

    fn put(&self, db: &Db, agent: &str) -> Result<()> {
        db.put_entry(&format!("review-backoff:{agent}"), self)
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
    pub outcome: Outcome,
    pub tokens: u64,
    /// The model could not be reached, through no fault of the job.
    pub is_outage: bool,
    /// The reply was cut short, and smaller jobs follow at once.
    pub was_too_large: bool,
}

impl Brain {
    /// The next job for the host's model, if one is due. `urgent` does not wait for the chat to fall idle.
    pub fn review_lease(&self, caller: &Caller, urgent: bool, now: Timestamp) -> Result<Option<Job>> {
        caller.administers(&self.config)?;
        match self.config.review.provider {
            // A one-shot run exits before its first round of chores.
            Some(_) if urgent => self.review_directly(true, now).map(|_| None),
            Some(_) => Ok(None),
            None => self.next_job(urgent, now),
        }
    }

    pub fn review_submit(&self, caller: &Caller, job: &str, answer: &Answer, now: Timestamp) -> Result<Outcome> {
        caller.administers(&self.config)?;
        if answer.reply.is_none() && answer.error.is_none() {
            return Err(Error::Invalid("give the model's reply, or an error".into()));
        }
        Ok(self.settle_job(job, answer, now)?.outcome)
    }

    pub(super) fn next_job(&self, urgent: bool, now: Timestamp) -> Result<Option<Job>> {
        if !self.config.review.enabled {
            return Ok(None);
        }
        if urgent {
            self.extract_some()?;
        }
        let day = day_of(now, &self.zone);
        // Most calls find nothing, and need no write lock to learn that.
        while self.read(|access| self.due(access.db, urgent, now))?.is_some() {
            let offer = self.write(|access| {
                let Some((stage, queue)) = self.due(access.db, urgent, now)? else { return Ok(Offer::Busy) };
                let allowance = self.config.review.daily_tokens.saturating_sub(Account::of(access.db, day)?.tokens);
                let offer = self.offer(access, stage, &queue, allowance, now)?;
                if let Offer::TooDear(price) = offer {
                    Account::change(access.db, day, |account| account.wanted = price)?;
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
        access: &Transaction,
        stage: Stage,
        queue: &[i64],
        allowance: u64,
        now: Timestamp,
    ) -> Result<Offer> {
        let (db, review) = (access.db, &self.config.review);
        if let Some(lease) = db.entry::<Lease>(LEASE)? {
            if now.duration_since(lease.since).abs() < lease.until.duration_since(lease.since) {
                return Ok(Offer::Busy);
            }
            db.delete_entry(LEASE)?;
            db.put_entry(&failure_key(&lease.sheet.agent), &"the last job was never answered")?;
        }
        let mut most = MOST_ITEMS;
        loop {
            let packed = sheet::pack(access, &self.config, stage, queue, most)?;
            packed.idle.iter().try_for_each(|&item| db.dequeue(stage, item).map(drop))?;
            let Some((scope, sheet)) = packed.sheet else { return Ok(Offer::Cleared(packed.idle)) };
            let allowed = Backoff::of(db, &sheet.agent)?.most_items();
            if sheet.items.len() > allowed {
                most = allowed;
                continue;
            }
            let prompt = sheet.prompt(&access.view(&scope), Labels::Short)?;
            let prompt_tokens = prompt.tokens();
            let max_tokens = REPLY_ROOM.min(allowance.saturating_sub(prompt_tokens)).max(prompt.least_reply);
            let reserved = prompt_tokens + max_tokens;
            if reserved > allowance {
                most = sheet.items.len() / 2;
                if most == 0 {
                    return Ok(Offer::TooDear(reserved));
                }
                continue;
            }
            let (id, day, items) =
                (format!("j-{:016x}", fastrand::u64(..)), day_of(now, &self.zone), sheet.items.clone());
            let until = now
                .checked_add(SignedDuration::from_secs(review.timeout_seconds as i64) + GRACE)
                .unwrap_or(Timestamp::MAX);
            Account::change(db, day, |account| {
                *account = Account { tokens: account.tokens.saturating_add(reserved), wanted: 0 }
            })?;
            let agent = sheet.agent.clone();
            db.put_entry(
                LEASE,
                &Lease {
                    id: id.clone(),
                    sheet,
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
        let settled = self.write(|access| {
            let db = access.db;
            let lease = db.entry::<Lease>(LEASE)?.filter(|lease| lease.id == job);
            let lease = lease.ok_or_else(|| {
                Error::NotFound(format!("job {job:?} is not out: it was answered, or its time ran out"))
            })?;
            let estimate = reply.map_or(0, |reply| lease.prompt_tokens + tokens(reply));
            let spent = answer.tokens.filter(|&tokens| tokens > 0).unwrap_or(estimate);
            db.delete_entry(LEASE)?;
            Account::change(db, lease.day, |account| {
                account.tokens = account.tokens.saturating_sub(lease.reserved).saturating_add(spent)
            })?;

            let sheet = &lease.sheet;
            let left = sheet
                .items
                .iter()
                .find_map(|&item| sheet::message_of(db, sheet.stage, item).transpose())
                .transpose()?;
            let moot = Settled { tokens: spent, ..Settled::default() };
            let Some(scope) = left.map(|message| self.config.scope(&message.origin)) else { return Ok(moot) };
            let (view, error) = (access.view(&scope), answer.error.as_deref().unwrap_or_default());
            // A dream may have written a summary anew under the same id.
            let is_stale =
                sheet.stage == Stage::Rewrite && digest(&[&sheet.prompt(&view, Labels::Short)?.text]) != lease.digest;
            let (failure, is_outage) = match parsed {
                Some(Ok(_)) if is_stale => return Ok(moot),
                Some(Ok(reply)) => {
                    return Ok(Settled { outcome: accept(&view, sheet, reply)?, ..moot });
                }
                Some(Err(_)) if sheet.items.len() > 1 && reply.is_some_and(reply::is_cut) => {
                    Backoff { fits: Some(sheet.items.len() / 2), ..Backoff::default() }.put(db, &sheet.agent)?;
                    let failure = Some("the reply was cut short, so smaller jobs follow".into());
                    return Ok(Settled {
                        outcome: Outcome { failure, ..Outcome::default() },
                        was_too_large: true,
                        ..moot
                    });
                }
                Some(Err(error)) => (error.to_string(), false),
                None => (without_memory(&view, sheet, error)?, !BAD_REQUEST.is_match(error)),
            };
            sheet.items.iter().filter(|_| !is_outage).try_for_each(|&item| miss(db, sheet.stage, item))?;
            let before = Backoff::of(db, &sheet.agent)?;
            Backoff { failures: before.failures.saturating_add(1), since: now, ..before }.put(db, &sheet.agent)?;
            db.put_entry(&failure_key(&sheet.agent), &failure)?;
            Ok(Settled { outcome: Outcome { failure: Some(failure), ..Outcome::default() }, is_outage, ..moot })
        });
        self.worker.wake();
        settled
    }

    /// The first queue that it is time to work on, of an agent whose model can be asked.
    fn due(&self, db: &Db, urgent: bool, now: Timestamp) -> Result<Option<(Stage, Vec<i64>)>> {
        let agents = db.agents()?;
        let served = agents.iter().filter(|agent| self.environment.reach.obstacle(agent).is_none());
        served.map(|agent| due_of(db, agent, urgent, now)).find_map(Result::transpose).transpose()
    }
}

/// Messages first, and summaries when none wait.
fn due_of(db: &Db, agent: &str, urgent: bool, now: Timestamp) -> Result<Option<(Stage, Vec<i64>)>> {
    if Backoff::of(db, agent)?.holds_at(now) {
        return Ok(None);
    }
    let unextracted = db.due(Stage::Extract, Timestamp::MAX, 1)?.first().copied().unwrap_or(i64::MAX);
    let mut queue = db.due_of(Stage::Review, agent, now, WINDOW)?;
    queue.retain(|&item| item < unextracted);
    let Some((&first, &last)) = queue.first().zip(queue.last()) else {
        return Ok(Some((Stage::Rewrite, db.due_of(Stage::Rewrite, agent, now, WINDOW)?))
            .filter(|(_, queue)| !queue.is_empty()));
    };
    let has_waited = |item, wait| {
        Ok::<_, Error>(db.message_at(item)?.is_none_or(|message| now.duration_since(message.time).abs() >= wait))
    };
    let is_due = urgent || queue.len() >= MOST_ITEMS * 2 || has_waited(last, IDLE)? || has_waited(first, LONGEST_WAIT)?;
    Ok(is_due.then_some((Stage::Review, queue)))
}

fn accept(view: &View, sheet: &Sheet, reply: Reply) -> Result<Outcome> {
    let Gates { outcome, judged, .. } = Gates::apply(view, Some(sheet), reply)?;
    commit_in_order(view, judged)?;
    for (place, &item) in sheet.items.iter().enumerate() {
        // A candidate that the model passed over would otherwise never be used.
        let waiting = sheet.messages.get(place).map_or(Ok(Vec::new()), |&message| sheet::unjudged(view, message))?;
        match waiting.iter().any(|fact| fact.status == Status::Candidate) {
            true => miss(view.db, sheet.stage, item)?,
            false => drop(view.db.dequeue(sheet.stage, item)?),
        }
    }
    let fits = Backoff::of(view.db, &sheet.agent)?.fits.map(|fits| (fits + 1).min(MOST_ITEMS));
    Backoff { fits, ..Backoff::default() }.put(view.db, &sheet.agent)?;
    view.db.delete_entry(&failure_key(&sheet.agent))?;
    Ok(outcome)
}

/// Commits in the order of saying, whatever the order of the reply. Returns the new statuses.
pub fn commit_in_order(view: &View, mut facts: Vec<crate::FactId>) -> Result<Vec<Status>> {
    let graph = view.graph()?;
    facts.sort_by_key(|&id| graph.get(id).map(|fact| fact.said()));
    drop(graph);
    facts.into_iter().filter_map(|id| gates::commit(view, id).transpose()).collect()
}

/// After its last attempt a message waits to be asked for, and a summary stays as it is.
fn miss(db: &Db, stage: Stage, item: i64) -> Result<()> {
    match stage {
        _ if db.count_attempt(stage, item)? < MOST_ATTEMPTS => Ok(()),
        Stage::Rewrite => db.dequeue(stage, item).map(drop),
        _ => db.postpone(stage, item, None),
    }
}

/// A provider's error may quote the prompt. It is kept where `forget` does not look, so the job's words are taken out.
fn without_memory(view: &View, sheet: &Sheet, error: &str) -> Result<String> {
    let messages = sheet
        .messages
        .iter()
        .map(|&id| Ok(view.message(id)?.map(|message| format!("{} {}", message.speaker, message.text))));
    let mut texts = messages.collect::<Result<Vec<_>>>()?;
    let graph = view.graph()?;
    texts.extend(sheet.facts.iter().chain(&sheet.known).map(|&id| graph.get(id).map(|fact| fact.text.clone())));
    let Some(texts) = texts.into_iter().collect::<Option<Vec<_>>>() else {
        return Ok("the model's call failed".into());
    };
    let remembered = text::gist(&texts.join(" "));
    let error = view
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
