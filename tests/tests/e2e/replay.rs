//! host-shim, on recordings of our own.

use std::{fs, path::Path, process::Command};

use causeway_tests::{ctx, host_shim, root, run};
use serde_json::{Value, json};

/// The example's settings, with recall's deadline out of the way.
fn shim(folder: &Path) -> Command {
    let mut config: Value =
        serde_json::from_slice(&fs::read(root().join("examples/config/demo.json")).unwrap()).unwrap();
    config["anchor"] = json!({"deadlineMs": causeway_tests::PATIENCE_MS});
    fs::write(folder.join("config.json"), config.to_string()).unwrap();
    let mut command = host_shim();
    command.current_dir(folder).args(["--config", "config.json", "--db", "brain.db"]);
    command
}

fn steps(output: &str, kind: &str) -> Vec<Value> {
    output
        .lines()
        .map(|line| serde_json::from_str::<Value>(line).unwrap())
        .filter(|step| step["type"] == kind)
        .collect()
}

fn captured(output: &str) -> Vec<String> {
    let captures = steps(output, "capture");
    captures
        .iter()
        .flat_map(|step| step["captured"].as_array().unwrap())
        .map(|message| message["text"].as_str().unwrap().into())
        .collect()
}

fn given(output: &str, prompt: &str, part: &str) -> String {
    let step = steps(output, "prompt").into_iter().find(|step| step["prompt"].as_str().unwrap().contains(prompt));
    step.expect(prompt)[part].as_str().unwrap_or_default().into()
}

/// With the standing block.
fn anchor(output: &str, prompt: &str) -> String {
    given(output, prompt, "standing") + &given(output, prompt, "anchor")
}

fn write_lines(path: &Path, lines: &[Value]) {
    fs::write(path, lines.iter().map(|line| format!("{line}\n")).collect::<String>()).unwrap();
}

#[test]
fn the_demo_tells_its_story() {
    let folder = tempfile::tempdir().unwrap();
    let output = run(shim(folder.path()).arg("--json").arg(root().join("examples/demo.jsonl")));
    for (prompt, wanted) in [
        ("deploy the reminder fix", "deploy on a Friday"),
        ("When is my dentist", "17 March"),
        ("Where is the team dinner", "Casa Lupe"),
        ("Why did Harbour", "the reminder job never closed them"),
        ("When do we launch", "14 April"),
        ("我为什么决定回杭州", "膝盖手术"),
        ("她对什么过敏", "花生"),
        ("Where is the staging database", "staging.example.com"),
        ("order me some dinner", "sesame"),
        ("why i bought a desk", "back"),
    ] {
        let anchor = anchor(&output, prompt);
        assert!(anchor.contains(wanted), "{prompt:?} lacks {wanted:?}:\n{anchor}");
    }
    assert_eq!(anchor(&output, "This is Tomas"), "");
    assert!(given(&output, "Everest", "standing").contains("sesame"));
    assert!(!given(&output, "Everest", "anchor").contains("<causeway-anchor>"));
    assert!(!anchor(&output, "order me some dinner").to_lowercase().contains("never deploy"), "the rule was withdrawn");
    let replies = steps(&output, "review");
    assert!(replies.len() > 20 && replies.iter().all(|reply| reply["recorded"] == true));
    assert_eq!(
        Vec::from_iter(replies.iter().filter(|reply| reply["outcome"]["refused"] != json!([]))),
        [&Value::Null; 0]
    );
    let kept = [captured(&output).join("\n"), anchor(&output, "Where is the staging database")].concat();
    assert!(!kept.contains("h7Kp2vQx9Lm") && !kept.contains("fountain pens"), "{kept}");

    // London's clocks go forward on 29 March, and the dream stays at 02:30.
    let ticks = steps(&output, "tick");
    let nights: Vec<_> =
        ticks.iter().filter(|tick| tick["ran"].to_string().contains("nightly")).map(|tick| &tick["now"]).collect();
    assert!(
        nights.contains(&&json!("2026-03-28T02:30:00Z")) && nights.contains(&&json!("2026-03-30T01:30:00Z")),
        "{nights:?}"
    );
}

#[test]
fn a_models_replies_are_recorded_and_pass_the_checks_again_in_a_replay() {
    let (first, second) = (tempfile::tempdir().unwrap(), tempfile::tempdir().unwrap());
    write_lines(&first.path().join("hooks.jsonl"), &gateway_traffic()[..4]);
    let fact = |text| json!({"text": text, "message": "m1", "quote": "key is under the blue vase"});
    let reply =
        json!({"facts": [fact("The key of the user's safe is under the blue vase."), fact("The code is 4471.")]});
    fs::write(first.path().join("reply.json"), reply.to_string()).unwrap();
    let recording = second.path().join("recorded.jsonl");
    let live = run(shim(first.path())
        .args(["--json", "--model", "cat reply.json", "hooks.jsonl", "--record"])
        .arg(&recording));
    let replayed = run(shim(second.path()).arg("--json").arg(&recording));
    for (output, is_recorded) in [(live, false), (replayed, true)] {
        let [review] = &steps(&output, "review")[..] else { panic!("{output}") };
        let outcome = &review["outcome"];
        assert_eq!(
            [&review["recorded"], &outcome["added"], &outcome["refused"][0]["entry"]],
            [&json!(is_recorded), &json!(1), &json!("facts[1]")]
        );
    }
}

/// Traffic as the gateway gives it: no `now`, retries, and several senders in one session's history.
fn gateway_traffic() -> Vec<Value> {
    let (mut lines, mut history) = (Vec::new(), Vec::new());
    let with = |mut ctx: Value, name: &str, value: &str| {
        ctx[name] = json!(value);
        ctx
    };
    for (index, (ctx, said)) in [
        (ctx::direct("7001"), "My safe's key is under the blue vase."),
        (ctx::direct("7002"), "My safe's key is behind the clock."),
        (with(ctx::owner("main"), "trigger", "heartbeat"), "Check on the safe's key in the shed."),
        (ctx::owner("dashboard:incognito-1"), "My safe's key is in the piano."),
        (ctx::direct("7001"), "Where is my safe's key?"),
        (ctx::direct("7002"), "Where is the key of my safe?"),
    ]
    .into_iter()
    .enumerate()
    {
        let (ctx, time) = (with(ctx, "runId", &format!("r{index}")), 1772442000000 + index as i64 * 3_600_000);
        history.push(json!({"role": "user", "content": said, "timestamp": time}));
        history.push(json!({"role": "assistant", "content": format!("Reply {index}."), "stopReason": "stop", "timestamp": time + 1000}));
        let prompt = json!({"hook": "before_prompt_build", "event": {"prompt": said, "messages": []}, "ctx": ctx});
        let end = json!({"hook": "agent_end", "event": {"messages": history, "success": true}, "ctx": ctx});
        lines.extend([prompt, json!({"hook": "llm_input", "event": {}, "ctx": ctx}), end.clone(), end]);
    }
    lines
}

#[test]
fn each_message_is_kept_once_and_for_its_own_sender() {
    let folder = tempfile::tempdir().unwrap();
    write_lines(&folder.path().join("hooks.jsonl"), &gateway_traffic());
    let output = run(shim(folder.path()).args(["--json", "hooks.jsonl"]));
    let kept = captured(&output);
    assert_eq!(kept.len(), 8, "{kept:?}");
    assert!(!kept.iter().any(|text| text.contains("shed") || text.contains("piano")), "{kept:?}");
    let (owners, others) = (anchor(&output, "Where is my safe"), anchor(&output, "Where is the key"));
    assert!(owners.contains("blue vase") && owners.contains("2026-03-02") && !owners.contains("clock"), "{owners}");
    assert!(others.contains("clock") && !others.contains("vase"), "{others}");
    assert_eq!(steps(&output, "prompt")[1]["now"], "2026-03-02T10:00:01Z");
    assert_eq!(steps(&output, "summary")[0]["skipped"], 6);

    assert_eq!(captured(&run(shim(folder.path()).args(["--json", "hooks.jsonl"]))), [""; 0]);
}

#[test]
fn a_transcript_is_replayed_as_turns() {
    let folder = tempfile::tempdir().unwrap();
    let mut entries = vec![json!({"type": "session", "version": 3, "id": "s", "timestamp": "2026-03-02T09:00:00Z"})];
    for (index, (role, text)) in
        [("user", "My bicycle is a green Brompton."), ("assistant", "A good choice.")].into_iter().enumerate()
    {
        let message = json!({"role": role, "content": [{"type": "text", "text": text}], "timestamp": 1772442000000 + index as i64});
        let parent = index.checked_sub(1).map(|parent| format!("e{parent}"));
        entries.push(json!({"type": "message", "id": format!("e{index}"), "parentId": parent, "message": message}));
    }
    write_lines(&folder.path().join("session.jsonl"), &entries);
    let output = run(shim(folder.path()).arg("session.jsonl"));
    for wanted in [
        "Mon 2026-03-02 09:00 GMT",
        "> My bicycle is a green Brompton.",
        "no anchor (",
        "captured 2 in agent:main:main (",
        ": A good choice.",
    ] {
        assert!(output.contains(wanted), "{wanted:?} is not in:\n{output}");
    }
}

#[test]
fn a_damaged_line_is_named_and_the_rest_is_played() {
    let folder = tempfile::tempdir().unwrap();
    let lines = gateway_traffic();
    let saved_on_windows = format!("\u{feff}{}\r\n\r\n{{\"hook\": \"agent_e\r\n{}\r\n", lines[0], lines[2]);
    fs::write(folder.path().join("hooks.jsonl"), saved_on_windows).unwrap();
    let output = shim(folder.path()).args(["--json", "hooks.jsonl"]).output().unwrap();
    assert_eq!(output.status.code(), Some(1));
    let output = String::from_utf8(output.stdout).unwrap();
    let errors = steps(&output, "error");
    assert!(
        errors.len() == 1 && errors[0]["message"].as_str().unwrap().starts_with("hooks.jsonl, line 3"),
        "{errors:?}"
    );
    assert_eq!((steps(&output, "prompt").len(), captured(&output).len()), (1, 2));
}

#[test]
fn a_library_that_does_not_match_is_refused() {
    let folder = tempfile::tempdir().unwrap();
    let table = abi_stable::library::ROOT_MODULE_LOADER_NAME;
    for (source, cause) in [
        ("int causeway_abi_version(void) { return 2; }".to_owned(), "it has ABI 2"),
        ("int causeway_abi_version(void) { return 1; }".to_owned(), "no function table"),
        (
            format!(r#"int causeway_abi_version(void) {{ return 1; }} char t[512] __asm__("{table}") = "x";"#),
            "does not match",
        ),
    ] {
        fs::write(folder.path().join("other.c"), source).unwrap();
        run(Command::new("cc").current_dir(&folder).args(["-shared", "-fPIC", "other.c", "-o", "other.so"]));
        let output = shim(folder.path()).args(["--lib", "other.so", "-"]).output().unwrap();
        let message = String::from_utf8_lossy(&output.stderr);
        assert!(output.status.code() == Some(1) && message.contains(cause), "{message}");
    }
}
