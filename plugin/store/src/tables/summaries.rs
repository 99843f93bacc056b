//! Summaries, and the facts that each covers.

use causeway_core::{FactId, Result, Subject, SubjectKind, Summary, Theme};
use rusqlite::{Row, params};
use serde::{Deserialize, Serialize};

use super::{Sql, Tables, TablesMut, facts::OF_ORIGINS, json, named};

#[derive(Serialize, Deserialize)]
struct SummaryRow {
    id: i64,
    theme: String,
    title: Option<String>,
    subject_kind: Option<SubjectKind>,
    subject: Option<String>,
    text: String,
    is_reworded: bool,
    is_approved: bool,
}

impl<S> Tables<'_, S> {
    fn summary_in(&self, row: &Row) -> Result<Option<Summary>> {
        let SummaryRow { id, theme, title, subject_kind, subject, text, is_reworded, is_approved } =
            named(row).sql()?;
        let sql = "SELECT fact FROM covers WHERE summary = ? ORDER BY (SELECT min(time) FROM evidence WHERE fact = covers.fact), fact";
        let covers = self.all(sql, [id], |row| row.get(0).map(FactId))?;
        let subject = subject_kind.zip(subject).map(|(kind, name)| Subject { kind, name });
        let theme = Theme::of_key(&theme).filter(|_| !covers.is_empty());
        Ok(theme.map(|theme| Summary { id: FactId(id), theme, title, subject, text, is_reworded, is_approved, covers }))
    }

    fn summaries_where(&self, condition: &str, value: impl rusqlite::ToSql) -> Result<Vec<Summary>> {
        let mut found = Vec::new();
        let sql = format!("SELECT * FROM summaries WHERE {condition}");
        self.each(&sql, params![value], |row| self.summary_in(row).map(|summary| found.extend(summary)))?;
        Ok(found)
    }

    pub fn summary(&self, id: FactId) -> Result<Option<Summary>> {
        Ok(self.summaries_where("id = ?", id.0)?.pop())
    }

    /// Those that cover a fact of these origins, or all.
    pub fn summaries(&self, origins: Option<&[i64]>) -> Result<Vec<Summary>> {
        let condition = format!("?1 IS NULL OR id IN (SELECT summary FROM covers WHERE fact IN ({OF_ORIGINS}))");
        self.summaries_where(&condition, origins.map(|origins| json(&origins)))
    }
}

impl<S> TablesMut<'_, S> {
    /// Adds a summary or replaces the one with its id. False, with nothing stored, if a fact of it is gone.
    pub fn put_summary(&self, summary: &Summary) -> Result<bool> {
        let Summary { id, theme, title, subject, text, is_reworded, is_approved, covers } = summary.clone();
        let covers = json(&Vec::from_iter(covers.iter().map(|fact| fact.0)));
        if self.number("SELECT count(*) FROM json_each(?) WHERE value NOT IN (SELECT id FROM facts)", [&covers])? > 0 {
            return Ok(false);
        }
        let (subject_kind, subject) = subject.map(|subject| (subject.kind, subject.name)).unzip();
        let row =
            SummaryRow { id: id.0, theme: theme.key(), title, subject_kind, subject, text, is_reworded, is_approved };
        self.insert("summaries", &row, true)?;
        self.run("DELETE FROM covers WHERE summary = ?", [row.id])?;
        self.run("INSERT OR IGNORE INTO covers SELECT ?, value FROM json_each(?)", params![row.id, covers])
            .map(|_| true)
    }

    pub(crate) fn delete_summaries_covering(&self, fact: FactId) -> Result<()> {
        self.run("DELETE FROM summaries WHERE id IN (SELECT summary FROM covers WHERE fact = ?)", [fact.0]).map(drop)
    }

    pub(crate) fn delete_summary(&self, id: FactId) -> Result<()> {
        self.run("DELETE FROM summaries WHERE id = ?", [id.0]).map(drop)
    }
}
