//! The times at which memory was off in a chat. They are kept, so that no later import brings those turns in.

use causeway_core::{Origin, Result, digest};
use jiff::Timestamp;

use super::{Tables, TablesMut};

/// Each start, with its end if it has had one.
type Spells = Vec<(Timestamp, Option<Timestamp>)>;

/// How their keys in the ledger begin.
pub const PAUSES: &str = "pause:";

/// How the keys of one agent's chats begin, or those of its terminal and web sessions.
fn family(agent: &str, is_session: bool) -> String {
    format!("{PAUSES}{:x}:{}:", digest(&[agent]), if is_session { "session" } else { "chat" })
}

fn covers(spells: &Spells, time: Timestamp) -> bool {
    spells.iter().any(|&(start, end)| start <= time && end.is_none_or(|end| time <= end))
}

/// One agent's chat, as a key of the ledger.
pub struct Chat(String);

impl Chat {
    /// By `channel:id`, or else by the key of a session.
    pub fn named(agent: &str, name: &str) -> Self {
        let name = name.to_lowercase();
        Self(format!("{}{:x}", family(agent, name.starts_with("agent:")), digest(&[&name])))
    }

    pub fn of(origin: &Origin, session: &str) -> Self {
        Self::named(&origin.agent, &origin.chat().map_or(session.into(), |(channel, id)| format!("{channel}:{id}")))
    }
}

impl<S> Tables<'_, S> {
    fn spells(&self, chat: &Chat) -> Result<Spells> {
        Ok(self.entry(&chat.0)?.unwrap_or_default())
    }

    /// Whether an agent has messages from the chat or session of this name.
    pub fn has_chat(&self, agent: &str, name: &str) -> Result<bool> {
        let sql = "SELECT EXISTS (SELECT 1 FROM origins o JOIN messages m ON m.origin = o.id WHERE agent = ?1
            AND lower(?2) = lower(iif(channel = '', session, channel || ':' || iif(chat = '', sender, chat))))";
        Ok(self.number(sql, [agent, name])? == 1)
    }

    pub fn is_paused(&self, chat: &Chat) -> Result<bool> {
        Ok(self.spells(chat)?.last().is_some_and(|(_, end)| end.is_none()))
    }

    pub fn was_paused(&self, chat: &Chat, time: Timestamp) -> Result<bool> {
        Ok(covers(&self.spells(chat)?, time))
    }

    /// For a transcript that no longer says which of an agent's sessions it was.
    pub fn was_any_session_paused(&self, agent: &str, time: Timestamp) -> Result<bool> {
        let all = self.entries(&family(agent, true))?;
        Ok(all.iter().any(|(_, spells)| covers(&serde_json::from_str(spells).unwrap_or_default(), time)))
    }
}

impl<S> TablesMut<'_, S> {
    /// Adds an entry of another brain's ledger. A spell that has no end there ends as it did here, or where the next begins.
    pub fn merge_pauses(&self, key: &str, entry: &str) -> Result<()> {
        let mut spells: Spells = self.entry(key)?.unwrap_or_default();
        spells.extend(serde_json::from_str::<Spells>(entry).unwrap_or_default());
        spells.sort_by_key(|&(start, end)| (start, end.is_none()));
        spells.dedup_by_key(|&mut (start, _)| start);
        for at in 1..spells.len() {
            spells[at - 1].1 = spells[at - 1].1.or(Some(spells[at].0));
        }
        self.put_entry(key, &spells)
    }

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
