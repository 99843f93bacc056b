//! How written facts reach a prompt.

use super::*;

#[test]
fn a_cue_brings_its_fact_to_a_task_that_shares_no_word_with_it() {
    let memory = Memory::new(json!({}));
    let cues = ["plan a boat trip", "choose between a ferry and a flight"];
    learn(
        &memory,
        0,
        "spent the whole crossing over the rail",
        json!({"text": "The user gets seasick.", "weight": 2, "cues": cues}),
    );
    let [_, anchor] = given(&memory, DAY, "should we take the ferry to Sardinia or fly");
    assert_has(&anchor, "seasick");
    assert_lacks(&anchor, "boat trip");
    assert_eq!(given(&memory, DAY, "sort a list in python")[1], "");
}

#[test]
fn a_message_is_left_out_only_if_it_adds_nothing_to_its_fact() {
    let memory = Memory::new(json!({}));
    learn(&memory, 0, "kiln is a rohde ecotop", json!({"text": "The user's kiln is a Rohde Ecotop."}));
    say(&memory, 1, "kiln needs a 16 amp socket, the electrician quoted 240 for it");
    written(
        &memory,
        1,
        json!({"facts": [{"quote": "kiln needs a 16 amp socket", "text": "The user's kiln needs a 16 amp socket."}]}),
    );
    let [_, anchor] = given(&memory, DAY, "what did I say about my kiln");
    assert!(anchor.contains("Rohde Ecotop") && anchor.contains("quoted 240"), "{anchor}");
    assert_lacks(&anchor, "user: kiln is a rohde");
}

#[test]
fn a_fact_brings_its_cause_and_an_old_one_its_replacement() {
    let memory = Memory::new(json!({}));
    learn(&memory, 0, "choir is thursdays", json!({"text": "The user's choir meets on Thursdays."}));
    learn(&memory, DAY, "they are rewiring the hall", json!({"text": "The hall is being rewired."}));
    say(&memory, 2 * DAY, "choir is mondays from here on");
    let new = json!({"id": "n1", "quote": "choir is mondays", "text": "The user's choir meets on Mondays.", "replaces": ["~Thursdays"]});
    written(&memory, 2 * DAY, json!({"facts": [new], "links": [{"from": "~rewired", "to": "n1"}]}));
    let [_, anchor] = given(&memory, 3 * DAY, "is my choir on thursdays");
    assert!(anchor.contains("Mondays") && anchor.contains("rewired"), "{anchor}");
    assert!(
        anchor.lines().all(|line| !line.to_lowercase().contains("thursdays") || line.contains("[outdated")),
        "{anchor}"
    );
}

#[test]
fn a_reply_that_repeats_an_old_value_is_marked_too() {
    let memory = Memory::new(json!({}));
    memory.turn(
        ctx::owner("chat"),
        &at(0),
        "invoices go to wendell",
        "Understood, I will copy Wendell on every invoice.",
    );
    memory.settle();
    written(&memory, 0, json!({"facts": [{"quote": "invoices go to wendell", "text": "Invoices go to Wendell."}]}));
    learn(
        &memory,
        DAY,
        "oksana has the invoices now",
        json!({"text": "Invoices go to Oksana.", "replaces": ["~Wendell"]}),
    );
    let [_, anchor] = given(&memory, 2 * DAY, "who did you say you would copy on my invoices");
    assert_has(anchor.lines().find(|line| line.contains("assistant:")).expect(&anchor), "[outdated");
}

#[test]
fn all_is_given_of_someone_who_is_asked_about_by_an_alias() {
    let memory = Memory::new(json!({}));
    let habits = [
        "keeps bees",
        "drives a tram",
        "is afraid of geese",
        "collects maps",
        "sings bass",
        "hates dill",
        "speaks Welsh",
    ];
    for (minute, habit) in (0..).zip(habits) {
        say(&memory, minute, &format!("my uncle Ivor {habit}"));
        let fact = json!({"quote": habit, "text": format!("Ivor {habit}."), "about": ["Ivor"], "weight": 2});
        written(
            &memory,
            minute,
            json!({"facts": [fact], "entities": [{"name": "Ivor", "kind": "person", "aliases": ["my uncle"]}]}),
        );
    }
    let [_, anchor] = given(&memory, DAY, "what do you know about my uncle");
    habits.iter().for_each(|habit| assert_has(&anchor, habit));
}

#[test]
fn every_open_to_do_is_listed_and_no_closed_one() {
    let memory = Memory::new(json!({}));
    let things =
        "gutter fence boiler kettle bicycle shed lamp tap gate clock piano roof chimney doorbell freezer".split(' ');
    things.clone().zip(0..).for_each(|(thing, minute)| say(&memory, minute, &format!("{thing} wants mending")));
    let to_do = |thing| json!({"quote": format!("{thing} wants mending"), "text": format!("Mend the {thing}."), "kind": "commitment"});
    written(&memory, 20, json!({"facts": Vec::from_iter(things.clone().map(to_do))}));
    say(&memory, 30, "gutter sorted");
    written(&memory, 30, json!({"closed": [{"fact": "~Mend the gutter", "as": "done", "quote": "gutter sorted"}]}));
    let [_, anchor] = given(&memory, DAY, "whats on my todo list");
    things.skip(1).for_each(|thing| assert_has(&anchor, &format!("Mend the {thing}.")));
    assert_lacks(&anchor, "Mend the gutter.\n");
}

#[test]
fn what_is_coming_up_has_this_years_birthday_and_nothing_past() {
    let memory = Memory::new(json!({}));
    learn(&memory, 0, "ines has her birthday on 9 april", json!({"text": "Ines has her birthday on 9 April."}));
    learn(
        &memory,
        1,
        "mot is on 3 may",
        json!({"text": "The car has its MOT.", "kind": "event", "when": "2026-05-03"}),
    );
    let [_, anchor] = given(&memory, 380 * DAY, "anything coming up?");
    assert_has(&anchor, "On 2027-04-09");
    assert_lacks(&anchor, "MOT");
}

#[test]
fn a_full_standing_block_keeps_health_and_leaves_the_rest_findable() {
    let memory = Memory::new(json!({}));
    learn(&memory, 0, "penicillin allergy btw", json!({"text": "The user is allergic to penicillin.", "weight": 3}));
    let liking = |n: i64| {
        format!("the user likes tea blend number {} best when it has brewed for a long time in a warmed pot", 100 + n)
    };
    (1..=30).for_each(|n| say(&memory, n, &liking(n)));
    let fact = |n| json!({"quote": liking(n), "kind": "preference", "weight": 3, "text": format!("{}.", liking(n))});
    written(&memory, 40, json!({"facts": Vec::from_iter((1..=30).map(fact))}));
    let [system, anchor] = given(&memory, DAY, "do I like tea blend 101");
    assert!(system.len() <= 2400 && system.contains("penicillin") && system.contains("130"), "{system}");
    assert!(!system.contains("101") && anchor.contains("101"), "{anchor}");
}

#[test]
fn once_a_model_writes_a_guess_of_the_grammar_does_not_change_the_standing_block() {
    let memory = Memory::new(json!({}));
    learn(&memory, 0, "coeliac here", json!({"text": "The user is coeliac.", "weight": 3}));
    let [before, _] = given(&memory, 5, "hi");
    say(&memory, 6, "I love jigsaw puzzles.");
    assert_has(&before, "coeliac");
    assert_eq!(given(&memory, 7, "hi")[0], before);
}

#[test]
fn two_causes_of_one_thing_are_not_shown_as_a_chain() {
    let memory = Memory::new(json!({}));
    learn(&memory, 0, "rent went up", json!({"text": "The studio's rent rose."}));
    learn(&memory, DAY, "roof leaks too", json!({"text": "The studio's roof leaks."}));
    say(&memory, 2 * DAY, "giving up the studio");
    let links = ["~rent", "~roof"].map(|cause| json!({"from": cause, "to": "n1"}));
    let new = json!({"id": "n1", "quote": "giving up the studio", "text": "The user gave up the studio."});
    written(&memory, 2 * DAY, json!({"facts": [new], "links": links}));
    let [_, anchor] = given(&memory, 3 * DAY, "why did I give up the studio");
    causeway_tests::assert_in_order(&anchor, &["rent rose", "\n  + ", "roof leaks", "\n  → ", "gave up"]);
}
