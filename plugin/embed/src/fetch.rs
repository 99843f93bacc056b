//! Downloads of ONNX Runtime and models. A file gets its name only once it is whole.

use std::{
    env::consts::{ARCH, OS},
    io::Write,
    path::Path,
    process::Command,
    time::Duration,
};

use causeway_core::{AtPath, Error, Result};
use sha2::{Digest, Sha256};
use tempfile::NamedTempFile;

use crate::{
    local::runtime_name,
    model::{self, Hub},
    runtime::{RUNTIME, http_client, with_causes},
};

/// Microsoft's own build, from its npm package.
const RUNTIME_PACKAGE: (&str, &str) = ("onnxruntime-node", "1.31.1");

/// SHA-256 of what the package ships with.
const PINS: [(&str, &str); 6] = [
    ("onnxruntime-node", "d7a3de2b1bba92614abc74af909cc0ba4f4dd5347735418794edeb58cfef2d22"),
    ("Xenova/all-MiniLM-L6-v2/config.json", "7135149f7cffa1a573466c6e4d8423ed73b62fd2332c575bf738a0d033f70df7"),
    (
        "Xenova/all-MiniLM-L6-v2/onnx/model_quantized.onnx",
        "afdb6f1a0e45b715d0bb9b11772f032c399babd23bfc31fed1c170afc848bdb1",
    ),
    (
        "Xenova/all-MiniLM-L6-v2/special_tokens_map.json",
        "b6d346be366a7d1d48332dbc9fdf3bf8960b5d879522b7799ddba59e76237ee3",
    ),
    ("Xenova/all-MiniLM-L6-v2/tokenizer.json", "da0e79933b9ed51798a3ae27893d3c5fa4a201126cef75586296df9b4d2c62a0"),
    (
        "Xenova/all-MiniLM-L6-v2/tokenizer_config.json",
        "9261e7d79b44c8195c1cada2b453e55b00aeb81e907a6664974b4d7776172ab3",
    ),
];

pub struct Progress<'a> {
    pub file: &'a str,
    pub done: u64,
    pub total: Option<u64>,
}

fn verify(name: &str, hash: &[u8]) -> Result<()> {
    match PINS.iter().find(|(pinned, _)| *pinned == name) {
        Some((_, pin)) if *pin != hex::encode(hash) => {
            Err(Error::Model(format!("the download of {name} has the wrong checksum")))
        }
        _ => Ok(()),
    }
}

fn place(path: &Path, fill: impl FnOnce(&mut NamedTempFile) -> Result<()>) -> Result<()> {
    let folder = path.parent().unwrap_or(path);
    std::fs::create_dir_all(folder).at(folder)?;
    let mut builder = tempfile::Builder::new();
    #[cfg(unix)]
    builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o644));
    let mut file = builder.tempfile_in(folder).at(folder)?;
    fill(&mut file)?;
    file.persist(path).map(drop).at(path)
}

pub(crate) fn model(hub: &Hub, root: &Path, progress: &dyn Fn(Progress)) -> Result<()> {
    let endpoint = std::env::var("HF_ENDPOINT").unwrap_or_else(|_| "https://huggingface.co".into());
    let failed = |error: reqwest::Error| {
        Error::Model(format!("{} could not be downloaded: {}", hub.repository, with_causes(&error)))
    };
    let patience = Duration::from_secs(120);
    let client = http_client().connect_timeout(patience).read_timeout(patience).build().map_err(failed)?;
    let folder = hub.folder_under(root);
    for name in hub.files().filter(|name| !model::is_whole(&folder.join(name))) {
        let (path, url) =
            (folder.join(name), format!("{}/{}/resolve/main/{name}", endpoint.trim_end_matches('/'), hub.repository));
        place(&path, |file| {
            RUNTIME.block_on(async {
                let mut response =
                    client.get(&url).send().await.and_then(|response| response.error_for_status()).map_err(failed)?;
                let (mut hasher, mut done, total) = (Sha256::new(), 0, response.content_length());
                while let Some(chunk) = response.chunk().await.map_err(failed)? {
                    file.write_all(&chunk).at(&path)?;
                    hasher.update(&chunk);
                    done += chunk.len() as u64;
                    progress(Progress { file: name, done, total });
                }
                verify(&format!("{}/{name}", hub.repository), &hasher.finalize())
            })
        })?;
    }
    Ok(())
}

/// Goes through npm, and so through whichever mirror the user has set up.
pub(crate) fn runtime(into: &Path, progress: &dyn Fn(Progress)) -> Result<()> {
    let entry = match (OS, ARCH) {
        ("linux", "x86_64") => "linux/x64/libonnxruntime.so.1",
        ("linux", "aarch64") => "linux/arm64/libonnxruntime.so.1",
        ("macos", "aarch64") => "darwin/arm64/libonnxruntime.1.dylib",
        ("windows", "x86_64") => "win32/x64/onnxruntime.dll",
        ("windows", "aarch64") => "win32/arm64/onnxruntime.dll",
        _ => {
            log::warn!(
                "Microsoft has no ONNX Runtime for {OS} on {ARCH}: install 1.24 or later, and set embedding.runtime"
            );
            return Ok(());
        }
    };
    let ((package, version), scratch) = (RUNTIME_PACKAGE, tempfile::tempdir().at(&std::env::temp_dir())?);
    progress(Progress { file: package, done: 0, total: None });
    let npm = Path::new(if cfg!(windows) { "npm.cmd" } else { "npm" });
    let output =
        Command::new(npm).args(["pack", &format!("{package}@{version}")]).current_dir(&scratch).output().at(npm)?;
    if !output.status.success() {
        return Err(Error::Model(format!(
            "npm could not download {package}: {}",
            String::from_utf8_lossy(&output.stderr)
        )));
    }
    let tarball = scratch.path().join(format!("{package}-{version}.tgz"));
    let bytes = std::fs::read(&tarball).at(&tarball)?;
    verify(package, &Sha256::digest(&bytes))?;
    let mut archive = tar::Archive::new(flate2::read::GzDecoder::new(&bytes[..]));
    let mut entries = archive.entries().at(&tarball)?.flatten();
    let library = entries.find(|file| file.path().is_ok_and(|path| path.ends_with(entry)));
    let mut library = library.ok_or_else(|| Error::Model(format!("{package} holds no {entry}")))?;
    let path = into.join(runtime_name());
    place(&path, |file| std::io::copy(&mut library, file).map(drop).at(&path))
}
