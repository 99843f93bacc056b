//! Scores recall against questions whose evidence is known.

use std::collections::BTreeMap;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::{Fusion, Search, Signal};
use crate::{Brain, Caller, Error, Prompt, Result, text};

#[derive(Clone, Debug, Deserialize)]
pub struct Question {
    pub text: String,
    pub kind: Option<String>,
    /// The ids of the messages that answer it.
    #[serde(default)]
    pub evidence: Vec<String>,
    /// With no `evidence`: words that a right hit holds.
    pub expect: Option<String>,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Eval {
    pub questions: Vec<Question>,
    pub k: Option<usize>,
    #[serde(default)]
    pub without: Vec<Signal>,
    #[serde(default)]
    pub fusion: Fusion,
}

/// Means over questions.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Scores {
    pub questions: usize,
    /// Some evidence is among the first k messages.
    pub hit: f64,
    pub mrr: f64,
    /// The share of the evidence among them.
    pub recall: f64,
    /// The prompt got an anchor.
    pub anchored: f64,
}

impl Scores {
    pub fn add(&mut self, other: Self) {
        let share = other.questions as f64 / (self.questions + other.questions).max(1) as f64;
        let pairs = [
            (&mut self.hit, other.hit),
            (&mut self.mrr, other.mrr),
            (&mut self.recall, other.recall),
            (&mut self.anchored, other.anchored),
        ];
        pairs.into_iter().for_each(|(mean, value)| *mean += (value - *mean) * share);
        self.questions += other.questions;
    }
}

impl Brain {
    /// Scores by kind of question, and for "all".
    pub fn eval(&self, caller: &Caller, eval: &Eval, now: Timestamp) -> Result<BTreeMap<String, Scores>> {
        let mut scores = BTreeMap::<String, Scores>::new();
        for question in &eval.questions {
            if question.evidence.is_empty() && question.expect.is_none() {
                return Err(Error::Invalid(format!(
                    "the question {:?} has neither `evidence` nor `expect`",
                    question.text
                )));
            }
            let (query, without) = (question.text.clone(), eval.without.clone());
            let (kind, limit) = (Some("message".into()), eval.k.or(Some(10)));
            let hits = self
                .search(caller, &Search { query, kind, limit, without, fusion: eval.fusion, ..Search::default() }, now)?
                .hits;
            let fold = |words: &str| text::simplified(words).to_lowercase();
            let is_right = |hit: &&super::Hit| match &question.expect {
                Some(words) if question.evidence.is_empty() => fold(&hit.text).contains(&fold(words)),
                _ => question.evidence.iter().any(|id| hit.id == *id || hit.sources.contains(id)),
            };
            let wanted = question.evidence.iter().collect::<std::collections::BTreeSet<_>>().len().max(1);
            let first = hits.iter().position(|hit| is_right(&hit));
            let prompt = Prompt { text: question.text.clone(), ..Prompt::default() };
            let one = Scores {
                questions: 1,
                hit: f64::from(first.is_some()),
                mrr: first.map_or(0.0, |rank| 1.0 / (rank + 1) as f64),
                recall: (hits.iter().filter(is_right).count() as f64 / wanted as f64).min(1.0),
                anchored: f64::from(self.preview(caller, &prompt, now)?.is_relevant),
            };
            question
                .kind
                .iter()
                .map(String::as_str)
                .chain(["all"])
                .for_each(|kind| scores.entry(kind.into()).or_default().add(one));
        }
        Ok(scores)
    }
}
