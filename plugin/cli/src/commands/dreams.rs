//! Dreams, the vault and skills.

use crate::App;

#[derive(clap::Subcommand)]
pub enum Command {}

impl Command {
    pub fn run(self, _app: &App) -> anyhow::Result<()> {
        match self {}
    }
}
