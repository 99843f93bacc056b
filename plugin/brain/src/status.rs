//! Counts, backlog, and whatever is off, blocked or behind.

use std::{
    collections::{BTreeMap, BTreeSet},
    time::{Duration, Instant},
};

use causeway_core::{Area, Audience, Caller, Config, LEXICON, LIVE_SOURCE, Place, Result, Role, Status, Trouble, text};
use causeway_dream::{vault_troubles, vitals};
use causeway_recall::{briefing_troubles, open_conflicts, rules_that_overflow, state_links};
use causeway_store::{Chat, FORMAT, Reader, Stage, WholeReader};
use causeway_wire::{Backlog, FileStatus, Report};
use jiff::Timestamp;

use crate::{engine::Engine, upkeep};

/// Below this share of readable text, the multilingual model is suggested.
const READABLE_ENOUGH: f32 = 0.7;
const ENOUGH_TO_JUDGE: usize = 10;
const MANY_MESSAGES: usize = 60;

pub(crate) fn status(engine: &Engine, caller: &Caller, now: Timestamp) -> Result<Report> {
    let (store, embedder) = (&engine.store, &engine.finder.embedder);
    let scope = caller.reads(&store.config)?;
    let is_owner = scope.audience == Audience::Owner;
    let probe =
        || store.health.track(Area::Embedding, embedder.embed_query("status", Instant::now() + Duration::from_secs(5)));
    let semantic = is_owner && probe().is_ok();
    store.read_whole(|whole| {
        let reader = &whole.reader(&scope);
        let mut report = counts(reader, now)?;
        report.troubles.extend(whole.is_paused(&Chat::of(&caller.origin, &caller.session))?.then_some(Trouble::Paused));
        if is_owner {
            let file = of_file(engine, whole, reader, semantic, now)?;
            let unread =
                readable_share(reader)?.filter(|&share| share < READABLE_ENOUGH && embedder.model.is_default());
            let review = &store.config.review;
            let found = [
                unread.map(Trouble::Unreadable),
                (file.review.is_used_up && file.backlog.review > 0).then_some(Trouble::ReviewUsedUp),
                (review.strict && !review.enabled).then_some(Trouble::ReviewOff),
                unknown_owner(&file.strangers),
                (report.facts == 0 && report.messages >= MANY_MESSAGES && file.backlog.extract == 0)
                    .then_some(Trouble::NoFacts(report.messages)),
            ];
            let failures = [store.health.troubles(), engine.review.troubles(whole)?, upkeep::troubles(engine, whole)?];
            let of_dreams = [briefing_troubles(reader), vault_troubles(store, whole)?];
            report.troubles.extend(found.into_iter().flatten().chain(failures.concat()).chain(of_dreams.concat()));
            report.whole = Some(file);
        }
        Ok(report)
    })
}

fn counts(reader: &Reader, now: Timestamp) -> Result<Report> {
    let (rule_overflow, graph) = (rules_that_overflow(reader, now)?.len(), reader.graph()?);
    let (conflicts, mut facts_by_status) = (open_conflicts(&graph).len(), BTreeMap::new());
    graph.all().for_each(|fact| *facts_by_status.entry(fact.status).or_default() += 1);
    let troubles = [(rule_overflow, Trouble::RuleOverflow(rule_overflow)), (conflicts, Trouble::Conflicts(conflicts))];
    Ok(Report {
        audience: format!("{} of agent {}", reader.scope.audience, reader.scope.agent),
        messages: reader.count_messages(Timestamp::MIN..Timestamp::MAX)?,
        facts: facts_by_status.get(&Status::Current).copied().unwrap_or(0),
        links: graph.links().count()
            + graph.summaries.all().map(|summary| summary.covers.len()).sum::<usize>()
            + state_links(reader)?.len(),
        troubles: troubles.into_iter().filter(|(count, _)| *count > 0).map(|(_, trouble)| trouble).collect(),
        problems: Vec::new(),
        whole: None,
        facts_by_status,
        conflicts,
        rule_overflow,
    })
}

fn of_file(
    engine: &Engine,
    whole: &WholeReader,
    reader: &Reader,
    semantic: bool,
    now: Timestamp,
) -> Result<FileStatus> {
    let (store, (review, unreviewed)) = (&engine.store, whole.backlog(Stage::Review)?);
    let (embed, extract) = (whole.backlog(Stage::Embed)?.0, whole.backlog(Stage::Extract)?.0);
    Ok(FileStatus {
        path: store.path.clone(),
        bytes: store.path.metadata().map_or(0, |metadata| metadata.len()),
        format: FORMAT,
        model: engine.finder.embedder.model.name(),
        semantic,
        backlog: Backlog { embed, extract, review, unreviewed, unsaved: engine.inbox.waiting() },
        review: engine.review.spending(whole, now)?,
        backups: store.backups().len(),
        strangers: strangers(whole, &store.config)?,
        last_capture: whole.last_said_in(LIVE_SOURCE)?,
        vitals: vitals(store, whole, reader, now)?,
    })
}

/// Those who chat with the agent directly, if none of them is known as its owner.
fn strangers(whole: &WholeReader, config: &Config) -> Result<Vec<String>> {
    let direct = whole
        .origins()?
        .into_iter()
        .map(|(_, origin)| origin)
        .filter(|origin| matches!(origin.place, Place::Direct { .. }));
    let (owners, strangers): (Vec<_>, Vec<_>) =
        direct.partition(|origin| config.audience(&origin.place) == Audience::Owner);
    let identities: BTreeSet<_> = strangers.iter().filter_map(|origin| origin.identity()).collect();
    Ok(identities.into_iter().filter(|_| owners.is_empty()).collect())
}

/// The only one of them on each channel is most likely the owner.
fn unknown_owner(strangers: &[String]) -> Option<Trouble> {
    let channels: BTreeSet<_> = strangers.iter().filter_map(|identity| identity.split(':').next()).collect();
    (!strangers.is_empty() && strangers.len() == channels.len()).then(|| Trouble::UnknownOwner(strangers.to_vec()))
}

/// How much of the recent text the model could read.
fn readable_share(reader: &Reader) -> Result<Option<f32>> {
    let recent: Vec<f32> = reader.vectors()?.all().rev().take(2000).map(|vector| vector.readable.sqrt()).collect();
    // It reads the letters of any Latin script, and the meaning of English alone.
    let mut said = Vec::new();
    reader.each_message_between(Timestamp::MIN..=Timestamp::MAX, |message| {
        said.extend((message.role == Role::User).then(|| text::head(&message.text, 200).to_owned()));
        said.len() < 200
    })?;
    let english = LEXICON.english_share(said.iter().map(String::as_str));
    let is_known = recent.len().min(said.len()) >= ENOUGH_TO_JUDGE;
    Ok(is_known.then(|| english.min(recent.iter().sum::<f32>() / recent.len() as f32)))
}
