//! Facts, their evidence and their links.

use jiff::Timestamp;
use rusqlite::{Row, params};

use super::{Db, Stage, json, time_at};
use crate::{Evidence, Fact, FactId, Link, MessageId, Relation, Result, Statement, Subject};

const COLUMNS: &str = "id, kind, status, basis, verdict, pinned, role, speaker, sender, project, text, quote, period,
    cause, effect, intent, key, value, subject_kind, subject, tags, confidence";

const CITE: &str = "INSERT OR IGNORE INTO evidence SELECT ?, id, origin, time FROM messages WHERE id = ?";
const OF_ORIGINS: &str = "SELECT fact FROM evidence WHERE origin IN (SELECT value FROM json_each(?1))";

fn fact(row: &Row) -> rusqlite::Result<Fact> {
    let subject = Option::zip(row.get(18)?, row.get(19)?).map(|(kind, name)| Subject { kind, name });
    let statement = Statement {
        kind: row.get(1)?,
        text: row.get(10)?,
        quote: row.get(11)?,
        when: row.get_ref(12)?.as_str_or_null()?.and_then(|period| period.parse().ok()),
        cause: row.get(13)?,
        effect: row.get(14)?,
        intent: row.get(15)?,
        key: row.get(16)?,
        value: row.get(17)?,
        subject,
        tags: serde_json::from_str(row.get_ref(20)?.as_str()?).unwrap_or_default(),
        confidence: row.get(21)?,
    };
    Ok(Fact {
        id: row.get(0)?,
        statement,
        status: row.get(2)?,
        basis: row.get(3)?,
        verdict: row.get(4)?,
        pinned: row.get(5)?,
        role: row.get(6)?,
        speaker: row.get(7)?,
        sender: row.get(8)?,
        project: row.get(9)?,
        evidence: Vec::new(),
    })
}

fn link(row: &Row) -> rusqlite::Result<Link> {
    let (from, to, relation, strength, inferred, evidence) = row.try_into()?;
    Ok(Link { from, to, relation, strength, inferred, evidence })
}

impl Db<'_> {
    /// Adds a fact or replaces the one with its id, and marks it for the next dream.
    pub fn put_fact(&self, fact: &Fact) -> Result<()> {
        let Fact { id, status, basis, verdict, pinned, role, speaker, sender, project, .. } = fact;
        let Statement { kind, text, quote, cause, effect, intent, key, value, confidence, .. } = &fact.statement;
        let (subject_kind, subject) = fact.subject.as_ref().map(|subject| (subject.kind, &subject.name)).unzip();
        let (period, tags) = (fact.when.map(String::from), json(&fact.tags));
        let slots = (1..=22).map(|number| format!("?{number}")).collect::<Vec<_>>().join(", ");
        self.run(
            &format!(
                "INSERT INTO facts ({COLUMNS}) VALUES ({slots}) ON CONFLICT (id) DO UPDATE SET ({COLUMNS}) = ({slots})"
            ),
            params![
                id,
                kind,
                status,
                basis,
                verdict,
                pinned,
                role,
                speaker,
                sender,
                project,
                text,
                quote,
                period,
                cause,
                effect,
                intent,
                key,
                value,
                subject_kind,
                subject,
                tags,
                confidence
            ],
        )?;
        self.run("DELETE FROM evidence WHERE fact = ?", [id])?;
        for message in fact.sources() {
            self.run(CITE, params![id, message])?;
        }
        self.index_fact(fact)?;
        if kind.is_spoken() {
            self.enqueue(Stage::Dream, id.0, Some(Timestamp::UNIX_EPOCH))?;
        }
        Ok(())
    }

    /// One more message that says a fact, later than its first. The log then names both.
    pub fn add_evidence(&self, id: FactId, message: MessageId) -> Result<()> {
        self.run(CITE, params![id, message])?;
        self.run("INSERT INTO changes (message, fact) VALUES (?, ?)", params![message, id])?;
        self.enqueue(Stage::Dream, id.0, Some(Timestamp::UNIX_EPOCH))
    }

    pub fn delete_fact(&self, id: FactId) -> Result<()> {
        self.run("DELETE FROM facts WHERE id = ?", [id]).map(drop)
    }

    /// Fills in the evidence. None unless all of it comes from the given origins, which are sorted.
    fn with_evidence(&self, mut fact: Fact, origins: Option<&[i64]>) -> Result<Option<Fact>> {
        let sql = "SELECT time, message, origin FROM evidence WHERE fact = ?";
        let rows = self
            .all(sql, [fact.id], |row| Ok((Evidence { time: time_at(row, 0)?, message: row.get(1)? }, row.get(2)?)))?;
        let is_visible = !rows.is_empty()
            && origins.is_none_or(|origins| rows.iter().all(|(_, origin)| origins.binary_search(origin).is_ok()));
        fact.evidence = rows.into_iter().map(|(evidence, _)| evidence).collect();
        fact.evidence.sort();
        Ok(is_visible.then_some(fact))
    }

    pub fn fact(&self, id: FactId, origins: Option<&[i64]>) -> Result<Option<Fact>> {
        let found = self.one(&format!("SELECT {COLUMNS} FROM facts WHERE id = ?"), [id], fact)?;
        found.map_or(Ok(None), |fact| self.with_evidence(fact, origins))
    }

    /// Visits the facts of these origins, or of all, in the order of storing.
    pub fn each_fact(&self, origins: Option<&[i64]>, mut visit: impl FnMut(Fact) -> Result<()>) -> Result<()> {
        let chosen = origins.map_or("?1 IS NULL".into(), |_| format!("id IN ({OF_ORIGINS})"));
        let sql = format!("SELECT {COLUMNS} FROM facts WHERE {chosen} ORDER BY seq");
        self.each(&sql, [origins.map(|origins| json(&origins))], |row| {
            self.with_evidence(fact(row)?, origins)?.map_or(Ok(()), &mut visit)
        })
    }

    /// The facts that rest on a message, whoever may see them.
    pub fn facts_citing(&self, message: MessageId) -> Result<Vec<FactId>> {
        self.all("SELECT fact FROM evidence WHERE message = ?", [message], |row| row.get(0))
    }

    /// Adds a link, unless there is one like it or one of its ends is gone.
    pub fn put_link(&self, link: &Link) -> Result<bool> {
        let sql = "INSERT OR IGNORE INTO links SELECT a.id, b.id, ?3, ?4, ?5, m.id FROM facts a, facts b, messages m
            WHERE a.id = ?1 AND b.id = ?2 AND a.id != b.id AND m.id = ?6";
        Ok(self.run(sql, params![link.from, link.to, link.relation, link.strength, link.inferred, link.evidence])? > 0)
    }

    pub fn delete_link(&self, from: FactId, relation: Relation, to: FactId) -> Result<()> {
        self.run("DELETE FROM links WHERE (from_fact, to_fact, relation) = (?, ?, ?)", params![from, to, relation])
            .map(drop)
    }

    pub fn links_from(&self, fact: FactId) -> Result<Vec<Link>> {
        self.all("SELECT * FROM links WHERE from_fact = ?", [fact], link)
    }

    /// The links that start at the facts of these origins.
    pub fn links_in(&self, origins: &[i64]) -> Result<Vec<Link>> {
        self.all(&format!("SELECT * FROM links WHERE from_fact IN ({OF_ORIGINS})"), [json(&origins)], link)
    }

    /// Visits every link of every audience.
    pub fn each_link(&self, mut visit: impl FnMut(Link) -> Result<()>) -> Result<()> {
        self.each("SELECT * FROM links", [], |row| visit(link(row)?))
    }
}
