//! The folder dropped in by `causeway setup`, under a gateway that is restarted once.

use std::{fs, path::Path};

use causeway_tests::openclaw::{Gateway, MockTelegram, OpenClaw, Reply, approval, eventually};
use serde_json::{Value, json};

use super::{assert_has, assert_lacks, day_of, facts_with, said_earlier};

const OWNER: i64 = 111;
const GUEST: i64 = 222;
const GROUP: i64 = -1001;

const TOLD: &str = "My sister Ana is allergic to peanuts.";
/// It shares no telling word with its question, so only the embedder can find it.
const PARAPHRASED: &str = "I take my puppy to the veterinarian every month.";

#[test]
fn a_gateway_remembers_across_a_restart() {
    let telegram = MockTelegram::start();
    let settings = json!({"tools": {"deny": ["write:nuclear"], "shorten": true, "shortenChars": 2000}});
    let host = OpenClaw::new(json!({
        "channels": {"telegram": telegram.settings(&[OWNER, GUEST])},
        // The hardest case: the owner, a guest and a group all share one session key.
        "session": {"groupScope": "main"},
        "plugins": {"allow": ["memory-core", "telegram"], "entries": {"causeway": {"config": settings}}},
    }));
    host.causeway(&["setup", "--owner", &format!("telegram:{OWNER}")]);

    let gateway = host.gateway();
    assert_eq!(gateway.chat("monday", TOLD).anchor(), "");
    gateway.chat("monday", PARAPHRASED);
    gateway.chat("monday", "我的护照放在书房的蓝色抽屉里。");
    eventually("the last turn to be stored", || (host.causeway(&["status"])["messages"] == 6).then_some(()));
    gateway.stop();

    leave_work_for_a_faulty_reviewer(&host);
    let gateway = host.gateway();
    recall_in_new_sessions(&host, &gateway);
    tools(&host, &gateway);
    tool_hooks(&host, &gateway);
    audiences(&host, &telegram);
    slash_commands(&host, &telegram);
    inspector(&gateway);
    review(&host);
    for complaint in ["handler from causeway failed", "[plugins] causeway", "plugin=causeway"] {
        assert_lacks(&gateway.log(), complaint);
    }
    gateway.stop();

    transcripts(&host);
}

fn recall_in_new_sessions(host: &OpenClaw, gateway: &Gateway) {
    let asked = gateway.chat("tuesday", "What is Ana allergic to?");
    assert_has(&asked.anchor(), "allergic to peanuts");
    assert_has(&asked.anchor(), &day_of(host, TOLD));
    assert_has(&gateway.chat("wednesday", "How often does the dog see its vet?").anchor(), "veterinarian");
    assert_has(&gateway.chat("thursday", "我的护照在哪里？").anchor(), "蓝色抽屉");

    let unrelated = gateway.chat("tuesday", "Convert 17 miles to kilometres.");
    assert_lacks(&unrelated.prompts(), "peanuts");
    assert_eq!(asked.system(), unrelated.system());
    assert_has(&asked.system(), "<name>causeway</name>");
}

/// What the model is given when it calls a tool in one of the operator's turns.
fn call(host: &OpenClaw, gateway: &Gateway, tool: &str, arguments: Value) -> String {
    host.model.will_call(tool, arguments);
    gateway.chat("tools", &format!("Could you use {tool}?")).tool_results().pop().expect("the tool gave a result")
}

fn tools(host: &OpenClaw, gateway: &Gateway) {
    assert_has(&call(host, gateway, "causeway_search", json!({"query": "allergy"})), "allergic to peanuts");
    call(host, gateway, "causeway_remember", json!({"text": "The boat is moored at pier 19."}));
    assert_eq!(facts_with(host, "pier 19").len(), 1);
    assert_has(&call(host, gateway, "causeway_forget", json!({"ids": ["m-00000000000000"]})), "nothing in memory");

    let found = call(host, gateway, "memory_search", json!({"query": "Ana's allergy", "corpus": "all"}));
    assert_has(&found, "allergic to peanuts");
    let path: String =
        found[found.find("causeway/").unwrap()..].chars().take_while(|c| !['"', '\\'].contains(c)).collect();
    assert_has(&call(host, gateway, "memory_get", json!({"path": path, "corpus": "all"})), "allergic to peanuts");
}

fn tool_hooks(host: &OpenClaw, gateway: &Gateway) {
    let workspace = host.state().join("workspace");
    assert_has(&call(host, gateway, "write", json!({"path": "denied.txt", "content": "nuclear"})), "deny list");
    call(host, gateway, "write", json!({"path": "allowed.txt", "content": "solar"}));
    assert_eq!(["denied.txt", "allowed.txt"].map(|file| workspace.join(file).exists()), [false, true]);

    fs::write(workspace.join("long.txt"), (1..=400).map(|line| format!("this is line {line}.\n")).collect::<String>())
        .unwrap();
    call(host, gateway, "read", json!({"path": "long.txt"}));
    let kept = gateway.chat("tools", "What did that file hold?").tool_results().pop().unwrap();
    assert!(kept.chars().count() <= 2000, "{kept}");
    assert_lacks(&kept, "line 200.");
    let id = kept.split_once("causeway_get with id \"").expect(&kept).1.split('"').next().unwrap();
    assert_has(&call(host, gateway, "causeway_get", json!({"id": id, "offset": 3000})), "line 200.");
}

fn audiences(host: &OpenClaw, telegram: &MockTelegram) {
    // The owner comes last, since the host itself shows a session's history to all who share it.
    for (sender, chat, is_owners) in [(GUEST, GUEST, false), (OWNER, GROUP, false), (OWNER, OWNER, true)] {
        for (tool, arguments) in [
            ("causeway_search", json!({"query": "Ana allergic"})),
            ("memory_search", json!({"query": "Ana allergic", "corpus": "all"})),
        ] {
            let prompt = format!("What is Ana allergic to? ({tool}, {sender} in {chat})");
            host.model.will_call(tool, arguments);
            telegram.say(sender, chat, &prompt);
            let request = host.model.request_for(&prompt);
            for given in [request.anchor(), request.tool_results().pop().unwrap()] {
                assert_eq!(given.contains("peanuts"), is_owners, "{prompt}\n{given}");
            }
        }
    }
}

fn slash_commands(host: &OpenClaw, telegram: &MockTelegram) {
    assert_has(&telegram.say(OWNER, OWNER, "/recall Ana's allergy"), "peanuts");
    assert_lacks(&telegram.say(GUEST, GUEST, "/recall Ana's allergy"), "peanuts");
    assert_lacks(&telegram.say(OWNER, GROUP, "/recall Ana's allergy"), "peanuts");
    // A command and a turn name the group differently, and must still share its memory.
    telegram.say(GUEST, GROUP, "The club meets in room 304.");
    eventually("the group's turn to be found", || {
        telegram.say(OWNER, GROUP, "/recall the club").contains("room 304").then_some(())
    });

    telegram.say(OWNER, OWNER, "/remember My locker number is 4417.");
    assert_eq!(facts_with(host, "4417").len(), 1);
}

fn inspector(gateway: &Gateway) {
    for path in ["/plugins/causeway/", "/plugins/causeway/api/search?query=allergic"] {
        let request = minreq::get(gateway.url(path));
        assert_eq!(request.clone().send().unwrap().status_code, 401);
        assert_eq!(request.clone().with_header("authorization", "Bearer wrong").send().unwrap().status_code, 401);
        let expected = if path.ends_with('/') { "<title>Causeway" } else { "peanuts" };
        assert_has(gateway.send(request).as_str().unwrap(), expected);
    }
}

/// A message that has waited too long to wait for the chat to fall idle, and a model that fails twice, then lies.
fn leave_work_for_a_faulty_reviewer(host: &OpenClaw) {
    said_earlier(host, json!({"sessionKey": "agent:main:earlier"}), &["I moved to Lisbon because the rent is lower."]);

    let mut faults = vec![Reply::Text("Sure! Here you go: {\"verdicts\": [{\"fact\":".into()), Reply::Status(429)];
    host.model.review_with(move |request| {
        faults.pop().unwrap_or_else(|| {
            let (mut reply, message) = (approval(request), request.sheet()["messages"][0]["id"].clone());
            reply["facts"] =
                json!([{"id": "n1", "message": message, "quote": "I own a yacht", "kind": "fact", "confidence": 0.99}]);
            Reply::Text(reply.to_string())
        })
    });
}

fn review(host: &OpenClaw) {
    let is_approved = |fact: &Value| fact["verdict"] == "approved";
    eventually("the review", || facts_with(host, "Lisbon").into_iter().find(is_approved));
    assert!(host.model.reviews().len() >= 3);
    assert_eq!(facts_with(host, "yacht"), [] as [Value; 0]);
    assert!(host.causeway(&["status"])["review"]["tokensToday"].as_u64().unwrap() >= 120);
}

/// What this OpenClaw wrote down adds nothing to the brain that was there, and gives an empty one the same memory.
fn transcripts(host: &OpenClaw) {
    let (agents, fresh) = (host.state().join("agents"), host.home().join("fresh.db"));
    let said = |brain: &Path| {
        // Under a shared session key, the host's records know a group only by a reference of their own.
        let sql = "SELECT concat_ws(' | ', channel, chat != '', sender, role, iif(role = 'tool', speaker, text))
            FROM messages JOIN origins ON origins.id = origin
            WHERE source IN ('live', 'transcript') AND session != 'agent:main:earlier' ORDER BY 1";
        let db = rusqlite::Connection::open(brain).unwrap();
        let mut rows = db.prepare(sql).unwrap();
        rows.query_map([], |row| row.get(0)).unwrap().collect::<Result<Vec<String>, _>>().unwrap()
    };
    let live = said(&host.state().join("causeway/brain.db"));
    assert_has(&live.join("\n"), "telegram | 1 | 222 | user | The club meets in room 304.");
    assert_eq!(host.causeway(&["import", agents.to_str().unwrap()])["added"], 0);
    host.causeway(&["--db", fresh.to_str().unwrap(), "import", agents.to_str().unwrap()]);
    assert_eq!(said(&fresh), live);
}
