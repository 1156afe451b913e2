//! A Python `repr` to JSON, token by token. `Name(key=value)` becomes an object.

use logos::Logos;

use super::OffsetMap;
use crate::json::{Fault, SyntaxError, quote};

#[derive(Clone, Copy, Logos, PartialEq)]
#[logos(skip r"[ \t\r\n]+")]
#[logos(skip(r"#[^\n]*", allow_greedy = true))]
enum Token {
    #[regex(r#"u?["']"#)]
    Quote,
    #[regex(r"-?[0-9]+(\.[0-9]+)?([eE][+-]?[0-9]+)?")]
    Number,
    #[regex(r"[A-Za-z_][A-Za-z0-9_.]*")]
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
                let body = until_quote(lexer.remainder(), spelling.ends_with('"'))
                    .ok_or((text.len(), Fault::End))?;
                lexer.bump(body.len() + 1);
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
                groups.push(if lexer.remainder().trim_start().starts_with(char::is_numeric) {
                    Group::List
                } else {
                    Group::Object
                });
                json.push(if groups.last() == Some(&Group::List) { '[' } else { '{' });
            }
            // `messages = […]`, copied from a script.
            Token::Word if next.starts_with('=') && json.is_empty() => _ = lexer.next(),
            Token::Word if next.starts_with('=') => json.push_str(&quote(spelling)),
            Token::Word => json.push_str(match spelling {
                "None" => "null",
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
        previous = Some(token);
    }
    if groups.is_empty() { Ok((json, offsets)) } else { Err((text.len(), Fault::End)) }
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
    while let Some((plain, escape)) = body.split_once('\\') {
        write(plain, json);
        let letter = escape.chars().next()?;
        body = &escape[letter.len_utf8()..];
        match letter {
            'n' | 't' | 'r' | 'b' | 'f' | 'u' | '"' | '\\' => json.extend(['\\', letter]),
            '\'' => json.push('\''),
            '\n' => {}
            'x' | 'U' => {
                let digits;
                (digits, body) = body.split_at_checked(if letter == 'x' { 2 } else { 8 })?;
                write(char::from_u32(u32::from_str_radix(digits, 16).ok()?)?.encode_utf8(&mut [0; 4]), json);
            }
            _ => write(&format!("\\{letter}"), json),
        }
    }
    write(body, json);
    Some(())
}
