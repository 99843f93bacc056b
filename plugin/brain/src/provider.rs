//! Asks a provider directly, where there is no host with a model or the settings name another.

use std::time::Duration;

use causeway_core::{
    Result,
    config::{Provider, ReviewConfig},
};
use causeway_embed::{RUNTIME, http_client, with_causes};
use causeway_learn::{Review, clock, tokens};
use causeway_wire::{Answer, Job};
use jiff::Timestamp;
use serde_json::{Value, json};

/// So that a long queue does not keep the other chores waiting.
const JOBS_PER_ROUND: usize = 4;
/// How the names of OpenAI's reasoning models begin. They refuse `max_tokens`.
const REASONING: [&str; 5] = ["gpt-5", "gpt-6", "o1", "o3", "o4"];

/// Where the API is, and its key.
fn access(review: &ReviewConfig, provider: Provider) -> Result<(reqwest::Url, String), String> {
    let (usual_url, variable) = match provider {
        Provider::Openai => ("https://api.openai.com/v1", "OPENAI_API_KEY"),
        Provider::Anthropic => ("https://api.anthropic.com/v1", "ANTHROPIC_API_KEY"),
        Provider::Gemini => ("https://generativelanguage.googleapis.com/v1beta", "GEMINI_API_KEY"),
    };
    let base = review.url.as_deref().unwrap_or(usual_url).trim();
    let url = reqwest::Url::parse(base).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
    let url = url.ok_or("review.url is not an address that starts with http:// or https://")?;
    let key = match review.api_key.clone() {
        Some(key) if key.starts_with("${") => {
            return Err("review.apiKey refers to a secret that only the host can look up".into());
        }
        Some(key) => key,
        // A provider's key from the environment goes to that provider alone.
        None if base.trim_end_matches('/') == usual_url => {
            std::env::var(variable).map_err(|_| format!("there is no key: set review.apiKey or {variable}"))?
        }
        // Local servers take any.
        None => "none".into(),
    };
    Ok((url, key))
}

fn request(review: &ReviewConfig, provider: Provider, job: &Job) -> Result<reqwest::RequestBuilder, String> {
    let ((base, key), model) = (access(review, provider)?, review.model.as_deref().unwrap_or_default());
    let client = http_client().build().map_err(|error| with_causes(&error))?;
    let post = |path: &str, body: Value| {
        let mut url = base.clone();
        url.set_path(&format!("{}/{path}", base.path().trim_end_matches('/')));
        client.post(url).json(&body)
    };
    let (Job { system, prompt, max_tokens, .. }, user) = (job, json!({"role": "user", "content": job.prompt}));
    Ok(match provider {
        Provider::Openai => {
            let limit = if REASONING.iter().any(|start| model.starts_with(start)) {
                "max_completion_tokens"
            } else {
                "max_tokens"
            };
            let body =
                json!({"model": model, "messages": [{"role": "system", "content": system}, user], limit: max_tokens});
            post("chat/completions", body).bearer_auth(key)
        }
        Provider::Anthropic => {
            let body = json!({"model": model, "system": system, "messages": [user], "max_tokens": max_tokens});
            post("messages", body).header("x-api-key", key).header("anthropic-version", "2023-06-01")
        }
        Provider::Gemini => {
            let body = json!({
                "systemInstruction": {"parts": [{"text": system}]},
                "contents": [{"role": "user", "parts": [{"text": prompt}]}],
                "generationConfig": {"maxOutputTokens": max_tokens},
            });
            post(&format!("models/{}:generateContent", model.trim_start_matches("models/")), body)
                .header("x-goog-api-key", key)
        }
    })
}

/// None if it is no chat reply of this provider. Thoughts are left out of the text, and counted in the tokens.
fn answer(provider: Provider, body: &Value) -> Option<Answer> {
    let (content, usage, counts): (_, _, &[_]) = match provider {
        Provider::Openai => (&body["choices"].get(0)?["message"]["content"], "usage", &["total_tokens"]),
        Provider::Anthropic => (
            body.get("content")?,
            "usage",
            &["input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens", "output_tokens"],
        ),
        Provider::Gemini => (&body["candidates"].get(0)?["content"]["parts"], "usageMetadata", &["totalTokenCount"]),
    };
    let parts = content.as_array().into_iter().flatten().filter(|part| part["thought"] != true);
    let reply = content.as_str().into_iter().chain(parts.filter_map(|part| part["text"].as_str())).collect();
    let tokens = counts.iter().filter_map(|count| body[usage][count].as_u64()).reduce(u64::saturating_add);
    Some(Answer { reply: Some(reply), error: None, tokens })
}

/// Asks the provider of the settings, for no longer than they allow.
pub(crate) fn ask(review: &ReviewConfig, job: &Job) -> Answer {
    let exchange = async {
        let failed = |error: reqwest::Error| with_causes(&error.without_url());
        let provider = review.provider.ok_or("review.provider and review.model are not set")?;
        let response = request(review, provider, job)?.send().await.map_err(failed)?;
        let (status, body) = (response.status(), response.text().await.map_err(failed)?);
        if !status.is_success() {
            return Err(format!("HTTP {status}: {body}"));
        }
        let body = serde_json::from_str(&body).map_err(|_| "the server's answer is not JSON; check review.url")?;
        Ok(answer(provider, &body).ok_or("the server's answer is not a chat reply; check review.provider")?)
    };
    match RUNTIME.block_on(async { tokio::time::timeout(Duration::from_secs(job.timeout_seconds), exchange).await }) {
        Ok(answer) => answer.unwrap_or_else(Answer::failed),
        // The prompt may have been read, and charged for.
        Err(_) => Answer {
            tokens: Some(tokens(job.system) + tokens(&job.prompt)),
            ..Answer::failed(format!("the model did not answer within {} s", job.timeout_seconds))
        },
    }
}

/// True if the model answered a job. Its failures are not errors here: they are kept in the brain, for every process to show.
pub(crate) fn review_directly(review: &Review, urgent: bool, start: Timestamp) -> Result<bool> {
    let (clock, mut has_reviewed) = (clock(start), false);
    for _ in 0..JOBS_PER_ROUND {
        let Some(job) = review.next_job(urgent, clock())? else { break };
        has_reviewed |= review.submit(&job.id, &ask(&review.store.config.review, &job), clock())?.failure.is_none();
    }
    Ok(has_reviewed)
}

/// The next job for the host's model, if one is due and no provider takes it.
pub(crate) fn lease(review: &Review, urgent: bool, now: Timestamp) -> Result<Option<Job>> {
    match review.store.config.review.provider {
        // A one-shot run exits before its first round of chores.
        Some(_) if urgent => review_directly(review, true, now).map(|_| None),
        Some(_) => Ok(None),
        None => review.next_job(urgent, now),
    }
}
