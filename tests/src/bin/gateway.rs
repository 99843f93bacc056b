//! The built library in a process of its own, for tests that kill it, confine it, or run several.
//!
//! It reads lines of `[method, request]` and prints a line for each reply. `open` takes the settings and `close`
//! closes. `together` takes lists of such calls, runs each list on a thread, and replies with lists.

use std::{io, thread};

use causeway_tests::{Failure, library};
use host_shim::Brain;
use serde_json::{Value, json};

fn plain(reply: Result<Value, Failure>) -> Value {
    reply.unwrap_or_else(|failure| json!({"error": {"code": failure.code, "message": failure.message}}))
}

fn together(brain: &Brain, lists: Vec<Vec<(String, Value)>>) -> Value {
    let run = |calls: &Vec<(String, Value)>| {
        Value::from_iter(calls.iter().map(|(method, request)| plain(brain.call(method, request))))
    };
    thread::scope(|scope| {
        let threads: Vec<_> = lists.iter().map(|calls| scope.spawn(|| run(calls))).collect();
        threads.into_iter().map(|thread| thread.join().unwrap()).collect()
    })
}

fn main() {
    let (library, mut brain) = (library(), None);
    println!("{}", json!({}));
    for line in io::stdin().lines() {
        let (method, request): (String, Value) = serde_json::from_str(&line.unwrap()).unwrap();
        let reply = match method.as_str() {
            "open" => plain(library.open(&request).map(|opened| brain = Some(opened)).map(|()| json!({}))),
            "close" => json!({"closed": brain.take().is_some()}),
            "together" => together(brain.as_ref().expect("open comes first"), serde_json::from_value(request).unwrap()),
            method => plain(brain.as_ref().expect("open comes first").call(method, &request)),
        };
        println!("{reply}");
    }
}
