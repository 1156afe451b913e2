//! A request as code that sends it. Whatever text it holds stays text.

use std::fmt::Write;

use serde::{Deserialize, Serialize};

use super::API_VERSION;
use crate::json::{Document, Key, compact, literal_end};

/// For some models the SDKs refuse to wait for a longer reply unless it streams.
const MOST_UNSTREAMED_TOKENS: u32 = 8192;

/// What to write a request in.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[cfg_attr(test, derive(ts_rs::TS))]
pub enum Language {
    /// The body alone.
    Json,
    /// A POSIX shell command.
    Curl,
    /// A module for `@anthropic-ai/sdk`.
    Typescript,
    /// A script for `anthropic`.
    Python,
}

/// Code that sends `request`, which is JSON. It reads `ANTHROPIC_API_KEY` and `ANTHROPIC_BASE_URL`, as the SDKs do.
pub fn snippet(request: &str, language: Language) -> String {
    let body = indent(request, language);
    match language {
        Language::Json => body,
        Language::Curl => format!(
            "curl \"${{ANTHROPIC_BASE_URL:-https://api.anthropic.com}}/v1/messages\" \\\n  -H \"x-api-key: $ANTHROPIC_API_KEY\" \\\n  \
             -H \"anthropic-version: {API_VERSION}\" \\\n  -H \"content-type: application/json\" \\\n  --data-binary @- <<'REQUEST'\n{body}\nREQUEST\n"
        ),
        Language::Typescript => {
            let send = match Delivery::of(request) {
                Delivery::Whole => format!(
                    "const reply = await client.messages.create({body});\nconsole.log(reply.content);"
                ),
                Delivery::Long => format!(
                    "const reply = await client.messages.stream({body}).finalMessage();\nconsole.log(reply.content);"
                ),
                Delivery::Events => format!(
                    "const stream = await client.messages.create({body});\nfor await (const event of stream) console.log(event);"
                ),
            };
            format!(
                "import Anthropic from \"@anthropic-ai/sdk\";\n\nconst client = new Anthropic();\n{send}\n"
            )
        }
        Language::Python => {
            let send = match Delivery::of(request) {
                Delivery::Whole => "reply = client.messages.create(**request)\nprint(reply.content)",
                Delivery::Long => {
                    "with client.messages.stream(**request) as stream:\n    print(stream.get_final_message().content)"
                }
                Delivery::Events => "for event in client.messages.create(**request):\n    print(event)",
            };
            format!("import anthropic\n\nclient = anthropic.Anthropic()\nrequest = {body}\n{send}\n")
        }
    }
}

enum Delivery {
    Whole,
    /// Streamed, only to be put together again.
    Long,
    /// The request itself asks for a stream.
    Events,
}

impl Delivery {
    fn of(request: &str) -> Self {
        let Ok(document) = Document::parse(request) else { return Self::Whole };
        let tokens = document.root().get(Key::MaxTokens).and_then(|tokens| tokens.json().parse::<u32>().ok());
        if document.root().is_true(Key::Stream) {
            Self::Events
        } else if tokens.is_some_and(|tokens| tokens > MOST_UNSTREAMED_TOKENS) {
            Self::Long
        } else {
            Self::Whole
        }
    }
}

/// JSON with one member a line.
pub fn pretty(json: &str) -> String {
    indent(json, Language::Json)
}

fn indent(json: &str, language: Language) -> String {
    let json = compact(json);
    let step = if language == Language::Python { "    " } else { "  " };
    let (mut code, mut rest, mut depth) = (String::new(), &*json, 0_usize);
    let new_line =
        |code: &mut String, depth| code.extend(["\n"].into_iter().chain(std::iter::repeat_n(step, depth)));
    while let Some(first) = rest.chars().next() {
        let length = match first {
            '"' => literal_end(rest),
            _ if rest.starts_with("{}") || rest.starts_with("[]") => 2,
            _ => rest.find([',', ':', '{', '}', '[', ']']).unwrap_or(rest.len()).max(first.len_utf8()),
        };
        let token;
        (token, rest) = rest.split_at(length);
        match (token, language) {
            ("{" | "[" | ",", _) => {
                depth += usize::from(token != ",");
                code.push_str(token);
                new_line(&mut code, depth);
            }
            ("}" | "]", _) => {
                depth = depth.saturating_sub(1);
                new_line(&mut code, depth);
                code.push_str(token);
            }
            (":", _) => code.push_str(": "),
            ("true", Language::Python) => code.push_str("True"),
            ("false", Language::Python) => code.push_str("False"),
            ("null", Language::Python) => code.push_str("None"),
            // In a literal this key would set the prototype instead.
            ("\"__proto__\"", Language::Typescript) if rest.starts_with(':') => {
                code.push_str("[\"__proto__\"]")
            }
            _ => token.chars().for_each(|character| match character {
                '\u{7f}'..='\u{9f}' | '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}' => {
                    _ = write!(code, "\\u{:04x}", u32::from(character))
                }
                _ => code.push(character),
            }),
        }
    }
    code
}
