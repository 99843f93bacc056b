//! The parts of an open brain, put together.

use std::{path::PathBuf, sync::Arc};

use causeway_core::{Config, Result};
use causeway_dream::Schedule;
use causeway_embed::{Embedder, Model};
use causeway_learn::{Inbox, Reach, Review};
use causeway_recall::{Anchors, Finder};
use causeway_store::Store;
use jiff::Timestamp;
use parking_lot::Mutex;

use crate::bells::Bells;

/// What a brain needs to know of the process that it lives in.
#[derive(Clone, Debug, PartialEq)]
pub struct Environment {
    /// Where ONNX Runtime and the default model are shipped.
    pub package: PathBuf,
    /// Where downloads go.
    pub downloads: PathBuf,
    /// Whether to work in the background and keep schedules. A command that exits at once does not.
    pub resident: bool,
    /// Whose messages the host can take to a model.
    pub reach: Reach,
}

pub(crate) struct Engine {
    pub environment: Environment,
    pub store: Arc<Store>,
    pub finder: Finder,
    pub anchors: Arc<Anchors>,
    pub inbox: Inbox,
    pub review: Review,
    pub bells: Arc<Bells>,
    /// When a scheduled check last failed, and why.
    pub failed_check: Mutex<Option<(Timestamp, String)>>,
}

/// Refuses settings that a brain could not be opened with.
pub fn validate(config: &Config) -> Result<()> {
    config.validate()?;
    Schedule::new(&config.dreams)?;
    Model::named(&config.embedding).map(drop)
}

impl Engine {
    pub fn open(config: Config, path: PathBuf, environment: Environment) -> Result<Self> {
        let folders = vec![environment.package.clone(), environment.downloads.clone()];
        let (embedder, bells) = (Embedder::shared(&config.embedding, folders)?, Arc::new(Bells::default()));
        let store = Arc::new(Store::open(config, path, embedder.model.id(), bells.clone())?);
        let finder = Finder::new(store.clone(), embedder);
        Ok(Self {
            anchors: Anchors::new(finder.clone()),
            inbox: Inbox::new(store.clone()),
            review: Review::new(finder.clone(), environment.reach.clone()),
            failed_check: Mutex::default(),
            environment,
            store,
            finder,
            bells,
        })
    }

    /// Writes what is only in RAM: turns that the disk refused, and what the owner and the model were told.
    pub fn save_pending(&self) -> Result<()> {
        self.inbox.save_waiting()?;
        self.store.save_news()?;
        self.review.save_question()?;
        self.anchors.save()
    }
}
