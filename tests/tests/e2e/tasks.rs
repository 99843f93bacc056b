//! What tasks and careless questions are given, with no model to write facts.

use causeway_tests::{Memory, assert_has, assert_lacks, ctx};
use serde_json::json;

const NOW: &str = "2026-09-18T09:00:00Z";

/// Each turn is a day of 2026, the user's words and the reply.
fn after(turns: &[(&str, &str, &str)]) -> Memory {
    let memory = Memory::new(json!({}));
    for (minute, (day, user, assistant)) in turns.iter().enumerate() {
        memory.turn(ctx::owner(day), &format!("2026-{day}T08:{minute:02}:00Z"), user, assistant);
    }
    memory.settle();
    memory
}

/// The standing block and the anchor.
fn given(memory: &Memory, prompt: &str) -> [String; 2] {
    let request =
        json!({"event": {"prompt": prompt}, "ctx": ctx::owner("new"), "accepts": ["appendSystemContext"], "now": NOW});
    let reply = memory.call("before_prompt_build", request);
    ["appendSystemContext", "prependContext"].map(|field| reply[field].as_str().unwrap_or_default().to_owned())
}

#[test]
fn plain_lasting_statements_stand_and_passing_ones_do_not() {
    let lasting =
        ["I am lactose intolerant.", "My daughter is allergic to wasps.", "I never drive at night.", "我不吃香菜"];
    let passing = [
        "I'm looking for a new sofa.",
        "I think the report is too long.",
        "The meeting room is 4B.",
        "Talking of shops, I just paid $12 for a lamp.",
        "I have two emails to answer.",
    ];
    let memory = after(&Vec::from_iter(lasting.iter().chain(&passing).map(|words| ("09-01", *words, "Noted."))));
    let [standing, anchor] = given(&memory, "what is 9 times 12");
    lasting.iter().for_each(|words| assert_has(&standing, words));
    passing.iter().for_each(|words| assert_lacks(&standing, words));
    assert_eq!(anchor, "");
}

#[test]
fn pins_do_not_push_out_a_rule() {
    let memory = after(&[("01-05", "Never email the landlord directly.", "Noted.")]);
    for n in 0..40 {
        let text = format!("The spare key for garage {} hangs behind the third panel of the north wall.", 100 + n);
        let id = memory.call("remember", json!({"text": text}))["facts"][0]["id"].take();
        memory.call("pin", json!({"id": id}));
    }
    assert_has(&given(&memory, "hi")[0], "Never email the landlord");
    assert_ne!(memory.call("status", json!({}))["ruleOverflow"], 0);
}

#[test]
fn a_question_about_a_period_gets_that_period_and_nothing_else() {
    let memory = after(&[
        ("07-04", "tiled the porch", "Nice."),
        ("08-20", "sold the canoe", "Nice."),
        ("09-02", "修好了洗衣机", "好的"),
        ("09-16", "renewed the passport", "Nice."),
    ]);
    let things = ["porch", "canoe", "洗衣机", "passport"];
    for (prompt, expected) in [
        ("what did i do in july", [true, false, false, false]),
        ("what happened in the past 5 days", [false, false, false, true]),
        ("what have we talked about since august 15th?", [false, true, true, true]),
        ("recap from july 1 to aug 31", [true, true, false, false]),
        ("我这三天都做了什么", [false, false, false, true]),
        ("8月1号到9月5号发生了什么", [false, true, true, false]),
    ] {
        let [_, anchor] = given(&memory, prompt);
        assert_eq!(things.map(|thing| anchor.contains(thing)), expected, "{prompt}: {anchor}");
    }
}

#[test]
fn a_remark_that_names_a_period_does_not_ask_for_it() {
    let memory = after(&[("09-02", "renewed the passport", "Nice."), ("09-16", "patched the mail server", "Nice.")]);
    for done in ["passport", "mail server"] {
        for remark in ["knee giving me grief again, second time this month", "burnt my toast twice this week lol"] {
            assert_lacks(&given(&memory, remark)[1], done);
        }
        assert_has(&given(&memory, "what did i do this month")[1], done);
    }
}

#[test]
fn where_we_left_off_and_what_is_coming_need_no_shared_word() {
    let memory = after(&[
        ("03-02", "physio on 2 april", "Noted."),
        ("08-01", "scan at the hospital, 7 october", "Noted."),
        ("09-10", "halfway through the grant budget", "The travel lines are still empty."),
    ]);
    for prompt in ["ok where were we?", "上次聊到哪了"] {
        assert_has(&given(&memory, prompt)[1], "travel lines");
    }
    for prompt in ["what do i have coming up", "下个月有什么安排"] {
        let [_, anchor] = given(&memory, prompt);
        assert!(anchor.contains("scan") && !anchor.contains("physio"), "{prompt}: {anchor}");
    }
}

#[test]
fn a_request_is_found_at_either_end_of_a_paste() {
    let memory = after(&[("09-01", "the allotment gate code is 7702", "Noted."), ("09-02", "I like figs.", "Noted.")]);
    let paste = "Tides follow the moon, and spring tides come when sun and moon line up. ".repeat(30);
    let request = "what is my allotment gate code?";
    for prompt in [
        format!("{paste}\n\n{request}"),
        format!("{request}\n{paste}"),
        format!("{paste}What is my allotment gate code?"),
    ] {
        assert_has(&given(&memory, &prompt)[1], "7702");
    }
}

#[test]
fn the_name_of_an_error_brings_back_how_it_was_solved() {
    let memory = after(&[
        (
            "04-01",
            "uploads are dying",
            "The worker logs show `BrokenPipeRetry` on every large file, all through the morning.",
        ),
        ("04-01", "and?", "The proxy closes idle sockets after 30 seconds. I raised that to 300."),
        ("05-01", "order more toner", "Ordered."),
    ]);
    let [_, anchor] = given(&memory, "BrokenPipeRetry is back");
    assert_has(&anchor, "idle sockets");
    assert_lacks(&anchor, "toner");
}

#[test]
fn a_long_reply_that_is_asked_about_comes_whole() {
    let stop = |n| {
        format!(
            "Stop {n} is village number {}, where the lane climbs past the church to a bench with a view.\n",
            700 + n
        )
    };
    let reply = String::from_iter((1..=20).map(stop));
    let memory = after(&[("09-01", "plan a cycling route through the hills", &reply)]);
    let [_, anchor] = given(&memory, "what was the last stop on the cycling route you gave me?");
    assert!(anchor.contains("701") && anchor.contains("720"), "{anchor}");
}

#[test]
fn a_language_that_the_model_cannot_read_does_not_match_itself() {
    let said = [
        "ik woon in Zwolle met mijn vriendin",
        "de fiets is gisteren gestolen",
        "volgende week begint de cursus Spaans",
    ];
    let memory = after(&said.map(|words| ("09-01", words, "Dat heb ik genoteerd, dank je wel.")));
    assert_eq!(given(&memory, "schrijf een gedicht over zeehonden")[1], "");
    assert_has(&given(&memory, "wanneer is mijn fiets gestolen")[1], "gisteren");
}

#[test]
fn a_change_that_the_grammar_misses_comes_with_the_old_value() {
    let memory = after(&[
        ("02-01", "I work at Halcyon.", "Noted."),
        ("06-01", "done with halcyon, started at the library", "Noted."),
    ]);
    assert_has(&given(&memory, "where do i work")[1], "library");
}

#[test]
fn a_birthday_stays_on_its_day_and_the_calendar_out_of_other_prompts() {
    let memory =
        after(&[("03-04", "My sister's birthday is tomorrow.", "Noted."), ("09-01", "电费一个月两百八", "好的")]);
    assert_has(&given(&memory, "whats coming up")[1], "On 2027-03-05");
    assert_lacks(&given(&memory, "list the upcoming features of the zig compiler")[1], "birthday");
    assert_has(&given(&memory, "电费多少")[1], "两百八");
}

#[test]
fn the_words_that_ask_when_need_not_be_in_the_answer() {
    let memory = after(&[("09-17", "下周二用Helm升级网关", "Noted.")]);
    assert_has(&given(&memory, "Helm什么时候升级")[1], "下周二");
}
