//! Text into vectors, by a local ONNX model or a service; their downloads; and the threads that these wait on.
//!
//! It must not know the store.

mod embedder;
mod fetch;
mod local;
mod model;
mod remote;
mod runtime;

pub use embedder::{Embedder, cosine, fetch};
pub use fetch::Progress;
pub use local::quiesce;
pub use model::Model;
pub use runtime::{Background, RUNTIME, http_client, with_causes};
