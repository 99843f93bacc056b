//! Searching, and what a prompt is given.

use std::collections::BTreeMap;

use causeway_core::{FactId, MessageId, Moment, Period, Role, named_enum};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::{
    facts::Conflict,
    records::{FactView, MessageRecord, RecordKind},
};

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub struct Search {
    pub query: String,
    pub limit: Option<usize>,
    /// "message", or a kind of fact; "fact" stands for all kinds.
    pub kind: Option<String>,
    pub tag: Option<String>,
    pub subject: Option<String>,
    pub agent: Option<String>,
    pub since: Option<Moment>,
    pub until: Option<Moment>,
    /// Answer as memory stood at this time.
    pub as_of: Option<Moment>,
    #[serde(default)]
    pub explain: bool,
    #[serde(default)]
    pub without: Vec<Signal>,
    #[serde(default)]
    pub fusion: Fusion,
    /// Only what the words surely name.
    #[serde(skip)]
    pub is_strict: bool,
    /// Nothing at all, unless the best hits have a word of the query or are close to it.
    #[serde(skip)]
    pub needs_match: bool,
}

named_enum! {
    pub enum HitKind { Message, Fact }
}

#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Hit {
    pub id: String,
    pub kind: HitKind,
    /// The kind of a fact.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub fact_kind: Option<RecordKind>,
    pub text: String,
    pub time: Timestamp,
    pub sources: Vec<String>,
    pub speaker: String,
    pub role: Role,
    pub trusted: bool,
    pub score: f32,
    /// The facts that a message states, or the fact itself.
    pub facts: Vec<FactId>,
    /// What is true now, or was on the day asked about, if this no longer is.
    pub superseded_by: Option<String>,
    /// The words that this applies to, where the rest of the text still holds.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub superseded_part: Option<String>,
    /// The words that a model wrote a fact from.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub quotes: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub signals: Option<BTreeMap<Signal, f64>>,
}

#[derive(Debug, Serialize)]
pub struct Found {
    pub hits: Vec<Hit>,
}

named_enum! {
    pub enum Signal { Words, Identifier, Vector, Tokens, Context, Speaker, Time, Facts, Links, Diversity }
}

named_enum! {
    #[derive(Default)]
    pub enum Fusion {
        /// The sum of standardised scores.
        #[default]
        Scores,
        /// Reciprocal rank fusion, for comparison.
        Ranks,
    }
}

/// The anchor that a prompt would get.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Preview {
    pub prompt: String,
    pub previous: Option<String>,
    /// As a host gets it that takes the standing block apart, with the briefing.
    #[serde(default)]
    pub standing: bool,
}

#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Anchor {
    /// Empty when there is nothing to say.
    pub text: String,
    pub lines: Vec<AnchorLine>,
    #[serde(skip_serializing_if = "String::is_empty")]
    pub standing: String,
    /// Whether anything beyond standing rules bears on the prompt.
    pub is_relevant: bool,
}

named_enum! {
    pub enum Section { Updates, Rules, Profile, Facts, Decisions, Chains, Upcoming, OpenWork, Hunches, Evidence }
}

#[derive(Debug, Serialize)]
pub struct AnchorLine {
    pub section: Section,
    pub text: String,
    /// What it rests on.
    pub messages: Vec<MessageId>,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct LastAnchor {}

#[derive(Debug, Serialize)]
pub struct AnchorLines {
    pub lines: Vec<AnchorLine>,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Think {
    pub query: String,
}

#[derive(Debug, Serialize)]
pub struct Thought {
    pub terms: Vec<String>,
    pub intent: Vec<&'static str>,
    pub period: Option<Period>,
    pub recent: Vec<MessageRecord>,
    pub episodes: Vec<Hit>,
    pub facts: Vec<FactView>,
    pub conflicts: Vec<Conflict>,
    /// Words of the input that memory has nothing on.
    pub gaps: Vec<String>,
    pub risks: Vec<String>,
    pub anchor: Anchor,
}

#[derive(Clone, Debug, Deserialize)]
pub struct Question {
    pub text: String,
    pub kind: Option<String>,
    /// The ids of the messages that answer it.
    #[serde(default)]
    pub evidence: Vec<String>,
    /// With no `evidence`: words that a right hit holds.
    pub expect: Option<String>,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Eval {
    pub questions: Vec<Question>,
    pub k: Option<usize>,
    #[serde(default)]
    pub without: Vec<Signal>,
    #[serde(default)]
    pub fusion: Fusion,
}

/// Means over questions.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Scores {
    pub questions: usize,
    /// Some evidence is among the first k messages.
    pub hit: f64,
    pub mrr: f64,
    /// The share of the evidence among them.
    pub recall: f64,
    /// The prompt got an anchor.
    pub anchored: f64,
}

impl Scores {
    pub fn add(&mut self, other: Self) {
        let share = other.questions as f64 / (self.questions + other.questions).max(1) as f64;
        let pairs = [
            (&mut self.hit, other.hit),
            (&mut self.mrr, other.mrr),
            (&mut self.recall, other.recall),
            (&mut self.anchored, other.anchored),
        ];
        pairs.into_iter().for_each(|(mean, value)| *mean += (value - *mean) * share);
        self.questions += other.questions;
    }
}

#[derive(Debug, Serialize)]
pub struct Evaluated {
    /// By kind of question, and for "all".
    pub scores: BTreeMap<String, Scores>,
}
