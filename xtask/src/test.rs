//! Every check, the quick ones first.

use anyhow::Result;
use xshell::{Shell, cmd};

use crate::{cargo, dist, generate, tools};

pub fn run(sh: &Shell, filters: &[&str]) -> Result<()> {
    let everything = filters.is_empty();
    tools::install(sh)?;
    if everything {
        let (npm, project) = (tools::NPM, tools::NODE_PROJECT);
        cargo(sh).args(["fmt", "--all", "--check"]).run()?;
        cmd!(sh, "{npm} --prefix {project} run lint").run()?;
        cargo(sh)
            .args(["clippy", "--release", "--workspace", "--all-targets", "--locked", "--", "--deny=warnings"])
            .run()?;
    }
    dist::folder(sh)?;
    dist::tarball(sh)?;
    if everything {
        generate::check(sh)?;
    }
    Ok(cargo(sh).args(["test", "--release", "--workspace", "--no-fail-fast", "--"]).args(filters).run()?)
}
