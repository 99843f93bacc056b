//! Gathers the licences of the crates that are linked into the package.

use std::{
    collections::{BTreeMap, BTreeSet},
    fmt::Write,
    fs,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result};
use serde_json::Value;
use xshell::Shell;

use crate::{cargo, root, target};

const FILE_NAMES: [&str; 4] = ["LICENSE", "LICENCE", "COPYING", "NOTICE"];

/// The file that holds them, written anew when the dependencies have changed.
pub fn of_crates(sh: &Shell) -> Result<PathBuf> {
    let path = target().join("crate-licenses.txt");
    let modified = |path: &Path| fs::metadata(path).and_then(|file| file.modified()).ok();
    if modified(&path) < modified(&root().join("Cargo.lock")) {
        fs::write(&path, gather(sh)?)?;
    }
    Ok(path)
}

fn gather(sh: &Shell) -> Result<String> {
    let tree = ["tree", "--package=causeway-cli", "--edges=normal,no-proc-macro", "--prefix=none"];
    let tree = cargo(sh).args(tree).read()?;
    let linked: BTreeSet<&str> = tree.lines().map(|line| line.trim_end_matches(" (*)")).collect();
    let metadata = cargo(sh).args(["metadata", "--format-version=1", "--filter-platform=host-tuple"]).read()?;
    let metadata: Value = serde_json::from_str(&metadata)?;

    let mut out = String::from("Causeway's library and command contain these Rust crates.\n\n");
    let mut texts = BTreeMap::<String, BTreeSet<String>>::new();
    for package in metadata["packages"].as_array().context("cargo lists packages")? {
        let field = |name: &str| package[name].as_str().unwrap_or_default();
        let name = format!("{} v{}", field("name"), field("version"));
        if !linked.contains(name.as_str()) {
            continue;
        }
        writeln!(out, "{name}: {} {}", field("license"), field("repository"))?;
        // The -sys crates keep the licence of their C code in its own folder.
        for file in walkdir::WalkDir::new(Path::new(field("manifest_path")).with_file_name("")).max_depth(2) {
            let file = file?;
            let file_name = file.file_name().to_string_lossy().to_uppercase();
            if file.file_type().is_file() && FILE_NAMES.iter().any(|start| file_name.starts_with(start)) {
                let text = String::from_utf8_lossy(&fs::read(file.path())?).trim().to_owned();
                texts.entry(text).or_default().insert(name.clone());
            }
        }
    }
    for (text, names) in texts {
        let rule = "=".repeat(80);
        writeln!(out, "\n{rule}\n{}\n{rule}\n\n{text}", Vec::from_iter(names).join("\n"))?;
    }
    Ok(out)
}
