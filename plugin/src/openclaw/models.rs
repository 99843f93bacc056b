//! The models of OpenClaw's agents, as its configuration gives them: who reviews whose messages, and whose
//! history is cached.

use std::collections::BTreeMap;

use causeway_brain::Reach;
use causeway_core::{Config, MAIN_AGENT, Obstacle};
use causeway_wire::Job;
use serde_json::{Value, json};

pub(super) const MAY_NAME_AGENT: &str = "plugins.entries.causeway.llm.allowAgentIdOverride";
pub(super) const MAY_NAME_MODEL: &str = "plugins.entries.causeway.llm.allowModelOverride";

/// What becomes of an anchor after its turn.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Caching {
    /// The provider caches a history only up to marked points, and so misses all of it once an anchor has gone.
    Breakpoints,
    /// The provider caches any common start, and so misses the last turn only.
    Prefix,
    /// The runtime keeps a thread of its own, anchors and all.
    Thread,
}

#[derive(Clone, Debug)]
pub(super) struct Agent {
    /// As `provider/model`, if one is named.
    pub model: Option<String>,
    pub caching: Caching,
    /// The cheap model, if it may read this agent's messages.
    pub utility: Option<String>,
}

#[derive(Clone, Debug)]
pub(crate) struct Models {
    pub(super) agents: BTreeMap<String, Agent>,
    /// The agent whose model answers a call that names none.
    usual: Option<String>,
    may_name_agent: bool,
    may_name_model: bool,
}

fn provider(model: &str) -> String {
    model.split_once('/').map_or("", |(provider, _)| provider).to_lowercase()
}

/// Whether a provider's or runtime's id is that of a command, such as `claude-cli`.
pub(super) fn is_command(id: &str) -> bool {
    id.ends_with("-cli")
}

impl Agent {
    fn new(config: &Value, entry: &Value) -> Self {
        let layers = [entry, &config["agents"]["defaults"]];
        let named = |layer: &Value, key: &str| {
            let name = layer[key].as_str().or(layer[key]["primary"].as_str())?.trim();
            let mut listed = layers.iter().filter_map(|layer| layer["models"].as_object()).flatten();
            let aliased =
                listed.find(|(_, model)| model["alias"].as_str().is_some_and(|alias| alias.eq_ignore_ascii_case(name)));
            Some(aliased.map_or(name, |(model, _)| model).to_owned())
        };
        let model = layers.iter().find_map(|layer| named(layer, "model"));
        let own = provider(model.as_deref().unwrap_or_default());
        // The agent's own entry may name any provider. The default for all agents was not chosen with this one in mind.
        let shared = || named(layers[1], "utilityModel").filter(|utility| !own.is_empty() && provider(utility) == own);
        let utility = named(entry, "utilityModel").or_else(shared).filter(|utility| !utility.is_empty());

        let (reference, served) = (model.as_deref().unwrap_or_default(), &config["models"]["providers"][&own]);
        let reference = reference.split('@').next().unwrap_or(reference);
        let id = reference.split_once('/').map_or(reference, |(_, id)| id);
        let listed = served["models"].as_array().into_iter().flatten().filter(|listed| listed["id"] == id);
        let policies = |key: String| layers.map(|layer| &layer["models"][&key]);
        let places =
            policies(reference.into()).into_iter().chain(listed).chain(policies(format!("{own}/*"))).chain([served]);
        let setting = |pointer| places.clone().find_map(|place| place.pointer(pointer)?.as_str());
        let caching = match setting("/agentRuntime/id").unwrap_or("auto") {
            _ if is_command(&own) => Caching::Thread,
            // OpenAI's own service runs through Codex by default.
            "auto" | "default" if own == "openai" && served["baseUrl"].is_null() => Caching::Thread,
            "auto" | "default" | "openclaw" | "pi" => {
                let is_anthropic =
                    own == "anthropic" || setting("/api") == Some("anthropic-messages") || id.contains("claude");
                let is_cached = setting("/params/cacheRetention") != Some("none");
                if is_anthropic && is_cached { Caching::Breakpoints } else { Caching::Prefix }
            }
            _ => Caching::Thread,
        };
        Self { model, caching, utility }
    }
}

impl Models {
    pub fn of(config: &Value) -> Self {
        let roster = &config["agents"];
        let listed =
            roster["list"].as_array().into_iter().flatten().filter_map(|entry| Some((entry["id"].as_str()?, entry)));
        let keyed = roster["entries"].as_object().into_iter().flatten().map(|(id, entry)| (id.as_str(), entry));
        let mut entries: BTreeMap<_, _> = keyed.chain(listed).map(|(id, entry)| (id.to_lowercase(), entry)).collect();
        if entries.is_empty() {
            entries.insert(MAIN_AGENT.into(), &Value::Null);
        }
        let marked = || {
            entries.iter().find(|(_, entry)| entries.len() == 1 || entry["default"] == true).map(|(id, _)| id.clone())
        };
        let allows = |path: &str| *path.split('.').fold(config, |value, key| &value[key]) == true;
        Self {
            usual: roster["defaults"]["systemAgent"]["agentId"].as_str().map(str::to_lowercase).or_else(marked),
            agents: entries.iter().map(|(id, entry)| (id.clone(), Agent::new(config, entry))).collect(),
            may_name_agent: allows(MAY_NAME_AGENT),
            may_name_model: allows(MAY_NAME_MODEL),
        }
    }

    /// The first agent that the host would not ask unless it is named.
    pub(super) fn other_agent(&self) -> Option<&str> {
        self.agents.keys().map(String::as_str).find(|&id| Some(id) != self.usual.as_deref())
    }

    /// Whose messages can reach their own provider, or the one that the user has named.
    pub fn reach(&self, config: &Config) -> Reach {
        if config.review.model.is_some() {
            return Reach::default();
        }
        let unnamed = Obstacle {
            cause: "OpenClaw does not let the plugin use that agent's own model".into(),
            fix: format!(
                "Run `causeway setup`, or set {MAY_NAME_AGENT} to true. Or name a model for all agents in review.model."
            ),
        };
        let unknown = Obstacle {
            cause: "OpenClaw has no such agent, and so no model of its own".into(),
            fix: "Add the agent to OpenClaw, or name a model for all agents in review.model.".into(),
        };
        let is_served = |id: &String| self.may_name_agent || Some(id) == self.usual.as_ref();
        Reach {
            agents: self.agents.keys().map(|id| (id.clone(), (!is_served(id)).then(|| unnamed.clone()))).collect(),
            others: Some(unknown),
        }
    }

    /// A job, with what to tell OpenClaw so that the right model gets it.
    pub fn addressed(&self, job: &Job) -> Value {
        let (mut question, agent) = (json!(job), self.agents.get(&job.agent));
        // A model that the user has named serves every agent, also one that OpenClaw does not know.
        let asked = if agent.is_some() { Some(&job.agent) } else { self.usual.as_ref().or(self.agents.keys().next()) };
        if let Some(asked) = asked.filter(|_| self.may_name_agent) {
            question["agentId"] = asked.as_str().into();
        }
        if let Some(utility) =
            agent.and_then(|agent| agent.utility.as_deref()).filter(|_| self.may_name_model && job.model.is_none())
        {
            question["utilityModel"] = utility.into();
        }
        question
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn agent(defaults: Value, entry: Value) -> Agent {
        let providers =
            json!({"kimi": {"api": "anthropic-messages"}, "wrapped": {"agentRuntime": {"id": "claude-cli"}}});
        Agent::new(&json!({"agents": {"defaults": defaults}, "models": {"providers": providers}}), &entry)
    }

    #[test]
    fn the_runtime_and_provider_decide_what_is_cached() {
        let models = json!({
            "anthropic/claude-sonnet-5": {"agentRuntime": {"id": "claude-cli"}},
            "anthropic/claude-opus-5": {"alias": "Opus"},
            "anthropic/claude-haiku-4-5": {"params": {"cacheRetention": "none"}},
            "openai/gpt-mini": {"agentRuntime": {"id": "openclaw"}},
        });
        for (model, caching) in [
            ("anthropic/claude-opus-5", Caching::Breakpoints),
            ("opus", Caching::Breakpoints),
            ("openrouter/anthropic/claude-opus-5", Caching::Breakpoints),
            ("kimi/k3", Caching::Breakpoints),
            ("anthropic/claude-haiku-4-5", Caching::Prefix),
            ("ollama/qwen3", Caching::Prefix),
            ("openai/gpt-mini", Caching::Prefix),
            ("anthropic/claude-sonnet-5@work", Caching::Thread),
            ("claude-cli/claude-opus-5", Caching::Thread),
            ("wrapped/claude-opus-5", Caching::Thread),
            ("openai/gpt-6", Caching::Thread),
        ] {
            assert_eq!(
                agent(json!({"model": {"primary": model}, "models": models}), Value::Null).caching,
                caching,
                "{model}"
            );
        }
    }

    #[test]
    fn the_shared_utility_model_serves_only_agents_of_its_provider() {
        let defaults = json!({"model": "anthropic/claude-opus-5", "utilityModel": "anthropic/claude-haiku-4-5"});
        for (entry, utility) in [
            (json!({}), Some("anthropic/claude-haiku-4-5")),
            (json!({"model": "ollama/qwen3"}), None),
            (json!({"model": "ollama/qwen3", "utilityModel": "openai/gpt-mini"}), Some("openai/gpt-mini")),
            (json!({"utilityModel": ""}), None),
        ] {
            assert_eq!(agent(defaults.clone(), entry.clone()).utility.as_deref(), utility, "{entry}");
        }
    }
}
