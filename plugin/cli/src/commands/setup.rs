//! Installing into OpenClaw.

mod config_file;
mod first_steps;
mod folder;
mod language;

use std::io::{BufRead, IsTerminal};

use anyhow::{Context, Result};
use causeway::{
    Host, Model,
    openclaw::{
        Install,
        diagnose::{self, Edit},
    },
    validate,
};
use causeway_core::Config;
use causeway_wire::Problem;
use serde_json::json;

use self::config_file::Rewrite;
use crate::{App, terminal::remark};

const OWNERS: &str = "plugins.entries.causeway.config.owners";
const MODEL: &str = "plugins.entries.causeway.config.embedding.model";
const ENABLED: &str = "plugins.entries.causeway.enabled";

#[derive(clap::Subcommand)]
pub enum Command {
    /// Install or upgrade the plugin in OpenClaw, and let it read conversations
    #[command(
        after_help = "Examples:\n  causeway setup\n  causeway setup --owner telegram:123456789 --model multilingual --yes"
    )]
    Setup {
        /// A chat identity of yours, whose direct chats share your memory. Repeat it for each
        #[arg(long = "owner", value_name = "CHANNEL:ID", value_parser = identity)]
        owners: Vec<String>,
        /// The embedding model: english (included), multilingual (a download), a fastembed model, or a folder
        #[arg(long, value_name = "NAME")]
        model: Option<String>,
        /// Ask nothing. Nothing is asked without a terminal either
        #[arg(long, short)]
        yes: bool,
    },
}

impl Command {
    pub fn run(self, app: &App) -> Result<()> {
        let Self::Setup { mut owners, mut model, yes } = self;
        let install = app.install()?;
        let (mut config, environment) = Host::settings(&install.plugin_config().to_string(), install.surroundings())?;
        let destination = folder::destination(install, &environment.package, &config)?;

        let folders = [environment.package.clone(), environment.downloads];
        let is_open = model.is_none() && install.setting(MODEL).is_null() && config.embedding.url.is_none();
        let mut foreign = is_open.then(|| language::needs_multilingual(app)).flatten();
        let (is_attended, mut imports) =
            (!yes && !app.json && std::io::stdin().is_terminal() && console::user_attended_stderr(), false);
        if is_attended {
            let answers = &mut std::io::stdin().lock();
            if owners.is_empty() && config.owners().is_empty() {
                owners = ask_for_owners(install, answers)?;
            }
            if is_open {
                let wanted = ask_for_model(foreign.take(), answers)?;
                // A download that fails must not cost the answers, or the installation.
                let mut embedding = config.embedding.clone();
                embedding.model = wanted.into();
                let fetched = super::package::fetch(app, &embedding, &folders).inspect_err(|error| {
                    remark(&format!(
                        "{error:#}\nGoing on with the included model. `causeway setup --model {wanted}` tries again."
                    ));
                });
                model = fetched.is_ok().then(|| wanted.into());
            }
            imports = first_steps::wants_import(app, answers)?;
        }
        config.embedding.model = model.clone().unwrap_or(config.embedding.model);
        validate(&config)?;

        // All that can be refused comes before the first change.
        let edits = edits(install, &config, owners, model.as_deref());
        let rewrite = Rewrite::plan(&install.config_path, &edits)?;
        let mut changes = Vec::new();
        if model.is_some() && !super::package::fetch(app, &config.embedding, &folders)?.is_empty() {
            changes.push(format!("downloaded {}", Model::named(&config.embedding)?.name()));
        }
        if let Some(destination) = destination
            && folder::copy(&environment.package, &destination)?
        {
            changes.push(format!("copied the plugin to {}", destination.display()));
        }
        let backups = rewrite.save()?;
        changes.extend(edits.iter().map(Edit::to_string));

        let install = Install::find()?;
        let (config, _) = Host::settings(&install.plugin_config().to_string(), install.surroundings())?;
        let mut problems = diagnose::problems(&install, &config);
        problems.extend(foreign.map(|why| {
            let message = format!("{why}, and the included embedding model reads only English");
            Problem::new("model_language", message, "Run `causeway setup --model multilingual`.").advisory()
        }));
        let outcome =
            json!({"config": install.config_path, "changes": changes, "backups": backups, "problems": problems});
        app.show(&outcome, || {
            let mut lines = Vec::new();
            if changes.is_empty() {
                lines.push("Causeway is already set up. Nothing was changed.".into());
            } else {
                lines.push(format!("Changes, for {}:", install.config_path.display()));
                lines.extend(changes.iter().map(|change| format!("  - {change}")));
                lines.extend(
                    backups.iter().map(|backup| format!("  - kept the earlier settings in {}", backup.display())),
                );
                lines.extend(edits.iter().any(|edit| edit.path() == diagnose::SLOT).then(|| WHY_SLOT.into()));
                let next = "\nRun `openclaw gateway restart`. `openclaw causeway import` brings in past conversations.";
                lines.extend((!is_attended).then(|| next.into()));
            }
            if config.owners().is_empty() && install.setting("channels").is_object() {
                lines.push(format!(
                    "\nNo chat identity is known as yours. {WHY_OWNERS} Name them with --owner CHANNEL:ID."
                ));
            }
            lines.extend(problems.iter().map(|problem| format!("\nNote: {}. {}", problem.message, problem.fix)));
            lines.join("\n")
        })?;
        // With the settings as they are now saved.
        if is_attended { first_steps::lead(&app.anew(), imports) } else { Ok(()) }
    }
}

/// Only what differs from the configuration as it stands.
fn edits(install: &Install, config: &Config, mut owners: Vec<String>, model: Option<&str>) -> Vec<Edit> {
    let mut edits = Vec::new();
    if install.setting(ENABLED).is_null() {
        edits.push(Edit::Set(ENABLED, true.into()));
    }
    edits.extend(diagnose::obstacles(install, config).into_iter().map(|(_, _, edit)| edit));
    edits.extend(diagnose::gains(install, config).into_iter().map(|(_, _, edit)| edit));
    owners.retain(|owner| !config.owners().contains(owner));
    owners.sort();
    owners.dedup();
    // The host's own list would grant its commands too. Ours replaces it as the default, so it starts from it.
    if install.setting(OWNERS).is_null() && !owners.is_empty() {
        edits.push(Edit::Set(OWNERS, json!([config.owners(), &owners].concat())));
    } else {
        edits.extend(owners.into_iter().map(|owner| Edit::AddTo(OWNERS, owner)));
    }
    edits.extend(model.filter(|model| install.setting(MODEL) != *model).map(|model| Edit::Set(MODEL, model.into())));
    edits
}

fn identity(text: &str) -> Result<String, String> {
    let is_word = |part: &str| !part.is_empty() && !part.contains(|c: char| c.is_whitespace() || c == '*' || c == ',');
    match text.trim().split_once(':') {
        Some((channel, id)) if is_word(channel) && is_word(id) => Ok(format!("{}:{id}", channel.to_lowercase())),
        _ => Err(format!("{text:?} is not a channel and a sender's id, such as telegram:123456789")),
    }
}

/// Those whom the channels let in, among whom the owner is likely to be.
fn admitted(install: &Install) -> Vec<String> {
    install.admitted().iter().filter_map(|sender| identity(sender).ok()).collect()
}

const WHY_OWNERS: &str =
    "Your direct chats share the memory of your terminal and web chat only if Causeway knows that they are yours.";

const WHY_SLOT: &str = "\nCauseway is now OpenClaw's context engine. It puts earlier recall back into the history as it was, \
                        so that your provider's cache of the history keeps working. OpenClaw still does the compacting.";

fn answer(answers: &mut impl BufRead) -> Result<String> {
    Ok(answers.lines().next().transpose().context("reading the answer")?.unwrap_or_default())
}

fn ask_for_owners(install: &Install, answers: &mut impl BufRead) -> Result<Vec<String>> {
    let known = admitted(install);
    remark(WHY_OWNERS);
    known.iter().zip(1..).for_each(|(identity, number)| remark(&format!("  {number}. {identity}")));
    let numbers = if known.is_empty() { "" } else { "their numbers, or " };
    let chosen = |word: &str| {
        let listed = word.parse::<usize>().ok().and_then(|number| known.get(number.checked_sub(1)?));
        let listed =
            listed.or_else(|| known.iter().find(|identity| identity.split_once(':').is_some_and(|(_, id)| id == word)));
        listed.map_or_else(|| identity(word), |identity| Ok(identity.clone()))
    };
    loop {
        remark(&format!(
            "Which are yours? Type {numbers}CHANNEL:ID as /whoami shows it in a chat. Press Enter for none."
        ));
        match answer(answers)?.split([' ', ',', '，']).filter(|word| !word.is_empty()).map(chosen).collect() {
            Ok(owners) => return Ok(owners),
            Err(refusal) => remark(&refusal),
        }
    }
}

/// `why` is a reason to propose the multilingual one.
fn ask_for_model(why: Option<&str>, answers: &mut impl BufRead) -> Result<&'static str> {
    let (why, keys) = why.map_or((String::new(), "y/N"), |why| (format!("{why}. "), "Y/n"));
    remark(&format!("{why}The included model reads only English. Download the multilingual one? [{keys}]"));
    let answer = answer(answers)?.trim().to_lowercase();
    let is_wanted = if answer.is_empty() { !why.is_empty() } else { answer.starts_with('y') };
    Ok(if is_wanted { "multilingual" } else { "english" })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn owners_are_chosen_by_number_or_typed_and_a_bad_answer_is_asked_again() {
        let channels = json!({
            "telegram": {"allowFrom": [111, "tg:222", "*"]},
            "discord": {"accounts": {"home": {"allowFrom": ["user:9"]}}},
        });
        let install = Install { config: json!({"channels": channels}), ..Install::at("state".into()) };
        assert_eq!(admitted(&install), ["discord:9", "telegram:111", "telegram:222"]);
        let owners = ask_for_owners(&install, &mut "7\n2, Feishu:ou_1\n".as_bytes()).unwrap();
        assert_eq!(owners, ["telegram:111", "feishu:ou_1"]);
        assert!(ask_for_owners(&install, &mut "".as_bytes()).unwrap().is_empty());
    }

    #[test]
    fn enter_takes_the_model_that_suits_the_user() {
        let chosen = |why, typed: &str| ask_for_model(why, &mut typed.as_bytes()).unwrap();
        assert_eq!([chosen(None, "\n"), chosen(None, "Y\n")], ["english", "multilingual"]);
        assert_eq!([chosen(Some("Why"), "\n"), chosen(Some("Why"), "no\n")], ["multilingual", "english"]);
    }
}
