//! ChatGPT's data export.

use std::{
    collections::BTreeMap,
    path::{Path, PathBuf},
};

use causeway_core::{Result, Role};
use causeway_learn::Draft;
use causeway_wire::Skip;
use jiff::{Timestamp, tz::TimeZone};
use once_cell::sync::Lazy;
use regex::{Captures, Regex};
use serde::Deserialize;
use serde_json::Value;

use super::super::{
    Importer,
    branch::live_branch,
    document::{Document, Passage},
    fields::{Text, When, is_web_tool, missing, noon},
    input::Input,
    intake::{Dialogue, Intake},
};

pub struct ChatGpt;

#[derive(Default, Deserialize)]
#[serde(default)]
struct Chat {
    id: Text,
    conversation_id: Text,
    title: Text,
    create_time: When,
    mapping: Option<BTreeMap<String, Node>>,
    current_node: Text,
    is_do_not_remember: Option<bool>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Node {
    parent: Text,
    message: Option<Message>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Message {
    author: Option<Author>,
    create_time: When,
    content: Option<Content>,
    recipient: Text,
    metadata: Option<Metadata>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Author {
    role: Text,
    name: Text,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Content {
    content_type: Text,
    parts: Option<Vec<Value>>,
    /// The saved memories, as they were given to this chat.
    model_set_context: Text,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Metadata {
    is_visually_hidden_from_conversation: Option<bool>,
}

/// Citations and widgets, between two private-use characters.
static MARKUP: Lazy<Regex> =
    Lazy::new(|| Regex::new("\u{e200}([^\u{e200}\u{e201}]*)\u{e201}|[\u{e200}-\u{e206}]").expect("it is a constant"));

/// A name that was shown as a link is part of its sentence. All other markup goes.
fn without_markup(text: &str) -> String {
    let name = |found: &Captures| {
        let entity = found.get(1)?.as_str().strip_prefix("entity\u{e202}")?;
        Some(serde_json::from_str::<Value>(entity).ok()?[1].as_str()?.to_owned())
    };
    MARKUP.replace_all(text, |found: &Captures| name(found).unwrap_or_default()).into_owned()
}

/// Each is a line such as `3. [2026-03-02]. Keeps bees.`
fn saved_memories(list: &str, time: Timestamp, zone: &TimeZone) -> Vec<Passage> {
    static LINE: Lazy<Regex> =
        Lazy::new(|| Regex::new(r"(?m)^(?:[0-9]+\. )?(?:\[([0-9-]{10})\]\.? )?(\S.*)$").expect("it is a constant"));
    let entry = |line: Captures| {
        let day = line.get(1).and_then(|day| day.as_str().parse().ok());
        Passage { role: Role::Assistant, ..Passage::new(&line[2], day.map_or(time, |day| noon(day, zone))) }
    };
    LINE.captures_iter(list).map(entry).collect()
}

impl Message {
    fn role(&self) -> Option<Role> {
        let is_hidden =
            self.metadata.as_ref().is_some_and(|metadata| metadata.is_visually_hidden_from_conversation == Some(true));
        let role = self
            .author
            .as_ref()?
            .role
            .to_lowercase()
            .parse()
            .ok()
            .filter(|role| matches!(role, Role::User | Role::Assistant));
        role.filter(|_| !is_hidden && (self.recipient.is_empty() || self.recipient.is("all") || self.saves_memory()))
    }

    fn prose(&self) -> String {
        let content = self
            .content
            .iter()
            .filter(|content| content.content_type.is("text") || content.content_type.is("multimodal_text"));
        let parts = content.flat_map(|content| content.parts.iter().flatten());
        let texts = parts.filter_map(|part| {
            part.as_str().or(part["text"].as_str().filter(|_| part["content_type"] == "audio_transcription"))
        });
        texts.collect::<Vec<_>>().join("\n")
    }

    fn saves_memory(&self) -> bool {
        self.recipient.is("bio")
    }

    fn uses_web(&self) -> bool {
        is_web_tool(&self.recipient)
            || self.author.as_ref().is_some_and(|author| author.role.is("tool") && is_web_tool(&author.name))
    }
}

impl Importer for ChatGpt {
    fn name(&self) -> &'static str {
        "chatgpt"
    }

    fn claims(&self, folder: &Path) -> Option<Vec<PathBuf>> {
        super::conversations_in(folder, &["chat.html", "user.json"])
    }

    fn recognises(&self, input: &Input) -> bool {
        input.has_key("mapping")
            && (input.has_key("parent") || input.has_key("current_node") || super::is_conversations(&input.path))
    }

    fn read(&self, input: Input, intake: &mut Intake) -> Result<()> {
        let modified = input.modified;
        intake.each_record(input, &["conversations"], |intake, chat| take(&chat, modified, intake)).map(drop)
    }
}

fn take(chat: &Chat, modified: Timestamp, intake: &mut Intake) -> Result<()> {
    if intake.skips(Skip::Private, chat.is_do_not_remember == Some(true)) {
        return Ok(());
    }
    let zone = intake.zone();
    let mut nodes: Vec<_> = chat.mapping.as_ref().ok_or_else(|| missing("mapping"))?.iter().collect();
    let time_of = |node: &Node| node.message.as_ref().and_then(|message| message.create_time.time(zone));
    nodes.sort_by_key(|(_, node)| time_of(node));
    let tree: Vec<_> = nodes.iter().map(|(id, node)| (id.as_str(), node.parent.filled())).collect();
    let parents: std::collections::HashSet<_> = tree.iter().filter_map(|(_, parent)| *parent).collect();
    let newest_leaf = || tree.iter().rposition(|(id, _)| !parents.contains(id));
    let branch = live_branch(
        &tree,
        tree.iter().position(|(id, _)| *id == &*chat.current_node).or_else(newest_leaf).unwrap_or_default(),
    );
    intake.skip(Skip::OtherBranch, nodes.len() - branch.len());

    let mut time =
        chat.create_time.time(zone).or_else(|| nodes.iter().find_map(|(_, node)| time_of(node))).unwrap_or(modified);
    let (mut drafts, mut has_read_web) = (Vec::new(), false);
    let (mut has_saved, mut saved) = (false, Vec::new());
    for (id, node) in branch.into_iter().map(|place| nodes[place]) {
        let Some(message) = &node.message else { continue };
        let (role, prose) = (message.role(), message.prose());
        time = time_of(node).unwrap_or(time);
        has_saved |= message.saves_memory();
        saved.extend(message.content.iter().flat_map(|content| saved_memories(&content.model_set_context, time, zone)));
        has_read_web =
            role != Some(Role::User) && (has_read_web || message.uses_web() || prose.contains("\u{e200}cite"));
        match role.filter(|_| !prose.trim().is_empty()) {
            Some(role) => drafts.push(Draft {
                trusted: !has_read_web,
                source_id: Some(id.clone()),
                ..Draft::new(role, without_markup(&prose), time)
            }),
            None => intake.skip(Skip::NotProse, 1),
        }
    }
    if !saved.is_empty() {
        intake.document(Document { source: "chatgpt:memories".into(), entries: saved, is_partial: true })?;
    }
    let is_wanted = if has_saved { !intake.excludes(&chat.title) } else { intake.wants_chat(&chat.title, &drafts) };
    if !is_wanted {
        return Ok(());
    }
    let first =
        drafts.first().map(|first| format!("{}@{}", first.source_id.as_deref().unwrap_or_default(), first.time));
    let session = format!(
        "chatgpt:{}",
        chat.id.filled().or(chat.conversation_id.filled()).or(first.as_deref()).unwrap_or_default()
    );
    intake.conversation(Dialogue { source: &session, session: &session, project: None, drafts })
}
