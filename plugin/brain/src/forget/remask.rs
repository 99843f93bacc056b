//! Masks the secrets that an earlier version stored. A migration asks for it.

use std::collections::{BTreeSet, HashMap};

use serde_json::Value;

use super::SCRUB_DUE;
use crate::{Error, Message, Origin, Result, store::Db, text};

pub(super) const MASK_DUE: &str = "mask-due";
/// Enough of a message's end to tell whether it asks for a secret.
const ENDING: usize = 1000;

fn cover(value: &mut Value, secrets: &[&String]) {
    match value {
        Value::String(words) => secrets.iter().for_each(|secret| *words = words.replace(*secret, text::MASK)),
        Value::Array(items) => items.iter_mut().for_each(|item| cover(item, secrets)),
        Value::Object(fields) => {
            let worded = fields.iter_mut().filter(|(name, _)| !["kind", "when"].contains(&name.as_str()));
            worded.for_each(|(_, field)| cover(field, secrets));
        }
        _ => {}
    }
}

fn rewrite(db: &Db, message: &Message, secrets: &BTreeSet<String>) -> Result<()> {
    db.rewrite_message(message)?;
    let mut secrets = Vec::from_iter(secrets);
    secrets.sort_by_key(|secret| std::cmp::Reverse(secret.len()));
    for id in db.facts_citing(message.id)? {
        let Some(mut fact) = db.fact(id, None)? else { continue };
        let mut fields = serde_json::json!(fact.statement);
        cover(&mut fields, &secrets);
        fact.statement = serde_json::from_value(fields).map_err(|error| Error::Internal(error.to_string()))?;
        db.put_fact(&fact)?;
    }
    db.put_entry(SCRUB_DUE, &true)
}

pub(super) fn remask(db: &Db) -> Result<()> {
    let mut endings = HashMap::<(Origin, String), String>::new();
    for turn in db.turns()? {
        let mut messages = db.turn(turn)?;
        let mut texts: Vec<_> = messages.iter().map(|message| message.text.clone()).collect();
        let (Some(first), Some(last)) = (messages.first(), texts.last()) else { continue };
        let ending = text::tail(last, ENDING).to_owned();
        let before = endings.insert((first.origin.clone(), first.session.clone()), ending).unwrap_or_default();
        let secrets = text::mask_together(&before, texts.iter_mut());
        for (message, masked) in messages.iter_mut().zip(texts).filter(|(message, masked)| message.text != *masked) {
            message.text = masked;
            rewrite(db, message, &secrets)?;
        }
    }
    db.delete_entry(MASK_DUE)
}
