//! What a model is given from turn to turn, on each kind of runtime. The tests play the host.

mod kept;
mod runtimes;
mod standing;

use causeway_tests::{Memory, assert_has, assert_lacks, ctx};
use jiff::{Timestamp, ToSpan};
use serde_json::{Value, json};

/// A memory that was told each line in a session of its own, on the day before the chats.
fn knowing(mut config: Value, lines: &[&str]) -> Memory {
    config["owners"] = json!(["telegram:111"]);
    let memory = Memory::new(config);
    for (number, line) in lines.iter().enumerate() {
        memory.turn(ctx::owner(&format!("told-{number}")), &format!("2026-03-01T09:{number:02}:00Z"), line, "Noted.");
    }
    memory.settle();
    memory
}

fn is_on_disk(memory: &Memory, words: &str) -> bool {
    let files = std::fs::read_dir(memory.path().parent().unwrap())
        .unwrap()
        .filter_map(|file| std::fs::read(file.unwrap().path()).ok());
    files.into_iter().any(|bytes| bytes.windows(words.len()).any(|window| window == words.as_bytes()))
}

/// What the model gets in one turn.
struct Given {
    system: String,
    /// The user's earlier messages.
    history: Vec<String>,
    anchor: String,
}

/// One session of a host whose context engine is Causeway.
#[derive(Default)]
struct Chat {
    /// As the host stores them: with no anchors.
    messages: Vec<Value>,
    turns: i64,
}

impl Chat {
    fn now(&self) -> Timestamp {
        "2026-03-02T09:00:00Z".parse::<Timestamp>().unwrap() + self.turns.minutes()
    }

    fn say(&mut self, memory: &Memory, mut ctx: Value, prompt: &str) -> Given {
        self.turns += 1;
        ctx["runId"] = json!(format!("chat-{}", self.turns));
        let (now, mut messages) = (self.now(), self.messages.clone());
        let event = json!({"prompt": prompt, "messages": messages});
        let assembled = memory.call("hook", json!({"hook": "assemble", "event": event, "ctx": ctx, "now": now}));
        for change in assembled["restore"].as_array().unwrap() {
            let content = &mut messages[change["index"].as_u64().unwrap() as usize]["content"];
            *content = json!(format!("{}{}", change["prefixes"][0].as_str().unwrap(), content.as_str().unwrap()));
        }
        let event = json!({"prompt": prompt, "messages": messages});
        let accepts = ["appendSystemContext", "assemble"];
        let reply =
            memory.call("before_prompt_build", json!({"event": event, "ctx": ctx, "now": now, "accepts": accepts}));
        let history = messages.iter().filter_map(|message| message["content"].as_str()).map(String::from).collect();

        let time = now.as_millisecond();
        let answer = json!({"role": "assistant", "content": [{"type": "text", "text": "Noted."}], "stopReason": "stop", "timestamp": time + 900});
        messages.extend([
            json!({"role": "user", "content": [{"type": "text", "text": prompt}], "timestamp": time + 10}),
            answer.clone(),
        ]);
        memory.call("agent_end", json!({"event": {"messages": messages}, "ctx": ctx, "now": now}));
        memory.settle();
        self.messages.extend([json!({"role": "user", "content": prompt, "timestamp": time - 40}), answer]);
        let field = |name: &str| reply[name].as_str().unwrap_or_default().to_owned();
        Given { system: field("appendSystemContext"), history, anchor: field("prependContext") }
    }

    /// One of the owner's turns.
    fn ask(&mut self, memory: &Memory, prompt: &str) -> Given {
        self.say(memory, ctx::direct("111"), prompt)
    }
}
