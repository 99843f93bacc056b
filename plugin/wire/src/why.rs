//! Causes and effects.

use causeway_core::{FactId, MessageId, named_enum};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::records::FactView;

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Why {
    /// Words, or a fact's id.
    pub query: String,
}

#[derive(Debug, Serialize)]
pub struct Explanation {
    /// The fact that was taken to be meant.
    pub fact: Option<FactView>,
    pub views: Vec<WhyView>,
    /// Where no cause is known: the messages that bear on it most.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub evidence: Vec<crate::search::Hit>,
}

named_enum! {
    pub enum Lens {
        Causes, Effects, Chain, BothWays, CausalOrCorrelated, Strength, Counterfactual,
        Validity, MainCause, MissingLinks, Surprises, Intent, Context,
    }
}

#[derive(Clone, Debug, Serialize)]
pub struct Finding {
    pub fact: FactId,
    pub text: String,
    pub time: Timestamp,
    pub speaker: String,
    pub note: Option<String>,
    /// It rests on a link that nobody stated.
    pub inferred: bool,
    /// The words that a model wrote it from.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub quotes: Vec<String>,
    pub evidence: Vec<MessageId>,
}

#[derive(Clone, Debug, Serialize)]
pub struct WhyView {
    pub view: Lens,
    pub title: String,
    pub findings: Vec<Finding>,
    /// "nothing known", when there are no findings.
    pub empty: Option<String>,
}
impl Finding {
    pub fn noted(self, note: impl Into<String>) -> Self {
        Self { note: Some(note.into()), ..self }
    }
}
