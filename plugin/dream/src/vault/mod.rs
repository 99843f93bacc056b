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
mod page_text;
mod render;
mod update;

use std::path::{Path, PathBuf};

use causeway_core::{Area, AtPath, Audience, Caller, Error, MAIN_AGENT, Origin, Result, Scope, Trouble, text};
use causeway_learn::extract_all;
use causeway_store::{FileLock, Store, WholeReader, companion, known_as, sibling};
use causeway_wire::{Archive, Archived, WriteVault, Written};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use self::{
    edits::take_in_edits,
    folder::Folder,
    update::{Extent, Update},
};
use crate::temperature::measure;

/// Followed by a vault's folder.
const KNOWN: &str = "vault:";

/// What the brain knows of a vault that it has written, so that `forget` and `status` can reach it.
#[derive(PartialEq, Serialize, Deserialize)]
struct KnownVault {
    agent: String,
    failure: Option<String>,
    /// How many files may hold memory and are out of our reach.
    unreached: usize,
}

/// The folder that dreams keep current. Each agent, or pool, has its own.
pub(crate) fn own_vault(store: &Store, scope: &Scope) -> Option<PathBuf> {
    let main = store.config.vault.path.clone().unwrap_or_else(|| {
        match known_as(&store.path).ends_with("brain.db") {
            true => store.path.with_file_name("vault"),
            // Several brains can share a folder.
            false => companion(&store.path, ".vault"),
        }
    });
    let main: PathBuf = std::path::absolute(main).ok().filter(|_| store.config.vault.enabled)?.components().collect();
    let is_main = *scope == store.config.scope(&Origin::local(MAIN_AGENT));
    Some(if is_main { main } else { sibling(&main, &format!("-{}", markdown::file_stem(&scope.agent))) })
}

/// Writes the whole vault into a folder, or into the one that dreams keep.
pub fn write_vault(store: &Store, caller: &Caller, request: &WriteVault, now: Timestamp) -> Result<Written> {
    vault_by_hand(store, caller, request.path.as_deref(), Extent::Whole, request.dry_run, now)
}

/// Moves cold diary pages into the archive, and those that were used again out of it.
pub fn archive(store: &Store, caller: &Caller, request: &Archive, now: Timestamp) -> Result<Archived> {
    let (root, dry_run) = (request.path.as_deref(), request.dry_run);
    let Written { path, moved, .. } = vault_by_hand(store, caller, root, Extent::Changed, dry_run, now)?;
    let temperature = store.read(&caller.reads(&store.config)?, |reader| measure(reader, now))?;
    Ok(Archived { dry_run, path, moved, temperature })
}

fn vault_by_hand(
    store: &Store,
    caller: &Caller,
    root: Option<&Path>,
    extent: Extent,
    dry_run: bool,
    now: Timestamp,
) -> Result<Written> {
    caller.administers(&store.config)?;
    let scope = caller.reads(&store.config)?;
    let root = root.map(|root| std::path::absolute(root).at(root)).transpose()?.or_else(|| own_vault(store, &scope));
    let root = root.ok_or_else(|| Error::Invalid("name a folder, since vault.enabled is off".into()))?;
    if !dry_run {
        extract_all(store)?;
    }
    let _alone = FileLock::wait(&store.path, "vault")?;
    // One reading of the folder serves both steps, since a dry run saves nothing between them.
    let mut folder = open_vault(store, &scope, &root, dry_run)?;
    let learned = take_in_edits(store, &scope, &mut folder, dry_run, now)?;
    Ok(Written { learned, ..render_folder(store, &scope, folder, extent, dry_run, now)? })
}

pub(crate) fn read_own_vault(store: &Store, scope: &Scope, dry_run: bool, now: Timestamp) -> Result<usize> {
    own_vault(store, scope).map_or(Ok(0), |root| read_vault(store, scope, &root, dry_run, now))
}

/// A failure is kept for `status`, and does not hold up the dream.
pub(crate) fn keep_own_vault(
    store: &Store,
    scope: &Scope,
    learned: Result<usize>,
    is_whole: bool,
    dry_run: bool,
    now: Timestamp,
) -> Result<Option<Written>> {
    let Some(root) = own_vault(store, scope) else { return Ok(None) };
    let extent = if is_whole { Extent::Whole } else { Extent::Changed };
    let written =
        learned.and_then(|learned| Ok(Written { learned, ..render_vault(store, scope, &root, extent, dry_run, now)? }));
    if let (Err(error), false) = (&written, dry_run) {
        note_vault(store, scope, &root, Some(text::mask(&error.to_string()).into_owned()), 0)?;
    }
    written.map(Some)
}

/// Writes every vault anew, without what was forgotten. One that is away just now is caught up when it is next written.
pub fn purge_vaults(store: &Store, now: Timestamp) -> Result<()> {
    let (known, scopes) = store.read_whole(|whole| Ok((known_vaults(whole)?, whole.scopes()?)))?;
    let owner = |agent: &str| store.config.scope(&Origin::local(agent));
    let mut vaults: std::collections::BTreeMap<_, _> =
        known.into_iter().map(|(root, known)| (root, owner(&known.agent))).collect();
    let owners = scopes.into_iter().filter(|scope| scope.audience == Audience::Owner);
    vaults.extend(owners.filter_map(|scope| Some((own_vault(store, &scope)?, scope))));
    let present = vaults.iter().filter(|(root, _)| Folder::is_vault(root));
    // One that fails must not keep the others from being purged.
    let results: Vec<_> =
        present.map(|(root, scope)| render_vault(store, scope, root, Extent::Purge, false, now)).collect();
    results.into_iter().try_for_each(|result| result.map(drop))
}

fn open_vault(store: &Store, scope: &Scope, root: &Path, dry_run: bool) -> Result<Folder> {
    let folder = Folder::open(root, &scope.agent, dry_run)?;
    match store.config.scope(&Origin::local(&folder.manifest.agent)) == *scope {
        true => Ok(folder),
        false => Err(Error::Invalid(format!("{} is the vault of agent {}", root.display(), folder.manifest.agent))),
    }
}

fn read_vault(store: &Store, scope: &Scope, root: &Path, dry_run: bool, now: Timestamp) -> Result<usize> {
    let _alone = FileLock::wait(&store.path, "vault")?;
    take_in_edits(store, scope, &mut open_vault(store, scope, root, dry_run)?, dry_run, now)
}

fn render_vault(
    store: &Store,
    scope: &Scope,
    root: &Path,
    extent: Extent,
    dry_run: bool,
    now: Timestamp,
) -> Result<Written> {
    let _alone = FileLock::wait(&store.path, "vault")?;
    render_folder(store, scope, open_vault(store, scope, root, dry_run)?, extent, dry_run, now)
}

fn render_folder(
    store: &Store,
    scope: &Scope,
    folder: Folder,
    extent: Extent,
    dry_run: bool,
    now: Timestamp,
) -> Result<Written> {
    let root = &folder.root.clone();
    let update = Update::new(store, scope, folder, extent, now)?;
    if dry_run {
        return update.run();
    }
    // KnownVault before the first page is there, so that no crash hides it from `forget`.
    if store.read_whole(|whole| whole.entry::<KnownVault>(&key(root)))?.is_none() {
        note_vault(store, scope, root, None, 0)?;
    }
    let written = update.run()?;
    note_vault(store, scope, root, None, written.strays.len() + written.unreadable.len()).map(|()| written)
}

fn note_vault(store: &Store, scope: &Scope, root: &Path, failure: Option<String>, unreached: usize) -> Result<()> {
    let known = KnownVault { agent: scope.agent.clone(), failure, unreached };
    if store.read_whole(|whole| whole.entry(&key(root)))?.as_ref() == Some(&known) {
        return Ok(());
    }
    store.write_whole(|whole| whole.put_entry(&key(root), &known))
}

pub fn vault_troubles(store: &Store, whole: &WholeReader) -> Result<Vec<Trouble>> {
    let mut troubles = Vec::new();
    for (vault, known) in known_vaults(whole)? {
        let is_kept = own_vault(store, &store.config.scope(&Origin::local(&known.agent))).as_ref() == Some(&vault);
        troubles.extend(known.failure.filter(|_| is_kept).map(|cause| Trouble::Failing(Area::Vault, cause)));
        if known.unreached > 0 && Folder::is_vault(&vault) {
            troubles.push(Trouble::VaultStrays { files: known.unreached, vault });
        }
    }
    Ok(troubles)
}

fn key(root: &Path) -> String {
    format!("{KNOWN}{}", root.components().collect::<PathBuf>().display())
}

fn known_vaults(whole: &WholeReader) -> Result<Vec<(PathBuf, KnownVault)>> {
    let parse = |(key, value): (String, String)| Some((key[KNOWN.len()..].into(), serde_json::from_str(&value).ok()?));
    Ok(whole.entries(KNOWN)?.into_iter().filter_map(parse).collect())
}
