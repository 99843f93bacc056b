//! Reproduces the figures of `docs/benchmarks.md`, as Markdown tables.

mod apart;
mod facts;
mod history;
mod import;
mod plot;
mod quality;
mod scaling;
mod speed;
mod systems;

use std::path::PathBuf;

use anyhow::Result;
use clap::{Parser, ValueEnum};

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Part {
    Quality,
    Ablation,
    Speed,
    Import,
    Scaling,
}

#[derive(Parser)]
#[command(name = "cargo xtask bench")]
struct Arguments {
    /// A folder of history files, each with "messages" and "questions"
    folder: PathBuf,
    /// What to measure
    #[arg(long, value_delimiter = ',', default_value = "quality,ablation,speed")]
    parts: Vec<Part>,
    /// What to compare with
    #[arg(long, value_delimiter = ',', default_value = "bm25,memory-core", num_args = 0..)]
    peers: Vec<systems::Peer>,
    /// The size of the brain that is timed, in characters
    #[arg(long, default_value_t = 2_000_000)]
    chars: usize,
    /// Keep the large brain in this file, and start from it if it is there, which skips the ingest
    #[arg(long)]
    keep: Option<PathBuf>,
    /// Causeway's embedding.model
    #[arg(long, default_value = "english")]
    model: String,
    /// Draw evidence found against time taken into this SVG file; needs quality and speed
    #[arg(long)]
    plot: Option<PathBuf>,
}

fn main() -> Result<()> {
    if std::env::args().nth(1).as_deref() == Some(apart::FLAG) {
        return apart::serve();
    }
    let Arguments { folder, parts, peers, chars, keep, model, plot } = Arguments::parse();
    let (histories, wants) = (history::read_all(&folder)?, |part| parts.contains(&part));
    let found = wants(Part::Quality).then(|| quality::compare(&histories, &peers, &model)).transpose()?;
    if wants(Part::Ablation) {
        quality::ablate(&histories, &model)?;
    }
    let times =
        wants(Part::Speed).then(|| speed::compare(&histories, &peers, &model, chars, keep.as_deref())).transpose()?;
    if wants(Part::Import) {
        import::measure(&histories)?;
    }
    if wants(Part::Scaling) {
        scaling::measure()?;
    }
    match (plot, found.zip(times)) {
        (Some(path), Some((found, times))) => plot::draw(&path, &found, &times),
        (Some(_), None) => anyhow::bail!("--plot needs both quality and speed among --parts"),
        (None, _) => Ok(()),
    }
}

/// Prints a Markdown table whose first row is its heading.
fn table(rows: &[Vec<String>]) {
    for (number, row) in rows.iter().enumerate() {
        println!("| {} |", row.join(" | "));
        if number == 0 {
            println!("|{}", "---|".repeat(row.len()));
        }
    }
    println!();
}
