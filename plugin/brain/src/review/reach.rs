//! An agent's messages go only to a model that may read them. Where the host has none, they wait.

use std::collections::BTreeMap;

use super::failure_key;
use crate::{
    Brain, Problem, Result,
    health::Area,
    store::{Db, Stage},
};

/// Why an agent's messages wait, and what ends that.
#[derive(Clone, Debug, PartialEq)]
pub struct Obstacle {
    pub cause: String,
    pub fix: String,
}

/// By default, nothing is in any agent's way.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Reach {
    pub agents: BTreeMap<String, Option<Obstacle>>,
    /// For the agents that are not listed.
    pub others: Option<Obstacle>,
}

impl Reach {
    pub fn obstacle(&self, agent: &str) -> Option<&Obstacle> {
        self.agents.get(agent).unwrap_or(&self.others).as_ref()
    }
}

impl Brain {
    /// Why the last job of an agent failed, and why an agent's messages are not sent at all.
    pub(crate) fn review_problems(&self, db: &Db) -> Result<Vec<Problem>> {
        let (agents, mut problems) = (db.agents()?, Vec::new());
        for agent in agents.iter().filter(|_| self.config.review.enabled) {
            let (due, unasked) = db.backlog_of(Stage::Review, agent)?;
            let waiting = due + unasked;
            if let Some(Obstacle { cause, fix }) = self.environment.reach.obstacle(agent).filter(|_| waiting > 0) {
                let message = format!("{waiting} messages of the agent {agent} wait for review, because {cause}");
                problems.push(Problem::new("review_waits", message, fix).advisory());
            } else if let Some(cause) = db.entry::<String>(&failure_key(agent))? {
                let whose = if agents.len() > 1 { format!("for the agent {agent}, ") } else { String::new() };
                problems.push(Area::Review.problem(&format!("{whose}{cause}")));
            }
        }
        Ok(problems)
    }
}
