//! The agenda, and what has changed.

use causeway_core::{Author, day_of};
use causeway_wire::{AgendaItem, Change, FactView, RecordKind};

use super::{Render, lines};

impl Render<'_> {
    /// With no date, for a list of what holds now. `speaker` may be empty.
    pub(crate) fn bare_fact(&self, fact: &FactView, speaker: &str) -> String {
        let until = fact.until.map(|until| self.language.phrase("until", &[&until]));
        let remarks: Vec<_> = fact.pinned.then(|| self.label("pinned").to_owned()).into_iter().chain(until).collect();
        let speaker = if speaker.is_empty() { String::new() } else { format!("{}: ", self.words(speaker)) };
        let remarks = if remarks.is_empty() { String::new() } else { format!(" [{}]", remarks.join("; ")) };
        format!("{speaker}{}{remarks}", self.words(&fact.text))
    }

    pub(crate) fn agenda_line(&self, AgendaItem { on, is_overdue, fact }: &AgendaItem) -> String {
        let phrase = match fact.kind {
            _ if *is_overdue => "was_due",
            RecordKind::Commitment => "due",
            _ => "on_day",
        };
        let date = on.map(|on| self.language.phrase(phrase, &[&on]));
        self.bare_fact(fact, "") + &date.map(|date| format!(" ({date})")).unwrap_or_default()
    }

    pub fn agenda(&self, items: &[AgendaItem]) -> String {
        self.list(items.iter().map(|item| self.entry(item.fact.id, self.agenda_line(item))))
    }

    pub(crate) fn change(&self, change: &Change) -> String {
        let Change { time, author, what, fact, replaced, quotes, is_undone, .. } = change;
        // In a group, "you" would be whoever reads it.
        let author =
            if *author == Author::User && !fact.sender.is_empty() { "member".into() } else { author.to_string() };
        let [what_label, author] =
            [format!("change_{what}"), format!("by_{author}")].map(|name| self.label(&name).to_owned());

        let notes = [day_of(*time, self.zone).to_string(), author]
            .into_iter()
            .chain(is_undone.then(|| self.label("was_undone").into()));
        let first = format!("{what_label} ({}): {}", Vec::from_iter(notes).join(", "), self.words(&fact.text));
        let old = replaced.iter().map(|old| format!("   {}: {}", self.label("in_place_of"), self.words(&old.text)));
        lines(
            [first]
                .into_iter()
                .chain(old)
                .chain(self.quoted(quotes).map(|quotes| format!("   {}", self.words(&quotes)))),
        )
    }

    /// Each under its number in the log.
    pub fn changes(&self, changes: &[Change]) -> String {
        self.list(changes.iter().map(|change| self.entry(change.number, self.change(change))))
    }

    pub fn undone(&self, change: &Change) -> String {
        self.section(self.label("undone"), &self.change(change))
    }
}
