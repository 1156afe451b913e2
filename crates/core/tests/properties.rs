//! What repair and trim promise, over generated and damaged histories.

#[path = "support/histories.rs"]
mod histories;

use histories::{Author, MARKER, seeds};
use serde_json::{Value, json};
use toolbatch::{Budget, Endpoint, ErrorCode, Options, Severity, check, repair, trim};

const MODELS: [&str; 4] = ["claude-opus-5", "claude-opus-5-6", "claude-haiku-4-5", "claude-new"];

fn request(model: &str, messages: &[Value]) -> String {
    json!({"model": model, "messages": messages}).to_string()
}

fn repaired(input: &str, options: &Options) -> String {
    repair(input, options).unwrap().output.to_text(input)
}

fn messages(request: &str) -> Vec<Value> {
    serde_json::from_str::<Value>(request).unwrap()["messages"].as_array().unwrap().clone()
}

/// Every string but the tags, which a conversion replaces.
fn strings_in(value: &Value) -> Vec<String> {
    match value {
        Value::String(text) => vec![text.clone()],
        Value::Array(items) => items.iter().flat_map(strings_in).collect(),
        Value::Object(members) => members
            .iter()
            .filter(|(key, _)| *key != "type" && *key != "role")
            .flat_map(|(_, member)| strings_in(member))
            .collect(),
        _ => Vec::new(),
    }
}

fn has_thinking(message: &Value) -> bool {
    message["content"].as_array().is_some_and(|blocks| blocks.iter().any(|block| block["type"] == "thinking"))
}

#[test]
fn repair_loses_nothing_and_settles() {
    for seed in seeds() {
        let mut author = Author::new(seed);
        let mut history = author.history(seed % 3 == 0);
        (0..author.rng.usize(1..6)).for_each(|_| author.damage(&mut history));
        let input = request(MODELS[author.rng.usize(..4)], &history);
        let options = Options { endpoint: (seed % 5 == 0).then_some(Endpoint::Strict), ..Options::default() };

        let result = repair(&input, &options).unwrap();
        let output = result.output.to_text(&input);
        let context = format!("seed {seed}\n{input}\n{output}");
        assert_eq!(result.report, check(&output, &options).unwrap(), "{context}");
        assert_eq!(repaired(&output, &options), output, "{context}");
        assert!(result.changes.len() < 100, "{context}");
        for left in &result.report.diagnostics {
            // Calls are never moved across thinking, and a history of nothing but blanks has nothing to keep.
            let is_excused = left.severity != Severity::Error
                || matches!(left.rule, "server-result-after-call" | "no-messages");
            assert!(!left.fixable && is_excused, "{left:?}\n{context}");
        }
        for marker in input.split('"').filter(|text| text.starts_with(MARKER)) {
            assert!(output.contains(marker), "{marker} is lost\n{context}");
        }
        let removed = result.changes.iter().flat_map(|change| &change.removed).map(|value| value.get());
        let accounted: String = removed.chain([&*output]).collect();
        for value in strings_in(&json!(history)) {
            assert!(accounted.contains(&value), "{value} is neither kept nor reported\n{context}");
        }
    }
}

#[test]
fn a_sound_history_comes_back_identical() {
    for seed in seeds() {
        let input = request(MODELS[seed as usize % 4], &Author::new(seed).history(true));
        assert_eq!(check(&input, &Options::default()).unwrap().diagnostics, [], "seed {seed}");
        assert_eq!(repaired(&input, &Options::default()), input);
    }
}

#[test]
fn thinking_that_is_kept_still_has_its_prefix() {
    let without_markers = |message: &Value| {
        let mut message = message.clone();
        let blocks = message["content"].as_array_mut().into_iter().flatten();
        blocks.for_each(|block| _ = block.as_object_mut().unwrap().remove("cache_control"));
        message
    };
    for seed in seeds() {
        let mut author = Author::new(seed);
        let mut history = author.history(true);
        (0..2).for_each(|_| author.damage(&mut history));
        let output = messages(&repaired(&request("claude-opus-5-6", &history), &Options::default()));
        let bound = output.iter().rposition(has_thinking).unwrap_or(0);
        assert!(
            output[..bound].iter().map(without_markers).eq(history.iter().take(bound).map(without_markers)),
            "seed {seed}\n{}\n{}",
            json!(history),
            json!(output)
        );
    }
}

#[test]
fn appending_turns_does_not_change_how_earlier_ones_are_repaired() {
    for seed in seeds() {
        let mut author = Author::new(seed);
        let mut history = author.history(false);
        (0..3).for_each(|_| author.damage(&mut history));
        history.extend([
            json!({"role": "assistant", "content": "Done."}),
            json!({"role": "user", "content": "Go on."}),
        ]);
        let before = messages(&repaired(&request("claude-opus-5", &history), &Options::default()));
        history.extend(author.history(false).drain(1..));
        let after = messages(&repaired(&request("claude-opus-5", &history), &Options::default()));
        assert_eq!(before, after[..before.len()], "seed {seed}");
    }
}

#[test]
fn trim_fits_keeps_both_ends_and_stays_valid() {
    for seed in seeds() {
        let mut author = Author::new(seed);
        let history = author.history(true);
        let input = request(MODELS[seed as usize % 4], &history);
        let options = Options { endpoint: (seed % 5 == 0).then_some(Endpoint::Strict), ..Options::default() };
        let (most_messages, most_bytes) =
            (author.rng.usize(1..=history.len()), author.rng.usize(input.len() / 4..=input.len()));
        let budget = Budget {
            max_messages: (seed % 2 == 0).then_some(most_messages),
            max_bytes: (seed % 2 == 1).then_some(most_bytes),
            max_tokens: None,
        };
        match trim(&input, budget, &options) {
            Err(error) => assert!(
                error.code == ErrorCode::Budget && budget.max_messages.is_none_or(|most| most < 4),
                "seed {seed}: {error}"
            ),
            Ok(trimmed) => {
                let output = trimmed.output.to_text(&input);
                let kept = messages(&output);
                assert!(
                    if seed % 2 == 0 { kept.len() <= most_messages } else { output.len() <= most_bytes },
                    "seed {seed}"
                );
                assert_eq!(check(&output, &options).unwrap().diagnostics, [], "seed {seed}");
                assert!(
                    kept[0].to_string().contains(history[0]["content"].as_str().unwrap())
                        && kept.last() == history.last(),
                    "seed {seed}"
                );
                let binds = seed % 2 == 1;
                assert!(!(binds && trimmed.dropped > 0 && kept.iter().any(has_thinking)), "seed {seed}");
            }
        }
    }
}

#[test]
fn the_scanner_agrees_with_serde_json() {
    let pieces = [
        "\\",
        "\\\\",
        "\\\"",
        "\"",
        "\\n",
        "\\u00e9",
        "\\ud83d\\ude00",
        "\\u12",
        "\\x",
        "\n",
        "é",
        "😀",
        "-",
        "0",
        "1e5",
        ".",
        ",",
        ":",
        "[",
        "]",
        "{",
        "}",
        "null",
        " ",
    ];
    for seed in 0..20 * seeds().end {
        let mut rng = fastrand::Rng::with_seed(seed);
        let filler: String = (0..rng.usize(..60))
            .map(|_| {
                rng.choice([
                    "a",
                    "abcdefgh",
                    "abcdefghijklmnop\\n",
                    "abcdefghijklmnopqrstuvwxyz",
                    "\\u0436\\u043A",
                    "\\\\",
                    "\\\"",
                    "\\t",
                    "\\r",
                    "ж",
                ])
                .unwrap()
            })
            .collect();
        let mut value = format!(r#"{{"a":[1,-2.5e3,true,"{filler}",{{}}],"b":"{filler}"}}"#);
        for _ in 0..rng.usize(..3) {
            value
                .insert_str(value.floor_char_boundary(rng.usize(..value.len())), rng.choice(pieces).unwrap());
        }
        let text = format!(
            r#"[{{"role":"user","content":"x","{}":{value}}}]"#,
            rng.choice(["extra", "source"]).unwrap()
        );
        let is_plain_json = check(&text, &Options::default())
            .is_ok_and(|report| report.format == toolbatch::Format::Messages);
        assert_eq!(is_plain_json, serde_json::from_str::<serde::de::IgnoredAny>(&text).is_ok(), "{text}");
    }
}
