//! Counts and problems.

use causeway_core::Status;
use causeway_wire::{Backlog, FileStatus, Problem, Report, Spending, Vitals};
use jiff::tz::TimeZone;

use super::{Render, counted, indented, lines, paragraphs, table};

/// The counts that are not zero, each with its words.
fn some_of(counts: impl IntoIterator<Item = (usize, impl std::fmt::Display)>) -> Option<String> {
    let parts: Vec<_> =
        counts.into_iter().filter(|(count, _)| *count > 0).map(|(count, what)| format!("{count} {what}")).collect();
    (!parts.is_empty()).then(|| parts.join(", "))
}

fn whole(whole: &FileStatus, zone: &TimeZone) -> Vec<(&'static str, String)> {
    let Backlog { embed, extract, review, unreviewed, unsaved } = whole.backlog;
    let backlog = some_of([
        (unsaved, "to save"),
        (embed, "to index"),
        (extract, "to read for facts"),
        (review.saturating_sub(whole.review.past.reading), "for the model to read"),
        (whole.review.past.reading, "of the past for the model to read"),
        (unreviewed, "for `causeway review run`"),
    ]);
    let Spending { enabled, tokens_today, daily_tokens, refused, .. } = &whole.review;
    let refused = some_of([(refused.values().sum::<u64>() as usize, "of its proposals refused so far")]);
    let refused = refused.map(|refused| format!("; {refused}")).unwrap_or_default();
    let spent = format!("{tokens_today} of {daily_tokens} tokens used today{refused}");
    vec![
        ("Review", if *enabled { spent } else { "off".into() }),
        (
            "Recall",
            if whole.semantic {
                format!("by words and meaning, with {}", whole.model)
            } else {
                "by words alone".into()
            },
        ),
        (
            "Last saved turn",
            whole.last_capture.map_or("never".into(), |time| zone.to_datetime(time).strftime("%F %H:%M").to_string()),
        ),
        ("Waiting", backlog.unwrap_or("nothing".into())),
        (
            "File",
            format!(
                "{} ({:.1} MB, {})",
                whole.path.display(),
                whole.bytes as f64 / 1e6,
                counted(whole.backups, "backup")
            ),
        ),
    ]
}

fn vitals(vitals: &Vitals, zone: &TimeZone) -> Vec<(&'static str, String)> {
    let Vitals { temperature, growth, lessons, dreams, working_state, vault } = vitals;
    let clock = |time| zone.to_datetime(time).strftime("%F %H:%M").to_string();
    let grown = ["day", "week", "month"].map(|span| format!("{} in a {span}", growth[span].messages));
    let mut rows = vec![
        ("Lessons", lessons.to_string()),
        (
            "Last used",
            format!("{} this week, {} this month, {} before that", temperature.hot, temperature.warm, temperature.cold),
        ),
        ("New messages", grown.join(", ")),
    ];
    for (name, dream) in ["Nightly dream", "Weekly dream"].into_iter().zip(dreams.values()) {
        let (last, next) = (dream.last.map_or("never".into(), clock), dream.next.map_or("off".into(), clock));
        rows.push((name, format!("last {last}, next {next}")));
    }
    let states: Vec<_> = working_state.iter().map(|state| state.to_string().replace('_', " ")).collect();
    rows.extend((!states.is_empty()).then(|| ("Agent's runs", states.join(", "))));
    rows.extend(vault.iter().map(|path| ("Vault", path.display().to_string())));
    rows
}

impl Render<'_> {
    pub fn status(&self, report: &Report) -> String {
        let others = report.facts_by_status.iter().filter(|(status, _)| **status != Status::Current);
        let others = some_of(others.map(|(status, count)| (*count, status))).map(|others| format!(", {others}"));
        let mut rows = vec![
            ("Memory of", report.audience.clone()),
            ("Messages", report.messages.to_string()),
            ("Facts", format!("{} current{}", report.facts, others.unwrap_or_default())),
            ("Links", report.links.to_string()),
        ];
        rows.extend(report.whole.iter().flat_map(|whole| vitals(&whole.vitals, self.zone)));
        rows.extend(report.whole.iter().flat_map(|all| whole(all, self.zone)));
        // A chat's font does not line columns up.
        let counts =
            if self.is_chat { lines(rows.iter().map(|(name, value)| format!("{name}: {value}"))) } else { table(rows) };
        paragraphs([counts, problems(&report.problems)])
    }
}

/// Each problem with its fix, and advice after them.
pub fn problems(problems: &[Problem]) -> String {
    let group = |(title, advisory)| {
        let entries = problems.iter().filter(|problem| problem.advisory == advisory);
        let entries = lines(
            entries.map(|problem| format!("• {}\n{}", problem.message, indented(&format!("Fix: {}", problem.fix)))),
        );
        (!entries.is_empty()).then(|| format!("{title}:\n{entries}"))
    };
    let verdict = if problems.is_empty() { "No problems." } else { "No problems that stop memory." };
    let all_well = problems
        .iter()
        .all(|problem| problem.advisory && problem.code != "plugin_not_installed")
        .then(|| verdict.to_owned());
    paragraphs(all_well.into_iter().chain([("Problems", false), ("Advice", true)].into_iter().filter_map(group)))
}
