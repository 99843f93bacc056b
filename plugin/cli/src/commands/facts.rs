//! Reading what is known.

use anyhow::Result;
use causeway_core::{Error, FactId, Status};
use causeway_wire::{
    EntityList, FactList, Facts, Get, GetAgenda, History, List, ListChanges, ListEntities, MergeEntities, PartEntity,
    ProfileOf, RecordKind, RenameEntity,
};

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
    /// List what is coming, what is overdue, and the open to-dos
    Agenda,
    /// List what was lately learned, replaced or closed
    Changes {
        /// From this time on: yesterday, "last week" or 2026-03-02
        #[arg(long, value_name = "DATE", value_parser = crate::arguments::moment)]
        since: Option<causeway_core::Moment>,
        /// How many [default: 20]
        #[arg(long, short = 'n', value_name = "N")]
        limit: Option<usize>,
    },
    /// List the people, pets, projects, places and things that facts are about
    Entities,
    /// Make one entity another name of a second
    #[command(after_help = "Example:\n  causeway merge mum Carol")]
    Merge { name: String, into: String },
    /// Give an entity another name; the old one stays as an alias
    Rename { name: String, to: String },
    /// Make an entity of its own of an alias, or of some facts about a namesake
    #[command(after_help = "Examples:\n  causeway part \"my boss\"\n  causeway part Sam f-0123456789abcd")]
    Part { name: String, facts: Vec<FactId> },
    /// Show the lasting facts about each person, pet, project, place and thing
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
    /// Only about this person or thing, by any of its names, or with this tag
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
        let entities =
            |list: EntityList| app.show_list(&list, list.entities.is_empty(), || render.entities(&list.entities));
        match self {
            Self::Facts { status, kind, filter } => {
                filtered(filter, Facts { status: Some(status), kind, ..Facts::default() })
            }
            Self::Decided(filter) => listed(filter, List::Decided),
            Self::Learned(filter) => listed(filter, List::Learned),
            Self::Completed(filter) => listed(filter, List::Completed),
            Self::Next(filter) => listed(filter, List::Next),
            Self::Agenda => {
                let agenda = app.ask(GetAgenda {})?;
                app.show_list(&agenda, agenda.items.is_empty(), || render.agenda(&agenda.items))
            }
            Self::Changes { since, limit } => {
                let list = app.ask(ListChanges { since, limit })?;
                app.show_list(&list, list.changes.is_empty(), || render.changes(&list.changes))
            }
            Self::Rename { name, to } => entities(app.ask(RenameEntity { name, to })?),
            Self::Entities => entities(app.ask(ListEntities {})?),
            Self::Merge { name, into } => entities(app.ask(MergeEntities { name, into })?),
            Self::Part { name, facts } => entities(app.ask(PartEntity { name, facts })?),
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
