//! Text becomes messages here and nowhere else, so masking and limits hold for every source.

use causeway_core::{
    ASSISTANT, Access, Caller, Config, Message, MessageId, Origin, Role, USER, digest,
    text::{self, Secrets},
};
use jiff::Timestamp;
use once_cell::sync::Lazy;
use regex::Regex;

use crate::grammar::is_off_record;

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
pub struct Provenance<'a> {
    pub origin: &'a Origin,
    pub project: Option<&'a str>,
    pub session: &'a str,
    pub source: &'a str,
    /// With `source`, the namespace of the drafts' ids: a run, a conversation, or nothing.
    pub within: &'a str,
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
pub fn admit(config: &Config, provenance: Provenance, drafts: Vec<Draft>) -> Vec<Message> {
    admit_after(config, provenance, Some(("", &mut Secrets::default())), drafts)
}

/// What a conversation has held so far: its last words, which may ask for a secret, and its secrets.
pub(crate) type Earlier<'a> = (&'a str, &'a mut Secrets);

fn limit(config: &Config, draft: &Draft) -> usize {
    if draft.role == Role::Tool { config.tools.stored_chars } else { MESSAGE_LIMIT }
}

/// The margin lets a secret that straddles the limit be recognised.
fn to_mask(config: &Config, draft: &Draft) -> String {
    without_anchors(text::head(&draft.text, limit(config, draft).saturating_add(4096))).replace('\0', " ")
}

/// Learns the secrets of what was `said`, unless all of it is `kept`: a later turn may repeat them.
pub(crate) fn overhear(config: &Config, (last_words, secrets): Earlier, said: &[Draft], kept: &[Draft]) {
    if kept != said {
        secrets.mask(last_words, &mut Vec::from_iter(said.iter().map(|draft| to_mask(config, draft))));
    }
}

/// With no `earlier`, nothing is masked, and the messages serve only to be looked up.
pub(crate) fn admit_after(
    config: &Config,
    provenance: Provenance,
    earlier: Option<Earlier>,
    mut drafts: Vec<Draft>,
) -> Vec<Message> {
    drafts.iter_mut().for_each(|draft| draft.text = to_mask(config, draft));
    if let Some((last_words, secrets)) = earlier {
        secrets.mask(last_words, drafts.iter_mut().map(|draft| &mut draft.text));
    }

    let Provenance { origin, project, session, source, within } = provenance;
    let place = serde_json::to_string(origin).expect("an origin is plain data");
    let mut messages: Vec<Message> = Vec::new();
    for draft in drafts {
        let text = text::head(draft.text.trim(), limit(config, &draft)).to_owned();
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
pub fn on_record(mut drafts: Vec<Draft>) -> Vec<Draft> {
    let mut is_off = false;
    drafts.retain(|draft| {
        if draft.role == Role::User && draft.trusted {
            is_off = is_off_record(&draft.text);
        }
        !is_off
    });
    drafts
}

/// A turn is what a person says, and all that the agent does about it.
pub(crate) fn answers(role: Role) -> bool {
    matches!(role, Role::Assistant | Role::Tool | Role::Observer)
}

/// The messages of a run, or none if the caller may not write.
pub(crate) fn messages_of(
    config: &Config,
    caller: &Caller,
    source: &str,
    run: &str,
    earlier: Option<Earlier>,
    drafts: Vec<Draft>,
) -> Vec<Message> {
    if caller.access != Access::Write {
        return Vec::new();
    }
    let (origin, session) = (&caller.origin, caller.session.as_str());
    let project = caller.projects.first().map(String::as_str);
    let turn = caller.turn(run);
    let messages = admit_after(
        config,
        Provenance { origin, project, session, source, within: &turn.to_string() },
        earlier,
        drafts,
    );
    messages.into_iter().map(|message| Message { turn, ..message }).collect()
}
