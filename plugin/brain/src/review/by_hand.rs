//! The steps of review one at a time, for a person or a model that Causeway cannot call.

use serde::Serialize;

use super::{
    gates::{Gates, Outcome},
    lease::commit_in_order,
    reply::Reply,
    sheet::{self, Labels, Sheet},
};
use crate::{Brain, Caller, Fact, FactView, Message, Moment, Result, Status, Verdict, store::Stage};

/// Facts in one transaction, so that a live turn never waits long for the lock.
const PER_TRANSACTION: usize = 64;

#[derive(Debug, Serialize)]
pub struct Listing {
    /// Oldest first.
    pub messages: Vec<Waiting>,
    /// How many more wait.
    pub more: usize,
    /// Verdicts that are applied and not yet committed.
    pub uncommitted: usize,
    /// What a model would be told, for its reply to be applied.
    pub system: &'static str,
    pub prompt: String,
}

#[derive(Debug, Serialize)]
pub struct Waiting {
    #[serde(flatten)]
    pub message: Message,
    /// Those that have no verdict.
    pub facts: Vec<FactView>,
}

#[derive(Debug, Default, Serialize)]
pub struct Committed {
    pub committed: usize,
    /// In conflict with a confident fact, and left for the user.
    pub held: usize,
    pub rejected: usize,
    /// Candidates that still have no verdict.
    pub ungated: usize,
}

fn is_uncommitted(fact: &Fact) -> bool {
    match fact.verdict {
        Some(Verdict::Approved) => fact.status == Status::Candidate,
        Some(Verdict::Rejected) => fact.status != Status::Rejected,
        None => false,
    }
}

impl Brain {
    /// The caller's messages that wait for review.
    pub fn review_list(&self, caller: &Caller, since: Option<Moment>, limit: usize) -> Result<Listing> {
        caller.administers(&self.config)?;
        while self.extract_some()? {}
        self.view(&caller.reads(&self.config)?, |view| {
            let mut sheet = Sheet::empty(Stage::Review);
            let (mut messages, mut more) = (Vec::new(), 0);
            for item in self.waiting_since(view.db, Stage::Review, since)? {
                let Some(message) = view.db.message_at(item)?.filter(|message| view.sees(message)) else { continue };
                let facts = sheet::unjudged(view, message.id)?;
                if facts.is_empty() && !sheet::may_hold_more(&message) {
                    continue;
                }
                if messages.len() == limit {
                    more += 1;
                    continue;
                }
                sheet.add(item, &message, &facts);
                messages.push(Waiting { facts: view.present_all(&facts)?, message });
            }
            sheet.add_known(view)?;
            let prompt = sheet.prompt(view, Labels::Ids)?;
            let uncommitted = view.graph()?.all().filter(|fact| is_uncommitted(fact)).count();
            Ok(Listing { messages, more, uncommitted, system: prompt.system, prompt: prompt.text })
        })
    }

    /// Puts verdicts through the gates and records those that pass. No fact's status changes until `review_commit`.
    pub fn review_apply(&self, caller: &Caller, reply: &str) -> Result<Outcome> {
        caller.administers(&self.config)?;
        let reply = Reply::parse(reply)?;
        self.edit(&caller.writes(&self.config)?, |view| {
            let Gates { outcome, judged, .. } = Gates::apply(view, None, reply)?;
            for id in judged {
                let fact = view.graph()?.require(id)?;
                for message in fact.sources().filter(|_| fact.kind.is_spoken()) {
                    if sheet::unjudged(view, message)?.is_empty() {
                        view.db.dequeue(Stage::Review, view.db.seq_of(message)?)?;
                    }
                }
            }
            Ok(outcome)
        })
    }

    /// Acts on the recorded verdicts, in every audience of the caller's agent. `allow_ungated` also
    /// commits the candidates that have none.
    pub fn review_commit(&self, caller: &Caller, allow_ungated: bool) -> Result<Committed> {
        caller.administers(&self.config)?;
        while self.extract_some()? {}
        let (agent, mut counts) = (caller.writes(&self.config)?.agent, Committed::default());
        for scope in self.read(|access| access.scopes())?.iter().filter(|scope| scope.agent == agent) {
            let is_ungated = |fact: &Fact| fact.status == Status::Candidate && fact.verdict.is_none();
            let mut ready = self.view(scope, |view| {
                let graph = view.graph()?;
                counts.ungated += graph.all().filter(|fact| !allow_ungated && is_ungated(fact)).count();
                let ready = graph.all().filter(|fact| is_uncommitted(fact) || (allow_ungated && is_ungated(fact)));
                Ok(Vec::from_iter(ready.map(|fact| (fact.said(), fact.id))))
            })?;
            ready.sort();
            for batch in ready.chunks(PER_TRANSACTION) {
                for status in
                    self.edit(scope, |view| commit_in_order(view, batch.iter().map(|&(_, id)| id).collect()))?
                {
                    *match status {
                        Status::Held => &mut counts.held,
                        Status::Rejected => &mut counts.rejected,
                        _ => &mut counts.committed,
                    } += 1;
                }
            }
        }
        self.worker.wake();
        Ok(counts)
    }
}
