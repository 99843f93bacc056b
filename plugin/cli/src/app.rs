//! What every command is given: the global options, the brain, and ways to print.

use std::{
    io::Write,
    path::PathBuf,
    sync::OnceLock,
    time::{Duration, Instant},
};

use anyhow::Result;
use causeway::{Host, Surroundings, faces::Render, openclaw::Install};
use causeway_brain::{Brain, Caller, Config, Environment, MAIN_AGENT};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use serde::Serialize;
use serde_json::Value;

use crate::{Options, terminal};

/// How long a command works on the backlog before it answers.
const CATCH_UP: Duration = Duration::from_secs(1);

pub struct App {
    pub json: bool,
    pub db: Option<PathBuf>,
    pub agent: Option<String>,
    install: OnceLock<Install>,
    host: OnceLock<Host>,
}

impl App {
    pub(crate) fn new(Options { db, agent, json }: Options) -> Self {
        Self { json, db, agent, install: OnceLock::new(), host: OnceLock::new() }
    }

    /// Where OpenClaw keeps its state, and its configuration.
    pub fn install(&self) -> Result<&Install> {
        if let Some(install) = self.install.get() {
            return Ok(install);
        }
        let install = Install::find()?;
        Ok(self.install.get_or_init(|| install))
    }

    /// The plugin's settings, with `--db` applied.
    pub fn settings(&self) -> Result<Value> {
        let mut settings = self.install()?.plugin_config();
        if let (Some(db), Some(settings)) = (&self.db, settings.as_object_mut()) {
            settings.insert("path".into(), serde_json::to_value(std::path::absolute(db)?)?);
        }
        Ok(settings)
    }

    /// The settings with their defaults, and the folders in use. No brain is opened.
    pub fn resolved_settings(&self) -> Result<(Config, Environment)> {
        Ok(Host::settings(&self.settings()?.to_string(), self.install()?.surroundings())?)
    }

    /// Opens a brain with no background work, since the command exits at once.
    pub fn open(&self, settings: &Value) -> Result<Host> {
        self.open_as(settings, false)
    }

    /// Says so if `--db` names no brain, since that is most often a slip.
    pub fn open_as(&self, settings: &Value, resident: bool) -> Result<Host> {
        let missing = self.db.as_ref().filter(|db| !db.exists());
        let host = Host::open(&settings.to_string(), Surroundings { resident, ..self.install()?.surroundings() })?;
        if let Some(db) = missing.filter(|db| db.exists()) {
            terminal::remark(&format!("note: there was no {}, so it was made", db.display()));
        }
        Ok(host)
    }

    /// The user's brain, opened at first use.
    pub fn host(&self) -> Result<&Host> {
        if let Some(host) = self.host.get() {
            return Ok(host);
        }
        let host = self.open(&self.settings()?)?;
        Ok(self.host.get_or_init(|| host))
    }

    pub fn brain(&self) -> Result<&Brain> {
        Ok(self.host()?.brain())
    }

    /// The brain, after a moment's work on what other processes left undone.
    pub fn caught_up(&self) -> Result<&Brain> {
        let brain = self.brain()?;
        // A brain that cannot be written can still be read, and `status` names the cause.
        drop(brain.settle(Some(Instant::now() + CATCH_UP)));
        Ok(brain)
    }

    /// Works off a brain's whole backlog under a progress bar. Returns how many items that was.
    pub fn settle(&self, brain: &Brain) -> Result<u64> {
        let left = || brain.local_backlog().map(|(embed, extract)| (embed + extract) as u64);
        let bar = self.progress(left()?).with_message("Indexing");
        while brain.step()? {
            bar.set_position(bar.length().unwrap_or(0).saturating_sub(left()?));
        }
        Ok(bar.position())
    }

    pub fn render(&self) -> Result<Render<'_>> {
        Ok(Render::new(self.brain()?))
    }

    /// Whoever has the terminal is the owner.
    pub fn caller(&self) -> Caller {
        Caller::owner(self.agent.as_deref().unwrap_or(MAIN_AGENT))
    }

    /// Prints the value with `--json`, and otherwise the text. Give plain text: control characters are
    /// made visible here, and headings and ids get their colour.
    pub fn show(&self, value: &impl Serialize, text: impl FnOnce() -> String) -> Result<()> {
        let output = match self.json {
            true => terminal::inert(&serde_json::to_string_pretty(value)?),
            false => terminal::coloured(&terminal::inert(text().trim_end())),
        };
        if !output.is_empty() {
            writeln!(std::io::stdout(), "{output}")?;
        }
        Ok(())
    }

    /// Like `show`. That a list is empty is said on standard error, so that a pipe gets no lines.
    pub fn show_list(&self, value: &impl Serialize, is_empty: bool, text: impl FnOnce() -> String) -> Result<()> {
        if is_empty && !self.json {
            terminal::remark("Nothing found.");
            return Ok(());
        }
        self.show(value, text)
    }

    /// A bar on standard error, drawn only on a terminal. With a length of 0 it is a spinner.
    pub fn progress(&self, len: u64) -> ProgressBar {
        let template = if len == 0 { "{spinner} {msg} {human_pos}" } else { "{msg} {wide_bar} {percent}% {eta}" };
        let style = ProgressStyle::with_template(template).expect("it is a constant");
        ProgressBar::new(len).with_style(style).with_finish(ProgressFinish::AndClear)
    }
}
