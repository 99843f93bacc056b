use std::{
    fs,
    io::{self, Write},
    path::{Path, PathBuf},
    process::ExitCode,
};

use anyhow::{Context, Result};
use clap::Parser;
use host_shim::{Library, Replay, Step, library_in};
use jiff::tz::TimeZone;
use serde_json::{Map, Value, json};

/// Loads Causeway's library as a host would, and replays hook traffic to it on the recording's own clock.
#[derive(Parser)]
#[command(version)]
struct Options {
    /// Recordings ({"hook", "event", "ctx", "now"?} lines; - for standard input) or OpenClaw transcripts
    #[arg(required = true)]
    files: Vec<PathBuf>,
    /// The library to load
    #[arg(long, env = "CAUSEWAY_LIB", default_value_os_t = library_in(Path::new("dist/causeway")))]
    lib: PathBuf,
    /// A JSON file of the plugin's settings. Its path, vault.path and record are ignored
    #[arg(long)]
    config: Option<PathBuf>,
    /// The brain to replay into [default: a temporary one]
    #[arg(long)]
    db: Option<PathBuf>,
    /// The session that a transcript is of, which decides its agent and whether it is a group
    #[arg(long, default_value = "agent:main:main")]
    session_key: String,
    /// A shell command that plays the model: it reads a review job on standard input, and prints the reply
    #[arg(long, value_name = "COMMAND")]
    model: Option<String>,
    /// Write the traffic again, with the model's replies, so that it replays with no model
    #[arg(long, value_name = "FILE")]
    record: Option<PathBuf>,
    /// Print a JSON object for each step
    #[arg(long)]
    json: bool,
}

fn main() -> ExitCode {
    match run(&Options::parse()) {
        Ok(true) => ExitCode::SUCCESS,
        Ok(false) => ExitCode::FAILURE,
        Err(error)
            if error.downcast_ref::<io::Error>().is_some_and(|error| error.kind() == io::ErrorKind::BrokenPipe) =>
        {
            ExitCode::SUCCESS
        }
        Err(error) => {
            eprintln!("host-shim: {error:#}");
            ExitCode::FAILURE
        }
    }
}

/// Whether every line was played.
fn run(options: &Options) -> Result<bool> {
    let scratch = tempfile::tempdir()?;
    let config = config(options, scratch.path())?;
    let brain = Library::load(&options.lib)?.open(&config)?;
    let zone = config["timezone"].as_str().map_or(Ok(TimeZone::system()), TimeZone::get)?;
    let mut out = io::stdout().lock();
    let mut show =
        |step: &Step| if options.json { writeln!(out, "{}", json!(step)) } else { step.write_text(&zone, &mut out) };

    let mut replay = Replay::new(&brain, options.model.as_deref(), &mut show);
    for file in &options.files {
        replay.play(host_shim::read(file, &options.session_key, &brain)?)?;
    }
    let summary = replay.finish()?;
    let is_clean = summary.errors == 0;
    show(&Step::Summary(summary))?;
    Ok(is_clean)
}

/// The settings may be those of a live gateway, whose files a replay must leave alone.
fn config(options: &Options, scratch: &Path) -> Result<Value> {
    let read =
        |path: &Path| anyhow::Ok(serde_json::from_str(fs::read_to_string(path)?.trim_start_matches('\u{feff}'))?);
    let mut config: Map<String, Value> = match &options.config {
        Some(path) => read(path).with_context(|| format!("{} cannot be read as settings", path.display()))?,
        None => Map::new(),
    };
    let path = options.db.clone().unwrap_or_else(|| scratch.join("brain.db"));
    config.insert("path".into(), serde_json::to_value(std::path::absolute(path)?)?);
    config.entry("workspace").or_insert(serde_json::to_value(scratch.join("workspace"))?);
    config.insert(
        "record".into(),
        serde_json::to_value(options.record.as_deref().map(std::path::absolute).transpose()?)?,
    );
    config.get_mut("vault").and_then(Value::as_object_mut).and_then(|vault| vault.remove("path"));
    Ok(config.into())
}
