//! Summaries: for each theme, the few facts that say most, in their speakers' own words.

use std::{collections::BTreeSet, sync::Arc};

use jiff::{SignedDuration, Timestamp, civil::Date, tz::TimeZone};

use super::{Dream, thread_ends, topic};
use crate::{
    Basis, Fact, FactId, Kind, Link, Period, Relation, Result, Role, Statement, Status, day_of,
    id::digest,
    language::LEXICON,
    shelf::{Graph, Handle, View},
    store::Stage,
    text,
};

const MOST_COVERED: usize = 8;
const LEAST_FOR_TOPIC: usize = 3;
/// Of each kind, the user's newest facts that are looked at.
const RECENT: usize = 100;
const FULL_SENTENCE: usize = 40;
const LONGEST_LINE: usize = 240;
/// An agent's summary spans this long. An older summary comes from an import, and spends no tokens unasked.
const LATELY: SignedDuration = SignedDuration::from_hours(24 * 8);

/// What a summary is of. It is stored as the summary's key.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Theme {
    Day(Date),
    /// The causal threads of the week that starts on this day.
    Week(Date),
    /// A person, company, project or thing, by its folded name.
    Topic(String),
    Agent(String),
    /// The one human of a private chat, who has no name there.
    User,
}

/// The facts that a summary stands for, oldest first.
pub fn covered<'a>(graph: &'a Graph, summary: &Fact) -> Vec<&'a Arc<Fact>> {
    graph.from(summary.id, Relation::Relates).into_iter().map(|(_, fact)| fact).collect()
}

/// Whether a fact is something lasting that the user said of nobody else.
pub fn is_of_user(fact: &Fact) -> bool {
    let is_lasting = matches!(fact.kind, Kind::Fact | Kind::Preference | Kind::Rule) || fact.key.is_some();
    is_lasting && fact.kind.is_spoken() && fact.subject.is_none() && LEXICON.is_user(&fact.speaker)
}

impl Theme {
    fn key(&self) -> String {
        match self {
            Self::Day(day) => format!("day:{day}"),
            Self::Week(day) => format!("week:{day}"),
            Self::Topic(name) => format!("topic:{name}"),
            Self::Agent(name) => format!("agent:{name}"),
            Self::User => "profile:user".into(),
        }
    }

    pub fn of(summary: &Fact) -> Option<Self> {
        match summary.key.as_deref().filter(|_| summary.kind == Kind::Summary)?.split_once(':')? {
            ("day", day) => day.parse().ok().map(Self::Day),
            ("week", day) => day.parse().ok().map(Self::Week),
            ("topic", name) => Some(Self::Topic(name.into())),
            ("agent", name) => Some(Self::Agent(name.into())),
            ("profile", _) => Some(Self::User),
            _ => None,
        }
    }

    /// There are several only after audiences were joined, and until the next dream.
    fn summaries<'a>(&self, graph: &'a Graph) -> impl Iterator<Item = &'a Arc<Fact>> + use<'a> {
        graph.under(&Handle::Key(self.key().into())).filter(|fact| fact.kind == Kind::Summary)
    }

    pub fn summary<'a>(&self, graph: &'a Graph) -> Option<&'a Arc<Fact>> {
        self.summaries(graph).find(|summary| summary.is_current())
    }

    /// The themes of the summaries that cover a fact.
    pub fn covering(graph: &Graph, fact: &Fact) -> Vec<Self> {
        graph.to(fact.id, Relation::Relates).into_iter().filter_map(|(_, summary)| Self::of(summary)).collect()
    }

    pub(super) fn touched_by(graph: &Graph, fact: &Fact, zone: &TimeZone) -> Vec<Self> {
        let mut themes = Self::covering(graph, fact);
        if fact.is_committed() {
            themes.push(Self::Day(day_of(fact.said(), zone)));
            themes.extend(topic::topics_of(graph, fact).into_iter().map(Self::Topic));
            themes.extend(is_of_user(fact).then_some(Self::User));
        }
        themes
    }

    /// Every subject, every week with a causal thread, and all that has a summary.
    pub(super) fn weekly(graph: &Graph, zone: &TimeZone) -> BTreeSet<Self> {
        let mut themes = BTreeSet::from([Self::User]);
        for fact in graph.all().filter(|fact| fact.is_committed()) {
            themes.extend(Self::of(fact));
            themes.extend(fact.subject.as_ref().map(|subject| Self::Topic(topic::folded(&subject.name))));
            if fact.cause.is_some() || !graph.to(fact.id, Relation::Causes).is_empty() {
                themes.insert(Self::Week(Period::week(day_of(fact.said(), zone)).first));
            }
        }
        themes
    }

    fn period(&self) -> Option<Period> {
        match *self {
            Self::Day(day) => Some(Period::day(day)),
            Self::Week(day) => Some(Period::week(day)),
            _ => None,
        }
    }

    /// All that its summary could cover.
    fn candidates(&self, graph: &Graph, news: &[Arc<Fact>], zone: &TimeZone) -> Vec<Arc<Fact>> {
        match self {
            Self::Day(day) => {
                let evening = Period::day(*day).end(zone) - SignedDuration::from_millis(1);
                let said = graph.under(&Handle::Said(*day));
                said.filter(|fact| fact.kind.is_spoken() && graph.held_at(fact, evening)).cloned().collect()
            }
            Self::Week(day) => thread_ends(graph, Period::week(*day)).cloned().collect(),
            Self::Topic(name) => topic::facts_on(graph, name),
            Self::Agent(_) => {
                let known = self.summaries(graph).flat_map(|summary| covered(graph, summary));
                let mut facts: Vec<_> = known.chain(news).filter(|fact| fact.is_current()).cloned().collect();
                let newest = facts.iter().map(|fact| fact.said()).max().unwrap_or_default();
                facts.retain(|fact| newest.duration_since(fact.said()) <= LATELY);
                facts
            }
            Self::User => {
                let kinds = [Kind::Fact, Kind::Preference, Kind::Rule, Kind::Change];
                let recent = kinds.into_iter().flat_map(|kind| graph.current(kind).rev().take(RECENT));
                recent.filter(|fact| is_of_user(fact)).cloned().collect()
            }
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
    of_kind + marks.into_iter().filter(|&mark| mark).count()
}

/// A summary to write, or with nothing covered, to withdraw.
pub struct Revision {
    summary: Option<Fact>,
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
    pub fn consider(&mut self, view: &View, theme: Theme, news: &[Arc<Fact>]) -> Result<()> {
        let graph = view.graph()?;
        let old: Vec<_> = theme.summaries(&graph).collect();
        let mut covers = theme.candidates(&graph, news, view.zone);
        covers.sort_by_key(|fact| std::cmp::Reverse((weight(fact, &theme), fact.said(), fact.id)));
        covers.dedup_by_key(|fact| fact.id);
        covers.truncate(MOST_COVERED);
        covers.sort_by_key(|fact| (fact.said(), fact.id));

        let subject = if let Theme::Topic(name) = &theme { topic::subject_named(&graph, name) } else { None };
        let is_wanted = match theme {
            Theme::Topic(_) if subject.is_none() => {
                covers.len() >= LEAST_FOR_TOPIC && (!old.is_empty() || self.is_new_topic(&graph, &covers))
            }
            Theme::Topic(_) | Theme::User => {
                covers.len() >= LEAST_FOR_TOPIC || self.dream == Dream::Weekly || !old.is_empty()
            }
            _ => true,
        };
        if !is_wanted {
            covers.clear();
        }
        let is_right = |old: &Fact| ids(covered(&graph, old)) == ids(&covers) && old.subject.as_ref() == subject;
        if matches!(old[..], [old] if is_right(old) && !covers.is_empty()) || (old.is_empty() && covers.is_empty()) {
            return Ok(());
        }
        let mut summary = (!covers.is_empty()).then(|| condense(view, &theme, &covers));
        if let Some(summary) = &mut summary {
            summary.statement.subject = subject.cloned();
        }
        self.revisions.push(Revision { summary, covers, replaces: ids(old) });
        Ok(())
    }

    /// Two words that always come together are one topic.
    fn is_new_topic(&mut self, graph: &Graph, covers: &[Arc<Fact>]) -> bool {
        let is_twin = |theme: &Theme| {
            let summary = theme.summary(graph).filter(|_| matches!(theme, Theme::Topic(_)));
            summary.is_some_and(|summary| ids(covered(graph, summary)) == ids(covers))
        };
        !Theme::covering(graph, &covers[0]).iter().any(is_twin) && self.planned_topics.insert(ids(covers))
    }
}

fn condense(view: &View, theme: &Theme, covers: &[Arc<Fact>]) -> Fact {
    let line = |fact: &Arc<Fact>| {
        let words = text::clip(&text::one_line(&fact.text), LONGEST_LINE);
        format!("{} {}: {words}", day_of(fact.said(), view.zone), fact.speaker)
    };
    let mut tags = Vec::new();
    if let Theme::Topic(name) = theme {
        let spelled = covers.iter().flat_map(|fact| fact.names()).find(|own| topic::folded(own) == *name);
        tags.push(spelled.unwrap_or(name).to_owned());
    }
    let text = covers.iter().map(line).collect::<Vec<_>>().join("\n");
    let confidence = covers.iter().map(|fact| fact.confidence).fold(1.0, f32::min);
    let statement = Statement {
        quote: covers[0].quote.clone(),
        when: theme.period(),
        key: Some(theme.key()),
        tags,
        ..Statement::plain(Kind::Summary, &text, confidence)
    };
    let evidence: BTreeSet<_> = covers.iter().flat_map(|fact| fact.evidence.iter().copied()).collect();
    Fact {
        id: FactId(digest(&["summary", &view.scope.agent, &view.scope.audience.to_string(), &theme.key()])),
        statement,
        status: Status::Current,
        basis: Basis::Derived,
        verdict: None,
        pinned: false,
        role: Role::Observer,
        speaker: Role::Observer.to_string(),
        sender: String::new(),
        project: None,
        evidence: evidence.into_iter().collect(),
    }
}

impl Revision {
    /// If a fact was forgotten or changed since the plan, nothing is stored, and the facts to dream of again are returned.
    pub fn store(&self, view: &View, now: Timestamp) -> Result<Vec<FactId>> {
        for fact in &self.covers {
            if view.db.fact(fact.id, None)?.as_ref() != Some(fact) {
                return Ok(ids(&self.covers));
            }
        }
        let id = self.summary.as_ref().map(|summary| summary.id);
        self.replaces.iter().copied().chain(id).try_for_each(|old| view.db.delete_fact(old))?;
        let Some(summary) = &self.summary else { return Ok(Vec::new()) };
        view.db.put_fact(summary)?;
        for fact in &self.covers {
            view.db.put_link(&Link::new(summary, Relation::Relates, fact, 1.0).inferred())?;
        }
        if self.covers.len() > 1 {
            let is_recent = now.duration_since(summary.last_said()) <= LATELY;
            view.db.enqueue(Stage::Rewrite, summary.id.0, is_recent.then_some(Timestamp::UNIX_EPOCH))?;
        }
        Ok(Vec::new())
    }
}
