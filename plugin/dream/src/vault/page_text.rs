//! A page being written: headings, links, and the one way in which a fact is shown.

use std::{collections::HashMap, sync::Arc};

use causeway_core::{Basis, Fact, Kind, LEXICON, Language, Period, Relation, Role, Summary, day_of, folded, text};
use causeway_recall::{Direction, walk};
use causeway_store::Graph;
use jiff::{civil::Date, tz::TimeZone};

use super::{
    markdown::{escape, label, tame},
    page::Page,
};

const MOST_IN_DIAGRAM: usize = 10;
const LONGEST_TITLE: usize = 70;
const LONGEST_QUOTE: usize = 160;

pub struct PageText<'a> {
    pub graph: &'a Graph,
    pub zone: &'a TimeZone,
    pub language: &'static Language,
    pub page: &'a Page,
    pub lines: Vec<String>,
    /// Headings that wait for a first line, so that none stands over nothing.
    waiting: Vec<(usize, String)>,
    links: HashMap<String, Option<String>>,
}

pub fn day_link(day: Date) -> String {
    format!("[[timeline/{}#{day}|{day}]]", Period::month(day))
}

pub fn span(period: Period) -> String {
    period.to_string().replace('/', " – ")
}

/// A fact in short, as plain text.
pub fn gist_of(fact: &Fact) -> String {
    text::clip(fact.headline().trim_end_matches(['.', '。']), LONGEST_TITLE)
}

impl<'a> PageText<'a> {
    pub fn new(graph: &'a Graph, zone: &'a TimeZone, language: &'static Language, page: &'a Page) -> Self {
        Self { graph, zone, language, page, lines: Vec::new(), waiting: Vec::new(), links: HashMap::new() }
    }

    /// `title` is Markdown.
    pub fn heading(&mut self, level: usize, title: impl std::fmt::Display) {
        self.waiting.retain(|&(above, _)| above < level);
        self.waiting.push((level, title.to_string()));
    }

    pub fn section(&mut self, name: &str) {
        self.heading(2, self.language.label(name));
    }

    fn gap(&mut self) {
        self.lines.extend(self.lines.last().filter(|last| !last.is_empty()).map(|_| String::new()));
    }

    fn open(&mut self) {
        for (level, title) in std::mem::take(&mut self.waiting) {
            self.gap();
            self.lines.extend([format!("{} {title}", "#".repeat(level)), String::new()]);
        }
    }

    pub fn paragraph(&mut self, markdown: impl Into<String>) {
        self.open();
        self.gap();
        self.lines.push(markdown.into());
    }

    pub fn item(&mut self, depth: usize, markdown: &str) {
        self.open();
        if self.lines.last().is_some_and(|last| !last.trim_start().starts_with("- ")) {
            self.gap();
        }
        self.lines.push(format!("{}- {markdown}", "    ".repeat(depth)));
    }

    /// A link to the page of a person, company or project.
    fn subject_link(&mut self, name: &str) -> Option<String> {
        let (graph, page) = (self.graph, Page::Subject(folded(name)));
        let link = || Some(format!("[[{}|{}]]", page.home(graph)?, tame(name)));
        (page != *self.page).then(|| self.links.entry(name.into()).or_insert_with(link).clone()).flatten()
    }

    /// Its words, then when it was said, whom it is about, what to know before believing it, and its id.
    pub fn fact(&mut self, fact: &Arc<Fact>) {
        let is_own_page = matches!(self.page, Page::Subject(name) if *name == fact.speaker.to_lowercase());
        let is_unnamed = LEXICON.is_user(&fact.speaker)
            || is_own_page
            || fact.role == Role::Observer
            || (fact.is_written() && fact.role == Role::User);
        let speaker = if fact.role == Role::Assistant { self.language.label("agent") } else { &fact.speaker };
        let mut line = if is_unnamed { String::new() } else { format!("**{}:** ", escape(speaker)) };
        line += &escape(&fact.text);

        let day = day_of(fact.said(), self.zone);
        let is_under_its_day = matches!(self.page, Page::Timeline(_)) || *self.page == Page::Diary(day);
        let mut notes = Vec::from_iter((!is_under_its_day).then(|| day_link(day)));
        let subjects =
            self.graph.subjects(fact).into_iter().filter(|subject| subject.name != fact.speaker || fact.is_written());
        notes.extend(subjects.filter_map(|subject| self.subject_link(&subject.name)));
        let fate = self.graph.successor(fact.id).filter(|_| !fact.is_current()).map(|next| {
            let label = if fact.kind == Kind::Commitment && !next.kind.lasts() { "done" } else { "replaced" };
            self.language.phrase(label, &[&day_of(next.said(), self.zone)])
        });
        let closed = fact.grounds.closed.as_ref().filter(|_| !fact.is_current());
        let fate = fate.or(closed
            .map(|closed| format!("{} {}", self.language.label(closed.how.label()), day_of(closed.time, self.zone))));
        let fate = fate.or(fact.until.map(|until| self.language.phrase("until", &[&until])));
        let due = fact.when.filter(|_| fact.kind == Kind::Commitment && fact.is_current());
        let due = due.map(|due| self.language.phrase("due", &[&span(due)]));
        // "Last Friday" means little a year on.
        let past =
            fact.when.filter(|when| !fact.kind.lasts() && when.last < day && !matches!(self.page, Page::Events(_)));
        let past = past.map(|when| self.language.phrase("happened", &[&span(when)]));
        let quotes =
            Vec::from_iter(fact.quotes().map(|quote| format!("“{}”", escape(&text::clip(quote, LONGEST_QUOTE)))))
                .join(" ");
        let guess = (fact.basis == Basis::Inferred)
            .then(|| if fact.is_written() { quotes } else { self.language.label("inferred").to_owned() });
        notes.extend([past, fate, due, guess].into_iter().flatten().map(|note| format!("_{note}_")));
        line.extend(notes.iter().flat_map(|note| [" · ", note]));
        self.item(0, &format!("{line} ^{}", fact.id));
    }

    pub fn facts<'b>(&mut self, facts: impl IntoIterator<Item = &'b Arc<Fact>>) {
        facts.into_iter().for_each(|fact| self.fact(fact));
    }

    /// Another fact, beneath the one that it bears on.
    pub fn aside(&mut self, name: &str, other: &Fact) {
        let (title, day) = (self.language.label(name), day_of(other.said(), self.zone));
        self.item(1, &format!("{title}: {} · {}", escape(other.headline()), day_link(day)));
    }

    /// A fact with what led to it, what came of it and what replaced it.
    pub fn fact_in_context(&mut self, fact: &Arc<Fact>) {
        self.fact(fact);
        for (name, others) in [
            ("because", self.graph.to(fact.id, Relation::Causes)),
            ("led_to", self.graph.from(fact.id, Relation::Causes)),
        ] {
            others.into_iter().filter(|(_, other)| other.is_committed()).for_each(|(_, other)| self.aside(name, other));
        }
        self.graph.successor(fact.id).into_iter().for_each(|next| self.aside("replaced_by", next));
    }

    /// A model's wording of a summary, if it has one.
    pub fn wording(&mut self, summary: &Summary) {
        if summary.is_reworded {
            self.paragraph(format!("{} · _{}_", escape(&summary.text), self.language.label("inferred")));
        }
    }

    pub fn summary(&mut self, summary: &Summary) {
        self.wording(summary);
        self.facts(self.graph.covered(summary));
    }

    /// A thread gets a section of its own. Facts that only give their own reason share one, at the end.
    pub fn threads<'b>(
        &mut self,
        ends: impl IntoIterator<Item = &'b Arc<Fact>>,
        mut more: impl FnMut(&mut Self, &Arc<Fact>, bool),
    ) {
        let is_linked = |end: &&Arc<Fact>| {
            self.graph.either_way(end.id, Relation::Causes).iter().any(|(_, other)| other.is_committed())
        };
        let (threads, reasons): (Vec<_>, Vec<_>) = ends.into_iter().partition(is_linked);
        for end in threads {
            self.heading(2, escape(&gist_of(end)));
            self.chain(end);
            more(self, end, true);
        }
        self.section("reasons");
        for reasons in reasons.chunks(MOST_IN_DIAGRAM) {
            let arrow = |(at, fact): (usize, &&Arc<Fact>)| {
                Some(format!(
                    "    r{at}([\"{}\"]) --> n{at}[\"{}\"]",
                    label(fact.cause.as_deref()?),
                    label(fact.outcome())
                ))
            };
            if matches!(self.page, Page::Relations(_)) {
                self.diagram("LR", reasons.iter().enumerate().filter_map(arrow).collect());
            }
            for reason in reasons {
                self.fact(reason);
                more(self, reason, false);
            }
        }
    }

    fn diagram(&mut self, direction: &str, lines: Vec<String>) {
        self.paragraph("```mermaid");
        self.lines.extend([format!("flowchart {direction}")].into_iter().chain(lines).chain(["```".to_owned()]));
    }

    /// All that led to a fact, as a diagram and then as lines. A dotted arrow was stated by nobody.
    fn chain(&mut self, end: &Arc<Fact>) {
        let steps = walk(self.graph, end, Direction::Upstream);
        let facts: Vec<_> = steps.iter().rev().map(|step| step.fact).chain([end]).collect();
        let place = |id| facts.iter().position(|fact| fact.id == id);
        let mut diagram = Vec::new();
        for (at, fact) in facts.iter().enumerate() {
            diagram.push(format!("    n{at}[\"{}\"]", label(fact.headline())));
            // The walk may have come by way of another telling of the same thing.
            let tellings = self.graph.either_way(fact.id, Relation::Evolves).into_iter().map(|(_, other)| other.id);
            let into = tellings.chain([fact.id]).flat_map(|id| self.graph.to(id, Relation::Causes));
            let arrows: Vec<_> = into.filter_map(|(link, cause)| Some((place(cause.id)?, link.inferred))).collect();
            if let Some(reason) = fact.cause.as_deref().filter(|_| arrows.is_empty() && !fact.is_written()) {
                diagram.push(format!("    r{at}([\"{}\"]) --> n{at}", label(reason)));
            }
            let arrow = |(from, inferred)| format!("    n{from} {} n{at}", if inferred { "-.->" } else { "-->" });
            diagram.extend(arrows.into_iter().map(arrow));
        }
        self.diagram("TD", diagram);
        self.facts(facts);
    }
}
