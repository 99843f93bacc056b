//! The entries of a stored session, as the turns that they once were.

use std::{
    collections::{HashMap, HashSet},
    path::Path,
};

use causeway_brain::Turn;
use causeway_core::{AtPath, Caller, Config, Error, Place};
use jiff::Timestamp;
use serde_json::{Value, json};

use super::{
    Context,
    entry::{Entry, time_of},
    envelope,
    sessions::Run,
    turn::Reading,
};

/// How the prompts start that the host now marks as its own. Older transcripts mark them in no other way.
const ONCE_UNMARKED: &[&str] = &[
    "[OpenClaw heartbeat poll]",
    "[Subagent Context]",
    "[cron:",
    "Read HEARTBEAT.md if it exists",
    "Pre-compaction memory flush",
];

/// How those start that it writes within a person's turn, or in their name.
const HOST_PROMPTS: &[&str] = &[
    "[Inter-session message]",
    "A new session was started via /new or /reset while",
    "A new session was started via /new or /reset. Execute",
    "A new session was started via /new or /reset. Run",
    "A new session was started via /new or /reset. Greet",
    "A new session was started via /new or /reset. Say",
    "[System Message]",
    "[System] Your previous turn was interrupted",
    "Continue the current task from the existing transcript",
    "The plugin runtime has been refreshed. Continue",
    "The previous assistant turn recorded reasoning",
    "The previous attempt did not produce",
    "An async command you ran earlier",
    "A scheduled reminder has been triggered",
];

/// What the host's own apps give as the sender. Whoever types there is the owner.
const OWN_CLIENTS: &[&str] = &["cli", "gateway-client", "webchat", "webchat-ui"];

/// Whether the host or another session wrote this prompt. Where the host has said that a person's turn began, it is believed.
pub(super) fn is_relayed(entry: &Entry, is_by_person: bool) -> bool {
    let is_hosts = |text: &&str| if is_by_person { opens_with(text, HOST_PROMPTS) } else { is_host_prompt(text) };
    entry.0["provenance"]["kind"].as_str().is_some_and(|kind| kind != "external_user")
        || entry.texts().first().is_some_and(is_hosts)
}

pub(super) fn is_host_prompt(text: &str) -> bool {
    opens_with(text, &[HOST_PROMPTS, ONCE_UNMARKED].concat())
}

fn opens_with(text: &str, starts: &[&str]) -> bool {
    let said = envelope::open(text).said;
    starts.iter().any(|start| envelope::unstamped(text).starts_with(start) || said.starts_with(start))
}

fn is_own_client(sender: &str) -> bool {
    sender.starts_with("openclaw-") || OWN_CLIENTS.contains(&sender)
}

struct Past {
    ctx: Context,
    entries: Vec<Entry>,
    time: Timestamp,
}

fn runs(agent: &str, session_key: &str, entries: &[Value], config: &Config) -> Vec<Past> {
    let mut runs: Vec<Past> = Vec::new();
    for line in entries.iter().filter(|line| line["message"].is_object()) {
        let mut entry = Entry(line["message"].clone());
        let time = entry.time().or(time_of(&line["timestamp"])).or(runs.last().map(|run| run.time)).unwrap_or_default();
        entry.0["timestamp"] = time.as_millisecond().into();
        if entry.is_from_user() {
            let run_id = line["id"].as_str().map_or_else(|| time.to_string(), Into::into);
            let ctx = Context {
                agent_id: agent.into(),
                session_key: session_key.into(),
                run_id,
                ..sender(&entry, session_key, config)
            };
            runs.push(Past { ctx, entries: Vec::new(), time });
        }
        runs.last_mut().into_iter().for_each(|run| run.entries.push(entry.clone()));
    }
    // A stored message does not say whether its chat is direct. One with several senders is not.
    let mut senders = HashMap::<String, HashSet<String>>::new();
    for run in &runs {
        senders.entry(run.ctx.channel_id.clone()).or_default().insert(run.ctx.sender_id.clone());
    }
    for Past { ctx, .. } in runs.iter_mut().filter(|run| !run.ctx.sender_id.is_empty()) {
        let is_shared = !ctx.channel_id.is_empty()
            && senders[&ctx.channel_id].iter().filter(|sender| !sender.is_empty()).count() > 1;
        ctx.is_group = Some(ctx.is_group == Some(true) || is_shared);
        if ctx.is_group == Some(true) && !session_key.contains(":group:") && !session_key.contains(":channel:") {
            ctx.chat_id = ctx.channel_id.clone();
        }
    }
    runs
}

/// Who wrote a prompt, by the host's record or else by its envelope.
fn sender(entry: &Entry, session_key: &str, config: &Config) -> Context {
    let (stored, opened) = (entry.stored(), envelope::open(&entry.text()));
    let mut in_key = session_key.split(':').skip(2).peekable();
    let keyed_channel =
        in_key.next().filter(|_| in_key.clone().any(|part| ["group", "channel", "direct", "dm"].contains(&part)));
    let keyed_peer = in_key.skip_while(|part| !["direct", "dm"].contains(part)).nth(1);
    let is_group_key = keyed_channel.is_some() && keyed_peer.is_none();
    let sender = stored["senderId"]
        .as_str()
        .or(opened
            .sender_id
            .as_deref()
            .filter(|id| opened.channel.is_some() || keyed_channel.is_some() || !is_own_client(id)))
        .or(keyed_peer)
        .or(is_group_key.then_some("unknown"));
    let of_owner = || config.owners().iter().find_map(|owner| owner.strip_suffix(sender?)?.strip_suffix(':'));
    let channel =
        stored["transport"]["channel"].as_str().or(opened.channel.as_deref()).or(keyed_channel).or_else(of_owner);
    let is_stranger = stored["senderIsOwner"] == false || (sender.is_some() && stored["senderIsOwner"] != true);
    Context {
        trigger: if is_relayed(entry, false) { "system".into() } else { String::new() },
        channel: channel.or(is_stranger.then_some("unknown")).unwrap_or_default().into(),
        channel_id: stored["transport"]["conversationRef"].as_str().unwrap_or_default().into(),
        sender_id: sender.unwrap_or_default().into(),
        is_group: opened.is_group.then_some(true),
        ..Context::default()
    }
}

/// `entries` are those of the live branch, in order.
pub fn turns(agent: &str, session_key: &str, entries: &[Value], config: &Config) -> Vec<(Caller, Turn)> {
    let turn = |Past { ctx, entries, time }: Past| {
        let caller = ctx.caller(config);
        let speaker = matches!(caller.origin.place, Place::Group { .. }).then_some(None);
        (caller, Reading { ctx: &ctx, run: &Run::default(), speaker, now: time }.turn(ctx.run_id.clone(), &entries))
    };
    runs(agent, session_key, entries, config).into_iter().map(turn).collect()
}

/// The hook traffic that a session would have made.
pub(crate) fn recording(session_key: &str, entries: &[Value], config: &Config) -> Vec<Value> {
    let lines = |Past { ctx, entries, time }: Past| {
        let messages = entries.iter().map(|entry| &entry.0).cloned().map(|mut message| {
            message.get_mut("__openclaw").and_then(Value::as_object_mut).map(|stored| stored.remove("runId"));
            message
        });
        let end = entries.iter().filter_map(Entry::time).max().unwrap_or(time);
        [
            json!({"hook": "before_prompt_build", "event": {"prompt": entries[0].text(), "messages": []}, "ctx": ctx, "now": time}),
            json!({"hook": "agent_end", "event": {"messages": messages.collect::<Vec<_>>()}, "ctx": ctx, "now": end}),
        ]
    };
    runs("", session_key, entries, config).into_iter().flat_map(lines).collect()
}

pub(crate) fn read(path: &Path) -> Result<Vec<Value>, Error> {
    let text = std::fs::read_to_string(path).at(path)?;
    let entries = serde_json::Deserializer::from_str(text.trim_start_matches('\u{feff}')).into_iter();
    entries.collect::<Result<_, _>>().map_err(|error| Error::Invalid(format!("{}: {error}", path.display())))
}
