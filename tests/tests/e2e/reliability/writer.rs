//! A model that writes at random, and moves words between all that a job shows.

use proptest::{prelude::Rng, test_runner::TestRng};
use serde_json::{Value, json};

use super::list;

fn markers(line: &Value) -> Vec<String> {
    let text = line["text"].as_str().unwrap().to_lowercase();
    let starts = text.match_indices("zo").filter_map(|(start, _)| text.get(start..start + 9));
    starts.filter(|word| word.ends_with("ux")).map(String::from).collect()
}

pub struct RandomWriter(pub TestRng);

impl RandomWriter {
    fn pick<T: Clone + Default>(&mut self, choices: &[T]) -> T {
        choices.get(self.0.next_u32() as usize % choices.len().max(1)).cloned().unwrap_or_default()
    }

    fn sometimes(&mut self) -> bool {
        self.pick(&[true, false, false])
    }

    /// As a name or as a plain word.
    fn spelled(&mut self, marker: &str) -> String {
        self.pick(&[marker.to_owned(), marker.replacen('z', "Z", 1)])
    }

    pub fn reply(&mut self, prompt: &str) -> String {
        let page: Value = serde_json::from_str(prompt).unwrap();
        let (messages, known) = (list(&page["messages"]), list(&page["known"]));
        let shown = Vec::from_iter(messages.iter().chain(known).flat_map(markers));
        let guesses = Vec::from_iter(messages.iter().flat_map(|message| list(&message["facts"])));
        let mut ids = Vec::from_iter(known.iter().chain(guesses.iter().copied()).map(|fact| fact["id"].clone()));
        let cite = |message: &Value| json!({"message": message["id"], "quote": message["text"]});
        let mut reply = json!({"facts": []});
        let mut add = |name: &str, entry: Value| {
            reply[name] = list(&reply[name]).iter().cloned().chain([entry]).collect();
        };
        for (number, message) in messages.iter().enumerate() {
            let Some(own) = markers(message).pop() else { continue };
            let (name, other) = (own.replacen('z', "Z", 1), self.pick(&shown));
            let (mut fact, other) = (cite(message), self.spelled(&other));
            fact["id"] = json!(format!("n{number}"));
            fact["text"] = json!(match self.sometimes() {
                true => format!("The user knows {name} through {other}."),
                false => format!("The user knows {name}."),
            });
            fact["kind"] = json!(self.pick(&["fact", "rule", "commitment", "event", "problem"]));
            (fact["weight"], fact["about"]) = (json!(self.pick(&[1, 2, 3])), json!([name]));
            for (field, value) in [
                ("cues", json!([format!("plan a trip to {}", self.pick(&shown))])),
                ("also", json!([cite(&self.pick(messages))])),
                ("replaces", json!([self.pick(&ids)])),
                ("until", json!("2026-03-09")),
            ] {
                fact[field] = if self.sometimes() { value } else { Value::Null };
            }
            ids.push(fact["id"].clone());
            add("facts", fact);
            let mut closing = cite(message);
            (closing["fact"], closing["as"]) = (self.pick(&ids), json!(self.pick(&["done", "cancelled", "withdrawn"])));
            for (name, entry) in [
                ("entities", json!({"name": name, "kind": "person", "aliases": [self.pick(&shown)]})),
                ("closed", closing),
                ("links", json!({"from": self.pick(&ids), "to": self.pick(&ids)})),
                ("verdicts", json!({"fact": self.pick(&ids), "verdict": "reject"})),
            ] {
                self.sometimes().then(|| add(name, entry));
            }
        }
        for fact in known {
            self.sometimes().then(|| add("merged", json!({"keep": fact["id"], "repeats": [self.pick(&ids)]})));
            self.sometimes().then(|| add("weights", json!({"fact": fact["id"], "weight": self.pick(&[1, 2, 3])})));
        }
        reply.to_string()
    }
}
