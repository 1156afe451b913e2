//! A request as code that sends it. Whatever text it holds stays text.

use std::fmt::Write;

use serde::{Deserialize, Serialize};

use super::API_VERSION;
use crate::json::{compact, literal_end};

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
        Language::Typescript => format!(
            "import Anthropic from \"@anthropic-ai/sdk\";\n\nconst client = new Anthropic();\nconst reply = await client.messages.create({body});\nconsole.log(reply.content);\n"
        ),
        Language::Python => format!(
            "import anthropic\n\nclient = anthropic.Anthropic()\nrequest = {body}\nreply = client.messages.create(**request)\nprint(reply.content)\n"
        ),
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
