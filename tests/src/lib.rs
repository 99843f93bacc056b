//! The harness of the end-to-end tests: the built package, driven as a host or a user drives it.

mod checks;
pub mod ctx;
mod memory;
pub mod openclaw;
mod programs;
mod replies;

pub use checks::{assert_has, assert_in_order, assert_lacks};
pub use host_shim::Failure;
pub use memory::{Memory, PATIENCE_MS};
pub use programs::{causeway, host_shim, library, node, package, root, run};
pub use replies::labelled;

/// How often a random trial is repeated: the `short` form, unless `CAUSEWAY_ROUNDS` asks for more.
pub fn rounds(short: usize) -> usize {
    std::env::var("CAUSEWAY_ROUNDS").map_or(short, |rounds| rounds.parse().expect("CAUSEWAY_ROUNDS is a number"))
}
