//! Stretches of messages whose fact the user has corrected, and which must not give it again. They hold no words.

use std::ops::Range;

use causeway_core::{MessageId, Result};
use rusqlite::params;

use super::{Tables, TablesMut};

impl<S> Tables<'_, S> {
    /// In bytes.
    pub fn vetoes(&self, message: MessageId) -> Result<Vec<Range<usize>>> {
        self.all("SELECT start, end FROM vetoes WHERE message = ?", [message.0], |row| Ok(row.get(0)?..row.get(1)?))
    }
}

impl<S> TablesMut<'_, S> {
    pub(crate) fn delete_veto(&self, message: MessageId, span: Range<usize>) -> Result<()> {
        let sql = "DELETE FROM vetoes WHERE start = ? AND end = ? AND message = ?";
        self.run(sql, params![span.start, span.end, message.0]).map(drop)
    }

    /// Does nothing if there is no such message.
    pub fn put_veto(&self, message: MessageId, span: Range<usize>) -> Result<()> {
        let sql = "INSERT OR IGNORE INTO vetoes SELECT id, ?, ? FROM messages WHERE id = ?";
        self.run(sql, params![span.start, span.end, message.0]).map(drop)
    }

    /// Keeps each on its words when the text around them changes.
    pub(super) fn move_vetoes(&self, message: MessageId, old: &str, new: &str) -> Result<()> {
        let spans = self.vetoes(message)?;
        self.run("DELETE FROM vetoes WHERE message = ?", [message.0])?;
        spans.into_iter().try_for_each(|span| {
            let moved = old.get(span).and_then(|words| new.find(words).map(|start| start..start + words.len()));
            self.put_veto(message, moved.unwrap_or(0..new.len()))
        })
    }
}
