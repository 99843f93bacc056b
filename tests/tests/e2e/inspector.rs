//! The inspector: its server's guards, and its page in real Chromium. Screenshots are left in `target/tmp/inspector`.

use std::{
    io::{BufRead, BufReader, Read, Write},
    net::TcpStream,
    process::{Child, Command, Stdio},
};

use causeway_tests::{Memory, ctx, node, root, run};
use serde_json::{Value, json};
use tiny_http::{Header, Response, Server};

const MARKUP: &str = "I named my boat </script><img src=x onerror=\"document.title='broken'\"><!-- & <b>Dot</b>.";

/// A fictional fortnight, with a chain in each language, a correction and a conflict.
fn fortnight() -> Memory {
    let memory = Memory::new(json!({}));
    let say = |time: &str, user: &str, assistant: &str| {
        memory.turn(ctx::owner("chat"), &format!("2026-03-{time}:00Z"), user, assistant);
        memory.settle();
    };
    say("01T08:00", MARKUP, "A fine name.");
    say("02T09:10", "My locker number is 47.", "Noted.");
    say("02T14:30", "We moved the billing database to the Frankfurt cluster.", "I'll keep that in mind.");
    say(
        "03T08:45",
        "The nightly backup failed because we moved the billing database to the Frankfurt cluster.",
        "I see.",
    );
    say("04T10:05", "We lost Tuesday's invoices because the nightly backup failed.", "That is bad news.");
    say("04T16:20", "We decided to add a restore drill because the nightly backup failed.", "Good idea.");
    say("06T11:00", "The launch slipped to April because we lost Tuesday's invoices.", "Understood.");
    say("07T19:30", "房东把房租涨了两成。", "知道了。");
    say("08T20:15", "因为房东把房租涨了两成，我决定搬到杭州。", "好的。");
    say("10T07:50", "因为我决定搬到杭州，我把健身卡退了。", "记下了。");
    say("11T09:00", "Actually, my locker number is 52 now.", "Got it: 52.");
    say("12T13:25", "Always answer in metric units.", "I will.");
    let job = &memory.call("review_lease", json!({"urgent": true}))["job"];
    memory.call("review_submit", json!({"job": job["id"], "reply": r#"{"verdicts":[]}"#, "tokens": 2140}));

    say("13T18:40", "I stared at my locker number. It is 61.", "Hm.");
    let message = &memory.call("timeline", json!({"skip": 1, "limit": 1}))["entries"][0]["id"];
    let rival = json!({"message": message, "quote": "It is 61", "text": "My locker number is 61", "kind": "fact", "confidence": 0.8});
    memory.call("review_apply", json!({"reply": json!({"facts": [rival]}).to_string()}));
    assert_eq!(memory.call("review_commit", json!({}))["held"], 1);

    let write = |time: &str, words: &str, mut fact: Value| {
        say(time, words, "Noted.");
        fact["message"] = memory.call("timeline", json!({"skip": 1, "limit": 1}))["entries"][0]["id"].take();
        fact["quote"] = json!(words);
        let entities = Vec::from_iter(
            fact["about"].as_array().into_iter().flatten().map(|name| json!({"name": name, "kind": "person"})),
        );
        memory.call("review_apply", json!({"reply": json!({"facts": [fact], "entities": entities}).to_string()}));
        memory.call("review_commit", json!({}));
    };
    write("13T18:45", "mum is coeliac", json!({"text": "Mum is coeliac.", "about": ["Mum"], "weight": 3}));
    write("13T18:50", "greta keeps hens", json!({"text": "Greta keeps hens.", "about": ["Greta"], "weight": 2}));
    write("13T18:55", "passport needs renewing", json!({"text": "Renew the passport.", "kind": "commitment"}));
    say("13T19:00", "My bike lock code is 311.", "Noted.");
    write(
        "13T19:05",
        "or was it 313",
        json!({"text": "My bike lock code is 313", "confidence": 0.6, "replaces": [fact_with(&memory, "311")]}),
    );
    memory.turn(ctx::direct("4711"), "2026-03-13T20:00:00Z", "hello from my phone", "Hello.");
    memory.settle();
    memory
}

fn fact_with(memory: &Memory, words: &str) -> Value {
    let facts = memory.call("facts", json!({}))["facts"].take();
    facts.as_array().unwrap().iter().find(|fact| fact["text"].to_string().contains(words)).unwrap()["id"].clone()
}

/// More messages and more chains than one page holds.
fn years() -> Memory {
    let memory = Memory::new(json!({}));
    let chain = |n: u32| {
        let said = [format!("Pump {n}1 failed."), format!("We closed well {n}2 because pump {n}1 failed.")];
        (0..).zip(said).map(move |(step, text)| json!({"id": format!("{n}.{step}"), "session": n.to_string(), "time": format!("{}-05-0{}", 1980 + n, step + 1), "speaker": "user", "text": text}))
    };
    memory.call("ingest", json!({"messages": Vec::from_iter((10..45).flat_map(chain))}));
    memory.settle();
    memory
}

struct Ui {
    process: Child,
    url: String,
}

impl Ui {
    fn start(memory: &Memory) -> Self {
        let mut process =
            memory.command(&["ui", "--no-open"]).stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
        let url =
            BufReader::new(process.stdout.take().unwrap()).lines().next().expect("it prints its address").unwrap();
        Self { process, url }
    }

    /// Its host and port, and its token.
    fn parts(&self) -> (&str, &str) {
        self.url.trim_start_matches("http://").trim_end_matches('/').split_once('/').unwrap()
    }

    fn status(&self, method: &str, path: &str, headers: &str, body: &str) -> u16 {
        let (mut stream, mut response) = (TcpStream::connect(self.parts().0).unwrap(), String::new());
        let request = format!(
            "{method} {path} HTTP/1.1\r\n{headers}\r\nContent-Length: {}\r\nConnection: close\r\n\r\n{body}",
            body.len()
        );
        stream.write_all(request.as_bytes()).unwrap();
        stream.read_to_string(&mut response).unwrap();
        response[9..12].parse().unwrap()
    }
}

impl Drop for Ui {
    fn drop(&mut self) {
        drop(self.process.kill().and_then(|()| self.process.wait()));
    }
}

fn http(memory: &Memory, method: &str, query: &str, body: &str) -> Value {
    memory.call("http", json!({"method": method, "path": "/plugins/causeway/", "query": query, "body": body}))
}

#[test]
fn the_server_wants_its_token_its_host_and_its_origin() {
    let memory = Memory::new(json!({}));
    let fact = memory.call("remember", json!({"text": "I live in Lisbon."}))["facts"][0]["id"].clone();
    let ui = Ui::start(&memory);
    let (address, token) = ui.parts();
    assert!(address.starts_with("127.0.0.1:") && token.len() == 32 && Ui::start(&memory).parts().1 != token);

    let (page, forget, body) =
        (format!("/{token}/"), format!("/{token}/?do=forget"), json!({"ids": [fact]}).to_string());
    let host = format!("Host: {address}");
    let from = |origin: &str| format!("{host}\r\nOrigin: {origin}");
    for (method, path, headers, status) in [
        ("GET", page.as_str(), host.clone(), 200),
        ("GET", "/", host.clone(), 403),
        ("GET", &page[..20], host.clone(), 403),
        ("GET", &page, "Host: localhost.example.com".into(), 403),
        ("GET", &page, from("https://example.com"), 403),
        ("POST", &forget, host.clone(), 403),
        ("POST", &forget, from("null"), 403),
        ("POST", &forget, from("http://127.0.0.1:1"), 403),
        ("POST", &forget.replace("forget", "export"), from(&format!("http://{address}")), 400),
    ] {
        assert_eq!(ui.status(method, path, &headers, &body), status, "{method} {path} {headers}");
    }
    assert_eq!(memory.call("status", json!({}))["facts"], 1);
    assert_eq!(ui.status("POST", &forget, &from(&format!("http://{address}")), &body), 200);
    assert_eq!(memory.call("status", json!({}))["facts"], 0);
}

#[test]
fn behind_the_gateway_the_page_only_reads_and_only_the_owners_memory() {
    let memory = Memory::new(json!({}));
    let fact = memory.call("remember", json!({"text": "I live in Lisbon."}))["facts"][0]["id"].clone();
    memory.turn(ctx::direct("77"), "2026-03-02T09:00:00Z", "I am allergic to walnuts.", "Noted.");
    let body = json!({"ids": [fact]}).to_string();
    assert_eq!(http(&memory, "POST", "do=forget", &body)["status"], 405);

    let page = http(&memory, "GET", "do=forget", &body);
    assert!(page["body"].to_string().contains("Lisbon") && !page["body"].to_string().contains("walnuts"));
    assert!(page["headers"]["access-control-allow-origin"].is_null());
    assert_eq!(memory.call("http", json!({"method": "GET", "path": "/", "ctx": ctx::direct("77")}))["status"], 403);
    for (query, status) in [
        ("view=nowhere", 404),
        ("view=item&id=f-00000000000000", 404),
        ("view=timeline&until=soon", 400),
        ("skip=-1", 400),
    ] {
        assert_eq!(http(&memory, "GET", query, "")["status"], status, "{query}");
    }
}

#[test]
fn the_timeline_pages_through_messages_of_one_moment() {
    let memory = Memory::new(json!({}));
    let note = |n: u32| json!({"id": n.to_string(), "session": "s", "time": "2026-03-02", "speaker": "user", "text": format!("Note {n}")});
    memory.call("ingest", json!({"messages": Vec::from_iter((0..7).map(note))}));
    let (mut skip, mut seen) = (json!(0), Vec::new());
    while !skip.is_null() {
        let page = memory.call("timeline", json!({"skip": skip, "limit": 3}));
        seen.extend(page["entries"].as_array().unwrap().iter().map(|entry| entry["sourceId"].clone()));
        skip = page["next"].clone();
    }
    assert_eq!(seen, ["6", "5", "4", "3", "2", "1", "0"]);
    assert_eq!(memory.call("timeline", json!({"until": "2026-03-01"}))["entries"], json!([]));
}

#[test]
fn every_view_and_every_change_works_in_chromium() {
    let memory = fortnight();
    let (ui, years) = (Ui::start(&memory), years());
    let long = Ui::start(&years);
    // Frames the page as OpenClaw's Control UI does.
    let gateway = Server::http("127.0.0.1:0").unwrap();
    let serve = || {
        for request in gateway.incoming_requests() {
            let frame = r#"<body style="margin:0"><iframe sandbox="allow-scripts" src="/plugins/causeway/" style="border:0;width:100vw;height:99vh">"#;
            let reply = match request.url().strip_prefix("/plugins/causeway/") {
                Some(query) => http(&memory, request.method().as_str(), query.trim_start_matches('?'), ""),
                None => json!({"status": 200, "headers": {"content-type": "text/html"}, "body": frame}),
            };
            let mut response = Response::from_data(reply["body"].as_str().unwrap())
                .with_status_code(reply["status"].as_u64().unwrap() as u16);
            for (name, value) in reply["headers"].as_object().unwrap() {
                response.add_header(Header::from_bytes(name.as_str(), value.as_str().unwrap()).unwrap());
            }
            drop(request.respond(response));
        }
    };
    let mut browser = Command::new(node());
    browser.arg(root().join("tests/openclaw/inspector.mjs"));
    browser.args([
        &ui.url,
        &format!("http://{}/", gateway.server_addr()),
        concat!(env!("CARGO_TARGET_TMPDIR"), "/inspector"),
        MARKUP,
        &long.url,
    ]);
    std::thread::scope(|scope| {
        scope.spawn(serve);
        let outcome = scope.spawn(|| run(&mut browser)).join();
        gateway.unblock();
        outcome.expect("the browser's checks pass");
    });

    let facts = memory.call("facts", json!({}))["facts"].to_string();
    assert!(
        facts.contains("My locker number is 53") && !facts.contains("is 52") && !facts.contains("my boat"),
        "{facts}"
    );
    assert_eq!(memory.call("conflicts", json!({}))["conflicts"].as_array().unwrap().len(), 1);
}
