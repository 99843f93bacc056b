//! "Sorry, 47": a correction that gives only the new value of what was said in the turn before.

use jiff::SignedDuration;

use super::{candidate, describe};
use crate::{
    Basis, Link, Message, Relation, Result, Role, Statement, day_of, gate,
    language::Language,
    shelf::{Handle, View},
    text,
};

/// Proposes the earlier fact with the new value in its place, if exactly one has a value of that sort.
pub fn amend(view: &View, message: &Message) -> Result<()> {
    let (said, plain) = (&message.text, text::simplified(&message.text));
    let found = Language::of(said).cues.amendment.captures(&plain).and_then(|found| found.name("value"));
    let Some(value) = found.filter(|_| message.role == Role::User).map(|value| &said[value.range()]) else {
        return Ok(());
    };
    let just_before = message.time - SignedDuration::from_millis(1);
    let Some(before) = view.db.message_before(&message.origin, &message.session, just_before)? else { return Ok(()) };
    let (turn, graph) = (view.turn(before.turn)?, view.graph()?);
    let own = turn.iter().filter(|earlier| earlier.speaker == message.speaker);
    let facts = own.flat_map(|earlier| graph.under(&Handle::Message(earlier.id)));
    let valued = facts.filter_map(|fact| Some((fact, fact.value.as_deref()?)));
    let [(old, former)] = valued.filter(|(_, former)| gate::is_same_sort(former, value)).collect::<Vec<_>>()[..] else {
        return Ok(());
    };
    let restated = Statement::plain(old.kind, &old.text.replacen(former, value, 1), old.confidence);
    let statement = describe(Statement { quote: said.clone(), ..restated }, day_of(message.time, view.zone));
    let (new, old) = (candidate(statement, Basis::Extracted, message), old.clone());
    drop(graph);
    if gate::propose(view, new.clone())? == new.id {
        for relation in [Relation::Amends, Relation::Corrects] {
            view.db.put_link(&Link::new(&new, relation, &old, 1.0))?;
        }
    }
    Ok(())
}
