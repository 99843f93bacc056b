//! Calls made in a new process, whose start and memory owe nothing to the benchmark's own. Linux only.

use std::{
    fs,
    io::{self, Write},
    process::{Command, Stdio},
    thread,
    time::{Duration, Instant},
};

use anyhow::{Context, Result, ensure};
use causeway_tests::library;
use serde::{Deserialize, Serialize};
use serde_json::Value;

pub const FLAG: &str = "--apart";
/// Long enough for the check at start to end, and then to be measured.
const IDLE: Duration = Duration::from_secs(10);

#[derive(Deserialize, Serialize)]
pub struct Cost {
    /// From before the library is loaded to the first call's reply.
    pub first_reply: Duration,
    pub reply: Value,
    pub peak_mb: f64,
    /// The share of a core that it takes afterwards, with nothing to do.
    pub idle: f64,
}

pub fn run(settings: &Value, calls: &[(&str, Value)]) -> Result<Cost> {
    let mut child =
        Command::new(std::env::current_exe()?).arg(FLAG).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;
    child.stdin.take().expect("it is piped").write_all(&serde_json::to_vec(&(settings, calls))?)?;
    let output = child.wait_with_output()?;
    ensure!(output.status.success(), "the measured process ended with {}", output.status);
    Ok(serde_json::from_slice(&output.stdout)?)
}

pub fn serve() -> Result<()> {
    let (settings, calls): (Value, Vec<(String, Value)>) = serde_json::from_reader(io::stdin())?;
    let start = Instant::now();
    let (brain, mut first) = (library().open(&settings)?, None);
    for (method, request) in &calls {
        let reply = brain.call(method, request)?;
        first.get_or_insert((start.elapsed(), reply));
    }
    thread::sleep(IDLE);
    let before = cpu_seconds()?;
    thread::sleep(IDLE);
    let (idle, (first_reply, reply)) =
        ((cpu_seconds()? - before) / IDLE.as_secs_f64(), first.context("no call was made")?);
    let status = fs::read_to_string("/proc/self/status")?;
    let peak = status.split_whitespace().skip_while(|word| *word != "VmHWM:").nth(1).context("no peak is known")?;
    Ok(serde_json::to_writer(io::stdout(), &Cost { first_reply, reply, peak_mb: peak.parse::<f64>()? / 1024.0, idle })?)
}

fn cpu_seconds() -> Result<f64> {
    const TICKS: f64 = 100.0;
    let stat = fs::read_to_string("/proc/self/stat")?;
    let user_and_system = stat.rsplit(") ").next().unwrap_or_default().split(' ').skip(11).take(2);
    user_and_system.map(|ticks| Ok(ticks.parse::<f64>()? / TICKS)).sum()
}
