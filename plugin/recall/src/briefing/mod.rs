//! The briefing: where things stand, in under 2,000 characters.

mod opening;

use std::{path::Path, sync::Arc};

use causeway_core::{Caller, Fact, Kind, Language, MONTH, Result, Role, SubjectKind, WEEK, ago, day_of, text};
use causeway_store::{Graph, Lookup, Reader, Store, read_note};
use causeway_wire::Briefing;
use jiff::Timestamp;
use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd};

pub(crate) use opening::{Opening, reminder};
pub use opening::{briefing_troubles, choose_briefing};

/// The briefing stays under 2,000 characters with its tags or its title, and the headings of its sections.
const ROOM: usize = 1700;
const LONGEST_LINE: usize = 260;
const MOST_LINES: usize = 5;
/// More than a section shows, since some are for other projects or no longer hold.
const CANDIDATES: usize = MOST_LINES * 4;
const SECTIONS: [&str; 4] = ["work", "decisions", "commitments", "lessons"];
const LONGEST_IDENTITY: usize = 220;
/// Recent facts of each kind that vote on the user's language.
const VOTERS: usize = 12;

/// A label's name, and the lines under it.
pub type Passages = (&'static str, Vec<String>);

/// The facts for each of the sections.
type Matters<'a> = [Vec<&'a Arc<Fact>>; SECTIONS.len()];

fn read_text(path: &Path) -> Result<String> {
    Ok(text::mask(&read_note(path)?).into_owned())
}

/// The language that the user has lately spoken most.
pub fn user_language(graph: &Graph) -> &'static Language {
    let kinds = <Kind as strum::VariantArray>::VARIANTS.iter();
    let recent = kinds.flat_map(|&kind| graph.under(&Lookup::Kind(kind)).rev().take(VOTERS));
    Language::of_most(recent.filter(|fact| fact.role != Role::Task).map(|fact| fact.text.as_str()))
}

/// The first prose of a note, without its headings, code and comments.
fn opening_words(markdown: &str) -> String {
    let (mut words, mut is_prose) = (String::new(), true);
    for event in Parser::new_ext(markdown, Options::ENABLE_YAML_STYLE_METADATA_BLOCKS) {
        match event {
            Event::Start(Tag::Heading { .. } | Tag::CodeBlock(_) | Tag::MetadataBlock(_)) => is_prose = false,
            Event::End(TagEnd::Heading(_) | TagEnd::CodeBlock | TagEnd::MetadataBlock(_)) => is_prose = true,
            Event::Text(piece) | Event::Code(piece) if is_prose => words.push_str(&piece),
            Event::End(TagEnd::Item) if words.ends_with(char::is_alphanumeric) => words.push_str("; "),
            Event::SoftBreak | Event::HardBreak | Event::End(TagEnd::Paragraph | TagEnd::Item) => words.push(' '),
            _ => {}
        }
    }
    text::clip(text::one_line(&words).trim_end_matches(';'), LONGEST_IDENTITY)
}

/// What is worth saying, most pressing first in each section.
fn matters<'a>(reader: &Reader, graph: &'a Graph, now: Timestamp) -> Matters<'a> {
    let since = |kind, span| {
        let recent = graph.under(&Lookup::Kind(kind)).rev().take_while(move |fact| fact.said() >= ago(now, span));
        recent.filter(|fact| fact.is_current())
    };
    let is_about_project =
        |fact: &Fact| graph.subjects(fact).iter().any(|subject| subject.kind == SubjectKind::Project);
    let done = since(Kind::Event, WEEK).filter(|fact| is_about_project(fact) || fact.role == Role::Assistant);
    let mut work: Vec<_> = since(Kind::Problem, WEEK).chain(since(Kind::Change, WEEK)).chain(done).collect();
    work.sort_by_key(|fact| std::cmp::Reverse((fact.said(), fact.id)));

    let is_live = |fact: &&Arc<Fact>| {
        fact.role == Role::Task || fact.when.map_or(fact.last_said(), |due| due.end(reader.zone)) >= ago(now, MONTH)
    };
    let mut open: Vec<_> = graph.current(Kind::Commitment).rev().filter(is_live).collect();
    open.sort_by_key(|fact| {
        fact.when.map_or(i64::MAX, |due| due.end(reader.zone).duration_since(now).as_hours().abs())
    });
    [work, since(Kind::Decision, MONTH).collect(), open, graph.current(Kind::Lesson).rev().take(CANDIDATES).collect()]
}

/// One line of the briefing.
pub struct BriefingLine {
    /// The name of its section's label.
    pub section: &'static str,
    pub text: String,
    pub fact: Arc<Fact>,
}

impl BriefingLine {
    /// As it read at a time.
    fn new(reader: &Reader, language: &Language, section: &'static str, fact: &Arc<Fact>, time: Timestamp) -> Self {
        let words = text::clip(&text::one_line(&fact.text), LONGEST_LINE);
        let due = fact.when.filter(|_| fact.kind == Kind::Commitment).map(|due| {
            let label = if due.last < day_of(time, reader.zone) { "was_due" } else { "due" };
            format!(" ({})", language.phrase(label, &[&due]))
        });
        let said = fact.evidence.iter().rfind(|said| said.time <= time).map_or(fact.said(), |said| said.time);
        let text = format!("{} {}: {words}{}", day_of(said, reader.zone), fact.speaker, due.unwrap_or_default());
        Self { section, text, fact: fact.clone() }
    }
}

/// The sections take turns, so that none crowds out the others. `cost` is a line's length once it is escaped.
fn fill(
    reader: &Reader,
    matters: Matters,
    mut room: usize,
    language: &Language,
    cost: &dyn Fn(&str) -> usize,
    time: Timestamp,
) -> Vec<BriefingLine> {
    let mut items = Vec::new();
    for round in 0..MOST_LINES {
        for (section, facts) in SECTIONS.into_iter().zip(&matters) {
            let Some(item) = facts.get(round).map(|fact| BriefingLine::new(reader, language, section, fact, time))
            else {
                continue;
            };
            if let Some(left) = room.checked_sub(cost(&item.text) + "- \n".len()) {
                room = left;
                items.push(item);
            }
        }
    }
    items.sort_by_key(|item| SECTIONS.iter().position(|&section| section == item.section));
    items
}

fn grouped(items: &[BriefingLine]) -> Vec<Passages> {
    let section = |items: &[BriefingLine]| (items[0].section, items.iter().map(|item| item.text.clone()).collect());
    items.chunk_by(|one, next| one.section == next.section).map(section).collect()
}

/// The whole briefing, with who the agent and the user are.
pub fn briefing_sections(reader: &Reader, cost: &dyn Fn(&str) -> usize, now: Timestamp) -> Result<Vec<Passages>> {
    let layout = reader.config.workspace_layout;
    let identity = |(name, file): (_, Option<&str>)| {
        let words = opening_words(&read_text(&reader.config.workspace_of(reader.scope)?.join(file?)).ok()?);
        (!words.is_empty()).then(|| (name, vec![words]))
    };
    let mut sections: Vec<Passages> =
        [("agent", layout.about_agent), ("user", layout.about_user)].into_iter().filter_map(identity).collect();
    let used: usize = sections.iter().map(|(_, lines)| cost(&lines[0])).sum();
    let (graph, room) = (reader.graph()?, ROOM.saturating_sub(used));
    sections.extend(grouped(&fill(reader, matters(reader, &graph, now), room, user_language(&graph), cost, now)));
    Ok(sections)
}

fn plain(language: &Language, sections: &[Passages]) -> String {
    sections.iter().map(|(name, lines)| format!("{}:\n- {}\n", language.label(name), lines.join("\n- "))).collect()
}

pub fn briefing(store: &Store, caller: &Caller, now: Timestamp) -> Result<Briefing> {
    caller.administers(&store.config)?;
    store.read(&caller.reads(&store.config)?, |reader| {
        let sections = briefing_sections(reader, &text::width, now)?;
        Ok(Briefing { text: plain(user_language(&*reader.graph()?), &sections) })
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_identity_is_the_first_prose_of_its_file() {
        let file = "---\ntitle: x\n---\n# USER.md\n\n<!-- observed -->\n\n- **Name:** Ada\n- Role: `rust` engineer\n\n```\ncode\n```\n";
        assert_eq!(opening_words(file), "Name: Ada; Role: rust engineer");
    }
}
