//! What a replay reports, as JSON and as text.

use std::io::{self, Write};

use jiff::{Timestamp, tz::TimeZone};
use serde::Serialize;
use serde_json::Value;

/// How much of a captured message the text form shows, in characters.
const EXCERPT: usize = 160;

#[derive(Serialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum Step {
    Prompt {
        now: Timestamp,
        session: Option<String>,
        sender: Option<String>,
        prompt: String,
        standing: Option<String>,
        /// The text form shows each of its lines once, since the block seldom changes.
        #[serde(skip)]
        newly_standing: Vec<String>,
        anchor: Option<String>,
        ms: f64,
    },
    Capture {
        now: Timestamp,
        session: Option<String>,
        sender: Option<String>,
        captured: Vec<Value>,
        duplicates: u64,
        ms: f64,
    },
    /// Another hook, which had something to say.
    Hook {
        now: Timestamp,
        hook: String,
        reply: Value,
        ms: f64,
    },
    /// What the checks made of a model's reply.
    Review {
        now: Timestamp,
        recorded: bool,
        outcome: Value,
    },
    Tick {
        now: Timestamp,
        ran: Vec<String>,
    },
    Error {
        message: String,
    },
    Summary(Summary),
}

#[derive(Default, Serialize)]
pub struct Summary {
    pub prompts: u64,
    pub anchors: u64,
    pub captured: u64,
    pub duplicates: u64,
    /// Lines for hooks that the library does not handle.
    pub skipped: u64,
    pub errors: u64,
    /// The library's own `status` at the end.
    pub status: Value,
}

impl Summary {
    pub(crate) fn count(&mut self, step: &Step) {
        match step {
            Step::Prompt { anchor, .. } => {
                self.prompts += 1;
                self.anchors += u64::from(anchor.is_some());
            }
            Step::Capture { captured, duplicates, .. } => {
                self.captured += captured.len() as u64;
                self.duplicates += duplicates;
            }
            Step::Error { .. } => self.errors += 1,
            Step::Hook { .. } | Step::Review { .. } | Step::Tick { .. } | Step::Summary(_) => {}
        }
    }
}

impl Step {
    pub fn write_text(&self, zone: &TimeZone, out: &mut impl Write) -> io::Result<()> {
        let local = |now: &Timestamp| now.to_zoned_datetime(zone.clone()).strftime("%a %F %H:%M %Z").to_string();
        match self {
            Self::Prompt { now, session, sender, prompt, newly_standing, anchor, ms, .. } => {
                let from = sender.as_ref().map(|sender| format!(", from {sender}")).unwrap_or_default();
                writeln!(out, "\n{}  {}{from}", local(now), name(session))?;
                quote(out, "> ", prompt)?;
                if !newly_standing.is_empty() {
                    writeln!(out, "  new in the standing block, which every turn is given")?;
                    quote(out, "  | ", &newly_standing.join("\n"))?;
                }
                writeln!(out, "  {} ({ms:.1} ms)", if anchor.is_some() { "anchor" } else { "no anchor" })?;
                quote(out, "  | ", anchor.as_deref().unwrap_or_default())
            }
            Self::Capture { session, captured, duplicates, ms, .. } => {
                let again = if *duplicates > 0 { format!(", {duplicates} already kept") } else { String::new() };
                // Turns of different sessions overlap, so this need not follow its own prompt.
                writeln!(out, "  captured {} in {}{again} ({ms:.1} ms)", captured.len(), name(session))?;
                captured.iter().try_for_each(|message| {
                    let mark = if message["trusted"] == false { " (untrusted)" } else { "" };
                    let line = format!("{}{mark}: {}", field(message, "speaker"), excerpt(field(message, "text")));
                    quote(out, "  + ", &line)
                })
            }
            Self::Hook { hook, reply, ms, .. } => {
                writeln!(out, "  {hook} ({ms:.1} ms): {}", excerpt(&reply.to_string()))
            }
            Self::Review { now, recorded, outcome } => {
                let counts = outcome
                    .as_object()
                    .into_iter()
                    .flatten()
                    .filter(|(_, count)| count.as_u64().is_some_and(|count| count > 0));
                let refused = outcome["refused"].as_array().into_iter().flatten();
                let refused =
                    refused.map(|refusal| format!("refused {}: {}", field(refusal, "entry"), field(refusal, "reason")));
                let notes: Vec<_> = counts
                    .map(|(name, count)| format!("{name} {count}"))
                    .chain(refused)
                    .chain(outcome["failure"].as_str().map(Into::into))
                    .collect();
                let source = if *recorded { "a model's recorded reply" } else { "the model's reply" };
                writeln!(
                    out,
                    "{}  {source}: {}",
                    local(now),
                    if notes.is_empty() { "nothing to keep".into() } else { notes.join(", ") }
                )
            }
            Self::Tick { now, ran } => writeln!(out, "{}  ran: {}", local(now), ran.join(", ")),
            Self::Error { message } => writeln!(out, "error: {message}"),
            Self::Summary(Summary { prompts, anchors, captured, duplicates, skipped, errors, status }) => {
                writeln!(
                    out,
                    "\nPrompts: {prompts}. Anchors: {anchors}. Messages captured: {captured}. Already kept: {duplicates}."
                )?;
                writeln!(out, "Hooks skipped: {skipped}. Errors: {errors}.")?;
                let mut problems = status["problems"].as_array().into_iter().flatten();
                problems.try_for_each(|problem| {
                    writeln!(out, "Status: {} {}", field(problem, "message"), field(problem, "fix"))
                })
            }
        }
    }
}

fn name(session: &Option<String>) -> &str {
    session.as_deref().unwrap_or("an unnamed session")
}

fn field<'a>(object: &'a Value, name: &str) -> &'a str {
    object[name].as_str().unwrap_or_default()
}

/// Control characters are dropped, since a terminal would obey them.
fn quote(out: &mut impl Write, margin: &str, text: &str) -> io::Result<()> {
    text.lines().try_for_each(|line| writeln!(out, "{margin}{}", line.replace(char::is_control, " ")))
}

fn excerpt(text: &str) -> String {
    let mut chars = text.chars().map(|c| if c == '\n' { ' ' } else { c });
    let start: String = chars.by_ref().take(EXCERPT).collect();
    if chars.next().is_some() { start + "…" } else { start }
}
