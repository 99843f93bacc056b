//! What each page says. A page with nothing to say has no lines, and is not written.

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::Arc,
};

use causeway_core::{Fact, Kind, Language, Message, Period, Result, StateChange, Theme, day_of, text};
use causeway_recall::{briefing_sections, thread_ends};
use causeway_store::{Lookup, Reader};
use jiff::{Timestamp, civil::Date};

use super::{
    diary::{attention, diary, week},
    markdown::{escape, tame},
    page::{ARCHIVE, FOLDERS, Page, happened},
    page_text::{PageText, day_link, span},
};
use crate::temperature::Warmth;

/// Of a subject's facts, the newest. The timeline has them all.
const MOST_CURRENT: usize = 300;
const MOST_PAST: usize = 60;
/// A shorter page, or one that a model has written, needs no summary unless a model has worded one.
const SUMMARISED_FROM: usize = 20;

pub struct Renderer {
    pub language: &'static Language,
    pub now: Timestamp,
    pub warmth: Warmth,
    /// The pages that the user's own lines link to.
    pub linked: BTreeSet<String>,
}

impl Renderer {
    /// Where a page belongs, without `.md`. Obsidian cannot follow a link into the archive, so a linked page stays out.
    pub fn place(&self, page: &Page, home: String) -> String {
        let name = home.rsplit('/').next().unwrap_or(&home);
        match page.diary_period().filter(|&period| self.warmth.is_cold(period) && !self.linked.contains(name)) {
            Some(period) => format!("{ARCHIVE}/{}/{name}", Period::month(period.first)),
            None => home,
        }
    }

    /// `pages` are those written so far, with their files.
    pub fn render(&self, reader: &Reader, page: &Page, pages: &BTreeMap<Page, String>) -> Result<Vec<String>> {
        let briefing =
            (*page == Page::Briefing).then(|| briefing_sections(reader, &|line| text::width(&escape(line)), self.now));
        let graph = reader.graph()?;
        let out = &mut PageText::new(&graph, reader.zone, self.language, page);
        let label = |name| self.language.label(name);
        match page {
            Page::User => {
                out.heading(1, label("you"));
                let kinds = [
                    Kind::Fact,
                    Kind::Preference,
                    Kind::Rule,
                    Kind::Change,
                    Kind::Decision,
                    Kind::Event,
                    Kind::Problem,
                    Kind::Lesson,
                    Kind::Commitment,
                ];
                let of_kind = |kind| {
                    graph.under(&Lookup::Kind(kind)).rev().filter(|fact| fact.describes_user()).take(MOST_CURRENT)
                };
                profile(out, kinds.into_iter().flat_map(of_kind).collect(), Theme::User);
            }
            Page::Subject(name) => {
                out.heading(1, escape(&graph.subject_named(name).map_or(name.clone(), |subject| subject.name)));
                let aliases =
                    graph.entities.find(name).map(|entity| entity.aliases).filter(|aliases| !aliases.is_empty());
                aliases.into_iter().for_each(|aliases| {
                    out.paragraph(self.language.phrase("aliases", &[&escape(&aliases.join(", "))]))
                });
                let facts = graph.about(name).into_iter().rev().take(MOST_CURRENT * 3);
                profile(out, facts.collect(), Theme::Topic(name.clone()));
            }
            Page::Topic(name) => {
                if let Some(summary) = graph.summaries.of(&Theme::Topic(name.clone())).next() {
                    out.heading(1, escape(summary.title.as_ref().unwrap_or(name)));
                    out.section("summary");
                    out.summary(summary);
                }
            }
            Page::Timeline(month) => {
                out.heading(1, format!("{} {}", label("timeline"), Period::month(*month)));
                let states =
                    reader.states(Period::month(*month).start(reader.zone)..Period::month(*month).end(reader.zone))?;
                Period::month(*month).days().for_each(|day| self.day(out, day, &states));
            }
            Page::Events(month) => {
                out.heading(1, format!("{} {}", label("events"), Period::month(*month)));
                events(out, Period::month(*month));
            }
            Page::Decisions(year) => log(out, "decisions", Kind::Decision, *year),
            Page::Lessons(year) => log(out, "lessons", Kind::Lesson, *year),
            Page::Relations(month) => {
                out.heading(1, format!("{} {}", label("relations"), Period::month(*month)));
                out.threads(thread_ends(&graph, Period::month(*month)), |_, _, _| ());
            }
            Page::Diary(day) => diary(out, reader, *day)?,
            Page::Week(day) => week(out, reader, *day)?,
            Page::Attention => attention(out, day_of(self.now, reader.zone)),
            Page::Briefing => {
                out.heading(1, label("briefing"));
                for (name, lines) in briefing.transpose()?.into_iter().flatten() {
                    out.section(name);
                    lines.iter().for_each(|line| out.item(0, &escape(line)));
                }
                if out.lines.is_empty() {
                    out.paragraph(label("quiet"));
                }
            }
            Page::Index => index(out, pages),
        }
        Ok(std::mem::take(&mut out.lines))
    }

    /// Every fact's date links here, which is why the timeline is never archived.
    fn day(&self, out: &mut PageText, day: Date, states: &[StateChange]) {
        out.heading(2, day);
        let graph = out.graph;
        out.facts(graph.under(&Lookup::Said(day)).filter(|fact| fact.is_committed()));
        for fact in
            graph.under(&Lookup::Closed(day)).filter(|fact| day_of(fact.said(), out.zone) != day).collect::<Vec<_>>()
        {
            let how = fact.grounds.closed.as_ref().map_or("ended", |closed| closed.how.label());
            out.item(0, &format!("{}: {}", self.language.label(how), escape(&fact.text)));
        }
        let timed =
            |state: &Message| format!("{} {}", out.zone.to_datetime(state.time).strftime("%H:%M"), escape(&state.text));
        let states = states.iter().map(|change| &change.message).filter(|state| day_of(state.time, out.zone) == day);
        let states: Vec<_> = states.map(timed).collect();
        if !states.is_empty() {
            out.paragraph(format!("> {}", states.join(" ")));
        }
        let diary = Page::Diary(day);
        let home = diary.home(out.graph).filter(|_| out.graph.summaries.of(&Theme::Day(day)).next().is_some());
        if let Some(home) = home.filter(|home| self.place(&diary, home.clone()) == *home) {
            out.paragraph(format!("[[{home}|{}]]", self.language.label("dreams")));
        }
    }
}

fn profile(out: &mut PageText, mut facts: Vec<&Arc<Fact>>, theme: Theme) {
    facts.retain(|fact| fact.is_committed());
    facts.sort_by_key(|fact| std::cmp::Reverse((fact.said(), fact.id)));
    if let Some(summary) = out.graph.summaries.of(&theme).next() {
        out.section("summary");
        if facts.len() >= SUMMARISED_FROM && !facts.iter().any(|fact| fact.is_written()) {
            out.summary(summary)
        } else {
            out.wording(summary)
        }
    }
    let is_anothers = |fact: &Fact| theme == Theme::User && !fact.about.is_empty() && !fact.names_user();
    let section_of = |fact: &Fact| match fact.kind {
        _ if !fact.is_current() => "history",
        Kind::Rule => "rules",
        Kind::Commitment => "commitments",
        Kind::Decision => "decisions",
        Kind::Lesson => "lessons",
        Kind::Preference if fact.is_written() && !is_anothers(fact) => "preferences",
        Kind::Event | Kind::Problem | Kind::Change if fact.key.is_none() && fact.weight != Some(3) => "events",
        _ => "current",
    };
    for name in ["current", "preferences", "rules", "decisions", "commitments", "lessons", "events", "history"] {
        out.section(name);
        let mut listed = facts.iter().filter(|fact| section_of(fact) == name);
        for fact in listed.by_ref().take(if name == "current" { MOST_CURRENT } else { MOST_PAST }) {
            out.fact_in_context(fact);
        }
        if let Some(next) = listed.next() {
            out.paragraph(out.language.phrase("earlier", &[&day_link(day_of(next.said(), out.zone))]));
        }
    }
}

fn events(out: &mut PageText, month: Period) {
    let graph = out.graph;
    for day in month.days() {
        let facts = graph.under(&Lookup::When(day)).chain(graph.under(&Lookup::Said(day)));
        let facts = facts.filter(|fact| fact.is_committed() && happened(fact, out.zone) == Some(day));
        let by_span = facts.map(|fact| {
            let span = fact.when.filter(|when| when.first == day).unwrap_or(Period::day(day));
            ((std::cmp::Reverse(span.last), fact.said(), fact.id), fact)
        });
        let mut open = None;
        for ((last, ..), fact) in by_span.collect::<BTreeMap<_, _>>() {
            if open.replace(last) != Some(last) {
                out.heading(2, span(Period { first: day, last: last.0 }));
            }
            out.fact_in_context(fact);
        }
    }
}

fn log(out: &mut PageText, name: &str, kind: Kind, year: i16) {
    out.heading(1, format!("{} {year}", out.language.label(name)));
    let zone = out.zone;
    let facts = out.graph.under(&Lookup::Kind(kind)).rev().skip_while(|fact| day_of(fact.said(), zone).year() > year);
    let facts = facts.take_while(|fact| day_of(fact.said(), zone).year() == year);
    facts.filter(|fact| fact.is_committed()).for_each(|fact| out.fact_in_context(fact));
}

fn index(out: &mut PageText, pages: &BTreeMap<Page, String>) {
    let label = |name| out.language.label(name);
    let link = |page: &Page, file: &str| {
        let target = file.trim_end_matches(".md");
        let shown = match page {
            Page::User => label("you").into(),
            Page::Briefing => label("briefing").into(),
            Page::Attention => label("attention").into(),
            _ => tame(target.rsplit('/').next().unwrap_or(target)),
        };
        format!("[[{target}|{shown}]]")
    };
    let listed = |is_wanted: &dyn Fn(&Page, &str) -> bool| -> Vec<String> {
        pages.iter().filter(|(page, file)| is_wanted(page, file)).map(|(page, file)| link(page, file)).collect()
    };
    let first = listed(&|page, _| matches!(page, Page::Briefing | Page::Attention));
    let folders = FOLDERS.map(|folder| (folder, listed(&|_, file| file.split('/').next() == Some(folder))));
    let archived = pages.values().filter(|file| file.starts_with(ARCHIVE)).count();

    out.heading(1, out.language.label("index"));
    out.paragraph(out.language.label("editing"));
    out.paragraph(first.join(" · "));
    for (folder, links) in folders {
        out.section(folder);
        links.chunks(12).for_each(|links| out.paragraph(links.join(" · ")));
    }
    if archived > 0 {
        out.paragraph(out.language.phrase("archived", &[&archived]));
    }
}
