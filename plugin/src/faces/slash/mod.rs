//! Slash commands, for someone who has only a phone: short replies, in their language, with no ids to type.

mod forget;
mod menu;

use causeway_core::{FactId, Language};
use causeway_wire::{
    GetStatus, LastAnchor, Lens, OpenConflicts, ReadPast, Remember, Remembered, Resolve, Search, Think, Why,
};
use menu::Menus;
use once_cell::sync::Lazy;

use super::{Render, render::lines};
use crate::{Asker, Code, Fault};

const HITS: usize = 5;
const MOST_CONFLICTS: usize = 10;
/// The views that `/why` gives unless all are asked for.
const BRIEF_VIEWS: [Lens; 3] = [Lens::Causes, Lens::Chain, Lens::MissingLinks];

const REMEMBER: &str = "/remember TEXT keeps something, such as: /remember My locker is number 12";
const RECALL: &str = "/recall WORDS finds what was said. /recall --trace WORDS shows each step of the search.";
const WHY: &str = "/why WORDS gives the causes of something. /why --all WORDS gives all thirteen views.";
const FORGET: &str =
    "/forget WORDS, /forget last or /forget 2026-03-02 lists what would be erased. /forget yes then erases it.";
const MEMORY: &str = "/memory last shows what was recalled for the last reply.\n\
                      /memory status shows what is stored and what is wrong.\n\
                      /memory conflicts lists claims that disagree, for you to choose between.\n\
                      /memory read lets the model read imported and older conversations; /memory read no stops that.";

static CONFLICTS: Lazy<Menus<FactId>> = Lazy::new(Menus::new);

/// The reply to a command. A failure is a reply too, since the chat is all that the user sees.
pub fn run(asker: Asker, name: &str, args: &str) -> Result<String, Fault> {
    type Handler<'a> = &'a dyn Fn(Asker, &str) -> Result<String, Fault>;
    let (usage, handler): (_, Handler) = match name.trim_start_matches('/') {
        "remember" => (REMEMBER, &remember),
        "recall" => (RECALL, &recall),
        "why" => (WHY, &why),
        "forget" => (FORGET, &forget::run),
        "memory" => (MEMORY, &memory),
        _ => return Err(Fault::new(Code::NotFound, format!("there is no command {name:?}"))),
    };
    Ok(match args.trim() {
        "" => usage.into(),
        args => handler(asker, args).unwrap_or_else(|error| format!("That did not work: {error}.")),
    })
}

/// The first word in lower case, since phones capitalise it, and the rest.
fn first_word(args: &str) -> (String, &str) {
    let (word, rest) = args.split_once(char::is_whitespace).unwrap_or((args, ""));
    (word.to_lowercase(), rest.trim())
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

fn memory(asker: Asker, args: &str) -> Result<String, Fault> {
    let (word, rest) = first_word(args);
    let render = Render::for_chat(asker.host, Language::of(args));
    Ok(match word.as_str() {
        "last" => match asker.ask(LastAnchor {})?.lines.as_slice() {
            [] => "Nothing was recalled for the last reply.".into(),
            lines => render.anchor_lines(lines),
        },
        "status" => render.status(&asker.ask(GetStatus {})?),
        "conflicts" => conflicts(asker)?,
        "read" => match first_word(rest).0.trim_end_matches(['.', '。']) {
            "" | "yes" | "是" | "好" => render.past(&asker.ask(ReadPast { read: Some(true) })?),
            "no" | "stop" | "不" | "否" => render.past(&asker.ask(ReadPast { read: Some(false) })?),
            _ => MEMORY.into(),
        },
        "keep" | "both" => resolve(asker, rest, word == "both")?,
        _ => MEMORY.into(),
    })
}

fn conflicts(asker: Asker) -> Result<String, Fault> {
    let conflicts = asker.ask(OpenConflicts {})?.conflicts;
    let sides: Vec<_> =
        conflicts.iter().take(MOST_CONFLICTS).flat_map(|conflict| [&conflict.against, &conflict.fact]).collect();
    let language = Language::of_most(sides.iter().map(|fact| fact.text.as_str()));
    CONFLICTS.show(asker, sides.iter().map(|fact| fact.id).collect(), language);
    if sides.is_empty() {
        return Ok("No conflicts.".into());
    }
    let render = Render::for_chat(asker.host, language);
    let numbered: Vec<_> =
        (1..).zip(sides).map(|(number, fact)| format!("{number}. {}", render.dated_fact(fact))).collect();
    let pairs = numbered.chunks(2).map(|pair| pair.join("\n") + "\n");
    let title = format!("{} ({}):", language.label("conflicts"), conflicts.len());
    Ok(lines([title].into_iter().chain(pairs).chain([language.label("choose").into()])))
}

fn resolve(asker: Asker, number: &str, both: bool) -> Result<String, Fault> {
    let Some(menu) = CONFLICTS.last(asker) else { return conflicts(asker) };
    let Some(&keep) = menu.choice(number) else { return Ok(menu.language.label("choose").into()) };
    let mut facts = asker.ask(Resolve { keep, both })?.facts;
    facts.retain(|fact| fact.is_current());
    let kept = Remembered::Stored { facts };
    Ok(Render::for_chat(asker.host, menu.language).remembered(&kept, &asker.replaced_by(&kept)?))
}
