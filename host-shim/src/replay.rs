//! Plays lines to a brain on the recording's own clock.

use std::{collections::HashSet, io, time::Instant};

use anyhow::Result;
use jiff::{SignedDuration, Timestamp};
use serde_json::{Value, json};

use crate::{Brain, Step, Summary, model, recording::Line};

/// Every time zone's hours and half hours fall on a multiple of this, in seconds.
const TICK: i64 = 15 * 60;
/// Through the early part of a longer silence the host is taken to have been off.
const LONGEST_IDLE: SignedDuration = SignedDuration::from_hours(366 * 24);
/// How many lines may wait to learn their time from a later one.
const LOOK_AHEAD: usize = 1000;

pub struct Replay<'a> {
    brain: &'a Brain,
    /// The command that answers review jobs.
    model: Option<&'a str>,
    show: &'a mut dyn FnMut(&Step) -> io::Result<()>,
    /// The latest time so far.
    clock: Option<Timestamp>,
    /// The lines that any standing block has had.
    stood: HashSet<String>,
    summary: Summary,
}

impl<'a> Replay<'a> {
    pub fn new(brain: &'a Brain, model: Option<&'a str>, show: &'a mut dyn FnMut(&Step) -> io::Result<()>) -> Self {
        Self { brain, model, show, clock: None, stood: HashSet::new(), summary: Summary::default() }
    }

    /// A line with no time of its own takes that of the next one that has, which is later in the same turn.
    pub fn play(&mut self, lines: impl Iterator<Item = Result<Line>>) -> Result<()> {
        let mut waiting = Vec::new();
        for line in lines {
            match line {
                Ok(line) => waiting.push(line),
                Err(error) => self.emit(Step::Error { message: format!("{error:#}") })?,
            }
            let time = waiting.last().and_then(Line::time);
            if time.is_some() || waiting.len() == LOOK_AHEAD {
                waiting.drain(..).try_for_each(|line| self.play_line(line, time))?;
            }
        }
        waiting.into_iter().try_for_each(|line| self.play_line(line, None))
    }

    pub fn finish(mut self) -> Result<Summary> {
        self.clock.map(|now| self.review(now, true)).transpose()?;
        self.summary.status = self.brain.call("status", &json!({"now": self.clock}))?;
        Ok(self.summary)
    }

    fn play_line(&mut self, mut line: Line, time: Option<Timestamp>) -> Result<()> {
        let now = time.or(self.clock).unwrap_or_else(Timestamp::now);
        self.advance(now)?;
        if line.hook == "recorded_reply" {
            return self.apply(&line, now);
        }
        line.now = Some(now);
        let method =
            if ["before_prompt_build", "agent_end"].contains(&line.hook.as_str()) { &line.hook } else { "hook" };
        let mut request = serde_json::to_value(&line)?;
        if method == "before_prompt_build" {
            request["accepts"] = json!(["appendSystemContext"]);
        }
        let started = Instant::now();
        let reply = self.brain.call(method, &request);
        let ms = started.elapsed().as_micros() as f64 / 1000.0;
        let mut reply = match reply {
            Ok(reply) => reply,
            Err(failure) => {
                return self.emit(Step::Error { message: format!("{}: {}: {failure}", line.place, line.hook) });
            }
        };
        let text = |value: &Value| value.as_str().filter(|text| !text.is_empty()).map(str::to_owned);
        let (session, sender) = (text(&line.ctx["sessionKey"]), text(&line.ctx["senderId"]));
        let step = match method {
            "before_prompt_build" => {
                let (prompt, anchor) =
                    (text(&line.event["prompt"]).unwrap_or_default(), text(&reply["prependContext"]));
                let standing = text(&reply["appendSystemContext"]);
                let dated = standing.iter().flat_map(|block| block.lines()).filter(|line| line.starts_with("- "));
                let newly_standing = dated.map(String::from).filter(|line| self.stood.insert(line.clone())).collect();
                Step::Prompt { now, session, sender, prompt, standing, newly_standing, anchor, ms }
            }
            "agent_end" => {
                // A person takes longer to write again than the background work takes.
                self.brain.call("settle", &json!({}))?;
                let captured = serde_json::from_value(reply["captured"].take()).unwrap_or_default();
                Step::Capture {
                    now,
                    session,
                    sender,
                    captured,
                    duplicates: reply["duplicates"].as_u64().unwrap_or(0),
                    ms,
                }
            }
            _ if reply["skipped"] == true => {
                self.summary.skipped += 1;
                return Ok(());
            }
            _ if reply == json!({}) => return Ok(()),
            _ => Step::Hook { now, hook: line.hook, reply, ms },
        };
        self.emit(step)
    }

    /// Ticks through the time that has passed, so that what is scheduled runs when it would have.
    fn advance(&mut self, now: Timestamp) -> Result<()> {
        let Some(clock) = self.clock else {
            // The first tick takes the schedules off the wall clock.
            self.clock = Some(now);
            self.tick(now)?;
            return Ok(self.brain.call("settle", &json!({})).map(drop)?);
        };
        let from = clock.max(now.saturating_sub(LONGEST_IDLE)?);
        for tick in from.as_second().div_euclid(TICK) + 1..=now.as_second().div_euclid(TICK) {
            self.tick(Timestamp::from_second(tick * TICK)?)?;
        }
        self.clock = Some(clock.max(now));
        Ok(())
    }

    /// Puts a recorded reply through the same checks as a fresh one.
    fn apply(&mut self, line: &Line, now: Timestamp) -> Result<()> {
        let request = json!({"reply": line.event["reply"].to_string(), "through": line.event["through"], "ctx": line.ctx, "now": now});
        match self.brain.call("review_apply", &request) {
            Ok(outcome) => {
                self.brain.call("review_commit", &json!({"ctx": line.ctx, "now": now}))?;
                self.reviewed(now, true, outcome)
            }
            Err(failure) => self.emit(Step::Error { message: format!("{}: {}: {failure}", line.place, line.hook) }),
        }
    }

    /// Gives the model the jobs that are due.
    fn review(&mut self, now: Timestamp, urgent: bool) -> Result<()> {
        let Some(command) = self.model else { return Ok(()) };
        while let job @ Value::Object(_) =
            self.brain.call("review_lease", &json!({"urgent": urgent, "now": now}))?["job"].take()
        {
            let outcome = self
                .brain
                .call("review_submit", &json!({"job": job["id"], "reply": model::ask(command, &job)?, "now": now}))?;
            self.reviewed(now, false, outcome)?;
        }
        Ok(())
    }

    fn reviewed(&mut self, now: Timestamp, recorded: bool, outcome: Value) -> Result<()> {
        self.brain.call("settle", &json!({}))?;
        self.emit(Step::Review { now, recorded, outcome })
    }

    fn tick(&mut self, now: Timestamp) -> Result<()> {
        self.review(now, false)?;
        let ran: Vec<String> = serde_json::from_value(self.brain.call("tick", &json!({"now": now}))?["ran"].take())?;
        if ran.is_empty() {
            return Ok(());
        }
        self.brain.call("settle", &json!({}))?;
        self.emit(Step::Tick { now, ran })
    }

    fn emit(&mut self, step: Step) -> Result<()> {
        self.summary.count(&step);
        Ok((self.show)(&step)?)
    }
}
