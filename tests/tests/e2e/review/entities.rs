//! People and things, under all their names.

use super::*;

fn about(memory: &Memory, minute: i64, words: &str, text: &str, entity: Value) {
    say(memory, minute, words);
    let fact = json!({"quote": words, "text": text, "about": [entity["name"]], "weight": 2});
    written(memory, minute, json!({"facts": [fact], "entities": [entity]}));
}

fn person(name: &str) -> Value {
    json!({"name": name, "kind": "person"})
}

fn names(memory: &Memory) -> Vec<String> {
    let found = memory.call("entities", json!({}))["entities"].as_array().unwrap().clone();
    found
        .iter()
        .map(|entity| format!("{} {} {}", entity["name"].as_str().unwrap(), entity["aliases"], entity["facts"]))
        .collect()
}

#[test]
fn every_alias_leads_to_one_profile_and_one_page() {
    let memory = Memory::new(json!({}));
    about(&memory, 0, "mum hates flying", "Mum hates flying.", person("Mum"));
    about(
        &memory,
        DAY,
        "my mother Ottilie, ie mum, turns 80",
        "Ottilie turns 80.",
        json!({"name": "Ottilie", "kind": "person", "aliases": ["mum", "my mother"]}),
    );
    about(&memory, 2 * DAY, "妈妈不吃辣", "妈妈不吃辣。", json!({"name": "Ottilie", "aliases": ["妈妈"]}));
    about(
        &memory,
        3 * DAY,
        "biscuit chewed the sofa",
        "Biscuit chews furniture.",
        json!({"name": "Biscuit", "kind": "pet"}),
    );
    assert_eq!(names(&memory), [r#"Ottilie ["Mum","my mother","妈妈"] 3"#, "Biscuit [] 1"]);

    for name in ["mum", "Mother", "妈妈", "ottilie"] {
        for listed in [
            memory.cli(&["profile", name]),
            memory.cli(&["facts", "--subject", name]),
            memory.cli(&["search", "flying", "--subject", name]),
        ] {
            assert!(listed.contains("hates flying") && !listed.contains("Biscuit"), "{name}: {listed}");
        }
    }
    memory.call("dream", json!({"dream": "weekly", "now": at(4 * DAY)}));
    let vault = memory.path().with_file_name("vault");
    let page = std::fs::read_to_string(vault.join("people/Ottilie.md")).unwrap();
    ["Also called: Mum", "hates flying", "不吃辣", "“mum hates flying”"]
        .iter()
        .for_each(|words| assert_has(&page, words));
    assert!(vault.join("pets/Biscuit.md").exists() && !vault.join("people/Mum.md").exists());
    assert_eq!(memory.call("entities", json!({"ctx": ctx::direct("77")}))["entities"], json!([]));
}

#[test]
fn a_shared_alias_does_not_make_two_people_one() {
    let memory = Memory::new(json!({}));
    for (minute, name) in [(0, "Ingrid"), (5, "Bartek")] {
        let entity = json!({"name": name, "kind": "person", "aliases": ["my friend"]});
        about(&memory, minute, &format!("my friend {name} sails"), &format!("{name} sails."), entity);
    }
    assert_eq!(names(&memory), [r#"Bartek ["my friend"] 1"#, r#"Ingrid ["my friend"] 1"#]);
    let latest = memory.cli(&["profile", "my friend"]);
    assert!(latest.contains("Bartek") && !latest.contains("Ingrid"), "{latest}");
}

#[test]
fn the_user_merges_and_parts_and_the_model_does_not_undo_it() {
    let memory = Memory::new(json!({}));
    about(&memory, 0, "boss wants slides", "The boss wants slides.", person("boss"));
    about(&memory, 5, "hal is vegan", "Hal is vegan.", person("Hal"));
    memory.cli(&["merge", "my boss", "hal"]);
    assert_eq!(names(&memory), [r#"Hal ["boss"] 2"#]);
    memory.cli(&["part", "boss"]);
    assert_eq!(names(&memory), ["Hal [] 1", "boss [] 1"]);

    say(&memory, 10, "hal and the boss met");
    let outcome = write(&memory, 10, json!({"entities": [{"name": "Hal", "aliases": ["boss"]}]}));
    assert_eq!((reasons(&outcome), names(&memory).len()), (vec!["the user has settled who this is"], 2));
    assert_eq!(memory.try_call("merge", json!({"name": "Zed", "into": "Hal"})).unwrap_err().code, "not_found");
}

#[test]
fn namesakes_are_parted_by_their_facts() {
    let memory = Memory::new(json!({}));
    about(&memory, 0, "sam does my taxes", "Sam is the accountant.", person("Sam"));
    let nephew = json!({"name": "Sam", "kind": "person", "aliases": ["my nephew"]});
    about(&memory, 5, "my nephew sam lost a milk tooth", "Sam lost a tooth.", nephew);
    memory.cli(&["part", "Sam", fact(&memory, "current", "tooth")["id"].as_str().unwrap()]);
    assert_eq!(names(&memory), ["Sam [] 1", r#"Sam (2) ["my nephew"] 1"#]);
    let second = memory.cli(&["profile", "Sam (2)"]);
    assert!(second.contains("tooth") && !second.contains("accountant"), "{second}");
}

#[test]
fn a_name_is_forgotten_after_a_merge_and_the_rest_keeps_its_own() {
    let memory = Memory::new(json!({}));
    for (minute, habit) in [(0, "knits"), (5, "rows"), (10, "bakes")] {
        about(&memory, minute, &format!("gran {habit}"), &format!("Gran {habit}."), person("Gran"));
    }
    about(&memory, 9 * DAY, "Euphemia rang", "Euphemia rang.", person("Euphemia"));
    memory.cli(&["merge", "gran", "Euphemia"]);
    memory.call("dream", json!({"dream": "weekly", "now": at(10 * DAY)}));
    let people = memory.path().with_file_name("vault").join("people");
    assert!(people.join("Euphemia.md").exists());

    forget_saying(&memory, "Euphemia");
    assert!(!is_on_disk(&memory, "euphemia") && people.join("Gran.md").exists());
    assert_eq!(names(&memory), ["Gran [] 3"]);
}
