//! Where the things under test are. One that is missing fails the test and says how to get it.

use std::{
    env::consts::EXE_SUFFIX,
    path::{Path, PathBuf},
    process::Command,
    sync::LazyLock,
};

use host_shim::{Library, library_in};

/// The checkout.
pub fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap()
}

/// The folder that users install: the one just built, unless `CAUSEWAY_PACKAGE` names another.
pub fn package() -> PathBuf {
    let chosen = std::env::var_os("CAUSEWAY_PACKAGE").map(PathBuf::from);
    present(chosen.unwrap_or_else(|| root().join("dist/causeway")), "cargo xtask dist")
}

/// The package's library, loaded into this process.
pub fn library() -> Library {
    static LIBRARY: LazyLock<Library> = LazyLock::new(|| Library::load(&library_in(&package())).unwrap());
    *LIBRARY
}

/// The package's `causeway` command, for a user whose home is `home`.
pub fn causeway(home: &Path) -> Command {
    let mut command = Command::new(package().join(format!("causeway{EXE_SUFFIX}")));
    let settings = std::env::vars_os().map(|(name, _)| name);
    for name in settings
        .filter(|name| ["OPENCLAW_", "CAUSEWAY_", "XDG_"].iter().any(|ours| name.to_string_lossy().starts_with(ours)))
    {
        command.env_remove(name);
    }
    command.env("HOME", home).env("OPENCLAW_STATE_DIR", home.join(".openclaw"));
    command
}

/// host-shim, on the package's library.
pub fn host_shim() -> Command {
    let tests = std::env::current_exe().unwrap();
    let program = tests.ancestors().nth(2).unwrap().join(format!("host-shim{EXE_SUFFIX}"));
    let mut command = Command::new(present(program, "cargo xtask dist"));
    command.env("CAUSEWAY_LIB", library_in(&package()));
    command
}

/// The pinned Node.js, which OpenClaw needs.
pub fn node() -> PathBuf {
    present(root().join(format!("tests/openclaw/node_modules/node/bin/node{EXE_SUFFIX}")), "cargo xtask test")
}

/// What a command prints. It must succeed.
#[track_caller]
pub fn run(command: &mut Command) -> String {
    let output = command.output().unwrap_or_else(|error| panic!("{command:?} did not start: {error}"));
    let (stdout, stderr) = (String::from_utf8_lossy(&output.stdout), String::from_utf8_lossy(&output.stderr));
    assert!(output.status.success(), "{command:?} ended with {}\n{stdout}\n{stderr}", output.status);
    stdout.into_owned()
}

fn present(path: PathBuf, remedy: &str) -> PathBuf {
    assert!(path.exists(), "{} is missing: run `{remedy}`", path.display());
    path
}
