//! Summaries: for each theme, the few facts that say most, in their speakers' own words.

use std::{collections::BTreeSet, sync::Arc};

use causeway_core::{
    Basis, Fact, FactId, Kind, Period, Relation, Result, Role, Subject, Summary, Theme, day_of, digest, folded, text,
};
use causeway_recall::thread_ends;
use causeway_store::{Graph, Lookup, Reader, Writer};
use causeway_wire::Dream;
use jiff::{SignedDuration, Timestamp, tz::TimeZone};

use crate::topic::{facts_on, topics_of};

const MOST_COVERED: usize = 8;
const LEAST_FOR_TOPIC: usize = 3;
/// Of each kind, the user's newest facts that are looked at.
const RECENT: usize = 100;
const FULL_SENTENCE: usize = 40;
const LONGEST_LINE: usize = 240;
/// An agent's summary spans this long. An older summary comes from an import, and spends no tokens unasked.
const LATELY: SignedDuration = SignedDuration::from_hours(24 * 8);

pub fn touched_by(graph: &Graph, fact: &Fact, zone: &TimeZone) -> Vec<Theme> {
    let mut themes: Vec<_> = graph.summaries.covering(fact.id).map(|summary| summary.theme.clone()).collect();
    if fact.is_committed() {
        themes.push(Theme::Day(day_of(fact.said(), zone)));
        themes.extend(topics_of(graph, fact).into_iter().map(Theme::Topic));
        // What has become an alias loses its summary.
        themes.extend(
            fact.about.iter().filter(|mention| mention.is_alias).map(|mention| Theme::Topic(folded(&mention.name))),
        );
        themes.extend(fact.describes_user().then_some(Theme::User));
    }
    themes
}

/// Every subject, every week with a causal thread, and all that has a summary.
pub fn weekly_themes(graph: &Graph, zone: &TimeZone) -> BTreeSet<Theme> {
    let mut themes: BTreeSet<_> =
        graph.summaries.all().map(|summary| summary.theme.clone()).chain([Theme::User]).collect();
    for fact in graph.all().filter(|fact| fact.is_committed()) {
        themes.extend(graph.subjects(fact).iter().map(|subject| Theme::Topic(folded(&subject.name))));
        if fact.cause.is_some() || !graph.to(fact.id, Relation::Causes).is_empty() {
            themes.insert(Theme::Week(Period::week(day_of(fact.said(), zone)).first));
        }
    }
    themes
}

/// All that its summary could cover.
fn candidates(theme: &Theme, graph: &Graph, news: &[Arc<Fact>], zone: &TimeZone) -> Vec<Arc<Fact>> {
    match theme {
        Theme::Day(day) => {
            let evening = Period::day(*day).end(zone) - SignedDuration::from_millis(1);
            let said = graph.under(&Lookup::Said(*day));
            said.filter(|fact| graph.held_at(fact, evening)).cloned().collect()
        }
        Theme::Week(day) => thread_ends(graph, Period::week(*day)).cloned().collect(),
        Theme::Topic(name) => facts_on(graph, name),
        Theme::Agent(_) => {
            let known = graph.summaries.of(theme).flat_map(|summary| graph.covered(summary));
            let mut facts: Vec<_> = known.chain(news).filter(|fact| fact.is_current()).cloned().collect();
            let newest = facts.iter().map(|fact| fact.said()).max().unwrap_or_default();
            facts.retain(|fact| newest.duration_since(fact.said()) <= LATELY);
            facts
        }
        Theme::User => {
            let kinds = [Kind::Fact, Kind::Preference, Kind::Rule, Kind::Change];
            let recent = kinds.into_iter().flat_map(|kind| graph.current(kind).rev().take(RECENT));
            recent.filter(|fact| fact.describes_user()).cloned().collect()
        }
    }
}

/// How much a fact says: a choice more than a remark, and more for a reason, a date, a name or being repeated.
/// Of a person or a topic, what lasts says more than what once happened.
fn weight(fact: &Fact, theme: &Theme) -> usize {
    let of_kind = match fact.kind {
        Kind::Decision | Kind::Lesson => 4,
        Kind::Change | Kind::Problem | Kind::Rule => 3,
        Kind::Commitment | Kind::Event | Kind::Preference => 2,
        _ => 1,
    };
    let marks = [
        matches!(theme, Theme::Topic(_) | Theme::User) && matches!(fact.kind, Kind::Fact | Kind::Preference),
        text::width(&fact.text) >= FULL_SENTENCE,
        fact.pinned,
        fact.basis == Basis::Told,
        fact.role == Role::User,
        fact.cause.is_some(),
        fact.when.is_some(),
        fact.key.is_some(),
        !fact.tags.is_empty(),
        fact.evidence.len() > 1,
    ];
    of_kind + 2 * usize::from(fact.weight.unwrap_or(0)) + marks.into_iter().filter(|&mark| mark).count()
}

/// A summary to write, or with nothing covered, to withdraw.
pub struct Revision {
    summary: Option<Summary>,
    covers: Vec<Arc<Fact>>,
    replaces: Vec<FactId>,
}

pub struct Planner {
    dream: Dream,
    pub revisions: Vec<Revision>,
    planned_topics: BTreeSet<Vec<FactId>>,
}

fn ids<'a>(facts: impl IntoIterator<Item = &'a Arc<Fact>>) -> Vec<FactId> {
    facts.into_iter().map(|fact| fact.id).collect()
}

impl Planner {
    pub fn new(dream: Dream) -> Self {
        Self { dream, revisions: Vec::new(), planned_topics: BTreeSet::new() }
    }

    /// Plans a revision unless the theme's summary already covers the right facts, in whatever wording.
    pub fn consider(&mut self, reader: &Reader, theme: Theme, news: &[Arc<Fact>]) -> Result<()> {
        let graph = reader.graph()?;
        let old: Vec<_> = graph.summaries.of(&theme).collect();
        let mut covers = candidates(&theme, &graph, news, reader.zone);
        covers.sort_by_key(|fact| std::cmp::Reverse((weight(fact, &theme), fact.said(), fact.id)));
        covers.dedup_by_key(|fact| fact.id);
        covers.truncate(MOST_COVERED);
        covers.sort_by_key(|fact| (fact.said(), fact.id));

        let subject = if let Theme::Topic(name) = &theme { graph.subject_named(name) } else { None };
        let is_wanted = match theme {
            Theme::Topic(_) if subject.is_none() => {
                covers.len() >= LEAST_FOR_TOPIC && (!old.is_empty() || self.is_new_topic(&graph, &covers))
            }
            // A page of one or two facts needs no summary.
            Theme::Topic(_) if covers.iter().all(|fact| fact.is_written()) => covers.len() >= LEAST_FOR_TOPIC,
            Theme::Topic(_) | Theme::User => {
                covers.len() >= LEAST_FOR_TOPIC || self.dream == Dream::Weekly || !old.is_empty()
            }
            _ => true,
        };
        if !is_wanted {
            covers.clear();
        }
        let is_right = |old: &Summary| old.covers == ids(&covers) && old.subject == subject;
        if matches!(old[..], [old] if is_right(old) && !covers.is_empty()) || (old.is_empty() && covers.is_empty()) {
            return Ok(());
        }
        let summary = (!covers.is_empty()).then(|| condense(reader, theme, subject.clone(), &covers));
        self.revisions.push(Revision { summary, covers, replaces: old.iter().map(|old| old.id).collect() });
        Ok(())
    }

    /// Two words that always come together are one topic.
    fn is_new_topic(&mut self, graph: &Graph, covers: &[Arc<Fact>]) -> bool {
        let is_twin = |summary: &Summary| matches!(summary.theme, Theme::Topic(_)) && summary.covers == ids(covers);
        !graph.summaries.covering(covers[0].id).any(is_twin) && self.planned_topics.insert(ids(covers))
    }
}

fn condense(reader: &Reader, theme: Theme, subject: Option<Subject>, covers: &[Arc<Fact>]) -> Summary {
    let line = |fact: &Arc<Fact>| {
        let words = text::clip(&text::one_line(&fact.text), LONGEST_LINE);
        let day = day_of(fact.said(), reader.zone);
        if fact.is_written() { format!("{day}: {words}") } else { format!("{day} {}: {words}", fact.speaker) }
    };
    let spelled = |name: &str| {
        covers.iter().flat_map(|fact| fact.names()).find(|own| folded(own) == name).unwrap_or(name).to_owned()
    };
    Summary {
        id: FactId(digest(&["summary", &reader.scope.agent, &reader.scope.audience.to_string(), &theme.key()])),
        title: if let Theme::Topic(name) = &theme {
            Some(subject.as_ref().map_or_else(|| spelled(name), |subject| subject.name.clone()))
        } else {
            None
        },
        text: covers.iter().map(line).collect::<Vec<_>>().join("\n"),
        is_reworded: false,
        is_approved: false,
        covers: ids(covers),
        theme,
        subject,
    }
}

impl Revision {
    /// If a fact was forgotten or changed since the plan, nothing is stored, and the facts to dream of again are returned.
    pub fn store(&self, writer: &Writer, now: Timestamp) -> Result<Vec<FactId>> {
        if writer.graph().map(|graph| self.covers.iter().any(|fact| graph.get(fact.id) != Some(fact)))? {
            return Ok(ids(&self.covers));
        }
        self.replaces.iter().try_for_each(|&old| writer.delete_summary(old))?;
        let Some(summary) = &self.summary else { return Ok(Vec::new()) };
        writer.put_summary(summary)?;
        if self.covers.len() > 1 {
            writer.offer_summary(
                summary.id,
                self.covers.iter().any(|fact| now.duration_since(fact.last_said()) <= LATELY),
            )?;
        }
        Ok(Vec::new())
    }
}
