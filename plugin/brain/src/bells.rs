//! How the store calls for background work.

use causeway_core::{Message, Result};
use causeway_learn::bury;
use causeway_store::{Keeper, WholeWriter};
use tokio::sync::Notify;

#[derive(Default)]
pub(crate) struct Bells {
    pub backlog: Notify,
    pub vectors: Notify,
    pub chores: Notify,
    pub check: Notify,
}

impl Keeper for Bells {
    fn erase(&self, whole: &WholeWriter, messages: &[Message]) -> Result<()> {
        bury(whole, messages).map(drop)
    }

    fn wake(&self) {
        self.backlog.notify_one();
        self.vectors.notify_one();
    }

    fn suspect_damage(&self) {
        self.check.notify_one();
    }
}
