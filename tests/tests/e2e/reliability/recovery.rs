//! A damaged or vanished file: set aside, restored, salvaged, and told.

use std::{
    fs,
    os::unix::fs::FileExt,
    path::{Path, PathBuf},
};

use causeway_tests::{Memory, ctx, library, rounds};
use rusqlite::Connection;
use serde_json::{Value, json};

use super::{Contents, at, beside, eventually, gateway::Gateway, list, marker, problem, say, turn};

const PAGE: u64 = 8192;
const BACKED_UP: usize = 5;

/// A closed brain with so many turns, of which the first few are in a backup, and a pin that is not.
fn lived_in(turns: usize) -> Memory {
    let mut memory = Memory::new(json!({"backups": {"keep": 0}}));
    say(&memory, 0..BACKED_UP);
    memory.call("backup", json!({}));
    say(&memory, BACKED_UP..turns);
    memory.call("remember", json!({"text": "The gate is blue.", "pin": true, "now": at(turns)}));
    memory.settle();
    close(&mut memory);
    memory
}

/// Afterwards all of the brain is in its one file.
pub fn close(memory: &mut Memory) {
    memory.close();
    eventually("the log is closed", || (!beside(&memory.path(), "-wal").exists()).then_some(()));
}

fn overwrite(path: &Path, offset: u64, bytes: &[u8]) {
    fs::OpenOptions::new().write(true).open(path).unwrap().write_all_at(bytes, offset).unwrap();
}

/// The pages of a table or index, from its root to its last leaf.
fn pages(path: &Path, name: &str) -> Vec<u64> {
    let connection = Connection::open(path).unwrap();
    let mut query = connection.prepare("SELECT pageno FROM dbstat WHERE name = ? ORDER BY path").unwrap();
    query.query_map([name], |row| row.get(0)).unwrap().map(Result::unwrap).collect()
}

fn destroy(path: &Path, page: u64) {
    overwrite(path, (page - 1) * PAGE, &[0xa5; PAGE as usize]);
}

/// Starts, and waits for the guardian to say what it did of its own accord.
fn restart(memory: &mut Memory) -> String {
    memory.reopen();
    eventually("a recovery", || problem(&memory.try_call("status", json!({})).ok()?, "recovered"))
}

fn set_aside(memory: &Memory) -> Vec<PathBuf> {
    fs::read_dir(beside(&memory.path(), ".set-aside"))
        .unwrap()
        .map(|folder| folder.unwrap().path().join("brain.db"))
        .collect()
}

fn facts(memory: &Memory) -> Value {
    memory.settle();
    memory.call("facts", json!({}))
}

#[test]
fn damage_that_spares_the_messages_loses_nothing_and_the_old_file_is_kept_as_it_was() {
    let mut memory = lived_in(12);
    let (path, whole) = (memory.path(), fs::read(memory.path()).unwrap());
    memory.reopen();
    let known = facts(&memory);
    for part in ["sqlite_schema", "messages_by_time", "origins", "vectors", "parts", "backlog", "ledger", "forgotten"] {
        close(&mut memory);
        fs::write(&path, &whole).unwrap();
        drop(fs::remove_dir_all(beside(&path, ".set-aside")));
        destroy(&path, pages(&path, part)[0]);
        let damaged = fs::read(&path).unwrap();

        let story = restart(&mut memory);
        assert!(story.contains("No message was lost") && story.contains("15 messages"), "{part}: {story}");
        assert_eq!(Contents::in_memory(&memory).turns(), Vec::from_iter(0..12), "{part}");
        assert_eq!(facts(&memory), known, "{part}");
        let [kept] = &set_aside(&memory)[..] else { panic!("{part}: one file is set aside") };
        assert!(story.contains(kept.to_str().unwrap()) && fs::read(kept).unwrap() == damaged, "{part}");
    }
}

#[test]
fn lost_messages_are_counted_and_dated_and_the_owner_is_told_once() {
    let mut memory = lived_in(90);
    destroy(&memory.path(), pages(&memory.path(), "messages")[2]);
    let story = restart(&mut memory);

    let left = Contents::in_memory(&memory).column("SELECT text FROM messages");
    let all = (0..90).flat_map(|number| super::words(number).map(|text| (number, text)));
    let lost: Vec<_> = all
        .filter(|(_, text)| !left.contains(text))
        .map(|(number, _)| at(number).strftime("%F %R").to_string())
        .collect();
    assert!((1..90).contains(&lost.len()) && left.iter().any(|text| text.contains(&marker(89))));
    let loss = format!("Lost: {} messages, said between {} and {}.", lost.len(), lost[0], lost[lost.len() - 1]);
    assert!(story.contains(&loss), "{story}\nlacks {loss}");

    let is_told =
        |memory: &Memory, ctx: Value| memory.anchor(ctx, &at(200).to_string(), "Good morning").contains(&loss);
    assert!(!is_told(&memory, ctx::direct("77")));
    assert!(is_told(&memory, ctx::owner("main")) && !is_told(&memory, ctx::owner("main")));
    memory.reopen();
    assert!(!is_told(&memory, ctx::owner("main")));

    // The advice works.
    let transcript = super::transcript(memory.folder(), 0..90);
    memory.call("import", json!({"paths": [transcript]}));
    assert_eq!(Contents::in_memory(&memory).turns(), Vec::from_iter(0..90));
}

#[test]
fn text_that_rots_inside_a_sound_page_is_noticed_and_comes_back_from_the_backup() {
    let mut memory = lived_in(8);
    let (path, text) = (memory.path(), &super::words(1)[1]);
    let place = fs::read(&path).unwrap().windows(text.len()).position(|bytes| bytes == text.as_bytes()).unwrap();
    overwrite(&path, place as u64, b"V");
    assert!(restart(&mut memory).contains("checksum"));
    assert_eq!(Contents::in_memory(&memory).turns(), Vec::from_iter(0..8));
}

#[test]
fn whatever_is_overwritten_or_cut_off_the_brain_comes_back_sound_and_claims_no_more_than_it_has() {
    let (mut memory, mut random) = (lived_in(30), fastrand::Rng::with_seed(3));
    let (path, whole, mut unharmed) = (memory.path(), fs::read(memory.path()).unwrap(), 0);
    for round in 0..rounds(12) {
        // The format's number and the program's mark are left alone: changed, they rightly mean "not ours to touch".
        let (offset, length) = (random.usize(100..whole.len()), [1, 64, 4096, 40_000][random.usize(..4)]);
        fs::write(&path, if round % 3 == 2 { &whole[..offset] } else { &whole }).unwrap();
        if round % 3 != 2 {
            overwrite(&path, offset as u64, &Vec::from_iter((0..length).map(|_| random.u8(..))));
        }
        memory.reopen();
        let story = memory.call("repair", json!({}))["done"].to_string();
        memory.settle();
        let left = Contents::in_memory(&memory).column("SELECT text FROM messages");
        let lost = Vec::from_iter(
            (0..30).flat_map(super::words).chain(["The gate is blue.".into()]).map(|text| !left.contains(&text)),
        );
        assert!(!lost[..BACKED_UP * 2].contains(&true), "round {round}: {story}");
        let count = lost.iter().filter(|&&is_lost| is_lost).count();
        let is_owned_up = story.contains(&format!("Lost: {count} message")) || story.contains("Lost: anything else");
        assert!(count == 0 || is_owned_up, "round {round}: {count} are lost, but: {story}");
        unharmed += usize::from(count == 0);
        close(&mut memory);
    }
    println!("{unharmed} rounds lost no message");
}

#[test]
fn a_vanished_or_emptied_file_comes_back_from_the_newest_good_backup() {
    let mut memory = lived_in(8);
    memory.reconfigure(json!({"backups": {"keep": 2}}));
    let newest = memory.call("backup", json!({}));
    close(&mut memory);
    destroy(Path::new(newest["path"].as_str().unwrap()), 3);
    for (harm, cause) in [(fs::remove_file as fn(PathBuf) -> _, "missing"), (|path| fs::write(path, ""), "empty")] {
        harm(memory.path()).unwrap();
        let story = restart(&mut memory);
        assert!(story.contains(cause) && story.contains("Lost: anything else that was said after"), "{story}");
        assert_eq!(Contents::in_memory(&memory).turns(), Vec::from_iter(0..BACKED_UP));
        close(&mut memory);
    }
    fs::remove_dir_all(beside(&memory.path(), ".backups")).unwrap();
    fs::remove_file(memory.path()).unwrap();
    assert!(restart(&mut memory).contains("no good backup"));
}

#[test]
fn a_file_deleted_under_a_running_gateway_loses_nothing_whoever_notices_first() {
    let memory = lived_in(8);
    let gateway = Gateway::on(memory.config());
    for (number, is_first) in [(8, true), (10, false)] {
        gateway.call("agent_end", turn(number));
        gateway.call("settle", json!({}));
        gateway.call("repair", json!({}));
        fs::remove_file(memory.path()).unwrap();
        if !is_first {
            assert!(memory.cli(&["search", "pumps"]).contains(&marker(0)));
        }
        gateway.call("agent_end", turn(number + 1));
        assert_eq!(gateway.contents().turns(), Vec::from_iter(0..number + 2));
        assert!(problem(&gateway.status(), "recovered").unwrap().contains("No message was lost"));
    }
}

#[test]
fn a_missing_or_outdated_index_is_rebuilt_at_start() {
    let mut memory = lived_in(8);
    for harm in [
        "DELETE FROM parts WHERE id % 2 = 0",
        "DELETE FROM token_codes",
        "DELETE FROM parts; INSERT OR REPLACE INTO ledger VALUES ('index-version', '0')",
    ] {
        Connection::open(memory.path()).unwrap().execute_batch(harm).unwrap();
        memory.reopen();
        eventually(harm, || (memory.call("check", json!({}))["sound"] == true).then_some(()));
        memory.settle();
        let hits = memory.call("search", json!({"query": marker(7), "kind": "message", "limit": 2}));
        assert_eq!(
            list(&hits["hits"]).iter().filter(|hit| hit.to_string().contains(&marker(7))).count(),
            2,
            "{harm}: {hits}"
        );
        assert_eq!(problem(&memory.call("status", json!({})), "recovered"), None);
        close(&mut memory);
    }
}

#[test]
fn doctor_finds_damage_and_mends_it_only_when_asked() {
    let memory = lived_in(8);
    destroy(&memory.path(), pages(&memory.path(), "token_codes")[0]);
    let doctor = |args: &[&str]| String::from_utf8(memory.command(args).output().unwrap().stdout).unwrap();
    assert!(doctor(&["doctor"]).contains("file is damaged") && !beside(&memory.path(), ".set-aside").exists());
    let said = doctor(&["doctor", "--fix"]);
    assert!(said.contains("No message was lost") && !doctor(&["doctor"]).contains("file is damaged"), "{said}");
}

#[test]
fn a_newer_brain_and_files_that_are_no_brain_are_refused_untouched() {
    let memory = lived_in(6);
    let [database, notes] = ["other.db", "notes.txt"].map(|name| memory.folder().join(name));
    Connection::open(memory.path()).unwrap().execute_batch("PRAGMA user_version = 99").unwrap();
    Connection::open(&database).unwrap().execute_batch("CREATE TABLE recipes (name)").unwrap();
    fs::write(&notes, "Not a database, and dear to its owner. ".repeat(50)).unwrap();
    for (path, code) in [(memory.path(), "newer_format"), (database, "config"), (notes, "config")] {
        let before = fs::read(&path).unwrap();
        assert_eq!(library().open(&json!({"path": path})).err().unwrap().code, code);
        assert!(fs::read(&path).unwrap() == before && !beside(&path, ".set-aside").exists());
    }
}

#[test]
fn a_running_process_stops_writing_once_a_newer_version_has_migrated_the_file() {
    let memory = lived_in(6);
    let gateway = Gateway::on(memory.config());
    Connection::open(memory.path()).unwrap().execute_batch("PRAGMA user_version = 99").unwrap();
    assert_eq!(gateway.ask("agent_end", turn(6))["error"]["code"], "newer_format");
}
