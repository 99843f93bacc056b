//! The whole test run, and the quick one for the inner loop.

use std::{thread, time::Instant};

use anyhow::Result;
use xshell::{Shell, cmd};

use crate::{
    dist::{self, Build},
    generate, tools,
};

/// The tests that need OpenClaw, a browser, Valgrind or Node, or that take long.
const SLOW: [&str; 6] = ["openclaw::", "inspector::", "c_hosts::", "node::", "soak::", "reliability::"];

fn timed<T>(step: &str, work: impl FnOnce() -> Result<T>) -> Result<T> {
    let start = Instant::now();
    work().inspect(|_| eprintln!("[{step}: {} s]", start.elapsed().as_secs()))
}

pub fn run(sh: &Shell, filters: &[&str]) -> Result<()> {
    let everything = filters.is_empty();
    // Installing mostly waits for the network, so it goes on beside the compiler.
    thread::scope(|scope| {
        let installed = scope.spawn(|| timed("install", || tools::install(&crate::shell()?)));
        let built = timed("build", || dist::folder(sh, Build::Optimised));
        installed.join().expect("installing does not panic").and(built)
    })?;
    dist::tarball(sh)?;
    if everything {
        timed("lint", || lint(sh))?;
    }
    let unit = timed("unit tests", || unit_tests(sh, filters));
    timed("end-to-end tests", || end_to_end(sh, Build::Optimised, filters)).and(unit)
}

/// Installs nothing and optimises none of our own code.
pub fn quick(sh: &Shell, filters: &[&str]) -> Result<()> {
    dist::folder(sh, Build::Quick)?;
    let skipped = SLOW.iter().filter(|_| filters.is_empty()).flat_map(|name| ["--skip", name]);
    let chosen: Vec<_> = filters.iter().copied().chain(skipped).collect();
    unit_tests(sh, filters).and(end_to_end(sh, Build::Quick, &chosen))
}

fn lint(sh: &Shell) -> Result<()> {
    let (npm, project, deny) = (tools::NPM, tools::NODE_PROJECT, tools::cargo_deny(sh));
    crate::cargo(sh).args(["fmt", "--all", "--check"]).run()?;
    cmd!(sh, "{npm} --prefix {project} run lint").run()?;
    cmd!(sh, "{deny} --log-level error check licenses bans").run()?;
    let clippy = ["clippy", "--release", "--workspace", "--all-targets", "--locked", "--", "--deny=warnings"];
    crate::cargo(sh).args(clippy).run()?;
    generate::check(sh)
}

/// Each crate is compiled once more for these, so that is done without optimising.
fn unit_tests(sh: &Shell, filters: &[&str]) -> Result<()> {
    Ok(Build::Quick.cargo(sh, "test").args(["--lib", "--bins", "--no-fail-fast", "--"]).args(filters).run()?)
}

fn end_to_end(sh: &Shell, build: Build, filters: &[&str]) -> Result<()> {
    Ok(build.cargo(sh, "test").args(["--test", "e2e", "--"]).args(filters).run()?)
}
