//! Asks a provider directly, where there is no host with a model or the settings name another.

use std::time::Duration;

use genai::{
    Client, ModelIden, ServiceTarget,
    adapter::AdapterKind,
    chat::{ChatOptions, ChatRequest},
    resolver::{AuthData, Endpoint},
    webc,
};
use jiff::Timestamp;

use super::{Answer, Job, spending::tokens};
use crate::{
    Brain, Result,
    config::{Provider, ReviewConfig},
    runtime::{RUNTIME, with_causes},
};

/// So that a long queue does not keep the other chores waiting.
const JOBS_PER_ROUND: usize = 4;

fn target(review: &ReviewConfig) -> Result<ServiceTarget, String> {
    let (provider, model) =
        Option::zip(review.provider, review.model.clone()).ok_or("review.provider and review.model are not set")?;
    let (adapter, usual_url, variable) = match provider {
        Provider::Openai => (AdapterKind::OpenAI, "https://api.openai.com/v1", "OPENAI_API_KEY"),
        Provider::Anthropic => (AdapterKind::Anthropic, "https://api.anthropic.com/v1", "ANTHROPIC_API_KEY"),
        Provider::Gemini => (AdapterKind::Gemini, "https://generativelanguage.googleapis.com/v1beta", "GEMINI_API_KEY"),
    };
    let base = review.url.as_deref().unwrap_or(usual_url).trim();
    let url = reqwest::Url::parse(base).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
    let mut url = url.ok_or("review.url is not an address that starts with http:// or https://")?;
    let is_usual = base.trim_end_matches('/') == usual_url;
    // genai puts its own path after the last slash.
    url.set_path(&format!("{}/", url.path().trim_end_matches('/')));
    let key = match review.api_key.clone() {
        Some(key) if key.starts_with("${") => {
            return Err(
                "review.apiKey refers to a secret that was not found; `openclaw causeway` can read OpenClaw's".into()
            );
        }
        Some(key) => key,
        // A provider's key from the environment goes to that provider alone.
        None if is_usual => {
            std::env::var(variable).map_err(|_| format!("there is no key: set review.apiKey or {variable}"))?
        }
        // Local servers need none, but genai does.
        None => "none".into(),
    };
    Ok(ServiceTarget {
        endpoint: Endpoint::from_owned(url.as_str()),
        auth: AuthData::from_single(key),
        model: ModelIden::new(adapter, model),
    })
}

/// genai's own wording can hold the whole request.
fn describe(error: genai::Error) -> String {
    match error {
        genai::Error::WebModelCall { webc_error, .. } => match webc_error {
            webc::Error::ResponseFailedStatus { status, body, .. } => format!("HTTP {status}: {body}"),
            webc::Error::Reqwest(error) => with_causes(&error.without_url()),
            _ => "the server's answer is not JSON; check review.url".into(),
        },
        genai::Error::ChatResponseGeneration { .. } => {
            "the server's answer is not a chat reply; check review.provider".into()
        }
        error => error.to_string(),
    }
}

impl Brain {
    /// Asks the provider of the settings, for no longer than they allow.
    pub fn ask_provider(&self, job: &Job) -> Answer {
        let exchange = async {
            let request = ChatRequest::from_user(job.prompt.clone()).with_system(job.system);
            let options = ChatOptions::default().with_max_tokens(job.max_tokens as u32);
            let client = Client::builder().build().map_err(describe)?;
            client.exec_chat(target(&self.config.review)?, request, Some(&options)).await.map_err(describe)
        };
        match RUNTIME.block_on(async { tokio::time::timeout(Duration::from_secs(job.timeout_seconds), exchange).await })
        {
            Ok(Ok(response)) => Answer {
                tokens: response.usage.total_tokens.and_then(|total| total.try_into().ok()),
                reply: Some(response.into_texts().concat()),
                error: None,
            },
            Ok(Err(error)) => Answer::failed(error),
            // The prompt may have been read, and charged for.
            Err(_) => Answer {
                tokens: Some(tokens(job.system) + tokens(&job.prompt)),
                ..Answer::failed(format!("the model did not answer within {} s", job.timeout_seconds))
            },
        }
    }

    /// The model's failures are not errors here: they are kept in the brain, for every process to show.
    pub(crate) fn review_if_due(&self, now: Timestamp) -> Result<Vec<String>> {
        Ok(Vec::from_iter(self.review_directly(false, now)?.then(|| "review".into())))
    }

    /// True if the model answered a job.
    pub(super) fn review_directly(&self, urgent: bool, start: Timestamp) -> Result<bool> {
        let (clock, mut has_reviewed) = (super::run::clock(start), false);
        for _ in 0..JOBS_PER_ROUND {
            let Some(job) = self.next_job(urgent, clock())? else { break };
            let answer = self.ask_provider(&job);
            has_reviewed |= self.settle_job(&job.id, &answer, clock())?.outcome.failure.is_none();
        }
        Ok(has_reviewed)
    }
}
