//! Backups and restores, by the clock and by hand.

use std::{fs, os::unix::fs::PermissionsExt};

use causeway_tests::{Memory, ctx};
use serde_json::json;

use super::{Contents, at, beside, gateway::Gateway, list, say, turn};

fn backups(memory: &Memory) -> Vec<String> {
    list(&memory.call("backups", json!({}))["backups"])
        .iter()
        .map(|backup| backup["path"].as_str().unwrap().into())
        .collect()
}

#[test]
fn each_night_makes_one_private_backup_and_the_oldest_goes() {
    let memory = Memory::new(json!({"backups": {"keep": 2}, "dreams": {"enabled": false}}));
    let makes_backup =
        |hours: usize| list(&memory.call("tick", json!({"now": at(hours * 60)}))["ran"]).contains(&json!("backup"));
    assert!(!makes_backup(0), "an empty brain needs none");
    for day in 0..3 {
        say(&memory, [day]);
        assert_eq!([18, 20, 21].map(|hour| makes_backup(day * 24 + hour)), [false, true, false], "it is due at four");
    }
    let kept = backups(&memory);
    assert_eq!(kept.len(), 2);
    assert_eq!(fs::metadata(&kept[0]).unwrap().permissions().mode() & 0o077, 0);
    memory.call("restore", json!({"from": kept[1]}));
    assert_eq!(Contents::in_memory(&memory).turns(), [0, 1]);
}

#[test]
fn a_restore_by_the_command_reaches_a_running_gateway_and_can_be_undone() {
    let memory = Memory::new(json!({}));
    say(&memory, 0..2);
    assert!(memory.cli(&["backup", "my copy.db"]).contains("my copy.db"));
    say(&memory, 2..4);
    let restored = memory.cli_json(&["restore", "my copy.db"]);
    assert_eq!((&restored["messages"], &restored["leftBehind"]), (&json!(4), &json!(4)));
    assert!(!memory.call("search", json!({"query": "Who sells us pumps?"})).to_string().contains(&super::marker(3)));
    say(&memory, [4]);
    assert_eq!(Contents::in_memory(&memory).turns(), [0, 1, 4]);

    memory.cli(&["restore", restored["setAside"].as_str().unwrap()]);
    assert_eq!(Contents::in_memory(&memory).turns(), [0, 1, 2, 3]);
    memory.cli(&["backup"]);
    assert!(memory.cli(&["backup", "--list"]).contains(&backups(&memory)[0]));
}

#[test]
fn a_backup_copied_in_by_hand_does_not_take_on_the_log_of_a_killed_gateway() {
    let mut memory = Memory::new(json!({}));
    say(&memory, 0..2);
    let copy = memory.folder().join("copy.db");
    memory.call("backup", json!({"to": copy}));
    memory.close();
    let gateway = Gateway::on(memory.config());
    (2..9).for_each(|number| drop(gateway.call("agent_end", turn(number))));
    drop(gateway);
    assert!(beside(&memory.path(), "-wal").metadata().unwrap().len() > 0);
    fs::copy(copy, memory.path()).unwrap();
    memory.reopen();
    assert_eq!(Contents::in_memory(&memory).turns(), [0, 1]);
}

#[test]
fn bad_requests_are_refused_and_change_nothing() {
    let memory = Memory::new(json!({"backups": {"keep": 0}}));
    say(&memory, [0]);
    let file = |name: &str| memory.folder().join(name);
    memory.call("backup", json!({"to": file("whole.db")}));
    let whole = fs::read(file("whole.db")).unwrap();
    fs::write(file("half.db"), &whole[..whole.len() / 2]).unwrap();
    fs::write(file("empty.db"), "").unwrap();
    fs::write(file("notes.txt"), "Dear diary. ".repeat(99)).unwrap();
    let refusals = [
        ("restore", json!({}), "no good backup"),
        ("restore", json!({"from": file("absent.db")}), "absent.db"),
        ("restore", json!({"from": file("half.db")}), "malformed"),
        ("restore", json!({"from": file("empty.db")}), "empty"),
        ("restore", json!({"from": file("notes.txt")}), "not a database"),
        ("restore", json!({"from": memory.path()}), "not a backup"),
        ("restore", json!({"from": memory.folder()}), "not a backup"),
        ("backup", json!({"to": file("notes.txt")}), "already exists"),
        ("backup", json!({"to": file("absent/copy.db")}), "absent/copy.db"),
    ];
    let strangers = ["backup", "backups", "restore", "check", "repair"]
        .map(|method| (method, json!({"ctx": ctx::direct("77")}), "only the owner"));
    for (method, request, cause) in refusals.into_iter().chain(strangers) {
        let message = memory.try_call(method, &request).unwrap_err().message;
        assert!(message.contains(cause), "{method} {request}: {message}");
    }
    assert_eq!(Contents::in_memory(&memory).turns(), [0]);
    assert!(!beside(&memory.path(), ".set-aside").exists());
}
