//! A model's reply: the one definition of its shape, and how it is read. Each comment on a field is shown to the model.

use causeway_core::{Ending, Error, Kind, Relation, Result, SubjectKind};
use schemars::JsonSchema;
use serde::{Deserialize, Deserializer, de::DeserializeOwned};
use serde_json::value::RawValue;

/// Many times what a job allows its reply.
const LONGEST_REPLY: usize = 1_000_000;

pub type List<T> = Option<Vec<Lenient<T>>>;

#[derive(Deserialize, JsonSchema)]
pub struct Reply {
    pub facts: List<Addition>,
    /// each name in "about" that is new, or has a new alias
    pub entities: List<Naming>,
    /// facts that the user's later words end, with nothing in their place
    pub closed: List<Closing>,
    /// where one fact led to another, on the same day or months apart, even if nobody said "because"
    pub links: List<Connection>,
    /// facts listed under a message that are trivial, jokes, guesses or role-play
    pub verdicts: List<Judgement>,
    /// unmasked passwords and keys that would open an account, a server or a payment, but no everyday number that the user will ask for again; quote only the secret, and write no fact with it
    pub secrets: List<Citation>,
    /// facts that say the same; keep the one that says most
    pub merged: List<Merger>,
    /// facts whose weight is wrong
    pub weights: List<Weighing>,
    /// The object as it was written.
    #[serde(skip)]
    pub source: String,
}

/// None if it does not have the form that was asked for.
#[derive(JsonSchema)]
#[schemars(transparent)]
pub struct Lenient<T>(pub Option<T>);

impl<'de, T: DeserializeOwned> Deserialize<'de> for Lenient<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Ok(Self(serde_json::from_str(Box::<RawValue>::deserialize(deserializer)?.get()).ok()))
    }
}

#[derive(Clone, Deserialize, JsonSchema)]
pub struct Citation {
    pub message: String,
    pub quote: String,
}

#[derive(Deserialize, JsonSchema)]
pub struct Addition {
    /// n1, n2…, only if the reply refers to it
    pub id: Option<String>,
    /// one claim that makes sense alone, in the language of the conversation
    pub text: Option<String>,
    /// fact (default), preference, rule (a standing instruction to the assistant), decision, commitment (a to-do or promise), lesson, problem, change or event
    pub kind: Option<Kind>,
    pub message: String,
    /// the shortest exact words of that message that bear it out; the user's, if they said it
    pub quote: String,
    /// more quotes, if it needs other messages, such as the option that was picked
    pub also: Option<Vec<Citation>>,
    /// the people (not "the user"), pets, projects, places and things that it concerns and that will come up again, by their known names
    pub about: Option<Vec<String>>,
    /// 3 if it matters in any conversation (who the user is, household, home, job, health, diet, rules), 2 if it lasts, 1 for a detail
    pub weight: Option<u8>,
    /// two or three short later requests that do not mention it, and whose answer it should change; none for a mere detail
    pub cues: Option<Vec<String>>,
    /// the day or month when it happened or is due, if not the day of the message
    pub when: Option<String>,
    /// its last day, if it ends by itself
    pub until: Option<String>,
    /// the facts that cannot be true together with it; name a newer one too, and that one will hold
    pub replaces: Option<Vec<String>>,
    /// under 0.75 if it is unsure; otherwise leave it out
    pub confidence: Option<f32>,
}

#[derive(Deserialize, JsonSchema)]
pub struct Naming {
    pub name: String,
    /// person, pet, company, project, place or thing
    pub kind: Option<SubjectKind>,
    /// other words that the user has for this one alone
    pub aliases: Option<Vec<String>>,
}

#[derive(Deserialize, JsonSchema)]
pub struct Closing {
    pub fact: String,
    /// done, cancelled, withdrawn or ended
    #[serde(rename = "as")]
    pub how: Ending,
    pub message: String,
    pub quote: String,
}

#[derive(Deserialize, JsonSchema)]
pub struct Connection {
    /// the cause
    pub from: String,
    pub to: String,
    #[schemars(skip)]
    pub relation: Option<Relation>,
    #[schemars(skip)]
    pub strength: Option<f32>,
}

#[derive(Clone, Copy, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Ruling {
    #[serde(alias = "approved")]
    Approve,
    #[serde(alias = "rejected")]
    Reject,
    #[serde(alias = "restated")]
    Restate,
}

#[derive(Deserialize, JsonSchema)]
pub struct Judgement {
    #[serde(alias = "id")]
    pub fact: String,
    /// reject
    pub verdict: Ruling,
    #[schemars(skip)]
    pub text: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
pub struct Merger {
    pub keep: String,
    pub repeats: Vec<String>,
}

#[derive(Deserialize, JsonSchema)]
pub struct Weighing {
    pub fact: String,
    /// 3 if it matters in any conversation, 2 if it lasts, 1 for a detail
    pub weight: u8,
}

/// The entries of a list that have the right form.
pub fn entries<T>(list: &List<T>) -> impl Iterator<Item = &T> {
    list.iter().flatten().filter_map(|entry| entry.0.as_ref())
}

impl Reply {
    /// The last object of the right form: what comes before it is thinking aloud. An error never quotes the reply.
    pub fn parse(reply: &str) -> Result<Self> {
        if reply.len() > LONGEST_REPLY {
            return Err(Error::TooLarge { what: "the reply".into(), limit: format!("{LONGEST_REPLY} bytes") });
        }
        let (mut rest, mut found) = (reply.rsplit("</think>").next().unwrap_or(reply), None);
        // Only whole objects count. The pieces of a broken one could be taken for the reply.
        while let Some(start) = rest.find('{') {
            let mut objects = serde_json::Deserializer::from_str(&rest[start..]).into_iter::<&RawValue>();
            let length = match objects.next() {
                Some(Ok(object)) => {
                    let is_answer = |reply: &Self| {
                        let Self { facts, entities, closed, links, verdicts, secrets, merged, weights, source: _ } =
                            reply;
                        [
                            facts.is_some(),
                            entities.is_some(),
                            closed.is_some(),
                            links.is_some(),
                            verdicts.is_some(),
                            secrets.is_some(),
                            merged.is_some(),
                            weights.is_some(),
                        ]
                        .contains(&true)
                    };
                    let read = serde_json::from_str(object.get()).ok().filter(is_answer);
                    found = read.map(|reply| Self { source: object.get().into(), ..reply }).or(found);
                    object.get().len()
                }
                _ => braced_length(&rest[start..]),
            };
            rest = &rest[start + length..];
        }
        found.ok_or_else(|| {
            Error::Invalid("the reply holds no complete JSON object with a list such as facts or verdicts".into())
        })
    }
}

/// Whether a reply ends before its answer does, or before that begins. Not every host says why a reply ended.
pub fn is_cut(reply: &str) -> bool {
    let answer = reply.rsplit("</think>").next().unwrap_or(reply);
    answer.trim().is_empty() || answer.contains("<think>") || answer.matches('{').count() > answer.matches('}').count()
}

/// Up to the brace that closes the first one, or to the end.
fn braced_length(text: &str) -> usize {
    let mut depth = 0;
    let closes = |byte: u8| {
        depth += i32::from(byte == b'{') - i32::from(byte == b'}');
        depth == 0
    };
    text.bytes().position(closes).map_or(text.len(), |at| at + 1)
}

#[cfg(test)]
mod tests {
    use super::*;

    const GOOD: &str = r#"{"verdicts":[{"fact":"f1","verdict":"approve"},{"fact":7}]}"#;

    #[test]
    fn talk_around_the_object_is_passed_over() {
        for reply in [
            GOOD.to_owned(),
            format!("\u{feff}Sure! Here it is {{as asked}}:\r\n```json\r\n{GOOD}\r\n```\r\nAnything else? {{}}"),
            format!(r#"<think>Perhaps {{"verdicts": [</think>{GOOD}"#),
            format!(r#"A draft: {{"verdicts":[]}} 最终：{GOOD}"#),
        ] {
            let verdicts = Reply::parse(&reply).unwrap().verdicts.unwrap();
            assert_eq!(Vec::from_iter(verdicts.iter().map(|entry| entry.0.is_some())), [true, false], "{reply}");
        }
    }

    #[test]
    fn what_is_not_an_answer_is_refused() {
        let echo = r#"{"messages":[{"id":"m1","facts":[]}]}"#;
        let unclosed = r#"{"a":"#.repeat(100_000);
        for reply in
            ["", "All fine!", "{}", &GOOD[..40], r#"{"verdicts":"yes"}"#, echo, &echo[..echo.len() - 1], &unclosed]
        {
            assert!(Reply::parse(reply).is_err(), "{reply:.60}");
        }
    }
}
