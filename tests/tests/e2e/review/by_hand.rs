//! `causeway review list`, `apply` and `commit`.

use super::*;

#[test]
fn verdicts_are_listed_applied_and_then_committed() {
    let memory = Memory::new(json!({"review": {"strict": true}}));
    for (minute, words) in ["I live in Lisbon.", "I own a million socks.", "我对花生过敏。"].into_iter().enumerate()
    {
        say(&memory, minute as i64, words);
    }
    let listing = memory.cli_json(&["review", "list"]);
    let id = |place: usize| listing["messages"][place * 2]["facts"][0]["id"].as_str().unwrap();
    assert!(
        memory.cli(&["review", "list"]).contains(id(2))
            && memory.cli(&["review", "list", "--prompt"]).contains(&id(2)[..6])
    );

    // As PowerShell saves it.
    let reply = json!({"verdicts": [{"fact": id(0), "verdict": "approve"}, {"fact": id(1), "verdict": "reject"}, {"fact": "f1", "verdict": "reject"}]});
    let bytes: Vec<u8> = format!("\u{feff}{reply:#}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    std::fs::write(memory.folder().join("verdicts.json"), bytes).unwrap();
    assert!(memory.cli(&["review", "apply", "verdicts.json"]).contains("verdicts[2]: there is no such fact"));
    assert_eq!(facts(&memory, "candidate").len(), 3);

    assert_eq!(memory.cli_json(&["review", "commit"]), json!({"committed": 1, "held": 0, "rejected": 1, "ungated": 1}));
    assert_eq!(texts(&memory, "current"), ["I live in Lisbon."]);
    memory.cli(&["review", "commit", "--allow-ungated"]);
    assert_eq!(texts(&memory, "current"), ["I live in Lisbon.", "我对花生过敏。"]);

    memory.call(
        "review_apply",
        json!({"reply": json!({"verdicts": [{"fact": id(1), "verdict": "approve"}]}).to_string()}),
    );
    memory.call("review_commit", json!({}));
    assert_eq!(texts(&memory, "rejected"), [""; 0], "a rejection can be taken back");
}

#[test]
fn a_bad_file_or_a_missing_model_is_named() {
    let memory = Memory::new(json!({}));
    say(&memory, 0, "I live in Lisbon.");
    std::fs::write(memory.folder().join("cut.json"), r#"{"verdicts": ["#).unwrap();
    for (args, said) in [
        (&["review", "apply", "cut.json"][..], "no complete JSON object"),
        (&["review", "apply", "absent.json"], "absent.json"),
        (&["review", "run"], "openclaw causeway review run"),
    ] {
        let output = memory.command(args).output().unwrap();
        assert!(!output.status.success() && String::from_utf8_lossy(&output.stderr).contains(said), "{output:?}");
    }
}

#[cfg(unix)]
#[test]
fn run_uses_a_model_that_the_host_lends() {
    use std::{
        io::{BufRead, BufReader, Write},
        os::{fd::OwnedFd, unix::net::UnixStream},
        process::Command,
    };

    let memory = Memory::new(json!({}));
    say(&memory, 0, "I live in Lisbon.");
    let (mut ours, theirs) = UnixStream::pair().unwrap();
    let causeway = memory.command(&[]);
    let mut shell = Command::new("sh");
    shell.args(["-c", r#"exec "$0" review run 3<&0 </dev/null >/dev/null"#]).arg(causeway.get_program());
    shell.envs(causeway.get_envs().filter_map(|(name, value)| Some((name, value?)))).env("CAUSEWAY_MODEL_FD", "3");
    let mut child = shell.stdin(OwnedFd::from(theirs)).spawn().unwrap();
    drop(shell);

    let job: Value = serde_json::from_str(&BufReader::new(&ours).lines().next().unwrap().unwrap()).unwrap();
    writeln!(ours, "{}", json!({"reply": approval(&page(&job)).to_string(), "tokens": 700})).unwrap();
    assert!(child.wait().unwrap().success());
    assert_eq!(facts(&memory, "current")[0]["verdict"], "approved");
}
