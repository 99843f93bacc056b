//! The one rule for what matters beyond the conversation that it was said in.

use crate::{
    entity::SubjectKind,
    fact::{Basis, CONFIDENT, Fact, Kind},
    language::{LEXICON, Language},
    message::Role,
    text,
};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Importance {
    /// Found when it is asked for.
    Detail,
    /// Part of a profile, of its summary and of its page in the vault.
    Lasting,
    /// Also given to the model in every turn.
    Always,
}

/// Why a fact belongs in every turn, the most harmful to miss first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Tier {
    Rule,
    Pin,
    Health,
    /// Who the user is, and who lives with them.
    Identity,
    Taste,
}

/// A longer sentence is more than a plain statement.
const LONGEST_PLAIN: usize = 240;

impl Fact {
    /// None if it is only to be found when it bears on a prompt.
    pub fn tier(&self) -> Option<Tier> {
        if self.is_order() {
            return Some(if self.kind == Kind::Rule { Tier::Rule } else { Tier::Pin });
        }
        let may_stand = match self.weight {
            Some(_) => self.importance() == Importance::Always,
            None => self.is_plain_account(),
        };
        may_stand.then(|| match self.kind {
            _ if Language::of(&self.text).cues.harm.is_match(&text::simplified(&self.text)) => Tier::Health,
            Kind::Preference => Tier::Taste,
            _ if self.weight.is_none() && self.key.is_none() && self.subject.is_none() => Tier::Taste,
            _ => Tier::Identity,
        })
    }

    /// Whether the user says, in so many words, something lasting of themselves or their household.
    fn is_plain_account(&self) -> bool {
        let is_users = self.role == Role::User && LEXICON.is_user(&self.speaker) && self.sender.is_empty();
        let is_timeless = matches!(self.kind, Kind::Fact | Kind::Preference) && self.when.is_none();
        if !is_users
            || self.is_written()
            || !(is_timeless || self.key.is_some())
            || text::width(&self.text) > LONGEST_PLAIN
        {
            return false;
        }
        let (cues, plain) = (&Language::of(&self.text).cues, text::simplified(&self.text));
        cues.own_account.is_match(&plain)
            && (self.key.is_some() || !cues.under_way.is_match(&plain))
            && self.importance() >= Importance::Lasting
    }

    /// Whether its date comes round each year.
    pub fn is_yearly(&self) -> bool {
        Language::of(&self.text).cues.yearly.is_match(&text::simplified(&self.text))
    }

    /// Whether the user has set it as a rule, or pinned it.
    pub fn is_order(&self) -> bool {
        self.pinned || (self.kind == Kind::Rule && (self.role == Role::User || self.basis == Basis::Told))
    }

    /// How much it matters for as long as it holds.
    pub fn importance(&self) -> Importance {
        if self.is_order() {
            return Importance::Always;
        }
        let is_doubtful = self.confidence < CONFIDENT || self.role == Role::Task;
        match self.weight {
            Some(3) if !is_doubtful => return Importance::Always,
            Some(2 | 3) => return Importance::Lasting,
            Some(_) => return Importance::Detail,
            None => {}
        }
        let is_about_project = self.subject.as_ref().is_some_and(|subject| subject.kind != SubjectKind::Person);
        let lasts = match self.kind {
            // An appointment passes, and a birthday does not.
            Kind::Fact if self.when.is_some_and(|when| when.first == when.last) && self.basis != Basis::Told => {
                self.key.as_deref().is_some_and(|key| Language::of(key).cues.unique_key.is_match(key))
                    || is_about_project
            }
            Kind::Fact | Kind::Preference | Kind::Rule => true,
            Kind::Decision | Kind::Lesson | Kind::Commitment => is_about_project,
            Kind::Problem | Kind::Change | Kind::Event => {
                self.value.as_deref().is_some_and(|value| Language::of(value).time_phrases(value).is_empty())
            }
        };
        match lasts && !is_doubtful && !Language::is_passing(&self.text) {
            true => Importance::Lasting,
            false => Importance::Detail,
        }
    }

    /// Whether its text speaks of "the user", as a model's does.
    pub fn names_user(&self) -> bool {
        let own = text::gist(&self.text);
        LEXICON.user_names().split(' ').map(text::gist).any(|name| !name.is_empty() && name.is_subset(&own))
    }

    /// Whether it belongs in the profile of the one human of a private chat, who has no name there.
    pub fn describes_user(&self) -> bool {
        let is_own = self.about.is_empty() || self.weight == Some(3) || self.names_user();
        self.subject.is_none() && LEXICON.is_user(&self.speaker) && self.importance() >= Importance::Lasting && is_own
    }
}
