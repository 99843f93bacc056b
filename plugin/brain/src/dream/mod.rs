//! Memory that tidies itself: scheduled passes over facts and links, the briefing, and learning from runs.
//!
//! A dream first plans without the write lock, and then stores the plan in short transactions. A dry run
//! stops after the plan. A fact leaves the queue last, so a dream that is cut short is simply dreamt again.

mod attention;
mod briefing;
mod opening;
mod relate;
mod run;
mod schedule;
mod skill;
mod state;
mod summary;
mod temperature;
mod topic;
mod vitals;

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::Arc,
};

pub(crate) use attention::{overdue, stale, thread_ends};
pub use briefing::Briefing;
pub(crate) use briefing::{Item, sections as briefing_sections};
use jiff::Timestamp;
pub(crate) use opening::Opening;
pub use run::AfterAction;
pub(crate) use run::{after_action_times, after_actions};
pub use schedule::Schedule;
use serde::Serialize;
pub use skill::{MakeSkill, Skill};
pub use state::State;
pub(crate) use summary::{Theme, covered, is_of_user};
pub use temperature::Temperature;
pub(crate) use temperature::Warmth;
pub(crate) use topic::subject_named;
pub use vitals::{Growth, LastDream, Vitals};

use self::{schedule::Mark, summary::Revision};
use crate::{
    Audience, Brain, Caller, Fact, FactId, Kind, Link, Relation, Result, Role,
    audience::Scope,
    day_of,
    id::named_enum,
    language::Language,
    shelf::{Graph, Handle},
    store::{FileLock, Stage},
    vault::Written,
};

/// Writes in one transaction, so that a live turn never waits long for the lock.
const PER_TRANSACTION: usize = 50;
/// Recent facts of each kind that vote on the user's language.
const VOTERS: usize = 12;

named_enum! {
    pub enum Dream { Nightly, Weekly }
}

/// What a dream did, or in a dry run would do. The counts are those of all audiences.
#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Dreamt {
    pub dream: Dream,
    pub dry_run: bool,
    /// The facts that changed since the last dream.
    pub facts: usize,
    /// Summaries written, rewritten or withdrawn.
    pub summaries: usize,
    pub links: usize,
    pub conflicts: usize,
    /// The caller's commitments that are past their date.
    pub overdue: Vec<String>,
    /// The caller's facts whose cause no longer holds. Only the weekly dream looks for them.
    pub stale: Vec<String>,
    pub vaults: Vec<Written>,
    /// Why a vault could not be kept current.
    pub failures: Vec<String>,
}

/// A fact in the queue, with the agent to which it was said.
struct Changed {
    fact: Fact,
    agent: String,
}

/// The language that the user has lately spoken most.
pub(crate) fn user_language(graph: &Graph) -> &'static Language {
    let kinds = <Kind as strum::VariantArray>::VARIANTS.iter().filter(|kind| kind.is_spoken());
    let recent = kinds.flat_map(|&kind| graph.under(&Handle::Kind(kind)).rev().take(VOTERS));
    Language::of_most(recent.filter(|fact| fact.role != Role::Task).map(|fact| fact.text.as_str()))
}

impl Brain {
    /// Dreams now, whatever the schedule says. It waits for a dream that another process has begun.
    pub fn dream(&self, caller: &Caller, dream: Dream, dry_run: bool, now: Timestamp) -> Result<Dreamt> {
        caller.administers(&self.config)?;
        let _alone = FileLock::wait(&self.path, "dream")?;
        self.run_dream(dream, Some(&caller.reads(&self.config)?), dry_run, now)
    }

    fn run_dream(&self, dream: Dream, asker: Option<&Scope>, dry_run: bool, now: Timestamp) -> Result<Dreamt> {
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
            self.save_pending()?;
            while self.extract_some()? {}
        }
        let scopes = self.read(|access| access.scopes())?;
        let owners: Vec<_> = scopes.iter().filter(|scope| scope.audience == Audience::Owner).collect();
        // The user's edits come first, so that this dream already works with them.
        let learned: Vec<_> = owners.iter().map(|scope| self.read_own_vault(scope, dry_run, now)).collect();

        let mut changes = self.changed_facts()?;
        for scope in &scopes {
            self.dream_in(scope, &changes.remove(scope).unwrap_or_default(), &mut report, now)?;
        }
        if let Some(scope) = asker {
            self.view(scope, |view| {
                let graph = view.graph()?;
                report.overdue = overdue(&graph, day_of(now, &self.zone)).map(|fact| fact.text.clone()).collect();
                if dream == Dream::Weekly {
                    report.stale = stale(&graph).iter().map(|(effect, _)| effect.text.clone()).collect();
                }
                Ok(())
            })?;
        }
        if !dry_run {
            owners.iter().try_for_each(|scope| self.edit(scope, |view| opening::choose(view, now)))?;
            self.write(|access| dream.put_mark(access.db, Mark { time: now, dreamt: true }))?;
        }
        for (scope, learned) in owners.into_iter().zip(learned) {
            match self.keep_own_vault(scope, learned, dream == Dream::Weekly, dry_run, now) {
                Ok(written) => report.vaults.extend(written),
                Err(error) => report.failures.push(error.to_string()),
            }
        }
        Ok(report)
    }

    fn changed_facts(&self) -> Result<BTreeMap<Scope, Vec<Changed>>> {
        self.read(|access| {
            let mut changes = BTreeMap::<Scope, Vec<Changed>>::new();
            for (item, _) in access.db.queued(Stage::Dream)? {
                let Some(fact) = access.db.fact(FactId(item), None)? else { continue };
                let Some(message) = access.db.message(fact.evidence[0].message)? else { continue };
                let scope = self.config.scope(&message.origin);
                changes.entry(scope).or_default().push(Changed { fact, agent: message.origin.agent });
            }
            Ok(changes)
        })
    }

    /// The graph is taken anew for each fact and theme, since recall may be waiting for it.
    fn dream_in(&self, scope: &Scope, changed: &[Changed], report: &mut Dreamt, now: Timestamp) -> Result<()> {
        let mut links = BTreeMap::<(FactId, FactId), Link>::new();
        let mut themes = BTreeMap::<Theme, Vec<Arc<Fact>>>::new();
        for Changed { fact, agent } in changed {
            self.view(scope, |view| {
                let Some(fact) = view.graph()?.get(fact.id).cloned() else { return Ok(()) };
                links.extend(relate::links_of(view, &fact)?.into_iter().map(|link| ((link.from, link.to), link)));
                for theme in Theme::touched_by(&*view.graph()?, &fact, view.zone) {
                    themes.entry(theme).or_default();
                }
                themes.entry(Theme::Agent(agent.clone())).or_default().push(fact);
                Ok(())
            })?;
        }
        if report.dream == Dream::Weekly {
            for theme in self.view(scope, |view| Ok(Theme::weekly(&*view.graph()?, view.zone)))? {
                themes.entry(theme).or_default();
            }
        }
        let mut planner = summary::Planner::new(report.dream);
        for (theme, news) in themes {
            self.view(scope, |view| planner.consider(view, theme, &news))?;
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
            self.write(|access| links.iter().try_for_each(|link| access.db.put_link(link).map(drop)))?;
        }
        let mut overtaken = BTreeSet::new();
        for revisions in revisions.chunks(PER_TRANSACTION) {
            self.edit(scope, |view| {
                revisions.iter().try_for_each(|revision| revision.store(view, now).map(|again| overtaken.extend(again)))
            })?;
        }
        for changed in changed.chunks(PER_TRANSACTION * 10) {
            self.write(|access| {
                for Changed { fact, .. } in changed.iter().filter(|changed| !overtaken.contains(&changed.fact.id)) {
                    // One that changed again meanwhile stays for the next dream.
                    if access.db.fact(fact.id, None)?.as_ref() == Some(fact) {
                        access.db.dequeue(Stage::Dream, fact.id.0)?;
                    }
                }
                Ok(())
            })?;
        }
        Ok(())
    }
}
