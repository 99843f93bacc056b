//! Whether the user is likely to need the multilingual embedding model.

use std::cell::RefCell;

use anyhow::Result;
use causeway::{Asker, Host, Surroundings, WatchedImport, Watcher, openclaw::archive};
use causeway_core::{LEXICON, text};
use causeway_wire::Import;
use jiff::Timestamp;
use serde_json::json;

use crate::App;

const ENOUGH_TO_JUDGE: usize = 10;
const MOST_READ: usize = 200;
const ENGLISH_ENOUGH: f32 = 0.7;

#[derive(Default)]
struct Sample(RefCell<Vec<String>>);

impl Watcher for Sample {
    fn prompt(&self, words: &str) {
        self.0.borrow_mut().push(text::head(words, 200).into());
    }

    fn wants_stop(&self) -> bool {
        self.0.borrow().len() >= MOST_READ
    }
}

/// Their prompts in OpenClaw's transcripts. The real brain is not opened, since set-up may yet be refused.
fn typed(app: &App) -> Result<Vec<String>> {
    let (install, sample) = (app.install()?, Sample::default());
    let import = Import { paths: archive::find(&install.state_dir, None)?, dry_run: true, ..Import::default() };
    let scratch = tempfile::tempdir()?;
    let host = Host::open(
        &json!({"path": scratch.path().join("brain.db")}).to_string(),
        Surroundings { resident: false, ..install.surroundings() },
    )?;
    Asker { host: &host, caller: &app.caller(), now: Timestamp::now() }.ask(WatchedImport(import, &sample))?;
    Ok(sample.0.into_inner())
}

/// Why the included model will not do, if so. What they type says more than their system's language.
pub fn needs_multilingual(app: &App) -> Option<&'static str> {
    // With no history that can be read, the system's language decides.
    let typed = typed(app).unwrap_or_default();
    if typed.len() >= ENOUGH_TO_JUDGE {
        let is_english = LEXICON.english_share(typed.iter().map(String::as_str)) >= ENGLISH_ENOUGH;
        return (!is_english).then_some("Much of your history is not in English");
    }
    let language = sys_locale::get_locale()?.to_lowercase();
    let is_english = ["en", "c", "posix"].contains(&language.split(['-', '_', '.']).next()?);
    (!is_english).then_some("Your system's language is not English")
}
