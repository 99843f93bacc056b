//! The commands, a file an area.

use clap::Subcommand;

use crate::App;

/// Lists each area once, under its heading in the help page.
macro_rules! areas {
    ($($heading:literal: $($variant:ident($module:ident)),+;)*) => {
        #[derive(Subcommand)]
        pub enum Command {
            $($(#[command(flatten)] $variant($module::Command),)+)*
        }

        impl Command {
            pub fn run(self, app: &App) -> anyhow::Result<()> {
                match self {
                    $($(Self::$variant(command) => command.run(app),)+)*
                }
            }
        }

        pub fn groups() -> Vec<(&'static str, clap::Command)> {
            vec![$({
                let group = clap::Command::default();
                $(let group = $module::Command::augment_subcommands(group);)+
                ($heading, group)
            },)*]
        }
    };
}

mod dreams;
mod edit;
mod eval;
mod facts;
mod health;
mod mcp;
mod package;
mod recall;
mod review;
mod setup;
mod transfer;
mod ui;
mod upkeep;

areas! {
    "Ask": Recall(recall);
    "See what is known": Facts(facts), Ui(ui);
    "Change it": Edit(edit);
    "Bring in and share": Transfer(transfer), Mcp(mcp);
    "Tidy": Review(review), Dreams(dreams);
    "Look after": Health(health), Upkeep(upkeep), Eval(eval);
    "Install": Setup(setup), Package(package);
}
