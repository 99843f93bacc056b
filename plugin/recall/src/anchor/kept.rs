//! Earlier anchors, for as long as the model still sees their turns.
//!
//! A provider caches a history only if it never changes, so a host that drops each anchor after its turn is given
//! it back, byte for byte. Where the model has an anchor, its lines are not sent again.

use std::{collections::BTreeMap, sync::Arc, time::Instant};

use causeway_core::{Caller, FactId, MessageId, Result, Scope, digest, text};
use causeway_store::{Chat, KeptAnchor};
use jiff::{SignedDuration, Timestamp};
use parking_lot::Mutex;

use super::{Anchors, lines::Line};

/// The width of one conversation's anchors, at most. Reading them from the cache then costs about as much as
/// the miss that dropping them causes.
const MOST_WIDTH: usize = 96_000;
/// Anchors may take an eighth of the model's window, and a token is about four characters.
const WIDTH_PER_TOKEN: f32 = 0.5;
/// Past the limit, only this part of it is kept, so that the next miss is far off.
const LEFT_AFTER_DROP: usize = 4;
/// What an anchor counts as, however short.
const LEAST_WIDTH: usize = 200;
const MOST_CONVERSATIONS: usize = 200;
/// The characters by which a prompt is known again.
const KNOWN_BY: usize = 200;
/// A chat service stamps a prompt by its own clock.
const CLOCK_SKEW: SignedDuration = SignedDuration::from_mins(2);

/// A prompt in the history that the host shows. Hosts give them no ids, so it is known by its words and its time.
#[derive(Clone, Debug, Default)]
pub struct PastPrompt {
    /// The user's own.
    pub words: String,
    pub said: Option<Timestamp>,
    /// When the reply before it, and its own, were begun.
    pub after: Option<Timestamp>,
    pub before: Option<Timestamp>,
    /// Whether the model sees it with its anchor.
    pub has_anchor: bool,
    /// True also where that is not sure.
    pub may_have_anchor: bool,
}

/// A conversation whose anchors stay before the model.
#[derive(Clone, Debug, Default)]
pub struct Conversation {
    pub past: Vec<PastPrompt>,
    /// Names the thread that a runtime keeps for itself. Empty for the host's own history.
    pub thread: String,
    /// The run that this prompt starts, and the user's own words in it.
    pub run: String,
    pub words: String,
    /// Whatever the host needs to lay this turn out again as it is now.
    pub layout: String,
    /// The model's context window, in tokens.
    pub window: Option<f32>,
}

/// What went before an earlier prompt.
#[derive(Clone, Debug, Default)]
pub struct Replayed {
    pub text: String,
    pub layout: String,
}

/// What the model has from a conversation's earlier anchors.
#[derive(Clone, Default)]
pub(super) struct Held {
    text: String,
    /// Whether each fact held when the model last heard of it.
    pub beliefs: BTreeMap<FactId, bool>,
    /// The id and width of each anchor whose turn is still in the history, oldest first.
    present: Vec<(i64, usize)>,
    gone: Vec<i64>,
}

impl Held {
    pub fn has(&self, line: &str) -> bool {
        memchr::memmem::find(self.text.as_bytes(), format!("{line}\n").as_bytes()).is_some()
    }
}

struct Change {
    conversation: i64,
    dropped: Vec<i64>,
    added: Option<(KeptAnchor, MessageId, Vec<MessageId>)>,
}

/// A turn does not wait for the disk.
#[derive(Default)]
pub(crate) struct UnsavedAnchors {
    /// Each stays here until it is written.
    changes: Mutex<Vec<Arc<Change>>>,
    saving: Mutex<()>,
}

/// The audience is part of it, since senders can share a session.
fn conversation_id(scope: &Scope, session: &str, thread: &str) -> i64 {
    digest(&[&scope.agent, &scope.audience.to_string(), session, thread])
}

fn prompt_id(words: &str) -> i64 {
    digest(&[&text::mask(text::head(words, KNOWN_BY))])
}

fn width(anchor: &KeptAnchor) -> usize {
    (text::width(&anchor.text) + anchor.layout.len()).max(LEAST_WIDTH)
}

/// Takes out each prompt's anchor. Those that are left belong to turns that the history has lost.
fn match_up(anchors: &mut Vec<KeptAnchor>, past: &[PastPrompt]) -> Vec<Option<KeptAnchor>> {
    let take = |prompt: &PastPrompt| {
        let earliest = prompt.after.or(prompt.said.and_then(|said| said.checked_sub(CLOCK_SKEW).ok()));
        let times = earliest.unwrap_or(Timestamp::MIN)..=prompt.before.unwrap_or(Timestamp::MAX);
        let id = std::cell::LazyCell::new(|| prompt_id(&prompt.words));
        let place = anchors.iter().position(|anchor| times.contains(&anchor.time) && anchor.prompt == *id)?;
        Some(anchors.remove(place))
    };
    past.iter().map(take).collect()
}

/// How many of the oldest must go.
fn excess(widths: &[usize], most: usize) -> usize {
    if widths.iter().sum::<usize>() <= most {
        return 0;
    }
    let mut kept = 0;
    let fits = |width: &&usize| {
        kept += **width;
        kept <= most / LEFT_AFTER_DROP
    };
    widths.len() - widths.iter().rev().take_while(fits).count().max(1)
}

impl Anchors {
    /// For each prompt, what went before it, if that was for the caller's audience. It never fails, and never
    /// outlasts the deadline.
    pub fn replay(self: &Arc<Self>, caller: &Caller, past: Vec<PastPrompt>) -> Vec<Option<Replayed>> {
        let Some(scope) =
            caller.reads(&self.finder.store.config).ok().filter(|_| self.finder.store.config.anchor.max_chars > 0)
        else {
            return Vec::new();
        };
        let (chat, session) = (Chat::of(&caller.origin, &caller.session), caller.session.clone());
        let found = self.by(Instant::now() + self.deadline(), move |own| {
            if own.finder.store.read_whole(|whole| whole.is_paused(&chat))? {
                return Ok(Vec::new());
            }
            Ok(match_up(&mut own.anchors(conversation_id(&scope, &session, ""))?, &past))
        });
        let replayed = |anchor: KeptAnchor| Replayed { text: anchor.text, layout: anchor.layout };
        found.unwrap_or_default().into_iter().map(|anchor| anchor.map(replayed)).collect()
    }

    /// Those on disk, with the changes that still wait for it.
    fn anchors(&self, conversation: i64) -> Result<Vec<KeptAnchor>> {
        let changes = self.unsaved.changes.lock().clone();
        self.finder.store.read_whole(|whole| {
            let mut anchors = whole.anchors(conversation)?;
            for change in changes.iter().filter(|change| change.conversation == conversation) {
                anchors.retain(|anchor| !change.dropped.contains(&anchor.id));
                if let Some((added, turn, sources)) = &change.added
                    && anchors.iter().all(|anchor| anchor.id != added.id)
                    && whole.are_present(*turn, sources)?
                {
                    anchors.push(added.clone());
                }
            }
            Ok(anchors)
        })
    }

    pub(super) fn held(&self, scope: &Scope, session: &str, conversation: &Conversation) -> Result<Held> {
        let mut anchors = self.anchors(conversation_id(scope, session, &conversation.thread))?;
        let mut held = Held::default();
        for (prompt, anchor) in conversation.past.iter().zip(match_up(&mut anchors, &conversation.past)) {
            let Some(anchor) = anchor else { continue };
            held.present.push((anchor.id, width(&anchor)));
            if prompt.has_anchor {
                held.text.push_str(&anchor.text);
            }
            if prompt.may_have_anchor {
                held.beliefs.extend(anchor.beliefs);
            }
        }
        Ok(Held { gone: anchors.iter().map(|anchor| anchor.id).collect(), ..held })
    }

    /// Keeps what goes before this prompt, and lets go of what is no longer needed.
    pub(super) fn keep(
        &self,
        caller: &Caller,
        conversation: &Conversation,
        held: Held,
        given: (&str, &[Line]),
        now: Timestamp,
    ) {
        let (Held { mut present, gone: mut dropped, .. }, (text, lines)) = (held, given);
        let anchor = KeptAnchor {
            id: fastrand::i64(0..),
            time: now,
            prompt: prompt_id(&conversation.words),
            beliefs: lines.iter().flat_map(|line| line.beliefs.iter().copied()).collect(),
            layout: text::mask(&conversation.layout).into_owned(),
            text: text.to_owned(),
        };
        let added = Some(anchor).filter(|anchor| !(anchor.text.is_empty() && anchor.layout.is_empty())).map(|anchor| {
            present.push((anchor.id, width(&anchor)));
            let sources = lines.iter().flat_map(|line| line.sources.iter().copied()).collect();
            (anchor, caller.turn(&conversation.run), sources)
        });
        let most = conversation.window.map_or(MOST_WIDTH, |tokens| MOST_WIDTH.min((tokens * WIDTH_PER_TOKEN) as usize));
        let (ids, widths): (Vec<_>, Vec<_>) = present.into_iter().unzip();
        dropped.extend(&ids[..excess(&widths, most)]);
        if added.is_some() || !dropped.is_empty() {
            let conversation =
                conversation_id(&self.finder.store.config.scope(&caller.origin), &caller.session, &conversation.thread);
            self.unsaved.changes.lock().push(Change { conversation, dropped, added }.into());
            self.finder.store.wake();
        }
    }

    pub(super) fn save_anchors(&self) -> Result<()> {
        let unsaved = &self.unsaved;
        let _saving = unsaved.saving.lock();
        let changes = unsaved.changes.lock().clone();
        if changes.is_empty() {
            return Ok(());
        }
        let saved = self.finder.store.write_whole(|whole| {
            for Change { conversation, dropped, added } in changes.iter().map(Arc::as_ref) {
                whole.delete_anchors(dropped)?;
                added
                    .iter()
                    .try_for_each(|(anchor, turn, sources)| whole.put_anchor(*conversation, anchor, *turn, sources))?;
            }
            whole.trim_conversations(MOST_CONVERSATIONS)
        });
        unsaved.changes.lock().drain(..changes.len());
        saved
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn anchors_are_dropped_many_at_a_time_and_never_the_newest() {
        assert_eq!(excess(&[100; 8], 800), 0);
        assert_eq!(excess(&[100; 9], 800), 7);
        assert_eq!(excess(&[100, 900], 800), 1);
    }
}
