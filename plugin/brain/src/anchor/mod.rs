//! The block of memory that goes before a prompt, within a deadline and a budget.

mod compose;
mod page;

use std::{
    collections::HashMap,
    time::{Duration, Instant},
};

pub(crate) use compose::rules_that_overflow;
use jiff::Timestamp;
pub use page::{Line, Section, escape};
use parking_lot::Mutex;
use serde::Serialize;

use crate::{
    Access, Audience, Brain, Caller, Error, MessageId, Result,
    audience::Scope,
    day_of,
    health::{Area, Problem},
    recall::{Fusion, Options, Query, rank},
    runtime::Pending,
};

/// The share of the deadline for which recall waits for the model. The rest is for ranking by words.
const MODEL_SHARE: f32 = 0.8;
/// More than can fit, since some hits are already in the history.
const RANKED: usize = 48;
const PREVIEW_PATIENCE: Duration = Duration::from_secs(30);
const REMEMBERED_SESSIONS: usize = 256;

#[derive(Clone, Debug, Default)]
pub struct Prompt {
    pub text: String,
    /// The user's prompt before this one.
    pub previous: Option<String>,
    /// All that the model can already see.
    pub history: String,
    /// The host woke the agent by the clock.
    pub is_heartbeat: bool,
}

#[derive(Clone, Debug, Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Anchor {
    /// Empty when there is nothing to say.
    pub text: String,
    pub lines: Vec<Line>,
    /// Whether anything beyond standing rules bears on the prompt.
    pub is_relevant: bool,
    #[serde(skip)]
    pub(crate) unknown_words: Vec<String>,
}

type Injected = (Timestamp, Vec<Line>);

/// What was injected lately.
#[derive(Default)]
pub(crate) struct Injections {
    last: Mutex<HashMap<(Scope, String), Injected>>,
    uses: Mutex<HashMap<MessageId, Timestamp>>,
}

impl Injections {
    fn note(&self, scope: Scope, session: &str, anchor: &Anchor, now: Timestamp) {
        self.uses.lock().extend(anchor.lines.iter().flat_map(|line| &line.messages).map(|&message| (message, now)));
        let mut last = self.last.lock();
        last.insert((scope, session.to_owned()), (now, anchor.lines.clone()));
        if last.len() > REMEMBERED_SESSIONS {
            let oldest = last.iter().min_by_key(|(_, (time, _))| *time).map(|(key, _)| key.clone());
            oldest.map(|key| last.remove(&key));
        }
    }

    pub fn take_uses(&self) -> HashMap<MessageId, Timestamp> {
        std::mem::take(&mut self.uses.lock())
    }
}

/// Asks the agent to pass a problem on, which is the only way to a user who has only the chat.
pub fn notice(problem: &Problem) -> String {
    format!(
        "<causeway-notice>Tell the user briefly, in their language, that their long-term memory is not saving new \
         conversations. {} {}</causeway-notice>",
        escape(&problem.message),
        escape(&problem.fix)
    )
}

impl Brain {
    /// All that goes before a turn's prompt. It never fails, and never outlasts the deadline.
    pub fn before_prompt(&self, caller: &Caller, prompt: Prompt, now: Timestamp) -> String {
        let scope = self.config.scope(&caller.origin);
        let reads = caller.reads(&self.config).is_ok();
        if !(reads || prompt.is_heartbeat && self.config.briefing.heartbeat) {
            return String::new();
        }
        let (start, limit) = (Instant::now(), Duration::from_millis(self.config.anchor.deadline_ms));
        let (brain, asker) = (self.shared(), caller.clone());
        let work = Pending::start(move || {
            let anchor = reads.then(|| brain.anchor_by(&asker, &prompt, now, start + limit.mul_f32(MODEL_SHARE)));
            let anchor = anchor.transpose()?.unwrap_or_default();
            Ok((brain.opening(&asker, &prompt, &anchor.text, now)?, anchor))
        });
        let late = || Err(Error::Internal(format!("it missed its deadline of {} ms", limit.as_millis())));
        let (opening, anchor) =
            self.health.track(Area::Recall, work.until(start + limit).unwrap_or_else(late)).unwrap_or_default();
        let is_owner = scope.audience == Audience::Owner && caller.access == Access::Write;
        let warning = if is_owner { self.take_notices() } else { Vec::new() };
        self.injections.note(scope, &caller.session, &anchor, now);
        warning
            .into_iter()
            .chain([anchor.text])
            .chain(opening)
            .filter(|block| !block.is_empty())
            .collect::<Vec<_>>()
            .join("\n")
    }

    /// The anchor that a prompt would get. It waits for the model, and counts as no use.
    pub fn preview(&self, caller: &Caller, prompt: &Prompt, now: Timestamp) -> Result<Anchor> {
        self.anchor_by(caller, prompt, now, Instant::now() + PREVIEW_PATIENCE)
    }

    /// The lines of the last anchor in the caller's session, or else in any session of theirs.
    pub fn last_anchor(&self, caller: &Caller) -> Result<Vec<Line>> {
        let scope = caller.reads(&self.config)?;
        let last = self.injections.last.lock();
        let own = last.iter().filter(|((known, _), _)| *known == scope);
        let lines = own
            .max_by_key(|((_, session), (time, _))| (*session == caller.session, *time))
            .map(|(_, (_, lines))| lines.clone());
        drop(last);
        // What has been forgotten since, by any process, is not shown again.
        self.view(&scope, |view| {
            let stands =
                |line: &Line| line.messages.iter().all(|&id| view.message(id).is_ok_and(|message| message.is_some()));
            Ok(lines.unwrap_or_default().into_iter().filter(stands).collect())
        })
    }

    fn anchor_by(&self, caller: &Caller, prompt: &Prompt, now: Timestamp, model_deadline: Instant) -> Result<Anchor> {
        let scope = caller.reads(&self.config)?;
        let query = Query::parse(&prompt.text, prompt.previous.as_deref(), day_of(now, &self.zone));
        let meaning = if query.is_filler { None } else { self.understand_by(&scope, &query, model_deadline)? };
        self.view(&scope, |view| {
            let options = Options {
                limit: RANKED,
                now,
                admits: &|_, _, entry| entry.trusted,
                without: &[],
                fusion: Fusion::Scores,
            };
            let ranking =
                if query.is_filler { Default::default() } else { rank(view, &query, meaning.as_ref(), &options)? };
            compose::compose(view, caller, prompt, &query, ranking, now)
        })
    }
}
