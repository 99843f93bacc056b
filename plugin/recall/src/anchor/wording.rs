//! A fact as the model reads it: dated, escaped, and with what it must know before believing it.

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::Arc,
};

use causeway_core::{
    Basis, Fact, FactId, Kind, LEXICON, Language, MessageId, Period, Relation, Role, Status, USER, Verdict, day_of,
    text,
};
use causeway_store::{Graph, Lookup, Reader};
use causeway_wire::Section;
use jiff::{Timestamp, civil::Date};

use super::lines::Line;
use crate::escape::escape;

const LONGEST_QUOTE: usize = 160;

#[derive(Clone, Copy)]
pub(super) struct Wording<'a> {
    pub reader: &'a Reader<'a>,
    pub graph: &'a Graph,
    pub now: Timestamp,
}

pub(super) fn dated(reader: &Reader, time: Timestamp, speaker: &str, words: &str) -> String {
    let speaker = if LEXICON.is_user(speaker) { USER } else { speaker };
    escape(&format!("{} {speaker}: {}", day_of(time, reader.zone), text::one_line(words)))
}

impl<'a> Wording<'a> {
    pub fn today(self) -> Date {
        day_of(self.now, self.reader.zone)
    }

    fn dated_clip(self, fact: &Fact) -> String {
        format!(
            "{}: {}",
            day_of(fact.last_said(), self.reader.zone),
            text::clip(&text::one_line(&fact.text), LONGEST_QUOTE)
        )
    }

    /// A lasting fact that gives an old value as its reason would pass that value on.
    fn outdated_cause(self, fact: &Fact) -> Option<&'a Arc<Fact>> {
        let mut causes = self.graph.to(fact.id, Relation::Causes).into_iter().map(|(_, cause)| cause);
        // What a model wrote stands by itself, and a dream has it looked at again.
        causes.find(|cause| fact.kind.lasts() && !fact.is_written() && cause.status == Status::Superseded)
    }

    pub fn caveat(self, fact: &Arc<Fact>) -> Option<String> {
        let latest = self.graph.latest(fact);
        let ending = |fact: &Fact| {
            let closed =
                fact.as_of(self.today(), self.reader.zone).grounds.closed.filter(|_| !fact.holds_on(self.today()))?;
            Some(format!("{} {}", closed.how, day_of(closed.time, self.reader.zone)))
        };
        let mark = match (fact.status, fact.kind) {
            (Status::Current | Status::Superseded, _)
                if let Some(ending) = ending(fact).filter(|_| latest.id == fact.id) =>
            {
                ending
            }
            (Status::Superseded, _) if latest.id == fact.id => "outdated".into(),
            (Status::Superseded, kind) => {
                let word = if kind == Kind::Commitment && !latest.kind.lasts() { "done" } else { "outdated" };
                format!(
                    "{word}; {}{}",
                    self.dated_clip(latest),
                    ending(latest).map(|ending| format!(" ({ending})")).unwrap_or_default()
                )
            }
            (Status::Rejected, _) if fact.verdict == Some(Verdict::Rejected) => "not confirmed".into(),
            (Status::Rejected, _) => "withdrawn".into(),
            (Status::Held, _) => "disputed, and not confirmed".into(),
            (Status::Current, _) if let Some(until) = fact.until => format!("until {until}"),
            (Status::Current, Kind::Commitment) => {
                let due = fact.when?;
                format!("{} {due}", if due.last < self.today() { "was due" } else { "due" })
            }
            _ => format!("its reason is outdated; {}", self.dated_clip(self.graph.latest(self.outdated_cause(fact)?))),
        };
        Some(escape(&format!(" [{mark}]")))
    }

    /// A message's line with the caveats of its facts. Where it also says other things, each follows its own sentence.
    pub fn marked(self, line: String, marks: &[(&str, &Arc<Fact>)], room: Option<usize>) -> String {
        let caveat = |&(words, fact)| Some((escape(&text::one_line(words)), self.caveat(fact)?));
        let caveats: Vec<_> = marks.iter().filter_map(caveat).collect();
        let rest = caveats.iter().fold(line.clone(), |rest, (words, _)| rest.replacen(words, "", 1));
        let says_more =
            !caveats.is_empty() && rest.split_once(": ").is_some_and(|(_, words)| text::gist(words).len() >= 2);
        let (mut marked, mut trailing) = (line.clone(), BTreeSet::new());
        for (words, caveat) in &caveats {
            match marked.find(words).filter(|_| says_more) {
                Some(start) => {
                    let caveat = caveat.replacen("[outdated;", "[outdated, this part only;", 1);
                    marked.insert_str(start + words.len(), &caveat);
                }
                None => drop(trailing.insert(caveat.as_str())),
            }
        }
        marked.extend(trailing);
        let Some(room) = room.filter(|&room| text::width(&marked) > room) else { return marked };
        // A cut must not part an old value from its mark.
        let all: String = BTreeSet::from_iter(caveats.iter().map(|(_, caveat)| caveat.as_str())).into_iter().collect();
        let left = room.saturating_sub(text::width(&all));
        if left > 20 { text::clip(&line, left) + &all } else { marked }
    }

    /// The words that a model wrote it from.
    fn source(self, fact: &Fact) -> String {
        // A quote can hold another fact of its message, which may be outdated.
        let others =
            || self.graph.under(&Lookup::Message(fact.evidence[0].message)).filter(|other| other.id != fact.id);
        let misleads = |quote: &str| {
            let is_old = |other: &Arc<Fact>| other.status == Status::Superseded && quote.contains(&other.quote);
            fact.is_current() && !fact.is_order() && others().any(is_old)
        };
        let quotes =
            fact.quotes().filter(|quote| fact.is_written() && !fact.text.contains(quote) && !misleads(quote)).take(2);
        let quotes: Vec<_> =
            quotes.map(|quote| format!("“{}”", text::clip(&text::one_line(quote), LONGEST_QUOTE))).collect();
        if quotes.is_empty() { String::new() } else { escape(&format!(" (from {})", quotes.join(", "))) }
    }

    fn said_at(self, fact: &Fact, time: Timestamp) -> String {
        // It names whom it is about.
        if fact.is_written() && fact.role == Role::User && fact.kind != Kind::Rule {
            let day = day_of(time, self.reader.zone);
            let is_news = |when: &Period| {
                *when != Period::day(day) && !fact.text.contains(&when.first.strftime("%Y-%m").to_string())
            };
            let when = fact.when.filter(|when| fact.kind != Kind::Commitment && is_news(when));
            let when = when.map(|when| format!(" ({when})")).unwrap_or_default();
            return escape(&format!("{day}: {}{when}", text::one_line(&fact.text)));
        }
        let inferred = if fact.basis == Basis::Inferred && !fact.is_written() { " [inferred]" } else { "" };
        // A correction by hand can leave its subject unsaid.
        let is_unsaid = fact.basis == Basis::Told
            && Language::of(&fact.text).cues.third_person.is_match(&text::simplified(&fact.text));
        let about =
            fact.about.first().filter(|_| is_unsaid).map(|mention| escape(&format!(" (about {})", mention.name)));
        dated(self.reader, time, &fact.speaker, &fact.text) + &about.unwrap_or_default() + inferred
    }

    /// The fact whose whole text an outdated one's caveat has.
    pub fn told_whole(self, fact: &Arc<Fact>) -> Option<FactId> {
        let latest = self.graph.latest(fact);
        (!fact.is_current() && latest.is_written() && text::width(&latest.text) <= LONGEST_QUOTE).then_some(latest.id)
    }

    pub fn text(self, fact: &Arc<Fact>) -> String {
        self.said_at(fact, fact.last_said()) + &self.caveat(fact).unwrap_or_default()
    }

    /// With the words that it was written from.
    pub fn quoted(self, fact: &Arc<Fact>) -> String {
        self.said_at(fact, fact.last_said()) + &self.source(fact) + &self.caveat(fact).unwrap_or_default()
    }

    /// Dated by its first saying, so that a repeat does not change the line. It quotes no other fact, which
    /// may be in someone else's words.
    pub fn standing(self, fact: &Arc<Fact>) -> Line {
        let caveat = match self.outdated_cause(fact) {
            Some(_) => " [its reason is outdated]".into(),
            None => self.caveat(fact).unwrap_or_default(),
        };
        // A rule is obeyed, so the model sees what the user really said.
        let (section, source) =
            if fact.is_order() { (Section::Rules, self.source(fact)) } else { (Section::Profile, String::new()) };
        self.line(
            section,
            self.said_at(fact, fact.said()) + &source + &caveat,
            &[fact],
            None,
            fact.said().as_millisecond(),
        )
    }

    /// A line that shows these facts, and so also those that their caveats name.
    pub fn line(
        self,
        section: Section,
        text: String,
        facts: &[&Arc<Fact>],
        message: Option<MessageId>,
        order: i64,
    ) -> Line {
        let cited: Vec<_> = facts.iter().flat_map(|&fact| [fact, self.graph.latest(fact)]).collect();
        let reasons = facts.iter().filter_map(|fact| self.outdated_cause(fact)).map(|cause| self.graph.latest(cause));
        let told: Vec<_> = cited.iter().copied().chain(reasons).collect();
        let latest = cited.iter().filter_map(|fact| fact.sources().last());
        // "Sorry, Saturday" has the rest of its words from the fact that it amends.
        let (mut lenders, mut open) = (BTreeMap::new(), told.clone());
        while let Some(fact) = open.pop() {
            if lenders.insert(fact.id, fact).is_none() {
                open.extend(self.graph.from(fact.id, Relation::Amends).into_iter().map(|(_, old)| old));
            }
        }
        Line {
            section,
            text,
            messages: latest.chain(message).collect::<BTreeSet<_>>().into_iter().collect(),
            sources: lenders
                .values()
                .flat_map(|fact| fact.sources().chain(fact.grounds.messages()))
                .chain(message)
                .collect(),
            beliefs: told.iter().map(|fact| (fact.id, fact.holds_on(self.today()))).collect(),
            order,
        }
    }
}
