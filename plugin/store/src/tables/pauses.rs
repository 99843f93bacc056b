//! The times at which memory was off in a chat. They are kept, so that no later import brings those turns in.

use causeway_core::{Origin, Result, digest};
use jiff::Timestamp;

use super::{Tables, TablesMut};

/// Each start, with its end if it has had one.
type Spells = Vec<(Timestamp, Option<Timestamp>)>;

/// One agent's chat, as a key of the ledger.
pub struct Chat(String);

impl Chat {
    /// By `channel:id`, or else by the key of a session.
    pub fn named(agent: &str, name: &str) -> Self {
        Self(format!("pause:{:x}", digest(&[agent, &name.to_lowercase()])))
    }

    pub fn of(origin: &Origin, session: &str) -> Self {
        Self::named(&origin.agent, &origin.chat().map_or(session.into(), |(channel, id)| format!("{channel}:{id}")))
    }
}

impl<S> Tables<'_, S> {
    fn spells(&self, chat: &Chat) -> Result<Spells> {
        Ok(self.entry(&chat.0)?.unwrap_or_default())
    }

    pub fn is_paused(&self, chat: &Chat) -> Result<bool> {
        Ok(self.spells(chat)?.last().is_some_and(|(_, end)| end.is_none()))
    }

    pub fn was_paused(&self, chat: &Chat, time: Timestamp) -> Result<bool> {
        Ok(self.spells(chat)?.iter().any(|&(start, end)| start <= time && end.is_none_or(|end| time <= end)))
    }
}

impl<S> TablesMut<'_, S> {
    pub fn set_paused(&self, chat: &Chat, is_paused: bool, now: Timestamp) -> Result<()> {
        let mut spells = self.spells(chat)?;
        match (spells.last_mut().filter(|(_, end)| end.is_none()), is_paused) {
            (Some((_, end)), false) => *end = Some(now),
            (None, true) => spells.push((now, None)),
            _ => return Ok(()),
        }
        self.put_entry(&chat.0, &spells)
    }
}
