//! The process's one tokio runtime: timers, HTTP, and threads for work that has a deadline.

use std::{
    sync::mpsc::{self, Receiver},
    time::Instant,
};

use once_cell::sync::Lazy;
use tokio::runtime::{Builder, Runtime};

pub static RUNTIME: Lazy<Runtime> = Lazy::new(|| {
    Builder::new_multi_thread()
        .worker_threads(1)
        .thread_name("causeway")
        .enable_all()
        .build()
        .expect("threads can be started")
});

/// Work under way on another thread. It runs to its end even if nobody waits for it.
pub struct Background<T>(Receiver<T>);

impl<T: Send + 'static> Background<T> {
    pub fn start(work: impl FnOnce() -> T + Send + 'static) -> Self {
        let (sender, receiver) = mpsc::sync_channel(1);
        RUNTIME.spawn_blocking(move || drop(sender.send(work())));
        Self(receiver)
    }

    /// None if the deadline passes or the work panics.
    pub fn until(self, deadline: Instant) -> Option<T> {
        self.0.recv_timeout(deadline.saturating_duration_since(Instant::now())).ok()
    }
}

/// An error with its causes, where the outermost alone says too little.
pub fn with_causes(error: &dyn std::error::Error) -> String {
    std::iter::successors(Some(error), |error| error.source()).map(ToString::to_string).collect::<Vec<_>>().join(": ")
}

#[expect(deprecated, reason = "the other provider adds post-quantum key exchange, and a large C library to build")]
pub fn http_client() -> reqwest::ClientBuilder {
    // It fails only if a provider is installed already.
    drop(rustls::crypto::ring::default_provider().install_default());
    reqwest::Client::builder()
}
