//! The model of the process, loaded at first use.

use std::{
    path::PathBuf,
    sync::Arc,
    time::{Duration, Instant},
};

use causeway_core::{Embedding, Error, Result, config::EmbeddingConfig};
use once_cell::sync::{Lazy, OnceCell};
use parking_lot::{Mutex, MutexGuard};
use simsimd::SpatialSimilarity;

use crate::{
    fetch::{self, Progress},
    local,
    model::Model,
};

/// How long a failure to load is believed before trying again.
const RETRY_AFTER: Duration = Duration::from_secs(2);
/// Unrelated sentences, to learn what cosine a model gives for "nothing in common".
const PROBES: [&str; 2] = ["The ferry leaves the harbour at dawn.", "Compile the parser with warnings enabled."];

pub fn cosine(one: &[i8], other: &[i8]) -> f32 {
    i8::cosine(one, other).map_or(0.0, |distance| 1.0 - distance as f32)
}

enum Session {
    Unloaded,
    Failed(String, Instant),
    Ready(Box<local::Local>),
}

pub struct Embedder {
    pub model: Model,
    folders: Vec<PathBuf>,
    runtime: Option<PathBuf>,
    session: Mutex<Session>,
    baseline: OnceCell<f32>,
}

impl Embedder {
    /// The process's model. It outlives the brains that use it, so reopening one costs no load.
    /// It is looked for in each of `folders`, and downloaded into the last.
    pub fn shared(config: &EmbeddingConfig, folders: Vec<PathBuf>) -> Result<Arc<Self>> {
        static LATEST: Lazy<Mutex<Option<Arc<Embedder>>>> = Lazy::new(Mutex::default);
        let (model, runtime) = (Model::named(config)?, config.runtime.clone());

        let mut latest = LATEST.lock();
        latest.take_if(|known| (&known.model, &known.folders, &known.runtime) != (&model, &folders, &runtime));
        let new = || {
            Arc::new(Self {
                model,
                folders,
                runtime,
                session: Mutex::new(Session::Unloaded),
                baseline: OnceCell::new(),
            })
        };
        Ok(latest.get_or_insert_with(new).clone())
    }

    /// Downloads a model that the user has chosen and that is not here yet. The default comes with
    /// the package, so nothing touches the network unasked.
    pub fn download_if_chosen(&self) -> Result<()> {
        match (&self.model, self.folders.last()) {
            (Model::Hub(hub), Some(downloads))
                if !self.model.is_default() && hub.folder_in(&self.folders).is_none() =>
            {
                fetch::model(hub, downloads, &|_| {})
            }
            _ => Ok(()),
        }
    }

    pub fn embed_query(&self, text: &str, deadline: Instant) -> Result<Embedding> {
        self.embed(&format!("{}{text}", self.model.prefixes().0), deadline)
    }

    /// Embeds one text, loading the model if need be. A local model never gets a batch, because a
    /// quantized one's output depends on what else is in it.
    fn embed(&self, text: &str, deadline: Instant) -> Result<Embedding> {
        if let Model::Service(service) = &self.model {
            return Ok(service.embed(&[text], deadline)?.remove(0));
        }
        let mut session = self
            .session
            .try_lock_until(deadline)
            .ok_or_else(|| Error::Model("the embedder is not answering".into()))?;
        if !matches!(*session, Session::Ready(_))
            && !matches!(*session, Session::Failed(_, at) if at.elapsed() < RETRY_AFTER)
        {
            *session = match local::Local::load(&self.model, &self.folders, self.runtime.as_deref()) {
                Ok(local) => Session::Ready(Box::new(local)),
                Err(Error::Closed) => return Err(Error::Closed),
                Err(error) => Session::Failed(error.to_string(), Instant::now()),
            };
        }
        let result = match &mut *session {
            Session::Ready(local) => local.embed(text),
            Session::Failed(cause, _) => Err(Error::Model(cause.clone())),
            Session::Unloaded => unreachable!("it was just loaded"),
        };
        // A waiting prompt goes before the next part of a bulk import.
        MutexGuard::unlock_fair(session);
        result
    }

    pub fn embed_passages(&self, texts: &[&str], deadline: Instant) -> Result<Vec<Embedding>> {
        let texts: Vec<_> = texts.iter().map(|text| format!("{}{text}", self.model.prefixes().1)).collect();
        match &self.model {
            Model::Service(service) => service.embed(&Vec::from_iter(texts.iter().map(String::as_str)), deadline),
            _ => texts.iter().map(|text| self.embed(text, deadline)).collect(),
        }
    }

    /// The cosine of unrelated texts: near 0 for the default model, near 0.7 for some others.
    pub fn baseline(&self, deadline: Instant) -> Result<f32> {
        if let Some(&baseline) = self.baseline.get() {
            return Ok(baseline);
        }
        let (query, passage) = (self.embed_query(PROBES[0], deadline)?, self.embed_passages(&PROBES[1..], deadline)?);
        Ok(*self.baseline.get_or_init(|| cosine(&query.vector, &passage[0].vector).clamp(0.0, 0.9)))
    }
}

/// Downloads whichever of ONNX Runtime and the configured model none of `folders` has, into the last of them.
pub fn fetch(config: &EmbeddingConfig, folders: &[PathBuf], progress: &dyn Fn(Progress)) -> Result<()> {
    let (model, Some(into)) = (Model::named(config)?, folders.last()) else { return Ok(()) };
    let has_runtime = local::runtime_in(folders).is_some_and(|runtime| local::check_whole(&runtime).is_ok());
    if !matches!(model, Model::Service(_)) && config.runtime.is_none() && !has_runtime {
        fetch::runtime(into, progress)?;
    }
    match model {
        Model::Hub(hub) if hub.folder_in(folders).is_none() => fetch::model(&hub, into, progress),
        _ => Ok(()),
    }
}
