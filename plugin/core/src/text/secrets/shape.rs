//! How much a value looks like a secret, whatever stands around it.

use once_cell::sync::Lazy;
use regex::Regex;

use super::regex;
use crate::language::LEXICON;

const SYMBOLS: &str = "!@#$%^&*+";

/// What has digits or symbols for another reason: an address, a path, a date, a version, an amount, or code.
static ORDINARY: Lazy<Regex> = Lazy::new(|| {
    let forms = [
        r"[a-z+]+://.*",
        r"[A-Za-z0-9._+-]+@[a-z0-9-]+(?:\.[a-z0-9-]+)*\.[a-z]{2,}",
        r"(?:~|\.\.?|[A-Z]:)?[/\\][a-zA-Z._-]+(?:[/\\].*)?",
        r"[A-Za-z0-9_./-]+\.[a-z]{2,4}(?::[0-9]+)*",
        r"[0-9]{4}-[0-9]{2}-[0-9]{2}(?:T.*)?",
        r"v?[0-9]+(?:[.:][0-9]+)+.{0,8}",
        r"[0-9]+-?[a-z]+",
        r"[&*!]*[A-Za-z_][A-Za-z0-9_]*(?:(?:\.|::|->)[A-Za-z_][A-Za-z0-9_]*)*!?(?:\(|\[|<[A-Za-z&]).*",
        r"[&*]*[A-Za-z_]+(?:(?:\.|::|->)[A-Za-z_]+[0-9]*)+",
        r".*\)\??\.[a-z_]+\(.*",
        r"[&*]+\[?&?[A-Za-z_]+",
        r"[A-Za-z_]+=[^=].*",
        r"[@#][a-z]+",
    ];
    regex(&format!("^(?:{})$", forms.join("|")))
});

/// Not a variable, a placeholder or an earlier mask.
pub(super) fn is_literal(value: &str) -> bool {
    let is_variable = |name: &str| name.starts_with(['{', '(']) || !name.contains(|c: char| c.is_ascii_lowercase());
    !value.starts_with(['<', '{', '[', '*'])
        && !value.contains("()")
        && !value.strip_prefix(['$', '%']).is_some_and(is_variable)
        && value.contains(char::is_alphanumeric)
}

/// Unlike a word: it has a digit or a symbol, or its capitals fall as those of no name do.
pub(super) fn is_marked(value: &str) -> bool {
    let has_mark = value.contains(|c: char| c.is_ascii_digit() || SYMBOLS.contains(c));
    value.len() >= 6
        && is_literal(value)
        && (has_mark || turns(value) * 5 >= value.len().max(10))
        && !ORDINARY.is_match(value)
}

/// Made to be unguessable. A hash in hexadecimal is too, but is far more often a commit or an id.
pub(super) fn is_generated(value: &str) -> bool {
    let has = |test: fn(char) -> bool| value.contains(test);
    let is_mixed = has(char::is_uppercase) && has(char::is_lowercase) && turns(value) >= (value.len() / 5).max(3);
    let is_solid = value.len() >= 12 && value.chars().all(char::is_alphanumeric) && turns(value) >= value.len() / 4;
    value.len() >= 8
        && has(|c| c.is_ascii_digit())
        && has(|c| c.is_alphabetic() && !c.is_ascii_hexdigit())
        && (is_mixed || is_solid || has(|c| "!@$&*".contains(c)))
        && is_marked(value)
}

/// How often it goes between letters and digits, or up to a capital.
fn turns(value: &str) -> usize {
    let is_turn = |&(one, next): &(char, char)| {
        (one.is_alphanumeric() && next.is_alphanumeric() && one.is_ascii_digit() != next.is_ascii_digit())
            || (one.is_lowercase() && next.is_uppercase())
    };
    value.chars().zip(value.chars().skip(1)).filter(is_turn).count()
}

/// A word that could be a password. "The password is expired" gives nothing away.
pub(super) fn is_chosen(value: &str) -> bool {
    const STATES: &str = "wrong weak strong correct incorrect invalid valid empty blank fine safe long short unknown \
        optional mandatory different same true false null none undefined string text case-sensitive dunno sorry wait cancel skip";
    let word = value.to_lowercase();
    word.len() >= 4
        && is_literal(value)
        && !ORDINARY.is_match(value)
        && !STATES.split_whitespace().any(|state| state == word)
        && !LEXICON.is_stop(&word)
}
