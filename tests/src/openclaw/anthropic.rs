//! A chat model that speaks Anthropic's API, answers from a script, and keeps what it was asked.

use std::{
    collections::VecDeque,
    sync::{Arc, Mutex},
};

use serde_json::{Value, json};

use super::{
    MockModel, Reply, Request, approval,
    server::{Answer, Server},
};

#[derive(Default)]
struct State {
    script: VecDeque<Reply>,
    turns: Vec<Request>,
    reviews: Vec<Request>,
}

pub struct MockAnthropic {
    server: Server,
    state: Arc<Mutex<State>>,
}

impl MockAnthropic {
    pub const MODEL: &str = "anthropic/claude-opus-5";
    pub const UTILITY_MODEL: &str = "anthropic/claude-haiku-4-5";

    pub fn start() -> Self {
        let state = Arc::new(Mutex::new(State::default()));
        let shared = state.clone();
        let server = Server::start(move |_, body| {
            let (request, state) = (Request(body), &mut *shared.lock().unwrap());
            let mut reply = None;
            if request.is_review() {
                reply = Some(Reply::Text(approval(&request).to_string()));
                state.reviews.push(request.clone());
            // The host's own errands, such as naming a session, come without tools.
            } else if request.0["tools"][0].is_object() {
                reply = state.script.pop_front();
                state.turns.push(request.clone());
            }
            answer(&request, reply.unwrap_or(Reply::Text(MockModel::ACKNOWLEDGEMENT.into())), state.turns.len())
        });
        Self { server, state }
    }

    /// The provider's section of OpenClaw's configuration.
    pub fn settings(&self) -> Value {
        let model = |name: &str| {
            let id = name.trim_start_matches("anthropic/");
            json!({"id": id, "name": id, "input": ["text", "image"], "reasoning": true, "contextWindow": 200_000, "maxTokens": 16_000})
        };
        let models = [Self::MODEL, Self::UTILITY_MODEL].map(model);
        json!({"baseUrl": self.server.url(), "apiKey": "none", "api": "anthropic-messages", "models": models})
    }

    /// The next request of a turn gets this reply.
    pub fn will(&self, reply: Reply) {
        self.state.lock().unwrap().script.push_back(reply);
    }

    /// The next turn runs this program in Code Mode before it answers.
    pub fn will_run(&self, code: &str) {
        self.will(Reply::Call("exec".into(), json!({"title": "Look it up", "code": code})));
    }

    /// The requests of the agent's runs, in order.
    pub fn turns(&self) -> Vec<Request> {
        self.state.lock().unwrap().turns.clone()
    }

    #[track_caller]
    pub fn last(&self) -> Request {
        self.turns().pop().expect("the model was asked")
    }

    pub fn reviews(&self) -> Vec<Request> {
        self.state.lock().unwrap().reviews.clone()
    }
}

impl Request {
    /// What Anthropic's cache compares: the tools, the system prompt, and each block of each message. Beside each
    /// stands whether the request asks for all up to there to be cached.
    fn blocks(&self) -> Vec<(Value, bool)> {
        let list = |value: &Value| match value {
            Value::String(text) => vec![json!({"type": "text", "text": text})],
            value => value.as_array().cloned().unwrap_or_default(),
        };
        let messages =
            list(&self.0["messages"]).into_iter().map(|message| (message["role"].clone(), list(&message["content"])));
        let parts = ["tools", "system"].map(|part| (json!(part), list(&self.0[part]))).into_iter().chain(messages);
        let bare = |part: &Value, mut block: Value| {
            let is_marked = block.as_object_mut().unwrap().shift_remove("cache_control").is_some();
            (json!([part, block]), is_marked)
        };
        parts.flat_map(|(part, blocks)| blocks.into_iter().map(move |block| bare(&part, block))).collect()
    }

    /// It must begin with exactly what the earlier one had cached, which must reach into its history.
    #[track_caller]
    pub fn assert_extends(&self, earlier: &Self) {
        let (own, cached) = (self.blocks(), earlier.blocks());
        let end = cached.iter().rposition(|(_, is_marked)| *is_marked).expect("the host asks for caching");
        assert_eq!(cached[end].0[0], "user", "the history is not cached");
        for (place, (block, _)) in cached[..=end].iter().enumerate() {
            assert_eq!(own.get(place).map(|(block, _)| block), Some(block), "block {place} of {end} has changed");
        }
    }
}

fn answer(request: &Request, reply: Reply, serial: usize) -> Answer {
    let (block, delta, stop) = match reply {
        Reply::Status(status) => {
            return Answer::json(
                status,
                &json!({"type": "error", "error": {"type": "invalid_request_error", "message": "refused"}}),
            );
        }
        Reply::Text(text) => {
            (json!({"type": "text", "text": ""}), json!({"type": "text_delta", "text": text}), "end_turn")
        }
        Reply::Call(name, arguments) => (
            json!({"type": "tool_use", "id": format!("toolu_{serial}"), "name": name, "input": {}}),
            json!({"type": "input_json_delta", "partial_json": arguments.to_string()}),
            "tool_use",
        ),
    };
    let usage = json!({"input_tokens": 100, "output_tokens": 20});
    let message = json!({"id": format!("msg_{serial}"), "type": "message", "role": "assistant", "model": request.0["model"], "content": [], "usage": usage});
    let events = [
        json!({"type": "message_start", "message": message}),
        json!({"type": "content_block_start", "index": 0, "content_block": block}),
        json!({"type": "content_block_delta", "index": 0, "delta": delta}),
        json!({"type": "content_block_stop", "index": 0}),
        json!({"type": "message_delta", "delta": {"stop_reason": stop}, "usage": usage}),
        json!({"type": "message_stop"}),
    ];
    let body = events.map(|event| format!("event: {}\ndata: {event}\n\n", event["type"].as_str().unwrap())).concat();
    Answer { status: 200, content_type: "text/event-stream", body: body.into() }
}
