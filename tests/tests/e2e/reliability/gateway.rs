//! The tests' end of `src/bin/gateway.rs`.

use std::{
    io::{BufRead, BufReader, Write},
    process::{Child, Command, Stdio},
    sync::mpsc::{self, Receiver, RecvTimeoutError},
    thread,
    time::Duration,
};

use serde_json::{Value, json};

use super::{Contents, PATIENCE};

/// Dropping it kills the process with signal 9.
pub struct Gateway {
    process: Child,
    replies: Receiver<Value>,
}

impl Gateway {
    /// Runs under another program, such as one that takes privileges away, if any is given.
    pub fn start(under: &[&str]) -> Self {
        let words = [under, &[env!("CARGO_BIN_EXE_gateway")]].concat();
        let mut process = Command::new(words[0])
            .args(&words[1..])
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .expect(words[0]);
        let (lines, (sender, replies)) = (BufReader::new(process.stdout.take().unwrap()).lines(), mpsc::channel());
        thread::spawn(move || {
            lines.map_while(|line| serde_json::from_str(&line.ok()?).ok()).all(|reply| sender.send(reply).is_ok())
        });
        let gateway = Self { process, replies };
        gateway.reply();
        gateway
    }

    #[track_caller]
    pub fn on(config: &Value) -> Self {
        let gateway = Self::start(&[]);
        gateway.call("open", config.clone());
        gateway
    }

    pub fn id(&self) -> u32 {
        self.process.id()
    }

    pub fn send(&self, method: &str, request: Value) {
        self.process.stdin.as_ref().unwrap().write_all(format!("{}\n", json!([method, request])).as_bytes()).unwrap();
    }

    #[track_caller]
    pub fn reply_within(&self, limit: Duration) -> Option<Value> {
        let reply = self.replies.recv_timeout(limit);
        assert_ne!(reply, Err(RecvTimeoutError::Disconnected), "the process ended");
        reply.ok()
    }

    #[track_caller]
    pub fn reply(&self) -> Value {
        self.reply_within(PATIENCE).expect("the process answers")
    }

    /// The reply, which may be an error.
    #[track_caller]
    pub fn ask(&self, method: &str, request: Value) -> Value {
        self.send(method, request);
        self.reply()
    }

    #[track_caller]
    pub fn call(&self, method: &str, request: Value) -> Value {
        let reply = self.ask(method, request);
        assert!(reply.get("error").is_none(), "{method}: {reply}");
        reply
    }

    #[track_caller]
    pub fn status(&self) -> Value {
        self.call("status", json!({}))
    }

    /// What goes before a prompt.
    #[track_caller]
    pub fn recall(&self, prompt: &str) -> String {
        self.call("before_prompt_build", super::prompt(prompt))["prependContext"].as_str().unwrap_or_default().into()
    }

    #[track_caller]
    pub fn contents(&self) -> Contents {
        Contents::of(|method, request| self.call(method, request))
    }
}

impl Drop for Gateway {
    fn drop(&mut self) {
        drop(self.process.kill());
        drop(self.process.wait());
    }
}

/// Settings for a brain in a folder.
pub fn settings(folder: &std::path::Path) -> Value {
    json!({"path": folder.join("brain.db"), "timezone": "UTC", "owners": [], "anchor": {"deadlineMs": causeway_tests::PATIENCE_MS}})
}
