//! Facts, their evidence, and what was done to them.

use causeway_core::{Period, Status, day_of, text};
use causeway_wire::{
    Conflict, EntityView, FactView, Forgotten, Item, LinkRecord, MessageRecord, Profile, RecordKind, Remembered,
    StatementRecord,
};

use super::{Render, counted, indented, lines, paragraphs, table};

/// The width of a message that is listed only to be recognised.
const GLIMPSE: usize = 160;

/// The parts of a statement that are filled in.
fn structure(statement: &StatementRecord) -> impl Iterator<Item = (&'static str, String)> {
    let subject = statement.subject.as_ref().map(|subject| format!("{} ({})", subject.name, subject.kind));
    let rows = [
        ("kind", Some(statement.kind.to_string())),
        ("subject", subject),
        ("when", statement.when.map(String::from)),
        ("cause", statement.cause.clone()),
        ("effect", statement.effect.clone()),
        ("intent", statement.intent.clone()),
        ("key", statement.key.clone()),
        ("value", statement.value.clone()),
        ("tags", Some(statement.tags.join(", ")).filter(|tags| !tags.is_empty())),
        (
            "about",
            Some(Vec::from_iter(statement.about.iter().map(|mention| &*mention.name)).join(", "))
                .filter(|names| !names.is_empty()),
        ),
        ("weight", statement.weight.map(|weight| weight.to_string())),
        ("until", statement.until.map(|until| until.to_string())),
        ("confidence", Some(format!("{:.2}", statement.confidence))),
    ];
    rows.into_iter().filter_map(|(name, value)| Some((name, value?)))
}

impl Render<'_> {
    pub(crate) fn dated_fact(&self, fact: &FactView) -> String {
        let is_worth_saying = |when: &Period| *when != Period::day(day_of(fact.time, self.zone));
        let when = fact.when.filter(is_worth_saying).map(|when| match fact.kind {
            RecordKind::Commitment => self.language.phrase("due", &[&when]),
            _ => when.to_string(),
        });
        let remarks = [
            (fact.kind != RecordKind::Fact && !self.is_chat).then(|| fact.kind.to_string()),
            when,
            match fact.grounds.closed.as_ref().filter(|_| !fact.is_current()) {
                Some(closed) => Some(format!("{} {}", self.label(closed.how.label()), day_of(closed.time, self.zone))),
                None if fact.is_current() => fact.until.map(|until| self.language.phrase("until", &[&until])),
                None => (!self.is_chat).then(|| fact.status.to_string()),
            },
            fact.pinned.then(|| self.label("pinned").to_owned()),
            fact.project.as_ref().map(|project| format!("in {project}")),
            self.quoted(&fact.written_quotes()),
        ];
        self.dated(fact.time, &fact.speaker, &fact.text, &Vec::from_iter(remarks.into_iter().flatten()))
    }

    pub fn fact(&self, fact: &FactView) -> String {
        self.entry(fact.id, self.dated_fact(fact))
    }

    pub fn facts(&self, facts: &[FactView]) -> String {
        self.list(facts.iter().map(|fact| self.fact(fact)))
    }

    pub(super) fn message(&self, message: &MessageRecord) -> String {
        self.entry(message.id, self.dated(message.time, &message.speaker, &text::clip(&message.text, GLIMPSE), &[]))
    }

    /// Where a message came from, on one line.
    pub(crate) fn provenance(&self, message: &MessageRecord) -> String {
        let time = self.zone.to_datetime(message.time);
        let trust = if message.trusted { "" } else { "[untrusted] " };
        let session = if message.session.is_empty() { String::new() } else { format!(", session {}", message.session) };
        let who = text::one_line(&format!("{trust}{}{session}", message.speaker));
        format!("{}  {} {who}", message.id, time.strftime("%Y-%m-%d %H:%M"))
    }

    /// A message in full, or a fact with its evidence, versions and links.
    pub fn item(&self, item: &Item) -> String {
        let whole = |message: &MessageRecord| format!("{}\n{}", self.provenance(message), indented(&message.text));
        let messages = paragraphs(item.messages.iter().map(whole));
        let Some(fact) = &item.fact else {
            let facts = (!item.history.is_empty()).then(|| self.section("Facts", &self.facts(&item.history)));
            return paragraphs([messages].into_iter().chain(facts));
        };
        let verdict = fact.verdict.map_or("not reviewed".to_owned(), |verdict| format!("{verdict} in review"));
        let rows = structure(fact).chain([("status", format!("{}, {}, {verdict}", fact.status, fact.basis))]);
        let link = |link: &LinkRecord| {
            let name = |id| if id == fact.id { "this".to_owned() } else { format!("{id}") };
            let basis = if link.inferred { "inferred" } else { "stated" };
            format!("{} {} {} ({basis}, {:.2})", name(link.from), link.relation, name(link.to), link.strength)
        };
        let parts = [
            Some(format!("{}\n{}", self.fact(fact), indented(&table(rows)))),
            Some(self.section("Evidence", &messages)),
            (item.history.len() > 1).then(|| self.section("History", &self.facts(&item.history))),
            (!item.links.is_empty()).then(|| self.section("Links", &lines(item.links.iter().map(link)))),
        ];
        paragraphs(parts.into_iter().flatten())
    }

    pub fn profile(&self, profiles: &[Profile]) -> String {
        let profile = |profile: &Profile| {
            let known_as = [profile.kind.to_string()].into_iter().chain(profile.aliases.iter().cloned());
            self.section(
                &format!("{} ({})", profile.name, Vec::from_iter(known_as).join(", ")),
                &self.facts(&profile.facts),
            )
        };
        self.list([paragraphs(profiles.iter().map(profile))])
    }

    pub fn entities(&self, entities: &[EntityView]) -> String {
        self.list(entities.iter().map(|EntityView { id, name, kind, aliases, facts }| {
            let aliases =
                (!aliases.is_empty()).then(|| format!(". {}", self.language.phrase("aliases", &[&aliases.join(", ")])));
            self.entry(
                id,
                self.words(&format!("{name} ({kind}, {}){}", counted(*facts, "fact"), aliases.unwrap_or_default())),
            )
        }))
    }

    pub fn conflict(&self, conflict: &Conflict) -> String {
        lines([self.fact(&conflict.against), self.fact(&conflict.fact)])
    }

    pub fn remembered(&self, remembered: &Remembered, replaced: &[FactView]) -> String {
        match remembered {
            Remembered::Found { facts } if facts.is_empty() => {
                "In conversation this would yield no fact. Without --dry-run it is kept whole.".into()
            }
            Remembered::Found { facts } => paragraphs(
                facts.iter().map(|fact| format!("{}\n{}", self.words(&fact.text), indented(&table(structure(fact))))),
            ),
            Remembered::Stored { facts } => {
                let groups = [
                    ("kept", Status::Current),
                    ("kept_outdated", Status::Superseded),
                    ("kept_held", Status::Held),
                    ("kept_candidate", Status::Candidate),
                    ("kept_rejected", Status::Rejected),
                ];
                let group = |(title, status)| {
                    let entries = lines(facts.iter().filter(|fact| fact.status == status).map(|fact| self.fact(fact)));
                    (!entries.is_empty()).then(|| self.section(self.label(title), &entries))
                };
                let old =
                    (!replaced.is_empty()).then(|| self.section(self.label("in_place_of"), &self.facts(replaced)));
                self.list(groups.into_iter().filter_map(group).chain(old))
            }
        }
    }

    pub fn forgotten(&self, forgotten: &Forgotten) -> String {
        let Forgotten { turns, messages, facts, preview, .. } = forgotten;
        // The count has summaries too, which a preview does not list.
        let facts = &if forgotten.dry_run && preview.len() == *messages { forgotten.lost_facts.len() } else { *facts };
        let amount =
            format!("{} ({}, {})", counted(*turns, "turn"), counted(*messages, "message"), counted(*facts, "fact"));
        if !forgotten.dry_run {
            return paragraphs(
                [format!("Erased {amount}.")]
                    .into_iter()
                    .chain(self.consequences(forgotten))
                    .chain([self.unreachable(forgotten)]),
            );
        }
        let unseen =
            Some(messages - preview.len()).filter(|&count| count > 0).map(|count| format!("and {count} not shown"));
        let messages = lines(preview.iter().map(|line| self.words(line)).chain(unseen));
        paragraphs(
            [self.section(&format!("This would erase {amount}"), &messages)]
                .into_iter()
                .chain(self.consequences(forgotten)),
        )
    }

    /// What else a forget changes or leaves. A chat offers the repeats as choices of their own.
    pub(crate) fn consequences(&self, forgotten: &Forgotten) -> Vec<String> {
        let listed = |texts: &[String]| lines(texts.iter().map(|text| format!("• {}", self.words(text))));
        let repeats = forgotten.repeats.iter().filter(|_| !self.is_chat);
        let repeats = lines(repeats.map(|repeat| self.entry(repeat.id, self.words(&repeat.text)).trim_end().into()));
        let sections = [
            ("facts_that_go", listed(&forgotten.lost_facts)),
            ("revived", listed(&forgotten.revived)),
            ("repeats", repeats),
        ];
        let filled = sections.into_iter().filter(|(_, body)| !body.is_empty());
        filled.map(|(title, body)| self.section(self.label(title), &body)).collect()
    }

    pub(crate) fn unreachable(&self, forgotten: &Forgotten) -> String {
        self.section(self.label("unreachable"), &lines(forgotten.unreachable.iter().map(|copy| format!("• {copy}"))))
    }
}
