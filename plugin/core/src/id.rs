//! Ids are hashes of where a thing came from, so they survive export, restore and re-import.

use std::{fmt, str::FromStr};

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use crate::error::{Error, Result};

/// A 56-bit hash of the fields. Part of the stored format.
pub fn digest(fields: &[&str]) -> i64 {
    let mut hasher = Sha256::new();
    for field in fields {
        hasher.update((field.len() as u64).to_le_bytes());
        hasher.update(field);
    }
    hasher.finalize()[..7].iter().fold(0, |hash, &byte| hash << 8 | i64::from(byte))
}

macro_rules! id {
    ($name:ident, $prefix:literal, $noun:literal) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
        #[serde(into = "String", try_from = "String")]
        pub struct $name(pub i64);

        impl fmt::Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
                write!(f, "{}{:014x}", $prefix, self.0)
            }
        }

        impl FromStr for $name {
            type Err = Error;
            fn from_str(text: &str) -> Result<Self, Error> {
                let digits = text.strip_prefix($prefix).filter(|digits| digits.len() == 14);
                let number = digits.and_then(|digits| i64::from_str_radix(digits, 16).ok());
                number.map(Self).ok_or_else(|| Error::Invalid(format!("{text:?} is not the id of a {}", $noun)))
            }
        }

        impl From<$name> for String {
            fn from(id: $name) -> Self {
                id.to_string()
            }
        }

        impl TryFrom<String> for $name {
            type Error = Error;
            fn try_from(text: String) -> Result<Self, Error> {
                text.parse()
            }
        }
    };
}

id!(MessageId, "m-", "message");
id!(FactId, "f-", "fact");
id!(EntityId, "e-", "person or thing");

/// Declares an enum whose variants have one lower-case name in JSON, SQL and on the command line.
#[macro_export]
macro_rules! named_enum {
    ($(#[$doc:meta])* $visibility:vis enum $name:ident { $($body:tt)* }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
        #[derive(serde::Serialize, serde::Deserialize, schemars::JsonSchema)]
        #[derive(strum::Display, strum::EnumString, strum::IntoStaticStr, strum::VariantArray, strum::VariantNames)]
        #[serde(rename_all = "snake_case")]
        #[strum(serialize_all = "snake_case")]
        $visibility enum $name { $($body)* }


    };
}

impl FactId {
    pub fn of(message: MessageId, text: &str) -> Self {
        Self(digest(&[&message.to_string(), text]))
    }
}
