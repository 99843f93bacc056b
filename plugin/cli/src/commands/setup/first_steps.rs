//! What follows the installing: the import, the model's reading of it, and a look at what is now known.

use std::io::BufRead;

use anyhow::Result;
use causeway::openclaw::archive;
use causeway_wire::{GetStanding, GetStatus};

use super::answer;
use crate::{
    App,
    commands::{review::ask_about_past, transfer::import_transcripts},
    terminal::remark,
};

const SHOWN: usize = 10;

/// Whether the user wants OpenClaw's past conversations brought in.
pub fn wants_import(app: &App, answers: &mut impl BufRead) -> Result<bool> {
    if archive::find(&app.install()?.state_dir, None).is_err() {
        return Ok(false);
    }
    remark("Bring in your past OpenClaw conversations? They stay on this machine. [Y/n]");
    Ok(!answer(answers)?.trim().to_lowercase().starts_with('n'))
}

pub fn lead(app: &App, imports: bool) -> Result<()> {
    remark("");
    // An import asks about the past itself. What an earlier version stored is asked about here.
    if imports { import_transcripts(app) } else { ask_about_past(app) }?;
    let (report, standing) = (app.ask(GetStatus {})?, app.ask(GetStanding {})?);
    println!("\nCauseway now holds {} messages and {} facts.", report.messages, report.facts);
    if !standing.facts.is_empty() {
        println!(
            "In every turn your agent will know:\n{}",
            app.render()?.facts(&standing.facts[..SHOWN.min(standing.facts.len())])
        );
    }
    println!("\nRun `openclaw gateway restart`. Then send /memory me in a chat, or run `causeway ui`.");
    Ok(())
}
