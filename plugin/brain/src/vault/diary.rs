//! The pages that dreams add: a day's diary, a week's threads, and what needs a look.

use std::sync::Arc;

use jiff::civil::Date;

use super::{
    markdown::escape,
    sheet::{Sheet, day_link, gist_of},
};
use crate::{
    Fact, Finding, Lens, Period, Relation, Result, Status,
    dream::{self, Theme, covered},
    facts::open_conflicts,
    shelf::{Handle, View},
    why,
};

const MOST_RUNS: usize = 12;
const MOST_FINDINGS: usize = 3;
const MOST_CONFLICTS: usize = 30;

pub fn diary(sheet: &mut Sheet, view: &View, day: Date) -> Result<()> {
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

pub fn week(sheet: &mut Sheet, view: &View, day: Date) {
    let graph = sheet.graph;
    let Some(summary) = Theme::Week(day).summary(graph) else { return };
    sheet.heading(1, sheet.language.phrase("week", &[&day]));
    sheet.wording(summary);
    sheet.threads(covered(graph, summary), |sheet, end, is_linked| {
        for (titles, findings) in views(sheet, view, end, is_linked) {
            let line = format!("**{}:** {}", titles.join(" / "), escape(&findings));
            if is_linked { sheet.paragraph(line) } else { sheet.item(1, &line) }
        }
    });
}

/// A fact through the thirteen views. Those that agree are joined, and those that only repeat what stands above are left out.
fn views(sheet: &Sheet, view: &View, end: &Arc<Fact>, is_linked: bool) -> Vec<(Vec<String>, String)> {
    let words = |finding: &Finding| {
        let fact = sheet.graph.get(finding.fact).filter(|fact| fact.text == finding.text);
        let words = fact.map_or_else(|| finding.text.clone(), |fact| gist_of(fact));
        match &finding.note {
            Some(note) if finding.fact == end.id && !is_linked => note.clone(),
            Some(note) => format!("{words} — {note}"),
            None => words,
        }
    };
    let adds = |lens: Lens| match lens {
        Lens::Chain | Lens::BothWays => false,
        Lens::Surprises => true,
        Lens::Validity => is_linked || !end.is_current(),
        Lens::Intent => is_linked || end.intent.is_some(),
        _ => is_linked,
    };
    // That a link is causal and strong, the diagram has said.
    let is_news = |finding: &&Finding| {
        finding
            .note
            .as_ref()
            .is_none_or(|note| !["causal", "strong"].iter().any(|name| note.starts_with(sheet.language.label(name))))
    };
    let mut joined: Vec<(Vec<String>, String)> = Vec::new();
    // The views answer in the language of the question.
    for seen in why::views(view, sheet.graph, Some(end), sheet.language.label("index")) {
        let findings =
            seen.findings.iter().filter(is_news).take(MOST_FINDINGS).map(words).collect::<Vec<_>>().join("; ");
        match joined.iter_mut().find(|(_, known)| *known == findings) {
            _ if findings.is_empty() || !adds(seen.view) => {}
            Some((titles, _)) => titles.push(seen.title),
            None => joined.push((vec![seen.title], findings)),
        }
    }
    joined
}

pub fn attention(sheet: &mut Sheet, today: Date) {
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
    for (fact, against) in open_conflicts(graph).into_iter().rev().take(MOST_CONFLICTS) {
        // A held claim is on no page of the timeline.
        sheet.fact(against);
        sheet.item(1, &sheet.language.phrase("contradicted", &[&escape(&fact.text)]));
    }
}
