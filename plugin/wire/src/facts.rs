//! Reading facts.

use causeway_core::{Author, Effect, EntityId, FactId, MessageId, Moment, Status, SubjectKind, named_enum};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::records::{FactView, LinkRecord, MessageRecord, RecordKind};

named_enum! {
    pub enum List { Decided, Learned, Completed, Next }
}

#[derive(Debug, Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Facts {
    /// Default: current.
    pub status: Option<Status>,
    pub kind: Option<RecordKind>,
    pub list: Option<List>,
    pub key: Option<String>,
    /// A subject or a tag.
    pub subject: Option<String>,
    pub since: Option<Moment>,
    pub until: Option<Moment>,
    /// Keep only the newest.
    pub limit: Option<usize>,
}

#[derive(Debug, Serialize)]
pub struct FactList {
    pub facts: Vec<FactView>,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Get {
    /// Of a fact, a message or a tool call.
    pub id: String,
}

/// A message or a fact, with all that hangs on it.
#[derive(Debug, Serialize)]
pub struct Item {
    pub fact: Option<FactView>,
    /// A fact's evidence, or the message itself.
    pub messages: Vec<MessageRecord>,
    /// The versions of a fact, oldest first, or the facts that a message states.
    pub history: Vec<FactView>,
    pub links: Vec<LinkRecord>,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct History {
    /// A key, words, or a fact's id.
    pub query: String,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ProfileOf {
    pub subject: Option<String>,
}

/// The current, stable facts about one person or project.
#[derive(Debug, Serialize)]
pub struct Profile {
    pub name: String,
    pub kind: SubjectKind,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub aliases: Vec<String>,
    pub facts: Vec<FactView>,
}

#[derive(Debug, Serialize)]
pub struct Profiles {
    #[serde(rename = "scenes")]
    pub profiles: Vec<Profile>,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ListEntities {}

#[derive(Debug, Serialize)]
pub struct EntityView {
    pub id: EntityId,
    pub name: String,
    pub kind: SubjectKind,
    pub aliases: Vec<String>,
    /// How many current facts are about it.
    pub facts: usize,
}

#[derive(Debug, Serialize)]
pub struct EntityList {
    pub entities: Vec<EntityView>,
}

/// Each is a name, an alias or an id.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct MergeEntities {
    pub name: String,
    pub into: String,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct PartEntity {
    /// An alias that is someone else, or with `facts`, a name that two share.
    pub name: String,
    #[serde(default)]
    pub facts: Vec<FactId>,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct OpenConflicts {}

#[derive(Debug, Serialize)]
pub struct Conflict {
    pub fact: FactView,
    pub against: FactView,
}

#[derive(Debug, Serialize)]
pub struct Conflicts {
    pub conflicts: Vec<Conflict>,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Log {
    /// Only what was done to this fact.
    pub id: Option<FactId>,
    pub limit: Option<usize>,
}

#[derive(Debug, Serialize)]
pub struct LogLine {
    /// Shared by the effects of one operation.
    pub number: i64,
    pub time: Timestamp,
    pub author: Author,
    pub operation: String,
    pub evidence: Option<MessageId>,
    pub fact: FactId,
    #[serde(flatten)]
    pub effect: Effect,
}

#[derive(Debug, Serialize)]
pub struct LogLines {
    /// Newest first.
    pub lines: Vec<LogLine>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Browse {
    pub until: Option<Moment>,
    /// Only this conversation.
    pub session: Option<String>,
    pub skip: usize,
    pub limit: Option<usize>,
}

#[derive(Debug, Serialize)]
pub struct Timeline {
    /// Newest first.
    pub entries: Vec<Said>,
    /// The `skip` of the next page, if there is one.
    pub next: Option<usize>,
}

#[derive(Debug, Serialize)]
pub struct Said {
    #[serde(flatten)]
    pub message: MessageRecord,
    pub facts: Vec<FactView>,
}

/// Facts that causal links join into one piece.
#[derive(Debug, Serialize)]
pub struct Web {
    pub facts: Vec<FactView>,
    pub links: Vec<LinkRecord>,
}

#[derive(Debug, Serialize)]
pub struct Webs {
    /// The one that grew last comes first.
    pub webs: Vec<Web>,
    /// Linked facts that were left out.
    pub more: usize,
    /// The `skip` of the next page, if there is one.
    pub next: Option<usize>,
}
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Draw {
    /// The fact to draw around. Default: the latest webs.
    pub id: Option<FactId>,
    /// How many of the latest webs to pass over.
    #[serde(default)]
    pub skip: usize,
}

#[derive(Debug, Serialize)]
pub struct Drawing {
    pub webs: Vec<DrawnWeb>,
    pub more: usize,
    pub next: Option<usize>,
}

#[derive(Debug, Serialize)]
pub struct DrawnWeb {
    #[serde(flatten)]
    pub web: Web,
    pub layout: Layout,
}

pub type Point = (f64, f64);

#[derive(Debug, Serialize)]
pub struct Layout {
    pub width: f64,
    pub height: f64,
    pub card: Point,
    /// The centre of each card.
    pub cards: Vec<Point>,
    /// For each edge, where it crosses the rows between its ends.
    pub bends: Vec<Vec<Point>>,
}
