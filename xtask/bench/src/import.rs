//! The memory that it takes to import a ChatGPT export of a gigabyte.

use std::{
    fs::File,
    io::{BufWriter, Seek, Write},
};

use anyhow::Result;
use serde_json::{Map, json};

use crate::{
    apart,
    history::{History, lifetime},
    systems::Causeway,
};

const BYTES: u64 = 1 << 30;
const MESSAGES_A_CHAT: usize = 40;
/// Most of a real export is not prose, but search results, tool output and the like.
const METADATA_BYTES: usize = 3000;

pub fn measure(histories: &[History]) -> Result<()> {
    let folder = tempfile::tempdir()?;
    let path = folder.path().join("conversations.json");
    let (mut file, mut messages, mut separator) = (BufWriter::new(File::create(&path)?), lifetime(histories), "[");
    while file.stream_position()? < BYTES {
        let (mut mapping, mut last) = (Map::new(), None);
        for (said, role) in messages.by_ref().take(MESSAGES_A_CHAT).zip(["user", "assistant"].iter().cycle()) {
            let message = json!({
                "author": {"role": role},
                "create_time": said.time.as_second(),
                "content": {"content_type": "text", "parts": [said.text]},
                "metadata": {"search_results": "x".repeat(METADATA_BYTES)},
            });
            mapping.insert(said.id.clone(), json!({"parent": last.replace(said.id), "message": message}));
        }
        write!(
            file,
            "{}{}",
            std::mem::replace(&mut separator, ","),
            json!({"id": last, "current_node": last, "mapping": mapping})
        )?;
    }
    file.write_all(b"]").and_then(|()| file.flush())?;

    let mut settings = Causeway::settings("english");
    settings["path"] = json!(folder.path().join("brain.db"));
    let cost = apart::run(&settings, &[("import", json!({"paths": [path]}))])?;
    println!(
        "A 1 GB export gave {} messages in {:.0?}, with a peak of {:.0} MB.\n",
        cost.reply["added"], cost.first_reply, cost.peak_mb
    );
    Ok(())
}
