//! What is failing right now in this process. Each area's next success clears it.

use std::collections::BTreeMap;

use parking_lot::Mutex;
use serde::Serialize;

use crate::{Error, Result, id::named_enum, text};

named_enum! {
    pub enum Area { Capture, Recall, Embedding, Extraction, Review, Sync, Dream, Vault, Guardian }
}

impl Area {
    fn fix(self) -> &'static str {
        match self {
            Self::Capture => {
                "Free some disk space, or make the brain's folder writable. Turns that wait are then saved."
            }
            Self::Recall => "If this lasts, raise anchor.deadlineMs.",
            Self::Embedding => {
                "Words alone answer until then. Run `causeway doctor --fix`, or correct the embedding settings; \
                 vectors are then filled in."
            }
            Self::Review => "Check the model and the review settings. Nothing is lost: review is tried again.",
            Self::Extraction | Self::Sync | Self::Dream | Self::Vault => "Remove the cause; the work is tried again.",
            Self::Guardian => "Remove the cause, then run `causeway doctor --fix`.",
        }
    }

    pub(crate) fn problem(self, cause: &str) -> Problem {
        Problem::new(self.into(), format!("{self} is failing: {cause}"), self.fix())
    }
}

/// Something that is off, blocked or behind, with its fix.
#[derive(Clone, Debug, Serialize)]
pub struct Problem {
    pub code: &'static str,
    pub message: String,
    pub fix: String,
    /// Advice, while memory works.
    pub advisory: bool,
}

impl Problem {
    pub fn new(code: &'static str, message: impl Into<String>, fix: impl Into<String>) -> Self {
        Self { code, message: message.into(), fix: fix.into(), advisory: false }
    }

    pub fn advisory(self) -> Self {
        Self { advisory: true, ..self }
    }
}

struct Failure {
    cause: String,
    is_announced: bool,
}

#[derive(Default)]
pub(crate) struct Health(Mutex<BTreeMap<Area, Failure>>);

impl Health {
    /// Notes how an attempt went, and passes it on.
    pub fn track<T>(&self, area: Area, result: Result<T>) -> Result<T> {
        match &result {
            Ok(_) => self.clear(area),
            Err(error) => self.note(area, error),
        }
        result
    }

    pub fn note(&self, area: Area, error: &Error) {
        // Background work that the closing cut short is taken up at the next start.
        if !matches!(error, Error::Closed) {
            self.fail(area, &error.to_string());
        }
    }

    pub fn clear(&self, area: Area) {
        self.0.lock().remove(&area);
    }

    pub fn fail(&self, area: Area, cause: &str) {
        let cause = text::mask(cause).into_owned();
        let mut failures = self.0.lock();
        let failure = failures.entry(area).or_insert_with(|| {
            log::warn!("{area} is failing: {cause}");
            Failure { cause: String::new(), is_announced: false }
        });
        failure.cause = cause;
    }

    /// An area's failure, the first time that it is asked for.
    pub fn announce(&self, area: Area) -> Option<Problem> {
        let mut failures = self.0.lock();
        let failure = failures.get_mut(&area)?;
        (!std::mem::replace(&mut failure.is_announced, true)).then(|| area.problem(&failure.cause))
    }

    pub fn problems(&self) -> Vec<Problem> {
        self.0.lock().iter().map(|(area, failure)| area.problem(&failure.cause)).collect()
    }
}
