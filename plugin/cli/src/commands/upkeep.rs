//! Backups.

use std::path::PathBuf;

use causeway_wire::{ListBackups, MakeBackup, Restore};
use indicatif::HumanBytes;

use crate::App;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Make a checked copy of the brain, even while it is in use
    Backup {
        /// A new file to write [default: one of the rotating backups beside the brain]
        file: Option<PathBuf>,
        /// List the rotating backups, newest first
        #[arg(long, conflicts_with = "file")]
        list: bool,
    },
    /// Go back to a backup, and set the present brain aside
    #[command(
        after_help = "What was forgotten stays forgotten. To undo a restore, restore the file that it set aside."
    )]
    Restore {
        /// A backup, or a brain that was set aside [default: the newest good backup]
        file: Option<PathBuf>,
    },
}

impl Command {
    pub fn run(self, app: &App) -> anyhow::Result<()> {
        let zone = app.host()?.zone();
        match self {
            Self::Backup { list: true, .. } => {
                let list = app.ask(ListBackups {})?;
                let lines = list.backups.iter().map(|backup| {
                    let time = zone.to_datetime(backup.time).strftime("%Y-%m-%d %H:%M");
                    format!("{time}  {:>10}  {}\n", HumanBytes(backup.bytes).to_string(), backup.path.display())
                });
                app.show_list(&list, list.backups.is_empty(), || lines.collect())
            }
            Self::Backup { file, .. } => {
                let backup = app.ask(MakeBackup { to: file })?;
                app.show(&backup, || format!("Backed up to {} ({}).", backup.path.display(), HumanBytes(backup.bytes)))
            }
            Self::Restore { file } => {
                let restored = app.ask(Restore { from: file })?;
                app.show(&restored, || {
                    format!(
                        "Restored {}\nMessages: {} now, {} left behind\nThe brain as it was is kept as {}",
                        restored.from.display(),
                        restored.messages,
                        restored.left_behind,
                        restored.set_aside.display()
                    )
                })
            }
        }
    }
}
