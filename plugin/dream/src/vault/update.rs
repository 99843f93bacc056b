//! Brings a vault up to date: finds the pages that changed, and writes each around the user's lines.

use std::collections::{BTreeMap, BTreeSet};

use causeway_core::{FactId, Period, Result, Scope, StateChange, day_of, digest};
use causeway_recall::user_language;
use causeway_store::{Reader, Store};
use causeway_wire::{Move, Written};
use jiff::Timestamp;

use super::{
    edits::{LineStatus, status_of},
    folder::{Folder, PageRecord},
    markdown::block_of,
    merge::{OnDisk, hash},
    page::Page,
    render::Renderer,
};
use crate::{run::after_action_times, temperature::Warmth};

const KEPT: &str = "Kept ";

#[derive(Clone, Copy, PartialEq)]
pub enum Extent {
    /// The pages that changes since the last writing bear on.
    Changed,
    Whole,
    /// Whole, after something was forgotten.
    Purge,
}

pub struct Update<'a> {
    store: &'a Store,
    scope: &'a Scope,
    folder: Folder,
    renderer: Renderer,
    extent: Extent,
    /// With their files.
    pages: BTreeMap<Page, String>,
    /// A page that others may link to has moved or gone.
    has_broken_links: bool,
    report: Written,
}

impl<'a> Update<'a> {
    pub fn new(store: &'a Store, scope: &'a Scope, folder: Folder, extent: Extent, now: Timestamp) -> Result<Self> {
        let linked = folder.manifest.links.values().flatten().cloned().collect();
        let renderer = store.read(scope, |reader| {
            let language = user_language(&*reader.graph()?);
            Ok(Renderer { language, warmth: Warmth::measure(reader, now)?, linked, now })
        })?;
        let report = Written { path: folder.root.clone(), ..Written::default() };
        let pages = folder.manifest.pages.iter().cloned().collect();
        Ok(Self { store, scope, folder, renderer, extent, pages, has_broken_links: false, report })
    }

    pub fn run(mut self) -> Result<Written> {
        let config = &self.store.config;
        let setting =
            format!("{:?}", (&config.owners, &config.owner_chats, &config.pools, self.store.zone.iana_name()));
        let setting = digest(&[&setting, self.renderer.language.label("index")]);
        // Taken first: a change that comes in meanwhile is then looked at again next time.
        let seq = self.store.read_whole(|whole| whole.last_change())?;
        let since = self.folder.manifest.seq.take();
        let since = since
            .filter(|&since| since <= seq && self.extent == Extent::Changed && self.folder.manifest.setting == setting);
        self.folder.save()?;

        let changed =
            since.map(|since| self.store.read(self.scope, |reader| self.changed(reader, since))).transpose()?.flatten();
        changed.iter().flatten().try_for_each(|page| self.write(page))?;
        if changed.is_none() || self.has_broken_links {
            self.every_page()?.iter().try_for_each(|page| self.write(page))?;
            self.purge_kept()?;
        }

        let notes = self.folder.notes();
        let manifest = &mut self.folder.manifest;
        self.report.pages = self.pages.len();
        self.report.unreadable = notes.into_keys().filter(|file| !manifest.read.contains_key(file)).collect();
        self.report.strays = manifest.strays.iter().cloned().collect();
        (manifest.seq, manifest.written, manifest.setting) = (Some(seq), self.renderer.now, setting);
        manifest.pages = self.pages.into_iter().collect();
        self.report.unreadable.retain(|file| self.folder.read(file).is_err());
        self.folder.save().map(|()| self.report)
    }

    /// None when that cannot be told, as after a fact was deleted.
    fn changed(&self, reader: &Reader, since: i64) -> Result<Option<BTreeSet<Page>>> {
        let Some(changed) = reader.changed_since(since)? else { return Ok(None) };
        let mut pages = BTreeSet::from([Page::Attention, Page::Briefing, Page::Index]);
        for id in changed {
            let graph = reader.graph()?;
            pages.extend(graph.get(id).into_iter().flat_map(|fact| Page::showing(&graph, fact, reader.zone)));
            pages.extend(graph.summaries.get(id).into_iter().flat_map(Page::of_summary));
        }
        let morning = Period::day(day_of(self.folder.manifest.written, reader.zone)).start(reader.zone);
        pages.insert(Page::Diary(day_of(morning, reader.zone)));
        pages.extend(observed_on(reader, morning)?);
        let graph = reader.graph()?;
        for (page, file) in &self.pages {
            let has_moved = |period: Period| {
                let place = page.home(&graph).map(|home| self.renderer.place(page, home));
                (place.as_deref() != file.strip_suffix(".md")).then(|| Page::Timeline(period.first.first_of_month()))
            };
            if let Some(timeline) = page.diary_period().and_then(has_moved) {
                pages.extend([page.clone(), timeline]);
            } else if !self.folder.manifest.read.contains_key(file) {
                // The user has deleted it.
                pages.insert(page.clone());
            }
        }
        Ok(Some(pages))
    }

    fn every_page(&mut self) -> Result<BTreeSet<Page>> {
        for (page, file) in self.folder.recorded() {
            // A move that was cut short leaves the page in two places. The one that goes may hold the user's latest.
            if let Some(other) = self.pages.insert(page.clone(), file.clone()).filter(|other| *other != file) {
                self.pages.insert(page.clone(), other);
                self.settle_twin(&page, &file)?;
            }
        }
        let mut pages: BTreeSet<_> =
            self.pages.keys().cloned().chain([Page::Attention, Page::Briefing, Page::Index]).collect();
        self.store.read(self.scope, |reader| {
            let facts: Vec<_> = reader.graph()?.all().filter(|fact| fact.is_committed()).cloned().collect();
            for fact in &facts {
                pages.extend(Page::filing(&*reader.graph()?, fact, reader.zone));
            }
            pages.extend(reader.graph()?.summaries.all().flat_map(Page::of_summary));
            pages.extend(observed_on(reader, Timestamp::MIN)?);
            Ok(pages)
        })
    }

    /// Takes our lines out of a second file of one page.
    fn settle_twin(&mut self, page: &Page, file: &str) -> Result<()> {
        let known = self.pages.insert(page.clone(), file.into());
        self.put(page, None, Vec::new())?;
        self.pages.extend(known.map(|known| (page.clone(), known)));
        Ok(())
    }

    fn write(&mut self, page: &Page) -> Result<()> {
        let (place, lines) = self.store.read(self.scope, |reader| {
            let Some(home) = page.home(&*reader.graph()?) else { return Ok((None, Vec::new())) };
            Ok((
                Some(format!("{}.md", self.renderer.place(page, home))),
                self.renderer.render(reader, page, &self.pages)?,
            ))
        })?;
        self.put(page, place.filter(|_| !lines.is_empty()), lines)
    }

    fn put(&mut self, page: &Page, place: Option<String>, mut lines: Vec<String>) -> Result<()> {
        let old = self.pages.remove(page).or(place.clone()).filter(|old| !self.folder.is_taken(old));
        let is_free = |place: &String| {
            Some(place) == old.as_ref() || (!self.folder.is_taken(place) && self.folder.stamp(place).is_none())
        };
        let Some(file) = place.clone().filter(is_free).or(old.clone()) else {
            self.report.skipped.extend(place);
            return Ok(());
        };
        let old = old.unwrap_or_else(|| file.clone());
        self.pages.insert(page.clone(), old.clone());
        let stamp = self.folder.stamp(&old);
        let Ok(before) = stamp.map(|_| self.folder.read(&old)).transpose() else { return Ok(()) };
        let record = self.folder.record(&old);
        let mut found =
            OnDisk::parse(before.as_deref().unwrap_or_default(), record.as_ref().map_or(&[], |record| &record.lines));
        self.make_way(&mut found, &mut lines)?;

        let front_matter = page.front_matter();
        let has_theirs = found.has_theirs(&front_matter);
        if has_theirs && place.is_none() && matches!(page, Page::Subject(_) | Page::Topic(_)) {
            // The name is gone from memory, so the user's lines move to a note of their own that does not bear it.
            let note = found.merge(&front_matter, &[]).replacen(
                front_matter.trim_start_matches('-').trim_end_matches("\n---\n"),
                "",
                1,
            );
            let note = note.trim_start_matches("---\n---\n");
            let kept = format!("{KEPT}{:08x}.md", hash(note) as u32);
            self.folder.write(&kept, note.as_bytes(), true)?;
            self.report.moved.push(Move { from: old.clone(), to: kept });
            self.pages.remove(page);
            self.has_broken_links = true;
            return self.folder.remove_page(&old);
        }
        let after = (has_theirs || !lines.is_empty()).then(|| found.merge(&front_matter, &lines));
        if self.folder.stamp(&old) != stamp {
            // The user saved it this very moment.
            return self.put(page, place, lines);
        }
        let Some(after) = after else {
            self.pages.remove(page);
            self.has_broken_links = true;
            self.report.removed += usize::from(before.is_some());
            return self.folder.remove_page(&old);
        };
        if before.as_ref() != Some(&after) || file != old {
            // The record goes first and covers both versions, so that no crash makes a line of ours look like the user's.
            let mut hashes: Vec<_> = lines.iter().filter(|line| !line.is_empty()).map(|line| hash(line)).collect();
            let fresh: BTreeSet<_> = hashes.iter().copied().collect();
            hashes.extend(found.ours.iter().filter(|line| !fresh.contains(line)));
            self.folder.write_record(&PageRecord { page: page.clone(), file: file.clone(), lines: hashes })?;
            self.folder.write(&file, after.as_bytes(), has_theirs)?;
            self.report.written += usize::from(file == old);
            // The user's lines are read once more, in case some came in since the last reading.
            self.folder.manifest.read.remove(&file);
            let stamp = self.folder.stamp(&file).filter(|_| !has_theirs);
            self.folder.manifest.read.extend(stamp.map(|stamp| (file.clone(), stamp)));
        }
        if file != old {
            self.folder.remove_page(&old)?;
            self.has_broken_links |= page.diary_period().is_none();
            self.report.moved.push(Move { from: old, to: file.clone() });
            self.pages.insert(page.clone(), file);
        }
        Ok(())
    }

    /// Lines that were moved off a page can be forgotten like those that stayed.
    fn purge_kept(&mut self) -> Result<()> {
        let is_kept = |file: &String| {
            let mark = file.strip_prefix(KEPT).and_then(|rest| rest.strip_suffix(".md"));
            mark.is_some_and(|mark| mark.len() == 8 && u32::from_str_radix(mark, 16).is_ok())
        };
        for (file, stamp) in self.folder.notes().into_iter().filter(|(file, _)| is_kept(file)) {
            // One that cannot be read is named in the report.
            let Ok(note) = self.folder.read(&file) else { continue };
            let (forgotten, _) = self.sort_out(&OnDisk::parse(&note, &[]))?;
            let stays = |line: &&str| !forgotten.iter().any(|gone| gone == line.trim_end_matches(['\r', '\n']));
            let rest: String = note.split_inclusive('\n').filter(stays).collect();
            if forgotten.is_empty() {
                continue;
            } else if self.folder.stamp(&file) != Some(stamp) {
                // The user saved it this very moment.
                return self.purge_kept();
            } else if rest.trim().is_empty() {
                self.folder.remove_page(&file)?;
            } else {
                self.folder.write(&file, rest.as_bytes(), true)?;
            }
        }
        Ok(())
    }

    /// The user's lines that were forgotten, and the facts that the others state.
    fn sort_out(&self, found: &OnDisk) -> Result<(Vec<String>, BTreeSet<FactId>)> {
        let (mut forgotten, mut said) = (Vec::new(), BTreeSet::new());
        for line in found.prose() {
            self.store.read(self.scope, |reader| {
                let is_orphan =
                    block_of(line).map(|id| reader.graph().map(|graph| graph.get(id).is_none())).transpose()?;
                match status_of(reader, line, self.renderer.now)? {
                    LineStatus::Same => said.extend(block_of(line)),
                    LineStatus::Known(facts) => said.extend(facts),
                    LineStatus::Forgotten => forgotten.push(line.to_owned()),
                    // A forgotten fact's line, touched up, would bring it back.
                    LineStatus::New(_) if self.extent == Extent::Purge && is_orphan == Some(true) => {
                        forgotten.push(line.to_owned())
                    }
                    LineStatus::New(_) => {}
                }
                Ok(())
            })?;
        }
        Ok((forgotten, said))
    }

    /// Drops the user's lines that were forgotten, and ours that say what theirs already do.
    fn make_way(&self, found: &mut OnDisk, lines: &mut Vec<String>) -> Result<()> {
        let (forgotten, said) = self.sort_out(found)?;
        found.remove(&forgotten);
        let mut is_dropped = false;
        lines.retain(|line| {
            // What is indented under a line goes with it.
            is_dropped =
                (is_dropped && line.starts_with("    - ")) || block_of(line).is_some_and(|id| said.contains(&id));
            !is_dropped
        });
        Ok(())
    }
}

/// The pages that show what was observed of runs since a time.
fn observed_on(reader: &Reader, since: Timestamp) -> Result<Vec<Page>> {
    let diaries = after_action_times(reader, since)?.into_iter().map(|time| Page::Diary(day_of(time, reader.zone)));
    let timeline = |change: StateChange| Page::Timeline(day_of(change.message.time, reader.zone).first_of_month());
    Ok(diaries.chain(reader.states(since..Timestamp::MAX)?.into_iter().map(timeline)).collect())
}
