//! Finds the files under some paths, and hands each to the importer that recognises it.

use std::{
    collections::HashSet,
    fs::{self, File},
    io::{self, BufReader, Read, Seek},
    path::{Path, PathBuf},
};

use causeway_core::{AtPath, Error, Result};
use causeway_wire::Skip;
use jiff::Timestamp;
use zip::ZipArchive;

use super::{
    Importer, Watcher,
    formats::{is_conversations, is_markdown, is_of_export},
    input::{Input, lower_name},
    intake::Intake,
    report::UNKNOWN,
};

pub(super) struct Listed {
    pub path: PathBuf,
    pub size: u64,
    pub modified: Timestamp,
    is_named: bool,
}

impl Listed {
    /// As if it had been found in a folder, where being empty is no fault.
    pub fn unnamed(self) -> Self {
        Self { is_named: false, ..self }
    }
}

struct Walk<'a, 'b> {
    importers: &'a [&'a dyn Importer],
    intake: &'a mut Intake<'b>,
    seen: HashSet<PathBuf>,
    files: Vec<Listed>,
}

/// The files to read, each once, in the order of their names.
pub(super) fn list(paths: &[PathBuf], importers: &[&dyn Importer], intake: &mut Intake) -> Result<Vec<Listed>> {
    let mut walk = Walk { importers, intake, seen: HashSet::new(), files: Vec::new() };
    for path in paths {
        if !path.try_exists().at(path)? {
            return Err(Error::NotFound(format!("{}: there is no such file or folder", path.display())));
        }
        let path = path.canonicalize().at(path)?;
        walk.visit(&path, &path)?;
    }
    Ok(walk.files)
}

fn is_hidden(name: &str) -> bool {
    (name.starts_with('.') && name != ".learnings") || ["node_modules", "__macosx"].contains(&name)
}

impl Walk<'_, '_> {
    fn visit(&mut self, path: &Path, root: &Path) -> Result<()> {
        let below = if path == root { root.file_name().map(Path::new) } else { path.strip_prefix(root).ok() };
        if self.intake.excludes_path(path, below.unwrap_or(path)) {
            return Ok(());
        }
        let (real, metadata) = (path.canonicalize().at(path)?, path.metadata().at(path)?);
        if !self.seen.insert(real.clone()) || self.intake.is_stopped() {
            return Ok(());
        }
        // Closing a database's file would drop the locks that this process holds on it.
        let brain = &self.intake.store.path;
        let is_in_use = brain.canonicalize().is_ok_and(|brain| brain == real)
            || ["-wal", "-shm"].iter().any(|end| lower_name(&real).ends_with(end));
        if metadata.is_dir() {
            self.visit_folder(path, root)
        } else if metadata.is_file() && !is_in_use {
            let modified = metadata.modified().ok().and_then(|time| time.try_into().ok()).unwrap_or(self.intake.now);
            self.files.push(Listed { path: real, size: metadata.len(), modified, is_named: path == root });
            Ok(())
        } else {
            self.intake.skip(Skip::UnknownFile, 1);
            Ok(())
        }
    }

    fn visit_folder(&mut self, folder: &Path, root: &Path) -> Result<()> {
        let claims = self
            .importers
            .iter()
            .filter_map(|importer| importer.claims(folder))
            .reduce(|one, other| [one, other].concat());
        let mut paths: Vec<_> = claims.iter().flatten().filter(|path| path.exists()).cloned().collect();
        for entry in fs::read_dir(folder).at(folder)? {
            let path = entry.at(folder)?.path();
            if is_hidden(&lower_name(&path))
                || paths.iter().take(claims.as_ref().map_or(0, Vec::len)).any(|claimed| claimed.starts_with(&path))
            {
                continue;
            }
            match claims.is_some() && (path.is_dir() || is_markdown(&path)) {
                true => self.intake.skip(Skip::NotMemory, 1),
                false => paths.push(path),
            }
        }
        paths.sort();
        for path in paths {
            let visited = self.visit(&path, root);
            self.intake.report(&path, None, visited)?;
        }
        Ok(())
    }
}

/// Tells the watcher how far into a file the reading is.
struct Watched<'a> {
    file: File,
    watcher: &'a dyn Watcher,
    done: u64,
    end: u64,
    total: u64,
}

impl Read for Watched<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.file.read(buffer)?;
        self.done = self.end.min(self.done + count as u64);
        self.watcher.progress(self.done, self.total);
        Ok(count)
    }
}

impl Seek for Watched<'_> {
    fn seek(&mut self, to: io::SeekFrom) -> io::Result<u64> {
        self.file.seek(to)
    }
}

pub(super) fn read_all(files: &[Listed], importers: &[&dyn Importer], intake: &mut Intake) -> Result<()> {
    let (mut done, total) = (0, files.iter().map(|file| file.size).sum());
    for listed in files {
        if intake.is_stopped() {
            break;
        }
        let Listed { path, size, modified, is_named } = listed;
        let mut read = || {
            importers.iter().try_for_each(|importer| importer.may_open(path))?;
            let file =
                Watched { file: File::open(path).at(path)?, watcher: intake.watcher, done, end: done + size, total };
            let mut file = BufReader::with_capacity(64 << 10, file);
            match is_zip(path) || (*is_named && io::BufRead::fill_buf(&mut file).at(path)?.starts_with(b"PK\x03\x04")) {
                true => read_zip(listed, path, file, importers, intake),
                false => read_one(Input::new(path.clone(), *modified, *is_named, file)?, importers, intake),
            }
        };
        let outcome = read();
        intake.report(path, None, outcome)?;
        done += size;
    }
    Ok(())
}

fn is_zip(path: &Path) -> bool {
    lower_name(path).ends_with(".zip")
}

/// Entries are read where they are, so their names never reach the file system.
fn read_zip(
    listed: &Listed,
    at: &Path,
    file: impl Read + Seek,
    importers: &[&dyn Importer],
    intake: &mut Intake,
) -> Result<()> {
    let unreadable =
        |error| Error::Invalid(format!("the zip cannot be read ({error}); it may not have been downloaded in full"));
    let mut zip = ZipArchive::new(file).map_err(unreadable)?;
    let names = zip.file_names().enumerate().filter_map(|(index, name)| Some((name.ok()?.replace('\\', "/"), index)));
    let mut entries: Vec<_> = names.filter(|(name, _)| !name.ends_with('/')).collect();
    entries.sort();
    // All else in a chat export is attachments.
    let is_export = entries.iter().any(|(name, _)| is_conversations(Path::new(name)));
    // ChatGPT's privacy portal sends a zip of zips, of which one is the export and the others are attachments.
    let is_wrapped = |name: &Path| is_zip(name) && lower_name(name).starts_with("conversations");
    let wraps_export = entries.iter().any(|(name, _)| is_wrapped(Path::new(name)));
    for (name, index) in entries {
        let (below, path) = (Path::new(&name), at.join(name.trim_start_matches('/')));
        if intake.is_stopped() {
            break;
        } else if ((is_export || wraps_export) && !is_of_export(below) && !is_wrapped(below))
            || name.to_lowercase().split('/').any(|part| is_hidden(part) && part != ".beads")
        {
            intake.skip(Skip::UnknownFile, 1);
        } else if !intake.excludes_path(&path, below) {
            let outcome = match zip.by_index(index) {
                Ok(_) if is_zip(below) && at != listed.path => {
                    Err(Error::Invalid("this is a zip inside two others; unpack the outer one first".into()))
                }
                Ok(entry) if is_zip(below) => {
                    let size = entry.compressed_size();
                    unpacked(entry, size, &path).and_then(|inner| read_zip(listed, &path, inner, importers, intake))
                }
                Ok(entry) => Input::new(path.clone(), listed.modified, false, entry)
                    .and_then(|input| read_one(input, importers, intake)),
                Err(error) => Err(Error::Invalid(error.to_string())),
            };
            intake.report(&path, None, outcome)?;
        }
    }
    Ok(())
}

/// A zip is read from its end, so an inner one goes to a file with no name. It is packed already, and hardly grows.
fn unpacked(entry: impl Read, packed: u64, path: &Path) -> Result<BufReader<File>> {
    let (mut file, most) = (tempfile::tempfile().at(path)?, packed.saturating_mul(20).max(1 << 20));
    match io::copy(&mut entry.take(most + 1), &mut file).at(path)? > most {
        true => Err(Error::TooLarge { what: "the inner zip".into(), limit: "twenty times its packed size".into() }),
        false => Ok(BufReader::new(file)),
    }
}

fn read_one(input: Input, importers: &[&dyn Importer], intake: &mut Intake) -> Result<()> {
    match importers.iter().find(|importer| importer.recognises(&input)) {
        Some(importer) if intake.begin(importer.name()) => importer.read(input, intake),
        Some(_) => Ok(()),
        None if input.is_named && input.sample().trim().is_empty() => Err(Error::Invalid("the file is empty".into())),
        None if input.is_named && input.sample().starts_with(['{', '[']) && input.sample().contains('\0') => {
            Err(Error::Invalid(super::records::NOT_UTF8.into()))
        }
        None if input.is_named => Err(Error::Invalid(UNKNOWN.into())),
        None => {
            intake.skip(Skip::UnknownFile, 1);
            Ok(())
        }
    }
}
