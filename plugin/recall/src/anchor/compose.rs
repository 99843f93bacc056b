//! Chooses what goes into an anchor, and in which section.

use std::{collections::BTreeSet, ops::Range, sync::Arc};

use causeway_core::{
    Caller, Fact, FactId, MessageId, Result, Tier,
    text::{self, Term},
};
use causeway_store::{Graph, Index, Lookup, Reader};
use causeway_wire::{Anchor, Section};
use jiff::Timestamp;
use rustc_hash::{FxHashMap, FxHashSet};

use super::{
    Prompt,
    kept::Held,
    lines::{Line, Lines, render},
    standing::Standing,
    wording::Wording,
};
use crate::{query::Query, rank::Ranking, relevance::Admitted};

/// The best hits, which bring causes, lessons and more of their conversation with them.
pub(super) const LEADING_HITS: usize = 4;
/// The best answers to a question, which come with the message that they were written from.
const WITH_SOURCE: usize = 6;
/// After so many passages that are too long for what is left, the anchor counts as full.
const MOST_MISFITS: usize = 8;

/// An anchor, with what only the engine needs of it.
#[derive(Default)]
pub(crate) struct Composed {
    /// Empty when there is nothing to say.
    pub text: String,
    pub lines: Vec<Line>,
    /// Those of the lines that are in the text, since the model lacks them.
    pub sent: Vec<Line>,
    /// Whether anything beyond standing rules bears on the prompt.
    pub is_relevant: bool,
    pub unknown_words: Vec<String>,
}

impl From<Composed> for Anchor {
    fn from(Composed { text, lines, is_relevant, .. }: Composed) -> Self {
        Self { text, standing: String::new(), lines: lines.into_iter().map(Into::into).collect(), is_relevant }
    }
}

pub(super) struct Composer<'a> {
    pub reader: &'a Reader<'a>,
    pub index: &'a Index,
    pub graph: &'a Graph,
    pub query: &'a Query,
    pub known: &'a Known,
    pub wording: Wording<'a>,
    pub page: Lines,
    pub shown: FxHashSet<FactId>,
    /// The facts that have earned a line, shown yet or not.
    pub admitted: FxHashSet<FactId>,
    /// The best part of each message that has earned a line.
    pub passages: FxHashMap<MessageId, Range<usize>>,
    pub messages: FxHashSet<MessageId>,
    /// Messages as they read, so that a double is shown once.
    pub said: FxHashSet<String>,
    /// How many facts are shown with their quotes.
    pub quoted: usize,
    caller: &'a Caller,
    history: &'a str,
    wanted: BTreeSet<Term>,
}

/// What the model has before it is given the anchor.
#[derive(Clone, Default)]
pub(super) struct Known {
    /// The facts that are in its system prompt.
    pub standing: Vec<FactId>,
    /// The standing facts that cannot go there.
    pub due: Vec<Arc<Fact>>,
    pub held: Held,
}

impl Known {
    pub fn of(standing: &Standing, held: Held) -> Self {
        Self { standing: standing.rules.iter().map(|(id, _)| *id).collect(), due: standing.due.clone(), held }
    }
}

pub(super) fn compose(
    reader: &Reader,
    caller: &Caller,
    (prompt, query): (&Prompt, &Query),
    known: &Known,
    ranking: Ranking,
    now: Timestamp,
) -> Result<Composed> {
    // A greeting gets its rules without waiting for the index to load.
    let (index, empty) = ((!query.is_filler).then(|| reader.index()).transpose()?, Index::default());
    let (graph, hits) = (reader.graph()?, ranking.admitted(query));
    let mut composer = Composer {
        reader,
        index: index.as_ref().map_or(&empty, |index| index),
        graph: &graph,
        query,
        known,
        wording: Wording { reader, graph: &graph, now },
        page: Lines::new(reader.config.anchor.max_chars),
        shown: FxHashSet::default(),
        admitted: hits.iter().filter_map(|admitted| admitted.hit.fact).collect(),
        passages: hits
            .iter()
            .filter(|one| one.hit.fact.is_none())
            .map(|one| (one.hit.id, one.hit.range.clone()))
            .collect(),
        messages: FxHashSet::default(),
        said: FxHashSet::default(),
        quoted: 0,
        caller,
        history: &prompt.history,
        wanted: query.gist(),
    };
    composer.add_updates();
    // However small the budget, rules leave half of it to the answer.
    let kept = if hits.is_empty() && query.listing.is_none() { 0 } else { composer.page.room() / 2 };
    composer.add_standing(Tier::Health, kept);
    let unasked = composer.page.lines.len();
    composer.add_listing(!hits.is_empty())?;
    composer.add_hits(&hits)?;
    composer.add_entities();
    composer.add_period_beside()?;
    let bears = |admitted: &Admitted| admitted.hit.fact.is_some() || !composer.is_unsaid(admitted.hit.id);
    let is_relevant = composer.page.lines.len() > unasked || hits.iter().any(bears);
    composer.add_standing(Tier::Taste, 0);

    let lines = composer.page.into_lines();
    // A line that the model has still takes its room, or each repeat of a question would bring up worse matches.
    let is_new = |line: &&Line| line.section == Section::Updates || !known.held.has(&line.text);
    let sent: Vec<_> = lines.iter().filter(is_new).cloned().collect();
    Ok(Composed { text: render(&sent), lines, sent, is_relevant, unknown_words: ranking.unknown })
}

impl<'a> Composer<'a> {
    pub fn shared(&self, words: &str) -> usize {
        text::gist(words).intersection(&self.wanted).count()
    }

    pub fn may_show(&self, fact: &Fact) -> bool {
        fact.is_committed() && fact.applies_in(&self.caller.projects)
    }

    pub fn is_in_history(&self, words: &str) -> bool {
        memchr::memmem::find(self.history.as_bytes(), words.trim().as_bytes()).is_some()
    }

    /// Whether no fact of a message has a line.
    fn is_unsaid(&self, message: MessageId) -> bool {
        self.graph.under(&Lookup::Message(message)).all(|fact| !self.shown.contains(&fact.id))
    }

    pub fn add(
        &mut self,
        section: Section,
        text: String,
        facts: &[&Arc<Fact>],
        message: Option<MessageId>,
        order: i64,
    ) -> bool {
        let fits = self.page.room_in(section) >= text::width(&text)
            && self.page.add(self.wording.line(section, text, facts, message, order));
        self.shown.extend(facts.iter().filter(|_| fits).map(|fact| fact.id));
        fits
    }

    /// Whatever the prompt, the model must not go on believing what it was once shown.
    fn add_updates(&mut self) {
        let graph = self.graph;
        for (fact, &was_current) in self.known.held.beliefs.iter().filter_map(|(&id, was)| Some((graph.get(id)?, was)))
        {
            if fact.holds_on(self.wording.today()) != was_current {
                let text = self.wording.quoted(fact) + if was_current { "" } else { " [holds again]" };
                self.add(Section::Updates, text, &[fact], None, fact.last_said().as_millisecond());
            }
        }
    }

    /// The standing facts down to a tier, as far as they leave some room.
    fn add_standing(&mut self, lowest: Tier, kept: usize) {
        for fact in self.known.due.iter().filter(|fact| fact.tier().is_some_and(|tier| tier <= lowest)) {
            let line = self.wording.standing(fact);
            if !self.shown.contains(&fact.id) && self.page.room_in(line.section) >= kept + text::width(&line.text) {
                self.shown.extend(self.page.add(line).then_some(fact.id));
            }
        }
    }

    fn add_hits(&mut self, hits: &[Admitted]) -> Result<()> {
        let (graph, query) = (self.graph, self.query);
        let facts_of = |admitted: &Admitted| {
            let own = admitted.hit.fact;
            graph
                .under(&Lookup::Message(admitted.hit.id))
                .filter(move |fact| own.map_or(!fact.is_written(), |id| id == fact.id))
        };
        let sure = hits.iter().take(LEADING_HITS).filter(|admitted| admitted.is_sure);
        let mut leading: Vec<_> = sure.flat_map(facts_of).filter(|fact| self.may_show(fact)).collect();
        leading.sort_by_cached_key(|fact| std::cmp::Reverse(self.shared(fact.outcome())));
        let is_explained = self.add_chains(&leading);
        if !query.asks_why && !query.asks_when {
            self.add_hunches(&leading);
        }
        if query.asks_reply {
            self.add_reply_asked_for(hits)?;
        }
        let mut misfits = 0;
        for (place, admitted) in hits.iter().enumerate() {
            misfits += usize::from(admitted.hit.fact.is_none() && admitted.hit.range.len() > self.page.room());
            match admitted.hit.fact.and_then(|id| graph.get(id)) {
                _ if misfits > MOST_MISFITS || !self.page.has_room_for_cut(Section::Evidence) => break,
                Some(fact) if query.is_question && place < WITH_SOURCE => {
                    self.add_source(fact).map(|()| self.add_found(fact))?
                }
                Some(fact) => self.add_found(fact),
                None => self.add_hit(admitted, place)?,
            }
            // Where nobody linked a reason, it was most often given just before or after.
            if query.asks_why && !is_explained && admitted.is_sure && place < 2 {
                self.add_neighbours(admitted)?;
            }
        }
        Ok(())
    }
}
