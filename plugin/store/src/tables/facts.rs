//! Facts, their evidence and their links.

use causeway_core::{
    Basis, Evidence, Fact, FactId, Grounds, Link, MessageId, Origin, Relation, Result, Role, Statement, Status,
    Subject, SubjectKind, Verdict,
};
use jiff::Timestamp;
use rusqlite::{Row, params};
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize, de::DeserializeOwned};

use super::{Sql, Tables, TablesMut, backlog::Stage, json, messages::origin, named, time_at, unreadable};

const CITE: &str = "INSERT OR IGNORE INTO evidence SELECT ?, id, origin, time FROM messages WHERE id = ?";
pub(super) const OF_ORIGINS: &str = "SELECT fact FROM evidence WHERE origin IN (SELECT value FROM json_each(?1))";

#[derive(Serialize, Deserialize)]
struct FactRow {
    id: i64,
    #[serde(flatten)]
    statement: Statement,
    subject_kind: Option<SubjectKind>,
    subject: Option<String>,
    /// JSON, as are the next three.
    tags: String,
    cues: Option<String>,
    about: Option<String>,
    grounds: Option<String>,
    status: Status,
    basis: Basis,
    verdict: Option<Verdict>,
    pinned: bool,
    role: Role,
    speaker: String,
    sender: String,
    project: Option<String>,
}

#[derive(Deserialize)]
struct LinkRow {
    from_fact: i64,
    to_fact: i64,
    relation: Relation,
    strength: f32,
    inferred: bool,
    evidence: i64,
}

fn packed<T: Serialize + Default + PartialEq>(value: &T) -> Option<String> {
    (*value != T::default()).then(|| json(value))
}

fn unpacked<T: DeserializeOwned + Default>(column: Option<String>) -> rusqlite::Result<T> {
    column.map_or(Ok(T::default()), |text| serde_json::from_str(&text).map_err(unreadable))
}

/// Without its evidence.
fn fact(row: FactRow) -> rusqlite::Result<Fact> {
    let FactRow {
        id,
        mut statement,
        subject_kind,
        subject,
        tags,
        cues,
        about,
        grounds,
        status,
        basis,
        verdict,
        pinned,
        role,
        speaker,
        sender,
        project,
    } = row;
    statement.subject = subject_kind.zip(subject).map(|(kind, name)| Subject { kind, name });
    statement.tags = serde_json::from_str(&tags).unwrap_or_default();
    (statement.cues, statement.about) = (unpacked(cues)?, unpacked(about)?);
    Ok(Fact {
        grounds: unpacked(grounds)?,
        id: FactId(id),
        statement,
        status,
        basis,
        verdict,
        pinned,
        role,
        speaker,
        sender,
        project,
        evidence: Vec::new(),
    })
}

fn link(row: &Row) -> rusqlite::Result<Link> {
    let LinkRow { from_fact, to_fact, relation, strength, inferred, evidence } = named(row)?;
    Ok(Link {
        from: FactId(from_fact),
        to: FactId(to_fact),
        relation,
        strength,
        inferred,
        evidence: MessageId(evidence),
    })
}

impl<S> Tables<'_, S> {
    /// Fills in the evidence. None unless all of it comes from the given origins, which are sorted.
    fn with_evidence(&self, mut fact: Fact, origins: Option<&[i64]>) -> Result<Option<Fact>> {
        let sql = "SELECT time, message, origin FROM evidence WHERE fact = ?";
        let rows = self.all(sql, [fact.id.0], |row| {
            Ok((Evidence { time: time_at(row, 0)?, message: MessageId(row.get(1)?) }, row.get(2)?))
        })?;
        let mut used: Vec<i64> = rows.iter().map(|(_, origin)| *origin).collect();
        if origins.is_some() && fact.grounds != Grounds::default() {
            let sql = "SELECT origin FROM grounds CROSS JOIN messages ON id = message WHERE fact = ?";
            used.extend(self.all(sql, [fact.id.0], |row| row.get::<_, i64>(0))?);
        }
        let is_visible = !rows.is_empty()
            && origins.is_none_or(|origins| used.iter().all(|origin| origins.binary_search(origin).is_ok()));
        fact.evidence = rows.into_iter().map(|(evidence, _)| evidence).collect();
        fact.evidence.sort();
        Ok(is_visible.then_some(fact))
    }

    pub fn fact(&self, id: FactId, origins: Option<&[i64]>) -> Result<Option<Fact>> {
        let found = self.one("SELECT * FROM facts WHERE id = ?", [id.0], |row| fact(named(row)?))?;
        found.map_or(Ok(None), |fact| self.with_evidence(fact, origins))
    }

    /// Visits the facts of these origins, or of all, in the order of storing.
    pub fn each_fact(&self, origins: Option<&[i64]>, mut visit: impl FnMut(Fact) -> Result<()>) -> Result<()> {
        let chosen = origins.map_or("?1 IS NULL".into(), |_| format!("id IN ({OF_ORIGINS})"));
        let sql = format!("SELECT * FROM facts WHERE {chosen} ORDER BY seq");
        self.each(&sql, [origins.map(|origins| json(&origins))], |row| {
            self.with_evidence(named(row).and_then(fact).sql()?, origins)?.map_or(Ok(()), &mut visit)
        })
    }

    /// Visits the facts that rest on none of these origins. For most of a brain that is far quicker than `each_fact`.
    pub(crate) fn each_fact_but(&self, origins: &[i64], mut visit: impl FnMut(Fact) -> Result<()>) -> Result<()> {
        let mut evidence = FxHashMap::<i64, Vec<Evidence>>::default();
        self.each("SELECT fact, time, message FROM evidence", [], |row| {
            let one = Evidence { time: time_at(row, 1).sql()?, message: MessageId(row.get(2).sql()?) };
            evidence.entry(row.get(0).sql()?).or_insert_with(|| Vec::with_capacity(1)).push(one);
            Ok(())
        })?;
        let sql = format!(
            "{OF_ORIGINS} UNION ALL SELECT fact FROM messages CROSS JOIN grounds ON message = id
            WHERE origin IN (SELECT value FROM json_each(?1))"
        );
        self.each(&sql, [json(&origins)], |row| row.get(0).map(|id| _ = evidence.remove(&id)).sql())?;
        let mut columns = None;
        self.each("SELECT * FROM facts", [], |row| {
            let columns = columns.get_or_insert_with(|| serde_rusqlite::columns_from_statement(row.as_ref()));
            let mut fact =
                serde_rusqlite::from_row_with_columns(row, columns).map_err(unreadable).and_then(fact).sql()?;
            fact.evidence = evidence.remove(&fact.id.0).unwrap_or_default();
            fact.evidence.sort();
            if fact.evidence.is_empty() { Ok(()) } else { visit(fact) }
        })
    }

    /// Whether a fact rests on a message whose origin passes a test.
    pub(crate) fn rests_on(&self, fact: FactId, test: impl Fn(&Origin) -> bool) -> Result<bool> {
        let sql = "SELECT o.* FROM evidence CROSS JOIN origins o ON o.id = origin WHERE fact = ?1 UNION ALL
            SELECT o.* FROM grounds CROSS JOIN messages m ON m.id = message JOIN origins o ON o.id = origin WHERE fact = ?1";
        Ok(!self.each_while(sql, [fact.0], |row| Ok(!test(&origin(row).sql()?)))?)
    }

    /// The facts that rest on a message, whoever may see them.
    pub fn facts_citing(&self, message: MessageId) -> Result<Vec<FactId>> {
        let sql = "SELECT fact FROM evidence WHERE message = ?1 UNION SELECT fact FROM grounds WHERE message = ?1";
        self.all(sql, [message.0], |row| row.get(0).map(FactId))
    }

    pub fn links_from(&self, fact: FactId) -> Result<Vec<Link>> {
        self.all("SELECT * FROM links WHERE from_fact = ?", [fact.0], link)
    }

    /// The links that start at the facts of these origins.
    pub(crate) fn links_in(&self, origins: &[i64]) -> Result<Vec<Link>> {
        self.all(&format!("SELECT * FROM links WHERE from_fact IN ({OF_ORIGINS})"), [json(&origins)], link)
    }

    /// Visits every link of every audience.
    pub fn each_link(&self, mut visit: impl FnMut(Link) -> Result<()>) -> Result<()> {
        self.each("SELECT * FROM links", [], |row| visit(link(row).sql()?))
    }
}

impl<S> TablesMut<'_, S> {
    /// Adds a fact or replaces the one with its id, and marks it for the next dream.
    pub(crate) fn put_fact(&self, fact: &Fact) -> Result<()> {
        let Fact {
            id,
            mut statement,
            status,
            basis,
            verdict,
            pinned,
            role,
            speaker,
            sender,
            project,
            grounds,
            evidence: _,
        } = fact.clone();
        let (subject_kind, subject) = statement.subject.take().map(|subject| (subject.kind, subject.name)).unzip();
        let tags = json(&statement.tags);
        let row = FactRow {
            cues: packed(&statement.cues),
            about: packed(&statement.about),
            grounds: packed(&grounds),
            id: id.0,
            statement,
            subject_kind,
            subject,
            tags,
            status,
            basis,
            verdict,
            pinned,
            role,
            speaker,
            sender,
            project,
        };
        self.insert("facts", &row, true)?;
        self.run("DELETE FROM evidence WHERE fact = ?", [id.0])?;
        for message in fact.sources() {
            self.run(CITE, params![id.0, message.0])?;
        }
        self.run("DELETE FROM grounds WHERE fact = ?", [id.0])?;
        for message in grounds.messages() {
            self.run(
                "INSERT OR IGNORE INTO grounds SELECT id, ? FROM messages WHERE id = ?",
                params![id.0, message.0],
            )?;
        }
        self.index_fact(fact)?;
        self.enqueue(Stage::Dream, id.0, Some(Timestamp::UNIX_EPOCH))
    }

    /// One more message that says a fact, later than its first. The list of changes then names both.
    pub(crate) fn add_evidence(&self, id: FactId, message: MessageId) -> Result<()> {
        self.run(CITE, params![id.0, message.0])?;
        self.run("INSERT INTO changes (message, fact) VALUES (?, ?)", params![message.0, id.0])?;
        self.enqueue(Stage::Dream, id.0, Some(Timestamp::UNIX_EPOCH))
    }

    pub(crate) fn delete_fact(&self, id: FactId) -> Result<()> {
        self.run("DELETE FROM facts WHERE id = ?", [id.0]).map(drop)
    }

    /// Adds a link, unless there is one like it or one of its ends is gone.
    pub(crate) fn put_link(&self, link: &Link) -> Result<bool> {
        let sql = "INSERT OR IGNORE INTO links SELECT a.id, b.id, ?3, ?4, ?5, m.id FROM facts a, facts b, messages m
            WHERE a.id = ?1 AND b.id = ?2 AND a.id != b.id AND m.id = ?6";
        Ok(self.run(
            sql,
            params![link.from.0, link.to.0, <&str>::from(link.relation), link.strength, link.inferred, link.evidence.0],
        )? > 0)
    }

    pub(crate) fn delete_link(&self, from: FactId, relation: Relation, to: FactId) -> Result<bool> {
        self.run(
            "DELETE FROM links WHERE (from_fact, to_fact, relation) = (?, ?, ?)",
            params![from.0, to.0, <&str>::from(relation)],
        )
        .map(|count| count > 0)
    }
}
