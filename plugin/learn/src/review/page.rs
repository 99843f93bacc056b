//! A job as the model reads it. It is JSON, so that nobody's words can pose as part of it.

use causeway_core::{Fact, Kind, Message, Result, Role, day_of, text};
use causeway_store::{Entity, Graph, Reader, Stage};
use serde::Serialize;

use super::{
    instruction::instruction,
    job::{JobContent, room_for},
    known::{entities_in, lapsed_causes},
    labels::Labels,
    spending::tokens,
};

const KNOWN_WIDTH: usize = 240;

pub struct JobText {
    pub system: &'static str,
    pub text: String,
}

impl JobText {
    pub fn tokens(&self) -> u64 {
        tokens(self.system) + tokens(&self.text)
    }
}

#[derive(Default, Serialize)]
struct Page {
    #[serde(skip_serializing_if = "Vec::is_empty")]
    known: Vec<Line>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    entities: Vec<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    messages: Vec<Line>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    summaries: Vec<Line>,
}

#[derive(Default, Serialize)]
struct Line {
    id: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    date: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    speaker: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    title: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    kind: Option<Kind>,
    #[serde(skip_serializing_if = "Option::is_none")]
    weight: Option<u8>,
    text: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    recheck: Option<String>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    read: bool,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    facts: Vec<Line>,
}

/// A long message without its middle: a request, or a conclusion, often comes last.
fn clipped(message: &Message) -> String {
    let (words, room) = (&message.text, room_for(message.role == Role::User));
    if text::width(words) <= room {
        return words.clone();
    }
    let end = text::tail(words, room / 4);
    let end = text::tail(end, end.chars().count() * (room / 4) / text::width(end));
    text::clip(words, room - room / 4) + end
}

fn named(entity: &Entity) -> String {
    let aliases = if entity.aliases.is_empty() { String::new() } else { format!(": {}", entity.aliases.join(", ")) };
    format!("{}{aliases}", entity.name)
}

impl JobContent {
    fn known_line(&self, graph: &Graph, fact: &Fact) -> Line {
        let is_tidy = self.stage == Stage::Tidy;
        let lapsed = lapsed_causes(graph, fact).into_iter().find(|_| is_tidy);
        Line {
            // The grammar's facts say "I".
            speaker: (!fact.is_written()).then(|| fact.speaker.clone()),
            kind: Some(fact.kind).filter(|kind| matches!(kind, Kind::Rule | Kind::Commitment)),
            weight: fact.weight.filter(|_| is_tidy),
            text: text::clip(&fact.text, KNOWN_WIDTH),
            recheck: lapsed.map(|cause| text::clip(&cause.text, KNOWN_WIDTH)),
            ..Line::default()
        }
    }

    pub fn prompt(&self, reader: &Reader, labels: &Labels) -> Result<JobText> {
        let (graph, messages) = (reader.graph()?, reader.messages(self.messages.iter().copied())?);
        let entities = entities_in(&graph, &messages, &self.known).into_iter().filter(|_| self.stage == Stage::Review);
        let mut page = Page { entities: entities.map(|entity| named(&entity)).collect(), ..Page::default() };
        for fact in self.known.iter().filter_map(|&id| graph.get(id)) {
            let date = Some(day_of(fact.last_said(), reader.zone).to_string());
            page.known.push(Line { id: labels.of_fact(fact.id), date, ..self.known_line(&graph, fact) });
        }
        let mut last_day = None;
        for message in &messages {
            let (day, facts) = (day_of(message.time, reader.zone), self.facts.iter().filter_map(|&id| graph.get(id)));
            let facts = facts.filter(|fact| fact.sources().any(|source| source == message.id));
            page.messages.push(Line {
                id: labels.of_message(reader, message.id),
                date: (last_day.replace(day) != Some(day)).then(|| day.strftime("%F %a").to_string()),
                speaker: Some(message.speaker.clone()),
                text: clipped(message),
                read: self.context.contains(&message.id),
                facts: facts
                    .map(|fact| Line { id: labels.of_fact(fact.id), text: fact.text.clone(), ..Line::default() })
                    .collect(),
                ..Line::default()
            });
        }
        for summary in self.facts.iter().filter_map(|&id| graph.summaries.get(id)) {
            let (title, text) = (summary.title.clone(), summary.text.clone());
            page.summaries.push(Line { id: labels.of_fact(summary.id), title, text, ..Line::default() });
        }
        Ok(JobText {
            system: instruction(self.stage),
            text: serde_json::to_string(&page).expect("a page is plain data"),
        })
    }
}
