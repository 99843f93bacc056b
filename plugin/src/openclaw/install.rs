//! Where OpenClaw keeps its state, and the defaults that its configuration gives to ours.

use std::path::{Path, PathBuf};

use causeway_brain::{AtPath, Config, Error};
use serde_json::{Value, json};

use crate::{Fault, Surroundings};

#[derive(Clone, Debug)]
pub struct Install {
    pub state_dir: PathBuf,
    pub config_path: PathBuf,
    /// Null when there is no file.
    pub config: Value,
}

fn variable(name: &str) -> Option<PathBuf> {
    std::env::var_os(name).filter(|value| !value.is_empty()).map(|value| from_home(Path::new(&value)))
}

/// Writes out a leading `~`.
fn from_home(path: &Path) -> PathBuf {
    Option::zip(dirs::home_dir(), path.strip_prefix("~").ok())
        .map_or_else(|| path.to_owned(), |(home, rest)| home.join(rest))
}

impl Install {
    pub(crate) fn usual_state_dir() -> PathBuf {
        let home = || variable("OPENCLAW_HOME").or_else(dirs::home_dir).unwrap_or_default();
        let profile = std::env::var("OPENCLAW_PROFILE").ok().filter(|name| !name.is_empty() && name != "default");
        let name = profile.map_or(".openclaw".into(), |profile| format!(".openclaw-{profile}"));
        variable("OPENCLAW_STATE_DIR").unwrap_or_else(|| home().join(name))
    }

    /// With its configuration unread.
    pub fn at(state_dir: PathBuf) -> Self {
        let config_path = variable("OPENCLAW_CONFIG_PATH").unwrap_or_else(|| state_dir.join("openclaw.json"));
        Self { state_dir, config_path, config: Value::Null }
    }

    /// Looks where OpenClaw itself would. It need not be installed.
    pub fn find() -> Result<Self, Fault> {
        let install = Self::at(Self::usual_state_dir());
        if !install.config_path.exists() {
            return Ok(install);
        }
        let text = std::fs::read_to_string(&install.config_path).at(&install.config_path)?;
        let unreadable = |error| Error::Config(format!("{}: {error}", install.config_path.display()));
        Ok(Self { config: json5::from_str(&text).map_err(unreadable)?, ..install })
    }

    /// Causeway's own settings.
    pub fn plugin_config(&self) -> Value {
        self.config.pointer("/plugins/entries/causeway/config").cloned().unwrap_or(json!({}))
    }

    pub fn surroundings(&self) -> Surroundings {
        Surroundings { state_dir: Some(self.state_dir.clone()), config: self.config.clone(), ..Surroundings::default() }
    }

    /// Outside the plugin's folder, so that the brain outlives an upgrade or an uninstall.
    pub fn data_dir(&self) -> PathBuf {
        self.state_dir.join("causeway")
    }

    pub(crate) fn fill_in(&self, config: &mut Config, shares_workspace: bool) {
        let text = |pointer: &str| self.config.pointer(pointer).and_then(Value::as_str);
        config.path.get_or_insert_with(|| self.data_dir().join("brain.db"));
        config.owners.get_or_insert_with(|| {
            let listed = self.config["commands"]["ownerAllowFrom"].as_array().into_iter().flatten();
            listed.map(|owner| owner.as_str().map_or_else(|| owner.to_string(), Into::into)).collect()
        });
        if config.timezone.is_none() {
            let zone = text("/agents/defaults/userTimezone");
            config.timezone = zone.filter(|zone| jiff::tz::TimeZone::get(zone).is_ok()).map(Into::into);
        }
        if config.workspace.is_none() && shares_workspace {
            let named = text("/agents/entries/main/workspace").or(text("/agents/defaults/workspace"));
            config.workspace = Some(named.map_or_else(|| self.state_dir.join("workspace"), Into::into));
        }
        let Config { path, record, workspace, vault, embedding, sync, .. } = config;
        let paths = [path, record, workspace, &mut vault.path, &mut embedding.runtime].into_iter().flatten();
        paths.chain(&mut sync.beads).for_each(|path| *path = from_home(path));
        embedding.model = from_home(Path::new(&embedding.model)).to_string_lossy().into_owned();
    }
}
