//! What is derived for recall: parts with their terms, vectors, and the list of changes.

use std::ops::Range;

use causeway_core::{
    Basis, Embedding, Evidence, Fact, FactId, Message, MessageId, Result, Role, UNRECALLED_SOURCE, text,
};
use jiff::Timestamp;
use rusqlite::params;

use super::{Tables, TablesMut, backlog::Stage, time_at};

/// Raising this makes each brain renew its terms.
const INDEX_VERSION: u32 = 2;
const INDEXED_AS: &str = "index-version";

pub struct PendingPart {
    pub id: i64,
    pub text: String,
}

/// What has changed since some point in the log.
pub struct Changes {
    pub messages: Vec<MessageId>,
    /// And summaries.
    pub facts: Vec<FactId>,
    /// Facts that were only said once more.
    pub evidence: Vec<(FactId, Evidence)>,
}

/// The words of a part `p` of a fact `f`. Such a part starts and ends at 0 for its text, and at 1, 2… for its cues.
const WORDING: &str = "iif(p.start = 0, f.text, f.cues ->> (p.start - 1))";

fn terms_of(words: &str) -> Vec<u8> {
    text::words(words).iter().flat_map(|word| word.term.0.to_le_bytes()).collect()
}

impl<S> Tables<'_, S> {
    /// Whether the stored terms were made by another version's rules.
    pub fn has_old_terms(&self) -> Result<bool> {
        Ok(self.entry(INDEXED_AS)?.unwrap_or(1) != INDEX_VERSION)
    }

    /// Whether a message lacks its parts, or a part has neither a vector nor a place in the queue.
    pub fn has_index_gaps(&self) -> Result<bool> {
        let sql = "SELECT EXISTS (SELECT 1 FROM messages m WHERE NOT (role = 'observer' AND source = ?1) AND
                coalesce((SELECT sum(end - start) FROM parts WHERE message = m.id), -1) != octet_length(text))
            OR EXISTS (SELECT 1 FROM parts p JOIN messages m ON m.id = p.message WHERE m.role != 'tool'
                AND NOT EXISTS (SELECT 1 FROM vectors v JOIN token_codes t ON t.vector = v.id WHERE v.part = p.id)
                AND NOT EXISTS (SELECT 1 FROM backlog WHERE stage = 'embed' AND item = p.id))";
        Ok(self.number(sql, [UNRECALLED_SOURCE])? == 1)
    }

    /// The newest parts that wait for a vector.
    pub fn parts_to_embed(&self, most: usize) -> Result<Vec<PendingPart>> {
        let sql = &format!(
            "SELECT p.id, coalesce({WORDING}, CAST(substr(CAST(m.text AS BLOB), p.start + 1, p.end - p.start) AS TEXT))
            FROM backlog b CROSS JOIN parts p ON p.id = b.item JOIN messages m ON m.id = p.message
            LEFT JOIN facts f ON f.id = p.fact WHERE b.stage = 'embed' ORDER BY b.item DESC LIMIT ?"
        );
        self.all(sql, [most], |row| {
            Ok(PendingPart { id: row.get(0)?, text: String::from_utf8_lossy(row.get_ref(1)?.as_bytes()?).into_owned() })
        })
    }

    pub fn has_vectors_of_other_model(&self, model: i64) -> Result<bool> {
        Ok(self.number("SELECT EXISTS (SELECT 1 FROM vectors WHERE model != ?)", [model])? == 1)
    }

    pub(crate) fn with_token_codes<T>(&self, vector: i64, read: impl FnOnce(&[u8]) -> T) -> Result<Option<T>> {
        self.one("SELECT codes FROM token_codes WHERE vector = ?", [vector], |row| Ok(read(row.get_ref(0)?.as_blob()?)))
    }

    pub fn last_change(&self) -> Result<i64> {
        self.number("SELECT max(seq) FROM changes", [])
    }

    /// None when the log no longer reaches back that far.
    pub(crate) fn changes_since(&self, seq: i64) -> Result<Option<Changes>> {
        if self.number("SELECT min(seq) FROM changes", [])? > seq + 1 {
            return Ok(None);
        }
        let changed = |column| {
            format!(
                "SELECT {column} FROM changes WHERE seq > ? AND (message NOT NULL) != (fact NOT NULL) AND {column} NOT NULL GROUP BY 1 ORDER BY min(seq)"
            )
        };
        let messages = self.all(&changed("message"), [seq], |row| row.get(0).map(MessageId))?;
        let sql = "SELECT fact, time, message FROM changes CROSS JOIN evidence USING (fact, message) WHERE seq > ?";
        let evidence = self.all(sql, [seq], |row| {
            Ok((FactId(row.get(0)?), Evidence { time: time_at(row, 1)?, message: MessageId(row.get(2)?) }))
        })?;
        Ok(Some(Changes {
            messages,
            facts: self.all(&changed("fact"), [seq], |row| row.get(0).map(FactId))?,
            evidence,
        }))
    }
}

impl<S> TablesMut<'_, S> {
    fn add_part(
        &self,
        message: MessageId,
        fact: Option<FactId>,
        range: Range<usize>,
        text: &str,
        embed: bool,
    ) -> Result<()> {
        let sql = "INSERT INTO parts (message, fact, start, end, terms) VALUES (?, ?, ?, ?, ?)";
        self.run(sql, params![message.0, fact.map(|id| id.0), range.start, range.end, terms_of(text)])?;
        if embed {
            self.enqueue(Stage::Embed, self.connection.last_insert_rowid(), Some(Timestamp::UNIX_EPOCH))?;
        }
        Ok(())
    }

    /// Tool output is found by its words alone: it is bulky, and never injected.
    pub(super) fn index_message(&self, message: &Message) -> Result<()> {
        if message.role == Role::Observer && message.source == UNRECALLED_SOURCE {
            return Ok(());
        }
        text::parts(&message.text).into_iter().try_for_each(|range| {
            self.add_part(message.id, None, range.clone(), &message.text[range], message.role != Role::Tool)
        })
    }

    /// A fact in a model's words, and each cue, is one more way to find its message.
    pub(super) fn index_fact(&self, fact: &Fact) -> Result<()> {
        let wording = ((fact.basis == Basis::Inferred || fact.is_written()) && fact.text != fact.quote)
            .then_some((0, &fact.text));
        let wanted: Vec<_> = wording.into_iter().chain((1..).zip(&fact.cues)).filter(|_| fact.is_committed()).collect();
        let message = fact.evidence[0].message;
        let sql = "SELECT message, start, terms FROM parts WHERE fact = ? ORDER BY start";
        let stored: Vec<(i64, usize, Vec<u8>)> = self.all(sql, [fact.id.0], |row| row.try_into())?;
        // Most changes leave the words as they are, and their vectors too.
        if stored.into_iter().eq(wanted.iter().map(|&(at, words)| (message.0, at, terms_of(words)))) {
            return Ok(());
        }
        self.run("DELETE FROM parts WHERE fact = ?", [fact.id.0])?;
        wanted.into_iter().try_for_each(|(at, words)| self.add_part(message, Some(fact.id), at..at, words, true))
    }

    /// Derives all parts again. Their vectors follow in the background.
    pub fn rebuild_parts(&self) -> Result<()> {
        self.run("DELETE FROM parts", [])?;
        self.each_message(|message| self.index_message(&message))?;
        self.each_fact(None, |fact| self.index_fact(&fact))?;
        self.put_entry(INDEXED_AS, &INDEX_VERSION)
    }

    pub fn renew_terms(&self) -> Result<()> {
        let sql = format!(
            "SELECT coalesce({WORDING}, ''), start, end, terms FROM parts p LEFT JOIN facts f ON f.id = fact WHERE message = ?"
        );
        self.each_message(|message| {
            let parts: Vec<(String, usize, usize, Vec<u8>)> = self.all(&sql, [message.id.0], |row| row.try_into())?;
            let is_same = |(wording, start, end, terms): &(String, usize, usize, Vec<u8>)| {
                let words = if start == end { Some(wording.as_str()) } else { message.text.get(*start..*end) };
                words.is_some_and(|words| terms_of(words) == *terms)
            };
            if parts.iter().all(is_same) { Ok(()) } else { self.rewrite_message(&message) }
        })?;
        self.put_entry(INDEXED_AS, &INDEX_VERSION)
    }

    /// Does nothing if the part was forgotten, or embedded by another process, in the meantime.
    pub fn put_vector(&self, part: i64, model: i64, embedding: &Embedding) -> Result<()> {
        if !self.dequeue(Stage::Embed, part)? {
            return Ok(());
        }
        let vector: Vec<u8> = embedding.vector.iter().map(|value| value.cast_unsigned()).collect();
        self.run("DELETE FROM vectors WHERE part = ?", [part])?;
        let sql = "INSERT INTO vectors (part, model, readable, vector) VALUES (?, ?, ?, ?)";
        self.run(sql, params![part, model, embedding.readable, vector])?;
        self.run("INSERT INTO token_codes VALUES (?, ?)", params![self.connection.last_insert_rowid(), embedding.codes])
            .map(drop)
    }

    pub fn requeue_vectors_of_other_model(&self, model: i64) -> Result<()> {
        self.run("INSERT OR IGNORE INTO backlog SELECT 'embed', part, 0, 0 FROM vectors WHERE model != ?", [model])
            .map(drop)
    }
}
