//! A runtime or model that is missing, wrong, cut off or stalled: words answer, and work resumes without a restart.

use std::{
    fs,
    io::Write,
    os::unix::fs::symlink,
    path::{Path, PathBuf},
    process::Command,
};

use causeway_tests::{package, run};
use serde_json::{Value, json};

use super::{
    PATIENCE, approval, at, eventually,
    gateway::{Gateway, settings},
    holders, marker, problem, turn,
};

const NETWORK: &str = "onnx/model_quantized.onnx";

fn real_model() -> PathBuf {
    package().join("models/Xenova/all-MiniLM-L6-v2")
}

/// The default model in a folder of its own, but for one file.
fn model_without(folder: &Path, missing: &str) -> PathBuf {
    let model = folder.join("model");
    run(Command::new("cp").arg("-rs").arg(real_model()).arg(&model));
    fs::remove_file(model.join(missing)).unwrap();
    model
}

fn open_with(folder: &Path, embedding: Value) -> Gateway {
    let mut config = settings(&folder.join("brain"));
    (config["embedding"], config["anchor"]) = (embedding, json!({"deadlineMs": 3000}));
    Gateway::on(&config)
}

fn go_on_by_words(gateway: &Gateway, cause: &str) {
    gateway.call("agent_end", turn(0));
    let recalled = gateway.recall(&format!("What did we order from {}?", marker(0)));
    assert!(recalled.contains("pumps"), "{recalled}");
    eventually("facts are extracted", || gateway.call("facts", json!({}))["facts"].get(0).map(drop));
    let status = gateway.status();
    assert!(problem(&status, "embedding").is_some_and(|message| message.contains(cause)), "{status}");
    assert!(status["semantic"] == false && status["backlog"]["embed"] != 0, "{status}");
}

fn resume(gateway: &Gateway) {
    eventually("the vectors are made", || {
        gateway.call("settle", json!({}));
        let status = gateway.status();
        (status["semantic"] == true && status["backlog"]["embed"] == 0 && problem(&status, "embedding").is_none())
            .then_some(())
    });
}

fn compile(source: &str, library: &Path) {
    let file = library.with_extension("c");
    fs::write(&file, source).unwrap();
    run(Command::new("cc").args(["-shared", "-fPIC", "-o"]).arg(library).arg(file));
}

fn bear_with_the_runtime(cause: &str, make: impl FnOnce(&Path)) {
    let folder = tempfile::tempdir().unwrap();
    let runtime = folder.path().join("libonnxruntime.so");
    make(&runtime);
    let gateway = open_with(folder.path(), json!({"runtime": runtime}));
    go_on_by_words(&gateway, cause);
    drop(fs::remove_file(&runtime));
    symlink(package().join("libonnxruntime.so"), &runtime).unwrap();
    resume(&gateway);
}

#[test]
fn a_missing_runtime() {
    bear_with_the_runtime("ONNX Runtime", |_| {});
}

#[test]
fn a_runtime_that_is_another_library() {
    bear_with_the_runtime("ONNX Runtime", |runtime| compile("int other(void) { return 0; }", runtime));
}

#[test]
fn a_runtime_that_is_too_old() {
    let source = r#"static const void *api(unsigned v) { return 0; } static const char *version(void) { return "1.10.0"; }
        static const void *base[] = {api, version}; const void *OrtGetApiBase(void) { return base; }"#;
    bear_with_the_runtime("1.10.0", |runtime| compile(source, runtime));
}

#[test]
fn a_runtime_that_is_cut_off() {
    bear_with_the_runtime("ONNX Runtime", |runtime| {
        let whole = fs::read(package().join("libonnxruntime.so")).unwrap();
        fs::write(runtime, &whole[..whole.len() / 2]).unwrap();
    });
}

#[test]
fn a_model_file_that_is_cut_off() {
    let folder = tempfile::tempdir().unwrap();
    let (model, whole) = (model_without(folder.path(), NETWORK), fs::read(real_model().join(NETWORK)).unwrap());
    fs::write(model.join(NETWORK), &whole[..whole.len() / 2]).unwrap();
    let gateway = open_with(folder.path(), json!({"model": model}));
    go_on_by_words(&gateway, "damaged or incomplete");
    fs::write(model.join(NETWORK), whole).unwrap();
    resume(&gateway);
}

/// The real embedder hangs, as on a dead network drive, because one of its files is a pipe.
#[test]
fn a_stalled_embedder_holds_up_neither_turns_nor_a_forget() {
    let folder = tempfile::tempdir().unwrap();
    let model = model_without(folder.path(), "config.json");
    run(Command::new("mkfifo").arg(model.join("config.json")));
    let gateway = open_with(folder.path(), json!({"model": model}));
    let mut pipe = fs::OpenOptions::new().write(true).open(model.join("config.json")).unwrap();
    let regretted = gateway.call("agent_end", turn(1));
    go_on_by_words(&gateway, "not answering");

    // `settle` has taken the text and waits for the model, while the other thread forgets it.
    let forget = json!([["status", {}], ["forget", {"ids": [regretted["captured"][0]["id"]]}]]);
    gateway.send("together", json!([[["settle", {}]], forget]));
    eventually("the text is erased", || holders(&folder.path().join("brain"), &[marker(1)]).is_empty().then_some(()));
    pipe.write_all(&fs::read(real_model().join("config.json")).unwrap()).unwrap();
    drop(pipe);
    assert_eq!(gateway.reply()[1][1]["turns"], 1);
    resume(&gateway);
    assert_eq!(gateway.contents().turns(), [0]);
    assert_eq!(holders(&folder.path().join("brain"), &[marker(1)]), [""; 0]);
}

#[test]
fn a_hanging_model_endpoint_holds_up_no_turn() {
    let (folder, server) = (tempfile::tempdir().unwrap(), tiny_http::Server::http("127.0.0.1:0").unwrap());
    let mut config = settings(folder.path());
    let url = format!("http://{}/v1", server.server_addr());
    config["review"] =
        json!({"provider": "openai", "model": "mock", "url": url, "apiKey": "none", "timeoutSeconds": 3});
    let gateway = Gateway::on(&config);
    gateway.call("agent_end", turn(0));
    gateway.call("settle", json!({}));

    let question = super::prompt(&format!("What did we order from {}?", marker(0)));
    let talk = json!([["agent_end", turn(1)], ["before_prompt_build", question]]);
    gateway.send("together", json!([[["tick", {"now": at(60)}]], talk]));
    let _unanswered = server.recv_timeout(PATIENCE).unwrap().expect("the model is asked");
    let replies = gateway.reply();
    assert!(replies[1][0]["captured"][1].is_object() && replies[1][1].to_string().contains("pumps"), "{replies}");
    let status = gateway.status();
    assert!(problem(&status, "review").is_some_and(|message| message.contains("3 s")), "{status}");

    gateway.call("settle", json!({}));
    gateway.send("tick", json!({"now": at(600)}));
    while gateway.reply_within(std::time::Duration::from_millis(20)).is_none() {
        let Some(mut request) = server.try_recv().unwrap() else { continue };
        let body: Value = serde_json::from_reader(request.as_reader()).unwrap();
        let message =
            json!({"role": "assistant", "content": approval(body["messages"][1]["content"].as_str().unwrap())});
        let reply = json!({"model": "mock", "choices": [{"index": 0, "message": message, "finish_reason": "stop"}]});
        let json: tiny_http::Header = "Content-Type: application/json".parse().unwrap();
        request.respond(tiny_http::Response::from_string(reply.to_string()).with_header(json)).unwrap();
    }
    let status = gateway.status();
    assert_eq!((problem(&status, "review"), &status["backlog"]["review"]), (None, &json!(0)), "{status}");
}
