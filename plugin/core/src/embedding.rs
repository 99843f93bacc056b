//! A text as a model sees it.

use crate::text::Term;

pub struct Embedding {
    pub vector: Vec<i8>,
    /// How much of the text the model can read, from 0 to 1.
    pub readable: f32,
    /// The word that each content token belongs to.
    pub tokens: Vec<Term>,
    /// The sign bits of those tokens, one after another.
    pub codes: Vec<u8>,
}

impl Embedding {
    pub fn of_vector(values: &[f32]) -> Self {
        let largest = values.iter().fold(f32::MIN_POSITIVE, |largest, value| largest.max(value.abs()));
        let vector = values.iter().map(|value| (value / largest * 127.0).round() as i8).collect();
        Self { vector, readable: 1.0, tokens: Vec::new(), codes: Vec::new() }
    }
}

/// One bit a value: whether it is above zero.
pub fn signs<T: Copy + Default + PartialOrd>(values: &[T]) -> impl Iterator<Item = u8> {
    values.chunks(8).map(|eight| eight.iter().fold(0, |byte, &value| byte << 1 | u8::from(value > T::default())))
}
