//! One dream.
//!
//! It first plans without the write lock, and then stores the plan in short transactions. A dry run stops after the
//! plan. A fact leaves the queue last, so a dream that is cut short is simply dreamt again.

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::Arc,
};

use causeway_core::{Audience, Author, Caller, Fact, FactId, Link, Operation, Relation, Result, Scope, Theme, day_of};
use causeway_learn::{extract_all, reconcile};
use causeway_recall::{choose_briefing, overdue, stale};
use causeway_store::{FileLock, Stage, Store, Writer};
use causeway_wire::{Dream, DreamNow, Dreamt};
use jiff::{SignedDuration, Timestamp};
use strum::VariantArray;

use crate::{
    relate::links_of,
    schedule::{Mark, Schedule},
    summary::{Planner, Revision, touched_by, weekly_themes},
    tidy::{close_ended, offer_for_tidying},
    vault::{keep_own_vault, read_own_vault},
};

/// Writes in one transaction, so that a live turn never waits long for the lock.
const PER_TRANSACTION: usize = 50;

/// A last run further ahead than this was stamped by a wrong clock, and must not hold dreams off.
const CLOCK_SLACK: SignedDuration = SignedDuration::from_hours(24);

/// A fact in the queue, with the agent to which it was said.
struct Changed {
    fact: Fact,
    agent: String,
}

/// Dreams now, whatever the schedule says. It waits for a dream that another process has begun.
pub fn dream(
    store: &Store,
    caller: &Caller,
    &DreamNow { dream, dry_run }: &DreamNow,
    now: Timestamp,
) -> Result<Dreamt> {
    caller.administers(&store.config)?;
    let _alone = FileLock::wait(&store.path, "dream")?;
    run_dream(store, dream, Some(&caller.reads(&store.config)?), dry_run, now)
}

fn run_dream(store: &Store, dream: Dream, asker: Option<&Scope>, dry_run: bool, now: Timestamp) -> Result<Dreamt> {
    let mut report = Dreamt {
        dream,
        dry_run,
        facts: 0,
        summaries: 0,
        links: 0,
        conflicts: 0,
        overdue: Vec::new(),
        stale: Vec::new(),
        vaults: Vec::new(),
        failures: Vec::new(),
    };
    if !dry_run {
        extract_all(store)?;
    }
    let scopes = store.read_whole(|whole| whole.scopes())?;
    scopes.iter().filter(|_| !dry_run).try_for_each(|scope| close_ended(store, scope, now))?;
    let owners: Vec<_> = scopes.iter().filter(|scope| scope.audience == Audience::Owner).collect();
    // The user's edits come first, so that this dream already works with them.
    let learned: Vec<_> = owners.iter().map(|scope| read_own_vault(store, scope, dry_run, now)).collect();

    let mut changes = changed_facts(store)?;
    for scope in &scopes {
        dream_in(store, scope, &changes.remove(scope).unwrap_or_default(), &mut report, now)?;
    }
    if let Some(scope) = asker {
        store.read(scope, |reader| {
            let graph = reader.graph()?;
            report.overdue = overdue(&graph, day_of(now, &store.zone)).map(|fact| fact.text.clone()).collect();
            if dream == Dream::Weekly {
                report.stale = stale(&graph).iter().map(|(effect, _)| effect.text.clone()).collect();
            }
            Ok(())
        })?;
    }
    if !dry_run {
        owners.iter().try_for_each(|scope| store.write(scope, |writer| choose_briefing(writer, now)))?;
        store.write_whole(|whole| Mark { time: now, dreamt: true }.put(whole, dream))?;
    }
    for (scope, learned) in owners.into_iter().zip(learned) {
        match keep_own_vault(store, scope, learned, dream == Dream::Weekly, dry_run, now) {
            Ok(written) => report.vaults.extend(written),
            Err(error) => report.failures.push(error.to_string()),
        }
    }
    Ok(report)
}

fn changed_facts(store: &Store) -> Result<BTreeMap<Scope, Vec<Changed>>> {
    store.read_whole(|whole| {
        let mut changes = BTreeMap::<Scope, Vec<Changed>>::new();
        for (item, _) in whole.queued(Stage::Dream)? {
            let Some(fact) = whole.fact(FactId(item), None)? else { continue };
            let Some(message) = whole.message(fact.evidence[0].message)? else { continue };
            let scope = store.config.scope(&message.origin);
            changes.entry(scope).or_default().push(Changed { fact, agent: message.origin.agent });
        }
        Ok(changes)
    })
}

/// The graph is taken anew for each fact and theme, since recall may be waiting for it.
fn dream_in(store: &Store, scope: &Scope, changed: &[Changed], report: &mut Dreamt, now: Timestamp) -> Result<()> {
    let mut links = BTreeMap::<(FactId, FactId), Link>::new();
    let mut themes = BTreeMap::<Theme, Vec<Arc<Fact>>>::new();
    for Changed { fact, agent } in changed {
        store.read(scope, |reader| {
            let Some(fact) = reader.graph()?.get(fact.id).cloned() else { return Ok(()) };
            links.extend(links_of(reader, &fact)?.into_iter().map(|link| ((link.from, link.to), link)));
            for theme in touched_by(&*reader.graph()?, &fact, reader.zone) {
                themes.entry(theme).or_default();
            }
            themes.entry(Theme::Agent(agent.clone())).or_default().push(fact);
            Ok(())
        })?;
    }
    if report.dream == Dream::Weekly {
        for theme in store.read(scope, |reader| Ok(weekly_themes(&*reader.graph()?, reader.zone)))? {
            themes.entry(theme).or_default();
        }
    }
    let mut planner = Planner::new(report.dream);
    for (theme, news) in themes {
        store.read(scope, |reader| planner.consider(reader, theme, &news))?;
    }
    let (links, revisions): (Vec<Link>, Vec<Revision>) = (links.into_values().collect(), planner.revisions);

    let conflicts = links.iter().filter(|link| link.relation == Relation::Conflicts).count();
    report.facts += changed.len();
    report.summaries += revisions.len();
    report.conflicts += conflicts;
    report.links += links.len() - conflicts;
    if report.dry_run {
        return Ok(());
    }
    for links in links.chunks(PER_TRANSACTION) {
        let link =
            |writer: &Writer, link: &Link| reconcile(writer, Author::Dream, Operation::Link(link.clone())).map(drop);
        store.write(scope, |writer| links.iter().try_for_each(|one| link(writer, one)))?;
    }
    offer_for_tidying(store, scope, changed.iter().map(|changed| changed.fact.id), report.dream)?;
    let mut overtaken = BTreeSet::new();
    for revisions in revisions.chunks(PER_TRANSACTION) {
        store.write(scope, |writer| {
            revisions.iter().try_for_each(|revision| revision.store(writer, now).map(|again| overtaken.extend(again)))
        })?;
    }
    for changed in changed.chunks(PER_TRANSACTION * 10) {
        store.write_whole(|whole| {
            for Changed { fact, .. } in changed.iter().filter(|changed| !overtaken.contains(&changed.fact.id)) {
                // One that changed again meanwhile stays for the next dream.
                if whole.fact(fact.id, None)?.as_ref() == Some(fact) {
                    whole.dequeue(Stage::Dream, fact.id.0)?;
                }
            }
            Ok(())
        })?;
    }
    Ok(())
}

/// Runs each dream whose time has come since it last ran, once however many were missed.
pub fn dream_if_due(store: &Store, now: Timestamp) -> Result<Vec<String>> {
    let mut ran = Vec::new();
    if !store.config.dreams.enabled {
        return Ok(ran);
    }
    let Some(_alone) = FileLock::attempt(&store.path, "dream")? else { return Ok(ran) };
    let schedule = Schedule::new(&store.config.dreams)?;
    for &dream in Dream::VARIANTS {
        if schedule.next(dream, counts_from(store, dream, now)?, &store.zone).is_some_and(|due| due <= now) {
            run_dream(store, dream, None, false, now)?;
            ran.push(dream.to_string());
        }
    }
    Ok(ran)
}

fn counts_from(store: &Store, dream: Dream, now: Timestamp) -> Result<Timestamp> {
    let known = store.read_whole(|whole| Mark::of(whole, dream))?;
    if let Some(mark) = known.filter(|mark| mark.time.duration_since(now) <= CLOCK_SLACK) {
        return Ok(mark.time);
    }
    let start = store.read_whole(|whole| whole.first_message_time())?;
    let mark = Mark { time: start.map_or(now, |start| start.min(now)), dreamt: false };
    store.write_whole(|whole| mark.put(whole, dream)).map(|()| mark.time)
}
