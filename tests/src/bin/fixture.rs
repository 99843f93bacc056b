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
