//! What each signal finds, and when nothing is said, in a brain that holds the demo's weeks.

use std::{fs, thread};

use causeway_tests::{Memory, assert_has, assert_in_order, assert_lacks, ctx, package, root};
use serde_json::{Value, json};

const NOW: &str = "2027-01-20T09:00:00Z";

/// The demo's conversation, and then these turns. Each turn is a day, the user's words and the reply.
fn lived_in(turns: &[(&str, &str, &str)]) -> Memory {
    let memory = Memory::new(json!({}));
    for line in fs::read_to_string(root().join("examples/demo.jsonl")).unwrap().lines() {
        let line: Value = serde_json::from_str(line).unwrap();
        if line["hook"] == "agent_end" {
            memory.call("agent_end", json!({"event": line["event"], "ctx": ctx::owner("demo"), "now": line["now"]}));
        }
    }
    for (minute, (day, user, assistant)) in turns.iter().enumerate() {
        memory.turn(ctx::owner(day), &format!("{day}T10:{minute:02}:00Z"), user, assistant);
    }
    memory.settle();
    memory
}

fn ask(memory: &Memory, prompt: &str) -> String {
    memory.anchor(ctx::owner("new"), NOW, prompt)
}

fn best(memory: &Memory, query: &str) -> String {
    memory.call("search", json!({"query": query, "kind": "message", "now": NOW}))["hits"][0]["text"].to_string()
}

#[test]
fn each_signal_finds_what_the_others_cannot() {
    let memory = lived_in(&[
        ("2019-05-04", "The safe's combination is 31-7-22.", "Noted."),
        ("2026-12-01", "Ticket OPS-4471 is about the flaky proxy.", "Noted."),
        ("2026-12-02", "Ticket OPS-4417 is about the ticket printer.", "Noted."),
        ("2026-12-03", "I take my puppy to the veterinarian every month.", "Noted."),
        ("2026-12-04", "I want to plant something.", "Which fruit tree would you like in the garden?"),
        ("2026-12-04", "A quince.", "Good choice."),
        ("2026-12-05", "We repainted the hallway.", "Nice."),
        ("2026-12-06", "我的護照放在書房的藍色抽屜裡。", "好的。"),
        ("2027-01-18", "What is the safe's combination?", "Let me look."),
        ("2027-01-19", "I need a safe place for the combination pliers.", "Try the shed."),
    ]);
    for (prompt, answer) in [
        ("What is OPS-4471?", "flaky proxy"),
        ("What is the safe's combination?", "31-7-22"),
        ("How often does my dog see its vet?", "veterinarian"),
        ("What did I do on 5 December?", "hallway"),
        ("护照在哪？", "藍色抽屜"),
    ] {
        assert_has(&best(&memory, prompt), answer);
        assert_has(&ask(&memory, prompt), answer);
    }
    assert_has(&ask(&memory, "Which fruit tree did I want?"), "quince");

    let history =
        json!([{"role": "user", "content": "Did we repaint the hallway?"}, {"role": "assistant", "content": "Yes."}]);
    let follow_up =
        json!({"event": {"prompt": "and when was that?", "messages": history}, "ctx": ctx::owner("new"), "now": NOW});
    assert_has(&memory.call("before_prompt_build", follow_up).to_string(), "2026-12-05");
}

/// The benchmark's data has no questions of these kinds, so its ablation cannot speak for them.
#[test]
fn identifiers_links_and_diversity_each_earn_an_answer() {
    let mut turns = vec![
        ("2026-11-02", "The freezer broke.", "Noted."),
        ("2026-11-05", "The salmon spoiled because the freezer broke.", "Noted."),
        ("2026-11-09", "We cancelled the banquet because the salmon spoiled.", "Noted."),
        ("2026-12-01", "Ticket OPS-4471 is about the flaky proxy.", "Noted."),
        ("2026-12-02", "Ticket OPS-4417 is about the jammed label printer.", "Noted."),
        ("2026-12-03", "Swimming hurts my left shoulder.", "Noted."),
    ];
    let days = ["2027-01-01", "2027-01-02", "2027-01-03", "2027-01-04"];
    turns.extend(days.map(|day| (day, "I went for my morning swim at the lido.", "Noted.")));
    let memory = lived_in(&turns);
    for (signal, query, limit, answer) in [
        ("identifier", "Did OPS-4471 fix the label printer?", 1, "flaky proxy"),
        ("links", "Why did we cancel the banquet?", 3, "The freezer broke"),
        ("diversity", "my swims", 3, "left shoulder"),
    ] {
        let finds = |without: &[&str]| {
            let search = json!({"query": query, "kind": "message", "limit": limit, "without": without, "now": NOW});
            memory.call("search", search).to_string().contains(answer)
        };
        assert_eq!([finds(&[]), finds(&[signal])], [true, false], "{signal}");
    }
}

#[test]
fn filler_and_ordinary_tasks_get_nothing_but_standing_rules() {
    let memory = lived_in(&[]);
    let recalls = |prompt: &&str| memory.call("anchor", json!({"prompt": prompt, "now": NOW}))["isRelevant"] == true;
    assert_eq!(["ok", "Thanks!", "好的", "👍", "hello"].into_iter().find(recalls), None);
    let prompts = fs::read_to_string(root().join("tests/data/unrelated-prompts.txt")).unwrap();
    let anchored: Vec<_> = prompts.lines().filter(recalls).collect();
    assert!(prompts.lines().count() == 100 && anchored.len() <= 5, "{anchored:#?}");
}

#[test]
fn near_copies_do_not_crowd_out_the_rest_and_the_newer_of_equals_comes_first() {
    let days: Vec<_> = (1..=15).map(|day| format!("2027-01-{day:02}")).collect();
    let mut turns: Vec<_> =
        days.iter().map(|day| (day.as_str(), "I went for my morning swim at the lido.", "Good.")).collect();
    turns.push(("2026-12-01", "Swimming hurts my left shoulder.", "Take care."));
    let found =
        lived_in(&turns).call("search", json!({"query": "my swimming", "kind": "message", "limit": 4, "now": NOW}));
    assert_has(&found.to_string(), "left shoulder");
    let first_swim = found["hits"].as_array().unwrap().iter().find(|hit| hit["text"].to_string().contains("lido"));
    assert_has(&first_swim.unwrap()["time"].to_string(), "2027-01-15");
}

#[test]
fn what_the_history_shows_is_left_out_and_a_long_prompt_is_read_at_its_ends() {
    let memory = lived_in(&[("2026-12-01", "The boiler code is K-4471.", "Noted.")]);
    let anchor = |prompt: &str, history: Value| {
        memory
            .call(
                "before_prompt_build",
                json!({"event": {"prompt": prompt, "messages": history}, "ctx": ctx::owner("new"), "now": NOW}),
            )
            .to_string()
    };
    assert_lacks(
        &anchor("What is my boiler code?", json!([{"role": "user", "content": "The boiler code is K-4471."}])),
        "K-4471",
    );
    let log = "warning: retrying connection to upstream\n".repeat(500);
    assert_has(&anchor(&format!("{log}\nIs K-4471 my boiler code?"), json!([])), "2026-12-01");
}

#[test]
fn another_process_s_write_shows_in_the_next_recall() {
    let memory = lived_in(&[]);
    assert_lacks(&ask(&memory, "Where is my kayak moored?"), "pier 19");
    memory.cli(&["remember", "My kayak is moored at pier 19."]);
    assert_has(&ask(&memory, "Where is my kayak moored?"), "pier 19");
}

const PARAPHRASE: (&str, &str) =
    ("How often does my dog see its vet?", "I take my puppy to the veterinarian every month.");

fn signals(memory: &Memory) -> String {
    let hit = &memory.call("search", json!({"query": PARAPHRASE.0, "kind": "message", "explain": true}))["hits"][0];
    format!("{} {}", hit["text"], hit["signals"])
}

#[test]
fn a_model_in_a_folder_embeds_everything_anew() {
    let mut memory = lived_in(&[("2026-12-03", PARAPHRASE.1, "Noted.")]);
    let folder = package().join("models/Xenova/all-MiniLM-L6-v2");
    memory.reconfigure(json!({"embedding": {"model": folder}}));
    memory.settle();
    assert_has(&memory.call("status", json!({})).to_string(), json!(folder).to_string().as_str());
    assert_in_order(&signals(&memory), &["veterinarian", "vector"]);
}

#[test]
fn an_embeddings_service_is_asked_with_its_key_its_model_and_that_models_prefixes() {
    let server = tiny_http::Server::http("127.0.0.1:0").unwrap();
    let url = format!("http://{}/v1/", server.server_addr());
    thread::spawn(move || {
        for mut request in server.incoming_requests() {
            let body: Value = serde_json::from_reader(request.as_reader()).unwrap();
            let has_key = request.headers().iter().any(|header| header.value == "Bearer sesame");
            let is_right = has_key && request.url() == "/v1/embeddings" && body["model"] == "pets-e5";
            let inputs = body["input"].as_array().unwrap();
            let is_right = is_right
                && inputs.iter().all(|text| {
                    ["query: ", "passage: "].iter().any(|prefix| text.as_str().unwrap().starts_with(prefix))
                });
            // A model that knows one topic, and answers out of order.
            let vector = |text: String| {
                let is_pet = text.contains("dog") || text.contains("puppy");
                Vec::from_iter((0..64).map(|at| f32::from(if is_pet { at == 0 } else { at == 1 + text.len() % 63 })))
            };
            let inputs = inputs.iter().enumerate().rev();
            let data = Vec::from_iter(
                inputs.map(|(index, text)| json!({"index": index, "embedding": vector(text.to_string())})),
            );
            let response = tiny_http::Response::from_string(json!({"data": data}).to_string());
            request.respond(response.with_status_code(if is_right { 200 } else { 401 })).unwrap();
        }
    });
    let mut memory = lived_in(&[("2026-12-03", PARAPHRASE.1, "Noted.")]);
    memory.reconfigure(json!({"embedding": {"url": url, "model": "pets-e5", "apiKey": "wrong"}}));
    assert_has(&ask(&memory, "Where do I take my puppy?"), "veterinarian");
    assert_has(&memory.call("status", json!({}))["problems"].to_string(), "401");
    memory.reconfigure(json!({"embedding": {"url": url, "model": "pets-e5", "apiKey": "sesame"}}));
    memory.settle();
    assert_in_order(&signals(&memory), &["veterinarian", "vector"]);
}

#[test]
fn doctor_suggests_the_multilingual_model_to_those_who_need_it() {
    let advice = |text: &str| {
        let memory = Memory::new(json!({}));
        let message = |n| json!({"id": format!("{n}"), "session": "s", "time": NOW, "speaker": "Mei", "text": format!("{text} {n}")});
        memory.call("ingest", json!({"messages": Vec::from_iter((0..60).map(message))}));
        memory.settle();
        String::from_utf8(memory.command(&["doctor"]).output().unwrap().stdout).unwrap()
    };
    assert_has(&advice("昨晚咳嗽得厉害，药箱里的糖浆喝完了。"), "multilingual");
    assert_has(&advice("ho tossito tutta la notte, lo sciroppo è finito"), "multilingual");
    assert_lacks(&advice("I coughed all night, and the syrup has run out."), "multilingual");
}
