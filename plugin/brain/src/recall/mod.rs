//! Finds the messages that bear on a text: words, vectors, tokens, context, time, facts and links.

mod eval;
mod query;
mod rank;
mod relevance;
mod search;
mod signals;
mod think;
mod weights;

use std::{
    sync::mpsc,
    time::{Duration, Instant},
};

pub use eval::{Eval, Question, Scores};
pub(crate) use query::Query;
pub(crate) use rank::{Options, Ranked, Ranking, rank};
pub use search::{Found, Hit, HitKind, Search};
pub use signals::{Fusion, Signal, Signals};
pub use think::{Think, Thought};

use crate::{Brain, Error, Result, audience::Scope, embed::Embedding, health::Area, runtime::Pending};

/// How long an explicit search waits for the model.
const PATIENCE: Duration = Duration::from_secs(10);

/// A query as the model sees it.
pub(crate) struct Meaning {
    embedding: Embedding,
    /// The cosine of unrelated texts.
    baseline: f32,
}

impl Brain {
    /// None if the model is missing or late. Words alone then answer, and `status` says why.
    pub(crate) fn understand_by(&self, scope: &Scope, query: &Query, deadline: Instant) -> Result<Option<Meaning>> {
        let (embedder, (sender, text)) = (self.embedder.clone(), mpsc::channel::<String>());
        // A model that is not loaded yet loads while the shelf does.
        let pending = Pending::start(move || {
            let baseline = embedder.baseline(deadline)?;
            Ok(Meaning { baseline, embedding: embedder.embed(&text.recv().unwrap_or_default(), deadline)? })
        });
        self.view(scope, |view| {
            drop(sender.send(query.subject_matter(&*view.index()?)));
            view.graph().map(drop)
        })?;
        let late = || Err(Error::Model("the embedder did not answer in time".into()));
        let meaning = self.health.track(Area::Embedding, pending.until(deadline).unwrap_or_else(late)).ok();
        Ok(meaning.inspect(|_| self.worker.await_start(deadline)))
    }

    pub(crate) fn understand(&self, scope: &Scope, query: &Query) -> Result<Option<Meaning>> {
        self.understand_by(scope, query, Instant::now() + PATIENCE)
    }
}
