//! What every command is given: the global options, the brain, and ways to print.

use std::{io::Write, path::PathBuf, sync::OnceLock};

use anyhow::Result;
use causeway::{Asker, Environment, Host, Method, Surroundings, WorkOff, faces::Render, openclaw::Install};
use causeway_core::{Caller, Config, MAIN_AGENT};
use causeway_wire::Settle;
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use jiff::Timestamp;
use serde::Serialize;
use serde_json::Value;

use crate::{Options, terminal};

/// How long a command works on the backlog before it answers.
const CATCH_UP_MS: u32 = 1000;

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

    /// The same options, with nothing read or opened yet.
    pub fn anew(&self) -> Self {
        Self::new(Options { db: self.db.clone(), agent: self.agent.clone(), json: self.json })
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

    /// Runs a method on the user's brain.
    pub fn ask<M: Method>(&self, request: M) -> Result<M::Reply> {
        self.ask_as(&self.caller(), request)
    }

    pub fn ask_as<M: Method>(&self, caller: &Caller, request: M) -> Result<M::Reply> {
        Ok(Asker { host: self.host()?, caller, now: Timestamp::now() }.ask(request)?)
    }

    /// Works for a moment on what other processes left undone.
    pub fn catch_up(&self) -> Result<()> {
        // A brain that cannot be written can still be read, and `status` names the cause.
        self.host().map(|_| drop(self.ask(Settle { timeout_ms: Some(CATCH_UP_MS) })))
    }

    /// Works on a brain's backlog under a progress bar, while `goes_on`. Returns how many items were done, and are left.
    pub fn work_off(&self, host: &Host, title: &'static str, goes_on: impl Fn() -> bool) -> Result<(usize, usize)> {
        let asker = Asker { host, caller: &self.caller(), now: Timestamp::now() };
        let total = asker.ask(WorkOff(|_| false))?;
        let bar = self.progress(total as u64).with_message(title);
        let left = asker.ask(WorkOff(|left| {
            bar.set_position(total.saturating_sub(left) as u64);
            goes_on()
        }))?;
        Ok((total.saturating_sub(left), left))
    }

    pub fn render(&self) -> Result<Render<'_>> {
        Ok(Render::new(self.host()?))
    }

    /// Whoever has the terminal is the owner.
    pub fn caller(&self) -> Caller {
        Caller::owner(self.agent.as_deref().unwrap_or(MAIN_AGENT))
    }

    /// Prints the value with `--json`, and otherwise the text. Give plain text: control characters are
    /// made visible here, and headings and ids get their colour.
    pub fn show(&self, value: &impl Serialize, text: impl FnOnce() -> String) -> Result<()> {
        let output = match self.json {
            true => terminal::inert(&serde_json::to_string_pretty(&serde_json::to_value(value)?)?),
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
