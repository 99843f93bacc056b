//! The built library on a brain of its own.

use std::{
    borrow::Borrow,
    fs,
    path::{Path, PathBuf},
    process::Command,
    sync::atomic::{AtomicU64, Ordering},
};

use host_shim::{Brain, Failure};
use jiff::Timestamp;
use serde_json::{Value, json};
use tempfile::TempDir;

use crate::{causeway, library, run};

/// The recall deadline of every test that sets none of its own.
pub const PATIENCE_MS: u64 = 60_000;

pub struct Memory {
    /// Declared first, so that it closes before its folder goes.
    brain: Option<Brain>,
    config: Value,
    home: TempDir,
}

impl Memory {
    /// `path`, `workspace` and `timezone` default to a temporary folder and UTC, so that nothing depends on the machine.
    #[track_caller]
    pub fn new(config: Value) -> Self {
        let home = tempfile::tempdir().unwrap();
        let state = home.path().join(".openclaw");
        fs::create_dir_all(state.join("workspace")).unwrap();
        let defaults =
            json!({"path": state.join("causeway/brain.db"), "workspace": state.join("workspace"), "timezone": "UTC"});
        let mut memory = Self { brain: None, config: defaults, home };
        memory.reconfigure(config);
        memory
    }

    /// A restart, with these top-level settings changed.
    #[track_caller]
    pub fn reconfigure(&mut self, changes: Value) {
        self.close();
        self.config.as_object_mut().unwrap().extend(changes.as_object().expect("settings are an object").clone());
        // A check that memory does not leak would pass if recall ran out of time.
        if self.config["anchor"]["deadlineMs"].is_null() {
            self.config["anchor"]["deadlineMs"] = json!(PATIENCE_MS);
        }
        // The command reads the same settings from where OpenClaw keeps them.
        let entry = json!({"enabled": true, "hooks": {"allowConversationAccess": true}, "config": self.config});
        let host = json!({"plugins": {"entries": {"causeway": entry}}});
        fs::write(self.folder().join(".openclaw/openclaw.json"), host.to_string()).unwrap();
        self.reopen();
    }

    /// A restart.
    #[track_caller]
    pub fn reopen(&mut self) {
        self.close();
        self.brain = Some(library().open(&self.config).expect("the brain opens"));
    }

    pub fn close(&mut self) {
        self.brain = None;
    }

    /// The brain's file.
    pub fn path(&self) -> PathBuf {
        self.config["path"].as_str().unwrap().into()
    }

    pub fn workspace(&self) -> PathBuf {
        self.config["workspace"].as_str().unwrap().into()
    }

    /// The temporary folder that holds everything, and is the command's home.
    pub fn folder(&self) -> &Path {
        self.home.path()
    }

    pub fn config(&self) -> &Value {
        &self.config
    }

    pub fn brain(&self) -> &Brain {
        self.brain.as_ref().expect("the brain is open")
    }

    pub fn try_call(&self, method: &str, request: impl Borrow<Value>) -> Result<Value, Failure> {
        self.brain().call(method, request.borrow())
    }

    #[track_caller]
    pub fn call(&self, method: &str, request: impl Borrow<Value>) -> Value {
        self.try_call(method, request).expect(method)
    }

    /// Captures one exchange, as a run of its own.
    #[track_caller]
    pub fn turn(&self, ctx: impl Borrow<Value>, now: &str, user: &str, assistant: &str) -> Value {
        static RUNS: AtomicU64 = AtomicU64::new(0);
        let mut ctx = ctx.borrow().clone();
        if ctx["runId"].is_null() {
            ctx["runId"] = json!(format!("run-{}", RUNS.fetch_add(1, Ordering::Relaxed)));
        }
        let time = now.parse::<Timestamp>().expect("an RFC 3339 time").as_millisecond();
        let messages = json!([
            {"role": "user", "content": [{"type": "text", "text": user}], "timestamp": time},
            {"role": "assistant", "content": [{"type": "text", "text": assistant}], "stopReason": "stop", "timestamp": time + 1},
        ]);
        let event = json!({"messages": messages, "success": true, "runId": ctx["runId"]});
        self.call("agent_end", json!({"event": event, "ctx": ctx, "now": now}))
    }

    /// What would be put before a prompt: empty if nothing.
    #[track_caller]
    pub fn anchor(&self, ctx: impl Borrow<Value>, now: &str, prompt: &str) -> String {
        let request = json!({"event": {"prompt": prompt, "messages": []}, "ctx": ctx.borrow(), "now": now});
        self.call("before_prompt_build", request)["prependContext"].as_str().unwrap_or_default().to_owned()
    }

    #[track_caller]
    pub fn settle(&self) {
        self.call("settle", json!({}));
    }

    /// The export's records of one type, such as "message".
    #[track_caller]
    pub fn records(&self, kind: &str) -> Vec<Value> {
        let path = self.folder().join("records.jsonl");
        self.call("export", json!({"path": path}));
        let export = fs::read_to_string(&path).unwrap();
        fs::remove_file(path).unwrap();
        export
            .lines()
            .map(|line| serde_json::from_str::<Value>(line).unwrap())
            .filter(|line| line["type"] == kind)
            .collect()
    }

    /// The words of every stored message, of all audiences, in the order of storing.
    #[track_caller]
    pub fn texts(&self) -> Vec<String> {
        self.records("message").iter().map(|message| message["text"].as_str().unwrap().to_owned()).collect()
    }

    /// The words of the owner's facts of one status, a line each.
    #[track_caller]
    pub fn facts(&self, status: &str) -> String {
        self.settle();
        let found = self.call("facts", json!({"status": status}));
        found["facts"].as_array().unwrap().iter().map(|fact| format!("{}\n", fact["text"].as_str().unwrap())).collect()
    }

    /// The `causeway` command on this brain, not yet started.
    pub fn command(&self, args: &[&str]) -> Command {
        let mut command = causeway(self.folder());
        command.current_dir(self.folder()).args(args);
        command
    }

    /// What the command prints. It must succeed.
    #[track_caller]
    pub fn cli(&self, args: &[&str]) -> String {
        run(&mut self.command(args))
    }

    #[track_caller]
    pub fn cli_json(&self, args: &[&str]) -> Value {
        serde_json::from_str(&self.cli(&[&["--json"], args].concat())).expect("--json prints JSON")
    }
}
