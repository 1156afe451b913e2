//! Credentials that their own characters give away.

use std::ops::Range;

use super::value::{is_token_byte, looks_generated, run, skip_blanks, skip_spaces};

const ANTHROPIC: &str = "sk-ant-";
/// How issuers start their keys. The rest must be long, and look generated.
const PREFIXES: [&str; 21] = [
    "sk-",
    "sk_live_",
    "sk_test_",
    "rk_live_",
    "AIza",
    "GOCSPX-",
    "ghp_",
    "gho_",
    "ghu_",
    "ghs_",
    "ghr_",
    "github_pat_",
    "glpat-",
    "xoxb-",
    "xoxp-",
    "xoxa-",
    "xapp-",
    "hf_",
    "npm_",
    "gsk_",
    "xai-",
];
const SHORTEST_REST: usize = 20;

/// The credential that `word` is, starts or announces.
pub fn recognise(text: &str, word: Range<usize>) -> Option<Range<usize>> {
    let bytes = &text.as_bytes()[word.clone()];
    match bytes {
        b"Bearer" | b"bearer" | b"BEARER" => bearer(text, word.end),
        b"KEY-----" if text[..word.start].ends_with("PRIVATE ") => private_key(text, word.end),
        b"ya29" if text[word.end..].starts_with('.') => long_token(text, word.start),
        b"1" if text[word.end..].starts_with("//0") && !text[..word.start].ends_with(['+', '/']) => {
            long_token(text, word.start)
        }
        _ if bytes.len() <= ANTHROPIC.len() + 2 => None,
        _ => anthropic_key(text, word.clone()).or_else(|| issued_key(text, word)),
    }
}

fn anthropic_key(text: &str, word: Range<usize>) -> Option<Range<usize>> {
    let letters = &text[word.clone()];
    if !letters.as_bytes().contains(&b'-') {
        return None;
    }
    let offset = letters.find(ANTHROPIC)?;
    let rest = &letters[offset + ANTHROPIC.len()..];
    // As in `task-ant-colony`.
    let is_inside_word = letters[..offset].ends_with(|before: char| before.is_ascii_alphabetic());
    let is_key = if is_inside_word { looks_generated(rest) } else { rest.len() > 2 };
    is_key.then_some(word.start + offset..word.end)
}

fn issued_key(text: &str, word: Range<usize>) -> Option<Range<usize>> {
    let letters = &text[word.clone()];
    if letters.len() < 20 {
        return None;
    }
    // Base64 holds any four letters somewhere.
    let is_beside = |sign| text[..word.start].ends_with(sign) || text[word.end..].starts_with(sign);
    if letters.starts_with("AKIA") || letters.starts_with("ASIA") {
        let is_key_id = letters.len() == 20 && !letters.contains(|letter: char| letter.is_ascii_lowercase());
        return (is_key_id && !is_beside('+')).then_some(word);
    }
    if letters.starts_with("ABSKQmVkcm9ja") || letters.starts_with("bedrock-api-key-Y") {
        return long_token(text, word.start);
    }
    if letters.starts_with("eyJ") && text[word.end..].starts_with(".eyJ") {
        return long_token(text, word.start);
    }
    let rest = PREFIXES.iter().find_map(|prefix| letters.strip_prefix(prefix))?;
    let is_inside_base64 = letters.starts_with("AIza") && (is_beside('+') || is_beside('/'));
    let has_long_part = rest.split(['-', '_']).any(|part| part.len() >= 16 || looks_generated(part));
    (rest.len() >= SHORTEST_REST && has_long_part && !is_inside_base64).then_some(word)
}

fn token(text: &str, at: usize) -> Range<usize> {
    let place = run(text, at, is_token_byte);
    at..at + text[place].trim_end_matches('.').len()
}

fn long_token(text: &str, at: usize) -> Option<Range<usize>> {
    Some(token(text, at)).filter(|place| place.len() >= 16)
}

fn bearer(text: &str, at: usize) -> Option<Range<usize>> {
    let start = if text[at..].starts_with("%20") { at + 3 } else { skip_spaces(text, at) };
    if start == at {
        return None;
    }
    Some(token(text, start)).filter(|place| looks_generated(&text[place.clone()]))
}

/// The body of a PEM block, whose end may be cut off.
fn private_key(text: &str, at: usize) -> Option<Range<usize>> {
    let start = skip_blanks(text, at);
    let has_body = run(text, start, is_token_byte).len() >= 16 || text[start..].starts_with("Proc-Type");
    if !has_body || text[start..].starts_with('-') || text[..at].ends_with("END PRIVATE KEY-----") {
        return None;
    }
    let body = &text[run(text, start, |byte| !b"\"'`".contains(&byte))];
    let body = body.split_once("-----").map_or(body, |(body, _)| body);
    Some(start..start + body.trim_end_matches(['\\', '\n', '\r', ' ']).len())
}
