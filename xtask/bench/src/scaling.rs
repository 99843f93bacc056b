//! What ten times the input costs, for the inputs that could stall a turn.

use std::time::{Duration, Instant};

use anyhow::Result;
use causeway_tests::{Memory, ctx};
use jiff::{Timestamp, ToSpan};
use serde_json::{Value, json};

use crate::{apart, systems::Causeway, table};

const NOW: &str = "2026-03-02T09:00:00Z";
/// The fastest of so many runs counts.
const RUNS: usize = 3;

type Trial = fn(&Memory, usize) -> Duration;

/// With no model, which would only add a cost that grows in proportion.
fn settings() -> Value {
    let mut settings = Causeway::settings("english");
    settings["embedding"]["runtime"] = json!("absent");
    settings
}

fn timed<T>(work: impl FnOnce() -> T) -> Duration {
    let start = Instant::now();
    work();
    start.elapsed()
}

fn log(size: usize) -> String {
    (0..)
        .flat_map(|line: usize| {
            format!("worker {} took {} ms for {:x}\n", line % 9, line % 900, line * 7919).into_bytes()
        })
        .take(size)
        .map(char::from)
        .collect()
}

fn base64(size: usize) -> String {
    let mut random = fastrand::Rng::with_seed(1);
    (0..size).map(|at| if at % 32 == 31 { '+' } else { random.alphanumeric() }).collect()
}

/// To store it, and to recall for the next prompt.
fn paste(memory: &Memory, text: &str) -> Duration {
    timed(|| {
        memory.turn(ctx::owner("bench"), NOW, text, "Read.");
        memory.anchor(ctx::owner("bench"), NOW, "Where do I live?")
    })
}

fn said(number: usize, text: &str) -> Value {
    let time = NOW.parse::<Timestamp>().expect("it is a constant") + (number as i64).minutes();
    json!({"id": number.to_string(), "session": "s", "time": time, "speaker": "user", "text": text})
}

fn repeat(memory: &Memory, count: usize) {
    memory.call(
        "ingest",
        json!({"messages": Vec::from_iter((0..count).map(|number| said(number, "I prefer window seats.")))}),
    );
    memory.settle();
}

fn forget_a_repeat(memory: &Memory, count: usize) -> Duration {
    repeat(memory, count);
    let hit = memory.call("search", json!({"query": "window seats", "kind": "message"}))["hits"][0]["id"].take();
    timed(|| memory.call("forget", json!({"ids": [hit]})))
}

fn dream(memory: &Memory, senders: usize) -> Duration {
    for number in 0..senders {
        let messages = [said(0, &format!("My locker number is {number}.")), said(1, "I prefer window seats.")];
        memory.call("ingest", json!({"messages": messages, "ctx": ctx::direct(&number.to_string())}));
    }
    memory.settle();
    timed(|| memory.call("dream", json!({"dream": "nightly", "now": "2026-03-03T03:00:00Z"})))
}

pub fn measure() -> Result<()> {
    let trials: [(&str, usize, Trial); 7] = [
        ("Characters of a pasted log", 100_000, |memory, size| paste(memory, &log(size))),
        ("Characters of base64", 100_000, |memory, size| paste(memory, &base64(size))),
        ("Spaces after a full stop", 99_000, |memory, size| paste(memory, &format!("Total.{}Next", " ".repeat(size)))),
        ("Labels of secrets in one text", 9_000, |memory, size| paste(memory, &"password: ".repeat(size))),
        ("Repeats of a sentence, to store", 1000, |memory, count| timed(|| repeat(memory, count))),
        ("Repeats of a sentence, to forget one", 1000, forget_a_repeat),
        ("Senders, for the nightly dream", 100, dream),
    ];
    let mut rows = vec![["Input", "Size", "Time", "Ten times the size", "Ratio"].map(String::from).to_vec()];
    for (name, size, trial) in trials {
        let run = |size| {
            let memory = Memory::new(settings());
            paste(&memory, "I live in York.");
            trial(&memory, size)
        };
        let [small, large] = [size, size * 10].map(|size| (0..RUNS).map(|_| run(size)).min().unwrap_or_default());
        let ratio = format!("{:.1}", large.as_secs_f64() / small.as_secs_f64());
        rows.push(vec![name.into(), size.to_string(), format!("{small:.0?}"), format!("{large:.0?}"), ratio]);
    }
    table(&rows);

    let peak = |text: String| {
        let (folder, mut settings) = (tempfile::tempdir()?, settings());
        settings["path"] = json!(folder.path().join("brain.db"));
        anyhow::Ok(apart::run(&settings, &[("ingest", json!({"messages": [said(0, &text)]}))])?.peak_mb)
    };
    println!(
        "1 MB of base64 raises the peak of memory by {:.0} MB.\n",
        peak(base64(1_000_000))? - peak("Hello.".into())?
    );
    Ok(())
}
