//! Text becomes messages here and nowhere else, so masking and limits hold for every source.

mod backdrop;
mod ingest;
mod turn;

pub(crate) use backdrop::Backdrop;
pub(crate) use ingest::store_in_order;
pub use ingest::{Given, Ingest, Ingested};
use jiff::Timestamp;
use once_cell::sync::Lazy;
use regex::Regex;
pub use turn::{Captured, ToolUse, Turn};
pub(crate) use turn::{LIVE, Unsaved, turn_id};

use crate::{ASSISTANT, Config, Message, MessageId, Origin, Role, USER, id::digest, text};

/// The most characters in one message.
pub const MESSAGE_LIMIT: usize = 1_000_000;

/// What was said, before it has a place in the brain.
#[derive(Clone, Debug, PartialEq)]
pub struct Draft {
    pub role: Role,
    pub speaker: String,
    pub text: String,
    pub time: Timestamp,
    pub trusted: bool,
    pub opaque: bool,
    /// The id that its source knows it by.
    pub source_id: Option<String>,
}

impl Draft {
    pub fn new(role: Role, text: impl Into<String>, time: Timestamp) -> Self {
        let speaker = match role {
            Role::User => USER,
            Role::Assistant => ASSISTANT,
            other => other.into(),
        };
        Self {
            role,
            speaker: speaker.into(),
            text: text.into(),
            time,
            trusted: role != Role::Tool,
            opaque: false,
            source_id: None,
        }
    }
}

/// Where drafts come from.
#[derive(Clone, Copy)]
pub(crate) struct Setting<'a> {
    pub origin: &'a Origin,
    pub project: Option<&'a str>,
    pub session: &'a str,
    pub source: &'a str,
    /// With `source`, the namespace of the drafts' ids: a run, a conversation, or nothing.
    pub within: &'a str,
    /// What was said just before, which may have asked for a secret.
    pub after: &'a str,
}

/// Removes the blocks that we inject, so that memory does not feed on itself. An unclosed tag is only text.
pub fn without_anchors(text: &str) -> std::borrow::Cow<'_, str> {
    static BLOCK: Lazy<Regex> = Lazy::new(|| {
        let block = |name| format!("(?:<|&lt;)causeway-{name}(?:>|&gt;).*?(?:<|&lt;)/causeway-{name}(?:>|&gt;)");
        Regex::new(&format!("(?s){}", ["anchor", "briefing", "notice", "standing"].map(block).join("|")))
            .expect("it is a constant")
    });
    BLOCK.replace_all(text, "")
}

/// Makes messages of drafts that follow one another. Those left with no text are dropped. A draft
/// with no id of its own is known by its role and words.
pub(crate) fn admit(config: &Config, setting: Setting, mut drafts: Vec<Draft>) -> Vec<Message> {
    let limit = |draft: &Draft| if draft.role == Role::Tool { config.tools.stored_chars } else { MESSAGE_LIMIT };
    for draft in &mut drafts {
        // The margin lets a secret that straddles the limit be recognised.
        draft.text = without_anchors(text::head(&draft.text, limit(draft).saturating_add(4096))).replace('\0', " ");
    }
    text::mask_together(setting.after, drafts.iter_mut().map(|draft| &mut draft.text));

    let Setting { origin, project, session, source, within, .. } = setting;
    let place = serde_json::to_string(origin).expect("an origin is plain data");
    let mut messages: Vec<Message> = Vec::new();
    for draft in drafts {
        let text = text::head(draft.text.trim(), limit(&draft)).to_owned();
        if text.is_empty() {
            continue;
        }
        let Draft { role, speaker, time, trusted, opaque, source_id, .. } = draft;
        let id = MessageId(match &source_id {
            Some(given) => digest(&[&place, source, within, given]),
            None => digest(&[&place, source, within, role.into(), &text]),
        });
        let is_attached =
            |last: &Message| !trusted && last.role == Role::User && last.time.as_millisecond() == time.as_millisecond();
        let turn = messages.last().filter(|last| answers(role) || is_attached(last)).map_or(id, |last| last.turn);
        let speaker = text::one_line(text::head(&text::mask(&speaker), 100));
        let time = Timestamp::from_millisecond(time.as_millisecond()).unwrap_or(time);
        let (origin, project, session, source) =
            (origin.clone(), project.map(Into::into), session.into(), source.into());
        messages.push(Message {
            id,
            origin,
            project,
            session,
            turn,
            time,
            role,
            speaker,
            trusted,
            opaque: opaque && trusted,
            source,
            source_id,
            text,
        });
    }
    messages
}

/// Leaves out each prompt that asks not to be remembered, with all that answers it.
pub(crate) fn on_record(mut drafts: Vec<Draft>) -> Vec<Draft> {
    let mut is_off = false;
    drafts.retain(|draft| {
        if draft.role == Role::User && draft.trusted {
            is_off = crate::is_off_record(&draft.text);
        }
        !is_off
    });
    drafts
}

/// A turn is what a person says, and all that the agent does about it.
fn answers(role: Role) -> bool {
    matches!(role, Role::Assistant | Role::Tool | Role::Observer)
}
