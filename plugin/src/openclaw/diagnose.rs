//! What in OpenClaw's own configuration keeps memory from working, and the edits that mend it.

use std::{
    fs,
    path::{Path, PathBuf},
};

use causeway_brain::{Config, Problem};
use serde_json::Value;

use super::{Install, install::from_home};

pub const PLUGIN_ID: &str = "causeway";
/// The name in `plugin/openclaw/package.json`.
const NPM_NAME: &str = "openclaw-causeway";

/// A change to OpenClaw's configuration, at a dotted path.
#[derive(Clone, Debug, PartialEq)]
pub enum Edit {
    Set(&'static str, Value),
    AddTo(&'static str, String),
    RemoveFrom(&'static str, String),
}

impl Edit {
    pub fn path(&self) -> &'static str {
        let (Self::Set(path, _) | Self::AddTo(path, _) | Self::RemoveFrom(path, _)) = self;
        path
    }
}

impl std::fmt::Display for Edit {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        match self {
            Self::Set(path, value) => write!(f, "set {path} to {value}"),
            Self::AddTo(path, item) => write!(f, "add {item:?} to {path}"),
            Self::RemoveFrom(path, item) => write!(f, "remove {item:?} from {path}"),
        }
    }
}

pub fn is_package(folder: &Path) -> bool {
    let manifest = fs::read_to_string(folder.join("openclaw.plugin.json")).unwrap_or_default();
    json5::from_str::<Value>(&manifest).is_ok_and(|manifest| manifest["id"] == PLUGIN_ID)
}

impl Install {
    /// The value at a dotted path, or null.
    pub fn setting(&self, path: &str) -> &Value {
        path.split('.').fold(&self.config, |value, key| &value[key])
    }

    fn list(&self, path: &str) -> Vec<&str> {
        self.setting(path).as_array().into_iter().flatten().filter_map(Value::as_str).map(str::trim).collect()
    }

    /// Whether an allowlist is in force and leaves a name out.
    fn excludes(&self, path: &str, name: &str) -> bool {
        let allowed = self.list(path);
        !allowed.is_empty() && !allowed.iter().any(|entry| *entry == "*" || entry.eq_ignore_ascii_case(name))
    }

    /// Where a folder is dropped in.
    pub fn extension_dir(&self) -> PathBuf {
        self.state_dir.join("extensions").join(PLUGIN_ID)
    }

    /// The copy that OpenClaw loads: one named in its configuration, then one that it installed, then one dropped in.
    pub fn installed_package(&self) -> Option<PathBuf> {
        let inside = |folder: &Path| fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path());
        let named = self.list("plugins.load.paths").into_iter().map(|path| from_home(Path::new(path)));
        let named = named.flat_map(|path| [path.clone()].into_iter().chain(inside(&path)));
        let managed =
            inside(&self.state_dir.join("npm/projects")).map(|project| project.join("node_modules").join(NPM_NAME));
        named.chain(managed).chain([self.extension_dir()]).find(|folder| is_package(folder))
    }
}

/// Whether the host is asked for a model other than its own.
fn overriding_model(config: &Config) -> Option<&str> {
    config.review.model.as_deref().filter(|_| config.review.enabled && config.review.provider.is_none())
}

/// What `causeway setup` mends: a problem's code, its message, and the edit.
pub fn obstacles(install: &Install, config: &Config) -> Vec<(&'static str, &'static str, Edit)> {
    const ENABLED: &str = "plugins.entries.causeway.enabled";
    const CONVERSATION: &str = "plugins.entries.causeway.hooks.allowConversationAccess";
    const INJECTION: &str = "plugins.entries.causeway.hooks.allowPromptInjection";
    const OVERRIDE: &str = "plugins.entries.causeway.llm.allowModelOverride";
    let allow = |path| Edit::Set(path, true.into());
    let checks = [
        (
            install.list("plugins.deny").contains(&PLUGIN_ID),
            (
                "plugin_denied",
                "OpenClaw's deny list names the plugin",
                Edit::RemoveFrom("plugins.deny", PLUGIN_ID.into()),
            ),
        ),
        (
            install.excludes("plugins.allow", PLUGIN_ID),
            (
                "plugin_not_allowed",
                "OpenClaw's allowlist leaves the plugin out",
                Edit::AddTo("plugins.allow", PLUGIN_ID.into()),
            ),
        ),
        (install.setting(ENABLED) == false, ("plugin_disabled", "the plugin is disabled in OpenClaw", allow(ENABLED))),
        (
            install.setting(CONVERSATION) != true,
            (
                "conversation_blocked",
                "OpenClaw keeps conversations from the plugin, so nothing is captured or recalled",
                allow(CONVERSATION),
            ),
        ),
        (
            install.setting(INJECTION) == false,
            (
                "injection_blocked",
                "OpenClaw does not let the plugin add to prompts, so nothing is recalled",
                allow(INJECTION),
            ),
        ),
        (
            overriding_model(config).is_some() && install.setting(OVERRIDE) != true,
            (
                "model_override_blocked",
                "review.model is set, and OpenClaw does not let the plugin choose a model",
                allow(OVERRIDE),
            ),
        ),
    ];
    checks.into_iter().filter_map(|(is_found, obstacle)| is_found.then_some(obstacle)).collect()
}

fn memory_core_dreams(install: &Install) -> bool {
    let slot = install.setting("plugins.slots.memory");
    let switches = ["plugins.entries.memory-core.enabled", "plugins.entries.memory-core.config.dreaming.enabled"];
    // The plugin in the memory slot is loaded whatever the allowlist says.
    (slot.is_null() || slot == "memory-core")
        && !install.list("plugins.deny").contains(&"memory-core")
        && switches.iter().all(|switch| install.setting(switch) != false)
}

pub fn problems(install: &Install, config: &Config) -> Vec<Problem> {
    let (file, mut problems) = (install.config_path.display(), Vec::new());
    if install.installed_package().is_none() {
        let message = format!("the plugin is not installed in {}", install.state_dir.display());
        let problem = Problem::new("plugin_not_installed", message, "Run `causeway setup` from the package's folder.");
        // The command and its MCP server are of use without OpenClaw.
        if install.config.is_null() {
            return vec![problem.advisory()];
        }
        problems.push(problem);
    }
    if install.setting("plugins.enabled") == false {
        let fix = format!("In {file}, set plugins.enabled to true.");
        problems.push(Problem::new("plugins_disabled", "all of OpenClaw's plugins are turned off", fix));
    }
    for (code, message, edit) in obstacles(install, config) {
        problems.push(Problem::new(code, message, format!("Run `causeway setup`, or {edit} in {file}.")));
    }
    // An alias stands for a model that only the host can name.
    if let Some(model) = overriding_model(config).filter(|model| model.contains('/')) {
        let lists =
            ["plugins.entries.causeway.llm.allowedModels", "plugins.entries.causeway.llm.allowedCompletionModels"];
        problems.extend(lists.into_iter().find(|list| install.excludes(list, model)).map(|list| {
            let fix = format!("In {file}, {}.", Edit::AddTo(list, model.into()));
            Problem::new("model_not_allowed", format!("OpenClaw does not let the plugin use {model}"), fix)
        }));
    }
    if config.dreams.enabled && memory_core_dreams(install) {
        let message = "memory-core dreams too, so the same conversations are consolidated twice, and paid for twice";
        let fix = "Run `openclaw config set plugins.entries.memory-core.config.dreaming.enabled false`. \
                   To keep memory-core's dreams instead, turn dreams.enabled off.";
        problems.push(Problem::new("double_dreaming", message, fix).advisory());
    }
    problems
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    /// The codes for a sound installation with one setting changed.
    fn codes(path: &str, value: Value) -> Vec<&'static str> {
        let state = tempfile::tempdir().unwrap();
        let mut install = Install::at(state.path().into());
        fs::create_dir_all(install.extension_dir()).unwrap();
        fs::write(install.extension_dir().join("openclaw.plugin.json"), r#"{"id": "causeway"}"#).unwrap();
        install.config = json!({"plugins": {"entries": {
            "causeway": {"hooks": {"allowConversationAccess": true}},
            "memory-core": {"config": {"dreaming": {"enabled": false}}},
        }}});
        *path.split('.').fold(&mut install.config["plugins"], |value, key| &mut value[key]) = value;
        let config = serde_json::from_value(install.plugin_config()).unwrap();
        problems(&install, &config).iter().map(|problem| problem.code).collect()
    }

    #[test]
    fn each_setting_that_blocks_the_plugin_is_named() {
        let reviewer = |llm| json!({"hooks": {"allowConversationAccess": true}, "llm": llm, "config": {"review": {"model": "acme/small"}}});
        for (path, value, expected) in [
            ("allow", json!([]), None),
            ("allow", json!(["telegram", "causeway"]), None),
            ("allow", json!(["telegram"]), Some("plugin_not_allowed")),
            ("deny", json!(["causeway"]), Some("plugin_denied")),
            ("enabled", json!(false), Some("plugins_disabled")),
            ("entries.causeway.enabled", json!(false), Some("plugin_disabled")),
            ("entries.causeway.hooks", json!({}), Some("conversation_blocked")),
            ("entries.causeway.hooks.allowPromptInjection", json!(false), Some("injection_blocked")),
            ("entries.causeway", reviewer(json!({})), Some("model_override_blocked")),
            ("entries.causeway", reviewer(json!({"allowModelOverride": true})), None),
            (
                "entries.causeway",
                reviewer(json!({"allowModelOverride": true, "allowedModels": ["acme/big"]})),
                Some("model_not_allowed"),
            ),
            ("entries.causeway.config.review", json!({"provider": "openai", "model": "small"}), None),
            ("entries.memory-core", json!({}), Some("double_dreaming")),
            ("entries.memory-core", json!({"enabled": false}), None),
        ] {
            assert_eq!(codes(path, value.clone()), Vec::from_iter(expected), "{path}: {value}");
        }
    }

    #[test]
    fn a_missing_plugin_is_a_fault_only_where_there_is_an_openclaw() {
        let state = tempfile::tempdir().unwrap();
        for (config, is_advice) in [(Value::Null, true), (json!({}), false)] {
            let found = problems(&Install { config, ..Install::at(state.path().into()) }, &Config::default());
            assert_eq!((found[0].code, found[0].advisory), ("plugin_not_installed", is_advice));
        }
    }
}
