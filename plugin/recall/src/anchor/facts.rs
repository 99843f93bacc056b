//! The anchor's lines that are facts: alone, in chains, and as what to watch for.

use std::sync::Arc;

use causeway_core::{Fact, Kind, Relation, text};
use causeway_wire::Section;

use super::compose::Composer;
use crate::why::{Direction, Step, walk};

const MOST_CHAINS: usize = 3;
const MOST_HUNCHES: usize = 3;
/// The first facts have room for their quotes. `get` gives those of the others.
const MOST_QUOTED: usize = 2;

impl Composer<'_> {
    /// Under the heading of its kind.
    pub fn add_fact(&mut self, fact: &Arc<Fact>) {
        self.add_worded(fact, false);
    }

    /// The same for a hit, which may have room for the words that it was written from.
    pub fn add_found(&mut self, fact: &Arc<Fact>) {
        self.quoted += usize::from(self.add_worded(fact, self.quoted < MOST_QUOTED));
    }

    fn add_worded(&mut self, fact: &Arc<Fact>, has_room: bool) -> bool {
        let is_in_history = || !fact.is_written() && fact.is_current() && self.is_in_history(&fact.quote);
        if self.shown.contains(&fact.id)
            || !self.may_show(fact)
            || text::width(&fact.text) > self.page.room()
            || is_in_history()
        {
            return false;
        }
        // Where the model has the line in either form, that form is not sent again.
        let (bare, quoted, held) = (self.wording.text(fact), self.wording.quoted(fact), &self.known.held);
        let is_quoted = held.has(&quoted) || ((has_room || fact.is_order()) && !held.has(&bare));
        let section = match fact.kind {
            Kind::Decision => Section::Decisions,
            Kind::Commitment if fact.is_current() => Section::OpenWork,
            _ => Section::Facts,
        };
        let added =
            self.add(section, if is_quoted { quoted } else { bare }, &[fact], None, fact.last_said().as_millisecond());
        // Its mark has the words of the new value.
        self.shown.extend(self.wording.told_whole(fact).filter(|_| added && !self.query.asks_why));
        added
    }

    /// A fact brings its causes, root cause first. If the whole chain does not fit, its middle goes. False if none has any.
    pub fn add_chains(&mut self, leading: &[&Arc<Fact>]) -> bool {
        let (graph, is_asked_for, mut count) = (self.graph, self.query.asks_why, 0);
        // The reason for a change lies with the new value.
        let ends = leading.iter().flat_map(|&fact| [fact, graph.latest(fact)]);
        for fact in ends {
            let shared = self.shared(fact.outcome());
            let is_apt = match is_asked_for {
                true => shared >= 1 || count == 0 || fact.is_written(),
                false => fact.is_current() && (fact.is_written() || (shared >= 2 && !self.query.is_question)),
            };
            if count == MOST_CHAINS || self.shown.contains(&fact.id) || !is_apt {
                continue;
            }
            let mut steps = walk(graph, fact, Direction::Upstream);
            steps.retain(|step| self.may_show(step.fact) && (is_asked_for || !fact.is_written() || step.depth == 1));
            steps.sort_by_key(|step| (step.depth, std::cmp::Reverse(step.fact.said())));
            while !steps.is_empty() {
                let mut text = String::new();
                // Causes that stand side by side did not lead to each other.
                for level in steps.chunk_by(|one, next| one.depth == next.depth).rev() {
                    let line = |step: &Step| {
                        self.wording.text(step.fact) + if step.link.inferred { " [link inferred]" } else { "" }
                    };
                    text += &(Vec::from_iter(level.iter().rev().map(line)).join("\n  + ") + "\n  → ");
                }
                text += &self.wording.quoted(fact);
                let facts: Vec<_> = steps.iter().map(|step| step.fact).chain([fact]).collect();
                if self.add(Section::Chains, text, &facts, None, count as i64) {
                    count += 1;
                    self.quoted += 1;
                    break;
                }
                steps.remove(steps.len().saturating_sub(1) / 2);
            }
        }
        count > 0
    }

    /// What followed the last time that something like this task came up, and what was learned.
    pub fn add_hunches(&mut self, leading: &[&Arc<Fact>]) {
        let mut hunches = Vec::new();
        for &fact in leading.iter().filter(|fact| fact.is_current()) {
            let is_like_cause = fact.cause.as_deref().is_some_and(|cause| self.shared(cause) >= 2);
            match fact.kind {
                Kind::Lesson => hunches.push(("Lesson", fact)),
                Kind::Problem if is_like_cause => hunches.push(("Risk", fact)),
                _ => {}
            }
            for (_, effect) in
                self.graph.from(fact.id, Relation::Causes).into_iter().filter(|_| self.shared(&fact.text) >= 2)
            {
                match effect.kind {
                    Kind::Problem => hunches.push(("Risk", effect)),
                    Kind::Commitment | Kind::Decision | Kind::Lesson => hunches.push(("Next step", effect)),
                    _ => {}
                }
            }
        }
        hunches.retain(|(_, fact)| fact.is_current() && self.may_show(fact));
        for (order, (label, fact)) in (0..).zip(hunches.into_iter().take(MOST_HUNCHES)) {
            if !self.shown.contains(&fact.id) {
                self.add(Section::Hunches, format!("{label}, from {}", self.wording.text(fact)), &[fact], None, order);
            }
        }
    }
}
