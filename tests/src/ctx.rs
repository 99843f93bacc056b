//! The host's context for each kind of turn.

use serde_json::{Value, json};

/// The owner, in a terminal session.
pub fn owner(session: &str) -> Value {
    json!({"agentId": "main", "sessionKey": format!("agent:main:{session}"), "sessionId": session, "trigger": "user"})
}

/// A direct Telegram chat. The sender is the owner if `owners` has `telegram:<sender>`.
pub fn direct(sender: &str) -> Value {
    telegram("main", sender, sender)
}

/// A Telegram group.
pub fn group(chat: &str, sender: &str) -> Value {
    telegram(&format!("telegram:group:{chat}"), chat, sender)
}

fn telegram(session: &str, chat: &str, sender: &str) -> Value {
    let mut ctx = owner(session);
    (ctx["channel"], ctx["chatId"], ctx["senderId"]) = (json!("telegram"), json!(chat), json!(sender));
    ctx
}
