//! The memory that goes with a prompt, within a deadline and a budget: the standing block, and the anchor.

mod compose;
mod echoes;
mod facts;
mod kept;
mod lines;
mod listing;
mod messages;
mod standing;
mod wording;

use std::{
    collections::HashMap,
    num::NonZeroUsize,
    sync::Arc,
    time::{Duration, Instant},
};

use causeway_core::{Access, Area, Audience, Caller, Error, MessageId, Result, Scope, day_of};
use causeway_embed::Background;
use causeway_store::{Chat, IndexEntry};
use causeway_wire::{Anchor, AnchorLines, Fusion};
use jiff::Timestamp;
use lru::LruCache;
use parking_lot::Mutex;

use self::{
    compose::{Composed, Known},
    kept::UnsavedAnchors,
    lines::Line,
    standing::{Standing, fit_standing},
    wording::Wording,
};
use crate::{
    briefing::reminder,
    finder::Finder,
    query::Query,
    rank::{Options, rank},
};

pub use kept::{Conversation, PastPrompt, Replayed};
pub use standing::{rules_that_overflow, standing_block};

/// The share of the deadline for which recall waits for the model. The rest is for ranking by words.
const MODEL_SHARE: f32 = 0.8;
/// More than can fit, since some hits are already in the history.
const RANKED: usize = 80;
const PREVIEW_PATIENCE: Duration = Duration::from_secs(30);
const REMEMBERED_SESSIONS: NonZeroUsize = NonZeroUsize::new(256).unwrap();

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

/// Makes each turn's anchor, and knows what was given lately.
pub struct Anchors {
    finder: Finder,
    /// By scope and session.
    last: Mutex<LruCache<(Scope, String), Vec<Line>>>,
    /// When each message last reached an anchor, until that is saved.
    uses: Mutex<HashMap<MessageId, Timestamp>>,
    unsaved: UnsavedAnchors,
}

impl Anchors {
    pub fn new(finder: Finder) -> Arc<Self> {
        Arc::new(Self {
            finder,
            last: LruCache::new(REMEMBERED_SESSIONS).into(),
            uses: Mutex::default(),
            unsaved: UnsavedAnchors::default(),
        })
    }

    /// Writes down what the model was told, and when messages were last used.
    pub fn save(&self) -> Result<()> {
        self.save_anchors()?;
        let uses = std::mem::take(&mut *self.uses.lock());
        if uses.is_empty() {
            return Ok(());
        }
        self.finder
            .store
            .write_whole(|whole| uses.iter().try_for_each(|(&message, &time)| whole.put_use(message, time)))
    }

    /// All that goes with a turn's prompt. It never fails, and never outlasts the deadline.
    /// The owner's own turn also gets the `notices`.
    pub fn before_prompt(
        self: &Arc<Self>,
        caller: &Caller,
        prompt: Prompt,
        notices: impl FnOnce() -> Vec<String>,
        now: Timestamp,
    ) -> Recalled {
        let scope = self.finder.store.config.scope(&caller.origin);
        let (start, limit) = (Instant::now(), self.deadline());
        let (asker, prompt) = (Arc::new(caller.clone()), Arc::new(prompt));
        let recalls = caller.reads(&self.finder.store.config).is_ok() && self.finder.store.config.anchor.max_chars > 0;

        // The standing block comes first and by itself, so that a slow search costs neither the rules nor the cache.
        let (own, asked) = (asker.clone(), prompt.clone());
        let steady = recalls.then(|| self.by(start + limit, move |anchors| anchors.steady(&own, &asked, now)));
        let steady = steady.and_then(|steady| self.finder.store.health.track(Area::Recall, steady).ok());
        if matches!(steady, Some(None)) {
            self.last.lock().put((scope, caller.session.clone()), Vec::new());
            return Recalled::default();
        }
        let steady = steady.flatten();
        let is_known = steady.is_some();
        let (mut standing, known) = steady.unwrap_or_default();
        let (asked, model_deadline, copy) = (prompt.clone(), start + limit.mul_f32(MODEL_SHARE), known.clone());
        let search = move |anchors: &Self| anchor_by(&anchors.finder, &asker, &asked, &copy, now, model_deadline);
        let anchor =
            is_known.then(|| self.finder.store.health.track(Area::Recall, self.by(start + limit, search)).ok());
        let Composed { text, lines, mut sent, .. } = anchor.flatten().unwrap_or_default();

        let is_owner = scope.audience == Audience::Owner;
        let mut blocks = if is_owner && caller.access == Access::Write { notices() } else { Vec::new() };
        let briefing = standing.briefing(&known.held, &text);
        blocks.push(text);
        if let Some((block, lines)) = briefing {
            blocks.push(block);
            sent.extend(lines);
        }
        if is_owner && prompt.is_heartbeat && self.finder.store.config.briefing.heartbeat {
            let scope = scope.clone();
            let due = self.by(start + limit, move |anchors| reminder(&anchors.finder.store, &scope, now));
            blocks.extend(self.finder.store.health.track(Area::Recall, due).ok().flatten());
        }
        blocks.retain(|block| !block.is_empty());
        let before_prompt = blocks.join("\n");
        if let Some(conversation) = prompt.conversation.as_ref().filter(|_| is_known && !prompt.is_heartbeat) {
            self.keep(caller, conversation, known.held, (&before_prompt, &sent), now);
        }
        if recalls {
            let rules = standing.rules.into_iter().map(|(_, line)| line);
            let lines: Vec<_> = rules.chain(lines).collect();
            self.uses.lock().extend(lines.iter().flat_map(|line| &line.messages).map(|&message| (message, now)));
            self.last.lock().put((scope, caller.session.clone()), lines);
        }
        Recalled { system: standing.system, before_prompt }
    }

    /// What does not depend on the prompt's words. None while memory is off in the chat.
    fn steady(&self, caller: &Caller, prompt: &Prompt, now: Timestamp) -> Result<Option<(Standing, Known)>> {
        if self.finder.store.read_whole(|whole| whole.is_paused(&Chat::of(&caller.origin, &caller.session)))? {
            return Ok(None);
        }
        let scope = caller.reads(&self.finder.store.config)?;
        let standing = self.finder.store.read(&scope, |reader| Standing::of(reader, caller, prompt, now))?;
        let held = prompt.conversation.as_ref().map(|conversation| self.held(&scope, &caller.session, conversation));
        let held = held.transpose()?.unwrap_or_default();
        let known = Known::of(&standing, held);
        Ok(Some((standing, known)))
    }

    fn deadline(&self) -> Duration {
        Duration::from_millis(self.finder.store.config.anchor.deadline_ms)
    }

    /// Does some work on another thread, and waits for it no longer than the deadline.
    fn by<T: Send + 'static>(
        self: &Arc<Self>,
        deadline: Instant,
        work: impl FnOnce(&Self) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let anchors = self.clone();
        let late = || {
            Err(Error::Internal(format!(
                "it missed its deadline of {} ms",
                self.finder.store.config.anchor.deadline_ms
            )))
        };
        Background::start(move || work(&anchors)).until(deadline).unwrap_or_else(late)
    }

    /// The lines of the last anchor in the caller's session, or else in any session of theirs.
    pub fn last_anchor(&self, caller: &Caller) -> Result<AnchorLines> {
        let scope = caller.reads(&self.finder.store.config)?;
        let last = self.last.lock();
        let mut own = last.iter().filter(|((known, _), _)| *known == scope);
        let lines = own
            .clone()
            .find(|((_, session), _)| *session == caller.session)
            .or(own.next())
            .map(|(_, lines)| lines.clone());
        drop(last);
        // What has been forgotten since, by any process, is not shown again.
        self.finder.store.read(&scope, |reader| {
            let stands = |line: &Line| line.sources.iter().all(|&id| reader.has_message(id).unwrap_or_default());
            Ok(AnchorLines { lines: lines.unwrap_or_default().into_iter().filter(stands).map(Into::into).collect() })
        })
    }
}

/// The anchor that a prompt would get. It waits for the model, and counts as no use.
pub fn preview(finder: &Finder, caller: &Caller, prompt: &Prompt, now: Timestamp) -> Result<Anchor> {
    if !prompt.takes_system {
        return composed(finder, caller, prompt, now).map(Into::into);
    }
    let mut standing =
        finder.store.read(&caller.reads(&finder.store.config)?, |reader| Standing::of(reader, caller, prompt, now))?;
    let known = Known::of(&standing, Default::default());
    let mut anchor = Anchor::from(anchor_by(finder, caller, prompt, &known, now, Instant::now() + PREVIEW_PATIENCE)?);
    let briefing = standing.briefing(&known.held, &anchor.text).map(|(block, _)| block);
    anchor.text =
        Vec::from_iter(Some(anchor.text).filter(|text| !text.is_empty()).into_iter().chain(briefing)).join("\n");
    Ok(Anchor { standing: standing.system, ..anchor })
}

pub(crate) fn composed(finder: &Finder, caller: &Caller, prompt: &Prompt, now: Timestamp) -> Result<Composed> {
    let due = finder.store.read(&caller.reads(&finder.store.config)?, |reader| {
        let graph = reader.graph()?;
        Ok(fit_standing(Wording { reader, graph: &graph, now }, &caller.projects).0.into_iter().cloned().collect())
    })?;
    anchor_by(finder, caller, prompt, &Known { due, ..Known::default() }, now, Instant::now() + PREVIEW_PATIENCE)
}

fn anchor_by(
    finder: &Finder,
    caller: &Caller,
    prompt: &Prompt,
    known: &Known,
    now: Timestamp,
    model_deadline: Instant,
) -> Result<Composed> {
    let scope = caller.reads(&finder.store.config)?;
    let mut query = Query::parse(&prompt.text, prompt.previous.as_deref(), day_of(now, &finder.store.zone));
    let searches = !query.is_filler && !query.wants_only_listing();
    let meaning = if searches { finder.understand_by(&scope, &query, model_deadline)? } else { None };
    finder.store.read(&scope, |reader| {
        query.name_entities(&*reader.graph()?);
        let admits = &|_: &_, _: &_, entry: &IndexEntry| entry.trusted;
        let options = Options { limit: RANKED, has_facts_apart: true, admits, without: &[], fusion: Fusion::Scores };
        let ranking = if searches { rank(reader, &query, meaning.as_ref(), &options)? } else { Default::default() };
        compose::compose(reader, caller, (prompt, &query), known, ranking, now)
    })
}
