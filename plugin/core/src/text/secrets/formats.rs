//! Secrets that are known by their own format, with no label.

use std::ops::Range;

use once_cell::sync::Lazy;
use regex::Regex;

use super::{regex, shape};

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
        confirm: shape::is_marked,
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
        regex: r"://[A-Za-z0-9._%+~-]{0,64}:([!#-&(-+\--~]{1,128})@",
        confirm: |value| shape::is_literal(value) && !starts_with_port(value),
        example: ("postgres://app:tiger@db.internal/app", "tiger"),
    },
    Pattern {
        regex: r"\b(?:(?i:bearer)|Basic) +([A-Za-z0-9._~+/=-]{12,})",
        confirm: shape::is_marked,
        example: ("Authorization: Bearer 9f8e7d6c5b4a3210", "9f8e7d6c5b4a3210"),
    },
    Pattern {
        regex: r"\b[3-6][0-9]{3}(?:[ -]?[0-9]){11,12}\b",
        confirm: passes_luhn,
        example: ("card 4111 1111 1111 1111", "4111 1111 1111 1111"),
    },
];

static REGEXES: Lazy<Vec<Regex>> = Lazy::new(|| PATTERNS.iter().map(|pattern| regex(pattern.regex)).collect());

fn always(_: &str) -> bool {
    true
}

/// As in `http://localhost:3000/@kim`.
fn starts_with_port(value: &str) -> bool {
    value.split_once('/').is_some_and(|(port, _)| port.parse::<u16>().is_ok())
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

pub(super) fn find(text: &str) -> Vec<Range<usize>> {
    let mut found = Vec::new();
    for (pattern, regex) in PATTERNS.iter().zip(REGEXES.iter()) {
        let secrets = regex.captures_iter(text).filter_map(|captures| captures.get(1).or(captures.get(0)));
        for secret in secrets {
            let value = secret.as_str().trim_end_matches('.');
            found.extend((pattern.confirm)(value).then(|| secret.start()..secret.start() + value.len()));
        }
    }
    found
}

#[cfg(test)]
mod tests {
    use super::{super::*, PATTERNS, REGEXES};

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
}
