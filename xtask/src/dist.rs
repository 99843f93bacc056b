//! Assembles `dist/causeway`, the folder that users install, and packs it for npm.

use std::{
    collections::BTreeMap,
    env::consts::{ARCH, DLL_PREFIX, DLL_SUFFIX, EXE_SUFFIX, OS},
    fs::{self, File},
    path::{Path, PathBuf},
};

use anyhow::{Context, Result};
use walkdir::WalkDir;
use xshell::{Shell, cmd};

use crate::{built, cargo, licences, root, target, tools};

#[derive(Clone, Copy)]
pub enum Build {
    Optimised,
    /// Our own crates are not optimised. Their dependencies are those of the other build.
    Quick,
}

impl Build {
    /// Every command names the same packages, so that features unify the same way and nothing is built twice.
    pub fn cargo<'a>(self, sh: &'a Shell, command: &str) -> xshell::Cmd<'a> {
        let cargo =
            cargo(sh).args([command, "--release", "--workspace", "--exclude=xtask", "--exclude=causeway-bench"]);
        match self {
            Self::Optimised => cargo,
            Self::Quick => cargo.args(["--config", "xtask/quick.toml"]),
        }
    }
}

pub fn folder(sh: &Shell, build: Build) -> Result<PathBuf> {
    build.cargo(sh, "build").run()?;
    let library = format!("{DLL_PREFIX}causeway{DLL_SUFFIX}");
    let mut contents = BTreeMap::from([
        (PathBuf::from(&library), target().join("release").join(&library)),
        (format!("causeway{EXE_SUFFIX}").into(), built("causeway")),
        ("licenses/crates.txt".into(), licences::of_crates(sh)?),
    ]);
    contents.extend(files_in(&downloads(sh)?)?);
    contents.extend(files_in(&root().join("plugin/openclaw"))?);
    let documents = ["CHANGELOG.md", "LICENSE", "README.md", "docs", "include", "licenses"];
    for document in documents.iter().map(|name| root().join(name)) {
        for (_, path) in files_in(&document)? {
            contents.insert(path.strip_prefix(root())?.to_owned(), path);
        }
    }

    let package = root().join("dist/causeway");
    for (name, source) in &contents {
        place(source, &package.join(name)).with_context(|| format!("copying {}", source.display()))?;
    }
    for (_, stale) in files_in(&package)?.iter().filter(|(name, _)| !contents.contains_key(name)) {
        fs::remove_file(stale)?;
    }
    eprintln!("The package is in {}", package.display());
    Ok(package)
}

/// Its name says which platform it is for, since it holds native code.
pub fn tarball(sh: &Shell) -> Result<()> {
    let (npm, dist) = (tools::NPM, root().join("dist"));
    let packed = cmd!(sh, "{npm} pack ./dist/causeway --pack-destination dist --loglevel=warn").read()?;
    let tarball = dist.join(format!("causeway-{}-{OS}-{ARCH}.tgz", env!("CARGO_PKG_VERSION")));
    fs::rename(dist.join(packed.trim()), &tarball)?;
    eprintln!("Its npm tarball is {}", tarball.display());
    Ok(())
}

/// ONNX Runtime and the default model, laid out as in the package. They are downloaded once.
fn downloads(sh: &Shell) -> Result<PathBuf> {
    let cache = target().join("downloads");
    let has_runtime = cache.join(format!("{DLL_PREFIX}onnxruntime{DLL_SUFFIX}")).is_file();
    // A model's network is the last of its files to arrive.
    let has_model = files_in(&cache)?.iter().any(|(name, _)| name.extension().is_some_and(|ending| ending == "onnx"));
    if !(has_runtime && has_model) {
        // An empty state folder keeps the builder's own choice of model out of the package.
        let (causeway, state) = (built("causeway"), sh.create_temp_dir()?);
        let fetch = cmd!(sh, "{causeway} fetch --into {cache}");
        fetch.env("OPENCLAW_STATE_DIR", state.path()).env_remove("OPENCLAW_CONFIG_PATH").run()?;
    }
    Ok(cache)
}

/// Each file's name within the folder, and its path. Hidden files are left out.
fn files_in(folder: &Path) -> Result<Vec<(PathBuf, PathBuf)>> {
    if !folder.exists() {
        return Ok(Vec::new());
    }
    let mut files = Vec::new();
    let walk = WalkDir::new(folder).follow_links(true).into_iter();
    for entry in walk.filter_entry(|entry| !entry.file_name().to_string_lossy().starts_with('.')) {
        let path = entry?.into_path();
        if path.is_file() {
            files.push((path.strip_prefix(folder)?.to_owned(), path));
        }
    }
    Ok(files)
}

/// Replaces a file by renaming, since writing into a library crashes whoever has it loaded.
fn place(source: &Path, destination: &Path) -> Result<()> {
    let stamp = |path: &Path| fs::metadata(path).and_then(|file| Ok((file.modified()?, file.len())));
    let wanted = stamp(source)?;
    if stamp(destination).is_ok_and(|present| present == wanted) {
        return Ok(());
    }
    fs::create_dir_all(destination.parent().context("a file has a folder")?)?;
    let fresh = destination.with_extension("new");
    fs::copy(source, &fresh)?;
    File::options().write(true).open(&fresh)?.set_modified(wanted.0)?;
    Ok(fs::rename(fresh, destination)?)
}
