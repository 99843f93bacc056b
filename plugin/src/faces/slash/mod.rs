//! Slash commands, for someone who has only a phone: short replies, in their language, with no ids to type.

mod forget;
mod menu;

use causeway_brain::{FactId, Language, Lens, Remember, Remembered, Resolve, Result, Search, Think, Why};
use menu::Menus;
use once_cell::sync::Lazy;

use super::{Asker, Render, render::lines};
use crate::{Code, Fault};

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
                      /memory conflicts lists claims that disagree, for you to choose between.";

static CONFLICTS: Lazy<Menus<FactId>> = Lazy::new(Menus::new);

/// The reply to a command. A failure is a reply too, since the chat is all that the user sees.
pub fn run(host: &crate::Host, asker: Asker, name: &str, args: &str) -> Result<String, Fault> {
    type Handler<'a> = &'a dyn Fn(Asker, &str) -> Result<String>;
    let (usage, handler): (_, Handler) = match name.trim_start_matches('/') {
        "remember" => (REMEMBER, &remember),
        "recall" => (RECALL, &recall),
        "why" => (WHY, &why),
        "forget" => (FORGET, &forget::run),
        "memory" => (MEMORY, &|asker, args| memory(host, asker, args)),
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

fn remember(asker: Asker, args: &str) -> Result<String> {
    let Asker { brain, caller, now } = asker;
    let remembered = brain.remember(caller, &Remember { text: args.into(), ..Remember::default() }, now)?;
    Ok(Render::for_chat(brain, Language::of(args)).remembered(&remembered, &asker.replaced_by(&remembered)?))
}

fn recall(Asker { brain, caller, now }: Asker, args: &str) -> Result<String> {
    let (trace, query) = flagged(args, "trace");
    let render = Render::for_chat(brain, Language::of(&query));
    Ok(match trace {
        _ if query.is_empty() => RECALL.into(),
        true => render.thought(&brain.think(caller, Think { query }, now)?),
        false => {
            render.hits(&brain.search(caller, &Search { query, limit: Some(HITS), ..Search::default() }, now)?.hits)
        }
    })
}

fn why(Asker { brain, caller, now }: Asker, args: &str) -> Result<String> {
    let (all, query) = flagged(args, "all");
    if query.is_empty() {
        return Ok(WHY.into());
    }
    let language = Language::of(&query);
    let mut explanation = brain.why(caller, &Why { query }, now)?;
    explanation
        .views
        .retain(|view| all || view.view == Lens::Causes || (BRIEF_VIEWS.contains(&view.view) && view.empty.is_none()));
    Ok(Render::for_chat(brain, language).explanation(&explanation))
}

fn memory(host: &crate::Host, asker: Asker, args: &str) -> Result<String> {
    let (Asker { brain, caller, now }, (word, rest)) = (asker, first_word(args));
    let render = Render::for_chat(brain, Language::of(args));
    Ok(match word.as_str() {
        "last" => match brain.last_anchor(caller)?.as_slice() {
            [] => "Nothing was recalled for the last reply.".into(),
            lines => render.anchor_lines(lines),
        },
        "status" => render.status(&host.status(caller, now)?),
        "conflicts" => conflicts(asker)?,
        "keep" | "both" => resolve(asker, rest, word == "both")?,
        _ => MEMORY.into(),
    })
}

fn conflicts(asker: Asker) -> Result<String> {
    let conflicts = asker.brain.conflicts(asker.caller)?;
    let sides: Vec<_> =
        conflicts.iter().take(MOST_CONFLICTS).flat_map(|conflict| [&conflict.against, &conflict.fact]).collect();
    let language = Language::of_most(sides.iter().map(|fact| fact.text.as_str()));
    CONFLICTS.show(asker, sides.iter().map(|fact| fact.id).collect(), language);
    if sides.is_empty() {
        return Ok("No conflicts.".into());
    }
    let render = Render::for_chat(asker.brain, language);
    let numbered: Vec<_> =
        (1..).zip(sides).map(|(number, fact)| format!("{number}. {}", render.dated_fact(fact))).collect();
    let pairs = numbered.chunks(2).map(|pair| pair.join("\n") + "\n");
    let title = format!("{} ({}):", language.label("conflicts"), conflicts.len());
    Ok(lines([title].into_iter().chain(pairs).chain([language.label("choose").into()])))
}

fn resolve(asker: Asker, number: &str, both: bool) -> Result<String> {
    let Some(menu) = CONFLICTS.last(asker) else { return conflicts(asker) };
    let Some(&keep) = menu.choice(number) else { return Ok(menu.language.label("choose").into()) };
    let mut facts = asker.brain.resolve(asker.caller, &Resolve { keep, both })?;
    facts.retain(|fact| fact.is_current());
    let kept = Remembered::Stored { facts };
    Ok(Render::for_chat(asker.brain, menu.language).remembered(&kept, &asker.replaced_by(&kept)?))
}
