//! Providers that are called directly, and `review run`.

use std::sync::{Arc, Mutex};

use tiny_http::{Header, Response, Server};

use super::*;

#[derive(Clone)]
struct Seen {
    url: String,
    headers: Vec<String>,
    body: Value,
}

struct Provider {
    server: Arc<Server>,
    seen: Arc<Mutex<Vec<Seen>>>,
}

impl Provider {
    /// A request for which `answer` has nothing is left hanging.
    fn start(answer: impl Fn(&Value) -> Option<(u16, Value)> + Send + 'static) -> Self {
        let provider = Self { server: Arc::new(Server::http("127.0.0.1:0").unwrap()), seen: Arc::default() };
        let (server, seen) = (provider.server.clone(), provider.seen.clone());
        std::thread::spawn(move || {
            let mut hanging = Vec::new();
            for mut request in server.incoming_requests() {
                let body: Value = serde_json::from_reader(request.as_reader()).unwrap();
                let headers = request.headers().iter().map(|header| header.to_string().to_lowercase()).collect();
                seen.lock().unwrap().push(Seen { url: request.url().into(), headers, body: body.clone() });
                let Some((status, reply)) = answer(&body) else {
                    hanging.push(request);
                    continue;
                };
                let json: Header = "Content-Type: application/json".parse().unwrap();
                request
                    .respond(Response::from_string(reply.to_string()).with_status_code(status).with_header(json))
                    .unwrap();
            }
        });
        provider
    }

    /// Approves everything, for 1,000 tokens a call.
    fn agreeable() -> Self {
        Self::start(|body| {
            Some((
                200,
                openai(&approval(&serde_json::from_str(body["messages"][1]["content"].as_str()?).ok()?).to_string()),
            ))
        })
    }

    fn settings(&self, provider: &str) -> Value {
        let url = format!("http://{}/v1", self.server.server_addr());
        json!({"review": {"provider": provider, "model": "small", "url": url, "apiKey": "letmein", "timeoutSeconds": 20}})
    }

    fn seen(&self) -> Vec<Seen> {
        self.seen.lock().unwrap().clone()
    }
}

impl Drop for Provider {
    fn drop(&mut self) {
        self.server.unblock();
    }
}

fn openai(text: &str) -> Value {
    let choice = json!({"index": 0, "message": {"role": "assistant", "content": text}, "finish_reason": "stop"});
    json!({"model": "small", "choices": [choice], "usage": {"prompt_tokens": 900, "completion_tokens": 100, "total_tokens": 1000}})
}

fn tick(memory: &Memory, minute: i64) -> bool {
    memory.call("tick", json!({"now": at(minute)}))["ran"].as_array().unwrap().contains(&json!("review"))
}

#[test]
fn each_provider_is_asked_in_its_own_form() {
    let text = r#"Here you are: {"verdicts":[{"fact":"f1","verdict":"approve"}]}"#;
    let anthropic = json!({"content": [{"type": "text", "text": text}], "stop_reason": "end_turn", "usage": {"input_tokens": 900, "output_tokens": 100}});
    let usage = json!({"promptTokenCount": 900, "candidatesTokenCount": 100, "totalTokenCount": 1000});
    let gemini = json!({"candidates": [{"content": {"role": "model", "parts": [{"text": text}]}, "finishReason": "STOP"}], "usageMetadata": usage});
    for (name, reply, url, key, limit) in [
        ("openai", openai(text), "/v1/chat/completions", "authorization: bearer letmein", "/max_tokens"),
        ("anthropic", anthropic, "/v1/messages", "x-api-key: letmein", "/max_tokens"),
        (
            "gemini",
            gemini,
            "/v1/models/small:generateContent",
            "x-goog-api-key: letmein",
            "/generationConfig/maxOutputTokens",
        ),
    ] {
        let provider = Provider::start(move |_| Some((200, reply.clone())));
        let memory = Memory::new(provider.settings(name));
        say(&memory, 0, "I live in Lisbon. My password is hunter2-Qx81z.");
        assert!(lease(&memory, 10).is_null(), "the host's model is not asked");
        assert!(tick(&memory, 10), "{name}: {}", status(&memory, 10)["problems"]);

        let [request] = &provider.seen()[..] else { panic!("{name} was not asked once") };
        let sent = request.body.to_string();
        assert_eq!(request.url, url);
        assert!(
            request.headers.contains(&key.into()) && request.body.pointer(limit).is_some_and(Value::is_u64),
            "{name}"
        );
        assert!(
            sent.contains("You write the long-term memory") && sent.contains("Lisbon") && !sent.contains("hunter2"),
            "{sent}"
        );
        assert_eq!(facts(&memory, "current")[0]["verdict"], "approved");
        assert_eq!(status(&memory, 10)["review"]["tokensToday"], 1000, "{name}");
    }
}

#[test]
fn a_failing_or_hanging_provider_shows_in_status() {
    for (answer, shown) in [
        (Some((429, json!({"error": "too many requests"}))), "429"),
        (Some((401, json!({"error": "bad key letmein"}))), "401"),
        (None, "did not answer within 1 s"),
    ] {
        let provider = Provider::start(move |_| answer.clone());
        let mut settings = provider.settings("openai");
        settings["review"]["timeoutSeconds"] = json!(if shown.contains("within") { 1 } else { 20 });
        let memory = Memory::new(settings);
        say(&memory, 0, "I live in Lisbon.");
        assert!(!tick(&memory, 10) && !tick(&memory, 10));
        assert!(provider.seen().len() <= 1, "it backs off");
        let report = memory.cli_json(&["review", "list"]);
        assert_eq!(report["messages"][0]["text"], "I live in Lisbon.");
        let message = problem(&status(&memory, 10), "review").unwrap();
        assert!(message.contains(shown) && !message.contains("letmein"), "{message}");
    }
}

#[test]
fn run_estimates_first_and_keeps_to_its_dates_and_budget() {
    let provider = Provider::agreeable();
    let memory = Memory::new(provider.settings("openai"));
    import(&memory, 60);
    let estimate = &memory.cli_json(&["review", "run", "--since", "2026-03-12", "--dry-run"])["estimate"];
    assert_eq!([&estimate["messages"], &estimate["jobs"]], [50, 1]);
    assert!(provider.seen().is_empty());

    let ran = &memory.cli_json(&["review", "run", "--since", "2026-03-12", "--budget", "3000"])["ran"];
    let reviewed = ran["reviewed"].as_u64().unwrap();
    assert!(ran["isOverBudget"] == true && ran["tokens"].as_u64().unwrap() <= 3000 && reviewed > 0, "{ran}");
    assert_eq!(status(&memory, 0)["backlog"]["unreviewed"], 60 - reviewed, "the rest still waits to be asked for");

    memory.cli(&["review", "run", "--since", "2026-03-12"]);
    assert_eq!(facts(&memory, "current").iter().filter(|fact| fact["verdict"] == "approved").count(), 50);
}

#[test]
fn processes_that_run_together_share_the_work_and_the_cap() {
    let provider = Provider::agreeable();
    let mut settings = provider.settings("openai");
    settings["review"]["dailyTokens"] = json!(4000);
    let memory = Memory::new(settings);
    import(&memory, 100);
    let runs = [(); 3]
        .map(|()| memory.command(&["review", "run", "--yes"]).stdout(std::process::Stdio::null()).spawn().unwrap());
    assert!(runs.map(|mut run| run.wait().unwrap().success()) == [true; 3]);

    let spent = memory.call("status", json!({}))["review"]["days"]
        .as_array()
        .unwrap()
        .iter()
        .map(|day| day["tokens"].as_u64().unwrap())
        .max();
    assert!((Some(1000)..=Some(4000)).contains(&spent), "{spent:?}");
    let prompts: std::collections::BTreeSet<_> =
        provider.seen().iter().map(|request| request.body.to_string()).collect();
    assert_eq!(prompts.len(), provider.seen().len());
}

#[test]
fn a_key_in_the_environment_is_not_sent_to_another_address() {
    let provider = Provider::agreeable();
    let mut settings = provider.settings("openai");
    settings["review"].as_object_mut().unwrap().remove("apiKey");
    let memory = Memory::new(settings);
    say(&memory, 0, "I live in Lisbon.");
    causeway_tests::run(memory.command(&["review", "run"]).env("OPENAI_API_KEY", "for-openai-only"));
    assert!(!provider.seen()[0].headers.concat().contains("for-openai-only"));
}

#[test]
fn a_reasoning_model_of_openai_gets_its_limit_under_the_name_that_it_takes() {
    let provider = Provider::agreeable();
    let mut settings = provider.settings("openai");
    settings["review"]["model"] = "gpt-5-mini".into();
    let memory = Memory::new(settings);
    say(&memory, 0, "I live in Lisbon.");
    assert!(tick(&memory, 10));
    let body = &provider.seen()[0].body;
    assert!(body["max_completion_tokens"].is_u64() && body["max_tokens"].is_null(), "{body}");
}
