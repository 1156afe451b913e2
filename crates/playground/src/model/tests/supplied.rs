use crate::model::supplied;

#[test]
fn a_batch_may_have_comments_and_trailing_commas() {
    let clean = supplied::read(r#"{"user": "a,] // \" b", "calls": [{"name": "t"}]}"#).unwrap();
    let typed = "// Mine, é\n{\"user\": \"a,] // \\\" b\", /* é */ \"calls\": [{\"name\": \"t\",}, // x\n],}";
    assert_eq!((supplied::read(typed), clean.pasted.is_none()), (Ok(clean), true));
    for history in
        [r#"{"tools": [], "messages": [],}"#, "{'role': 'user', 'content': 'calls: 2'}", "{\"a", "["]
    {
        assert_eq!(supplied::read(history).unwrap().pasted.as_deref(), Some(history));
    }
}

#[test]
fn a_typo_in_a_batch_is_named_in_plain_words() {
    for (batch, words) in [
        (r#"{"calls": [{"durationMs": "300"}]}"#, "`durationMs` must have a whole number"),
        (r#"{"calls": [{"durationMs": 1.5}]}"#, "`durationMs` must have a whole number"),
        (r#"{"concurrency": -1, "calls": []}"#, "`concurrency` must have a whole number"),
        (r#"{"calls": [{"ending": "fail"}]}"#, "`ending` cannot be `fail`; use one of `succeeds`"),
        (r#"{"calls": [{"ending": 1}]}"#, "`ending` must have a text"),
        (r#"{"calls": [{"output": {"a": 1}}]}"#, "`output` must have a text"),
        (r#"{"tools": [{"writes": "path"}], "calls": []}"#, "`writes` must have a list"),
        (r#"{"tools": [{"readOnly": "yes"}], "calls": []}"#, "`readOnly` must have true or false"),
        (r#"{"calls": ["copy"]}"#, "must be an object"),
        (r#"{"user": "Hi", "call": []}"#, "no field `call`"),
        (r#"{"user": "a", "user": "b", "calls": []}"#, "`user` is given twice"),
        ("{\"user\": \"Hi\"\n\"calls\": []}", "on line 2, a comma"),
        ("{calls: []}", "name needs double quotes"),
        ("{'calls': []}", "name needs double quotes"),
        (r#"{"calls": [{"name": copy}]}"#, "a text needs double quotes"),
        (r#"{"calls": [{"name": "copy"}"#, "ends before"),
    ] {
        let said = supplied::read(batch).unwrap_err();
        assert!(said.contains(words), "{said}");
    }
}
