//! Answers to prompts that want all of a kind, which no ranking by likeness gives.

use std::{cmp::Reverse, collections::BTreeMap, sync::Arc};

use causeway_core::{Fact, Importance, Kind, Language, Period, Result, Role, Tense, day_of, text};
use causeway_store::{IndexEntry, Lookup};
use causeway_wire::Section;
use jiff::{ToSpan, civil::Date};

use super::compose::Composer;
use crate::{
    attention::agenda,
    query::{Listing, Stance},
};

/// More than fit.
const MOST_LISTED: usize = 120;
const MOST_UPCOMING: usize = 20;
const MOST_SEARCHED_FOR_DATES: usize = 400;
const LATEST_MESSAGES: usize = 12;
/// The facts of an entity that a prompt only mentions.
const MOST_IN_PASSING: usize = 6;
/// A longer period is read from its end.
const MOST_DAYS: usize = 1100;
/// A message's worth grows with its terms up to here.
const FULL_LENGTH: u32 = 20;

fn is_talk(entry: &IndexEntry) -> bool {
    entry.trusted && !entry.parts.is_empty() && matches!(entry.role, Role::User | Role::Assistant)
}

impl<'a> Composer<'a> {
    /// Where there are hits too, it leaves them half of the room.
    pub fn add_listing(&mut self, has_hits: bool) -> Result<()> {
        let (today, period) = (self.wording.today(), self.query.period);
        let kept = self.page.set_aside(if has_hits { self.page.room() / 2 } else { 0 });
        let ahead = period
            .map_or(Period { first: today, last: Date::MAX }, |days| Period { first: days.first.max(today), ..days });
        match (self.query.listing, period) {
            (Some(Listing::OpenWork), _) => self.add_open_work(),
            (Some(Listing::Upcoming), _) => {
                self.add_agenda(ahead);
                self.add_unread_dates(ahead)?;
            }
            (Some(Listing::Period), Some(period)) => {
                self.add_agenda(ahead);
                if period.last > today {
                    self.add_unread_dates(ahead)?;
                }
                self.add_period(period)?;
            }
            (Some(Listing::Latest), _) => self.add_latest()?,
            (Some(Listing::Profile), _) => self.add_profile(),
            _ => {}
        }
        self.page.give_back(kept);
        Ok(())
    }

    /// "What did we ship in April?" names too little for likeness to find it all.
    pub fn add_period_beside(&mut self) -> Result<()> {
        let query = self.query;
        let is_vague = query.listing.is_none()
            && query.is_question
            && query.stance == Stance::Personal
            && query.subject.len() == 1;
        query
            .period
            .filter(|days| is_vague && days.first <= self.wording.today())
            .map_or(Ok(()), |days| self.add_period(days))
    }

    fn add_all(&mut self, facts: impl IntoIterator<Item = &'a Arc<Fact>>) {
        facts.into_iter().take(MOST_LISTED).for_each(|fact| self.add_fact(fact));
    }

    fn add_open_work(&mut self) {
        let (today, period) = (self.wording.today(), self.query.period);
        let is_asked_for = |fact: &&Arc<Fact>| {
            fact.holds_on(today) && Option::zip(period, fact.when).is_none_or(|(asked, due)| due.first <= asked.last)
        };
        self.add_all(self.graph.current(Kind::Commitment).rev().filter(is_asked_for));
    }

    fn add_agenda(&mut self, days: Period) {
        let dated = if days.first <= days.last { agenda(self.graph, days, self.reader.zone) } else { Vec::new() };
        for (order, (when, fact)) in (0..).zip(dated).take(MOST_UPCOMING) {
            if self.may_show(fact) && !self.shown.contains(&fact.id) {
                self.add(
                    Section::Upcoming,
                    format!("On {when}, from {}", self.wording.text(fact)),
                    &[fact],
                    None,
                    order,
                );
            }
        }
    }

    /// The latest prompts that name one of those days, where no model has read them yet. The grammar misses most.
    fn add_unread_dates(&mut self, days: Period) -> Result<()> {
        let read = self.graph.under(&Lookup::Written).next_back().map_or(i64::MIN, |fact| fact.said().as_millisecond());
        let is_unread =
            |(_, entry): &(u32, &IndexEntry)| is_talk(entry) && entry.role == Role::User && entry.time > read;
        let unread: Vec<_> = self.latest(MOST_SEARCHED_FOR_DATES).filter(is_unread).collect();
        for (at, entry) in unread {
            let Some(message) = self.reader.message(entry.id)? else { continue };
            let words = text::simplified(text::head(&message.text, 500));
            let (language, said) = (Language::of(&words), day_of(message.time, self.reader.zone));
            // "On May 3", said in June, is more likely past than eleven months off.
            let is_near = |when: &Period| when.first <= said.saturating_add(6.months());
            let when = language.date(&words, said, Tense::Future).map(|(when, _)| when).filter(is_near);
            if when.is_some_and(|when| when.first > said && when.last >= days.first && when.first <= days.last) {
                self.add_passage(at, None, 0, false)?;
            }
        }
        Ok(())
    }

    /// Newest first.
    fn latest(&self, most: usize) -> impl Iterator<Item = (u32, &'a IndexEntry)> + use<'a> {
        let (index, now) = (self.index, self.wording.now.as_millisecond());
        let said = (0..).zip(&index.entries).filter(|(_, entry)| is_talk(entry) && entry.time <= now);
        let mut said: Vec<_> = said.map(|(at, entry)| Reverse((entry.time, at))).collect();
        if most < said.len() {
            said.select_nth_unstable(most);
            said.truncate(most);
        }
        said.sort_unstable();
        said.into_iter().map(move |Reverse((_, at))| (at, index.entry(at)))
    }

    /// What a model wrote of those days, then what the user said, and last what they were told.
    fn add_period(&mut self, period: Period) -> Result<()> {
        let (graph, zone) = (self.graph, self.reader.zone);
        let days =
            std::iter::successors(Some(period.last), |day| day.yesterday().ok()).take_while(|&day| day >= period.first);
        let of_day =
            |day| [Lookup::When(day), Lookup::Said(day), Lookup::Closed(day)].map(|lookup| graph.under(&lookup));
        let is_later =
            |fact: &Fact| fact.said() >= period.end(zone) && fact.when.is_some_and(|when| when.last <= period.last);
        let facts = days.take(MOST_DAYS).flat_map(of_day).flatten().filter(|fact| fact.is_written() || is_later(fact));
        let mut facts: Vec<_> = facts.collect();
        let matters = |fact: &Fact| {
            fact.weight.unwrap_or(1) + u8::from(!matches!(fact.kind, Kind::Fact | Kind::Preference | Kind::Rule))
        };
        facts.sort_by_key(|fact| Reverse(matters(fact)));
        self.add_all(facts);

        let times = period.start(zone).as_millisecond()..period.end(zone).as_millisecond();
        let said = (0..).zip(&self.index.entries).filter(|(_, entry)| times.contains(&entry.time) && is_talk(entry));
        let worth = |(at, entry): (u32, &IndexEntry)| {
            let states = graph.under(&Lookup::Message(entry.id)).any(|fact| fact.is_committed());
            let terms = self.index.passages(at).map(|part| part.terms).sum::<u32>().min(FULL_LENGTH);
            (entry.role != Role::User, Reverse((states, !entry.asks, terms, entry.time)), entry.episode, at)
        };
        let mut said: Vec<_> = said.map(worth).collect();
        said.sort_unstable();
        // The conversations take turns, so that one busy day does not stand for the month.
        let mut turns = BTreeMap::new();
        let mut turn = |key| *turns.entry(key).and_modify(|count| *count += 1).or_insert(0);
        let mut said: Vec<_> = said
            .into_iter()
            .map(|(is_reply, Reverse((states, ..)), episode, at)| ((is_reply, !states, turn((is_reply, episode))), at))
            .collect();
        said.sort_by_key(|&(order, _)| order);
        said.into_iter().take(MOST_LISTED).try_for_each(|(_, entry)| self.add_passage(entry, None, 0, false))
    }

    fn add_latest(&mut self) -> Result<()> {
        // A note has no neighbours, and is no conversation.
        let is_said = |&(at, _): &(u32, _)| self.index.neighbours(at).iter().any(Option::is_some);
        let latest: Vec<_> = self.latest(MOST_LISTED).filter(is_said).take(LATEST_MESSAGES).collect();
        latest.into_iter().try_for_each(|(entry, _)| self.add_passage(entry, None, 0, false))
    }

    /// The standing block has the first of it.
    fn add_profile(&mut self) {
        let is_due = |fact: &&Arc<Fact>| {
            fact.holds_on(self.wording.today())
                && !self.known.standing.contains(&fact.id)
                && (fact.tier().is_some() || fact.describes_user())
        };
        let mut facts: Vec<_> = self.graph.all().filter(is_due).collect();
        facts.sort_by_cached_key(|fact| (fact.tier().is_none(), fact.tier(), Reverse((fact.said(), fact.id))));
        self.add_all(facts);
    }

    /// All that is known of someone who is asked about, and what matters most of one who is only named.
    pub fn add_entities(&mut self) {
        let (graph, query, today) = (self.graph, self.query, self.wording.today());
        let names = query.entities.iter().flat_map(|entity| entity.aliases.iter().chain([&entity.name]));
        let is_asked = query.subject.is_subset(&names.flat_map(|name| text::gist(name)).collect());
        for entity in query.entities.iter().filter(|entity| is_asked || entity.kind.is_alive()) {
            let all = graph.under(&Lookup::Entity(entity.id)).rev().take(MOST_LISTED * 4);
            let mut facts: Vec<_> = all
                .filter(|fact| fact.holds_on(today) && (is_asked || fact.importance() >= Importance::Lasting))
                .collect();
            facts.sort_by_key(|fact| Reverse(fact.weight));
            facts.truncate(if is_asked { MOST_LISTED } else { MOST_IN_PASSING });
            self.add_all(facts);
        }
    }
}
