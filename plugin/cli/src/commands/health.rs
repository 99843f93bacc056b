//! What is stored, and what is wrong.

use anyhow::Result;
use causeway::{Code, faces::problems, openclaw::diagnose};
use causeway_wire::{Check, GetStatus, Problem, Repair};
use serde_json::json;

use super::package;
use crate::{App, exit};

#[derive(clap::Subcommand)]
pub enum Command {
    /// Show counts, backlog, spending and problems
    Status,
    /// Check the installation and the brain, and name each problem with its fix
    #[command(after_help = "It ends with code 1 if a problem remains. Advice does not count.")]
    Doctor {
        /// First repair the brain, download a missing runtime or model, and work off the backlog
        #[arg(long)]
        fix: bool,
    },
}

impl Command {
    pub fn run(self, app: &App) -> Result<()> {
        match self {
            Self::Status => {
                let (mut report, render, install) = (app.ask(GetStatus {})?, app.render()?, app.install()?);
                // The library says nothing of an OpenClaw that is not there, since it may serve another host.
                if install.config.is_null() {
                    report.problems.extend(causeway::openclaw::diagnose::problems(install, app.host()?.config()));
                }
                app.show(&report, || render.status(&report))
            }
            Self::Doctor { fix } => doctor(app, fix),
        }
    }
}

/// A doctor that stops at the first failure would be of no use when it is needed.
fn as_problem(error: anyhow::Error) -> Problem {
    let fault = exit::fault(error);
    match fault.code {
        Code::Config => Problem::new(
            "settings",
            fault.message,
            "Correct it in openclaw.json. `causeway schema` lists the settings.",
        ),
        Code::NewerFormat => Problem::new("newer_format", fault.message, "Install the newer Causeway again."),
        Code::Model => {
            Problem::new("download", fault.message, "Check the network or set HF_ENDPOINT, then run `causeway fetch`.")
        }
        _ => Problem::new("brain", fault.message, "Remove the cause, then run `causeway doctor --fix`."),
    }
}

fn repair(app: &App) -> Result<Vec<String>> {
    Ok(app.ask(Repair::default())?.done)
}

fn download(app: &App) -> Result<Vec<String>> {
    let (embedding, folders) = package::sources(app)?;
    Ok(package::fetch(app, &embedding, &folders)?.iter().map(|file| format!("Downloaded {file}.")).collect())
}

fn catch_up(app: &App) -> Result<Vec<String>> {
    let (done, _) = app.work_off(app.host()?, "Indexing", || true)?;
    Ok(Vec::from_iter((done > 0).then(|| format!("Worked off {done} items of backlog."))))
}

fn installation(app: &App) -> Result<Vec<Problem>> {
    Ok(diagnose::problems(app.install()?, &app.resolved_settings()?.0))
}

fn working(app: &App) -> Result<Vec<Problem>> {
    Ok(app.ask(GetStatus {})?.problems)
}

fn file(app: &App) -> Result<Vec<Problem>> {
    Ok(app.ask(Check {})?.problems)
}

fn doctor(app: &App, fix: bool) -> Result<()> {
    let (mut done, mut found) = (Vec::new(), Vec::new());
    for remedy in [download, repair, catch_up].into_iter().filter(|_| fix) {
        remedy(app).map_or_else(|error| found.push(as_problem(error)), |steps| done.extend(steps));
    }
    for examine in [installation, working, file] {
        found.extend(examine(app).unwrap_or_else(|error| vec![as_problem(error)]));
    }
    let mut seen = std::collections::HashSet::new();
    found.retain(|problem| seen.insert((problem.code, problem.message.clone())));
    let is_well = found.iter().all(|problem| problem.advisory);
    let report = app.ask(GetStatus {});
    let last_capture = report.ok().and_then(|report| report.whole?.last_capture);
    app.show(&json!({"ok": is_well, "done": done, "problems": found, "lastCapture": last_capture}), || {
        let zone = app.host().map_or(jiff::tz::TimeZone::UTC, |host| host.zone().clone());
        let last = last_capture.map_or("never".into(), |time| zone.to_datetime(time).strftime("%F %H:%M").to_string());
        format!("{}\n\n{}\n\nLast capture: {last}", done.join("\n"), problems(&found)).trim_start().to_owned()
    })?;
    if is_well { Ok(()) } else { Err(exit::Reported.into()) }
}
