//! The steps of review one at a time, for a person or a model that Causeway cannot call.

use causeway_core::{Author, Caller, Fact, Result, Status, Verdict};
use causeway_recall::present_all;
use causeway_store::Stage;
use causeway_wire::{Committed, ListWaiting, Listing, Reviewed, Waiting};

use super::{
    Review,
    checks::Checks,
    job::{JobContent, Labels, may_hold_more, unjudged},
    lease::commit_in_order,
    reply::Reply,
};
use crate::extraction::extract_all;

const USUALLY_LISTED: usize = 20;
/// Facts in one transaction, so that a live turn never waits long for the lock.
const PER_TRANSACTION: usize = 64;

fn is_uncommitted(fact: &Fact) -> bool {
    match fact.verdict {
        Some(Verdict::Approved) => fact.status == Status::Candidate,
        Some(Verdict::Rejected) => fact.status != Status::Rejected,
        None => false,
    }
}

impl Review {
    /// The caller's messages that wait for review.
    pub fn list(&self, caller: &Caller, &ListWaiting { since, limit }: &ListWaiting) -> Result<Listing> {
        caller.administers(&self.store.config)?;
        extract_all(&self.store)?;
        let scope = caller.reads(&self.store.config)?;
        self.store.read_whole(|whole| {
            let reader = &whole.reader(&scope);
            let mut content = JobContent::empty(Stage::Review);
            let (mut messages, mut more) = (Vec::new(), 0);
            for item in self.waiting_since(whole, Stage::Review, since)? {
                let Some(message) = whole.message_at(item)?.filter(|message| reader.sees(&message.origin)) else {
                    continue;
                };
                let facts = unjudged(reader, message.id)?;
                if facts.is_empty() && !may_hold_more(&message) {
                    continue;
                }
                if messages.len() == limit.unwrap_or(USUALLY_LISTED) {
                    more += 1;
                    continue;
                }
                content.add(item, &message, &Vec::from_iter(facts.iter().map(|fact| fact.id)));
                messages.push(Waiting { facts: present_all(reader, &facts)?, message: message.into() });
            }
            content.add_known(reader)?;
            let prompt = content.prompt(reader, Labels::Ids)?;
            let uncommitted = reader.graph()?.all().filter(|fact| is_uncommitted(fact)).count();
            Ok(Listing { messages, more, uncommitted, system: prompt.system, prompt: prompt.text })
        })
    }

    /// Puts verdicts through the checks and records those that pass. No fact's status changes until `review_commit`.
    pub fn apply(&self, caller: &Caller, reply: &str) -> Result<Reviewed> {
        caller.administers(&self.store.config)?;
        let reply = Reply::parse(reply)?;
        self.store.write(&caller.writes(&self.store.config)?, |writer| {
            let Checks { outcome, judged, .. } = Checks::apply(writer, None, reply)?;
            for id in judged {
                let fact = writer.graph()?.require(id)?;
                for message in fact.sources() {
                    if unjudged(writer, message)?.is_empty() {
                        writer.set_unreviewed(message, false)?;
                    }
                }
            }
            Ok(outcome)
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
                Ok(Vec::from_iter(ready.map(|fact| (fact.said(), fact.id))))
            })?;
            ready.sort();
            let author = if allow_ungated { Author::User } else { Author::Model };
            for batch in ready.chunks(PER_TRANSACTION) {
                for status in self
                    .store
                    .write(scope, |writer| commit_in_order(writer, author, batch.iter().map(|&(_, id)| id).collect()))?
                {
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
