//! A vault on disk, and what its `.causeway` folder knows of it.
//!
//! A file is ours when it has a record there: the hashes of the lines that we wrote. The manifest only
//! saves work. Without it every page is written again, and nothing is lost.

use std::{
    collections::{BTreeMap, BTreeSet},
    fs,
    io::{ErrorKind, Write},
    path::{Path, PathBuf},
    time::UNIX_EPOCH,
};

use causeway_core::{AtPath, Error, Result, digest};
use causeway_store::{create_private, private_folder, read_note};
use jiff::Timestamp;
use serde::{Deserialize, Serialize, de::DeserializeOwned};

use super::page::{ARCHIVE, FOLDERS, Page};

const OURS: &str = ".causeway";
const MANIFEST: &str = ".causeway/vault.json";
const RECORDS: &str = ".causeway/pages";
const DRAFT: &str = ".causeway/draft";

/// A file's length and time of change.
pub type Stamp = (u64, u64);

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Manifest {
    pub agent: String,
    /// The last change that the pages reflect. None while they are being written.
    pub seq: Option<i64>,
    pub written: Timestamp,
    /// A hash of the settings and the language that the pages were written under.
    pub setting: i64,
    pub pages: Vec<(Page, String)>,
    /// The files whose lines have been taken in, as they then were.
    pub read: BTreeMap<String, Stamp>,
    /// Notes that were in the folder before it became a vault. They are never taken in.
    pub earlier: BTreeSet<String>,
    /// By file, the pages that the user's lines link to.
    pub links: BTreeMap<String, BTreeSet<String>>,
    /// Copies of our pages, which we may neither believe nor change.
    pub strays: BTreeSet<String>,
}

#[derive(PartialEq, Serialize, Deserialize)]
pub struct PageRecord {
    pub page: Page,
    pub file: String,
    pub lines: Vec<i64>,
}

pub struct Folder {
    pub root: PathBuf,
    pub manifest: Manifest,
    saved: Option<Manifest>,
    is_dry: bool,
}

fn read_json<T: DeserializeOwned>(path: &Path) -> Option<T> {
    serde_json::from_slice(&fs::read(path).ok()?).ok()
}

fn record_of(file: &str) -> String {
    format!("{RECORDS}/{:014x}.json", digest(&[file]))
}

impl Folder {
    pub fn is_vault(root: &Path) -> bool {
        root.join(OURS).is_dir()
    }

    /// With `is_dry`, nothing that follows touches the disk.
    pub fn open(root: &Path, agent: &str, is_dry: bool) -> Result<Self> {
        if root.exists() && !root.is_dir() {
            return Err(Error::Invalid(format!("{} is a file; name a folder for the vault", root.display())));
        }
        let saved: Option<Manifest> = read_json(&root.join(MANIFEST));
        let mut folder = Self { root: root.to_owned(), manifest: saved.clone().unwrap_or_default(), saved, is_dry };
        if folder.saved.is_none() {
            folder.manifest.agent = agent.into();
            folder.manifest.earlier = folder.notes().into_keys().collect();
        }
        folder.remove(DRAFT).map(|()| folder)
    }

    /// The Markdown files at the top and in our folders. Other folders are not our business.
    pub fn notes(&self) -> BTreeMap<String, Stamp> {
        let is_near = |entry: &walkdir::DirEntry| {
            let name = entry.file_name().to_string_lossy();
            entry.depth() != 1 || !entry.file_type().is_dir() || name == ARCHIVE || FOLDERS.contains(&&*name)
        };
        let entries = walkdir::WalkDir::new(&self.root).into_iter().filter_entry(is_near).flatten();
        let note = |entry: walkdir::DirEntry| {
            let file = entry.path().strip_prefix(&self.root).ok()?.to_str()?.replace(std::path::MAIN_SEPARATOR, "/");
            let stamp = self.stamp(&file).filter(|_| file.ends_with(".md") && entry.file_type().is_file())?;
            Some((file, stamp))
        };
        entries.filter_map(note).collect()
    }

    pub fn stamp(&self, file: &str) -> Option<Stamp> {
        let metadata = self.root.join(file).symlink_metadata().ok()?;
        Some((metadata.len(), metadata.modified().ok()?.duration_since(UNIX_EPOCH).ok()?.as_nanos() as u64))
    }

    pub fn read(&self, file: &str) -> Result<String> {
        read_note(&self.root.join(file))
    }

    pub fn record(&self, file: &str) -> Option<PageRecord> {
        read_json(&self.root.join(record_of(file)))
    }

    /// Every page that we have written, with its file.
    pub fn recorded(&self) -> Vec<(Page, String)> {
        let files = fs::read_dir(self.root.join(RECORDS)).into_iter().flatten().flatten();
        files.filter_map(|file| read_json(&file.path())).map(|record: PageRecord| (record.page, record.file)).collect()
    }

    /// Whether something that is not ours stands in a page's place, or a link leads out of the vault on the way.
    pub fn is_taken(&self, file: &str) -> bool {
        let is_link = |path: &Path| !path.as_os_str().is_empty() && self.root.join(path).is_symlink();
        let is_inside = Path::new(file).components().all(|part| matches!(part, std::path::Component::Normal(_)));
        !is_inside
            || Path::new(file).ancestors().any(is_link)
            || (self.stamp(file).is_some() && self.record(file).is_none())
    }

    /// All or nothing. What only the vault holds is flushed; the rest can be written again.
    pub fn write(&self, file: &str, bytes: &[u8], is_precious: bool) -> Result<()> {
        if self.is_dry {
            return Ok(());
        }
        let (draft, path) = (self.root.join(DRAFT), self.root.join(file));
        create_private(&draft)?;
        let mut open = fs::File::create(&draft).at(&draft)?;
        open.write_all(bytes).and_then(|()| if is_precious { open.sync_all() } else { Ok(()) }).at(&path)?;
        private_folder(path.parent().unwrap_or(&self.root))?;
        fs::rename(&draft, &path).at(&path)
    }

    pub fn write_record(&self, record: &PageRecord) -> Result<()> {
        self.write(&record_of(&record.file), &serde_json::to_vec(record).expect("a record is plain data"), false)
    }

    fn remove(&self, file: &str) -> Result<()> {
        let path = self.root.join(file);
        match if self.is_dry { Ok(()) } else { fs::remove_file(&path) } {
            Err(error) if error.kind() != ErrorKind::NotFound => Err(error).at(&path),
            _ => Ok(()),
        }
    }

    pub fn remove_page(&mut self, file: &str) -> Result<()> {
        self.manifest.read.remove(file);
        self.remove(file)?;
        self.remove(&record_of(file))
    }

    pub fn save(&mut self) -> Result<()> {
        if self.saved.as_ref() != Some(&self.manifest) {
            self.write(MANIFEST, &serde_json::to_vec(&self.manifest).expect("a manifest is plain data"), false)?;
            self.saved = Some(self.manifest.clone());
        }
        Ok(())
    }
}
