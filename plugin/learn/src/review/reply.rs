//! Reads a model's reply. Talk around the JSON is passed over, and one bad entry does not spoil the others.

use causeway_core::{Error, Relation, Result};
use causeway_wire::RecordKind;
use serde::{Deserialize, Deserializer, de::DeserializeOwned};
use serde_json::value::RawValue;

/// Many times what a job allows its reply.
const LONGEST_REPLY: usize = 1_000_000;

#[derive(Deserialize)]
pub struct Reply {
    pub verdicts: Option<Vec<Lenient<Judgement>>>,
    pub facts: Option<Vec<Lenient<Addition>>>,
    pub links: Option<Vec<Lenient<Connection>>>,
}

/// None if it does not have the form that was asked for.
pub struct Lenient<T>(pub Option<T>);

impl<'de, T: DeserializeOwned> Deserialize<'de> for Lenient<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Ok(Self(serde_json::from_str(Box::<RawValue>::deserialize(deserializer)?.get()).ok()))
    }
}

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Ruling {
    #[serde(alias = "approved")]
    Approve,
    #[serde(alias = "rejected")]
    Reject,
    #[serde(alias = "restated")]
    Restate,
}

#[derive(Deserialize)]
pub struct Judgement {
    #[serde(alias = "id")]
    pub fact: String,
    pub verdict: Ruling,
    pub text: Option<String>,
}

#[derive(Deserialize)]
pub struct Addition {
    /// What the reply's links call it.
    pub id: Option<String>,
    pub message: String,
    pub quote: String,
    pub text: Option<String>,
    pub kind: RecordKind,
    pub confidence: f32,
}

#[derive(Deserialize)]
pub struct Connection {
    pub from: String,
    pub to: String,
    pub relation: Relation,
    pub strength: Option<f32>,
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
                    let is_answer =
                        |reply: &Self| reply.verdicts.is_some() || reply.facts.is_some() || reply.links.is_some();
                    found = serde_json::from_str(object.get()).ok().filter(is_answer).or(found);
                    object.get().len()
                }
                _ => braced_length(&rest[start..]),
            };
            rest = &rest[start + length..];
        }
        found.ok_or_else(|| {
            Error::Invalid("the reply holds no complete JSON object with a list of verdicts, facts or links".into())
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
