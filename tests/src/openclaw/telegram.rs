//! As much of Telegram's Bot API as a gateway needs to chat.

use std::{
    sync::{Arc, Mutex},
    thread,
    time::Duration,
};

use jiff::Timestamp;
use serde_json::{Value, json};

use super::{
    eventually,
    server::{Answer, Server},
};

/// How long an empty poll is held.
const POLL: Duration = Duration::from_millis(300);

const PICTURE: &[u8] = include_bytes!("../../fixtures/pixel.png");

#[derive(Default)]
struct Chats {
    updates: Vec<Value>,
    sent: Vec<String>,
}

pub struct MockTelegram {
    server: Server,
    chats: Arc<Mutex<Chats>>,
}

fn chat(id: i64) -> Value {
    json!({"id": id, "type": if id < 0 { "supergroup" } else { "private" }, "title": "Chat"})
}

impl MockTelegram {
    pub fn start() -> Self {
        let chats = Arc::new(Mutex::new(Chats::default()));
        let shared = chats.clone();
        let server = Server::start(move |path, body| {
            if path.contains("/file/") {
                return Answer { status: 200, content_type: "image/png", body: PICTURE.into() };
            }
            let result = match path.split('?').next().and_then(|path| path.rsplit('/').next()) {
                Some("getMe") => json!({"id": 1, "is_bot": true, "first_name": "Agent", "username": "agent_bot"}),
                Some("getFile") => json!({"file_id": "picture", "file_path": "photos/picture.png"}),
                Some("getUpdates") => {
                    thread::sleep(POLL);
                    let unseen = |update: &&Value| update["update_id"].as_u64() >= body["offset"].as_u64();
                    shared.lock().unwrap().updates.iter().filter(unseen).cloned().collect()
                }
                Some("sendMessage") => {
                    let sent = &mut shared.lock().unwrap().sent;
                    sent.push(body["text"].as_str().unwrap_or_default().into());
                    let to = chat(body["chat_id"].to_string().trim_matches('"').parse().unwrap_or_default());
                    json!({"message_id": 10_000 + sent.len(), "date": Timestamp::now().as_second(), "chat": to})
                }
                _ => true.into(),
            };
            Answer::json(200, &json!({"ok": true, "result": result}))
        });
        Self { server, chats }
    }

    /// The channel's section of OpenClaw's configuration.
    pub fn settings(&self, senders: &[i64]) -> Value {
        json!({
            "enabled": true,
            "botToken": "1:test",
            "apiRoot": self.server.url(),
            "dmPolicy": "allowlist",
            "allowFrom": senders,
            "groupPolicy": "open",
            "groups": {"*": {"requireMention": false}},
            "streaming": {"mode": "off"},
        })
    }

    /// Sends a message and waits for the reply. A chat with the sender's own id is direct, and a negative one is a group.
    #[track_caller]
    pub fn say(&self, sender: i64, to: i64, text: &str) -> String {
        let mut content = json!({"text": text});
        if text.starts_with('/') {
            content["entities"] =
                json!([{"type": "bot_command", "offset": 0, "length": text.find(' ').unwrap_or(text.len())}]);
        }
        self.send(sender, to, content)
    }

    /// As `say`, with a picture. The caption may be empty.
    #[track_caller]
    pub fn show(&self, sender: i64, caption: &str) -> String {
        let photo = json!({"file_id": "picture", "file_unique_id": format!("picture-{}", caption.len()), "width": 1, "height": 1});
        self.send(sender, sender, json!({"photo": [photo], "caption": caption}))
    }

    #[track_caller]
    fn send(&self, sender: i64, to: i64, content: Value) -> String {
        let mut chats = self.chats.lock().unwrap();
        let (id, replies) = (chats.updates.len() + 1, chats.sent.len());
        let from = json!({"id": sender, "is_bot": false, "first_name": format!("User{sender}")});
        let mut message =
            json!({"message_id": id, "date": Timestamp::now().as_second(), "chat": chat(to), "from": from});
        message.as_object_mut().unwrap().extend(content.as_object().unwrap().clone());
        chats.updates.push(json!({"update_id": id, "message": message}));
        drop(chats);
        eventually(&format!("a reply to {content}"), || self.chats.lock().unwrap().sent.get(replies).cloned())
    }
}
