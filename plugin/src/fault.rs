//! An error as it crosses the boundary: a stable code, and a message with no secret in it.

use causeway_core::{Error, text};
use serde::Serialize;
use serde_json::{Value, json};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Code {
    Invalid,
    Config,
    NotFound,
    Denied,
    TooLarge,
    Storage,
    NewerFormat,
    Model,
    Internal,
    NullArgument,
    UnknownMethod,
}

#[derive(Clone, Debug, Serialize, thiserror::Error)]
#[error("{message}")]
pub struct Fault {
    pub code: Code,
    pub message: String,
}

impl Fault {
    /// A parser's complaint can quote the whole input, so the message is cut and masked.
    pub fn new(code: Code, message: impl AsRef<str>) -> Self {
        Self { code, message: text::clip(&text::mask(text::head(message.as_ref(), 8000)), 2000) }
    }

    pub fn to_json(&self) -> Value {
        json!({"error": self})
    }
}

impl From<Error> for Fault {
    fn from(error: Error) -> Self {
        let code = match error {
            Error::Invalid(_) => Code::Invalid,
            Error::Config(_) => Code::Config,
            Error::NotFound(_) => Code::NotFound,
            Error::Denied(_) => Code::Denied,
            Error::TooLarge { .. } => Code::TooLarge,
            Error::Database(..) | Error::File { .. } => Code::Storage,
            Error::NewerFormat { .. } => Code::NewerFormat,
            Error::Model(_) => Code::Model,
            Error::Closed | Error::Internal(_) => Code::Internal,
        };
        let advice = if error.suggests_damage() { "; run `causeway doctor --fix`" } else { "" };
        Self::new(code, format!("{error}{advice}"))
    }
}
