//! `kill -9` at a random moment inside each kind of work.

use std::{
    collections::BTreeSet,
    fs::OpenOptions,
    io::Write,
    ops::Range,
    path::Path,
    time::{Duration, Instant},
};

use causeway_tests::rounds;
use serde_json::{Value, json};

use super::{
    approval, at,
    gateway::{Gateway, settings},
    holders, marker, transcript, turn,
};

#[derive(Clone, Copy, Debug)]
enum Work {
    Capture,
    Import,
    Review,
    Dream,
    Forget,
    Recovery,
    Creation,
}

const KINDS: [Work; 7] =
    [Work::Capture, Work::Import, Work::Review, Work::Dream, Work::Forget, Work::Recovery, Work::Creation];

/// One call, and the turns that it adds and removes.
struct Step {
    method: &'static str,
    request: Value,
    adds: Range<usize>,
    removes: Option<usize>,
}

struct Trial<'a> {
    folder: &'a Path,
    next: usize,
    acknowledged: BTreeSet<usize>,
    forgotten: Vec<String>,
}

impl Trial<'_> {
    fn numbers(&mut self, count: usize) -> Range<usize> {
        self.next += count;
        self.next - count..self.next
    }

    /// Captures a turn in peace, and waits for its facts.
    fn say(&mut self, gateway: &Gateway) -> (usize, Value) {
        let number = self.numbers(1).start;
        let reply = gateway.call("agent_end", turn(number));
        self.acknowledged.insert(number);
        gateway.call("settle", json!({}));
        (number, reply)
    }

    fn prepare(&mut self, work: Work, gateway: &Gateway) -> Step {
        let step = |method, request| Step { method, request, adds: 0..0, removes: None };
        match work {
            Work::Capture => {
                let adds = self.numbers(1);
                Step { adds: adds.clone(), ..step("agent_end", turn(adds.start)) }
            }
            Work::Import => {
                let adds = self.numbers(6);
                let file = transcript(self.folder, adds.clone());
                Step { adds, ..step("import", json!({"paths": [file]})) }
            }
            Work::Review => {
                // A day on, when the lease of a killed job has run out.
                let (number, _) = self.say(gateway);
                let now = at(number * 24 * 60);
                let job = &gateway.call("review_lease", json!({"urgent": true, "now": now}))["job"];
                let reply = approval(job["prompt"].as_str().expect("a job is due"));
                step("review_submit", json!({"job": job["id"], "reply": reply, "now": now}))
            }
            Work::Dream => {
                let (number, _) = self.say(gateway);
                step("dream", json!({"dream": (["nightly", "weekly"][number % 2]), "now": at(number + 24 * 60)}))
            }
            Work::Forget => {
                let (number, reply) = self.say(gateway);
                gateway.call("backup", json!({}));
                Step { removes: Some(number), ..step("forget", json!({"ids": [reply["captured"][0]["id"]]})) }
            }
            Work::Recovery => {
                self.say(gateway);
                gateway.call("close", json!({}));
                let mut file = OpenOptions::new().write(true).open(self.folder.join("brain/brain.db")).unwrap();
                file.write_all(&[0xff; 512]).unwrap();
                step("open", settings(&self.folder.join("brain")))
            }
            Work::Creation => {
                gateway.call("close", json!({}));
                let number = self.numbers(1).start;
                step("open", settings(&self.folder.join(format!("new-{number}"))))
            }
        }
    }

    fn acknowledge(&mut self, step: &Step) {
        self.acknowledged.extend(step.adds.clone());
        if let Some(number) = step.removes {
            self.acknowledged.remove(&number);
            self.forgotten.push(marker(number));
        }
    }

    /// Repeats the work until it is caught in the middle of a call, and returns that call.
    fn strike(&mut self, work: Work, gateway: Gateway, random: &mut fastrand::Rng) -> Step {
        let mut last_took: Option<Duration> = None;
        loop {
            let step = self.prepare(work, &gateway);
            gateway.send(step.method, step.request.clone());
            let sent = Instant::now();
            let Some(reply) =
                gateway.reply_within(last_took.map_or(super::PATIENCE, |took| took.mul_f64(random.f64())))
            else {
                assert!(last_took.is_some(), "{work:?} hung");
                return step;
            };
            assert!(reply.get("error").is_none(), "{work:?}: {reply}");
            last_took = Some(sent.elapsed());
            self.acknowledge(&step);
        }
    }

    /// Starts again, checks what the kill left, and repeats the call as a host or a user would.
    fn recover(&mut self, work: Work, step: Step) -> Gateway {
        if let Work::Creation = work {
            let new = Gateway::on(&step.request);
            assert_eq!((new.contents().turns(), &new.status()["problems"]), (vec![], &json!([])));
        }
        let gateway = Gateway::on(&settings(&self.folder.join("brain")));
        let mut found = BTreeSet::from_iter(gateway.contents().turns());
        found.retain(|number| !step.adds.contains(number));
        found.extend(step.removes);
        assert_eq!(found, self.acknowledged, "after a kill in {work:?}");

        if !step.adds.is_empty() || step.removes.is_some() || matches!(work, Work::Dream) {
            gateway.call(step.method, step.request.clone());
            self.acknowledge(&step);
            assert_eq!(BTreeSet::from_iter(gateway.contents().turns()), self.acknowledged, "after repeating {work:?}");
        }
        if step.removes.is_some() {
            let mut holders = holders(&self.folder.join("brain"), &self.forgotten);
            holders.retain(|path| !path.contains(".set-aside/"));
            assert_eq!(holders, [""; 0]);
        }
        gateway
    }
}

#[test]
fn each_acknowledged_turn_survives_a_kill_exactly_once() {
    let (folder, mut random) = (tempfile::tempdir().unwrap(), fastrand::Rng::with_seed(9));
    let mut trial = Trial { folder: folder.path(), next: 0, acknowledged: BTreeSet::new(), forgotten: Vec::new() };
    let mut gateway = Gateway::on(&settings(&folder.path().join("brain")));
    for work in KINDS.into_iter().cycle().take(rounds(KINDS.len())) {
        let step = trial.strike(work, gateway, &mut random);
        gateway = trial.recover(work, step);
    }
    println!("{} acknowledged turns, {} forgotten", trial.acknowledged.len(), trial.forgotten.len());
}
