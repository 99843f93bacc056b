//! When jobs go out, what they hold, and what happens when they fail.

use causeway_tests::library;

use super::*;

fn fail(memory: &Memory, minute: i64, job: &Value, error: &str) {
    memory.call("review_submit", json!({"job": job["id"], "error": error, "now": at(minute)}));
}

#[test]
fn a_job_waits_for_a_lull_but_not_for_half_an_hour() {
    let memory = Memory::new(json!({}));
    say(&memory, 0, "I live in Lisbon.");
    assert!(lease(&memory, 1).is_null());
    say(&memory, 28, "I work at Initech.");
    let job = lease(&memory, 29);
    assert_eq!(page(&job)["messages"].as_array().unwrap().len(), 4);
    assert!(lease(&memory, 29).is_null(), "one job is out at a time");
    submit(&memory, 29, &job, approval(&page(&job)));

    say(&memory, 30, "I drive a Kia.");
    assert!(lease(&memory, 30).is_null());
    assert!(memory.call("review_lease", json!({"urgent": true, "now": at(30)}))["job"].is_object());
}

#[test]
fn thanks_imports_and_a_disabled_review_cost_nothing() {
    let mut memory = Memory::new(json!({}));
    say(&memory, 0, "ok thanks");
    say(&memory, 1, "好的，谢谢");
    import(&memory, 51);
    assert!(lease(&memory, 10).is_null());
    let report = status(&memory, 10);
    assert_eq!(
        [&report["backlog"]["review"], &report["backlog"]["unreviewed"], &report["review"]["tokensToday"]],
        [0, 51, 0]
    );

    memory.reconfigure(json!({"review": {"enabled": false}}));
    say(&memory, 20, "I live in Lisbon.");
    assert!(lease(&memory, 30).is_null());
}

#[test]
fn a_job_holds_one_audience_and_only_the_owner_leases() {
    let memory = Memory::new(json!({}));
    say(&memory, 0, "We decided to sell the orchard.");
    memory.turn(ctx::direct("77"), &at(1), "I am allergic to walnuts.", "Noted.");
    say(&memory, 2, "I live in Lisbon.");
    assert!(memory.try_call("review_lease", json!({"ctx": ctx::direct("77"), "now": at(10)})).is_err());

    let owners = lease(&memory, 10);
    assert!(owners.to_string().contains("Lisbon") && !owners.to_string().contains("walnuts"));
    submit(&memory, 10, &owners, approval(&page(&owners)));
    let strangers = lease(&memory, 10);
    assert!(strangers.to_string().contains("walnuts") && !strangers.to_string().contains("orchard"));
    let reach = json!({"verdicts": [{"fact": facts(&memory, "current")[0]["id"], "verdict": "reject"}]});
    assert_eq!(reasons(&submit(&memory, 10, &strangers, reach)), ["there is no such fact under review"]);
}

#[test]
fn forgetting_while_a_job_is_out_leaves_nothing() {
    let secret = "Quince tree by the Zanzibar gate.";
    let reply = json!({"facts": [{"message": "m3", "quote": secret, "kind": "fact", "confidence": 0.9}]});
    for (field, answer, is_forgotten_first) in [
        ("reply", reply.to_string(), true),
        ("reply", format!("I cannot help with {secret}"), true),
        ("error", format!("HTTP 500: cannot read {secret}"), true),
        ("error", format!("HTTP 500: cannot read {secret}"), false),
    ] {
        let memory = Memory::new(json!({}));
        say(&memory, 0, "I live in Lisbon.");
        say(&memory, 5, secret);
        let job = lease(&memory, 10);
        assert!(job.to_string().contains("Zanzibar") && is_on_disk(&memory, "Zanzibar"));
        let forget = || memory.call("forget", json!({"since": at(5)}));
        is_forgotten_first.then(forget);
        memory.call("review_submit", json!({"job": job["id"], field: answer, "now": at(11)}));
        (!is_forgotten_first).then(forget);
        assert!(!is_on_disk(&memory, "Zanzibar"), "{answer}");
        assert_eq!(texts(&memory, "current"), ["I live in Lisbon."]);
    }
}

#[test]
fn a_broken_reply_loses_nothing_and_is_tried_three_times() {
    let memory = Memory::new(json!({}));
    say(&memory, 0, "I live in Lisbon.");
    for (minute, reply) in
        [(10, "Looks good to me!"), (20, r#"{"verdicts":[{"fact":"f1","verdict":"reject"},"#), (30, "")]
    {
        assert!(submit(&memory, minute, &lease(&memory, minute), reply)["failure"].is_string());
    }
    assert!(lease(&memory, 600).is_null());
    assert_eq!(texts(&memory, "current"), ["I live in Lisbon."]);
    let report = status(&memory, 600);
    assert_eq!(report["backlog"]["unreviewed"], 2);
    assert!(problem(&report, "review").unwrap().contains("JSON"));
}

#[test]
fn an_outage_backs_off_and_uses_no_attempts() {
    let memory = Memory::new(json!({}));
    say(&memory, 0, "I live in Lisbon.");
    for hour in 1..=6 {
        fail(&memory, hour * 60, &lease(&memory, hour * 60), "HTTP 429: slow down");
        assert!(lease(&memory, hour * 60).is_null());
    }
    assert!(lease(&memory, 367).is_null(), "the sixth pause is eight minutes");
    let report = status(&memory, 367);
    assert!(problem(&report, "review").unwrap().contains("429"));
    assert_eq!(report["review"]["tokensToday"], 0);

    assert_eq!(review(&memory, 369, json!({"verdicts": [{"fact": "f1", "verdict": "approve"}]}))["approved"], 1);
    assert_eq!(problem(&status(&memory, 369), "review"), None);
}

#[test]
fn a_request_that_the_provider_refuses_does_not_block_the_queue() {
    let memory = Memory::new(json!({}));
    say(&memory, 0, "I live in Lisbon.");
    for minute in [10, 20, 30] {
        fail(&memory, minute, &lease(&memory, minute), "HTTP 400 Bad Request: content filter");
    }
    say(&memory, 40, "I work at Initech.");
    assert_eq!(asked(&lease(&memory, 50)), ["I work at Initech."]);
}

#[test]
fn a_job_that_is_never_answered_goes_out_again() {
    let mut memory = Memory::new(json!({}));
    say(&memory, 0, "I live in Lisbon.");
    let lost = lease(&memory, 10);
    memory.reopen();
    assert!(lease(&memory, 11).is_null());
    assert_eq!(lease(&memory, 15)["prompt"], lost["prompt"]);
    assert!(problem(&status(&memory, 15), "review").unwrap().contains("never answered"));
    assert!(memory.try_call("review_submit", json!({"job": lost["id"], "reply": "{}"})).is_err());
}

#[test]
fn the_daily_cap_is_kept_in_the_brain() {
    const LATE: i64 = 14 * 60 + 50;
    let memory = Memory::new(json!({"review": {"dailyTokens": 4000}}));
    say(&memory, 0, "I live in Lisbon.");
    let job = lease(&memory, 10);
    assert!(
        status(&memory, 10)["review"]["tokensToday"].as_u64() > job["maxTokens"].as_u64(),
        "the most that it can cost is set aside"
    );
    memory.call("review_submit", json!({"job": job["id"], "reply": r#"{"facts":[]}"#, "tokens": 3000, "now": at(10)}));
    say(&memory, 20, "I work at Initech.");

    // Other settings make it another instance, which shares only the file.
    let mut settings = memory.config().clone();
    settings["anchor"] = json!({"maxChars": 3999});
    assert!(
        library().open(&settings).unwrap().call("review_lease", &json!({"now": at(LATE)})).unwrap()["job"].is_null()
    );
    let report = status(&memory, LATE);
    assert_eq!((&report["review"]["tokensToday"], &report["review"]["isUsedUp"]), (&json!(3000), &json!(true)));
    assert!(problem(&report, "review_cap").is_some());
    assert!(lease(&memory, 24 * 60).is_object());
}

#[test]
fn a_cut_reply_makes_the_job_smaller_and_leaves_its_room() {
    let memory = Memory::new(json!({}));
    (0..9).for_each(|bed| say(&memory, bed, &format!("I planted {} tulips in bed {bed}.", bed + 100)));
    let mut sizes = Vec::new();
    for cut in [r#"{"verdicts":[{"fact":"f1","#, "", "<think>Let me"] {
        let job = lease(&memory, 20);
        sizes.push((asked(&job).len(), job["maxTokens"].as_u64().unwrap()));
        submit(&memory, 20, &job, cut);
    }
    assert_eq!(sizes, [(9, 8192), (4, 8192), (2, 8192)]);
    while let job @ Value::Object(_) = lease(&memory, 20) {
        submit(&memory, 20, &job, approval(&page(&job)));
    }
    assert!(facts(&memory, "current").iter().all(|fact| fact["verdict"] == "approved"));
    assert_eq!(status(&memory, 20)["backlog"]["unreviewed"], 0);
}

#[test]
fn a_job_holds_one_agent_of_a_pool_and_its_outage_holds_up_no_other() {
    let memory = Memory::new(json!({"pools": [["main", "diary"]]}));
    memory.turn(json!({"sessionKey": "agent:diary:chat"}), &at(0), "I am allergic to walnuts.", "Noted.");
    say(&memory, 1, "I live in Lisbon.");
    for (agent, words) in [("diary", "I am allergic to walnuts."), ("main", "I live in Lisbon.")] {
        let job = lease(&memory, 10);
        assert_eq!((&job["agent"], asked(&job)), (&json!(agent), vec![words.into()]));
        fail(&memory, 10, &job, "connection refused");
    }
    assert!(problem(&status(&memory, 10), "review").unwrap().contains("for the agent diary, connection refused"));
}

#[test]
fn messages_that_cannot_reach_their_agents_own_model_wait_and_status_says_why() {
    let memory = Memory::new(json!({}));
    memory.turn(json!({"sessionKey": "agent:diary:chat"}), &at(0), "I am allergic to walnuts.", "Noted.");
    say(&memory, 1, "I live in Lisbon.");
    let two = json!({"entries": {"main": {"default": true}, "diary": {"model": "ollama/qwen3"}}});
    for (agents, entry, cause) in [
        (json!({}), json!({}), Some("no such agent")),
        (two.clone(), json!({}), Some("does not let the plugin")),
        (two.clone(), json!({"llm": {"allowAgentIdOverride": true}}), None),
        (two, json!({"config": {"review": {"model": "acme/small"}}}), None),
    ] {
        let host = json!({"agents": agents, "plugins": {"entries": {"causeway": entry}}});
        std::fs::write(memory.folder().join(".openclaw/openclaw.json"), host.to_string()).unwrap();
        let why = problem(&memory.cli_json(&["status"]), "review_waits");
        assert_eq!(
            why.as_deref().map(|why| why.contains("diary") && why.contains(cause.unwrap())),
            cause.map(|_| true),
            "{why:?}"
        );
        let estimate = &memory.cli_json(&["review", "run", "--dry-run"])["estimate"];
        assert_eq!(estimate["messages"], if cause.is_some() { 2 } else { 4 });
    }
}
