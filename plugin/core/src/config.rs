//! The settings. Doc comments here become the descriptions in the plugin's manifest.

use std::path::{Path, PathBuf};

use jiff::tz::TimeZone;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{
    audience::{Audience, MAIN_AGENT, Origin, Place, Scope},
    error::{Error, Result},
    named_enum,
    workspace::WorkspaceLayout,
};

/// Declares a group of settings, each beside its default.
macro_rules! settings {
    ($name:ident { $($(#[$doc:meta])* $field:ident: $type:ty = $default:expr,)* }) => {
        #[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
        #[serde(default, deny_unknown_fields, rename_all = "camelCase")]
        pub struct $name { $($(#[$doc])* pub $field: $type,)* }

        impl Default for $name {
            fn default() -> Self {
                Self { $($field: $default,)* }
            }
        }
    };
}

settings!(Config {
    /// The brain's file. Default: causeway/brain.db in the host's state folder.
    path: Option<PathBuf> = None,
    /// Chat identities that are the owner's, as channel:senderId. Default: the host's commands.ownerAllowFrom.
    owners: Option<Vec<String>> = None,
    /// Private groups that share the owner's memory, as channel:chatId.
    owner_chats: Vec<String> = Vec::new(),
    /// Agents that neither get memory nor add to it.
    exclude_agents: Vec<String> = Vec::new(),
    /// Chats that neither get memory nor add to it, as channel:chatId or channel:senderId.
    exclude_chats: Vec<String> = Vec::new(),
    /// Lists of agents that share one memory. Agents in no list are isolated.
    pools: Vec<Vec<String>> = Vec::new(),
    /// An IANA time zone such as Asia/Shanghai. Default: the host's userTimezone, then the system's.
    timezone: Option<String> = None,
    /// Turns that no person started and that may read memory all the same. They never write.
    unattended_recall: Vec<Unattended> = Vec::new(),
    /// A file to which hook traffic is appended, secrets masked, for host-shim to replay.
    record: Option<PathBuf> = None,
    /// The agent's workspace, for notes, the briefing and skills. Default: the host's.
    workspace: Option<PathBuf> = None,
    anchor: AnchorConfig = AnchorConfig::default(),
    embedding: EmbeddingConfig = EmbeddingConfig::default(),
    review: ReviewConfig = ReviewConfig::default(),
    sync: SyncConfig = SyncConfig::default(),
    dreams: DreamConfig = DreamConfig::default(),
    vault: VaultConfig = VaultConfig::default(),
    briefing: BriefingConfig = BriefingConfig::default(),
    tools: ToolConfig = ToolConfig::default(),
    backups: BackupConfig = BackupConfig::default(),
    #[serde(skip)]
    workspace_layout: WorkspaceLayout = WorkspaceLayout::default(),
});

named_enum! {
    pub enum Unattended { Heartbeat, Cron, Subagent, Other }
}

settings!(AnchorConfig {
    /// The longest anchor, in characters. A Chinese character counts as four, as it does in tokens.
    max_chars: usize = 4000,
    /// The room for standing rules and pinned facts, in characters.
    rule_chars: usize = 600,
    /// How long a turn waits for recall, in milliseconds.
    deadline_ms: u64 = 1000,
});

settings!(EmbeddingConfig {
    /// "english", "multilingual", the name of a fastembed model, a folder, or the endpoint's model.
    model: String = "english".into(),
    /// The base URL of an OpenAI-compatible embeddings service. All memory is sent to it.
    url: Option<String> = None,
    /// The key for that service.
    api_key: Option<String> = None,
    /// The ONNX Runtime library. Default: the one beside Causeway's own file.
    runtime: Option<PathBuf> = None,
});

named_enum! {
    pub enum Provider { Openai, Anthropic, Gemini }
}

settings!(ReviewConfig {
    /// Whether a model reads new turns and writes the memory, in the background.
    enabled: bool = true,
    /// Use only the facts that review has approved.
    strict: bool = false,
    /// The most tokens that review and dreams may spend in a day.
    daily_tokens: u64 = 100_000,
    /// The reviewing model, for all agents. Default: each agent's utility model, or else its own.
    model: Option<String> = None,
    /// Call this kind of API directly, in place of the host's model.
    provider: Option<Provider> = None,
    /// The provider's base URL, for MiniMax, Ollama, llama.cpp and the like.
    url: Option<String> = None,
    /// The provider's key. Default: its usual environment variable.
    api_key: Option<String> = None,
    /// How long to wait for the model, in seconds.
    timeout_seconds: u64 = 240,
});

settings!(SyncConfig {
    /// Keep up with the Markdown notes in the workspace.
    notes: bool = true,
    /// Beads projects to keep up with.
    beads: Vec<PathBuf> = Vec::new(),
});

settings!(DreamConfig {
    /// Whether dreams run on their schedule.
    enabled: bool = true,
    /// When the nightly dream runs: a cron expression in the user's zone.
    nightly: String = "30 2 * * *".into(),
    /// When the weekly dream runs.
    weekly: String = "0 3 * * THU".into(),
});

settings!(VaultConfig {
    /// Whether dreams keep a vault.
    enabled: bool = true,
    /// The vault's folder. Default: vault beside the brain.
    path: Option<PathBuf> = None,
});

settings!(BriefingConfig {
    /// Give the owner's turns the briefing.
    enabled: bool = true,
    /// Lines to add to the briefing as a checklist.
    checklist: Vec<String> = Vec::new(),
    /// Files to add to the briefing, relative to the workspace.
    files: Vec<PathBuf> = Vec::new(),
    /// The most characters that the checklist and files may take.
    extra_chars: usize = 6000,
    /// Raise overdue commitments at the owner's heartbeat.
    heartbeat: bool = false,
});

settings!(ToolConfig {
    /// The most characters that are stored of one tool result.
    stored_chars: usize = 50_000,
    /// Tool calls to block: a tool's name, or name:text to block calls whose arguments hold that text. * is a wildcard.
    deny: Vec<String> = Vec::new(),
    /// Shorten long tool results in the transcript. The agent can fetch what was cut.
    shorten: bool = false,
    /// The length over which a tool result is shortened.
    shorten_chars: usize = 12_000,
});

settings!(BackupConfig {
    /// How many nightly backups to keep. 0 turns them off.
    keep: usize = 3,
});

impl Config {
    pub fn owners(&self) -> &[String] {
        self.owners.as_deref().unwrap_or_default()
    }

    /// The settings name the workspace of the main agent only.
    pub fn workspace_of(&self, scope: &Scope) -> Option<&Path> {
        self.workspace.as_deref().filter(|_| *scope == self.scope(&Origin::local(MAIN_AGENT)))
    }

    pub fn zone(&self) -> Result<TimeZone> {
        self.timezone.as_deref().map_or(Ok(TimeZone::system()), |name| {
            TimeZone::get(name)
                .map_err(|_| Error::Config(format!("timezone: {name:?} is not an IANA zone such as Europe/London")))
        })
    }

    pub fn validate(&self) -> Result<()> {
        let within = |name: &str, value: u64, least: u64, most: u64| match (least..=most).contains(&value) {
            true => Ok(()),
            false => Err(Error::Config(format!("{name}: {value} is not between {least} and {most}"))),
        };
        within("anchor.maxChars", self.anchor.max_chars as u64, 0, 1_000_000)?;
        within("anchor.deadlineMs", self.anchor.deadline_ms, 1, 600_000)?;
        within("review.timeoutSeconds", self.review.timeout_seconds, 1, 3600)?;
        within("tools.shortenChars", self.tools.shorten_chars as u64, 500, 1_000_000)?;
        if self.review.provider.is_some() && self.review.model.is_none() {
            return Err(Error::Config("review.model: name the model that review.provider should use".into()));
        }
        if self.review.url.is_some() && self.review.provider.is_none() {
            return Err(Error::Config(
                "review.provider: say which API review.url speaks: openai, anthropic or gemini".into(),
            ));
        }

        self.zone().map(drop)
    }
}

/// Whether a list of `channel:id` entries names this id. A bare id counts on any channel.
fn lists(entries: &[String], channel: &str, id: &str) -> bool {
    entries.iter().map(|entry| entry.trim()).any(|entry| {
        entry == id
            || entry.split_once(':').is_some_and(|(on, listed)| on.eq_ignore_ascii_case(channel) && listed == id)
    })
}

impl Config {
    pub fn audience(&self, place: &Place) -> Audience {
        match place {
            Place::Direct { channel, sender } if !lists(self.owners(), channel, sender) => {
                Audience::Person(format!("{channel}:{sender}"))
            }
            Place::Group { channel, chat, .. } if !lists(&self.owner_chats, channel, chat) => {
                Audience::Chat(format!("{channel}:{chat}"))
            }
            _ => Audience::Owner,
        }
    }

    pub fn excludes(&self, origin: &Origin) -> bool {
        self.exclude_agents.iter().any(|agent| agent.trim().eq_ignore_ascii_case(&origin.agent))
            || origin.chat().is_some_and(|(channel, chat)| lists(&self.exclude_chats, channel, chat))
    }

    pub fn scope(&self, origin: &Origin) -> Scope {
        let pool = self.pools.iter().find(|pool| pool.contains(&origin.agent));
        Scope { agent: pool.map_or(&origin.agent, |pool| &pool[0]).clone(), audience: self.audience(&origin.place) }
    }
}
