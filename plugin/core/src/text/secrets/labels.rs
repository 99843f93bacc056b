//! Secrets that stand near a label, in any syntax. The looser the tie, the more the value must look like one.

use std::ops::Range;

use once_cell::sync::Lazy;
use regex::Regex;

use super::{MASK, Secret, regex, shape};
use crate::{
    language::LEXICON,
    script::{head, tail},
};

/// How far a label, or the last value after it, reaches.
const REACH_CHARS: usize = 160;
const REACH_WORDS: usize = 16;
const REACH_LINES: usize = 3;
/// A longer run is a file's contents, and a label within it an accident.
const LONGEST_VALUE: usize = 2048;
const LONGEST_NAME: usize = 64;

#[derive(Clone, Copy, PartialEq)]
enum Sort {
    /// People choose these, so even a plain word may be one.
    Password,
    Key,
    /// Often a key of another kind, as in `primary_key`.
    Doubtful,
    /// A few digits.
    Pin,
    /// A few digits or letters, of which there may be a list.
    Code,
    /// A short option, which is a password only to some commands.
    Option,
}

const LABELS: [(Sort, &str); 6] = [
    (
        Sort::Password,
        r"(?i:pas{1,3}w(?:or|ro|o|r)d|pass(?:wd|phrase|code|wort)|ｐａｓｓｗｏｒｄ|\bmima\b|\bp/?wd?\b|(?:seed|recovery) phrase|mnemonic|[_-]pwd|wi-?fi pass\b|identified by|kennwort|mot de passe|\bmdp\b|contrase[ñn]a|\bsenha|wachtwoord|l[öo]senord|salasana|\bheslo|hasło|jelszó|şifre|пароль|mật khẩu|kata sandi)|密码|密碼|口令|助记词|パスワード|비밀번호|पासवर्ड|كلمة المرور",
    ),
    (
        Sort::Key,
        r"(?i:secret|token|credentials?|\bcreds\b|(?:api|access|private|auth|app|licen[cs]e|encryption|signing|account|master)[ _-]?key|[_-]pass\b)|密钥|密鑰|秘钥|金鑰|令牌",
    ),
    (Sort::Doubtful, r"(?i:(?:my |的|[_-])key|[_-]auth|\bpass\b|\blogin is\b|\bcookie\b|\bclave\b|schlüssel)"),
    (Sort::Pin, r"\b(?i:pin code|pin|cvv|cvc)\b|暗証番号"),
    (
        Sort::Code,
        r"\b(?i:otp|(?:verification|security|recovery|backup|2fa) codes?)\b|验证码|驗證碼|恢复码|恢復碼|备用码|備用碼",
    ),
    (Sort::Option, r" -[pa]| (?:-u|--user) [A-Za-z0-9._@-]{1,40}:"),
];
static LABEL: Lazy<Regex> = Lazy::new(|| regex(&LABELS.map(|(_, label)| format!("({label})")).join("|")));
/// The start of a command line that ends in a password's option.
static COMMAND: Lazy<Regex> = Lazy::new(|| {
    regex(r"\b(?:(?:mysql|mariadb|mongo|sshpass|login)[^\n|;&]* -p|redis-cli[^\n|;&]* -a|curl [^\n|;&]*:)$")
});

/// Where a value may start.
static WORD: Lazy<Regex> =
    Lazy::new(|| regex(r"[$%<{\[!@#&*/~.]?[\p{Latin}\p{Cyrillic}\p{Greek}0-9_][\p{Latin}\p{Cyrillic}\p{Greek}0-9_]*"));
/// Between a label and its value: only punctuation, and what a syntax puts there.
static BARE: Lazy<Regex> = Lazy::new(|| regex(r"^(?:[^\p{L}\p{N}.!?。{};]|\b(?i:value|string|str|none)\b)*$"));
/// Between a label and its value: what it is for, and a word for "is".
static SAID: Lazy<Regex> = Lazy::new(|| {
    let purpose =
        r"(?: (?:for|to|of|on|at|fürs?|vo[mn]|zu[mr]?|d[aeiou]l?|pour|para|per|voor|van|от|для) [^\n,:=]+?|\p{Han}+?)?";
    let is =
        r"[:：]|\b(?:is now|is|was|to|ist|lautet|est|es)\b|'s| [éè] |就?是|[为為は는은]|[改换換设設]置?[成为為]了?";
    regex(&format!(r"(?i)^{purpose}(?:[ *`]*(?:{is}))+[^\p{{L}}\p{{N}}.!?。]*$"))
});
/// After a plain word that is the whole of what is said.
static ENDED: Lazy<Regex> =
    Lazy::new(|| regex(r"^ *(?:$|[\r\n,;，。；了]|[.!](?:\s|$)|and |(?:btw|lol|haha|fyi|ok|now|thanks|thx)\b)"));
static PHRASE: Lazy<Regex> = Lazy::new(|| regex(r"(?m)\A([a-z]{3,}(?: [a-z]{3,}){3,23})[.!]?$"));
/// Before a label: "… is my".
static NAMED: Lazy<Regex> =
    Lazy::new(|| regex(r"([!#-&(-+\--:<-_a-~]+) *(?:is (?:my|our|the) (?:[a-zA-Z-]+ )?|就?是\p{Han}*)$"));
/// Before a label: one of the last few words of its sentence.
static LAST_WORDS: Lazy<Regex> = Lazy::new(|| regex(r"(?:[^\s]*[^\s.!?;] +){0,4}[^\s。！？]*$"));
static ASKS: Lazy<Regex> = Lazy::new(|| {
    regex(
        r"(?i)\b(?:what|enter|send|provide|paste|share|type|tell me|give me|need)\b|多少|什么|什麼|输入|輸入|提供|告诉我|发给?我",
    )
});

struct Label<'a> {
    sort: Sort,
    /// The whole of the identifier that it is part of.
    name: &'a str,
    range: Range<usize>,
    /// More follows it in its identifier, as in `token_limit`.
    is_qualified: bool,
}

fn next_label(text: &str, mut from: usize) -> Option<Label<'_>> {
    let in_name = |byte: &u8| byte.is_ascii_alphanumeric() || *byte == b'_';
    loop {
        let found = LABEL.captures_at(text, from)?;
        let (sort, _) = LABELS[found.iter().skip(1).position(|group| group.is_some())?];
        let Range { start, end } = found.get_match().range();
        from = end;
        if sort == Sort::Option {
            match COMMAND.is_match(tail(&text[..end], REACH_CHARS)) {
                true => return Some(Label { sort, name: "", range: start..end, is_qualified: false }),
                false => continue,
            }
        }
        let before = text[..start].bytes().rev().take(LONGEST_NAME).take_while(in_name).count();
        let is_spaced = text.as_bytes()[end - 1].is_ascii();
        let after = text[end..].bytes().take(LONGEST_NAME).take_while(|byte| is_spaced && in_name(byte)).count();
        let goes_on = |next: u8| {
            next.is_ascii_lowercase() || (next.is_ascii_uppercase() && text.as_bytes()[end - 1].is_ascii_uppercase())
        };
        let is_other_word = after > 0 && goes_on(text.as_bytes()[end]);
        let name = &text[start - before..end + after];
        // In `x_auth_token`, the last label is the one that counts.
        let is_passed = LABEL.is_match(&text[end..end + after])
            || text.as_bytes()[..(end + 1).min(text.len())].ends_with(MASK.as_bytes());
        if !is_other_word && !is_passed && name.len() < LONGEST_NAME && !shape::is_generated(name) {
            return Some(Label { sort, name, range: start..end + after, is_qualified: after > 0 });
        }
    }
}

/// The value that starts here: what is in quotation marks, or else up to a space or a comma.
fn value_at(text: &str, start: usize) -> (&str, bool) {
    let rest = head(&text[start..], LONGEST_VALUE);
    let closer = text[..start].chars().next_back().and_then(|opener| {
        "\"'`“‘「【«".chars().zip("\"'`”’」】»".chars()).find_map(|(open, close)| (open == opener).then_some(close))
    });
    let is_apostrophe =
        || text[..start].chars().rev().nth(1).is_some_and(char::is_alphanumeric) && rest.starts_with("s ");
    let quoted = closer.filter(|_| !is_apostrophe()).and_then(|closer| head(rest, 200).split_once(closer));
    if let Some((value, _)) = quoted.filter(|(value, _)| !value.contains('\n')) {
        return (value.trim_end_matches('\\'), true);
    }
    let ends = |c: char| c.is_whitespace() || "\"'`,|\\".contains(c) || c > '\u{52f}';
    let run = rest.split(ends).next().unwrap_or_default();
    // In a query or a connection string, the next setting follows with no space.
    let is_next =
        |at: &usize| run[at + 1..].split_once('=').is_some_and(|(name, _)| name.chars().all(char::is_alphabetic));
    let run = &run[..run.match_indices(['&', ';']).map(|(at, _)| at).take(4).find(is_next).unwrap_or(run.len())];
    let run = run.split("</").next().unwrap_or(run);
    (run.trim_end_matches(['.', ')', '?', ':', ';', ']', '}', '>']).trim_end_matches("**"), false)
}

impl Label<'_> {
    fn is_code(&self, value: &str) -> bool {
        let is_number = value.bytes().all(|byte| byte.is_ascii_digit()) && (3..=8).contains(&value.len());
        let is_mixed =
            shape::is_marked(value) && value.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'-');
        (self.sort == Sort::Pin && is_number) || (self.sort == Sort::Code && (is_number || is_mixed))
    }

    /// The next of a list of codes is as long as the last, with no word between them.
    fn next_code(&self, text: &str, last: &Secret, start: usize) -> Option<Secret> {
        let (value, _) = value_at(text, start);
        let is_listed = self.sort == Sort::Code && !text[last.range.end..start].contains(char::is_alphabetic);
        (is_listed && value.len() == last.range.len() && !value.chars().all(char::is_alphabetic))
            .then(|| Secret { range: start..start + value.len(), echoes: self.is_code(value) })
    }

    /// The secret that starts here, if it is one.
    fn judge(&self, text: &str, start: usize) -> Option<Secret> {
        let (gap, (value, is_quoted)) = (&text[self.range.end..start], value_at(text, start));
        let after = &text[start + value.len()..];
        let secret = |value: &str, echoes| Some(Secret { range: start..start + value.len(), echoes });
        let is_near = gap.len() <= REACH_CHARS;
        let (is_bare, is_said) = (is_near && BARE.is_match(gap), is_near && SAID.is_match(gap));
        let (is_tied, is_number) = (is_bare || is_said, value.bytes().all(|byte| byte.is_ascii_digit()));
        if matches!(self.sort, Sort::Pin | Sort::Code) {
            // Source code is moved to a branch.
            let is_moved = gap.ends_with("to ") && !is_number;
            let is_listed = is_near && gap.contains([':', '：']) && !gap.contains(char::is_alphabetic);
            return secret(value, true).filter(|_| (is_tied || is_listed) && !is_moved && self.is_code(value));
        }
        let names_it = ["name", "file", "path", "url", "_id"].iter().any(|end| self.name.to_lowercase().ends_with(end));
        if self.is_qualified && names_it && !shape::is_generated(value) {
            return None;
        }
        let is_own = !self.is_qualified && self.sort != Sort::Doubtful;
        let is_marked = is_tied && shape::is_marked(value) && (is_own || !is_number) && !after.starts_with([':', '(']);
        if !value.contains(' ') && (shape::is_generated(value) || is_marked) {
            return secret(value, true);
        }
        let is_constant = !self.name.is_empty() && !self.name.contains(char::is_lowercase) && self.name.is_ascii();
        let is_chosen = self.sort == Sort::Password && (is_own || is_constant);
        let phrase = PHRASE.captures(head(&text[start..], REACH_CHARS * 2)).and_then(|found| found.get(1));
        let phrase = phrase.map(|phrase| phrase.as_str()).filter(|_| is_chosen && is_said);
        // A sentence has far more small words than a phrase that was drawn from a list.
        let is_drawn = |phrase: &&str| {
            phrase.split(' ').filter(|word| LEXICON.is_stop(word)).count() * 10 < phrase.split(' ').count() + 1
        };
        if let Some(phrase) = phrase.filter(is_drawn) {
            return secret(phrase, true);
        }
        let is_name = after.starts_with("\":") || LABEL.find(value).is_some_and(|label| label.len() == value.len());
        if !is_tied || !(is_own || is_chosen) || is_name || gap.contains('\n') || !shape::is_chosen(value) {
            return None;
        }
        let (assigns, is_option) = (gap.contains(['=', ':', '：']), self.sort == Sort::Option);
        let is_argument =
            gap == " " && text[..self.range.end].rsplit(' ').next().is_some_and(|word| word.starts_with("--"));
        if is_quoted {
            let is_given = assigns || is_said || is_option || (is_chosen && (is_constant || !gap.contains(',')));
            return secret(value, is_said && !assigns).filter(|_| is_given);
        }
        // In a call, `password=name` passes a variable.
        if (gap == "=" && !after.starts_with([',', ')'])) || is_argument || (is_option && gap.is_empty()) {
            return secret(value, false);
        }
        if !is_chosen || !(is_said || (gap == " " && !self.name.is_ascii())) {
            return None;
        }
        let is_verb = value.ends_with("ed") || (value.ends_with("ing") && !assigns);
        let is_whole = ENDED.is_match(after) && !gap.ends_with("to ") && !(assigns && after.starts_with([',', ';']));
        // A settings file may well have `password: postgres`, and the word is not secret elsewhere.
        secret(value, !assigns || text.len() <= REACH_CHARS).filter(|_| is_whole && !is_verb)
    }

    /// Each value carries the label's reach on, as down the column of a table.
    fn values(&self, text: &str) -> Vec<Secret> {
        let (mut found, mut from) = (Vec::new(), self.range.end);
        'reach: loop {
            let near = head(&text[from..], REACH_CHARS);
            for word in WORD.find_iter(near).take(REACH_WORDS) {
                if near[..word.start()].matches('\n').count() > REACH_LINES {
                    break;
                }
                let is_within = near[..word.start()].ends_with(['-', '+']) && near[..word.start()].len() > 2;
                let start = from + word.start();
                let secret = self.judge(text, start).or_else(|| self.next_code(text, found.last()?, start));
                if let Some(secret) = secret.filter(|_| !is_within) {
                    from = secret.range.end;
                    found.push(secret);
                    continue 'reach;
                }
                if !found.is_empty() && LABEL.is_match(word.as_str()) {
                    break;
                }
            }
            return found;
        }
    }

    /// A value before the label that is said to be the secret.
    fn value_named(&self, text: &str) -> Option<Secret> {
        let before = tail(&text[..self.range.start], REACH_CHARS / 2);
        let value = NAMED.captures(before)?.get(1).filter(|value| shape::is_marked(value.as_str()))?;
        let start = self.range.start - before.len() + value.start();
        Some(Secret { range: start..start + value.len(), echoes: true })
    }

    /// A value just before the label that looks generated.
    fn value_before(&self, text: &str) -> Option<Secret> {
        let last = LAST_WORDS.find(tail(&text[..self.range.start], REACH_CHARS / 2))?.as_str();
        let starts = WORD.find_iter(last).map(|word| self.range.start - last.len() + word.start());
        let is_whole =
            |start: &usize| !text[..*start].ends_with(|c: char| c.is_ascii_graphic() && !"\"'`(".contains(c));
        let values = starts.filter(is_whole).map(|start| start..start + value_at(text, start).0.len());
        let is_secret =
            |value: &Range<usize>| value.end <= self.range.start && shape::is_generated(&text[value.clone()]);
        Some(Secret { range: values.filter(is_secret).last()?, echoes: true })
    }
}

pub(super) fn find(text: &str) -> Vec<Secret> {
    let (mut found, mut from) = (Vec::new(), 0);
    while let Some(label) = next_label(text, from) {
        let values = label.values(text);
        let named = if label.sort == Sort::Password { label.value_named(text) } else { None };
        let lacks_value = values.is_empty() && !label.is_qualified && matches!(label.sort, Sort::Password | Sort::Key);
        found.extend(if named.is_none() && lacks_value { label.value_before(text) } else { named });
        from = values.last().map_or(label.range.end, |last| last.range.end);
        found.extend(values);
    }
    found
}

/// The secrets in a short answer to a message that ends by speaking of one.
pub(super) fn find_in_answer(before: &str, answer: &str) -> Vec<Secret> {
    let ending = tail(before.trim_end(), REACH_CHARS);
    let is_short = answer.len() <= LONGEST_VALUE && answer.split_whitespace().count() <= REACH_WORDS;
    let Some(label) = is_short.then(|| next_label(ending, 0)).flatten() else { return Vec::new() };
    let is_asked = ASKS.is_match(ending) && label.sort != Sort::Doubtful;
    let judge = |start: usize| {
        let (value, _) = value_at(answer, start);
        let is_alone = answer.trim().len() <= value.len() + 2;
        let is_word = is_alone && label.sort == Sort::Password && shape::is_chosen(value) && !LEXICON.is_filler(value);
        let is_secret =
            shape::is_generated(value) || (is_asked && (shape::is_marked(value) || is_word || label.is_code(value)));
        is_secret.then(|| Secret { range: start..start + value.len(), echoes: true })
    };
    WORD.find_iter(answer).filter_map(|word| judge(word.start())).collect()
}
