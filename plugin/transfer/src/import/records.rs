//! Cuts JSON into records before it is parsed, so that memory is bounded by one record and a broken
//! one does not take the rest with it.

use std::io::{self, BufRead};

use causeway_core::{Error, Result, text};
use serde::de::DeserializeOwned;

use super::input::Input;

/// The most bytes in one record, such as a line or a conversation.
pub const RECORD_LIMIT: usize = 64 << 20;
/// The deepest nesting in a record.
const DEPTH_LIMIT: u32 = 128;

pub(super) const NOT_UTF8: &str = "it is not UTF-8 text; save it as UTF-8";

pub(super) struct Record {
    pub place: String,
    pub bytes: Result<Vec<u8>>,
}

/// The lines of JSON Lines, or the items of an array, which may stand under a key of an object.
pub(super) struct Records<R> {
    text: R,
    is_by_line: bool,
    wrappers: &'static [&'static str],
    line: usize,
    count: usize,
    is_in_list: bool,
    is_wrapped: bool,
}

pub(super) fn records<'a>(input: Input<'a>, wrappers: &'static [&'static str]) -> Records<impl BufRead + 'a> {
    let mut lines = input.sample().lines().map(str::trim).filter(|line| !line.is_empty());
    let first = lines.next().unwrap_or_default();
    let is_whole = |line: &str| line.starts_with('{') && line.ends_with('}');
    let is_by_line = !first.starts_with('[')
        && first != "{"
        && (input.name().contains(".jsonl") || (is_whole(first) && lines.next().is_some_and(is_whole)));
    Records { text: input.text(), is_by_line, wrappers, line: 1, count: 0, is_in_list: false, is_wrapped: false }
}

/// A record as far as it has been read.
#[derive(Default)]
struct Scan {
    bytes: Vec<u8>,
    length: usize,
    depth: u32,
    is_too_deep: bool,
    /// One bit for each open bracket, the innermost lowest: 1 for an object.
    objects: u128,
    is_in_string: bool,
    is_escaped: bool,
    /// The last byte outside strings that is not white space.
    last: u8,
}

#[derive(PartialEq)]
enum Step {
    Go,
    EndBefore,
    EndAfter,
    OpenList,
}

impl Scan {
    fn keep(&mut self, bytes: &[u8]) {
        self.length += bytes.len();
        if self.length <= RECORD_LIMIT {
            self.bytes.extend_from_slice(bytes);
        }
    }

    fn step(&mut self, byte: u8) -> Step {
        if self.is_in_string {
            // No string holds a line break, so one ends a string that lost its quote.
            self.is_in_string = byte != b'\n' && (self.is_escaped || byte != b'"');
            self.is_escaped = byte == b'\\' && !self.is_escaped;
            return Step::Go;
        }
        let last = if byte.is_ascii_whitespace() { self.last } else { std::mem::replace(&mut self.last, byte) };
        match byte {
            b'"' => self.is_in_string = true,
            // An object cannot stand in the place of a key: the record lost a brace, and this is the next.
            b'{' if self.objects & 1 == 1 && matches!(last, b',' | b'}') => return Step::EndBefore,
            b'[' if self.depth == 1 && last == b':' => {
                self.open(false);
                return Step::OpenList;
            }
            b'{' | b'[' => self.open(byte == b'{'),
            b'}' | b']' if self.depth > 0 => {
                (self.depth, self.objects) = (self.depth - 1, self.objects >> 1);
                return if self.depth == 0 { Step::EndAfter } else { Step::Go };
            }
            b',' | b']' | b'\n' if self.depth == 0 && last != 0 => return Step::EndBefore,
            _ => {}
        }
        Step::Go
    }

    fn open(&mut self, is_object: bool) {
        (self.depth, self.objects) = (self.depth.saturating_add(1), self.objects << 1 | u128::from(is_object));
        self.is_too_deep |= self.depth > DEPTH_LIMIT;
    }

    /// Whether the list that was just opened stands under one of these keys.
    fn is_under(&self, keys: &[&str]) -> bool {
        let before = [b"[", b":"]
            .iter()
            .try_fold(&*self.bytes, |bytes, mark| bytes.strip_suffix(*mark).map(<[u8]>::trim_ascii_end));
        before.is_some_and(|before| keys.iter().any(|key| before.ends_with(format!("\"{key}\"").as_bytes())))
    }

    fn finish(self) -> Result<Vec<u8>> {
        match self {
            Self { length, .. } if length > RECORD_LIMIT => {
                Err(Error::TooLarge { what: "the record".into(), limit: format!("{} MB", RECORD_LIMIT >> 20) })
            }
            Self { is_too_deep: true, .. } => {
                Err(Error::TooLarge { what: "its nesting".into(), limit: format!("{DEPTH_LIMIT} levels") })
            }
            _ => Ok(self.bytes),
        }
    }
}

impl<R: BufRead> Records<R> {
    pub fn next(&mut self) -> io::Result<Option<Record>> {
        loop {
            let Some(&byte) = self.text.fill_buf()?.first() else {
                let cut = || {
                    Error::Invalid("the file ends in the middle of its list; it may not have been saved in full".into())
                };
                return Ok(std::mem::take(&mut self.is_in_list)
                    .then(|| Record { place: format!("line {}", self.line), bytes: Err(cut()) }));
            };
            match byte {
                b'\n' => self.line += 1,
                b' ' | b'\t' | b'\r' => {}
                _ if self.is_by_line => return self.read_line().map(Some),
                b',' => {}
                b'[' if !self.is_in_list => self.is_in_list = true,
                b']' if self.is_in_list => {
                    self.is_in_list = false;
                    if std::mem::take(&mut self.is_wrapped) {
                        self.scan(&mut Scan { depth: 2, objects: 0b10, ..Scan::default() }, &[])?;
                        continue;
                    }
                }
                _ => match self.read_value()? {
                    Some(record) => return Ok(Some(record)),
                    None => continue,
                },
            }
            self.text.consume(1);
        }
    }

    fn read_line(&mut self) -> io::Result<Record> {
        let mut scan = Scan::default();
        loop {
            let buffer = self.text.fill_buf()?;
            let length = memchr::memchr2(b'\n', b'\r', buffer).unwrap_or(buffer.len());
            scan.keep(&buffer[..length]);
            self.text.consume(length);
            if length == 0 {
                return Ok(Record { place: format!("line {}", self.line), bytes: scan.finish() });
            }
        }
    }

    /// None if it turns out to be the object around the list.
    fn read_value(&mut self) -> io::Result<Option<Record>> {
        let (mut scan, line) = (Scan::default(), self.line);
        if self.scan(&mut scan, if self.is_in_list { &[] } else { self.wrappers })? {
            (self.is_in_list, self.is_wrapped) = (true, true);
            return Ok(None);
        }
        self.count += 1;
        // A record that the end of the file cut is reported once.
        self.is_in_list &= scan.depth == 0 || !self.text.fill_buf()?.is_empty();
        Ok(Some(Record { place: format!("record {} (line {line})", self.count), bytes: scan.finish() }))
    }

    /// Reads to the end of a value. True if it stopped earlier, at a list under one of the keys.
    fn scan(&mut self, scan: &mut Scan, keys: &[&str]) -> io::Result<bool> {
        loop {
            let buffer = self.text.fill_buf()?;
            let (mut used, mut step) = (0, if buffer.is_empty() { Step::EndAfter } else { Step::Go });
            while step == Step::Go && used < buffer.len() {
                if scan.is_in_string && !scan.is_escaped {
                    used += memchr::memchr3(b'"', b'\\', b'\n', &buffer[used..]).unwrap_or(buffer.len() - used - 1);
                }
                step = scan.step(buffer[used]);
                used += usize::from(step != Step::EndBefore);
            }
            scan.keep(&buffer[..used]);
            self.line += memchr::memchr_iter(b'\n', &buffer[..used]).count();
            self.text.consume(used);
            match step {
                Step::OpenList if scan.is_under(keys) => return Ok(true),
                Step::EndBefore | Step::EndAfter => return Ok(false),
                _ => {}
            }
        }
    }
}

/// Parses one record. The error names the field.
pub fn parse<T: DeserializeOwned>(bytes: &[u8]) -> Result<T> {
    let text = std::str::from_utf8(bytes).map_err(|_| Error::Invalid(NOT_UTF8.into()))?;
    serde_json::from_str(text).or_else(|_| {
        let mended = text::whole_characters(text);
        let mut json = serde_json::Deserializer::from_str(&mended);
        let value = serde_path_to_error::deserialize(&mut json)
            .map_err(|error| Error::Invalid(cause(&error, error.inner())))?;
        json.end().map(|()| value).map_err(|error| Error::Invalid(cause(&error, &error)))
    })
}

/// Without the parser's position, which counts from the record and not from the file.
fn cause(error: &impl ToString, json: &serde_json::Error) -> String {
    let cause = error.to_string().replace(&format!(" at line {} column {}", json.line(), json.column()), "");
    match json.classify() {
        serde_json::error::Category::Data => cause,
        serde_json::error::Category::Eof => "the record is cut short".into(),
        _ => format!("it is not valid JSON: {}", cause.trim_start_matches("?: ")),
    }
}

#[cfg(test)]
mod tests;
