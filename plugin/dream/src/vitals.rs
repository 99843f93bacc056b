//! The dreams' part of `status`.

use causeway_core::{Kind, MONTH, Result, WEEK, ago};
use causeway_store::{Reader, Store, WholeReader};
use causeway_wire::{Dream, Growth, LastDream, Vitals};
use jiff::{SignedDuration, Timestamp};
use strum::VariantArray;

use crate::{
    schedule::{Mark, Schedule},
    state::Working,
    temperature::measure,
    vault::own_vault,
};

pub fn vitals(store: &Store, whole: &WholeReader, reader: &Reader, now: Timestamp) -> Result<Vitals> {
    let growth = |(name, span)| {
        let since = ago(now, span);
        let facts = reader.graph()?.all().filter(|fact| fact.is_committed() && fact.said() >= since).count();
        Ok((name, Growth { messages: reader.count_messages(since..Timestamp::MAX)?, facts }))
    };
    let schedule = Schedule::new(&store.config.dreams)?;
    let last = |&dream: &Dream| {
        let mark = Mark::of(whole, dream)?;
        let next = schedule.next(dream, mark.map_or(now, |mark| mark.time), &store.zone);
        let last = mark.filter(|mark| mark.dreamt).map(|mark| mark.time);
        Ok((dream, LastDream { last, next: next.filter(|_| store.config.dreams.enabled) }))
    };
    let spans = [("day", SignedDuration::from_hours(24)), ("week", WEEK), ("month", MONTH)];
    let lessons = reader.graph()?.current(Kind::Lesson).count();
    Ok(Vitals {
        temperature: measure(reader, now)?,
        growth: spans.into_iter().map(growth).collect::<Result<_>>()?,
        dreams: Dream::VARIANTS.iter().map(last).collect::<Result<_>>()?,
        working_state: Working::states(reader)?,
        vault: own_vault(store, reader.scope),
        lessons,
    })
}
