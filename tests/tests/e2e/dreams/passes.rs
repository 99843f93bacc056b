use super::*;

fn summaries(memory: &Memory) -> BTreeMap<String, String> {
    let entry = |fact: &Value| (fact["key"].as_str().unwrap().into(), fact["text"].as_str().unwrap().into());
    facts(memory, json!({"kind": "summary"})).iter().map(entry).collect()
}

#[test]
fn a_night_summarises_by_day_topic_and_agent_and_keeps_the_originals() {
    let memory = story(json!({}));
    let before = facts(&memory, json!({}));
    dream(&memory, "nightly", NIGHT);
    let found = summaries(&memory);
    assert!(found["day:2026-03-03"].contains("postpone the release"), "{found:?}");
    assert!(found["agent:main"].contains("postpone the release"));
    assert!(["tomatoes", "fence", "bench"].iter().all(|word| found["topic:elmfield"].contains(word)), "{found:?}");
    assert!(!found.contains_key("topic:backup"), "a plain word is no topic");
    assert_eq!(facts(&memory, json!({})), before);

    let garden = &facts(&memory, json!({"kind": "summary", "key": "topic:elmfield"}))[0];
    let item = memory.call("get", json!({"id": garden["id"]}));
    assert_eq!((item["links"].as_array().unwrap().len(), item["messages"].as_array().unwrap().len()), (3, 3));
}

#[test]
fn chinese_is_summarised_and_labelled_in_chinese() {
    let memory = Memory::new(json!({}));
    let lines = ["数据库崩溃了，因为磁盘满了。", "我们决定把数据库迁移到上海机房。", "我昨天给数据库做了备份。"];
    say(&memory, "2026-03-02", &lines);
    dream(&memory, "nightly", NIGHT);
    assert_eq!(
        summaries(&memory).get("day:2026-03-02").map(|text| text.lines().count()),
        Some(3),
        "{:?}",
        summaries(&memory)
    );
    assert!(pages(&vault_of(&memory))["dreams/2026-03-02.md"].contains("## 回顾"));
}

#[test]
fn a_dry_run_and_a_second_run_change_nothing() {
    let memory = story(json!({}));
    let dry = memory.call("dream", json!({"dream": "weekly", "dryRun": true, "now": NIGHT}));
    assert!(summaries(&memory).is_empty() && !vault_of(&memory).exists());
    let first = dream(&memory, "weekly", NIGHT);
    assert_eq!((&dry["summaries"], &dry["links"]), (&first["summaries"], &first["links"]));
    assert!(first["summaries"].as_u64() > Some(0));

    let state = || (facts(&memory, json!({"kind": "summary"})), pages(&vault_of(&memory)));
    let before = state();
    for name in ["weekly", "nightly"] {
        let again = dream(&memory, name, NIGHT);
        let counts = [&again["facts"], &again["summaries"], &again["links"], &again["vaults"][0]["written"]];
        assert_eq!(counts, [&json!(0); 4], "{again}");
        assert_eq!(state(), before);
    }
}

#[test]
fn a_night_works_only_on_what_the_day_changed() {
    let memory = story(json!({}));
    dream(&memory, "nightly", NIGHT);
    say(&memory, "2026-03-05", &["I adopted a cat called Miso."]);
    let night = dream(&memory, "nightly", "2026-03-06T02:30:00Z");
    assert_eq!(night["facts"], 1);
    assert!(night["summaries"].as_u64() <= Some(2), "{night}");

    // Writing only the changed pages gives the vault that writing all of them does.
    assert_eq!(memory.call("vault", json!({"now": "2026-03-06T02:30:00Z"}))["written"], 0);
}

#[test]
fn related_facts_are_linked_and_a_contradiction_is_raised_once() {
    let memory = Memory::new(json!({}));
    say(&memory, "2026-03-02", &["I bought a carbon road bike.", "My drink is green tea."]);
    say(&memory, "2026-03-03", &["I crashed the carbon road bike.", "My drink is black coffee."]);
    assert_eq!(dream(&memory, "nightly", NIGHT)["conflicts"], 1);
    let (bought, crashed) = (fact_saying(&memory, "bought"), fact_saying(&memory, "crashed"));
    let links = memory.call("get", json!({"id": crashed["id"]}))["links"].clone();
    let is_it = |link: &Value| link["to"] == bought["id"] && link["relation"] == "relates" && link["inferred"] == true;
    assert!(links.as_array().unwrap().iter().any(is_it), "{links}");

    memory.call("resolve", json!({"keep": fact_saying(&memory, "coffee")["id"], "both": true}));
    assert_eq!(dream(&memory, "nightly", NIGHT)["conflicts"], 0);
}

#[test]
fn the_week_rewrites_profiles_and_flags_what_is_stale_or_overdue() {
    let memory = story(json!({}));
    say(&memory, "2026-03-05", &["I live in Leeds.", "I decided to join the rowing club because I live in Leeds."]);
    dream(&memory, "weekly", "2026-03-06T03:00:00Z");
    assert!(summaries(&memory)["profile:user"].contains("I live in Leeds"));
    assert!(summaries(&memory)["topic:anna"].contains("Lisbon"));

    say(&memory, "2026-03-09", &["I moved to Bristol."]);
    let week = dream(&memory, "weekly", "2026-03-12T03:00:00Z");
    assert_eq!(week["overdue"], json!(["I will send the invoice tomorrow."]));
    assert_eq!(week["stale"], json!(["I decided to join the rowing club because I live in Leeds."]));
    let profile = &summaries(&memory)["profile:user"];
    assert!(profile.contains("Bristol") && !profile.contains("Leeds"), "{profile}");
    let pages = pages(&vault_of(&memory));
    assert!(pages["attention.md"].contains("invoice") && pages["attention.md"].contains("rowing"));
    assert!(pages["dreams/2026-W10.md"].contains("Whether it still holds"));
}

#[test]
fn summaries_keep_their_audience_and_lose_what_is_forgotten() {
    let memory = story(json!({}));
    memory.turn(ctx::direct("555"), "2026-03-03T10:00:00Z", "I buried my savings in the garden.", "Noted.");
    dream(&memory, "weekly", NIGHT);
    assert!(!format!("{:?}{:?}", summaries(&memory), files(&vault_of(&memory))).contains("savings"));
    let theirs = json!(facts(&memory, json!({"kind": "summary", "ctx": ctx::direct("555")}))).to_string();
    assert!(theirs.contains("savings") && !theirs.contains("tomatoes"));
    for method in ["vault", "archive", "briefing"] {
        assert!(memory.try_call(method, json!({"ctx": ctx::direct("555")})).is_err(), "{method}");
    }

    memory.call("forget", json!({"ids": [fact_saying(&memory, "fence")["id"]], "now": NIGHT}));
    assert!(!format!("{:?}", summaries(&memory)).contains("fence"));
    dream(&memory, "nightly", NIGHT);
    assert!(summaries(&memory)["day:2026-03-03"].contains("postpone"));
}

#[test]
fn status_shows_temperature_dreams_and_a_heavy_memory_file() {
    let memory = story(json!({}));
    say(&memory, "2026-04-01", &["I adopted a cat called Miso."]);
    say(&memory, "2026-04-18", &["I joined a choir in Camden."]);
    let now = "2026-04-20T02:30:00Z";
    dream(&memory, "nightly", now);
    let status = || memory.call("status", json!({"now": now}));
    assert_eq!(status()["temperature"], json!({"hot": 2, "warm": 2, "cold": 18}));
    assert_eq!(status()["growth"]["month"], json!({"messages": 4, "facts": 2}));
    assert_eq!(status()["dreams"]["nightly"], json!({"last": now, "next": "2026-04-21T02:30:00Z"}));
    for (size, is_warned) in [(5120, false), (5121, true)] {
        fs::write(memory.workspace().join("MEMORY.md"), "x".repeat(size)).unwrap();
        assert_eq!(status()["problems"].to_string().contains("MEMORY.md"), is_warned);
    }
    assert!(memory.cli(&["status"]).contains("last 2026-04-20 02:30"));
}
