//! The steps of review one at a time, for a person or a model that Causeway cannot call.

use std::collections::BTreeSet;

use causeway_core::{Author, Caller, Error, Fact, Message, Moment, Result, Scope, Status, Verdict};
use causeway_recall::present_all;
use causeway_store::{Queued, Stage, WholeReader};
use causeway_wire::{ApplyReply, Committed, ListWaiting, Listing, Reviewed, Waiting};

use super::{
    Review,
    checks::Checks,
    job::{FULL, JobContent, Size, pack, unjudged},
    labels::Labels,
    lease::commit_in_order,
    reply::Reply,
};
use crate::extraction::extract_all;

/// Facts in one transaction, so that a live turn never waits long for the lock.
const PER_TRANSACTION: usize = 64;

fn is_uncommitted(fact: &Fact) -> bool {
    match fact.verdict {
        _ if fact.is_current() && fact.grounds.closed.is_some() => true,
        Some(Verdict::Approved) => fact.status == Status::Candidate,
        Some(Verdict::Rejected) => fact.status != Status::Rejected,
        None => false,
    }
}

impl Review {
    /// The caller's messages that wait for review, oldest first.
    fn queue(&self, whole: &WholeReader, scope: &Scope, since: Option<Moment>) -> Result<Vec<Queued>> {
        let (reader, mut own) = (whole.reader(scope), Vec::new());
        for queued in self.waiting_since(whole, Stage::Review, since)? {
            own.extend(reader.has_message(queued.message)?.then_some(queued));
        }
        Ok(own)
    }

    /// With no limit, it lists one job.
    pub fn list(&self, caller: &Caller, &ListWaiting { since, limit }: &ListWaiting) -> Result<Listing> {
        caller.administers(&self.store.config)?;
        extract_all(&self.store)?;
        let scope = caller.reads(&self.store.config)?;
        let size = limit.map_or(FULL, |items| Size { items, units: usize::MAX, width: usize::MAX });
        let (waiting, packed) = self.store.read_whole(|whole| {
            let queue = self.queue(whole, &scope, since)?;
            Ok((queue.len(), pack(whole, Stage::Review, &queue, size)?))
        })?;
        let mut content = packed.content.map_or_else(|| JobContent::empty(Stage::Review), |(_, content)| content);
        content.add_known(&self.finder, &scope)?;
        self.store.read(&scope, |reader| {
            let listed =
                reader.messages(content.messages.iter().copied().filter(|id| !content.context.contains(id)))?;
            let with_facts = |message: Message| {
                Ok(Waiting { facts: present_all(reader, &unjudged(reader, message.id)?)?, message: message.into() })
            };
            let prompt = content.prompt(reader, &Labels::starts(reader)?)?;
            Ok(Listing {
                through: listed.last().map(|message| message.id),
                messages: listed.into_iter().map(with_facts).collect::<Result<_>>()?,
                more: waiting.saturating_sub(content.items.len() + packed.idle.len()),
                uncommitted: reader.graph()?.all().filter(|fact| is_uncommitted(fact)).count(),
                system: prompt.system,
                prompt: prompt.text,
            })
        })
    }

    /// The messages of the turns that a listing had, up to that of its last message.
    fn listed(&self, whole: &WholeReader, scope: &Scope, request: &ApplyReply) -> Result<Vec<Message>> {
        let (reader, Some(through)) = (whole.reader(scope), request.through) else { return Ok(Vec::new()) };
        let last = reader
            .message(through)?
            .ok_or_else(|| Error::NotFound(format!("through: there is no message {through}")))?;
        let (mut turns, mut listed) = (BTreeSet::new(), Vec::new());
        let start = reader.turn(last.turn)?.iter().map(|message| message.time).min().unwrap_or(last.time);
        let queue = self.queue(whole, scope, request.since)?;
        for queued in queue
            .iter()
            .filter(|queued| queued.agent == last.origin.agent)
            .take_while(|queued| queued.time <= last.time)
        {
            let Some(message) = reader.message(queued.message)? else { continue };
            if (message.time <= start || message.turn == last.turn) && turns.insert(message.turn) {
                listed.extend(reader.turn(message.turn)?);
            }
            if message.turn == last.turn {
                break;
            }
        }
        Ok(listed)
    }

    /// Puts a reply through the checks and records what passes. No fact's status changes until `review_commit`.
    pub fn apply(&self, caller: &Caller, request: &ApplyReply) -> Result<Reviewed> {
        caller.administers(&self.store.config)?;
        let (reply, scope) = (Reply::parse(&request.reply)?, caller.writes(&self.store.config)?);
        self.store.write_whole(|whole| {
            // A leased job can be of any audience of the agent, and so can its recorded reply.
            let last = request.through.map(|id| whole.message(id)).transpose()?.flatten();
            let scope = last
                .map(|last| whole.scope_of(&last))
                .filter(|other| other.agent == scope.agent)
                .unwrap_or(scope.clone());
            let (writer, mut read) = (&whole.writer(&scope), self.listed(whole, &scope, request)?);
            let Checks { outcome, judged, .. } = Checks::apply(writer, None, read.clone(), &reply)?;
            // Without `through`, a turn is read once a fact of it has a verdict and no other waits for one.
            for id in judged.into_iter().filter(|_| request.through.is_none()) {
                let sources = writer.graph()?.get(id).map(|fact| Vec::from_iter(fact.sources())).unwrap_or_default();
                for message in writer.messages(sources)? {
                    let turn = writer.turn(message.turn)?;
                    let waiting = turn.iter().map(|said| unjudged(writer, said.id)).collect::<Result<Vec<_>>>()?;
                    read.extend(turn.into_iter().filter(|_| waiting.iter().all(Vec::is_empty) || outcome.added > 0));
                }
            }
            read.iter().try_for_each(|message| writer.set_review(message.id, None)).map(|()| outcome)
        })
    }

    /// Acts on the recorded verdicts, in every audience of the caller's agent. `allow_ungated` also
    /// commits the candidates that have none.
    pub fn commit(&self, caller: &Caller, allow_ungated: bool) -> Result<Committed> {
        caller.administers(&self.store.config)?;
        extract_all(&self.store)?;
        let (agent, mut counts) = (caller.writes(&self.store.config)?.agent, Committed::default());
        for scope in self.store.read_whole(|whole| whole.scopes())?.iter().filter(|scope| scope.agent == agent) {
            let is_ungated = |fact: &Fact| fact.status == Status::Candidate && fact.verdict.is_none();
            let mut ready = self.store.read(scope, |reader| {
                let graph = reader.graph()?;
                counts.ungated += graph.all().filter(|fact| !allow_ungated && is_ungated(fact)).count();
                let ready = graph.all().filter(|fact| is_uncommitted(fact) || (allow_ungated && is_ungated(fact)));
                Ok(Vec::from_iter(ready.map(|fact| (fact.verdict != Some(Verdict::Rejected), fact.said(), fact.id))))
            })?;
            ready.sort();
            let author = if allow_ungated { Author::User } else { Author::Model };
            for batch in ready.chunks(PER_TRANSACTION) {
                for status in self.store.write(scope, |writer| {
                    commit_in_order(writer, author, batch.iter().map(|&(.., id)| id).collect())
                })? {
                    *match status {
                        Status::Held => &mut counts.held,
                        Status::Rejected => &mut counts.rejected,
                        _ => &mut counts.committed,
                    } += 1;
                }
            }
        }
        self.store.wake();
        Ok(counts)
    }
}
