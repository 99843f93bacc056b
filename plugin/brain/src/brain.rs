//! The facade. Each method hands its work to the layer that does it.

use std::{
    collections::{BTreeSet, HashMap},
    path::Path,
    sync::{Arc, Weak, atomic::Ordering},
    time::{Duration, Instant},
};

use causeway_core::{Caller, Config, Error, Result};
use causeway_dream as dream;
use causeway_learn as learn;
use causeway_learn::{Captured, Draft, Turn};
use causeway_recall as recall;
use causeway_recall::{PastPrompt, Prompt, Recalled, Replayed};
use causeway_store::{Stage, Store, resolve};
use causeway_transfer as transfer;
use causeway_transfer::import::{self, Importer, Watcher};
use causeway_wire::*;
use jiff::{Timestamp, tz::TimeZone};
use once_cell::sync::Lazy;
use parking_lot::Mutex;

use crate::{
    engine::{Engine, Environment, validate},
    provider, status, turn, upkeep,
    worker::Worker,
};

/// An open brain. Dropping it ends its background work.
pub struct Brain {
    engine: Arc<Engine>,
    worker: Arc<Worker>,
}

impl Drop for Brain {
    fn drop(&mut self) {
        self.worker.stop();
        if let Err(error) = self.engine.save_pending() {
            log::error!("closing the brain: {error}");
        }
        self.store().detach();
    }
}

impl Brain {
    /// Opens the brain, or joins it if this process has it open with the same settings.
    pub fn open(config: Config, environment: Environment) -> Result<Arc<Self>> {
        static OPEN: Lazy<Mutex<HashMap<String, Weak<Brain>>>> = Lazy::new(Mutex::default);
        validate(&config)?;
        let path = resolve(config.path.as_deref().ok_or_else(|| Error::Config("path: no file is named".into()))?)?;
        if path.is_dir() {
            return Err(Error::Config(format!("path: {} is a folder; name a file in it", path.display())));
        }
        let mut open = OPEN.lock();
        open.retain(|_, brain| brain.strong_count() > 0);
        let slot = open.entry(format!("{path:?}{config:?}{environment:?}")).or_default();
        if let Some(brain) = slot.upgrade() {
            return Ok(brain);
        }
        let engine = Arc::new(Engine::open(config, path, environment)?);
        upkeep::finish_upgrade(&engine.store);
        let brain = Arc::new(Self { worker: Worker::start(engine.clone()), engine });
        *slot = Arc::downgrade(&brain);
        Ok(brain)
    }

    fn store(&self) -> &Store {
        &self.engine.store
    }

    /// For what only the owner may do.
    fn for_owner(&self, caller: &Caller) -> Result<&Engine> {
        caller.administers(self.config()).map(|()| &*self.engine)
    }

    /// The same, for work that must see the turns that still wait for the disk.
    fn saved(&self, caller: &Caller, dry_run: bool) -> Result<&Store> {
        let engine = self.for_owner(caller)?;
        if dry_run { Ok(&engine.store) } else { engine.save_pending().map(|()| &*engine.store) }
    }

    pub fn config(&self) -> &Config {
        &self.store().config
    }

    pub fn zone(&self) -> &TimeZone {
        &self.store().zone
    }

    pub fn path(&self) -> &Path {
        &self.store().path
    }

    pub fn environment(&self) -> &Environment {
        &self.engine.environment
    }

    // Turns

    /// All that goes with a turn's prompt. It never fails, and never outlasts the deadline.
    pub fn before_prompt(&self, caller: &Caller, prompt: Prompt, now: Timestamp) -> Recalled {
        turn::before_prompt(&self.engine, caller, prompt, now)
    }

    pub fn replay(&self, caller: &Caller, past: Vec<PastPrompt>) -> Vec<Option<Replayed>> {
        self.engine.anchors.replay(caller, past)
    }

    /// When this returns without error, the turn is on disk.
    pub fn capture(&self, caller: &Caller, turn: Turn, now: Timestamp) -> Result<Captured> {
        turn::capture(&self.engine, caller, turn, now)
    }

    pub fn capture_later(&self, caller: &Caller, run: &str, draft: Draft) {
        self.engine.inbox.capture_later(caller, run, draft);
    }

    pub fn ingest(&self, caller: &Caller, request: Ingest) -> Result<Ingested> {
        self.engine.inbox.ingest(caller, request)
    }

    // Reading

    pub fn search(&self, caller: &Caller, request: &Search, now: Timestamp) -> Result<Found> {
        recall::search(&self.engine.finder, caller, request, now)
    }

    pub fn preview(&self, caller: &Caller, request: Preview, now: Timestamp) -> Result<Anchor> {
        recall::preview(
            &self.engine.finder,
            caller,
            &Prompt {
                text: request.prompt,
                previous: request.previous,
                takes_system: request.standing,
                ..Prompt::default()
            },
            now,
        )
    }

    pub fn last_anchor(&self, caller: &Caller) -> Result<AnchorLines> {
        self.engine.anchors.last_anchor(caller)
    }

    pub fn think(&self, caller: &Caller, request: Think, now: Timestamp) -> Result<Thought> {
        recall::think(&self.engine.finder, caller, request, now)
    }

    pub fn eval(&self, caller: &Caller, request: &Eval, now: Timestamp) -> Result<Evaluated> {
        recall::eval(&self.engine.finder, caller, request, now)
    }

    pub fn why(&self, caller: &Caller, request: &Why, now: Timestamp) -> Result<Explanation> {
        recall::why(&self.engine.finder, caller, request, now)
    }

    pub fn facts(&self, caller: &Caller, request: &Facts, now: Timestamp) -> Result<FactList> {
        recall::facts(self.store(), caller, request, now)
    }

    pub fn get(&self, caller: &Caller, request: &Get) -> Result<Item> {
        recall::get(self.store(), caller, &request.id)
    }

    pub fn history(&self, caller: &Caller, request: &History, now: Timestamp) -> Result<FactList> {
        recall::history(&self.engine.finder, caller, &request.query, now)
    }

    pub fn profile(&self, caller: &Caller, request: &ProfileOf, now: Timestamp) -> Result<Profiles> {
        recall::profile(self.store(), caller, request.subject.as_deref(), now)
    }

    pub fn entities(&self, caller: &Caller) -> Result<EntityList> {
        recall::entities(self.store(), caller)
    }

    pub fn conflicts(&self, caller: &Caller) -> Result<Conflicts> {
        recall::conflicts(self.store(), caller)
    }

    pub fn log(&self, caller: &Caller, request: &Log) -> Result<LogLines> {
        recall::log(self.store(), caller, request)
    }

    pub fn timeline(&self, caller: &Caller, request: &Browse) -> Result<Timeline> {
        recall::timeline(self.store(), caller, request)
    }

    pub fn webs(&self, caller: &Caller, request: &Draw) -> Result<Webs> {
        recall::webs(self.store(), caller, request)
    }

    pub fn standing(&self, caller: &Caller, now: Timestamp) -> Result<StandingBlock> {
        recall::standing_block(self.store(), caller, now)
    }

    pub fn agenda(&self, caller: &Caller, now: Timestamp) -> Result<Agenda> {
        recall::agenda(self.store(), caller, now)
    }

    pub fn changes(&self, caller: &Caller, request: &ListChanges) -> Result<ChangeList> {
        recall::changes(self.store(), caller, request)
    }

    /// The agents that have memory, with one name for a pool.
    pub fn agents(&self, caller: &Caller) -> Result<BTreeSet<String>> {
        Ok(self
            .for_owner(caller)?
            .store
            .read_whole(|whole| whole.scopes())?
            .into_iter()
            .map(|scope| scope.agent)
            .collect())
    }

    pub fn status(&self, caller: &Caller, now: Timestamp) -> Result<Report> {
        status::status(&self.engine, caller, now)
    }

    // Changing

    pub fn remember(&self, caller: &Caller, request: &Remember, now: Timestamp) -> Result<Remembered> {
        learn::remember(&self.engine.inbox, caller, request, now)
    }

    pub fn correct(&self, caller: &Caller, request: &Correct, now: Timestamp) -> Result<FactList> {
        learn::correct(&self.engine.inbox, caller, request, now)
    }

    pub fn edit(&self, caller: &Caller, request: &EditFact, now: Timestamp) -> Result<FactList> {
        learn::edit(self.store(), caller, request, now)
    }

    pub fn undo(&self, caller: &Caller, request: &Undo) -> Result<Change> {
        learn::undo(self.store(), caller, request)
    }

    pub fn pause(&self, caller: &Caller, request: &Pause, now: Timestamp) -> Result<Paused> {
        learn::pause(self.store(), caller, request, now)
    }

    pub fn rename_entity(&self, caller: &Caller, request: &RenameEntity) -> Result<EntityList> {
        learn::rename_entity(self.store(), caller, request)
    }

    pub fn pin(&self, caller: &Caller, request: &Pin) -> Result<FactList> {
        learn::pin(self.store(), caller, request)
    }

    pub fn resolve(&self, caller: &Caller, request: &Resolve) -> Result<FactList> {
        learn::resolve(self.store(), caller, request)
    }

    pub fn merge_entities(&self, caller: &Caller, request: &MergeEntities) -> Result<EntityList> {
        learn::merge_entities(self.store(), caller, request)
    }

    pub fn part_entity(&self, caller: &Caller, request: &PartEntity) -> Result<EntityList> {
        learn::part_entity(self.store(), caller, request)
    }

    pub fn forget(&self, caller: &Caller, request: &Forget, now: Timestamp) -> Result<Forgotten> {
        upkeep::forget(&self.engine, caller, request, now)
    }

    // Review

    pub fn review_lease(&self, caller: &Caller, urgent: bool, now: Timestamp) -> Result<Option<Job>> {
        let job = provider::lease(&self.for_owner(caller)?.review, urgent, now);
        if self.config().review.provider.is_some() { upkeep::scrubbed(self.store(), job, now) } else { job }
    }

    pub fn review_submit(&self, caller: &Caller, job: &str, answer: &Answer, now: Timestamp) -> Result<Reviewed> {
        upkeep::scrubbed(self.store(), self.for_owner(caller)?.review.submit(job, answer, now), now)
    }

    pub fn review_list(&self, caller: &Caller, request: &ListWaiting) -> Result<Listing> {
        self.engine.review.list(caller, request)
    }

    pub fn review_apply(&self, caller: &Caller, request: &ApplyReply, now: Timestamp) -> Result<Reviewed> {
        upkeep::scrubbed(self.store(), self.engine.review.apply(caller, request), now)
    }

    pub fn review_commit(&self, caller: &Caller, request: &CommitVerdicts) -> Result<Committed> {
        self.engine.review.commit(caller, request.allow_ungated)
    }

    pub fn review_past(&self, caller: &Caller, request: &ReadPast) -> Result<Past> {
        self.engine.review.past(caller, request)
    }

    pub fn review_estimate(&self, caller: &Caller, request: &ReviewRun, now: Timestamp) -> Result<Estimate> {
        self.engine.review.estimate(caller, request, now)
    }

    /// A job that `lent` does not answer goes to the provider of the settings.
    pub fn review_run(
        &self,
        caller: &Caller,
        request: &ReviewRun,
        mut lent: impl FnMut(&Job, &Ran) -> Option<Answer>,
        now: Timestamp,
    ) -> Result<Ran> {
        let ask = |job: &Job, ran: &Ran| {
            // The last job's facts get their vectors, so that the next can find them.
            drop(self.settle(Some(Instant::now() + Duration::from_secs(5))));
            lent(job, ran).unwrap_or_else(|| provider::ask(&self.config().review, job))
        };
        upkeep::scrubbed(self.store(), self.engine.review.run(caller, request, now, ask), now)
    }

    // Dreams

    pub fn dream(&self, caller: &Caller, request: &DreamNow, now: Timestamp) -> Result<Dreamt> {
        dream::dream(self.saved(caller, request.dry_run)?, caller, request, now)
    }

    pub fn write_vault(&self, caller: &Caller, request: &WriteVault, now: Timestamp) -> Result<Written> {
        dream::write_vault(self.saved(caller, request.dry_run)?, caller, request, now)
    }

    pub fn archive(&self, caller: &Caller, request: &Archive, now: Timestamp) -> Result<Archived> {
        dream::archive(self.saved(caller, request.dry_run)?, caller, request, now)
    }

    pub fn briefing(&self, caller: &Caller, now: Timestamp) -> Result<Briefing> {
        recall::briefing(self.store(), caller, now)
    }

    pub fn runs(&self, caller: &Caller, request: &LatestRuns) -> Result<AfterActions> {
        dream::runs(self.store(), caller, request)
    }

    pub fn make_skill(&self, caller: &Caller, request: &MakeSkill) -> Result<Skill> {
        dream::make_skill(self.store(), caller, request)
    }

    // Import and export

    /// `more` are the formats that the engine does not know itself.
    pub fn import(
        &self,
        caller: &Caller,
        request: &Import,
        more: &[&dyn Importer],
        watcher: &dyn Watcher,
        now: Timestamp,
    ) -> Result<Imported> {
        import::import(&self.engine.inbox, caller, request, more, watcher, now)
    }

    /// A full disk must not keep anyone from taking their memory elsewhere.
    fn exportable(&self, caller: &Caller) -> Result<&Store> {
        self.for_owner(caller)?
            .save_pending()
            .unwrap_or_else(|error| log::warn!("the export lacks the turns that wait for the disk: {error}"));
        Ok(self.store())
    }

    pub fn export(
        &self,
        caller: &Caller,
        output: impl std::io::Write,
        name: &Path,
        now: Timestamp,
    ) -> Result<Exported> {
        transfer::export(self.exportable(caller)?, caller, output, name, now)
    }

    pub fn export_to(&self, caller: &Caller, request: &Export, now: Timestamp) -> Result<Exported> {
        transfer::export_to(self.exportable(caller)?, caller, &request.path, now)
    }

    // Upkeep

    pub fn back_up(&self, caller: &Caller, request: &MakeBackup) -> Result<Backup> {
        upkeep::back_up(self.for_owner(caller)?, request)
    }

    pub fn backups(&self, caller: &Caller) -> Result<Backups> {
        Ok(Backups { backups: self.for_owner(caller)?.store.backups() })
    }

    pub fn restore(&self, caller: &Caller, request: &Restore, now: Timestamp) -> Result<Restored> {
        upkeep::restore(self.for_owner(caller)?, request, now)
    }

    pub fn check(&self, caller: &Caller) -> Result<Checked> {
        upkeep::inspect(self.for_owner(caller)?)
    }

    pub fn repair(&self, caller: &Caller, request: &Repair, now: Timestamp) -> Result<Repaired> {
        upkeep::repair(&self.for_owner(caller)?.store, request, now)
    }

    /// Does whatever is due by now. Failures show in `status`.
    pub fn tick(&self, caller: &Caller, now: Timestamp) -> Result<Ticked> {
        self.for_owner(caller).map(|_| Ticked { ran: self.worker.tick(now) })
    }

    /// From now on only `tick` keeps the schedules.
    pub fn begin_replay(&self) {
        self.worker.is_replaying.store(true, Ordering::SeqCst);
    }

    /// Does a little of the backlog. False when nothing is left that can be done now.
    pub fn step(&self) -> Result<bool> {
        self.worker.step()
    }

    pub fn settle(&self, deadline: Option<Instant>) -> Result<()> {
        self.worker.settle(deadline)
    }

    /// How many parts wait for a vector, and messages for extraction.
    pub fn local_backlog(&self) -> Result<usize> {
        self.store().read_whole(|whole| Ok(whole.backlog(Stage::Embed)?.0 + whole.backlog(Stage::Extract)?.0))
    }
}
