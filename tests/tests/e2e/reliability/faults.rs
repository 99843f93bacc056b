//! A disk that refuses to write: the turn goes on, the owner is told once, and nothing is lost.

use std::{fs, io, os::unix::fs::MetadataExt, path::Path, process::Command};

use causeway_tests::{ctx, run};
use serde_json::json;

use super::{
    gateway::{Gateway, settings},
    holders, marker, problem, turn,
};

const NOTICE: &str = "<causeway-notice>";

/// A gateway whose folder is a small file system that only it has, and where that can be reached from here.
fn on_small_disk(folder: &Path) -> (Gateway, std::path::PathBuf) {
    let mount = r#"mount -t tmpfs -o size=8m tmpfs "$0" && exec "$@""#;
    let gateway =
        Gateway::start(&["unshare", "--map-root-user", "--mount", "sh", "-c", mount, folder.to_str().unwrap()]);
    let disk = format!("/proc/{}/root{}", gateway.id(), folder.display());
    (gateway, disk.into())
}

fn fill(disk: &Path) {
    let mut filler = fs::OpenOptions::new().create(true).append(true).open(disk.join("filler")).unwrap();
    assert_eq!(io::copy(&mut io::repeat(1), &mut filler).unwrap_err().kind(), io::ErrorKind::StorageFull);
}

/// A gateway to which file modes apply, even if the tests run as root.
fn unprivileged(folder: &Path) -> Gateway {
    let is_root = folder.metadata().unwrap().uid() == 0;
    Gateway::start(if is_root { &["setpriv", "--bounding-set=-dac_override", "--inh-caps=-dac_override"] } else { &[] })
}

fn chmod(mode: &str, folder: &Path) {
    run(Command::new("chmod").args(["-R", mode]).arg(folder));
}

/// Turn 0 is stored, and the disk has begun to refuse.
fn bear_with_the_disk(gateway: &Gateway, cause: &str, mend: impl FnOnce()) {
    let refusal = |number| Some((number, gateway.ask("agent_end", turn(number)).get("error")?.clone()));
    let (refused, error) = (1..500).find_map(refusal).expect("a turn is refused");
    assert_eq!(error["code"], "storage");

    let mut stranger = super::prompt("Hello there, who sells pumps?");
    stranger["ctx"] = ctx::direct("77");
    assert_eq!(gateway.call("before_prompt_build", stranger), json!({}));
    let question = format!("What did we order from {}?", marker(0));
    let first = gateway.recall(&question);
    assert!(first.contains(NOTICE) && first.contains(cause) && first.contains(&marker(0)), "{first}");
    assert!(refusal(refused + 1).is_some());
    let second = gateway.recall(&question);
    assert!(!second.contains(NOTICE) && second.contains(&marker(0)), "{second}");
    let status = gateway.status();
    assert!(problem(&status, "capture").unwrap().contains(cause), "{status}");

    mend();
    gateway.call("agent_end", turn(refused + 2));
    gateway.call("settle", json!({}));
    assert_eq!(gateway.contents().turns(), Vec::from_iter(0..=refused + 2));
    let status = gateway.status();
    assert_eq!(
        (problem(&status, "capture"), problem(&status, "recovered"), &status["backlog"]["embed"]),
        (None, None, &json!(0))
    );
}

#[test]
fn a_full_disk_delays_turns_and_loses_none() {
    let folder = tempfile::tempdir().unwrap();
    let (gateway, disk) = on_small_disk(folder.path());
    gateway.call("open", settings(folder.path()));
    gateway.call("agent_end", turn(0));
    gateway.call("repair", json!({}));
    gateway.call("settle", json!({}));
    fill(&disk);
    bear_with_the_disk(&gateway, "full", || fs::remove_file(disk.join("filler")).unwrap());
}

#[test]
fn a_forget_that_a_full_disk_cuts_short_keeps_a_backup_and_is_finished_later() {
    let folder = tempfile::tempdir().unwrap();
    let (gateway, disk) = on_small_disk(folder.path());
    gateway.call("open", settings(folder.path()));
    let said: Vec<_> = (0..30).map(|number| gateway.call("agent_end", turn(number))).collect();
    gateway.call("settle", json!({}));
    gateway.call("forget", json!({"ids": [said[0]["captured"][0]["id"]]}));
    let backup = gateway.call("backup", json!({}));
    // Room to erase the rows, but not for a second copy of the brain.
    fs::write(disk.join("room"), vec![1; backup["bytes"].as_u64().unwrap() as usize - 8192]).unwrap();
    fill(&disk);
    fs::remove_file(disk.join("room")).unwrap();

    let forgotten = gateway.call("forget", json!({"ids": [said[1]["captured"][0]["id"]]}));
    assert!(forgotten["unreachable"].to_string().contains("tried again"), "{forgotten}");
    assert!(problem(&gateway.status(), "erasure_pending").is_some());
    assert_eq!(gateway.call("backups", json!({}))["backups"][0]["path"], backup["path"]);
    assert_ne!(holders(&disk, &[marker(1)]), [""; 0]);

    fs::remove_file(disk.join("filler")).unwrap();
    gateway.call("tick", json!({"now": super::at(60)}));
    assert_eq!(holders(&disk, &[marker(1)]), [""; 0]);
    let status = gateway.status();
    assert_eq!((problem(&status, "erasure_pending"), problem(&status, "guardian")), (None, None));
}

#[test]
fn a_read_only_brain_is_recalled_and_written_once_it_can_be() {
    // One that is killed leaves its log, and one that is closed does not.
    for is_closed in [false, true] {
        let folder = tempfile::tempdir().unwrap();
        let before = Gateway::on(&settings(folder.path()));
        before.call("agent_end", turn(0));
        if is_closed {
            before.call("close", json!({}));
            super::eventually("the log is closed", || (!folder.path().join("brain.db-wal").exists()).then_some(()));
        }
        drop(before);
        chmod("a-w", folder.path());
        let gateway = unprivileged(folder.path());
        gateway.call("open", settings(folder.path()));
        bear_with_the_disk(&gateway, "writable", || chmod("u+w", folder.path()));
        assert_eq!(problem(&gateway.status(), "recovered"), None);
    }
}

#[test]
fn a_read_only_folder_with_no_brain_is_named() {
    let folder = tempfile::tempdir().unwrap();
    let gateway = unprivileged(folder.path());
    chmod("a-w", folder.path());
    let refusal = gateway.ask("open", settings(folder.path()));
    assert!(refusal["error"]["code"] == "storage" && refusal.to_string().contains("Permission denied"), "{refusal}");
    chmod("u+w", folder.path());
    gateway.call("open", settings(folder.path()));
    gateway.call("agent_end", turn(0));
    assert_eq!(gateway.contents().turns(), [0]);
}
