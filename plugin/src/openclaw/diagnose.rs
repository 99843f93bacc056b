//! What in OpenClaw's own configuration keeps memory from working, and the edits that mend it.

use std::{
    fs,
    path::{Path, PathBuf},
};

use causeway_core::{Audience, Config, Place, config::Unattended};
use causeway_wire::Problem;
use serde_json::Value;

use super::{
    Install, Models,
    install::from_home,
    models::{Caching, MAY_NAME_AGENT, MAY_NAME_MODEL},
};

pub const PLUGIN_ID: &str = "causeway";
pub const SLOT: &str = "plugins.slots.contextEngine";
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
    super::install::json5(&manifest).is_ok_and(|manifest| manifest["id"] == PLUGIN_ID)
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

    /// Those whom the channels let in, as `channel:id`.
    pub fn admitted(&self) -> Vec<String> {
        let mut identities = std::collections::BTreeSet::new();
        for (channel, settings) in self.setting("channels").as_object().into_iter().flatten() {
            let accounts = settings["accounts"].as_object().into_iter().flat_map(|accounts| accounts.values());
            for sender in
                [settings].into_iter().chain(accounts).filter_map(|account| account["allowFrom"].as_array()).flatten()
            {
                let id = sender.as_str().map_or_else(|| Value::to_string(sender), Into::into);
                let bare = [&format!("{channel}:"), "tg:", "user:"]
                    .iter()
                    .fold(id.as_str(), |id, mark| id.trim_start_matches(mark));
                identities.insert(format!("{channel}:{bare}"));
            }
        }
        identities.into_iter().collect()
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
            overriding_model(config).is_some() && install.setting(MAY_NAME_MODEL) != true,
            (
                "model_override_blocked",
                "review.model is set, and OpenClaw does not let the plugin choose a model",
                allow(MAY_NAME_MODEL),
            ),
        ),
    ];
    checks.into_iter().filter_map(|(is_found, obstacle)| is_found.then_some(obstacle)).collect()
}

/// What `causeway setup` does beyond that, where the host's agents gain by it: advice until it is done, and the edit.
pub fn gains(install: &Install, config: &Config) -> Vec<(&'static str, String, Edit)> {
    let (models, mut gains) = (Models::of(&install.config), Vec::new());
    let asks_host = config.review.enabled && config.review.provider.is_none();
    if let Some(agent) = models.other_agent().filter(|_| asks_host && install.setting(MAY_NAME_AGENT) != true) {
        let message = format!("OpenClaw does not let the plugin use the own model of the agent {agent} for review");
        gains.push(("agent_override_blocked", message, Edit::Set(MAY_NAME_AGENT, true.into())));
    }
    let utility = models.agents.values().find_map(|agent| agent.utility.as_ref());
    if let Some(utility) =
        utility.filter(|_| asks_host && config.review.model.is_none() && install.setting(MAY_NAME_MODEL) != true)
    {
        let message =
            format!("OpenClaw does not let the plugin choose a model, so review cannot use the cheaper {utility}");
        gains.push(("utility_model_blocked", message, Edit::Set(MAY_NAME_MODEL, true.into())));
    }
    let loss = cache_loss(&models, config, Caching::Breakpoints).filter(|_| slot_holder(install).is_none());
    gains.extend(loss.map(|loss| ("history_cache", loss, Edit::Set(SLOT, PLUGIN_ID.into()))));
    gains
}

/// The plugin that is OpenClaw's context engine.
fn slot_holder(install: &Install) -> Option<&str> {
    install.setting(SLOT).as_str().filter(|holder| !["", "legacy"].contains(holder))
}

/// What it costs the first agent with this kind of cache that earlier anchors are not put back.
fn cache_loss(models: &Models, config: &Config, caching: Caching) -> Option<String> {
    let mut agents = models.agents.values().filter(|agent| agent.caching == caching && config.anchor.max_chars > 0);
    let model = agents.find_map(|agent| agent.model.as_ref())?;
    let cost = match caching {
        Caching::Breakpoints => "the whole history misses the provider's cache, and costs about twelve times as much",
        _ => "only that turn misses the provider's cache, which costs little",
    };
    Some(format!(
        "Causeway is not OpenClaw's context engine, so on {model}, after each turn that recalls something, {cost}"
    ))
}

/// What the runtimes of the host's agents cost or cannot do, where `setup` changes nothing.
fn runtime_advice(install: &Install, config: &Config) -> Vec<Problem> {
    let (models, mut advice) = (Models::of(&install.config), Vec::new());
    let (dear, slight) =
        (cache_loss(&models, config, Caching::Breakpoints), cache_loss(&models, config, Caching::Prefix));
    match (slot_holder(install), dear, slight) {
        (Some(PLUGIN_ID), ..) | (None, Some(_), _) | (_, None, None) => {}
        (Some(other), Some(loss), _) => {
            let fix =
                format!("The slot is {other}'s. If you can do without that, {}.", Edit::Set(SLOT, PLUGIN_ID.into()));
            advice.push(Problem::new("history_cache", loss, fix));
        }
        (_, None, Some(loss)) => advice.push(Problem::new("last_turn_cache", loss, "None is needed.")),
    }
    let beats_here = !install.setting("agents.defaults.heartbeat.every").is_null()
        && install.setting("agents.defaults.heartbeat.isolatedSession") != true;
    let is_cached = models.agents.values().any(|agent| agent.caching == Caching::Breakpoints);
    if beats_here && is_cached && !config.unattended_recall.contains(&Unattended::Heartbeat) {
        let message = "heartbeats get no memory, so they do not keep the cache of your own turns warm";
        let fix = "If their replies go only to you, add \"heartbeat\" to unattendedRecall.";
        advice.push(Problem::new("heartbeat_cache", message, fix));
    }
    let is_shared = [Value::Null, "main".into()].contains(install.setting("session.dmScope"));
    let guest =
        install.admitted().into_iter().find(|identity| !config.owners().is_empty() && !is_owner(config, identity));
    let threaded =
        models.agents.values().filter(|agent| agent.caching == Caching::Thread).find_map(|agent| agent.model.as_ref());
    if let Some((guest, model)) = guest.zip(threaded).filter(|_| is_shared) {
        let message = format!(
            "{guest} shares your session, and {model} keeps one thread for it, with all that was said and recalled there"
        );
        advice.push(Problem::new(
            "shared_thread",
            message,
            "Run `openclaw config set session.dmScope per-channel-peer`.",
        ));
    }
    advice.into_iter().map(Problem::advisory).collect()
}

fn is_owner(config: &Config, identity: &str) -> bool {
    let (channel, sender) = identity.split_once(':').unwrap_or_default();
    config.audience(&Place::Direct { channel: channel.into(), sender: sender.into() }) == Audience::Owner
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
    for (code, message, edit) in gains(install, config) {
        problems.push(Problem::new(code, message, format!("Run `causeway setup`, or {edit} in {file}.")).advisory());
    }
    problems.extend(runtime_advice(install, config));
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
