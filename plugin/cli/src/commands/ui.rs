//! The inspector.

use crate::App;

#[derive(clap::Subcommand)]
pub enum Command {}

impl Command {
    pub fn run(self, _app: &App) -> anyhow::Result<()> {
        match self {}
    }
}
