//! Our own export.

use crate::{
    Error, Result,
    export::{Record, VERSION},
    import::{Importer, Input, Intake, Skip},
};

pub struct Causeway;

impl Importer for Causeway {
    fn name(&self) -> &'static str {
        "causeway"
    }

    fn recognises(&self, input: &Input) -> bool {
        let has_message = input.has_pair("type", "message")
            && input.has_key("origin")
            && input.has_key("turn")
            && input.has_key("trusted");
        input.has_pair("type", "causeway") || has_message
    }

    fn read(&self, input: Input, intake: &mut Intake) -> Result<()> {
        let (mut is_merging, mut has_header, mut has_end, mut newer) = (true, false, false, None);
        let mut tombstones = Vec::new();
        let is_whole = intake.each_record(input, &[], |intake, record: serde_json::Value| {
            if record["type"] == "causeway" {
                newer = record["version"].as_u64().filter(|&version| version > VERSION.into());
            }
            if newer.is_some() {
                return Ok(());
            }
            let record = serde_json::from_value(record).map_err(|error| Error::Invalid(error.to_string()))?;
            if !tombstones.is_empty() && !matches!(record, Record::Forgotten(_)) {
                intake.restore_tombstones(std::mem::take(&mut tombstones))?;
            }
            match record {
                Record::Causeway { exported, .. } => {
                    (is_merging, has_header, has_end) = (intake.begin_restore(exported)?, true, false)
                }
                Record::Forgotten(tombstone) => tombstones.push(tombstone),
                Record::Message { message, last_used, pending } => {
                    intake.restore_message(message, last_used, pending)?
                }
                Record::Fact { fact, pending } => intake.restore_fact(fact, pending, is_merging)?,
                Record::Link(link) => intake.restore_link(link)?,
                Record::Ledger { key, value } => intake.restore_entry(key, value)?,
                Record::End(_) => has_end = intake.end_restore().map(|()| true)?,
                Record::Unknown => intake.skip(Skip::NotProse, 1),
            }
            Ok(())
        })?;
        intake.restore_tombstones(tombstones)?;
        match newer {
            Some(version) => Err(Error::Invalid(format!(
                "this export is of version {version}, and this Causeway reads up to {VERSION}: upgrade it"
            ))),
            None if is_whole && has_header && !has_end => {
                Err(Error::Invalid("the export has no end record, so it was cut short".into()))
            }
            None => Ok(()),
        }
    }
}
