//! The real OpenClaw in a home of its own, with a mock model and a mock Telegram on loopback.

mod anthropic;
mod model;
mod server;
mod telegram;

use std::{
    env, fs,
    net::TcpListener,
    path::{Path, PathBuf},
    process::{Child, Command, Stdio},
    sync::Arc,
    thread,
    time::{Duration, Instant},
};

pub use anthropic::MockAnthropic;
pub use model::{MockModel, Reply, Request, approval};
use serde_json::{Value, json};
pub use telegram::MockTelegram;
use tempfile::TempDir;

use crate::{causeway, node, root, run};

const TOKEN: &str = "gateway-test-token";
/// Only a test that is failing waits this long.
const PATIENCE: Duration = Duration::from_secs(400);

/// Waits for something that happens in another process.
#[track_caller]
pub fn eventually<T>(what: &str, mut look: impl FnMut() -> Option<T>) -> T {
    let start = Instant::now();
    loop {
        if let Some(found) = look() {
            return found;
        }
        assert!(start.elapsed() < PATIENCE, "gave up waiting for {what}");
        thread::sleep(Duration::from_millis(500));
    }
}

fn merge(base: &mut Value, over: Value) {
    match over {
        Value::Object(fields) if base.is_object() => {
            fields.into_iter().for_each(|(name, field)| merge(&mut base[name], field))
        }
        over => *base = over,
    }
}

pub struct OpenClaw {
    pub model: Arc<MockModel>,
    home: TempDir,
    port: u16,
}

impl OpenClaw {
    /// A configuration that knows nothing of Causeway, with these settings laid over it.
    pub fn new(sections: Value) -> Self {
        let port = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port();
        let host = Self { model: MockModel::start().into(), home: tempfile::tempdir().unwrap(), port };
        let models =
            ["main", "cheap"].map(|id| json!({"id": id, "name": id, "contextWindow": 128_000, "maxTokens": 4096}));
        let provider =
            json!({"baseUrl": host.model.url(), "apiKey": "none", "api": "openai-completions", "models": models});
        let mut config = json!({
            "update": {"checkOnStart": false, "auto": {"enabled": false}},
            "telemetry": {"enabled": false},
            "discovery": {"mdns": {"mode": "off"}},
            "logging": {"file": host.home().join("openclaw.log")},
            "gateway": {
                "mode": "local",
                "bind": "loopback",
                "port": port,
                "auth": {"mode": "token", "token": TOKEN},
                "http": {"endpoints": {"chatCompletions": {"enabled": true}}},
            },
            "models": {"mode": "replace", "catalogRefresh": {"enabled": false}, "providers": {"mock": provider}},
            "agents": {"defaults": {
                "model": {"primary": "mock/main"},
                "skipBootstrap": true,
                "userTimezone": "UTC",
                "heartbeat": {"every": "0m"},
            }},
            "memory": {"search": {"provider": "none"}},
            "plugins": {"allow": ["memory-core"]},
        });
        merge(&mut config, sections);
        fs::create_dir_all(host.state().join("workspace")).unwrap();
        fs::write(host.state().join("openclaw.json"), format!("{config:#}")).unwrap();
        host
    }

    pub fn home(&self) -> &Path {
        self.home.path()
    }

    pub fn state(&self) -> PathBuf {
        self.home().join(".openclaw")
    }

    /// The `openclaw` command, not yet started. It inherits no key and no proxy, and npm has no registry.
    pub fn command(&self, args: &[&str]) -> Command {
        let (node, inherited) = (node(), env::var_os("PATH").unwrap_or_default());
        let path = env::join_paths(
            [node.parent().unwrap().into(), root().join("tests/openclaw/bin")]
                .into_iter()
                .chain(env::split_paths(&inherited)),
        );
        let mut command = Command::new(&node);
        command.arg(root().join("tests/openclaw/node_modules/openclaw/openclaw.mjs")).args(args);
        command.current_dir(self.home()).stdin(Stdio::null()).env_clear();
        command.env("PATH", path.unwrap()).env("HOME", self.home()).env("OPENCLAW_STATE_DIR", self.state());
        command.envs(["OPENCLAW_NO_AUTO_UPDATE", "OPENCLAW_DISABLE_BONJOUR", "DO_NOT_TRACK"].map(|name| (name, "1")));
        // One process, so that a signal reaches the gateway itself. Its compiled code is kept from run to run.
        command.env("OPENCLAW_NO_RESPAWN", "1").env("NODE_COMPILE_CACHE", root().join("target/node-cache"));
        command.env("npm_config_offline", "true").env("CAUSEWAY_REVIEW_POLL_MS", "1000");
        command
    }

    /// What `openclaw` prints. It must succeed.
    #[track_caller]
    pub fn run(&self, args: &[&str]) -> String {
        run(&mut self.command(args))
    }

    /// The package's own command, on this OpenClaw's state. It must succeed.
    #[track_caller]
    pub fn causeway(&self, args: &[&str]) -> Value {
        serde_json::from_str(&run(causeway(self.home()).arg("--json").args(args))).expect("--json prints JSON")
    }

    #[track_caller]
    pub fn gateway(&self) -> Gateway {
        let log = fs::File::create(self.home().join("gateway.log")).unwrap();
        let process = self.command(&["gateway", "run"]).stdout(log.try_clone().unwrap()).stderr(log).spawn().unwrap();
        let mut gateway =
            Gateway { model: self.model.clone(), port: self.port, log: self.home().join("gateway.log"), process };
        eventually("the gateway to start", || {
            assert!(gateway.process.try_wait().unwrap().is_none(), "the gateway has ended");
            minreq::get(gateway.url("/readyz")).send().ok().filter(|response| response.status_code == 200)
        });
        gateway
    }
}

pub struct Gateway {
    model: Arc<MockModel>,
    port: u16,
    log: PathBuf,
    process: Child,
}

impl Gateway {
    pub fn url(&self, path: &str) -> String {
        format!("http://127.0.0.1:{}{path}", self.port)
    }

    /// Sends a request as the gateway's operator.
    #[track_caller]
    pub fn send(&self, request: minreq::Request) -> minreq::Response {
        request.with_header("authorization", format!("Bearer {TOKEN}")).with_timeout(PATIENCE.as_secs()).send().unwrap()
    }

    /// One of the operator's turns. Gives the last request that the model received in it.
    #[track_caller]
    pub fn chat(&self, session: &str, prompt: &str) -> Request {
        self.tell("main", session, prompt);
        self.model.request_for(prompt)
    }

    /// One of the operator's turns with any agent. It must be acknowledged.
    #[track_caller]
    pub fn tell(&self, agent: &str, session: &str, prompt: &str) {
        let body = json!({"model": format!("openclaw/{agent}"), "messages": [{"role": "user", "content": prompt}]});
        let request = minreq::post(self.url("/v1/chat/completions"))
            .with_header("x-openclaw-session-key", format!("agent:{agent}:{session}"))
            .with_header("content-type", "application/json");
        let response = self.send(request.with_body(body.to_string()));
        assert!(response.as_str().unwrap().contains(MockModel::ACKNOWLEDGEMENT), "{}", response.as_str().unwrap());
    }

    pub fn log(&self) -> String {
        fs::read_to_string(&self.log).unwrap()
    }

    fn terminate(&self) -> Command {
        let mut command = Command::new("sh");
        command.args(["-c", &format!("kill {}", self.process.id())]);
        command
    }

    /// Stops it as a service manager would. It must end cleanly.
    #[track_caller]
    pub fn stop(mut self) {
        run(&mut self.terminate());
        let status = eventually("the gateway to stop", || self.process.try_wait().unwrap());
        assert!(status.success(), "the gateway ended with {status}");
    }
}

impl Drop for Gateway {
    fn drop(&mut self) {
        // Only a signal that it can catch reaches the process that it may have started in its place.
        if self.process.try_wait().is_ok_and(|status| status.is_none()) {
            drop(self.terminate().status().and_then(|_| self.process.wait()));
        }
        if thread::panicking() {
            eprintln!("The gateway's log:\n{}", self.log());
        }
    }
}
