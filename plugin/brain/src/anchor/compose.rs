//! Chooses what goes into an anchor, and in which section.

use std::{collections::BTreeSet, sync::Arc};

use jiff::Timestamp;
use rustc_hash::FxHashSet;

use super::{
    Anchor, Prompt,
    page::{Line, Page, Section, escape},
};
use crate::{
    Basis, Caller, Fact, FactId, Kind, Message, MessageId, Relation, Result, Role, Status, day_of,
    recall::{Query, Ranked, Ranking},
    shelf::{Graph, Handle, View},
    text::{self, Term},
    why::{self, Direction},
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

struct Composer<'a> {
    view: &'a View<'a>,
    graph: &'a Graph,
    caller: &'a Caller,
    history: &'a str,
    wanted: BTreeSet<Term>,
    now: Timestamp,
    page: Page,
    shown: FxHashSet<FactId>,
    said: FxHashSet<String>,
}

/// Pinned facts, then rules, newest first.
fn standing<'a>(graph: &'a Graph, projects: &'a [String]) -> impl Iterator<Item = &'a Arc<Fact>> {
    let pinned = graph.under(&Handle::Pinned).rev().filter(|fact| fact.is_current());
    let rules = graph
        .current(Kind::Rule)
        .rev()
        .filter(|rule| !rule.pinned && (rule.role == Role::User || rule.basis == Basis::Told));
    pinned.chain(rules).filter(|fact| fact.applies_in(projects))
}

/// The standing facts that fit their budget, and those that do not.
fn fit_rules<'a>(view: &View, graph: &'a Graph, projects: &'a [String]) -> (Vec<&'a Arc<Fact>>, Vec<&'a Arc<Fact>>) {
    let mut room = view.config.anchor.rule_chars;
    standing(graph, projects).partition(|fact| {
        let left = (room > 0)
            .then(|| room.checked_sub(text::width(&dated(view, fact.last_said(), &fact.speaker, &fact.text)) + 3))
            .flatten();
        room = left.unwrap_or(room);
        left.is_some()
    })
}

/// The standing facts that are left out of some anchor for want of room.
pub fn rules_that_overflow(view: &View) -> Result<BTreeSet<FactId>> {
    let graph = view.graph()?;
    let projects: BTreeSet<_> =
        graph.current(Kind::Rule).map(|rule| Vec::from_iter(rule.project.clone())).chain([Vec::new()]).collect();
    Ok(projects.iter().flat_map(|projects| fit_rules(view, &graph, projects).1).map(|fact| fact.id).collect())
}

fn dated(view: &View, time: Timestamp, speaker: &str, words: &str) -> String {
    escape(&format!("{} {speaker}: {}", day_of(time, view.zone), text::one_line(words)))
}

pub fn compose(
    view: &View,
    caller: &Caller,
    prompt: &Prompt,
    query: &Query,
    ranking: Ranking,
    now: Timestamp,
) -> Result<Anchor> {
    let graph = view.graph()?;
    let (page, wanted) = (Page::new(view.config.anchor.max_chars), query.gist());
    let (shown, said) = Default::default();
    let mut composer =
        Composer { view, graph: &graph, caller, history: &prompt.history, wanted, now, page, shown, said };
    let hits = ranking.relevant(query);
    // However small the budget, rules leave half of it to the answer.
    let kept = if hits.is_empty() { 0 } else { composer.page.room() / 2 };
    for fact in fit_rules(view, &graph, &caller.projects).0 {
        if composer.page.room_in(Section::Rules) >= kept + text::width(&composer.fact_text(fact)) {
            composer.add_fact(Section::Rules, fact);
        }
    }
    let rules = composer.page.lines.len();
    if query.asks_open_work {
        composer.add_open_work(query);
    }
    let leading = hits.iter().take(LEADING_HITS).filter(|hit| ranking.convinces(query, hit));
    let mut leading: Vec<_> =
        leading.flat_map(|hit| graph.under(&Handle::Message(hit.id))).filter(|fact| composer.may_show(fact)).collect();
    leading.sort_by_cached_key(|fact| std::cmp::Reverse(composer.shared(fact.outcome())));
    if query.asks_why || !query.is_question {
        composer.add_chains(&leading, query.asks_why);
    }
    if !query.asks_why && !query.asks_when {
        composer.add_hunches(&leading);
    }
    for hit in hits {
        if composer.page.has_room_for_cut(Section::Evidence)
            && let Some(message) = view.message(hit.id)?
        {
            composer.add_message(hit, &message);
        }
    }
    let is_relevant = composer.page.lines.len() > rules;
    Ok(Anchor { text: composer.page.render(), lines: composer.page.lines, is_relevant, unknown_words: ranking.unknown })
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

    fn dated_clip(&self, fact: &Fact) -> String {
        format!("{}: {}", day_of(fact.last_said(), self.view.zone), text::clip(&text::one_line(&fact.text), 160))
    }

    /// A lasting fact that gives an old value as its reason would pass that value on.
    fn outdated_cause(&self, fact: &Fact) -> Option<&'a Arc<Fact>> {
        let causes = self.graph.to(fact.id, Relation::Causes).into_iter().map(|(_, cause)| cause);
        causes.filter(|_| fact.kind.lasts()).find(|cause| cause.status == Status::Superseded)
    }

    /// What a reader must know about a fact before believing it.
    fn caveat(&self, fact: &Arc<Fact>) -> Option<String> {
        let latest = self.graph.latest(fact);
        let mark = match (fact.status, fact.kind) {
            (Status::Superseded, kind) => {
                let word = if kind == Kind::Commitment && !latest.kind.lasts() { "done" } else { "outdated" };
                format!("{word}; {}", self.dated_clip(latest))
            }
            (Status::Current, Kind::Commitment) => {
                let due = fact.when?;
                format!("{} {due}", if due.last < day_of(self.now, self.view.zone) { "was due" } else { "due" })
            }
            _ => format!("its reason is outdated; {}", self.dated_clip(self.graph.latest(self.outdated_cause(fact)?))),
        };
        Some(escape(&format!(" [{mark}]")))
    }

    fn fact_text(&self, fact: &Arc<Fact>) -> String {
        let inferred = if fact.basis == Basis::Inferred { " [inferred]" } else { "" };
        dated(self.view, fact.last_said(), &fact.speaker, &fact.text)
            + inferred
            + &self.caveat(fact).unwrap_or_default()
    }

    fn add(
        &mut self,
        section: Section,
        text: String,
        facts: &[&Arc<Fact>],
        message: Option<MessageId>,
        order: i64,
    ) -> bool {
        let cited =
            facts.iter().flat_map(|fact| [*fact, self.graph.latest(fact)]).filter_map(|fact| fact.sources().last());
        let messages = cited.chain(message).collect::<BTreeSet<_>>().into_iter().collect();
        let fits = self.page.add(Line { section, text, messages, order });
        self.shown.extend(facts.iter().filter(|_| fits).map(|fact| fact.id));
        fits
    }

    fn add_fact(&mut self, section: Section, fact: &Arc<Fact>) {
        if !self.shown.contains(&fact.id) {
            self.add(section, self.fact_text(fact), &[fact], None, fact.last_said().as_millisecond());
        }
    }

    fn add_open_work(&mut self, query: &Query) {
        let is_asked_for =
            |fact: &&Arc<Fact>| Option::zip(query.period, fact.when).is_none_or(|(asked, due)| due.first <= asked.last);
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
            let mut steps = why::walk(self.graph, fact, Direction::Upstream);
            steps.retain(|step| self.may_show(step.fact));
            if !is_asked_for && self.shared(fact.outcome()) < least {
                continue;
            }
            while !steps.is_empty() {
                let lines = steps
                    .iter()
                    .rev()
                    .map(|step| self.fact_text(step.fact) + if step.link.inferred { " [link inferred]" } else { "" });
                let text = lines.chain([self.fact_text(fact)]).collect::<Vec<_>>().join("\n  → ");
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
                self.add(Section::Hunches, format!("{label}, from {}", self.fact_text(fact)), &[fact], None, order);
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
        let facts: Vec<_> = self
            .graph
            .under(&Handle::Message(message.id))
            .filter(|fact| fact.is_committed())
            .filter(overlaps)
            .collect();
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
            || !self.said.insert(dated(self.view, message.time, &message.speaker, words))
        {
            return;
        }
        let section = match facts.first().map(|fact| fact.kind).filter(|_| is_covered(&facts)) {
            Some(Kind::Decision) => Section::Decisions,
            Some(Kind::Commitment) if facts[0].is_current() => Section::OpenWork,
            Some(_) => Section::Facts,
            None => Section::Evidence,
        };
        let cited: Vec<_> = facts.iter().chain(&turn_facts).copied().collect();
        let is_warning =
            |fact: &&&Arc<Fact>| !fact.is_current() || fact.kind != Kind::Commitment || section == Section::OpenWork;
        let caveats: BTreeSet<_> = cited.iter().filter(is_warning).filter_map(|fact| self.caveat(fact)).collect();
        let caveats: String = caveats.into_iter().collect();
        let mut text = dated(self.view, message.time, &message.speaker, words);
        let room = self.page.room_in(section).saturating_sub(text::width(&caveats));
        if self.page.lines.iter().all(|line| line.section == Section::Rules) && room > 20 {
            text = text::clip(&text, room);
        }
        self.add(section, text + &caveats, &cited, Some(message.id), message.time.as_millisecond());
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
