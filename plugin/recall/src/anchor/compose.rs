//! Chooses what goes into an anchor, and in which section.

use std::{collections::BTreeSet, sync::Arc};

use causeway_core::{
    Caller, Fact, FactId, Kind, Message, MessageId, Relation, Result, Role, Status,
    text::{self, Term},
};
use causeway_store::{Graph, Lookup, Reader};
use causeway_wire::{Anchor, Section};
use jiff::Timestamp;
use rustc_hash::FxHashSet;

use super::{
    Prompt,
    kept::Held,
    lines::{Line, Lines, render},
    standing::fit_standing,
    wording::{Wording, dated},
};
use crate::{
    query::Query,
    rank::{Ranked, Ranking},
    why::{Direction, walk},
};

/// The best hits whose facts may start a chain or a hunch.
const LEADING_HITS: usize = 4;
const MOST_CHAINS: usize = 2;
const MOST_HUNCHES: usize = 3;
const MOST_OPEN_WORK: usize = 12;
/// A message this short is only shown as the answer to a question.
const SLIGHT: usize = 1;
/// What a message may have beside its facts, such as "Found it.", and still say no more than they do.
const ASIDE_BYTES: usize = 12;

/// An anchor, with what only the engine needs of it.
#[derive(Default)]
pub(crate) struct Composed {
    /// Empty when there is nothing to say.
    pub text: String,
    pub lines: Vec<Line>,
    /// Those of the lines that are in the text, since the model lacks them.
    pub sent: Vec<Line>,
    /// Whether anything beyond standing rules bears on the prompt.
    pub is_relevant: bool,
    pub unknown_words: Vec<String>,
}

impl From<Composed> for Anchor {
    fn from(Composed { text, lines, is_relevant, .. }: Composed) -> Self {
        Self { text, lines: lines.into_iter().map(Into::into).collect(), is_relevant }
    }
}

struct Composer<'a> {
    reader: &'a Reader<'a>,
    graph: &'a Graph,
    caller: &'a Caller,
    history: &'a str,
    wanted: BTreeSet<Term>,
    wording: Wording<'a>,
    page: Lines,
    shown: FxHashSet<FactId>,
    said: FxHashSet<String>,
}

/// What the model has before it is given the anchor.
#[derive(Clone, Default)]
pub(super) struct Known {
    /// The rules and pins that are in its system prompt.
    pub standing: Vec<FactId>,
    pub held: Held,
}

pub(super) fn compose(
    reader: &Reader,
    caller: &Caller,
    (prompt, query): (&Prompt, &Query),
    known: &Known,
    ranking: Ranking,
    now: Timestamp,
) -> Result<Composed> {
    let graph = reader.graph()?;
    let (page, wanted) = (Lines::new(reader.config.anchor.max_chars), query.gist());
    let (wording, (shown, said)) = (Wording { reader, graph: &graph, now }, Default::default());
    let history = &prompt.history;
    let mut composer = Composer { reader, graph: &graph, wording, caller, history, wanted, page, shown, said };
    let hits = ranking.relevant(query);
    composer.add_updates(&known.held);
    // However small the budget, rules leave half of it to the answer.
    let kept = if hits.is_empty() { 0 } else { composer.page.room() / 2 };
    for fact in fit_standing(wording, &caller.projects).0 {
        let is_due = !known.standing.contains(&fact.id) && !composer.shown.contains(&fact.id);
        let line = wording.standing(fact);
        if is_due && composer.page.room_in(line.section) >= kept + text::width(&line.text) {
            composer.shown.extend(composer.page.add(line).then_some(fact.id));
        }
    }
    let unasked = composer.page.lines.len();
    if query.asks_open_work {
        composer.add_open_work(query);
    }
    let leading = hits.iter().take(LEADING_HITS).filter(|hit| ranking.convinces(query, hit));
    let mut leading: Vec<_> =
        leading.flat_map(|hit| graph.under(&Lookup::Message(hit.id))).filter(|fact| composer.may_show(fact)).collect();
    leading.sort_by_cached_key(|fact| std::cmp::Reverse(composer.shared(fact.outcome())));
    if query.asks_why || !query.is_question {
        composer.add_chains(&leading, query.asks_why);
    }
    if !query.asks_why && !query.asks_when {
        composer.add_hunches(&leading);
    }
    for hit in hits {
        if composer.page.has_room_for_cut(Section::Evidence)
            && let Some(message) = reader.message(hit.id)?
        {
            composer.add_message(hit, &message);
        }
    }
    let is_relevant = composer.page.lines.len() > unasked;
    let lines = composer.page.into_lines();
    // A line that the model has still takes its room, or each repeat of a question would bring up worse matches.
    let is_new = |line: &&Line| line.section == Section::Updates || !known.held.has(&line.text);
    let sent: Vec<_> = lines.iter().filter(is_new).cloned().collect();
    Ok(Composed { text: render(&sent), lines, sent, is_relevant, unknown_words: ranking.unknown })
}

impl<'a> Composer<'a> {
    fn shared(&self, words: &str) -> usize {
        text::gist(words).intersection(&self.wanted).count()
    }

    fn may_show(&self, fact: &Fact) -> bool {
        fact.is_committed() && fact.applies_in(&self.caller.projects)
    }

    fn is_in_history(&self, words: &str) -> bool {
        memchr::memmem::find(self.history.as_bytes(), words.trim().as_bytes()).is_some()
    }

    fn add(
        &mut self,
        section: Section,
        text: String,
        facts: &[&Arc<Fact>],
        message: Option<MessageId>,
        order: i64,
    ) -> bool {
        let fits = self.page.add(self.wording.line(section, text, facts, message, order));
        self.shown.extend(facts.iter().filter(|_| fits).map(|fact| fact.id));
        fits
    }

    fn add_fact(&mut self, section: Section, fact: &Arc<Fact>) {
        if !self.shown.contains(&fact.id) {
            self.add(section, self.wording.text(fact), &[fact], None, fact.last_said().as_millisecond());
        }
    }

    /// Whatever the prompt, the model must not go on believing what it was once shown.
    fn add_updates(&mut self, held: &Held) {
        let graph = self.graph;
        for (fact, &was_current) in held.beliefs.iter().filter_map(|(&id, was)| Some((graph.get(id)?, was))) {
            if fact.holds_on(self.wording.today()) != was_current {
                let text = self.wording.text(fact) + if was_current { "" } else { " [holds again]" };
                self.add(Section::Updates, text, &[fact], None, fact.last_said().as_millisecond());
            }
        }
    }

    fn add_open_work(&mut self, query: &Query) {
        let today = self.wording.today();
        let is_asked_for = |fact: &&Arc<Fact>| {
            fact.holds_on(today)
                && Option::zip(query.period, fact.when).is_none_or(|(asked, due)| due.first <= asked.last)
        };
        for fact in self.graph.current(Kind::Commitment).rev().filter(is_asked_for).take(MOST_OPEN_WORK) {
            self.add_fact(Section::OpenWork, fact);
        }
    }

    /// Root cause first. If the whole chain does not fit, its middle goes.
    fn add_chains(&mut self, leading: &[&Arc<Fact>], is_asked_for: bool) {
        let least = if is_asked_for { 1 } else { 2 };
        let mut count = 0;
        for fact in leading {
            if count == MOST_CHAINS
                || self.shown.contains(&fact.id)
                || (self.shared(fact.outcome()) < least && count > 0)
            {
                continue;
            }
            let mut steps = walk(self.graph, fact, Direction::Upstream);
            steps.retain(|step| self.may_show(step.fact));
            if !is_asked_for && self.shared(fact.outcome()) < least {
                continue;
            }
            while !steps.is_empty() {
                let lines = steps.iter().rev().map(|step| {
                    self.wording.text(step.fact) + if step.link.inferred { " [link inferred]" } else { "" }
                });
                let text = lines.chain([self.wording.text(fact)]).collect::<Vec<_>>().join("\n  → ");
                let facts: Vec<_> = steps.iter().map(|step| step.fact).chain([*fact]).collect();
                if self.add(Section::Chains, text, &facts, None, count as i64) {
                    count += 1;
                    break;
                }
                steps.remove(steps.len().saturating_sub(1) / 2);
            }
        }
    }

    /// What followed the last time that something like this task came up, and what was learned.
    fn add_hunches(&mut self, leading: &[&Arc<Fact>]) {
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

    /// A message is shown once: under its fact's heading if it is little more than that fact, else as evidence.
    fn add_message(&mut self, hit: &Ranked, message: &Message) {
        let words = message.text.get(hit.range.clone()).unwrap_or(&message.text).trim();
        let overlaps = |fact: &&Arc<Fact>| {
            words.len() == message.text.len()
                || text::sentences(&fact.quote).into_iter().any(|range| words.contains(fact.quote[range].trim()))
        };
        let stated = self.graph.under(&Lookup::Message(message.id)).filter(|fact| fact.status != Status::Candidate);
        let (facts, doubted): (Vec<_>, Vec<_>) = stated.filter(overlaps).partition(|fact| fact.is_committed());
        for fact in facts.iter().filter(|fact| fact.is_written()) {
            let section = match fact.kind {
                Kind::Decision => Section::Decisions,
                Kind::Commitment if fact.is_current() => Section::OpenWork,
                _ => Section::Facts,
            };
            if self.may_show(fact) {
                self.add_fact(section, fact);
            }
        }
        let is_covered = |facts: &[&Arc<Fact>]| {
            let rest = facts.iter().fold(words.to_owned(), |rest, fact| rest.replace(&fact.quote, " "));
            !facts.is_empty() && rest.len() <= ASIDE_BYTES && !rest.contains(|c: char| c.is_ascii_digit())
        };
        let already: Vec<_> = facts.iter().copied().filter(|fact| self.shown.contains(&fact.id)).collect();
        let is_slight = message.role == Role::Assistant && text::gist(words).len() <= SLIGHT && hit.coverage.1 == 0;
        let is_repeat = (is_covered(&already)
            && already.iter().all(|fact| fact.kind.lasts() || fact.evidence.len() == 1))
            || self.is_in_history(words);
        if is_slight || is_repeat || facts.iter().any(|fact| !self.may_show(fact)) {
            return;
        }
        let turn_facts = self.echoed(message, words);
        if turn_facts.iter().any(|fact| !self.may_show(fact))
            || !self.said.insert(dated(self.reader, message.time, &message.speaker, words))
        {
            return;
        }
        let section = match facts.first().map(|fact| fact.kind).filter(|_| is_covered(&facts)) {
            Some(Kind::Decision) => Section::Decisions,
            Some(Kind::Commitment) if facts[0].is_current() => Section::OpenWork,
            Some(_) => Section::Facts,
            None => Section::Evidence,
        };
        let cited: Vec<_> = facts.iter().chain(&turn_facts).chain(&doubted).copied().collect();
        let is_warning =
            |fact: &&&Arc<Fact>| !fact.is_current() || fact.kind != Kind::Commitment || section == Section::OpenWork;
        let warnings: Vec<_> = cited.iter().filter(is_warning).copied().collect();
        let is_first = self
            .page
            .lines
            .iter()
            .all(|line| matches!(line.section, Section::Updates | Section::Rules | Section::Profile));
        let line = dated(self.reader, message.time, &message.speaker, words);
        let text = self.wording.marked(line, &warnings, is_first.then(|| self.page.room_in(section)));
        self.add(section, text, &cited, Some(message.id), message.time.as_millisecond());
    }

    /// The assistant often repeats a value, and then its words are as outdated or as local as the user's.
    fn echoed(&self, message: &Message, words: &str) -> Vec<&'a Arc<Fact>> {
        if message.role != Role::Assistant {
            return Vec::new();
        }
        let own = text::gist(words);
        let is_echoed = |fact: &&Arc<Fact>| {
            let (all, value) = (text::gist(fact.outcome()), text::gist(fact.value.as_deref().unwrap_or_default()));
            let shared = all.intersection(&own).count();
            fact.said() <= message.time
                && fact.is_committed()
                && (!fact.is_current() || !self.may_show(fact))
                && self.graph.successor(fact.id).is_none_or(|next| next.said() > message.time)
                && value.is_subset(&own)
                && shared * 3 >= all.len() * if value.is_empty() { 2 } else { 1 }
        };
        self.graph.like(&own, message.time, 6).into_iter().filter(is_echoed).collect()
    }
}
