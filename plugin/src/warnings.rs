//! Where the engine's warnings go: to standard error, or to a host that collects them for its own log.

use std::{collections::VecDeque, io::Write};

use causeway_core::text;
use parking_lot::Mutex;

/// That wait for a host. Beyond this the oldest go.
const MOST_WAITING: usize = 200;

/// None until a host collects them.
struct Warnings(Mutex<Option<VecDeque<String>>>);

static WARNINGS: Warnings = Warnings(Mutex::new(None));

impl log::Log for Warnings {
    fn enabled(&self, metadata: &log::Metadata) -> bool {
        metadata.target().starts_with("causeway")
    }

    fn log(&self, record: &log::Record) {
        if !self.enabled(record.metadata()) {
            return;
        }
        let line = format!("causeway: {}", text::one_line(&text::mask(&record.args().to_string())));
        match &mut *self.0.lock() {
            Some(waiting) => {
                waiting.push_back(line);
                waiting.drain(..waiting.len().saturating_sub(MOST_WAITING));
            }
            None => drop(writeln!(std::io::stderr(), "{line}")),
        }
    }

    fn flush(&self) {}
}

pub fn install() {
    if log::set_logger(&WARNINGS).is_ok() {
        log::set_max_level(log::LevelFilter::Warn);
    }
}

/// Those since the last call. From the first call on, none goes to standard error.
pub(crate) fn take() -> Vec<String> {
    WARNINGS.0.lock().replace(VecDeque::new()).unwrap_or_default().into()
}
