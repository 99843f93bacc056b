//! The people, pets, projects, places and things that facts are about.
//!
//! An entity is only an id that facts share. Its names lie in those facts, so each is forgotten with the last fact
//! that has it, whatever was merged since.

use serde::{Deserialize, Serialize};

use crate::{id::EntityId, named_enum};

named_enum! {
    pub enum SubjectKind { Person, Company, Project, Pet, Place, Thing }
}

/// One name that a fact has for an entity.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Mention {
    pub entity: EntityId,
    pub name: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub kind: Option<SubjectKind>,
    /// The entity has a better name.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_alias: bool,
    /// The user has put it with this entity, and no model moves it.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_settled: bool,
}

impl SubjectKind {
    pub fn is_alive(self) -> bool {
        matches!(self, Self::Person | Self::Pet)
    }
}
