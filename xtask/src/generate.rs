//! The files that are committed but come from the code: the C header and parts of the plugin's manifest.

use anyhow::{Result, anyhow, ensure};
use serde_json::Value;
use xshell::{Shell, cmd};

use crate::{built, root};

const HEADER: &str = "include/causeway.h";
const MANIFEST: &str = "plugin/openclaw/openclaw.plugin.json";

pub fn write(sh: &Shell) -> Result<()> {
    sh.write_file(HEADER, header()?)?;
    Ok(sh.write_file(MANIFEST, manifest(sh)?)?)
}

pub fn check(sh: &Shell) -> Result<()> {
    for (path, text) in [(HEADER, header()?), (MANIFEST, manifest(sh)?)] {
        ensure!(sh.read_file(path)? == text, "{path} has drifted from the code: run `cargo xtask generate`");
    }
    Ok(())
}

fn header() -> Result<String> {
    let config = cbindgen::Config::from_file(root().join("cbindgen.toml")).map_err(|error| anyhow!(error))?;
    let sources = ["plugin/abi/src/status.rs", "plugin/src/ffi.rs"].map(|path| root().join(path));
    let mut text = Vec::new();
    sources
        .iter()
        .fold(cbindgen::Builder::new().with_config(config), cbindgen::Builder::with_src)
        .generate()?
        .write(&mut text);
    Ok(String::from_utf8(text)?)
}

/// The manifest as it is written by hand, with the version and the settings' schema put in.
fn manifest(sh: &Shell) -> Result<String> {
    let causeway = built("causeway");
    let mut manifest: Value = serde_json::from_str(&sh.read_file(MANIFEST)?)?;
    manifest["version"] = env!("CARGO_PKG_VERSION").into();
    manifest["configSchema"] = serde_json::from_str(&cmd!(sh, "{causeway} schema").read()?)?;
    // OpenClaw checks the settings before it looks up a secret that they refer to.
    for secret in manifest["configContracts"]["secretInputs"]["paths"].as_array().cloned().unwrap_or_default() {
        let keys = secret["path"].as_str().unwrap_or_default().split('.');
        let schema = keys.fold(&mut manifest["configSchema"], |schema, key| &mut schema["properties"][key]);
        schema["type"] = serde_json::json!(["string", "object", "null"]);
    }
    Ok(format!("{manifest:#}\n"))
}
