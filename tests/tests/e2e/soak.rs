//! A long replay. With `CAUSEWAY_ROUNDS=100000` and `--nocapture` it is the measurement of memory growth.

use std::{
    io::{BufRead, BufReader, Write},
    path::Path,
    process::{Child, ChildStdout, Stdio},
};

use causeway_tests::{ctx, host_shim, rounds};
use jiff::Timestamp;
use serde_json::{Value, json};

const GOODS: [&str; 8] = ["paper", "coffee", "cables", "paint", "rice", "tiles", "soap", "lamps"];
const TOWNS: [&str; 7] = ["Leeds", "Ghent", "Porto", "Turin", "Lyon", "Graz", "Cork"];

/// A running host-shim, fed one line at a time.
struct Shim(Child, BufReader<ChildStdout>);

impl Shim {
    fn start(brain: &Path) -> Self {
        let mut child = host_shim()
            .args(["--json", "-", "--db"])
            .arg(brain)
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .unwrap();
        let steps = BufReader::new(child.stdout.take().unwrap());
        Self(child, steps)
    }

    /// One turn a minute, in a new session every twenty.
    fn turn(&mut self, number: usize) {
        let time = Timestamp::from_second(1_772_442_000 + 60 * number as i64).unwrap();
        let said =
            format!("Crate {number} of {} reached {}.", GOODS[number % GOODS.len()], TOWNS[number % TOWNS.len()]);
        let mut ctx = ctx::owner(&format!("s{}", number / 20));
        ctx["runId"] = json!(format!("r{number}"));
        let messages = json!([{"role": "user", "content": said, "timestamp": time.as_millisecond()}]);
        for (hook, event) in
            [("before_prompt_build", json!({"prompt": said})), ("agent_end", json!({"messages": messages}))]
        {
            let line = json!({"hook": hook, "event": event, "ctx": ctx, "now": time}).to_string() + "\n";
            self.0.stdin.as_ref().unwrap().write_all(line.as_bytes()).unwrap();
        }
        assert_eq!(self.next("capture")["captured"][0]["text"], said);
    }

    fn next(&mut self, kind: &str) -> Value {
        let steps = (&mut self.1).lines().map(|line| serde_json::from_str::<Value>(&line.unwrap()).unwrap());
        steps.inspect(|step| assert_ne!(step["type"], "error", "{step}")).find(|step| step["type"] == kind).expect(kind)
    }

    /// What the process holds, apart from mapped files.
    fn memory(&self) -> String {
        let status = std::fs::read_to_string(format!("/proc/{}/status", self.0.id())).unwrap();
        status
            .lines()
            .filter(|line| line.starts_with("RssAnon") || line.starts_with("Threads"))
            .collect::<Vec<_>>()
            .join(", ")
    }

    fn finish(mut self) -> Value {
        drop(self.0.stdin.take());
        let summary = self.next("summary");
        assert!(self.0.wait().unwrap().success());
        summary
    }
}

#[test]
fn a_long_replay_keeps_every_turn() {
    let (folder, turns) = (tempfile::tempdir().unwrap(), rounds(100));
    let brain = folder.path().join("brain.db");
    let mut shim = Shim::start(&brain);
    for number in 1..=turns {
        shim.turn(number);
        if number % turns.div_ceil(20) == 0 {
            println!("after {number} turns: {}", shim.memory());
        }
    }
    assert_eq!(shim.finish()["captured"], turns);

    // A new process holds the same index, and nothing that the turns might have left behind.
    let mut shim = Shim::start(&brain);
    (turns + 1..=turns + 20).for_each(|number| shim.turn(number));
    println!("after a restart: {}", shim.memory());
    let status = shim.finish()["status"].take();
    assert_eq!((&status["messages"], &status["backlog"]["embed"]), (&json!(turns + 20), &json!(0)));
}
