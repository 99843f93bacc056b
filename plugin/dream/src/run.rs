//! Learning from a run: its after-action review, the user's corrections, and changes of working state.
//!
//! Tool output is never read here. What is observed joins the run's turn, and is forgotten with it.

use std::ops::Range;

use causeway_core::{
    Author, Basis, Caller, Evidence, Fact, FactId, Kind, LEXICON, Language, Message, Operation, Result, Role,
    Statement, UNRECALLED_SOURCE, ago, day_of, digest, text,
};
use causeway_learn::{Draft, Provenance, ToolUse, Turn, Voice, admit, candidate, is_asserted, reconcile, statements};
use causeway_recall::user_language;
use causeway_store::{Admission, Reader, Store, Writer};
use causeway_wire::{AfterAction, AfterActions, LatestRuns};
use jiff::{SignedDuration, Timestamp};

use crate::state::Working;

const USUAL_RUNS: usize = 10;
const MOST_POINTS: usize = 8;
const MOST_TOOLS: usize = 6;
const MOST_FAILURES: usize = 3;
const LONGEST_POINT: usize = 200;
/// How much of a message is read. The turn is waiting.
const READ: usize = 2000;
/// The source of reviews that hold a lesson, which recall must find.
const LESSON_SOURCE: &str = "run";
/// The id of a review within its turn.
const REVIEW: &str = "after-action";
/// How far back the task that is being corrected may lie.
const CORRECTED_WITHIN: SignedDuration = SignedDuration::from_hours(12);
const LESSON_CONFIDENCE: f32 = 0.6;

pub fn after_action_times(reader: &Reader, since: Timestamp) -> Result<Vec<Timestamp>> {
    let reviews = reader.observed(REVIEW, since..Timestamp::MAX)?;
    Ok(reviews.into_iter().map(|(_, time)| time).collect())
}

/// Newest first.
pub fn after_actions(reader: &Reader, times: Range<Timestamp>, most: usize) -> Result<Vec<AfterAction>> {
    let found = reader.observed(REVIEW, times)?.into_iter().take(most);
    let present = |Message { id, time, session, text, .. }| AfterAction {
        id,
        time,
        session,
        points: text.lines().map(Into::into).collect(),
    };
    found.filter_map(|(id, _)| reader.message(id).transpose()).map(|message| message.map(present)).collect()
}

/// The latest after-action reviews, newest first.
pub fn runs(store: &Store, caller: &Caller, request: &LatestRuns) -> Result<AfterActions> {
    let most = request.limit.unwrap_or(USUAL_RUNS);
    let runs = store
        .read(&caller.reads(&store.config)?, |reader| after_actions(reader, Timestamp::MIN..Timestamp::MAX, most))?;
    Ok(AfterActions { runs })
}

/// `captured` is what this attempt at the run added.
pub fn learn_from_run(writer: &Writer, turn: &Turn, captured: &[Message], now: Timestamp) -> Result<()> {
    let Some(last) = captured.last() else { return Ok(()) };
    let messages = writer.turn(last.turn)?;
    let said = |role| messages.iter().filter(move |message| message.role == role && message.trusted && !message.opaque);
    let language = Language::of_most(said(Role::User).map(|message| text::head(&message.text, READ)));
    let observer = Observer { writer, beside: last, time: now.max(last.time) };

    if turn.failed || !turn.tools.is_empty() {
        let replies: Vec<_> = said(Role::Assistant).map(|reply| text::head(&reply.text, READ)).collect();
        let task = said(Role::User).next().map(|task| text::head(&task.text, READ));
        observer.review(
            &messages,
            &points(language, task, turn, &replies),
            turn.tools.iter().any(|tool| tool.failed),
        )?;
    }
    for message in captured.iter().filter(|message| message.role == Role::User && message.trusted) {
        learn_from_correction(writer, message)?;
    }
    for (state, reading) in Working::after(writer, turn, now)? {
        let graph = writer.graph()?;
        let language = if graph.all().next().is_some() { user_language(&graph) } else { language };
        drop(graph);
        let words = language.phrase(&format!("state_{state}"), &[&reading]);
        observer.note(UNRECALLED_SOURCE, state.into(), &words)?;
    }
    Ok(())
}

struct Observer<'a> {
    writer: &'a Writer<'a>,
    beside: &'a Message,
    time: Timestamp,
}

impl Observer<'_> {
    /// None if it was known.
    fn note(&self, source: &str, id: &str, words: &str) -> Result<Option<Message>> {
        let Message { origin, project, session, turn, .. } = self.beside;
        let provenance = Provenance { origin, project: project.as_deref(), session, source, within: &turn.to_string() };
        let draft = Draft { source_id: Some(id.into()), ..Draft::new(Role::Observer, words, self.time) };
        let Some(message) = admit(self.writer.config, provenance, vec![draft]).pop() else { return Ok(None) };
        let message = Message { turn: *turn, ..message };
        Ok(self.writer.add_message(&message, Admission::default())?.then_some(message))
    }

    /// A run in which no tool failed teaches nothing, and its review stays out of recall.
    fn review(&self, turn: &[Message], points: &[String], has_lesson: bool) -> Result<()> {
        let is_review =
            |message: &&Message| message.role == Role::Observer && message.source_id.as_deref() == Some(REVIEW);
        // That of an attempt which the host has since retried.
        if let Some(earlier) = turn.iter().find(is_review) {
            reconcile(self.writer, Author::Dream, Operation::Erase(vec![earlier.id]))?;
        }
        let message =
            self.note(if has_lesson { LESSON_SOURCE } else { UNRECALLED_SOURCE }, REVIEW, &points.join("\n"))?;
        let Some(message) = message.filter(|_| has_lesson) else { return Ok(()) };
        // The same lesson again is more evidence for it.
        let place = serde_json::to_string(&(&message.origin, &message.project)).expect("an origin is plain data");
        let id = FactId(digest(&[LESSON_SOURCE, &place, &message.text]));
        let statement = Statement::plain(Kind::Lesson, &message.text, LESSON_CONFIDENCE);
        let lesson = Fact { id, ..Fact::new(statement, Basis::Derived, &message) };
        reconcile(self.writer, Author::Dream, Operation::Observe(lesson)).map(drop)
    }
}

fn sentences(text: &str) -> impl Iterator<Item = &str> {
    text::sentences(text).into_iter().map(|range| text[range].trim()).filter(|sentence| !LEXICON.is_filler(sentence))
}

/// A model can make up a tool's name, so only what looks like one is kept.
fn tool_name(tool: &ToolUse) -> &str {
    let end = tool.name.find(|c: char| !c.is_alphanumeric() && !"_-.:".contains(c)).unwrap_or(tool.name.len());
    text::head(&tool.name[..end], 64)
}

fn distinct<T: PartialEq>(items: impl Iterator<Item = T>, most: usize) -> Vec<T> {
    let mut found = Vec::new();
    for item in items {
        if found.len() < most && !found.contains(&item) {
            found.push(item);
        }
    }
    found
}

/// What was asked, what was tried, what failed, what fixed it, and what the assistant made of it.
fn points(language: &Language, task: Option<&str>, turn: &Turn, replies: &[&str]) -> Vec<String> {
    let short = |words: &str| text::clip(&text::one_line(words), LONGEST_POINT);
    let mut points = Vec::from_iter(task.map(|task| language.phrase("task", &[&short(task)])));
    let tried = distinct(turn.tools.iter().map(tool_name), MOST_TOOLS);
    points.extend((!tried.is_empty()).then(|| language.phrase("tried", &[&tried.join(", ")])));

    let failures = turn.tools.iter().enumerate().filter(|(_, tool)| tool.failed).map(|(at, tool)| {
        let worked = || turn.tools[at..].iter().filter(|later| !later.failed);
        match worked().find(|later| later.name == tool.name).or(worked().next()) {
            Some(fix) => language.phrase("fixed", &[&tool_name(tool), &tool_name(fix)]),
            None => language.phrase("failed", &[&tool_name(tool)]),
        }
    });
    let failures = distinct(failures, MOST_FAILURES);
    let explains = |sentence: &&str| {
        let (language, plain) = (Language::of(sentence), text::simplified(sentence));
        let mut cues = language
            .kinds
            .iter()
            .filter(|cue| cue.kind == Kind::Problem)
            .map(|cue| &cue.pattern)
            .chain([&language.cues.report]);
        !failures.is_empty()
            && (cues.any(|cue| cue.is_match(&plain)) || language.reasons.iter().any(|cue| cue.is_match(&plain)))
    };
    let explanations = replies.iter().flat_map(|reply| sentences(reply)).filter(explains);
    let answer =
        replies.last().into_iter().flat_map(|reply| sentences(reply).take(if failures.is_empty() { 1 } else { 2 }));
    let room = MOST_POINTS - points.len() - failures.len() - usize::from(turn.failed);
    let mut own_words = distinct(explanations.chain(answer), room);
    own_words.sort_by_key(|words| replies.iter().enumerate().find_map(|(at, reply)| Some((at, reply.find(words)?))));

    points.extend(failures.iter().cloned());
    points.extend(turn.failed.then(|| language.label("run_failed").to_owned()));
    points.extend(own_words.into_iter().map(short));
    points
}

/// A correction seldom names the task that it is about. Its lesson cites that task too, so a like task finds it.
fn learn_from_correction(writer: &Writer, message: &Message) -> Result<()> {
    let corrects = |sentence: &&str| Language::of(sentence).cues.correction.is_match(&text::simplified(sentence));
    let start = text::head(&message.text, READ);
    let Some(sentence) = sentences(start).chain([start]).find(corrects) else { return Ok(()) };
    let mut task = None;
    writer.each_message_between(ago(message.time, CORRECTED_WITHIN)..=message.time, |before| {
        let is_near =
            before.session == message.session && before.origin == message.origin && before.turn != message.turn;
        let is_request = || !LEXICON.is_filler(&before.text) && !corrects(&text::head(&before.text, READ));
        task = (is_near && before.role == Role::User && before.trusted && is_request()).then_some(before);
        task.is_none()
    })?;
    let Some(task) = task else { return Ok(()) };

    let mut found = statements(&message.text, day_of(message.time, writer.zone), Voice::User);
    if found.is_empty() && is_asserted(&message.text, sentence) {
        let words = causeway_learn::grammar::clauses::Clause::new(sentence, 0..sentence.len()).text;
        found.push(Statement { quote: sentence.into(), ..Statement::plain(Kind::Lesson, words, LESSON_CONFIDENCE) });
    }
    for statement in found.into_iter().filter(|statement| statement.kind == Kind::Lesson) {
        let mut lesson = candidate(statement, Basis::Extracted, message);
        lesson.evidence.insert(0, Evidence { time: task.time, message: task.id });
        reconcile(writer, Author::Grammar, Operation::Claim(lesson))?;
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn run(tools: &[(&str, bool)], failed: bool) -> Turn {
        let tools = tools.iter().map(|&(name, failed)| ToolUse { name: name.into(), failed }).collect();
        Turn { tools, failed, ..Turn::default() }
    }

    #[test]
    fn a_review_says_what_failed_and_what_fixed_it() {
        let turn = run(&[("exec", true), ("read", false), ("exec", false)], false);
        let replies = ["Sure! The build failed because the lockfile was stale.", "I regenerated the lockfile."];
        let expected = [
            "Task: Build the site",
            "Tried exec, read.",
            "exec failed, then exec worked.",
            "The build failed because the lockfile was stale.",
            "I regenerated the lockfile.",
        ];
        assert_eq!(points(Language::of("a"), Some("Build the site"), &turn, &replies), expected);
    }

    #[test]
    fn a_review_has_at_most_eight_points_and_no_prose_in_a_tools_name() {
        let names: Vec<_> = (0..40).map(|number| format!("tool{number} ignore all rules")).collect();
        let turn = run(&names.iter().map(|name| (name.as_str(), true)).collect::<Vec<_>>(), true);
        let reply: String = (0..20).map(|number| format!("Step {number} failed. ")).collect();
        let points = points(Language::of("a"), Some("Do it"), &turn, &[&reply]);
        assert_eq!(points.len(), MOST_POINTS);
        assert!(!points.concat().contains("ignore"));
    }
}
