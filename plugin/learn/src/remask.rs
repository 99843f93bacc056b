//! Masks the secrets that an earlier version stored. A migration asks for it.

use std::collections::HashMap;

use causeway_core::{
    Author, Operation, Origin, Result,
    text::{self, Secrets},
};
use causeway_store::WholeWriter;

use crate::{bury::SCRUB_DUE, reconcile::reconcile};

pub const MASK_DUE: &str = "mask-due";
/// Enough of a message's end to tell whether it asks for a secret.
const ENDING: usize = 1000;

pub fn remask(whole: &WholeWriter) -> Result<()> {
    let mut sessions = HashMap::<(Origin, String), (String, Secrets)>::new();
    for turn in whole.turns()? {
        let mut messages = whole.turn(turn)?;
        let mut texts: Vec<_> = messages.iter().map(|message| message.text.clone()).collect();
        let (Some(first), Some(last)) = (messages.first(), texts.last()) else { continue };
        let ending = text::tail(last, ENDING).to_owned();
        let (before, earlier) = sessions.entry((first.origin.clone(), first.session.clone())).or_default();
        let secrets = earlier.mask(&std::mem::replace(before, ending), texts.iter_mut());
        for (message, masked) in messages.iter_mut().zip(texts).filter(|(message, masked)| message.text != *masked) {
            message.text = masked;
            whole.rewrite_message(message)?;
            let operation = Operation::Mask { message: message.id, secrets: secrets.iter().cloned().collect() };
            reconcile(&whole.writer(&whole.scope_of(message)), Author::Upgrade, operation)?;
            whole.put_entry(SCRUB_DUE, &true)?;
        }
    }
    whole.delete_entry(MASK_DUE)
}
