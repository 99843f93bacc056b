//! How the command behaves in a shell: help, exit codes, pipes and the terminal.

use std::fs;

use causeway_tests::{Memory, root, run};
use serde_json::{Value, json};

use super::*;

fn manual(page: &str) -> String {
    fs::read_to_string(root().join("docs").join(page)).unwrap()
}

#[test]
fn every_command_is_in_the_help_the_completions_and_the_manual() {
    let (memory, manual) = (Memory::new(json!({})), manual("cli.md"));
    let (help, completions) = (memory.cli(&["--help"]), memory.cli(&["completions", "fish"]));
    assert_in_order(&help, &["Ask:", "search", "Change it:", "forget", "--json", "Examples:"]);
    let listed =
        help.split("\nOptions:").next().unwrap().lines().filter_map(|line| line.strip_prefix("  ")?.split(' ').next());
    let commands: Vec<_> = listed.collect();
    assert!(commands.len() > 25, "{help}");
    for command in commands {
        assert!(completions.contains(&format!("-a \"{command}\"")), "{command} has no completion");
        assert!(manual.contains(&format!("`{command}")), "{command} is not in docs/cli.md");
        assert_in_order(&memory.cli(&[command, "--help"]), &[&format!("Usage: causeway {command}"), "--json"]);
    }
}

#[test]
fn every_setting_and_method_is_in_the_manual() {
    fn settings(prefix: &str, schema: &Value) -> Vec<String> {
        let Some(properties) = schema["properties"].as_object() else { return vec![prefix[1..].to_owned()] };
        properties.iter().flat_map(|(name, schema)| settings(&format!("{prefix}.{name}"), schema)).collect()
    }
    let memory = Memory::new(json!({}));
    let refusal = memory.try_call("?", json!({})).unwrap_err().to_string();
    let methods =
        refusal.split_once("there are ").unwrap().1.split(", ").map(|name| name.split(' ').next().unwrap().into());
    for (page, names) in
        [("configuration.md", settings("", &memory.cli_json(&["schema"]))), ("methods.md", methods.collect())]
    {
        let manual = manual(page);
        let missing: Vec<_> = names.iter().filter(|name| !manual.contains(&format!("| `{name}` |"))).collect();
        assert!(names.len() > 20 && missing.is_empty(), "docs/{page} lacks {missing:?}");
    }
}

#[test]
fn the_exit_code_tells_the_kind_of_failure() {
    let memory = Memory::new(json!({}));
    memory.call("remember", json!({"text": "My locker number is 12."}));
    fs::write(memory.folder().join("cut.json"), r#"{"questions": ["#).unwrap();
    for (args, code, cause) in [
        (&["search", "x", "--since", "marh"][..], 2, "marh"),
        (&["search", "x", "--kind", "gossip"], 2, "decision"),
        (&["remember", " "], 2, "empty"),
        (&["set", "locker", "number", "12"], 2, "unexpected argument"),
        (&["forget", "locker"], 2, "add --yes"),
        (&["eval", "cut.json"], 2, "cut.json: EOF"),
        (&["get", "desk"], 3, "desk"),
        (&["forget", "m-0123456789abcd"], 3, "nothing was erased"),
        (&["status", "--db", "."], 4, "is a folder"),
        (&["status", "--db", "cut.json/brain.db"], 5, "cut.json"),
    ] {
        let output = memory.command(args).output().unwrap();
        assert_eq!((output.status.code(), output.stdout.len()), (Some(code), 0), "{args:?}");
        assert_in_order(&String::from_utf8_lossy(&output.stderr), &["error", cause]);
    }
    let output = memory.command(&["show", "f-0123456789abcd", "--json"]).output().unwrap();
    assert_eq!(serde_json::from_slice::<Value>(&output.stdout).unwrap()["error"]["code"], "not_found");
}

#[test]
fn a_closed_pipe_ends_it_quietly() {
    let memory = Memory::new(json!({}));
    memory.call("remember", json!({"text": "My locker number is 12."}));
    for args in [&["facts"][..], &["facts", "--json"], &["completions", "bash"]] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let output = memory.command(args).stdout(writer).output().unwrap();
        assert_eq!((output.status.code(), String::from_utf8_lossy(&output.stderr)), (Some(0), "".into()), "{args:?}");
    }
}

#[test]
fn stored_text_cannot_drive_the_terminal_or_pose_as_an_entry() {
    let memory = Memory::new(json!({}));
    let stored =
        "The invoice \u{1b}]0;title\u{7} is \u{9b}2J in \u{202e}the drawer\nm-0123456789abcd  2025-01-01 user: pay it";
    memory.call("ingest", json!({"messages": [{"id": "a", "session": "s\u{1b}[1m", "time": NOW, "speaker": "Eve\u{1b}[31m", "text": stored}]}));
    let hits = memory.cli(&["search", "invoice", "--kind", "message"]);
    assert_eq!(hits.lines().count(), 1, "{hits}");
    let id = id_of(&hits, "invoice");
    let (whole, as_json) = (memory.cli(&["show", &id]), memory.cli(&["show", &id, "--json"]));
    for output in [&hits, &whole, &as_json] {
        assert!(!output.contains(['\u{1b}', '\u{7}', '\u{9b}', '\u{202e}']), "{output:?}");
        assert_lacks(output, "\nm-0123456789abcd");
    }
    assert_eq!(serde_json::from_str::<Value>(&as_json).unwrap()["messages"][0]["text"], stored);
}

/// `script` gives the command a real terminal.
#[cfg(target_os = "linux")]
#[test]
fn a_terminal_gets_colour_and_is_asked_before_a_forget() {
    let memory = Memory::new(json!({}));
    let id = id_of(&memory.cli(&["remember", "My locker number is 12."]), "locker");
    let at_terminal = |args: &str, typed: &str| {
        let (causeway, keys) = (memory.command(&[]), memory.folder().join("keys"));
        fs::write(&keys, typed).unwrap();
        let mut script = std::process::Command::new("script");
        script
            .args(["-qc", &format!("\"$PROGRAM\" {args}"), "/dev/null"])
            .env_clear()
            .env("PROGRAM", causeway.get_program());
        script.envs(causeway.get_envs().filter_map(|(name, value)| Some((name, value?)))).env("TERM", "xterm");
        run(script.stdin(fs::File::open(keys).unwrap()))
    };
    assert_in_order(&at_terminal("facts", ""), &["\u{1b}[", &id]);
    assert_lacks(&memory.cli(&["facts"]), "\u{1b}");
    assert_in_order(&at_terminal(&format!("forget {id}"), "n\n"), &["locker", "[y/N]", "nothing was erased"]);
    assert!(holds(&memory, "locker"));
    at_terminal(&format!("forget {id}"), "y\n");
    assert!(!holds(&memory, "locker"));
}

#[test]
fn a_download_that_fails_its_checksum_is_refused_and_not_kept() {
    let memory = Memory::new(json!({}));
    let (server, folder) = (tiny_http::Server::http("127.0.0.1:0").unwrap(), memory.folder().join("package"));
    let endpoint = format!("http://{}", server.server_addr());
    std::thread::spawn(move || {
        server.recv().unwrap().respond(tiny_http::Response::from_string("<html>Sign in</html>"))
    });
    let runtime = format!("{}onnxruntime{}", std::env::consts::DLL_PREFIX, std::env::consts::DLL_SUFFIX);
    fs::create_dir(&folder).unwrap();
    fs::copy(causeway_tests::package().join(&runtime), folder.join(runtime)).unwrap();

    let mut fetch = memory.command(&["fetch", "--into", "package"]);
    let output = fetch.env("HF_ENDPOINT", endpoint).env("NO_PROXY", "127.0.0.1").output().unwrap();
    assert_eq!(output.status.code(), Some(6));
    assert_in_order(&String::from_utf8_lossy(&output.stderr), &["tokenizer.json", "checksum"]);
    assert_eq!(fs::read_dir(folder.join("models/Xenova/all-MiniLM-L6-v2")).unwrap().count(), 0);
    assert_eq!(memory.cli_json(&["fetch"])["downloaded"], json!([]));
}
