//! However a history is wrapped, it has the same faults and the same repair.

#[path = "support/dialects.rs"]
#[expect(dead_code, reason = "the properties of repair use the rest")]
mod dialects;
#[path = "support/histories.rs"]
mod histories;

use dialects::{DIALECTS, translate};
use histories::{Author, MARKER, seeds};
use serde_json::{Value, json};
use toolbatch::{
    Format, Options, Report, RuleId, check, check_log,
    inspect::{as_json, inspect},
    mend_transcript, repair,
};

fn damaged(seed: u64) -> Vec<Value> {
    let mut author = Author::new(seed);
    let mut history = author.history(seed.is_multiple_of(3));
    (0..author.rng.usize(1..4)).for_each(|_| author.damage(&mut history));
    history
}

fn faults(report: &Report) -> Vec<(RuleId, &str)> {
    report.diagnostics.iter().map(|diagnostic| (diagnostic.rule, &*diagnostic.path)).collect()
}

/// As Python prints it, or with `is_node` as Node does.
fn printed(value: &Value, is_node: bool) -> String {
    match value {
        Value::Null if !is_node => "None".into(),
        Value::Bool(true) if !is_node => "True".into(),
        Value::Bool(false) if !is_node => "False".into(),
        Value::String(text) => format!("'{text}'"),
        Value::Array(items) => {
            format!("[{}]", items.iter().map(|item| printed(item, is_node)).collect::<Vec<_>>().join(",\n "))
        }
        Value::Object(members) => {
            let quote = if is_node { "" } else { "'" };
            let members = members
                .iter()
                .map(|(key, member)| format!("{quote}{key}{quote}: {}", printed(member, is_node)));
            format!("{{{}}}", members.collect::<Vec<_>>().join(", "))
        }
        other => other.to_string(),
    }
}

#[test]
fn a_paste_has_the_faults_and_the_repair_of_its_history() {
    for seed in seeds() {
        let dialect = DIALECTS[seed as usize % DIALECTS.len()];
        let options = Options { dialect: Some(dialect), ..Options::default() };
        let request = json!({"model": "claude-opus-5", "messages": translate(&damaged(seed), dialect)});
        let plain = request.to_string();
        let repaired = |input: &str| {
            let output = repair(input, &options).unwrap().output.to_text(input);
            serde_json::from_str::<Value>(&as_json(&output).unwrap()).unwrap()
        };
        let expected = check(&plain, &options).unwrap();
        for paste in [
            format!("It fails [again]:\n```json\n{request:#}\n```\n"),
            json!({"level": "debug", "context": {"request": request}}).to_string(),
            json!({"body": format!("POST {request:#}")}).to_string(),
            format!("DEBUG [client] options: {}", printed(&json!({"json_data": request}), false)),
            format!("request: {}", printed(&request, true)),
        ] {
            assert_eq!(faults(&check(&paste, &options).unwrap()), faults(&expected), "seed {seed}\n{paste}");
            assert_eq!(repaired(&paste), repaired(&plain), "seed {seed}\n{paste}");
        }
    }
}

#[test]
fn a_log_is_repaired_as_each_of_its_requests_is() {
    let options = Options::default();
    for seed in seeds().step_by(5) {
        let requests: Vec<_> = (seed..seed + 4)
            .map(|seed| json!({"model": "claude-opus-5", "messages": damaged(seed)}).to_string())
            .collect();
        let log = requests.join("\n");
        let entries = check_log(&log, &options).unwrap().entries;
        assert_eq!(entries.iter().map(|entry| entry.line).collect::<Vec<_>>(), [1, 2, 3, 4], "seed {seed}");
        for (entry, request) in entries.iter().zip(&requests) {
            assert_eq!(faults(&entry.report), faults(&check(request, &options).unwrap()), "seed {seed}");
        }
        let each = requests.iter().map(|request| repair(request, &options).unwrap().output.to_text(request));
        assert_eq!(repair(&log, &options).unwrap().output.to_text(&log), each.collect::<Vec<_>>().join("\n"));

        let inspection = inspect(&log, &options).unwrap();
        let shown = entries.iter().position(|entry| !entry.report.ok).unwrap_or(3);
        assert_eq!((inspection.report.format, inspection.log.unwrap().1), (Format::Log, shown));
        assert!(inspection.rows.iter().all(|row| row.span.line == shown + 1), "seed {seed}");
    }
}

#[test]
fn mending_a_transcript_keeps_its_lines_and_all_that_they_say() {
    let (options, mut mended_some) = (Options::default(), 0);
    for seed in seeds() {
        let row = |(index, message): (usize, Value)| {
            let parent = index
                .checked_sub(1)
                .map(|before| if seed % 7 == 0 && index == 2 { "lost".into() } else { before.to_string() });
            let kind = if message["role"] == "assistant" { "assistant" } else { "user" };
            json!({"parentUuid": parent, "type": kind, "message": message, "uuid": index.to_string()})
                .to_string()
                + "\n"
        };
        let file: String = damaged(seed).into_iter().enumerate().map(row).collect();
        let Ok(mended) = mend_transcript(file.as_bytes(), &options) else {
            assert!(check(&file, &options).is_err(), "seed {seed}");
            continue;
        };
        let output = mended.output.to_text(&file);
        let context = format!("seed {seed}\n{file}\n{output}");
        let uuids = |text: &str| {
            text.lines()
                .map(|line| serde_json::from_str::<Value>(line).unwrap()["uuid"].clone())
                .collect::<Vec<_>>()
        };
        assert_eq!(uuids(&output), uuids(&file), "{context}");
        assert!(
            file.split('"').filter(|text| text.starts_with(MARKER)).all(|marker| output.contains(marker)),
            "{context}"
        );
        assert_eq!(
            output.matches("\"content\":[]").count(),
            file.matches("\"content\":[]").count(),
            "{context}"
        );
        assert_eq!(mended.report, check(output.as_bytes(), &options).unwrap(), "{context}");
        assert!(faults(&mended.report).iter().all(|(rule, _)| *rule != RuleId::IdPattern), "{context}");
        assert!(
            mended.changes.len() < 100
                && mend_transcript(output.as_bytes(), &options).unwrap().changes.is_empty(),
            "{context}"
        );
        mended_some += usize::from(output != file);
    }
    assert!(mended_some > seeds().count() / 10);
}

#[test]
fn an_error_beside_its_history_is_explained_and_placed() {
    let history = toolbatch::Rule::named("content-before-results").unwrap().example;
    let paste = format!(
        "400 `tool_use` ids were found without `tool_result` blocks immediately after: toolu_b\n{history}"
    );
    let explanation = inspect(&paste, &Options::default()).unwrap().explanation.unwrap();
    assert_eq!(
        (explanation.rule, explanation.diagnostics[0].span.unwrap().line),
        (RuleId::ContentBeforeResults, 5)
    );
    assert_eq!(toolbatch::explain_in(&paste, &paste, &Options::default()), Some(explanation));
    assert_eq!(inspect(history, &Options::default()).unwrap().explanation, None);
}
