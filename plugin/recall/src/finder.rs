//! The store and the embedder together, which every search needs.

use std::{
    sync::{Arc, mpsc},
    time::{Duration, Instant},
};

use causeway_core::{Area, Error, Result, Scope};
use causeway_embed::{Background, Embedder};
use causeway_store::Store;
use parking_lot::{Condvar, Mutex};

use crate::{query::Query, signals::Meaning};

/// How long an explicit search waits for the model.
const PATIENCE: Duration = Duration::from_secs(10);

#[derive(Clone)]
pub struct Finder {
    pub store: Arc<Store>,
    pub embedder: Arc<Embedder>,
    /// True while the background finishes what a process that exited at once left undone.
    is_catching_up: Arc<(Mutex<bool>, Condvar)>,
}

impl Finder {
    pub fn new(store: Arc<Store>, embedder: Arc<Embedder>) -> Self {
        Self { store, embedder, is_catching_up: Arc::default() }
    }

    /// While this is set, a search waits for it as long as its deadline allows.
    pub fn set_catching_up(&self, is_catching_up: bool) {
        *self.is_catching_up.0.lock() = is_catching_up;
        self.is_catching_up.1.notify_all();
    }

    /// None if the model is missing, or it or the vectors are late. Words alone then answer, and `status` says why.
    pub(crate) fn understand_by(&self, scope: &Scope, query: &Query, deadline: Instant) -> Result<Option<Meaning>> {
        let (embedder, (sender, text)) = (self.embedder.clone(), mpsc::channel::<String>());
        let (store, own) = (self.store.clone(), scope.clone());
        // A model that is not loaded yet loads while the shelf does.
        let pending = Background::start(move || {
            let baseline = embedder.baseline(deadline)?;
            let embedding = embedder.embed_query(&text.recv().unwrap_or_default(), deadline)?;
            store.read(&own, |reader| reader.vectors().map(|_| Meaning { baseline, embedding }))
        });
        self.store.read(scope, |reader| {
            drop(sender.send(query.subject_matter(&*reader.index()?)));
            reader.graph().map(drop)
        })?;
        let late = || Err(Error::Model("the embedder did not answer in time".into()));
        let meaning = self.store.health.track(Area::Embedding, pending.until(deadline).unwrap_or_else(late)).ok();
        let (is_catching_up, changed) = &*self.is_catching_up;
        Ok(meaning.inspect(|_| {
            _ = changed.wait_while_until(&mut is_catching_up.lock(), |is_catching_up| *is_catching_up, deadline)
        }))
    }

    pub(crate) fn understand(&self, scope: &Scope, query: &Query) -> Result<Option<Meaning>> {
        self.understand_by(scope, query, Instant::now() + PATIENCE)
    }
}
