//! An agent's messages go only to a model that may read them. Where the host has none, they wait.

use std::collections::BTreeMap;

use causeway_core::{Area, Obstacle, Result, Trouble};
use causeway_store::{Stage, WholeReader};

use super::{Review, failure_key};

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

impl Review {
    /// Why the last job of an agent failed, and why an agent's messages are not sent at all.
    pub fn troubles(&self, whole: &WholeReader) -> Result<Vec<Trouble>> {
        let (agents, mut troubles) = (whole.agents()?, Vec::new());
        for agent in agents.iter().filter(|_| self.store.config.review.enabled) {
            let (due, unasked) = whole.backlog_of(Stage::Review, agent)?;
            let waiting = due + unasked;
            if let Some(obstacle) = self.reach.obstacle(agent).filter(|_| waiting > 0) {
                troubles.push(Trouble::ReviewWaits {
                    agent: agent.clone(),
                    messages: waiting,
                    obstacle: obstacle.clone(),
                });
            } else if let Some(cause) = whole.entry::<String>(&failure_key(agent))? {
                let whose = if agents.len() > 1 { format!("for the agent {agent}, ") } else { String::new() };
                troubles.push(Trouble::Failing(Area::Review, format!("{whose}{cause}")));
            }
        }
        troubles.extend(self.past_trouble(whole)?);
        Ok(troubles)
    }
}
