//! The pages that dreams add: a day's diary, a week's threads, and what needs a look.

use std::{collections::BTreeMap, sync::Arc};

use causeway_core::{Fact, Period, Relation, Result, Status, Theme};
use causeway_recall::{open_conflicts, overdue, stale, views};
use causeway_store::{Lookup, Reader};
use causeway_wire::{Finding, Lens, WhyView};
use jiff::civil::Date;

use super::{
    markdown::escape,
    page_text::{PageText, day_link, gist_of},
};
use crate::run::after_actions;

const MOST_RUNS: usize = 12;
const MOST_FINDINGS: usize = 3;
const MOST_CONFLICTS: usize = 30;

pub fn diary(out: &mut PageText, reader: &Reader, day: Date) -> Result<()> {
    let (graph, times) = (out.graph, Period::day(day).start(reader.zone)..Period::day(day).end(reader.zone));
    let said: Vec<_> = graph.under(&Lookup::Said(day)).collect();
    out.heading(1, format!("{} {day}", out.language.label("dreams")));
    if let Some(summary) = graph.summaries.of(&Theme::Day(day)).next() {
        out.section("day");
        out.summary(summary);
        out.paragraph(out.language.phrase("whole_day", &[&day_link(day)]));
    }
    out.section("runs");
    for run in after_actions(reader, times.clone(), MOST_RUNS)?.iter().rev() {
        let clock = reader.zone.to_datetime(run.time).strftime("%H:%M");
        out.item(0, &format!("{clock} {}", escape(&run.points.join(" "))));
    }
    if out.lines.is_empty() {
        return Ok(());
    }
    let count = |status| said.iter().filter(|fact| fact.status == status).count();
    let links = |relation| said.iter().map(|fact| graph.to(fact.id, relation).len()).sum::<usize>();
    let conflicts: usize = said.iter().map(|fact| graph.from(fact.id, Relation::Conflicts).len()).sum();
    let (messages, replaced) = (reader.count_messages(times)?, count(Status::Superseded));
    let explained = said.iter().filter(|fact| fact.is_committed() && fact.cause.is_some()).count();
    out.section("reflection");
    let figures: [&dyn std::fmt::Display; 6] =
        [&messages, &(count(Status::Current) + replaced), &explained, &replaced, &links(Relation::Causes), &conflicts];
    out.paragraph(out.language.phrase("health", &figures));
    Ok(())
}

pub fn week(out: &mut PageText, reader: &Reader, day: Date) -> Result<()> {
    let graph = out.graph;
    let Some(summary) = graph.summaries.of(&Theme::Week(day)).next() else { return Ok(()) };
    out.heading(1, out.language.phrase("week", &[&day]));
    out.wording(summary);
    let mut seen = BTreeMap::new();
    for end in graph.covered(summary) {
        // The views answer in the language of the question.
        seen.insert(end.id, views(reader, graph, Some(end), out.language.label("index"))?);
    }
    out.threads(graph.covered(summary), |out, end, is_linked| {
        for (titles, findings) in joined(out, &seen[&end.id], end, is_linked) {
            let line = format!("**{}:** {}", titles.join(" / "), escape(&findings));
            if is_linked { out.paragraph(line) } else { out.item(1, &line) }
        }
    });
    Ok(())
}

/// A fact through the thirteen views. Those that agree are joined, and those that only repeat what stands above are left out.
fn joined(out: &PageText, views: &[WhyView], end: &Arc<Fact>, is_linked: bool) -> Vec<(Vec<String>, String)> {
    let words = |finding: &Finding| {
        let fact = out.graph.get(finding.fact).filter(|fact| fact.text == finding.text);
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
            .is_none_or(|note| !["causal", "strong"].iter().any(|name| note.starts_with(out.language.label(name))))
    };
    let mut joined: Vec<(Vec<String>, String)> = Vec::new();
    for seen in views {
        let findings =
            seen.findings.iter().filter(is_news).take(MOST_FINDINGS).map(words).collect::<Vec<_>>().join("; ");
        match joined.iter_mut().find(|(_, known)| *known == findings) {
            _ if findings.is_empty() || !adds(seen.view) => {}
            Some((titles, _)) => titles.push(seen.title.clone()),
            None => joined.push((vec![seen.title.clone()], findings)),
        }
    }
    joined
}

pub fn attention(out: &mut PageText, today: Date) {
    let graph = out.graph;
    out.heading(1, out.language.label("attention"));
    out.section("overdue");
    out.facts(overdue(graph, today));
    out.section("stale");
    for (effect, cause) in stale(graph) {
        out.fact(effect);
        out.aside("because", cause);
        out.aside("replaced_by", graph.latest(cause));
    }
    out.section("conflicts");
    for (fact, against) in open_conflicts(graph).into_iter().rev().take(MOST_CONFLICTS) {
        // A held claim is on no page of the timeline.
        out.fact(against);
        out.item(1, &out.language.phrase("contradicted", &[&escape(&fact.text)]));
    }
}
