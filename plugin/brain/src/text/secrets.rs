//! Masks credentials before anything is written or logged.

use std::{borrow::Cow, ops::Range};

use once_cell::sync::Lazy;
use regex::{Regex, RegexBuilder};

use crate::language::LEXICON;

pub const MASK: &str = "[secret]";
/// A shorter value would match ordinary words when it is looked for in the rest of a turn.
const SHORTEST_ECHO: usize = 6;

/// Words that name a credential, alone or at the end of an identifier.
const NAME: &str = r"(?i:pass(?:word|wd|phrase|code)|pwd|\bpw|secret|token|(?:my |的)key|credentials?|(?:api|access|secret|private|auth|app|license|licence|encryption|signing|account)[ _-]?key|[_-]key|[_-]pass|[_-]auth)|密码|密碼|口令|密钥|密鑰|秘钥|金鑰|令牌";
/// Words after which even a plain word is the credential.
const PASSWORD: &str = r"(?i:pass(?:word|wd|phrase|code)|\bpw|wi-?fi pass)|密码|密碼|口令";
/// What a credential is for, and what stands between its name and its value.
const FOR: &str = r"(?: (?:for|to|of|on) [^\n,:=]{1,40}?)?";
const IS: &str = r"[:=：](?:\r?\n)?|\b(?i:is now|is|was)\b:?|就?是|[为為]|我?已?[改换換设設]置?[成为為]了?";
const VALUE: &str = r#"[!#-&(-+\--:<-_a-~]"#;

struct Pattern {
    /// Group 1, if there is one, is the secret; otherwise the whole match is.
    regex: &'static str,
    confirm: fn(&str) -> bool,
    /// A text, and the secret in it.
    #[cfg_attr(not(test), expect(dead_code))]
    example: (&'static str, &'static str),
}

const PATTERNS: &[Pattern] = &[
    Pattern {
        regex: r"(?s)-----BEGIN [A-Z ]*PRIVATE KEY[A-Z ]*-----.*?(?:-----END [A-Z ]*-----|\z)",
        confirm: always,
        example: ("-----BEGIN RSA PRIVATE KEY-----\nMIIEow\n-----END RSA PRIVATE KEY-----", "MIIEow"),
    },
    Pattern {
        regex: r"\b(?:sk-|[sr]k_(?:live|test)_|gh[pousr]_|github_pat_|glpat-|xox[abeprs]-|xapp-|hf_|npm_|pypi-|gsk_|xai-|whsec_|AIza|ya29\.|SG\.|GOCSPX-|dop_v1_|tskey-)[A-Za-z0-9_.-]{15,}[A-Za-z0-9_-]",
        confirm: is_random,
        example: ("use sk-proj-a1B2c3D4e5F6g7H8i9J0.", "sk-proj-a1B2c3D4e5F6g7H8i9J0"),
    },
    Pattern {
        regex: r"\b(?:A[KS]IA[A-Z0-9]{16}|LTAI[A-Za-z0-9]{12,20}|AKID[A-Za-z0-9]{32})\b",
        confirm: always,
        example: ("the id AKIAIOSFODNN7EXAMPLE", "AKIAIOSFODNN7EXAMPLE"),
    },
    Pattern {
        regex: r"\beyJ[A-Za-z0-9_-]{8,}\.[A-Za-z0-9_-]{8,}\.[A-Za-z0-9_-]*",
        confirm: always,
        example: ("jwt eyJhbGciOiJIUzI1NiJ9.eyJzdWIiOiIxIn0.c2lnbg", "eyJzdWIiOiIxIn0"),
    },
    Pattern {
        regex: r"[0-9]{8,10}:[A-Za-z0-9_-]{34,}|\b[MNO][A-Za-z0-9_-]{23,27}\.[A-Za-z0-9_-]{6}\.[A-Za-z0-9_-]{27,}",
        confirm: always,
        example: ("bot 123456789:AAHdqTcvCH1vGWJxfSeofSAs0K5PALDsaw1", "AAHdqTcvCH1vGWJxfSeofSAs0K5PALDsaw1"),
    },
    Pattern {
        regex: r"(?:hooks\.slack\.com/services|discord(?:app)?\.com/api/webhooks|/bot/v2/hook)/([A-Za-z0-9/_-]{20,})",
        confirm: always,
        example: ("https://open.feishu.cn/open-apis/bot/v2/hook/0a1b2c3d-4e5f-6789-abcd", "0a1b2c3d-4e5f-6789-abcd"),
    },
    Pattern {
        regex: r"://[^ \n/:@]*:([^ \n/]+)@",
        confirm: is_literal,
        example: ("postgres://app:tiger@db.internal/app", "tiger"),
    },
    Pattern {
        regex: r"\b(?:(?i:bearer)|Basic) +([A-Za-z0-9._~+/=-]{12,})",
        confirm: is_random,
        example: ("Authorization: Bearer 9f8e7d6c5b4a3210", "9f8e7d6c5b4a3210"),
    },
    Pattern {
        regex: r#"(?:%NAME%)\\?["'`*]* *(?:[:=：]|=>|is|是|为|為) *\\?["'`“「]([^"'`”」\\\n]{4,200})\\?["'`”」]"#,
        confirm: is_literal,
        example: (r#"{"client_secret": "correct horse battery"}"#, "correct horse battery"),
    },
    Pattern {
        regex: r"(?:(?:%NAME%)=|--(?:password|token|api-key) |\bcurl [^\n]*?(?:-u|--user) [^ :\n]+:)(%VALUE%{4,})",
        confirm: is_literal,
        example: ("export DB_PASSWORD=swordfish", "swordfish"),
    },
    Pattern {
        regex: r"(?:%NAME%)(?:%FOR%(?:[ *`]*(?:%IS%|\b(?i:to|'s)\b))+|\b| )[ *`]*(%VALUE%(?:;?%VALUE%){5,})",
        confirm: |value| is_random(value) && !value.starts_with([']', ')', '(', '.', '-', '/']),
        example: ("my API key for the weather service is 7f3a9c1e55d2", "7f3a9c1e55d2"),
    },
    Pattern {
        regex: r"(?m)(?:%PASSWORD%)%FOR% *(?:%IS%) *(%VALUE%(?:;?%VALUE%){3,}) *(?:$|[,;，。；了]|[.!] |and )",
        confirm: is_no_verb,
        example: ("The wifi password is swordfish, by the way", "swordfish"),
    },
    Pattern {
        regex: r"(?m)(?:(?:%PASSWORD%) *[:：]|密[码碼] ) *([A-Za-z]{6,}) *$",
        confirm: |value| !["required", "incorrect", "changed", "expired"].contains(&value),
        example: ("password: summerloving", "summerloving"),
    },
    Pattern {
        regex: r"(?m)(?:%PASSWORD%)%FOR% *(?:%IS%) *([a-z]{3,}(?: [a-z]{3,}){3,7})[.!]?$",
        confirm: |phrase| !phrase.split(' ').any(|word| LEXICON.is_stop(word)),
        example: ("my password is correct horse battery staple", "horse"),
    },
    Pattern {
        regex: r"(%VALUE%{6,}) *(?:is (?:my|our|the) (?:\w+ )?|就?是\p{Han}{0,6})(?:%PASSWORD%)",
        confirm: is_random,
        example: ("Qw8rty77x is my password", "Qw8rty77x"),
    },
    Pattern {
        regex: r"\b(?:(?:mysql|mariadb)\w* [^\n]*?-p|sshpass -p ?)(%VALUE%{4,})",
        confirm: is_random,
        example: ("mysql -u root -pS3cr3tPw9 app", "S3cr3tPw9"),
    },
    Pattern {
        regex: r"(?:\b(?i:pin|cvv|cvc|otp|(?:verification|security|recovery) code|pin code)|验证码|驗證碼)(?:%FOR% is| ?[:=：是为為])? ?([0-9]{3,8})\b",
        confirm: always,
        example: ("my PIN is 4821", "4821"),
    },
    Pattern {
        regex: r"\b[3-6][0-9]{3}(?:[ -]?[0-9]){11,12}\b",
        confirm: passes_luhn,
        example: ("card 4111 1111 1111 1111", "4111 1111 1111 1111"),
    },
];

fn always(_: &str) -> bool {
    true
}

/// Not a variable, a placeholder or an earlier mask.
fn is_literal(value: &str) -> bool {
    !value.starts_with(['<', '{', '[', '*']) && !value.starts_with("${") && !value.contains("()") && {
        value.strip_prefix('$').is_none_or(|name| name.chars().any(|c| c.is_ascii_lowercase()))
    }
}

/// Unlike a word: it has a digit, a symbol, or capitals throughout.
fn is_random(value: &str) -> bool {
    let inner_capitals = value.chars().skip(1).filter(char::is_ascii_uppercase).count();
    let has_mark = value.contains(|c: char| c.is_ascii_digit() || "!@#$%^&*+".contains(c));
    let is_date = value.parse::<jiff::civil::Date>().is_ok() && value.contains('-');
    is_literal(value)
        && !is_date
        && (has_mark || (inner_capitals >= 2 && value.contains(|c: char| c.is_ascii_lowercase())))
}

/// "The password is expired" gives nothing away.
fn is_no_verb(value: &str) -> bool {
    let states = [
        "wrong",
        "weak",
        "strong",
        "correct",
        "incorrect",
        "invalid",
        "empty",
        "blank",
        "fine",
        "safe",
        "long",
        "short",
    ];
    is_literal(value)
        && !value.ends_with("ed")
        && !value.ends_with("ing")
        && !states.contains(&value)
        && !LEXICON.is_stop(value)
}

fn passes_luhn(number: &str) -> bool {
    let digits = number.chars().rev().filter_map(|c| c.to_digit(10));
    digits
        .enumerate()
        .map(|(place, digit)| if place % 2 == 1 { digit * 2 % 10 + digit / 5 } else { digit })
        .sum::<u32>()
        % 10
        == 0
}

static REGEXES: Lazy<Vec<Regex>> = Lazy::new(|| {
    let compile = |pattern: &Pattern| {
        let pieces = [("%NAME%", NAME), ("%PASSWORD%", PASSWORD), ("%FOR%", FOR), ("%IS%", IS), ("%VALUE%", VALUE)];
        let source = pieces.iter().fold(pattern.regex.to_owned(), |source, (name, piece)| source.replace(name, piece));
        // ASCII boundaries also fall between a Chinese character and a key.
        RegexBuilder::new(&source.replace(r"\b", r"(?-u:\b)")).crlf(true).build().expect("secret patterns are tested")
    };
    PATTERNS.iter().map(compile).collect()
});

fn find(text: &str) -> Vec<Range<usize>> {
    let mut found = Vec::new();
    for (pattern, regex) in PATTERNS.iter().zip(REGEXES.iter()) {
        for captures in regex.captures_iter(text) {
            let Some(secret) = captures.get(1).or(captures.get(0)) else { continue };
            let value = secret.as_str().trim_end_matches(['.', ')', '?', ':']);
            if !value.is_empty() && (pattern.confirm)(value) {
                found.push(secret.start()..secret.start() + value.len());
            }
        }
    }
    found
}

fn cover(text: &str, mut ranges: Vec<Range<usize>>) -> String {
    ranges.sort_by_key(|range| range.start);
    let (mut masked, mut done) = (String::new(), 0);
    for range in ranges {
        if range.start >= done {
            masked.push_str(&text[done..range.start]);
            masked.push_str(MASK);
        }
        done = done.max(range.end);
    }
    masked + &text[done..]
}

pub fn mask(text: &str) -> Cow<'_, str> {
    let mut texts = [text.to_owned()];
    mask_together(texts.iter_mut());
    let [masked] = texts;
    if masked == text { text.into() } else { masked.into() }
}

/// Masks texts that belong together, so that a secret recognised in one is also masked where
/// another merely repeats it.
pub fn mask_together<'a>(texts: impl IntoIterator<Item = &'a mut String>) {
    let found: Vec<_> = texts.into_iter().map(|text| (find(text), text)).collect();
    let secrets = found.iter().flat_map(|(ranges, text)| ranges.iter().map(|range| &text[range.clone()]));
    let echoes =
        aho_corasick::AhoCorasick::new(secrets.filter(|secret| secret.len() >= SHORTEST_ECHO).collect::<Vec<_>>());
    let echoes = echoes.ok().filter(|echoes| echoes.patterns_len() > 0);
    for (mut ranges, text) in found {
        ranges.extend(
            echoes.iter().flat_map(|echoes| echoes.find_overlapping_iter(text.as_str())).map(|echo| echo.range()),
        );
        if !ranges.is_empty() {
            *text = cover(text, ranges);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_pattern_masks_its_example() {
        for (pattern, regex) in PATTERNS.iter().zip(REGEXES.iter()) {
            let (text, secret) = pattern.example;
            assert!(regex.is_match(text), "{text}");
            let masked = mask(text);
            assert!(!masked.contains(secret) && masked.contains(MASK), "{masked}");
            assert_eq!(mask(&masked), masked);
        }
    }

    #[test]
    fn secrets_in_prose_are_masked_and_the_prose_kept() {
        for (text, masked) in [
            ("数据库密码是Abc12345，别告诉别人", "数据库密码是[secret]，别告诉别人"),
            ("密钥sk-a1b2c3d4e5f6g7h8i9j0已更新", "密钥[secret]已更新"),
            ("I changed my password to Tr0ub4dor&3 today.", "I changed my password to [secret] today."),
            (
                "the wifi password is bluebanana and the network is Home",
                "the wifi password is [secret] and the network is Home",
            ),
            ("password for db.example.com is Xk29fjq0z", "password for db.example.com is [secret]"),
            ("password:\nMoonRiver99", "password:\n[secret]"),
            ("my pw is p@ss;w0rd99", "my pw is [secret]"),
            ("my PIN for the visa card is 4821", "my PIN for the visa card is [secret]"),
            ("我的密碼設成了Qaz13579", "我的密碼設成了[secret]"),
            ("密码我改成Wsx24680了", "密码我改成[secret]了"),
            ("wifi密码 sunshine", "wifi密码 [secret]"),
            ("My password is swordfish.", "My password is [secret]."),
            ("password: hunter2\r\nuser: kim", "password: [secret]\r\nuser: kim"),
        ] {
            assert_eq!(mask(text), masked);
        }
    }

    #[test]
    fn talk_about_secrets_is_left_alone() {
        for text in [
            "The password is on the fridge.",
            "My password is expired.",
            "The secret is patience, and the token budget is 128000.",
            "export TOKEN=$GITHUB_TOKEN",
            "Commit 3f9a1c27be04d5a6e7f8091a2b3c4d5e6f708192 fixed order 4111111111111112.",
            "我忘记密码了",
        ] {
            assert_eq!(mask(text), text);
        }
    }

    #[test]
    fn an_echo_is_masked_too() {
        let mut turn = ["my password is hunter22".to_owned(), "Got it: hunter22.".to_owned()];
        mask_together(turn.iter_mut());
        assert_eq!(turn[1], "Got it: [secret].");
    }
}
