//! Import and export.

use std::{
    fs::File,
    io::{self, Read},
    path::{Path, PathBuf},
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
    time::{Duration, Instant},
};

use anyhow::Result;
use causeway::{RUNTIME, StreamedExport, WatchedImport, Watcher, openclaw::archive};
use causeway_core::{AtPath, Moment};
use causeway_wire::{Export, Import, Imported, MIN_LENGTH, MIN_TURNS, Skip};
use indicatif::ProgressBar;
use serde::Serialize;

use crate::{App, exit::Reported, terminal};

/// How long indexing goes on before the rest is left to the running plugin.
const PATIENCE: Duration = Duration::from_secs(30);

const IMPORT_EXAMPLES: &str = "Examples:
  causeway import                                 OpenClaw's own transcripts
  causeway import ~/Downloads/chatgpt.zip --dry-run
  causeway import ~/.claude/projects --since 2026 --exclude scratch
  bd list --json --all --limit 0 | causeway import -";

#[derive(clap::Subcommand)]
pub enum Command {
    /// Bring in transcripts, chat exports, notes, tasks or an export
    #[command(after_help = IMPORT_EXAMPLES)]
    Import(Arguments),
    /// Write the whole memory as JSON Lines
    #[command(after_help = "Examples:\n  causeway export memory.jsonl\n  causeway export | gzip > memory.jsonl.gz")]
    Export {
        /// The file to write [default: standard output]
        file: Option<PathBuf>,
        /// The same as FILE
        #[arg(short, long, value_name = "FILE", conflicts_with = "file")]
        output: Option<PathBuf>,
    },
}

#[derive(Default, clap::Args)]
pub struct Arguments {
    /// Files, folders or zips; - reads standard input [default: OpenClaw's transcripts]
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Count what would come in, and store nothing
    #[arg(long)]
    dry_run: bool,
    /// Only what was said from this time on: 2026, 2026-03 or 2026-03-02
    #[arg(long, value_name = "DATE", value_parser = crate::arguments::moment)]
    since: Option<Moment>,
    /// Read at most this many files
    #[arg(long, value_name = "N")]
    max_files: Option<usize>,
    /// Read at most this many lines or records of each file
    #[arg(long, value_name = "N")]
    max_lines: Option<usize>,
    /// Leave out paths and conversation titles that hold this; * and ? are wildcards
    #[arg(long, value_name = "PATTERN")]
    exclude: Vec<String>,
    /// Of a chat export, leave out conversations with fewer prompts
    #[arg(long, value_name = "N", default_value_t = MIN_TURNS)]
    min_turns: usize,
    /// Of a chat export, leave out conversations with fewer characters
    #[arg(long, value_name = "N", default_value_t = MIN_LENGTH)]
    min_length: usize,
    /// Of a chat export, keep short conversations too
    #[arg(long)]
    keep_all: bool,
    /// Finish indexing, however long it takes [default: up to 30 seconds]
    #[arg(long)]
    wait: bool,
    /// Leave all indexing to the running plugin
    #[arg(long, conflicts_with = "wait")]
    no_wait: bool,
}

impl Command {
    pub fn run(self, app: &App) -> Result<()> {
        match self {
            Self::Import(arguments) => import(arguments, app),
            Self::Export { file, output } => export(file.or(output).filter(|file| file != Path::new("-")), app),
        }
    }
}

fn export(file: Option<PathBuf>, app: &App) -> Result<()> {
    let Some(file) = file else {
        return app.ask(StreamedExport(io::stdout().lock(), "standard output")).map(drop);
    };
    let counts = app.ask(Export { path: file.clone() })?;
    let parts = [counted(counts.messages, "message"), counted(counts.facts, "fact"), counted(counts.links, "link")];
    app.show(&counts, || format!("Wrote {} to {}.", parts.join(", "), file.display()))
}

struct Terminal {
    bar: ProgressBar,
    is_interrupted: Arc<AtomicBool>,
}

impl Terminal {
    /// The first Ctrl-C asks for a stop at the next record. The second exits, which is just as safe.
    fn new(bar: ProgressBar) -> Self {
        let is_interrupted = Arc::new(AtomicBool::new(false));
        let flag = is_interrupted.clone();
        RUNTIME.spawn(async move {
            while tokio::signal::ctrl_c().await.is_ok() {
                if flag.swap(true, Ordering::SeqCst) {
                    std::process::exit(130);
                }
            }
        });
        Self { bar, is_interrupted }
    }
}

impl Watcher for Terminal {
    fn progress(&self, done: u64, total: u64) {
        self.bar.set_length(total);
        self.bar.set_position(done);
    }

    fn wants_stop(&self) -> bool {
        self.is_interrupted.load(Ordering::SeqCst)
    }
}

#[derive(Serialize)]
struct Outcome {
    #[serde(flatten)]
    summary: Imported,
    /// Parts and messages that wait for embedding or extraction.
    backlog: usize,
}

/// Copies a pipe to a file, since a zip or a database cannot be read from one.
fn spooled(path: PathBuf, folder: &mut Option<tempfile::TempDir>) -> Result<PathBuf> {
    let mut pipe: Box<dyn Read> = match path.metadata() {
        _ if path == Path::new("-") || path == Path::new("/dev/stdin") => Box::new(io::stdin()),
        Ok(kind) if path.starts_with("/dev/fd") && !kind.is_dir() => Box::new(File::open(&path).at(&path)?),
        _ => return Ok(path),
    };
    let folder = match folder {
        Some(folder) => folder,
        None => folder.insert(tempfile::tempdir()?),
    };
    let copy = folder.path().join(format!("input-{}", folder.path().read_dir()?.count() + 1));
    io::copy(&mut pipe, &mut File::create(&copy).at(&copy)?).at(&path)?;
    Ok(copy)
}

/// As `causeway import` does with no arguments.
pub fn import_transcripts(app: &App) -> Result<()> {
    import(Arguments { min_turns: MIN_TURNS, min_length: MIN_LENGTH, ..Arguments::default() }, app)
}

fn import(arguments: Arguments, app: &App) -> Result<()> {
    let Arguments {
        paths,
        dry_run,
        since,
        max_files,
        max_lines,
        exclude,
        min_turns,
        min_length,
        keep_all,
        wait,
        no_wait,
    } = arguments;
    let mut spool = None;
    let paths = match paths.is_empty() {
        true => archive::find(&app.install()?.state_dir, app.agent.as_deref())?,
        false => paths.into_iter().map(|path| spooled(path, &mut spool)).collect::<Result<_>>()?,
    };
    let (agent, min_turns, min_length) = (app.agent.clone(), Some(min_turns), Some(min_length));
    let request =
        Import { paths, dry_run, agent, since, max_files, max_lines, exclude, min_turns, min_length, keep_all };

    let (host, terminal) = (app.host()?, Terminal::new(app.progress(1).with_message("Reading")));
    let summary = app.ask(WatchedImport(request, &terminal))?;
    terminal.bar.finish_and_clear();
    let start = Instant::now();
    let goes_on = || !dry_run && !no_wait && (wait || start.elapsed() < PATIENCE) && !terminal.wants_stop();
    let (_, backlog) = app.work_off(host, "Indexing (word search works already)", goes_on)?;
    let outcome = Outcome { summary, backlog };
    app.show(&outcome, || described(&outcome))?;
    if outcome.summary.interrupted {
        terminal::remark("Interrupted. What was read is stored; run the same command again for the rest.");
        return Err(Reported.into());
    }
    if dry_run { Ok(()) } else { super::review::ask_about_past(app) }
}

fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

fn described(Outcome { summary, backlog }: &Outcome) -> String {
    let files: Vec<_> =
        summary.files.iter().map(|(format, &count)| counted(count, &format!("{format} file"))).collect();
    let verb = if summary.dry_run { "Would add" } else { "Added" };
    let from = if files.is_empty() { String::new() } else { format!(" from {}", files.join(", ")) };
    let mut lines = vec![format!("{verb} {}{from}.", counted(summary.added, "message"))];
    let details = [
        (summary.duplicates, "already in memory"),
        (summary.replaced, "older versions replaced"),
        (summary.facts, "facts came with them"),
        (summary.links, "links came with them"),
    ];
    let rows = |rows: Vec<(usize, &'static str)>| {
        rows.into_iter().filter(|(count, _)| *count > 0).map(|(count, what)| format!("{count:>8}  {what}"))
    };
    lines.extend(rows(details.into()));
    if !summary.skipped.is_empty() {
        lines.push("\nSkipped:".into());
        lines.extend(rows(summary.skipped.iter().map(|(why, &count)| (count, reason(*why))).collect()));
    }
    if summary.broken > 0 {
        lines.push("\nCould not read:".into());
        lines.extend(summary.problems.iter().map(|problem| format!("  {problem}")));
        lines.extend(
            (summary.broken > summary.problems.len())
                .then(|| format!("  and {} more", summary.broken - summary.problems.len())),
        );
    }
    if *backlog > 0 && !summary.dry_run {
        lines.push(
            "\nWord search works now. The running plugin finishes indexing, or `causeway doctor --fix` does.".into(),
        );
    }
    lines.join("\n")
}

/// What is counted, and why it was left out.
fn reason(why: Skip) -> &'static str {
    match why {
        Skip::UnknownFile => "files in no known format",
        Skip::NotMemory => "files and folders that are not memory (name one to import it)",
        Skip::Generated => "generated files and passages, which are not evidence",
        Skip::Excluded => "paths and conversations that match --exclude",
        Skip::OverMaxFiles => "files past --max-files",
        Skip::OverMaxLines => "files cut short by --max-lines",
        Skip::TooOld => "messages from before --since",
        Skip::FewTurns => "conversations under --min-turns",
        Skip::TooShort => "conversations under --min-length",
        Skip::Private => "conversations and prompts that are not to be remembered",
        Skip::OtherBranch => "entries on a branch that was edited away",
        Skip::NotProse => "records with nothing said: tool calls, thoughts, hidden context, metadata",
        Skip::Deleted => "records and sessions that were deleted or retired at the source",
        Skip::Forgotten => "messages that were forgotten",
        Skip::OtherAgent => "messages of other agents",
        Skip::NoEvidence => "facts and links whose evidence or other end is not here",
    }
}
