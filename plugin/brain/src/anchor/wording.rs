//! A fact as the model reads it: dated, escaped, and with what it must know before believing it.

use std::{collections::BTreeSet, sync::Arc};

use jiff::Timestamp;

use super::page::{Line, Section, escape};
use crate::{
    Basis, Fact, Kind, MessageId, Relation, Status, day_of,
    shelf::{Graph, View},
    text,
};

#[derive(Clone, Copy)]
pub(super) struct Wording<'a> {
    pub view: &'a View<'a>,
    pub graph: &'a Graph,
    pub now: Timestamp,
}

pub(super) fn dated(view: &View, time: Timestamp, speaker: &str, words: &str) -> String {
    escape(&format!("{} {speaker}: {}", day_of(time, view.zone), text::one_line(words)))
}

impl<'a> Wording<'a> {
    fn dated_clip(self, fact: &Fact) -> String {
        format!("{}: {}", day_of(fact.last_said(), self.view.zone), text::clip(&text::one_line(&fact.text), 160))
    }

    /// A lasting fact that gives an old value as its reason would pass that value on.
    fn outdated_cause(self, fact: &Fact) -> Option<&'a Arc<Fact>> {
        let causes = self.graph.to(fact.id, Relation::Causes).into_iter().map(|(_, cause)| cause);
        causes.filter(|_| fact.kind.lasts()).find(|cause| cause.status == Status::Superseded)
    }

    pub fn caveat(self, fact: &Arc<Fact>) -> Option<String> {
        let latest = self.graph.latest(fact);
        let mark = match (fact.status, fact.kind) {
            (Status::Superseded, kind) => {
                let word = if kind == Kind::Commitment && !latest.kind.lasts() { "done" } else { "outdated" };
                format!("{word}; {}", self.dated_clip(latest))
            }
            (Status::Rejected, _) => "withdrawn".into(),
            (Status::Current, Kind::Commitment) => {
                let due = fact.when?;
                format!("{} {due}", if due.last < day_of(self.now, self.view.zone) { "was due" } else { "due" })
            }
            _ => format!("its reason is outdated; {}", self.dated_clip(self.graph.latest(self.outdated_cause(fact)?))),
        };
        Some(escape(&format!(" [{mark}]")))
    }

    fn said_at(self, fact: &Fact, time: Timestamp) -> String {
        let inferred = if fact.basis == Basis::Inferred { " [inferred]" } else { "" };
        dated(self.view, time, &fact.speaker, &fact.text) + inferred
    }

    pub fn text(self, fact: &Arc<Fact>) -> String {
        self.said_at(fact, fact.last_said()) + &self.caveat(fact).unwrap_or_default()
    }

    /// Dated by its first saying, so that a repeat does not change the line. It quotes no other fact, which
    /// may be in someone else's words.
    pub fn standing(self, fact: &Arc<Fact>) -> Line {
        let caveat = match self.outdated_cause(fact) {
            Some(_) => " [its reason is outdated]".into(),
            None => self.caveat(fact).unwrap_or_default(),
        };
        self.line(
            Section::Rules,
            self.said_at(fact, fact.said()) + &caveat,
            &[fact],
            None,
            fact.said().as_millisecond(),
        )
    }

    /// A line that shows these facts, and so also those that their caveats name.
    pub fn line(
        self,
        section: Section,
        text: String,
        facts: &[&Arc<Fact>],
        message: Option<MessageId>,
        order: i64,
    ) -> Line {
        let cited: Vec<_> = facts.iter().flat_map(|&fact| [fact, self.graph.latest(fact)]).collect();
        let reasons = facts.iter().filter_map(|fact| self.outdated_cause(fact)).map(|cause| self.graph.latest(cause));
        let told: Vec<_> = cited.iter().copied().chain(reasons).collect();
        let latest = cited.iter().filter_map(|fact| fact.sources().last());
        Line {
            section,
            text,
            messages: latest.chain(message).collect::<BTreeSet<_>>().into_iter().collect(),
            sources: told.iter().flat_map(|fact| fact.sources()).chain(message).collect(),
            beliefs: told.iter().map(|fact| (fact.id, fact.is_current())).collect(),
            order,
        }
    }
}
