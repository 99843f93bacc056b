//! C programs, compiled against the header and linked to the package.

use std::{
    path::{Path, PathBuf},
    process::Command,
};

use causeway_tests::{causeway, package, root, rounds, run};
use serde_json::json;

/// A header beside the source comes before the package's, which is how a frozen client keeps its own.
fn compile(source: &str, into: &Path) -> PathBuf {
    let (program, package) = (into.join("program"), package().display().to_string());
    let link =
        [format!("-I{package}/include"), format!("-L{package}"), format!("-Wl,-rpath,{package}"), "-lcauseway".into()];
    let strict = ["-std=c99", "-pedantic", "-Wall", "-Wextra", "-Werror", "-g"];
    run(Command::new("cc").args(strict).arg(root().join(source)).args(link).arg("-o").arg(&program));
    program
}

/// Recall's deadline is out of the way, since a slow machine is not under test.
fn config(folder: &Path) -> String {
    json!({"path": folder.join("brain.db"), "timezone": "UTC", "anchor": {"deadlineMs": causeway_tests::PATIENCE_MS}})
        .to_string()
}

#[test]
fn the_example_remembers_across_a_restart_and_is_clean_under_valgrind() {
    let folder = tempfile::tempdir().unwrap();
    let program = compile("examples/c/host.c", folder.path());
    let checks = ["--quiet", "--error-exitcode=99", "--leak-check=full", "--errors-for-leak-kinds=definite,indirect"];
    let output = run(Command::new("valgrind")
        .args(checks)
        .arg("--show-leak-kinds=definite,indirect")
        .arg(format!("--suppressions={}", root().join("tests/fixtures/valgrind.supp").display()))
        .arg(program)
        .arg(config(folder.path())));
    let anchor = output.lines().find(|line| line.starts_with("before_prompt_build")).unwrap();
    assert!(anchor.contains("2026-03-02") && anchor.contains("the payment audit is late"), "{anchor}");
}

#[test]
fn a_client_built_against_abi_1_still_passes() {
    let folder = tempfile::tempdir().unwrap();
    let program = compile("tests/fixtures/abi-1/client.c", folder.path());
    assert_eq!(run(Command::new(program).arg(config(folder.path()))), "ABI 1 holds\n");
}

#[test]
fn leaving_main_while_the_model_loads_ends_with_code_zero() {
    let folder = tempfile::tempdir().unwrap();
    let (program, mut random) = (compile("tests/fixtures/leaver.c", folder.path()), fastrand::Rng::with_seed(7));
    for how in ["exit", "close"].into_iter().cycle().take(rounds(6)) {
        run(Command::new(&program).arg(config(folder.path())).arg(random.u32(..400).to_string()).arg(how));
    }
}

/// ONNX Runtime's telemetry would leave a device id in the cache folder.
#[test]
fn neither_the_library_nor_the_command_leaves_anything_in_the_home_folder() {
    let (folder, home) = (tempfile::tempdir().unwrap(), tempfile::tempdir().unwrap());
    let as_user =
        |command: &mut Command| run(command.env_clear().env("HOME", home.path()).env("XDG_CACHE_HOME", home.path()));
    as_user(Command::new(compile("examples/c/host.c", folder.path())).arg(config(folder.path())));
    let status = as_user(causeway(home.path()).args(["--json", "status", "--db"]).arg(folder.path().join("brain.db")));
    assert_eq!(serde_json::from_str::<serde_json::Value>(&status).unwrap()["semantic"], true);
    let left: Vec<_> = std::fs::read_dir(&home).unwrap().collect();
    assert!(left.is_empty(), "{left:?}");
}
