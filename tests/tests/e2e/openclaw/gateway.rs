//! The folder dropped in by `causeway setup`, under a gateway. These tests share one, since a start is slow.

use std::{
    fs,
    path::Path,
    sync::{Arc, Mutex, Weak},
};

use causeway_tests::{
    labelled,
    openclaw::{Gateway, MockTelegram, OpenClaw, Reply, approval, eventually},
};
use serde_json::{Value, json};

use super::{assert_has, assert_lacks, day_of, facts_with, said_earlier};

const OWNER: i64 = 111;
const GUEST: i64 = 222;
const GROUP: i64 = -1001;

const TOLD: &str = "My sister Ana is allergic to peanuts.";
/// It shares no content word with its question, so only the embedder can find it.
const PARAPHRASED: &str = "I take my puppy to the veterinarian every month.";

struct Running {
    gateway: Gateway,
    host: OpenClaw,
    telegram: MockTelegram,
    /// The mock model answers in order, so one test talks at a time.
    floor: Mutex<()>,
}

impl Running {
    fn start() -> Self {
        let telegram = MockTelegram::start();
        let tools = json!({"deny": ["write:nuclear"], "shorten": true, "shortenChars": 2000});
        let settings = json!({"tools": tools, "anchor": {"deadlineMs": causeway_tests::PATIENCE_MS}});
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
        let is_indexed = |status: Value| status["messages"] == 6 && status["backlog"]["embed"] == 0;
        eventually("the last turn to be stored", || is_indexed(host.causeway(&["status"])).then_some(()));
        Self { gateway, host, telegram, floor: Mutex::default() }
    }
}

/// Runs a story under the gateway that is up, or starts one. The last test to let go of it stops it.
fn under_gateway(story: impl FnOnce(&OpenClaw, &Gateway, &MockTelegram)) {
    static RUNNING: Mutex<Weak<Running>> = Mutex::new(Weak::new());
    let running = {
        let mut shared = RUNNING.lock().unwrap_or_else(|failed| failed.into_inner());
        let running = shared.upgrade().unwrap_or_else(|| Arc::new(Running::start()));
        *shared = Arc::downgrade(&running);
        running
    };
    let _floor = running.floor.lock().unwrap_or_else(|failed| failed.into_inner());

    story(&running.host, &running.gateway, &running.telegram);
    for complaint in ["handler from causeway failed", "[plugins] causeway", "plugin=causeway"] {
        assert_lacks(&running.gateway.log(), complaint);
    }
}

#[test]
fn new_sessions_get_what_was_said_in_another() {
    under_gateway(|host, gateway, _| {
        let asked = gateway.chat("tuesday", "What is Ana allergic to?");
        assert_has(&asked.anchor(), "allergic to peanuts");
        assert_has(&asked.anchor(), &day_of(host, TOLD));
        assert_has(&gateway.chat("wednesday", "How often does the dog see its vet?").anchor(), "veterinarian");
        assert_has(&gateway.chat("thursday", "我的护照在哪里？").anchor(), "蓝色抽屉");

        let unrelated = gateway.chat("tuesday", "Convert 17 miles to kilometres.");
        assert_lacks(&unrelated.prompts(), "peanuts");
        assert_eq!(asked.system(), unrelated.system());
        assert_has(&asked.system(), "<name>causeway</name>");
    });
}

/// What the model is given when it calls a tool in one of the operator's turns.
fn call(host: &OpenClaw, gateway: &Gateway, tool: &str, arguments: Value) -> String {
    host.model.will_call(tool, arguments);
    gateway.chat("tools", &format!("Could you use {tool}?")).tool_results().pop().expect("the tool gave a result")
}

#[test]
fn the_agents_tools_and_the_hosts_memory_search_answer() {
    under_gateway(|host, gateway, _| {
        assert_has(&call(host, gateway, "causeway_search", json!({"query": "allergy"})), "allergic to peanuts");
        call(host, gateway, "causeway_remember", json!({"text": "The boat is moored at pier 19."}));
        assert_eq!(facts_with(host, "pier 19").len(), 1);
        assert_has(&call(host, gateway, "causeway_forget", json!({"ids": ["m-00000000000000"]})), "nothing in memory");

        let found = call(host, gateway, "memory_search", json!({"query": "sister, peanuts", "corpus": "all"}));
        assert_has(&found, "allergic to peanuts");
        let path: String =
            found[found.find("causeway/").unwrap()..].chars().take_while(|c| !['"', '\\'].contains(c)).collect();
        assert_has(&call(host, gateway, "memory_get", json!({"path": path, "corpus": "all"})), "allergic to peanuts");
    });
}

#[test]
fn a_denied_call_is_blocked_and_a_long_result_is_shortened() {
    under_gateway(|host, gateway, _| {
        let workspace = host.state().join("workspace");
        assert_has(&call(host, gateway, "write", json!({"path": "denied.txt", "content": "nuclear"})), "deny list");
        call(host, gateway, "write", json!({"path": "allowed.txt", "content": "solar"}));
        assert_eq!(["denied.txt", "allowed.txt"].map(|file| workspace.join(file).exists()), [false, true]);

        fs::write(
            workspace.join("long.txt"),
            (1..=400).map(|line| format!("this is line {line}.\n")).collect::<String>(),
        )
        .unwrap();
        call(host, gateway, "read", json!({"path": "long.txt"}));
        let kept = gateway.chat("tools", "What did that file hold?").tool_results().pop().unwrap();
        assert!(kept.chars().count() <= 2000, "{kept}");
        assert_lacks(&kept, "line 200.");
        let id = kept.split_once("causeway_get with id \"").expect(&kept).1.split('"').next().unwrap();
        assert_has(&call(host, gateway, "causeway_get", json!({"id": id, "offset": 3000})), "line 200.");
    });
}

#[test]
fn a_guest_and_a_group_get_none_of_the_owners_memory() {
    under_gateway(|host, _, telegram| {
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
    });
}

#[test]
fn slash_commands_keep_to_their_audience() {
    under_gateway(|host, _, telegram| {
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
    });
}

#[test]
fn the_inspector_is_behind_the_gateways_token() {
    under_gateway(|_, gateway, _| {
        for path in ["/plugins/causeway/", "/plugins/causeway/?view=search&q=allergic"] {
            let request = minreq::get(gateway.url(path));
            assert_eq!(request.clone().send().unwrap().status_code, 401);
            assert_eq!(request.clone().with_header("authorization", "Bearer wrong").send().unwrap().status_code, 401);
            let expected = if path.ends_with('/') { "<title>Causeway" } else { "peanuts" };
            assert_has(gateway.send(request).as_str().unwrap(), expected);
        }
    });
}

#[test]
fn the_hosts_transcripts_add_nothing_here_and_give_an_empty_brain_the_same() {
    under_gateway(|host, gateway, telegram| {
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
        call(host, gateway, "write", json!({"path": "plan.txt", "content": "sail"}));
        telegram.say(OWNER, OWNER, "The regatta is in June.");
        telegram.say(GUEST, GROUP, "The choir meets in room 12.");
        let live = eventually("the last turn to be stored", || {
            Some(said(&host.state().join("causeway/brain.db")))
                .filter(|live| live.iter().any(|row| row.contains("room 12")))
        });
        assert_has(&live.join("\n"), "telegram | 1 | 222 | user | The choir meets in room 12.");
        assert_eq!(host.causeway(&["import", agents.to_str().unwrap()])["added"], 0);
        host.causeway(&["--db", fresh.to_str().unwrap(), "import", agents.to_str().unwrap()]);
        assert_eq!(said(&fresh), live);
    });
}

#[test]
fn review_outlasts_a_model_that_fails_twice_and_then_lies() {
    under_gateway(|host, _, _| {
        let mut faults = vec![Reply::Text("Sure! Here you go: {\"verdicts\": [{\"fact\":".into()), Reply::Status(429)];
        let earlier = host.model.reviews().len();
        host.model.review_with(move |request| {
            faults.pop().unwrap_or_else(|| {
            let (mut reply, message) = (approval(request), request.page()["messages"][0]["id"].clone());
            reply["facts"] =
                json!([{"id": "n1", "message": message, "quote": "I own a yacht", "kind": "fact", "confidence": 0.99}]);
            Reply::Text(reply.to_string())
        })
        });
        said_earlier(
            host,
            json!({"sessionKey": "agent:main:earlier"}),
            &["I moved to Lisbon because the rent is lower."],
        );
        let brain = rusqlite::Connection::open(host.state().join("causeway/brain.db")).unwrap();
        eventually("the review", || {
            // As if the pause after a failure were over. Its length is tested with a replayed clock.
            brain
                .execute("DELETE FROM ledger WHERE key = 'review-backoff:main' AND value ->> 'failures' > 0", [])
                .unwrap();
            facts_with(host, "Lisbon").into_iter().find(|fact| fact["verdict"] == "approved")
        });
        assert!(host.model.reviews().len() >= earlier + 3);
        assert_eq!(facts_with(host, "yacht"), [] as [Value; 0]);
        assert!(host.causeway(&["status"])["review"]["tokensToday"].as_u64().unwrap() >= 120);
    });
}

#[test]
fn a_reply_replaces_a_fact_and_withdraws_a_rule_and_the_next_request_shows_it() {
    under_gateway(|host, gateway, _| {
        let (diet, rule) = ("i dont eat gluten btw", "sign off every mail with Skipper");
        let (changed, dropped) = ("turns out bread is fine, its lactose i cant have", "drop the skipper thing");
        let written = |words: &'static str, reply: Value| {
            host.model.review_with(move |request| {
                let is_asked = request.prompts().contains(words);
                Reply::Text(
                    if is_asked { labelled(&request.page(), reply.clone()) } else { approval(request) }.to_string(),
                )
            });
        };
        let ctx = json!({"sessionKey": "agent:main:earlier"});
        written(
            diet,
            json!({"facts": [
                {"text": "The user does not eat gluten.", "quote": diet, "weight": 3},
                {"text": "Sign off every mail with Skipper.", "kind": "rule", "quote": rule},
            ]}),
        );
        said_earlier(host, ctx.clone(), &[&format!("{diet}. and {rule}")]);
        eventually("the first reply", || facts_with(host, "does not eat gluten").pop());
        let before = gateway.chat("lunch", "Order me a sandwich.").system();
        assert_has(&before, "The user does not eat gluten.");
        assert_has(&before, "Sign off every mail with Skipper.");

        written(
            changed,
            json!({
                "facts": [{"text": "The user cannot have lactose.", "quote": changed, "weight": 3, "replaces": ["~not eat gluten"]}],
                "closed": [{"fact": "~Sign off", "as": "withdrawn", "quote": dropped}],
            }),
        );
        said_earlier(host, ctx, &[&format!("{changed}. also {dropped}")]);
        eventually("the second reply", || facts_with(host, "cannot have lactose").pop());
        let after = gateway.chat("dinner", "Order me a pizza.").system();
        assert_has(&after, "The user cannot have lactose.");
        assert_lacks(&after, "gluten");
        assert_lacks(&after, "Skipper");
        host.model.review_with(|request| Reply::Text(approval(request).to_string()));
    });
}
