//! Kinds of argument that several commands take.

use std::str::FromStr;

use anyhow::{Context, Result};
use causeway::{Host, openclaw::Install};
use causeway_core::{Error, FactId, Language, MessageId, Moment, day_of, text};
use causeway_wire::{Facts, Get};
use clap::builder::{PossibleValuesParser, TypedValueParser};
use jiff::{Timestamp, tz::TimeZone};

use crate::App;

const MOST_LISTED: usize = 10;

/// One of an enum's names, which help and completions then list.
pub fn named<T>() -> impl TypedValueParser<Value = T>
where
    T: strum::VariantNames + FromStr<Err = strum::ParseError> + Clone + Send + Sync + 'static,
{
    PossibleValuesParser::new(T::VARIANTS.iter().copied()).try_map(|name| name.parse::<T>())
}

/// A time in figures, or as people say it, in the user's zone.
pub fn moment(text: &str) -> Result<Moment, String> {
    let spoken = || {
        let zone = Install::find().ok().and_then(|install| {
            Host::settings(&install.plugin_config().to_string(), install.surroundings()).ok()?.0.zone().ok()
        });
        Language::days_named(text, day_of(Timestamp::now(), &zone.unwrap_or_else(TimeZone::system)))
    };
    let refusal = || format!("{text:?} is not a time such as yesterday, \"last week\", 2026-03-02 or 2026-03-02T09:30");
    text.parse().ok().or_else(|| spoken().map(Moment::During)).ok_or_else(refusal)
}

#[derive(clap::Args)]
pub struct Words {
    /// Quotes are optional; - reads standard input
    #[arg(required = true, value_name = "TEXT", allow_negative_numbers = true)]
    words: Vec<String>,
}

impl Words {
    pub fn read(self) -> Result<String> {
        let text = match self.words == ["-"] {
            true => std::io::read_to_string(std::io::stdin()).context("standard input")?,
            false => self.words.join(" "),
        };
        match text.trim_start_matches('\u{feff}').trim() {
            "" => Err(Error::Invalid("the text is empty".into()).into()),
            text => Ok(text.to_owned()),
        }
    }

    /// The words, or a fact's id if they are that of a fact or of its message.
    pub fn read_or_fact(self, app: &App) -> Result<String> {
        let text = self.read()?;
        Ok(if text.parse::<MessageId>().is_ok() { fact(app, &text)?.to_string() } else { text })
    }
}

#[derive(clap::Args)]
pub struct Dates {
    /// From this time on: yesterday, "last week", 2026, 2026-03, 2026-03-02 or 2026-03-02T09:30
    #[arg(long, value_name = "DATE", value_parser = moment)]
    pub since: Option<Moment>,
    /// Up to and including this time
    #[arg(long, value_name = "DATE", value_parser = moment)]
    pub until: Option<Moment>,
}

/// Whether a text has every content word of a request. Nothing is changed unasked on a looser likeness.
fn has_all(found: &str, words: &str) -> bool {
    let wanted = text::gist(words);
    !wanted.is_empty() && wanted.is_subset(&text::gist(found))
}

/// The fact that some words or an id name. Search mostly shows messages, so that of a message with one fact will do.
pub fn fact(app: &App, id: &str) -> Result<FactId> {
    if !["f-", "m-"].iter().any(|start| id.starts_with(start)) {
        app.catch_up()?;
        let mut found = app.ask(Facts::default())?.facts;
        found.retain(|fact| has_all(&fact.text, id));
        return match found.as_slice() {
            [fact] => Ok(fact.id),
            [] => Err(Error::NotFound(format!("no fact that holds has all the words of {id:?}")).into()),
            all => {
                let newest = app.render()?.facts(&all[all.len().saturating_sub(MOST_LISTED)..]);
                Err(Error::Invalid(format!("{} facts have those words; name one:\n{newest}", all.len())).into())
            }
        };
    }
    let item = app.ask(Get { id: id.into() })?;
    match (item.fact, item.history.as_slice()) {
        (Some(fact), _) => Ok(fact.id),
        (None, [fact]) => Ok(fact.id),
        (None, []) => Err(Error::NotFound(format!("no fact rests on {id}")).into()),
        (None, facts) => {
            Err(Error::Invalid(format!("{id} states several facts; name one:\n{}", app.render()?.facts(facts))).into())
        }
    }
}
