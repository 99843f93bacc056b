//! Scores recall against questions whose evidence is known.

use std::collections::BTreeMap;

use causeway_core::{Caller, Error, Result, text};
use causeway_wire::{Eval, Evaluated, Hit, Scores, Search};
use jiff::Timestamp;

use crate::{
    anchor::{Prompt, preview},
    finder::Finder,
    search::search,
};

/// Scores by kind of question, and for "all".
pub fn eval(finder: &Finder, caller: &Caller, eval: &Eval, now: Timestamp) -> Result<Evaluated> {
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
        let hits = search(
            finder,
            caller,
            &Search { query, kind, limit, without, fusion: eval.fusion, ..Search::default() },
            now,
        )?
        .hits;
        let fold = |words: &str| text::simplified(words).to_lowercase();
        let is_right = |hit: &&Hit| match &question.expect {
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
            anchored: f64::from(preview(finder, caller, &prompt, now)?.is_relevant),
        };
        question
            .kind
            .iter()
            .map(String::as_str)
            .chain(["all"])
            .for_each(|kind| scores.entry(kind.into()).or_default().add(one));
    }
    Ok(Evaluated { scores })
}
