//! A history file: `{"messages": [{"id", "session", "time", "speaker", "text"}]}`.

use causeway_core::{ASSISTANT, Error, Result, Role, digest, text};
use causeway_learn::{Draft, MESSAGE_LIMIT};
use causeway_wire::Skip;
use serde::Deserialize;

use super::super::{
    Importer,
    fields::{Text, When, missing},
    input::Input,
    intake::{Dialogue, Intake},
};

/// A session is stored in pieces of about this many messages.
const PIECE: usize = 200;

pub struct History;

#[derive(Default, Deserialize)]
#[serde(default)]
struct Given {
    id: Text,
    session: Text,
    time: When,
    speaker: Text,
    role: Text,
    text: Option<Text>,
}

impl Importer for History {
    fn name(&self) -> &'static str {
        "history"
    }

    fn recognises(&self, input: &Input) -> bool {
        input.has_key("text") && (input.has_key("speaker") || (input.has_key("session") && input.has_key("time")))
    }

    fn read(&self, input: Input, intake: &mut Intake) -> Result<()> {
        let (mut source, mut session, mut drafts) = (String::new(), String::new(), Vec::new());
        intake.each_record(input, &["messages"], |intake, given: Given| {
            let draft = draft(&given, intake)?;
            if intake.skips(Skip::NotProse, draft.text.is_empty()) {
                return Ok(());
            }
            if source.is_empty() {
                // Two histories can use the same ids, and one can be renamed: its first message names it.
                source = format!("history:{:014x}", digest(&[&draft.time.to_string(), &text::mask(&draft.text)]));
            }
            let mut stored = Ok(());
            if *given.session != session || (drafts.len() >= PIECE && draft.role == Role::User) {
                stored = intake.conversation(Dialogue {
                    source: &source,
                    session: &session,
                    project: None,
                    drafts: std::mem::take(&mut drafts),
                });
                session = given.session.to_string();
            }
            drafts.push(draft);
            stored
        })?;
        intake.conversation(Dialogue { source: &source, session: &session, project: None, drafts })
    }
}

fn draft(given: &Given, intake: &Intake) -> Result<Draft> {
    let time = given.time.time(intake.zone()).ok_or_else(|| missing("time"))?;
    let text = given.text.as_deref().ok_or_else(|| missing("text"))?;
    let role = match given.role.filled().map(|role| role.to_lowercase().parse()) {
        None if given.speaker.is(ASSISTANT) => Role::Assistant,
        None => Role::User,
        Some(Ok(role @ (Role::User | Role::Assistant | Role::Tool))) => role,
        Some(_) => return Err(Error::Invalid(format!("role: {:?} is not user, assistant or tool", &*given.role))),
    };
    if text.chars().nth(MESSAGE_LIMIT).is_some() {
        return Err(Error::TooLarge { what: "its text".into(), limit: format!("{} characters", MESSAGE_LIMIT) });
    }
    let id = given.id.filled().map_or_else(
        || format!("{:014x}", digest(&[&time.to_string(), &given.speaker, &text::mask(text)])),
        Into::into,
    );
    let draft = Draft { source_id: Some(id), ..Draft::new(role, text, time) };
    Ok(Draft { speaker: given.speaker.filled().map_or_else(|| draft.speaker.clone(), Into::into), ..draft })
}
