//! Who is talking: the host's context as a `Caller`.

use causeway_core::{Access, Caller, Config, MAIN_AGENT, Origin, Place, config::Unattended};
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::Value;

/// Channels that only the gateway's operator can reach.
const OWN_CHANNELS: [&str; 3] = ["webchat", "tui", "cli"];

/// The fields of a hook's `ctx` that matter here. An empty string is an absent one.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct Context {
    #[serde(deserialize_with = "id")]
    pub agent_id: String,
    #[serde(deserialize_with = "id")]
    pub session_key: String,
    #[serde(deserialize_with = "id")]
    pub session_id: String,
    #[serde(deserialize_with = "id")]
    pub run_id: String,
    #[serde(deserialize_with = "id")]
    pub trigger: String,
    #[serde(deserialize_with = "id")]
    pub channel: String,
    #[serde(deserialize_with = "id")]
    pub message_provider: String,
    #[serde(deserialize_with = "id")]
    pub chat_id: String,
    /// In a run with no sender, the chat that its reply goes to.
    #[serde(deserialize_with = "id")]
    pub channel_id: String,
    #[serde(deserialize_with = "id")]
    pub sender_id: String,
    #[serde(deserialize_with = "id")]
    pub model_provider_id: String,
    pub input_provenance: Value,
    pub active_project_keys: Option<Vec<String>>,
    pub context_token_budget: Option<f32>,
    /// What the host said of the chat in an earlier hook.
    pub is_group: Option<bool>,
    /// For a run that no person started: the place of the turn that led to it.
    #[serde(skip)]
    pub started_from: Option<Place>,
}

/// Ids come as strings or numbers.
fn id<'de, D: Deserializer<'de>>(deserializer: D) -> Result<String, D::Error> {
    match Value::deserialize(deserializer)? {
        Value::Null => Ok(String::new()),
        Value::String(text) => Ok(text),
        Value::Number(number) => Ok(number.to_string()),
        _ => Err(serde::de::Error::custom("expected a string")),
    }
}

fn first<'a>(choices: impl IntoIterator<Item = &'a str>) -> &'a str {
    choices.into_iter().find(|choice| !choice.is_empty()).unwrap_or_default()
}

/// A chat's id without its channel's prefix. The topics and threads of a chat share its audience.
pub(super) fn bare_chat<'a>(chat: &'a str, channel: &str) -> &'a str {
    let chat = chat.strip_prefix(channel).and_then(|rest| rest.strip_prefix(':')).unwrap_or(chat);
    [":topic:", ":thread:", ":sender:"].iter().fold(chat, |chat, mark| chat.split(mark).next().unwrap_or(chat))
}

impl Context {
    /// The session key after `agent:<id>:`.
    fn rest_of_key(&self) -> &str {
        let rest = self.session_key.strip_prefix("agent:").and_then(|key| key.split_once(':'));
        rest.map_or(&self.session_key, |(_, rest)| rest)
    }

    /// The channel and the chat in a key such as `telegram:group:-1001`.
    fn keyed(&self, kinds: [&str; 2]) -> Option<(&str, &str)> {
        let parts: Vec<_> = self.rest_of_key().split(':').collect();
        let at = parts.iter().position(|part| kinds.contains(part)).filter(|at| at + 1 < parts.len())?;
        let chat = self.rest_of_key().splitn(at + 2, ':').last()?;
        Some((if at == 0 { "" } else { parts[0] }, bare_chat(chat, "")))
    }

    fn has_in_key(&self, part: &str) -> bool {
        self.rest_of_key().split(':').any(|own| own == part)
    }

    pub fn agent(&self) -> &str {
        let in_key = self.session_key.strip_prefix("agent:").and_then(|key| key.split(':').next());
        first([&self.agent_id, in_key.unwrap_or_default(), MAIN_AGENT])
    }

    pub fn channel(&self) -> String {
        first([self.channel.as_str(), &self.message_provider]).to_lowercase()
    }

    pub fn session(&self) -> &str {
        first([self.session_key.as_str(), &self.session_id])
    }

    /// Whether a command such as Claude CLI runs the turn. Its tool calls are not among the run's messages.
    pub fn is_on_command(&self) -> bool {
        super::models::is_command(&self.model_provider_id)
    }

    pub fn is_incognito(&self) -> bool {
        self.rest_of_key().split(':').any(|part| part.starts_with("incognito-"))
    }

    /// None if a person started the run.
    pub fn unattended(&self) -> Option<Unattended> {
        let is_relayed = self.input_provenance["kind"].as_str().is_some_and(|kind| kind != "external_user");
        match self.trigger.as_str() {
            "heartbeat" => Some(Unattended::Heartbeat),
            _ if self.has_in_key("subagent") => Some(Unattended::Subagent),
            "cron" => Some(Unattended::Cron),
            "" if self.has_in_key("cron") => Some(Unattended::Cron),
            "" if self.has_in_key("hook") => Some(Unattended::Other),
            "" | "user" if !is_relayed && !self.run_id.starts_with("announce:") => None,
            _ => Some(Unattended::Other),
        }
    }

    /// None where it cannot be told whose turn it is.
    pub fn place(&self) -> Option<Place> {
        if let Some((_, user)) =
            ["openai-user:", "openresponses-user:"].iter().find_map(|mark| self.session_key.split_once(mark))
        {
            return Some(Place::Direct { channel: "api".into(), sender: user.into() });
        }
        let (channel, unattended) = (self.channel(), self.unattended());
        let (group, direct) = (self.keyed(["group", "channel"]), self.keyed(["direct", "dm"]));
        let is_own = channel.is_empty() || OWN_CHANNELS.contains(&channel.as_str());
        if is_own || (unattended.is_some() && self.sender_id.is_empty()) {
            // Whoever types into a chat's session, the reply stays in that chat's history.
            return match (group, direct) {
                (Some((channel, chat)), _) if !channel.is_empty() => {
                    Some(Place::Group { channel: channel.into(), chat: chat.into(), sender: "local".into() })
                }
                _ if unattended == Some(Unattended::Subagent) => self.started_from.clone(),
                _ if !is_own => {
                    let chat = bare_chat(first([self.chat_id.as_str(), &self.channel_id]), &channel).to_owned();
                    (!chat.is_empty()).then_some(Place::Direct { channel, sender: chat })
                }
                (None, None) => Some(self.started_from.clone().unwrap_or(Place::Local)),
                _ => self.started_from.clone(),
            };
        }
        let sender = Some(self.sender_id.clone()).filter(|sender| !sender.is_empty())?;
        // The host gives the channel's name where it knows no chat.
        let named = Some(bare_chat(&self.chat_id, &channel)).filter(|chat| *chat != channel);
        let chat = first([named.unwrap_or_default(), group.unwrap_or_default().1]).to_owned();
        let seems_direct = direct.is_some() || chat == sender || chat.strip_prefix("user:") == Some(&sender);
        Some(match group.is_none() && self.is_group.map_or(seems_direct, |is_group| !is_group) {
            true => Place::Direct { channel, sender },
            // An unnamed chat could be any, so it shares with no other sender.
            false if chat.is_empty() => Place::Group { channel, chat: format!("{}:{sender}", self.session()), sender },
            false => Place::Group { channel, chat, sender },
        })
    }

    pub fn caller(&self, config: &Config) -> Caller {
        let place = self.place();
        let origin = Origin { agent: self.agent().into(), place: place.clone().unwrap_or(Place::Local) };
        let access = match self.unattended() {
            _ if config.excludes(&origin) => Access::None("the settings leave out this agent or chat"),
            _ if self.is_incognito() => Access::None("this session is incognito"),
            Some(kind) if !config.unattended_recall.contains(&kind) => Access::None("no person started this turn"),
            _ if place.is_none() => Access::None("the host does not say who is talking"),
            Some(_) => Access::Read,
            None => Access::Write,
        };
        Caller {
            origin,
            access,
            session: self.session().into(),
            projects: self.active_project_keys.clone().unwrap_or_default(),
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn audience(ctx: Value, config: &Config) -> String {
        let caller = serde_json::from_value::<Context>(ctx).unwrap().caller(config);
        match caller.access {
            Access::None(_) => "nothing".into(),
            Access::Read => format!("reads {}", config.audience(&caller.origin.place)),
            Access::Write => config.audience(&caller.origin.place).to_string(),
        }
    }

    #[test]
    fn the_first_row_that_fits_decides() {
        let config = Config { owners: Some(vec!["telegram:111".into()]), ..Config::default() };
        for (key, channel, chat, sender, expected) in [
            ("dashboard:incognito-7", "webchat", "", "cli", "nothing"),
            ("subagent:a1", "", "", "", "nothing"),
            ("cron:j1:run:r1", "", "", "", "nothing"),
            ("openai-user:kim", "webchat", "", "", "person api:kim"),
            ("main", "", "", "", "owner"),
            ("web1", "webchat", "agent:main:web1", "cli", "owner"),
            ("main", "telegram", "111", "", "nothing"),
            ("main", "telegram", "111", "111", "owner"),
            ("main", "telegram", "222", "222", "person telegram:222"),
            ("main", "discord", "111", "111", "person discord:111"),
            ("main", "telegram", "-1002", "111", "chat telegram:-1002"),
            ("telegram:group:-1001:topic:7", "telegram", "-1001:topic:7", "111", "chat telegram:-1001"),
            ("telegram:group:-1001", "webchat", "", "cli", "chat telegram:-1001"),
            ("telegram:direct:222", "webchat", "", "cli", "nothing"),
            ("feishu:direct:ou_1", "feishu", "oc_9", "ou_1", "person feishu:ou_1"),
            ("feishu:group:oc_9:topic:om_2:sender:ou_1", "feishu", "", "ou_1", "chat feishu:oc_9"),
            ("discord:channel:55", "discord", "55", "9", "chat discord:55"),
        ] {
            let ctx = json!({"sessionKey": format!("agent:main:{key}"), "channel": channel, "chatId": chat, "senderId": sender});
            assert_eq!(audience(ctx, &config), expected, "{key} {channel} {chat} {sender}");
        }
    }

    #[test]
    fn an_unattended_turn_reads_only_by_leave_and_only_where_it_replies() {
        let heartbeat = |chat| json!({"sessionKey": "agent:main:main", "trigger": "heartbeat", "channel": "telegram", "channelId": chat});
        let mut config = Config { owners: Some(vec!["telegram:111".into()]), ..Config::default() };
        assert_eq!(audience(heartbeat(111), &config), "nothing");
        config.unattended_recall = vec![Unattended::Heartbeat];
        assert_eq!(audience(heartbeat(111), &config), "reads owner");
        assert_eq!(audience(heartbeat(222), &config), "reads person telegram:222");
        assert_eq!(
            audience(json!({"trigger": "user", "inputProvenance": {"kind": "inter_session"}}), &config),
            "nothing"
        );
    }
}
