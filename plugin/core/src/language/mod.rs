//! What the engine knows of a language. Each is one file of grammar cues; this module only reads them.
//!
//! In a pattern, `%name%` stands for an entry of `[words]`, an apostrophe for either kind of
//! apostrophe, and line breaks are ignored. Patterns ignore case unless they say `(?-i:…)`.

mod dates;
mod pattern;
mod spans;

use std::collections::HashMap;

use once_cell::sync::Lazy;
use rustc_hash::{FxHashMap, FxHashSet};
use serde::Deserialize;

use crate::{
    entity::SubjectKind,
    fact::Kind,
    script::{is_unspaced, simplified},
};

pub use dates::Tense;
pub use pattern::Pattern;

/// The last one is the default.
static LANGUAGES: Lazy<[Language; 2]> =
    Lazy::new(|| [include_str!("zh.toml"), include_str!("en.toml")].map(Language::parse));

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Language {
    script: Pattern,
    lists: Lists,
    pub cues: Cues,
    /// In order of precedence.
    pub kinds: Vec<KindCue>,
    /// With groups `cause` and `effect`. One that lacks a group takes it from the sentence before.
    /// A group `subject` is the start of an effect that its cause interrupts.
    pub reasons: Vec<Pattern>,
    /// With groups `value` and, unless the slot has its own key, `key`.
    pub slots: Vec<SlotCue>,
    /// With a group `name`.
    pub subjects: Vec<SubjectCue>,
    dates: dates::Calendar,
    labels: HashMap<String, String>,
}

/// Words parted by white space.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Lists {
    stop: String,
    filler: String,
    abbreviations: String,
    /// As `base:form,form`.
    forms: String,
    /// What histories call their one human.
    users: String,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Cues {
    /// Discourse markers before the sentence proper.
    pub opener: Pattern,
    pub question: Pattern,
    /// Group 1 is a statement that a question or request follows.
    pub before_question: Pattern,
    /// Its first group that takes part is what parts two independent clauses.
    pub clause_break: Pattern,
    pub hypothesis: Pattern,
    /// It only looks like one.
    pub no_guess: Pattern,
    /// What follows in the message is not the speaker's own claim.
    pub pretence: Pattern,
    pub hearsay: Pattern,
    pub request: Pattern,
    /// Words for whoever is spoken to.
    pub addressee: Pattern,
    /// It leans on something outside the sentence.
    pub dangling: Pattern,
    /// A word that stands for something named before it.
    pub pronoun: Pattern,
    /// A cause that reads so was cut in the wrong place.
    pub unfinished: Pattern,
    pub passing: Pattern,
    /// The classes of words that say nothing by themselves: feelings, praise, degrees, "thing", "get" and "know".
    pub hollow: Pattern,
    /// It has the form of a statement about something.
    pub statement: Pattern,
    /// It has the form of a report on someone or something else.
    pub account: Pattern,
    /// The assistant says what it has done.
    pub report: Pattern,
    /// A report on the user's own things, or on memory.
    pub chore: Pattern,
    /// What people move to without moving house.
    pub no_place: Pattern,
    /// It holds only for the moment.
    pub temporary: Pattern,
    /// A date in it is a start, and no limit.
    pub onward: Pattern,
    /// An effect that reads so is denied its cause, or was cut in the wrong place.
    pub denial: Pattern,
    /// The speaker takes back what they have just said.
    pub retraction: Pattern,
    /// The speaker says that an earlier value was wrong, and not that it has changed.
    pub mistake: Pattern,
    /// A value that says where something is, and not what.
    pub whereabouts: Pattern,
    /// A whole message that only corrects a value, which is group `value`.
    pub amendment: Pattern,
    /// A value that looks like a name, and says where someone is from or what they believe.
    pub origin: Pattern,
    /// It is told in the past tense, and its date lies ahead.
    pub planned: Pattern,
    /// A request in the form of a question.
    pub polite: Pattern,
    pub completion: Pattern,
    pub future: Pattern,
    pub first_person: Pattern,
    pub negation: Pattern,
    /// It replaces something said before.
    pub revision: Pattern,
    /// It stands beside something said before.
    pub addition: Pattern,
    /// Group `former` is the value given up.
    pub former: Vec<Pattern>,
    /// Verbs that only say that something is in use, changed or planned.
    pub light: Pattern,
    /// A key that has one value at a time.
    pub unique_key: Pattern,
    /// A key that can have many.
    pub plural_key: Pattern,
    /// A value that describes, and does not identify.
    pub description: Pattern,
    pub number: Pattern,
    pub name: Pattern,
    /// Group `intent` is the purpose.
    pub purpose: Pattern,
    /// A rule that holds beyond the repository in which it was given.
    pub universal: Pattern,
    pub remember: Pattern,
    pub forget: Pattern,
    /// The turn is not to be kept.
    pub off_record: Pattern,
    /// The user puts the assistant right.
    pub correction: Pattern,

    pub surprise: Pattern,
    pub asks_why: Pattern,
    pub asks_when: Pattern,
    pub asks_open_work: Pattern,
    pub asks_profile: Pattern,
    pub asks_upcoming: Pattern,
    /// It asks where the last conversation stopped.
    pub asks_latest: Pattern,
    /// It asks what the assistant once said.
    pub asks_reply: Pattern,
    /// Words that ask for an account, and name no subject.
    pub recap: Pattern,
    /// Health, and what someone must not eat or take.
    pub harm: Pattern,
    /// The speaker tells of themselves or their household.
    pub own_account: Pattern,
    /// It tells what they are doing, thinking or wanting just now, or once did.
    pub under_way: Pattern,
    /// It opens with a pronoun for someone or something else.
    pub third_person: Pattern,
    /// Its date comes round each year.
    pub yearly: Pattern,
    /// The best answer depends on who asks.
    pub asks_advice: Pattern,
    pub asks_past: Pattern,
    /// The speaker comes into it, unless as `anyone` might: "how do I…".
    pub speaker: Pattern,
    pub anyone: Pattern,
    /// It takes a thing as known, "the staging host", unless that is `described`: "the capital of Peru".
    pub definite: Pattern,
    pub described: Pattern,
    /// The prompt is about the user's own life or earlier talk.
    pub personal: Pattern,
    pub follow_up: Pattern,
    /// A question with no question mark. The grammar cannot trust that, and recall can.
    pub asks_plainly: Pattern,
    /// A follow-up too, unless it is about the speaker.
    pub bare_question: Pattern,
}

#[derive(Deserialize)]
pub struct KindCue {
    pub kind: Kind,
    pub pattern: Pattern,
}

#[derive(Deserialize)]
pub struct SlotCue {
    pub key: Option<String>,
    pub pattern: Pattern,
}

#[derive(Deserialize)]
pub struct SubjectCue {
    pub kind: SubjectKind,
    pub pattern: Pattern,
}

impl Language {
    fn parse(source: &str) -> Self {
        pattern::expand(source).try_into().expect("language files are tested")
    }

    pub fn all() -> &'static [Self] {
        &*LANGUAGES
    }

    /// The language whose cues apply to a text.
    pub fn of(text: &str) -> &'static Self {
        let [others @ .., default] = &*LANGUAGES;
        if text.is_ascii() {
            return default;
        }
        // A word of a spaced script says about as much as two characters of an unspaced one.
        let spaced = text.split(|c: char| !c.is_alphabetic() || is_unspaced(c)).filter(|word| !word.is_empty()).count();
        others.iter().find(|language| language.script.find_iter(text).count() > spaced).unwrap_or(default)
    }

    /// The language of most of these texts.
    pub fn of_most<'a>(texts: impl IntoIterator<Item = &'a str>) -> &'static Self {
        let votes: Vec<_> = texts.into_iter().map(Self::of).collect();
        let count = |language: &&Self| votes.iter().filter(|vote| std::ptr::eq(**vote, *language)).count();
        LANGUAGES.iter().max_by_key(count).expect("there are languages")
    }

    /// Whether a text is of a passing state, which has no place in a profile.
    pub fn is_passing(text: &str) -> bool {
        Self::of(text).cues.passing.is_match(&simplified(text))
    }

    /// A heading or phrase for generated pages.
    pub fn label<'a>(&'a self, name: &'a str) -> &'a str {
        self.labels.get(name).map_or(name, String::as_str)
    }

    /// A label with each `{}` filled in.
    pub fn phrase(&self, name: &str, values: &[&dyn std::fmt::Display]) -> String {
        let values = [String::new()].into_iter().chain(values.iter().map(ToString::to_string));
        let pieces = self.label(name).split("{}").zip(values.chain(std::iter::repeat(String::new())));
        pieces.flat_map(|(piece, before)| [before, piece.to_owned()]).collect()
    }
}

/// The word lists of all languages together, since one message may mix them.
pub struct Lexicon {
    stop: FxHashSet<&'static str>,
    filler: FxHashSet<&'static str>,
    abbreviations: FxHashSet<&'static str>,
    users: FxHashSet<&'static str>,
    forms: FxHashMap<&'static str, &'static str>,
}

pub static LEXICON: Lazy<Lexicon> = Lazy::new(|| {
    let all = |list: fn(&Lists) -> &String| {
        LANGUAGES.iter().flat_map(move |language| list(&language.lists).split_whitespace())
    };
    let forms = all(|lists| &lists.forms).filter_map(|entry| entry.split_once(':'));
    Lexicon {
        stop: all(|lists| &lists.stop).collect(),
        filler: all(|lists| &lists.filler).collect(),
        abbreviations: all(|lists| &lists.abbreviations).collect(),
        users: all(|lists| &lists.users).collect(),
        forms: forms.flat_map(|(base, forms)| forms.split(',').map(move |form| (form, base))).collect(),
    }
});

impl Lexicon {
    pub fn is_stop(&self, word: &str) -> bool {
        self.stop.contains(word)
    }

    pub fn base_form<'a>(&self, word: &'a str) -> &'a str {
        self.forms.get(word).copied().unwrap_or(word)
    }

    pub fn is_abbreviation(&self, word: &str) -> bool {
        self.abbreviations.iter().any(|known| known.eq_ignore_ascii_case(word) && (*known == word || word != "no"))
    }

    /// How much of some texts is English, from 0 to 1, by how often its commonest words come.
    pub fn english_share<'a>(&self, texts: impl IntoIterator<Item = &'a str>) -> f32 {
        // Of prose they make up 0.4, and of terse typing more than this.
        const USUAL: f32 = 0.25;
        let (mut common, mut all) = (0.0, f32::MIN_POSITIVE);
        for text in texts {
            all += text.chars().filter(|&c| is_unspaced(c)).count() as f32 / 2.0;
            for word in text.split(|c: char| !c.is_alphabetic() || is_unspaced(c)).filter(|word| word.len() > 1) {
                all += 1.0;
                common += f32::from(self.is_stop(&word.to_lowercase()));
            }
        }
        (common / all / USUAL).min(1.0)
    }

    /// Whether a speaker's name only says "the user".
    pub fn is_user(&self, speaker: &str) -> bool {
        self.users.contains(speaker.to_lowercase().as_str())
    }

    /// All such names, with spaces between them.
    pub fn user_names(&self) -> String {
        Vec::from_iter(self.users.iter().copied()).join(" ")
    }

    /// Whether a text is nothing but greetings, thanks and assent.
    pub fn is_filler(&self, text: &str) -> bool {
        let text = simplified(text).to_lowercase();
        text.split(|c: char| !c.is_alphanumeric()).all(|mut run| {
            while run.starts_with(is_unspaced) {
                let ends = run.char_indices().map(|(at, c)| at + c.len_utf8()).take(5);
                let Some(end) = ends.filter(|&end| self.filler.contains(&run[..end])).last() else { return false };
                run = &run[end..];
            }
            run.is_empty() || self.filler.contains(run)
        })
    }
}

/// A name as it is compared: "my Mum" is "mum".
pub fn folded(name: &str) -> String {
    let name = name.trim();
    let bare = name.split_once(' ').filter(|(first, _)| LEXICON.is_stop(first)).map_or(name, |(_, rest)| rest);
    crate::script::simplified(bare).to_lowercase()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn languages_have_the_same_labels() {
        let [zh, en] =
            LANGUAGES.each_ref().map(|language| language.labels.keys().collect::<std::collections::BTreeSet<_>>());
        assert_eq!(zh, en);
    }

    #[test]
    fn every_pattern_compiles() {
        for source in [include_str!("zh.toml"), include_str!("en.toml")] {
            let mut file = pattern::expand(source);
            file.retain(|name, _| !["lists", "labels"].contains(&name));
            pattern::each_string(&mut file.into(), &mut |text| {
                assert!(!text.contains('%'), "unknown word in {text}");
                Pattern::from(text.clone()).is_match("");
            });
        }
    }

    #[test]
    fn english_is_told_from_other_languages_in_any_script() {
        for (text, is_english) in [
            ("fix the flaky test and push it, then bump tokio", true),
            ("ik woon sinds maart in Utrecht en werk bij een bakker", false),
            ("mañana tengo cita con el dentista, recuérdamelo por favor", false),
            ("wir sind im Mai nach Bremen gezogen, weil die Miete zu hoch war", false),
            ("завтра забрать посылку", false),
            ("帮我把 staging 的端口改一下", false),
        ] {
            assert_eq!(LEXICON.english_share([text]) > 0.7, is_english, "{text}");
        }
    }

    #[test]
    fn filler_is_recognised() {
        assert!(["ok thanks!", "好的，謝謝你", "👍", "嗯嗯"].iter().all(|text| LEXICON.is_filler(text)));
        assert!(!["ok, and the lease?", "好的方案"].iter().any(|text| LEXICON.is_filler(text)));
    }
}
