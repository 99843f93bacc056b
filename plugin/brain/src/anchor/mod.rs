//! The memory that goes with a prompt, within a deadline and a budget: the standing block, and the anchor.

mod compose;
mod kept;
mod page;
mod standing;
mod wording;

use std::{
    collections::HashMap,
    sync::Arc,
    time::{Duration, Instant},
};

use jiff::Timestamp;
pub use kept::{Conversation, PastPrompt, Replayed};
pub use page::{Line, Section, escape};
use parking_lot::Mutex;
use serde::Serialize;
pub(crate) use standing::rules_that_overflow;

use self::{compose::Known, kept::UnsavedAnchors, standing::Standing};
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
    /// The host can add to its system prompt.
    pub takes_system: bool,
    /// None if the model sees each anchor for one turn only.
    pub conversation: Option<Conversation>,
}

/// All that a turn is given. Either may be empty.
#[derive(Debug, Default)]
pub struct Recalled {
    /// For the end of the system prompt.
    pub system: String,
    pub before_prompt: String,
}

#[derive(Clone, Debug, Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Anchor {
    /// Empty when there is nothing to say.
    pub text: String,
    pub lines: Vec<Line>,
    /// Those of the lines that are in the text, since the model lacks them.
    #[serde(skip)]
    sent: Vec<Line>,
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
    unsaved: UnsavedAnchors,
}

impl Injections {
    fn note(&self, scope: Scope, session: &str, lines: Vec<Line>, now: Timestamp) {
        self.uses.lock().extend(lines.iter().flat_map(|line| &line.messages).map(|&message| (message, now)));
        let mut last = self.last.lock();
        last.insert((scope, session.to_owned()), (now, lines));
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
    /// All that goes with a turn's prompt. It never fails, and never outlasts the deadline.
    pub fn before_prompt(&self, caller: &Caller, prompt: Prompt, now: Timestamp) -> Recalled {
        let scope = self.config.scope(&caller.origin);
        let (start, limit) = (Instant::now(), self.deadline());
        let (asker, prompt) = (Arc::new(caller.clone()), Arc::new(prompt));
        let recalls = caller.reads(&self.config).is_ok() && self.config.anchor.max_chars > 0;

        // The standing block comes first and by itself, so that a slow search costs neither the rules nor the cache.
        let (own, asked) = (asker.clone(), prompt.clone());
        let steady = recalls.then(|| self.by(start + limit, move |brain| brain.steady(&own, &asked, now)));
        let steady = steady.and_then(|steady| self.health.track(Area::Recall, steady).ok());
        let is_known = steady.is_some();
        let (mut standing, known) = steady.unwrap_or_default();
        let (asked, model_deadline, copy) = (prompt.clone(), start + limit.mul_f32(MODEL_SHARE), known.clone());
        let search = move |brain: &Brain| brain.anchor_by(&asker, &asked, &copy, now, model_deadline);
        let anchor = is_known.then(|| self.health.track(Area::Recall, self.by(start + limit, search)).ok());
        let Anchor { text, lines, mut sent, .. } = anchor.flatten().unwrap_or_default();

        let is_owner = scope.audience == Audience::Owner;
        let mut blocks = if is_owner && caller.access == Access::Write { self.take_notices() } else { Vec::new() };
        let briefing = standing.briefing(&known.held, &text);
        blocks.push(text);
        if let Some((block, lines)) = briefing {
            blocks.push(block);
            sent.extend(lines);
        }
        if is_owner && prompt.is_heartbeat && self.config.briefing.heartbeat {
            let scope = scope.clone();
            let reminder = self.by(start + limit, move |brain| brain.reminder(&scope, now));
            blocks.extend(self.health.track(Area::Recall, reminder).ok().flatten());
        }
        blocks.retain(|block| !block.is_empty());
        let before_prompt = blocks.join("\n");
        if let Some(conversation) = prompt.conversation.as_ref().filter(|_| is_known && !prompt.is_heartbeat) {
            self.keep(caller, conversation, known.held, (&before_prompt, &sent), now);
        }
        if recalls {
            let rules = standing.rules.into_iter().map(|(_, line)| line);
            self.injections.note(scope, &caller.session, rules.chain(lines).collect(), now);
        }
        Recalled { system: standing.system, before_prompt }
    }

    /// What does not depend on the prompt's words.
    fn steady(&self, caller: &Caller, prompt: &Prompt, now: Timestamp) -> Result<(Standing, Known)> {
        let scope = caller.reads(&self.config)?;
        let standing = self.view(&scope, |view| Standing::of(view, caller, prompt, now))?;
        let held = prompt.conversation.as_ref().map(|conversation| self.held(&scope, &caller.session, conversation));
        let held = held.transpose()?.unwrap_or_default();
        let known = Known { standing: standing.rules.iter().map(|(id, _)| *id).collect(), held };
        Ok((standing, known))
    }

    fn deadline(&self) -> Duration {
        Duration::from_millis(self.config.anchor.deadline_ms)
    }

    /// Does some work on another thread, and waits for it no longer than the deadline.
    fn by<T: Send + 'static>(
        &self,
        deadline: Instant,
        work: impl FnOnce(&Self) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let brain = self.shared();
        let late = || Err(Error::Internal(format!("it missed its deadline of {} ms", self.config.anchor.deadline_ms)));
        Pending::start(move || work(&brain)).until(deadline).unwrap_or_else(late)
    }

    /// The anchor that a prompt would get. It waits for the model, and counts as no use.
    pub fn preview(&self, caller: &Caller, prompt: &Prompt, now: Timestamp) -> Result<Anchor> {
        self.anchor_by(caller, prompt, &Known::default(), now, Instant::now() + PREVIEW_PATIENCE)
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

    fn anchor_by(
        &self,
        caller: &Caller,
        prompt: &Prompt,
        known: &Known,
        now: Timestamp,
        model_deadline: Instant,
    ) -> Result<Anchor> {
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
            compose::compose(view, caller, (prompt, &query), known, ranking, now)
        })
    }
}
