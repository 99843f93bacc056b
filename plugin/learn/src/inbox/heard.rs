//! The secrets of the latest sessions, which their later turns may repeat. They are never written down.
//!
//! They are learned only from what the host's transcript also holds, so that an import of it masks no less.

use std::num::NonZeroUsize;

use causeway_core::{Origin, text::Secrets};
use lru::LruCache;
use parking_lot::Mutex;

const SESSIONS: NonZeroUsize = NonZeroUsize::new(256).unwrap();

/// An agent and a session, with no audience: a reply to one sender may repeat what another typed.
type Session = (String, String);

/// With the transcript that they are in.
pub(super) struct Heard(Mutex<LruCache<Session, (String, Secrets)>>);

impl Default for Heard {
    fn default() -> Self {
        Self(LruCache::new(SESSIONS).into())
    }
}

impl Heard {
    pub fn latest(&self, origin: &Origin, session: &str) -> (String, Secrets) {
        self.0.lock().get(&(origin.agent.clone(), session.into())).cloned().unwrap_or_default()
    }

    /// Lends a transcript's secrets to what may add to them.
    pub fn with<T>(&self, origin: &Origin, session: &str, transcript: &str, read: impl FnOnce(&mut Secrets) -> T) -> T {
        let (last, secrets) = self.latest(origin, session);
        let mut secrets = if last == transcript { secrets } else { Secrets::default() };
        let result = read(&mut secrets);
        if !secrets.is_empty() {
            self.0.lock().put((origin.agent.clone(), session.into()), (transcript.into(), secrets));
        }
        result
    }
}
