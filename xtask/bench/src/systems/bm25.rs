//! SQLite's FTS5 with Porter stems. Chinese is indexed as characters and pairs.

use std::sync::LazyLock;

use anyhow::Result;
use regex::Regex;
use rusqlite::Connection;

use super::System;
use crate::history::Message;

const STOP_WORDS: &str = "a about an and are as at be did do does for from had has have he her his how i in is it of on \
    or s she that the their they to was were what when where which who why with you";

pub struct Bm25 {
    db: Connection,
    messages: Vec<Message>,
}

fn terms(text: &str) -> Vec<String> {
    static RUN: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"(\p{Han}+)|[\w--\p{Han}]+").expect("it is a constant"));
    let mut terms = Vec::new();
    for run in RUN.captures_iter(&text.to_lowercase()) {
        let characters: Vec<char> = run[0].chars().collect();
        match run.get(1) {
            Some(_) => terms.extend(characters.windows(1).chain(characters.windows(2)).map(String::from_iter)),
            None => terms.push(run[0].into()),
        }
    }
    terms
}

impl Bm25 {
    pub fn holding(messages: &[Message]) -> Result<Self> {
        let db = Connection::open_in_memory()?;
        db.execute_batch("CREATE VIRTUAL TABLE words USING fts5(terms, tokenize = porter); BEGIN")?;
        for (row, message) in messages.iter().enumerate() {
            let terms = terms(&format!("{} {}", message.speaker, message.text)).join(" ");
            db.prepare_cached("INSERT INTO words (rowid, terms) VALUES (?, ?)")?.execute((row, terms))?;
        }
        db.execute_batch("COMMIT")?;
        Ok(Self { db, messages: messages.to_vec() })
    }

    fn best(&self, prompt: &str) -> Result<Vec<&Message>> {
        let telling = terms(prompt).into_iter().filter(|term| STOP_WORDS.split(' ').all(|stop| stop != term));
        let quoted: std::collections::BTreeSet<_> =
            telling.chain([String::new()]).map(|term| format!("\"{term}\"")).collect();
        let mut query = self.db.prepare_cached("SELECT rowid FROM words(?) ORDER BY rank LIMIT 60")?;
        let rows = query
            .query_map([Vec::from_iter(quoted).join(" OR ")], |row| Ok(&self.messages[row.get::<_, usize>(0)?]))?;
        Ok(rows.collect::<Result<_, _>>()?)
    }
}

impl System for Bm25 {
    fn name(&self) -> &'static str {
        "BM25"
    }

    fn context(&mut self, prompt: &str) -> Result<String> {
        let line =
            |message: &Message| format!("{} {}: {}\n", message.time.strftime("%F"), message.speaker, message.text);
        Ok(self.best(prompt)?.into_iter().map(line).collect())
    }

    fn ranking(&mut self, prompt: &str) -> Result<Option<Vec<String>>> {
        Ok(Some(self.best(prompt)?.iter().map(|message| message.id.clone()).collect()))
    }
}
