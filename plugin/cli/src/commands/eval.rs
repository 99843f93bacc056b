//! Scores recall on questions whose answers are known.

use std::{
    collections::BTreeMap,
    path::{Path, PathBuf},
};

use anyhow::Result;
use causeway::{Asker, Host};
use causeway_core::{AtPath, Error};
use causeway_wire::{Eval, Fusion, Given, Ingest, Question, Scores, Signal};
use jiff::Timestamp;
use serde::Deserialize;
use serde_json::json;
use strum::VariantArray;

use super::recall::Ranking;
use crate::App;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Score recall on a history, or on your own questions
    #[command(
        after_help = r#"A file with "messages" is loaded into a temporary brain. One without is asked of your own:
  {"questions": [{"text": "When does the lease end?", "expect": "June"}]}

Examples:
  causeway eval questions.json
  causeway eval histories/*.json --ablate"#
    )]
    Eval {
        #[arg(required = true, value_name = "FILE")]
        files: Vec<PathBuf>,
        /// How many hits count
        #[arg(short, long, default_value_t = 10, value_parser = clap::value_parser!(u16).range(1..=1000))]
        k: u16,
        #[command(flatten)]
        ranking: Ranking,
        /// Also score with each signal off in turn, and with rank fusion
        #[arg(long)]
        ablate: bool,
    },
}

#[derive(Deserialize)]
struct Exam {
    #[serde(default)]
    messages: Vec<Given>,
    questions: Vec<Question>,
}

impl Exam {
    fn read(path: &Path) -> Result<Self, Error> {
        let invalid = |cause: String| Error::Invalid(format!("{}: {cause}", path.display()));
        let text = std::fs::read_to_string(path).at(path)?;
        let exam: Self =
            serde_json::from_str(text.trim_start_matches('\u{feff}')).map_err(|error| invalid(error.to_string()))?;
        if exam.questions.is_empty() { Err(invalid("it has no questions".into())) } else { Ok(exam) }
    }
}

/// One way of ranking, and its scores by kind of question.
struct Trial {
    name: String,
    ranking: Ranking,
    scores: BTreeMap<String, Scores>,
}

fn trials(given: Ranking, ablate: bool) -> Vec<Trial> {
    let trial = |name: String, off: Option<Signal>, fusion| {
        let without = given.without.iter().copied().chain(off).collect();
        Trial { name, ranking: Ranking { without, fusion }, scores: BTreeMap::new() }
    };
    let mut trials = vec![trial(String::new(), None, given.fusion)];
    if ablate {
        trials.extend(
            Signal::VARIANTS.iter().map(|&signal| trial(format!("without {signal}"), Some(signal), given.fusion)),
        );
        trials.push(trial("rank fusion".into(), None, Fusion::Ranks));
    }
    trials
}

fn sit(app: &App, host: &Host, exam: Exam, k: u16, trials: &mut [Trial]) -> Result<()> {
    // A history is asked about as of its end, so that "last week" means what it meant then.
    let now = exam.messages.iter().map(|message| message.time.end(host.zone())).max().unwrap_or_else(Timestamp::now);
    let asker = Asker { host, caller: &app.caller(), now };
    asker.ask(Ingest { messages: exam.messages, source: None })?;
    app.work_off(host, "Indexing", || true)?;
    let bar = app.progress((trials.len() * exam.questions.len()) as u64).with_message("Asking");
    for Trial { ranking, scores, .. } in trials {
        for question in &exam.questions {
            let (questions, without) = (vec![question.clone()], ranking.without.clone());
            let eval = Eval { questions, k: Some(k.into()), without, fusion: ranking.fusion };
            asker.ask(eval)?.scores.into_iter().for_each(|(kind, one)| scores.entry(kind).or_default().add(one));
            bar.inc(1);
        }
    }
    Ok(())
}

fn table<'a>(k: u16, rows: impl Iterator<Item = (&'a String, &'a Scores)> + Clone) -> String {
    let width = rows.clone().map(|(name, _)| console::measure_text_width(name)).max().unwrap_or(0);
    let (hit, recall) = (format!("hit@{k}"), format!("recall@{k}"));
    let mut table = format!("{:width$}  questions {hit:>9} {:>9} {recall:>11} {:>9}\n", "", "MRR", "anchored");
    for (name, Scores { questions, hit, mrr, recall, anchored }) in rows {
        let name = console::pad_str(name, width, console::Alignment::Left, None);
        table += &format!("{name}  {questions:>9} {hit:>9.3} {mrr:>9.3} {recall:>11.3} {anchored:>9.3}\n");
    }
    table
}

impl Command {
    pub fn run(self, app: &App) -> Result<()> {
        let Self::Eval { files, k, ranking, ablate } = self;
        let exams = files.iter().map(|path| Exam::read(path)).collect::<Result<Vec<_>, _>>()?;
        let mut trials = trials(ranking, ablate);
        for exam in exams {
            if exam.messages.is_empty() {
                sit(app, app.host()?, exam, k, &mut trials)?;
            } else {
                let (folder, mut settings) = (tempfile::tempdir()?, app.settings()?);
                settings["path"] = serde_json::to_value(folder.path().join("brain.db"))?;
                sit(app, &app.open(&settings)?, exam, k, &mut trials)?;
            }
        }
        let (scores, others) = (&trials[0].scores, trials[1..].iter().map(|trial| (&trial.name, &trial.scores["all"])));
        app.show(&json!({"k": k, "scores": scores, "ablation": BTreeMap::from_iter(others.clone())}), || {
            let kinds = scores.iter().filter(|(kind, _)| *kind != "all");
            table(k, kinds.chain(scores.get_key_value("all")).chain(others))
        })
    }
}
