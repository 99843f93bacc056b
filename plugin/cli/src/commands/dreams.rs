//! Dreams, the vault and skills.

use std::path::PathBuf;

use anyhow::{Result, bail};
use causeway_wire::{
    AfterAction, Archive, Archived, Brief, Dream, DreamNow, Dreamt, LatestRuns, MakeSkill, Move, WriteVault, Written,
};

use crate::{
    App,
    arguments::{Words, named},
    terminal,
};

#[derive(clap::Subcommand)]
pub enum Command {
    /// Run the nightly or the weekly dream now
    Dream {
        #[arg(value_parser = named::<Dream>())]
        dream: Dream,
        /// Report what it would do, and change nothing
        #[arg(long)]
        dry_run: bool,
    },
    /// Write memory as a folder that opens in Obsidian, and take in your edits
    Vault {
        /// [default: the vault that dreams keep]
        dir: Option<PathBuf>,
        /// Report what it would do, and change nothing
        #[arg(long)]
        dry_run: bool,
    },
    /// Move the vault's cold diary pages to .archive
    Archive {
        /// [default: the vault that dreams keep]
        dir: Option<PathBuf>,
        /// List the pages, and move nothing
        #[arg(long)]
        dry_run: bool,
    },
    /// Show the briefing: work under way, choices, commitments and lessons
    Briefing,
    /// Show the after-action reviews of the latest runs
    Runs {
        #[arg(long, short = 'n', default_value_t = 10)]
        limit: usize,
    },
    /// Make an OpenClaw skill from a lesson, given by its id or its words; `causeway learned` lists them
    Skill {
        #[command(flatten)]
        lesson: Words,
        /// The skill's name [default: the lesson's first words]
        #[arg(long)]
        name: Option<String>,
        /// The folder of skills [default: skills in the workspace]
        #[arg(long, value_name = "DIR")]
        into: Option<PathBuf>,
    },
}

impl Command {
    pub fn run(self, app: &App) -> Result<()> {
        let zone = app.host()?.zone();
        match self {
            Self::Dream { dream, dry_run } => {
                let dreamt = app.ask(DreamNow { dream, dry_run })?;
                app.show(&dreamt, || dream_report(&dreamt))?;
                if !dreamt.failures.is_empty() {
                    bail!("the dream is done, but the vault was not written: {}", dreamt.failures.join("; "));
                }
                Ok(())
            }
            Self::Vault { dir, dry_run } => {
                let written = app.ask(WriteVault { path: dir, dry_run })?;
                app.show(&written, || preamble(dry_run).to_owned() + &vault_report(&written))
            }
            Self::Archive { dir, dry_run } => {
                let archived = app.ask(Archive { path: dir, dry_run })?;
                app.show(&archived, || archive_report(&archived))
            }
            Self::Briefing => {
                app.catch_up()?;
                let briefing = app.ask(Brief {})?;
                if briefing.text.is_empty() && !app.json {
                    terminal::remark("Nothing is under way.");
                }
                app.show(&briefing, || briefing.text.clone())
            }
            Self::Runs { limit } => {
                let latest = app.ask(LatestRuns { limit: Some(limit) })?;
                let review = |run: &AfterAction| {
                    let time = zone.to_datetime(run.time).strftime("%F %H:%M");
                    list(&format!("{}  {time}", run.id), &run.points)
                };
                app.show_list(&latest, latest.runs.is_empty(), || latest.runs.iter().map(review).collect())
            }
            Self::Skill { lesson, name, into } => {
                app.catch_up()?;
                let skill = app.ask(MakeSkill { lesson: lesson.read_or_fact(app)?, name, into })?;
                app.show(&skill, || format!("Wrote the skill {} to {}", skill.name, skill.path.display()))
            }
        }
    }
}

fn preamble(dry_run: bool) -> &'static str {
    if dry_run { "Dry run: nothing was changed.\n" } else { "" }
}

/// Nothing, if there are no lines.
fn list(title: &str, lines: &[String]) -> String {
    if lines.is_empty() { String::new() } else { format!("{title}\n  {}\n", lines.join("\n  ")) }
}

fn dream_report(dreamt: &Dreamt) -> String {
    let Dreamt { dream, dry_run, facts, summaries, links, conflicts, overdue, stale, vaults, .. } = dreamt;
    let counts = format!("changed facts {facts}, summaries {summaries}, new links {links}, new conflicts {conflicts}");
    let lists = list("Overdue:", overdue) + &list("Their cause no longer holds:", stale);
    let vaults: String = vaults.iter().map(vault_report).collect();
    format!("{}The {dream} dream: {counts}\n{vaults}{lists}", preamble(*dry_run))
}

fn vault_report(report: &Written) -> String {
    let Written { path, pages, written, removed, moved, learned, skipped, unreadable, strays } = report;
    let moved = moved.len();
    let counts =
        format!("pages {pages}, written {written}, moved {moved}, removed {removed}, your new lines {learned}");
    format!("The vault in {}: {counts}\n", path.display())
        + &list("Not written, since another file stands there:", skipped)
        + &list("Left alone, since they cannot be read as text:", unreadable)
        + &list("Copies of Causeway's pages, which `forget` does not reach:", strays)
}

fn archive_report(Archived { dry_run, path, moved, temperature }: &Archived) -> String {
    let moves: String = moved.iter().map(|Move { from, to }| format!("  {from} -> {to}\n")).collect();
    format!(
        "{}Messages: {} hot, {} warm, {} cold\nDiary pages {} in {}: {}\n{moves}",
        preamble(*dry_run),
        temperature.hot,
        temperature.warm,
        temperature.cold,
        if *dry_run { "to move" } else { "moved" },
        path.display(),
        moved.len()
    )
}
