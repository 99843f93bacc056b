//! What each page says. A page with nothing to say has no lines, and is not written.

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::Arc,
};

use jiff::{Timestamp, civil::Date};

use super::{
    markdown::{escape, tame},
    page::{ARCHIVE, FOLDERS, Page, happened},
    sheet::{Sheet, day_link},
};
use crate::{
    Fact, Kind, Lens, Period, Relation, Result, Status, day_of,
    dream::{self, Theme, Warmth, covered, is_of_user, subject_named, thread_ends},
    facts::open_conflicts,
    language::Language,
    shelf::{Handle, View},
    text, why,
};

/// Of a subject's facts, the newest. The timeline has them all.
const MOST_CURRENT: usize = 300;
const MOST_PAST: usize = 60;
/// A shorter page needs no summary, unless a model has worded one.
const SUMMARISED_FROM: usize = 20;
const MOST_RUNS: usize = 12;
const LONGEST_TITLE: usize = 70;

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
                for end in thread_ends(&graph, Period::month(*month)) {
                    sheet.heading(2, title(end));
                    sheet.chain(end);
                }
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

fn title(fact: &Fact) -> String {
    escape(&text::clip(fact.outcome(), LONGEST_TITLE))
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
                sheet.heading(2, Period { first: day, last: last.0 }.to_string().replace('/', " – "));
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

fn diary(sheet: &mut Sheet, view: &View, day: Date) -> Result<()> {
    let (graph, times) = (sheet.graph, Period::day(day).start(view.zone)..Period::day(day).end(view.zone));
    let said: Vec<_> = graph.under(&Handle::Said(day)).filter(|fact| fact.kind.is_spoken()).collect();
    sheet.heading(1, format!("{} {day}", sheet.language.label("dreams")));
    if let Some(summary) = Theme::Day(day).summary(graph) {
        sheet.section("day");
        sheet.summary(summary);
        sheet.paragraph(sheet.language.phrase("whole_day", &[&day_link(day)]));
    }
    sheet.section("runs");
    for run in dream::after_actions(view, times.clone(), MOST_RUNS)?.iter().rev() {
        let clock = view.zone.to_datetime(run.time).strftime("%H:%M");
        sheet.item(0, &format!("{clock} {}", escape(&run.points.join(" "))));
    }
    if sheet.lines.is_empty() {
        return Ok(());
    }
    let count = |status| said.iter().filter(|fact| fact.status == status).count();
    let links = |relation| said.iter().map(|fact| graph.to(fact.id, relation).len()).sum::<usize>();
    let conflicts: usize = said.iter().map(|fact| graph.from(fact.id, Relation::Conflicts).len()).sum();
    let (messages, replaced) = (view.db.count_said(&view.origin_ids()?, times)?, count(Status::Superseded));
    let explained = said.iter().filter(|fact| fact.is_committed() && fact.cause.is_some()).count();
    sheet.section("reflection");
    let figures: [&dyn std::fmt::Display; 6] =
        [&messages, &(count(Status::Current) + replaced), &explained, &replaced, &links(Relation::Causes), &conflicts];
    sheet.paragraph(sheet.language.phrase("health", &figures));
    Ok(())
}

/// Each thread through the thirteen views. A reason that leads nowhere else has no more to it than its own line.
fn week(sheet: &mut Sheet, view: &View, day: Date) {
    let graph = sheet.graph;
    let Some(summary) = Theme::Week(day).summary(graph) else { return };
    sheet.heading(1, sheet.language.phrase("week", &[&day]));
    sheet.wording(summary);
    let is_linked = |end: &&Arc<Fact>| !graph.either_way(end.id, Relation::Causes).is_empty();
    let (threads, reasons): (Vec<_>, Vec<_>) = covered(graph, summary).into_iter().partition(is_linked);
    for end in threads {
        sheet.heading(2, title(end));
        sheet.chain(end);
        for seen in why::views(view, graph, Some(end), sheet.language.label("index")) {
            // The diagram is the whole chain.
            let findings = seen.findings.iter().filter(|_| seen.view != Lens::Chain).take(3).map(|finding| {
                let words = graph
                    .get(finding.fact)
                    .filter(|fact| fact.text == finding.text)
                    .map_or(finding.text.as_str(), |fact| fact.outcome());
                let note = finding.note.as_ref().map(|note| format!(" ({note})")).unwrap_or_default();
                escape(&format!("{}{note}", text::clip(words.trim_end_matches(['.', '。']), LONGEST_TITLE)))
            });
            let findings: Vec<_> = findings.collect();
            if !findings.is_empty() {
                sheet.paragraph(format!("**{}:** {}", seen.title, findings.join("; ")));
            }
        }
    }
    sheet.section("reasons");
    sheet.facts(reasons);
}

fn attention(sheet: &mut Sheet, today: Date) {
    let graph = sheet.graph;
    sheet.heading(1, sheet.language.label("attention"));
    sheet.section("overdue");
    sheet.facts(dream::overdue(graph, today));
    sheet.section("stale");
    for (effect, cause) in dream::stale(graph) {
        sheet.fact(effect);
        sheet.aside("because", cause);
        sheet.aside("replaced_by", graph.latest(cause));
    }
    sheet.section("conflicts");
    for (fact, against) in open_conflicts(graph).into_iter().rev().take(MOST_PAST) {
        // A held claim is on no page of the timeline.
        sheet.fact(against);
        sheet.item(1, &sheet.language.phrase("contradicted", &[&escape(&fact.text)]));
    }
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
