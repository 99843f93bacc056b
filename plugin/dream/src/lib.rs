//! Memory that tidies itself: scheduled passes, summaries, what runs teach, skills, and the vault.
//!
//! It must not know import and export, nor change a fact but by proposing an operation.

mod pass;
mod relate;
mod run;
mod schedule;
mod skill;
mod state;
mod summary;
mod temperature;
mod tidy;
mod topic;
mod vault;
mod vitals;

pub use pass::{dream, dream_if_due};
pub use run::{learn_from_run, runs};
pub use schedule::Schedule;
pub use skill::make_skill;
pub use vault::{archive, purge_vaults, vault_troubles, write_vault};
pub use vitals::vitals;
