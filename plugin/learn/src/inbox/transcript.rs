//! Turns from the host's own records, without what was captured live or forgotten.

use causeway_core::{
    Access, Caller, Message, Result, Role,
    text::{MASK, Secrets},
};
use causeway_store::{Admission, WholeReader};
use jiff::SignedDuration;

use super::{Captured, Inbox, Turn, backdrop::Backdrop, store_new};
use crate::admit::{Earlier, messages_of, on_record};

const TRANSCRIPT: &str = "transcript";
/// A host stamps a prompt when it arrives and again when its run starts, which can be after a queue.
const CLOCK_GAP: SignedDuration = SignedDuration::from_mins(30);

struct Recorded {
    messages: Vec<Message>,
    /// The same messages with less masked, as a process or a version that missed a secret knew them. Never stored.
    other_forms: Vec<Vec<Message>>,
}

/// What is neither stored nor forgotten. A host shortens the tool output that it writes down, so that is known by its prompt.
fn unknown(whole: &WholeReader, turns: &[Recorded], admission: Admission) -> Result<Vec<Message>> {
    let mut new = Vec::new();
    for turn in turns {
        let mut is_prompt_known = None;
        for (place, message) in turn.messages.iter().enumerate() {
            let mut is_known = false;
            for form in [message].into_iter().chain(turn.other_forms.iter().filter_map(|form| form.get(place))) {
                is_known = is_known || whole.knows(form, admission)?;
            }
            let is_covered = *is_prompt_known.get_or_insert(is_known) && message.role == Role::Tool;
            new.extend((!is_known && !is_covered).then(|| message.clone()));
        }
    }
    Ok(new)
}

impl Inbox {
    fn recorded(&self, caller: &Caller, turn: &Turn, backdrop: &Backdrop, secrets: &mut Secrets) -> Recorded {
        let (config, last_words) = (&self.store.config, &backdrop.last_words);
        // What a forget erased is known only to the process that ran it, and only for a while.
        let is_left_out = turn.forgets || caller.access != Access::Write;
        let kept = || if is_left_out { Vec::new() } else { on_record(turn.drafts.clone()) };
        let messages = self.turn_of(caller, TRANSCRIPT, turn, kept(), backdrop, secrets);
        let form = |earlier: Option<Earlier>| messages_of(config, caller, TRANSCRIPT, &turn.run, earlier, kept());
        let other_forms = match messages.iter().any(|message| message.text.contains(MASK)) {
            true => vec![form(Some((last_words, &mut Secrets::default()))), form(None)],
            false => Vec::new(),
        };
        Recorded { messages, other_forms }
    }

    /// `secrets` are those of the transcript so far. A turn whose caller may not write is read only for them.
    pub fn capture_transcript(
        &self,
        turns: Vec<(Caller, Turn)>,
        secrets: &mut Secrets,
        dry_run: bool,
    ) -> Result<Captured> {
        let admission = Admission { twin_within: Some(CLOCK_GAP), ..Admission::default() };
        let first = turns
            .iter()
            .filter(|(caller, _)| caller.access == Access::Write)
            .find_map(|(caller, turn)| Some((caller, turn.drafts.first()?.time)));
        let mut backdrop =
            first.map(|(caller, time)| self.backdrop(&caller.origin, &caller.session, time)).unwrap_or_default();
        let admit = |(caller, turn): (Caller, Turn)| {
            let recorded = self.recorded(&caller, &turn, &backdrop, secrets);
            backdrop.extend(&recorded.messages);
            recorded
        };
        let turns: Vec<_> = turns.into_iter().map(admit).collect();
        let captured = match dry_run {
            true => self.store.read_whole(|whole| unknown(whole, &turns, admission))?,
            false => {
                self.store
                    .write_whole(|whole| store_new(whole, &unknown(whole, &turns, admission)?, admission))?
                    .captured
            }
        };
        let count: usize = turns.iter().map(|turn| turn.messages.len()).sum();
        Ok(Captured { duplicates: count - captured.len(), captured })
    }
}
