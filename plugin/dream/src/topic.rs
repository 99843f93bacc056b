//! What a fact is about: the names in it, and the things that it points at, such as "the garden".

use std::{collections::BTreeSet, sync::Arc};

use causeway_core::{COMPLETED, Fact, Language, Role, Subject, text};
use causeway_store::{Graph, Lookup};

/// How far back a topic's facts are looked for.
const RECENT: usize = 200;
/// The longest word of an unspaced script, in characters.
const LONGEST_WORD: usize = 4;

/// A topic's name as it is compared.
pub fn folded(name: &str) -> String {
    text::simplified(name).to_lowercase()
}

/// The person, company or project of this name, as it was first spelled.
pub fn subject_named<'a>(graph: &'a Graph, name: &str) -> Option<&'a Subject> {
    let facts = graph.under(&Lookup::name(name)).filter(|fact| fact.is_committed());
    facts.filter_map(|fact| fact.subject.as_ref()).find(|subject| folded(&subject.name) == folded(name))
}

pub fn topics_of(graph: &Graph, fact: &Fact) -> BTreeSet<String> {
    let mut topics: BTreeSet<_> = fact.names().filter(|&name| name != COMPLETED).map(folded).collect();
    if fact.role == Role::Observer {
        return topics;
    }
    let plain = folded(&fact.text);
    let language = Language::of(&plain);
    let times = language.time_phrases(&plain);
    for word in language.cues.topic.captures_iter(&plain).filter_map(|found| found.name("topic")) {
        let is_empty = [&language.cues.hollow, &language.cues.light].iter().any(|cue| cue.is_match(word.as_str()));
        let is_time = times.iter().any(|time| time.start < word.end() && word.start() < time.end);
        let is_content = text::gist(word.as_str()).len() >= word.as_str().matches(text::is_unspaced).count().max(1);
        if is_content && !is_empty && !is_time {
            topics.insert(whole_word(graph, &plain[word.start()..], word.len()).to_owned());
        }
    }
    topics
}

/// With no spaces to end it, a word runs on for as long as all who use it agree.
fn whole_word<'a>(graph: &Graph, rest: &'a str, mut length: usize) -> &'a str {
    if rest.starts_with(text::is_unspaced) {
        let users: Vec<_> = mentioning(graph, &rest[..length]).map(|fact| folded(&fact.text)).collect();
        let is_content = |c: &char| text::is_unspaced(*c) && !text::gist(&c.to_string()).is_empty();
        for next in rest[length..].chars().take(LONGEST_WORD - 2).take_while(is_content) {
            if !users.iter().all(|text| text.contains(&rest[..length + next.len_utf8()])) {
                break;
            }
            length += next.len_utf8();
        }
    }
    &rest[..length]
}

fn mentioning<'a>(graph: &'a Graph, topic: &'a str) -> impl Iterator<Item = &'a Arc<Fact>> {
    let terms = text::gist(topic);
    let is_one_word = terms.len() == 1 && topic.chars().all(char::is_alphanumeric);
    let rarest = terms.into_iter().map(Lookup::Term).min_by_key(|term| graph.under(term).take(RECENT).count());
    let facts = rarest.into_iter().flat_map(|term| graph.under(&term).rev().take(RECENT));
    facts.filter(move |fact| fact.role != Role::Observer && (is_one_word || folded(&fact.text).contains(topic)))
}

/// A topic's recent facts that still hold, oldest first.
pub fn facts_on(graph: &Graph, topic: &str) -> Vec<Arc<Fact>> {
    let mut facts: Vec<_> = graph.under(&Lookup::name(topic)).rev().take(RECENT).cloned().collect();
    // A name such as Mark is not every use of the word.
    if subject_named(graph, topic).is_none() {
        facts.extend(mentioning(graph, topic).cloned());
    }
    facts.retain(|fact| fact.is_current());
    facts.sort_by_key(|fact| (fact.said(), fact.id));
    facts.dedup_by_key(|fact| fact.id);
    facts
}
