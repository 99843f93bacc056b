//! A command that plays the host's model.

use std::{
    io::{Seek, Write},
    process::{Command, Stdio},
};

use anyhow::{Context, Result, ensure};
use serde_json::Value;

/// The command gets the instruction and the job on standard input, and prints the reply.
pub fn ask(command: &str, job: &Value) -> Result<String> {
    let mut input = tempfile::tempfile()?;
    let [system, prompt] = ["system", "prompt"].map(|field| job[field].as_str().unwrap_or_default());
    write!(input, "{system}\n\n{prompt}")?;
    input.rewind()?;
    let (shell, flag) = if cfg!(windows) { ("cmd", "/C") } else { ("sh", "-c") };
    let output = Command::new(shell).args([flag, command]).stdin(input).stderr(Stdio::inherit()).output();
    let output = output.with_context(|| format!("{command} cannot be run"))?;
    ensure!(output.status.success(), "{command} failed: {}", output.status);
    Ok(String::from_utf8(output.stdout)?)
}
