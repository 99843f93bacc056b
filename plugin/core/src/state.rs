//! The agent's working state. A change of it is kept as a message that Causeway itself observed.

use crate::{
    id::FactId,
    message::{Message, Role, UNRECALLED_SOURCE},
    named_enum,
};

named_enum! {
    pub enum State { Fast, Slow, ContextFull, Roomy, LongRunning, Fresh, Backlogged, Focused, Done, Idle }
}

impl State {
    pub fn is_strain(self) -> bool {
        matches!(self, Self::Slow | Self::ContextFull | Self::LongRunning)
    }

    /// The state that a message reports, if any.
    pub fn of(message: &Message) -> Option<Self> {
        let is_observed = message.role == Role::Observer && message.source == UNRECALLED_SOURCE;
        message.source_id.as_deref().filter(|_| is_observed)?.parse().ok()
    }
}

#[derive(Clone, Debug)]
pub struct StateChange {
    pub state: State,
    pub message: Message,
}

impl StateChange {
    pub fn of(message: Message) -> Option<Self> {
        State::of(&message).map(|state| Self { state, message })
    }

    /// Of the same form as a fact's, since the methods list both.
    pub fn id(&self) -> FactId {
        FactId::of(self.message.id, &self.message.text)
    }
}
