//! Writes the fixture of the present format, `tests/fixtures/format-<n>.db`, with the built package:
//! `cargo xtask dist && target/release/fixture`. Once a format is released its fixture is never written again.

use causeway_tests::{Memory, ctx, root};
use serde_json::json;

fn main() {
    let memory = Memory::new(json!({"vault": {"enabled": false}, "sync": {"notes": false}}));
    let owner = |run: &str| {
        let mut ctx = ctx::owner("fixture");
        ctx["runId"] = run.into();
        ctx
    };
    let said = [
        "I live in Leeds.",
        "The supplier shipped the pumps late because the port was closed.",
        "We postponed the launch because the supplier shipped the pumps late.",
        "I live in Porto now.",
        "我对花生过敏。",
    ];
    for (day, words) in (1..).zip(said) {
        memory.turn(owner(&format!("day-{day}")), &format!("2026-03-0{day}T09:00:00Z"), words, "Noted.");
    }
    memory.turn(ctx::direct("77"), "2026-03-06T09:00:00Z", "My parrot is called Biscuit.", "Noted.");
    memory.call(
        "remember",
        json!({"text": "Always answer in metric units.", "pin": true, "now": "2026-03-06T10:00:00Z"}),
    );
    let regretted =
        memory.turn(owner("regretted"), "2026-03-07T09:00:00Z", "I hid the gift in the boathouse.", "Noted.");
    let told = memory.turn(
        owner("told"),
        "2026-03-07T10:00:00Z",
        "my aunt ilse has moved in, so no more drums. must find her a gp",
        "Noted.",
    );
    let done = memory.turn(owner("done"), "2026-03-07T11:00:00Z", "gp sorted", "Noted.");
    memory.settle();
    let [told, done] = [&told, &done].map(|turn| &turn["captured"][0]["id"]);
    let reply = json!({
        "facts": [
            {"id": "n1", "message": told, "quote": "my aunt ilse has moved in", "text": "Ilse lives with the user.", "about": ["Ilse"], "weight": 3},
            {"id": "n2", "message": told, "quote": "no more drums", "text": "The user has given up drums.", "cues": ["pick a quiet hobby"], "weight": 2},
            {"id": "n3", "message": told, "quote": "must find her a gp", "text": "Find Ilse a doctor.", "kind": "commitment"},
        ],
        "entities": [{"name": "Ilse", "kind": "person", "aliases": ["my aunt"]}],
        "links": [{"from": "n1", "to": "n2"}],
        "closed": [{"fact": "n3", "as": "done", "message": done, "quote": "gp sorted"}],
    });
    memory.call("review_apply", json!({"reply": reply.to_string()}));
    memory.call("review_commit", json!({}));
    memory.call("pause", json!({"chat": "telegram:88", "paused": true, "now": "2026-03-07T12:00:00Z"}));
    memory.settle();
    memory.call("dream", json!({"dream": "nightly", "now": "2026-03-08T02:30:00Z"}));
    memory.call("forget", json!({"ids": [regretted["captured"][0]["id"]], "now": "2026-03-08T09:00:00Z"}));
    memory.settle();

    let copy = memory.folder().join("fixture.db");
    memory.call("backup", json!({"to": copy}));
    let fixture = root().join(format!("tests/fixtures/format-{}.db", memory.call("status", json!({}))["format"]));
    std::fs::copy(copy, &fixture).unwrap();
    println!("Wrote {}", fixture.display());
}
