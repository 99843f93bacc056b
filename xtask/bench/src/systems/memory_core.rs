//! OpenClaw's own hybrid search, on the same model, which it reaches over loopback.
//!
//! A session is one note with no date in its name, so that recency does not count against old evidence.

use std::{
    collections::BTreeMap,
    fs,
    io::{BufRead, BufReader, Lines, Write},
    process::{Child, ChildStdout, Command, Stdio},
    sync::LazyLock,
    thread,
};

use anyhow::{Context, Result};
use causeway_tests::{node, openclaw::OpenClaw, root};
use serde_json::{Value, json};

use super::{Floor, System};
use crate::history::Message;

pub struct MemoryCore {
    searcher: Child,
    replies: Lines<BufReader<ChildStdout>>,
    _host: OpenClaw,
}

static EMBEDDINGS_URL: LazyLock<String> = LazyLock::new(|| {
    let server = tiny_http::Server::http("127.0.0.1:0").expect("loopback has a free port");
    let url = format!("http://{}/v1", server.server_addr());
    thread::spawn(move || serve_embeddings(&server).expect("the embeddings are served"));
    url
});

fn serve_embeddings(server: &tiny_http::Server) -> Result<()> {
    let mut floor = Floor::load()?;
    for mut request in server.incoming_requests() {
        let input = serde_json::from_reader::<_, Value>(request.as_reader())?["input"].take();
        let texts = input.as_array().cloned().unwrap_or_else(|| vec![input]);
        let embed = |(index, text): (usize, &Value)| {
            Ok(json!({"index": index, "embedding": floor.embed(text.as_str().unwrap_or_default())?}))
        };
        let body = json!({"data": texts.iter().enumerate().map(embed).collect::<Result<Vec<_>>>()?}).to_string();
        // In one write, since a reply in pieces waits 40 ms for TCP's delayed acknowledgement.
        let reply = format!(
            "HTTP/1.1 200 OK\r\ncontent-type: application/json\r\ncontent-length: {}\r\n\r\n{body}",
            body.len()
        );
        let mut connection = request.into_writer();
        connection.write_all(reply.as_bytes()).and_then(|()| connection.flush())?;
    }
    Ok(())
}

impl MemoryCore {
    pub fn holding(messages: &[Message]) -> Result<Self> {
        let remote = json!({"baseUrl": *EMBEDDINGS_URL, "apiKey": "none"});
        let search = json!({
            "provider": "openai-compatible", "model": "default", "remote": remote, "fallback": "none",
            "sources": ["memory"], "rememberAcrossConversations": false,
        });
        let host = OpenClaw::new(json!({"memory": {"search": search}}));
        let mut notes = BTreeMap::<&str, String>::new();
        for Message { session, time, speaker, text, .. } in messages {
            let note = notes.entry(session).or_insert_with(|| format!("# {}\n", time.strftime("%F")));
            *note += &format!("{speaker}: {}\n", text.replace('\n', " "));
        }
        let workspace = host.state().join("workspace");
        fs::create_dir(workspace.join("memory"))?;
        for (number, note) in notes.values().enumerate() {
            fs::write(workspace.join(format!("memory/session-{number}.md")), note)?;
        }
        host.run(&["memory", "index", "--force", "--agent", "main"]);

        let like_host = host.command(&[]);
        let variables = like_host.get_envs().filter_map(|(name, value)| Some((name, value?)));
        let mut searcher = Command::new(node())
            .arg(root().join("tests/openclaw/memory-core.js"))
            .env_clear()
            .envs(variables)
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()?;
        let replies = BufReader::new(searcher.stdout.take().expect("it is piped")).lines();
        Ok(Self { searcher, replies, _host: host })
    }
}

impl System for MemoryCore {
    fn name(&self) -> &'static str {
        "memory-core"
    }

    fn context(&mut self, prompt: &str) -> Result<String> {
        self.searcher.stdin.as_ref().expect("it is piped").write_all(format!("{}\n", json!(prompt)).as_bytes())?;
        // The host may log between the replies.
        let found = |line: String| Some(serde_json::from_str::<Value>(&line).ok()?["found"].as_str()?.to_owned());
        self.replies.by_ref().map_while(Result::ok).find_map(found).context("memory-core's search has ended")
    }

    fn ranking(&mut self, _: &str) -> Result<Option<Vec<String>>> {
        Ok(None)
    }
}

impl Drop for MemoryCore {
    fn drop(&mut self) {
        drop(self.searcher.kill().and_then(|()| self.searcher.wait()));
    }
}
