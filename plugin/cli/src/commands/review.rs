//! Review by a model, in one go or step by step.

use std::{
    io::{BufRead, BufReader, IsTerminal, Read, Write},
    path::PathBuf,
};

use anyhow::{Context, Result};
use causeway::LentReview;
use causeway_core::{AtPath, Error, MessageId, Moment, day_of, text};
use causeway_wire::{
    Answer, ApplyReply, CommitVerdicts, Estimate, GetStatus, ListWaiting, Listing, Past, Ran, ReadPast, ReviewRun,
    Reviewed,
};
use serde_json::{Value, json};

use crate::{App, terminal};

#[derive(clap::Subcommand)]
pub enum Command {
    /// Have a model read what was said, and write the memory
    #[command(subcommand, after_help = EXAMPLES)]
    Review(Step),
}

const EXAMPLES: &str = "Examples:
  openclaw causeway review run --since 2026-03 --budget 200000
  causeway review list --prompt | some-model | causeway review apply -
  causeway review commit";

#[derive(clap::Subcommand)]
pub enum Step {
    /// Show the messages and facts that wait for a verdict
    List {
        /// From this time on: 2026, 2026-03 or 2026-03-02
        #[arg(long, value_name = "DATE", value_parser = crate::arguments::moment)]
        since: Option<Moment>,
        /// About the most messages to show [default: one job's worth]
        #[arg(long, value_name = "N")]
        limit: Option<usize>,
        /// Print them as a prompt for a model of your own
        #[arg(long)]
        prompt: bool,
    },
    /// Put JSON verdicts through the checks, and record those that pass
    Apply {
        /// The verdicts; - reads standard input
        file: PathBuf,
        /// Count the listed messages as read, up to this one, which `list` names
        #[arg(long, value_name = "ID")]
        through: Option<MessageId>,
        /// As `list` was given it
        #[arg(long, value_name = "DATE", requires = "through", value_parser = crate::arguments::moment)]
        since: Option<Moment>,
    },
    /// Say whether the model is to read imported and older conversations, in the background
    Past {
        /// With no answer, it shows the estimate
        #[arg(value_parser = clap::builder::BoolishValueParser::new(), value_name = "yes|no")]
        answer: Option<bool>,
    },
    /// Act on the recorded verdicts
    Commit {
        /// Also commit the candidates that have no verdict
        #[arg(long)]
        allow_ungated: bool,
    },
    /// Estimate the cost, then review all that waits, imports included
    Run {
        /// From this time on: 2026, 2026-03 or 2026-03-02
        #[arg(long, value_name = "DATE", value_parser = crate::arguments::moment)]
        since: Option<Moment>,
        /// The most tokens to spend [default: what is left of today's]
        #[arg(long, value_name = "TOKENS")]
        budget: Option<u64>,
        /// Only estimate
        #[arg(long)]
        dry_run: bool,
        /// Do not ask before spending
        #[arg(long, short)]
        yes: bool,
    },
}

impl Command {
    pub fn run(self, app: &App) -> Result<()> {
        let Self::Review(step) = self;
        match step {
            Step::List { since, limit, prompt } => {
                let (listing, zone) = (app.ask(ListWaiting { since, limit })?, app.host()?.zone());
                if let Some(through) = listing.through {
                    terminal::remark(&format!(
                        "Apply the reply with --through {through}, so that these messages count as read."
                    ));
                }
                app.show(&listing, || {
                    if prompt { format!("{}\n{}", listing.system, listing.prompt) } else { listed(&listing, zone) }
                })
            }
            Step::Past { answer } => {
                let (past, render) = (app.ask(ReadPast { read: answer })?, app.render()?);
                app.show(&past, || {
                    if answer.is_none() && past.unread > 0 {
                        format!("{}\n{ANSWERS}", question(&past))
                    } else {
                        render.past(&past)
                    }
                })
            }
            Step::Apply { file, through, since } => {
                let reply = match file.as_os_str() == "-" {
                    true => decoded(std::io::stdin()).context("standard input")?,
                    false => std::fs::File::open(&file).and_then(decoded).at(&file)?,
                };
                let outcome = app.ask(ApplyReply { reply, through, since })?;
                let refusals =
                    outcome.refused.iter().map(|refusal| format!("\n  {}: {}", refusal.entry, refusal.reason));
                app.show(&outcome, || {
                    format!(
                        "{}{}\nRun `causeway review commit` to act on the verdicts.",
                        counted(&outcome),
                        String::from_iter(refusals)
                    )
                })
            }
            Step::Commit { allow_ungated } => {
                let counts = app.ask(CommitVerdicts { allow_ungated })?;
                app.show(&counts, || {
                    let done =
                        format!("Committed {}, held {}, rejected {}.", counts.committed, counts.held, counts.rejected);
                    match counts.ungated {
                        0 => done,
                        ungated => {
                            format!("{done}\nWith no verdict yet: {ungated}. --allow-ungated commits those too.")
                        }
                    }
                })
            }
            Step::Run { since, budget, dry_run, yes } => run(app, &ReviewRun { since, budget, dry_run }, yes),
        }
    }
}

const ANSWERS: &str = "Answer with `causeway review past yes` or `no`.";

fn question(Past { unread, tokens, days, .. }: &Past) -> String {
    format!(
        "Your model can read {unread} messages of the past, to learn facts, people and reasons from them. They are sent to \
         its provider, which costs about {tokens} tokens. Days that this takes under the daily cap: about {days}."
    )
}

fn agrees(question: &str) -> Result<bool> {
    terminal::remark(&format!("{question} [y/N]"));
    Ok(std::io::stdin().lines().next().transpose()?.is_some_and(|answer| answer.trim().to_lowercase().starts_with('y')))
}

/// Puts the question, if the user has not answered it. With nobody at the terminal it stays open.
pub fn ask_about_past(app: &App) -> Result<()> {
    let past = app.ask(ReadPast { read: None })?;
    if past.is_open && std::io::stdin().is_terminal() && std::io::stderr().is_terminal() {
        let past = app.ask(ReadPast { read: Some(agrees(&format!("{}\nHave them read?", question(&past)))?) })?;
        terminal::remark(&app.render()?.past(&past));
    } else if past.is_open {
        terminal::remark(&format!("{} {ANSWERS}", question(&past)));
    }
    Ok(())
}

/// PowerShell's `>` writes UTF-16.
fn decoded(bytes: impl Read) -> std::io::Result<String> {
    std::io::read_to_string(encoding_rs_io::DecodeReaderBytes::new(bytes))
}

fn listed(listing: &Listing, zone: &jiff::tz::TimeZone) -> String {
    let mut lines = Vec::new();
    for waiting in &listing.messages {
        let message = &waiting.message;
        let words = text::clip(&text::one_line(&message.text), 300);
        lines.push(format!("{} {} {}: {words}", message.id, day_of(message.time, zone), message.speaker));
        lines.extend(
            waiting
                .facts
                .iter()
                .map(|fact| format!("  {} {}, {}: {}", fact.id, fact.kind, fact.status, text::one_line(&fact.text))),
        );
    }
    lines.extend(lines.is_empty().then(|| "Nothing waits for a verdict.".into()).filter(|_| listing.more == 0));
    lines.extend((listing.more > 0).then(|| format!("And {} more; raise --limit to see them.", listing.more)));
    lines.extend(
        (listing.uncommitted > 0)
            .then(|| format!("Verdicts that wait for `causeway review commit`: {}.", listing.uncommitted)),
    );
    lines.join("\n")
}

fn counted(outcome: &Reviewed) -> String {
    let Reviewed {
        approved, rejected, restated, added, linked, replaced, closed, held, merged, masked, refused, ..
    } = outcome;
    let rarer = [("replaced", replaced), ("closed", closed), ("held", held), ("merged", merged), ("masked", masked)];
    let rarer: String =
        rarer.iter().filter(|(_, count)| **count > 0).map(|(name, count)| format!(", {name} {count}")).collect();
    format!(
        "Approved {approved}, rejected {rejected}, restated {restated}, added {added}, linked {linked}{rarer}. The checks refused {}.",
        refused.len()
    )
}

fn estimated(Estimate { messages, summaries, jobs, tokens, budget }: &Estimate) -> String {
    format!(
        "To review: messages {messages}, summaries {summaries}, model calls {jobs}. That is about {tokens} tokens; the budget is {budget}."
    )
}

fn run(app: &App, run: &ReviewRun, yes: bool) -> Result<()> {
    // Before any file is opened, which could be given the same descriptor.
    let mut lent = LentModel::take()?;
    let has_provider = app.host()?.config().review.provider.is_some();
    let estimate = app.ask(ReviewRun { dry_run: true, ..run.clone() })?.estimate;
    if run.dry_run {
        return app.show(&json!({"estimate": estimate, "ran": null}), || estimated(&estimate));
    }
    terminal::remark(&estimated(&estimate));
    for problem in app.ask(GetStatus {})?.problems.iter().filter(|problem| problem.code == "review_waits") {
        terminal::remark(&format!("Left out: {}. {}", problem.message, problem.fix));
    }
    lent = lent.filter(|_| !has_provider);
    if estimate.jobs > 0 && lent.is_none() && !has_provider {
        let remedy = "there is no model to ask. Use OpenClaw's with `openclaw causeway review run`, or set review.provider and review.model";
        return Err(Error::Config(remedy.into()).into());
    }
    if estimate.jobs > 0 && !yes && std::io::stdin().is_terminal() && !agrees("Go on?")? {
        return Ok(());
    }
    let bar = app.progress((estimate.messages + estimate.summaries) as u64).with_message("Reviewing");
    let ran = app.ask(LentReview(run.clone(), |job: &Value, so_far: &Ran| {
        bar.set_position(so_far.reviewed as u64);
        let answer = lent.as_mut()?.ask(job);
        Some(answer.unwrap_or_else(|error| Answer::failed(format!("OpenClaw's model did not answer: {error}"))))
    }))?;
    drop(bar);
    let summary = format!("Reviewed {} for {} tokens. {}", ran.reviewed, ran.tokens, counted(&ran.outcome));
    if let Some(failure) = &ran.outcome.failure {
        terminal::remark(&summary);
        return Err(Error::Model(format!("review stopped, and nothing is lost: {failure}")).into());
    }
    let rest = if ran.is_over_budget {
        "\nThe budget does not cover the rest, which still waits. Raise --budget."
    } else {
        ""
    };
    app.show(&json!({"estimate": estimate, "ran": ran}), || summary + rest)
}

trait Duplex: Read + Write {}

impl<T: Read + Write> Duplex for T {}

/// The host's model, which `openclaw causeway` lends over a socket: a line of JSON each way.
struct LentModel(BufReader<Box<dyn Duplex>>);

impl LentModel {
    #[cfg(unix)]
    fn take() -> Result<Option<Self>> {
        use std::os::unix::{fs::FileTypeExt, io::FromRawFd, net::UnixStream};

        let Ok(number) = std::env::var("CAUSEWAY_MODEL_FD") else { return Ok(None) };
        let is_socket = |fd: &i32| {
            *fd > 2 && std::fs::metadata(format!("/dev/fd/{fd}")).is_ok_and(|file| file.file_type().is_socket())
        };
        let fd = number
            .parse()
            .ok()
            .filter(is_socket)
            .ok_or_else(|| Error::Config(format!("CAUSEWAY_MODEL_FD: {number} is not an open socket")))?;
        // SAFETY: it is open, and inherited: this process has opened nothing yet, so nothing else owns it.
        #[expect(unsafe_code, reason = "a socket cannot be opened again by its path")]
        let socket = unsafe { UnixStream::from_raw_fd(fd) };
        socket.set_nonblocking(false)?;
        Ok(Some(Self(BufReader::new(Box::new(socket)))))
    }

    #[cfg(not(unix))]
    fn take() -> Result<Option<Self>> {
        Ok(None)
    }

    /// The lender keeps the time limit.
    fn ask(&mut self, job: &Value) -> Result<Answer> {
        self.0.get_mut().write_all(format!("{job}\n").as_bytes())?;
        Ok(serde_json::from_str(&(&mut self.0).lines().next().context("the connection is closed")??)?)
    }
}
