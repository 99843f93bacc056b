//! Reading what is known.

use anyhow::Result;
use causeway_core::{Error, Status};
use causeway_wire::{FactList, Facts, Get, History, List, ProfileOf, RecordKind};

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
        #[arg(long, value_parser = named::<RecordKind>())]
        kind: Option<RecordKind>,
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

pub fn show_facts(app: &App, list: &FactList) -> Result<()> {
    let render = app.render()?;
    app.show_list(list, list.facts.is_empty(), || render.facts(&list.facts))
}

impl Command {
    pub fn run(self, app: &App) -> Result<()> {
        app.catch_up()?;
        let render = app.render()?;
        let filtered = |Filter { subject, dates: Dates { since, until }, limit }, request: Facts| {
            show_facts(app, &app.ask(Facts { subject, since, until, limit, ..request })?)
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
                let found = app.ask(ProfileOf { subject: Some(subject.join(" ")).filter(|name| !name.is_empty()) })?;
                app.show_list(&found, found.profiles.is_empty(), || render.profile(&found.profiles))
            }
            Self::Get { key } => {
                let key = key.join(" ");
                let list = app.ask(Facts { key: Some(key.clone()), ..Facts::default() })?;
                if list.facts.is_empty() {
                    return Err(Error::NotFound(format!("the key {key:?} has no value")).into());
                }
                let values: Vec<_> =
                    list.facts.iter().map(|fact| fact.value.as_deref().unwrap_or(&fact.text)).collect();
                app.show(&list, || values.join("\n"))
            }
            Self::Show { id } => {
                let item = app.ask(Get { id })?;
                app.show(&item, || render.item(&item))
            }
            Self::History(words) => show_facts(app, &app.ask(History { query: words.read_or_fact(app)? })?),
        }
    }
}
