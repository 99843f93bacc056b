//! Claude.ai's data export.

use std::path::{Path, PathBuf};

use causeway_core::{Error, Result, Role};
use causeway_learn::Draft;
use causeway_wire::Skip;
use jiff::Timestamp;
use serde::Deserialize;
use serde_json::Value;

use super::super::{
    Importer,
    branch::live_branch,
    document::{Document, Passage},
    fields::{Text, When, blocks, calls_web, missing, prose},
    input::Input,
    intake::{Dialogue, Intake},
    markdown,
};

pub struct Claude;

#[derive(Default, Deserialize)]
#[serde(default)]
struct Chat {
    uuid: Text,
    name: Text,
    created_at: When,
    current_leaf_message_uuid: Text,
    chat_messages: Option<Vec<Message>>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Message {
    uuid: Text,
    parent_message_uuid: Text,
    sender: Text,
    created_at: When,
    text: Text,
    content: Value,
    attachments: Option<Vec<Value>>,
}

/// What Claude had noted of the user.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Memories {
    account_uuid: Text,
    conversations_memory: Text,
    project_memories: Option<std::collections::BTreeMap<String, Text>>,
}

impl Memories {
    fn document(&self, time: Timestamp) -> Document {
        let texts =
            [&self.conversations_memory].into_iter().chain(self.project_memories.iter().flat_map(|all| all.values()));
        let blocks = texts.flat_map(|text| markdown::blocks(text));
        let entry = |block: markdown::Block| Passage {
            role: Role::Assistant,
            heading: block.headings.join(" › "),
            ..Passage::new(block.text, time)
        };
        Document {
            source: format!("claude:memories:{}", &*self.account_uuid),
            entries: blocks.map(entry).collect(),
            is_partial: false,
        }
    }
}

impl Message {
    /// `text` joins all blocks, also those that nobody said, so it only stands in for them.
    fn prose(&self) -> String {
        let is_mixed = ["injected_prompt_block", "thinking", "tool_result"]
            .iter()
            .any(|kind| blocks(&self.content, kind).next().is_some());
        Some(prose(&self.content))
            .filter(|prose| is_mixed || !prose.trim().is_empty())
            .unwrap_or_else(|| self.text.to_string())
    }
}

impl Importer for Claude {
    fn name(&self) -> &'static str {
        "claude"
    }

    fn claims(&self, folder: &Path) -> Option<Vec<PathBuf>> {
        super::conversations_in(folder, &["users.json", "projects.json"])
    }

    fn recognises(&self, input: &Input) -> bool {
        !input.has_key("parentUuid")
            && (input.has_key("chat_messages")
                || has_memories(input)
                || (input.has_key("data_files") && (input.is_named || input.name().contains("manifest"))))
    }

    fn read(&self, input: Input, intake: &mut Intake) -> Result<()> {
        let modified = input.modified;
        if has_memories(&input) {
            return intake
                .each_record(input, &[], |intake, kept: Memories| intake.document(kept.document(modified)))
                .map(drop);
        }
        if !input.has_key("chat_messages") {
            return Err(Error::Invalid("this is only the list of an export's download links; download the conversations zip that it names, and import that".into()));
        }
        intake.each_record(input, &["conversations"], |intake, chat| take(&chat, modified, intake)).map(drop)
    }
}

fn has_memories(input: &Input) -> bool {
    input.has_key("conversations_memory") || input.has_key("project_memories")
}

fn take(chat: &Chat, modified: Timestamp, intake: &mut Intake) -> Result<()> {
    let (zone, session) = (intake.zone(), format!("claude:{}", chat.uuid.required("uuid")?));
    let messages = chat.chat_messages.as_deref().ok_or_else(|| missing("chat_messages"))?;
    let known: std::collections::HashSet<_> = messages.iter().filter_map(|message| message.uuid.filled()).collect();
    let has_parent = |message: &Message| known.contains(&*message.parent_message_uuid);
    let mut branch: Vec<_> = (0..messages.len()).collect();
    if messages.iter().any(has_parent) {
        // The root's parent is null, or an id of zeros that no message has.
        let tree: Vec<_> = messages
            .iter()
            .map(|message| (&*message.uuid, has_parent(message).then_some(&*message.parent_message_uuid)))
            .collect();
        let parents: std::collections::HashSet<_> = tree.iter().filter_map(|(_, parent)| *parent).collect();
        let newest = branch
            .iter()
            .copied()
            .filter(|&place| !parents.contains(tree[place].0))
            .max_by_key(|&place| messages[place].created_at.time(zone));
        let named = tree.iter().position(|(id, _)| Some(*id) == chat.current_leaf_message_uuid.filled());
        branch = live_branch(&tree, named.or(newest).unwrap_or_default());
        intake.skip(Skip::OtherBranch, messages.len() - branch.len());
    }
    let (mut drafts, mut time) = (Vec::new(), chat.created_at.time(zone).unwrap_or(modified));
    for message in branch.into_iter().map(|place| &messages[place]) {
        let role = [("human", Role::User), ("user", Role::User), ("assistant", Role::Assistant)]
            .into_iter()
            .find(|(name, _)| message.sender.is(name));
        let (prose, source_id) = (message.prose(), message.uuid.filled().map(Into::into));
        time = message.created_at.time(zone).unwrap_or(time);
        match role.filter(|_| !prose.trim().is_empty()) {
            Some((_, role)) => {
                drafts.push(Draft { trusted: !calls_web(&message.content), source_id, ..Draft::new(role, prose, time) })
            }
            None => intake.skip(Skip::NotProse, 1),
        }
        // A long paste becomes an attachment, and may be anyone's words.
        let pasted = message.attachments.iter().flatten().filter_map(|file| file["extracted_content"].as_str());
        drafts.extend(pasted.map(|text| Draft { trusted: false, ..Draft::new(Role::User, text, time) }));
    }
    if !intake.wants_chat(&chat.name, &drafts) {
        return Ok(());
    }
    intake.conversation(Dialogue { source: &session, session: &session, project: None, drafts })
}
