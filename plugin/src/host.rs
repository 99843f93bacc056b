//! An open brain, with what its host has told of itself.

use std::{path::PathBuf, sync::Arc};

use causeway_brain::{
    Brain, Caller, Config, Environment, Error, OpenBrain, Report,
    review::{Job, Reach},
};
use jiff::Timestamp;
use serde::Deserialize;
use serde_json::Value;

use crate::{
    Fault, methods,
    openclaw::{Install, Models, Sessions, ToolPolicy, diagnose},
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
    brain: Arc<OpenBrain>,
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

    pub fn brain(&self) -> &Brain {
        &self.brain
    }

    /// The one diagnosis, for every face: what the brain knows of itself, and what in OpenClaw keeps it from working.
    pub fn status(&self, caller: &Caller, now: Timestamp) -> Result<Report, Error> {
        let mut report = self.brain.status(caller, now)?;
        // Read anew, since it may have been mended or broken since the brain was opened.
        let install = self.state_dir.as_ref().filter(|_| report.whole.is_some()).and_then(|state_dir| {
            Install::find().ok().filter(|install| install.state_dir == *state_dir && !install.config.is_null())
        });
        report.problems.extend(install.iter().flat_map(|install| diagnose::problems(install, &self.brain.config)));
        report.problems.sort_by_key(|problem| problem.advisory);
        Ok(report)
    }

    /// A job as the host's loader takes it.
    pub fn addressed(&self, job: &Job) -> Value {
        self.models.as_ref().map_or_else(|| serde_json::json!(job), |models| models.addressed(job))
    }

    /// Runs a method.
    pub fn call(&self, method: &str, request_json: &str) -> Result<Value, Fault> {
        methods::call(self, method, request_json)
    }

    pub fn ask(&self, method: &str, request: Value) -> Result<Value, Fault> {
        self.call(method, &request.to_string())
    }
}

/// The folder of the file that this code was loaded from.
fn package() -> PathBuf {
    let own_file =
        || process_path::get_dylib_path().filter(|path| path.is_file()).or_else(|| std::env::current_exe().ok());
    let own_folder = || Some(own_file()?.canonicalize().ok()?.parent()?.to_owned());
    std::env::var_os("CAUSEWAY_PACKAGE").map(PathBuf::from).or_else(own_folder).unwrap_or_default()
}
