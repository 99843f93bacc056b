//! What a dream makes of several facts. It claims nothing of its own, and goes when one of them does.

use jiff::civil::Date;

use crate::{fact::Subject, id::FactId, period::Period};

/// What a summary is of.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Theme {
    Day(Date),
    /// The causal threads of the week that starts on this day.
    Week(Date),
    /// A person, company, project or thing, by its folded name.
    Topic(String),
    Agent(String),
    /// The one human of a private chat, who has no name there.
    User,
}

impl Theme {
    pub fn key(&self) -> String {
        match self {
            Self::Day(day) => format!("day:{day}"),
            Self::Week(day) => format!("week:{day}"),
            Self::Topic(name) => format!("topic:{name}"),
            Self::Agent(name) => format!("agent:{name}"),
            Self::User => "profile:user".into(),
        }
    }

    pub fn of_key(key: &str) -> Option<Self> {
        match key.split_once(':')? {
            ("day", day) => day.parse().ok().map(Self::Day),
            ("week", day) => day.parse().ok().map(Self::Week),
            ("topic", name) => Some(Self::Topic(name.into())),
            ("agent", name) => Some(Self::Agent(name.into())),
            ("profile", _) => Some(Self::User),
            _ => None,
        }
    }

    pub fn period(&self) -> Option<Period> {
        match *self {
            Self::Day(day) => Some(Period::day(day)),
            Self::Week(day) => Some(Period::week(day)),
            _ => None,
        }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Summary {
    /// Of the same form as a fact's, since the methods list both.
    pub id: FactId,
    pub theme: Theme,
    /// A topic's name, as it was spelled.
    pub title: Option<String>,
    /// Whom a topic names.
    pub subject: Option<Subject>,
    pub text: String,
    /// The text is a model's, and no longer the facts' own words.
    pub is_reworded: bool,
    /// A model has read it.
    pub is_approved: bool,
    /// Oldest first, and never empty.
    pub covers: Vec<FactId>,
}

impl Summary {
    /// All of its text, to be masked.
    pub fn texts_mut(&mut self) -> impl Iterator<Item = &mut String> {
        let Self { theme, title, subject, text, id: _, is_reworded: _, is_approved: _, covers: _ } = self;
        let topic = if let Theme::Topic(name) = theme { Some(name) } else { None };
        [text].into_iter().chain(title).chain(topic).chain(subject.iter_mut().map(|subject| &mut subject.name))
    }
}
