//! Text files that people edit.

use std::{fs, io::Read, path::Path};

use causeway_core::{AtPath, Error, Result};

const LONGEST_NOTE: u64 = 16 << 20;

pub fn read_note(path: &Path) -> Result<String> {
    let (file, mut note) = (fs::File::open(path).at(path)?, String::new());
    if file.metadata().at(path)?.len() > LONGEST_NOTE {
        return Err(Error::TooLarge { what: path.display().to_string(), limit: format!("{} MB", LONGEST_NOTE >> 20) });
    }
    let mut decoder = encoding_rs_io::DecodeReaderBytesBuilder::new().strip_bom(true).build(file);
    decoder.read_to_string(&mut note).at(path).map(|_| note)
}
