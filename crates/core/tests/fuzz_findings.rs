//! Inputs that the targets in `fuzz/` have found, at their smallest.

use toolbatch::{Options, batch::StreamReader, check_log, mend_transcript, repair};

fn assert_repair_settles(input: &str) {
    let output = repair(input, &Options::default()).unwrap().output.to_text(input);
    assert!(repair(&output, &Options::default()).unwrap().changes.is_empty(), "{output}");
}

#[test]
fn a_function_field_does_not_hide_the_name_of_a_call() {
    assert_repair_settles(r#"[{"role":"assistant","content":[{"type":"tool_use","id":"a","function":{}}]}]"#);
}

#[test]
fn a_delta_cannot_change_a_call_that_has_stopped() {
    let mut reader = StreamReader::default();
    reader.push_event(r#"{"type":"message_start","message":{}}"#);
    reader.push_event(
        r#"{"type":"content_block_start","index":0,"content_block":{"type":"tool_use","input":{}}}"#,
    );
    reader.push_event(r#"{"type":"content_block_stop","index":0}"#);
    reader.push_event(r#"{"type":"content_block_delta","index":0,"delta":{"type":"input_json_delta","partial_json":"{\"a\":1}"}}"#);
    assert!(reader.has_failed());
    assert_eq!(reader.finish().arrivals[0].get(), r#"{"type":"tool_use","input":{}}"#);
}

#[test]
fn a_second_start_cannot_replace_a_call() {
    let mut reader = StreamReader::default();
    reader.push_event(r#"{"type":"content_block_start","index":0,"content_block":{"type":"tool_use"}}"#);
    reader.push_event(r#"{"type":"content_block_start","index":0,"content_block":{"type":"text"}}"#);
    assert!(reader.has_failed());
    assert_eq!(reader.finish().arrivals.len(), 1);
}

#[test]
fn a_request_with_a_parent_uuid_does_not_hide_the_others() {
    let log = r#"[{"role":"user","content":""}]
        {"parentUuid":"a","messages":[{"text":"Hi"}]}"#;
    assert_eq!(check_log(log, &Options::default()).unwrap().entries[0].line, 1);
}

#[test]
fn a_lost_row_is_not_linked_to_one_without_a_uuid() {
    let file = br#"{"uuid":"","type":"user","message":{"role":"user","content":"Hi"}}
        {"uuid":"2","parentUuid":"1","type":"assistant","message":{"role":"assistant","content":"Hello"}}"#;
    assert!(mend_transcript(file, &Options::default()).unwrap().changes.is_empty());
}
