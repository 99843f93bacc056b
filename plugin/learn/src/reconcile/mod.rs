//! The only code that changes a fact or a link. The grammar, the user, review, dreams and imports propose an
//! operation; this decides what comes of it, and the store logs that with its author and evidence.

mod chain;
mod claim;
mod commit;
mod conflict;
mod correction;
mod erase;
mod undo;
mod verdict;
mod written;

use causeway_core::{Author, Error, Fact, FactId, Link, Operation, Relation, Result, Status, Verdict, text};
use causeway_store::{FactWriter, Writer};

pub use claim::Claim;
pub(crate) use claim::is_same_sort;
pub use commit::related;
pub(crate) use erase::doomed;
pub(crate) use written::{forerunners, overlap, span};

/// Applies an operation. Returns the facts that it came to: for a claim, the one that now says it, which is an older
/// one if this was a repeat. It is empty if there was nothing to do.
pub fn reconcile(writer: &Writer, author: Author, mut operation: Operation) -> Result<Vec<FactId>> {
    operation.fact_mut().into_iter().for_each(mask);
    let evidence = match &mut operation {
        Operation::Link(link) | Operation::Intend(link) | Operation::RestoreLink(link) => Some(link.evidence),
        Operation::Close { closure, .. } => closure.by.as_ref().map(|by| by.message),
        Operation::Mask { message, .. } => Some(*message),
        Operation::Judge { fact, .. } | Operation::Commit(fact) => {
            writer.graph()?.get(*fact).and_then(|fact| fact.grounds.closer().or(fact.sources().last()))
        }
        other => other.fact_mut().and_then(|fact| fact.sources().last()),
    };
    #[expect(clippy::disallowed_methods, reason = "this is the one place")]
    writer.change_facts(author, (&operation).into(), evidence, |writer| apply(writer, author, operation))
}

/// Whoever proposed a fact, and whichever field holds it, no secret is stored.
fn mask(fact: &mut Fact) {
    fact.texts_mut().for_each(|words| *words = text::mask(words).into_owned());
}

fn apply(writer: &FactWriter, author: Author, operation: Operation) -> Result<Vec<FactId>> {
    let require = |id| writer.graph()?.require(id);
    let put = |fact: Fact| writer.put_fact(&fact).map(|()| vec![fact.id]);
    match operation {
        Operation::Claim(fact) if author == Author::Grammar && commit::is_overruled(writer, &fact)? => Ok(Vec::new()),
        Operation::Claim(fact) => Ok(vec![commit::propose(writer, fact)?]),
        Operation::Merge(fact) => Ok(vec![commit::commit(writer, fact)?]),
        Operation::Amend { new, old } => {
            let (old, id) = (require(old)?, commit::propose(writer, new.clone())?);
            for relation in [Relation::Amends, Relation::Corrects].into_iter().filter(|_| id == new.id) {
                writer.put_link(&Link::new(&new, relation, &old, 1.0))?;
            }
            Ok(vec![id])
        }
        Operation::Correct { new, old } => {
            let id = new.id;
            correction::correct(writer, new, &*require(old)?).map(|()| vec![id])
        }
        Operation::Observe(seen) => {
            let mut fact = writer.stored(seen.id)?.unwrap_or(Fact {
                status: Status::Current,
                evidence: Vec::new(),
                ..seen.clone()
            });
            fact.evidence.extend(seen.evidence);
            fact.evidence.sort();
            put(fact)
        }
        Operation::Nominate(fact) => put(Fact { status: Status::Candidate, verdict: Some(Verdict::Approved), ..fact }),
        Operation::Intend(link) => writer.put_link(&link).map(|_| Vec::new()),
        Operation::Close { fact, closure } => {
            let mut fact = Fact::clone(&*require(fact)?);
            fact.grounds.closed = Some(closure);
            mask(&mut fact);
            put(fact)
        }
        Operation::Annotate { fact, notes } => {
            let mut fact = Fact::clone(&*require(fact)?);
            written::annotate(&mut fact, notes);
            mask(&mut fact);
            put(fact)
        }
        Operation::Absorb { keep, repeat } => written::absorb(writer, keep, repeat).map(|()| vec![keep]),
        Operation::Regroup { facts, from, to, name, is_name_alone } => {
            for &id in &facts {
                let mut fact = Fact::clone(&*require(id)?);
                written::regroup(&mut fact, (from, to), (name.as_deref(), is_name_alone), author == Author::User);
                writer.put_fact(&fact)?;
            }
            Ok(facts)
        }
        Operation::Judge { fact, verdict, restated } => {
            verdict::record(writer, fact, verdict, restated).map(|()| vec![fact])
        }
        Operation::Commit(fact) => verdict::act(writer, fact).map(Vec::from_iter),
        Operation::Pin { fact, pinned } => put(Fact { pinned, ..Fact::clone(&*require(fact)?) }),
        Operation::Edit { fact, kind, weight, closure } => {
            undo::edit(writer, fact, kind, weight, closure).map(|()| vec![fact])
        }
        Operation::Undo(lines) => undo::undo(writer, &lines).map(|()| Vec::new()),
        Operation::Resolve { keep, both } => conflict::resolve(writer, keep, both),
        Operation::Retire(fact) => put(Fact { status: Status::Superseded, ..Fact::clone(&*require(fact)?) }),
        Operation::Link(link) if author == Author::Model && link.relation == Relation::Supersedes => {
            Err(Error::Denied("a model replaces a fact only by writing one".into()))
        }
        Operation::Link(link) => {
            let is_new = writer.put_link(&link)?;
            if is_new && link.relation == Relation::Supersedes {
                commit::supersede(writer, &*require(link.from)?, link.to)?;
            }
            Ok(Vec::from_iter(is_new.then_some(link.from)))
        }
        Operation::Restore(fact) if writer.stored(fact.id)?.is_some() => Ok(Vec::new()),
        Operation::Restore(fact) => put(fact),
        Operation::RestoreLink(link) => Ok(Vec::from_iter(writer.put_link(&link)?.then_some(link.from))),
        Operation::Mask { message, mut secrets } => {
            secrets.sort_by_key(|secret| std::cmp::Reverse(secret.len()));
            let ids = writer.facts_citing(message)?;
            for mut fact in ids.iter().filter_map(|&id| writer.stored(id).transpose()).collect::<Result<Vec<_>>>()? {
                fact.texts_mut()
                    .for_each(|words| secrets.iter().for_each(|secret| *words = words.replace(secret, text::MASK)));
                writer.put_fact(&fact)?;
                writer.withdraw_summaries(fact.id)?;
            }
            writer.withdraw_unnamed_summaries()?;
            Ok(ids)
        }
        Operation::Erase(messages) => erase::erase(writer, &messages),
    }
}
