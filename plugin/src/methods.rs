//! The one set of methods under every face. A request is a type, and so is its reply.

use std::{
    path::Path,
    time::{Duration, Instant},
};

use causeway_brain::{Brain, import::Watcher};
use causeway_core::{Caller, Error};
use causeway_wire::*;
use jiff::Timestamp;
use serde_json::{Value, json};

use crate::{
    Fault, Host, advice,
    calls::{Handler, reply},
    layout::drawn,
    openclaw::{archive, recorder},
};

/// Who asks, and when. All that a face does is bound to this caller's audience.
#[derive(Clone, Copy)]
pub struct Asker<'a> {
    pub host: &'a Host,
    pub caller: &'a Caller,
    pub now: Timestamp,
}

impl Asker<'_> {
    pub fn ask<M: Method>(self, request: M) -> Result<M::Reply, Fault> {
        Ok(request.run(self)?)
    }
}

pub trait Method {
    type Reply;

    fn run(self, asker: Asker) -> Result<Self::Reply, Error>;
}

/// Declares each method once: its name in `causeway_call`, its request, its reply and what it does.
macro_rules! methods {
    (|$host:ident, $brain:ident, $caller:ident, $request:ident, $now:ident| $($name:literal: $type:ty => $reply:ty = $work:expr;)*) => {
        $(impl Method for $type {
            type Reply = $reply;

            #[allow(unused_variables)]
            fn run(self, Asker { host: $host, caller: $caller, now: $now }: Asker) -> Result<$reply, Error> {
                let ($brain, $request) = ($host.brain(), self);
                $work
            }
        })*

        pub(crate) const METHODS: &[(&str, Handler)] = &[$(($name, |call| reply(call.asker().ask(call.parse::<$type>()?)?))),*];
    };
}

methods! { |host, brain, caller, request, now|
    "ingest": Ingest => Ingested = brain.ingest(caller, request);
    "settle": Settle => Done = settle(brain, &request);
    "search": Search => Found = brain.search(caller, &request, now);
    "anchor": Preview => Anchor = brain.preview(caller, request, now);
    "last_anchor": LastAnchor => AnchorLines = brain.last_anchor(caller);
    "think": Think => Thought = brain.think(caller, request, now);
    "eval": Eval => Evaluated = brain.eval(caller, &request, now);
    "why": Why => Explanation = brain.why(caller, &request, now);
    "facts": Facts => FactList = brain.facts(caller, &request, now);
    "get": Get => Item = brain.get(caller, &request);
    "history": History => FactList = brain.history(caller, &request, now);
    "profile": ProfileOf => Profiles = brain.profile(caller, &request, now);
    "entities": ListEntities => EntityList = brain.entities(caller);
    "conflicts": OpenConflicts => Conflicts = brain.conflicts(caller);
    "standing": GetStanding => StandingBlock = brain.standing(caller, now);
    "agenda": GetAgenda => Agenda = brain.agenda(caller, now);
    "changes": ListChanges => ChangeList = brain.changes(caller, &request);
    "log": Log => LogLines = brain.log(caller, &request);
    "timeline": Browse => Timeline = brain.timeline(caller, &request);
    "graph": Draw => Drawing = brain.webs(caller, &request).map(drawn);
    "status": GetStatus => Report = status(host, caller, now);

    "remember": Remember => Remembered = brain.remember(caller, &request, now);
    "correct": Correct => FactList = brain.correct(caller, &request, now);
    "pin": Pin => FactList = brain.pin(caller, &request);
    "resolve": Resolve => FactList = brain.resolve(caller, &request);
    "edit": EditFact => FactList = brain.edit(caller, &request, now);
    "undo": Undo => Change = brain.undo(caller, &request);
    "pause": Pause => Paused = brain.pause(caller, &request, now);
    "rename": RenameEntity => EntityList = brain.rename_entity(caller, &request);
    "merge": MergeEntities => EntityList = brain.merge_entities(caller, &request);
    "part": PartEntity => EntityList = brain.part_entity(caller, &request);
    "forget": Forget => Forgotten = brain.forget(caller, &request, now);

    "import": Import => Imported = archive::import(brain, caller, &request, &(), now);
    "export": Export => Exported = brain.export_to(caller, &request, now);

    "dream": DreamNow => Dreamt = brain.dream(caller, &request, now);
    "vault": WriteVault => Written = brain.write_vault(caller, &request, now);
    "archive": Archive => Archived = brain.archive(caller, &request, now);
    "briefing": Brief => Briefing = brain.briefing(caller, now);
    "runs": LatestRuns => AfterActions = brain.runs(caller, &request);
    "skill": MakeSkill => Skill = brain.make_skill(caller, &request);

    "review_lease": LeaseJob => Value = brain.review_lease(caller, request.urgent, now).map(|job| leased(host, job));
    "review_submit": SubmitJob => Reviewed = submit(brain, caller, request, now);
    "review_list": ListWaiting => Listing = brain.review_list(caller, &request);
    "review_apply": ApplyReply => Reviewed = brain.review_apply(caller, &request, now);
    "review_commit": CommitVerdicts => Committed = brain.review_commit(caller, &request);
    "review_run": ReviewRun => ReviewReport = review_run(brain, caller, &request, now);
    "review_past": ReadPast => Past = brain.review_past(caller, &request);

    "backup": MakeBackup => Backup = brain.back_up(caller, &request);
    "backups": ListBackups => Backups = brain.backups(caller);
    "restore": Restore => Restored = brain.restore(caller, &request, now);
    "check": Check => Checked = brain.check(caller).map(checked);
    "repair": Repair => Repaired = brain.repair(caller, &request, now);
}

fn settle(brain: &Brain, request: &Settle) -> Result<Done, Error> {
    brain.settle(request.timeout_ms.map(|limit| Instant::now() + Duration::from_millis(limit.into()))).map(|()| Done {})
}

/// The one diagnosis, for every face: what the brain knows of itself, and what in OpenClaw keeps it from working.
fn status(host: &Host, caller: &Caller, now: Timestamp) -> Result<Report, Error> {
    let mut report = host.brain().status(caller, now)?;
    report.problems = advice::problems(&report.troubles);
    if report.whole.is_some() {
        report.problems.extend(host.problems(caller));
    }
    report.problems.sort_by_key(|problem| problem.advisory);
    Ok(report)
}

fn checked(checked: Checked) -> Checked {
    Checked { problems: advice::problems(&checked.troubles), ..checked }
}

fn leased(host: &Host, job: Option<Job>) -> Value {
    json!({"job": job.map(|job| host.addressed(&job))})
}

fn submit(brain: &Brain, caller: &Caller, request: SubmitJob, now: Timestamp) -> Result<Reviewed, Error> {
    let SubmitJob { job, reply, error, tokens } = request;
    let outcome = brain.review_submit(caller, &job, &Answer { reply, error, tokens }, now)?;
    recorder::record_reply(brain.config(), &outcome, now);
    Ok(outcome)
}

fn review_run(brain: &Brain, caller: &Caller, request: &ReviewRun, now: Timestamp) -> Result<ReviewReport, Error> {
    if !request.dry_run && brain.config().review.provider.is_none() {
        return Err(Error::Config("there is no model to ask: set review.provider and review.model".into()));
    }
    let estimate = brain.review_estimate(caller, request, now)?;
    let ran = (!request.dry_run).then(|| brain.review_run(caller, request, |_, _| None, now));
    Ok(ReviewReport { estimate, ran: ran.transpose()? })
}

// The requests below are only for faces in the same process, since JSON cannot carry what they hold.

/// An import that is followed, and can be stopped.
pub struct WatchedImport<'a>(pub Import, pub &'a dyn Watcher);

impl Method for WatchedImport<'_> {
    type Reply = Imported;

    fn run(self, Asker { host, caller, now }: Asker) -> Result<Imported, Error> {
        archive::import(host.brain(), caller, &self.0, self.1, now)
    }
}

/// An export into a stream, with what errors call it.
pub struct StreamedExport<'a, W>(pub W, pub &'a str);

impl<W: std::io::Write> Method for StreamedExport<'_, W> {
    type Reply = Exported;

    fn run(self, Asker { host, caller, now }: Asker) -> Result<Exported, Error> {
        host.brain().export(caller, self.0, Path::new(self.1), now)
    }
}

/// A review whose jobs are first offered to a lent model, as the host's loader takes them.
pub struct LentReview<F>(pub ReviewRun, pub F);

impl<F: FnMut(&Value, &Ran) -> Option<Answer>> Method for LentReview<F> {
    type Reply = Ran;

    fn run(mut self, Asker { host, caller, now }: Asker) -> Result<Ran, Error> {
        host.brain().review_run(caller, &self.0, |job, ran| self.1(&host.addressed(job), ran), now)
    }
}

/// Works on the backlog for as long as a function, told how much is left, wants it to. The reply is what is then left.
pub struct WorkOff<F>(pub F);

impl<F: FnMut(usize) -> bool> Method for WorkOff<F> {
    type Reply = usize;

    fn run(mut self, asker: Asker) -> Result<usize, Error> {
        let brain = asker.host.brain();
        while self.0(brain.local_backlog()?) && brain.step()? {}
        brain.local_backlog()
    }
}
