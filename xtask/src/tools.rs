//! Installs what the tests need beyond Rust, npm and a C compiler.

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use xshell::{Shell, cmd};

pub const NPM: &str = if cfg!(windows) { "npm.cmd" } else { "npm" };
pub const NODE_PROJECT: &str = "tests/openclaw";

const CARGO_DENY: &str = "cargo-deny";
/// Each is the name of both the program and Debian's package.
const PROGRAMS: [&str; 2] = ["chromium", "valgrind"];

pub fn install(sh: &Shell) -> Result<()> {
    node_packages(sh)?;
    programs(sh)?;
    install_cargo_deny(sh)
}

fn runs(sh: &Shell, program: impl AsRef<Path>) -> bool {
    sh.cmd(program).arg("--version").output().is_ok()
}

/// The one on the PATH, or else our own.
pub fn cargo_deny(sh: &Shell) -> PathBuf {
    if runs(sh, CARGO_DENY) { CARGO_DENY.into() } else { crate::target().join("tools/bin").join(CARGO_DENY) }
}

/// conda-forge has it built, which saves compiling it for several minutes.
fn install_cargo_deny(sh: &Shell) -> Result<()> {
    let root = crate::target().join("tools");
    let built = || cmd!(sh, "micromamba create --quiet --yes --prefix {root} --channel conda-forge {CARGO_DENY}").run();
    if !runs(sh, cargo_deny(sh)) && (!runs(sh, "micromamba") || built().is_err()) {
        crate::cargo(sh).args(["install", "--locked", "--debug", "--root"]).arg(&root).arg(CARGO_DENY).run()?;
    }
    Ok(())
}

/// Node 24, OpenClaw and the JavaScript linters, as `package-lock.json` pins them.
pub fn node_packages(sh: &Shell) -> Result<()> {
    let _inside = sh.push_dir(NODE_PROJECT);
    let (lock, installed) = (sh.read_file("package-lock.json")?, "node_modules/.installed-lock.json");
    if !sh.read_file(installed).is_ok_and(|installed| installed == lock) {
        cmd!(sh, "{NPM} run setup").run()?;
        sh.write_file(installed, lock)?;
    }
    Ok(())
}

fn programs(sh: &Shell) -> Result<()> {
    let missing: Vec<&str> = PROGRAMS.into_iter().filter(|program| !runs(sh, program)).collect();
    if missing.is_empty() {
        return Ok(());
    }
    ensure!(runs(sh, "apt-get"), "the tests need these on the PATH: {}", missing.join(", "));
    let is_root = cmd!(sh, "id -u").read()? == "0";
    let (program, apt) = if is_root { ("apt-get", None) } else { ("sudo", Some("apt-get")) };
    cmd!(sh, "{program} {apt...} update --quiet").run()?;
    let install = cmd!(sh, "{program} {apt...} install --quiet --yes --no-install-recommends {missing...}");
    Ok(install.env("DEBIAN_FRONTEND", "noninteractive").run()?)
}
