//! Weeks of talk in English and in Chinese, with the same plot: a chain of causes, near misses, and two repositories.

use causeway_tests::{Memory, assert_has, assert_in_order, assert_lacks, ctx};
use serde_json::{Value, json};

const NOW: &str = "2025-05-01T09:00:00Z";

/// One telling of the plot. Each line is a day, a name for what is said, and the user's words.
struct Story {
    memory: Memory,
    lines: Vec<[&'static str; 3]>,
}

fn in_repository(name: &str) -> Value {
    let mut ctx = ctx::owner(name);
    ctx["activeProjectKeys"] = json!([format!("example.org/bakery/{name}")]);
    ctx
}

impl Story {
    fn both() -> [Self; 2] {
        [include_str!("en.txt"), include_str!("zh.txt")].map(|text| {
            let lines: Vec<[&str; 3]> =
                text.lines().map(|line| Vec::from_iter(line.splitn(3, ' ')).try_into().unwrap()).collect();
            let memory = Memory::new(json!({}));
            for (minute, [day, name, words]) in lines.iter().enumerate().filter(|(_, [day, ..])| *day != "ask") {
                let ctx = name.strip_suffix("-rule").map_or(ctx::owner(day), in_repository);
                memory.turn(ctx, &format!("2025-{day}T10:{minute:02}:00Z"), words, "OK.");
            }
            memory.settle();
            Self { memory, lines }
        })
    }

    fn words(&self, name: &str) -> &'static str {
        self.lines.iter().find(|line| line[1] == name).expect(name)[2].trim_end_matches(['.', '。'])
    }

    fn ask(&self, ctx: Value, name: &str) -> String {
        self.memory.anchor(ctx, NOW, self.words(name))
    }

    fn view(&self, question: &str, view: &str) -> Value {
        let answer = self.memory.call("why", json!({"query": self.words(question), "now": NOW}));
        answer["views"].as_array().unwrap().iter().find(|own| own["view"] == view).expect(view).clone()
    }

    /// A view's findings, each as the name of the line that it cites, with its note.
    fn findings(&self, question: &str, view: &str) -> Vec<(&'static str, String)> {
        let finding = |finding: &Value| {
            let cited = self.memory.call("get", json!({"id": finding["evidence"][0]})).to_string();
            let line = self.lines.iter().find(|[.., words]| cited.contains(&format!("\"{words}\""))).expect(&cited);
            (line[1], finding["note"].as_str().unwrap_or_default().to_owned())
        };
        self.view(question, view)["findings"].as_array().unwrap().iter().map(finding).collect()
    }

    fn names(&self, question: &str, view: &str) -> Vec<&'static str> {
        self.findings(question, view).into_iter().map(|(name, _)| name).collect()
    }

    #[track_caller]
    fn note(&self, question: &str, view: &str, name: &str) -> String {
        let findings = self.findings(question, view);
        findings.iter().find(|(own, _)| *own == name).unwrap_or_else(|| panic!("no {name} in {findings:?}")).1.clone()
    }
}

fn sorted(mut names: Vec<&str>) -> Vec<&str> {
    names.sort_unstable();
    names
}

#[test]
fn the_thirteen_views_follow_the_chain_and_pass_the_near_misses() {
    for story in Story::both() {
        let is_english = story.words("storm").is_ascii();
        let word = |english, chinese| if is_english { english } else { chinese };
        assert_eq!(story.names("why-order", "causes"), ["flour"]);
        assert_eq!(story.names("why-flour", "effects"), ["order", "supplier"]);
        assert_eq!(story.names("why-order", "chain"), ["storm", "road", "flour", "order", "supplier"]);
        assert_eq!(story.names("why-flour", "both_ways"), ["road", "order"]);
        assert_ne!(story.note("why-flour", "both_ways", "road"), story.note("why-flour", "both_ways", "order"));
        assert_has(&story.note("why-order", "causal_or_correlated", "flour"), word("causal", "因果"));
        assert_has(&story.note("why-order", "strength", "flour"), word("strong", "强"));
        assert_eq!(sorted(story.names("why-supplier", "causes")), ["order", "price"]);
        assert_eq!(story.names("why-supplier", "main_cause").len(), 1);
        // The change of supplier had a second cause, so it might have happened anyway.
        assert_ne!(
            story.note("why-flour", "counterfactual", "order"),
            story.note("why-flour", "counterfactual", "supplier")
        );
        assert_has(&story.note("why-rise", "validity", "home"), word("Porto", "苏州"));
        assert_eq!(story.names("why-order", "missing_links"), ["storm"]);
        assert_eq!(story.names("why-order", "surprises"), ["storm"]);
        assert_has(&story.note("why-stock", "intent", "stock"), word("avoid another shortage", "缺货"));
        assert_eq!(story.names("why-order", "context"), ["visit"]);
        for missed in ["why-oven", "why-van"] {
            assert_eq!(story.names(missed, "chain"), [""; 0], "{missed}");
            assert!(story.view(missed, "effects")["empty"].is_string());
        }
    }
}

#[test]
fn a_why_question_brings_its_root_cause_as_a_dated_chain() {
    for story in Story::both() {
        let chain = [
            "2025-03-03",
            story.words("storm"),
            "→",
            story.words("road"),
            "→",
            story.words("flour"),
            "→",
            "2025-03-14",
        ];
        assert_in_order(&story.ask(ctx::owner("new"), "why-order"), &chain);
    }
}

#[test]
fn an_old_value_is_marked_and_kept_as_history() {
    for story in Story::both() {
        assert_has(&story.memory.facts("superseded"), story.words("home"));
        let anchor = story.ask(ctx::owner("new"), "where");
        assert_has(&anchor, story.words("moved"));
        assert!(
            anchor
                .lines()
                .filter(|line| line.contains(story.words("home")))
                .all(|line| line.contains("outdated; 2025-04-15")),
            "{anchor}"
        );
        let then =
            story.memory.call("search", json!({"query": story.words("where"), "asOf": "2025-03-31"})).to_string();
        assert_has(&then, story.words("home"));
    }
}

#[test]
fn a_correction_of_a_few_words_replaces_what_was_just_said() {
    for (first, correction, question, now_true) in [
        ("my locker is 41", "sorry, 47", "which locker is mine?", "my locker is 47"),
        (
            "My dentist appointment is on Tuesday.",
            "no wait, it's Thursday",
            "When is my dentist appointment?",
            "is Thursday",
        ),
        ("會議是週三", "不對，是週四", "我的會議是哪天", "會議是週四"),
        ("我对花生过敏", "说错了，我对腰果过敏", "我对什么过敏", "腰果"),
    ] {
        let memory = Memory::new(json!({}));
        memory.turn(ctx::owner("s"), "2025-04-28T10:00:00Z", first, "OK.");
        memory.turn(ctx::owner("s"), "2025-04-28T10:01:00Z", correction, "OK.");
        assert_eq!(memory.facts("superseded").trim_end(), first);
        assert_has(&memory.facts("current"), now_true);
        assert_has(&memory.anchor(ctx::owner("new"), NOW, question), now_true);
    }
}

#[test]
fn what_was_never_said_is_neither_explained_nor_offered_to_be_forgotten() {
    let [Story { memory, .. }, _] = Story::both();
    assert_eq!(memory.call("why", json!({"query": "why did I sell my piano"}))["fact"], Value::Null);
    assert_lacks(&memory.call("command", json!({"name": "forget", "args": "my divorce"})).to_string(), "/forget yes");
}

#[test]
fn a_repositorys_rules_stay_with_it() {
    for story in Story::both() {
        for (here, elsewhere) in [("till", "site"), ("site", "till")] {
            let anchor = story.ask(in_repository(here), "task");
            assert_has(&anchor, story.words(&format!("{here}-rule")));
            assert_has(&anchor, story.words("everywhere"));
            assert_lacks(&anchor, story.words(&format!("{elsewhere}-rule")));
        }
    }
}
