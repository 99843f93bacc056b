//! Puts the package where OpenClaw finds it.

use std::{
    fs,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, bail, ensure};
use causeway::openclaw::{Install, diagnose::is_package};
use causeway_core::{AtPath, Config};
use same_file::is_same_file;
use walkdir::WalkDir;

/// Where the package is to be copied, or None if there is nothing to copy.
pub fn destination(install: &Install, package: &Path, config: &Config) -> Result<Option<PathBuf>> {
    let destination = install.extension_dir();
    match install.installed_package() {
        Some(installed) if !is_package(package) || is_same_file(&installed, package).at(package)? => return Ok(None),
        Some(installed) if installed != destination => bail!(
            "OpenClaw loads Causeway from {}, and would ignore a copy. Run `openclaw causeway setup` to set that one \
             up, or `openclaw plugins install --force` with this package to replace it",
            installed.display()
        ),
        Some(_) => {}
        None => {
            ensure!(
                is_package(package),
                "{} is not the plugin's package. Run the `causeway` in a package's folder, or `cargo xtask install`",
                package.display()
            );
            let is_vacant =
                fs::read_dir(&destination).map_or(!destination.exists(), |mut files| files.next().is_none());
            ensure!(is_vacant, "{} holds something else. Move it away first", destination.display());
        }
    }
    if let Some(own) =
        [&config.path, &config.vault.path].into_iter().flatten().find(|path| path.starts_with(&destination))
    {
        bail!("{} is inside the plugin's folder, which is about to be replaced. Move it out first", own.display());
    }
    Ok(Some(destination))
}

fn files_in(folder: &Path) -> Result<Vec<PathBuf>> {
    let mut files = Vec::new();
    for entry in WalkDir::new(folder).follow_links(true).sort_by_file_name() {
        let path = entry?.into_path();
        if path.is_file() {
            files.push(path.strip_prefix(folder)?.to_owned());
        }
    }
    Ok(files)
}

/// False if the same files are there already. The folder is swapped whole: the host never sees half of it,
/// and a library that it has loaded is never written into.
pub fn copy(package: &Path, destination: &Path) -> Result<bool> {
    let files = files_in(package)?;
    let is_same = |file: &PathBuf| fs::read(package.join(file)).ok() == fs::read(destination.join(file)).ok();
    if files_in(destination).is_ok_and(|present| present == files) && files.iter().all(is_same) {
        return Ok(false);
    }
    let extensions = destination.parent().context("the plugin's folder has no parent")?;
    fs::create_dir_all(extensions).at(extensions)?;
    let stage = tempfile::Builder::new().prefix(".causeway-").tempdir_in(extensions).at(extensions)?;
    let (new, old) = (stage.path().join("new"), stage.path().join("old"));
    for file in &files {
        let copy = new.join(file);
        copy.parent()
            .map(fs::create_dir_all)
            .transpose()
            .and_then(|_| fs::copy(package.join(file), &copy))
            .at(&copy)?;
    }
    let had_one = destination.symlink_metadata().is_ok();
    if had_one {
        // Windows does not move a library that is in use.
        fs::rename(destination, &old)
            .with_context(|| format!("{} cannot be replaced. Stop the gateway and try again", destination.display()))?;
    }
    if let Err(error) = fs::rename(&new, destination) {
        had_one.then(|| fs::rename(&old, destination)).transpose().at(destination)?;
        return Ok(Err(error).at(destination)?);
    }
    Ok(true)
}
