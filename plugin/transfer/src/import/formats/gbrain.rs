//! A gbrain (CausaMem) database. Its pages and links are read; its embeddings are another model's.

use std::collections::HashMap;

use causeway_core::{COMPLETED, Error, Kind, Relation, Result, Subject, SubjectKind, text};
use causeway_wire::Skip;
use jiff::{Timestamp, tz::TimeZone};
use rusqlite::{Connection, OpenFlags, Row, types::ValueRef};

use super::{
    super::{
        Importer,
        document::{Document, Passage, Stated},
        fields::{When, missing, noon},
        input::Input,
        intake::Intake,
        markdown,
        records::RECORD_LIMIT,
    },
    fact_list::kind_named,
};

/// A model wrote these fields, so they stay below what the user says.
const CONFIDENCE: f32 = 0.7;
const LISTS: [(&str, Kind); 4] = [
    ("decided", Kind::Decision),
    ("learned", Kind::Lesson),
    ("completed", Kind::Event),
    ("next_steps", Kind::Commitment),
];

pub struct Gbrain;

fn unreadable(error: rusqlite::Error) -> Error {
    Error::Invalid(format!("the gbrain database cannot be read: {error}"))
}

/// A column as text. Versions differ in their columns, and models write "none" for nothing.
fn field(row: &Row, column: &str) -> String {
    let value = match row.get_ref(column) {
        Ok(ValueRef::Text(bytes)) => String::from_utf8_lossy(bytes).trim().replace("\r\n", "\n"),
        Ok(ValueRef::Integer(number)) => number.to_string(),
        _ => String::new(),
    };
    if ["none", "null", "n/a", "无", "[]"].contains(&&*value.to_lowercase()) { String::new() } else { value }
}

/// The items of a field that is a JSON array, a Markdown list or one sentence.
fn items(field: &str) -> Vec<String> {
    serde_json::from_str(field)
        .unwrap_or_else(|_| markdown::blocks(field).into_iter().map(|block| block.text).collect())
}

impl Importer for Gbrain {
    fn name(&self) -> &'static str {
        "gbrain"
    }

    fn recognises(&self, input: &Input) -> bool {
        // The schema may be only in the write-ahead log.
        let has_pages = |db: Connection| db.prepare("SELECT slug, compiled_truth FROM pages").map(drop);
        input.is_sqlite() && (input.sample().contains("compiled_truth") || open(input).and_then(has_pages).is_ok())
    }

    fn read(&self, input: Input, intake: &mut Intake) -> Result<()> {
        let db = open(&input).map_err(unreadable)?;
        let mut pages = db.prepare("SELECT * FROM pages").map_err(unreadable)?;
        let (mut rows, mut sources) = (pages.query([]).map_err(unreadable)?, HashMap::new());
        while let Some(row) = rows.next().map_err(unreadable)?.filter(|_| intake.takes_record()) {
            let slug = field(row, "slug");
            if intake.excludes(&slug) {
                continue;
            }
            let outcome = page(row, input.modified, intake.zone()).and_then(|page| {
                sources.extend([slug.clone(), field(row, "id")].map(|name| (name, page.source.clone())));
                intake.document(page)
            });
            intake.report(&input.path, Some(format!("page {slug:?}")), outcome)?;
        }
        let Ok(mut links) = db.prepare("SELECT * FROM links") else { return Ok(()) };
        let mut rows = links.query([]).map_err(unreadable)?;
        while let Some(row) = rows.next().map_err(unreadable)? {
            match ["to_slug", "from_page"].map(|column| sources.get(&field(row, column)).cloned()) {
                [Some(named), Some(naming)] => intake.link((named, None), Relation::Relates, (naming, None))?,
                _ => intake.skip(Skip::NoEvidence, 1),
            }
        }
        Ok(())
    }
}

fn open(input: &Input) -> rusqlite::Result<Connection> {
    Connection::open_with_flags(&input.path, OpenFlags::SQLITE_OPEN_READ_ONLY)
}

fn page(row: &Row, modified: Timestamp, zone: &TimeZone) -> Result<Document> {
    let (slug, title, label) = (field(row, "slug"), field(row, "title"), field(row, "type"));
    let (truth, timeline) = (field(row, "compiled_truth"), field(row, "timeline"));
    if slug.is_empty() {
        return Err(missing("slug"));
    } else if truth.len() + timeline.len() > RECORD_LIMIT {
        return Err(Error::TooLarge { what: "the page".into(), limit: format!("{} MB", RECORD_LIMIT >> 20) });
    }
    let created = When::parse(&field(row, "created_at"))?.time(&TimeZone::UTC);
    let time = created.or(When::parse(&field(row, "updated_at"))?.time(&TimeZone::UTC)).unwrap_or(modified);
    let title = if title.is_empty() { slug.clone() } else { title };
    let concepts = items(&field(row, "concepts"));
    let tags: Vec<String> =
        concepts.iter().flat_map(|concept| concept.split([',', '，', '、'])).take(6).map(Into::into).collect();
    let stated = |kind| Stated { kind, confidence: Some(CONFIDENCE), tags: tags.clone(), ..Stated::default() };
    let entry = |words: &str, time, stated| Passage { heading: title.clone(), stated, ..Passage::new(words, time) };

    let mut entries = Vec::new();
    let (cause, effect) = (field(row, "cause"), field(row, "effect"));
    if !cause.is_empty() || !effect.is_empty() {
        let [cause, effect] = [cause, effect].map(|half| if half.is_empty() { title.clone() } else { half });
        let words = format!("{cause} → {effect}");
        entries.push(entry(
            &words,
            time,
            Some(Stated { cause_and_effect: Some((cause, effect)), ..stated(Some(Kind::Event)) }),
        ));
    }
    for (column, kind) in LISTS {
        let mut stated = stated(Some(kind));
        stated.tags.extend((kind == Kind::Event).then(|| COMPLETED.into()));
        entries.extend(items(&field(row, column)).iter().map(|item| entry(item, time, Some(stated.clone()))));
    }
    let subject = label.parse::<SubjectKind>().ok().map(|kind| Subject { kind, name: title.clone() });
    for block in [truth, timeline].iter().flat_map(|text| markdown::blocks(&text::mask(markdown::front_matter(text).1)))
    {
        // A page's links need a fact to hold on to.
        let stated = (entries.is_empty() || subject.is_some()).then(|| stated(kind_named(&label)));
        let entry = entry(&block.text, block.date.map_or(time, |date| noon(date, zone).min(modified)), stated);
        entries.push(subject.iter().fold(entry, Passage::about));
    }
    if entries.is_empty() {
        entries.push(Passage { stated: Some(stated(None)), ..Passage::new(&title, time) });
    }
    Ok(Document {
        source: format!("gbrain:{slug}@{}", created.unwrap_or_default().as_second()),
        entries,
        is_partial: false,
    })
}
