//! How much of each question's evidence is found.

use std::{
    collections::{BTreeMap, BTreeSet},
    fs,
};

use anyhow::{Context, Result};
use causeway_tests::root;
use serde_json::json;

use crate::{
    history::History,
    systems::{BUDGET, Causeway, Peer, System},
    table,
};

const IN_CONTEXT: &str = "evidence before the model";
const SIGNALS: [&str; 10] =
    ["words", "identifier", "vector", "tokens", "context", "speaker", "time", "facts", "links", "diversity"];

/// Observations by measure and then by system, of which the means are shown.
#[derive(Default)]
struct Figures(BTreeMap<String, BTreeMap<String, Vec<f64>>>);

fn mean(values: &[f64]) -> f64 {
    values.iter().sum::<f64>() / values.len() as f64
}

impl Figures {
    fn add(&mut self, row: &str, column: &str, value: f64) {
        self.0.entry(row.into()).or_default().entry(column.into()).or_default().push(value);
    }

    fn print(&self) {
        let columns: BTreeSet<_> = self.0.values().flat_map(BTreeMap::keys).collect();
        let mut rows = vec![[String::new()].into_iter().chain(columns.iter().copied().cloned()).collect()];
        for (name, cells) in &self.0 {
            let cell =
                |column: &&String| cells.get(*column).map_or(String::new(), |values| format!("{:.3}", mean(values)));
            rows.push([name.clone()].into_iter().chain(columns.iter().map(cell)).collect());
        }
        table(&rows);
    }
}

/// The share of a message, by whole sentences, that a text has word for word.
fn share_in(context: &str, message: &str) -> f64 {
    let bare = |text: &str| text.replace("&lt;", "<").replace("&gt;", ">").replace(char::is_whitespace, "");
    let (context, sentences) =
        (bare(context), message.split_inclusive(['.', '!', '?', '。', '！', '？', '\n']).map(bare));
    let present: usize = sentences.filter(|sentence| context.contains(sentence)).map(|sentence| sentence.len()).sum();
    present as f64 / bare(message).len().max(1) as f64
}

fn examine(system: &mut dyn System, history: &History, label: &str, figures: &mut Figures) -> Result<()> {
    for question in &history.questions {
        let evidence = history.messages.iter().filter(|message| question.evidence.contains(&message.id));
        let context: String = system.context(&question.text)?.chars().take(BUDGET).collect();
        figures.add(
            IN_CONTEXT,
            label,
            mean(&Vec::from_iter(evidence.clone().map(|message| share_in(&context, &message.text)))),
        );
        if let Some(ranking) = system.ranking(&question.text)? {
            let is_found = |id| f64::from(ranking.iter().take(10).any(|found| found == id));
            let recall = mean(&Vec::from_iter(evidence.map(|message| is_found(&message.id))));
            figures.add("recall@10", label, recall);
            figures.add(&format!("recall@10, {}", question.kind), label, recall);
        }
    }
    Ok(())
}

/// Returns the share of the evidence that each system put before the model.
pub fn compare(histories: &[History], peers: &[Peer], model: &str) -> Result<BTreeMap<String, f64>> {
    let (mut figures, unrelated) =
        (Figures::default(), fs::read_to_string(root().join("tests/data/unrelated-prompts.txt"))?);
    for history in histories {
        let mut causeway = Causeway::holding(&history.messages, model)?;
        examine(&mut causeway, history, "Causeway", &mut figures)?;
        for prompt in unrelated.lines() {
            let anchor = causeway.memory.try_call("anchor", json!({"prompt": prompt, "now": causeway.now}))?;
            figures.add("unrelated prompts left alone", "Causeway", f64::from(anchor["isRelevant"] == false));
        }
        for dream in ["nightly", "weekly"] {
            causeway.memory.try_call(
                "dream",
                json!({"dream": dream, "now": causeway.now + jiff::SignedDuration::from_hours(24)}),
            )?;
        }
        causeway.memory.settle();
        examine(&mut causeway, history, "Causeway, after dreams", &mut figures)?;
        for peer in peers {
            let mut peer = peer.holding(&history.messages)?;
            let name = peer.name();
            examine(&mut *peer, history, name, &mut figures)?;
        }
    }
    figures.print();
    Ok(figures.0[IN_CONTEXT].iter().map(|(system, values)| (system.clone(), mean(values))).collect())
}

/// The `eval` method with each signal off in turn.
pub fn ablate(histories: &[History], model: &str) -> Result<()> {
    let mut figures = Figures::default();
    for history in histories {
        let Causeway { memory, now } = Causeway::holding(&history.messages, model)?;
        let without = SIGNALS.map(|signal| (format!("without {signal}"), vec![signal], "scores"));
        for (name, without, fusion) in
            [("all signals".into(), vec![], "scores"), ("rank fusion".into(), vec![], "ranks")]
                .into_iter()
                .chain(without)
        {
            for question in &history.questions {
                let scores = memory.try_call(
                    "eval",
                    json!({"questions": [question], "without": without, "fusion": fusion, "now": now}),
                )?;
                for (column, field) in [("recall@10", "recall"), ("MRR", "mrr")] {
                    figures.add(&name, column, scores["scores"]["all"][field].as_f64().context("eval gave no score")?);
                }
            }
        }
    }
    figures.print();
    Ok(())
}
