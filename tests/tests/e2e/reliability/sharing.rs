//! Many processes and threads on one brain.

use causeway_tests::rounds;
use serde_json::{Value, json};

use super::{
    at,
    gateway::{Gateway, settings},
    list, problem, prompt, turn,
};

const PROCESSES: usize = 8;
const THREADS: usize = 4;

/// All are running before any is told to open.
fn open_at_once(gateways: &[Gateway], config: &Value) {
    gateways.iter().for_each(|gateway| gateway.send("open", config.clone()));
    gateways.iter().for_each(|gateway| assert_eq!(gateway.reply(), json!({})));
}

fn assert_no_errors(gateways: &[Gateway]) {
    for replies in gateways.iter().map(Gateway::reply) {
        let errors: Vec<_> = list(&replies).iter().flat_map(list).filter_map(|reply| reply.get("error")).collect();
        assert!(errors.is_empty(), "{errors:?}");
    }
}

#[test]
fn readers_that_come_during_an_import_never_wait_for_each_other() {
    let memory = causeway_tests::Memory::new(json!({}));
    let said = |n| json!({"id": format!("{n}"), "session": "s", "time": "2025-03-02T10:00:00Z", "speaker": "Mei", "text": format!("I sold crate K{n} to Northwind.")});
    memory.call("ingest", json!({"messages": Vec::from_iter((0..600).map(said))}));
    std::thread::scope(|threads| {
        let why = json!({"query": "sold crate"});
        for (method, request) in [("status", json!({})), ("profile", json!({})), ("why", why.clone()), ("think", why)] {
            let memory = &memory;
            threads.spawn(move || {
                while memory.call("status", json!({}))["backlog"]["extract"] != 0 {
                    memory.call(method, &request);
                }
            });
        }
    });
    assert_eq!(memory.facts("current").lines().count(), 600);
}

#[test]
fn eight_processes_with_many_threads_lose_nothing() {
    let (folder, turns) = (tempfile::tempdir().unwrap(), rounds(3));
    let gateways: Vec<_> = (0..PROCESSES).map(|_| Gateway::start(&[])).collect();
    open_at_once(&gateways, &settings(folder.path()));
    let total = PROCESSES * THREADS * turns;
    for (process, gateway) in gateways.iter().enumerate() {
        let talk = |thread: usize| {
            let own = (0..turns).map(|step| (process * THREADS + thread) * turns + step);
            // Each turn is also sent by another process, as a retry might be.
            let calls = own.flat_map(|number| {
                let twin = (number + THREADS * turns) % total;
                [
                    ("agent_end", turn(number)),
                    ("before_prompt_build", prompt("Who sells us valves?")),
                    ("agent_end", turn(twin)),
                ]
            });
            json!(Vec::from_iter(calls))
        };
        let regret = total + process;
        let chores = json!([
            ["agent_end", turn(regret)],
            ["backup", {}],
            ["dream", {"dream": "nightly", "now": at(total + 24 * 60)}],
            ["forget", {"since": at(regret), "until": at(regret)}],
            ["repair", {}],
        ]);
        gateway.send("together", (0..THREADS).map(talk).chain([chores]).collect());
    }
    assert_no_errors(&gateways);
    assert_eq!(gateways[0].contents().turns(), Vec::from_iter(0..total));
    for status in gateways.iter().map(Gateway::status) {
        assert_eq!(
            ["capture", "recall", "extraction", "guardian", "recovered"].map(|code| problem(&status, code)),
            [const { None }; 5]
        );
    }
    println!("{total} turns");
}

#[test]
fn a_first_open_by_eight_processes_at_once_makes_one_brain() {
    let gateways: Vec<_> = (0..PROCESSES).map(|_| Gateway::start(&[])).collect();
    for _ in 0..rounds(2) {
        let folder = tempfile::tempdir().unwrap();
        open_at_once(&gateways, &settings(&folder.path().join("new")));
        (0..)
            .zip(&gateways)
            .for_each(|(number, gateway)| gateway.send("together", json!([[["agent_end", turn(number)]]])));
        assert_no_errors(&gateways);
        assert_eq!(gateways[0].contents().turns(), Vec::from_iter(0..PROCESSES));
        gateways.iter().for_each(|gateway| drop(gateway.call("close", json!({}))));
    }
}

#[test]
fn turns_written_while_another_process_recovers_the_file_are_kept() {
    let (folder, turns) = (tempfile::tempdir().unwrap(), rounds(40));
    let gateways = [(); 3].map(|()| Gateway::on(&settings(folder.path())));
    let [mender, writers @ ..] = &gateways;
    // Damage that does not stop the writers.
    let damage = || {
        let sqlite = rusqlite::Connection::open(folder.path().join("brain.db")).unwrap();
        sqlite.busy_timeout(super::PATIENCE).unwrap();
        sqlite.execute_batch("DROP INDEX links_by_target").unwrap();
    };
    for batch in (0..turns).step_by(20) {
        damage();
        for (half, writer) in writers.iter().enumerate() {
            let numbers = (batch..batch + 20).filter(|number| number % 2 == half);
            writer.send("together", json!([Vec::from_iter(numbers.map(|number| ("agent_end", turn(number))))]));
        }
        mender.call("repair", json!({}));
        assert_no_errors(writers);
        assert_eq!(writers[0].contents().turns(), Vec::from_iter(0..batch + 20));
    }
    assert!(problem(&mender.status(), "recovered").unwrap().contains("No message was lost"));
}
