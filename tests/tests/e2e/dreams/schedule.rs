use std::process::Stdio;

use causeway_tests::{host_shim, run};
use jiff::{Timestamp, ToSpan, civil::Weekday, tz::TimeZone};

use super::*;

fn dreams_in(ran: &Value) -> Vec<&str> {
    ran.as_array()
        .unwrap()
        .iter()
        .filter_map(Value::as_str)
        .filter(|name| ["nightly", "weekly"].contains(name))
        .collect()
}

fn tick(memory: &Memory, now: &str) -> String {
    dreams_in(&memory.call("tick", json!({"now": now}))["ran"]).join(" ")
}

#[test]
fn ninety_days_are_dreamt_on_time_across_a_change_of_clocks() {
    let (folder, zone) = (tempfile::tempdir().unwrap(), TimeZone::get("America/New_York").unwrap());
    let start: Timestamp = "2026-02-01T17:00:00Z".parse().unwrap();
    let turn = |day: i64| {
        let now = start + (day * 24).hours();
        let text = format!("I finished chapter {day} of the novel.");
        let messages =
            json!([{"role": "user", "content": [{"type": "text", "text": text}], "timestamp": now.as_millisecond()}]);
        let mut ctx = ctx::owner("diary");
        ctx["runId"] = json!(format!("run-{day}"));
        format!("{}\n", json!({"hook": "agent_end", "now": now, "event": {"messages": messages}, "ctx": ctx}))
    };
    let [recording, config, brain] = ["days.jsonl", "config.json", "brain.db"].map(|name| folder.path().join(name));
    fs::write(&recording, (0..=90).step_by(2).map(turn).collect::<String>()).unwrap();
    fs::write(&config, json!({"timezone": "America/New_York", "backups": {"keep": 0}}).to_string()).unwrap();
    let output = run(host_shim().arg("--json").arg("--config").arg(config).arg("--db").arg(brain).arg(recording));

    let steps =
        output.lines().map(|line| serde_json::from_str::<Value>(line).unwrap()).filter(|step| step["type"] == "tick");
    let mut fired = Vec::new();
    for step in steps {
        let local = zone.to_datetime(step["now"].as_str().unwrap().parse().unwrap()).strftime("%F %H:%M");
        fired.extend(dreams_in(&step["ran"]).iter().map(|name| format!("{local} {name}")));
    }
    let mut expected = Vec::new();
    for day in jiff::civil::date(2026, 2, 2).series(1.day()).take(90) {
        // On 8 March the clocks go from 02:00 to 03:00.
        expected
            .push(format!("{day} {} nightly", if day == jiff::civil::date(2026, 3, 8) { "03:00" } else { "02:30" }));
        expected.extend((day.weekday() == Weekday::Thursday).then(|| format!("{day} 03:00 weekly")));
    }
    assert_eq!(fired, expected);
    let vault = folder.path().join("vault");
    assert!(vault.join(".archive/2026-02/2026-02-03.md").exists() && vault.join("dreams/2026-04-30.md").exists());
    assert_links_resolve(&vault);
}

#[test]
fn missed_dreams_are_caught_up_once_and_remembered_across_a_restart() {
    let mut memory = story(json!({}));
    assert_eq!(tick(&memory, "2026-03-20T12:00:00Z"), "nightly weekly");
    memory.reopen();
    assert_eq!(tick(&memory, "2026-03-21T02:29:00Z"), "");
    assert_eq!(tick(&memory, "2026-03-21T02:30:00Z"), "nightly");

    memory.reconfigure(json!({"dreams": {"nightly": "0 23 * * *"}}));
    assert_eq!(tick(&memory, "2026-03-21T23:00:00Z"), "nightly");
    memory.reconfigure(json!({"dreams": {"enabled": false}}));
    assert_eq!(tick(&memory, "2026-04-21T23:00:00Z"), "");
}

#[test]
fn a_wrong_clock_does_not_hold_dreams_off() {
    let memory = story(json!({}));
    tick(&memory, "2036-01-01T12:00:00Z");
    assert!(tick(&memory, NIGHT).contains("nightly"));
}

#[test]
fn of_several_processes_one_does_the_work() {
    let memory = story(json!({}));
    let start = |_| memory.command(&["--json", "dream", "nightly"]).stdout(Stdio::piped()).spawn().unwrap();
    let worked = [1, 2, 3].map(start).map(|process| {
        let report: Value = serde_json::from_slice(&process.wait_with_output().unwrap().stdout).unwrap();
        report["summaries"].as_u64().unwrap() > 0
    });
    assert_eq!(worked.iter().filter(|&&worked| worked).count(), 1);
}
