//! Slash commands, for someone who has only a phone: short replies, in their language, with no ids to type.

mod changes;
mod forget;
mod lists;
mod memory;
mod menu;

use causeway_core::Language;
use causeway_wire::{Lens, Remember, Search, Think, Why};

use super::Render;
use crate::{Asker, Code, Fault};

const HITS: usize = 5;

/// The views that `/why` gives unless all are asked for.
const BRIEF_VIEWS: [Lens; 3] = [Lens::Causes, Lens::Chain, Lens::MissingLinks];

const REMEMBER: &str = "/remember TEXT keeps something, such as: /remember My locker is number 12";
const RECALL: &str = "/recall WORDS finds what was said. /recall --trace WORDS shows each step of the search.";
const WHY: &str = "/why WORDS gives the causes of something. /why --all WORDS gives all thirteen views.";
const FORGET: &str =
    "/forget WORDS, /forget last or /forget 2026-03-02 lists what would be erased. /forget yes then erases it.";

/// The reply to a command. A failure is a reply too, since the chat is all that the user sees.
pub fn run(asker: Asker, name: &str, args: &str) -> Result<String, Fault> {
    type Handler<'a> = &'a dyn Fn(Asker, &str) -> Result<String, Fault>;
    let (usage, handler): (_, Handler) = match name.trim_start_matches('/') {
        "remember" => (REMEMBER, &remember),
        "recall" => (RECALL, &recall),
        "why" => (WHY, &why),
        "forget" => (FORGET, &forget::run),
        "memory" => return Ok(memory::run(asker, args.trim()).unwrap_or_else(failure)),
        _ => return Err(Fault::new(Code::NotFound, format!("there is no command {name:?}"))),
    };
    Ok(match args.trim() {
        "" => usage.into(),
        // What is stored can be erased during a pause too.
        args if usage == FORGET => handler(asker, args).unwrap_or_else(failure),
        args => asker.require_on().and_then(|()| handler(asker, args)).unwrap_or_else(failure),
    })
}

fn failure(error: Fault) -> String {
    format!("That did not work: {error}.")
}

/// Chinese for the words of commands, which needs no space after it.
const CHINESE: [(&str, &str); 21] = [
    ("关于", "about"),
    ("规则", "rules"),
    ("日程", "agenda"),
    ("更多", "more"),
    ("变化", "changes"),
    ("撤销", "undo"),
    ("关闭", "off"),
    ("开启", "on"),
    ("修改", "fix"),
    ("更正", "fix"),
    ("置顶", "pin"),
    ("取消置顶", "unpin"),
    ("结束", "close"),
    ("完成", "close"),
    ("删除", "forget"),
    ("确认", "yes"),
    ("确定", "yes"),
    ("是的", "yes"),
    ("是", "yes"),
    ("好", "yes"),
    ("我", "me"),
];

/// The first word in English and lower case, since phones capitalise it, and the rest.
fn first_word(args: &str) -> (String, &str) {
    let chinese = CHINESE.iter().find_map(|(word, english)| Some((*english, args.strip_prefix(word)?)));
    let (word, rest) = chinese.or(args.split_once(char::is_whitespace)).unwrap_or((args, ""));
    (word.trim_end_matches(['.', '。']).to_lowercase(), rest.trim())
}

/// The number that some words start with, however it was typed, and the rest.
fn first_number(args: &str) -> Option<(usize, &str)> {
    let digit = |c: char| c.to_digit(10).or_else(|| ('０'..='９').contains(&c).then(|| c as u32 - '０' as u32));
    let args = args.trim_start_matches(['#', '＃', '第']);
    let (digits, rest) = args.split_at(args.find(|c| digit(c).is_none()).unwrap_or(args.len()));
    let number = String::from_iter(digits.chars().filter_map(|c| char::from_digit(digit(c)?, 10))).parse().ok()?;
    Some((number, rest.trim_start_matches(|c: char| c.is_whitespace() || ".:,条，、：。".contains(c))))
}

/// Whether a flag is among the words, and the other words. Phones turn two hyphens into a dash.
fn flagged(args: &str, flag: &str) -> (bool, String) {
    let is_flag = |word: &&str| ["--", "—", "–"].iter().any(|dash| word.strip_prefix(dash) == Some(flag));
    let (flags, words): (Vec<_>, Vec<_>) = args.split_whitespace().partition(is_flag);
    (!flags.is_empty(), words.join(" "))
}

fn remember(asker: Asker, args: &str) -> Result<String, Fault> {
    let remembered = asker.ask(Remember { text: args.into(), ..Remember::default() })?;
    Ok(Render::for_chat(asker.host, Language::of(args)).remembered(&remembered, &asker.replaced_by(&remembered)?))
}

fn recall(asker: Asker, args: &str) -> Result<String, Fault> {
    let (trace, query) = flagged(args, "trace");
    let render = Render::for_chat(asker.host, Language::of(&query));
    Ok(match trace {
        _ if query.is_empty() => RECALL.into(),
        true => render.thought(&asker.ask(Think { query })?),
        false => render.hits(&asker.ask(Search { query, limit: Some(HITS), ..Search::default() })?.hits),
    })
}

fn why(asker: Asker, args: &str) -> Result<String, Fault> {
    let (all, query) = flagged(args, "all");
    if query.is_empty() {
        return Ok(WHY.into());
    }
    let language = Language::of(&query);
    let mut explanation = asker.ask(Why { query })?;
    explanation
        .views
        .retain(|view| all || view.view == Lens::Causes || (BRIEF_VIEWS.contains(&view.view) && view.empty.is_none()));
    Ok(Render::for_chat(asker.host, language).explanation(&explanation))
}
