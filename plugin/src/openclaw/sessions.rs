//! What one hook tells and a later one needs: the host spreads a turn's facts over several events.

use std::num::NonZeroUsize;

use causeway_core::Place;
use jiff::Timestamp;
use lru::LruCache;
use parking_lot::Mutex;

use super::{Context, context::bare_chat, nested::Calls};

/// Entries in each table.
const KEPT: NonZeroUsize = NonZeroUsize::new(2048).unwrap();

/// A session's latest run.
#[derive(Clone, Default)]
pub(crate) struct Run {
    pub ctx: Context,
    /// The prompt as the host gave it, before any plugin added to it, and when.
    pub prompt: Option<(String, Timestamp)>,
    /// The user's own words in it.
    pub said: String,
    /// It has read forwarded text or the web.
    pub is_tainted: bool,
    /// Its runtime has tools of its own, which no hook is sure to tell of.
    pub has_own_tools: bool,
    /// The tool hooks need not name the run, so Causeway's own tools note what they did.
    pub has_read_memory: bool,
    pub has_forgotten: bool,
    pub calls: Calls,
    pub is_over: bool,
}

type Recent<T> = LruCache<String, T>;

struct Tables {
    runs: Recent<Run>,
    /// Where a person last spoke in a session, or where a subagent was spawned from.
    places: Recent<Place>,
    is_group: Recent<bool>,
    names: Recent<String>,
}

pub(crate) struct Sessions(Mutex<Tables>);

impl Default for Sessions {
    fn default() -> Self {
        Self(Mutex::new(Tables {
            runs: Recent::sparse(KEPT),
            places: Recent::sparse(KEPT),
            is_group: Recent::sparse(KEPT),
            names: Recent::sparse(KEPT),
        }))
    }
}

fn chat_key(channel: &str, chat: &str) -> String {
    format!("{channel}:{}", bare_chat(chat, channel))
}

impl Run {
    /// A tool's context names no run. It belongs to the one under way, unless it names someone else.
    fn covers(&self, ctx: &Context) -> bool {
        let agrees = |own: &str, other: &str| other.is_empty() || own == other;
        let is_meant = match ctx.run_id.as_str() {
            "" => ctx.trigger.is_empty() && !self.is_over,
            run => run == self.ctx.run_id && agrees(&self.ctx.trigger, &ctx.trigger),
        };
        let is_same_place = ctx.trigger.is_empty() || ctx.channel() == self.ctx.channel();
        is_meant
            && is_same_place
            && agrees(&self.ctx.sender_id, &ctx.sender_id)
            && agrees(&self.ctx.channel(), &ctx.channel())
            && (ctx.sender_id.is_empty() || self.ctx.chat_id.is_empty() || agrees(&self.ctx.chat_id, &ctx.chat_id))
    }
}

impl Sessions {
    /// Adds what earlier hooks told of the same run and chat.
    pub fn complete(&self, mut ctx: Context) -> Context {
        let mut tables = self.0.lock();
        if let Some(run) = tables.runs.get(ctx.session()).filter(|run| run.covers(&ctx)) {
            let Context { active_project_keys, input_provenance, .. } = ctx;
            ctx = run.ctx.clone();
            ctx.active_project_keys = active_project_keys.or(ctx.active_project_keys);
            if !input_provenance.is_null() {
                ctx.input_provenance = input_provenance;
            }
        }
        if !ctx.chat_id.is_empty() {
            ctx.is_group = ctx.is_group.or(tables.is_group.get(&chat_key(&ctx.channel(), &ctx.chat_id)).copied());
        }
        if ctx.unattended().is_some() {
            ctx.started_from = tables.places.get(ctx.session()).cloned();
        }
        ctx
    }

    pub fn start(&self, mut run: Run) {
        let (mut tables, session) = (self.0.lock(), run.ctx.session().to_owned());
        if session.is_empty() {
            return;
        }
        if let Some(place) = run.ctx.place().filter(|_| run.ctx.unattended().is_none()) {
            tables.places.put(session.clone(), place);
        }
        // A retry starts the same run again, with what it has read.
        let is_retry = |before: &Run| !run.ctx.run_id.is_empty() && before.ctx.run_id == run.ctx.run_id;
        if let Some(before) = tables.runs.get(&session).filter(|before| is_retry(before)) {
            run.is_tainted |= before.is_tainted;
            (run.has_read_memory, run.has_forgotten) = (before.has_read_memory, before.has_forgotten);
        }
        tables.runs.put(session, run);
    }

    /// Changes the run that a context belongs to, if one is known.
    pub fn update<T>(&self, ctx: &Context, change: impl FnOnce(&mut Run) -> T) -> Option<T> {
        let is_own = |run: &&mut Run| (&run.ctx.run_id, &run.ctx.sender_id) == (&ctx.run_id, &ctx.sender_id);
        self.0.lock().runs.get_mut(ctx.session()).filter(is_own).map(change)
    }

    /// Looks at the run under way that a context belongs to.
    pub fn running<T>(&self, ctx: &Context, look: impl FnOnce(&Run) -> T) -> Option<T> {
        self.update(ctx, |run| (!run.is_over).then(|| look(run))).flatten()
    }

    /// The user's words in an earlier attempt at this run.
    pub fn said_in(&self, ctx: &Context) -> Option<String> {
        self.update(ctx, |run| run.said.clone()).filter(|said| !said.is_empty() && !ctx.run_id.is_empty())
    }

    /// Ends a run, and gives all that was known of it.
    pub fn end(&self, ctx: &Context, may_be_retried: bool) -> Option<Run> {
        self.update(ctx, |run| {
            let (prompt, calls) = (run.prompt.take(), std::mem::take(&mut run.calls));
            run.is_over = true;
            if !may_be_retried {
                run.said.clear();
            }
            Run { prompt, calls, ..run.clone() }
        })
    }

    pub fn note_chat(&self, channel: &str, chat: &str, is_group: bool) {
        self.0.lock().is_group.put(chat_key(channel, chat), is_group);
    }

    pub fn note_subagent(&self, child: &str, parent: &str) {
        let mut tables = self.0.lock();
        if let Some(place) = tables.places.get(parent).cloned() {
            tables.places.put(child.into(), place);
        }
    }

    pub fn note_name(&self, channel: &str, sender: &str, name: &str) {
        self.0.lock().names.put(format!("{channel}:{sender}"), name.into());
    }

    pub fn name(&self, ctx: &Context) -> Option<String> {
        self.0.lock().names.get(&format!("{}:{}", ctx.channel(), ctx.sender_id)).cloned()
    }
}
