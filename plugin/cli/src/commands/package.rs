//! What an installation needs: the runtime and the model, the settings' schema, and shell completions.

use std::{io::Write, path::PathBuf};

use anyhow::Result;
use causeway::{Model, Progress};
use causeway_core::{Config, config::EmbeddingConfig};
use serde_json::json;

use crate::App;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Download ONNX Runtime and the embedding model, if they are missing
    #[command(after_help = "The model comes from Hugging Face, or from $HF_ENDPOINT. The runtime comes through npm.")]
    Fetch {
        /// Fill this folder as a package, with the default model, whatever the settings say
        #[arg(long, value_name = "DIR")]
        into: Option<PathBuf>,
    },
    /// Print the JSON Schema of the settings
    Schema,
    /// Print a completion script for a shell
    #[command(
        after_help = "Example:\n  causeway completions bash > ~/.local/share/bash-completion/completions/causeway"
    )]
    Completions { shell: clap_complete::Shell },
}

impl Command {
    pub fn run(self, app: &App) -> Result<()> {
        match self {
            Self::Fetch { into } => {
                let (embedding, folders) = match into {
                    Some(folder) => (EmbeddingConfig::default(), vec![folder]),
                    None => sources(app)?,
                };
                let (model, downloaded) = (Model::named(&embedding)?.name(), fetch(app, &embedding, &folders)?);
                app.show(&json!({"model": model, "downloaded": downloaded}), || match downloaded.is_empty() {
                    true => format!("Nothing to download for {model}."),
                    false => format!("Downloaded for {model}: {}.", downloaded.join(", ")),
                })
            }
            Self::Schema => {
                let schema = causeway::faces::schema_of::<Config>();
                app.show(&schema, || format!("{schema:#}"))
            }
            Self::Completions { shell } => {
                // The generator panics on a closed pipe.
                let mut script = Vec::new();
                clap_complete::generate(shell, &mut crate::command_line(), "causeway", &mut script);
                Ok(std::io::stdout().write_all(&script)?)
            }
        }
    }
}

/// The user's model, and the folders in which it is looked for.
pub fn sources(app: &App) -> Result<(EmbeddingConfig, Vec<PathBuf>)> {
    let (config, environment) = app.resolved_settings()?;
    Ok((config.embedding, vec![environment.package, environment.downloads]))
}

/// Downloads what none of the folders has into the last of them, and names the files.
pub fn fetch(app: &App, embedding: &EmbeddingConfig, folders: &[PathBuf]) -> Result<Vec<String>> {
    let (bar, files) = (app.progress(1), std::cell::RefCell::new(Vec::<String>::new()));
    causeway::fetch(embedding, folders, &|Progress { file, done, total }| {
        if files.borrow().last().is_none_or(|last| last != file) {
            files.borrow_mut().push(file.into());
            bar.set_message(file.to_owned());
        }
        bar.set_length(total.unwrap_or(u64::MAX));
        bar.set_position(done);
    })?;
    Ok(files.into_inner())
}
