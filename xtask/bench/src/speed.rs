//! What recall, capture and upkeep cost in a large brain, as multiples of one bare embedding.

use std::{collections::BTreeMap, fs, io::Write, path::Path, time::Instant};

use anyhow::{Result, ensure};
use causeway_tests::ctx;
use jiff::SignedDuration;
use serde_json::{Value, json};

use crate::{
    apart, facts,
    history::{self, History, Message, lifetime},
    systems::{Causeway, Floor, Peer, System},
    table,
};

const PROMPTS: usize = 200;
const WARM_UP: usize = 5;
const LONG_PROMPT: usize = 20_000;
const LONG_HISTORY: usize = 2000;
const TURNS_A_DAY: usize = 40;
const BULK: usize = 3000;

/// In milliseconds, sorted.
struct Times(Vec<f64>);

impl Times {
    fn of<T, R>(inputs: impl IntoIterator<Item = T>, mut work: impl FnMut(T) -> Result<R>) -> Result<Self> {
        let time = |input| {
            let start = Instant::now();
            work(input).map(|_| start.elapsed().as_secs_f64() * 1000.0)
        };
        let mut times: Vec<_> = inputs.into_iter().map(time).collect::<Result<_>>()?;
        times.drain(..if times.len() > 2 * WARM_UP { WARM_UP } else { 0 });
        times.sort_by(f64::total_cmp);
        Ok(Self(times))
    }

    fn at(&self, percentile: usize) -> f64 {
        self.0[self.0.len() * percentile / 100]
    }
}

/// Returns each system's median.
pub fn compare(
    histories: &[History],
    peers: &[Peer],
    model: &str,
    chars: usize,
    keep: Option<&Path>,
) -> Result<BTreeMap<String, f64>> {
    let (mut source, mut size) = (lifetime(histories), 0);
    let messages: Vec<_> = source
        .by_ref()
        .take_while(|message| {
            size += message.text.chars().count();
            size <= chars
        })
        .collect();
    let mut prompts: Vec<&str> =
        histories.iter().flat_map(|history| &history.questions).map(|question| &*question.text).collect();
    fastrand::Rng::with_seed(7).shuffle(&mut prompts);
    prompts.truncate(PROMPTS);

    let mut floor = Floor::load()?;
    let start = Instant::now();
    let kept = keep.filter(|file| file.exists());
    let mut causeway = Causeway::holding(if kept.is_some() { &[] } else { &messages }, model)?;
    let ingest = start.elapsed().as_secs_f64();
    if kept.is_none() {
        facts::write(&causeway.memory, causeway.now)?;
    }
    if let Some(file) = keep {
        let own = causeway.memory.path();
        causeway.memory.close();
        if kept.is_some() { fs::copy(file, own) } else { fs::copy(own, file) }?;
        causeway.memory.reopen();
        causeway.now = history::end(&messages);
        causeway.memory.try_call("check", json!({}))?;
    }
    let each =
        Times::of(messages.iter().step_by(messages.len().div_ceil(500)), |message| floor.embed(&message.text))?.0;
    let bare_ingest = each.iter().sum::<f64>() / each.len() as f64 * messages.len() as f64 / 1000.0;

    let mut times = vec![
        ("Embedding the prompt (the floor)", Times::of(&prompts, |prompt| floor.embed(prompt))?),
        (causeway.name(), Times::of(&prompts, |prompt| causeway.context(prompt))?),
    ];
    for peer in peers {
        let mut peer = peer.holding(&messages)?;
        times.push((peer.name(), Times::of(&prompts, |prompt| peer.context(prompt))?));
    }
    let medians = times.iter().map(|(name, times)| ((*name).to_owned(), times.at(50))).collect();

    causeway.memory.close();
    let bytes = fs::metadata(causeway.memory.path())?.len();
    let ask = |prompt: &&str| ("before_prompt_build", causeway.hook(json!({"prompt": prompt})));
    let cold = apart::run(causeway.memory.config(), &Vec::from_iter(prompts.iter().map(ask)))?;
    causeway.memory.reopen();
    times.extend(under_strain(&mut causeway, &prompts, &mut source)?);

    println!("{} messages, {chars} characters.\n", messages.len());
    let unit = times[0].1.at(50);
    let cell = |milliseconds: f64| format!("{milliseconds:.1} ms ({:.1}×)", milliseconds / unit);
    let rows = times.iter().map(|(name, times)| vec![(*name).to_owned(), cell(times.at(50)), cell(times.at(95))]);
    table(&Vec::from_iter([["", "Median", "p95"].map(String::from).to_vec()].into_iter().chain(rows)));
    let given = [("appendSystemContext", "standing block"), ("prependContext", "anchor")];
    let answer = given
        .map(|(field, name)| format!("{} {name}", if cold.reply[field].is_string() { "its" } else { "no" }))
        .join(" and ");
    table(&[
        ["", "Cost"].map(String::from).to_vec(),
        vec![
            "Ingest".into(),
            kept.map_or(format!("{ingest:.0} s ({:.2}× the embedder alone)", ingest / bare_ingest), |_| {
                "not run".into()
            }),
        ],
        vec!["File".into(), format!("{:.1} bytes a character", bytes as f64 / chars as f64)],
        vec!["Load, open and answer".into(), format!("{} ms, {answer}", cold.first_reply.as_millis())],
        vec!["Peak resident memory".into(), format!("{:.0} MB", cold.peak_mb)],
        vec!["Idle CPU".into(), format!("{:.1}%", cold.idle * 100.0)],
    ]);
    Ok(medians)
}

fn under_strain(
    causeway: &mut Causeway,
    prompts: &[&str],
    source: &mut impl Iterator<Item = Message>,
) -> Result<Vec<(&'static str, Times)>> {
    let said =
        |(message, role): (Message, &&str)| json!({"role": role, "content": [{"type": "text", "text": message.text}]});
    let history: Vec<Value> =
        source.by_ref().take(LONG_HISTORY).zip(["user", "assistant"].iter().cycle()).map(said).collect();
    let pasted: String =
        source.by_ref().flat_map(|message| Vec::from_iter(message.text.chars())).take(LONG_PROMPT).collect();
    // Requests are written out beforehand, since that is the host's work.
    let timed = |causeway: &Causeway, method, requests: Vec<Value>| {
        let requests: Vec<_> =
            requests.iter().map(|request| std::ffi::CString::new(request.to_string())).collect::<Result<_, _>>()?;
        Times::of(&requests, |request| Ok(causeway.memory.brain().call_raw(method, request)?))
    };
    causeway.memory.settle();
    let long = prompts
        .iter()
        .take(40)
        .map(|prompt| causeway.hook(json!({"prompt": format!("{pasted}\n{prompt}"), "messages": history})));
    let long = timed(causeway, c"before_prompt_build", long.collect())?;

    let night = |causeway: &mut Causeway| {
        causeway.memory.settle();
        causeway.now += SignedDuration::from_hours(24);
        Times::of([json!({"dream": "nightly", "now": causeway.now})], |request| {
            Ok(causeway.memory.try_call("dream", request)?)
        })
    };
    let first_night = night(causeway)?;
    let turn = |(number, message): (usize, Message)| {
        let mut ctx = ctx::owner("bench");
        ctx["runId"] = json!(number.to_string());
        let messages =
            [&history[..], &[said((message, &"user")), json!({"role": "assistant", "content": "Noted."})]].concat();
        json!({"event": {"messages": messages, "success": true}, "ctx": ctx, "now": causeway.now + SignedDuration::from_mins(number as i64)})
    };
    let capture = timed(causeway, c"agent_end", source.by_ref().take(TURNS_A_DAY).enumerate().map(turn).collect())?;
    let mut file = fs::File::create(causeway.memory.folder().join("sync"))?;
    let sync = Times::of(0..TURNS_A_DAY, |_| Ok(file.write_all(&[0; 4096]).and_then(|()| file.sync_all())?))?;
    let next_night = night(causeway)?;

    causeway.memory.try_call("ingest", json!({"messages": Vec::from_iter(source.take(BULK))}))?;
    let busy = Times::of(prompts.iter().take(60), |prompt| causeway.context(prompt))?;
    ensure!(
        causeway.memory.call("status", json!({}))["backlog"]["embed"] != 0,
        "the import ended before the prompts did"
    );
    Ok(vec![
        ("A 20,000-character prompt after 2,000 messages", long),
        ("A prompt during an import", busy),
        ("`agent_end` after 2,000 messages", capture),
        ("One sync of the disk", sync),
        ("The first nightly dream, of everything", first_night),
        ("The next, of a day of 40 turns", next_night),
    ])
}
