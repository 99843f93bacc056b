//! The brain's files: private to their owner, and locked between processes.

use std::{
    fs::{self, File, OpenOptions},
    io::{ErrorKind, Write},
    path::{Path, PathBuf},
};

use causeway_core::{AtPath, Result};

/// The file, and how often its contents have been replaced.
pub(crate) type Identity = (u64, u64, u64);

const GENERATION: &str = ".generation";

pub(crate) fn identity(path: &Path) -> Option<Identity> {
    let metadata = fs::metadata(path).ok()?;
    let generation = companion(path, GENERATION).metadata().map_or(0, |marks| marks.len());
    #[cfg(unix)]
    return Some((
        std::os::unix::fs::MetadataExt::dev(&metadata),
        std::os::unix::fs::MetadataExt::ino(&metadata),
        generation,
    ));
    // Windows does not let another file take the place of an open one.
    #[cfg(not(unix))]
    metadata.is_file().then_some((0, 0, generation))
}

/// Tells every process that what it has open of a brain is about to be replaced.
pub fn next_generation(brain: &Path) -> Result<()> {
    let path = companion(brain, GENERATION);
    create_private(&path)?;
    OpenOptions::new().append(true).open(&path).and_then(|mut marks| marks.write_all(b"\n")).at(&path)
}

/// Copies a file that SQLite may have open. The copy gets its name once it is whole.
pub fn copy_in_use(from: &Path, to: &Path) -> Result<()> {
    let draft = sibling(to, ".part");
    create_private(&draft)?;
    let (mut source, mut copy) = (File::open(from).at(from)?, File::create(&draft).at(&draft)?);
    let copied = std::io::copy(&mut source, &mut copy).and_then(|_| copy.sync_all());
    if cfg!(unix) {
        // Closing it would drop this process's SQLite locks.
        std::mem::forget(source);
    }
    drop(copy);
    copied.and_then(|()| fs::rename(&draft, to)).at(to)?;
    sync_folder_of(to)
}

/// When a database was last changed, if all of it is in its one file.
pub(crate) fn at_rest(path: &Path) -> Option<std::time::SystemTime> {
    let has_log = sibling(path, "-wal").metadata().is_ok_and(|log| log.len() > 0);
    path.metadata().ok().filter(|_| !has_log)?.modified().ok()
}

/// The path with a suffix on its name.
pub fn sibling(path: &Path, suffix: &str) -> PathBuf {
    let mut name = path.as_os_str().to_owned();
    name.push(suffix);
    name.into()
}

/// The file that a path leads to. SQLite keeps its log beside that file. A link that leads nowhere is an error,
/// since its disk may only be away, unless the file would be in the same folder.
pub fn resolve(path: &Path) -> Result<PathBuf> {
    let path = std::path::absolute(path).at(path)?;
    match fs::read_link(&path) {
        Ok(name) if name.parent() == Some(Path::new("")) && !path.with_file_name(&name).is_symlink() => {
            Ok(path.with_file_name(name))
        }
        Ok(_) => path.canonicalize().at(&path),
        Err(_) => Ok(path),
    }
}

/// The brain's name: `NAME.db`, also where that has become a link to a file with another ending.
pub fn known_as(brain: &Path) -> PathBuf {
    let name = brain.with_extension("db");
    if fs::read_link(&name).is_ok_and(|target| Some(target.as_os_str()) == brain.file_name()) {
        name
    } else {
        brain.into()
    }
}

/// One of the files and folders that go with a brain.
pub fn companion(brain: &Path, suffix: &str) -> PathBuf {
    sibling(&known_as(brain), suffix)
}

pub fn private_folder(path: &Path) -> Result<()> {
    let mut builder = fs::DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder.recursive(true).create(path).at(path)
}

/// Makes an empty file that only its owner can read, unless there is one. It never opens an existing
/// file: closing it would drop this process's SQLite locks.
pub fn create_private(path: &Path) -> Result<()> {
    private_folder(path.parent().unwrap_or(path))?;
    let mut options = OpenOptions::new();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    match options.write(true).create_new(true).open(path) {
        Err(error) if error.kind() != ErrorKind::AlreadyExists => Err(error).at(path),
        _ => Ok(()),
    }
}

/// Makes a new or renamed file's name survive a power cut. Windows has no such call, and needs none.
pub fn sync_folder_of(path: &Path) -> Result<()> {
    let folder = path.parent().unwrap_or(path);
    match File::open(folder).and_then(|folder| folder.sync_all()) {
        // Some file systems cannot do it either.
        Err(error) if cfg!(unix) && ![ErrorKind::InvalidInput, ErrorKind::Unsupported].contains(&error.kind()) => {
            Err(error).at(folder)
        }
        _ => Ok(()),
    }
}

/// Excludes other threads and processes until dropped. The system releases it if the process dies.
pub struct FileLock(#[expect(dead_code, reason = "held for its lock")] File);

impl FileLock {
    fn file(brain: &Path, name: &str) -> Result<(File, PathBuf)> {
        let path = companion(brain, &format!(".{name}.lock"));
        create_private(&path)?;
        Ok((File::open(&path).at(&path)?, path))
    }

    pub fn wait(brain: &Path, name: &str) -> Result<Self> {
        let (file, path) = Self::file(brain, name)?;
        file.lock().at(&path).map(|()| Self(file))
    }

    /// None if someone else holds it.
    pub fn attempt(brain: &Path, name: &str) -> Result<Option<Self>> {
        let (file, path) = Self::file(brain, name)?;
        match file.try_lock() {
            Err(fs::TryLockError::WouldBlock) => Ok(None),
            result => result.at(&path).map(|()| Some(Self(file))),
        }
    }
}
