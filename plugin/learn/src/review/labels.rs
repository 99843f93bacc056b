//! The short ids by which a job and its reply name messages and facts.

use std::ops::Range;

use causeway_core::{FactId, MessageId, Result};
use causeway_store::Reader;
use serde_json::Value;

use super::job::JobContent;

const DIGITS: usize = 14;
const FEWEST_DIGITS: usize = 4;

pub enum Labels<'a> {
    /// `m1`, `f1` and `k1`, which small models can copy. They are places in a job that is kept until its reply comes.
    Places(&'a JobContent),
    /// The start of each id, which needs no job. These are the ids of all the scope's facts, sorted.
    Starts(Vec<i64>),
}

/// The ids that start with these hex digits.
fn starting(digits: &str) -> Option<Range<i64>> {
    let shift = 4 * DIGITS.checked_sub(digits.len()).filter(|_| digits.len() >= FEWEST_DIGITS)?;
    let start = i64::from_str_radix(digits, 16).ok().filter(|start| *start >= 0)?;
    Some(start << shift..(start + 1) << shift)
}

fn starts(id: String) -> impl Iterator<Item = String> {
    (FEWEST_DIGITS..=DIGITS).map(move |digits| id[.."m-".len() + digits].to_owned())
}

fn at<T: Copy>(ids: &[T], letter: char, label: &str) -> Option<T> {
    ids.get(label.strip_prefix(letter)?.parse::<usize>().ok()?.checked_sub(1)?).copied()
}

fn place<T: PartialEq>(ids: &[T], letter: char, id: T) -> Option<String> {
    ids.iter().position(|own| *own == id).map(|place| format!("{letter}{}", place + 1))
}

impl Labels<'_> {
    pub fn starts(reader: &Reader) -> Result<Self> {
        let graph = reader.graph()?;
        let summaries = graph.summaries.all().map(|summary| summary.id.0);
        let mut ids: Vec<_> = graph.all().map(|fact| fact.id.0).chain(summaries).collect();
        ids.sort_unstable();
        Ok(Self::Starts(ids))
    }

    pub fn message(&self, reader: &Reader, label: &str) -> Result<Option<MessageId>> {
        match self {
            Self::Places(content) => Ok(at(&content.messages, 'm', label)),
            Self::Starts(_) => {
                label.strip_prefix("m-").and_then(starting).map_or(Ok(None), |ids| reader.message_within(ids))
            }
        }
    }

    pub fn fact(&self, label: &str) -> Option<FactId> {
        match self {
            Self::Places(content) => at(&content.facts, 'f', label).or_else(|| at(&content.known, 'k', label)),
            Self::Starts(ids) => {
                let wanted = starting(label.strip_prefix("f-")?)?;
                let found =
                    &ids[ids.partition_point(|&id| id < wanted.start)..ids.partition_point(|&id| id < wanted.end)];
                (found.len() == 1).then(|| FactId(found[0]))
            }
        }
    }

    pub fn of_message(&self, reader: &Reader, id: MessageId) -> String {
        let label = match self {
            Self::Places(content) => place(&content.messages, 'm', id),
            Self::Starts(_) => {
                starts(id.into()).find(|label| self.message(reader, label).is_ok_and(|found| found == Some(id)))
            }
        };
        label.unwrap_or_else(|| id.into())
    }

    pub fn of_fact(&self, id: FactId) -> String {
        let label = match self {
            Self::Places(content) => place(&content.facts, 'f', id).or_else(|| place(&content.known, 'k', id)),
            Self::Starts(_) => starts(id.into()).find(|label| self.fact(label) == Some(id)),
        };
        label.unwrap_or_else(|| id.into())
    }

    /// Puts whole ids into a reply, so that it can be applied without its job.
    pub fn expand(&self, reader: &Reader, reply: &mut Value) {
        match reply {
            Value::String(label) => {
                let message = self.message(reader, label).ok().flatten().map(String::from);
                *label = message.or_else(|| self.fact(label).map(String::from)).unwrap_or(std::mem::take(label));
            }
            Value::Array(items) => items.iter_mut().for_each(|item| self.expand(reader, item)),
            Value::Object(fields) => fields
                .iter_mut()
                .filter(|(name, _)| !["text", "quote", "about", "cues", "name", "aliases"].contains(&name.as_str()))
                .for_each(|(_, field)| self.expand(reader, field)),
            _ => {}
        }
    }
}
