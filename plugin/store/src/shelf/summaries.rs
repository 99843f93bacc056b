//! A scope's summaries, with the ways to look them up.

use std::collections::{BTreeMap, BTreeSet};

use causeway_core::{FactId, Summary, Theme};

#[derive(Default)]
pub struct Summaries {
    by_id: BTreeMap<FactId, Summary>,
    by_theme: BTreeSet<(Theme, FactId)>,
    /// Each fact, with a summary that covers it.
    by_fact: BTreeSet<(FactId, FactId)>,
}

const FIRST: FactId = FactId(i64::MIN);
const LAST: FactId = FactId(i64::MAX);

impl Summaries {
    pub(super) fn add(&mut self, summary: Summary) {
        self.by_theme.insert((summary.theme.clone(), summary.id));
        self.by_fact.extend(summary.covers.iter().map(|&fact| (fact, summary.id)));
        self.by_id.insert(summary.id, summary);
    }

    pub(super) fn remove(&mut self, id: FactId) {
        if let Some(Summary { theme, covers, .. }) = self.by_id.remove(&id) {
            self.by_theme.remove(&(theme, id));
            covers.into_iter().for_each(|fact| _ = self.by_fact.remove(&(fact, id)));
        }
    }

    pub fn get(&self, id: FactId) -> Option<&Summary> {
        self.by_id.get(&id)
    }

    pub fn all(&self) -> impl Iterator<Item = &Summary> {
        self.by_id.values()
    }

    /// There are several only after audiences were joined, and until the next dream.
    pub fn of(&self, theme: &Theme) -> impl Iterator<Item = &Summary> + use<'_> {
        self.by_theme.range((theme.clone(), FIRST)..=(theme.clone(), LAST)).map(|(_, id)| &self.by_id[id])
    }

    pub fn covering(&self, fact: FactId) -> impl Iterator<Item = &Summary> {
        self.by_fact.range((fact, FIRST)..=(fact, LAST)).map(|(_, id)| &self.by_id[id])
    }
}
