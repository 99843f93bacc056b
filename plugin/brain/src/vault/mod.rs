//! The owner's memory as a folder of Markdown that opens in Obsidian.
//!
//! Pages are derived, and can be written again at any time. Only the user's own lines in them cannot,
//! so those are taken into memory and are never overwritten.

mod diary;
mod edits;
mod folder;
mod markdown;
mod merge;
mod page;
mod render;
mod sheet;
mod writer;

use std::path::{Path, PathBuf};

pub(crate) use folder::read_note;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use self::{
    folder::Folder,
    writer::{Extent, Writer},
};
use crate::{
    AtPath, Audience, Brain, Caller, Error, MAIN_AGENT, Origin, Problem, Result,
    audience::Scope,
    dream::Temperature,
    health::Area,
    shelf::View,
    store::{FileLock, sibling},
    text,
};

/// Followed by a vault's folder.
const KNOWN: &str = "vault:";

/// What writing a vault did, or in a dry run would do.
#[derive(Debug, Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Written {
    pub path: PathBuf,
    pub pages: usize,
    pub written: usize,
    pub removed: usize,
    /// Into the archive or out of it.
    pub moved: Vec<Move>,
    /// The user's lines that were taken into memory.
    pub learned: usize,
    /// Pages whose place holds a file that is not ours.
    pub skipped: Vec<String>,
    /// Files that are not text, and were left as they are.
    pub unreadable: Vec<String>,
    /// Copies of our pages under other names. They are not kept current, and `forget` does not reach them.
    pub strays: Vec<String>,
}

#[derive(Debug, Serialize)]
pub struct Move {
    pub from: String,
    pub to: String,
}

#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Archived {
    pub dry_run: bool,
    pub path: PathBuf,
    pub moved: Vec<Move>,
    pub temperature: Temperature,
}

/// What the brain knows of a vault that it has written, so that `forget` and `status` can reach it.
#[derive(PartialEq, Serialize, Deserialize)]
struct Known {
    agent: String,
    failure: Option<String>,
    /// How many files may hold memory and are out of our reach.
    unreached: usize,
}

impl Brain {
    /// The folder that dreams keep current. Each agent, or pool, has its own.
    pub(crate) fn own_vault(&self, scope: &Scope) -> Option<PathBuf> {
        let main = self.config.vault.path.clone().unwrap_or_else(|| {
            match crate::store::known_as(&self.path).ends_with("brain.db") {
                true => self.folder().join("vault"),
                // Several brains can share a folder.
                false => crate::store::companion(&self.path, ".vault"),
            }
        });
        let main: PathBuf =
            std::path::absolute(main).ok().filter(|_| self.config.vault.enabled)?.components().collect();
        let is_main = *scope == self.config.scope(&Origin::local(MAIN_AGENT));
        Some(if is_main { main } else { sibling(&main, &format!("-{}", markdown::file_stem(&scope.agent))) })
    }

    /// Writes the whole vault into a folder, or into the one that dreams keep.
    pub fn write_vault(&self, caller: &Caller, root: Option<&Path>, dry_run: bool, now: Timestamp) -> Result<Written> {
        self.vault_by_hand(caller, root, Extent::Whole, dry_run, now)
    }

    /// Moves cold diary pages into the archive, and those that were used again out of it.
    pub fn archive(&self, caller: &Caller, root: Option<&Path>, dry_run: bool, now: Timestamp) -> Result<Archived> {
        let Written { path, moved, .. } = self.vault_by_hand(caller, root, Extent::Changed, dry_run, now)?;
        let temperature = self.view(&caller.reads(&self.config)?, |view| Temperature::measure(view, now))?;
        Ok(Archived { dry_run, path, moved, temperature })
    }

    fn vault_by_hand(
        &self,
        caller: &Caller,
        root: Option<&Path>,
        extent: Extent,
        dry_run: bool,
        now: Timestamp,
    ) -> Result<Written> {
        caller.administers(&self.config)?;
        let scope = caller.reads(&self.config)?;
        let root = root.map(|root| std::path::absolute(root).at(root)).transpose()?.or_else(|| self.own_vault(&scope));
        let root = root.ok_or_else(|| Error::Invalid("name a folder, since vault.enabled is off".into()))?;
        if !dry_run {
            self.save_pending()?;
            while self.extract_some()? {}
        }
        let _alone = FileLock::wait(&self.path, "vault")?;
        // One reading of the folder serves both steps, since a dry run saves nothing between them.
        let mut folder = self.open_vault(&scope, &root, dry_run)?;
        let learned = self.take_in_edits(&scope, &mut folder, dry_run, now)?;
        Ok(Written { learned, ..self.render_folder(&scope, folder, extent, dry_run, now)? })
    }

    pub(crate) fn read_own_vault(&self, scope: &Scope, dry_run: bool, now: Timestamp) -> Result<usize> {
        self.own_vault(scope).map_or(Ok(0), |root| self.read_vault(scope, &root, dry_run, now))
    }

    /// A failure is kept for `status`, and does not hold up the dream.
    pub(crate) fn keep_own_vault(
        &self,
        scope: &Scope,
        learned: Result<usize>,
        is_whole: bool,
        dry_run: bool,
        now: Timestamp,
    ) -> Result<Option<Written>> {
        let Some(root) = self.own_vault(scope) else { return Ok(None) };
        let extent = if is_whole { Extent::Whole } else { Extent::Changed };
        let written = learned
            .and_then(|learned| Ok(Written { learned, ..self.render_vault(scope, &root, extent, dry_run, now)? }));
        if let (Err(error), false) = (&written, dry_run) {
            self.note_vault(scope, &root, Some(text::mask(&error.to_string()).into_owned()), 0)?;
        }
        written.map(Some)
    }

    /// Writes every vault anew, without what was forgotten. One that is away just now is caught up when it is next written.
    pub(crate) fn purge_vaults(&self, now: Timestamp) -> Result<()> {
        let (known, scopes) = self.read(|access| Ok((known_vaults(access.db)?, access.scopes()?)))?;
        let owner = |agent: &str| self.config.scope(&Origin::local(agent));
        let mut vaults: std::collections::BTreeMap<_, _> =
            known.into_iter().map(|(root, known)| (root, owner(&known.agent))).collect();
        let owners = scopes.into_iter().filter(|scope| scope.audience == Audience::Owner);
        vaults.extend(owners.filter_map(|scope| Some((self.own_vault(&scope)?, scope))));
        let present = vaults.iter().filter(|(root, _)| Folder::is_vault(root));
        // One that fails must not keep the others from being purged.
        let results: Vec<_> =
            present.map(|(root, scope)| self.render_vault(scope, root, Extent::Purge, false, now)).collect();
        results.into_iter().try_for_each(|result| result.map(drop))
    }

    fn open_vault(&self, scope: &Scope, root: &Path, dry_run: bool) -> Result<Folder> {
        let folder = Folder::open(root, &scope.agent, dry_run)?;
        match self.config.scope(&Origin::local(&folder.manifest.agent)) == *scope {
            true => Ok(folder),
            false => Err(Error::Invalid(format!("{} is the vault of agent {}", root.display(), folder.manifest.agent))),
        }
    }

    fn read_vault(&self, scope: &Scope, root: &Path, dry_run: bool, now: Timestamp) -> Result<usize> {
        let _alone = FileLock::wait(&self.path, "vault")?;
        self.take_in_edits(scope, &mut self.open_vault(scope, root, dry_run)?, dry_run, now)
    }

    fn render_vault(
        &self,
        scope: &Scope,
        root: &Path,
        extent: Extent,
        dry_run: bool,
        now: Timestamp,
    ) -> Result<Written> {
        let _alone = FileLock::wait(&self.path, "vault")?;
        self.render_folder(scope, self.open_vault(scope, root, dry_run)?, extent, dry_run, now)
    }

    fn render_folder(
        &self,
        scope: &Scope,
        folder: Folder,
        extent: Extent,
        dry_run: bool,
        now: Timestamp,
    ) -> Result<Written> {
        let root = &folder.root.clone();
        let writer = Writer::new(self, scope, folder, extent, now)?;
        if dry_run {
            return writer.run();
        }
        // Known before the first page is there, so that no crash hides it from `forget`.
        if self.read(|access| access.db.entry::<Known>(&key(root)))?.is_none() {
            self.note_vault(scope, root, None, 0)?;
        }
        let written = writer.run()?;
        self.note_vault(scope, root, None, written.strays.len() + written.unreadable.len()).map(|()| written)
    }

    fn note_vault(&self, scope: &Scope, root: &Path, failure: Option<String>, unreached: usize) -> Result<()> {
        let known = Known { agent: scope.agent.clone(), failure, unreached };
        if self.read(|access| access.db.entry(&key(root)))?.as_ref() == Some(&known) {
            return Ok(());
        }
        self.write(|access| access.db.put_entry(&key(root), &known))
    }

    pub(crate) fn vault_problems(&self, view: &View) -> Result<Vec<Problem>> {
        let mut problems = Vec::new();
        for (root, known) in known_vaults(view.db)? {
            let is_kept = self.own_vault(&self.config.scope(&Origin::local(&known.agent))).as_ref() == Some(&root);
            problems.extend(known.failure.filter(|_| is_kept).map(|cause| Area::Vault.problem(&cause)));
            if known.unreached > 0 && Folder::is_vault(&root) {
                let message = format!(
                    "{} files in {} are copies of Causeway's pages or cannot be read, so `forget` does not reach them",
                    known.unreached,
                    root.display()
                );
                let fix =
                    format!("`causeway vault {}` names them. Delete them, or save them as UTF-8.", root.display());
                problems.push(Problem::new("vault_strays", message, fix).advisory());
            }
        }
        Ok(problems)
    }
}

fn key(root: &Path) -> String {
    format!("{KNOWN}{}", root.components().collect::<PathBuf>().display())
}

fn known_vaults(db: &crate::store::Db) -> Result<Vec<(PathBuf, Known)>> {
    let parse = |(key, value): (String, String)| Some((key[KNOWN.len()..].into(), serde_json::from_str(&value).ok()?));
    Ok(db.entries(KNOWN)?.into_iter().filter_map(parse).collect())
}
