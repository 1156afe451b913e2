//! Rules are spared routine exchanges, and that changes no verdict and no repair.

#[path = "support/histories.rs"]
mod histories;

use histories::{Author, seeds};
use serde_json::{Value, json};
use toolbatch::{Endpoint, Options, RULES, check, repair};

/// No rule minds this member, but an exchange that has it is not routine.
const UNUSUAL: &str = r#","title":null"#;

fn outcome(request: &Value, options: &Options) -> Option<String> {
    let input = request.to_string();
    let mut report = check(&input, options).ok()?;
    for diagnostic in &mut report.diagnostics {
        diagnostic.span = None;
        diagnostic.related.iter_mut().for_each(|place| place.span = None);
    }
    let output = repair(&input, options).unwrap().output.to_text(&input);
    Some(format!("{report:?}\n{output}").replace(UNUSUAL, "").replace(&UNUSUAL.replace('"', "\\\""), ""))
}

fn assert_same_without_routine(mut request: Value, options: &Options) {
    let (input, spared) = (request.to_string(), outcome(&request, options));
    for message in request["messages"].as_array_mut().unwrap() {
        if message["role"] == "assistant" && !message["content"].is_null() {
            message["title"] = Value::Null;
        }
    }
    assert_eq!(spared, outcome(&request, options), "{input}");
}

fn exchange(id: &str) -> [Value; 2] {
    [
        json!({"role": "assistant", "content": [{"type": "tool_use", "id": id, "name": "read", "input": {}}]}),
        json!({"role": "user", "content": [{"type": "tool_result", "tool_use_id": id, "content": "ok"}]}),
    ]
}

fn long_history(author: &mut Author, thinks: bool) -> Vec<Value> {
    let mut history = author.history(thinks);
    (0..3).for_each(|_| history.extend(author.history(thinks).drain(1..)));
    history
}

/// Sets or removes one member of a message, or of a block in it.
fn tamper(author: &mut Author, history: &mut [Value]) {
    let rng = &mut author.rng;
    let mut target = &mut history[rng.usize(..history.len())];
    while target["content"].as_array().is_some_and(|blocks| !blocks.is_empty()) && rng.u8(..4) > 0 {
        let blocks = target["content"].as_array_mut().unwrap();
        let index = rng.usize(..blocks.len());
        target = &mut blocks[index];
    }
    let Some(members) = target.as_object_mut() else { return };
    let keys = "type id tool_use_id name input text content signature thinking is_error status caller citations \
        cache_control toolset_name index mine";
    let key = rng.choice(keys.split_whitespace().collect::<Vec<_>>()).unwrap();
    let values = json!([null, true, 7, "", " \n", "\u{3000}", "a.b", "running", "text", "x".repeat(201), [], [7], {},
        {"type": "direct"}, {"type": "code_execution_20260120"}, [{"type": "text", "text": ""}]]);
    match rng.u8(..8) {
        0 => members.remove(key),
        _ => members.insert(key.into(), rng.choice(values.as_array().unwrap()).unwrap().clone()),
    };
}

#[test]
fn a_few_faults_in_a_long_history() {
    for seed in seeds() {
        let mut author = Author::new(seed);
        let mut history = long_history(&mut author, seed % 3 == 0);
        (0..author.rng.usize(..3)).for_each(|_| author.damage(&mut history));
        (0..author.rng.usize(..3)).for_each(|_| tamper(&mut author, &mut history));
        let model = author.rng.choice(["claude-opus-5", "claude-opus-5-6"]);
        let thinking = author.rng.choice([json!(null), json!({"type": "enabled"})]);
        let options = Options {
            endpoint: (seed % 5 == 0).then_some(Endpoint::Strict),
            open: Some(seed % 7 == 0),
            model: None,
        };
        assert_same_without_routine(
            json!({"model": model, "thinking": thinking, "messages": history}),
            &options,
        );
    }
}

#[test]
fn each_rules_example_amid_routine() {
    for (seed, rule) in (0..).zip(RULES.iter().filter(|rule| rule.name != "lone-surrogate")) {
        let mut author = Author::new(seed);
        let example: Value = serde_json::from_str(rule.example).unwrap();
        let mut request = if example.is_array() { json!({"messages": example}) } else { example };
        let faulty = request["messages"].as_array().unwrap().iter().skip(1).cloned();
        let (before, after) = (long_history(&mut author, true), long_history(&mut author, true));
        request["messages"] = before.into_iter().chain(faulty).chain(after.into_iter().skip(1)).collect();
        assert_same_without_routine(request, &Options::default());
    }
}

#[test]
fn a_new_id_avoids_those_of_routine_calls() {
    let alone = json!(exchange("a.b")).to_string();
    let renamed: Value =
        serde_json::from_str(&repair(&alone, &Options::default()).unwrap().output.to_text(&alone)).unwrap();
    let ids = ["first", renamed[0]["content"][0]["id"].as_str().unwrap(), "last", "a.b"];
    assert_same_without_routine(json!({"messages": ids.map(exchange).concat()}), &Options::default());
}

#[test]
fn a_tool_loop_is_traced_to_its_start_through_merged_turns() {
    let said = |role: &str| json!({"role": role, "content": "Hm."});
    let [late_call, late_result] = exchange("late");
    let messages = [
        &["user", "assistant", "user"].map(said)[..],
        &["a", "b", "c"].map(exchange).concat(),
        &[late_call, said("assistant"), said("user"), late_result],
    ];
    assert_same_without_routine(
        json!({"thinking": {"type": "enabled"}, "messages": messages.concat()}),
        &Options::default(),
    );
}
