//! An OpenAI-compatible embeddings service.

use std::time::Instant;

use causeway_core::{Embedding, Error, Result};
use once_cell::sync::OnceCell;
use serde::Deserialize;

use crate::runtime::{RUNTIME, http_client, with_causes};

/// Embedded in place of a refused text, which is then found by its words alone.
const STAND_IN: &str = "text";

#[derive(Clone, Debug, PartialEq)]
pub struct Service {
    pub(crate) url: String,
    pub(crate) model: String,
    pub(crate) key: Option<String>,
}

#[derive(Deserialize)]
struct Reply {
    data: Vec<Item>,
}

#[derive(Deserialize)]
struct Item {
    #[serde(default)]
    index: usize,
    embedding: Vec<f32>,
}

impl Service {
    pub(crate) fn embed(&self, texts: &[&str], deadline: Instant) -> Result<Vec<Embedding>> {
        static CLIENT: OnceCell<reqwest::Client> = OnceCell::new();
        let reply = RUNTIME.block_on(async {
            let client = CLIENT.get_or_try_init(|| http_client().build())?;
            let mut request = client.post(format!("{}/embeddings", self.url.trim_end_matches('/')));
            if let Some(key) = &self.key {
                request = request.bearer_auth(key);
            }
            let request = request.json(&serde_json::json!({"model": self.model, "input": texts}));
            request
                .timeout(deadline.saturating_duration_since(Instant::now()))
                .send()
                .await?
                .error_for_status()?
                .json::<Reply>()
                .await
        });
        // One text that the service will never take must not hold up all the others.
        let is_refused = reply
            .as_ref()
            .is_err_and(|error| error.status().is_some_and(|status| [400, 413, 422].contains(&status.as_u16())));
        match texts {
            _ if !is_refused || texts == [STAND_IN] => {}
            [_] => return Ok(vec![Embedding { readable: 0.0, ..self.embed(&[STAND_IN], deadline)?.remove(0) }]),
            _ => return texts.iter().map(|text| Ok(self.embed(&[text], deadline)?.remove(0))).collect(),
        }
        let mut items = reply
            .map_err(|error| Error::Model(format!("the embeddings service failed: {}", with_causes(&error))))?
            .data;
        if items.len() != texts.len() || items.iter().any(|item| item.embedding.is_empty()) {
            return Err(Error::Model("the embeddings service did not return one vector for each text".into()));
        }
        items.sort_by_key(|item| item.index);
        Ok(items.iter().map(|item| Embedding::of_vector(&item.embedding)).collect())
    }
}
