//! Finds the messages that bear on a text: words, vectors, tokens, context, time, facts and links.

mod eval;
mod query;
mod rank;
mod relevance;
mod search;
mod signals;
mod think;

use std::time::{Duration, Instant};

pub use eval::{Eval, Question, Scores};
pub(crate) use query::Query;
pub(crate) use rank::{Options, Ranked, Ranking, rank};
pub use search::{Found, Hit, HitKind, Search};
pub use signals::{Fusion, Signal, Signals};
pub use think::{Think, Thought};

use crate::{Brain, embed::Embedding, health::Area, runtime::Pending};

/// How long an explicit search waits for the model.
const PATIENCE: Duration = Duration::from_secs(10);

/// A query as the model sees it.
pub(crate) struct Meaning {
    embedding: Embedding,
    /// The cosine of unrelated texts.
    baseline: f32,
}

/// A query's embedding, being made on another thread.
pub(crate) struct Understanding(Pending<crate::Result<Meaning>>, Instant);

impl Brain {
    pub(crate) fn start_embedding(&self, query: &Query, deadline: Instant) -> Understanding {
        let (embedder, text) = (self.embedder.clone(), query.text.clone());
        let work =
            move || Ok(Meaning { baseline: embedder.baseline(deadline)?, embedding: embedder.embed(&text, deadline)? });
        Understanding(Pending::start(work), deadline)
    }

    /// None if the model is missing or late. Words alone then answer, and `status` says why.
    pub(crate) fn finish_embedding(&self, Understanding(pending, deadline): Understanding) -> Option<Meaning> {
        let late = || Err(crate::Error::Model("the embedder did not answer in time".into()));
        let meaning = self.health.track(Area::Embedding, pending.until(deadline).unwrap_or_else(late)).ok()?;
        self.worker.await_start(deadline);
        Some(meaning)
    }

    pub(crate) fn understand(&self, query: &Query) -> Option<Meaning> {
        self.finish_embedding(self.start_embedding(query, Instant::now() + PATIENCE))
    }
}

pub(crate) fn w(name: &str, default: f32) -> f32 {
    std::env::var(format!("W_{name}")).ok().and_then(|v| v.parse().ok()).unwrap_or(default)
}
