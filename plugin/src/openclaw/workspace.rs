//! OpenClaw's workspace: which files are notes, which it loads itself, and which it generates.

use causeway_core::{Caller, Config, WorkspaceLayout};
use causeway_wire::Problem;
use once_cell::sync::Lazy;
use regex::Regex;

/// OpenClaw puts all of MEMORY.md in every prompt.
const LARGEST_MEMORY_FILE: u64 = 5 * 1024;

/// The passages that dreaming writes into other notes.
static DREAMT: Lazy<Regex> = Lazy::new(|| {
    let marked = r"(?s:<!--\s*[a-z]+:dreaming:[a-z-]+:start\s*-->.*?(?:<!--\s*[a-z]+:dreaming:[a-z-]+:end\s*-->|\z))";
    Regex::new(&format!(
        r"{marked}|(?m:^#+ Promoted From Short-Term Memory.*)|<!--\s*[a-z]+-memory-promotion:.*-->\s*\n.*"
    ))
    .expect("it is a constant")
});

/// The copy of a transcript has lost who was speaking, and to whom.
static TRANSCRIPT: Lazy<Regex> =
    Lazy::new(|| Regex::new(r"(?s)\A\s*# Session:.*\*\*Session Key\*\*").expect("it is a constant"));

const TEMPLATE: &[&str] = &[
    "Store stable user preferences and profile facts",
    "Use one directive per entry",
    "```md\n<!-- observed: YYYY-MM-DD",
    "Begin each directive with an imperative",
    "Record the observation date and either",
    "When a preference changes, mark the old entry",
    "Keep stable communication style, relationships",
    "Save this file at the workspace root",
    "Replace the example below with a real directive",
    "Prefer ...",
    "[Agent workspace](",
    "Learn about the person you're helping",
    "Pronouns: _(optional)",
    "Pronouns: *(optional)",
    "(What do they care about?",
    "The more you know, the better you can help",
];

pub(super) fn layout() -> WorkspaceLayout {
    WorkspaceLayout {
        marks: &["AGENTS.md", "SOUL.md"],
        always_loaded: &["AGENTS.md", "SOUL.md", "IDENTITY.md", "USER.md", "MEMORY.md"],
        notes: &["MEMORY.md", "memory.md", "USER.md", "memory", "self-improving", "proactivity", ".learnings"],
        about_agent: Some("SOUL.md"),
        about_user: Some("USER.md"),
        template: TEMPLATE,
        generated: &["dreams.md", "memory/dreaming", ".dreams"],
        generated_note: Some(&TRANSCRIPT),
        generated_text: Some(&DREAMT),
    }
}

pub(crate) fn heavy_memory_file(config: &Config, caller: &Caller) -> Option<Problem> {
    let size = config.workspace_of(&config.scope(&caller.origin))?.join("MEMORY.md").metadata().ok()?.len();
    let message =
        format!("MEMORY.md has grown to {:.1} KB, and all of it goes into every prompt", size as f64 / 1024.0);
    let fix = "Keep it under 5 KB: move details to notes in the workspace's memory folder, which Causeway recalls when they matter.";
    (size > LARGEST_MEMORY_FILE).then(|| Problem::new("memory_md_size", message, fix).advisory())
}
