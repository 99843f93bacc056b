//! Reading what is known.

use anyhow::Result;
use causeway_brain::{Error, FactView, Facts, Kind, List, Status};
use jiff::Timestamp;
use serde_json::json;

use crate::{
    App,
    arguments::{Dates, Words, named},
};

#[derive(clap::Subcommand)]
pub enum Command {
    /// List facts, oldest first
    #[command(
        after_help = "Examples:\n  causeway facts --kind rule\n  causeway facts --status superseded --since 2026-03"
    )]
    Facts {
        #[arg(long, default_value = "current", value_parser = named::<Status>())]
        status: Status,
        #[arg(long, value_parser = named::<Kind>())]
        kind: Option<Kind>,
        #[command(flatten)]
        filter: Filter,
    },
    /// List decisions
    Decided(Filter),
    /// List lessons
    Learned(Filter),
    /// List finished work
    Completed(Filter),
    /// List open commitments
    Next(Filter),
    /// Show the stable facts about each person, company and project
    Profile {
        /// Only this one
        subject: Vec<String>,
    },
    /// Print the current value of a key
    #[command(after_help = "Example:\n  causeway get locker number")]
    Get {
        #[arg(required = true)]
        key: Vec<String>,
    },
    /// Show a message in full, or a fact with its evidence and links
    Show {
        /// The id of a message, a fact or a tool call
        id: String,
    },
    /// Show how something changed, by key, words or id
    #[command(after_help = "Example:\n  causeway history locker number")]
    History(Words),
}

#[derive(clap::Args)]
pub struct Filter {
    /// Only about this person, company or project, or with this tag
    #[arg(long, visible_alias = "tag", value_name = "NAME")]
    subject: Option<String>,
    #[command(flatten)]
    dates: Dates,
    /// Only the newest N
    #[arg(long, short = 'n', value_name = "N")]
    limit: Option<usize>,
}

pub fn show_facts(app: &App, facts: &[FactView]) -> Result<()> {
    let render = app.render()?;
    app.show_list(&json!({"facts": facts}), facts.is_empty(), || render.facts(facts))
}

impl Command {
    pub fn run(self, app: &App) -> Result<()> {
        let (brain, render, caller) = (app.caught_up()?, app.render()?, app.caller());
        let filtered = |Filter { subject, dates: Dates { since, until }, limit }, request: Facts| {
            show_facts(app, &brain.facts(&caller, &Facts { subject, since, until, limit, ..request })?)
        };
        let listed = |filter, list| filtered(filter, Facts { list: Some(list), ..Facts::default() });
        match self {
            Self::Facts { status, kind, filter } => {
                filtered(filter, Facts { status: Some(status), kind, ..Facts::default() })
            }
            Self::Decided(filter) => listed(filter, List::Decided),
            Self::Learned(filter) => listed(filter, List::Learned),
            Self::Completed(filter) => listed(filter, List::Completed),
            Self::Next(filter) => listed(filter, List::Next),
            Self::Profile { subject } => {
                let scenes =
                    brain.profile(&caller, Some(subject.join(" ")).filter(|name| !name.is_empty()).as_deref())?;
                app.show_list(&json!({"scenes": scenes}), scenes.is_empty(), || render.profile(&scenes))
            }
            Self::Get { key } => {
                let key = key.join(" ");
                let facts = brain.facts(&caller, &Facts { key: Some(key.clone()), ..Facts::default() })?;
                if facts.is_empty() {
                    return Err(Error::NotFound(format!("the key {key:?} has no value")).into());
                }
                let values: Vec<_> = facts.iter().map(|fact| fact.value.as_deref().unwrap_or(&fact.text)).collect();
                app.show(&json!({"facts": facts}), || values.join("\n"))
            }
            Self::Show { id } => {
                let item = brain.get(&caller, &id)?;
                app.show(&item, || render.item(&item))
            }
            Self::History(words) => {
                show_facts(app, &brain.history(&caller, &words.read_or_fact(app)?, Timestamp::now())?)
            }
        }
    }
}
