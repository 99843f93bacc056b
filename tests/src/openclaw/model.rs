//! A chat model that speaks OpenAI's API, answers from a script, and keeps what it was asked.

use std::sync::{Arc, Mutex, MutexGuard};

use serde_json::{Value, json};

use super::server::{Answer, Server};

/// A request that the model received.
#[derive(Clone, Debug)]
pub struct Request(pub Value);

impl Request {
    fn texts(&self, role: &str) -> Vec<String> {
        let text = |content: &Value| match content.as_array() {
            Some(blocks) => blocks.iter().filter_map(|block| block["text"].as_str()).collect(),
            None => content.as_str().unwrap_or_default().to_owned(),
        };
        let messages = self.0["messages"].as_array().into_iter().flatten();
        messages.filter(|message| message["role"] == role).map(|message| text(&message["content"])).collect()
    }

    pub fn system(&self) -> String {
        // Anthropic's API has it beside the messages.
        let apart = self.0["system"].as_array().into_iter().flatten().filter_map(|block| block["text"].as_str());
        apart.map(String::from).chain(self.texts("system")).collect::<Vec<_>>().join("\n")
    }

    pub fn is_review(&self) -> bool {
        ["You write the ", "You tidy the "].iter().any(|start| self.system().starts_with(start))
    }

    /// All the user's messages, those of the history too.
    pub fn prompts(&self) -> String {
        self.texts("user").join("\n")
    }

    /// Empty if there is none.
    pub fn anchor(&self) -> String {
        let prompts = self.prompts();
        let block = prompts.split_once("<causeway-anchor>").and_then(|(_, rest)| rest.split_once("</causeway-anchor>"));
        block.map(|(inside, _)| inside.to_owned()).unwrap_or_default()
    }

    /// The last of the user's messages that ends with these words.
    #[track_caller]
    pub fn prompt_with(&self, words: &str) -> String {
        let is_own = |text: &String| text.ends_with(words) && !text.starts_with("<<<BEGIN_OPENCLAW_INTERNAL_CONTEXT");
        self.texts("user")
            .into_iter()
            .rfind(is_own)
            .unwrap_or_else(|| panic!("no prompt ends with {words:?} in:\n{}", self.prompts()))
    }

    pub fn tool_results(&self) -> Vec<String> {
        let blocks =
            self.0["messages"].as_array().into_iter().flatten().filter_map(|message| message["content"].as_array());
        let anthropic = blocks
            .flatten()
            .filter(|block| block["type"] == "tool_result")
            .filter_map(|block| block["content"].as_str());
        anthropic.map(String::from).chain(self.texts("tool")).collect()
    }

    /// What a review is asked about.
    pub fn page(&self) -> Value {
        serde_json::from_str(&self.prompts()).expect("a review's prompt is JSON")
    }
}

pub enum Reply {
    Text(String),
    Call(String, Value),
    Status(u16),
}

type Reviewer = Box<dyn FnMut(&Request) -> Reply + Send>;

#[derive(Default)]
struct State {
    next_call: Option<Reply>,
    reviewer: Option<Reviewer>,
    turns: Vec<Request>,
    reviews: Vec<Request>,
}

pub struct MockModel {
    server: Server,
    state: Arc<Mutex<State>>,
}

/// Approves every fact on a job's page.
pub fn approval(request: &Request) -> Value {
    let page = request.page();
    let facts =
        page["messages"].as_array().into_iter().flatten().filter_map(|message| message["facts"].as_array()).flatten();
    json!({"verdicts": Vec::from_iter(facts.map(|fact| json!({"fact": fact["id"], "verdict": "approve"})))})
}

impl MockModel {
    pub const ACKNOWLEDGEMENT: &str = "Noted.";

    pub(super) fn start() -> Self {
        let state = Arc::new(Mutex::new(State::default()));
        let shared = state.clone();
        let server = Server::start(move |_, body| {
            let (request, state) = (Request(body), &mut *shared.lock().unwrap());
            let (reply, log) = if request.is_review() {
                let reply = state.reviewer.as_mut().map(|reviewer| reviewer(&request));
                (reply.unwrap_or_else(|| Reply::Text(approval(&request).to_string())), &mut state.reviews)
            } else {
                // The host's own errands, such as naming a session, come without tools.
                let call = state.next_call.take_if(|_| request.0["tools"].is_array());
                (call.unwrap_or_else(|| Reply::Text(Self::ACKNOWLEDGEMENT.into())), &mut state.turns)
            };
            log.push(request.clone());
            answer(&request, reply, log.len())
        });
        Self { server, state }
    }

    pub(super) fn url(&self) -> String {
        format!("{}/v1", self.server.url())
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap()
    }

    /// The next turn calls this tool before it answers.
    pub fn will_call(&self, tool: &str, arguments: Value) {
        self.state().next_call = Some(Reply::Call(tool.into(), arguments));
    }

    pub fn review_with(&self, reviewer: impl FnMut(&Request) -> Reply + Send + 'static) {
        self.state().reviewer = Some(Box::new(reviewer));
    }

    /// The latest request of the agent's run on a prompt.
    #[track_caller]
    pub fn request_for(&self, prompt: &str) -> Request {
        let turns = self.state().turns.clone();
        let found =
            turns.into_iter().rfind(|request| request.0["tools"].is_array() && request.prompts().contains(prompt));
        found.unwrap_or_else(|| panic!("the model was never asked {prompt:?}"))
    }

    pub fn reviews(&self) -> Vec<Request> {
        self.state().reviews.clone()
    }
}

fn answer(request: &Request, reply: Reply, serial: usize) -> Answer {
    let (message, finish) = match reply {
        Reply::Status(status) => return Answer::json(status, &json!({"error": {"message": format!("HTTP {status}")}})),
        Reply::Text(text) => (json!({"role": "assistant", "content": text}), "stop"),
        Reply::Call(name, arguments) => {
            // By default the host offers most tools only through its own `tool_call`.
            let is_offered =
                request.0["tools"].as_array().into_iter().flatten().any(|tool| tool["function"]["name"] == name);
            let (name, arguments) = if is_offered {
                (name, arguments)
            } else {
                ("tool_call".into(), json!({"id": name, "args": arguments}))
            };
            let function = json!({"name": name, "arguments": arguments.to_string()});
            let call = json!({"index": 0, "id": format!("call_{serial}"), "type": "function", "function": function});
            (json!({"role": "assistant", "tool_calls": [call]}), "tool_calls")
        }
    };
    let is_streamed = request.0["stream"] == true;
    let completion = json!({
        "id": format!("completion-{serial}"),
        "model": request.0["model"],
        "choices": [{"index": 0, if is_streamed { "delta" } else { "message" }: message, "finish_reason": finish}],
        "usage": {"prompt_tokens": 100, "completion_tokens": 20, "total_tokens": 120},
    });
    match is_streamed {
        true => Answer {
            status: 200,
            content_type: "text/event-stream",
            body: format!("data: {completion}\n\ndata: [DONE]\n\n").into(),
        },
        false => Answer::json(200, &completion),
    }
}
