//! A current Claude model through Anthropic's API, after `causeway setup` and nothing else.

use std::fs;

use causeway_tests::{
    ctx,
    openclaw::{MockAnthropic, MockTelegram, OpenClaw, Reply, eventually},
};
use serde_json::{Value, json};

use super::{assert_has, assert_lacks, facts_with, said_earlier, stored};

const OWNER: i64 = 111;
const GUEST: i64 = 222;
const KNOWN: [&str; 5] = [
    "Always answer in metric units.",
    "My sister Ana is allergic to peanuts.",
    "My locker number is 4417.",
    "The boat is moored at pier 19.",
    "We decided to repaint the kitchen in spring.",
];

fn set_up(model: &MockAnthropic, telegram: &MockTelegram) -> OpenClaw {
    let host = OpenClaw::new(json!({
        "models": {"mode": "merge", "providers": {"anthropic": model.settings()}},
        "agents": {"defaults": {
            "model": {"primary": MockAnthropic::MODEL},
            "utilityModel": MockAnthropic::UTILITY_MODEL,
            "models": {MockAnthropic::MODEL: {"params": {"cacheRetention": "short"}}},
        }},
        "channels": {"telegram": telegram.settings(&[OWNER, GUEST])},
        "commands": {"ownerAllowFrom": [format!("telegram:{OWNER}")]},
        "plugins": {
            "allow": ["anthropic", "memory-core", "telegram"],
            // So that a busy machine changes nothing.
            "entries": {"causeway": {"config": {"anchor": {"deadlineMs": causeway_tests::PATIENCE_MS}}}},
        },
    }));
    assert_has(&host.causeway(&["setup"])["changes"].to_string(), "contextEngine");
    // Each in a session of its own, so that none is recalled as another's context.
    KNOWN.iter().for_each(|line| said_earlier(&host, ctx::owner(line), &[line]));
    host.causeway(&["dream", "nightly"]);
    host
}

#[test]
fn every_turn_gets_its_memory_and_extends_the_cached_history() {
    let (model, telegram) = (MockAnthropic::start(), MockTelegram::start());
    let host = set_up(&model, &telegram);
    let ask = |prompt: &str| {
        telegram.say(OWNER, OWNER, prompt);
        model.last().prompt_with(prompt)
    };

    let gateway = host.gateway();
    assert_lacks(&ask("hi"), "<causeway-");
    assert_has(&ask("What is Ana allergic to?"), "allergic to peanuts");
    ask("We decided to learn the cello.");
    eventually("the new decision", || facts_with(&host, "cello").pop());
    model.will_run("return await causeway_profile({})");
    assert_has(&ask("What is my locker number?"), "4417");
    model.will(Reply::Status(400));
    assert_has(&ask("Where is the boat moored?"), "pier 19");
    assert_lacks(&ask("Please try again: where is the boat moored?"), "pier 19");
    gateway.stop();

    let gateway = host.gateway();
    assert_lacks(&ask("Once more, what is Ana allergic to?"), "allergic to peanuts");
    host.causeway(&["remember", "My passport is in the blue drawer."]);
    assert_eq!(telegram.show(OWNER, "Is my passport in the drawer?"), "Noted.");
    assert_has(&model.last().prompt_with("Is my passport in the drawer?"), "blue drawer");
    assert_eq!(telegram.show(OWNER, ""), "Noted.");
    ask("My locker number is 5528 now.");
    eventually("the new number", || facts_with(&host, "5528").pop());
    assert_has(&ask("Thanks!"), "4417. [outdated;");

    let turns = model.turns();
    assert_eq!(turns.len(), 12);
    turns.iter().zip(&turns[1..]).for_each(|(earlier, later)| later.assert_extends(earlier));
    for part in ["metric units", "repaint the kitchen"] {
        assert_has(&turns[11].system(), part);
    }
    assert_has(&stored(&host), "user: Is my passport in the drawer?");
    for ours in ["causeway-", "Dated memory", "media"] {
        assert_lacks(&stored(&host), ours);
    }

    telegram.say(OWNER, OWNER, "/new");
    assert_has(&ask("What is Ana allergic to?"), "allergic to peanuts");
    // It was captured before the restart.
    assert_has(&ask("Which instrument did we decide to learn?"), "cello");

    // The host's backup, taken while the gateway has the brain open.
    let archive = host.home().join("backup.tar.gz");
    host.run(&["backup", "create", "--output", archive.to_str().unwrap()]);
    gateway.stop();
    assert!(restored_status(&host, &archive)["messages"].as_u64() >= Some(30));
}

fn restored_status(host: &OpenClaw, archive: &std::path::Path) -> Value {
    let folder = tempfile::tempdir().unwrap();
    causeway_tests::run(std::process::Command::new("tar").arg("xf").arg(archive).current_dir(&folder));
    let root = fs::read_dir(&folder).unwrap().next().unwrap().unwrap().path();
    let data = root.join("payload/posix").join(host.state().strip_prefix("/").unwrap()).join("causeway");
    assert!(!data.join("brain.sqlite-wal").exists(), "the host made no snapshot");
    host.causeway(&["--db", data.join("brain.db").to_str().unwrap(), "status"])
}

#[test]
fn a_shared_session_keeps_anchors_apart_and_code_mode_searches_and_forgets() {
    let (model, telegram) = (MockAnthropic::start(), MockTelegram::start());
    let host = set_up(&model, &telegram);
    said_earlier(&host, ctx::direct("222"), &["My parrot is called Biscuit."]);
    let gateway = host.gateway();
    let ask = |sender: i64, prompt: &str| {
        telegram.say(sender, sender, prompt);
        model.last()
    };

    let first = ask(OWNER, "What is Ana allergic to?");
    for (sender, prompt, own, others) in [
        (GUEST, "What is my parrot called?", "Biscuit", &["peanuts", "metric", "kitchen"][..]),
        (OWNER, "Thank you.", "peanuts", &["Biscuit"]),
        (GUEST, "Good night.", "Biscuit", &["peanuts"]),
    ] {
        let request = ask(sender, prompt);
        assert_has(&request.prompts(), "What is Ana allergic to?");
        assert_has(&request.prompts(), own);
        others.iter().for_each(|words| assert_lacks(&request.0.to_string(), words));
        if sender == OWNER {
            request.assert_extends(&first);
        }
    }

    fs::write(host.state().join("workspace/tide.txt"), "High tide is at noon.").unwrap();
    model.will_run(r#"return [await causeway_search({query: "boat"}), await read({path: "tide.txt"})]"#);
    assert_has(&ask(OWNER, "Look for the mooring.").tool_results().pop().unwrap(), "pier 19");
    eventually("the turn to be stored", || stored(&host).contains("High tide").then_some(()));
    assert_eq!(stored(&host).matches("pier 19").count(), 1, "the search's result was stored");

    model.will_run(
        r#"const found = await causeway_search({query: "Ana allergic to peanuts"});
           const line = found.text.split("\n").find((line) => line.includes("peanuts"));
           return await causeway_forget({ids: [line.match(/[mf]-[0-9a-f]{14}/)[0]]});"#,
    );
    assert_has(&ask(OWNER, "Forget the thing about the peanuts.").tool_results().pop().unwrap(), "Erased");
    let after = ask(OWNER, "What is my locker number?");
    assert_has(&after.prompts(), "4417");
    assert_lacks(&after.prompts(), "allergic to peanuts");
    eventually("the next turn to be stored", || stored(&host).contains("What is my locker").then_some(()));
    assert_lacks(&stored(&host), "peanuts");

    eventually("the review", || facts_with(&host, "4417").pop().filter(|fact| fact["verdict"] == "approved"));
    let review = &model.reviews()[0].0;
    assert_eq!([&review["model"], &review["thinking"]["type"]], ["claude-haiku-4-5", "disabled"]);
    assert!(review["max_tokens"].as_u64() >= Some(8000));
    gateway.stop();

    // The slot still names the plugin.
    let settings = host.state().join("openclaw.json");
    let enabled = fs::read(&settings).unwrap();
    host.run(&["plugins", "disable", "causeway"]);
    host.run(&["agent", "--local", "--session-key", "agent:main:alone", "--message", "Where is the boat moored?"]);
    assert_lacks(&model.last().prompt_with("Where is the boat moored?"), "pier 19");
    fs::write(settings, enabled).unwrap();
    fs::remove_dir_all(host.state().join("extensions/causeway")).unwrap();
    host.gateway().tell("main", "alone", "Are you still there?");
    assert_has(&model.last().prompts(), "Are you still there?");
}
