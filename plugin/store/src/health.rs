//! What is failing right now in this process. Each area's next success clears it.

use std::collections::BTreeMap;

use causeway_core::{Area, Error, Result, Trouble, text};
use parking_lot::Mutex;

struct Failure {
    cause: String,
    is_announced: bool,
}

#[derive(Default)]
pub struct Health(Mutex<BTreeMap<Area, Failure>>);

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

    fn fail(&self, area: Area, cause: &str) {
        let cause = text::mask(cause).into_owned();
        let mut failures = self.0.lock();
        let failure = failures.entry(area).or_insert_with(|| {
            log::warn!("{area} is failing: {cause}");
            Failure { cause: String::new(), is_announced: false }
        });
        failure.cause = cause;
    }

    /// The cause of an area's failure, the first time that it is asked for.
    pub fn announce(&self, area: Area) -> Option<String> {
        let mut failures = self.0.lock();
        let failure = failures.get_mut(&area)?;
        (!std::mem::replace(&mut failure.is_announced, true)).then(|| failure.cause.clone())
    }

    pub fn troubles(&self) -> Vec<Trouble> {
        self.0.lock().iter().map(|(area, failure)| Trouble::Failing(*area, failure.cause.clone())).collect()
    }
}
