//! The thirteen views of one walk. Each finding is a fact, with a note on why it is listed.

use std::sync::Arc;

use causeway_core::{Fact, FactId, Kind, Language, Link, Message, Relation, Result, Status, day_of, text};
use causeway_store::{Graph, Lookup, Reader};
use causeway_wire::{FactRecord, Finding, Lens, WhyView};
use jiff::ToSpan;
use strum::VariantArray;

use super::{Direction, Step, next_to, walk};
use crate::states::{StateLink, states_behind};

const STRONG: f32 = 0.75;
const MOST_CONTEXT: usize = 6;

struct Walk<'a> {
    reader: &'a Reader<'a>,
    graph: &'a Graph,
    language: &'static Language,
    fact: &'a Arc<Fact>,
    states: Vec<StateLink>,
    up: Vec<Step<'a>>,
    down: Vec<Step<'a>>,
}

/// All thirteen, in the language of the question.
pub fn views(reader: &Reader, graph: &Graph, fact: Option<&Arc<Fact>>, question: &str) -> Result<Vec<WhyView>> {
    let is_id = question.trim().parse::<FactId>().is_ok();
    let language = Language::of(fact.filter(|_| is_id).map_or(question, |fact| &fact.text));
    let states = fact.map_or(Ok(Vec::new()), |fact| states_behind(reader, fact))?;
    let walk = fact.map(|fact| Walk {
        states,
        reader,
        graph,
        language,
        fact,
        up: walk(graph, fact, Direction::Upstream),
        down: walk(graph, fact, Direction::Downstream),
    });
    let through = |&lens: &Lens| {
        let findings = walk.as_ref().map(|walk| walk.through(lens)).unwrap_or_default();
        let empty = findings.is_empty().then(|| language.label("nothing").into());
        WhyView { view: lens, title: language.label(lens.into()).into(), findings, empty }
    };
    Ok(Lens::VARIANTS.iter().map(through).collect())
}

impl Walk<'_> {
    fn through(&self, lens: Lens) -> Vec<Finding> {
        let label = |name| self.language.label(name);
        let found = |step: &Step| finding_by(step.link, step.fact);
        let near = || self.up.iter().chain(&self.down).filter(|step| step.depth == 1);
        match lens {
            Lens::Causes => self.causes(),
            Lens::Effects => self.down.iter().map(found).collect(),
            Lens::Chain if self.up.is_empty() && self.down.is_empty() && self.states(Relation::Causes).count() == 0 => {
                Vec::new()
            }
            Lens::Chain => self
                .up
                .iter()
                .rev()
                .map(found)
                .chain(self.states(Relation::Causes))
                .chain([finding(self.fact)])
                .chain(self.down.iter().map(found))
                .collect(),
            Lens::BothWays => {
                let before = self.causes().into_iter().map(|found| found.noted(label("upstream")));
                before
                    .chain(
                        self.down
                            .iter()
                            .filter(|step| step.depth == 1)
                            .map(|step| found(step).noted(label("downstream"))),
                    )
                    .collect()
            }
            Lens::CausalOrCorrelated => {
                let correlated = self
                    .graph
                    .either_way(self.fact.id, Relation::Correlates)
                    .into_iter()
                    .filter(|(_, other)| other.is_committed());
                let correlated = correlated.map(|(link, other)| finding_by(link, other).noted(label("correlated")));
                near()
                    .map(found)
                    .chain(self.states(Relation::Causes))
                    .map(|found| found.noted(label("causal")))
                    .chain(correlated)
                    .chain(self.states(Relation::Correlates).map(|found| found.noted(label("correlated"))))
                    .collect()
            }
            Lens::Strength => {
                let word =
                    |link: &Link| label(if link.strength >= STRONG && !link.inferred { "strong" } else { "weak" });
                near()
                    .map(|step| found(step).noted(format!("{} ({:.2})", word(step.link), step.link.strength)))
                    .collect()
            }
            Lens::Counterfactual => self.counterfactual(),
            Lens::Validity => {
                self.up.iter().rev().map(|step| step.fact).chain([self.fact]).map(|fact| self.validity(fact)).collect()
            }
            Lens::MainCause => self.main_cause().into_iter().collect(),
            Lens::MissingLinks => self.missing_links(),
            Lens::Surprises => self.facts().filter_map(|fact| self.surprise(fact)).collect(),
            Lens::Intent => self.facts().filter_map(|fact| Some(finding(fact).noted(self.intent(fact)?))).collect(),
            Lens::Context => self.context(),
        }
    }

    fn facts(&self) -> impl Iterator<Item = &Arc<Fact>> {
        [self.fact].into_iter().chain(self.up.iter().chain(&self.down).map(|step| step.fact))
    }

    fn states(&self, relation: Relation) -> impl Iterator<Item = Finding> {
        self.states.iter().filter(move |one| one.link.relation == relation).map(|StateLink { link, change, .. }| {
            let Message { id, text, time, speaker, .. } = change.message.clone();
            Finding {
                quotes: Vec::new(),
                fact: change.id(),
                text,
                time,
                speaker,
                note: None,
                inferred: link.inferred,
                evidence: vec![id],
            }
        })
    }

    /// Linked causes, or else the reason given in the fact's own sentence.
    fn causes(&self) -> Vec<Finding> {
        let linked: Vec<_> = self
            .up
            .iter()
            .filter(|step| step.depth == 1)
            .map(|step| finding_by(step.link, step.fact))
            .chain(self.states(Relation::Causes))
            .collect();
        let retold = self.graph.either_way(self.fact.id, Relation::Evolves);
        let stated = [self.fact].into_iter().chain(retold.into_iter().map(|(_, other)| other));
        let stated = stated.filter_map(|fact| Some(Finding { text: fact.cause.clone()?, ..finding(fact) }));
        if linked.is_empty() { stated.collect() } else { linked }
    }

    /// An effect goes with the fact only if all its known causes do.
    fn counterfactual(&self) -> Vec<Finding> {
        let mut gone = vec![self.fact.id];
        let causes = |step: &Step| next_to(self.graph, step.fact.id, Direction::Upstream);
        let is_lost = |step: &&Step, gone: &[FactId]| {
            !gone.contains(&step.fact.id) && causes(step).iter().all(|(_, cause)| gone.contains(&cause.id))
        };
        while let Some(step) = self.down.iter().find(|step| is_lost(step, &gone)) {
            gone.push(step.fact.id);
        }
        let fate =
            |step: &Step| self.language.label(if gone.contains(&step.fact.id) { "depended" } else { "survives" });
        self.down.iter().map(|step| finding_by(step.link, step.fact).noted(fate(step))).collect()
    }

    fn validity(&self, fact: &Arc<Fact>) -> Finding {
        let latest = self.graph.latest(fact);
        let mut found = finding(fact);
        if latest.id == fact.id {
            return found.noted(self.language.label(match fact.status {
                Status::Current => "holds",
                Status::Candidate | Status::Held => "held",
                Status::Rejected | Status::Superseded => {
                    fact.grounds.closed.as_ref().map_or("withdrawn", |closed| closed.how.label())
                }
            }));
        }
        found.evidence.extend(latest.sources());
        found.noted(self.language.phrase("outdated", &[&latest.text]))
    }

    /// Stated before inferred, then the stronger, then the one said more often.
    fn main_cause(&self) -> Option<Finding> {
        let weight = |step: &Step| (!step.link.inferred, (step.link.strength * 100.0) as u32, step.fact.evidence.len());
        let main = self.up.iter().filter(|step| step.depth == 1).max_by_key(|step| weight(step));
        main.map(|step| finding_by(step.link, step.fact)).or_else(|| self.causes().into_iter().next())
    }

    /// Where the chain stops.
    fn missing_links(&self) -> Vec<Finding> {
        let roots = [self.fact].into_iter().chain(self.up.iter().map(|step| step.fact));
        let roots = roots.filter(|fact| next_to(self.graph, fact.id, Direction::Upstream).is_empty());
        let gap = |fact: &Fact| {
            fact.cause
                .as_ref()
                .map_or(self.language.label("uncaused").into(), |cause| self.language.phrase("unexplained", &[cause]))
        };
        roots.map(|fact| finding(fact).noted(gap(fact))).collect()
    }

    fn surprise(&self, fact: &Fact) -> Option<Finding> {
        let conflict = self
            .graph
            .either_way(fact.id, Relation::Conflicts)
            .first()
            .map(|(_, other)| self.language.phrase("contradicted", &[&other.text]));
        let is_called_so = Language::of(&fact.quote).cues.surprise.is_match(&text::simplified(&fact.quote));
        conflict
            .or(is_called_so.then(|| self.language.label("unforeseen").into()))
            .map(|note| finding(fact).noted(note))
    }

    /// A stated purpose, or the reason given for a choice.
    fn intent(&self, fact: &Fact) -> Option<String> {
        fact.intent
            .clone()
            .or_else(|| fact.cause.clone().filter(|_| matches!(fact.kind, Kind::Decision | Kind::Commitment)))
    }

    /// Other facts from the day before to the day after, nearest first.
    fn context(&self) -> Vec<Finding> {
        let day = day_of(self.fact.said(), self.reader.zone);
        let around = [-1, 0, 1]
            .into_iter()
            .flat_map(|offset| self.graph.under(&Lookup::Said(day.saturating_add(offset.days()))));
        let is_apart = |other: &&Arc<Fact>| other.is_committed() && self.facts().all(|fact| fact.id != other.id);
        let mut others: Vec<_> = around.filter(is_apart).collect();
        others.sort_by_key(|other| other.said().duration_since(self.fact.said()).abs());
        let marked = |other: &Arc<Fact>| if other.is_current() { finding(other) } else { self.validity(other) };
        others.into_iter().take(MOST_CONTEXT).map(marked).collect()
    }
}

fn finding(fact: &Fact) -> Finding {
    let (text, speaker, evidence) = (fact.text.clone(), fact.speaker.clone(), fact.sources().collect());
    let quotes = FactRecord::from(fact.clone()).written_quotes();
    Finding { quotes, fact: fact.id, text, time: fact.said(), speaker, note: None, inferred: false, evidence }
}

fn finding_by(link: &Link, fact: &Fact) -> Finding {
    Finding { inferred: link.inferred, ..finding(fact) }
}
