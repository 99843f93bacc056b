//! Turning memory off and on in one chat.

use causeway_core::{Caller, Error, Result};
use causeway_store::{Chat, Store};
use causeway_wire::{Pause, Paused};
use jiff::Timestamp;

pub fn pause(store: &Store, caller: &Caller, request: &Pause, now: Timestamp) -> Result<Paused> {
    let name = request.chat.as_deref().map(str::trim);
    let chat = match name {
        Some(name) if !name.contains(':') => {
            return Err(Error::Invalid(format!(
                "chat: {name:?} is not CHANNEL:ID, or a session's key such as agent:main:main"
            )));
        }
        Some(name) => caller.administers(&store.config).map(|()| Chat::named(&caller.origin.agent, name))?,
        None if request.paused.is_some() && caller.origin.chat().is_none() && caller.session.is_empty() => {
            return Err(Error::Invalid("chat: this is no chat, so name one".into()));
        }
        None => Chat::of(&caller.origin, &caller.session),
    };
    if let Some(is_paused) = request.paused {
        caller.writes(&store.config)?;
        store.write_whole(|whole| whole.set_paused(&chat, is_paused, now))?;
    }
    store.read_whole(|whole| {
        let is_known = name.map_or(Ok(true), |name| whole.has_chat(&caller.origin.agent, name))?;
        Ok(Paused { paused: whole.is_paused(&chat)?, unknown: !is_known })
    })
}
