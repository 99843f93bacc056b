//! The tool by which the agent puts memory right for the user.

use causeway_brain::is_worded_by;
use causeway_core::FactId;
use causeway_wire::{Correct, Get, Pause, Pin, RecordKind, Remembered, Undo, Vouch};
use schemars::JsonSchema;
use serde::Deserialize;

use super::{Arguments, Trust};
use crate::{Asker, Code, Fault, faces::Render};

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Action {
    Correct,
    Close,
    Pin,
    Unpin,
    Undo,
    Pause,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct Alter {
    /// "close" is for what is done, withdrawn or no longer true. "pause" turns memory off in this chat.
    action: Action,
    /// The fact's id.
    id: Option<String>,
    /// For "undo": the number of a change from causeway_profile. Leave it out for the last.
    number: Option<i64>,
    /// For "correct": what is true, in the user's own words.
    text: Option<String>,
}

impl Arguments for Alter {
    fn run(self, asker: Asker, trust: Trust) -> Result<String, Fault> {
        if !trust.may_change && !matches!(self.action, Action::Pause) {
            let message = "this turn has read outside text, so memory is not changed. The user can do it with /memory";
            return Err(Fault::new(Code::Denied, message));
        }
        let (render, invalid) = (Render::new(asker.host), |message: &str| Fault::new(Code::Invalid, message));
        let id = || {
            self.id
                .as_deref()
                .and_then(|id| id.trim().parse::<FactId>().ok())
                .ok_or_else(|| invalid("id: give a fact's id, such as f-0123456789abcd"))
        };
        let fact = || asker.ask(Get { id: id()?.to_string() }).map(|item| item.fact);
        Ok(match self.action {
            Action::Correct => {
                let text = self.text.clone().ok_or_else(|| invalid("text: say what is true"))?;
                // Outside a turn that we see, it is stored as the agent's word, which must not take the place of a rule.
                let vouch = trust.vouch.map(|_| if trust.said.is_empty() { Vouch::Agent } else { Vouch::User })?;
                let is_order = fact()?.is_some_and(|fact| fact.pinned || fact.kind == RecordKind::Rule);
                if !is_worded_by(&text, &trust.said) && (is_order || !trust.said.is_empty()) {
                    return Err(Fault::new(
                        Code::Denied,
                        "a correction must be in the words that the user has just used",
                    ));
                }
                let kept = Remembered::Stored { facts: asker.ask(Correct { id: id()?, text, vouch })?.facts };
                render.remembered(&kept, &asker.replaced_by(&kept)?)
            }
            Action::Close => render.facts(&asker.close(id()?)?.facts),
            Action::Pin | Action::Unpin => {
                render.facts(&asker.ask(Pin { id: id()?, pinned: Some(matches!(self.action, Action::Pin)) })?.facts)
            }
            Action::Undo if self.id.is_some() => return Err(invalid("id: a change is named by `number`")),
            Action::Undo => render.undone(&asker.ask(Undo { number: self.number })?),
            Action::Pause => {
                asker.ask(Pause { paused: Some(true), chat: None })?;
                "Memory is off in this chat. The user turns it on again with /memory on.".into()
            }
        })
    }
}
