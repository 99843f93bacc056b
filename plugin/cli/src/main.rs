//! The `causeway` command: a thin face over the same methods as the plugin's.

mod app;
mod arguments;
mod commands;
mod exit;
mod terminal;

use std::{path::PathBuf, process::ExitCode};

use app::App;
use clap::{CommandFactory, FromArgMatches};

const EXAMPLES: &str = "  causeway import                          Bring in OpenClaw's past conversations
  causeway search \"lease\" --since 2026-03  Find what was said
  causeway why \"the launch slipped\"        Walk the causal chain
  causeway remember \"I take the 7:40 bus\"  Keep something
  causeway forget m-0123456789abcd         Erase a turn for good
  causeway doctor                          Find what is wrong, and how to fix it";

/// Long-term causal memory for OpenClaw agents
#[derive(clap::Parser)]
#[command(name = "causeway", version, arg_required_else_help = true, max_term_width = 100)]
struct Cli {
    #[command(subcommand)]
    command: commands::Command,
    #[command(flatten)]
    options: Options,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Options for every command")]
struct Options {
    /// The brain's file [default: the one that OpenClaw's plugin uses]
    #[arg(long, global = true, value_name = "FILE", env = "CAUSEWAY_DB", hide_env_values = true)]
    db: Option<PathBuf>,
    /// Whose memory to use [default: main]
    #[arg(long, global = true, value_name = "ID", value_parser = clap::builder::NonEmptyStringValueParser::new())]
    agent: Option<String>,
    /// Print JSON
    #[arg(long, global = true)]
    json: bool,
}

/// The command line, with a help page that lists the commands in groups.
fn command_line() -> clap::Command {
    let cli = Cli::command();
    let (heading, literal) = (*cli.get_styles().get_header(), *cli.get_styles().get_literal());
    let mut page = "{about}\n\n{usage-heading} {usage}\n".to_owned();
    for (title, group) in commands::groups() {
        page += &format!("\n{heading}{title}:{heading:#}\n");
        for command in group.get_subcommands().filter(|command| !command.is_hide_set()) {
            let (name, about) = (command.get_name(), command.get_about().cloned().unwrap_or_default());
            page += &format!("  {literal}{name:<13}{literal:#}{about}\n");
        }
    }
    page += &format!("\n{heading}Options:{heading:#}\n{{options}}\n\n{heading}Examples:{heading:#}\n{EXAMPLES}\n");
    cli.help_template(page)
}

fn main() -> ExitCode {
    causeway::warnings::install();
    let cli = Cli::from_arg_matches(&command_line().get_matches());
    let Cli { command, options } = cli.unwrap_or_else(|error| error.exit());
    let (json, app) = (options.json, App::new(options));
    let outcome = command.run(&app);
    drop(app);
    causeway::quiesce();
    outcome.map_or_else(|error| exit::report(error, json), |()| ExitCode::SUCCESS)
}
