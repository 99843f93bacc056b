use super::*;

const TASK: &str = "Deploy the docs site to staging";
const FIX: &str = "The deploy failed because the lockfile was stale. I regenerated the lockfile.";

/// A run with calls of tools, each with whether it failed.
fn run(memory: &Memory, now: &str, task: &str, calls: &[(&str, bool)], reply: &str, seconds: u64) -> Value {
    let mut messages = vec![json!({"role": "user", "content": [{"type": "text", "text": task}]})];
    for (number, (name, failed)) in calls.iter().enumerate() {
        let id = format!("{now}-{number}");
        messages.push(
            json!({"role": "assistant", "content": [{"type": "toolCall", "id": id, "name": name, "arguments": {}}]}),
        );
        messages.push(json!({"role": "toolResult", "toolCallId": id, "toolName": name, "content": "zebra output", "isError": failed}));
    }
    messages.push(json!({"role": "assistant", "content": [{"type": "text", "text": reply}], "stopReason": "stop"}));
    let event = json!({"messages": messages, "success": true, "runId": now, "durationMs": seconds * 1000});
    let captured = memory.call("agent_end", json!({"event": event, "ctx": ctx::owner("work"), "now": now}));
    memory.settle();
    captured
}

fn lessons(memory: &Memory) -> Vec<Value> {
    facts(memory, json!({"kind": "lesson"}))
}

#[test]
fn a_failure_and_its_fix_come_back_with_a_like_task_and_go_with_their_turn() {
    let memory = Memory::new(json!({}));
    run(&memory, "2026-03-02T08:00:00Z", "List my notes", &[("read", false)], "There are four notes.", 1);
    assert_eq!(lessons(&memory), [] as [Value; 0]);
    let fail = || run(&memory, "2026-03-02T09:00:00Z", TASK, &[("exec", true), ("exec", false)], FIX, 1);
    let captured = fail();
    fail();

    let runs = memory.call("runs", json!({}))["runs"].clone();
    assert_eq!(runs.as_array().unwrap().len(), 2);
    assert!(
        runs[0]["points"].to_string().contains("exec failed, then exec worked.") && !runs.to_string().contains("zebra")
    );
    let anchor = memory.anchor(ctx::owner("next"), "2026-03-09T09:00:00Z", "Please deploy the docs site again");
    assert!(anchor.contains("Lesson") && anchor.contains("lockfile was stale"), "{anchor}");

    dream(&memory, "nightly", NIGHT);
    assert!(pages(&vault_of(&memory))["dreams/2026-03-02.md"].contains("08:00 Task: List my notes"));
    memory.call("forget", json!({"ids": [captured["captured"][0]["id"]]}));
    assert!(lessons(&memory).is_empty() && !memory.cli(&["runs"]).contains("lockfile"));
}

#[test]
fn what_the_assistant_says_after_reading_the_web_is_no_lesson() {
    let memory = Memory::new(json!({}));
    run(&memory, "2026-03-02T09:00:00Z", TASK, &[("web_fetch", false), ("exec", true)], FIX, 1);
    let lesson = lessons(&memory)[0]["text"].to_string();
    assert!(lesson.contains("exec failed.") && !lesson.contains("lockfile"), "{lesson}");
}

#[test]
fn a_correction_comes_back_with_the_task_that_it_was_about() {
    let memory = Memory::new(json!({}));
    say(&memory, "2026-03-02", &["Install the frontend dependencies", "No, use pnpm instead of npm."]);
    assert_eq!(lessons(&memory).len(), 1);
    let anchor =
        memory.anchor(ctx::owner("next"), "2026-03-09T09:00:00Z", "Can you install the frontend dependencies?");
    assert!(anchor.contains("use pnpm"), "{anchor}");
}

#[test]
fn a_lesson_becomes_a_skill_that_is_never_overwritten() {
    let memory = Memory::new(json!({}));
    run(&memory, "2026-03-02T09:00:00Z", TASK, &[("exec", true), ("exec", false)], FIX, 1);
    memory.cli(&["skill", "stale", "lockfile"]);
    let path = memory.workspace().join("skills/deploy-docs-site-staging/SKILL.md");
    let skill = fs::read_to_string(&path).unwrap();
    let front = "---\nname: deploy-docs-site-staging\ndescription: \"Use for work like this: Deploy the docs site to staging\"\n---\n";
    assert!(skill.starts_with(front) && skill.contains("- I regenerated the lockfile."), "{skill}");

    fs::write(&path, "mine").unwrap();
    let id = lessons(&memory)[0]["id"].clone();
    let refusals = [
        (json!({"lesson": id}), "exists"),
        (json!({"lesson": id, "name": "../up"}), "name:"),
        (json!({"lesson": "knitting socks"}), "no lesson"),
    ];
    for (request, cause) in refusals {
        assert!(memory.try_call("skill", request).unwrap_err().to_string().contains(cause));
    }
    assert_eq!(fs::read_to_string(&path).unwrap(), "mine");
}

#[test]
fn a_change_of_working_state_can_be_a_cause_and_stays_out_of_recall() {
    let memory = Memory::new(json!({}));
    for (minute, seconds) in [(0, 2), (1, 45), (2, 50)] {
        run(&memory, &format!("2026-03-02T09:0{minute}:00Z"), "hello", &[], "Hello!", seconds);
    }
    let states = facts(&memory, json!({"kind": "state"}));
    assert_eq!(states.iter().map(|state| &state["value"]).collect::<Vec<_>>(), ["slow"]);
    assert_eq!(
        memory.call("search", json!({"query": "agent was slow"}))["hits"].to_string().matches("slow").count(),
        0
    );
    assert_eq!(memory.call("status", json!({}))["messages"], 6);

    say(&memory, "2026-03-03", &["I missed the train because the agent was slow."]);
    let causes = memory.call("why", json!({"query": fact_saying(&memory, "train")["id"]}))["views"][0].clone();
    assert_eq!(causes["findings"][0]["fact"], states[0]["id"], "{causes}");
    let drawn = memory.call("graph", json!({"id": states[0]["id"]}))["webs"][0]["links"].clone();
    assert_eq!(drawn, memory.call("get", json!({"id": states[0]["id"]}))["links"]);
    assert_eq!([&drawn[0]["from"], &drawn[0]["relation"]], [&states[0]["id"], &json!("causes")]);
    dream(&memory, "nightly", NIGHT);
    assert!(pages(&vault_of(&memory))["timeline/2026-03.md"].contains("09:01 The agent was slow (45 s)."));
}
