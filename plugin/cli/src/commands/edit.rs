//! Changing what is known.

use std::io::IsTerminal;

use anyhow::Result;
use causeway::Asker;
use causeway_core::{Caller, Ending, Error};
use causeway_wire::{
    Correct, EditFact, Forget, OpenConflicts, Pause, Pin, RecordKind, Remember, Remembered, Resolve, Undo,
};
use jiff::Timestamp;

use super::facts::show_facts;
use crate::{
    App,
    arguments::{self, Dates, Words, named},
    terminal,
};

#[derive(clap::Subcommand)]
pub enum Command {
    /// Keep something, on your own word
    #[command(after_help = "Examples:
  causeway remember \"Always answer in British English\" --pin
  causeway remember --dry-run \"We moved the launch to Friday because QA found a leak\"")]
    Remember {
        #[command(flatten)]
        words: Words,
        /// The kind of fact [default: what the words suggest]
        #[arg(long, value_parser = named::<RecordKind>())]
        kind: Option<RecordKind>,
        /// Tag it; may be repeated
        #[arg(long)]
        tag: Vec<String>,
        /// Keep a rule or lesson to one repository, by the host's key for it
        #[arg(long, value_name = "KEY")]
        project: Option<String>,
        /// Give it to the agent in every turn
        #[arg(long)]
        pin: bool,
        /// Store nothing, and show the facts that are found in the text
        #[arg(long)]
        dry_run: bool,
    },
    /// Give a key a value, in place of any earlier one
    #[command(after_help = "Example:\n  causeway set \"locker number\" 12")]
    Set {
        key: String,
        #[arg(allow_negative_numbers = true)]
        value: String,
    },
    /// Replace a fact with your own wording; the old one stays as history
    #[command(after_help = "Example:\n  causeway correct f-0123456789abcd \"The lease ends in June\"")]
    Correct {
        id: String,
        #[command(flatten)]
        words: Words,
    },
    /// Change a fact's kind or weight, or close it
    #[command(
        after_help = "Examples:\n  causeway edit \"renew the passport\" --close done\n  causeway edit f-0123456789abcd --weight 3"
    )]
    Edit {
        /// Its id, or a few of its words
        id: String,
        #[arg(long, value_parser = named::<RecordKind>())]
        kind: Option<RecordKind>,
        /// 1 for a detail, 2 if it lasts, 3 to give it to the agent in every turn
        #[arg(long)]
        weight: Option<u8>,
        #[arg(long, value_name = "HOW", value_parser = named::<Ending>())]
        close: Option<Ending>,
    },
    /// Take a change back
    Undo {
        /// As `changes` shows it [default: the last]
        number: Option<i64>,
    },
    /// Turn memory off in a chat, or on again
    Pause {
        /// CHANNEL:ID, or the key of a terminal or web session
        chat: String,
        /// End the pause
        #[arg(long)]
        off: bool,
    },
    /// Give a fact to the agent in every turn
    Pin {
        /// Its id, or a few of its words
        id: String,
        /// Unpin it
        #[arg(long)]
        off: bool,
    },
    /// List claims that disagree and wait for you
    Conflicts,
    /// Settle a conflict
    Resolve {
        /// The fact that is right
        id: String,
        /// Both sides are true
        #[arg(long)]
        both: bool,
    },
    /// Erase turns for good, with all that was derived from them
    #[command(after_help = "Several selectors narrow each other. On a terminal it asks first.

Examples:
  causeway forget shellfish
  causeway forget m-0123456789abcd
  causeway forget --since yesterday --dry-run
  causeway forget --person telegram:4711 --yes")]
    Forget(ForgetArguments),
}

#[derive(clap::Args)]
#[command(arg_required_else_help = true)]
pub struct ForgetArguments {
    /// A few words, or the ids of messages or facts
    ids: Vec<String>,
    /// A whole session, as `show` names it
    #[arg(long)]
    session: Option<String>,
    /// All turns of a speaker's name, or of channel:senderId
    #[arg(long)]
    person: Option<String>,
    #[command(flatten)]
    dates: Dates,
    /// Only show what would be erased
    #[arg(long)]
    dry_run: bool,
    /// Do not ask
    #[arg(long, short)]
    yes: bool,
}

impl Command {
    pub fn run(self, app: &App) -> Result<()> {
        let (render, caller) = (app.render()?, app.caller());
        let kept = |remembered: Remembered| {
            // No gateway may be running to give the new text its vectors.
            app.catch_up()?;
            let replaced =
                Asker { host: app.host()?, caller: &app.caller(), now: Timestamp::now() }.replaced_by(&remembered)?;
            app.show(&remembered, || render.remembered(&remembered, &replaced))
        };
        match self {
            Self::Remember { words, kind, tag, project, pin, dry_run } => {
                let request = Remember { text: words.read()?, kind, tags: tag, pin, dry_run, ..Remember::default() };
                kept(app.ask_as(&Caller { projects: Vec::from_iter(project), ..caller }, request)?)
            }
            Self::Set { key, value } => {
                kept(app.ask(Remember { text: value, key: Some(key), ..Remember::default() })?)
            }
            Self::Correct { id, words } => {
                let request =
                    Correct { id: arguments::fact(app, &id)?, text: words.read()?, vouch: causeway_wire::Vouch::User };
                kept(Remembered::Stored { facts: app.ask(request)?.facts })
            }
            Self::Pin { id, off } => {
                show_facts(app, &app.ask(Pin { id: arguments::fact(app, &id)?, pinned: Some(!off) })?)
            }
            Self::Edit { id, kind, weight, close } => {
                show_facts(app, &app.ask(EditFact { id: arguments::fact(app, &id)?, kind, weight, close })?)
            }
            Self::Undo { number } => {
                let change = app.ask(Undo { number })?;
                app.show(&change, || render.undone(&change))
            }
            Self::Pause { chat, off } => {
                let state = app.ask(Pause { paused: Some(!off), chat: Some(chat.clone()) })?;
                let doubt = " No message has come from it: check the name, or use /memory in the chat itself.";
                let (switch, doubt) = (if state.paused { "off" } else { "on" }, if state.unknown { doubt } else { "" });
                app.show(&state, || format!("Memory is {switch} in {chat}.{doubt}"))
            }
            Self::Conflicts => {
                app.catch_up()?;
                let open = app.ask(OpenConflicts {})?;
                let pairs: Vec<_> = open.conflicts.iter().map(|conflict| render.conflict(conflict)).collect();
                let how = "Keep one side with `causeway resolve ID`, or both with `causeway resolve ID --both`.";
                app.show_list(&open, pairs.is_empty(), || format!("{}\n\n{how}", pairs.join("\n\n")))
            }
            Self::Resolve { id, both } => {
                show_facts(app, &app.ask(Resolve { keep: arguments::fact(app, &id)?, both })?)
            }
            Self::Forget(arguments) => forget(app, arguments),
        }
    }
}

fn forget(app: &App, ForgetArguments { ids, session, person, dates, dry_run, yes }: ForgetArguments) -> Result<()> {
    let render = app.render()?;
    let ids = match ids.iter().any(|id| id.starts_with("m-") || id.starts_with("f-")) || ids.is_empty() {
        true => ids,
        false => turns_named(app, &ids.join(" "), dry_run, yes)?,
    };
    let request =
        Forget { ids, session, person, since: dates.since, until: dates.until, dry_run: true, is_in_turn: false };
    let mut outcome = app.ask(request.clone())?;
    if outcome.messages == 0 {
        return Err(Error::NotFound("nothing in memory matches, so nothing was erased".into()).into());
    }
    if !dry_run {
        if !yes && std::io::stdin().is_terminal() {
            terminal::remark(&format!("{}\n\nErase this for good? [y/N]", render.forgotten(&outcome)));
            let answer = std::io::stdin().lines().next().transpose()?.unwrap_or_default();
            anyhow::ensure!(["y", "yes"].contains(&answer.trim().to_lowercase().as_str()), "nothing was erased");
        }
        outcome = app.ask(Forget { dry_run: false, ..request })?;
    }
    app.show(&outcome, || render.forgotten(&outcome))
}

/// The ids of the turns that some words name. Words can match more than was meant, so the user picks, or sees them first.
fn turns_named(app: &App, words: &str, is_dry_run: bool, is_agreed: bool) -> Result<Vec<String>> {
    app.catch_up()?;
    let (mut turns, is_exact) =
        Asker { host: app.host()?, caller: &app.caller(), now: Timestamp::now() }.turns_meant(words)?;
    if turns.is_empty() {
        return Err(Error::NotFound(format!("nothing in memory matches {words:?}, so nothing was erased")).into());
    }
    let listed = (1..).zip(&turns).map(|(number, turn)| {
        format!("{number}. {}  {}", turn.ids[0], turn.preview.first().map_or("", String::as_str))
    });
    let (listed, is_asked) = (Vec::from_iter(listed).join("\n"), !is_agreed && std::io::stdin().is_terminal());
    if !is_dry_run && is_asked && turns.len() > 1 {
        terminal::remark(&format!("{listed}\n\nWhich? Type their numbers, or all."));
        let answer = std::io::stdin().lines().next().transpose()?.unwrap_or_default();
        let picks: Vec<_> = answer.split([' ', ',', '，']).collect();
        turns = (1..)
            .zip(turns)
            .filter(|(number, _)| picks.contains(&"all") || picks.contains(&number.to_string().as_str()))
            .map(|(_, turn)| turn)
            .collect();
        anyhow::ensure!(!turns.is_empty(), "nothing was erased");
    } else if !is_dry_run && !is_asked && (!is_agreed || !is_exact || turns.len() > 1) {
        let how = "nothing was erased. Give the ids of those to erase, or add --yes where only one matches, and has all the words";
        return Err(Error::Invalid(format!("{how}:\n{listed}")).into());
    }
    Ok(turns.iter().flat_map(|turn| &turn.ids).map(ToString::to_string).collect())
}
