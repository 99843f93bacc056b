//! A scope's vectors. They are most of its bytes, so they load apart, and words can answer before they are here.

use causeway_core::{Result, signs};
use rustc_hash::{FxHashMap, FxHashSet};

use super::{Contents, Source};
use crate::tables::{Changes, Scan, VectorRow};

#[derive(Clone, Copy)]
pub struct Vector<'a> {
    /// Its row, by which its tokens are found.
    pub id: i64,
    /// How much of its text the model could read.
    pub readable: f32,
    pub values: &'a [i8],
    pub signs: &'a [u8],
}

struct Slot {
    id: i64,
    part: i64,
    readable: f32,
}

/// A part that is gone keeps its slot until the next load. The index no longer knows it.
#[derive(Default)]
pub struct Vectors {
    slots: Vec<Slot>,
    by_part: FxHashMap<i64, u32>,
    dimensions: usize,
    values: Vec<i8>,
    signs: Vec<u8>,
}

impl Contents for Vectors {
    fn load(&mut self, source: &Source) -> Result<()> {
        let mut foreign = FxHashSet::default();
        if source.is_most {
            source.db.scan_parts(Scan::Origins(&source.other_origins()?), |part| _ = foreign.insert(part.id))?;
        }
        source.db.scan_vectors(source.scan(), source.model, |row| {
            if !foreign.contains(&row.part) {
                self.put(&row);
            }
        })
    }

    fn size(&self) -> usize {
        self.slots.len()
    }

    fn apply(&mut self, source: &Source, changes: Changes) -> Result<()> {
        for scan in changes.messages.into_iter().map(Scan::One) {
            let mut is_own = false;
            source.db.scan_messages(scan, |message| is_own = source.agent_of(message.origin).is_some())?;
            if is_own {
                source.db.scan_vectors(scan, source.model, |row| self.put(&row))?;
            }
        }
        Ok(())
    }
}

impl Vectors {
    fn put(&mut self, row: &VectorRow) {
        if self.slots.is_empty() {
            self.dimensions = row.values.len();
        }
        let (width, sign_width) = (self.dimensions, self.dimensions.div_ceil(8));
        if row.values.len() != width {
            return;
        }
        let slot = Slot { id: row.id, part: row.part, readable: row.readable };
        let at = *self.by_part.entry(row.part).or_insert(self.slots.len() as u32) as usize;
        match self.slots.get_mut(at) {
            Some(known) => *known = slot,
            None => self.slots.push(slot),
        }
        self.values.resize(self.slots.len() * width, 0);
        self.signs.resize(self.slots.len() * sign_width, 0);
        let values = &mut self.values[at * width..][..width];
        values.iter_mut().zip(row.values).for_each(|(value, byte)| *value = byte.cast_signed());
        self.signs[at * sign_width..].iter_mut().zip(signs(values)).for_each(|(byte, signs)| *byte = signs);
    }

    fn at(&self, at: usize) -> Vector<'_> {
        let (Slot { id, readable, .. }, width, sign_width) =
            (&self.slots[at], self.dimensions, self.dimensions.div_ceil(8));
        Vector {
            id: *id,
            readable: *readable,
            values: &self.values[at * width..][..width],
            signs: &self.signs[at * sign_width..][..sign_width],
        }
    }

    /// By a part's row.
    pub fn of(&self, part: i64) -> Option<Vector<'_>> {
        self.by_part.get(&part).map(|&at| self.at(at as usize))
    }

    /// Oldest first.
    pub fn all(&self) -> impl DoubleEndedIterator<Item = Vector<'_>> {
        (0..self.slots.len()).map(|at| self.at(at))
    }

    /// The sign bits of all of them, one after another, for a scan.
    pub fn signs(&self) -> &[u8] {
        &self.signs
    }

    /// The row of the part whose vector has a place in that scan.
    pub fn part_at(&self, place: usize) -> Option<i64> {
        self.slots.get(place).map(|slot| slot.part)
    }
}
