//! Where OpenClaw keeps its state, and the defaults that its configuration gives to ours.

use std::path::{Path, PathBuf};

use causeway_brain::{Environment, give_ending};
use causeway_core::{AtPath, Config, Error};
use serde_json::{Value, json};

use crate::{Fault, Surroundings};

const INCLUDE_DEPTH: usize = 10;
const BRAIN: &str = "brain.db";
const BACKED_UP: &str = "sqlite";
/// The settings that have an `apiKey`.
const WITH_KEYS: [&str; 2] = ["embedding", "review"];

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

/// Only OpenClaw can read its files and vaults of secrets. `openclaw causeway` passes on what it found there.
fn secret(key: &Value, section: &str) -> Value {
    let named = key.as_str().and_then(|key| key.strip_prefix("${")?.strip_suffix('}'));
    let named = named.or(key["id"].as_str().filter(|_| key["source"] == "env"));
    if named.is_none() && !key["source"].is_string() {
        return key.clone();
    }
    let passed_on = std::env::var(format!("CAUSEWAY_{}_KEY", section.to_uppercase())).ok();
    // What cannot be looked up stays a reference, which is refused where it would be sent.
    passed_on
        .or_else(|| std::env::var(named?).ok())
        .unwrap_or_else(|| format!("${{{}}}", named.unwrap_or("secret")))
        .into()
}

/// Writes out a leading `~`.
pub(super) fn from_home(path: &Path) -> PathBuf {
    Option::zip(dirs::home_dir(), path.strip_prefix("~").ok())
        .map_or_else(|| path.to_owned(), |(home, rest)| home.join(rest))
}

pub(super) fn json5(text: &str) -> Result<Value, jsonc_parser::errors::ParseError> {
    // A missing comma is the one thing that the parser would take and OpenClaw would not.
    let options = jsonc_parser::ParseOptions { allow_missing_commas: false, ..Default::default() };
    jsonc_parser::parse_to_serde_value(text.trim_start_matches('\u{feff}'), &options)
}

/// Reads a JSON5 file, with the files that it includes.
fn read(path: &Path, depth: usize) -> Result<Value, Error> {
    let unreadable = |error: &dyn std::fmt::Display| Error::Config(format!("{}: {error}", path.display()));
    let depth = depth.checked_sub(1).ok_or_else(|| unreadable(&"$include is nested too deeply"))?;
    let config = json5(&std::fs::read_to_string(path).at(path)?).map_err(|error| unreadable(&error))?;
    with_includes(config, path, depth)
}

fn with_includes(value: Value, path: &Path, depth: usize) -> Result<Value, Error> {
    let Value::Object(mut fields) = value else { return Ok(value) };
    let named = fields.shift_remove("$include").unwrap_or_default();
    let mut merged = json!({});
    for name in named.as_array().into_iter().flatten().chain([&named]).filter_map(Value::as_str) {
        merge(&mut merged, read(&path.with_file_name("").join(name), depth)?);
    }
    for (name, field) in fields {
        merge(&mut merged, json!({name: with_includes(field, path, depth)?}));
    }
    Ok(merged)
}

fn merge(base: &mut Value, over: Value) {
    match (base, over) {
        (Value::Object(base), Value::Object(over)) => {
            over.into_iter().for_each(|(name, field)| merge(base.entry(name).or_insert(Value::Null), field));
        }
        (Value::Array(base), Value::Array(over)) => base.extend(over),
        (base, over) => *base = over,
    }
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
        Ok(Self { config: read(&install.config_path, INCLUDE_DEPTH)?, ..install })
    }

    /// Causeway's own settings. A key may be given as a reference to a secret, which is looked up.
    pub fn plugin_config(&self) -> Value {
        let mut config = self.config.pointer("/plugins/entries/causeway/config").cloned().unwrap_or(json!({}));
        for section in WITH_KEYS {
            if let Some(key) = config.pointer_mut(&format!("/{section}/apiKey")) {
                *key = secret(key, section);
            }
        }
        config
    }

    /// OpenClaw's backup takes a live database soundly only if its name ends in `.sqlite`, and copies any other as
    /// bytes, which a write can tear. Only a gateway writes meanwhile. A restored folder may have lost the link.
    pub(crate) fn prepare_for_backups(config: &Config, environment: &Environment, is_gateway: bool) {
        let brain = environment.downloads.join(BRAIN);
        let has_lost_link = !brain.exists() && brain.with_extension(BACKED_UP).exists();
        if config.path.as_ref() == Some(&brain)
            && (is_gateway || has_lost_link)
            && let Err(error) = give_ending(&brain, BACKED_UP)
        {
            log::warn!("OpenClaw's backup will copy the brain as plain bytes until the next start: {error}");
        }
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
        config.workspace_layout = super::workspace::layout();
        config.path.get_or_insert_with(|| self.data_dir().join(BRAIN));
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
            let usual =
                || std::env::var_os("OPENCLAW_WORKSPACE_DIR").map_or(self.state_dir.join("workspace"), Into::into);
            config.workspace = Some(named.map_or_else(usual, Into::into));
        }
        let Config { path, record, workspace, vault, embedding, sync, .. } = config;
        let paths = [path, record, workspace, &mut vault.path, &mut embedding.runtime].into_iter().flatten();
        paths.chain(&mut sync.beads).for_each(|path| *path = from_home(path));
        embedding.model = from_home(Path::new(&embedding.model)).to_string_lossy().into_owned();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn included_files_are_merged_under_their_siblings() {
        let folder = tempfile::tempdir().unwrap();
        let write =
            |name, text| std::fs::write(folder.path().join(name), text).map(|()| folder.path().join(name)).unwrap();
        write("commands.json5", "{ownerAllowFrom: [111], restart: true} // mine");
        let config =
            read(&write("openclaw.json", "{commands: {$include: './commands.json5', restart: false}}"), INCLUDE_DEPTH);
        assert_eq!(config.unwrap(), json!({"commands": {"ownerAllowFrom": [111], "restart": false}}));
        let error = read(&write("loop.json", "{$include: 'loop.json'}"), INCLUDE_DEPTH).unwrap_err();
        assert!(error.to_string().contains("nested too deeply"));
    }
}
