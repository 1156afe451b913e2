//! A Python `repr` to JSON, token by token. `Name(key=value)` becomes an object.

use logos::{Lexer, Logos};

use super::OffsetMap;
use crate::{
    json::{Fault, SyntaxError, quote},
    limits::MAX_DEPTH,
};

#[derive(Clone, Copy, Logos, PartialEq)]
#[logos(skip r"[ \t\r\n]+")]
#[logos(skip(r"#[^\n]*", allow_greedy = true))]
enum Token {
    #[regex(r#"[ub]?["']"#)]
    Quote,
    /// An object that has no literal, such as `<Role.USER: 'user'>`.
    #[regex("<[^<>\n]*>")]
    Opaque,
    #[regex(r"-?[0-9]+(\.[0-9]+)?([eE][+-]?[0-9]+)?")]
    Number,
    #[regex(r"[A-Za-z_][A-Za-z0-9_.]*(\[[A-Za-z_~][A-Za-z0-9_.,~ ]*\])?")]
    Word,
    #[regex(r"[\[{(]")]
    Open,
    #[regex(r"[\]})]")]
    Close,
    #[token(",")]
    Comma,
    #[regex("[:=]")]
    Colon,
}

/// What an open bracket becomes.
#[derive(Clone, Copy, PartialEq)]
enum Group {
    List,
    Object,
    /// Parentheses around one value, as `pprint` puts around a wrapped string.
    Grouping,
}

pub(super) fn translate(text: &str, start: usize) -> Result<(String, OffsetMap), SyntaxError> {
    let (mut json, mut offsets) = (String::with_capacity(text.len()), OffsetMap::default());
    let mut groups = Vec::new();
    let mut lexer = Token::lexer(text);
    let mut previous = None;
    lexer.bump(start);
    while let Some(token) = lexer.next() {
        let at = lexer.span().start;
        let unexpected = (at, Fault::Expected("a value"));
        let token = token.map_err(|()| unexpected)?;
        let (spelling, next) = (lexer.slice(), lexer.remainder().trim_start());
        if previous == Some(Token::Comma) && token != Token::Close {
            json.push(',');
        }
        offsets.pin(json.len(), at);
        match token {
            Token::Quote => {
                let body = literal_body(&mut lexer).ok_or((text.len(), Fault::End))?;
                // Only triple quotes may span lines. Anything else was wrapped on its way here.
                if lexer.slice().len() < body.len() + 6
                    && let Some(at) = body.find('\n').filter(|&at| !body[..at].ends_with('\\'))
                {
                    return Err((lexer.span().end - 1 - body.len() + at, Fault::Control));
                }
                // Adjacent literals are one string.
                if previous == Some(Token::Quote) && !groups.is_empty() {
                    json.pop();
                } else {
                    json.push('"');
                }
                write_escaped(body, &mut json).ok_or((at, Fault::Escape))?;
                offsets.pin(json.len(), lexer.span().end - 1);
                json.push('"');
            }
            Token::Word if next.starts_with('(') => {
                lexer.next();
                if matches!(lexer.clone().next(), Some(Ok(Token::Word | Token::Close))) {
                    groups.push(Group::Object);
                    json.push('{');
                } else {
                    // A date or a decimal: its spelling is the best that JSON can hold.
                    skip_group(&mut lexer).ok_or((text.len(), Fault::End))?;
                    json.push_str(&quote(&text[at..lexer.span().end]));
                }
            }
            Token::Opaque => {
                json.push_str(&match spelling.split_once(": '").and_then(|(_, rest)| rest.strip_suffix("'>"))
                {
                    Some(value) => quote(value),
                    None if spelling.contains("Omit") => "null".into(),
                    None => quote(spelling),
                })
            }
            Token::Number if next.starts_with(':') => json.push_str(&quote(spelling)),
            // `messages = […]`, copied from a script.
            Token::Word if next.starts_with('=') && json.is_empty() => _ = lexer.next(),
            Token::Word if next.starts_with('=') => json.push_str(&quote(spelling)),
            Token::Word => json.push_str(match spelling {
                "None" | "NOT_GIVEN" | "nan" | "inf" => "null",
                "True" => "true",
                "False" => "false",
                _ => return Err(unexpected),
            }),
            Token::Open => {
                let (group, bracket) = match spelling {
                    "{" => (Group::Object, "{"),
                    "(" if is_wrapped_string(next) => (Group::Grouping, ""),
                    _ => (Group::List, "["),
                };
                groups.push(group);
                json.push_str(bracket);
            }
            Token::Close => json.push_str(match groups.pop().ok_or(unexpected)? {
                Group::List => "]",
                Group::Object => "}",
                Group::Grouping => "",
            }),
            Token::Number => json.extend([spelling, " "]),
            Token::Colon => json.push(':'),
            Token::Comma => {}
        }
        if groups.len() > MAX_DEPTH {
            return Err((at, Fault::TooDeep));
        }
        previous = Some(token);
    }
    if groups.is_empty() { Ok((json, offsets)) } else { Err((text.len(), Fault::End)) }
}

/// Steps over the literal whose opening quote the lexer has just read.
fn literal_body<'t>(lexer: &mut Lexer<'t, Token>) -> Option<&'t str> {
    let is_double = lexer.slice().ends_with('"');
    let triple = if is_double { "\"\"\"" } else { "'''" };
    let (body, marks) = match lexer.remainder().strip_prefix(&triple[1..]) {
        Some(rest) => (rest.split_once(triple)?.0, 5),
        None => (until_quote(lexer.remainder(), is_double)?, 1),
    };
    lexer.bump(body.len() + marks);
    Some(body)
}

/// Steps to the end of the bracket that the lexer has just read.
fn skip_group(lexer: &mut Lexer<Token>) -> Option<()> {
    let mut depth = 1;
    while depth > 0 {
        match lexer.next()? {
            Ok(Token::Open) => depth += 1,
            Ok(Token::Close) => depth -= 1,
            Ok(Token::Quote) => _ = literal_body(lexer)?,
            _ => {}
        }
    }
    Some(())
}

/// Whether `text` is a string that no comma follows, so that parentheses around it make no tuple.
fn is_wrapped_string(text: &str) -> bool {
    let body = text.strip_prefix(['"', '\'']).and_then(|rest| until_quote(rest, text.starts_with('"')));
    body.is_some_and(|body| !text[body.len() + 2..].trim_start().starts_with(','))
}

/// The body of a literal, up to its first quote that is not escaped.
pub(super) fn until_quote(text: &str, is_double: bool) -> Option<&str> {
    let mut at = 0;
    loop {
        at += memchr::memchr2(if is_double { b'"' } else { b'\'' }, b'\\', text.as_bytes().get(at..)?)?;
        if text.as_bytes()[at] != b'\\' {
            return Some(&text[..at]);
        }
        at += 2;
    }
}

/// Respells a literal's body with JSON's escapes. Lone surrogates stay, for the rule that finds them.
pub(super) fn write_escaped(mut body: &str, json: &mut String) -> Option<()> {
    let write = |text: &str, json: &mut String| {
        let literal = quote(text);
        json.push_str(&literal[1..literal.len() - 1]);
    };
    loop {
        // Nearly all of a body is JSON as it stands.
        let (plain, rest) = body.split_at(json_prefix(body.as_bytes()));
        json.push_str(plain);
        let Some(escape) = rest.strip_prefix('\\') else {
            let Some((special, rest)) = rest.split_at_checked(1) else { return Some(()) };
            write(special, json);
            body = rest;
            continue;
        };
        let letter = escape.chars().next()?;
        body = &escape[letter.len_utf8()..];
        match letter {
            '\'' => json.push('\''),
            '\n' => {}
            '0'..='7' => {
                let length = escape.bytes().take(3).take_while(|digit| matches!(digit, b'0'..=b'7')).count();
                write(
                    char::from_u32(u32::from_str_radix(&escape[..length], 8).ok()?)?.encode_utf8(&mut [0; 4]),
                    json,
                );
                body = &escape[length..];
            }
            'x' | 'U' => {
                let digits;
                (digits, body) = body.split_at_checked(if letter == 'x' { 2 } else { 8 })?;
                write(char::from_u32(u32::from_str_radix(digits, 16).ok()?)?.encode_utf8(&mut [0; 4]), json);
            }
            _ => write(&format!("\\{letter}"), json),
        }
    }
}

/// How many bytes mean the same in Python and in JSON.
fn json_prefix(body: &[u8]) -> usize {
    let mut at = 0;
    loop {
        at += match body[at..] {
            [b'\\', b'n' | b't' | b'r' | b'b' | b'f' | b'u' | b'"' | b'\\', ..] => 2,
            [] | [b'\\' | b'"' | ..b' ', ..] => return at,
            _ => 1,
        };
    }
}
