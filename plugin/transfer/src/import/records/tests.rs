use std::io::{self, Read};

use causeway_core::Result;
use jiff::Timestamp;
use serde_json::{Value, json};

use super::{super::input::Input, NOT_UTF8, RECORD_LIMIT, Record, parse, records};

fn read(name: &str, bytes: impl Read) -> Vec<Result<Value, String>> {
    let mut records = records(Input::new(name.into(), Timestamp::UNIX_EPOCH, true, bytes).unwrap(), &["items"]);
    let parsed =
        |Record { place, bytes }| bytes.and_then(|bytes| parse(&bytes)).map_err(|error| format!("{place}: {error}"));
    std::iter::from_fn(|| records.next().unwrap()).map(parsed).collect()
}

fn any_value(random: &mut fastrand::Rng, depth: u8) -> Value {
    let pieces = ["\"", "\\", "{", "}", "[", "]", ",", ":", "\n", "记", "😀", "\"items\":["];
    match random.u8(..if depth == 0 { 2 } else { 4 }) {
        0 => json!(random.i32(..)),
        1 => json!((0..random.u8(..9)).map(|_| pieces[random.usize(..pieces.len())]).collect::<String>()),
        2 => (0..random.u8(..4)).map(|_| any_value(random, depth - 1)).collect(),
        _ => (0..random.u8(..4)).map(|key| (format!("k{key}"), any_value(random, depth - 1))).collect(),
    }
}

#[test]
fn every_layout_gives_the_same_records() {
    let mut random = fastrand::Rng::with_seed(5);
    for round in 0..200 {
        // Some are long enough to cross the reader's buffer.
        let count = if round % 50 == 0 { 5000 } else { random.usize(..6) };
        let items: Vec<_> = (0..count).map(|_| json!({"v": any_value(&mut random, 4)})).collect();
        let wrapped = json!({"before": [{"items": [1]}], "items": items, "after": [any_value(&mut random, 3)]});
        let lines: String = items.iter().map(|item| format!("{item}\r\n")).collect();
        let pretty: String = items.iter().map(|item| format!("{item:#}\n")).collect();
        let texts = [
            json!(items).to_string(),
            format!("{:#}", json!(items)),
            wrapped.to_string(),
            format!("{wrapped:#}"),
            lines,
            pretty,
        ];
        for text in texts {
            assert_eq!(read("a.json", text.as_bytes()), items.iter().cloned().map(Ok).collect::<Vec<_>>(), "{text}");
        }
    }
}

#[test]
fn a_broken_record_leaves_its_neighbours() {
    for broken in [r#"{"a" 2}"#, r#"{"a": {"b": 2}"#, "{\"a\": \"open\n}", "oops"] {
        let found = read("a.json", format!("[{{\"a\":1}},\n{broken},\n{{\"a\":3}}]").as_bytes());
        assert_eq!((found.len(), &found[0], &found[2]), (3, &Ok(json!({"a": 1})), &Ok(json!({"a": 3}))), "{broken}");
        assert!(found[1].as_ref().unwrap_err().starts_with("record 2 (line 2): "), "{found:?}");
    }
    assert_eq!(
        read("a.jsonl", &b"{\"a\":\n\n{\"a\":\"\xe9\"}\n{}"[..]),
        [Err("line 1: the record is cut short".into()), Err(format!("line 3: {NOT_UTF8}")), Ok(json!({}))]
    );
    assert!(read("a.json", &b"[{}, "[..])[1].as_ref().unwrap_err().contains("ends in the middle"));
}

#[test]
fn half_an_emoji_does_not_break_a_record() {
    assert_eq!(parse::<String>(br#""\ud83d\ude00 \\ud83d \ud83d""#).unwrap(), "😀 \\ud83d \u{fffd}");
}

#[test]
fn what_is_past_a_limit_is_refused_and_the_rest_is_read() {
    let deep = format!("{{\"a\":{}{}}}", "[".repeat(100_000), "]".repeat(100_000));
    for (name, start, between, end) in [("a.json", "[", ",", "]"), ("a.jsonl", "", "\n", "")] {
        let (start, end) = (format!("{start}{{\"a\":\""), format!("\"}}{between}{deep}{between}{{}}{end}"));
        let found =
            read(name, start.as_bytes().chain(io::repeat(b'x').take(RECORD_LIMIT as u64)).chain(end.as_bytes()));
        assert!(found[0].as_ref().unwrap_err().contains("over the limit of 64 MB"));
        assert!(found[1].as_ref().unwrap_err().contains("limit"), "{:?}", found[1]);
        assert_eq!(found[2..], [Ok(json!({}))]);
    }
}
