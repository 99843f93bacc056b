//! Which turns a request to forget may mean.

use causeway_core::{FactId, Language, MessageId, Moment, Period, day_of, text};
use causeway_wire::{Forget, Forgotten, Get, Search};
use jiff::ToSpan;

use crate::{Asker, Fault};

impl Asker<'_> {
    /// What would go for "last", an id, some days or some words, the best first, and whether the first is beyond doubt.
    pub fn turns_meant(self, args: &str) -> Result<(Vec<Forgotten>, bool), Fault> {
        let foresee = |request| self.ask(Forget { dry_run: true, ..request });
        let by_id = |id: String| foresee(Forget { ids: vec![id], ..Forget::default() });
        let spoken = || {
            Language::days_named(args, day_of(self.now, self.host.zone()))
                .filter(|_| args.contains(char::is_alphabetic))
        };
        let found = if args.eq_ignore_ascii_case("last") {
            let since = self.now.checked_sub((24 * 7).hours()).ok().map(Moment::Exact);
            foresee(Forget { since, ..Forget::default() })?.ids.last().map(|id| by_id(id.to_string())).transpose()?
        } else if args.parse::<MessageId>().is_ok() || args.parse::<FactId>().is_ok() {
            Some(by_id(args.into())?)
        // Four digits alone are more often a code than a year.
        } else if let Some(days) =
            args.parse::<Period>().ok().filter(|_| args.contains('-')).or_else(spoken).map(Moment::During)
        {
            Some(foresee(Forget { since: Some(days), until: Some(days), ..Forget::default() })?)
        } else {
            let turns = self.turns_named(args)?;
            let said = turns.iter().take(1).flat_map(|turn| &turn.ids).map(|id| self.ask(Get { id: id.to_string() }));
            let (said, wanted) = (said.collect::<Result<Vec<_>, _>>()?, text::gist(args));
            let has_all =
                said.iter().flat_map(|item| &item.messages).any(|message| wanted.is_subset(&text::gist(&message.text)));
            return Ok((turns, has_all && !wanted.is_empty()));
        };
        Ok((Vec::from_iter(found.filter(|found| !found.ids.is_empty())), true))
    }

    /// What would go with each turn that some words surely name, the best first.
    fn turns_named(self, words: &str) -> Result<Vec<Forgotten>, Fault> {
        let search = Search { query: words.into(), kind: Some("message".into()), is_strict: true, ..Search::default() };
        let foresee = |id| self.ask(Forget { ids: vec![id], dry_run: true, ..Forget::default() });
        let (turns, refusals): (Vec<_>, Vec<_>) =
            self.ask(search)?.hits.into_iter().map(|hit| foresee(hit.id)).partition(Result::is_ok);
        // In a group, other members' turns are passed over, unless nothing else matches.
        let mut turns: Vec<Forgotten> =
            (if turns.is_empty() { refusals } else { turns }).into_iter().collect::<Result<_, _>>()?;
        let mut seen = std::collections::BTreeSet::new();
        turns.retain(|turn| seen.insert(turn.ids.clone()));
        Ok(turns)
    }
}
