//! What each page says. A page with nothing to say has no lines, and is not written.

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::Arc,
};

use jiff::{Timestamp, civil::Date};

use super::{
    diary::{attention, diary, week},
    markdown::{escape, tame},
    page::{ARCHIVE, FOLDERS, Page, happened},
    sheet::{Sheet, day_link, span},
};
use crate::{
    Fact, Kind, Period, Result, day_of,
    dream::{self, Theme, Warmth, is_of_user, subject_named, thread_ends},
    language::Language,
    shelf::{Handle, View},
    text,
};

/// Of a subject's facts, the newest. The timeline has them all.
const MOST_CURRENT: usize = 300;
const MOST_PAST: usize = 60;
/// A shorter page needs no summary, unless a model has worded one.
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
    pub fn render(&self, view: &View, page: &Page, pages: &BTreeMap<Page, String>) -> Result<Vec<String>> {
        let briefing = (*page == Page::Briefing)
            .then(|| dream::briefing_sections(view, &|line| text::width(&escape(line)), self.now));
        let graph = view.graph()?;
        let sheet = &mut Sheet::new(&graph, view.zone, self.language, page);
        let label = |name| self.language.label(name);
        match page {
            Page::User => {
                sheet.heading(1, label("you"));
                let kinds = [Kind::Fact, Kind::Preference, Kind::Rule, Kind::Change, Kind::Decision, Kind::Event];
                let of_kind =
                    |kind| graph.under(&Handle::Kind(kind)).rev().filter(|fact| is_of_user(fact)).take(MOST_CURRENT);
                profile(sheet, kinds.into_iter().flat_map(of_kind).collect(), Theme::User);
            }
            Page::Subject(name) => {
                sheet.heading(1, escape(subject_named(&graph, name).map_or(name, |subject| &subject.name)));
                let facts = graph.under(&Handle::name(name)).rev().take(MOST_CURRENT * 3);
                profile(sheet, facts.collect(), Theme::Topic(name.clone()));
            }
            Page::Topic(name) => {
                if let Some(summary) = Theme::Topic(name.clone()).summary(&graph) {
                    sheet.heading(1, escape(summary.tags.first().unwrap_or(name)));
                    sheet.section("summary");
                    sheet.summary(summary);
                }
            }
            Page::Timeline(month) => {
                sheet.heading(1, format!("{} {}", label("timeline"), Period::month(*month)));
                Period::month(*month).days().for_each(|day| self.day(sheet, day));
            }
            Page::Events(month) => {
                sheet.heading(1, format!("{} {}", label("events"), Period::month(*month)));
                events(sheet, Period::month(*month));
            }
            Page::Decisions(year) => log(sheet, "decisions", Kind::Decision, *year),
            Page::Lessons(year) => log(sheet, "lessons", Kind::Lesson, *year),
            Page::Relations(month) => {
                sheet.heading(1, format!("{} {}", label("relations"), Period::month(*month)));
                sheet.threads(thread_ends(&graph, Period::month(*month)), |_, _, _| ());
            }
            Page::Diary(day) => diary(sheet, view, *day)?,
            Page::Week(day) => week(sheet, view, *day),
            Page::Attention => attention(sheet, day_of(self.now, view.zone)),
            Page::Briefing => {
                sheet.heading(1, label("briefing"));
                for (name, lines) in briefing.transpose()?.into_iter().flatten() {
                    sheet.section(name);
                    lines.iter().for_each(|line| sheet.item(0, &escape(line)));
                }
                if sheet.lines.is_empty() {
                    sheet.paragraph(label("quiet"));
                }
            }
            Page::Index => index(sheet, pages),
        }
        Ok(std::mem::take(&mut sheet.lines))
    }

    /// Every fact's date links here, which is why the timeline is never archived.
    fn day(&self, sheet: &mut Sheet, day: Date) {
        sheet.heading(2, day);
        let graph = sheet.graph;
        let said = || graph.under(&Handle::Said(day)).filter(|fact| fact.is_committed());
        sheet.facts(said().filter(|fact| fact.kind.is_spoken()));
        let timed = |state: &Arc<Fact>| {
            format!("{} {}", sheet.zone.to_datetime(state.said()).strftime("%H:%M"), escape(&state.text))
        };
        let states: Vec<_> = said().filter(|fact| fact.kind == Kind::State).map(timed).collect();
        if !states.is_empty() {
            sheet.paragraph(format!("> {}", states.join(" ")));
        }
        let diary = Page::Diary(day);
        let home = diary.home(sheet.graph).filter(|_| Theme::Day(day).summary(sheet.graph).is_some());
        if let Some(home) = home.filter(|home| self.place(&diary, home.clone()) == *home) {
            sheet.paragraph(format!("[[{home}|{}]]", self.language.label("dreams")));
        }
    }
}

fn profile(sheet: &mut Sheet, mut facts: Vec<&Arc<Fact>>, theme: Theme) {
    facts.retain(|fact| fact.is_committed() && fact.kind.is_spoken());
    facts.sort_by_key(|fact| std::cmp::Reverse((fact.said(), fact.id)));
    if let Some(summary) = theme.summary(sheet.graph) {
        sheet.section("summary");
        if facts.len() >= SUMMARISED_FROM { sheet.summary(summary) } else { sheet.wording(summary) }
    }
    let section_of = |fact: &Fact| match fact.kind {
        _ if !fact.is_current() => "history",
        Kind::Rule => "rules",
        Kind::Commitment => "commitments",
        Kind::Decision => "decisions",
        Kind::Lesson => "lessons",
        Kind::Event | Kind::Problem | Kind::Change if fact.key.is_none() => "events",
        _ => "current",
    };
    for name in ["current", "rules", "decisions", "commitments", "lessons", "events", "history"] {
        sheet.section(name);
        let mut listed = facts.iter().filter(|fact| section_of(fact) == name);
        for fact in listed.by_ref().take(if name == "current" { MOST_CURRENT } else { MOST_PAST }) {
            sheet.fact(fact);
            sheet.graph.successor(fact.id).into_iter().for_each(|next| sheet.aside("replaced_by", next));
        }
        if let Some(next) = listed.next() {
            sheet.paragraph(sheet.language.phrase("earlier", &[&day_link(day_of(next.said(), sheet.zone))]));
        }
    }
}

fn events(sheet: &mut Sheet, month: Period) {
    let graph = sheet.graph;
    for day in month.days() {
        let facts = graph.under(&Handle::When(day)).chain(graph.under(&Handle::Said(day)));
        let facts = facts.filter(|fact| fact.is_committed() && happened(fact, sheet.zone) == Some(day));
        let by_span = facts.map(|fact| {
            let span = fact.when.filter(|when| when.first == day).unwrap_or(Period::day(day));
            ((std::cmp::Reverse(span.last), fact.said(), fact.id), fact)
        });
        let mut open = None;
        for ((last, ..), fact) in by_span.collect::<BTreeMap<_, _>>() {
            if open.replace(last) != Some(last) {
                sheet.heading(2, span(Period { first: day, last: last.0 }));
            }
            sheet.fact_in_context(fact);
        }
    }
}

fn log(sheet: &mut Sheet, name: &str, kind: Kind, year: i16) {
    sheet.heading(1, format!("{} {year}", sheet.language.label(name)));
    let zone = sheet.zone;
    let facts = sheet.graph.under(&Handle::Kind(kind)).rev().skip_while(|fact| day_of(fact.said(), zone).year() > year);
    let facts = facts.take_while(|fact| day_of(fact.said(), zone).year() == year);
    facts.filter(|fact| fact.is_committed()).for_each(|fact| sheet.fact_in_context(fact));
}

fn index(sheet: &mut Sheet, pages: &BTreeMap<Page, String>) {
    let label = |name| sheet.language.label(name);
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

    sheet.heading(1, sheet.language.label("index"));
    sheet.paragraph(sheet.language.label("editing"));
    sheet.paragraph(first.join(" · "));
    for (folder, links) in folders {
        sheet.section(folder);
        links.chunks(12).for_each(|links| sheet.paragraph(links.join(" · ")));
    }
    if archived > 0 {
        sheet.paragraph(sheet.language.phrase("archived", &[&archived]));
    }
}
