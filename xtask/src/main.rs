//! The project's chores: `cargo xtask help` lists them.

mod dist;
mod generate;
mod licences;
mod test;
mod tools;

use std::{
    env::consts::EXE_SUFFIX,
    path::{Path, PathBuf},
};

use anyhow::{Result, bail};
use xshell::{Shell, cmd};

use crate::dist::Build;

const HELP: &str = "\
cargo xtask demo [ARGS]       replay a few weeks of conversation through the real library; ARGS go to host-shim
cargo xtask install [ARGS]    build the package and put it into OpenClaw; ARGS go to `causeway setup`
cargo xtask dist [--quick]    build dist/causeway and, unless --quick, its npm tarball
cargo xtask test [FILTER]     install the test tools, then run every lint and test; or only the tests that match
cargo xtask quick [FILTER]    build without optimising, then run the fast tests; or only the tests that match
cargo xtask bench FOLDER      measure recall and speed on a folder of histories; --help lists its options
cargo xtask generate          rewrite the C header and the manifest's schema from the code";

fn main() -> Result<()> {
    let args: Vec<String> = std::env::args().skip(1).collect();
    let args: Vec<&str> = args.iter().map(String::as_str).collect();
    let sh = &shell()?;
    match args[..] {
        ["demo", ref args @ ..] => {
            dist::folder(sh, Build::Optimised)?;
            let shim = built("host-shim");
            Ok(cmd!(sh, "{shim} examples/demo.jsonl --config examples/config/demo.json {args...}").run()?)
        }
        ["install", ref args @ ..] => install(sh, args),
        ["dist"] => dist::folder(sh, Build::Optimised).and_then(|_| dist::tarball(sh)),
        ["dist", "--quick"] => dist::folder(sh, Build::Optimised).map(drop),
        ["test", ref filters @ ..] => test::run(sh, filters),
        ["quick", ref filters @ ..] => test::quick(sh, filters),
        ["bench", ref args @ ..] => {
            tools::node_packages(sh)?;
            dist::folder(sh, Build::Optimised)?;
            cargo(sh).args(["build", "--release", "--workspace", "--exclude=xtask", "--bin=bench"]).run()?;
            let (bench, _as_typed) = (built("bench"), sh.push_dir(std::env::current_dir()?));
            Ok(cmd!(sh, "{bench} {args...}").run()?)
        }
        ["generate"] => {
            Build::Optimised.cargo(sh, "build").run().map_err(Into::into).and_then(|()| generate::write(sh))
        }
        [] | ["help" | "--help" | "-h"] => {
            println!("{HELP}");
            Ok(())
        }
        _ => bail!("`{}` is not a task. The tasks are:\n{HELP}", args.join(" ")),
    }
}

fn install(sh: &Shell, args: &[&str]) -> Result<()> {
    let causeway = dist::folder(sh, Build::Optimised)?.join(format!("causeway{EXE_SUFFIX}"));
    // Set-up asks questions, and xshell would close its input.
    let status = std::process::Command::new(causeway).arg("setup").args(args).status()?;
    std::process::exit(status.code().unwrap_or(1))
}

fn shell() -> Result<Shell> {
    let sh = Shell::new()?;
    sh.change_dir(root());
    Ok(sh)
}

/// Cargo, without the variables that `cargo run` set for this program. Some build scripts watch them, and
/// would be run again whenever a build by hand followed one from here.
fn cargo(sh: &Shell) -> xshell::Cmd<'_> {
    let names = std::env::vars_os().filter_map(|(name, _)| name.into_string().ok());
    let ours = names.filter(|name| name.starts_with("CARGO_PKG_") || name.starts_with("CARGO_MANIFEST_"));
    ours.fold(cmd!(sh, "cargo"), xshell::Cmd::env_remove)
}

fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().expect("xtask is in the workspace")
}

/// Cargo's target folder, wherever it is set to be: this program is in it.
fn target() -> PathBuf {
    let program = std::env::current_exe().expect("the program has a path");
    program.ancestors().nth(2).expect("cargo runs it from a profile's folder").to_owned()
}

/// One of the workspace's programs, as built for release.
fn built(name: &str) -> PathBuf {
    target().join("release").join(format!("{name}{EXE_SUFFIX}"))
}
