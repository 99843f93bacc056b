//! The anchors that a model still has in its history.

use causeway_core::{FactId, MessageId, Result};
use jiff::Timestamp;
use rusqlite::params;

use super::{Tables, TablesMut, json, time_at};

/// What went before one prompt.
#[derive(Clone, Debug)]
pub struct KeptAnchor {
    pub id: i64,
    pub time: Timestamp,
    /// A hash of the prompt's first words.
    pub prompt: i64,
    /// The facts that it told of, each with whether it held then.
    pub beliefs: Vec<(FactId, bool)>,
    /// The host's own note of how it laid the turn out.
    pub layout: String,
    pub text: String,
}

impl<S> Tables<'_, S> {
    /// Oldest first.
    pub fn anchors(&self, conversation: i64) -> Result<Vec<KeptAnchor>> {
        let sql = "SELECT id, time, prompt, beliefs, layout, text FROM anchors WHERE conversation = ? ORDER BY time";
        self.all(sql, [conversation], |row| {
            Ok(KeptAnchor {
                id: row.get("id")?,
                time: time_at(row, 1)?,
                prompt: row.get("prompt")?,
                beliefs: serde_json::from_str(row.get_ref("beliefs")?.as_str()?).unwrap_or_default(),
                layout: row.get("layout")?,
                text: row.get("text")?,
            })
        })
    }

    /// False if a source of an anchor, or its turn itself, has been erased since it was made.
    pub fn are_present(&self, turn: MessageId, sources: &[MessageId]) -> Result<bool> {
        let places = sources.iter().map(|&source| self.seq_of(source)).collect::<Result<Vec<_>>>()?;
        Ok(!self.is_forgotten_turn(turn)? && !places.contains(&0))
    }
}

impl<S> TablesMut<'_, S> {
    /// Stores nothing unless all that it rests on is present.
    pub fn put_anchor(
        &self,
        conversation: i64,
        anchor: &KeptAnchor,
        turn: MessageId,
        sources: &[MessageId],
    ) -> Result<()> {
        if !self.are_present(turn, sources)? {
            return Ok(());
        }
        let KeptAnchor { id, time, prompt, beliefs, layout, text } = anchor;
        self.run(
            "INSERT INTO anchors VALUES (?, ?, ?, ?, ?, ?, ?)",
            params![id, conversation, time.as_millisecond(), prompt, json(beliefs), layout, text],
        )?;
        let cite = |source: &MessageId| {
            self.run("INSERT OR IGNORE INTO anchor_sources VALUES (?, ?)", params![source.0, id]).map(drop)
        };
        sources.iter().chain([&turn]).try_for_each(cite)
    }

    pub fn delete_anchors(&self, ids: &[i64]) -> Result<()> {
        self.run("DELETE FROM anchors WHERE id IN (SELECT value FROM json_each(?))", [json(&ids)]).map(drop)
    }

    /// Those that may hold a message's words.
    pub(crate) fn delete_anchors_of(&self, message: MessageId) -> Result<()> {
        self.run("DELETE FROM anchors WHERE id IN (SELECT anchor FROM anchor_sources WHERE source = ?)", [message.0])
            .map(drop)
    }

    /// Deletes the anchors of all but the latest conversations.
    pub fn trim_conversations(&self, most: usize) -> Result<()> {
        let sql = "DELETE FROM anchors WHERE conversation IN
            (SELECT conversation FROM anchors GROUP BY conversation ORDER BY max(time) DESC LIMIT -1 OFFSET ?)";
        self.run(sql, [most]).map(drop)
    }
}
