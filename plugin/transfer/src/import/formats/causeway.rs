//! Our own export.

use std::collections::{BTreeMap, BTreeSet};

use causeway_core::{Error, Result};
use causeway_wire::{RecordKind, Skip};

use super::super::{Importer, input::Input, intake::Intake};
use crate::export::{ExportRecord, VERSION};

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
        // A summary is whole only once its links have been read. A state is in its message, and its links are derived.
        let (mut tombstones, mut summaries, mut states) = (Vec::new(), BTreeMap::new(), BTreeSet::new());
        let is_whole = intake.each_record(input, &[], |intake, record: serde_json::Value| {
            if record["type"] == "causeway" {
                newer = record["version"].as_u64().filter(|&version| version > VERSION.into());
            }
            if newer.is_some() {
                return Ok(());
            }
            let record = serde_json::from_value(record).map_err(|error| Error::Invalid(error.to_string()))?;
            if !tombstones.is_empty() && !matches!(record, ExportRecord::Forgotten(_)) {
                intake.restore_tombstones(std::mem::take(&mut tombstones))?;
            }
            match record {
                ExportRecord::Causeway { exported, .. } => {
                    (is_merging, has_header, has_end) = (intake.begin_restore(exported)?, true, false)
                }
                ExportRecord::Forgotten(tombstone) => tombstones.push(tombstone),
                ExportRecord::Message { message, last_used, vetoes, pending } => {
                    intake.restore_message(message.try_into()?, last_used, vetoes, pending)?
                }
                ExportRecord::Fact { fact, .. } if fact.kind == RecordKind::State => _ = states.insert(fact.id),
                ExportRecord::Fact { fact, pending } => match fact.summary() {
                    Some(summary) => _ = summaries.insert(summary.id, (summary, pending)),
                    None => intake.restore_fact((*fact).try_into()?, pending, is_merging)?,
                },
                ExportRecord::Link(link) if states.contains(&link.from) || states.contains(&link.to) => {
                    intake.imported.links += usize::from(!is_merging)
                }
                ExportRecord::Link(link) => match summaries.get_mut(&link.from) {
                    Some((summary, _)) => summary.covers.push(link.to),
                    None => intake.restore_link(link.try_into()?)?,
                },
                ExportRecord::Ledger { key, value } => intake.restore_entry(key, value)?,
                ExportRecord::End(_) => has_end = intake.end_restore().map(|()| true)?,
                ExportRecord::Unknown => intake.skip(Skip::NotProse, 1),
            }
            Ok(())
        })?;
        intake.restore_tombstones(tombstones)?;
        // One that was cut short may lack some of its links.
        for (summary, pending) in summaries.into_values().filter(|_| has_end && is_whole) {
            intake.restore_summary(summary, pending)?;
        }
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
