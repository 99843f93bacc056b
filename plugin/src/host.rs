//! An open brain, with what its host has told of itself.

use std::{path::PathBuf, sync::Arc};

use causeway_brain::{Brain, Environment, Reach};
use causeway_core::{Caller, Config, Error};
use causeway_wire::{Job, Problem};
use jiff::tz::TimeZone;
use serde::Deserialize;
use serde_json::Value;

use crate::{
    Fault,
    openclaw::{Install, Models, Sessions, ToolPolicy, diagnose, heavy_memory_file},
};

/// The process that the library lives in.
#[derive(Clone, Debug, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Surroundings {
    /// OpenClaw's state folder. Without it, the folder and its configuration are looked for.
    pub state_dir: Option<PathBuf>,
    /// OpenClaw's own configuration, from which some settings take their defaults.
    pub config: Value,
    /// Whether to work in the background and keep schedules.
    pub resident: bool,
}

impl Default for Surroundings {
    fn default() -> Self {
        Self { state_dir: None, config: Value::Null, resident: true }
    }
}

impl Surroundings {
    fn models(&self) -> Option<Models> {
        (self.state_dir.is_some() && !self.config.is_null()).then(|| Models::of(&self.config))
    }
}

pub struct Host {
    brain: Arc<Brain>,
    pub(crate) sessions: Sessions,
    pub(crate) policy: ToolPolicy,
    /// None unless it is OpenClaw that lends its models.
    models: Option<Models>,
    /// That of the OpenClaw that it serves, if any.
    state_dir: Option<PathBuf>,
}

impl Host {
    pub fn open(config_json: &str, surroundings: Surroundings) -> Result<Self, Fault> {
        crate::telemetry::disable();
        crate::warnings::install();
        let state_dir = surroundings.state_dir.clone();
        let (models, is_hosted) = (surroundings.models(), surroundings.state_dir.is_some());
        let (config, environment) = Self::settings(config_json, surroundings)?;
        let policy = ToolPolicy::new(&config.tools)?;
        Install::prepare_for_backups(&config, &environment, is_hosted && environment.resident);
        Ok(Self { brain: Brain::open(config, environment)?, sessions: Sessions::default(), policy, models, state_dir })
    }

    /// The settings with all defaults filled in, and the folders in use. Nothing is opened.
    pub fn settings(config_json: &str, surroundings: Surroundings) -> Result<(Config, Environment), Fault> {
        let bad = |error: &dyn std::fmt::Display| Error::Config(error.to_string());
        let given: serde_json::Map<_, _> = serde_json::from_str(config_json).map_err(|error| bad(&error))?;
        let mut config: Config = serde_path_to_error::deserialize(Value::Object(given)).map_err(|error| bad(&error))?;
        // A program that names its own brain outside any gateway does not mean OpenClaw's workspace.
        let shares_workspace = surroundings.state_dir.is_some() || config.path.is_none();
        let reach = surroundings.models().map_or_else(Reach::default, |models| models.reach(&config));
        let install = match surroundings.state_dir {
            Some(state_dir) => Install { config: surroundings.config, ..Install::at(state_dir) },
            None => Install::find().unwrap_or_else(|_| Install::at(Install::usual_state_dir())),
        };
        install.fill_in(&mut config, shares_workspace);
        let environment =
            Environment { package: package(), downloads: install.data_dir(), resident: surroundings.resident, reach };
        Ok((config, environment))
    }

    pub(crate) fn brain(&self) -> &Brain {
        &self.brain
    }

    pub fn config(&self) -> &Config {
        self.brain.config()
    }

    pub fn zone(&self) -> &TimeZone {
        self.brain.zone()
    }

    /// What in OpenClaw keeps memory from working, or makes it dear.
    pub(crate) fn problems(&self, caller: &Caller) -> Vec<Problem> {
        // Read anew, since it may have been mended or broken since the brain was opened.
        let install = self.state_dir.as_ref().and_then(|state_dir| {
            Install::find().ok().filter(|install| install.state_dir == *state_dir && !install.config.is_null())
        });
        let of_install = install.iter().flat_map(|install| diagnose::problems(install, self.config()));
        heavy_memory_file(self.config(), caller).into_iter().chain(of_install).collect()
    }

    /// A job as the host's loader takes it.
    pub(crate) fn addressed(&self, job: &Job) -> Value {
        self.models.as_ref().map_or_else(|| serde_json::json!(job), |models| models.addressed(job))
    }
}

/// The folder of the file that this code was loaded from.
fn package() -> PathBuf {
    let own_file =
        || process_path::get_dylib_path().filter(|path| path.is_file()).or_else(|| std::env::current_exe().ok());
    let own_folder = || Some(own_file()?.canonicalize().ok()?.parent()?.to_owned());
    std::env::var_os("CAUSEWAY_PACKAGE").map(PathBuf::from).or_else(own_folder).unwrap_or_default()
}
