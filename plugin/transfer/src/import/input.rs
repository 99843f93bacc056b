//! A file, or an entry of a zip, about to be read once from start to end.

use std::{
    io::{self, BufRead, BufReader, Cursor, Read},
    path::{Path, PathBuf},
};

use causeway_core::{AtPath, Result};
use encoding_rs_io::DecodeReaderBytesBuilder;
use jiff::Timestamp;

/// How many bytes a format is recognised by.
const HEAD: u64 = 256 << 10;

pub struct Input<'a> {
    /// An entry's path is that of its zip, followed by its own.
    pub path: PathBuf,
    pub modified: Timestamp,
    /// The user named this very file, and not a folder above it.
    pub is_named: bool,
    head: Vec<u8>,
    sample: String,
    rest: Box<dyn Read + 'a>,
}

fn decoded(bytes: impl Read) -> impl Read {
    DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(bytes)
}

impl<'a> Input<'a> {
    pub(super) fn new(path: PathBuf, modified: Timestamp, is_named: bool, mut bytes: impl Read + 'a) -> Result<Self> {
        let (mut head, mut sample) = (Vec::new(), Vec::new());
        bytes.by_ref().take(HEAD).read_to_end(&mut head).at(&path)?;
        decoded(&*head).read_to_end(&mut sample).at(&path)?;
        let sample = String::from_utf8_lossy(&sample).into_owned();
        Ok(Self { path, modified, is_named, head, sample, rest: Box::new(bytes) })
    }

    /// The same input behind a decompressor.
    pub fn unpacked<R: Read + 'a>(self, unpack: impl FnOnce(Box<dyn Read + 'a>) -> io::Result<R>) -> Result<Self> {
        let bytes = unpack(Box::new(Cursor::new(self.head).chain(self.rest))).at(&self.path)?;
        Self::new(self.path, self.modified, self.is_named, bytes)
    }

    /// The file's name, in lower case.
    pub fn name(&self) -> String {
        lower_name(&self.path)
    }

    pub fn is_sqlite(&self) -> bool {
        self.head.starts_with(b"SQLite format 3\0")
    }

    /// Its start, as text.
    pub fn sample(&self) -> &str {
        &self.sample
    }

    /// Whether it is JSON with this key near its start.
    pub fn has_key(&self, key: &str) -> bool {
        self.values_of(key).next().is_some()
    }

    pub fn has_pair(&self, key: &str, text: &str) -> bool {
        self.values_of(key).any(|value| value.starts_with(&format!("\"{text}\"")))
    }

    fn values_of(&self, key: &str) -> impl Iterator<Item = &str> {
        let quoted = format!("\"{key}\"");
        let is_json = self.name().contains(".json") || self.sample.trim_start().starts_with(['{', '[']);
        let sample = if is_json { self.sample() } else { "" };
        let ends: Vec<_> = sample.match_indices(&quoted).map(|(start, _)| start + quoted.len()).collect();
        ends.into_iter().filter_map(|end| sample[end..].trim_start().strip_prefix(':')).map(str::trim_start)
    }

    /// UTF-8, or UTF-16 after a byte-order mark. Other bytes pass through, for the parser to refuse.
    pub fn text(self) -> impl BufRead + 'a {
        BufReader::with_capacity(64 << 10, decoded(Cursor::new(self.head).chain(self.rest)))
    }
}

pub(super) fn lower_name(path: &Path) -> String {
    path.file_name().unwrap_or_default().to_string_lossy().to_lowercase()
}
