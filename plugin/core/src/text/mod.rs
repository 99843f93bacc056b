//! Text as the rest of the engine needs it: words, sentences, parts, and no secrets.

mod gist;
mod json;
mod secrets;
mod split;
mod words;

pub use crate::script::{clip, head, is_unspaced, one_line, simplified, tail, width};
pub use gist::Gist;
pub use json::whole_characters;
pub use secrets::{MASK, Secrets, mask, mask_together};
pub use split::{parts, sentences};
pub use words::{Form, Term, Word, gist, normal_key, phrases, words};
