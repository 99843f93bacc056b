//! Asking memory a question.

use anyhow::Result;
use causeway_core::{Caller, Moment};
use causeway_wire::{Fusion, Lens, Preview, Search, Signal, Think, Why};

use crate::{
    App,
    arguments::{Dates, Words, named},
    terminal,
};

#[derive(clap::Subcommand)]
pub enum Command {
    /// Find messages and facts, best first
    #[command(after_help = "Examples:
  causeway search when does the lease end
  causeway search database --kind decision --since 2026-03
  causeway search where I live --as-of 2025-12-31
  causeway search 发票 --explain")]
    Search(SearchArguments),
    /// Explain something by its causes and effects, in thirteen views
    #[command(
        after_help = "Examples:\n  causeway why the launch slipped\n  causeway why f-0123456789abcd --view chain"
    )]
    Why {
        #[command(flatten)]
        words: Words,
        /// Show only these views
        #[arg(long, value_delimiter = ',', value_parser = named::<Lens>())]
        view: Vec<Lens>,
    },
    /// Show the memory that a prompt would get
    #[command(after_help = "Example:\n  causeway anchor \"Book me a table for Friday\"")]
    Anchor {
        #[command(flatten)]
        words: Words,
        /// The prompt before it, for a follow-up
        #[arg(long, value_name = "TEXT")]
        after: Option<String>,
        /// The repository being worked in, by the host's key for it
        #[arg(long, value_name = "KEY")]
        project: Vec<String>,
    },
    /// Trace one recall, step by step
    #[command(after_help = "Example:\n  causeway think why did we drop Redis")]
    Think(Words),
}

#[derive(clap::Args)]
pub struct SearchArguments {
    #[command(flatten)]
    words: Words,
    /// The most hits to show
    #[arg(long, short = 'n', value_name = "N", default_value_t = 10, value_parser = clap::value_parser!(u16).range(1..=1000))]
    limit: u16,
    /// message, fact, or a kind of fact such as decision
    #[arg(long)]
    kind: Option<String>,
    /// Only facts with this tag
    #[arg(long)]
    tag: Option<String>,
    /// Only about this person, company or project
    #[arg(long, value_name = "NAME")]
    subject: Option<String>,
    #[command(flatten)]
    dates: Dates,
    /// Answer as memory stood at this time
    #[arg(long, value_name = "DATE", value_parser = crate::arguments::moment)]
    as_of: Option<Moment>,
    /// Show what each signal gave to each score
    #[arg(long)]
    explain: bool,
    #[command(flatten)]
    ranking: Ranking,
}

#[derive(clap::Args)]
pub struct Ranking {
    /// Switch these signals off
    #[arg(long, value_name = "SIGNAL", value_delimiter = ',', value_parser = named::<Signal>())]
    pub without: Vec<Signal>,
    /// Add standardised scores, or use reciprocal rank fusion
    #[arg(long, default_value = "scores", value_parser = named::<Fusion>())]
    pub fusion: Fusion,
}

impl Command {
    pub fn run(self, app: &App) -> Result<()> {
        app.catch_up()?;
        let render = app.render()?;
        match self {
            Self::Search(SearchArguments { words, limit, kind, tag, subject, dates, as_of, explain, ranking }) => {
                let (Dates { since, until }, Ranking { without, fusion }) = (dates, ranking);
                let (query, limit, agent) = (words.read()?, Some(limit.into()), app.agent.clone());
                let search = Search {
                    query,
                    limit,
                    kind,
                    tag,
                    subject,
                    agent,
                    since,
                    until,
                    as_of,
                    explain,
                    without,
                    fusion,
                    is_strict: false,
                    needs_match: false,
                };
                let found = app.ask(search)?;
                app.show_list(&found, found.hits.is_empty(), || render.hits(&found.hits))
            }
            Self::Why { words, view } => {
                let mut explanation = app.ask(Why { query: words.read_or_fact(app)? })?;
                explanation.views.retain(|found| view.is_empty() || view.contains(&found.view));
                if explanation.fact.is_none() {
                    terminal::remark("No fact matches that. `causeway search` may still find messages about it.");
                }
                app.show(&explanation, || render.explanation(&explanation))
            }
            Self::Anchor { words, after, project } => {
                let request = Preview { prompt: words.read()?, previous: after, standing: false };
                let anchor = app.ask_as(&Caller { projects: project, ..app.caller() }, request)?;
                if anchor.text.is_empty() && !app.json {
                    terminal::remark("This prompt would get no anchor. `causeway think` shows why.");
                }
                app.show(&anchor, || anchor.text.clone())
            }
            Self::Think(words) => {
                let thought = app.ask(Think { query: words.read()? })?;
                app.show(&thought, || render.thought(&thought))
            }
        }
    }
}
