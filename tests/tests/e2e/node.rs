//! The library and its loader in plain Node. The scripts are in `tests/node`, and make their own assertions.

use std::{
    io::{BufRead, BufReader, Write},
    path::Path,
    process::{Command, Stdio},
};

use causeway_tests::{node, package, root, rounds, run};
use serde_json::json;

fn script(name: &str, state: &Path) -> Command {
    // Recall's deadline is out of the way, since a slow machine is not under test.
    let settings = json!({"path": state.join("memory/brain.db"), "review": {"enabled": false}, "anchor": {"deadlineMs": causeway_tests::PATIENCE_MS}});
    let mut command = Command::new(node());
    command
        .arg("--expose-gc")
        .arg(root().join("tests/node").join(name))
        .arg(package())
        .arg(state)
        .arg(settings.to_string());
    command
}

#[test]
fn reloads_share_one_engine_and_leave_none() {
    let (state, reloads) = (tempfile::tempdir().unwrap(), rounds(10));
    let figures = run(script("reloads.js", state.path()).arg(reloads.to_string()));
    assert!(figures.contains(&format!(r#""reloads":{reloads}"#)), "{figures}");
    println!("{figures}");
}

#[test]
fn exiting_while_the_model_loads_ends_with_code_zero() {
    let mut random = fastrand::Rng::with_seed(7);
    for round in 0..rounds(6) {
        let (state, how) = (tempfile::tempdir().unwrap(), if round % 3 == 2 { "return" } else { "exit" });
        run(script("exit.js", state.path()).arg(how).arg(random.u32(..300).to_string()));
    }
}

#[test]
fn the_event_loop_and_its_threads_stay_free_while_turns_wait() {
    let state = tempfile::tempdir().unwrap();
    let mut child = script("busy.js", state.path()).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let mut said = BufReader::new(child.stdout.take().unwrap()).lines().map(Result::unwrap);
    assert_eq!(said.next().unwrap(), r#"{"step":"open"}"#);

    let other = rusqlite::Connection::open(state.path().join("memory/brain.db")).unwrap();
    other.execute_batch("BEGIN IMMEDIATE").unwrap();
    writeln!(child.stdin.as_ref().unwrap(), "locked").unwrap();
    assert_eq!(said.next().unwrap(), r#"{"step":"free"}"#);
    other.execute_batch("ROLLBACK").unwrap();

    println!("{}", said.next().unwrap());
    assert!(child.wait().unwrap().success());
    assert_eq!(other.query_row("SELECT count(*) FROM messages", [], |row| row.get(0)), Ok(16));
}

#[test]
fn a_brain_that_cannot_open_is_announced_once_and_tried_again() {
    let state = tempfile::tempdir().unwrap();
    run(&mut script("unopenable.js", state.path()));
    assert!(state.path().join("memory/brain.db").is_file());
}
